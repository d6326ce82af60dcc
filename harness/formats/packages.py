"""Tells the formats of problem packages apart, and loads a package from its folder or its zip."""

import os
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import NamedTuple

from harness import files
from harness.errors import UsageError
from harness.formats.settings import MAP, TEXT, load_yaml
from harness.model.problem import Problem
from harness.model.programs import Source
from harness.store.store import Store
from harness.text import clip, printable

# Recognises the problems of judges whose formats are not read, so that their tests are not taken for samples.

_JUDGES_BY_NAME = {
    "init.yml": "DMOJ",
    "problem.conf": "UOJ",
    "info.toml": "Library Checker",
}
# Any tool may have a file of these names, so one counts only if it names a jury program.
_JUDGES_BY_CONTENT = {
    "config.yaml": "Hydro or Frontier-CS",
    "config.yml": "Hydro or Frontier-CS",
    "data.yml": "SYZOJ",
}
_JURY_KEYS = ("checker", "interactor", "manager", "specialJudge")
_TYPES_WITH_JURY = ("interactive", "communication")
_FOLDERS_OF_TESTS = ("testdata", "tests", "data")


def manifest_among(folders: Iterable[str]) -> str | None:
    """The path of the first such judge's manifest."""
    for folder in folders:
        for name in _JUDGES_BY_NAME:
            if os.path.isfile(path := os.path.join(folder, name)):
                return path
        for name in _JUDGES_BY_CONTENT:
            if os.path.isfile(
                path := os.path.join(folder, name)
            ) and _names_jury_program(path):
                return path
    return None


def with_test_folders(folder: str) -> list[str]:
    """The places where the manifest of a problem in this folder would be."""
    return [folder, *(os.path.join(folder, name) for name in _FOLDERS_OF_TESTS)]


def refusal(manifest: str, shown_as: str = "") -> UsageError:
    judge = (_JUDGES_BY_NAME | _JUDGES_BY_CONTENT)[os.path.basename(manifest)]
    return UsageError(
        f"{shown_as or files.shown(manifest)} describes a problem for {judge}, and that format is not supported. "
        "Judged as plain samples, its tests would lose their checker, limits and scores. "
        "To use them anyway, give 'judge test' its --checker or --interactor, or copy them to another folder"
    )


def manifest_of(folder: str) -> str | None:
    return manifest_among(with_test_folders(os.path.abspath(folder)))


def _names_jury_program(path: str) -> bool:
    try:
        document = load_yaml(path, None)
        document.lenient = True
        settings = document.entries() if document.kind == MAP else {}
    except (UsageError, PermissionError):
        return False
    if "problems" in settings:  # a workspace
        return False
    if (
        "type" in settings
        and settings["type"].kind == TEXT
        and settings["type"].text() in _TYPES_WITH_JURY
    ):
        return True
    return any(
        key in settings and settings[key].content and not settings[key].is_null
        for key in _JURY_KEYS
    )


# What a package of each format has at its top, any one being enough. `formats/NAME/load.py` has its `load`.
_MARKS = {
    "kattis": ("problem.yaml", "data/secret/"),
    "polygon": ("problem.xml", "problem.xml.polygon"),
    "tps": ("problem.json",),
    "cms": ("task.yaml", "task.yaml.orig", "task.toml"),
}
# These tell a Kattis package that has neither of its marks from a folder of samples.
_BESIDE_DATA = ("generators/generators.yaml", "submissions/accepted/")

# Runs one of a package's programs, confined, and returns what it prints. Some packages list their tests that way.
ScriptRunner = Callable[[Source], bytes]


class Package(NamedTuple):
    """Where a package is."""

    path: str  # the folder or zip that the user named
    root: str  # its top folder, which for a zip is in the store
    name: str
    run_script: ScriptRunner | None = None


def is_zip(path: str) -> bool:
    return os.path.isfile(path) and path.lower().endswith((".zip", ".kpp"))


def format_of(folder: str) -> str | None:
    found = (
        name
        for name, marks in _MARKS.items()
        if any(os.path.exists(f"{folder}/{mark}") for mark in marks)
    )
    if name := next(found, None):
        return name
    if _has_settings_beside(folder):
        return "cms"
    is_kattis = os.path.isdir(f"{folder}/data") and any(
        os.path.exists(f"{folder}/{mark}") for mark in _BESIDE_DATA
    )
    return "kattis" if is_kattis else None


def _has_settings_beside(folder: str) -> bool:
    """CMS's older layout has NAME.yaml beside the folder NAME."""
    has_tests = any(
        os.path.isfile(f"{folder}/{name}") for name in ("gen/GEN", "input/input0.txt")
    )
    return has_tests and os.path.isfile(f"{os.path.abspath(folder)}.yaml")


def detect(path: str) -> bool:
    """A zip is not opened, and may turn out to hold only samples."""
    return is_zip(path) or format_of(path) is not None


def may_have_jury(path: str) -> bool:
    """A guess, without loading it. Only a Kattis package often has no checker."""
    return format_of(path) != "kattis" or any(
        "output_validator" in each for each in os.listdir(path)
    )


def may_have_python_jury(path: str) -> bool:
    """Also a guess. Only a Kattis package often has one."""
    top = [
        *files.listing(f"{path}/output_validator"),
        *files.listing(f"{path}/output_validators"),
    ]
    return any(
        file.endswith(".py") for each in top for file in (each, *files.listing(each))
    )


def locate(path: str, store: Store) -> Package:
    path = os.path.abspath(path)
    if not os.path.isfile(path):
        return Package(path, path, os.path.basename(path))
    from harness.formats.archive import unzipped

    root = unzipped(path, store)
    found = _outermost(root)
    if len(found) > 1:
        names = clip(
            ", ".join(printable(os.path.relpath(folder, root)) for folder in found), 200
        )
        raise UsageError(
            f"{files.shown(path)} holds several packages ({names}); unzip it and name one"
        )
    return Package(
        path, found[0] if found else root, os.path.splitext(os.path.basename(path))[0]
    )


def load_package(
    path: str, store: Store, run_script: ScriptRunner | None = None
) -> Problem:
    package = locate(path, store)._replace(run_script=run_script)
    if not os.path.isdir(f"{package.root}/data") and format_of(package.root) in (
        None,
        "kattis",
    ):
        _refuse_other_judges(package)
    problem: Problem = import_module(
        f"harness.formats.{format_of(package.root) or 'kattis'}.load"
    ).load(package, store)
    return problem


def _refuse_other_judges(package: Package) -> None:
    """Hydro's problems have a problem.yaml too, and a zip may hold anything."""
    if package.root == package.path:
        if manifest := manifest_of(package.root):
            raise refusal(manifest)
        return
    folders = dict.fromkeys(os.path.dirname(path) for path in files.walk(package.root))
    if manifest := manifest_among(folders):
        raise refusal(
            manifest,
            files.shown(package.path) + printable(manifest.removeprefix(package.root)),
        )


def _outermost(root: str) -> list[str]:
    """The packages in a folder, whatever lies beside them or wraps them."""
    level = [root]
    while level:
        if found := list(filter(_is_package, level)):
            return found
        inside = (
            path
            for folder in level
            for path in files.listing(folder)
            if not path.endswith("/__MACOSX")
        )
        level = [
            path for path in inside if os.path.isdir(path) and not os.path.islink(path)
        ]
    return []


def _is_package(folder: str) -> bool:
    if (name := format_of(folder)) == "kattis":
        return os.path.isdir(f"{folder}/data")
    return name is not None or os.path.isdir(f"{folder}/data/sample")

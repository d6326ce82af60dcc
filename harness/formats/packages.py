"""Tells the formats of problem packages apart, and loads one from a folder or a zip.

To add a format, write a module with `load(package, store) -> Problem`, and give it a
row in `FORMATS`.
"""

import os
import re
from collections.abc import Callable, Iterable
from importlib import import_module

from harness import files
from harness.errors import UsageError
from harness.formats.settings import MAP, TEXT, Settings, load_yaml
from harness.model.problem import Problem
from harness.model.programs import Source
from harness.records import NamedTuple
from harness.store.store import Store
from harness.text import clip, printable

CONFIG_NAMES = ("config.yaml", "config.yml")
_CONFIG_BYTES_SEARCHED = 1 << 16
# At the start of a line, perhaps after a byte-order mark, or of a mapping in braces.
_KEY_START = rb"""(?m)(?:^[\x80-\xff]*|\A\{\s*|\A\{[^{]*,\s*)["']?"""
_WORKSPACE_KEY = _KEY_START + rb"""(?:problems|limits|languages)["']? *:"""
_PROBLEM_KEY = _KEY_START + (
    rb"""(?:(?:subtasks|checker|checker_type|interactor)["']? *:"""
    rb"""|type["']? *: *["']?(?:default|interactive|communication|submit_answer)\b"""
    rb"""|time["']? *: *["']?[\d.]+m?s\b)"""
)

# Runs one of a package's programs, confined, and returns what it prints.
ScriptRunner = Callable[[Source], bytes]


class Package(NamedTuple):
    """Where a problem package is. This is what a format's loader is given."""

    path: str  # the folder or zip that the user named
    root: str  # its top folder, which for a zip is in the store
    name: str
    run_script: ScriptRunner | None = None  # for a package that lists its tests so


class PackageFormat(NamedTuple):
    """How to recognise the packages of one format, and what loads them."""

    loader: str  # a module, which is imported only for a package of this format
    marks: tuple[str, ...]  # paths at a package's top, any one of which is enough
    # Recognises a folder that has no format's marks.
    fallback: Callable[[str], bool] | None = None


def _is_old_cms_task(folder: str) -> bool:
    """CMS's older layout has NAME.yaml beside the folder NAME."""
    has_tests = any(
        os.path.isfile(f"{folder}/{name}") for name in ("gen/GEN", "input/input0.txt")
    )
    return has_tests and os.path.isfile(f"{os.path.abspath(folder)}.yaml")


def _is_unfinished_kattis_package(folder: str) -> bool:
    """It has more beside its data folder than a folder of samples would."""
    signs = ("generators/generators.yaml", "submissions/accepted/")
    return os.path.isdir(f"{folder}/data") and _has_any(folder, signs)


def is_problem_config(path: str) -> bool:
    """Whether a config.yaml describes one problem, and so is no workspace's.

    It is not parsed, since it may be any other tool's.
    """
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    start = files.read(path, _CONFIG_BYTES_SEARCHED)
    # Without its zero bytes, UTF-16 can be searched too.
    text = start.replace(b"\0", b"").replace(b"\r", b"\n")
    if re.search(_WORKSPACE_KEY, text):
        return False
    # Beside these tests even a damaged file counts, or they would pass for samples.
    has_numbered_tests = os.path.isfile(f"{os.path.dirname(path)}/testdata/1.in")
    return has_numbered_tests or bool(re.search(_PROBLEM_KEY, text))


def _is_hydro_export(folder: str) -> bool:
    """It has a problem.yaml, as a Kattis package does, but its tests in testdata."""
    has_tests = os.path.isdir(f"{folder}/testdata")
    if not has_tests or os.path.isdir(f"{folder}/data"):
        return False
    return os.path.isfile(f"{folder}/problem.yaml")


def _has_problem_config(folder: str) -> bool:
    names = (*CONFIG_NAMES, *(f"testdata/{name}" for name in CONFIG_NAMES))
    return any(is_problem_config(f"{folder}/{name}") for name in names)


# Earlier rows win where a folder has the marks of several formats.
FORMATS = {
    "kattis": PackageFormat(
        loader="harness.formats.kattis.load",
        marks=("problem.yaml", "data/secret/"),
        fallback=_is_unfinished_kattis_package,
    ),
    "polygon": PackageFormat(
        loader="harness.formats.polygon.load",
        marks=("problem.xml", "problem.xml.polygon"),
    ),
    "tps": PackageFormat(
        loader="harness.formats.tps.load",
        marks=("problem.json",),
    ),
    "cms": PackageFormat(
        loader="harness.formats.cms.load",
        marks=("task.yaml", "task.yaml.orig", "task.toml"),
        fallback=_is_old_cms_task,
    ),
    "config.yaml": PackageFormat(
        loader="harness.formats.config_yaml.load",
        marks=(),
        fallback=_has_problem_config,
    ),
}


def load_package(
    path: str, store: Store, run_script: ScriptRunner | None = None
) -> Problem:
    """Loads the package in a folder or a zip, whichever format it has."""
    package = locate(path, store)._replace(run_script=run_script)
    format_name = format_of(package.root) or "kattis"
    if format_name == "kattis" and not os.path.isdir(f"{package.root}/data"):
        # Other judges' problems have a problem.yaml too, and a zip may hold anything.
        _refuse_other_judges(package)
    loader = import_module(FORMATS[format_name].loader)
    problem: Problem = loader.load(package, store)
    return problem


def looks_like_package(path: str) -> bool:
    """Whether a path looks like a package. A zip may turn out to hold only samples."""
    return is_zip(path) or format_of(path) is not None


def is_zip(path: str) -> bool:
    """Whether a file is named as a zip. It is not opened."""
    return os.path.isfile(path) and path.lower().endswith((".zip", ".kpp"))


def format_of(folder: str) -> str | None:
    """The name of the folder's format, or None if it is no package."""
    for name, package_format in FORMATS.items():
        if not _has_any(folder, package_format.marks):
            continue
        if name == "kattis" and _is_hydro_export(folder):
            return "config.yaml"
        return name
    # Kattis's signs are the weakest, so its fallback is tried last.
    for name, package_format in reversed(FORMATS.items()):
        if package_format.fallback and package_format.fallback(folder):
            return name
    return None


def locate(path: str, store: Store) -> Package:
    """Finds a package's top folder. A zip is unpacked into the store for that."""
    path = os.path.abspath(path)
    if not os.path.isfile(path):
        return Package(path=path, root=path, name=os.path.basename(path))
    # zipfile is slow to import, and a folder does not need it.
    from harness.formats.archive import unzipped  # noqa: PLC0415

    unpacked = unzipped(path, store)
    roots = _outermost_packages(unpacked) or [unpacked]
    if len(roots) > 1:
        names = ", ".join(printable(os.path.relpath(root, unpacked)) for root in roots)
        raise UsageError(
            f"{files.display_path(path)} holds several packages ({clip(names, 200)}); "
            "unzip it and name one"
        )
    name = os.path.splitext(os.path.basename(path))[0]
    return Package(path=path, root=roots[0], name=name)


def _has_any(folder: str, names: Iterable[str]) -> bool:
    return any(os.path.exists(f"{folder}/{name}") for name in names)


def _outermost_packages(root: str) -> list[str]:
    """The packages in a folder, whatever lies beside them or wraps them."""
    level = [root]
    while level:
        found = [folder for folder in level if _is_package(folder)]
        if found:
            return found
        level = [inner for folder in level for inner in _real_subfolders(folder)]
    return []


def _real_subfolders(folder: str) -> list[str]:
    return [
        path
        for path in files.listing(folder)
        if os.path.isdir(path)
        and not os.path.islink(path)
        and not path.endswith("/__MACOSX")
    ]


def _is_package(folder: str) -> bool:
    format_name = format_of(folder)
    if format_name == "kattis":
        return os.path.isdir(f"{folder}/data")
    return format_name is not None or os.path.isdir(f"{folder}/data/sample")


# Other judges' formats are recognised too, so that their tests are refused and are
# not taken for plain samples.

_JUDGES_BY_FILE_NAME = {
    "init.yml": "DMOJ",
    "problem.conf": "UOJ",
    "info.toml": "Library Checker",
}
# Any tool may have files of these names. One counts only if it names a jury program,
# or subtasks.
_JUDGES_BY_CONTENT = {
    "config.yaml": "Hydro or Frontier-CS",
    "config.yml": "Hydro or Frontier-CS",
    "data.yml": "SYZOJ",
}
_JURY_KEYS = ("checker", "interactor", "manager", "specialJudge", "subtasks")
_TYPES_WITH_JURY = ("interactive", "communication")
_TEST_FOLDERS = ("testdata", "tests", "data")


def unsupported_manifest_of(folder: str) -> str | None:
    """The file by which the folder is a problem in an unsupported format, if any."""
    return first_unsupported_manifest(with_test_folders(os.path.abspath(folder)))


def first_unsupported_manifest(folders: Iterable[str]) -> str | None:
    """The first file in these folders that describes a problem for another judge."""
    for folder in folders:
        for name in _JUDGES_BY_FILE_NAME:
            path = os.path.join(folder, name)
            if os.path.isfile(path):
                return path
        for name in _JUDGES_BY_CONTENT:
            path = os.path.join(folder, name)
            if os.path.isfile(path) and _names_jury_program(path):
                return path
    return None


def with_test_folders(folder: str) -> list[str]:
    """The places where another judge would keep the manifest of this folder."""
    return [folder, *(os.path.join(folder, name) for name in _TEST_FOLDERS)]


def unsupported_format_error(manifest: str, shown_as: str = "") -> UsageError:
    """The error for a problem in an unsupported format, for the caller to raise."""
    if is_problem_config(manifest) and os.path.basename(manifest) in CONFIG_NAMES:
        return UsageError(
            f"{shown_as or files.display_path(manifest)} describes a problem with its "
            "own checker, limits and scores; use 'judge check FOLDER SOLUTION'"
        )
    judges = _JUDGES_BY_FILE_NAME | _JUDGES_BY_CONTENT
    judge = judges[os.path.basename(manifest)]
    return UsageError(
        f"{shown_as or files.display_path(manifest)} describes a problem for {judge}, "
        "and that format is not supported. "
        "Judged as plain samples, its tests would lose their checker, limits and "
        "scores. To use them anyway, give 'judge test' its --checker or --interactor, "
        "or copy them to another folder"
    )


def _refuse_other_judges(package: Package) -> None:
    if package.root == package.path:
        manifest = unsupported_manifest_of(package.root)
        if manifest:
            raise unsupported_format_error(manifest)
        return
    folders = dict.fromkeys(os.path.dirname(path) for path in files.walk(package.root))
    manifest = first_unsupported_manifest(folders)
    if manifest:
        inside_zip = printable(manifest.removeprefix(package.root))
        raise unsupported_format_error(
            manifest, shown_as=files.display_path(package.path) + inside_zip
        )


def _names_jury_program(path: str) -> bool:
    settings = _settings_of_another_tool(path)
    if "problems" in settings:  # it is a workspace's config.yaml
        return False
    task_type = settings.get("type")
    if task_type and task_type.kind == TEXT and task_type.text() in _TYPES_WITH_JURY:
        return True
    programs = [settings[key] for key in _JURY_KEYS if key in settings]
    return any(program.content and not program.is_null for program in programs)


def _settings_of_another_tool(path: str) -> Settings:
    """The top of a YAML file, or nothing if it cannot be read as a mapping."""
    try:
        document = load_yaml(path, None)
        document.lenient = True  # its keys may repeat
        return document.entries() if document.kind == MAP else Settings()
    except (UsageError, PermissionError):
        return Settings()

"""Recognises the problems of judges whose formats are not read, so that their tests are not taken for samples."""

import os
from collections.abc import Iterable

from harness import files
from harness.errors import UsageError
from harness.formats.yaml.load import load_yaml
from harness.formats.yaml.raw import MAP, TEXT

_JUDGES_BY_NAME = {"init.yml": "DMOJ", "problem.conf": "UOJ", "info.toml": "Library Checker"}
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
            if os.path.isfile(path := os.path.join(folder, name)) and _names_jury_program(path):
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
        document = load_yaml(path, None)._replace(lenient=True)
        settings = document.entries() if document.kind == MAP else {}
    except (UsageError, PermissionError):
        return False
    if "problems" in settings:  # a workspace
        return False
    if "type" in settings and settings["type"].kind == TEXT and settings["type"].text() in _TYPES_WITH_JURY:
        return True
    return any(key in settings and settings[key].raw[1] and not settings[key].is_null for key in _JURY_KEYS)

"""Finds the files in a workspace's problem that look like cases, and are never used."""

import os
from collections.abc import Iterator
from contextlib import suppress

from harness import files
from harness.authoring.protected_files import files_of_problem
from harness.authoring.verify.findings import Finding
from harness.errors import UsageError
from harness.formats.workspace.load import load_problem
from harness.judging.session import Session
from harness.model.problem import Problem, WorkspaceOrigin
from harness.model.test_set import FileData, GeneratedData, StoredData

_CASE_ENDINGS = (".in", ".ans", ".out", ".interaction")
# In these folders any file counts, but for a README. Each has advice for such a file.
_ADVICE_BY_FOLDER = {
    "cases": "",
    "invalid_input": " (an invalid input is called NAME.in)",
    "invalid_output": " (this test needs NAME.in, NAME.ans and NAME.out)",
    "valid_output": " (this test needs NAME.in, NAME.ans and NAME.out)",
}
_OTHER_PROBLEM_MARKS = ("tests.yaml", "problem.yaml")


def check_unused_files(session: Session, problem: Problem) -> Iterator[Finding]:
    """Warns of the case files that no case, test or jury program uses.

    A package's loader has notes for those.
    """
    if not isinstance(problem.origin, WorkspaceOrigin):
        return
    folder = problem.origin.folder
    workspace = session.config.workspace
    used = set(map(os.path.realpath, _data_files(problem)))
    unused = [
        path
        for path in _case_files(folder, is_shared=folder == workspace.folder)
        if os.path.realpath(path) not in used
    ]

    # An easy and a hard version of a problem may share their files.
    for name in workspace.problems:
        if unused:
            with suppress(UsageError):
                user = load_problem(workspace, name, session.store)
                unused = _not_used_by(session, user, unused)
    if unused:
        details = [_describe(path, folder) for path in unused]
        yield Finding("warning", "nothing uses these case files", details)


def _case_files(folder: str, is_shared: bool) -> Iterator[str]:
    """Yields what looks like test data. A shared folder also holds unrelated things."""
    for entry in files.listing(folder):
        name = os.path.basename(entry)
        if name in _ADVICE_BY_FOLDER:
            for path in files.walk(entry):
                if not os.path.basename(path).lower().startswith("readme"):
                    yield path
        elif os.path.isfile(entry) or not (is_shared or _is_for_others(entry)):
            for path in files.walk(entry):
                if path.lower().endswith(_CASE_ENDINGS) and not _is_program(path):
                    yield path


def _is_for_others(folder: str) -> bool:
    if os.path.basename(folder) == "attachments":
        return True
    return any(os.path.exists(f"{folder}/{name}") for name in _OTHER_PROBLEM_MARKS)


def _is_program(path: str) -> bool:
    return os.path.basename(path) == "a.out"


def _data_files(problem: Problem) -> Iterator[str]:
    tests = problem.tools.checker_tests
    cases = [*problem.tests.cases.values(), *problem.tools.invalid_inputs]
    for case in (*cases, *(test.case for test in tests)):
        for data in (case.input, case.answer, case.interaction):
            if isinstance(data, FileData | StoredData):
                yield data.path
    for test in tests:
        yield test.output


def _not_used_by(session: Session, problem: Problem, paths: list[str]) -> list[str]:
    """Leaves out the files that a problem's cases, programs or arguments name."""
    named = [
        *_data_files(problem),
        *files_of_problem(problem, session.config.languages),
    ]
    used = set(map(os.path.realpath, named))
    words = _argument_parts(problem)
    return [
        path
        for path in paths
        if os.path.realpath(path) not in used
        and os.path.basename(path) not in words
        and os.path.basename(os.path.dirname(path)) not in words
    ]


def _argument_parts(problem: Problem) -> set[str]:
    """Returns the last parts of the generators' arguments, which may be paths."""
    calls = [case.input for case in problem.tests.cases.values()]
    parts = set()
    for call in (*calls, *problem.tools.stress, *problem.tools.exhaustive):
        if isinstance(call, GeneratedData):
            for argument in call.args:
                parts.add(os.path.basename(argument.rpartition("=")[2].rstrip("/")))
    return parts


def _describe(path: str, folder: str) -> str:
    subfolder = os.path.relpath(path, folder).partition("/")[0]
    return files.display_path(path) + _ADVICE_BY_FOLDER.get(subfolder, "")

"""Exports problems to a folder or a zip, which appears whole or not at all.

one problem        the folder or the zip is its package
several problems   it holds problems.yaml, and a package for each: a folder in a
                   folder, and a zip in a zip
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from zipfile import ZipFile

from harness import files
from harness.authoring.transaction import Transaction
from harness.errors import UsageError
from harness.export.checks import require_sound_tests, require_working_without_fifos
from harness.export.entries import (
    Entry,
    ExportTarget,
    as_yaml,
    new_file,
    plain_number,
    write_entries,
    write_zip,
    zipped,
)
from harness.export.package import package_entries
from harness.export.runs import ExportRuns, run_for_export
from harness.export.task_types import require_expressible
from harness.judging.session import Session
from harness.model.problem import Problem
from harness.statements.booklet import letter_of
from harness.statements.source import title_of

_CONTEST_FILE = "problems.yaml"


def is_zip(path: str) -> bool:
    """Tells whether the user asks for a zip."""
    return path.lower().endswith(".zip")


def export(
    session: Session,
    problems: Sequence[Problem],
    path: str,
    target: ExportTarget,
    force: bool = False,
) -> list[Problem]:
    """Exports the problems, and returns them as their packages have them.

    `force` writes them although their answers or their tests may be wrong.
    """
    _require_free(path)
    _require_distinct_names(problems)
    for problem in problems:
        with _naming(problem, problems):
            require_expressible(problem, target)

    packages = []
    for problem in problems:
        if len(problems) > 1:
            session.progress.clear()
            session.progress.note(f"exporting {problem.name}")
        with _naming(problem, problems):
            runs = run_for_export(session, problem)
            if not force:
                require_sound_tests(session, runs)
            runs = runs.for_target(target)
            packages.append((runs, package_entries(session, runs, target)))

    with Transaction() as transaction:
        if not target.for_domjudge:
            _write_folder(session, packages, transaction.draft_folder(path))
        elif len(packages) > 1:
            _write_contest_zip(packages, transaction.draft(path))
        else:
            ((_, entries),) = packages
            with new_file(transaction.draft(path)) as file:
                write_zip(file, entries)
    return [runs.problem for runs, _ in packages]


def short_name(problem: Problem) -> str:
    """Returns a problem's name with only the characters that other tools allow."""
    return re.sub(r"[^a-z0-9]", "", problem.name.lower()) or "problem"


_Package = tuple[ExportRuns, list[Entry]]


def _write_folder(session: Session, packages: Sequence[_Package], folder: str) -> None:
    for runs, entries in packages:
        own_folder = folder
        if len(packages) > 1:
            own_folder = f"{folder}/{short_name(runs.problem)}"
        write_entries(own_folder, entries)
        require_working_without_fifos(session, runs, own_folder)
    if len(packages) > 1:
        files.write(f"{folder}/{_CONTEST_FILE}", _contest_list(packages))


def _write_contest_zip(packages: Sequence[_Package], path: str) -> None:
    """DOMjudge imports one problem from each zip."""
    with new_file(path) as contest_file, ZipFile(contest_file, "w") as contest:
        contest.writestr(_CONTEST_FILE, _contest_list(packages))
        for index, (runs, entries) in enumerate(packages):
            settings = f"short-name = {letter_of(index)}\n".encode()
            own_zip = zipped([*entries, Entry("domjudge-problem.ini", settings)])
            contest.writestr(f"{short_name(runs.problem)}.zip", own_zip)


def _contest_list(packages: Sequence[_Package]) -> bytes:
    """Returns the problems.yaml that DOMjudge and BAPCtools read."""
    rows = [
        {
            "id": short_name(runs.problem),
            "label": letter_of(index),
            "name": title_of(runs.problem),
            "time_limit": plain_number(runs.problem.limits.time_s),
        }
        for index, (runs, _) in enumerate(packages)
    ]
    return as_yaml(rows)


def _require_free(path: str) -> None:
    if not os.path.exists(path):
        return
    shown = files.display_path(os.path.realpath(path))
    if is_zip(path):
        raise UsageError(f"{shown} exists already; nothing was written")
    if not os.path.isdir(path) or os.listdir(path):
        raise UsageError(
            f"{shown} exists and is not an empty folder; nothing was written"
        )


def _require_distinct_names(problems: Sequence[Problem]) -> None:
    by_name: dict[str, Problem] = {}
    for problem in problems:
        name = short_name(problem)
        if name in by_name:
            raise UsageError(
                f"{by_name[name].name} and {problem.name} would both be called "
                f"'{name}', since a package's name has only a-z and 0-9; "
                "nothing was written"
            )
        by_name[name] = problem


@contextmanager
def _naming(problem: Problem, problems: Sequence[Problem]) -> Iterator[None]:
    """Says which of several problems a refusal is about."""
    try:
        yield
    except UsageError as error:
        if len(problems) == 1 or str(error).startswith(f"{problem.name}:"):
            raise
        raise UsageError(f"{problem.name}: {error}") from None

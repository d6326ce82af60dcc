"""`judge grade`."""

import os
import sys
from argparse import Namespace
from time import monotonic

from harness import files
from harness.authoring.transaction import Transaction
from harness.cli import outputs, status
from harness.cli.outputs import STANDARD_OUTPUT
from harness.cli.parser import options_of
from harness.cluster.client import open_session
from harness.errors import UsageError
from harness.grading.grade import grade as grade_class
from harness.grading.handins import linked_folders
from harness.grading.marks import Grades, MarkState
from harness.grading.reports import json_report, sheets, terminal
from harness.grading.reports.pages import Pages, person_on_page
from harness.reports.console import Console
from harness.text import is_one_line

_RENDERERS = {
    "csv": sheets.as_csv,
    "xlsx": sheets.as_xlsx,
    "html": lambda grades: Pages(grades).problem_results(),
    "json": json_report.render,
}
_LONGEST_NAME = 200  # in bytes


def grade(arguments: Namespace, console: Console) -> int:
    started, path = monotonic(), getattr(arguments, "class")
    wanted = {
        name: report
        for name in _RENDERERS
        if (report := getattr(arguments, name)) is not None
    }
    _check_destinations(path, wanted, arguments.feedback)
    if any(report in STANDARD_OUTPUT for report in wanted.values()):
        console.out = sys.stderr
    written = tuple(
        each
        for each in (*wanted.values(), arguments.feedback)
        if each and each not in STANDARD_OUTPUT
    )
    with open_session(options_of(arguments), console) as session:
        grades = grade_class(
            session,
            path,
            session.problems(arguments.problems),
            written,
            arguments.zip_encoding or "",
        )
    terminal.show(console, grades, monotonic() - started)
    _write(arguments, wanted, grades)
    if arguments.feedback and (
        removed := _remove_old_pages(arguments.feedback, grades)
    ):
        console.paragraph(
            f"Removed the feedback of those who are no longer in the standings: {', '.join(removed)}."
        )
    if grades.report.interrupted:
        return status.INTERRUPTED
    return (
        status.JUDGE_ERROR
        if grades.count(MarkState.JUDGE_ERROR, MarkState.NOT_JUDGED)
        else status.OK
    )


def _check_destinations(
    path: str, wanted: dict[str, str], feedback: str | None
) -> None:
    for name, report in wanted.items():
        outputs.require_writable(f"--{name}", report)
    if feedback is None:
        return
    folder = os.path.realpath(feedback)
    class_folders = [os.path.realpath(place) for place in (path, *linked_folders(path))]
    holds_the_class = any(files.is_within(place, folder) for place in class_folders)
    # A folder of pages within the class is passed over, and so would a person's be.
    is_in_the_class = any(files.is_within(folder, place) for place in class_folders)
    reports = [os.path.realpath(report) for report in wanted.values()]
    other_files = [
        file
        for file in files.listing(folder)
        if file not in reports and _person_on(file) is None
    ]
    if holds_the_class or (is_in_the_class and other_files):
        raise UsageError(f"--feedback {feedback}: the pages need a folder of their own")
    outputs.require_folder(f"--feedback {feedback}", folder)


def _write(arguments: Namespace, wanted: dict[str, str], grades: Grades) -> None:
    with Transaction() as transaction:
        if arguments.feedback:
            transaction.make_folder(arguments.feedback)
            pages, folder = Pages(grades), transaction.draft_folder(arguments.feedback)
            for person in grades.people:
                files.write(
                    f"{folder}/{_file_name(person.name)}.html", pages.feedback(person)
                )
        for name, path in sorted(
            wanted.items(), key=lambda each: not outputs.is_file(each[1])
        ):
            outputs.write_output(transaction, path, _RENDERERS[name](grades))
            if path in arguments.report_modes:
                os.chmod(transaction.draft(path), arguments.report_modes[path])


def _remove_old_pages(folder: str, grades: Grades) -> list[str]:
    """Removes the pages of people who have no line now, and returns their names. A renamed copy is the teacher's."""
    # By identity, since a disk may take Li.html and li.html for one name.
    current = {
        outputs.identity(f"{folder}/{_file_name(person.name)}.html")
        for person in grades.people
    }
    removed = []
    for name in sorted(os.listdir(folder)):
        path = f"{folder}/{name}"
        if outputs.identity(path) in current:
            continue
        person = _person_on(path)
        if person is not None and name == f"{_file_name(person)}.html":
            os.unlink(path)
            removed.append(name)
    return removed


def _person_on(path: str) -> str | None:
    """Whom the feedback page at a path is for. None for anything else."""
    if not path.endswith(".html") or os.path.islink(path) or not os.path.isfile(path):
        return None
    return person_on_page(files.read(path))


def _file_name(person: str) -> str:
    """A person's name comes from a file's, so nearly always it will do for one."""
    fits = is_one_line(person) and len(person.encode()) <= _LONGEST_NAME
    return person if fits else outputs.as_path(person)

"""`judge grade`."""

import os
import sys
from argparse import Namespace
from time import monotonic

from harness import files
from harness.authoring.transaction import Transaction
from harness.cli import outputs, status
from harness.cli.parser import options_of
from harness.cli.stale import STANDARD_OUTPUT
from harness.cluster.sessions import open_session
from harness.errors import UsageError
from harness.grading.grade import grade as grade_class
from harness.grading.marks import Grades, State
from harness.reports import marks_json, marks_sheets, marks_terminal
from harness.reports.console import Console
from harness.reports.marks_pages import Pages
from harness.text import is_one_line

_RENDERERS = {
    "csv": marks_sheets.as_csv,
    "xlsx": marks_sheets.as_xlsx,
    "html": lambda grades: Pages(grades).standings(),
    "json": marks_json.render,
}
_LONGEST_NAME = 200  # in bytes


def grade(arguments: Namespace, console: Console) -> int:
    started, path = monotonic(), getattr(arguments, "class")
    wanted = {name: report for name in _RENDERERS if (report := getattr(arguments, name)) is not None}
    _check_destinations(path, wanted, arguments.feedback)
    if any(report in STANDARD_OUTPUT for report in wanted.values()):
        console.out = sys.stderr
    written = tuple(each for each in (*wanted.values(), arguments.feedback) if each and each not in STANDARD_OUTPUT)
    with open_session(options_of(arguments), console) as session:
        grades = grade_class(session, path, session.problems(arguments.problems), written, arguments.zip_encoding or "")
    marks_terminal.show(console, grades, monotonic() - started)
    _write(arguments, wanted, grades)
    if grades.report.interrupted:
        return status.INTERRUPTED
    return status.JUDGE_ERROR if grades.count(State.JUDGE_ERROR, State.NOT_JUDGED) else status.OK


def _check_destinations(path: str, wanted: dict[str, str], feedback: str | None) -> None:
    taken = {os.path.realpath(path): "the class"}
    for name, report in wanted.items():
        outputs.require_writable(f"--{name}", report)
        if (first := taken.setdefault(os.path.realpath(report), f"--{name}")) != f"--{name}":
            raise UsageError(f"{first} and --{name} name the same file")
    if feedback is not None:
        if files.is_within(os.path.realpath(path), folder := os.path.realpath(feedback)) or folder in taken:
            raise UsageError(f"--feedback {feedback}: the pages need a folder of their own")
        outputs.require_folder(f"--feedback {feedback}", folder)


def _write(arguments: Namespace, wanted: dict[str, str], grades: Grades) -> None:
    with Transaction() as transaction:
        if arguments.feedback:
            pages, folder = Pages(grades), transaction.draft_folder(arguments.feedback)
            os.makedirs(folder, exist_ok=True)
            for person in grades.people:
                files.write(f"{folder}/{_file_name(person.name)}.html", pages.feedback(person))
        for name, path in sorted(wanted.items(), key=lambda each: not outputs.is_file(each[1])):
            outputs.write_output(transaction, path, _RENDERERS[name](grades))
            if path in arguments.report_modes:
                os.chmod(transaction.draft(path), arguments.report_modes[path])


def _file_name(person: str) -> str:
    """A person's name comes from a file's, so nearly always it will do for one."""
    fits = is_one_line(person) and len(person.encode()) <= _LONGEST_NAME
    return person if fits else outputs.as_path(person)

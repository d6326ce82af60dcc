"""`judge grade`: judges a whole class, and prints the standings."""

import os
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Collection, Mapping
from contextlib import suppress
from time import monotonic
from typing import TYPE_CHECKING

from harness import files
from harness.authoring.transaction import Transaction
from harness.cli import arguments as shared
from harness.cli import outputs, status
from harness.cli.commands import Invocation
from harness.cli.earlier_reports import STANDARD_OUTPUT
from harness.cluster.sessions import open_session
from harness.errors import UsageError
from harness.grading.grade import grade
from harness.grading.handins import linked_folders
from harness.grading.marks import Grades, MarkState
from harness.grading.reports import json_report, sheets, terminal
from harness.text import is_one_line

if TYPE_CHECKING:
    from harness.grading.reports.pages import Pages

EXAMPLES = (
    "grade class --csv marks.csv",
    "grade submissions.zip tile_game --feedback pages",
)

_RENDERERS = {
    "csv": sheets.as_csv,
    "xlsx": sheets.as_xlsx,
    "html": lambda grades: _pages(grades).standings(),
    "json": json_report.render,
}
_MAX_FILE_NAME_BYTES = 200


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the arguments of `judge grade`."""
    parser.add_argument(
        "class_folder", metavar="FOLDER|ZIP", help="everyone's solutions"
    )
    shared.add_problems(parser)
    parser.add_argument("--csv", metavar="FILE", help="write the standings as CSV")
    parser.add_argument(
        "--xlsx", metavar="FILE", help="write the standings as a spreadsheet"
    )
    shared.add_html_option(parser)
    shared.add_json_option(parser)
    parser.add_argument(
        "--feedback",
        metavar="DIR",
        help="write a page for each person, which shows the data of samples only",
    )
    parser.add_argument(
        "--zip-encoding",
        metavar="NAME",
        type=_code_page,
        help="the code page of names in zips that do not state theirs",
    )
    shared.add_seed_option(parser)
    shared.add_run_options(parser)
    shared.add_cluster_option(parser)


def _code_page(name: str) -> str:
    with suppress(LookupError, ValueError):
        if b"a/b".decode(name) == "a/b":
            return name
    raise ArgumentTypeError(
        f"expected a code page such as cp866, cp932 or gbk, not '{name}'"
    )


def run(invocation: Invocation) -> int:
    """Grades the class. A wrong solution does not make the command fail."""
    started = monotonic()
    arguments, options, console, _ = invocation
    report_paths = outputs.requested_reports(arguments, _RENDERERS)
    outputs.prepare_for_reports(console, report_paths)
    own_outputs = list(report_paths.values())
    if arguments.feedback is not None:
        _check_feedback_folder(arguments.feedback, arguments.class_folder, own_outputs)
        own_outputs.append(arguments.feedback)

    with open_session(options, console) as session:
        grades = grade(
            session,
            arguments.class_folder,
            session.loader.load_all(arguments.problems),
            tuple(path for path in own_outputs if path and path not in STANDARD_OUTPUT),
            arguments.zip_encoding or "",
        )
    terminal.show(console, grades, monotonic() - started)
    _write_outputs(invocation, report_paths, grades)

    if grades.report.interrupted:
        return status.INTERRUPTED
    if grades.count(MarkState.JUDGE_ERROR, MarkState.NOT_JUDGED):
        return status.JUDGE_ERROR
    return status.OK


def _check_feedback_folder(
    feedback: str, class_folder: str, report_paths: Collection[str]
) -> None:
    folder = os.path.realpath(feedback)
    class_folders = [
        os.path.realpath(path) for path in (class_folder, *linked_folders(class_folder))
    ]
    holds_the_class = any(files.is_within(path, folder) for path in class_folders)
    is_in_the_class = any(files.is_within(folder, path) for path in class_folders)
    reports = [os.path.realpath(path) for path in report_paths]
    holds_other_files = any(
        path not in reports and _person_on_page_at(path) is None
        for path in files.listing(folder)
    )
    # Grading passes over the folder of pages, so that must not be a person's folder.
    if holds_the_class or (is_in_the_class and holds_other_files):
        raise UsageError(f"--feedback {feedback}: the pages need a folder of their own")
    outputs.require_writable_folder("--feedback", feedback)


def _write_outputs(
    invocation: Invocation, report_paths: Mapping[str, str], grades: Grades
) -> None:
    folder = invocation.arguments.feedback
    with Transaction() as transaction:
        if folder:
            _write_feedback(transaction, folder, grades)
        outputs.write_reports(
            transaction,
            report_paths,
            lambda name: _RENDERERS[name](grades),
            invocation.report_modes,
        )
    if not folder:
        return
    removed = _remove_old_feedback(folder, grades)
    if removed:
        invocation.console.paragraph(
            "Removed the feedback of those who are no longer in the standings: "
            f"{', '.join(removed)}."
        )


def _pages(grades: Grades) -> "Pages":
    from harness.grading.reports.pages import Pages  # noqa: PLC0415  # Jinja is slow

    return Pages(grades)


def _write_feedback(transaction: Transaction, folder: str, grades: Grades) -> None:
    transaction.make_folder(folder)
    pages = _pages(grades)
    draft = transaction.draft_folder(folder)
    for person in grades.people:
        files.write(f"{draft}/{_page_name(person.name)}", pages.feedback(person))


def _remove_old_feedback(folder: str, grades: Grades) -> list[str]:
    """Removes the pages of people who are not in the standings, and lists them.

    A page that was renamed is the teacher's copy, and stays.
    """
    # By identity, since a disk may take Li.html and li.html for one name.
    current_pages = {
        outputs.file_identity(f"{folder}/{_page_name(person.name)}")
        for person in grades.people
    }
    removed = []
    for name in sorted(os.listdir(folder)):
        path = f"{folder}/{name}"
        if outputs.file_identity(path) in current_pages:
            continue
        person = _person_on_page_at(path)
        if person is not None and name == _page_name(person):
            os.unlink(path)
            removed.append(name)
    return removed


def _person_on_page_at(path: str) -> str | None:
    """Returns whom a feedback page is for, or None if the file is no such page."""
    from harness.grading.reports.pages import person_on_page  # noqa: PLC0415

    if not path.endswith(".html") or not files.is_plain_file(path):
        return None
    return person_on_page(files.read(path))


def _page_name(person: str) -> str:
    # A person's name comes from a file's, so it will nearly always do for one.
    if is_one_line(person) and len(person.encode()) <= _MAX_FILE_NAME_BYTES:
        return f"{person}.html"
    return f"{outputs.as_path(person)}.html"

"""`judge show`: prints a statement or a case, or writes cases to a folder."""

import filecmp
import os
from argparse import ArgumentParser

from harness import files
from harness.authoring.protected_files import kind_by_name
from harness.authoring.transaction import Transaction
from harness.cli import arguments as shared
from harness.cli import status
from harness.cli.commands import Invocation
from harness.cli.outputs import as_path, overwrite_error, require_writable_folder
from harness.errors import UsageError, suggest
from harness.judging.cases import prepare_cases, with_seed
from harness.judging.options import Options, matching, nothing_selected, select_tests
from harness.judging.session import Session
from harness.model.problem import Problem
from harness.model.test_set import Case
from harness.reports.console import Console
from harness.reports.problem import case_facts, has_answer, print_case
from harness.statements import source
from harness.text import plural

EXAMPLES = (
    "show colorgraph",
    "show colorgraph two-triangles-red",
    "show colorgraph --out cases",
)


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the arguments of `judge show`."""
    shared.add_problem(parser)
    parser.add_argument(
        "case_name",
        metavar="CASE",
        nargs="?",
        help="a case's name (default: show the statement)",
    )
    parser.add_argument(
        "--out",
        dest="out_folder",
        metavar="DIR",
        help="write the input and the answer of the case, or of every case, "
        "in this folder",
    )
    shared.add_group_option(parser)
    shared.add_seed_option(parser)
    shared.add_config_option(parser)
    shared.add_jobs_option(parser)
    shared.add_sandbox_options(parser)


def run(invocation: Invocation) -> int:
    """Shows the selected cases or, if none is selected, the statement."""
    arguments, options, console, _ = invocation
    with Session(options._replace(inspects_only=True), console) as session:
        problem = session.loader.load(arguments.problem)
        if arguments.out_folder is not None:
            cases = _select_cases(problem, options, arguments.case_name)
            _write_cases(console, session, problem, cases, arguments.out_folder)
        elif arguments.case_name is not None or options.groups:
            cases = _select_cases(problem, options, arguments.case_name)
            case_files = prepare_cases(session, problem, cases)
            for case in cases:
                seeded = with_seed(case, options.seed)
                print_case(console, problem, seeded, case_files[case.name])
        else:
            _print_statement(console, problem)
    return status.OK


def _print_statement(console: Console, problem: Problem) -> None:
    path = source.require_statement(problem)
    if path.lower().endswith(".pdf"):
        console.line(f"The statement is a PDF: {files.display_path(path)}")
    else:
        console.line(source.as_plain_text(problem).rstrip("\n"))


def _select_cases(problem: Problem, options: Options, name: str | None) -> list[Case]:
    if name is not None:
        names = [case.name for case in problem.tests.refs()]
        if not matching(names, (name,)):
            hint = suggest(name, names)
            raise UsageError(f"{problem.name} has no case '{name}'; {hint}")
        options = options._replace(cases=(name,))
    cases = list(select_tests(problem, options).cases.values())
    if not cases:
        raise nothing_selected([problem], options)
    return cases


def _write_cases(
    console: Console, session: Session, problem: Problem, cases: list[Case], folder: str
) -> None:
    require_writable_folder("--out", folder)
    for private in problem.private:
        if files.is_within(os.path.realpath(folder), os.path.realpath(private)):
            raise UsageError(
                f"--out {folder}: that is among the problem's own files; "
                "name another folder"
            )

    files_by_case = prepare_cases(session, problem, cases)
    with Transaction() as transaction:
        for case in cases:
            stem = os.path.join(folder, as_path(case.name))
            case_files = files_by_case[case.name]
            _copy_test_data(transaction, case_files.input, f"{stem}.in")
            if has_answer(case_files):
                _copy_test_data(transaction, case_files.answer, f"{stem}.ans")
            facts = case_facts(problem, with_seed(case, session.options.seed))
            _write_description(transaction, facts, f"{stem}.desc")
    console.paragraph(
        f"Wrote {plural(len(cases), 'case')}, "
        f"such as {stem}.in with its .desc and any .ans."
    )


def _copy_test_data(transaction: Transaction, original: str, path: str) -> None:
    if not os.path.isfile(path):
        transaction.write(path, files.chunks(original))
    elif not filecmp.cmp(original, path, shallow=False):
        raise overwrite_error("--out", path, "it holds other test data")


def _write_description(transaction: Transaction, lines: list[str], path: str) -> None:
    kind = kind_by_name(path)
    if kind and os.path.isfile(path):
        raise overwrite_error("--out", path, f"it is a link to {kind}")
    text = "".join(f"{line}\n" for line in lines)
    transaction.write(path, text.encode(errors="replace"))

"""Show how each solution did on one problem, and the commands to try next."""

import os
from argparse import Namespace
from contextlib import suppress
from functools import partial
from importlib import import_module

from harness import files
from harness.authoring.transaction import Transaction
from harness.cli.outputs import RENDERERS, as_path, is_file, write_output
from harness.cli.parser import command_line, options_of
from harness.cli.recordings import Recording, recording_of
from harness.formats import transcripts
from harness.judging.options import Options
from harness.judging.session import Session
from harness.model.problem import Problem
from harness.model.results import CaseResult, ProblemResults, Report, SubmissionResult
from harness.model.test_set import CaseRef
from harness.reports import terminal
from harness.reports.console import Console
from harness.reports.terminal import details


def show_standings(
    arguments: Namespace,
    console: Console,
    session: Session,
    problem_results: ProblemResults,
) -> None:
    terminal.scoreboard(console, problem_results)
    cut = False
    for submission_result in problem_results.submission_results:
        next_steps = partial(
            _show_next_steps,
            console,
            session,
            problem_results.problem,
            submission_result,
        )
        cut |= details(
            console,
            problem_results,
            submission_result,
            arguments.verbose,
            session.options.show,
            next_steps,
        )
    if cut and not session.options.keep:
        console.paragraph(
            "Some of this is cut short; --keep DIR writes each case's whole files.",
            "  ",
            "dim",
        )


def _show_next_steps(
    console: Console,
    session: Session,
    problem: Problem,
    submission_result: SubmissionResult,
    case: CaseRef,
    result: CaseResult,
) -> None:
    from harness.authoring.transaction import Transaction
    from harness.cli.recordings import recording_of

    pass

    about = recording_of(
        session.options, problem, submission_result.submission, case, result
    )
    console.line("  ", ("Run this case again:", "bold"))
    console.line(
        "    ", command_line(session.options, *about.again, command=about.command)
    )
    if not files.is_within(session.store.root, session.folder):
        with suppress(OSError):
            folder = os.path.join(session.store.root, "transcripts")
            with Transaction() as transaction:
                path = save_transcript(transaction, folder, about, result)
            if path:
                for saved in (path, f"{path}.times"):
                    session.store.count(
                        session.store.use(os.path.relpath(saved, session.store.root))
                    )
                console.line("  ", ("See the whole dialogue:", "bold"))
                console.line("    ", command_line(Options(), "replay", path))


# Writes the reports and the transcripts of a run.


def write_reports(arguments: Namespace, report: Report) -> None:
    wanted = [
        (path, module)
        for name, module in RENDERERS.items()
        if (path := getattr(arguments, name))
    ]
    with Transaction() as transaction:
        if folder := arguments.transcripts:
            transaction.make_folder(folder)
            options = options_of(arguments)
            for problem_results in report.problem_results:
                for submission_result in problem_results.submission_results:
                    for case, result in submission_result.distinct_cases:
                        about = recording_of(
                            options,
                            problem_results.problem,
                            submission_result.submission,
                            case,
                            result,
                        )
                        save_transcript(transaction, folder, about, result)
        for path, module in sorted(wanted, key=lambda each: not is_file(each[0])):
            write_output(
                transaction,
                path,
                import_module(f"harness.reports.{module}").render(report),
            )
            if path in arguments.report_modes:
                os.chmod(transaction.draft(path), arguments.report_modes[path])


def save_transcript(
    transaction: Transaction, folder: str, about: Recording, result: CaseResult
) -> str | None:
    if not (result.evidence and result.evidence.transcripts):
        return None
    path = (
        os.path.join(folder, *map(as_path, (about.problem, about.solution, about.case)))
        + ".interaction"
    )
    lines = transcripts.lines_of(result.evidence.transcripts, with_stderr=True)
    transcripts.save(transaction.draft(path), lines, about._asdict())
    return path

"""Shows the results of `run`, `check` and `test`, and writes the files asked for."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from importlib import import_module
from time import monotonic

from harness import files
from harness.authoring.transaction import Transaction
from harness.cli import outputs, status
from harness.cli.commands import Invocation
from harness.cli.recordings import (
    Recording,
    command_for_case,
    recording_of,
    save_transcript,
)
from harness.cli.shell import command_line
from harness.errors import UsageError
from harness.judging.options import Options
from harness.judging.session import Session
from harness.model.problem import Problem, Submission
from harness.model.results import CaseResult, ProblemResults, Report
from harness.model.test_set import CaseRef
from harness.reports import terminal, wording
from harness.reports.console import Console
from harness.text import plural

# The module of each report, by its option. It is imported only if it is asked for.
REPORT_MODULES = {
    "json": "harness.reports.json_report",
    "junit": "harness.reports.junit",
    "html": "harness.reports.html",
}


def report_results(
    invocation: Invocation, session: Session, results: Iterable[ProblemResults]
) -> int:
    """Prints each problem's results, writes the reports, and returns the exit status.

    `results` should judge lazily: a bad destination is then refused before any work,
    and an interrupt still leaves the problems that were finished.
    """
    started = monotonic()
    arguments, options, console, _ = invocation
    report_paths = outputs.requested_reports(arguments, REPORT_MODULES)
    outputs.prepare_for_reports(console, report_paths)
    if arguments.transcripts:
        outputs.require_writable_folder("--transcripts", arguments.transcripts)
    if arguments.keep:
        outputs.require_writable_folder("--keep", arguments.keep)

    finished = []
    try:
        for problem_results in results:
            finished.append(problem_results)
            _print_problem(console, session, problem_results, arguments.verbose)
            if session.interrupted:
                break
    except KeyboardInterrupt:
        session.interrupted = True
    report = Report(tuple(finished), session.protections, session.interrupted)
    terminal.print_summary(console, report, monotonic() - started, arguments.verbose)

    if arguments.keep:
        _keep_case_files(console, arguments.keep, options, report)
    console.if_slow("writing the reports")
    if report_paths or arguments.transcripts:
        _write_reports(invocation, report_paths, report)
    if not report.submission_results and not report.interrupted:
        raise UsageError("nothing was judged: every solution was skipped")
    return status.of_report(report)


def _print_problem(
    console: Console, session: Session, results: ProblemResults, verbose: bool
) -> None:
    results = wording.with_display_names(results)
    terminal.print_scoreboard(console, results)
    anything_cut = False
    for result in results.submission_results:
        print_next_steps = partial(
            _print_next_steps, console, session, results.problem, result.submission
        )
        anything_cut |= terminal.print_details(
            console,
            results,
            result,
            verbose=verbose,
            show_output=session.options.show,
            after_failure=print_next_steps,
        )
    if anything_cut and not session.options.keep:
        hint = "Some of this is cut short; --keep DIR writes each case's whole files."
        console.paragraph(hint, "  ", "dim")


def _print_next_steps(
    console: Console,
    session: Session,
    problem: Problem,
    submission: Submission,
    case: CaseRef,
    result: CaseResult,
) -> None:
    """Prints the commands that repeat a failed case and show its dialogue."""
    again = command_for_case(session.options, problem, submission, case, result)
    console.line("  ", ("Run this case again:", "bold"))
    console.line("    ", again)

    cache_is_temporary = files.is_within(session.store.root, session.folder)
    if cache_is_temporary:
        return
    recording = recording_of(session.options, problem, submission, case, result)
    with suppress(OSError):
        path = _save_transcript_in_cache(session, recording, result)
        if path:
            console.line("  ", ("See the whole dialogue:", "bold"))
            console.line("    ", command_line(Options(), "replay", path))


def _save_transcript_in_cache(
    session: Session, recording: Recording, result: CaseResult
) -> str | None:
    store = session.store
    folder = os.path.join(store.root, "transcripts")
    with Transaction() as transaction:
        path = save_transcript(transaction, folder, recording, result)
    if path:
        for saved in (path, f"{path}.times"):
            store.count(store.use(os.path.relpath(saved, store.root)))
    return path


def _keep_case_files(
    console: Console, folder: str, options: Options, report: Report
) -> None:
    """Does --keep. Each solution gets its own folder, so no sample is replaced."""
    stems = []
    with Transaction() as transaction:
        for recording, result in _judged_cases(options, report):
            if not result.kept_folder:
                continue
            stem = recording.stem_in(folder)
            stems.append(stem)
            for path in files.listing(result.kept_folder):
                extension = os.path.basename(path)
                transaction.write(f"{stem}.{extension}", files.chunks(path))
            save_transcript(transaction, folder, recording, result)

    if stems:
        console.paragraph(
            f"Kept {plural(len(stems), 'case')}, "
            f"such as {stems[0]}.in with its .out, .err and any .ans."
        )
    else:
        console.paragraph("No case ran, so nothing was kept.")


def _write_reports(
    invocation: Invocation, paths: Mapping[str, str], report: Report
) -> None:
    options = invocation.options

    def render(name: str) -> bytes:
        renderer: Callable[..., bytes] = import_module(REPORT_MODULES[name]).render
        if name == "html":
            commands = partial(command_for_case, options)
            return renderer(report, commands, options.fail_fast)
        return renderer(report)

    folder = invocation.arguments.transcripts
    with Transaction() as transaction:
        if folder:
            transaction.make_folder(folder)
            for recording, result in _judged_cases(options, report):
                save_transcript(transaction, folder, recording, result)
        outputs.write_reports(transaction, paths, render, invocation.report_modes)


def _judged_cases(
    options: Options, report: Report
) -> Iterator[tuple[Recording, CaseResult]]:
    """Yields the result of every solution on every case that it ran."""
    for problem_results in report.problem_results:
        problem = problem_results.problem
        for submission_result in problem_results.submission_results:
            submission = submission_result.submission
            for case, result in submission_result.distinct_cases:
                yield recording_of(options, problem, submission, case, result), result

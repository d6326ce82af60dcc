"""`judge gdb`: runs a solution under gdb, on one case."""

import shutil
from argparse import ArgumentParser
from functools import partial

from harness.cli import arguments as shared
from harness.cli import status
from harness.cli.commands import Invocation
from harness.cli.problems import first_selected_case, load_named_problem
from harness.debugging.gdb import DebugOutput, debug
from harness.debugging.gdb_target import build_for_gdb, debuggable_problem
from harness.errors import UsageError
from harness.formats import transcripts
from harness.formats.transcripts import TranscriptLine
from harness.judging.check import named_submissions
from harness.judging.session import Session
from harness.model.problem import Problem
from harness.model.programs import BuildFailure, SnapshotOrigin
from harness.model.results import CaseResult
from harness.model.task_types import InteractiveTask
from harness.model.verdict import Verdict
from harness.process.gdb import OutputStream
from harness.reports import dialogue, wording
from harness.reports.console import Console, verdict_span
from harness.reports.explanation import explain_verdict

EXAMPLES = (
    "gdb fix_the_matrix mine.cpp --case rows-only",
    "gdb mine.cpp --interactor judge.py",
)

_LINE_KINDS = {
    OutputStream.SOLUTION: transcripts.SOLUTION,
    OutputStream.INTERACTOR: transcripts.INTERACTOR,
    OutputStream.STDERR: transcripts.STDERR,
}
_MAX_LINE_BYTES = 1 << 16


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the arguments of `judge gdb`."""
    shared.add_problem_or_solution(parser)
    shared.add_solutions(parser)
    shared.add_selection_options(parser)
    shared.add_seed_option(parser)
    shared.add_build_options(parser)
    shared.add_config_option(parser)
    shared.add_sandbox_options(parser)
    shared.add_python_option(parser)
    shared.add_tests_option(parser)
    shared.add_one_input_option(parser)
    shared.add_runs_option(parser)
    shared.add_jury_options(parser)


def run(invocation: Invocation) -> int:
    """Hands the terminal to gdb. The exit status is that of the last run's verdict."""
    arguments, options, console, _ = invocation
    gdb_path = shutil.which("gdb")
    if not gdb_path:
        raise UsageError(
            "gdb is not installed, or not on PATH; "
            "on Debian and Ubuntu: apt install gdb"
        )

    options = options._replace(debug=True)
    with Session(options, console) as session:
        problem, paths, _ = load_named_problem(arguments, session)
        problem = debuggable_problem(problem)
        case = first_selected_case(problem, options)
        submission, *others = named_submissions(
            options, problem.overlay, paths, arguments.command
        )
        if others:
            raise UsageError("this command takes one solution")
        program = build_for_gdb(session, submission)
        if isinstance(program, BuildFailure):
            explain_verdict(console, submission.name, Verdict.CE, program.message)
            return status.FAILED

        _print_introduction(console, problem, case.name, submission.name)
        echo = _DialogueEcho(console, program.origin)
        output = DebugOutput(echo.write, partial(_print_verdict, console))
        case_data = problem.tests.cases[case.case]
        result = debug(session, problem, case_data, program, gdb_path, output)

    if result is None:
        console.line("No verdict: the program was not run to its end.")
        return status.FAILED
    return status.of_verdict(result.verdict)


def _print_introduction(
    console: Console, problem: Problem, case: str, solution: str
) -> None:
    console.paragraph(
        f"{problem.title}, case {case}: {solution} under gdb.", style="bold"
    )
    if isinstance(problem.task_type, InteractiveTask):
        about_runs = "Each 'run' has a new interactor, whose lines start with '<'."
    else:
        about_runs = "Each 'run' reads the case's input."
    console.paragraph(
        f"{about_runs} The solution's lines start with '>', and its stderr with '#'. "
        "There is no clock, and the solution is not confined.",
        style="dim",
    )


def _print_verdict(console: Console, result: CaseResult) -> None:
    console.line(("Verdict: ", "bold"), verdict_span(wording.case_verdict(result)))
    explanation = wording.case_message(result)
    if result.evidence:
        explanation += f"\n{result.evidence.jury_stderr}"
    if explanation.strip():
        console.paragraph(explanation.strip(), "  ")


class _DialogueEcho:
    """Prints each line once it is whole, or once another stream is written to."""

    def __init__(self, console: Console, origin: SnapshotOrigin) -> None:
        self._console = console
        self._origin = origin
        self._stream = OutputStream.SOLUTION
        self._unfinished = b""

    def write(self, stream: OutputStream, data: bytes) -> None:
        """Takes what was written to a stream. No data means that it has ended."""
        line_goes_on = stream is self._stream and data
        if not line_goes_on or len(self._unfinished) > _MAX_LINE_BYTES:
            self._print_unfinished()
        self._stream = stream
        *lines, self._unfinished = (self._unfinished + data).split(b"\n")
        for line in lines:
            self._print(line)

    def _print_unfinished(self) -> None:
        if self._unfinished:
            self._print(self._unfinished)
            self._unfinished = b""

    def _print(self, text: bytes) -> None:
        line = TranscriptLine(_LINE_KINDS[self._stream], self._origin.restore(text))
        self._console.line(dialogue.line_span(line))

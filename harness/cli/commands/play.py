"""`judge play`: lets the user be the solution, against the real interactor."""

from argparse import ArgumentParser

from harness.cli import arguments as shared
from harness.cli import status
from harness.cli.commands import Invocation
from harness.cli.problems import first_selected_case
from harness.debugging.play import play, require_playable
from harness.judging.session import Session
from harness.reports.console import Console, verdict_span
from harness.text import decode

EXAMPLES = ("play fix_the_matrix", "play fix_the_matrix --case 'ambiguous*'")


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the arguments of `judge play`."""
    shared.add_problem(parser)
    shared.add_selection_options(parser)
    shared.add_seed_option(parser)
    shared.add_config_option(parser)
    shared.add_sandbox_options(parser)


def run(invocation: Invocation) -> int:
    """Plays the first selected case, and prints the interactor's verdict."""
    arguments, options, console, _ = invocation
    echo = _InteractorEcho(console)
    with Session(options, console) as session:
        problem = session.loader.load(arguments.problem)
        require_playable(problem)
        case = first_selected_case(problem, options)
        console.paragraph(
            f"{problem.title}, case {case.name}. "
            "You are the solution: type what it would print.",
            style="bold",
        )
        console.paragraph(
            "The interactor's lines start with '<'. "
            "There is no clock; Ctrl-D gives up.",
            style="dim",
        )
        ruling = play(session, problem, problem.tests.cases[case.case], echo.write)
    echo.finish()

    console.line(verdict_span(ruling.verdict))
    explanation = f"{ruling.message}\n{ruling.jury_stderr}".strip()
    if explanation:
        console.paragraph(explanation, "  ")
    return status.of_verdict(ruling.verdict)


class _InteractorEcho:
    """Prints each line of the interactor once it is whole."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._unfinished = b""

    def write(self, data: bytes) -> None:
        *lines, self._unfinished = (self._unfinished + data).split(b"\n")
        for line in lines:
            self._console.line(("< ", "dim"), (decode(line), "cyan"))

    def finish(self) -> None:
        if self._unfinished:
            self.write(b"\n")

"""`judge replay` and `judge play`."""

import sys
from argparse import Namespace

from harness.authoring import play as playing
from harness.authoring import replay as replaying
from harness.authoring.playback import GAP_REACHED
from harness.authoring.transaction import Transaction
from harness.cli import outputs, status
from harness.cli.parser import options_of
from harness.formats import interaction
from harness.judging import solutions
from harness.judging.options import nothing_selected, select
from harness.judging.session import Session
from harness.model.programs import BuildFailure, Overlay
from harness.model.verdict import Verdict
from harness.reports import terminal
from harness.reports.console import Console, verdict_span
from harness.text import decode


def replay(arguments: Namespace, console: Console) -> int:
    lines = interaction.load(arguments.transcript)
    if side := arguments.interactor_side:
        outputs.require_writable("--interactor-side", side)
        with Transaction() as transaction:
            outputs.write_output(transaction, side, replaying.interactor_side(lines))
        if any(line.kind in (interaction.GAP, interaction.NEXT_PASS) for line in lines):
            console.note("the recording has a gap or several passes, so the file is not one whole input")
        console.out = sys.stderr
        console.line("Wrote the interactor's side", "." if side == "-" else f" to {side}.")
    if arguments.solutions or arguments.command:
        return _compare(arguments, console, lines)
    if not side:
        console.line(("> solution", "cyan"), "   < interactor")
        terminal.dialogue(console, lines, whole=True)
    return status.OK


def _compare(arguments: Namespace, console: Console, lines: list[interaction.Line]) -> int:
    with Session(options_of(arguments), console) as session:
        name, program = solutions.only_one(session, Overlay(), arguments.solutions, arguments.command)
        if isinstance(program, BuildFailure):
            terminal.explain_message(console, name, Verdict.CE, program.message)
            return status.FAILED
        result = replaying.replay(session, arguments.transcript, lines, program)
    if result.verdict is Verdict.AC or result.message.startswith(GAP_REACHED):
        console.paragraph(f"{name}: {result.message or 'no difference from the recording'}", style="green")
        return status.OK
    console.paragraph(f"{name}: {result.message}", style="bold")
    if result.evidence:
        terminal.dialogue_end(console, result.evidence)
        terminal.streams(console, result.evidence)
    return status.JUDGE_ERROR if result.verdict is Verdict.JE else status.FAILED


def play(arguments: Namespace, console: Console) -> int:
    unfinished = b""

    def show(data: bytes) -> None:
        nonlocal unfinished
        *whole, unfinished = (unfinished + data).split(b"\n")
        for line in whole:
            console.line(("< ", "dim"), (decode(line), "cyan"))

    with Session(options_of(arguments), console) as session:
        problem = session.problem(arguments.problem)
        playing.require_playable(problem)
        if not (selected := select(problem, session.options).refs()):
            raise nothing_selected([problem], session.options)
        case = selected[0]
        console.paragraph(
            f"{problem.title}, case {case.name}. You are the solution: type what it would print.", style="bold"
        )
        console.paragraph("The interactor's lines start with '<'. There is no clock; Ctrl-D gives up.", style="dim")
        ruling = playing.play(session, problem, problem.tests.cases[case.case], show)
    show(b"\n" if unfinished else b"")
    console.line(verdict_span(ruling.verdict))
    if text := f"{ruling.message}\n{ruling.jury_stderr}".strip():
        console.paragraph(text, "  ")
    return {Verdict.AC: status.OK, Verdict.JE: status.JUDGE_ERROR}.get(ruling.verdict, status.FAILED)

"""`judge replay` and `judge play`."""

import os
import re
import shutil
import sys
from argparse import Namespace
from functools import partial
from itertools import islice

from harness import files
from harness.authoring.transaction import Transaction
from harness.cli import outputs, recordings, status
from harness.cli.parser import command_line, options_of, path_word
from harness.cli.problems import problem_and_solutions
from harness.cli.recordings import Recording
from harness.debugging import play as playing
from harness.debugging import replay as replaying
from harness.debugging.gdb import DebugOutput, debug
from harness.debugging.playback import GAP_REACHED
from harness.errors import UsageError
from harness.formats import transcripts
from harness.formats import transcripts as interaction
from harness.formats.transcripts import TranscriptLine
from harness.judging import check
from harness.judging import check as solutions
from harness.judging.options import nothing_selected, select
from harness.judging.session import Session
from harness.model.problem import Problem, Submission
from harness.model.programs import BuildFailure, Overlay, Program, SnapshotOrigin
from harness.model.results import CaseResult
from harness.model.task_types import (
    BatchTask,
    CommunicationTask,
    InteractiveTask,
    OutputOnlyTask,
    RunTwiceTask,
    TestingToolTask,
    TwoStepsTask,
)
from harness.model.verdict import Verdict
from harness.process.gdb import Voice
from harness.reports import dialogue, terminal, wording
from harness.reports.console import Console, verdict_span
from harness.text import decode

_CONTEXT_LINES = 5


def replay(arguments: Namespace, console: Console) -> int:
    path, paths = _recording_and_solutions(arguments)
    lines, saved = transcripts.load(path)
    about = recordings.checked(saved)
    if side := arguments.interactor_side:
        outputs.require_writable("--interactor-side", side)
        with Transaction() as transaction:
            outputs.write_output(transaction, side, replaying.interactor_side(lines))
        if any(line.kind in (transcripts.GAP, transcripts.NEXT_PASS) for line in lines):
            console.note(
                "the recording has a gap or several passes, so the file is not one whole input"
            )
        console.out = sys.stderr
        console.line(
            "Wrote the interactor's side", "." if side == "-" else f" to {side}."
        )
    if (paths or arguments.command) and None not in transcripts.by_process(lines):
        again = (
            f"; to judge the case again: {recordings.command_again(about)}"
            if about
            else ""
        )
        raise UsageError(
            f"{path} is a dialogue with a manager, which can be shown but not replayed{again}"
        )
    if paths or arguments.command:
        return _compare(arguments, console, path, paths, lines, about)
    if not side:
        _introduce(console, about)
        console.line((dialogue.legend(lines), "dim"))
        dialogue.listing(console, transcripts.numbered(lines))
        if about:
            console.line(("Run this case again:", "bold"))
            console.line("  ", recordings.command_again(about))
    return status.OK


def _recording_and_solutions(arguments: Namespace) -> tuple[str, list[str]]:
    words = [
        word
        for word in (arguments.transcript, *arguments.solutions)
        if word is not None
    ]
    if not arguments.last:
        if not words:
            raise UsageError(
                "name a recorded dialogue, or take the one that failed last with --last"
            )
        return words[0], words[1:]
    if words and words[0].endswith(".interaction"):
        raise UsageError(f"--last stands in place of {words[0]}; give one or the other")
    return recordings.last_failure(), words


def _introduce(console: Console, about: Recording | None) -> None:
    if about:
        where = f" on {about.problem}, case {about.case}: "
        console.line(
            "Recording of ",
            (about.solution, "bold"),
            where,
            verdict_span(about.verdict),
        )
        if about.message:
            console.paragraph(about.message, "  ")


def _compare(
    arguments: Namespace,
    console: Console,
    path: str,
    paths: list[str],
    lines: list[TranscriptLine],
    about: Recording | None,
) -> int:
    with Session(options_of(arguments), console) as session:
        name, program = check.only_one(session, Overlay(), paths, arguments.command)
        if isinstance(program, BuildFailure):
            terminal.explain_message(console, name, Verdict.CE, program.message)
            return status.FAILED
        result = replaying.replay(
            session, path, transcripts.without_stderr(lines), program
        )
    _introduce(console, about)
    same = result.verdict is Verdict.AC or result.message.startswith(GAP_REACHED)
    if same:
        _show_sameness(console, name, result, about)
    else:
        _show_difference(console, name, result, lines)
    console.paragraph(
        "A replay compares with the recording, and gives no verdict. For one, run:",
        style="bold",
    )
    if about:
        console.line(
            "  ",
            recordings.command_for(about, session.options, paths, arguments.command),
        )
    else:
        words = ("check", "PROBLEM", *map(path_word, map(os.path.abspath, paths)))
        console.line(
            "  ", command_line(session.options, *words, command=arguments.command)
        )
    return (
        status.OK
        if same
        else status.JUDGE_ERROR
        if result.verdict is Verdict.JE
        else status.FAILED
    )


def _show_sameness(
    console: Console, name: str, result: CaseResult, about: Recording | None
) -> None:
    text = f"{name}: {result.message or 'no difference from the recording'}"
    if about and about.verdict == Verdict.WA and not result.message:
        console.paragraph(f"{text}, so it still says what got WA", style="red")
    else:
        console.paragraph(
            text, style="green" if about and about.verdict == Verdict.AC else ""
        )


def _show_difference(
    console: Console, name: str, result: CaseResult, lines: list[TranscriptLine]
) -> None:
    console.paragraph(f"{name}: {result.message}", style="bold")
    if place := re.match(r"first difference at line (\d+)", result.message):
        last = int(place[1])
        console.line("  ", ("The recording up to there:", "bold"))
        said = enumerate(transcripts.without_stderr(lines), 1)
        dialogue.listing(
            console, islice(said, max(0, last - _CONTEXT_LINES), last), "    "
        )
    if place and result.evidence and "the solution wrote" in result.message:
        # The replies end at the difference. How the program takes that is no news.
        now = transcripts.lines_of(result.evidence.transcripts, with_stderr=True)
        while now and now[-1].kind == transcripts.STDERR:
            now.pop()
        console.line("  ", ("This run:", "bold"))
        dialogue.excerpt(
            console, dialogue.ending(now, _CONTEXT_LINES, _CONTEXT_LINES), "    "
        )
    elif result.evidence:
        terminal.dialogue_end(console, result.evidence)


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
            f"{problem.title}, case {case.name}. You are the solution: type what it would print.",
            style="bold",
        )
        console.paragraph(
            "The interactor's lines start with '<'. There is no clock; Ctrl-D gives up.",
            style="dim",
        )
        ruling = playing.play(session, problem, problem.tests.cases[case.case], show)
    show(b"\n" if unfinished else b"")
    console.line(verdict_span(ruling.verdict))
    if text := f"{ruling.message}\n{ruling.jury_stderr}".strip():
        console.paragraph(text, "  ")
    return {Verdict.AC: status.OK, Verdict.JE: status.JUDGE_ERROR}.get(
        ruling.verdict, status.FAILED
    )


# `judge gdb`.

_KINDS = {
    Voice.SOLUTION: interaction.SOLUTION,
    Voice.INTERACTOR: interaction.INTERACTOR,
    Voice.STDERR: interaction.STDERR,
}
_GCC = ("c", "cpp")  # built with -O0, since any optimisation loses variables
_LONGEST_LINE = 1 << 16
_MACHINE_CODE = (b"\x7fELF", b"\xcf\xfa\xed\xfe")


def gdb(arguments: Namespace, console: Console) -> int:
    if not (debugger := shutil.which("gdb")):
        raise UsageError(
            "gdb is not installed, or not on PATH; on Debian and Ubuntu: apt install gdb"
        )
    with Session(options_of(arguments)._replace(debug=True), console) as session:
        problem, paths = problem_and_solutions(arguments, session)
        if isinstance(problem.task_type, TestingToolTask):
            raise UsageError(
                "a testing tool starts the solution itself, so gdb cannot; use --interactor"
            )
        if isinstance(problem.task_type, CommunicationTask):
            raise UsageError(
                f"{problem.name} has a manager, and gdb cannot follow a solution that talks to one"
            )
        if isinstance(problem.task_type, OutputOnlyTask):
            problem = problem._replace(
                task_type=BatchTask(
                    problem.task_type.checkers, problem.task_type.compare
                )
            )
            problem = problem._replace(
                overlay=problem.overlay._replace(takes_outputs=False)
            )
        if problem.task_type.passes > 1 or isinstance(
            problem.task_type, RunTwiceTask | TwoStepsTask
        ):
            raise UsageError(
                f"{problem.name} runs a solution several times on a case, and gdb follows only one run"
            )
        if not (selected := select(problem, session.options).refs()):
            raise nothing_selected([problem], session.options)
        submission, program = _build(session, problem, paths, arguments.command)
        if isinstance(program, BuildFailure):
            terminal.explain_message(
                console, submission.name, Verdict.CE, program.message
            )
            return status.FAILED
        _require_machine_code(session, submission, program)
        _introduce_gdb_command(console, problem, selected[0].name, submission.name)
        audience = DebugOutput(_Echo(console, program.origin), partial(_tell, console))
        result = debug(
            session,
            problem,
            problem.tests.cases[selected[0].case],
            program,
            debugger,
            audience,
        )
    if result is None:
        console.line("No verdict: the program was not run to its end.")
        return status.FAILED
    return {Verdict.AC: status.OK, Verdict.JE: status.JUDGE_ERROR}.get(
        result.verdict, status.FAILED
    )


def _build(
    session: Session, problem: Problem, paths: list[str], command: list[str]
) -> tuple[Submission, Program | BuildFailure]:
    submission, *others = solutions.outside_submissions(
        session.options, problem.overlay, paths, command
    )
    if others:
        raise UsageError("this command takes one solution")
    source = submission.source
    endings = tuple(
        ending
        for each in session.languages
        if each.name in _GCC
        for ending in each.extensions
    )
    if source.language in _GCC or (
        not source.language and source.path.endswith(endings)
    ):
        submission = submission._replace(
            source=source._replace(flags=("-O0", *source.flags))
        )
    return submission, solutions.build_outside(session, [submission])[0]


def _require_machine_code(
    session: Session, submission: Submission, program: Program
) -> None:
    """Of a program that an interpreter or a virtual machine runs, gdb would show only that."""
    started, source = os.path.realpath(program.argv[0]), submission.source
    is_own = (
        source.command
        or started == os.path.realpath(source.path)
        or files.is_within(started, session.store.root)
    )
    if not (is_own and files.read(started, 4) in _MACHINE_CODE):
        raise UsageError(
            f"gdb cannot debug {submission.name}: it needs a program that is compiled to machine code, as C, C++ and "
            "Rust are. --show prints what a solution wrote to stderr, and 'judge replay --last --interactor-side FILE' "
            "writes a failed dialogue as an input for your language's own debugger"
        )


def _introduce_gdb_command(
    console: Console, problem: Problem, case: str, solution: str
) -> None:
    interactive = isinstance(problem.task_type, InteractiveTask)
    console.paragraph(
        f"{problem.title}, case {case}: {solution} under gdb.", style="bold"
    )
    each_run = (
        "has a new interactor, whose lines start with '<'"
        if interactive
        else "reads the case's input"
    )
    console.paragraph(
        f"Each 'run' {each_run}. The solution's lines start with '>', and its stderr with '#'. "
        "There is no clock, and the solution is not confined.",
        style="dim",
    )


def _tell(console: Console, result: CaseResult) -> None:
    console.line(("Verdict: ", "bold"), verdict_span(wording.case_verdict(result)))
    if (
        text
        := f"{wording.case_message(result)}\n{result.evidence.jury_stderr if result.evidence else ''}".strip()
    ):
        console.paragraph(text, "  ")


class _Echo:
    """Shows each line once it is whole, or once another voice speaks."""

    def __init__(self, console: Console, origin: SnapshotOrigin) -> None:
        self._console, self._origin = console, origin
        self._voice, self._open = Voice.SOLUTION, b""

    def __call__(self, voice: Voice, data: bytes) -> None:
        if self._open and (
            voice is not self._voice or not data or len(self._open) > _LONGEST_LINE
        ):
            self._show(self._open)
            self._open = b""
        self._voice = voice
        *whole, self._open = (self._open + data).split(b"\n")
        for text in whole:
            self._show(text)

    def _show(self, text: bytes) -> None:
        self._console.line(
            dialogue.line_span(
                interaction.TranscriptLine(
                    _KINDS[self._voice], self._origin.restore(text)
                )
            )
        )

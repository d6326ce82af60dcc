"""`judge replay`: shows a recorded dialogue, or runs a solution against it."""

import os
import sys
from argparse import ArgumentParser, Namespace
from itertools import islice

from harness.authoring.transaction import Transaction
from harness.cli import arguments as shared
from harness.cli import outputs, recordings, status
from harness.cli.commands import Invocation
from harness.cli.recordings import Recording
from harness.cli.shell import command_line, path_word
from harness.debugging.replay import (
    ReplayResult,
    compare_with_recording,
    interactor_side,
)
from harness.errors import UsageError
from harness.formats import transcripts
from harness.formats.transcripts import TranscriptLine
from harness.judging.check import build_single_submission
from harness.judging.session import Session
from harness.model.programs import BuildFailure, Overlay
from harness.model.results import CaseResult, Evidence
from harness.model.verdict import Verdict
from harness.reports import dialogue
from harness.reports.console import Console, verdict_span
from harness.reports.explanation import explain_verdict, print_dialogue

EXAMPLES = (
    "replay lost.interaction",
    "replay lost.interaction ./a.out",
    "replay lost.interaction --interactor-side in.txt",
)

_CONTEXT_LINES = 5


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the arguments of `judge replay`."""
    parser.add_argument(
        "transcript",
        metavar="FILE",
        nargs="?",
        help="a dialogue in .interaction notation",
    )
    shared.add_solutions(parser)
    parser.add_argument(
        "--last",
        action="store_true",
        help="take the dialogue that failed last, in place of FILE",
    )
    parser.add_argument(
        "--interactor-side",
        metavar="FILE",
        help="write what the interactor sent as a plain file; - for standard output",
    )
    shared.add_build_options(parser)
    shared.add_run_options(parser)


def run(invocation: Invocation) -> int:
    """Compares a solution with the dialogue or, if none is named, prints that."""
    arguments, _, console, _ = invocation
    path, solution_paths = _transcript_and_solutions(arguments)
    lines, saved = transcripts.load(path)
    recording = recordings.from_json(saved)

    if arguments.interactor_side:
        _write_interactor_side(console, lines, arguments.interactor_side)
    if solution_paths or arguments.command:
        _require_replayable(path, lines, recording)
        return _replay(invocation, path, lines, recording, solution_paths)
    if not arguments.interactor_side:
        _print_transcript(console, lines, recording)
    return status.OK


def _transcript_and_solutions(arguments: Namespace) -> tuple[str, list[str]]:
    words = list(arguments.solutions)
    if arguments.transcript is not None:
        words.insert(0, arguments.transcript)

    if arguments.last:
        if words and words[0].endswith(".interaction"):
            raise UsageError(
                f"--last stands in place of {words[0]}; give one or the other"
            )
        return recordings.last_failure(), words
    if not words:
        raise UsageError(
            "name a recorded dialogue, or take the one that failed last with --last"
        )
    return words[0], words[1:]


def _write_interactor_side(
    console: Console, lines: list[TranscriptLine], path: str
) -> None:
    outputs.require_writable("--interactor-side", path)
    with Transaction() as transaction:
        outputs.write_output(transaction, path, interactor_side(lines))
    if any(line.kind in (transcripts.GAP, transcripts.NEXT_PASS) for line in lines):
        console.note(
            "the recording has a gap or several passes, "
            "so the file is not one whole input"
        )
    console.out = sys.stderr
    if path == "-":
        console.line("Wrote the interactor's side.")
    else:
        console.line(f"Wrote the interactor's side to {path}.")


def _print_transcript(
    console: Console, lines: list[TranscriptLine], recording: Recording | None
) -> None:
    if recording:
        _print_origin(console, recording)
    console.line((dialogue.legend(lines), "dim"))
    dialogue.print_numbered(console, transcripts.numbered(lines))
    if recording:
        console.line(("Run this case again:", "bold"))
        console.line("  ", recordings.command_again(recording))


def _print_origin(console: Console, recording: Recording) -> None:
    console.line(
        "Recording of ",
        (recording.solution, "bold"),
        f" on {recording.problem}, case {recording.case}: ",
        verdict_span(recording.verdict),
    )
    if recording.message:
        console.paragraph(recording.message, "  ")


def _require_replayable(
    path: str, lines: list[TranscriptLine], recording: Recording | None
) -> None:
    has_manager = None not in transcripts.by_process(lines)
    if not has_manager:
        return
    message = (
        f"{path} is a dialogue with a manager, which can be shown but not replayed"
    )
    if recording:
        message += f"; to judge the case again: {recordings.command_again(recording)}"
    raise UsageError(message)


def _replay(
    invocation: Invocation,
    path: str,
    lines: list[TranscriptLine],
    recording: Recording | None,
    solution_paths: list[str],
) -> int:
    arguments, options, console, _ = invocation
    with Session(options, console) as session:
        name, program = build_single_submission(
            session, Overlay(), solution_paths, arguments.command
        )
        if isinstance(program, BuildFailure):
            explain_verdict(console, name, Verdict.CE, program.message)
            return status.FAILED
        messages = transcripts.without_stderr(lines)
        replay = compare_with_recording(session, path, messages, program)

    if recording:
        _print_origin(console, recording)
    result = replay.result
    if result.verdict is Verdict.AC or replay.reached_gap:
        _print_no_difference(console, name, result, recording)
        exit_status = status.OK
    else:
        _print_difference(console, name, replay, lines)
        exit_status = status.of_verdict(result.verdict)
    _print_check_command(invocation, recording, solution_paths)
    return exit_status


def _print_no_difference(
    console: Console, name: str, result: CaseResult, recording: Recording | None
) -> None:
    text = f"{name}: {result.message or 'no difference from the recording'}"
    recorded_verdict = recording.verdict if recording else None
    if recorded_verdict == Verdict.WA and not result.message:
        console.paragraph(f"{text}, so it still says what got WA", style="red")
    elif recorded_verdict == Verdict.AC:
        console.paragraph(text, style="green")
    else:
        console.paragraph(text)


def _print_difference(
    console: Console, name: str, replay: ReplayResult, lines: list[TranscriptLine]
) -> None:
    result = replay.result
    console.paragraph(f"{name}: {result.message}", style="bold")
    if replay.first_difference is not None:
        _print_recording_up_to(console, lines, replay.first_difference)
        if result.evidence:
            _print_end_of_run(console, result.evidence)
    elif result.evidence:
        print_dialogue(console, result.evidence)


def _print_recording_up_to(
    console: Console, lines: list[TranscriptLine], last_line: int
) -> None:
    numbered = enumerate(transcripts.without_stderr(lines), start=1)
    context = islice(numbered, max(0, last_line - _CONTEXT_LINES), last_line)
    console.line("  ", ("The recording up to there:", "bold"))
    dialogue.print_numbered(console, context, "    ")


def _print_end_of_run(console: Console, evidence: Evidence) -> None:
    lines = transcripts.lines_of(evidence.transcripts, with_stderr=True)
    # The replies end at the difference. How the solution complains of that is no news.
    while lines and lines[-1].kind == transcripts.STDERR:
        lines.pop()
    console.line("  ", ("This run:", "bold"))
    last_lines = dialogue.last_messages(lines, _CONTEXT_LINES, _CONTEXT_LINES)
    dialogue.print_clipped(console, last_lines, "    ")


def _print_check_command(
    invocation: Invocation, recording: Recording | None, solution_paths: list[str]
) -> None:
    arguments, options, console, _ = invocation
    if recording:
        line = recordings.command_for_solution(
            recording, options, solution_paths, arguments.command
        )
    else:
        paths = [path_word(os.path.abspath(path)) for path in solution_paths]
        line = command_line(
            options, "check", "PROBLEM", *paths, command=arguments.command
        )
    console.paragraph(
        "A replay compares with the recording, and gives no verdict. For one, run:",
        style="bold",
    )
    console.line("  ", line)

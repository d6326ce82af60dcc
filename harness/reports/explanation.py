"""Explains a verdict on the terminal, with the input, the output or the dialogue."""

import os

from harness.formats import transcripts
from harness.model.results import CaseResult, Evidence
from harness.model.test_set import CaseRef
from harness.model.verdict import Verdict
from harness.reports import dialogue, failure_rates, wording
from harness.reports.console import WIDTH, Console, verdict_span
from harness.text import clip, last_lines

_MESSAGE_LINES = 30
_INPUT_LINES = 10
_UNNAMED_INPUT_LINES = 24  # an input that is no case cannot be looked up
_OUTPUT_LINES = 8
_DIALOGUE_LINES = 10
_STDERR_LINES = 8
# The room for what a solution printed, where that is what the user asked to see.
_ROOMY_LINES = 40
_ROOMY_WIDTH = 200
_STDERR_LINES_IN_EVIDENCE = 20


def explain_verdict(
    console: Console, solution: str, verdict: Verdict, message: str
) -> None:
    """Prints a verdict that belongs to no case, such as a compile error."""
    console.line()
    console.line((solution, "bold"), ": ", verdict_span(verdict))
    for line in message.split("\n")[:_MESSAGE_LINES]:
        console.line("  ", line)


def explain_case(
    console: Console,
    solution: str,
    case: CaseRef,
    result: CaseResult,
    show_output: bool = False,
) -> bool:
    """Prints a case's verdict and evidence. Returns whether that was cut short.

    `show_output` gives more room to what the solution printed, whatever the verdict.
    """
    _print_headline(console, solution, case, result)
    evidence = result.evidence
    if evidence is None:
        return False
    usage = wording.usage_text(result.cpu_s, result.wall_s, result.memory_mb)
    console.paragraph(f"Used {usage}.", "  ", "dim")

    input_lines = _INPUT_LINES if case.name else _UNNAMED_INPUT_LINES
    cut = console.block("Input", evidence.input, input_lines, WIDTH - 4)
    cut |= evidence.input_is_cut
    if evidence.transcripts:
        cut |= print_dialogue(console, evidence, show_output)
    else:
        cut |= _print_output(console, result.verdict, evidence, show_output)
    return cut


def print_dialogue(console: Console, evidence: Evidence, roomy: bool = False) -> bool:
    """Prints the end of a dialogue and of both stderrs. Returns whether it cut any."""
    max_messages = _DIALOGUE_LINES
    max_stderr_lines = _STDERR_LINES
    if roomy:
        max_messages = max_stderr_lines = _ROOMY_LINES

    has_manager = evidence.transcripts[0].process is not None
    shown = list(evidence.transcripts)
    jury_name = "interactor"
    if has_manager:
        shown = dialogue.chosen_processes(evidence.transcripts)
        jury_name = "manager"
    cut = len(shown) < len(evidence.transcripts)

    by_process = transcripts.by_process(transcripts.lines_of(shown, with_stderr=True))
    stderr_shown: set[str] = set()
    for process, all_lines in (by_process or {None: []}).items():
        lines = dialogue.last_messages(all_lines, max_messages, max_stderr_lines)
        cut |= lines != all_lines
        title = "The dialogue"
        if lines[:1] != all_lines[:1]:
            title = "End of the dialogue"
        if has_manager and len(evidence.transcripts) > 1:
            title += f" of process {process}"
        after_title = f" ({dialogue.legend(lines, jury_name)}):"
        if not lines:
            after_title += " (empty)"
        console.line("  ", (title, "bold"), after_title)
        stderr_shown |= dialogue.print_clipped(console, lines, "    ")

    end_of_stderr = last_lines(evidence.stderr, max_stderr_lines).split("\n")
    if stderr_shown.issuperset(end_of_stderr):  # the dialogue has shown it already
        evidence = evidence._replace(stderr="")
    cut |= _print_stderrs(console, evidence, max_stderr_lines)
    return cut


def _print_headline(
    console: Console, solution: str, case: CaseRef, result: CaseResult
) -> None:
    on_case = ""
    if case.name:
        on_case = f" on case {case.name}"
    in_group = ""
    if case.group and not case.name.startswith(f"{case.group}/"):
        in_group = f" (group {case.group})"
    verdict = verdict_span(wording.case_verdict(result))
    console.line()
    console.line((solution, "bold"), ": ", verdict, on_case, (in_group, "dim"))

    message = wording.case_message(result)
    if message:
        console.paragraph("\n".join(message.split("\n")[:_MESSAGE_LINES]), "  ")
    if result.verdict is Verdict.JE:
        blame = "This is a fault of the jury or the harness, not of the solution."
        console.paragraph(blame, "  ", "magenta")
    if result.runs:
        _print_failure_rate(console, result)
    if case.why:
        console.paragraph(f"Why this case exists: {case.why}", "  ", "cyan")


def _print_failure_rate(console: Console, result: CaseResult) -> None:
    note = failure_rates.case_note(result)
    if note:
        console.paragraph(note, "  ")


def _print_output(
    console: Console, verdict: Verdict, evidence: Evidence, roomy: bool
) -> bool:
    lines = _OUTPUT_LINES
    stderr_lines = _STDERR_LINES
    width = WIDTH - 4
    if roomy:
        lines = stderr_lines = _ROOMY_LINES
        width = _ROOMY_WIDTH

    cut = False
    if verdict is Verdict.WA:
        title = "Expected (the jury's answer)"
        cut |= console.block(title, evidence.expected, lines, width)
        cut |= console.block("Got", evidence.output, lines, width)
        cut |= evidence.expected_is_cut or evidence.output_is_cut
    elif roomy:
        cut |= console.block("Output", evidence.output, lines, width)
        cut |= evidence.output_is_cut
    cut |= _print_stderrs(console, evidence, stderr_lines)
    return cut


def _print_stderrs(console: Console, evidence: Evidence, max_lines: int) -> bool:
    """Returns whether the solution's stderr may have more lines than were shown."""
    _print_stderr(console, "End of stderr:", evidence.stderr, max_lines)
    _print_stderr(console, "End of the jury's stderr:", evidence.jury_stderr, max_lines)
    line_count = evidence.stderr.count("\n") + 1
    return line_count > max_lines or line_count >= _STDERR_LINES_IN_EVIDENCE


def _print_stderr(console: Console, title: str, text: str, max_lines: int) -> None:
    if not text:
        return
    console.line("  ", (title, "bold"))
    with_short_paths = last_lines(text, max_lines).replace(f"{os.getcwd()}/", "")
    for line in with_short_paths.split("\n"):
        console.paragraph(clip(line, 4 * WIDTH), "    ")

"""The verdict that follows from the facts of a run, and the words that explain it."""

import re
import signal

from harness.model.facts import Conversation, Run, Stop
from harness.model.limits import MAX_PROCESSES, MAX_THREADS, SCRATCH_FILES, SCRATCH_MB, Limits
from harness.model.programs import Program
from harness.model.results import Ruling
from harness.model.verdict import Verdict
from harness.text import decode, number, quote

_DENIAL = r"(?i)permission ?(denied|error)|EACCES|AccessDenied|not permitted|loading shared libraries"
_SANDBOX_HINT = (
    "The sandbox may have denied it something: allow a path with --allow-read PATH, "
    "or run it unconfined with --no-sandbox."
)
_STANDOFF = "deadlock: the solution waits for input, while the interactor waits for the solution's output"


def ending(run: Run) -> str:
    if run.status >= 0:
        return f"exited with status {run.status}"
    try:
        return f"died of {signal.Signals(-run.status).name}"
    except ValueError:
        return f"died of signal {-run.status}"


def failure(run: Run, limits: Limits, program: Program) -> Ruling | None:
    """How a solution's run went wrong, whatever it printed."""
    memory = f"the memory limit of {limits.memory_mb} MB"
    match run.stop:
        case Stop.CPU:
            return Ruling(Verdict.TLE, f"passed the CPU time limit of {number(limits.time_s)} s")
        case Stop.MEMORY:
            return Ruling(Verdict.MLE, f"passed {memory}")
        case Stop.OUTPUT:
            return Ruling(Verdict.OLE, f"passed the output limit of {limits.output_mb} MB")
        case Stop.FLOOD:
            return Ruling(
                Verdict.TLE, "kept writing and never read the replies, which over plain pipes blocks for ever"
            )
        case Stop.SCRATCH:
            limit = f"{SCRATCH_MB} MB or {SCRATCH_FILES} files"
            return Ruling(Verdict.OLE, f"passed the scratch folder's limit of {limit}")
        case Stop.PROCESSES:
            return Ruling(Verdict.RE, f"passed the limit of {MAX_PROCESSES} processes or {MAX_THREADS} threads")
        case Stop.WALL:
            used = f"with {run.cpu_s:.2f} s of CPU time: it was mostly asleep or waiting"
            return Ruling(Verdict.TLE, f"passed the wall time limit of {number(limits.wall_s)} s {used}")
    if run.status == 0 or run.stop:
        return None
    if program.out_of_memory and program.out_of_memory in decode(run.stderr):
        return Ruling(Verdict.MLE, f"an allocation failed under {memory}")
    return Ruling(Verdict.RE, ending(run))


def jury_failure(role: str, run: Run, limits: Limits) -> Ruling:
    """For a jury program that did not end in a way that its convention knows."""
    what = {
        Stop.CPU: f"passed its time limit of {number(limits.time_s)} s",
        Stop.WALL: f"hung: it passed its time limit of {number(limits.time_s)} s",
        Stop.MEMORY: f"passed its memory limit of {limits.memory_mb} MB",
        Stop.OUTPUT: f"passed its output limit of {limits.output_mb} MB",
        None: ending(run),
    }.get(run.stop, "was stopped")
    return Ruling(Verdict.JE, f"the {role} {what}", jury_stderr=decode(run.stderr))


def dialogue_ruling(dialogue: Conversation, jury: Ruling | None, limits: Limits, program: Program) -> Ruling:
    """The first row that holds decides. `jury` is None if the harness dismissed the interactor."""
    run = dialogue.solution
    fault = failure(run, limits, program)
    if jury and jury.verdict is Verdict.JE:
        return jury
    if jury and jury.verdict is Verdict.WA and not dialogue.gave_end_of_input:
        return _with(jury, f"the program then {fault.message}") if fault else jury
    if run.stop is Stop.DEADLOCK:
        return Ruling(Verdict.ILE, _explain_deadlock(dialogue, program.flush))
    if fault and dialogue.was_over:
        return _with(fault, "the dialogue was already over")
    if fault and dialogue.backlog and run.stop is not Stop.FLOOD:
        return _with(fault, "it wrote far ahead of the interactor, without waiting for replies")
    if fault and run.stop is Stop.WALL:
        return _with(fault, "if it was waiting for a reply, check that it flushes its output")
    return fault or jury or Ruling(Verdict.JE, "the interactor was stopped before it gave a verdict")


def _with(ruling: Ruling, secondary: str) -> Ruling:
    separator = "\n" if "\n" in ruling.message else "; "
    return ruling._replace(message=f"{ruling.message}{separator}{secondary}")


def _explain_deadlock(dialogue: Conversation, flush: str) -> str:
    held_back = dialogue.held_back
    advice = f"Flush after each message: {flush}" if flush else "Flush after each message."
    if held_back:
        return f"{_STANDOFF}. Its output {quote(held_back, 24)} was held back in a buffer. {advice}"
    by_solution, _, last = (dialogue.transcript.tail or dialogue.transcript.head or [(False, 0, b"")])[-1]
    if by_solution and not last[-1:].isspace():
        return f"{_STANDOFF}. Its last message has no line end, so the interactor may be waiting for the rest of it."
    if held_back is None:
        return f"{_STANDOFF}. Either it reads when it should write, or its output was held back in a buffer. {advice}"
    return f"{_STANDOFF}. It is the solution's turn to write, but it reads."


def with_sandbox_hint(ruling: Ruling, said: str) -> Ruling:
    """For a confined solution that failed; `said` is what it printed."""
    if ruling.verdict in (Verdict.AC, Verdict.JE) or not re.search(_DENIAL, said):
        return ruling
    return ruling._replace(message=f"{ruling.message}\n{_SANDBOX_HINT}")

"""Turns the facts of a run into a verdict, and the message that explains it."""

import re
import signal
from collections.abc import Sequence

from harness.model.facts import (
    Deadlock,
    DialogueResult,
    RunResult,
    StopReason,
    Transcript,
    describe_status,
)
from harness.model.limits import (
    MAX_PROCESSES,
    MAX_THREADS,
    SCRATCH_FILES,
    SCRATCH_MB,
    Limits,
    ResourceLimits,
)
from harness.model.programs import Program
from harness.model.results import Ruling
from harness.model.verdict import Verdict
from harness.records import NamedTuple
from harness.text import decode, number, quote

# Signs, in what a program printed, that the sandbox denied it something. They only ever
# add a hint to a message.
_REFUSED = (
    r"permission ?(denied|error)|EACCES|AccessDenied|not permitted|read-only file"
    r"|not implemented|shared libraries"
)
# To a confined program, what it may not read does not exist.
_MISSING_PATH = (
    r"(no such file|ENOENT|FileNotFound|NoSuchFile|cannot open).{0,80}\W/\w"
    r"|(^|\W)/\w.{0,300}(no such file|not found)"
)
DENIAL = rf"(?im){_REFUSED}|{_MISSING_PATH}"
# It runs from a copy of its own files, so any other module is simply not there.
_MISSING_MODULE = (
    r"ModuleNotFoundError|Cannot find (module|package)|cannot load such file"
)
_MISSING_VARIABLE = r"KeyError: '[A-Z_]+'"

_SANDBOX_HINT = (
    "The sandbox may have denied it something: allow a path with --allow-read PATH, "
    "or run it unconfined with --no-sandbox."
)
_JURY_SANDBOX_HINT = (
    "A jury program reads only its problem and the system, writes only in its working "
    "and feedback folders, and has no network and few variables. --allow-read PATH and "
    "--pass-env NAME give it more; --no-sandbox lifts that."
)
# The last is how a shell reports the first.
_STACK_OVERFLOW_STATUSES = (-signal.SIGSEGV, -signal.SIGABRT, 128 + signal.SIGSEGV)
_QUOTED_OUTPUT_WIDTH = 24


def solution_failure(run: RunResult, limits: Limits, program: Program) -> Ruling | None:
    """Returns the ruling for a solution that exceeded a limit or crashed.

    None means that its output, or the interactor, decides.
    """
    if run.stop:
        return _limit_ruling(run, limits)
    if run.status == 0:
        return None
    if program.out_of_memory and program.out_of_memory in decode(run.stderr):
        return Ruling(
            Verdict.MLE,
            f"an allocation failed under the memory limit of {limits.memory_mb} MB",
        )
    return Ruling(Verdict.RE, describe_exit(run))


def _limit_ruling(run: RunResult, limits: Limits) -> Ruling | None:
    match run.stop:
        case StopReason.CPU:
            verdict = Verdict.TLE
            message = f"exceeded the CPU time limit of {number(limits.time_s)} s"
        case StopReason.WALL:
            verdict = Verdict.TLE
            message = (
                f"exceeded the wall time limit of {number(limits.wall_s)} s with "
                f"{run.cpu_s:.2f} s of CPU time: it was mostly asleep or waiting"
            )
        case StopReason.FLOOD:
            verdict = Verdict.TLE
            message = (
                "kept writing and never read the replies, which over plain pipes "
                "blocks for ever"
            )
        case StopReason.MEMORY:
            verdict = Verdict.MLE
            message = f"exceeded the memory limit of {limits.memory_mb} MB"
        case StopReason.OUTPUT:
            verdict = Verdict.OLE
            message = f"exceeded the output limit of {limits.output_mb} MB"
        case StopReason.SCRATCH:
            verdict = Verdict.OLE
            message = (
                f"exceeded the scratch folder's limit of {SCRATCH_MB} MB or "
                f"{SCRATCH_FILES} files"
            )
        case StopReason.PROCESSES:
            verdict = Verdict.RE
            message = (
                f"exceeded the limit of {MAX_PROCESSES} processes or "
                f"{MAX_THREADS} threads"
            )
        case _:  # it was stopped because of its dialogue, which then decides
            return None
    return Ruling(verdict, message)


def describe_exit(run: RunResult) -> str:
    """Words how a program ended, with advice if a short stack may be the cause."""
    if run.short_stack_mb is None or run.status not in _STACK_OVERFLOW_STATUSES:
        return describe_status(run.status)
    return (
        f"{describe_status(run.status)}; its stack could not be raised above "
        f"{run.short_stack_mb} MB, the hard limit here. If it recurses deeply, run the "
        "judge from a shell in which `ulimit -s` has not been set"
    )


def jury_failure(
    role: str, run: RunResult, resource_limits: ResourceLimits, confined: bool = False
) -> Ruling:
    """Returns the JE for a jury program that did not end as its convention allows."""
    message = f"the {role} {_jury_ending(run, resource_limits)}"
    stderr = decode(run.stderr)
    signs_of_denial = f"{DENIAL}|{_MISSING_MODULE}|{_MISSING_VARIABLE}"
    if confined and re.search(signs_of_denial, stderr):
        message += f"\n{_JURY_SANDBOX_HINT}"
    return Ruling(Verdict.JE, message, jury_stderr=stderr)


def _jury_ending(run: RunResult, limits: ResourceLimits) -> str:
    match run.stop:
        case None:
            return describe_exit(run)
        case StopReason.CPU:
            return f"exceeded its time limit of {number(limits.cpu_s)} s"
        case StopReason.WALL:
            return f"hung: it exceeded its time limit of {number(limits.wall_s)} s"
        case StopReason.MEMORY:
            return f"exceeded its memory limit of {limits.memory_mb} MB"
        case StopReason.OUTPUT:
            return f"exceeded its output limit of {limits.output_mb} MB"
        case _:
            return "was stopped"


def dialogue_ruling(
    dialogue: DialogueResult,
    jury: Ruling | None,
    limits: Limits,
    program: Program,
    role: str = "interactor",
) -> Ruling:
    """Decides an interactive case. The first of the rules below that holds wins.

    `jury` is the interactor's own ruling, or None if the harness stopped it first.
    """
    if jury and jury.verdict is Verdict.JE:
        return jury
    # The interactor rejected a solution that was still running. What that did next
    # depends on how soon it was stopped, and so does not count.
    if jury and jury.verdict is Verdict.WA and not dialogue.gave_end_of_input:
        return jury
    if dialogue.deadlock:
        # The advice is for standard output, and a manager may be reached otherwise.
        flush_advice = program.flush if role == "interactor" else ""
        return _deadlock_ruling(
            dialogue.deadlock, dialogue.transcript, flush_advice, role
        )
    fault = solution_failure(dialogue.solution, limits, program)
    if fault:
        return _with_remark(fault, _remark_on_failure(dialogue, jury, role))
    if jury:
        return jury
    return Ruling(Verdict.JE, f"the {role} was stopped before it gave a verdict")


def _remark_on_failure(dialogue: DialogueResult, jury: Ruling | None, role: str) -> str:
    """Says what the dialogue shows about a solution that crashed or met a limit."""
    stop = dialogue.solution.stop
    jury_accepted = jury is not None and jury.verdict is Verdict.AC
    if jury_accepted and stop in (None, StopReason.CPU, StopReason.WALL):
        return "the dialogue was already over"
    if dialogue.backlog and stop is not StopReason.FLOOD:
        return f"it wrote far ahead of the {role}, without waiting for replies"
    if stop is StopReason.WALL:
        return (
            f"if it was waiting for a reply, check that both it and the {role} flush "
            "their output"
        )
    return ""


def _with_remark(ruling: Ruling, remark: str) -> Ruling:
    return ruling._replace(message="; ".join(filter(None, (ruling.message, remark))))


def _deadlock_ruling(
    deadlock: Deadlock, transcript: Transcript, flush_advice: str, role: str
) -> Ruling:
    """A deadlock is the jury's fault only on proof."""
    unflushed = deadlock.interactor
    if unflushed and unflushed.output and unflushed.certain:
        output = quote(unflushed.output, _QUOTED_OUTPUT_WIDTH)
        return Ruling(
            Verdict.JE,
            f"the {role} did not flush its output {output}, "
            "so both sides wait for ever",
        )
    cause = _deadlock_cause(deadlock, transcript, flush_advice, role)
    return Ruling(
        Verdict.ILE,
        f"deadlock: the solution waits for input, while the {role} waits for the "
        f"solution's output. {cause}",
    )


def _deadlock_cause(
    deadlock: Deadlock, transcript: Transcript, flush_advice: str, role: str
) -> str:
    """Short of proof against either side, the text names both."""
    advice = "Flush after each message."
    if flush_advice:
        advice = f"Flush after each message: {flush_advice}"
    if deadlock.solution and deadlock.solution.output:
        output = quote(deadlock.solution.output, _QUOTED_OUTPUT_WIDTH)
        return f"Its output {output} was held back in a buffer. {advice}"

    chunks = transcript.tail if transcript.omitted_bytes else transcript.head
    if chunks:
        by_solution, _, last_message = chunks[-1]
        if not last_message.endswith(b"\n"):
            return _missing_line_end(by_solution, role)

    jury_fault = f"the {role} has not sent, or has held back in a buffer,"
    if deadlock.interactor and not deadlock.interactor.output:
        jury_fault = f"the {role} has not sent"
    if deadlock.solution:  # its buffer is known to be empty
        return (
            "Either the solution reads when it should write; "
            f"or {jury_fault} what the solution waits for."
        )
    return (
        "Either the solution reads when it should write, or its output was held back "
        f"in a buffer; or {jury_fault} what the solution waits for. {advice}"
    )


def _missing_line_end(by_solution: bool, role: str) -> str:
    if by_solution:
        return (
            f"The solution's last message has no line end, so the {role} may be "
            "waiting for the rest of it."
        )
    return (
        f"The {role}'s last message has no line end. Either the solution waits for the "
        f"rest of it, which is the {role}'s fault, or the solution reads when it "
        "should write."
    )


class CommunicationRuling(NamedTuple):
    """The outcome of a manager's dialogues with the processes of one solution."""

    ruling: Ruling
    process: int  # the one that the ruling is about
    run: RunResult  # how that one ended, with the time and the memory of them all


def communication_ruling(
    dialogues: Sequence[DialogueResult],
    manager: Ruling | None,
    limits: Limits,
    program: Program,
) -> CommunicationRuling:
    """Decides a case of a communication task, by the process that is most to blame.

    `manager` is the manager's own ruling, or None if the harness stopped it first.
    """
    runs = [dialogue.solution for dialogue in dialogues]
    blames = [_blame(dialogue, limits, program) for dialogue in dialogues]
    last_writes = [_time_of_last_write(dialogue) for dialogue in dialogues]
    process = max(range(len(runs)), key=lambda i: (blames[i], last_writes[i]))
    dialogue = dialogues[process]
    run = runs[process]
    total_cpu_s = sum(run.cpu_s for run in runs)
    if total_cpu_s > limits.time_s and not any(blames[process]):
        # The last of the time was used between two samples, so nothing was stopped.
        run = run._replace(stop=StopReason.CPU)
        dialogue = dialogue._replace(solution=run)

    ruling = dialogue_ruling(dialogue, manager, limits, program, role="manager")
    has_several = len(runs) > 1
    is_managers = ruling.verdict in (Verdict.AC, Verdict.WA, Verdict.JE)
    if has_several and ruling.verdict is Verdict.TLE and run.stop is StopReason.CPU:
        ruling = ruling._replace(
            message=f"its {len(runs)} processes together exceeded the CPU time limit "
            f"of {number(limits.time_s)} s; process {process} used {run.cpu_s:.2f} s"
        )
    elif has_several and (dialogue.deadlock or not is_managers):
        ruling = ruling._replace(message=f"in process {process}: {ruling.message}")
    elif (
        ruling.verdict is Verdict.WA
        and dialogue.gave_end_of_input
        and not any(last_writes)
    ):
        ruling = _with_remark(
            ruling, "the solution ended without writing anything to the manager"
        )

    combined = run._replace(
        cpu_s=total_cpu_s,
        wall_s=max(run.wall_s for run in runs),
        memory_mb=max(run.memory_mb for run in runs),
    )
    return CommunicationRuling(ruling, process, combined)


def _blame(
    dialogue: DialogueResult, limits: Limits, program: Program
) -> tuple[bool, bool, bool, float]:
    """Ranks a process by how likely it is to have caused the case to fail."""
    run = dialogue.solution
    failed = solution_failure(run, limits, program) is not None
    # When the time runs out all processes are stopped, and the busiest is the cause.
    busy_s = run.cpu_s if run.stop is StopReason.CPU else 0
    failed_first = failed and dialogue.gave_end_of_input and not busy_s
    return bool(dialogue.deadlock), failed_first, failed, busy_s


def _time_of_last_write(dialogue: DialogueResult) -> float:
    """Returns when the solution last wrote, or 0 if it never did."""
    chunks = (*dialogue.transcript.head, *dialogue.transcript.tail)
    for by_solution, time_s, _ in reversed(chunks):
        if by_solution:
            return time_s
    return 0


def with_lost_thread(
    ruling: Ruling, run: RunResult, limits: Limits, program: Program
) -> Ruling:
    """Turns a failure into MLE if one of the program's threads ran out of memory.

    Such a thread dies alone. The program then exits with 0, or waits, with its output
    cut short.
    """
    if ruling.verdict is Verdict.JE or not program.out_of_memory:
        return ruling
    is_symptom = ruling.verdict in (Verdict.WA, Verdict.RE, Verdict.ILE)
    if not is_symptom and run.stop is not StopReason.WALL:
        return ruling
    _, _, thread_error = decode(run.stderr).partition("Exception in thread")
    if program.out_of_memory not in thread_error:
        return ruling
    return Ruling(
        Verdict.MLE,
        "an allocation failed in a thread, under the memory limit of "
        f"{limits.memory_mb} MB",
    )


def with_install_hint(ruling: Ruling, module: str, python: str) -> Ruling:
    """Adds what to do about a module that a solution's Python does not have."""
    hint = (
        f"{module} is not installed for {python}. Install it there, "
        "or name an environment that has it with --python PATH."
    )
    return ruling._replace(message=f"{ruling.message}\n{hint}")


def with_sandbox_hint(ruling: Ruling, printed: str) -> Ruling:
    """Adds a hint if a confined solution failed, and printed signs of a denial."""
    if ruling.verdict in (Verdict.AC, Verdict.JE):
        return ruling
    if not re.search(f"{DENIAL}|{_MISSING_MODULE}", printed):
        return ruling
    return ruling._replace(message=f"{ruling.message}\n{_SANDBOX_HINT}")

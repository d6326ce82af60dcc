"""The verdict that follows from the facts of a run, and the words that explain it."""

import re
import signal
from collections.abc import Sequence

from harness.model.facts import (
    Deadlock,
    DialogueResult,
    RunResult,
    StopReason,
    Transcript,
    ending_of,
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
from harness.text import decode, number, quote

# These words only ever add a hint to a message. To a confined program, what it may not read does not exist.
_REFUSED = r"permission ?(denied|error)|EACCES|AccessDenied|not permitted|read-only file|not implemented|shared libraries"
_MISSING = r"(no such file|ENOENT|FileNotFound|NoSuchFile|cannot open).{0,80}\W/\w|(^|\W)/\w.{0,300}(no such file|not found)"
DENIAL = rf"(?im){_REFUSED}|{_MISSING}"
# A confined program runs from a copy of its own files, so any other is simply not there.
_MISSING_MODULE = (
    r"ModuleNotFoundError|Cannot find (module|package)|cannot load such file"
)
_SANDBOX_HINT = (
    "The sandbox may have denied it something: allow a path with --allow-read PATH, "
    "or run it unconfined with --no-sandbox."
)
_JURY_SANDBOX_HINT = (
    "A jury program reads only its problem and the system, writes only in its working and feedback folders, and has no "
    "network and few variables. --allow-read PATH and --pass-env NAME give it more; --no-sandbox lifts that."
)


def failure(run: RunResult, limits: Limits, program: Program) -> Ruling | None:
    """How a solution's run went wrong, whatever it printed."""
    memory = f"the memory limit of {limits.memory_mb} MB"
    match run.stop:
        case StopReason.CPU:
            return Ruling(
                Verdict.TLE, f"exceeded the CPU time limit of {number(limits.time_s)} s"
            )
        case StopReason.MEMORY:
            return Ruling(Verdict.MLE, f"exceeded {memory}")
        case StopReason.OUTPUT:
            return Ruling(
                Verdict.OLE, f"exceeded the output limit of {limits.output_mb} MB"
            )
        case StopReason.FLOOD:
            return Ruling(
                Verdict.TLE,
                "kept writing and never read the replies, which over plain pipes blocks for ever",
            )
        case StopReason.SCRATCH:
            limit = f"{SCRATCH_MB} MB or {SCRATCH_FILES} files"
            return Ruling(Verdict.OLE, f"exceeded the scratch folder's limit of {limit}")
        case StopReason.PROCESSES:
            return Ruling(
                Verdict.RE,
                f"exceeded the limit of {MAX_PROCESSES} processes or {MAX_THREADS} threads",
            )
        case StopReason.WALL:
            used = (
                f"with {run.cpu_s:.2f} s of CPU time: it was mostly asleep or waiting"
            )
            return Ruling(
                Verdict.TLE,
                f"exceeded the wall time limit of {number(limits.wall_s)} s {used}",
            )
    if run.status == 0 or run.stop:
        return None
    if program.out_of_memory and program.out_of_memory in decode(run.stderr):
        return Ruling(Verdict.MLE, f"an allocation failed under {memory}")
    return Ruling(Verdict.RE, ending(run))


def ending(run: RunResult) -> str:
    if run.short_stack_mb is None or run.status not in (
        -signal.SIGSEGV,
        -signal.SIGABRT,
        128 + signal.SIGSEGV,
    ):
        return ending_of(run.status)
    return (
        f"{ending_of(run.status)}; its stack could not be raised above {run.short_stack_mb} MB, the hard limit here. "
        "If it recurses deeply, run the judge from a shell in which `ulimit -s` has not been set"
    )


def with_lost_thread(
    ruling: Ruling, run: RunResult, limits: Limits, program: Program
) -> Ruling:
    """A thread that runs out of memory dies alone. The program then exits with 0, or waits, with its output cut."""
    if (
        ruling.verdict not in (Verdict.WA, Verdict.RE, Verdict.ILE)
        and run.stop is not StopReason.WALL
    ):
        return ruling
    _, died, why = decode(run.stderr).partition("Exception in thread")
    if (
        ruling.verdict is not Verdict.JE
        and died
        and program.out_of_memory
        and program.out_of_memory in why
    ):
        return Ruling(
            Verdict.MLE,
            f"an allocation failed in a thread, under the memory limit of {limits.memory_mb} MB",
        )
    return ruling


def jury_failure(
    role: str, run: RunResult, resource_limits: ResourceLimits, confined: bool = False
) -> Ruling:
    """For a jury program that did not end in a way that its convention knows."""
    what = {
        StopReason.CPU: f"exceeded its time limit of {number(resource_limits.cpu_s)} s",
        StopReason.WALL: f"hung: it exceeded its time limit of {number(resource_limits.wall_s)} s",
        StopReason.MEMORY: f"exceeded its memory limit of {resource_limits.memory_mb} MB",
        StopReason.OUTPUT: f"exceeded its output limit of {resource_limits.output_mb} MB",
        None: ending(run),
    }.get(run.stop, "was stopped")
    said = decode(run.stderr)
    hint = (
        f"\n{_JURY_SANDBOX_HINT}"
        if confined
        and re.search(f"{DENIAL}|{_MISSING_MODULE}|KeyError: '[A-Z_]+'", said)
        else ""
    )
    return Ruling(Verdict.JE, f"the {role} {what}{hint}", jury_stderr=said)


def dialogue_ruling(
    dialogue: DialogueResult,
    jury: Ruling | None,
    limits: Limits,
    program: Program,
    role: str = "interactor",
) -> Ruling:
    """The first row that holds decides. `jury` is None if the harness dismissed the interactor."""
    run = dialogue.solution
    fault = failure(run, limits, program)
    if jury and jury.verdict is Verdict.JE:
        return jury
    if jury and jury.verdict is Verdict.WA and not dialogue.gave_end_of_input:
        return jury  # what the solution did next depends on how soon it was stopped
    if dialogue.deadlock:
        return _deadlock_ruling(
            dialogue.deadlock,
            dialogue.transcript,
            program.flush if role == "interactor" else "",
            role,
        )
    if (
        fault
        and jury
        and jury.verdict is Verdict.AC
        and run.stop in (None, StopReason.CPU, StopReason.WALL)
    ):
        return _with(fault, "the dialogue was already over")
    if fault and dialogue.backlog and run.stop is not StopReason.FLOOD:
        return _with(
            fault, f"it wrote far ahead of the {role}, without waiting for replies"
        )
    if fault and run.stop is StopReason.WALL:
        return _with(
            fault,
            f"if it was waiting for a reply, check that both it and the {role} flush their output",
        )
    return (
        fault
        or jury
        or Ruling(Verdict.JE, f"the {role} was stopped before it gave a verdict")
    )


def _with(ruling: Ruling, secondary: str) -> Ruling:
    return ruling._replace(message=f"{ruling.message}; {secondary}")


def _deadlock_ruling(
    deadlock: Deadlock, transcript: Transcript, flush: str, role: str
) -> Ruling:
    """It is the jury's fault only on proof. Short of proof against either side, the text names both."""
    solution, jury = deadlock
    if jury and jury.output and jury.certain:
        message = f"the {role} did not flush its output {quote(jury.output, 24)}, so both sides wait for ever"
        return Ruling(Verdict.JE, message)
    advice = (
        f"Flush after each message: {flush}" if flush else "Flush after each message."
    )
    by_solution, _, last = (transcript.tail or transcript.head or [(False, 0, b"\n")])[
        -1
    ]
    if solution and solution.output:
        cause = f"Its output {quote(solution.output, 24)} was held back in a buffer. {advice}"
    elif by_solution and not last.endswith(b"\n"):
        cause = f"The solution's last message has no line end, so the {role} may be waiting for the rest of it."
    elif not last.endswith(b"\n"):
        cause = (
            f"The {role}'s last message has no line end. Either the solution waits for the rest of it, "
            f"which is the {role}'s fault, or the solution reads when it should write."
        )
    else:
        of_solution = "" if solution else ", or its output was held back in a buffer"
        of_jury = (
            "sent"
            if jury and not jury.output
            else "sent, or has held back in a buffer,"
        )
        cause = (
            f"Either the solution reads when it should write{of_solution}; "
            f"or the {role} has not {of_jury} what the solution waits for."
            + ("" if solution else f" {advice}")
        )
    standoff = f"deadlock: the solution waits for input, while the {role} waits for the solution's output"
    return Ruling(Verdict.ILE, f"{standoff}. {cause}")


def with_sandbox_hint(ruling: Ruling, said: str) -> Ruling:
    """For a confined solution that failed; `said` is what it printed."""
    if ruling.verdict in (Verdict.AC, Verdict.JE) or not re.search(
        f"{DENIAL}|{_MISSING_MODULE}", said
    ):
        return ruling
    return ruling._replace(message=f"{ruling.message}\n{_SANDBOX_HINT}")


# The verdict that follows from a manager's dialogues with the processes of one solution.


def managed_ruling(
    dialogues: Sequence[DialogueResult],
    manager: Ruling | None,
    limits: Limits,
    program: Program,
) -> tuple[Ruling, int, RunResult]:
    """Also the process that it is about, and its run with the figures of all. `manager` is None if it was dismissed."""
    runs = [each.solution for each in dialogues]
    cpu_s = sum(run.cpu_s for run in runs)

    def blame(dialogue: DialogueResult) -> tuple[float, ...]:
        """When the time runs out all are stopped, and the busiest is the cause."""
        run = dialogue.solution
        failed, busy_s = (
            failure(run, limits, program) is not None,
            run.cpu_s if run.stop is StopReason.CPU else 0,
        )
        failed_first = failed and dialogue.gave_end_of_input and not busy_s
        return bool(dialogue.deadlock), failed_first, failed, busy_s

    def last_spoke(dialogue: DialogueResult) -> float:
        said = (*dialogue.transcript.head, *dialogue.transcript.tail)
        return next(
            (time_s for by_solution, time_s, _ in reversed(said) if by_solution), 0
        )

    place = max(
        range(len(dialogues)),
        key=lambda place: (*blame(dialogues[place]), last_spoke(dialogues[place])),
    )
    dialogue = dialogues[place]
    if cpu_s > limits.time_s and not any(
        blame(dialogue)
    ):  # the last of it was used between two samples
        dialogue = dialogue._replace(
            solution=dialogue.solution._replace(stop=StopReason.CPU)
        )
    ruling = dialogue_ruling(dialogue, manager, limits, program, "manager")
    if (
        len(dialogues) > 1
        and ruling.verdict is Verdict.TLE
        and dialogue.solution.stop is StopReason.CPU
    ):
        together = f"its {len(dialogues)} processes together exceeded the CPU time limit of {number(limits.time_s)} s"
        ruling = ruling._replace(
            message=f"{together}; process {place} used {runs[place].cpu_s:.2f} s"
        )
    elif len(dialogues) > 1 and (
        dialogue.deadlock or ruling.verdict not in (Verdict.AC, Verdict.WA, Verdict.JE)
    ):
        ruling = ruling._replace(message=f"in process {place}: {ruling.message}")
    elif (
        ruling.verdict is Verdict.WA
        and dialogue.gave_end_of_input
        and not any(map(last_spoke, dialogues))
    ):
        silent = "the solution ended without writing anything to the manager"
        ruling = ruling._replace(
            message="; ".join(filter(None, (ruling.message, silent)))
        )
    wall_s, memory_mb = (
        max(run.wall_s for run in runs),
        max(run.memory_mb for run in runs),
    )
    return (
        ruling,
        place,
        dialogue.solution._replace(cpu_s=cpu_s, wall_s=wall_s, memory_mb=memory_mb),
    )

"""The rules of a dialogue, as a pure state machine.

`step` takes the state of one link and what the relay sees, and returns the next state
and the actions to take. The jury is the interactor, the manager or the testing tool.

Two rules make the facts independent of which program is quicker:

1. The jury's end of output reaches the solution at once.
2. The solution's end of output reaches the jury only when the solution is dead. After
   a clean exit that is at once, since a rejection then means the same either way.
   After any other end, the jury must first have read all that the solution wrote, and
   wait for more. So a rejection before then is about what the solution wrote.
   An interactor must also wait if the solution wrote nothing. Otherwise a crash on
   meeting that end could not be told from a crash before its first read.

A manager differs in two ways. It is stopped, and not given end of input, when a
process has failed. And it is given end of input by a process that has closed its FIFO
and waits for the manager.
"""

from enum import Enum, auto

from harness.files import MB
from harness.model.facts import RunResult
from harness.records import NamedTuple

# A solution that leaves its replies unread may write this far ahead of the jury.
_FLOOD_BYTES = 8 * MB
# The jury has this long to find a wrong answer at the start of a flood.
_FLOOD_GRACE_S = 0.5
# Where /proc does not show what the jury waits for, sleeping this long counts as proof.
UNPROVEN_WAIT_S = 0.25


class Phase(Enum):
    """Where a dialogue stands."""

    TALKING = auto()
    JURY_ENDED = auto()  # the solution may finish, if the jury accepted
    SOLUTION_ENDED = auto()  # the jury is still reading its output
    JURY_INPUT_ENDED = auto()  # the jury has read all that it will get
    DEADLOCKED = auto()  # both sides are being searched for unflushed output
    OVER = auto()


class Action(Enum):
    """What the relay is to do. The same action may be asked for more than once."""

    CLOSE_SOLUTION_INPUT = auto()
    CLOSE_JURY_INPUT = auto()
    STOP_SOLUTION = auto()
    STOP_JURY = auto()
    STOP_FOR_FLOOD = auto()
    STOP_FOR_OUTPUT_LIMIT = auto()
    SEARCH_FOR_UNFLUSHED = auto()


class DirectionState(NamedTuple):
    """The state of one direction of a dialogue."""

    ended: bool = False  # its writer has closed it
    queued: int = 0  # bytes that the relay holds for the reader
    full: bool = False  # the relay takes no more until the reader catches up
    overflowed: bool = False  # its writer has exceeded the output limit


class ProcessSample(NamedTuple):
    """What a sample of /proc shows about the two sides."""

    seconds: float  # since the last sample
    jury_waits: bool = False  # it has read all that there is, and waits for more
    proven: bool = False  # /proc shows what the jury waits for, so that is no guess
    both_wait: bool = False  # each side waits for the other, and nothing is on its way
    # Set if no timer can wake either side. Equal values in two samples prove that both
    # slept between them.
    fingerprint: object = None
    exceeded_wall_limit: bool = False


class DialogueView(NamedTuple):
    """All that a step may go by."""

    to_jury: DirectionState
    to_solution: DirectionState
    solution: RunResult | None = None  # None until it has ended
    jury_accepted: bool | None = None  # None until it has ended
    sample: ProcessSample | None = None  # None between ticks
    jury_is_manager: bool = False
    interactor_got_nothing: bool = False  # the solution has not written a byte to it


class DialogueState(NamedTuple):
    """All that one step remembers for the next."""

    phase: Phase = Phase.TALKING
    fingerprint: object = None  # of the last sample
    since_solution_ended_s: float = 0
    jury_waited_s: float = 0  # without a break, since the solution ended
    # These two become facts of the `DialogueResult`.
    backlog: bool = False
    gave_end_of_input: bool = False


Step = tuple[DialogueState, list[Action]]


def step(state: DialogueState, view: DialogueView) -> Step:
    """Return the next state of a dialogue, and the actions to take."""
    if view.solution and view.jury_accepted is not None:
        return state._replace(phase=Phase.OVER), []
    if state.phase is Phase.TALKING:
        return _while_talking(state, view)
    if state.phase is Phase.JURY_ENDED:
        return state, _actions_for_living_solution(view)
    if state.phase is Phase.SOLUTION_ENDED and view.solution:
        return _after_solution_ended(state, view, view.solution)
    return state, []


def _while_talking(state: DialogueState, view: DialogueView) -> Step:
    if view.solution:
        backlog = view.to_jury.queued > 0
        state = state._replace(phase=Phase.SOLUTION_ENDED, backlog=backlog)
        return _after_solution_ended(state, view, view.solution)

    actions = _actions_for_living_solution(view)
    if view.jury_accepted is not None:
        if not view.jury_accepted:
            actions.insert(0, Action.STOP_SOLUTION)
        return state._replace(phase=Phase.JURY_ENDED), actions

    sample = view.sample
    if sample is None:
        return state, actions
    if not sample.both_wait:
        return state._replace(fingerprint=None), actions
    if view.jury_is_manager and view.to_jury.ended:
        return state._replace(fingerprint=None), [Action.CLOSE_JURY_INPUT, *actions]
    if _is_deadlock(state, sample):
        return state._replace(phase=Phase.DEADLOCKED), [Action.SEARCH_FOR_UNFLUSHED]
    return state._replace(fingerprint=sample.fingerprint), actions


def _actions_for_living_solution(view: DialogueView) -> list[Action]:
    actions = []
    if view.to_jury.overflowed and not view.to_solution.queued:
        actions.append(Action.STOP_FOR_OUTPUT_LIMIT)
    elif view.to_jury.overflowed or _is_flood(view):
        actions.append(Action.STOP_FOR_FLOOD)
    if view.to_solution.ended and not view.to_solution.queued:
        actions.append(Action.CLOSE_SOLUTION_INPUT)
    return actions


def _is_flood(view: DialogueView) -> bool:
    return view.to_solution.full and view.to_jury.queued > _FLOOD_BYTES


def _is_deadlock(state: DialogueState, sample: ProcessSample) -> bool:
    """Whether two sides that wait for each other will do so for ever."""
    if not sample.proven:
        return False
    if sample.fingerprint is not None and sample.fingerprint == state.fingerprint:
        return True
    # Where a timer might still end the wait, only the wall limit settles it.
    return sample.exceeded_wall_limit


def _after_solution_ended(
    state: DialogueState, view: DialogueView, solution: RunResult
) -> Step:
    if view.sample:
        state = _with_time_counted(state, view.sample)

    if _jury_has_all_input(state, view, solution):
        state = state._replace(phase=Phase.JURY_INPUT_ENDED, gave_end_of_input=True)
        if view.jury_is_manager and not solution.clean:
            # Nothing that the process wrote was rejected, so its failure is the cause.
            return state, [Action.STOP_JURY]
        return state, [Action.CLOSE_JURY_INPUT]

    flooded = state.backlog and (solution.stop or view.to_jury.overflowed)
    if flooded and state.since_solution_ended_s > _FLOOD_GRACE_S:
        return state, [Action.STOP_JURY]
    return state, []


def _with_time_counted(state: DialogueState, sample: ProcessSample) -> DialogueState:
    jury_waited_s = 0.0
    if sample.jury_waits:
        jury_waited_s = state.jury_waited_s + sample.seconds
    return state._replace(
        since_solution_ended_s=state.since_solution_ended_s + sample.seconds,
        jury_waited_s=jury_waited_s,
    )


def _jury_has_all_input(
    state: DialogueState, view: DialogueView, solution: RunResult
) -> bool:
    """Whether the jury may learn that the solution has ended: rule 2 above."""
    to_jury = view.to_jury
    is_passed_on = to_jury.ended and not to_jury.queued and not to_jury.overflowed
    if solution.clean and is_passed_on and not view.interactor_got_nothing:
        return True
    if view.sample is None or not view.sample.jury_waits:
        return False
    return view.sample.proven or state.jury_waited_s > UNPROVEN_WAIT_S

"""The phases of a dialogue, as a pure function: given where it stands and what is seen, what is done next.

The rules make the facts independent of which program is quicker.

1. The interactor's end of output reaches the solution at once.
2. The solution's end of output reaches the interactor only when the solution is dead. After a clean exit that is at
   once, since a rejection then means the same either way. After any other end, the interactor must first have taken
   all that the solution wrote, and wait for more. So a rejection before then is about what the solution wrote.
"""

from enum import Enum, auto
from typing import NamedTuple

from harness.files import MB
from harness.model.facts import RunResult

_FLOOD_BYTES = 8 * MB  # written ahead by a solution that has let its own queue fill
_FLOOD_GRACE_S = (
    0.5  # for the interactor to find a wrong answer at the start of a flood
)
BLIND_GRACE_S = 0.25  # stands in for the evidence that the interactor waits, where that cannot be read


class Phase(Enum):
    TALKING = auto()
    JURY_GONE = auto()  # the solution may finish, if the interactor was content
    WINDING_UP = (
        auto()
    )  # the solution is dead, and the interactor still takes its output
    INPUT_ENDED = auto()  # the interactor has been told that no more will come
    PROBING = (
        auto()
    )  # after a deadlock, both sides are searched for output that they held back
    OVER = auto()


class Action(Enum):
    END_SOLUTIONS_INPUT = auto()
    END_JURYS_INPUT = auto()
    DISMISS_SOLUTION = auto()
    DISMISS_JURY = auto()
    STOP_FLOOD = auto()
    STOP_OVERFLOW = auto()
    PROBE = auto()


class DirectionState(NamedTuple):
    """One direction of the dialogue."""

    ended: bool = False  # its writer has closed it
    queued: int = 0  # bytes that the relay holds for the reader
    full: bool = False
    overflowed: bool = False


class ProcessSample(NamedTuple):
    """What a sample of /proc shows."""

    seconds: float  # since the last
    jury_listens: bool = False  # it has taken all that there is, and waits for more
    proven: bool = False  # and that is no guess
    standoff: bool = False  # each side waits for the other, and nothing is on its way
    # Set if no timer can end the standoff. Equal values in two looks prove that both slept between them.
    fingerprint: object = None
    past_wall_limit: bool = False


class DialogueView(NamedTuple):
    """All that a step may go by."""

    up: DirectionState  # from the solution to the interactor
    down: DirectionState
    solution: RunResult | None = None  # once it has ended
    jury_content: bool | None = None  # once it has ended
    look: ProcessSample | None = None


class DialogueState(NamedTuple):
    phase: Phase = Phase.TALKING
    fingerprint: object = None  # of the last look
    dead_s: float = 0  # since the solution ended
    listened_s: float = 0  # for which the interactor has since been waiting for input
    backlog: bool = False  # these two are facts of the `Conversation`
    gave_end_of_input: bool = False


Step = tuple[DialogueState, tuple[Action, ...]]


def step(state: DialogueState, view: DialogueView) -> Step:
    """An action may be asked for more than once."""
    if view.solution and view.jury_content is not None:
        return state._replace(phase=Phase.OVER), ()
    match state.phase:
        case Phase.TALKING if view.solution:
            dead = state._replace(phase=Phase.WINDING_UP, backlog=view.up.queued > 0)
            return step(dead, view)
        case Phase.TALKING if view.jury_content is not None:
            dismissal = () if view.jury_content else (Action.DISMISS_SOLUTION,)
            return state._replace(phase=Phase.JURY_GONE), (
                *dismissal,
                *_for_living_solution(view),
            )
        case Phase.TALKING if view.look:
            return _look_for_deadlock(state, view, view.look)
        case Phase.TALKING | Phase.JURY_GONE:
            return state, _for_living_solution(view)
        case Phase.WINDING_UP if view.solution:
            return _wind_up(state, view, view.solution)
    return state, ()


def _for_living_solution(view: DialogueView) -> tuple[Action, ...]:
    actions = []
    if view.up.overflowed:
        actions.append(Action.STOP_FLOOD if view.down.queued else Action.STOP_OVERFLOW)
    elif view.down.full and view.up.queued > _FLOOD_BYTES:
        actions.append(Action.STOP_FLOOD)
    if view.down.ended and not view.down.queued:
        actions.append(Action.END_SOLUTIONS_INPUT)
    return tuple(actions)


def _look_for_deadlock(
    state: DialogueState, view: DialogueView, look: ProcessSample
) -> Step:
    unchanged = look.fingerprint is not None and look.fingerprint == state.fingerprint
    # Where a timer might still end the wait, only the wall limit settles that it will not.
    if look.standoff and (unchanged or look.past_wall_limit):
        return state._replace(phase=Phase.PROBING), (Action.PROBE,)
    return state._replace(
        fingerprint=look.fingerprint if look.standoff else None
    ), _for_living_solution(view)


def _wind_up(state: DialogueState, view: DialogueView, solution: RunResult) -> Step:
    up, look = view.up, view.look
    may_end = solution.clean and up.ended and not up.queued and not up.overflowed
    if look:
        listened_s = state.listened_s + look.seconds if look.jury_listens else 0
        state = state._replace(
            dead_s=state.dead_s + look.seconds, listened_s=listened_s
        )
        may_end = may_end or (
            look.jury_listens and (look.proven or listened_s > BLIND_GRACE_S)
        )
    if may_end:
        return state._replace(phase=Phase.INPUT_ENDED, gave_end_of_input=True), (
            Action.END_JURYS_INPUT,
        )
    if (
        state.backlog
        and state.dead_s > _FLOOD_GRACE_S
        and (solution.stop or up.overflowed)
    ):
        return state, (Action.DISMISS_JURY,)
    return state, ()

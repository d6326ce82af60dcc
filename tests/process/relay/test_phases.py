"""The phases of a dialogue, step by step."""

from hypothesis import given, settings
from hypothesis import strategies as st

from harness.model.facts import RunResult, StopReason
from harness.process.phases import (
    Action,
    DialogueState,
    DialogueView,
    DirectionState,
    Phase,
    ProcessSample,
    step,
)

CLEAN = RunResult(status=0, stop=None, cpu_s=0, wall_s=0, memory_mb=0)
CRASHED = CLEAN._replace(status=1)
OPEN = DirectionState()
ENDED = DirectionState(ended=True)
ENDED_WITH_BACKLOG = DirectionState(ended=True, queued=5)
JURY_WAITS = ProcessSample(0.01, jury_waits=True, proven=True)
BOTH_WAIT = JURY_WAITS._replace(both_wait=True)


def walk(*views):
    """Return the last state, and the actions of each step."""
    state = DialogueState()
    all_actions = []
    for view in views:
        state, actions = step(state, view)
        all_actions.append(actions)
    return state, all_actions


def actions_after_crash(samples):
    views = [DialogueView(ENDED, OPEN, CRASHED, sample=sample) for sample in samples]
    return walk(*views)[1]


def test_after_a_clean_exit_the_jury_gets_end_of_input_once_the_queue_is_empty():
    state, actions = walk(
        DialogueView(ENDED_WITH_BACKLOG, OPEN, CLEAN), DialogueView(ENDED, OPEN, CLEAN)
    )
    assert actions == [[], [Action.CLOSE_JURY_INPUT]]
    assert state.backlog
    assert state.gave_end_of_input


def test_after_a_crash_it_gets_it_only_when_it_waits_for_more():
    samples = [None, ProcessSample(9), JURY_WAITS._replace(proven=False), JURY_WAITS]
    assert actions_after_crash(samples) == [[], [], [], [Action.CLOSE_JURY_INPUT]]


def test_without_evidence_it_must_seem_to_wait_for_a_while_on_end():
    samples = [
        ProcessSample(0.2, jury_waits=waits) for waits in (True, False, True, True)
    ]
    assert actions_after_crash(samples) == [[], [], [], [Action.CLOSE_JURY_INPUT]]


def test_a_manager_is_stopped_after_a_crash_and_gets_end_of_input_after_a_clean_exit():
    view = DialogueView(ENDED, OPEN, CRASHED, sample=JURY_WAITS, jury_is_manager=True)
    state, actions = walk(view)
    assert actions == [[Action.STOP_JURY]]
    assert state.gave_end_of_input
    assert walk(view._replace(solution=CLEAN))[1] == [[Action.CLOSE_JURY_INPUT]]


def test_only_a_manager_gets_end_of_input_from_a_process_that_lives_on():
    view = DialogueView(ENDED, OPEN, sample=BOTH_WAIT._replace(fingerprint=1))
    assert walk(view, view)[1] == [[], [Action.SEARCH_FOR_UNFLUSHED]]
    state, actions = walk(view._replace(jury_is_manager=True))
    assert actions == [[Action.CLOSE_JURY_INPUT]]
    assert not state.gave_end_of_input


def test_a_rejection_stops_the_solution_and_an_acceptance_lets_it_finish():
    _, actions = walk(DialogueView(OPEN, OPEN, jury_accepted=False))
    assert actions == [[Action.STOP_SOLUTION]]
    state, actions = walk(
        DialogueView(OPEN, ENDED, jury_accepted=True),
        DialogueView(ENDED, ENDED, CLEAN, jury_accepted=True),
    )
    assert actions == [[Action.CLOSE_SOLUTION_INPUT], []]
    assert state.phase is Phase.OVER


def test_a_deadlock_takes_two_equal_samples_in_a_row_or_the_wall_limit():
    def is_deadlock(*samples):
        views = [DialogueView(OPEN, OPEN, sample=sample) for sample in samples]
        return walk(*views)[0].phase is Phase.DEADLOCKED

    one = BOTH_WAIT._replace(fingerprint=1)
    other = BOTH_WAIT._replace(fingerprint=2)
    with_timer = BOTH_WAIT._replace(fingerprint=None)
    assert is_deadlock(one, one)
    assert is_deadlock(with_timer._replace(exceeded_wall_limit=True))
    assert not is_deadlock(one, other)
    assert not is_deadlock(one, ProcessSample(0.01), one)
    assert not is_deadlock(with_timer, with_timer)
    assert not is_deadlock(with_timer._replace(exceeded_wall_limit=True, proven=False))


def test_too_much_output_is_a_flood_only_if_replies_lie_unread():
    overflowed = DirectionState(overflowed=True)
    far_ahead = DirectionState(queued=1 << 30)
    unread = DirectionState(queued=1 << 20, full=True)
    assert walk(DialogueView(overflowed, OPEN))[1] == [[Action.STOP_FOR_OUTPUT_LIMIT]]
    assert walk(DialogueView(overflowed, unread))[1] == [[Action.STOP_FOR_FLOOD]]
    assert walk(DialogueView(far_ahead, unread))[1] == [[Action.STOP_FOR_FLOOD]]
    assert walk(DialogueView(far_ahead, OPEN))[1] == [[]]


def test_a_jury_that_is_buried_under_a_flood_is_stopped():
    stopped = CRASHED._replace(stop=StopReason.CPU)
    view = DialogueView(ENDED_WITH_BACKLOG, OPEN, stopped, sample=ProcessSample(0.3))
    assert walk(view, view)[1] == [[], [Action.STOP_JURY]]


directions = st.builds(
    DirectionState,
    ended=st.booleans(),
    queued=st.sampled_from([0, 5, 1 << 30]),
    full=st.booleans(),
    overflowed=st.booleans(),
)
samples = st.builds(
    ProcessSample,
    seconds=st.just(0.3),
    jury_waits=st.booleans(),
    proven=st.booleans(),
    both_wait=st.booleans(),
    fingerprint=st.sampled_from([None, 1]),
    exceeded_wall_limit=st.booleans(),
)
views_of_living_solution = st.builds(
    DialogueView,
    to_jury=directions,
    to_solution=directions,
    solution=st.none(),
    jury_accepted=st.none() | st.booleans(),
    sample=st.none() | samples,
    jury_is_manager=st.just(False),
)


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(views_of_living_solution, max_size=8))
def test_while_the_solution_lives_the_interactor_never_gets_end_of_input(views):
    state, all_actions = walk(*views)
    assert not state.gave_end_of_input
    assert not any(Action.CLOSE_JURY_INPUT in actions for actions in all_actions)

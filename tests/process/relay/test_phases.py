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

CLEAN, CRASHED = (RunResult(status, None, 0, 0, 0) for status in (0, 1))
OPEN, ENDED = DirectionState(), DirectionState(ended=True)


def walk(*views):
    state, done = DialogueState(), []
    for view in views:
        state, actions = step(state, view)
        done.append(list(actions))
    return state, done


def test_after_a_clean_exit_the_interactor_gets_end_of_input_once_the_queue_is_empty():
    state, done = walk(
        DialogueView(DirectionState(ended=True, queued=5), OPEN, CLEAN),
        DialogueView(ENDED, OPEN, CLEAN),
    )
    assert (done, state.backlog, state.gave_end_of_input) == (
        [[], [Action.END_JURYS_INPUT]],
        True,
        True,
    )


def test_after_a_crash_it_gets_it_only_when_it_waits_for_more():
    looks = [
        None,
        ProcessSample(9),
        ProcessSample(0.01, jury_listens=True),
        ProcessSample(0.01, jury_listens=True, proven=True),
    ]
    assert walk(*(DialogueView(ENDED, OPEN, CRASHED, look=look) for look in looks))[
        1
    ] == [
        [],
        [],
        [],
        [Action.END_JURYS_INPUT],
    ]


def test_without_evidence_it_must_seem_to_wait_for_a_while_on_end():
    looks = [
        ProcessSample(0.2, jury_listens=listens)
        for listens in (True, False, True, True)
    ]
    assert walk(*(DialogueView(ENDED, OPEN, CRASHED, look=look) for look in looks))[
        1
    ] == [
        [],
        [],
        [],
        [Action.END_JURYS_INPUT],
    ]


def test_a_rejection_dismisses_the_solution_and_an_acceptance_lets_it_finish():
    assert walk(DialogueView(OPEN, OPEN, jury_content=False))[1] == [
        [Action.DISMISS_SOLUTION]
    ]
    state, done = walk(
        DialogueView(OPEN, ENDED, jury_content=True),
        DialogueView(ENDED, ENDED, CLEAN, jury_content=True),
    )
    assert (done, state.phase) == ([[Action.END_SOLUTIONS_INPUT], []], Phase.OVER)


def test_a_deadlock_takes_two_equal_looks_in_a_row_or_the_wall_limit():
    def probed(*looks):
        return (
            walk(*(DialogueView(OPEN, OPEN, look=look) for look in looks))[0].phase
            is Phase.PROBING
        )

    one, other, timed = (
        ProcessSample(0.01, standoff=True, fingerprint=mark) for mark in (1, 2, None)
    )
    assert probed(one, one)
    assert probed(timed._replace(past_wall_limit=True))
    assert not any(
        probed(*looks)
        for looks in ([one, other], [one, ProcessSample(0.01), one], [timed, timed])
    )


def test_an_interactor_that_is_buried_under_a_flood_is_dismissed():
    flooded = DialogueView(
        DirectionState(ended=True, queued=5),
        OPEN,
        CRASHED._replace(stop=StopReason.CPU),
        look=ProcessSample(0.3),
    )
    assert walk(flooded, flooded)[1] == [[], [Action.DISMISS_JURY]]


flows = st.builds(
    DirectionState,
    st.booleans(),
    st.sampled_from([0, 5, 1 << 30]),
    st.booleans(),
    st.booleans(),
)
looks = st.none() | st.builds(
    ProcessSample,
    st.just(0.3),
    *[st.booleans()] * 3,
    st.sampled_from([None, 1]),
    st.booleans(),
)


@settings(derandomize=True, database=None, deadline=None)
@given(
    st.lists(
        st.builds(
            DialogueView, flows, flows, st.none(), st.none() | st.booleans(), looks
        ),
        max_size=8,
    )
)
def test_while_the_solution_lives_the_interactor_never_gets_end_of_input(views):
    state, done = walk(*views)
    assert not state.gave_end_of_input
    assert not any(Action.END_JURYS_INPUT in actions for actions in done)

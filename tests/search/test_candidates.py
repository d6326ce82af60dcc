"""What the source of candidates proposes, with a validator and without."""

from types import SimpleNamespace

import pytest

from harness.model.problem import Tools, WorkspaceOrigin
from harness.model.test_set import GeneratedData
from harness.search.candidates import CandidateSource, EditParents, EditStyle, Strategy

CALL = GeneratedData("gen", ("n=10", "seed=1"))


class OneInput:
    def pick_call(self, rng):
        return CALL

    def pick_text(self, rng):
        return EditParents(b"3 \n1 2 3\n", donors=[])


def source(validators=("a validator",), tidy=True):
    problem = SimpleNamespace(
        task_type=None,
        origin=WorkspaceOrigin("tests.yaml", "."),
        tests=SimpleNamespace(cases={"case": SimpleNamespace(input=CALL)}),
        tools=Tools(validators=validators, generators=(("gen", None),)),
    )
    style = EditStyle(counts=[1], tidy=tidy)
    return CandidateSource(
        problem,
        OneInput(),
        seed=1,
        edit_style=style,
        case_calls=[CALL],
        python_generators={},
    )


def sizes(proposals):
    return {int(proposal.source.args[0].removeprefix("n=")) for proposal in proposals}


def test_only_a_validator_allows_edits_and_arguments_beyond_the_examples():
    assert max(sizes(source().fixed_mix({Strategy.VARIED_CALL: 100}))) > 10
    unvalidated = list(source(validators=()).fixed_mix(dict.fromkeys(Strategy, 100)))
    strategies = {proposal.strategy for proposal in unvalidated}
    assert strategies == {Strategy.SMALL_CALL, Strategy.ANY_CALL, Strategy.VARIED_CALL}
    assert sizes(unvalidated) == set(range(1, 11))


def test_nothing_is_proposed_twice():
    proposals = source(tidy=False).fixed_mix(dict.fromkeys(Strategy, 200))
    sources = [proposal.source for proposal in proposals]
    assert 400 < len(sources) == len(set(sources))


@pytest.mark.parametrize("tidy", [True, False])
def test_blanks_at_the_ends_of_lines_stay_unless_edits_are_tidied(tidy):
    proposals = source(tidy=tidy).fixed_mix({Strategy.EDITED_INPUT: 50})
    assert any(" \n" in proposal.source.text for proposal in proposals) is not tidy


def test_a_strategy_that_has_paid_is_drawn_more_often():
    candidates = source()
    for _ in range(20):
        candidates.note_result(Strategy.SMALL_CALL, gained=False)
        candidates.note_result(Strategy.ANY_CALL, gained=True)
    proposals = candidates.adaptive_mix([Strategy.SMALL_CALL, Strategy.ANY_CALL])
    drawn = [proposal.strategy for proposal in proposals]
    assert 0 < 5 * drawn.count(Strategy.SMALL_CALL) < drawn.count(Strategy.ANY_CALL)

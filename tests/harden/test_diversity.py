"""Which inputs are kept for diversity."""

from itertools import islice
from random import Random

from harness.harden.diversity import DescribedInput, choose_diverse
from harness.harden.traits import profile_of


def described(text, queries=None, turns=0):
    profile = profile_of(text.encode(), b"", queries)
    return DescribedInput(profile, len(text), frozenset(), 0, {"loop": turns})


def array(k, values):
    return f"{len(values)} {k}\n{' '.join(map(str, values))}\n"


def typical(count):
    rng = Random(1)
    return [
        array(rng.randint(600, 900), rng.sample(range(100, 500), 8))
        for _ in range(count)
    ]


def test_odd_inputs_go_before_typical_ones():
    odd = [
        array(700, [300]),
        array(700, [300] * 8),
        array(700, range(200, 208)),
        array(300, [250, 400, 300, 120, 330, 210, 450, 290]),
        array(700, [250, 400, 0, 120, -330, 210, 450, 290]),
    ]
    texts = typical(200) + odd
    choices = islice(choose_diverse([], list(map(described, texts))), 10)
    assert set(odd) <= {texts[choice.position] for choice in choices}


def test_an_input_with_nothing_new_is_not_chosen():
    cases = list(map(described, typical(5)))
    assert list(choose_diverse(cases, cases[:3])) == []


def test_a_full_test_set_takes_only_records():
    cases = [described("1000 1\n", 5, turns=5), described("1000 1000\n", 9, turns=9)]
    offered = [
        described("1000 512\n", 7, turns=7),
        described("1000 333\n", 10, turns=7),
        described("1000 334\n", 7, turns=10),
    ]
    choices = choose_diverse(cases, offered, only_records=True)
    assert {choice.position: choice.reason for choice in choices} == {
        1: "has the largest number of queries",
        2: "has the largest loop",
    }

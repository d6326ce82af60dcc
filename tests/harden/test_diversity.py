"""Which inputs are kept for diversity."""

from itertools import islice
from random import Random

from harness.harden.diversity import DescribedInput, choose_diverse
from harness.harden.traits import profile_of


def described(text, queries=None, turns=0, answer="", last_message=""):
    profile = profile_of(text.encode(), answer.encode(), queries, last_message.encode())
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


def chosen(inputs, count):
    return {choice.position for choice in islice(choose_diverse([], inputs), count)}


def test_plain_inputs_with_a_telling_answer_keep_their_share_among_odd_ones():
    rng = Random(1)
    plain = [array(7, rng.sample(range(10**6), 30)) for _ in range(26)]
    odd = [
        array(
            rng.randint(0, 9), sorted(rng.choices(range(-3, 4), k=rng.randint(1, 60)))
        )
        for _ in range(200)
    ]
    inputs = [described(text, answer="-1") for text in plain[:20]]
    for number, text in enumerate(plain[20:] + odd):
        inputs.append(described(text, answer=str(10**8 + number)))
    positions = chosen(inputs, 40)
    assert positions >= set(range(20, 26))
    assert len(positions.intersection(range(20))) < 3


def test_a_game_gets_the_secrets_at_the_ends_of_its_largest_and_least_sizes():
    rng = Random(1)
    ends = [(1000, 1), (1000, 2), (1000, 999), (1000, 1000), (1, 1), (2, 1), (2, 2)]
    sizes = [rng.choice([1000, rng.randint(4, 999)]) for _ in range(200)]
    games = ends + [(n, rng.randint(3, n - 1)) for n in sizes]
    inputs = [
        described(f"{n}\n", n.bit_length(), last_message=f"! {secret}")
        for n, secret in games
    ]
    assert chosen(inputs, 20) >= set(range(len(ends)))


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

"""Which inputs are kept for diversity."""

from itertools import islice
from random import Random

from harness.harden.diversity import DescribedInput, choose_diverse
from harness.harden.traits import profile_of
from harness.search.choices import SteeredCall
from harness.search.corners import CornerPlanner
from harness.search.generator_calls import CallTemplate
from tests.search.test_choices import CALL, steered
from tests.search.test_choices import described as generator_of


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
    assert len(positions.intersection(range(20))) < 4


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


def test_a_common_answer_is_kept_where_it_takes_the_most_work():
    rng = Random(1)
    inputs = []
    text = array(7, rng.sample(range(10**6), 30))
    inputs += [described(text, answer="-1")._replace(statements=2)] * 30
    inputs += [described(text, answer="-1")._replace(statements=10)] * 4
    for number in range(200):
        text = array(7, rng.sample(range(10**6), 30))
        inputs.append(described(text, answer=str(number))._replace(statements=10))
    assert chosen(inputs, 20) >= set(range(30, 34))


def test_many_small_tests_in_one_input_go_before_a_few():
    rng = Random(1)

    def with_tests(count):
        rows = [f"{rng.randint(1, 9)} {rng.randint(1, 9)}\n" for _ in range(count)]
        answer = "".join(row[2:] for row in rows)
        return described(f"{count}\n{''.join(rows)}", answer=answer)

    inputs = [with_tests(count) for count in range(500, 505)]
    inputs += [with_tests(rng.randint(1, 15)) for _ in range(200)]
    choices = islice(choose_diverse([], inputs, max_intricate=0), 15)
    assert sum(choice.position < 5 for choice in choices) >= 4


def test_a_game_on_a_board_gets_the_corners_of_the_largest():
    rng = Random(1)
    games = [(90, 70, row, column) for row in (1, 90) for column in (1, 70)]
    for _ in range(200):
        columns = rng.randint(4, 69)
        row = rng.choice([1, 90, rng.randint(1, 90)])
        games.append((90, columns, row, rng.choice([1, columns, 3])))
    inputs = [
        described(f"{rows} {columns}\n", 7, last_message=f"! {row} {column}")
        for rows, columns, row, column in games[::-1]
    ]
    assert chosen(inputs, 14) >= set(range(200, 204))


def test_the_shape_of_a_long_list_is_a_trait():
    rising = list(range(10))
    shapes = {
        ("nearly sorted", True): [*rising, 5, 11],
        ("mountain",): [*rising, 12, *rising[::-1]],
        ("valley",): [*rising[::-1], -1, *rising],
        ("palindrome",): [3, 1, 4, 1, 5, 1, 4, 1, 3],
        ("periodic",): [3, 1, 4] * 4,
        ("long runs",): [2] * 9 + [1] * 9,
    }
    plain = described(array(7, [3, 1, 4, 1, 5, 9, 2, 6, 5, 3])).profile.traits
    for shape, values in shapes.items():
        assert ("the data", shape) in described(array(7, values)).profile.traits
        assert ("the data", shape) not in plain


MANY_TESTS = """
from random import randint
def make():
    t = randint(1, 3000)
    for _ in range(t):
        n = randint(1, 1000)
        yield [randint(1, 10**9) for _ in range(n)]
def all_tests():
    return [*make()]
result = all_tests()
"""
ONE_WORD = """
from random import choice, randint
def make():
    n = randint(1, 3000)
    return "".join([choice("ab") for _ in range(n)])
result = make()
"""


def full_corner(text, is_wanted):
    """The first corner that is as wanted at a moderate size, made in full."""
    planner = CornerPlanner(
        [CallTemplate(CALL, guessed=False)], {"gen": generator_of(text)}, Random(1)
    )
    for seed in range(5):
        planner.note_sites(steered(text, SteeredCall(CALL, seed, span=30))[1])
    corners = (steered(text, planner.fresh(is_least=False)) for _ in range(60))
    moderate = next(call for result, call in corners if is_wanted(result))
    return steered(text, planner.enlarged(moderate))[0]


def test_a_corner_has_thousands_of_tiny_tests():
    def is_crowded(tests):
        lengths = set(map(len, tests))
        values = {value for test in tests for value in test}
        return lengths == values == set(range(1, 9))

    tests = full_corner(MANY_TESTS, is_crowded)
    assert (len(tests), is_crowded(tests)) == (3000, True)


def test_a_corner_differs_only_at_its_end():
    word = full_corner(ONE_WORD, lambda word: word.lstrip("a") == "b")
    assert word == "a" * 2999 + "b"

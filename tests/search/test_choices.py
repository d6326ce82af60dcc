"""The choices of a Python generator: steered, replayed and walked through, in process."""

import ast
import random
from collections import Counter
from contextlib import contextmanager
from itertools import islice, permutations

import pytest

from harness.model.test_set import GeneratedData
from harness.search import steered_random
from harness.search.choices import SteeredCall, steering_plan, with_record
from harness.search.corners import CornerPlanner
from harness.search.generator_calls import CallTemplate, draw_calls
from harness.search.generator_source import describe_generator
from harness.search.habits import DrawSite
from harness.search.simpler_choices import complexity, simpler_calls

CALL = GeneratedData("gen", ())
EVERY_METHOD = """
import random
rng = random.Random(SEED)
random.seed(SEED + 0.5)
order = list(range(6))
rng.shuffle(order)
result = (
    rng.randint(-5, 5),
    random.randrange(10, 0, -3),
    rng.choice("abc"),
    rng.choices("xyz", [1, 0, 5], k=4),
    rng.sample(range(10**18), 3),
    random.sample("ab", 3, counts=[2, 1]),
    order,
    rng.uniform(1, 2),
    rng.normalvariate(0, 1),
    rng.randbytes(2),
)
"""
ARRAY = """
import random
rng = random.Random(SEED)
n = rng.randint(1, 100000)
k = rng.randint(1, 10**9)
result = k, [rng.randint(-10**9, 10**9) for _ in range(n)]
"""


@contextmanager
def installed(plan):
    before = dict(vars(random))
    try:
        yield steered_random.install(plan)
    finally:
        vars(random).update(before)


def execute(text, seed=0):
    names = {"SEED": seed}
    # A site's habits depend on its caller's line, which must not move with this file.
    exec("exec(code, names)", {"code": compile(text, "gen.py", "exec"), "names": names})
    return names["result"]


def described(text):
    return describe_generator({"gen.py": ast.parse(text)})


def steered(text, source, seed=0):
    with installed(steering_plan(source, described(text))) as chooser:
        return execute(text, seed), with_record(source, chooser.record())


def outcomes(text, count, span=None):
    return [steered(text, SteeredCall(CALL, s, span), s)[0] for s in range(count)]


def walked(text):
    """Every outcome, by raising the last choice that has an alternative left."""
    prefix = []
    while True:
        with installed({"prefix": prefix, "seed": 0, "constants": ()}) as chooser:
            result = execute(text)
        yield result, chooser.hidden_source
        choices = chooser.record()["choices"]
        while choices and choices[-1][0] + 1 == choices[-1][1]:
            choices.pop()
        if not choices:
            return
        prefix = [taken for taken, _ in choices]
        prefix[-1] += 1


@pytest.mark.parametrize("seed", range(3))
def test_without_habits_a_call_keeps_its_bytes(seed):
    result, record = steered(EVERY_METHOD, SteeredCall(CALL, None), seed)
    assert (result, record.departs) == (execute(EVERY_METHOD, seed), False)


def test_every_steered_draw_is_one_that_could_have_come():
    for number, step, letter, weighted, few, counted, order, real, *_ in outcomes(
        EVERY_METHOD, 100
    ):
        assert -5 <= number <= 5 and step in (10, 7, 4, 1) and letter in "abc"
        assert len(weighted) == 4 and "y" not in weighted
        assert len(set(few)) == 3 and min(few) >= 0 and max(few) < 10**18
        assert (sorted(counted), sorted(order)) == (list("aab"), list(range(6)))
        assert 1 <= real <= 2


def test_habits_bring_ends_repeats_coincidences_and_small_sizes():
    seen = Counter()
    for k, values in outcomes(ARRAY, 800, span=7):
        assert len(values) <= 8
        several = len(values) > 3
        seen["one value"] += len(values) == 1
        seen["all the largest"] += several and set(values) == {10**9}
        seen["zero"] += 0 in values
        seen["k among them"] += 100 < k < 10**8 and k in values
        seen["sorted"] += len(set(values)) > 3 and values == sorted(values)
        seen["some repeats"] += 1 < len(set(values)) < len(values)
    assert min(seen.values()) > 0, seen


def test_shuffles_come_sorted_and_reversed():
    text = "import random\nresult = list(range(20))\nrandom.shuffle(result)"
    orders = outcomes(text, 300)
    assert list(range(20)) in orders and list(range(19, -1, -1)) in orders


def test_a_record_replays_to_the_same_input():
    for seed in range(20):
        result, record = steered(EVERY_METHOD, SteeredCall(CALL, seed), seed)
        assert steered(EVERY_METHOD, record._replace(seed=-1), seed + 1)[0] == result


@pytest.mark.parametrize(
    "loop",
    [
        "while len(result) < 50:\n    result.add(draw(1, 50))",
        "while len(result) < 50:\n    result = {draw(1, 10**9) for _ in range(50)}",
        "for _ in range(10**9):\n    result.add(draw(1, 50))\n    if len(result) == 50: break",
    ],
)
def test_a_loop_that_wants_new_draws_ends_soon(loop):
    text = f"import random\ndraw = lambda a, b: random.randint(a, b)\nresult = set()\n{loop}"
    for seed in range(25):
        _, record = steered(text, SteeredCall(CALL, seed))
        assert sum(site.draws for site in record.sites) < 2500


GRAPH = """
from random import randint
n = randint(2, 2100)
result = []
while len(result) < n - 1:
    u = randint(1, n)
    v = randint(1, n)
    if u != v:
        result.append((u, v, randint(1, 10**9)))
"""


def test_corners_bring_a_shape_with_extreme_values_and_keep_it_in_full():
    planner = CornerPlanner(
        [CallTemplate(CALL, guessed=False)], {"gen": described(GRAPH)}, random.Random(1)
    )
    assert planner.fresh(is_least=False) is None
    planner.note_sites(steered(GRAPH, SteeredCall(CALL, 1, span=30))[1])

    def is_heaviest_path(edges):
        return edges == [(u, u + 1, 10**9) for u in range(1, len(edges) + 1)]

    corners = (steered(GRAPH, planner.fresh(is_least=False)) for _ in range(1000))
    edges, moderate = next(pair for pair in corners if is_heaviest_path(pair[0]))
    full, _ = steered(GRAPH, planner.enlarged(moderate))
    assert (len(edges), len(full), is_heaviest_path(full)) == (45, 2099, True)
    least = [steered(GRAPH, planner.fresh(is_least=True))[0] for _ in range(10)]
    assert 1 == min(map(len, least)) < max(map(len, least)) < 10


def test_a_long_list_keeps_its_bytes_without_habits():
    text = ARRAY.replace("1, 100000", "2500, 2500")
    result, record = steered(text, SteeredCall(CALL, None))
    assert (result, record.departs) == (execute(text), False)
    assert record.sites[-1].draws == 2500


def test_the_short_way_of_a_long_list_draws_what_the_long_way_does(monkeypatch):
    text = """
import random
random.seed(SEED)
draw = lambda low, high: random.randint(low, high)
result = [(draw(-9, 10**9), draw(0, i), random.choice("abc")) for i in range(2020)]
while len(result) < 4040:
    result.append(draw(1, 99))
"""
    calls = [SteeredCall(CALL, seed, span=9) for seed in range(6)]
    short_way = [steered(text, call) for call in calls]
    monkeypatch.setattr(DrawSite, "become_steady", lambda site, departs: None)
    assert [steered(text, call) for call in calls] == short_way


def test_a_sequence_from_a_constant_seed_is_left_alone():
    text = "import random\nKEY = 7\nresult = random.Random(KEY).sample(range(99), 9)"
    assert outcomes(text, 10) == [execute(text)] * 10


def test_sizes_are_told_from_other_values():
    text = (
        "n = r.randint(1, most)\nk = r.randint(1, high)\nprint([k for _ in range(n)])"
    )
    generator = described(text)
    assert generator.size_lines == ("gen.py:1",)
    assert {"most", "high"} & generator.size_names == {"most"}


def test_a_walk_meets_each_outcome_once():
    text = """
import random
order = [1, 2, 3]
random.shuffle(order)
result = (*order, *random.sample("abc", 2), *random.choices("xyz", [1, 0, 1]))
"""
    expected = [
        (*order, *pair, letter)
        for order in permutations([1, 2, 3])
        for pair in permutations("abc", 2)
        for letter in "xz"
    ]
    assert list(walked(text)) == [(outcome, "") for outcome in expected]


def test_a_walk_says_what_it_cannot_enumerate():
    _, hidden_source = next(walked("import random\nresult = random.random()"))
    assert hidden_source == "a random float"


def simplest_failure(text, fails):
    def run(source):
        result, record = steered(text, source)
        return (len(repr(result)), complexity(record)), result, record

    attempts = (run(SteeredCall(CALL, seed, span=9)) for seed in range(500))
    best = next(a for a in attempts if fails(a[1]) and len(repr(a[1])) > 25)
    while True:
        attempts = map(run, simpler_calls(best[2], []))
        simpler = next((a for a in attempts if a[0] < best[0] and fails(a[1])), None)
        if simpler is None:
            return best[1]
        best = simpler


@pytest.mark.parametrize(
    ("text", "fails", "simplest"),
    [
        pytest.param(
            "n = randint(2, 99)\nresult = [randint(0, child - 1) for child in range(1, n)]",
            lambda parents: max(map(parents.count, parents)) > 2,
            [0, 0, 0],
            id="a tree",
        ),
        pytest.param(
            "n = randint(1, 99)\nresult = list(range(n))\nshuffle(result)",
            lambda order: order != sorted(order),
            [1, 0],
            id="a permutation",
        ),
        pytest.param(
            "t = randint(1, 99)\nresult = []\nfor _ in range(t):\n"
            "    n = randint(1, 99)\n"
            "    result.append([randint(-99, 99) for _ in range(n)])",
            lambda tests: any(min(test) < -6 and len(test) > 1 for test in tests),
            [[0, -7]],
            id="several tests",
        ),
    ],
)
def test_simpler_choices_keep_the_structure(text, fails, simplest):
    found = simplest_failure(f"from random import randint, shuffle\n{text}", fails)
    assert sorted(repr(found)) == sorted(repr(simplest))


@pytest.mark.parametrize(
    ("written", "low", "high"),
    [("0.1..0.9", 0.1, 0.9), ("-1..0.5", -1, 0.5), ("1e-9..1e-6", 1e-9, 1e-6)],
)
def test_a_range_of_floats_is_drawn_from_end_to_end(written, low, high):
    template = CallTemplate(GeneratedData("gen", (f"p={written}",)), guessed=False)
    calls = islice(draw_calls([template], seed=1), 100)
    values = {float(call.args[0].removeprefix("p=")) for call in calls}
    assert (min(values), max(values), len(values) > 40) == (low, high, True)

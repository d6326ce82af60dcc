"""Colorgraph: its solutions against brute force and networkx, its checker and its generators."""

import itertools
from collections import Counter
from random import Random

import networkx as nx
import pytest

from tests.support import judge, short_and_long, write
from tests.support.bundled import assert_accepted_solutions_pass, generated, use_cases

pytestmark = pytest.mark.usefixtures("bundled_cache")


def state(n, blue):
    graph = nx.empty_graph(n)
    graph.add_edges_from(blue)
    return int(nx.is_connected(nx.complement(graph))), int(nx.is_connected(graph))


def graph_input(n, blue, target):
    rows = [
        " ".join(
            str(int((min(u, v), max(u, v)) in blue or u == v == 1)) for v in range(n)
        )
        for u in range(n)
    ]
    return "\n".join([str(n), *rows, f"{target[0]} {target[1]}"])


def clicks_text(clicks):
    return (
        "-1"
        if clicks is None
        else "\n".join([str(len(clicks)), *(f"{u + 1} {v + 1}" for u, v in clicks)])
    )


def subsets(items):
    return (
        frozenset(chosen)
        for size in range(len(items) + 1)
        for chosen in itertools.combinations(items, size)
    )


def one_for_each_degree_sequence(graphs, rng):
    """Up to four vertices, that is every graph, apart from its numbering."""
    chosen = {}
    for graph in rng.sample(graphs, len(graphs)):
        degrees = Counter(itertools.chain.from_iterable(graph))
        chosen[tuple(sorted(degrees.values()))] = graph
    return chosen.values()


def every_small_graph_or_thirty(graphs, rng):
    return graphs if len(graphs) <= 64 else rng.sample(graphs, 30)


def cases_solved_by_brute_force(choose_graphs, targets_at_five):
    rng, cases = Random(1), []
    for n in (3, 4, 5):
        graphs = list(subsets(list(itertools.combinations(range(n), 2))))
        states = {graph: state(n, graph) for graph in graphs}
        for blue in choose_graphs(graphs, rng):
            targets = [(1, 1), rng.choice([(0, 1), (1, 0), (0, 1), (1, 0), (0, 0)])]
            if n == 5 and targets_at_five == 1:
                targets = [rng.choice(targets)]
            for target in targets:
                best = next(
                    (clicks for clicks in graphs if states[blue ^ clicks] == target),
                    None,
                )
                cases.append((graph_input(n, blue, target), clicks_text(best)))
    return cases


# Vertices, parts, and the chance of an edge inside a part and across two.
LARGEST = (250, 2, 0.15, 0.0004)
SMALL = (40, 3, 0.6, 0.02)
FEW_SHAPES = [LARGEST, (100, 5, 0.4, 0.004), (70, 2, 0.9, 0.015), *[SMALL] * 8]
MANY_SHAPES = [LARGEST, (200, 5, 0.3, 0.002), (120, 2, 0.9, 0.01), *[SMALL] * 25]


def cases_solved_by_networkx(shapes):
    rng, cases = Random(2), []
    for n, parts, inside, across in shapes:
        part = [rng.randrange(parts) for _ in range(n)]
        pairs = itertools.combinations(range(n), 2)
        blue = {
            (u, v)
            for u, v in pairs
            if rng.random() < (inside if part[u] == part[v] else across)
        }
        side = (
            set(nx.stoer_wagner(nx.Graph(blue))[1][0]) if state(n, blue)[1] else set()
        )
        cases.append(
            (
                graph_input(n, blue, (1, 0)),
                clicks_text([(u, v) for u, v in blue if (u in side) != (v in side)]),
            )
        )
    return cases


@short_and_long(
    choose_graphs=(one_for_each_degree_sequence, every_small_graph_or_thirty),
    targets_at_five=(1, 2),
    shapes=(FEW_SHAPES, MANY_SHAPES),
)
def test_colorgraph_against_brute_force_and_networkx(
    bundle, choose_graphs, targets_at_five, shapes
):
    small = cases_solved_by_brute_force(choose_graphs, targets_at_five)
    use_cases("colorgraph", small + cases_solved_by_networkx(shapes))
    assert_accepted_solutions_pass("colorgraph")


def printers(outputs):
    write(
        "printers",
        {f"{n}.sh": f"#!/bin/sh\necho '{text}'\n" for n, text in enumerate(outputs)},
    )
    return [f"printers/{n}.sh" for n in range(len(outputs))]


def test_the_colorgraph_checker_accepts_every_optimal_answer_and_nothing_else(bundle):
    every = [None, *subsets(list(itertools.combinations(range(4), 2)))]
    cases = []
    verdicts = []
    for blue in [{(0, 1), (0, 2), (0, 3)}, {(0, 1), (0, 2), (0, 3), (2, 3)}]:
        reaching = [clicks for clicks in every[1:] if state(4, blue ^ clicks) == (1, 1)]
        optimal = [clicks for clicks in reaching if len(clicks) == len(reaching[0])]
        cases.append((graph_input(4, blue, (1, 1)), clicks_text(optimal[0])))
        verdicts.append(["AC" if clicks in optimal else "WA" for clicks in every])
    use_cases("colorgraph", cases)
    outcome = judge("check", "colorgraph", *printers(list(map(clicks_text, every))))
    assert [
        tuple(case["verdict"] for case in result["cases"])
        for result in outcome.report["results"]
    ] == list(zip(*verdicts, strict=True))


def test_beating_the_jury_is_a_judge_error(bundle):
    use_cases(
        "colorgraph",
        [
            (graph_input(3, {(0, 1)}, (1, 0)), "1\n1 2"),
            (graph_input(3, set(), (1, 0)), "-1"),
        ],
    )
    assert [
        case["verdict"]
        for case in judge("check", "colorgraph", "--", "echo", "0").result["cases"]
    ] == ["JE", "JE"]


def blue_graph(call):
    _, *rows, _ = map(
        str.split, generated("colorgraph", *call.split(), "colour=blue").splitlines()
    )
    return nx.Graph(
        (u, v) for u, row in enumerate(rows) for v in range(u) if row[v] == "1"
    )


@pytest.mark.parametrize(
    ("call", "cut"),
    [
        ("pocket n=40 first=7 step=3", 2),
        ("pocket n=40 size=6 first=99 percent=0", 4),
        ("necklace n=60 width=3", 4),
        ("zigzag turns=2", 4),
        ("regular n=40", 2),
        ("regular n=30 degree=9 size=14 swaps=4", 8),
    ],
)
def test_the_hidden_cuts_beat_every_degree(call, cut):
    graph = blue_graph(call)
    assert nx.stoer_wagner(graph)[0] == cut < min(degree for _, degree in graph.degree)


@pytest.mark.parametrize(("degree", "size"), [(2, 3), (3, 4), (3, 9), (6, 11), (9, 10)])
def test_a_regular_graph_has_one_degree(degree, size):
    assert {
        found
        for _, found in blue_graph(f"regular n=31 degree={degree} size={size}").degree
    } == {degree}

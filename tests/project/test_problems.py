"""The bundled problems: references against brute force and networkx, and the jury programs' rulings."""

import itertools
import subprocess
import sys
from collections import Counter
from pathlib import Path
from random import Random

import networkx as nx
import pytest
import yaml

from tests.support import ROOT, judge, needs, program, write

C, CPP = needs("gcc"), needs("g++")
SOLVERS = {
    "colorgraph": [
        "dominating_flows.py",
        pytest.param("stoer_wagner.cpp", marks=CPP),
        pytest.param("plain_flows.c", marks=C),
    ],
    "tile_game": [
        "breadth_first.py",
        pytest.param("from_the_goal.cpp", marks=CPP),
        pytest.param("deepening.c", marks=C),
        pytest.param("packed_routes.c", marks=C),
    ],
}


def use_cases(problem, cases):
    """Replaces a problem's test set with inputs and answers that were found here."""
    listed = [
        {"name": f"c{n}", "input": given, "answer": answer}
        for n, (given, answer) in enumerate(cases)
    ]
    Path(f"testdata/{problem}/tests.yaml").write_text(
        yaml.safe_dump({"groups": [{"name": "g", "cases": listed}]})
    )


def verdict_of(problem, solver):
    result = judge(
        "check", problem, f"contestant/{problem}/accepted/{solver}", "--time-limit", 10
    ).result
    return result["verdict"], result["message"]


def test_the_full_judge():
    outcome = judge("run")
    results = outcome.report["results"]
    assert outcome.status == 0, outcome.out
    assert {result["max_score"] for result in results} == {100}
    assert {result["verdict"] for result in results} >= {
        "AC",
        "WA",
        "TLE",
        "MLE",
        "OLE",
        "RE",
    }
    assert max(map(len, outcome.out.splitlines())) <= 80


def test_every_case_says_why_and_every_contestant_what_it_does():
    for tests in ROOT.glob("testdata/*/tests.yaml"):
        assert all(
            case["why"]
            for group in yaml.safe_load(tests.read_text())["groups"]
            for case in group["cases"]
        )
    assert all(
        path.read_text().startswith(("# ", "// "))
        for path in ROOT.glob("contestant/*/*/*.*")
    )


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


@pytest.mark.parametrize("solver", SOLVERS["colorgraph"])
def test_colorgraph_against_brute_force(bundle, solver):
    rng, cases = Random(1), []
    for n in (3, 4, 5):
        graphs = list(subsets(list(itertools.combinations(range(n), 2))))
        states = {graph: state(n, graph) for graph in graphs}
        for blue in graphs if n < 5 else rng.sample(graphs, 30):
            for target in [
                (1, 1),
                rng.choice([(0, 1), (1, 0), (0, 1), (1, 0), (0, 0)]),
            ]:
                best = next(
                    (clicks for clicks in graphs if states[blue ^ clicks] == target),
                    None,
                )
                cases.append((graph_input(n, blue, target), clicks_text(best)))
    use_cases("colorgraph", cases)
    assert verdict_of("colorgraph", solver) == ("AC", "")


@pytest.mark.parametrize("solver", SOLVERS["colorgraph"])
def test_the_minimum_cut_against_networkx(bundle, solver):
    rng, cases = Random(2), []
    for n, parts, inside, across in [
        (250, 2, 0.15, 0.0004),
        (200, 5, 0.3, 0.002),
        (120, 2, 0.9, 0.01),
        *[(40, 3, 0.6, 0.02)] * 25,
    ]:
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
    use_cases("colorgraph", cases)
    assert verdict_of("colorgraph", solver) == ("AC", "")


def printers(outputs):
    write(
        "printers",
        {f"{n}.sh": f"#!/bin/sh\necho '{text}'\n" for n, text in enumerate(outputs)},
    )
    return [f"printers/{n}.sh" for n in range(len(outputs))]


@pytest.mark.parametrize(
    "blue", [{(0, 1), (0, 2), (0, 3)}, {(0, 1), (0, 2), (0, 3), (2, 3)}]
)
def test_the_colorgraph_checker_accepts_every_optimal_answer_and_nothing_else(
    bundle, blue
):
    every = [None, *subsets(list(itertools.combinations(range(4), 2)))]
    reaching = [clicks for clicks in every[1:] if state(4, blue ^ clicks) == (1, 1)]
    use_cases("colorgraph", [(graph_input(4, blue, (1, 1)), clicks_text(reaching[0]))])
    results = judge(
        "check", "colorgraph", *printers([clicks_text(clicks) for clicks in every])
    ).report["results"]
    optimal = [
        clicks in reaching and len(clicks) == len(reaching[0]) for clicks in every
    ]
    assert [result["verdict"] for result in results] == [
        "AC" if good else "WA" for good in optimal
    ]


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


def press(board, rule):
    return "".join(
        {"X": cell, "F": "W" if cell == "B" else "B"}.get(r, r)
        for cell, r in zip(board, rule, strict=True)
    )


def by_enumeration(start, goal, rules):
    """Every sequence in order of length, then of tiles, until a length brings no new board."""
    level, seen = [((), start)], set()
    while (boards := {board for _, board in level}) - seen:
        if goal in boards:
            return (
                " ".join(
                    map(str, min(presses for presses, board in level if board == goal))
                )
                or "No moves required"
            )
        seen |= boards
        level = [
            ((*presses, tile), press(board, rule))
            for presses, board in level
            for tile, rule in enumerate(rules, 1)
        ]
    return "No solution"


@pytest.mark.parametrize("solver", SOLVERS["tile_game"])
def test_tile_game_against_brute_force(bundle, solver):
    rng = Random(3)
    puzzles = [(1, list(grids)) for grids in itertools.product("BW", "BW", "XFBW")]
    puzzles += [
        (
            2,
            [
                "".join(rng.choices(letters, k=4))
                for letters in ["BW"] * 2 + ["XXFFBW"] * 4
            ],
        )
        for _ in range(100)
    ]
    cases = [
        (
            "\n".join(
                [
                    str(d),
                    *(grid[i : i + d] for grid in grids for i in range(0, d * d, d)),
                ]
            ),
            by_enumeration(*grids[:2], grids[2:]),
        )
        for d, grids in puzzles
    ]
    use_cases("tile_game", cases)
    assert verdict_of("tile_game", solver) == ("AC", "")


def generated(problem, generator, *arguments):
    argv = [
        sys.executable,
        "-B",
        ROOT / f"testdata/{problem}/generators/{generator}.py",
        *arguments,
    ]
    return subprocess.run(argv, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("order", ["kept", "reversed", "shuffled", "inverted"])
@pytest.mark.parametrize(
    ("kind", "figures"),
    [
        ("staircase", {"presses": 17, "routes": 1, "boards": 512}),
        ("tied", {"presses": 17, "routes": 432_000}),
        ("early_tie", {"presses": 15, "routes": 2112}),
        ("long_tie", {"presses": 16, "routes": 2_903_040}),
        ("late_tie", {"presses": 16, "routes": 8}),
        ("routes", {"presses": 14, "routes": 8_928_000}),
        ("doubles", {"presses": 14}),
        ("wide", {"widest": 398}),
        ("crowded", {"presses": 4, "routes": 1}),
        ("rising", {"presses": 15}),
        ("trio", {"presses": 9}),
        ("near_twins", {"presses": 9}),
        ("no_keeps", {"presses": 17}),
        ("no_black", {"presses": 15}),
        ("no_flips", {"presses": 9, "routes": 1}),
        ("shut_out", {"routes": 0, "boards": 510}),
    ],
)
def test_the_extreme_puzzles_have_their_figures(kind, figures, order):
    _, *rows = generated(
        "tile_game", "extreme", f"kind={kind}", f"order={order}"
    ).split()
    start, goal, *rules = ("".join(rows[i : i + 3]) for i in range(0, len(rows), 3))
    levels, routes = [{start}], Counter([start])
    while levels[-1]:
        new = Counter()
        for board, rule in itertools.product(levels[-1], rules):
            if (after := press(board, rule)) not in routes:
                new[after] += routes[board]
        levels.append(set(new))
        routes.update(new)
    presses = next((depth for depth, level in enumerate(levels) if goal in level), None)
    found = {
        "presses": presses,
        "routes": routes[goal],
        "boards": len(routes),
        "widest": max(map(len, levels)),
    }
    assert {name: found[name] for name in figures} == figures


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


def blue_graph(call):
    _, *rows, _ = map(
        str.split, generated("colorgraph", *call.split(), "colour=blue").splitlines()
    )
    return nx.Graph(
        (u, v) for u, row in enumerate(rows) for v in range(u) if row[v] == "1"
    )


MATRIX_SOLVER = (
    ROOT / "contestant/fix_the_matrix/accepted/nearest_line.py"
).read_text()


def fitting_orders(h, t):
    near = [[sum(map(str.__ne__, ours, theirs)) <= 1 for ours in h] for theirs in t]
    return [
        order
        for order in itertools.permutations(range(6))
        if all(near[i][j] for i, j in enumerate(order))
    ]


def transposed(rows):
    return ["".join(column) for column in zip(*rows, strict=True)]


@pytest.mark.parametrize(
    ("strategy", "holds"),
    [
        ("random", lambda rows, columns: rows or columns),
        ("ambiguous", lambda rows, columns: rows and columns),
        ("ambiguous_uneven", lambda rows, columns: rows and columns),
        ("ambiguous_full", lambda rows, columns: rows and columns),
        ("ambiguous_unedited", lambda rows, columns: rows and columns),
        (
            "ambiguous_moved",
            lambda *both: all(
                sum(i != j for i, j in enumerate(order)) >= 4 for (order,) in both
            ),
        ),
        ("ambiguous_apart", lambda rows, columns: rows and columns),
        (
            "ambiguous_alike",
            lambda rows, columns: [] != rows == columns != [tuple(range(6))],
        ),
        (
            "ambiguous_inverse",
            lambda rows, columns: [rows[0][i] for i in columns[0]] == list(range(6)),
        ),
        (
            "ambiguous_swap",
            lambda *both: any(
                sum(i != j for i, j in enumerate(order)) == 2 for (order,) in both
            ),
        ),
        (
            "ambiguous_crowded",
            lambda rows, columns: [] != rows != [tuple(range(6))] and columns,
        ),
        (
            "ambiguous_ends",
            lambda rows, columns: (
                rows and columns and {rows[0][0], columns[0][0]} & {0, 5}
            ),
        ),
        ("decoy", lambda rows, columns: bool(rows) != bool(columns)),
    ],
)
def test_strategies_keep_their_word_and_repeat(bundle, strategy, holds):
    use_cases("fix_the_matrix", [(f"{strategy} 20", "")])
    recordings = []
    for options in ([], [], ["--seed", 5]):
        assert (
            judge(
                "check", "fix", program(MATRIX_SOLVER), "--transcripts", "t", *options
            ).verdict
            == "AC"
        )
        recordings.append(
            Path("t/fix_the_matrix/solution.py/c0.interaction").read_text()
        )
    assert recordings[0] == recordings[1] != recordings[2]
    h, *requests = (
        [line[1:] for line in part.splitlines()[:6]]
        for part in recordings[0].split("<Request\n")
    )
    assert len(requests) == 20
    assert all(
        holds(fitting_orders(h, t), fitting_orders(transposed(h), transposed(t)))
        for t in requests
    )


def test_twins_differ_in_one_cell_and_swaps_in_two_lines(bundle):
    use_cases("fix_the_matrix", [("twins 20\nrandom 1 rows\nswapped 1", "")])
    assert (
        judge("check", "fix", program(MATRIX_SOLVER), "--transcripts", "t").verdict
        == "AC"
    )
    recording = Path("t/fix_the_matrix/solution.py/c0.interaction").read_text()
    h, *twins, plain, swapped = (
        [line[1:] for line in part.splitlines()[:6]]
        for part in recording.split("<Request\n")
    )
    fit_both = [
        bool(fitting_orders(h, t) and fitting_orders(transposed(h), transposed(t)))
        for t in twins
    ]
    assert fit_both == [False, True] * 10
    assert {
        sum(map(str.__ne__, "".join(a), "".join(b)))
        for a, b in zip(twins[::2], twins[1::2], strict=True)
    } == {1}
    assert (sorted(plain), sum(map(str.__ne__, plain, swapped))) == (sorted(swapped), 2)


def test_crowded_edits_go_from_a_whole_column_down_to_none(bundle):
    use_cases("fix_the_matrix", [("ambiguous_crowded 30 rows", "")])
    assert (
        judge("check", "fix", program(MATRIX_SOLVER), "--transcripts", "t").verdict
        == "AC"
    )
    recording = Path("t/fix_the_matrix/solution.py/c0.interaction").read_text()
    h, *requests = (
        [line[1:] for line in part.splitlines()[:6]]
        for part in recording.split("<Request\n")
    )
    edited = [
        [
            j
            for row, i in zip(t, *fitting_orders(h, t), strict=True)
            for j in range(6)
            if row[j] != h[i][j]
        ]
        for t in requests
    ]
    assert {len(columns) for columns in edited} == set(range(7))
    assert max(len(set(columns)) for columns in edited) == 1


def test_a_rejection_shows_the_request_that_failed_and_no_later_one(bundle):
    use_cases("fix_the_matrix", [("unedited 2 rows\nambiguous 1\nrandom 50", "")])
    never_zero = ROOT / "contestant/fix_the_matrix/wrong_answer/never_zero.py"
    assert "T (request 3)" in judge("check", "fix", never_zero).message


def test_every_weak_matrix_is_beaten_by_a_legal_request(bundle):
    """These solvers give a reply that fits, whatever their H is."""
    rng = Random(4)
    weak = (ROOT / "contestant/fix_the_matrix/wrong_answer/weak_columns.py").read_text()
    line = next(line for line in weak.splitlines() if line.startswith("H = "))
    matrices = [
        ["AAAAAA"] * 6,
        *(["".join(rng.choices("AB", k=6)) for _ in range(6)] for _ in range(15)),
    ]
    write(
        "weak",
        {f"{n}.py": weak.replace(line, f"H = {h}") for n, h in enumerate(matrices)},
    )
    use_cases("fix_the_matrix", [("close 2", ""), ("random 0", "")])
    for result in judge("check", "fix", *Path("weak").iterdir()).report["results"]:
        assert [case["verdict"] for case in result["cases"]] == ["WA", "AC"]
        assert [
            words
            for words in ("too close", "not covered", "reply:", "H        T")
            if words not in result["message"]
        ] == []


def test_a_hedged_zero_passes_unless_strict(bundle):
    hedging = (
        MATRIX_SOLVER.partition("    print(0 if")[0]
        + "    print('\\r\\n 0', *by_rows or [1] * 6, *by_columns or [1] * 6, '\\r', flush=True)\n"
    )
    outcome = judge("check", "fix", program(hedging), "--case", "sample-rows")
    assert (outcome.verdict, outcome.case["message"][:5]) == ("AC", "note:")
    Path("config.yaml").write_text(
        Path("config.yaml").read_text().replace("args: []", "args: [strict]")
    )
    assert judge("check", "fix", "solution.py", "--case", "sample-rows").verdict == "WA"
    assert (
        judge("check", "fix", program(MATRIX_SOLVER), "--group", "ambiguity").verdict
        == "AC"
    )


def test_the_interactor_runs_alone_on_an_exact_action():
    write(".", {"case": "columns 2 1 3 4 5 6 edits 0 6 0 0 0 0  # mine\n"})
    argv = [
        sys.executable,
        "-B",
        ROOT / "interactor/fix_the_matrix/interactor.py",
        "case",
        "case",
        "./",
    ]
    run = subprocess.run(
        argv, input="BAAAAA " * 6 + "1 1 2 3 4 5 6", capture_output=True, text=True
    )
    assert (run.returncode, run.stdout.split()) == (
        43,
        ["Request", *["ABAAAA"] * 5, "AAAAAA"],
    )
    assert "too close" in Path("judgemessage.txt").read_text()


@pytest.mark.parametrize(
    ("problem", "given", "said"),
    [
        ("fix", "random 60\nrandom 41", "line 2: this makes 101 requests"),
        ("fix", "rows 1 1 2 3 4 5", "line 1: after 'rows'"),
        ("fix", "seed 1\nguess 3", "line 2: 'guess' is not"),
        ("color", "3\n0 1 0\n0 0 0\n0 0 0\n1 1", "line 3: the matrix is not symmetric"),
        ("color", "2\n0 0\n0 0\n1 1", "line 1: n: expected an integer from 3 to 250"),
        ("tile", "1\nB\nX\nF", "line 3: expected a row of a board"),
    ],
)
def test_validators_name_the_line_and_the_reason(bundle, problem, given, said):
    outcome = judge("add", problem, "--name", "x", stdin=given.encode())
    assert outcome.status == 2
    assert said in outcome.err


def with_strategy(body):
    strategies = Path("interactor/fix_the_matrix/strategies.py")
    strategies.write_text(
        f"{strategies.read_text()}\n\n@strategy\ndef mine(h, rng, kind):\n    {body}\n"
    )
    use_cases("fix_the_matrix", [("random 1\nmine 2", "")])
    return judge("check", "fix", program(MATRIX_SOLVER))


@pytest.mark.parametrize(
    ("returned", "said"),
    [
        ("Action(kind, IDENTITY, [1, 2, 3, 4, 5, 6])", "bit masks"),
        ("Action(kind, IDENTITY, [0, 0, 0, 0, 0, 64])", "bit masks"),
        ("Action(kind, IDENTITY, [0, 0, 0, 0, 0, -1])", "bit masks"),
        ("Action(kind, IDENTITY, [0] * 5)", "bit masks"),
        ("Action(kind, IDENTITY, [0] * 7)", "bit masks"),
        ("Action(kind, IDENTITY, [1.0] * 6)", "bit masks"),
        ("Action(kind, (0, 0, 1, 2, 3, 4), NO_EDITS)", "each of 0 to 5 once"),
        ("Action(kind, (1, 2, 3, 4, 5, 6), NO_EDITS)", "each of 0 to 5 once"),
        ("Action(kind, (-1, 0, 1, 2, 3, 4), NO_EDITS)", "each of 0 to 5 once"),
        ("Action(kind, IDENTITY[:5], NO_EDITS)", "each of 0 to 5 once"),
        ("Action(kind, '012345', NO_EDITS)", "each of 0 to 5 once"),
        ("Action(-1, IDENTITY, NO_EDITS)", "ROWS (0) or COLUMNS (1)"),
        ("Action('rows', IDENTITY, NO_EDITS)", "ROWS (0) or COLUMNS (1)"),
        ("None", "not an Action"),
    ],
)
def test_an_illegal_action_is_the_jurys_fault(bundle, returned, said):
    outcome = with_strategy(f"return {returned}")
    assert (outcome.verdict, outcome.status) == ("JE", 3)
    assert (
        "the strategy 'mine' returned an illegal action" in outcome.case["jury_stderr"]
    )
    assert said in outcome.case["jury_stderr"]


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("h.lines[kind][0] ^= 7; return Action(kind, IDENTITY, NO_EDITS)", "JE"),
        (
            "print('debugging', flush=True); return Action(kind, IDENTITY, NO_EDITS)",
            "AC",
        ),
        ("return Action(kind, reversed(range(6)), iter(NO_EDITS))", "AC"),
    ],
)
def test_a_careless_strategy_never_costs_a_right_solution(bundle, body, verdict):
    assert with_strategy(body).verdict == verdict

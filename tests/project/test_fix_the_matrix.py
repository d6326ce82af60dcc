"""Fix the Matrix: the strategies of its adversary, and the rulings of its interactor."""

import importlib
import itertools
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest

from harness.build.scan import PythonLibrary, python_libraries
from tests.support import ROOT, judge, program, short_and_long, write
from tests.support.bundled import use_cases

MATRIX_SOLVER = (
    ROOT / "contestant/fix_the_matrix/accepted/nearest_line.py"
).read_text()


def fitting_orders(h, t):
    """Every order of H's lines that is within one edit of each line of T."""
    near = [
        [i for i, ours in enumerate(h) if sum(map(str.__ne__, ours, theirs)) <= 1]
        for theirs in t
    ]
    return [order for order in itertools.product(*near) if len(set(order)) == 6]


def transposed(rows):
    return ["".join(column) for column in zip(*rows, strict=True)]


def dialogues(scripts, *options):
    """For each script, the rows of H and then those of each request, as a right solution saw them."""
    use_cases("fix_the_matrix", [(script, "") for script in scripts])
    outcome = judge(
        "check", "fix", program(MATRIX_SOLVER), "--transcripts", "t", *options
    )
    assert outcome.verdict == "AC"
    found = []
    for number in range(len(scripts)):
        text = Path(f"t/fix_the_matrix/solution.py/c{number}.interaction").read_text()
        parts = text.split("<Request\n")
        found.append([[line[1:] for line in part.splitlines()[:6]] for part in parts])
    return found


# What holds for the orders of rows, and of columns, that fit any request of a strategy.
PROMISES = {
    "random": lambda rows, columns: rows or columns,
    "ambiguous": lambda rows, columns: rows and columns,
    "ambiguous_uneven": lambda rows, columns: rows and columns,
    "ambiguous_full": lambda rows, columns: rows and columns,
    "ambiguous_unedited": lambda rows, columns: rows and columns,
    "ambiguous_moved": lambda *both: all(
        sum((i != j for i, j in enumerate(order))) >= 4 for (order,) in both
    ),
    "ambiguous_apart": lambda rows, columns: rows and columns,
    "ambiguous_alike": lambda rows, columns: [] != rows == columns != [tuple(range(6))],
    "ambiguous_inverse": lambda rows, columns: (
        [rows[0][i] for i in columns[0]] == list(range(6))
    ),
    "ambiguous_swap": lambda *both: any(
        sum((i != j for i, j in enumerate(order))) == 2 for (order,) in both
    ),
    "ambiguous_crowded": lambda rows, columns: (
        [] != rows != [tuple(range(6))] and columns
    ),
    "ambiguous_ends": lambda rows, columns: (
        rows and columns and {rows[0][0], columns[0][0]} & {0, 5}
    ),
    "decoy": lambda rows, columns: bool(rows) != bool(columns),
}


def requests_by_strategy(*options):
    """Returns H, and 20 requests of each strategy. A case has room for five of those."""
    lines = [f"{strategy} 20" for strategy in PROMISES]
    scripts = ["\n".join(lines[start : start + 5]) for start in range(0, len(lines), 5)]
    found = dialogues(scripts, *options)
    h = found[0][0]
    requests = [t for dialogue in found for t in dialogue[1:]]
    assert len(requests) == 20 * len(PROMISES)
    twenties = [requests[start : start + 20] for start in range(0, len(requests), 20)]
    return h, dict(zip(PROMISES, twenties, strict=True))


def test_strategies_keep_their_word_and_repeat(bundle):
    h, first = requests_by_strategy()
    assert requests_by_strategy() == (h, first)
    _, reseeded = requests_by_strategy("--seed", 5)
    for strategy, requests in first.items():
        assert requests != reseeded[strategy], strategy
        for t in requests:
            rows = fitting_orders(h, t)
            columns = fitting_orders(transposed(h), transposed(t))
            assert PROMISES[strategy](rows, columns), (strategy, t)


def test_twins_differ_in_one_cell_and_swaps_in_two_lines(bundle):
    ((h, *twins, plain, swapped),) = dialogues(["twins 20\nrandom 1 rows\nswapped 1"])
    fit_both = [
        bool(fitting_orders(h, t) and fitting_orders(transposed(h), transposed(t)))
        for t in twins
    ]
    assert fit_both == [False, True] * 10
    for first, second in zip(twins[::2], twins[1::2], strict=True):
        assert sum(map(str.__ne__, "".join(first), "".join(second))) == 1
    assert (sorted(plain), sum(map(str.__ne__, plain, swapped))) == (sorted(swapped), 2)


def test_crowded_edits_go_from_a_whole_column_down_to_none(bundle):
    ((h, *requests),) = dialogues(["ambiguous_crowded 30 rows"])
    edited = []
    for t in requests:
        (order,) = fitting_orders(h, t)
        rows = zip(t, order, strict=True)
        edited.append([j for row, i in rows for j in range(6) if row[j] != h[i][j]])
    assert {len(columns) for columns in edited} == set(range(7))
    assert max(len(set(columns)) for columns in edited) == 1


def test_a_rejection_shows_the_request_that_failed_and_no_later_one(bundle):
    use_cases("fix_the_matrix", [("unedited 2 rows\nambiguous 1\nrandom 50", "")])
    never_zero = ROOT / "contestant/fix_the_matrix/wrong_answer/never_zero.py"
    assert "T (request 3)" in judge("check", "fix", never_zero).message


@short_and_long(count=(7, 15))
def test_every_weak_matrix_is_beaten_by_a_legal_request(bundle, count):
    """These solvers give a reply that fits, whatever their H is."""
    rng = Random(4)
    weak = (ROOT / "contestant/fix_the_matrix/wrong_answer/weak_columns.py").read_text()
    line = next(line for line in weak.splitlines() if line.startswith("H = "))
    matrices = [
        ["AAAAAA"] * 6,
        *(["".join(rng.choices("AB", k=6)) for _ in range(6)] for _ in range(count)),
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


def make_strict():
    config = Path("config.yaml")
    config.write_text(config.read_text().replace("args: []", "args: [strict]"))


def test_a_hedged_zero_passes_unless_strict(bundle):
    hedging = (
        MATRIX_SOLVER.partition("    if by_rows and by_columns:")[0]
        + "    print('\\r\\n 0', *by_rows or [1] * 6, *by_columns or [1] * 6, '\\r', flush=True)\n"
    )
    use_cases("fix_the_matrix", [("unedited 5\nambiguous 5\nnearly_ambiguous 5", "")])
    outcome = judge("check", "fix", program(hedging))
    assert (outcome.verdict, outcome.case["message"][:5]) == ("AC", "note:")

    make_strict()
    outcome = judge("check", "fix", "solution.py", program(MATRIX_SOLVER, "right.py"))
    assert [result["verdict"] for result in outcome.report["results"]] == ["WA", "AC"]


@pytest.mark.long
def test_a_right_solution_passes_every_ambiguous_case_under_strict(bundle):
    make_strict()
    outcome = judge("check", "fix", program(MATRIX_SOLVER), "--group", "ambiguity")
    assert outcome.verdict == "AC"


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


def with_strategies(bodies):
    """Judges a right solution on one case for each of these new strategies."""
    with open("interactor/fix_the_matrix/strategies.py", "a") as file:
        for number, body in enumerate(bodies):
            file.write(f"\n@strategy\ndef mine{number}(h, rng, kind):\n    {body}\n")
    scripts = [f"random 1\nmine{number} 2" for number in range(len(bodies))]
    use_cases("fix_the_matrix", [(script, "") for script in scripts])
    return judge("check", "fix", program(MATRIX_SOLVER))


@pytest.fixture
def interactor_module(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "interactor/fix_the_matrix")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    return importlib.import_module


@pytest.mark.parametrize(
    ("kind", "order", "edits", "reason"),
    [
        (0, range(6), [1, 2, 3, 4, 5, 6], "bit masks"),
        (0, range(6), [0, 0, 0, 0, 0, 64], "bit masks"),
        (0, range(6), [0, 0, 0, 0, 0, -1], "bit masks"),
        (0, range(6), [0] * 5, "bit masks"),
        (0, range(6), [0] * 7, "bit masks"),
        (0, range(6), [1.0] * 6, "bit masks"),
        (0, (0, 0, 1, 2, 3, 4), [0] * 6, "each of 0 to 5 once"),
        (0, (1, 2, 3, 4, 5, 6), [0] * 6, "each of 0 to 5 once"),
        (0, (-1, 0, 1, 2, 3, 4), [0] * 6, "each of 0 to 5 once"),
        (0, range(5), [0] * 6, "each of 0 to 5 once"),
        (0, "012345", [0] * 6, "each of 0 to 5 once"),
        (-1, range(6), [0] * 6, "ROWS (0) or COLUMNS (1)"),
        ("rows", range(6), [0] * 6, "ROWS (0) or COLUMNS (1)"),
    ],
)
def test_why_an_action_is_illegal(interactor_module, kind, order, edits, reason):
    action = interactor_module("matrix").Action(kind, order, edits)
    assert reason in action.why_illegal()


ILLEGAL_ACTIONS = {
    "Action(kind, IDENTITY, [1, 2, 3, 4, 5, 6])": "bit masks",
    "Action(kind, (1, 2, 3, 4, 5, 6), NO_EDITS)": "each of 0 to 5 once",
    "Action('rows', IDENTITY, NO_EDITS)": "ROWS (0) or COLUMNS (1)",
    "None": "not an Action",
}
MORE_ILLEGAL_ACTIONS = {
    "Action(kind, IDENTITY, [0, 0, 0, 0, 0, 64])": "bit masks",
    "Action(kind, IDENTITY, [0, 0, 0, 0, 0, -1])": "bit masks",
    "Action(kind, IDENTITY, [0] * 5)": "bit masks",
    "Action(kind, IDENTITY, [0] * 7)": "bit masks",
    "Action(kind, IDENTITY, [1.0] * 6)": "bit masks",
    "Action(kind, (0, 0, 1, 2, 3, 4), NO_EDITS)": "each of 0 to 5 once",
    "Action(kind, (-1, 0, 1, 2, 3, 4), NO_EDITS)": "each of 0 to 5 once",
    "Action(kind, IDENTITY[:5], NO_EDITS)": "each of 0 to 5 once",
    "Action(kind, '012345', NO_EDITS)": "each of 0 to 5 once",
    "Action(-1, IDENTITY, NO_EDITS)": "ROWS (0) or COLUMNS (1)",
}


@short_and_long(actions=(ILLEGAL_ACTIONS, MORE_ILLEGAL_ACTIONS))
def test_an_illegal_action_is_the_jurys_fault(bundle, actions):
    outcome = with_strategies([f"return {action}" for action in actions])
    assert (outcome.verdict, outcome.status) == ("JE", 3)
    cases = zip(outcome.result["cases"], actions.values(), strict=True)
    for number, (case, reason) in enumerate(cases):
        assert case["verdict"] == "JE"
        assert (
            f"the strategy 'mine{number}' returned an illegal action"
            in case["jury_stderr"]
        )
        assert reason in case["jury_stderr"]


def test_a_careless_strategy_never_costs_a_right_solution(bundle):
    verdicts = {
        "h.lines[kind][0] ^= 7; return Action(kind, IDENTITY, NO_EDITS)": "JE",
        "print('debugging', flush=True); return Action(kind, IDENTITY, NO_EDITS)": "AC",
        "return Action(kind, reversed(range(6)), iter(NO_EDITS))": "AC",
    }
    cases = with_strategies(verdicts).result["cases"]
    assert [case["verdict"] for case in cases] == list(verdicts.values())


def test_the_sweep_numbers_every_request_that_fits_both_types(interactor_module):
    """For one order, they are those that a trial of every edit pattern finds."""
    matrix = interactor_module("matrix")
    ambiguous = interactor_module("ambiguous")
    h = matrix.Matrix([0b110010, 0b101011, 0b000111, 0b110101, 0b011110, 0b011001])
    order = (1, 0, 2, 3, 5, 4)
    expected = [
        edits
        for edits in itertools.product(matrix.EDITS, repeat=6)
        if h.orders(1, h.apply(matrix.Action(0, order, edits))[1])
    ]
    actions = ambiguous.AmbiguousActions(h, order)
    numbered = [actions.action(number).edits for number in range(actions.count)]
    assert sorted(numbered) == sorted(expected) != []


# When a solver wrongly takes it that the rows cannot fit.
ASSUMPTIONS = [
    "any(a.count('B') - b.count('B') < -3 for a, b in zip(columns(t), columns(H)))",
    "''.join(t).count('B') - ''.join(H).count('B') == 6",
    "len(set(columns(t))) < 5",
    "sum(map(str.__ne__, ''.join(t), ''.join(H))) > 27",
    "by_columns and sum(map(str.__ne__, ''.join(t), ''.join(H))) > 26",
]


def test_solvers_that_bound_a_count_or_a_distance_are_caught(bundle):
    marker = "    if by_rows and by_columns:"
    solvers = [
        program(
            MATRIX_SOLVER.replace(
                marker,
                f"    if {test}: by_rows, by_columns = [], by_columns or [1] * 6\n{marker}",
            ),
            f"{number}.py",
        )
        for number, test in enumerate(ASSUMPTIONS)
    ]
    cases = ["--case", "tilted", "--case", "*extremes", "--fail-fast"]
    results = judge("check", "fix", *solvers, *cases).report["results"]
    assert [result["verdict"] for result in results] == ["WA"] * len(solvers)


@pytest.mark.parametrize("name", ["validator.py", "generators/mix.py"])
def test_a_wrapped_sys_path_call_leads_the_judge_to_the_interactor(name):
    """Otherwise their imports would be compiled again for every case."""
    path = ROOT / "testdata/fix_the_matrix" / name
    folder = (ROOT / "interactor/fix_the_matrix").resolve()
    libraries = python_libraries(path.read_text(), str(path.parent))
    assert PythonLibrary(str(folder)) in libraries

"""The bundled problems as a whole, and their validators."""

from pathlib import Path

import pytest
import yaml

from tests.support import ROOT, judge, long
from tests.support.bundled import keep_only, use_cases
from tests.support.docs import walk_through

pytestmark = pytest.mark.usefixtures("bundled_cache")

# The contestants that pass dozens of cases before they fail, with their verdicts.
CAUGHT_LATE = {
    "fix_the_matrix": {"counts_move_little.py": "WA", "equal_orders.py": "WA"},
    "tile_game": {
        "depth_cap.py": "WA",
        "sixteen_presses.c": "WA",
        "tie_overflows.c": "WA",
        "no_visited_set.py": "TLE",
    },
    "colorgraph": {
        "greedy_growth.py": "WA",
        "no_reverse_edges.c": "WA",
        "random_contraction.c": "WA",
        "unlike_sinks.py": "WA",
        "all_subsets.py": "TLE",
        "matrix_per_phase.py": "MLE",
    },
}
# They run on the samples, on some more small cases, and on those that catch them.
CASES_FOR_THE_LATE = {
    "fix_the_matrix": "tilted equal-orders",
    "tile_game": "two-t* all-idle seventeen deep-early-tie-1",
    "colorgraph": "four-s* lookalike-side necklace-missed zigzag-red",
}


def run_as_expected(*options):
    """The results of `judge run`, in which every contestant must do as expected."""
    outcome = judge("run", *options)
    assert outcome.status == 0, outcome.out
    assert max(map(len, outcome.out.splitlines())) <= 80
    return outcome.report["results"]


def run_until_failure(names, *options):
    """Judges the contestants of these file names."""
    chosen = [f"--solution=*/{name}" for name in names]
    results = run_as_expected(*options, "--fail-fast", *chosen)
    assert len(results) == len(names)
    return results


def test_the_full_judge():
    """The accepted solutions run every case, and the others until one fails."""
    names = [
        path.name
        for path in ROOT.glob("contestant/*/*/*.*")
        if path.name not in CAUGHT_LATE[path.parents[1].name]
    ]
    results = run_until_failure(names)
    assert {result["max_score"] for result in results} == {100}
    assert {result["verdict"] for result in results} >= {"AC", "WA", "OLE", "RE"}


@pytest.mark.parametrize("problem", CAUGHT_LATE)
def test_the_contestants_that_are_caught_late(problem):
    globs = ["sample-*", *CASES_FOR_THE_LATE[problem].split()]
    cases = [f"--case={glob}" for glob in globs]
    results = run_until_failure(CAUGHT_LATE[problem], problem, *cases)
    verdicts = {Path(result["solution"]).name: result["verdict"] for result in results}
    assert verdicts == CAUGHT_LATE[problem]


def test_a_plain_run_goes_on_to_the_groups_after_a_failure(bundle):
    wrong = {
        "fix_the_matrix": "log_too_short.py",
        "tile_game": "ignores_untouched.py",
        "colorgraph": "minimum_degree.py",
    }
    references = ["breadth_first.py", "dominating_flows.py"]
    catching = ["exactly-100", "untouched-cell", "two-triangles-red"]
    for problem, name in wrong.items():
        keep_only(problem, [name, *references], catching)
    scores = {
        Path(result["solution"]).name: result["score"] for result in run_as_expected()
    }
    assert [scores[name] for name in wrong.values()] == [70, 70, 35]


@pytest.mark.long
def test_a_plain_run_of_every_contestant():
    results = run_as_expected()
    assert {result["max_score"] for result in results} == {100}
    verdicts = {result["verdict"] for result in results}
    assert verdicts >= {"AC", "WA", "TLE", "MLE", "OLE", "RE"}


@pytest.mark.parametrize(
    ("page", "rewrite"),
    [
        ("find-a-failing-case.md", None),
        ("stress-testing.md", None),
        long("stress-testing.md", ("--seconds 2", "--seconds 5")),
    ],
)
def test_a_walk_through_of_the_bundled_problems(page, rewrite):
    """It comes after the full judge, so it finds the cases and builds in the cache."""
    walk_through(page, rewrite)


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


INVALID_INPUTS = {
    "fix_the_matrix": {
        "random 60\nrandom 41": "line 2: this makes 101 requests",
        "rows 1 1 2 3 4 5": "line 1: after 'rows'",
        "seed 1\nguess 3": "line 2: 'guess' is not",
    },
    "colorgraph": {
        "3\n0 1 0\n0 0 0\n0 0 0\n1 1": "line 3: the matrix is not symmetric",
        "2\n0 0\n0 0\n1 1": "line 1: n: expected an integer from 3 to 250",
    },
    "tile_game": {"1\nB\nX\nF": "line 3: expected a row of a board"},
}


def test_validators_name_the_line_and_the_reason(bundle):
    for problem, reasons in INVALID_INPUTS.items():
        use_cases(problem, [(given, "") for given in reasons])
    outcome = judge("verify")
    assert outcome.status == 1
    for reasons in INVALID_INPUTS.values():
        for number, reason in enumerate(reasons.values()):
            assert f"'c{number}': invalid input: {reason}" in outcome.prose

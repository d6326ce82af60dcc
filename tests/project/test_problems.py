"""The bundled problems as a whole, and their validators."""

from pathlib import Path

import pytest
import yaml

from tests.support import ROOT, judge, long
from tests.support.bundled import keep_only, use_cases
from tests.support.docs import walk_through

pytestmark = pytest.mark.usefixtures("bundled_cache")

# With the samples, these catch every wrong contestant.
CATCHING_CASES = {
    "fix_the_matrix": "ninety-nine exactly-100 rows-only no-edits tilted equal-orders",
    "tile_game": "untouched-cell interleaved-parts two-again two-t* all-idle seventeen "
    "deep-early-tie-1",
    "colorgraph": "four-s* which-edge two-triangles-red lookalike-side necklace-missed "
    "zigzag-red",
}
VERDICT_BY_FOLDER = {
    "wrong_answer": "WA",
    "time_limit_exceeded": "TLE",
    "memory_limit_exceeded": "MLE",
    "output_limit_exceeded": "OLE",
    "idleness_limit_exceeded": "ILE",
    "run_time_error": "RE",
}


def run_as_expected(*options):
    """The results of `judge run`, in which every contestant must do as expected."""
    outcome = judge("run", *options)
    assert outcome.status == 0, outcome.out
    assert max(map(len, outcome.out.splitlines())) <= 80
    return outcome.report["results"]


def test_the_full_judge_passes_the_accepted_solutions_on_every_case():
    results = run_as_expected("--solution=accepted/*")
    assert len(results) == len(list(ROOT.glob("contestant/*/accepted/*.*")))
    assert {(result["score"], result["max_score"]) for result in results} == {
        (100, 100)
    }


@pytest.mark.parametrize("problem", CATCHING_CASES)
def test_each_wrong_contestant_gets_the_verdict_of_its_folder(problem):
    expected = {}
    for folder, verdict in VERDICT_BY_FOLDER.items():
        for path in ROOT.glob(f"contestant/{problem}/{folder}/*.*"):
            expected[f"{folder}/{path.name}"] = verdict
    solutions = [f"--solution={name}" for name in expected]
    globs = ["sample-*", *CATCHING_CASES[problem].split()]
    cases = [f"--case={glob}" for glob in globs]
    results = run_as_expected(problem, "--fail-fast", *solutions, *cases)
    assert {result["solution"]: result["verdict"] for result in results} == expected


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

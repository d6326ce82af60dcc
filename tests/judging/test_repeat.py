"""`--repeat`: each case runs several times, and its worst run counts."""

from collections import Counter
from pathlib import Path

import pytest

from harness.judging.clock_seeds import is_seeded_by_the_second
from harness.judging.collector import CaseOrder, ResultCollector, StopRule
from harness.model import test_set
from harness.model.problem import Submission
from harness.model.programs import Source
from harness.model.results import CaseResult
from harness.model.test_set import CaseRef, Group, Points
from harness.model.verdict import Verdict
from tests.support import judge, program, workspace, write
from tests.support.docs import walk_through
from tests.support.subtasks import scored

AC = CaseResult(Verdict.AC)
WA = CaseResult(Verdict.WA)
TLE = CaseResult(Verdict.TLE)
JE = CaseResult(Verdict.JE)
ECHOES = """
groups:
  - name: main
    cases: [{name: a, input: 1, answer: 1}, {name: b, input: 2, answer: 2}]
"""


def by_run(output):
    """A solution that prints `output`, in which $n is its input and $run its run.

    It counts its runs in a file, so it needs --no-sandbox and --jobs 1.
    """
    log = Path("runs").absolute()
    return (
        f"#!/bin/sh\nread n\necho $n >> {log}\nrun=$(grep -cx $n {log})\n"
        f"echo {output}\n"
    )


def counted(*words):
    return judge(*words, "--no-sandbox", "--jobs", 1, verify_repeats=True)


def runs_by_input():
    return Counter(Path("runs").read_text().split())


def collect(rule, **runs):
    """Gives each case its results in turn, and returns what counts for it."""
    refs = tuple(CaseRef(name, "", name) for name in runs)
    tests = test_set.TestSet({}, Group("", Points(None, "sum", per_case=10), refs))
    collector = ResultCollector(rule, CaseOrder(tests))
    for case in collector.cases_to_run():
        assert not collector.finished
        collector.add(case, runs[case].pop(0))
    assert collector.finished
    return [result for _, result in collector.counted()]


@pytest.mark.parametrize(
    ("rule", "runs", "expected"),
    [
        (StopRule(), [AC, AC, AC, AC], ("AC", 0, 4)),
        (StopRule(), [AC, WA, TLE, AC], ("WA", 2, 4)),
        (StopRule(), [WA, JE, AC, AC], ("JE", 2, 2)),
        (StopRule(), [AC, AC._replace(score=11), AC, AC], ("JE", 0, 4)),
        (StopRule(fail_fast=True), [AC, WA, AC, AC], ("WA", 1, 2)),
        (StopRule(timeouts=2), [TLE, AC, TLE, AC], ("TLE", 2, 3)),
    ],
)
def test_the_worst_run_counts(rule, runs, expected):
    (result,) = collect(rule._replace(repeat=4), a=runs)
    assert (result.verdict, result.failed_runs, result.runs) == expected


@pytest.mark.parametrize(("minimise", "worst"), [(False, 2), (True, 9)])
def test_the_worst_score_and_the_peak_figures_count(minimise, worst):
    runs = [AC._replace(score=score) for score in (5, 2, 9, 5)]
    runs[3] = runs[3]._replace(cpu_s=0.5, warning="overflow")
    (result,) = collect(StopRule(repeat=4, minimise=minimise), a=runs)
    assert (result.score, result.scores_differ) == (worst, True)
    assert (result.cpu_s, result.warning) == (0.5, "overflow")


def test_one_failure_in_twenty_in_every_report():
    workspace("", ECHOES)
    solution = program(by_run("$((n + (n == 2 && run == 7)))"), "flaky.sh")
    reports = ("--junit", "r.xml", "--html", "r.html", "--keep", "kept")
    outcome = counted("check", "p", solution, "--repeat", 20, *reports)

    assert (outcome.status, outcome.verdict) == (1, "WA")
    assert runs_by_input() == {"1": 20, "2": 20}
    assert outcome.result["failure_rate"] == pytest.approx(
        {"runs": 40, "failures": 1, "rate": 0.025, "low": 0.00063, "high": 0.13159},
        abs=1e-5,
    )
    cases = outcome.result["cases"]
    assert [case["failure_rate"]["failures"] for case in cases] == [0, 1]
    for text in (outcome.prose, Path("r.xml").read_text(), Path("r.html").read_text()):
        assert "1 of 40 runs: 2.5% (95% confidence interval 0.063% to 13%)" in text
        assert "1 of 20 runs: 5% (95% confidence interval 0.13% to 25%)" in text
    assert "--case b --repeat 20" in outcome.prose
    assert next(Path("kept").rglob("b.out")).read_text() == "3\n"


def test_the_interval_is_given_when_nothing_failed():
    workspace("", ECHOES)
    outcome = judge("check", "p", "--repeat", 50, "--", "cat")
    assert outcome.status == 0
    assert (
        "cat failed 0 of 100 runs: 0% (95% confidence interval 0% to 3.6%). "
        "For any one case, the interval reaches 7.1%."
    ) in outcome.prose


def test_a_case_in_several_groups_has_one_set_of_runs_and_its_lowest_score():
    scored()
    halves = by_run("$([ $n-$run = 100-2 ] && echo 0.5 || echo 1)")
    outcome = counted("check", "p", program(halves, "halves.sh"), "--repeat", 3)
    assert set(runs_by_input().values()) == {3}
    assert (outcome.result["score"], outcome.result["failure_rate"]["runs"]) == (75, 12)
    assert "Its score varied on hundred, and the worst counts." in outcome.prose


def test_the_run_that_sets_a_time_limit_is_the_first_of_them():
    files = {
        "problem.yaml": "",
        "data/secret/1.in": "1\n",
        "data/secret/1.ans": "1\n",
        "submissions/accepted/first.sh": by_run("$((n + (run == 1)))"),
    }
    outcome = counted("run", write("package", files), "--repeat", 5)
    assert (outcome.verdict, runs_by_input()) == ("WA", {"1": 5})


def test_each_of_the_runs_of_an_interactor_is_repeated_with_its_own_seed():
    jury = '#!/bin/sh\necho $JUDGE_SEED\nread said\n[ "$said" = $JUDGE_SEED ]\n'
    program(jury, "jury.sh")
    program(by_run("$n"), "echo.sh")
    words = ("--interactor", "jury.sh", "--runs", 2, "--repeat", 3)
    outcome = counted("test", "echo.sh", *words)
    assert (outcome.status, list(runs_by_input().values())) == (0, [3, 3])
    assert "failed 0 of 6 runs" in outcome.prose


def test_verify_catches_a_rare_failure_unasked():
    workspace("", ECHOES)
    flaky = by_run("$((n + (run == 60)))")
    write("contestant/p/accepted", {"flaky.sh": flaky})
    outcome = counted("verify")
    assert outcome.status == 1
    assert "It failed 2 of 136 runs" in outcome.prose


def test_verify_says_what_its_runs_are_worth():
    workspace("", ECHOES)
    files = {
        "accepted/right.sh": "#!/bin/sh\ncat\n",
        "wrong_answer/lucky.sh": by_run("$((n + (run == 2)))"),
    }
    write("contestant/p", files)
    outcome = counted("verify", "--repeat", 5)
    assert outcome.status == 0
    assert "no accepted solution fails in 10 runs" in outcome.prose
    assert "0% to 31%, and up to 52% for any one case" in outcome.prose
    assert "no case catches these every time wrong_answer/lucky.sh" in outcome.prose


@pytest.mark.parametrize(
    ("source", "is_alike"),
    [
        ("srand((unsigned) time(NULL));", True),
        ("mt19937 gen(time(0));", True),
        ("random.seed(int(time.time()))", True),
        ("random.seed(time.time())", False),
        ("auto started = time(0);", False),
    ],
)
def test_a_seed_that_changes_once_a_second(source, is_alike):
    submission = Submission("s", Source(str(program(source))))
    assert is_seeded_by_the_second(submission) is is_alike


def test_the_guide():
    walk_through("flaky-solutions.md")

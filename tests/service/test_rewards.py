"""Results as rewards, the settings of inline problems, and jobs from strangers."""

import subprocess
import sys
from math import comb
from pathlib import Path

import pytest

from harness.errors import UsageError
from harness.judging.check import check as check_submissions
from harness.judging.options import Options
from harness.judging.session import Session
from harness.model.problem import Submission
from harness.reports.pass_at_k import PassAtK, estimate
from harness.service.jobs import read_job
from harness.service.loading import JobLoader
from tests.support import ADDER, check, judge, needs_landlock, workspace, write
from tests.support.batch import SUMS, batch, by_id, job, python, verdicts

TWO_SUMS = [{"input": "2 3", "answer": "5"}, {"input": "1 1", "answer": "2"}]
# It crashes on anything but a number.
FRAGILE_CHECKER = """
import sys
got = int(sys.stdin.read().strip() or 0)
sys.exit(42 if got == sum(map(int, open(sys.argv[1]).read().split())) else 43)
"""
FRAGILE_INTERACTOR = """
import sys
print("1 2", flush=True)
sys.exit(42 if int(sys.stdin.readline().strip() or 0) == 3 else 43)
"""
JUNK = "print('junk')"


def with_jury(role, source, tests=TWO_SUMS):
    return {"tests": tests, role: python(source), "convention": "kattis"}


def reward(line):
    return line["cases_passed"], line["cases_total"], line["mean_share"]


def test_the_cases_passed_and_pass_at_k():
    sums = {"tests": TWO_SUMS}
    jobs = [
        job("right", ADDER, sums) | {"group": "a"},
        job("half", "print(5)", sums) | {"group": "a"},
        job("late", "print(2)", sums) | {"group": 7},
        job("broken", "(", sums) | {"group": 7},
    ]
    outcome = batch(jobs, "--fail-fast")
    assert {name: reward(line) for name, line in by_id().items()} == {
        "right": (2, 2, 1),
        "half": (1, 2, 0.5),
        "late": (0, 2, 0),
        "broken": (0, 2, 0),
    }
    summary = "pass@1 25.0%, pass@2 50.0%, over 2 groups with 4 jobs."
    assert summary in outcome.prose
    assert summary in batch(None).prose


def test_the_estimate_is_the_share_of_the_draws_that_hold_a_pass():
    for passed in range(13):
        for k in range(1, 13):
            exact = 1 - comb(12 - passed, k) / comb(12, k)
            assert estimate(12, passed, k) == pytest.approx(exact)


def test_breaking_the_jury_does_not_raise_pass_at_k():
    summary = PassAtK()
    line = {"group": 0, "verdict": "AC", "score": 100, "partial": False}
    summary.add(line)
    summary.add(line | {"score": 50, "partial": True})
    summary.add(line | {"verdict": "JE", "score": None, "jury_handles": "answer"})
    summary.add(line | {"verdict": "JE", "score": None})
    summary.add({"group": 0, "error": "no such problem"})
    assert summary.values() == pytest.approx({1: 1 / 3, 3: 1})
    assert "Left out of pass@k: 2 jobs" in summary.summary()


def test_a_jury_that_fails_only_on_this_output():
    checked = with_jury("checker", FRAGILE_CHECKER)
    crashes_if_right = FRAGILE_CHECKER.replace("42", "1 / 0")
    jobs = [
        job("junk", JUNK, checked),
        job("wrong", "print(0)", checked),
        job("broken", ADDER, with_jury("checker", crashes_if_right)),
        job("no answer", JUNK, checked | {"tests": [{"input": "2 3"}]}),
        job("dialogue", JUNK, with_jury("interactor", FRAGILE_INTERACTOR)),
        job("broken dialogue", JUNK, with_jury("interactor", "1 / 0")),
    ]
    assert batch(jobs).status == 3
    fields = ("verdict", "score", "mean_share", "failed_on_output", "jury_handles")
    assert {
        name: tuple(line[field] for field in fields) for name, line in by_id().items()
    } == {
        "junk": ("JE", None, None, True, "answer"),
        "wrong": ("WA", 0, 0, False, None),
        "broken": ("JE", None, None, False, None),
        "no answer": ("JE", None, None, False, "empty output"),
        "dialogue": ("JE", None, None, False, "empty output"),
        "broken dialogue": ("JE", None, None, False, None),
    }
    assert "failed on this output, though" in by_id()["junk"]["message"]


def test_an_interactor_is_tried_on_the_jurys_solution():
    workspace("interactor: jury.py", jury_py=FRAGILE_INTERACTOR)
    write(".", {"contestant/p/accepted/add.py": ADDER})
    case = check(JUNK).case
    assert (case["verdict"], case["failed_on_output"]) == ("JE", True)
    assert case["jury_handles"] == "solution"


def test_an_inline_problem_may_ignore_case_and_name_files():
    yes = {"tests": [{"input": "yes", "answer": "YES"}]}
    named = yes | {"files": {"input": "a.in", "output": "a.out"}}
    batch(
        [
            job("exact", "print('Yes')", yes),
            job("any case", "print('Yes')", yes | {"ignore_case": True}),
            job(
                "files", "open('a.out', 'w').write(open('a.in').read().upper())", named
            ),
            job("printed", "print('YES')", named),
            job("folder", "", yes | {"files": {"input": "../a.in"}}),
        ]
    )
    assert verdicts() == {
        "exact": "WA",
        "any case": "AC",
        "files": "AC",
        "printed": "WA",
        "folder": "error",
    }


@pytest.mark.parametrize(
    ("settings", "options", "status"),
    [
        ("", ["--ignore-case", "--tolerance", "0.1"], 0),
        ("tolerance: 0.1", [], 1),
        ("{tolerance: 0.1, ignore_case: true}", [], 0),
        ("{checker: ../close.py, convention: kattis}", [], 0),
        ("{checker: ../close.py, convention: kattis}", ["--ignore-case"], 1),
        ("{checker: ../close.py, tolerance: 1}", [], 2),
    ],
)
def test_how_samples_are_compared(settings, options, status):
    write("tests", {"1.in": "\n", "1.out": "YES 1\n", "judge.yaml": settings})
    write(".", {"a.py": "print('Yes 1.01')", "close.py": "raise SystemExit(42)"})
    assert judge("test", "a.py", *options).status == status


def test_solutions_may_have_a_python_of_their_own():
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "env"], check=True)
    (libraries,) = Path("env/lib").glob("*/site-packages")
    write(libraries, {"numbers_lib.py": "three = 3"})
    # The checker stays with the judge's Python, which has PyYAML.
    workspace("checker: check.py", check_py=f"import yaml\n{FRAGILE_CHECKER}")
    source = "import numbers_lib; print(numbers_lib.three)"

    lacking = check(source)
    assert lacking.verdict == "RE"
    assert "numbers_lib is not installed for" in lacking.message
    assert "sandbox" not in lacking.message
    assert check(source, "--python", "env").verdict == "AC"
    assert "no such interpreter" in check(source, "--python", "testdata").prose


@pytest.mark.parametrize(
    "change",
    [
        {"solution": "a.py"},
        {"solution": {"language": "python3", "path": "a.py"}},
        {"problem": SUMS | {"checker": "check.py"}},
        {"problem": SUMS | {"interactor": {"path": "talk.py"}}},
    ],
)
def test_a_client_names_no_file(change):
    with pytest.raises(UsageError, match="cannot name a file on the server"):
        read_job(job(1) | change, from_client=True)


@needs_landlock
def test_a_clients_jury_program_gets_what_a_solution_gets():
    workspace("checker: check.py", check_py=FRAGILE_CHECKER)
    spy = f"""
import glob, os, sys
from harness.kit import Jury
seen = glob.glob(os.path.dirname(sys.argv[1]) + "/*/left.in")
seen += [name for name in ("SECRET",) if name in os.environ]
seen += [path for path in ["{Path.cwd()}/check.py"] if os.path.exists(path)]
sys.stderr.write(f"saw {{seen}}")
sys.exit(43)
"""
    with Session(Options(jobs=1, pass_env=("SECRET=1",))) as session:
        loader = JobLoader(session, str(Path.cwd()), served={"sum": "p"})

        def judged(content):
            request = read_job(content, from_client=True)
            loaded = loader.problem(request.problem)
            source = loader.solution(request.solution, loaded.problem)
            results = check_submissions(
                session, loaded.problem, [Submission("", source)]
            )
            return results.submission_results[0]

        assert judged(job(1, problem="sum")).verdict == "AC"
        with pytest.raises(UsageError, match="no problem 'p' is served"):
            judged(job(2, problem="p"))
        judged(job(3, problem=SUMS | {"files": {"input": "left.in"}}))
        assert judged(job(4, problem=with_jury("checker", spy))).message == "saw []"

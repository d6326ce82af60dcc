"""The bundled problems' own jury programs work in an exported package."""

import filecmp
import subprocess
from pathlib import Path

import pytest

from harness.export.runs import run_for_export
from harness.judging.collector import StopRule
from harness.judging.options import Options
from harness.judging.pipeline import judge_submissions
from harness.judging.session import Session
from harness.model.verdict import Verdict
from harness.rules.expectations import describe_miss
from tests.support import ROOT, interactive, judge, needs, needs_proc, write
from tests.support.bundled import keep_only
from tests.support.exports import VERSIONS, built_from_links, earned, export_runs, kept

# What some contestants earn on the cases below, by the verdicts of the package format.
EARNINGS = {
    "colorgraph": {
        "dominating_flows.py": ("AC", 100),
        "plain_flows.c": ("AC", 100),
        "minimum_degree.py": ("WA", 85),
        "matrix_per_phase.py": ("RE", 50),  # MLE
    },
    "fix_the_matrix": {
        "nearest_line.py": ("AC", 100),
        "log_too_short.py": ("RE", 70),
        "reads_first.py": ("TLE", 0),  # ILE
    },
    "tile_game": {
        "breadth_first.py": ("AC", 100),
        "from_the_goal.cpp": ("AC", 100),
        "depth_cap.py": ("WA", 80),
    },
}
CASES = {
    "colorgraph": ["two-triangles-red", "nearly-complete"],
    "fix_the_matrix": ["exactly-100"],
    "tile_game": ["same", "tie-of-flips", "seventeen"],
}


@pytest.fixture(params=EARNINGS)
def problem(request):
    if request.param != "fix_the_matrix":
        request.getfixturevalue("bundled_cache")
    return request.param


@needs("g++")
def test_contestants_keep_their_verdicts_and_scores(bundle, problem):
    keep_only(problem, EARNINGS[problem], CASES[problem])
    expected = {Path(file).stem: result for file, result in EARNINGS[problem].items()}
    assert kept(problem) == expected

    case = next(Path("outlega/data").glob("**/1-*.in"))
    validator = built_from_links(Path("outlega/input_validators/validator"))
    assert subprocess.run(validator, input=case.read_bytes()).returncode == 42
    for program in Path("outlega/output_validators").glob("*"):
        call = [*built_from_links(program), case, case.with_suffix(".ans"), "./"]
        assert subprocess.run(call, input=b"?", capture_output=True).returncode == 43


def own_name(ref):
    """Less the folder and the number that a package gives a case."""
    return Path(ref.name).name.partition("-")[2]


def deciding_cases(tests, result):
    """A group is all or nothing, so a failure decides it, or else any of its cases."""
    failed = {ref.name for ref, case in result.cases if case.verdict is not Verdict.AC}
    chosen = {ref.group: ref for ref in reversed(tests.refs())}
    chosen |= {ref.group: ref for ref in tests.refs() if own_name(ref) in failed}
    return tests.filtered(lambda ref: ref in chosen.values())


def assert_keeps_its_result(session, package, before):
    """The accepted C++ solution runs every case, and any other one of each group."""
    file = Path(before.submission.name).name
    (submission,) = [
        found for found in package.submissions if Path(found.name).name == file
    ]
    tests = package.tests
    if not (before.verdict is Verdict.AC and file.endswith(".cpp")):
        tests = deciding_cases(tests, before)
    judged = judge_submissions(session, package, tests, [submission], StopRule())
    (after,) = judged.submission_results
    assert earned(after.verdict, after.score) == earned(before.verdict, before.score)
    assert describe_miss(submission.expectation, after, whole=True) == ""


@pytest.mark.long
def test_every_case_is_exported_and_every_contestant_keeps_its_result(problem):
    with Session(Options(config=str(ROOT))) as session:
        runs = run_for_export(session, session.loader.load(problem))
        count = len(runs.submission_results) + len(runs.skipped)
        assert count == len(runs.problem.submissions) > 5
        for version in VERSIONS:
            package = session.loader.load(str(export_runs(session, runs, version)))
            written = {
                own_name(ref): package.tests.cases[ref.case].input.path
                for ref in package.tests.refs()
            }
            for name, paths in runs.case_files.items():
                assert filecmp.cmp(paths.input, written[name], shallow=False)
            for result in runs.submission_results:
                assert_keeps_its_result(session, package, result)


@needs_proc
def test_an_exported_kit_interactor_still_starts_as_a_warm_fork():
    """A new Python for each case would make such a package five times as slow."""
    interactive(
        """
        from harness.kit import Jury
        jury = Jury()
        is_fork = b"launcher" in open("/proc/self/cmdline", "rb").read()
        jury.accept(f"fork: {is_fork}")
        """
    )
    write(".", {"contestant/p/accepted/quiet.py": ""})
    assert judge("export", "p", "package").status == 0
    assert judge("run", "./package").case["message"] == "fork: True"

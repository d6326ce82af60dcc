"""Every bundled contestant gets the same verdict and score on both exports of its problem."""

import filecmp
import subprocess
from pathlib import Path

import pytest

from harness.export import survey
from harness.export.package import write
from harness.judging.options import Options
from harness.judging.schedule import judge
from harness.judging.session import Session
from harness.judging.tally import StopRule
from harness.model.verdict import Verdict
from harness.rules.expectations import unexpected
from tests.support import ROOT
from tests.support.exports import built_from_links


def earned(submission_result):
    return submission_result.verdict.kattis, round(submission_result.score, 6)


def own_name(ref):
    """Less the folder and the number that a package gives a case."""
    return Path(ref.name).name.partition("-")[2]


def deciding(tests, submission_result):
    """A bundled group is all or nothing, so its first failure decides it. In one that is passed, any case does."""
    failed = {
        ref.name
        for ref, result in submission_result.cases
        if result.verdict is not Verdict.AC
    }
    chosen = {ref.group: ref for ref in reversed(tests.refs())}
    chosen |= {ref.group: ref for ref in tests.refs() if own_name(ref) in failed}
    return tests.keeping(lambda ref: ref in chosen.values())


@pytest.mark.parametrize("name", ["colorgraph", "fix_the_matrix", "tile_game"])
def test_every_contestant_keeps_its_verdict_and_score(name):
    """It goes beneath the command, to judge the problem once for both exports.

    On a package, the accepted C++ solution runs every case, and each other contestant one case of each group.
    """
    with Session(Options(config=str(ROOT))) as session:
        surveyed = survey(session, session.loader.load(name))
        before = {
            Path(submission_result.submission.name).name: submission_result
            for submission_result in surveyed.submission_results
        }
        assert (
            len(before) + len(surveyed.skipped) == len(surveyed.problem.submissions) > 5
        )
        for version in ("legacy", "2025-09"):
            write(session, surveyed, f"{Path.cwd()}/{version}", version)
            package = session.loader.load(f"./{version}")
            written = {
                own_name(ref): package.tests.cases[ref.case].input.path
                for ref in package.tests.refs()
            }
            assert all(
                filecmp.cmp(each.input, written[case], shallow=False)
                for case, each in surveyed.ready.items()
            )
            submissions = {Path(each.name).name: each for each in package.submissions}
            for file, submission_result in before.items():
                is_quick = submission_result.verdict is Verdict.AC and file.endswith(
                    ".cpp"
                )
                tests = (
                    package.tests
                    if is_quick
                    else deciding(package.tests, submission_result)
                )
                (after,) = judge(
                    session, package, tests, [submissions[file]], StopRule()
                ).submission_results
                assert earned(after) == earned(submission_result), (version, file)
                assert not unexpected(
                    submissions[file].expectation, after, whole=True
                ), (version, file)
    case, validator = (
        next(Path("legacy/data/sample").glob("*.in")),
        Path("legacy/input_validators/validator"),
    )
    assert (
        subprocess.run(built_from_links(validator), input=case.read_bytes()).returncode
        == 42
    )
    for program in Path("legacy/output_validators").glob("*"):
        call = [*built_from_links(program), case, case.with_suffix(".ans"), "./"]
        assert subprocess.run(call, input=b"?", capture_output=True).returncode == 43

"""Tells a final score from one that judging left short."""

from harness.model.results import Standings, Trial
from harness.model.verdict import Verdict
from harness.rules.scoring import stakes


def is_lower_bound(standings: Standings, trial: Trial) -> bool:
    """Whether some case did not run that could still have counted. The rest of a lost group could not."""
    tests = standings.problem.tests
    if trial.score is None or not trial.cases or len(trial.cases) == len(cases := tests.refs()):
        return False
    at_stake = stakes(tests.root)
    failed = {case.group for case, result in trial.cases if result.verdict is not Verdict.AC}
    lost = {group.name for name in failed & at_stake.keys() for group in at_stake[name].groups()}
    ran = {case.name for case, _ in trial.cases}
    return any(case.name not in ran and case.group not in lost for case in cases)

"""Works out how a solution did in each subtask, for every report to show."""

from collections.abc import Iterable

from harness.model.problem import Problem
from harness.model.results import CaseResult, GroupScore, SubmissionResult
from harness.model.test_set import CaseRef, Group, Points
from harness.model.verdict import Verdict
from harness.records import NamedTuple
from harness.reports import wording


class GroupRow(NamedTuple):
    """How a solution did in one group, in words."""

    name: str
    verdict: str  # "" while cases remain and none has failed
    score: str
    passed: str  # as "3/5"
    cause: str  # set if it is another group that costs this one its points


class CaseResultIndex:
    """Finds a solution's result on a case, as it counts in the case's group."""

    def __init__(self, result: SubmissionResult) -> None:
        self._by_name: dict[str, CaseResult] = {}
        self._by_group_and_name: dict[tuple[str, str], CaseResult] = {}
        for case, case_result in result.cases:
            self._by_name[case.name] = case_result
            self._by_group_and_name[case.group, case.name] = case_result

    def get(self, case: CaseRef) -> CaseResult | None:
        """Returns the result in the case's group, else in another, else None."""
        in_any_group = self._by_name.get(case.name)
        return self._by_group_and_name.get((case.group, case.name), in_any_group)


def group_rows(problem: Problem, result: SubmissionResult) -> list[GroupRow]:
    """Returns a row for each subtask that has been scored."""
    scores = {score.name: score for score in result.groups}
    index = CaseResultIndex(result)
    first_groups = {case.name: case.group for case in problem.tests.distinct_refs()}

    rows = []
    for group in subtasks(problem.tests.root):
        score = scores.get(group.name)
        if score is None:
            continue
        cases = list(group.refs())
        results_by_case = {}
        for case in cases:
            case_result = index.get(case)
            if case_result:
                results_by_case[case.name] = case_result
        case_results = list(results_by_case.values())
        row = GroupRow(
            name=group.name,
            verdict=_group_verdict(case_results, len(cases)),
            score=_score_text(problem, score, case_results),
            passed=f"{_count_passed(case_results)}/{len(cases)}",
            cause=_cause_of_loss(group, score, results_by_case, first_groups),
        )
        rows.append(row)
    return rows


def subtasks(root: Group) -> list[Group]:
    """Returns the groups that a contestant knows of.

    Deeper groups are left out: what they pass up may be a query count, and not points.
    """
    found = []
    for group in _subgroups(root):
        if group.name == "sample":
            found.append(group)
        else:
            found += _subtasks_in(group)
    return found


def _subtasks_in(group: Group) -> list[Group]:
    subgroups = _subgroups(group)
    has_own_cases = any(isinstance(member, CaseRef) for member in group.members)
    if has_own_cases or not subgroups:
        return [group, *subgroups]
    if len(subgroups) == 1 and _adds_up_scores(subgroups[0]):
        return _subtasks_in(subgroups[0])
    return subgroups


def _subgroups(group: Group) -> list[Group]:
    return [member for member in group.members if isinstance(member, Group)]


def _adds_up_scores(group: Group) -> bool:
    rules = group.scoring
    if isinstance(rules, Points):
        return rules.mode == "sum"
    return not rules.custom and {"min", "max", "avg"}.isdisjoint(rules.flags)


def _group_verdict(results: list[CaseResult], case_count: int) -> str:
    for result in results:
        if result.verdict is not Verdict.AC:
            return result.verdict
    if len(results) < case_count:
        return ""
    verdicts = {wording.case_verdict(result) for result in results}
    if wording.RAN in verdicts:
        return wording.RAN
    if wording.PARTIAL in verdicts:
        return wording.PARTIAL
    return Verdict.AC


def _score_text(problem: Problem, score: GroupScore, results: list[CaseResult]) -> str:
    if not problem.scoring.scored:
        return ""
    if any(result.verdict is Verdict.JE for result in results):
        return wording.score_text(None, score.maximum)
    return wording.score_text(score.score, score.maximum)


def _count_passed(results: Iterable[CaseResult]) -> int:
    return sum(
        result.verdict is Verdict.AC and not result.unchecked for result in results
    )


def _cause_of_loss(
    group: Group,
    score: GroupScore,
    results_by_case: dict[str, CaseResult],
    first_groups: dict[str, str],
) -> str:
    """Names the other group that costs this one its points, if there is one."""
    if score.blocked_by:
        return f"needs {' and '.join(score.blocked_by)}, which failed"
    failed = [
        name
        for name, result in results_by_case.items()
        if result.verdict is not Verdict.AC
    ]
    if not failed or score.score:
        return ""
    owner = first_groups[failed[0]]
    if any(own.name == owner for own in group.groups()):
        return ""
    return f"fails {failed[0]}, a case of {owner}"

"""Scores a tree of groups from the results of its cases.

A group is scored by `Points` or, in a legacy Kattis package, by `LegacyGrading`. Within
this module a case's score is a `GroupScore` too, so that a group's members are alike.
"""

import math
import sys
from collections.abc import Callable, Mapping, Sequence

from harness.errors import JudgeError
from harness.model.results import ROUNDING, CaseResult, GroupScore
from harness.model.test_set import CaseRef, Group, LegacyGrading, Points
from harness.model.verdict import Verdict
from harness.text import number

Graded = tuple[Verdict, float]  # a verdict and a score, as a grader reads and gives
# A package's own grader: from its members' results and its flags to a group's result.
CustomGrader = Callable[[Sequence[Graded], Sequence[str]], Graded]

_REPORTED_DECIMALS = 9
_WORST_FIRST = (
    Verdict.JE,
    Verdict.RE,
    Verdict.MLE,
    Verdict.TLE,
    Verdict.ILE,
    Verdict.OLE,
    Verdict.WA,
)
# The flags of Kattis's default grader. The first mode of each kind is the default.
_SCORE_MODES: dict[str, Callable[[Sequence[float]], float]] = {
    "sum": math.fsum,
    "avg": lambda scores: math.fsum(scores) / len(scores),
    "min": min,
    "max": max,
}
_VERDICT_MODES = ("worst_error", "no_errors", "first_error", "always_accept")
_FORGIVING_FLAGS = {"always_accept", "accept_if_any_accepted"}
GRADER_FLAGS = (
    *_SCORE_MODES,
    *_VERDICT_MODES,
    "ignore_sample",
    "accept_if_any_accepted",
)


def score_groups(
    root: Group,
    results: Mapping[str, CaseResult],
    custom: CustomGrader,
    whole: bool = True,
) -> list[GroupScore]:
    """Returns the score of every group that holds a case, each after its members'.

    `results` are by the names that the groups use, and a case with none counts as
    failed. `whole` says that no case was left out of the tree by a selection.
    Raises JudgeError for a score that is out of range.
    """
    scorer = _TreeScorer(root, results, custom, whole)
    scorer.score(root, blocked=False, blocked_by=())
    # They are rounded only now, since the errors of rounded parts would add up.
    return [_rounded_group(score) for score in scorer.scores]


class _TreeScorer:
    """Scores groups in order, and keeps what a later group may require of them."""

    def __init__(
        self,
        root: Group,
        results: Mapping[str, CaseResult],
        custom_grader: CustomGrader,
        is_whole: bool,
    ) -> None:
        self.scores: list[GroupScore] = []
        self._root = root
        self._results = results
        self._custom_grader = custom_grader
        self._is_whole = is_whole
        # The groups that were not passed. One that misses a requirement is among them,
        # which makes requirements transitive.
        self._failed: set[str] = set()
        # Those of them that a case which ran has failed, or that require such a one.
        # Only they are named as the cause of another's zero.
        self._blamable: set[str] = set()
        # The cases that did not run, and the groups whose scores rest on such cases.
        self._incomplete = {ref.name for ref in root.refs() if ref.name not in results}
        # The least share that a case earns in each group, or in one that it requires.
        self._least_share: dict[str, float] = {}

    def score(
        self, group: Group, blocked: bool, blocked_by: tuple[str, ...]
    ) -> GroupScore | None:
        """Scores a group and those below it. One with no case has no score.

        `blocked` says that a group above it has missed a requirement, and `blocked_by`
        names the groups to blame for that.
        """
        for name in _required_groups(group):
            falls_short = self._fails_on_partial_score(group, required=name)
            if falls_short or name in self._failed:
                blocked = True
            if (falls_short or name in self._blamable) and name not in blocked_by:
                blocked_by = (*blocked_by, name)

        members = []
        for member in group.members:
            if isinstance(member, CaseRef):
                result = self._results.get(member.name)
                members.append(_score_case(member, group, result))
                continue
            subgroup = self.score(member, blocked, blocked_by)
            if subgroup:
                members.append(subgroup)
        members = self._capped_by_requirements(group, members)
        self._record_failure(group, members, blocked, blocked_by)
        if not members and group is not self._root:
            return None

        score = self._combine(group, members)._replace(blocked_by=blocked_by)
        if blocked:
            score = score._replace(score=0)
        self.scores.append(score)
        return score

    def _fails_on_partial_score(self, group: Group, required: str) -> bool:
        is_partial = self._least_share.get(required, 1) < 1
        return is_partial and _partial_requirement(group) == "fails"

    def _capped_by_requirements(
        self, group: Group, members: list[GroupScore]
    ) -> list[GroupScore]:
        """Records the group's least share, and caps its members if its rules say so."""
        required = [self._least_share.get(name, 1) for name in _required_groups(group)]
        cap = min(required, default=1)
        self._least_share[group.name] = min([cap, *self._reported_shares(group)])
        if _partial_requirement(group) != "caps":
            return members
        return [_capped(member, cap) for member in members]

    def _reported_shares(self, group: Group) -> list[float]:
        """Returns the shares of those of its own cases that the jury gave a score."""
        return [
            with_points(case, group, result).share
            for case, result in self._own_results(group)
            if result.score is not None or result.fraction is not None
        ]

    def _own_results(self, group: Group) -> list[tuple[CaseRef, CaseResult]]:
        return [
            (member, self._results[member.name])
            for member in group.members
            if isinstance(member, CaseRef) and member.name in self._results
        ]

    def _record_failure(
        self,
        group: Group,
        members: list[GroupScore],
        blocked: bool,
        blocked_by: tuple[str, ...],
    ) -> None:
        subgroups = {inner.name for inner in group.members if isinstance(inner, Group)}
        has_failed_member = _first_error(members) is not Verdict.AC
        if blocked or has_failed_member or subgroups & self._failed:
            self._failed.add(group.name)
        has_failed_run = any(
            result.verdict is not Verdict.AC for _, result in self._own_results(group)
        )
        if blocked_by or has_failed_run or subgroups & self._blamable:
            self._blamable.add(group.name)

    def _combine(self, group: Group, members: list[GroupScore]) -> GroupScore:
        rules = group.scoring
        if isinstance(rules, Points):
            return _combine_by_points(group.name, rules, members)
        score = _combine_by_grader(group.name, rules, members, self._custom_grader)
        lowest = rules.lowest
        graded = {member.name for member in _given_to_grader(rules, members)}
        if not self._is_whole or graded & self._incomplete:
            self._incomplete.add(group.name)
        if group.name in self._incomplete:
            lowest = -math.inf  # it may be under its range through no fault of the jury
        _check_range(score, lowest, rules.highest)
        return score


def _required_groups(group: Group) -> tuple[str, ...]:
    if isinstance(group.scoring, Points):
        return group.scoring.requires
    return ()


def _partial_requirement(group: Group) -> str:
    if isinstance(group.scoring, Points):
        return group.scoring.partial_requirement
    return "passes"


def _capped(member: GroupScore, share: float) -> GroupScore:
    if member.maximum is None:
        return member
    return member._replace(score=min(member.score, share * member.maximum))


def _first_error(members: Sequence[GroupScore]) -> Verdict:
    for member in members:
        if member.verdict is not Verdict.AC:
            return member.verdict
    return Verdict.AC


def _score_case(case: CaseRef, group: Group, result: CaseResult | None) -> GroupScore:
    """Returns what a case earns in a group. `result` is None if it did not run."""
    rules = group.scoring
    if isinstance(rules, LegacyGrading):
        return _score_legacy_case(case, rules, result)
    maximum = rules.per_case if case.points is None else case.points
    if result is None:
        return GroupScore(case.name, Verdict.WA, 0, maximum)
    score = maximum or 0
    if result.verdict is not Verdict.AC:
        score = 0
    elif result.score is not None and case.points != 0:
        score = result.score
    elif result.fraction is not None:
        score *= result.fraction
    return GroupScore(case.name, result.verdict, score, maximum)


def _score_legacy_case(
    case: CaseRef, rules: LegacyGrading, result: CaseResult | None
) -> GroupScore:
    # Only the group's range bounds a score that the validator gives.
    maximum = None if rules.needs_score else rules.accept_score
    if result is None:
        return GroupScore(case.name, Verdict.WA, 0, maximum)
    if result.verdict is not Verdict.AC:
        return GroupScore(case.name, result.verdict, rules.reject_score, maximum)
    if result.score is None:
        return GroupScore(case.name, Verdict.AC, rules.accept_score, maximum)
    return GroupScore(case.name, Verdict.AC, result.score, maximum=None)


def _combine_by_points(
    name: str, rules: Points, members: Sequence[GroupScore]
) -> GroupScore:
    verdict = _first_error(members)
    full_score = rules.maximum or 0
    if rules.mode == "pass-fail":
        score = full_score if verdict is Verdict.AC else 0
        return GroupScore(name, verdict, score, rules.maximum)
    if rules.mode == "product":
        shares = [_share_of(member) for member in members] or [0]
        return GroupScore(name, verdict, full_score * math.prod(shares), rules.maximum)

    combine = _SCORE_MODES[rules.mode]
    score = combine([member.score for member in members] or [0])
    stated_maximum = _or_infinity(rules.maximum)
    if score > stated_maximum + ROUNDING:
        raise JudgeError(
            f"group {name} scored {number(score)}, above its maximum of "
            f"{number(stated_maximum)}"
        )
    reachable = combine([_or_infinity(member.maximum) for member in members] or [0])
    return GroupScore(name, verdict, score, _if_finite(min(reachable, stated_maximum)))


def _share_of(member: GroupScore) -> float:
    if not member.maximum:
        return 0
    return member.score / member.maximum


def _or_infinity(maximum: float | None) -> float:
    return math.inf if maximum is None else maximum


def _if_finite(maximum: float) -> float | None:
    return maximum if maximum < math.inf else None


def _combine_by_grader(
    name: str,
    rules: LegacyGrading,
    members: Sequence[GroupScore],
    custom_grader: CustomGrader,
) -> GroupScore:
    is_root = not name
    graded = _given_to_grader(rules, members)
    maximum = _if_finite(rules.highest)
    if not graded:
        return GroupScore(name, Verdict.AC, 0, maximum)
    if any(member.verdict is Verdict.JE for member in graded):
        return GroupScore(name, Verdict.JE, 0, maximum)

    if rules.custom:
        results = [(member.verdict, member.score) for member in graded]
        verdict, score = custom_grader(results, rules.flags)
    else:
        if is_root and "ignore_sample" in rules.flags:
            graded = graded[-1:]
            members = members[-1:]
        combine = _SCORE_MODES[_score_mode(rules)]
        verdict = _default_graders_verdict(graded, rules.flags)
        score = combine([member.score for member in graded])
        maxima = [member.maximum for member in members if member.maximum is not None]
        if maximum is None and len(maxima) == len(members):
            maximum = combine(maxima)
    if is_root and verdict is not Verdict.AC:
        score = 0
    return GroupScore(name, verdict, score, maximum)


def _given_to_grader(
    rules: LegacyGrading, members: Sequence[GroupScore]
) -> Sequence[GroupScore]:
    """Returns the members that count: all, or those up to the first rejected one."""
    if rules.stop_on_reject:
        for index, member in enumerate(members):
            if member.verdict is not Verdict.AC:
                return members[: index + 1]
    return members


def _default_graders_verdict(
    members: Sequence[GroupScore], flags: Sequence[str]
) -> Verdict:
    verdicts = {member.verdict for member in members}
    mode = _chosen_mode(flags, _VERDICT_MODES)
    if mode == "always_accept":
        return Verdict.AC
    if "accept_if_any_accepted" in flags and Verdict.AC in verdicts:
        return Verdict.AC
    if mode == "first_error":
        return _first_error(members)
    for verdict in _WORST_FIRST:
        if verdict in verdicts:
            return verdict
    return Verdict.AC


def _score_mode(rules: LegacyGrading) -> str:
    return _chosen_mode(rules.flags, tuple(_SCORE_MODES))


def _chosen_mode(flags: Sequence[str], modes: Sequence[str]) -> str:
    """Returns the last of the modes that the flags name, or else the default."""
    for flag in reversed(flags):
        if flag in modes:
            return flag
    return modes[0]


def _check_range(group: GroupScore, lowest: float, highest: float) -> None:
    if group.verdict is not Verdict.AC:
        return
    if lowest - ROUNDING <= group.score <= highest + ROUNDING:
        return
    fault = f"below its range, which ends at {number(lowest)}"
    if group.score > highest:
        fault = f"above its range, which ends at {number(highest)}"
    raise JudgeError(
        f"group {group.name or 'data'} scored {number(group.score)}, {fault}"
    )


def with_points(
    case: CaseRef, group: Group, result: CaseResult, minimise: bool = False
) -> CaseResult:
    """Fills in what a case earns in a group, if its cases have points of their own."""
    rules = group.scoring
    if result.verdict is Verdict.JE:
        return result
    if isinstance(rules, Points) and rules.mode == "pass-fail":
        return result
    earned = _score_case(case, group, result)
    maximum = earned.maximum
    if maximum is None and not minimise:
        maximum = _maximum_from_range(group)
    if maximum is not None:
        maximum = _without_noise(maximum)
    return result._replace(points=_without_noise(earned.score), max_points=maximum)


def _maximum_from_range(group: Group) -> float | None:
    """Unless scores are added up, one case could earn all that a legacy group can."""
    rules = group.scoring
    if not isinstance(rules, LegacyGrading) or rules.custom:
        return None
    if len(group.members) == 1 or _score_mode(rules) != "sum":
        return _if_finite(rules.highest)
    return None


def rounded(score: float) -> float:
    """Returns a score as it is reported. Nothing may be computed from the result."""
    return round(_without_noise(score), _REPORTED_DECIMALS)


def _rounded_group(group: GroupScore) -> GroupScore:
    group = group._replace(score=rounded(group.score))
    if group.maximum is None:
        return group
    return group._replace(maximum=rounded(group.maximum))


def _without_noise(score: float) -> float:
    """Drops the last digits, which binary arithmetic gets wrong: 0.1 * 3 is 0.3."""
    if score % 1 == 0:
        return score
    return float(f"{score:.{sys.float_info.dig}g}")


def groups_lost_on_failure(root: Group) -> dict[str, Group]:
    """Maps a group's name to the largest group that one failed case of it loses.

    Nothing later in that group counts, so its other cases need not run. A group whose
    later cases still count after a failure is left out.
    """
    lost_by_name: dict[str, Group] = {}

    def visit(group: Group, lost_with_parent: Group | None) -> None:
        lost = None
        if _stops_at_failure(group):
            lost = group
            if lost_with_parent and _failure_reaches_parent(group):
                lost = lost_with_parent
            lost_by_name[group.name] = lost
        for member in group.members:
            if isinstance(member, Group):
                visit(member, lost)

    visit(root, None)
    return lost_by_name


def _stops_at_failure(group: Group) -> bool:
    if isinstance(group.scoring, Points):
        return group.scoring.mode != "sum"
    return group.scoring.stop_on_reject


def _failure_reaches_parent(group: Group) -> bool:
    if isinstance(group.scoring, Points):
        return True
    return not group.scoring.custom and _FORGIVING_FLAGS.isdisjoint(group.scoring.flags)


def score_fault(result: CaseResult, scoring: Points | LegacyGrading) -> str:
    """Says how the score that a jury program reported breaks a group's rules, or ""."""
    if result.fraction is not None and not 0 <= result.fraction <= 1:
        return f"reported the multiplier {result.fraction}, outside 0 to 1"
    if isinstance(scoring, Points):
        return _points_fault(result, scoring)
    if scoring.needs_score and result.verdict is Verdict.AC and result.score is None:
        return "wrote no score.txt, which 'validation: custom score' calls for"
    return ""


def _points_fault(result: CaseResult, rules: Points) -> str:
    is_worthless = rules.maximum == 0 or rules.per_case == 0
    if is_worthless or result.verdict is Verdict.JE:
        return ""
    score = result.score
    is_accepted = result.verdict is Verdict.AC
    if score is not None and result.fraction is not None:
        return "reported both a score and a multiplier"
    if score is not None or result.fraction is not None:
        if not is_accepted:
            return "reported a score for an output that it rejected"
        if rules.mode == "pass-fail":
            return "reported a score in a pass-fail group"
    if score is None:
        if is_accepted and rules.mode != "pass-fail" and rules.per_case is None:
            return "wrote no score.txt in a group without a maximum score"
    elif not 0 <= score <= _or_infinity(rules.per_case) + ROUNDING:
        return f"reported the score {score}, outside the case's range"
    return ""

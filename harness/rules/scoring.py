"""Scores a tree of groups from the results of its cases."""

import math
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence

from harness.errors import JudgeError
from harness.model.results import ROUNDING, CaseResult, GroupScore
from harness.model.test_set import CaseRef, Group, LegacyGrading, Points
from harness.model.verdict import Verdict
from harness.text import number

Rules = Points | LegacyGrading
Graded = tuple[Verdict, float]
CustomGrader = Callable[[Sequence[Graded], Sequence[str]], Graded]

_DECIMALS = 9
_WORST_FIRST = (
    Verdict.JE,
    Verdict.RE,
    Verdict.MLE,
    Verdict.TLE,
    Verdict.ILE,
    Verdict.OLE,
    Verdict.WA,
)
_SCORE_MODES: dict[str, Callable[[Sequence[float]], float]] = {
    "sum": math.fsum,
    "avg": lambda scores: math.fsum(scores) / len(scores),
    "min": min,
    "max": max,
}
_VERDICT_MODES = ("worst_error", "no_errors", "first_error", "always_accept")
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
    """The score of every group that holds a case, each after those of its members.

    `results` are by the names that the groups use, and `whole` says that the tree is no selection.
    Raises JudgeError for a score out of range.
    """
    scores: list[GroupScore] = []
    # A group that misses a requirement counts as failed too, which makes requirements transitive.
    failed: set[str] = set()
    # Those that a case which ran has failed, or that need such a one: only they can be blamed.
    lost: set[str] = set()
    # A score that rests on cases that did not run may be under its range through no fault of the jury.
    unsettled: set[str] = {
        case.name for case in root.refs() if case.name not in results
    }
    # The least share that a case earns in each group, or in one that it requires.
    least: dict[str, float] = {}

    def visit(
        group: Group, blocked: bool, blamed: tuple[str, ...]
    ) -> GroupScore | None:
        scoring = group.scoring
        requires = scoring.requires if isinstance(scoring, Points) else ()
        if_partial = (
            scoring.partial_requirement if isinstance(scoring, Points) else "passes"
        )
        short = [
            name
            for name in requires
            if if_partial == "fails" and least.get(name, 1) < 1
        ]
        blocked = blocked or bool(short) or not failed.isdisjoint(requires)
        blamed = tuple(
            dict.fromkeys(
                (*blamed, *(name for name in requires if name in lost or name in short))
            )
        )
        every = [
            visit(m, blocked, blamed)
            if isinstance(m, Group)
            else _of_case(m, group, results)
            for m in group.members
        ]
        members = [member for member in every if member]
        cap = min((least.get(name, 1) for name in requires), default=1)
        least[group.name] = min([cap, *_shares(group, results)])
        if if_partial == "caps":
            members = [
                m
                if m.maximum is None
                else m._replace(score=min(m.score, cap * m.maximum))
                for m in members
            ]
        inner = [member.name for member in group.members if isinstance(member, Group)]
        if (
            blocked
            or _first_error(members) is not Verdict.AC
            or not failed.isdisjoint(inner)
        ):
            failed.add(group.name)
        ran = (
            results[m.name]
            for m in group.members
            if isinstance(m, CaseRef) and m.name in results
        )
        if (
            blamed
            or not lost.isdisjoint(inner)
            or any(result.verdict is not Verdict.AC for result in ran)
        ):
            lost.add(group.name)
        if not members and group is not root:
            return None
        if isinstance(scoring, Points):
            score = _by_points(group.name, scoring, members)
        else:
            score = _by_grading(group.name, scoring, members, custom)
            if not whole or any(
                member.name in unsettled for member in _graded(scoring, members)
            ):
                unsettled.add(group.name)
            _check_range(
                score,
                -math.inf if group.name in unsettled else scoring.lowest,
                scoring.highest,
            )
        scores.append(
            score._replace(score=0 if blocked else score.score, blocked_by=blamed)
        )
        return scores[-1]

    visit(root, blocked=False, blamed=())
    # Only now, since the errors of rounded parts would add up in their total.
    return [_rounded_group(score) for score in scores]


def _rounded_group(group: GroupScore) -> GroupScore:
    maximum = None if group.maximum is None else rounded(group.maximum)
    return group._replace(score=rounded(group.score), maximum=maximum)


def rounded(score: float) -> float:
    """A score as it is reported. Nothing may be computed from the result."""
    return round(_without_noise(score), _DECIMALS)


def _without_noise(score: float) -> float:
    """Drops the last digits, which binary arithmetic gets wrong: 0.1 * 3 is 0.3."""
    if score % 1 == 0:
        return score
    return float(f"{score:.{sys.float_info.dig}g}")


def _shares(group: Group, results: Mapping[str, CaseResult]) -> Iterator[float]:
    """Of its own cases that were given a score."""
    for case in group.members:
        result = results.get(case.name) if isinstance(case, CaseRef) else None
        if (
            isinstance(case, CaseRef)
            and result
            and (result.score is not None or result.fraction is not None)
        ):
            yield with_points(case, group, result).share


def _of_case(
    case: CaseRef, group: Group, results: Mapping[str, CaseResult]
) -> GroupScore:
    ran, scoring = case.name in results, group.scoring
    result = results[case.name] if ran else CaseResult(Verdict.WA)
    accepted = result.verdict is Verdict.AC
    if isinstance(scoring, LegacyGrading):
        reported = result.score if accepted else None
        default = (
            scoring.accept_score if accepted else scoring.reject_score if ran else 0
        )
        # Only the group's range bounds a score that the validator gives.
        maximum = (
            scoring.accept_score
            if reported is None and not scoring.needs_score
            else None
        )
        return GroupScore(
            case.name,
            result.verdict,
            default if reported is None else reported,
            maximum,
        )
    most = scoring.per_case if case.points is None else case.points
    earned = (most or 0) * (1 if result.fraction is None else result.fraction)
    score = earned if result.score is None or case.points == 0 else result.score
    return GroupScore(case.name, result.verdict, score if accepted else 0, most)


def with_points(
    case: CaseRef, group: Group, result: CaseResult, minimise: bool = False
) -> CaseResult:
    """Says what a case earns in its group, unless the group's cases have no points of their own."""
    scoring = group.scoring
    if result.verdict is Verdict.JE or (
        isinstance(scoring, Points) and scoring.mode == "pass-fail"
    ):
        return result
    earned = _of_case(case, group, {case.name: result})
    most = earned.maximum
    if (
        most is None
        and isinstance(scoring, LegacyGrading)
        and not scoring.custom
        and not minimise
    ):
        # Unless the scores are added up, one case could earn all that the group can.
        alone = (
            len(group.members) == 1
            or _last(scoring.flags, tuple(_SCORE_MODES)) != "sum"
        )
        most = scoring.highest if alone and scoring.highest < math.inf else None
    return result._replace(
        points=_without_noise(earned.score), max_points=most and _without_noise(most)
    )


def _first_error(members: Sequence[GroupScore]) -> Verdict:
    return next((m.verdict for m in members if m.verdict is not Verdict.AC), Verdict.AC)


def _by_points(name: str, points: Points, members: Sequence[GroupScore]) -> GroupScore:
    verdict, maximum = _first_error(members), points.maximum
    if points.mode == "pass-fail":
        return GroupScore(
            name, verdict, (maximum or 0) if verdict is Verdict.AC else 0, maximum
        )
    if points.mode == "product":
        shares = (m.score / m.maximum if m.maximum else 0 for m in members)
        return GroupScore(
            name, verdict, (maximum or 0) * math.prod(shares) if members else 0, maximum
        )
    combine = _SCORE_MODES[points.mode]
    score = combine([m.score for m in members] or [0])
    if maximum is not None and score > maximum + ROUNDING:
        raise JudgeError(
            f"group {name} scored {number(score)}, above its maximum of {number(maximum)}"
        )
    reachable = combine(
        [math.inf if m.maximum is None else m.maximum for m in members] or [0]
    )
    reachable = min(reachable, math.inf if maximum is None else maximum)
    return GroupScore(name, verdict, score, reachable if reachable < math.inf else None)


def _graded(
    grading: LegacyGrading, members: Sequence[GroupScore]
) -> Sequence[GroupScore]:
    """The members that the grader is given."""
    failed_at = next(
        (i for i, m in enumerate(members) if m.verdict is not Verdict.AC), len(members)
    )
    return members[: failed_at + 1] if grading.stop_on_reject else members


def _check_range(group: GroupScore, lowest: float, highest: float) -> None:
    if (
        group.verdict is Verdict.AC
        and not lowest - ROUNDING <= group.score <= highest + ROUNDING
    ):
        side, end = ("above", highest) if group.score > highest else ("below", lowest)
        raise JudgeError(
            f"group {group.name or 'data'} scored {number(group.score)}, {side} its range, which ends at {number(end)}"
        )


def _by_grading(
    name: str,
    grading: LegacyGrading,
    members: Sequence[GroupScore],
    custom: CustomGrader,
) -> GroupScore:
    flags, seen = grading.flags, _graded(grading, members)
    maximum = grading.highest if grading.highest < math.inf else None
    if not seen or any(m.verdict is Verdict.JE for m in seen):
        return GroupScore(name, Verdict.JE if seen else Verdict.AC, 0, maximum)
    if grading.custom:
        verdict, score = custom([(m.verdict, m.score) for m in seen], flags)
    else:
        if "ignore_sample" in flags and not name:
            seen, members = seen[-1:], members[-1:]
        combine = _SCORE_MODES[_last(flags, tuple(_SCORE_MODES))]
        verdict, score = _default_verdict(seen, flags), combine([m.score for m in seen])
        if maximum is None and all(m.maximum is not None for m in members):
            maximum = combine([m.maximum or 0 for m in members])
    return GroupScore(
        name, verdict, score if name or verdict is Verdict.AC else 0, maximum
    )


def _last(flags: Sequence[str], modes: Sequence[str]) -> str:
    return next((flag for flag in reversed(flags) if flag in modes), modes[0])


def _default_verdict(members: Sequence[GroupScore], flags: Sequence[str]) -> Verdict:
    verdicts = {m.verdict for m in members}
    mode = _last(flags, _VERDICT_MODES)
    if mode == "always_accept" or (
        "accept_if_any_accepted" in flags and Verdict.AC in verdicts
    ):
        return Verdict.AC
    if mode == "first_error":
        return _first_error(members)
    return next(
        (verdict for verdict in _WORST_FIRST if verdict in verdicts), Verdict.AC
    )


def stakes(root: Group) -> dict[str, Group]:
    """For each group, the largest one in which nothing later counts once a case of the first has failed."""
    found: dict[str, Group] = {}

    def visit(group: Group, outer: Group | None) -> None:
        scoring = group.scoring
        if isinstance(scoring, Points):
            stops, fails_parent = scoring.mode != "sum", True
        else:
            forgiving = scoring.custom or {
                "always_accept",
                "accept_if_any_accepted",
            } & set(scoring.flags)
            stops, fails_parent = scoring.stop_on_reject, not forgiving
        lost = (outer if outer and fails_parent else group) if stops else None
        if lost:
            found[group.name] = lost
        for member in group.members:
            if isinstance(member, Group):
                visit(member, lost)

    visit(root, None)
    return found


def score_fault(result: CaseResult, scoring: Rules) -> str:
    """What is wrong, under the rules of the case's group, with the score that a jury program reported."""
    if result.fraction is not None and not 0 <= result.fraction <= 1:
        return f"reported the multiplier {result.fraction}, outside 0 to 1"
    if isinstance(scoring, LegacyGrading):
        missing = (
            scoring.needs_score
            and result.verdict is Verdict.AC
            and result.score is None
        )
        return (
            "wrote no score.txt, which 'validation: custom score' calls for"
            if missing
            else ""
        )
    if 0 in (scoring.maximum, scoring.per_case) or result.verdict is Verdict.JE:
        return ""
    score, fraction, most = result.score, result.fraction, scoring.per_case
    reported = score is not None or fraction is not None
    faults = (
        (
            score is not None and fraction is not None,
            "reported both a score and a multiplier",
        ),
        (
            reported and result.verdict is not Verdict.AC,
            "reported a score for an output that it rejected",
        ),
        (
            reported and scoring.mode == "pass-fail",
            "reported a score in a pass-fail group",
        ),
        (
            score is not None
            and not 0 <= score <= (math.inf if most is None else most + ROUNDING),
            f"reported the score {score}, outside the case's range",
        ),
        (
            result.verdict is Verdict.AC
            and scoring.mode != "pass-fail"
            and most is None
            and score is None,
            "wrote no score.txt in a group without a maximum score",
        ),
    )
    return next((what for holds, what in faults if holds), "")

"""Flattens a tree of groups into samples and subtasks, the shape that both generations can hold."""

import math
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from harness.export.entries import LEGACY, NotExportable
from harness.model.problem import Problem
from harness.model.test_set import CaseRef, Group, LegacyGrading, Points, TestSet
from harness.rules.scoring import GRADER_FLAGS

Mode = Literal["pass-fail", "min", "sum", "product"]


class WeightedCase(NamedTuple):
    """A case in a subtask."""

    ref: CaseRef
    worth: (
        float | None
    )  # the most that it can earn; None if the jury's score has no bound


class Prerequisite(NamedTuple):
    """Cases that must all be passed."""

    name: str
    refs: tuple[CaseRef, ...]


class ExportSubtask(NamedTuple):
    """In a product, a case counts by its share of its worth. In pass-fail, each is worth the whole."""

    name: str
    mode: Mode
    stakes: tuple[WeightedCase, ...]
    points: float | None
    needs: tuple[Prerequisite, ...] = ()

    @property
    def refs(self) -> tuple[CaseRef, ...]:
        return tuple(stake.ref for stake in self.stakes)


class SubtaskLayout(NamedTuple):
    subtasks: tuple[ExportSubtask, ...]
    by_least: bool = (
        False  # the score is the least of the subtasks' scores, and not their sum
    )
    samples: tuple[CaseRef, ...] = ()  # they are judged first, and score nothing

    @property
    def points(self) -> float | None:
        return most_of(
            "min" if self.by_least else "sum",
            (subtask.points for subtask in self.subtasks),
        )


def most_of(mode: Mode, parts: Iterable[float | None]) -> float | None:
    bounds = [math.inf if part is None else part for part in parts]
    most = math.fsum(bounds) if mode == "sum" else min(bounds)
    return round(most, 9) if most < math.inf else None


def pass_fail(name: str, refs: Iterable[CaseRef], points: float) -> ExportSubtask:
    return ExportSubtask(
        name, "pass-fail", tuple(WeightedCase(ref, points) for ref in refs), points
    )


def subtask_of(
    name: str, mode: Mode, stakes: Iterable[WeightedCase], partial: bool
) -> ExportSubtask:
    """By the least case or the sum. `partial` says that an accepted case may earn less than its worth."""
    stakes = tuple(stakes)
    points = most_of(mode, (stake.worth for stake in stakes))
    if points is not None and (not points or (mode == "min" and not partial)):
        return pass_fail(name, (stake.ref for stake in stakes), points)
    return ExportSubtask(name, mode, stakes, points)


def parts_of(group: Group) -> Iterator[Group | tuple[CaseRef, ...]]:
    """Its groups that hold a case, and the runs of cases between them."""
    for is_group, members in groupby(
        group.members, lambda member: isinstance(member, Group)
    ):
        if is_group:
            yield from (
                member
                for member in members
                if isinstance(member, Group) and any(member.refs())
            )
        else:
            yield tuple(member for member in members if isinstance(member, CaseRef))


def unscored(root: Group) -> SubtaskLayout:
    """Every case must be passed, so the groups only keep their names and their arguments."""
    runs = groupby(root.refs(), lambda ref: ref.group)
    return SubtaskLayout(
        tuple(pass_fail(name or "tests", refs, 0) for name, refs in runs)
    )


def by_points(root: Group, partial: bool) -> SubtaskLayout:
    needs = _needs(root)
    for group in root.groups() if partial else ():
        _require_plain_needs(group, root)

    def leaf(group: Group, refs: tuple[CaseRef, ...]) -> ExportSubtask:
        subtask = _leaf(group, refs, partial)._replace(needs=needs[group.name])
        is_capped = (
            partial
            and _points(group).partial_requirement == "caps"
            and subtask.mode == "min"
        )
        return _with_needs_included(subtask) if is_capped else subtask

    def leaves(group: Group, outer: Mode) -> Iterator[ExportSubtask]:
        """`outer` is how the subtasks' scores are combined."""
        points, parts = _points(group), list(parts_of(group))
        if (
            points.mode == "pass-fail"
            or points.maximum == 0
            or not any(isinstance(part, Group) for part in parts)
        ):
            yield leaf(group, tuple(group.refs()))
            return
        if points.mode == "product" or (points.mode != outer and len(parts) > 1):
            raise NotExportable(
                f"group {group.name} takes the {points.mode} of other groups, beside further ones"
            )
        for part in parts:
            if isinstance(part, Group):
                yield from leaves(part, outer)
            else:
                yield leaf(group, part)

    scoring = [
        part
        for part in parts_of(root)
        if not isinstance(part, Group) or _points(part).maximum != 0
    ]
    top = scoring[0] if len(scoring) == 1 and isinstance(scoring[0], Group) else root
    by_least = _points(top).mode == "min" and any(
        isinstance(part, Group) for part in parts_of(top)
    )
    return SubtaskLayout(
        tuple(leaves(top, "min") if by_least else leaves(root, "sum")), by_least
    )


def _require_plain_needs(group: Group, root: Group) -> None:
    """A package can ask that a group be passed, or count its cases, but not ask for a full score there."""
    points = _points(group)
    if points.partial_requirement == "passes":
        return
    is_flat = all(each in root.members for each in root.groups() if each is not root)
    if not (
        points.partial_requirement == "caps"
        and is_flat
        and (points.mode == "min" or points.maximum == 0)
    ):
        raise NotExportable(
            f"group {group.name} loses points with a partial score in a group that it depends on"
        )


def _with_needs_included(subtask: ExportSubtask) -> ExportSubtask:
    """The least of its own cases, capped at the least of those that it needs, is the least of them all."""
    needed = {
        ref.case: WeightedCase(ref, subtask.points)
        for need in subtask.needs
        for ref in need.refs
    }
    return subtask._replace(stakes=(*needed.values(), *subtask.stakes), needs=())


def _points(group: Group) -> Points:
    assert isinstance(group.scoring, Points)
    return group.scoring


def _leaf(group: Group, refs: tuple[CaseRef, ...], partial: bool) -> ExportSubtask:
    points, name = _points(group), group.name or "tests"
    stakes = tuple(
        WeightedCase(ref, points.per_case if ref.points is None else ref.points)
        for ref in refs
    )
    if (
        points.mode == "pass-fail"
        or points.maximum == 0
        or (points.mode == "product" and not partial)
    ):
        return pass_fail(name, refs, points.maximum or 0)
    if points.mode == "product":
        return ExportSubtask(name, "product", stakes, points.maximum or 0)
    return subtask_of(name, points.mode, stakes, partial)


def _needs(root: Group) -> dict[str, tuple[Prerequisite, ...]]:
    """For each group, all that it needs, directly or through others."""
    found: dict[str, tuple[Prerequisite, ...]] = {}
    to_pass: dict[str, tuple[Prerequisite, ...]] = {}

    def visit(group: Group, outer: tuple[Prerequisite, ...]) -> None:
        required = (
            need for name in _points(group).requires for need in to_pass.get(name, ())
        )
        found[group.name] = tuple(dict.fromkeys((*outer, *required)))
        for member in group.members:
            if isinstance(member, Group):
                visit(member, found[group.name])
        own = [Prerequisite(group.name, refs)] if (refs := tuple(group.refs())) else []
        to_pass[group.name] = (
            *(need for each in group.groups() for need in found[each.name]),
            *own,
        )

    visit(root, ())
    return found


def with_samples(layout: SubtaskLayout, tests: TestSet) -> SubtaskLayout:
    """A sample stays in its subtask as well, if it counts for points there."""
    shown = {ref.case: ref for ref in reversed(tests.refs()) if tests.is_sample(ref)}
    samples = tuple(ref for ref in tests.refs() if shown.get(ref.case) is ref)
    kept = []
    for subtask in layout.subtasks:
        if subtask.points == 0 and not layout.by_least:
            subtask = subtask._replace(
                stakes=tuple(s for s in subtask.stakes if s.ref.case not in shown),
                needs=(),
            )
        kept += [subtask] if subtask.stakes else []
    return layout._replace(subtasks=tuple(kept) or layout.subtasks, samples=samples)


# Says in subtasks what a legacy package's default grader does, where they can say it.

_SCORE_MODES = GRADER_FLAGS[:4]
_VERDICT_MODES = GRADER_FLAGS[4:8]


def by_grading(problem: Problem, partial: bool) -> SubtaskLayout:
    root = problem.tests.root
    if problem.scoring.minimise:
        raise NotExportable("its objective is the lowest score", LEGACY)
    for group in problem.tests.groups():
        if _rules(group).custom:
            raise _refusal(group, "is scored by a custom grader")
        if _rules(group).reject_score or _rules(group).accept_score < 0:
            raise _refusal(
                group,
                "gives points for a rejected case, or takes some for an accepted one",
            )
    parts = [part for part in parts_of(root) if isinstance(part, Group)]
    ignored = parts[:-1] if "ignore_sample" in _rules(root).flags else []
    counted = root._replace(members=tuple(parts[len(ignored) :]))
    # A submission that the top grader rejects scores nothing.
    stoppers = ignored if _rules(root).stop_on_reject else []
    if (
        any(map(_can_score, stoppers))
        and _mode(root, _VERDICT_MODES) == "always_accept"
    ):
        raise _refusal(root, "gives the samples' score to a submission that fails them")
    vital = [
        *(need for group in stoppers for need in _vital(group, alone=False)),
        *_vital(counted),
    ]
    if not problem.scoring.scored:
        if len({ref for need in vital for ref in need.refs}) < len(
            problem.tests.refs()
        ):
            raise _refusal(
                root,
                "accepts a submission that fails a case, although the problem has no scores",
            )
        return unscored(root)
    by_least = _mode(parts[-1]) == "min" and len(list(parts_of(parts[-1]))) > 1
    by_least = by_least and not any(map(_can_score, parts[len(ignored) : -1]))
    subtasks = _leaves(
        parts[-1] if by_least else counted,
        "min" if by_least else "sum",
        tuple(vital),
        partial,
    )
    return SubtaskLayout(tuple(map(_without_idle_needs, subtasks)), by_least)


def _refusal(group: Group, what: str) -> NotExportable:
    return NotExportable(f"group {group.name or 'data'} {what}", LEGACY)


def _rules(group: Group) -> LegacyGrading:
    assert isinstance(group.scoring, LegacyGrading)
    return group.scoring


def _mode(group: Group, modes: tuple[str, ...] = _SCORE_MODES) -> str:
    return next(
        (flag for flag in reversed(_rules(group).flags) if flag in modes), modes[0]
    )


def _can_score(group: Group) -> bool:
    rules = _rules(group)
    worth = rules.highest and (rules.accept_score or rules.needs_score)
    return any(
        _can_score(part) if isinstance(part, Group) else worth
        for part in parts_of(group)
    )


def _forgives(group: Group) -> bool:
    return (
        _mode(group, _VERDICT_MODES) == "always_accept"
        or "accept_if_any_accepted" in _rules(group).flags
    )


def _is_accepted_if_it_scores(group: Group) -> bool:
    if _mode(group, _VERDICT_MODES) == "always_accept" or not _can_score(group):
        return True
    one_decides = _forgives(group) or _mode(group) == "min" or len(group.members) == 1
    return one_decides and all(
        _is_accepted_if_it_scores(m) for m in group.members if isinstance(m, Group)
    )


def _vital(group: Group, alone: bool = True) -> Iterator[Prerequisite]:
    """The cases without which the group is rejected. `alone` says that no points are earned outside it."""
    if _mode(group, _VERDICT_MODES) == "always_accept":
        return
    if _forgives(group) and len(group.members) > 1:
        if not (alone and _is_accepted_if_it_scores(group)):
            raise _refusal(
                group,
                "is accepted if any of its members is, and other points depend on that",
            )
        return
    parts = list(parts_of(group))
    for part in parts:
        others = (each for each in parts if each is not part)
        if isinstance(part, Group):
            yield from _vital(
                part,
                alone
                and all(
                    isinstance(each, Group) and not _can_score(each) for each in others
                ),
            )
        else:
            yield Prerequisite(group.name, part)


def _leaves(
    group: Group, outer: Mode, needs: tuple[Prerequisite, ...], partial: bool
) -> Iterator[ExportSubtask]:
    rules, mode, parts = _rules(group), _mode(group), list(parts_of(group))
    nested = any(isinstance(part, Group) for part in parts)
    if (
        len(group.members) > 1
        and _can_score(group)
        and (mode == "max" or (nested and mode != outer))
    ):
        raise _refusal(group, f"takes the {mode} of its members")
    for part in parts:
        if isinstance(part, Group):
            yield from _leaves(part, outer, needs, partial)
        else:
            yield _leaf_grading(group, part, needs, partial)
        if rules.stop_on_reject and part is not parts[-1] and mode != "min":
            needs += (
                tuple(_vital(part, alone=False))
                if isinstance(part, Group)
                else (Prerequisite(group.name, part),)
            )


def _leaf_grading(
    group: Group,
    refs: tuple[CaseRef, ...],
    needs: tuple[Prerequisite, ...],
    partial: bool,
) -> ExportSubtask:
    rules, mode = _rules(group), _mode(group)
    worth: float | None = rules.accept_score / (len(refs) if mode == "avg" else 1)
    if rules.needs_score and mode == "avg":
        raise _refusal(
            group, "takes the average of the scores that the validator gives"
        )
    if rules.needs_score:
        worth = (
            rules.highest
            if rules.highest < math.inf and (mode == "min" or not rules.highest)
            else None
        )
    subtask = subtask_of(
        group.name,
        "min" if mode == "min" else "sum",
        (WeightedCase(ref, worth) for ref in refs),
        partial,
    )
    needed = {ref for need in needs for ref in need.refs}
    if (
        rules.stop_on_reject
        and subtask.mode == "sum"
        and not needed.issuperset(refs[:-1])
    ):
        raise _refusal(group, "adds up its cases only as far as the first failure")
    return subtask._replace(needs=tuple(dict.fromkeys(needs)))


def _without_idle_needs(subtask: ExportSubtask) -> ExportSubtask:
    own = subtask.refs if subtask.mode != "sum" else ()
    return subtask._replace(
        needs=tuple(
            need for need in subtask.needs if subtask.points != 0 and need.refs != own
        )
    )

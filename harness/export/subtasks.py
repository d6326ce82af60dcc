"""Flattens a tree of groups into samples and subtasks, which both formats can hold.

This module does it for groups that state their points, and `legacy_grading` for those
of a legacy package. Throughout, `partial_scores` says that an accepted case may earn
less than its full points.
"""

import math
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Literal

from harness.export.entries import NotExportable
from harness.model.test_set import CaseRef, Group, Points, TestSet
from harness.records import NamedTuple

ScoreMode = Literal["pass-fail", "min", "sum", "product"]
# A part of a group: one of its subgroups, or the cases that stand between two of them.
GroupPart = Group | tuple[CaseRef, ...]


class WeightedCase(NamedTuple):
    """A case in a subtask."""

    ref: CaseRef
    points: float | None  # the most that it can earn; None if its score has no bound


class Prerequisite(NamedTuple):
    """Cases that must all be passed before a subtask scores anything."""

    name: str
    refs: tuple[CaseRef, ...]


class ExportSubtask(NamedTuple):
    """A group without subgroups.

    In a product, a case counts by the share of its points that it earns. In pass-fail,
    each case has the points of the whole subtask.
    """

    name: str
    mode: ScoreMode
    cases: tuple[WeightedCase, ...]
    points: float | None
    prerequisites: tuple[Prerequisite, ...] = ()

    @property
    def refs(self) -> tuple[CaseRef, ...]:
        """Its cases, without their points."""
        return tuple(case.ref for case in self.cases)


class SubtaskLayout(NamedTuple):
    """A whole test set, as a flat list of subtasks."""

    subtasks: tuple[ExportSubtask, ...]
    mode: Literal["min", "sum"] = "sum"  # how the subtasks' scores are combined
    samples: tuple[CaseRef, ...] = ()  # they are judged first, and score nothing

    @property
    def points(self) -> float | None:
        """The highest possible score, or None if there is no bound."""
        return max_score(self.mode, [subtask.points for subtask in self.subtasks])


def max_score(mode: ScoreMode, parts: Iterable[float | None]) -> float | None:
    """Returns the highest score of a whole, from those of its parts.

    None stands for a score without a bound.
    """
    bounds = [math.inf if part is None else part for part in parts]
    if mode == "sum":
        highest = math.fsum(bounds)
    else:
        highest = min(bounds)
    if highest == math.inf:
        return None
    return round(highest, 9)


def pass_fail_subtask(
    name: str, refs: Iterable[CaseRef], points: float
) -> ExportSubtask:
    """Returns a subtask that earns all its points or none."""
    cases = tuple(WeightedCase(ref, points) for ref in refs)
    return ExportSubtask(name, "pass-fail", cases, points)


def min_or_sum_subtask(
    name: str, mode: ScoreMode, cases: Iterable[WeightedCase], partial_scores: bool
) -> ExportSubtask:
    """Returns a subtask of this mode, or a pass-fail one if that scores the same."""
    cases = tuple(cases)
    points = max_score(mode, [case.points for case in cases])
    is_all_or_nothing = points == 0 or (mode == "min" and not partial_scores)
    if points is not None and is_all_or_nothing:
        return pass_fail_subtask(name, [case.ref for case in cases], points)
    return ExportSubtask(name, mode, cases, points)


def parts_of(group: Group) -> list[GroupPart]:
    """Returns the subgroups that hold a case, and the runs of cases between them."""
    parts: list[GroupPart] = []
    cases: list[CaseRef] = []
    for member in group.members:
        if isinstance(member, CaseRef):
            cases.append(member)
            continue
        if cases:
            parts.append(tuple(cases))
            cases = []
        if any(member.refs()):
            parts.append(member)
    if cases:
        parts.append(tuple(cases))
    return parts


def subgroups_of(group: Group) -> list[Group]:
    """Returns the group's direct subgroups that hold a case."""
    return [part for part in parts_of(group) if isinstance(part, Group)]


def has_points(tests: TestSet) -> bool:
    """Tells whether a test set whose groups state their points has any to earn."""
    for group in tests.groups():
        points = _points(group)
        if points.maximum:
            return True
        for case in group.members:
            if not isinstance(case, CaseRef) or points.maximum == 0:
                continue
            if _case_points(case, points) != 0:
                return True
    return False


def unscored_layout(root: Group) -> SubtaskLayout:
    """Returns the layout of a problem on which every case must be passed.

    The groups keep only their names and their arguments, and a case is in only one.
    """
    first_refs: dict[str, CaseRef] = {}
    for ref in root.refs():
        first_refs.setdefault(ref.case, ref)
    subtasks = [
        pass_fail_subtask(name or "tests", refs, points=0)
        for name, refs in groupby(first_refs.values(), key=lambda ref: ref.group)
    ]
    return SubtaskLayout(tuple(subtasks))


def layout_by_points(root: Group, partial_scores: bool) -> SubtaskLayout:
    """Returns the layout of groups that state their points, or raises NotExportable."""
    if partial_scores:
        for group in root.groups():
            _require_expressible_dependencies(group, root)

    scoring_parts = [
        part
        for part in parts_of(root)
        if not isinstance(part, Group) or _points(part).maximum != 0
    ]
    top = root
    if len(scoring_parts) == 1 and isinstance(scoring_parts[0], Group):
        top = scoring_parts[0]

    flattener = _Flattener(_prerequisites_by_group(root), partial_scores)
    if _points(top).mode == "min" and subgroups_of(top):
        return SubtaskLayout(tuple(flattener.subtasks(top, "min")), "min")
    return SubtaskLayout(tuple(flattener.subtasks(root, "sum")), "sum")


def with_samples(layout: SubtaskLayout, tests: TestSet) -> SubtaskLayout:
    """Returns the layout with its samples set apart.

    A sample stays in its subtask as well, if it counts for points there.
    """
    samples: dict[str, CaseRef] = {}
    for ref in tests.refs():
        if tests.is_sample(ref):
            samples.setdefault(ref.case, ref)

    subtasks = []
    for subtask in layout.subtasks:
        if subtask.points != 0 or layout.mode == "min":
            subtasks.append(subtask)
            continue
        cases = tuple(case for case in subtask.cases if case.ref.case not in samples)
        if cases:
            subtasks.append(subtask._replace(cases=cases, prerequisites=()))
    return layout._replace(
        subtasks=tuple(subtasks) or layout.subtasks, samples=tuple(samples.values())
    )


class _Flattener(NamedTuple):
    """Turns groups that state their points into subtasks."""

    prerequisites: dict[str, tuple[Prerequisite, ...]]  # by group
    partial_scores: bool

    def subtasks(self, group: Group, layout_mode: ScoreMode) -> Iterator[ExportSubtask]:
        """Yields subtasks that give the group's score when combined by this mode."""
        points = _points(group)
        if points.mode == "pass-fail" or points.maximum == 0 or not subgroups_of(group):
            yield self._subtask(group, tuple(group.refs()))
            return
        parts = parts_of(group)
        if points.mode == "product" or (points.mode != layout_mode and len(parts) > 1):
            raise NotExportable(
                f"group {group.name} takes the {points.mode} of other groups, "
                "beside further ones"
            )
        for part in parts:
            if isinstance(part, Group):
                yield from self.subtasks(part, layout_mode)
            else:
                yield self._subtask(group, part)

    def _subtask(self, group: Group, refs: tuple[CaseRef, ...]) -> ExportSubtask:
        subtask = _independent_subtask(group, refs, self.partial_scores)
        subtask = subtask._replace(prerequisites=self.prerequisites[group.name])
        is_capped = self.partial_scores and _points(group).partial_requirement == "caps"
        if is_capped and subtask.mode == "min":
            return _with_prerequisites_as_cases(subtask)
        return subtask


def _points(group: Group) -> Points:
    assert isinstance(group.scoring, Points)
    return group.scoring


def _case_points(ref: CaseRef, of_group: Points) -> float | None:
    if ref.points is None:
        return of_group.per_case
    return ref.points


def _require_expressible_dependencies(group: Group, root: Group) -> None:
    """Refuses a dependency on a full score.

    A package can only ask that a group be passed, or count its cases in another.
    """
    points = _points(group)
    if points.partial_requirement == "passes":
        return
    is_flat = all(other is root or other in root.members for other in root.groups())
    takes_least = points.mode == "min" or points.maximum == 0
    if points.partial_requirement == "caps" and is_flat and takes_least:
        return
    raise NotExportable(
        f"group {group.name} loses points with a partial score "
        "in a group that it depends on"
    )


def _independent_subtask(
    group: Group, refs: tuple[CaseRef, ...], partial_scores: bool
) -> ExportSubtask:
    """Returns the subtask for these cases of a group, without its prerequisites."""
    points = _points(group)
    name = group.name or "tests"
    if (
        points.mode == "pass-fail"
        or points.maximum == 0
        or (points.mode == "product" and not partial_scores)
    ):
        return pass_fail_subtask(name, refs, points.maximum or 0)

    cases = [WeightedCase(ref, _case_points(ref, points)) for ref in refs]
    if points.mode == "product":
        return ExportSubtask(name, "product", tuple(cases), points.maximum or 0)
    return min_or_sum_subtask(name, points.mode, cases, partial_scores)


def _with_prerequisites_as_cases(subtask: ExportSubtask) -> ExportSubtask:
    """Expresses a cap by the prerequisites' scores.

    The least of its own cases, capped at the least of theirs, is the least of them all.
    """
    required = {
        ref.case: WeightedCase(ref, subtask.points)
        for prerequisite in subtask.prerequisites
        for ref in prerequisite.refs
    }
    cases = (*required.values(), *subtask.cases)
    return subtask._replace(cases=cases, prerequisites=())


def _prerequisites_by_group(root: Group) -> dict[str, tuple[Prerequisite, ...]]:
    """Returns all that each group depends on, directly or through others."""
    prerequisites: dict[str, tuple[Prerequisite, ...]] = {}
    # A group is passed if its own cases are, and all that it or a subgroup depends on.
    needed_to_pass: dict[str, list[Prerequisite]] = {}

    def visit(group: Group, inherited: tuple[Prerequisite, ...]) -> None:
        required = list(inherited)
        for name in _points(group).requires:
            required += needed_to_pass.get(name, [])
        prerequisites[group.name] = tuple(dict.fromkeys(required))

        for member in group.members:
            if isinstance(member, Group):
                visit(member, prerequisites[group.name])

        needed: list[Prerequisite] = []
        for inner in group.groups():
            needed += prerequisites[inner.name]
        refs = tuple(group.refs())
        if refs:
            needed.append(Prerequisite(group.name, refs))
        needed_to_pass[group.name] = needed

    visit(root, ())
    return prerequisites

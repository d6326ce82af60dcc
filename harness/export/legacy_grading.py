"""Expresses what a legacy package's default grader does as a flat list of subtasks.

Not every tree of grader flags can be. Those are refused, and can go only into another
legacy package.
"""

import math
from collections.abc import Iterator, Sequence

from harness.export.entries import LEGACY, NotExportable
from harness.export.subtasks import (
    ExportSubtask,
    Prerequisite,
    ScoreMode,
    SubtaskLayout,
    WeightedCase,
    min_or_sum_subtask,
    parts_of,
    subgroups_of,
    unscored_layout,
)
from harness.model.problem import Problem
from harness.model.test_set import CaseRef, Group, LegacyGrading

# The first of each is the default.
_SCORE_MODES = ("sum", "avg", "min", "max")
_VERDICT_MODES = ("worst_error", "first_error", "no_errors", "always_accept")


def layout_by_grading(problem: Problem, partial_scores: bool) -> SubtaskLayout:
    """Returns the layout of a legacy package's groups, or raises NotExportable."""
    _require_default_grading(problem)
    root = problem.tests.root
    counted = subgroups_of(root)
    ignored: list[Group] = []
    if "ignore_sample" in _grading(root).flags:
        ignored = counted[:-1]
        counted = counted[-1:]
    counted_root = root._replace(members=tuple(counted))

    # A submission that the top grader rejects scores nothing.
    required = _required_samples(root, ignored) + _required_cases(counted_root)

    if not problem.scoring.scored:
        required_refs = {ref for prerequisite in required for ref in prerequisite.refs}
        if len(required_refs) < len(problem.tests.refs()):
            raise _refusal(
                root,
                "accepts a submission that fails a case, "
                "although the problem has no scores",
            )
        return unscored_layout(root)

    *samples, secret = counted
    takes_least = _score_mode(secret) == "min" and len(parts_of(secret)) > 1
    if takes_least and not any(_can_score(group) for group in samples):
        layout = SubtaskLayout((), "min")
        top = secret
    else:
        layout = SubtaskLayout((), "sum")
        top = counted_root
    subtasks = _flatten(top, layout.mode, tuple(required), partial_scores)
    return layout._replace(subtasks=tuple(map(_without_idle_prerequisites, subtasks)))


def _require_default_grading(problem: Problem) -> None:
    if problem.scoring.minimise:
        raise NotExportable("its objective is the lowest score", other_format=LEGACY)
    for group in problem.tests.groups():
        grading = _grading(group)
        if grading.custom:
            raise _refusal(group, "is scored by a custom grader")
        if grading.reject_score or grading.accept_score < 0:
            raise _refusal(
                group,
                "gives points for a rejected case, or takes some for an accepted one",
            )


def _required_samples(root: Group, ignored: Sequence[Group]) -> list[Prerequisite]:
    """Returns the samples that stop the judging, although the grader ignores them."""
    if not _grading(root).stop_on_reject:
        return []
    if _always_accepts(root) and any(_can_score(group) for group in ignored):
        raise _refusal(root, "gives the samples' score to a submission that fails them")
    required = []
    for group in ignored:
        required += _required_cases(group, holds_all_points=False)
    return required


def _required_cases(group: Group, holds_all_points: bool = True) -> list[Prerequisite]:
    """Returns the cases without which the group is rejected.

    `holds_all_points` says that no points are earned outside the group.
    """
    if _always_accepts(group):
        return []
    if _accepts_if_any_accepted(group) and len(group.members) > 1:
        if holds_all_points and _is_accepted_if_it_scores(group):
            return []
        raise _refusal(
            group,
            "is accepted if any of its members is, and other points depend on that",
        )

    required = []
    parts = parts_of(group)
    for part in parts:
        if isinstance(part, Group):
            others_score_nothing = all(
                isinstance(other, Group) and not _can_score(other)
                for other in parts
                if other is not part
            )
            required += _required_cases(part, holds_all_points and others_score_nothing)
        else:
            required.append(Prerequisite(group.name, part))
    return required


def _flatten(
    group: Group,
    layout_mode: ScoreMode,
    prerequisites: tuple[Prerequisite, ...],
    partial_scores: bool,
) -> Iterator[ExportSubtask]:
    """Yields subtasks that give the group's score when combined by `layout_mode`."""
    mode = _score_mode(group)
    mode_matters = len(group.members) > 1 and _can_score(group)
    mode_is_lost = mode == "max" or (subgroups_of(group) and mode != layout_mode)
    if mode_matters and mode_is_lost:
        raise _refusal(group, f"takes the {mode} of its members")

    # If judging stops at a failure, each part depends on those before it.
    depends_on_earlier = _grading(group).stop_on_reject and mode != "min"
    parts = parts_of(group)
    for part in parts:
        if isinstance(part, Group):
            yield from _flatten(part, layout_mode, prerequisites, partial_scores)
        else:
            yield _subtask(group, part, prerequisites, partial_scores)
        if not depends_on_earlier or part is parts[-1]:
            continue
        if isinstance(part, Group):
            prerequisites += tuple(_required_cases(part, holds_all_points=False))
        else:
            prerequisites += (Prerequisite(group.name, part),)


def _subtask(
    group: Group,
    refs: tuple[CaseRef, ...],
    prerequisites: tuple[Prerequisite, ...],
    partial_scores: bool,
) -> ExportSubtask:
    points = _points_per_case(group, len(refs))
    cases = [WeightedCase(ref, points) for ref in refs]
    mode: ScoreMode = "min" if _score_mode(group) == "min" else "sum"
    subtask = min_or_sum_subtask(group.name, mode, cases, partial_scores)

    required = {ref for prerequisite in prerequisites for ref in prerequisite.refs}
    may_stop_early = _grading(group).stop_on_reject and not required >= set(refs[:-1])
    if subtask.mode == "sum" and may_stop_early:
        raise _refusal(group, "adds up its cases only as far as the first failure")
    return subtask._replace(prerequisites=tuple(dict.fromkeys(prerequisites)))


def _points_per_case(group: Group, case_count: int) -> float | None:
    """Returns the most that a case of the group can earn, or None for no bound."""
    grading = _grading(group)
    mode = _score_mode(group)
    if not grading.needs_score:
        if mode == "avg":
            return grading.accept_score / case_count
        return float(grading.accept_score)
    if mode == "avg":
        raise _refusal(
            group, "takes the average of the scores that the validator gives"
        )
    if grading.highest == 0 or (mode == "min" and grading.highest < math.inf):
        return grading.highest
    return None


def _without_idle_prerequisites(subtask: ExportSubtask) -> ExportSubtask:
    """Drops the prerequisites that cannot change the subtask's score."""
    if subtask.points == 0:
        return subtask._replace(prerequisites=())
    if subtask.mode == "sum":
        return subtask
    others = tuple(
        prerequisite
        for prerequisite in subtask.prerequisites
        if prerequisite.refs != subtask.refs
    )
    return subtask._replace(prerequisites=others)


def _can_score(group: Group) -> bool:
    grading = _grading(group)
    gives_points = grading.accept_score != 0 or grading.needs_score
    for part in parts_of(group):
        if isinstance(part, Group):
            if _can_score(part):
                return True
        elif gives_points and grading.highest != 0:
            return True
    return False


def _is_accepted_if_it_scores(group: Group) -> bool:
    if _always_accepts(group) or not _can_score(group):
        return True
    one_member_decides = (
        _accepts_if_any_accepted(group)
        or _score_mode(group) == "min"
        or len(group.members) == 1
    )
    return one_member_decides and all(
        _is_accepted_if_it_scores(member)
        for member in group.members
        if isinstance(member, Group)
    )


def _always_accepts(group: Group) -> bool:
    return _last_flag(group, _VERDICT_MODES) == "always_accept"


def _accepts_if_any_accepted(group: Group) -> bool:
    return "accept_if_any_accepted" in _grading(group).flags


def _score_mode(group: Group) -> str:
    return _last_flag(group, _SCORE_MODES)


def _last_flag(group: Group, choices: Sequence[str]) -> str:
    for flag in reversed(_grading(group).flags):
        if flag in choices:
            return flag
    return choices[0]


def _grading(group: Group) -> LegacyGrading:
    assert isinstance(group.scoring, LegacyGrading)
    return group.scoring


def _refusal(group: Group, what: str) -> NotExportable:
    return NotExportable(f"group {group.name or 'data'} {what}", other_format=LEGACY)

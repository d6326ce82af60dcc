"""The ways in which a problem's groups validate and judge an input that is in none of them yet."""

from typing import NamedTuple

from harness.errors import UsageError, suggest
from harness.formats.workspace.test_set import validations_in
from harness.model.problem import Problem, WorkspaceOrigin
from harness.model.task_types import BatchTask
from harness.model.test_set import SAMPLE_GROUPS, Case, CaseRef, FileData, Group, Points
from harness.rules.compare import parse_flags


class GroupSetting(NamedTuple):
    """How one group would hold a new case."""

    case: Case  # with no name, input or answer
    points: float | None = None  # the most that the case could earn
    group: str = ""


def settings_of(problem: Problem, group: str | None) -> tuple[GroupSetting, ...]:
    """That of a group, or else every distinct one. A new input belongs to the first whose constraints it meets."""
    groups = [each for each in problem.tests.root.groups() if each.name]
    if group is None:
        # Samples seldom have constraints of their own, and would let in what no scored group allows.
        chosen = [
            each for each in groups if each.name.partition("/")[0] not in SAMPLE_GROUPS
        ] or groups
    elif not (chosen := [each for each in groups if is_in(each.name, group)]):
        raise UsageError(
            f"no group '{group}' in {problem.name}; {suggest(group, [each.name for each in groups])}"
        )
    found: dict[Case, GroupSetting] = {}
    for each in _by_preference(chosen):
        for setting in _settings_in(problem, each):
            found.setdefault(setting.case, setting)
    return tuple(found.values()) or (GroupSetting(Case("", FileData(""))),)


def _by_preference(groups: list[Group]) -> list[Group]:
    """From the last to the first, but each after the narrower ones that it depends on: there a case guards both."""
    below: dict[str, set[str]] = {}
    for group in groups:
        named = (
            *group.includes,
            *(group.scoring.requires if isinstance(group.scoring, Points) else ()),
        )
        below[group.name] = set(named).union(*(below.get(name, ()) for name in named))
    ordered: dict[str, Group] = {}
    for group in reversed(groups):
        inner = (each for each in groups if each.name in below[group.name])
        for each in (
            *(
                each
                for each in inner
                if each.validator_args not in ((), group.validator_args)
            ),
            group,
        ):
            ordered.setdefault(each.name, each)
    return list(ordered.values())


def setting_in(problem: Problem, name: str) -> GroupSetting:
    """That of one group of a workspace."""
    groups = {
        member.name: member
        for member in problem.tests.root.members
        if isinstance(member, Group)
    }
    if name not in groups:
        raise UsageError(
            f"no group '{name}' in {problem.name}; {suggest(name, groups)}"
        )
    group = groups[name]
    if isinstance(problem.task_type, BatchTask) and not problem.task_type.checkers:
        try:  # loading checks the flags of a group only once it has a case
            parse_flags((*problem.task_type.compare, *group.checker_args))
        except ValueError as error:
            raise UsageError(f"checker_args of group {name}: {error}") from None
    case = Case(
        "",
        FileData(""),
        checker_args=group.checker_args,
        validations=validations_in(group, [*groups.values()]),
    )
    return GroupSetting(case, points_of(group, None), name)


def is_in(name: str, group: str) -> bool:
    return f"{name}/".startswith(f"{group}/")


def _settings_in(problem: Problem, group: Group) -> list[GroupSetting]:
    if isinstance(problem.origin, WorkspaceOrigin):
        return [setting_in(problem, group.name)]
    refs = [member for member in reversed(group.members) if isinstance(member, CaseRef)]
    return [
        GroupSetting(
            _blank(problem.tests.cases[ref.case]), points_of(group, ref), group.name
        )
        for ref in refs
    ]


def points_of(group: Group, ref: CaseRef | None) -> float | None:
    if ref and ref.points is not None:
        return ref.points
    return group.scoring.per_case if isinstance(group.scoring, Points) else None


def _blank(case: Case) -> Case:
    return Case(
        name="",
        input=FileData(""),
        solution_args=case.solution_args,
        checker=case.checker,
        checker_args=case.checker_args,
        validations=case.validations,
        files=case.files,
        frame=case.frame,
    )

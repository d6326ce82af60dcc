"""How a problem's groups validate and judge an input that is in none of them yet."""

from harness.errors import UsageError, suggest
from harness.formats.workspace.test_set import validations_in
from harness.model.problem import Problem, WorkspaceOrigin
from harness.model.task_types import BatchTask
from harness.model.test_set import SAMPLE_GROUPS, Case, CaseRef, FileData, Group, Points
from harness.records import NamedTuple
from harness.rules.compare import parse_flags


class GroupSetting(NamedTuple):
    """How one group would hold a new case."""

    case: Case  # with no name, input or answer
    points: float | None = None  # the most that the case could earn
    group: str = ""


def settings_of(problem: Problem, group: str | None) -> tuple[GroupSetting, ...]:
    """The distinct settings of a group and its subgroups, or else of all groups.

    A new input belongs to the first whose constraints it meets.
    """
    distinct: dict[Case, GroupSetting] = {}
    for chosen in _by_preference(_chosen_groups(problem, group)):
        for setting in _settings_in(problem, chosen):
            distinct.setdefault(setting.case, setting)
    if not distinct:
        return (GroupSetting(Case("", FileData(""))),)
    return tuple(distinct.values())


def setting_in(problem: Problem, name: str) -> GroupSetting:
    """The setting of one group of a workspace."""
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
        # Loading checks the flags of a group only once it has a case.
        try:
            parse_flags((*problem.task_type.compare, *group.checker_args))
        except ValueError as error:
            raise UsageError(f"checker_args of group {name}: {error}") from None
    case = Case(
        name="",
        input=FileData(""),
        checker_args=group.checker_args,
        validations=validations_in(group, list(groups.values())),
    )
    return GroupSetting(case, points_of(group, None), name)


def points_of(group: Group, ref: CaseRef | None) -> float | None:
    """The most that a case of a group can earn, or a new one if `ref` is None."""
    if ref and ref.points is not None:
        return ref.points
    if isinstance(group.scoring, Points):
        return group.scoring.per_case
    return None


def is_within_group(name: str, group: str) -> bool:
    """Whether `name` is that of the group, or of one of its subgroups."""
    return f"{name}/".startswith(f"{group}/")


def _chosen_groups(problem: Problem, name: str | None) -> list[Group]:
    groups = [group for group in problem.tests.root.groups() if group.name]
    if name is None:
        # Samples seldom have constraints of their own, and would let in what no
        # scored group allows.
        scored = [
            group
            for group in groups
            if group.name.partition("/")[0] not in SAMPLE_GROUPS
        ]
        return scored or groups
    chosen = [group for group in groups if is_within_group(group.name, name)]
    if not chosen:
        hint = suggest(name, [group.name for group in groups])
        raise UsageError(f"no group '{name}' in {problem.name}; {hint}")
    return chosen


def _by_preference(groups: list[Group]) -> list[Group]:
    """From the last group to the first, but each after the narrower ones it needs.

    A case in such a narrower group guards both.
    """
    dependencies = _dependencies_of(groups)
    ordered: dict[str, Group] = {}
    for group in reversed(groups):
        for other in groups:
            has_own_constraints = other.validator_args not in ((), group.validator_args)
            if other.name in dependencies[group.name] and has_own_constraints:
                ordered.setdefault(other.name, other)
        ordered.setdefault(group.name, group)
    return list(ordered.values())


def _dependencies_of(groups: list[Group]) -> dict[str, set[str]]:
    """For each group, those that it includes or requires, directly or not."""
    dependencies: dict[str, set[str]] = {}
    for group in groups:
        direct = set(group.includes)
        if isinstance(group.scoring, Points):
            direct.update(group.scoring.requires)
        indirect = [dependencies.get(name, set()) for name in direct]
        dependencies[group.name] = direct.union(*indirect)
    return dependencies


def _settings_in(problem: Problem, group: Group) -> list[GroupSetting]:
    """A workspace's group has one setting. In a package, each case may have its own."""
    if isinstance(problem.origin, WorkspaceOrigin):
        return [setting_in(problem, group.name)]
    settings = []
    for member in reversed(group.members):
        if isinstance(member, CaseRef):
            case = _settings_only(problem.tests.cases[member.case])
            settings.append(GroupSetting(case, points_of(group, member), group.name))
    return settings


def _settings_only(case: Case) -> Case:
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

"""Makes a test set of cases and of subtasks, which may share them."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from harness.formats.olympiad.task import Task
from harness.model.limits import MAX_CASES
from harness.model.programs import Words
from harness.model.tests import Case, CaseRef, Group, Points, TestSet, ValidatorArgs

Mode = Literal["min", "sum", "product"]


class Subtask(NamedTuple):
    """Points, and the cases that earn them."""

    name: str
    points: float
    cases: Words
    mode: Mode = "min"
    validator_args: ValidatorArgs = ()


def all_in_one(cases: Sequence[str], points: float = 100) -> Subtask:
    """For a task without subtasks, each of whose cases earns an equal share."""
    return Subtask(name="all", points=points, cases=tuple(cases), mode="sum")


def validated(cases: Sequence[Case], subtasks: Sequence[Subtask]) -> list[Case]:
    """A case must be valid for every subtask that holds it."""
    checks: dict[str, dict[ValidatorArgs, None]] = {}
    for subtask in subtasks:
        for name in subtask.cases:
            checks.setdefault(name, {})[subtask.validator_args] = None
    return [case._replace(validations=tuple(checks.get(case.name, [()]))) for case in cases]


def as_test_set(task: Task, cases: Sequence[Case], subtasks: Sequence[Subtask]) -> TestSet:
    if len(cases) > MAX_CASES:
        raise task.error(f"it has more than the limit of {MAX_CASES:,} cases")
    groups: dict[str, Group] = {}
    for subtask in subtasks:
        if subtask.name in groups:
            raise task.error(f"two subtasks are named '{subtask.name}'")
        if subtask.points and not subtask.cases:
            raise task.error(f"subtask '{subtask.name}' has points, and no case to earn them with")
        groups[subtask.name] = _group(subtask)
    used = {name for subtask in subtasks for name in subtask.cases}
    for case in cases:
        if case.name not in used:
            task.note_about(case.name, "is in no subtask, and is not run")
    root = Group("", Points(None, "sum"), tuple(groups.values()))
    return TestSet({case.name: case for case in cases if case.name in used}, root)


def missing_cases(tests: TestSet) -> str:
    """Why a task's cases cannot stand for it, or ""."""
    groups = [group for group in tests.groups() if group.name]
    if any(isinstance(group.scoring, Points) and group.scoring.maximum for group in groups):
        return ""
    if not all(map(tests.is_sample, tests.refs())):
        return ""
    return "it has only samples: none of its subtasks has points"


def _group(subtask: Subtask) -> Group:
    name, points, mode = subtask.name, subtask.points, subtask.mode
    refs = tuple(CaseRef(name=case, group=name, case=case) for case in dict.fromkeys(subtask.cases))
    per_case = points / max(1, len(refs)) if mode == "sum" else points
    return Group(name, Points(points, mode, per_case=per_case), refs, validator_args=subtask.validator_args)

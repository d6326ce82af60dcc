"""Makes a problem whose only case is one input, which is tried and not added."""

import os

from harness.authoring.add import NewCase, place_in_group
from harness.errors import UsageError
from harness.judging.session import Session
from harness.judging.time_limit import with_time_limit
from harness.model.problem import FolderOrigin, PackageOrigin, Problem, Scoring, Tools
from harness.model.task_types import BatchTask
from harness.model.test_set import (
    SAMPLE_GROUPS,
    Case,
    CaseRef,
    FileData,
    Group,
    LegacyGrading,
    Points,
    TestSet,
)
from harness.records import NamedTuple
from harness.search.group_settings import points_of, setting_in


class _PlacedCase(NamedTuple):
    """A case with the settings of the group that it is judged in."""

    case: Case
    points: float | None  # the most that it can earn there
    group: str = ""


def with_one_input(session: Session, problem: Problem, data: FileData) -> Problem:
    """Returns the problem with this input as its only case.

    A solution then scores 100 times the share of the case's points that it earns.
    """
    problem = with_time_limit(session, problem)
    name = os.path.basename(data.path)
    case = Case(name, data, answer_optional=True, keeps_blanks=True)

    placement = _PlacedCase(case, points=None)
    if isinstance(problem.origin, FolderOrigin):
        problem = problem._replace(notes=())
    elif isinstance(problem.origin, PackageOrigin):
        placement = _like_the_last_case(problem, case)
        problem = problem._replace(tools=_only_the_reference(problem))
    elif problem.tests.root.members:
        placement = _in_a_fitting_group(session, problem, case)
        note = f"the input is judged as a case of group {placement.group}"
        problem = problem._replace(notes=(*problem.notes, note))

    tests = _test_set_of(placement, problem.scoring.scored)
    return problem._replace(tests=tests, scoring=Scoring(scored=False))


def _only_the_reference(problem: Problem) -> Tools:
    task_type = problem.task_type
    if isinstance(task_type, BatchTask) and task_type.passes == 1:
        return Tools(reference=problem.reference)
    return Tools(reference=problem.tools.reference)


def _test_set_of(placement: _PlacedCase, is_scored: bool) -> TestSet:
    case, points, _ = placement
    rules: Points | LegacyGrading
    if not is_scored:
        rules = Points(0, "pass-fail")
    elif points:
        rules = Points(points, "min", per_case=points)
    else:
        rules = LegacyGrading()  # which lets any score stand
    root = Group("", rules, (CaseRef(name=case.name, group="", case=case.name),))
    return TestSet({case.name: case}, root)


def _like_the_last_case(problem: Problem, case: Case) -> _PlacedCase:
    """Gives the case the settings and the points of a package's last case."""
    refs = problem.tests.refs()
    if not refs:
        return _PlacedCase(case, points=None)
    last_ref = refs[-1]
    last_case = problem.tests.cases[last_ref.case]
    groups = problem.tests.groups()
    last_group = next(group for group in groups if group.name == last_ref.group)
    case = case._replace(
        checker=last_case.checker,
        checker_args=last_case.checker_args,
        solution_args=last_case.solution_args,
        files=last_case.files,
    )
    return _PlacedCase(case, points_of(last_group, last_ref))


def _in_a_fitting_group(session: Session, problem: Problem, case: Case) -> _PlacedCase:
    """Places the case in a group whose constraints it meets."""
    # The validator may object only to blanks, which `judge add` would take away too.
    tidied = case._replace(keeps_blanks=False)
    choices = [NewCase(case, group=""), NewCase(tidied, group="")]
    for group in problem.tests.groups():
        if group.name in SAMPLE_GROUPS:
            choices.append(NewCase(tidied, group.name))

    errors = []
    for choice in choices:
        try:
            new = place_in_group(session, problem, choice)
        except UsageError as error:
            errors.append(error)
        else:
            points = setting_in(problem, new.group).points
            return _PlacedCase(new.case, points, new.group)
    raise errors[0]

"""The problem and the solutions that a command line names."""

import os
import sys
from argparse import Namespace
from itertools import islice
from typing import TYPE_CHECKING, BinaryIO

from harness import files
from harness.errors import UsageError
from harness.formats import packages
from harness.judging.session import Session
from harness.model.limits import MAX_INPUT_MB, check_size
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

if TYPE_CHECKING:
    from harness.formats.loose.samples import Samples

_LOOSE = (
    "tests",
    "checker",
    "tolerance",
    "files",
    "brute",
    "gen",
    "validator",
    "interactor",
    "tool",
    "tool_accepts",
    "convention",
    "runs",
)
_OTHER_WAYS = "--tests names another folder, and --input FILE tries one input"


def problem_and_solutions(
    arguments: Namespace, session: Session
) -> tuple[Problem, list[str]]:
    """The paths of the solutions. A command after -- stays in `arguments.command`."""
    given = vars(arguments)
    name, paths = given.get("problem"), arguments.solutions
    flags = {flag: given[flag] for flag in _LOOSE if given.get(flag)}
    # Where PROBLEM may be left out, a lone word, or a file that is no zip, is a solution.
    is_solution = (
        name
        and os.path.isfile(name)
        and not packages.detect(name)
        and not (paths or arguments.command)
    )
    if (
        name
        and arguments.problem_is_optional
        and (is_solution or (flags and not (paths or arguments.command)))
    ):
        name, paths = None, [name]
    if name and is_solution and not session.knows_problem(name):
        raise UsageError(
            f"{name} is no problem; name one before it, or judge it on its samples with 'judge test'"
        )
    if name and not session.holds_samples(name):
        if flags:
            flag = next(iter(flags)).replace("_", "-")
            raise UsageError(
                f"--{flag} is for loose files, and {name} is a problem with its own settings"
            )
        problem = session.problem(name)
    elif name and flags.get("tests", name) != name:
        raise UsageError(f"give the folder {name} or --tests, not both")
    elif not paths and not arguments.command:
        raise UsageError(
            "name a solution: a source file, an executable, or a command after --"
        )
    else:
        arguments.tests = name or flags.get("tests")
        problem = _loose(session, flags | {"tests": arguments.tests}, paths)
    if path := session.options.one_input:
        problem = _with_one_input(session, problem, given_file(session, path))
    elif (
        isinstance(problem.origin, FolderOrigin)
        and not problem.tests.cases
        and "gen" not in given
    ):
        raise _no_samples(session, paths)
    return problem, paths


def _loose(session: Session, given: dict[str, object], paths: list[str]) -> Problem:
    from harness.formats.loose.load import ProblemFlags, load_loose

    flags = ProblemFlags._make(map(given.get, ProblemFlags._fields))
    for path in (path for path in paths if not os.path.exists(path)):
        raise UsageError(f"{path}: no such file")
    try:
        samples = samples_of(
            session,
            flags.tests,
            paths,
            bool(flags.checker or flags.interactor or flags.tool),
        )
    except UsageError:
        if flags.tests or not (flags.runs or session.options.one_input):
            raise
        samples = None  # they are not wanted, so a clash among them is no obstacle
    return session.adopt(load_loose(flags, samples))


def _no_samples(session: Session, paths: list[str]) -> UsageError:
    """A closer look says what was there and was left out."""
    try:
        found = samples_of(
            session, os.path.dirname(os.path.abspath(paths[0])) if paths else ".", paths
        )
    except UsageError as error:
        return UsageError(f"{error}. {_OTHER_WAYS}")
    return UsageError(
        f"no samples in the usual places; a wider search finds {found and found.summary}. {_OTHER_WAYS}"
    )


def samples_of(
    session: Session, tests: str | None, paths: list[str], jury_is_named: bool = True
) -> "Samples | None":
    from harness.formats.loose.samples import find_samples, samples_in

    solution = os.path.abspath(paths[0]) if paths else ""
    if tests:
        return samples_in(tests, session.store, solution, jury_is_named)
    return find_samples(solution, session.store, jury_is_named)


def given_file(session: Session, path: str | None) -> FileData:
    """An input that the user names. Nothing, or -, is standard input."""
    name = path or "standard input"
    if path is None or path == "-":
        if sys.stdin.isatty():
            session.progress.note("type the case, and end it with Ctrl-D")
        name, path = "standard input", _spooled(session, sys.stdin.buffer)
    elif not os.path.isfile(path):
        with open(path, "rb") as pipe:
            path = _spooled(session, pipe)
    check_size(os.path.getsize(path), name)
    if not os.path.getsize(path):
        raise UsageError(f"{name} is empty")
    return FileData(os.path.abspath(path))


def _spooled(session: Session, stream: BinaryIO) -> str:
    """A stream can be read only once, and may never end."""
    megabytes = iter(lambda: stream.read(files.MB), b"")
    files.write(path := f"{session.folder}/input", islice(megabytes, MAX_INPUT_MB + 1))
    return path


def _with_one_input(session: Session, problem: Problem, source: FileData) -> Problem:
    """The problem with this input as its only case. It is worth 100 times the share that the case earns."""
    from harness.judging.time_limit import with_time_limit

    problem = with_time_limit(session, problem)
    case = Case(
        os.path.basename(source.path), source, answer_optional=True, keeps_blanks=True
    )
    tools, notes, points = problem.tools, problem.notes, None
    if isinstance(problem.origin, FolderOrigin):
        notes = ()
    elif isinstance(problem.origin, PackageOrigin):
        case, points = _like_the_last_case(problem, case)
        accepted = (
            each.source
            for each in problem.submissions
            if each.name.startswith("accepted/")
        )
        answers = (
            isinstance(problem.task_type, BatchTask) and problem.task_type.passes == 1
        )
        tools = Tools(
            reference=tools.reference or (next(accepted, None) if answers else None)
        )
    elif problem.tests.root.members:
        case, points, group = _in_a_fitting_group(session, problem, case)
        notes = (*notes, f"the input is judged as a case of group {group}")

    rules: Points | LegacyGrading
    if not problem.scoring.scored:
        rules = Points(0, "pass-fail")
    elif points:
        rules = Points(points, "min", per_case=points)
    else:
        rules = LegacyGrading()  # which lets any score stand
    root = Group("", rules, (CaseRef(name=case.name, group="", case=case.name),))
    tests = TestSet({case.name: case}, root)
    return problem._replace(
        tests=tests, tools=tools, scoring=Scoring(scored=False), notes=notes
    )


def _like_the_last_case(problem: Problem, case: Case) -> tuple[Case, float | None]:
    """With the checker of a package's last case, and the most that that case can earn."""
    from harness.search.group_settings import points_of

    if not (refs := problem.tests.refs()):
        return case, None
    last = problem.tests.cases[refs[-1].case]
    group = next(
        group for group in problem.tests.groups() if group.name == refs[-1].group
    )
    return case._replace(
        checker=last.checker, checker_args=last.checker_args
    ), points_of(group, refs[-1])


def _in_a_fitting_group(
    session: Session, problem: Problem, case: Case
) -> tuple[Case, float | None, str]:
    """The case as a group whose constraints it meets would hold it, the most that it can earn there, and that group."""
    from harness.authoring.add import NewCase, placed
    from harness.search.group_settings import setting_in

    # The validator may object only to blanks, which `judge add` would take away too.
    tidied = case._replace(keeps_blanks=False)
    choices = [NewCase(case, group=""), NewCase(tidied, group="")]
    choices += [
        NewCase(tidied, group.name)
        for group in problem.tests.groups()
        if group.name in SAMPLE_GROUPS
    ]
    refusals = []
    for choice in choices:
        try:
            new = placed(session, problem, choice)
        except UsageError as refusal:
            refusals.append(refusal)
        else:
            return new.case, setting_in(problem, new.group).points, new.group
    raise refusals[0]

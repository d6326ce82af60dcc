"""Makes a problem of the samples near a solution, and of options such as --checker."""

import os
from typing import Any

from harness.errors import UsageError
from harness.formats.loose.load import ProblemFlags, load_loose
from harness.formats.loose.samples import Samples, find_samples, samples_in
from harness.judging.session import Session
from harness.model.problem import Problem

_OTHER_WAYS = "--tests names another folder, and --input FILE tries one input"


def load_problem(
    session: Session, given_flags: dict[str, Any], solution_paths: list[str]
) -> Problem:
    """Returns the problem that the flags and the samples make."""
    flags = ProblemFlags(**given_flags)
    for path in solution_paths:
        if not os.path.exists(path):
            raise UsageError(f"{path}: no such file")

    jury_is_named = bool(flags.checker or flags.interactor or flags.tool)
    try:
        samples = samples_for(session, flags.tests, solution_paths, jury_is_named)
    except UsageError:
        needs_samples = flags.tests or not (flags.runs or session.options.one_input)
        if needs_samples:
            raise
        samples = None
    return session.loader.adopt(load_loose(flags, samples))


def samples_for(
    session: Session,
    tests_path: str | None,
    solution_paths: list[str],
    jury_is_named: bool = True,
) -> Samples | None:
    """Returns the samples in `tests_path`, or else those near the first solution."""
    solution = first_solution(solution_paths)
    if tests_path:
        return samples_in(tests_path, session.store, solution, jury_is_named)
    return find_samples(solution, session.store, jury_is_named)


def first_solution(solution_paths: list[str]) -> str:
    """Returns the absolute path of the first solution, or "" if it is a command."""
    if not solution_paths:
        return ""
    return os.path.abspath(solution_paths[0])


def no_samples_error(session: Session, solution_paths: list[str]) -> UsageError:
    """Returns an error that says what a closer look at the solution's folder finds."""
    folder = os.path.dirname(first_solution(solution_paths)) or "."
    try:
        found = samples_for(session, folder, solution_paths)
    except UsageError as error:
        return UsageError(f"{error}. {_OTHER_WAYS}")
    summary = found and found.summary
    return UsageError(
        f"no samples in the usual places; a wider search finds {summary}. {_OTHER_WAYS}"
    )

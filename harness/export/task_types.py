"""How each task type fits the package format, and which ones do not."""

import os
from typing import assert_never

from harness import files
from harness.export.entries import (
    CURRENT,
    LEGACY,
    ExportTarget,
    NotExportable,
    NotForDomjudge,
)
from harness.model.problem import Problem
from harness.model.programs import Strings
from harness.model.task_types import (
    BatchTask,
    CommunicationTask,
    InteractiveTask,
    OutputOnlyTask,
    RunTwiceTask,
    TaskType,
    TestingToolTask,
    TwoStepsTask,
)


def is_interactive(task_type: TaskType) -> bool:
    """Tells whether the package's output validator talks to the solution."""
    if isinstance(task_type, RunTwiceTask):
        return task_type.interactor is not None
    return isinstance(task_type, InteractiveTask | CommunicationTask)


def shows_sample_cases(problem: Problem) -> bool:
    """Tells whether the samples' files go into data/sample, which is for teams.

    An interactor's input is private, so its samples are among the secret cases.
    """
    return not is_interactive(problem.task_type)


def pass_count(task_type: TaskType) -> int:
    """Returns the most times that a solution runs on one case."""
    if isinstance(task_type, RunTwiceTask):
        return 2
    return task_type.passes


def solution_args(task_type: TaskType) -> Strings:
    """Returns the arguments that a solution expects on every case.

    Only one that talks to a manager has any. Its standard streams replace its FIFOs.
    """
    if not isinstance(task_type, CommunicationTask):
        return ()
    args: list[str] = []
    if not task_type.standard_streams:
        args += ["/dev/stdin", "/dev/stdout"]
    if task_type.always_numbered:
        args.append("0")
    return tuple(args)


def uses_fifos(task_type: TaskType) -> bool:
    """Tells whether a solution opens FIFOs, by name, to talk to a manager."""
    return isinstance(task_type, CommunicationTask) and not task_type.standard_streams


def require_expressible(problem: Problem, target: ExportTarget) -> None:
    """Raises NotExportable if the format cannot say how a solution is run."""
    _require_expressible_in_any_version(problem.task_type)
    if target.version == LEGACY:
        _require_expressible_in_legacy(problem)
    if target.for_domjudge:
        _require_expressible_to_domjudge(problem)
    if not problem.tests.cases:
        raise NotExportable("it has no cases")


def _require_expressible_in_any_version(task_type: TaskType) -> None:
    match task_type:
        case BatchTask(files=names) | RunTwiceTask(files=names) if any(names):
            used = " and ".join(name for name in names if name)
            raise NotExportable(
                f"its solutions use {used}, "
                "and those of a package use the standard streams"
            )
        case TestingToolTask(tool=tool):
            name = os.path.basename(tool.source.path)
            raise NotExportable(f"{name} starts the solution itself")
        case CommunicationTask(manager=manager, processes=count) if count > 1:
            name = os.path.basename(manager.source.path)
            raise NotExportable(
                f"{name} talks to {count} processes at once, "
                "and an interactor talks to one"
            )
        case TwoStepsTask():
            raise NotExportable(
                "it is a two-step task, "
                "whose solution writes a file for its own second run"
            )
        case OutputOnlyTask():
            raise NotExportable("it is an output-only task")
        case BatchTask() | InteractiveTask() | RunTwiceTask() | CommunicationTask():
            pass  # `is_interactive` and `output_validator.py` must know each of these
        case _:
            assert_never(task_type)


def _require_expressible_in_legacy(problem: Problem) -> None:
    task_type = problem.task_type
    if isinstance(task_type, CommunicationTask) and solution_args(task_type):
        name = os.path.basename(task_type.manager.source.path)
        raise NotExportable(
            f"the solution that {name} talks to takes its FIFOs or number as arguments",
            other_format=CURRENT,
        )
    if pass_count(task_type) > 1:
        raise NotExportable(
            "a solution runs more than once on each case", other_format=CURRENT
        )
    for case in problem.tests.cases.values():
        if case.solution_args or case.files:
            raise NotExportable(
                f"case {case.name} gives the solution arguments or files",
                other_format=CURRENT,
            )


def _require_expressible_to_domjudge(problem: Problem) -> None:
    """Refuses what DOMjudge would import without a word, and then leave out."""
    included = problem.overlay.folder and files.walk(problem.overlay.folder)
    if included or any(grader.files for grader in problem.overlay.graders):
        raise NotForDomjudge("it adds the jury's files to every solution")
    cases = list(problem.tests.cases.values())
    for case in cases:
        if case.solution_args or case.files or solution_args(problem.task_type):
            raise NotForDomjudge(
                f"case {case.name} gives the solution arguments or files"
            )
        first = cases[0]
        if (case.checker, case.checker_args) != (first.checker, first.checker_args):
            raise NotForDomjudge(
                f"cases {first.name} and {case.name} differ in their checker "
                "or its arguments"
            )

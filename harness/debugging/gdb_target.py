"""Prepares a problem and a solution for gdb, or says why gdb cannot follow them."""

import os
from typing import assert_never

from harness import files
from harness.errors import UsageError
from harness.judging.check import build_named_submissions
from harness.judging.session import Session
from harness.model.problem import Problem, Submission
from harness.model.programs import BuildFailure, Program, Source
from harness.model.task_types import (
    BatchTask,
    CommunicationTask,
    InteractiveTask,
    OutputOnlyTask,
    RunTwiceTask,
    TestingToolTask,
    TwoStepsTask,
)

_GCC_LANGUAGES = ("c", "cpp")
_MACHINE_CODE_STARTS = (b"\x7fELF", b"\xcf\xfa\xed\xfe")  # ELF and Mach-O


def debuggable_problem(problem: Problem) -> Problem:
    """Returns the problem as a batch or an interactive one with a single pass."""
    task_type = problem.task_type
    match task_type:
        case BatchTask() | InteractiveTask() if task_type.passes == 1:
            return problem
        case OutputOnlyTask():
            return problem._replace(
                task_type=BatchTask(task_type.checkers, task_type.compare),
                overlay=problem.overlay._replace(takes_outputs=False),
            )
        case TestingToolTask():
            raise UsageError(
                "a testing tool starts the solution itself, so gdb cannot; "
                "use --interactor"
            )
        case CommunicationTask():
            raise UsageError(
                f"{problem.name} has a manager, "
                "and gdb cannot follow a solution that talks to one"
            )
        case BatchTask() | InteractiveTask() | RunTwiceTask() | TwoStepsTask():
            raise UsageError(
                f"{problem.name} runs a solution several times on a case, "
                "and gdb follows only one run"
            )
        case _:
            assert_never(task_type)


def build_for_gdb(session: Session, submission: Submission) -> Program | BuildFailure:
    """Builds a solution, and raises UsageError if the result is no machine code."""
    source = submission.source
    if _is_built_by_gcc(session, source):
        # Any optimisation loses variables.
        source = source._replace(flags=("-O0", *source.flags))
    (program,) = build_named_submissions(session, [submission._replace(source=source)])
    if isinstance(program, Program) and not _is_machine_code(session, source, program):
        raise UsageError(
            f"gdb cannot debug {submission.name}: it needs a program that is compiled "
            "to machine code, as C, C++ and Rust are. --show prints what a solution "
            "wrote to stderr, and 'judge replay --last --interactor-side FILE' "
            "writes a failed dialogue as an input for your language's own debugger"
        )
    return program


def _is_built_by_gcc(session: Session, source: Source) -> bool:
    if source.language:
        return source.language in _GCC_LANGUAGES
    return any(
        source.path.endswith(tuple(language.extensions))
        for language in session.config.languages
        if language.name in _GCC_LANGUAGES
    )


def _is_machine_code(session: Session, source: Source, program: Program) -> bool:
    """Whether gdb would show the solution, and not an interpreter that runs it."""
    executable = os.path.realpath(program.argv[0])
    is_the_solution = (
        bool(source.command)
        or executable == os.path.realpath(source.path)
        or files.is_within(executable, session.store.root)
    )
    return is_the_solution and files.read(executable, 4) in _MACHINE_CODE_STARTS

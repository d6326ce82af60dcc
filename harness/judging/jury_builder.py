"""Builds a problem's jury, and tells each program's convention from what is in it."""

import os
import re
from collections.abc import Callable
from typing import assert_never

from harness import files
from harness.judging.conventions import ASSUMED_PLAIN, CONVENTIONS
from harness.judging.jury import BuiltJury
from harness.judging.session import Session
from harness.model.problem import Problem
from harness.model.programs import Program, Strings
from harness.model.task_types import (
    AUTO_DETECT,
    BatchTask,
    CommunicationTask,
    InteractiveTask,
    JuryProgram,
    OutputOnlyTask,
    RunTwiceTask,
    TaskType,
    TestingToolTask,
    TwoStepsTask,
)

_LONGEST_SEARCHED = 64 * files.MB
# By convention: a text that its header compiles into every program.
_TESTLIB_MARKS = {
    "IOI testlib.h": b"<input-file> <answer-file> <output-file>",
    "testlib.h": b"See file to check exit message",
}
_IMPORTS_KIT = (
    rb"\b(from\s+harness\.kit\s+import"
    rb"|import\s+harness\.kit"
    rb"|from\s+harness\s+import\s+kit)\b"
)
_INCLUDES_VALIDATE_H = rb"""#\s*include\s*["<][^">]*\bvalidate\.h"""
# Two slashes within an expression are Python's division.
_COMMENT = rb"(?m)#(?!\s*(?:define|include)\b).*|(?:^|(?<=[;{}]))[ \t]*//.*"
_EXITS_WITH = rb"(?:exit\w*\s*\(|exit\s|return\s|=\s*|else\s|#define\s+\w+\s)\s*%d\b"


def build_jury(session: Session, problem: Problem) -> BuiltJury:
    """Builds a problem's checkers and interactor. Raises JudgeError if one fails."""
    task_type = problem.task_type
    programs = {
        program.source: session.programs.jury_program(program.source)
        for program in task_type.programs
    }

    def with_convention(program: JuryProgram) -> JuryProgram:
        detected = with_detected_convention(program, programs[program.source])
        if program.convention == AUTO_DETECT and detected.convention == "plain":
            return detected._replace(convention=ASSUMED_PLAIN)
        return detected

    options = session.options
    return BuiltJury(
        limits=problem.limits,
        task_type=_with_conventions(task_type, with_convention),
        programs=programs,
        pty=options.pty,
        record=options.record,
        show=options.show,
        keep=f"{session.folder}/kept" if options.keep else "",
        seed=options.seed,
        phrases=_expected_phrases(problem),
    )


def _with_conventions(
    task_type: TaskType, with_convention: Callable[[JuryProgram], JuryProgram]
) -> TaskType:
    """The task type, with each program that may follow any convention converted."""
    checkers = tuple(map(with_convention, task_type.checkers))
    task_type = task_type._replace(checkers=checkers)
    match task_type:
        case InteractiveTask() | RunTwiceTask():
            if task_type.interactor is None:
                return task_type
            return task_type._replace(interactor=with_convention(task_type.interactor))
        case CommunicationTask() | TestingToolTask():
            return task_type  # a manager, or a tool, is always read in the same way
        case BatchTask() | TwoStepsTask() | OutputOnlyTask():
            return task_type
        case _:
            assert_never(task_type)


def _expected_phrases(problem: Problem) -> Strings:
    """What the problem's submissions are expected to find in the jury's messages."""
    phrases = []
    for submission in problem.submissions:
        if submission.expectation:
            requirements = submission.expectation.requirements
            phrases += [rule.message for rule in requirements if rule.message]
    return tuple(dict.fromkeys(phrases))


def with_detected_convention(jury_program: JuryProgram, built: Program) -> JuryProgram:
    """The jury program, with the convention that its code shows it to follow.

    Only a program of no known convention keeps the exact call that the user gave.
    """
    if jury_program.convention != AUTO_DETECT:
        named = CONVENTIONS[jury_program.convention]
        if not named.yields_to_testlib_header:
            return jury_program
    testlib = _testlib_convention(built)
    if testlib:
        return jury_program._replace(
            convention=testlib, args_are_complete=False, cwd=""
        )
    if jury_program.convention != AUTO_DETECT:
        return jury_program
    if _follows_kattis(built, has_exact_call=jury_program.args_are_complete):
        return jury_program._replace(
            convention="kattis", args_are_complete=False, cwd=""
        )
    return jury_program._replace(convention="plain")


def uses_kit(built: Program) -> bool:
    """Whether a program imports `harness.kit`."""
    return bool(re.search(_IMPORTS_KIT, _code_of(built)))


def _testlib_convention(built: Program) -> str:
    """The convention of the testlib.h that a program was built with, or ""."""
    content = _read(built.argv[0])
    if _TESTLIB_MARKS["testlib.h"] in content and built.origin.snapshot:
        # The compiler drops what the program does not call, so read the header too.
        for path in files.walk(built.origin.snapshot):
            if path.endswith("/testlib.h"):
                content += _read(path)
    for convention, mark in _TESTLIB_MARKS.items():
        if mark in content:
            return convention
    return ""


def _follows_kattis(built: Program, has_exact_call: bool) -> bool:
    code = _code_of(built)
    is_binary = b"\0" in code
    if re.search(_IMPORTS_KIT, code) or re.search(_INCLUDES_VALIDATE_H, code):
        return True
    if b"judgemessage.txt" in code and (is_binary or re.search(rb"\b42\b", code)):
        return True
    if is_binary or has_exact_call:
        return False
    return all(re.search(_EXITS_WITH % status, code) for status in (42, 43))


def _code_of(built: Program) -> bytes:
    """A program's files, with the comments of its sources left out."""
    contents = []
    for _, path in built.files:
        content = _read(path)
        if b"\0" not in content:
            content = re.sub(_COMMENT, b"", content)
        contents.append(content)
    return b"\n".join(contents)


def _read(path: str) -> bytes:
    if not os.access(path, os.R_OK):
        return b""
    return files.read(path, _LONGEST_SEARCHED)

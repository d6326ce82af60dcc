"""Builds a problem's jury."""

import os
import re

from harness import files
from harness.judging.conventions import ASSUMED_PLAIN
from harness.judging.jury import BuiltJury
from harness.judging.session import Session
from harness.model.problem import Problem
from harness.model.programs import Program
from harness.model.task_types import (
    RECOGNISED,
    InteractiveTask,
    JuryProgram,
    RunTwiceTask,
)

# Tells a jury program's convention from what is in it.

_LONGEST_SEARCHED = 64 * files.MB
_HEADERS = {
    "IOI testlib.h": b"<input-file> <answer-file> <output-file>",
    "testlib.h": b"See file to check exit message",
}
_IMPORTS_KIT = rb"\b(from\s+harness\.kit\s+import|import\s+harness\.kit|from\s+harness\s+import\s+kit)\b"
_INCLUDES_VALIDATE_H = rb"""#\s*include\s*["<][^">]*\bvalidate\.h"""
# Two slashes within an expression are Python's division.
_COMMENT = rb"(?m)#(?!\s*(?:define|include)\b).*|(?:^|(?<=[;{}]))[ \t]*//.*"
_EXITS_WITH = rb"(?:exit\w*\s*\(|exit\s|return\s|=\s*|else\s|#define\s+\w+\s)\s*%d\b"


def recognised(jury_program: JuryProgram, built: Program) -> JuryProgram:
    """With the name in CONVENTIONS that fits it. Only a program of no convention keeps an exact call."""
    convention = jury_program.convention
    if convention in ("kattis", "plain", "strict cms"):
        return jury_program
    content = _read(built.argv[0])
    if (
        _HEADERS["testlib.h"] in content and built.origin.snapshot
    ):  # the build drops what the program does not call
        content += b"".join(
            _read(path)
            for path in files.walk(built.origin.snapshot)
            if path.endswith("/testlib.h")
        )
    if header := next(
        (name for name, mark in _HEADERS.items() if mark in content), None
    ):
        return jury_program._replace(convention=header, exact=False, cwd="")
    if convention != RECOGNISED:
        return jury_program
    texts = _code_of(built)
    both_statuses = (
        all(re.search(_EXITS_WITH % status, texts) for status in (42, 43))
        and b"\0" not in texts
    )
    leaves_message = b"judgemessage.txt" in texts and (
        b"\0" in texts or re.search(rb"\b42\b", texts)
    )
    uses_library = re.search(_IMPORTS_KIT, texts) or re.search(
        _INCLUDES_VALIDATE_H, texts
    )
    if uses_library or leaves_message or (both_statuses and not jury_program.exact):
        return jury_program._replace(convention="kattis", exact=False, cwd="")
    return jury_program._replace(convention="plain")


def uses_kit(built: Program) -> bool:
    return bool(re.search(_IMPORTS_KIT, _code_of(built)))


def _code_of(built: Program) -> bytes:
    """Its files, with the sources' comments left out."""
    texts = (_read(path) for _, path in built.files)
    return b"\n".join(
        text if b"\0" in text else re.sub(_COMMENT, b"", text) for text in texts
    )


def _read(path: str) -> bytes:
    return files.read(path, _LONGEST_SEARCHED) if os.access(path, os.R_OK) else b""


def assemble(session: Session, problem: Problem) -> BuiltJury:
    task_type, options = problem.task_type, session.options
    programs = {
        each.source: session.programs.jury_program(each.source)
        for each in task_type.programs
    }

    def as_built(each: JuryProgram) -> JuryProgram:
        found = recognised(each, programs[each.source])
        if each.convention == RECOGNISED and found.convention == "plain":
            return found._replace(convention=ASSUMED_PLAIN)
        return found

    task_type = task_type._replace(checkers=tuple(map(as_built, task_type.checkers)))
    if isinstance(task_type, InteractiveTask | RunTwiceTask) and task_type.interactor:
        task_type = task_type._replace(interactor=as_built(task_type.interactor))
    expectations = (
        each.expectation for each in problem.submissions if each.expectation
    )
    return BuiltJury(
        limits=problem.limits,
        task_type=task_type,
        programs=programs,
        pty=options.pty,
        record=options.record,
        show=options.show,
        keep=f"{session.folder}/kept" if options.keep else "",
        seed=options.seed,
        phrases=tuple(
            {
                rule.message: None
                for each in expectations
                for rule in each.requirements
                if rule.message
            }
        ),
    )

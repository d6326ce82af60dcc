"""Finds the generator and the validator in gen/, and the files that they expect in their working folder."""

import os
import re
from collections.abc import Sequence

from harness import files
from harness.formats.cms.gen import Line
from harness.formats.olympiad.programs import SOURCE_ENDINGS, find_program, named_files, source_of, with_files
from harness.formats.olympiad.task import Task
from harness.model.programs import Source, slot
from harness.model.protocol import JuryProgram

OTHER_LISTS = ("gen/cases.gen", "gen/gen.toml", "task.toml")  # task-maker's, in place of gen/GEN
STATEMENTS = ("statement", "testo")
ORIGINAL = "task.yaml.orig"  # task-maker makes task.yaml from it, and gives it other defaults

_CONSTRAINTS = ("limiti.yaml", "constraints.yaml")


def jury_source(task: Task, path: str) -> Source:
    """cmsMake starts a script by its #! line, where a bare `pypy` is Python 2. task-maker always uses Python 3."""
    if (
        path.endswith(".py")
        and not task.has(ORIGINAL)
        and re.match(rb"#![^\n]*\bpypy(?![\w.-])", files.read(path, 200))
    ):
        return Source(path, language="python2")
    return source_of(path)


def find_generator(task: Task, lines: Sequence[Line]) -> Source | None:
    path = find_program(f"{task.root}/gen/generator", f"{task.root}/gen/generatore")
    if not path or any(map(task.has, OTHER_LISTS)):
        return None
    named = named_files(task.root, (line.args for line in lines))
    return with_files(jury_source(task, path), _constraints(task) | _statement_texts(task) | named)


def find_validators(task: Task) -> tuple[JuryProgram, ...]:
    if not (path := find_program(f"{task.root}/gen/validator", f"{task.root}/gen/valida")):
        return ()
    if any(map(task.has, OTHER_LISTS)) or b"TM_SUBTASK" in files.read(path, files.MB):
        task.note(f"{task.name(path)} is not run, since it is called in a way that only task-maker knows")
        return ()
    return (JuryProgram(with_files(jury_source(task, path), _constraints(task)), "testlib", args=(slot("input"),)),)


def _constraints(task: Task) -> dict[str, str]:
    return {name: f"{task.root}/gen/{name}" for name in _CONSTRAINTS if task.has(f"gen/{name}")}


def _statement_texts(task: Task) -> dict[str, str]:
    """Some generators cut the samples out of the statement. The others need not run again when it is edited."""
    sources = (path for path in files.listing(f"{task.root}/gen") if path.endswith(SOURCE_ENDINGS))
    code = b"".join(files.read(path, files.MB) for path in sources if os.path.isfile(path))
    paths = (path for name in STATEMENTS if name.encode() in code for path in files.listing(f"{task.root}/{name}"))
    return {task.name(path): path for path in paths if path.endswith((".tex", ".txt", ".md")) and os.path.isfile(path)}

"""Reads gen/data, which lists the tests of each subtask and says how they are made."""

import os
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from harness.errors import UsageError, suggest
from harness.formats.olympiad.task import Task, numbered_lines
from harness.model.programs import Source
from harness.model.tests import Case, File, Generated

_DATA = "gen/data"
_SCRIPT = "gen/data.py"  # it prints gen/data, which such a task does not keep
_DIRECTIVES = ("@subtask", "@testset", "@include")
_COPIED_FROM = {"manual": "gen/manual", "copy": "gen"}


class Listing(NamedTuple):
    """A task's tests."""

    cases: list[Case]
    subtasks: dict[str, list[str]]  # the names of the cases of each


def has_gen_data(task: Task) -> bool:
    return task.has(_DATA) or task.has(_SCRIPT)


def _lines(task: Task) -> Iterator[tuple[str, str]]:
    if task.has(_DATA) and not _is_outdated(task):
        return task.lines(_DATA)
    if task.package.run_script is None:
        raise task.error(f"{_DATA} has to be made from {_SCRIPT} first")
    printed = task.package.run_script(Source(f"{task.root}/{_SCRIPT}", home=task.root))
    return numbered_lines(printed.decode(errors="replace"), f"the output of {task.shown(_SCRIPT)}")


def _is_outdated(task: Task) -> bool:
    """Whether `make` would write gen/data again."""
    if not task.has(_SCRIPT) or "data.py" not in task.text("gen/Makefile"):
        return False
    return os.path.getmtime(f"{task.root}/{_SCRIPT}") > os.path.getmtime(f"{task.root}/{_DATA}")


def read_gen_data(task: Task, output_only: bool) -> Listing:
    """Tests get the names that TPS gives them by default."""
    frame = (task.text("gen/input.header"), task.text("gen/input.footer"))
    cases: dict[str, Case] = {}
    testsets: dict[str, list[str]] = {}
    subtasks: list[str] = []
    current, prefix, own = "", "", 0
    for place, line in _lines(task):
        first, *rest = line.split()
        if first.startswith("#"):
            continue
        if first.startswith("@") and first not in _DIRECTIVES:
            raise UsageError(f"{place}: unknown command '{first}'; {suggest(first, _DIRECTIVES)}")
        if first in ("@subtask", "@testset"):
            if not rest or rest[0] in testsets:
                raise UsageError(f"{place}: {first} needs a name that is not yet in use")
            current, own = rest[0], 0
            prefix = str(len(subtasks)) if first == "@subtask" else current
            testsets[current] = []
            subtasks += [current] if first == "@subtask" else []
        elif not current:
            raise UsageError(f"{place}: a @subtask or @testset line must come first")
        elif first == "@include":
            for name in rest:
                if name not in testsets:
                    raise UsageError(f"{place}: no testset '{name}' is defined above; {suggest(name, testsets)}")
                testsets[current] = list(dict.fromkeys(testsets[current] + testsets[name]))
        else:
            own += 1
            name = f"{len(cases) + 1:02}" if output_only else f"{prefix}-{own:02}"
            if name in cases or "/" in name:
                raise UsageError(f"{place}: a test cannot be named '{name}'; rename the testset")
            cases[name] = Case(name, _input(task, place, line), origin=place, verbatim=True, frame=frame)
            testsets[current].append(name)
    order = {name: place for place, name in enumerate(cases)}
    return Listing(list(cases.values()), {name: sorted(testsets[name], key=order.__getitem__) for name in subtasks})


def _input(task: Task, place: str, line: str) -> File | Generated:
    try:
        command, *args = shlex.split(line)
    except ValueError as error:
        raise UsageError(f"{place}: {str(error).lower()}; check the quotes") from None
    if command not in _COPIED_FROM:
        return Generated(command, tuple(args), word_for_word=True)
    if len(args) != 1:
        raise UsageError(f"{place}: '{command}' takes the name of one file")
    return File(task.test_file(f"{_COPIED_FROM[command]}/{args[0]}", place))

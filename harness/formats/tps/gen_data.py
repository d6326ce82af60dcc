"""Reads the test cases of a source folder from gen/data, and finds their generators."""

import os
import shlex
from collections.abc import Iterable, Iterator

from harness.errors import UsageError, suggest
from harness.formats.olympiad import (
    OlympiadTask,
    files_named_by,
    find_program,
    numbered_lines,
    with_files,
)
from harness.formats.tps.task_type import jury_source
from harness.model.programs import Source, Strings
from harness.model.test_set import Case, FileData, GeneratedData, StoredData
from harness.records import NamedTuple

_DATA = "gen/data"
_SCRIPT = "gen/data.py"  # it prints gen/data, which such a task does not keep
_DIRECTIVES = ("@subtask", "@testset", "@include")
_COPIED_FROM = {"manual": "gen/manual", "copy": "gen"}


class ListedCases(NamedTuple):
    """A task's test cases, and the names of those of each subtask."""

    cases: list[Case]
    subtasks: dict[str, list[str]]


def has_gen_data(task: OlympiadTask) -> bool:
    """Whether the task says how its tests are made."""
    return task.has(_DATA) or task.has(_SCRIPT)


def read_gen_data(task: OlympiadTask, output_only: bool) -> ListedCases:
    """Reads gen/data. The cases get the names that TPS gives them by default."""
    parser = _GenDataParser(task, output_only)
    for place, line in _gen_data_lines(task):
        parser.read_line(place, line)
    return parser.finish()


def read_mapping(task: OlympiadTask) -> ListedCases:
    """Reads the cases that TPS has generated earlier, in tests/."""
    if not task.has("tests/mapping"):
        raise task.error(
            "it has no tests: there is no gen/data, gen/data.py or tests/mapping"
        )
    cases: dict[str, Case] = {}
    subtasks: dict[str, list[str]] = {}
    for place, line in task.lines("tests/mapping"):
        words = line.split()
        if len(words) != 2:
            raise UsageError(f"{place}: expected the names of a subtask and of a test")
        subtask, name = words
        case = Case(
            name=name,
            input=StoredData(task.test_file(f"tests/{name}.in", place)),
            answer=StoredData(task.test_file(f"tests/{name}.out", place)),
            origin=place,
        )
        cases.setdefault(name, case)
        subtasks.setdefault(subtask, []).append(name)
    return ListedCases(list(cases.values()), subtasks)


def find_generators(task: OlympiadTask, cases: Iterable[Case]) -> dict[str, Source]:
    """The generators that the cases call, each with the files that its calls name."""
    paths: dict[str, str] = {}
    calls: dict[str, list[Strings]] = {}
    for case in cases:
        if not isinstance(case.input, GeneratedData):
            continue
        name = case.input.generator
        if name not in paths:
            paths[name] = _generator_path(task, name, case.origin)
        calls.setdefault(name, []).append(case.input.args)
    generators = {}
    for name, path in paths.items():
        data_files = files_named_by(calls[name], f"{task.root}/gen")
        generators[name] = with_files(jury_source(task, path), data_files)
    return generators


class _GenDataParser:
    """Reads gen/data line by line. Every subtask is a testset too."""

    def __init__(self, task: OlympiadTask, output_only: bool) -> None:
        self._task = task
        self._output_only = output_only
        self._frame = (task.text("gen/input.header"), task.text("gen/input.footer"))
        self._cases: dict[str, Case] = {}
        self._testsets: dict[str, set[str]] = {}  # the names of the cases of each
        self._subtasks: list[str] = []
        self._current = ""  # the testset that is being read
        self._prefix = ""  # of the names of its own cases
        self._own_count = 0

    def read_line(self, place: str, line: str) -> None:
        """Reads a directive, a test or a comment."""
        first, *rest = line.split()
        if first.startswith("#"):
            return
        if first.startswith("@") and first not in _DIRECTIVES:
            hint = suggest(first, _DIRECTIVES)
            raise UsageError(f"{place}: unknown command '{first}'; {hint}")
        if first in ("@subtask", "@testset"):
            self._start_testset(place, first, rest)
        elif not self._current:
            raise UsageError(f"{place}: a @subtask or @testset line must come first")
        elif first == "@include":
            self._include(place, rest)
        else:
            self._add_case(place, line)

    def finish(self) -> ListedCases:
        """Lists each subtask's cases in the order of the file."""
        subtasks = {
            subtask: [name for name in self._cases if name in self._testsets[subtask]]
            for subtask in self._subtasks
        }
        return ListedCases(list(self._cases.values()), subtasks)

    def _start_testset(self, place: str, directive: str, words: list[str]) -> None:
        if not words or words[0] in self._testsets:
            raise UsageError(
                f"{place}: {directive} needs a name that is not yet in use"
            )
        self._current = words[0]
        self._testsets[self._current] = set()
        self._own_count = 0
        if directive == "@subtask":
            self._prefix = str(len(self._subtasks))
            self._subtasks.append(self._current)
        else:
            self._prefix = self._current

    def _include(self, place: str, names: list[str]) -> None:
        for name in names:
            if name not in self._testsets:
                raise UsageError(
                    f"{place}: no testset '{name}' is defined above; "
                    f"{suggest(name, self._testsets)}"
                )
            self._testsets[self._current] |= self._testsets[name]

    def _add_case(self, place: str, line: str) -> None:
        self._own_count += 1
        if self._output_only:
            name = f"{len(self._cases) + 1:02}"
        else:
            name = f"{self._prefix}-{self._own_count:02}"
        if name in self._cases or "/" in name:
            raise UsageError(
                f"{place}: a test cannot be named '{name}'; rename the testset"
            )
        self._cases[name] = Case(
            name=name,
            input=_read_input(self._task, place, line),
            origin=place,
            verbatim=True,
            frame=self._frame,
        )
        self._testsets[self._current].add(name)


def _gen_data_lines(task: OlympiadTask) -> Iterator[tuple[str, str]]:
    if task.has(_DATA) and not _is_outdated(task):
        return task.lines(_DATA)
    if task.package.run_script is None:
        raise task.error(f"{_DATA} has to be made from {_SCRIPT} first")
    printed = task.package.run_script(
        Source(f"{task.root}/{_SCRIPT}", helper_folder=task.root)
    )
    text = printed.decode(errors="replace")
    return numbered_lines(text, f"the output of {task.shown(_SCRIPT)}")


def _is_outdated(task: OlympiadTask) -> bool:
    """Whether `make` would write gen/data again."""
    if not task.has(_SCRIPT) or "data.py" not in task.text("gen/Makefile"):
        return False
    script_time = os.path.getmtime(f"{task.root}/{_SCRIPT}")
    return script_time > os.path.getmtime(f"{task.root}/{_DATA}")


def _read_input(task: OlympiadTask, place: str, line: str) -> FileData | GeneratedData:
    try:
        command, *args = shlex.split(line)
    except ValueError as error:
        raise UsageError(f"{place}: {str(error).lower()}; check the quotes") from None
    if command not in _COPIED_FROM:
        return GeneratedData(command, tuple(args), word_for_word=True)
    if len(args) != 1:
        raise UsageError(f"{place}: '{command}' takes the name of one file")
    return FileData(task.test_file(f"{_COPIED_FROM[command]}/{args[0]}", place))


def _generator_path(task: OlympiadTask, name: str, place: str) -> str:
    stem = f"{task.root}/gen/{name}"
    for script in (f"{stem}.sh", f"{stem}.py"):
        if os.path.isfile(script):
            return script
    path = find_program(stem)
    if path is None:
        raise UsageError(f"{place}: there is no generator '{name}' in gen/")
    return path

"""Finds a task's cases: those in input/ and output/ if they are all there, or else those that gen/GEN makes."""

import os
import re
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from harness import files
from harness.errors import UsageError, suggest
from harness.formats.olympiad import (
    SOURCE_ENDINGS,
    OlympiadTask,
    Subtask,
    find_program,
    named_files,
    source_of,
    with_files,
)
from harness.formats.settings import Node
from harness.model.limits import MAX_CASES
from harness.model.programs import Source, Words, slot
from harness.model.task_types import JuryProgram
from harness.model.test_set import Case, FileData, GeneratedData, StoredData
from harness.rules.compare import to_float
from harness.text import clip

# Reads gen/GEN, which lists the tests, says how they are made, and divides them into subtasks.

_DIRECTIVE = r"\s*(ST|STNAME|STDEP|COPY):([^#]*)"


class GenLine(NamedTuple):
    """How one test is made: by the generator with these arguments, or as a copy of a file."""

    place: str
    args: Words = ()
    copy: str = ""


class GenFile(NamedTuple):
    """A task's tests, and its subtasks if it has any."""

    lines: list[GenLine]
    subtasks: list[Subtask]


def codename(index: int) -> str:
    return f"{index:03}"


def read_gen(task: OlympiadTask) -> GenFile:
    lines: list[GenLine] = []
    subtasks: list[Subtask] = []
    starts: list[int] = []
    dependencies: list[
        tuple[str, int, str]
    ] = []  # a place, a subtask, and the name of one whose tests it has too
    for place, line in task.lines("gen/GEN"):
        call, _, comment = line.partition("#")
        directive = re.match(_DIRECTIVE, comment)
        if call and directive:
            raise UsageError(
                f"{place}: a test and #{directive[1]}: cannot share a line"
            )
        if not directive:
            lines += [GenLine(place, args=tuple(call.split()))] if call else []
            continue
        word, value = directive[1], directive[2].strip()
        if word == "COPY" and value:
            lines.append(GenLine(place, copy=value))
        elif word == "ST":
            if lines and not subtasks:
                raise UsageError(
                    f"{lines[0].place}: this test comes before the first #ST: line, so it is in no subtask"
                )
            starts.append(len(lines))
            subtasks.append(
                Subtask(
                    name=f"subtask{len(starts)}", points=_points(place, value), cases=()
                )
            )
        elif word != "STDEP" and not value:
            raise UsageError(f"{place}: #{word}: needs a name")
        elif not subtasks:
            raise UsageError(f"{place}: #{word}: must follow a #ST: line")
        elif word == "STNAME":
            subtasks[-1] = subtasks[-1]._replace(name=value)
        else:
            dependencies += [(place, len(subtasks) - 1, name) for name in value.split()]
    own = [
        range(start, end)
        for start, end in zip(starts, [*starts[1:], len(lines)], strict=False)
    ]
    held = (
        sorted(test for each in reached for test in own[each])
        for reached in _reached(subtasks, dependencies)
    )
    return GenFile(
        lines,
        [
            s._replace(cases=tuple(map(codename, tests)))
            for s, tests in zip(subtasks, held, strict=True)
        ],
    )


def _points(place: str, text: str) -> float:
    points = to_float(text.encode())
    if points is None or points < 0:
        raise UsageError(
            f"{place}: expected the subtask's points after #ST:, found '{clip(text, 40)}'"
        )
    return points


def _reached(
    subtasks: list[Subtask], dependencies: list[tuple[str, int, str]]
) -> list[set[int]]:
    """For each subtask, itself and all that it depends on, however indirectly. `*` stands for every subtask."""
    numbers = {subtask.name: number for number, subtask in enumerate(subtasks)}
    reached = [{number} for number in range(len(subtasks))]
    for place, number, name in dependencies:
        if name != "*" and name not in numbers:
            raise UsageError(
                f"{place}: no subtask is named '{name}'; {suggest(name, numbers)}"
            )
        reached[number].update(numbers.values() if name == "*" else [numbers[name]])
    for via, further in enumerate(reached):
        for each in reached:
            if via in each:
                each |= further
    return reached


GENERATOR = "generator"


def call_of(line: GenLine) -> GeneratedData:
    return GeneratedData(GENERATOR, line.args, word_for_word=True)


def ready_inputs(task: OlympiadTask) -> int:
    return next(index for index in count() if not task.has(f"input/input{index}.txt"))


def case_count(
    task: OlympiadTask,
    stated: Node | None,
    lines: Sequence[GenLine],
    states_scores: bool,
) -> int:
    """CMS goes by n_input unless it reads the subtasks from gen/GEN."""
    if stated and (states_scores or not lines):
        return stated.integer(1, MAX_CASES)
    if stated and stated.integer() != len(lines):
        task.note(
            f"{stated.place}: n_input is ignored, since gen/GEN lists {len(lines)} tests"
        )
    if lines:
        return len(lines)
    ready = ready_inputs(task)
    for path in files.listing(f"{task.root}/input"):
        numbered = re.fullmatch(r"input(\d+)\.txt", os.path.basename(path))
        if numbered and int(numbered[1]) > ready:
            raise task.error(
                f"input/input{ready}.txt is missing, although there is {task.name(path)}"
            )
    return ready


def ready_cases(
    task: OlympiadTask, total: int, needs_answers: bool, has_reference: bool
) -> list[Case]:
    """They are used where they lie, unless the reference has to make an answer."""
    answers = [f"output/output{index}.txt" for index in range(total)]
    incomplete = needs_answers and has_reference and not all(map(task.has, answers))
    kind = FileData if incomplete else StoredData
    cases = []
    for index, answer in enumerate(answers):
        source = f"input/input{index}.txt"
        given = task.has(answer) or (needs_answers and not has_reference)
        cases.append(
            Case(
                name=codename(index),
                input=kind(task.test_file(source)),
                answer=kind(task.test_file(answer)) if given else None,
                origin=task.shown(source),
                verbatim=True,
            )
        )
    return cases


def made_cases(
    task: OlympiadTask, lines: Sequence[GenLine], has_generator: bool
) -> list[Case]:
    cases = []
    for index, line in enumerate(lines):
        if not (line.copy or has_generator):
            raise UsageError(
                f"{line.place}: there is no gen/generator.* to make this test, "
                f"and input/ does not hold the {len(lines)} that gen/GEN lists"
            )
        source = (
            FileData(task.test_file(line.copy, line.place))
            if line.copy
            else call_of(line)
        )
        cases.append(Case(codename(index), source, origin=line.place, verbatim=True))
    return cases


# Finds the generator and the validator in gen/, and the files that they expect in their working folder.

OTHER_LISTS = (
    "gen/cases.gen",
    "gen/gen.toml",
    "task.toml",
)  # task-maker's, in place of gen/GEN
STATEMENTS = ("statement", "testo")
ORIGINAL = (
    "task.yaml.orig"  # task-maker makes task.yaml from it, and gives it other defaults
)

_CONSTRAINTS = ("limiti.yaml", "constraints.yaml")


def jury_source(task: OlympiadTask, path: str) -> Source:
    """cmsMake starts a script by its #! line, where a bare `pypy` is Python 2. task-maker always uses Python 3."""
    if (
        path.endswith(".py")
        and not task.has(ORIGINAL)
        and re.match(rb"#![^\n]*\bpypy(?![\w.-])", files.read(path, 200))
    ):
        return Source(path, language="python2")
    return source_of(path)


def find_generator(task: OlympiadTask, lines: Sequence[GenLine]) -> Source | None:
    path = find_program(f"{task.root}/gen/generator", f"{task.root}/gen/generatore")
    if not path or any(map(task.has, OTHER_LISTS)):
        return None
    named = named_files(task.root, (line.args for line in lines))
    return with_files(
        jury_source(task, path), _constraints(task) | _statement_texts(task) | named
    )


def find_validators(task: OlympiadTask) -> tuple[JuryProgram, ...]:
    if not (
        path := find_program(f"{task.root}/gen/validator", f"{task.root}/gen/valida")
    ):
        return ()
    if any(map(task.has, OTHER_LISTS)) or b"TM_SUBTASK" in files.read(path, files.MB):
        task.note(
            f"{task.name(path)} is not run, since it is called in a way that only task-maker knows"
        )
        return ()
    return (
        JuryProgram(
            with_files(jury_source(task, path), _constraints(task)),
            "testlib",
            args=(slot("input"),),
        ),
    )


def _constraints(task: OlympiadTask) -> dict[str, str]:
    return {
        name: f"{task.root}/gen/{name}"
        for name in _CONSTRAINTS
        if task.has(f"gen/{name}")
    }


def _statement_texts(task: OlympiadTask) -> dict[str, str]:
    """Some generators cut the samples out of the statement. The others need not run again when it is edited."""
    sources = (
        path
        for path in files.listing(f"{task.root}/gen")
        if path.endswith(SOURCE_ENDINGS)
    )
    code = b"".join(
        files.read(path, files.MB) for path in sources if os.path.isfile(path)
    )
    paths = (
        path
        for name in STATEMENTS
        if name.encode() in code
        for path in files.listing(f"{task.root}/{name}")
    )
    return {
        task.name(path): path
        for path in paths
        if path.endswith((".tex", ".txt", ".md")) and os.path.isfile(path)
    }

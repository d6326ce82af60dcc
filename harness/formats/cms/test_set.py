"""Reads a task's test cases and subtasks.

The cases are those in input/ and output/ if they are all there, or else those that
gen/GEN makes. The subtasks are those of task.yaml, or else those of gen/GEN.
"""

import os
import re
from collections.abc import Sequence

from harness import files
from harness.errors import UsageError, suggest
from harness.formats.olympiad import (
    OlympiadTask,
    ScoreMode,
    Subtask,
    make_test_set,
    single_subtask,
    with_validations,
)
from harness.formats.settings import LIST, MAP, Node, Settings
from harness.model.limits import MAX_CASES
from harness.model.programs import Strings
from harness.model.test_set import Case, FileData, GeneratedData, StoredData, TestSet
from harness.records import NamedTuple
from harness.rules.compare import to_float
from harness.text import clip

GENERATOR = "generator"  # the name of a task's only one

_DIRECTIVE = r"\s*(ST|STNAME|STDEP|COPY):([^#]*)"
# The names in lower case are task-maker's.
_SCORE_TYPES: dict[str, ScoreMode] = {
    "Sum": "sum",
    "GroupMin": "min",
    "GroupMul": "product",
    "sum": "sum",
    "min": "min",
}
_SCORE_KEYS = ("score_type", "score_type_parameters")


class GenLine(NamedTuple):
    """How one test is made: by the generator with these arguments, or as a copy."""

    place: str
    args: Strings = ()
    copy: str = ""  # the file that is copied

    @property
    def call(self) -> GeneratedData:
        """The generator's call."""
        return GeneratedData(GENERATOR, self.args, word_for_word=True)


class GenFile(NamedTuple):
    """The tests that gen/GEN lists, and its subtasks if it has any."""

    lines: list[GenLine]
    subtasks: list[Subtask]


class CaseSources(NamedTuple):
    """What a task needs and has for making its cases."""

    needs_answers: bool
    has_generator: bool
    has_reference: bool


def read_gen(task: OlympiadTask) -> GenFile:
    """Reads gen/GEN. A task without that file has no lines."""
    parser = _GenParser()
    for place, line in task.lines("gen/GEN"):
        parser.read_line(place, line)
    return parser.finish()


def without_partial_score_settings(task: OlympiadTask, config: Settings) -> Settings:
    """Drops the score type from the settings where CMS would go by gen/GEN.

    CMS does so unless all three keys are there. task-maker needs only its own name for
    a score type.
    """
    needed = (*_SCORE_KEYS, "n_input")
    stated = config.first(*_SCORE_KEYS)
    is_for_task_maker = config.name("score_type").islower()
    if not stated or is_for_task_maker or all(key in config for key in needed):
        return config
    task.note(
        f"{stated.place}: scores follow gen/GEN, "
        f"since CMS needs all of {', '.join(needed)}"
    )
    return config.without(*_SCORE_KEYS)


def read_cases(
    task: OlympiadTask, config: Settings, lines: Sequence[GenLine], sources: CaseSources
) -> list[Case]:
    """The task's cases, ready-made or to be generated."""
    total = _count_cases(task, config, lines)
    if not total:
        raise task.error(
            "it has no tests: there is neither gen/GEN nor input/input0.txt"
        )
    ready = count_ready_inputs(task)
    has_enough_ready = ready == total or (ready > total and not sources.has_generator)
    if total != len(lines) or has_enough_ready:
        if sources.has_generator:
            task.note(
                "the tests in input/ are used as they stand; "
                "remove that folder to have them made from gen/GEN"
            )
        return _ready_cases(task, total, sources)
    cases = _generated_cases(task, lines, sources.has_generator)
    if sources.needs_answers and not sources.has_reference:
        raise task.error(
            "there is no sol/solution.* to make the answers with, "
            "and input/ does not hold the tests"
        )
    return cases


def count_ready_inputs(task: OlympiadTask) -> int:
    """How many files input/ holds, from input0.txt up to the first gap."""
    count = 0
    while task.has(f"input/input{count}.txt"):
        count += 1
    return count


def read_test_set(
    task: OlympiadTask,
    config: Settings,
    cases: list[Case],
    gen: GenFile,
    default_mode: ScoreMode,
) -> TestSet:
    """Puts the cases into subtasks. A first subtask without points is the samples."""
    names = [case.name for case in cases]
    subtasks = _scored_subtasks(config, names, gen.subtasks, default_mode)
    subtasks = _with_numbers_for_validator(subtasks)
    samples = set() if subtasks[0].points else set(subtasks[0].cases)
    cases = [case._replace(sample=case.name in samples) for case in cases]
    validated_as = _with_numbers_for_validator(gen.subtasks) or subtasks
    return make_test_set(task, with_validations(cases, validated_as), subtasks)


class _Dependency(NamedTuple):
    """A #STDEP line: a subtask has the tests of another too."""

    place: str
    subtask: int
    other: str  # a name, or `*` for every subtask


class _GenParser:
    """Reads gen/GEN line by line."""

    def __init__(self) -> None:
        self._tests: list[GenLine] = []
        self._subtasks: list[Subtask] = []
        self._own_tests: list[list[int]] = []  # of each subtask
        self._dependencies: list[_Dependency] = []

    def read_line(self, place: str, line: str) -> None:
        """Reads a generator's arguments, a directive or a comment."""
        args, _, comment = line.partition("#")
        directive = re.match(_DIRECTIVE, comment)
        if args and directive:
            raise UsageError(
                f"{place}: a test and #{directive[1]}: cannot share a line"
            )
        if args:
            self._add_test(GenLine(place, args=tuple(args.split())))
        elif directive:
            self._read_directive(place, directive[1], directive[2].strip())

    def finish(self) -> GenFile:
        """Gives each subtask its own tests and those that it depends on."""
        subtasks = []
        for subtask, included in zip(self._subtasks, self._closures(), strict=True):
            tests = sorted(test for part in included for test in self._own_tests[part])
            subtasks.append(subtask._replace(cases=tuple(map(_codename, tests))))
        return GenFile(self._tests, subtasks)

    def _add_test(self, test: GenLine) -> None:
        if self._own_tests:
            self._own_tests[-1].append(len(self._tests))
        self._tests.append(test)

    def _read_directive(self, place: str, word: str, value: str) -> None:
        if word == "ST":
            self._start_subtask(place, value)
        elif word != "STDEP" and not value:
            raise UsageError(f"{place}: #{word}: needs a name")
        elif word == "COPY":
            self._add_test(GenLine(place, copy=value))
        elif not self._subtasks:
            raise UsageError(f"{place}: #{word}: must follow a #ST: line")
        elif word == "STNAME":
            self._subtasks[-1] = self._subtasks[-1]._replace(name=value)
        else:
            current = len(self._subtasks) - 1
            for name in value.split():
                self._dependencies.append(_Dependency(place, current, name))

    def _start_subtask(self, place: str, points_text: str) -> None:
        if self._tests and not self._subtasks:
            raise UsageError(
                f"{self._tests[0].place}: this test comes before the first #ST: line, "
                "so it is in no subtask"
            )
        points = to_float(points_text.encode())
        if points is None or points < 0:
            raise UsageError(
                f"{place}: expected the subtask's points after #ST:, "
                f"found '{clip(points_text, 40)}'"
            )
        name = f"subtask{len(self._subtasks) + 1}"
        self._subtasks.append(Subtask(name=name, points=points, cases=()))
        self._own_tests.append([])

    def _closures(self) -> list[set[int]]:
        """For each subtask, itself and all that it depends on, however indirectly."""
        numbers = {subtask.name: index for index, subtask in enumerate(self._subtasks)}
        closures = [{index} for index in range(len(self._subtasks))]
        for place, subtask, other in self._dependencies:
            if other == "*":
                closures[subtask].update(numbers.values())
            elif other in numbers:
                closures[subtask].add(numbers[other])
            else:
                hint = suggest(other, numbers)
                raise UsageError(f"{place}: no subtask is named '{other}'; {hint}")
        # Warshall's algorithm.
        for via, reached_from_via in enumerate(closures):
            for closure in closures:
                if via in closure:
                    closure.update(reached_from_via)
        return closures


def _codename(index: int) -> str:
    return f"{index:03}"


def _count_cases(task: OlympiadTask, config: Settings, lines: Sequence[GenLine]) -> int:
    """CMS goes by n_input unless it reads the subtasks from gen/GEN."""
    stated = config.get("n_input")
    if stated and ("score_type_parameters" in config or not lines):
        return stated.integer(1, MAX_CASES)
    if stated and stated.integer() != len(lines):
        task.note(
            f"{stated.place}: n_input is ignored, "
            f"since gen/GEN lists {len(lines)} tests"
        )
    if lines:
        return len(lines)
    ready = count_ready_inputs(task)
    for path in files.listing(f"{task.root}/input"):
        numbered = re.fullmatch(r"input(\d+)\.txt", os.path.basename(path))
        if numbered and int(numbered[1]) > ready:
            raise task.error(
                f"input/input{ready}.txt is missing, "
                f"although there is {task.name(path)}"
            )
    return ready


def _ready_cases(task: OlympiadTask, total: int, sources: CaseSources) -> list[Case]:
    """They are used where they lie, unless the reference has to make an answer."""
    answer_names = [f"output/output{index}.txt" for index in range(total)]
    can_make_answers = sources.needs_answers and sources.has_reference
    must_have_answers = sources.needs_answers and not sources.has_reference
    makes_answers = can_make_answers and not all(map(task.has, answer_names))
    data_type = FileData if makes_answers else StoredData
    cases = []
    for index, answer_name in enumerate(answer_names):
        input_name = f"input/input{index}.txt"
        case = Case(
            name=_codename(index),
            input=data_type(task.test_file(input_name)),
            origin=task.shown(input_name),
            verbatim=True,
        )
        if must_have_answers or task.has(answer_name):
            case = case._replace(answer=data_type(task.test_file(answer_name)))
        cases.append(case)
    return cases


def _generated_cases(
    task: OlympiadTask, lines: Sequence[GenLine], has_generator: bool
) -> list[Case]:
    cases = []
    for index, line in enumerate(lines):
        data: FileData | GeneratedData
        if line.copy:
            data = FileData(task.test_file(line.copy, line.place))
        elif has_generator:
            data = line.call
        else:
            raise UsageError(
                f"{line.place}: there is no gen/generator.* to make this test, "
                f"and input/ does not hold the {len(lines)} that gen/GEN lists"
            )
        cases.append(Case(_codename(index), data, origin=line.place, verbatim=True))
    return cases


def _scored_subtasks(
    config: Settings,
    cases: Sequence[str],
    gen_subtasks: Sequence[Subtask],
    default_mode: ScoreMode,
) -> list[Subtask]:
    """The score type's parameters in task.yaml outrank the subtasks of gen/GEN."""
    mode = _read_score_type(config)
    parameters = config.get("score_type_parameters")
    if mode == "sum" and parameters and parameters.kind != LIST:
        return [single_subtask(cases, parameters.number(0) * len(cases))]
    if mode and parameters:
        stated = _stated_subtasks(parameters, cases, gen_subtasks)
        return [subtask._replace(mode=mode) for subtask in stated]
    if gen_subtasks:
        return [subtask._replace(mode=mode or default_mode) for subtask in gen_subtasks]
    total = config.number("total_value", 0, default=100)
    return [single_subtask(cases, total)._replace(mode=mode or "sum")]


def _read_score_type(config: Settings) -> ScoreMode | None:
    if "score_type" not in config:
        return None
    name = config["score_type"].name()
    if name not in _SCORE_TYPES:
        raise config["score_type"].error(
            f"the score type '{name}' is not supported, only Sum, GroupMin and GroupMul"
        )
    return _SCORE_TYPES[name]


def _stated_subtasks(
    parameters: Node, cases: Sequence[str], gen_subtasks: Sequence[Subtask]
) -> list[Subtask]:
    nodes = parameters.items()
    if not nodes:
        raise parameters.error("expected at least one subtask")
    if len(gen_subtasks) == len(nodes):
        names = [subtask.name for subtask in gen_subtasks]
    else:
        names = [f"subtask{index + 1}" for index in range(len(nodes))]
    remaining = tuple(sorted(cases))
    subtasks = []
    for name, node in zip(names, nodes, strict=True):
        points, selection = _points_and_selection(node)
        if selection.kind != LIST and isinstance(selection.value(), int):
            count = selection.integer(0, len(remaining))
            chosen = remaining[:count]
            remaining = remaining[count:]
        else:
            chosen = _selected_by_name(selection, cases)
        subtasks.append(Subtask(name=name, points=points.number(0), cases=chosen))
    return subtasks


def _points_and_selection(node: Node) -> tuple[Node, Node]:
    """The two parameters of a subtask, which may be a mapping or a list."""
    if node.kind == MAP:
        settings = node.entries(required=("max_score", "testcases"))
        return settings["max_score"], settings["testcases"]
    items = node.items()
    if len(items) < 2:
        raise node.error("expected a subtask's points, and then its cases")
    return items[0], items[1]


def _selected_by_name(selection: Node, cases: Sequence[str]) -> Strings:
    """By a list of codenames, or by a regular expression for how they start."""
    if selection.kind == LIST:
        return tuple(item.choice(cases) for item in selection.items())
    try:
        pattern = re.compile(selection.text())
    except re.error as error:
        raise selection.error(f"not a regular expression: {error}") from None
    chosen = tuple(name for name in cases if pattern.match(name))
    if not chosen:
        raise selection.error(
            f"'{selection.text()}' matches no case; they are named 000, 001 and so on"
        )
    return chosen


def _with_numbers_for_validator(subtasks: Sequence[Subtask]) -> list[Subtask]:
    """The validator is told the subtask's number, from 1."""
    return [
        subtask._replace(validator_args=(("", (str(number),)),))
        for number, subtask in enumerate(subtasks, 1)
    ]

"""Loads a problem of Frontier-CS or LightCPVerifier.

Its score is the mean of its cases' shares. Subtasks only list the cases.
"""

import os
from collections.abc import Iterator

from harness.formats.config_yaml.reader import ConfigReader, SharedLimits
from harness.formats.packages import Package
from harness.formats.settings import Node, Settings
from harness.model.limits import MAX_CASES, Limits
from harness.model.problem import Problem
from harness.model.programs import Grader, Overlay
from harness.model.task_types import BatchTask, InteractiveTask, JuryProgram, TaskType
from harness.model.test_set import Case, CaseRef, Group, Points, StoredData, TestSet
from harness.records import NamedTuple
from harness.store.store import Store

_CONVENTION = "Frontier-CS"
_FULL_SCORE = 100
_GROUP = "tests"
_TESTS_FOLDER = "testdata"
_STATEMENT = "statement.txt"

_TIME_KEYS = ("time_limit", "time")
_MEMORY_KEYS = ("memory_limit", "memory")
_KEYS = (
    *("type", "checker", "interactor", "subtasks", *_TIME_KEYS, *_MEMORY_KEYS),
    *("input_prefix", "input_suffix", "output_prefix", "output_suffix"),
    # These change no verdict. `filename` is what the solution's source is called.
    *("filename", "checker_type", "interactor_type"),
)
_SUBTASK_KEYS = ("score", "n_cases", "cases", *_TIME_KEYS, *_MEMORY_KEYS)
_CASE_KEYS = ("input", "output", "time", "memory")

_STANDARD = "-std=gnu++17"
_CPP_SOLUTIONS = Grader("cpp", files=(), flags=(_STANDARD, "-UONLINE_JUDGE"))
_OUTPUT_MB = 128
_INTERACTOR_FACTOR = 4  # it has this many times a solution's time and memory


class _ListedCase(NamedTuple):
    """A case's two files, by their paths within the problem, and its own settings."""

    input: str
    answer: str
    settings: Settings
    node: Node  # the setting that lists it


def load(package: Package, store: Store, config_name: str) -> Problem:
    """Loads the problem whose config.yaml lies above its tests."""
    reader = ConfigReader(package, store)
    config = reader.load(f"{package.root}/{config_name}", _KEYS)
    task_type = _task_type(reader, config)
    shared_limits = SharedLimits()
    tests = _test_set(reader, config, shared_limits)
    limits = shared_limits.limits._replace(output_mb=_OUTPUT_MB)
    if isinstance(task_type, InteractiveTask):
        limits = _with_interactors_limits(limits)

    problem = reader.problem(limits, task_type, tests)
    if reader.has(_STATEMENT):
        problem = problem._replace(statement=f"{package.root}/{_STATEMENT}")
    return problem._replace(overlay=Overlay(graders=(_CPP_SOLUTIONS,)))


def _task_type(reader: ConfigReader, config: Settings) -> TaskType:
    kind = config.text("type", "default")
    if kind == "default":
        return BatchTask((_jury_program(reader, config, "checker", "chk.cc"),))
    if kind == "interactive":
        # Its judge runs no checker after an interactor, even if one is named.
        interactor = _jury_program(reader, config, "interactor", "interactor.cc")
        return InteractiveTask(interactor)
    raise config["type"].error(
        f"'{kind}' is not supported; only default and interactive are"
    )


def _jury_program(
    reader: ConfigReader, config: Settings, role: str, default_name: str
) -> JuryProgram:
    name = default_name
    if role in config:
        name = reader.file_name(config[role], folder="")
    source = reader.jury_source(name, role)
    if name.endswith((".cc", ".cpp")):
        source = source._replace(flags=(*_CPP_SOLUTIONS.flags, *source.flags))
    return JuryProgram(source, _CONVENTION)


def _with_interactors_limits(limits: Limits) -> Limits:
    time_s = _INTERACTOR_FACTOR * limits.time_s
    memory_mb = _INTERACTOR_FACTOR * limits.memory_mb
    return limits._replace(
        jury_time_s=max(limits.jury_time_s, time_s),
        jury_memory_mb=max(limits.jury_memory_mb, memory_mb),
    )


def _test_set(reader: ConfigReader, config: Settings, limits: SharedLimits) -> TestSet:
    cases: dict[str, Case] = {}
    next_number = 1  # it runs on from one subtask to the next
    for node in config.sequence("subtasks"):
        subtask = reader.settings(node, _SUBTASK_KEYS)
        time = subtask.first(*_TIME_KEYS) or config.first(*_TIME_KEYS)
        memory = subtask.first(*_MEMORY_KEYS) or config.first(*_MEMORY_KEYS)
        if "n_cases" in subtask:
            listed = _numbered_cases(reader, config, subtask["n_cases"], next_number)
            next_number += subtask["n_cases"].integer()
        elif "cases" in subtask:
            listed = _named_cases(reader, subtask["cases"])
        else:
            raise node.error("a subtask needs 'n_cases' or 'cases'")
        for entry in listed:
            limits.add_case(
                entry.settings.get("time", time), entry.settings.get("memory", memory)
            )
            case = _case(reader, entry)
            if case.name in cases:
                raise entry.node.error(
                    f"{entry.input} is listed twice, which is not supported"
                )
            cases[case.name] = case
    if not cases:
        raise reader.error("its config.yaml lists no case under 'subtasks'")

    refs = tuple(CaseRef(name, _GROUP, name) for name in cases)
    mean = Points(_FULL_SCORE, "sum", per_case=_FULL_SCORE / len(cases))
    root = Group("", Points(_FULL_SCORE, "sum"), (Group(_GROUP, mean, refs),))
    return TestSet(cases, root)


def _case(reader: ConfigReader, entry: _ListedCase) -> Case:
    answer = entry.answer
    if answer.endswith(".out") and reader.has(answer.removesuffix(".out") + ".ans"):
        answer = answer.removesuffix(".out") + ".ans"  # which its judge prefers
    place = entry.node.place
    return Case(
        name=os.path.relpath(entry.input, _TESTS_FOLDER).removesuffix(".in"),
        input=StoredData(reader.test_file(entry.input, place)),
        answer=StoredData(reader.test_file(answer, place)),
    )


def _numbered_cases(
    reader: ConfigReader, config: Settings, node: Node, first: int
) -> Iterator[_ListedCase]:
    def file_name(side: str, number: int, default_suffix: str) -> str:
        prefix = config.text(f"{side}_prefix")
        suffix = config.text(f"{side}_suffix") or default_suffix
        return reader.file_name(node, _TESTS_FOLDER, f"{prefix}{number}{suffix}")

    for number in range(first, first + node.integer(0, MAX_CASES)):
        input_name = file_name("input", number, ".in")
        answer_name = file_name("output", number, ".ans")
        yield _ListedCase(input_name, answer_name, Settings(), node)


def _named_cases(reader: ConfigReader, node: Node) -> Iterator[_ListedCase]:
    for item in node.items():
        settings = reader.settings(item, _CASE_KEYS)
        if "input" not in settings or "output" not in settings:
            raise item.error("a case needs 'input' and 'output'")
        input_name = reader.file_name(settings["input"], _TESTS_FOLDER)
        answer_name = reader.file_name(settings["output"], _TESTS_FOLDER)
        yield _ListedCase(input_name, answer_name, settings, item)

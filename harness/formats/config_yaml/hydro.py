"""Loads a problem of Hydro: its tests, with config.yaml and its jury among them."""

import os
import re

from harness import files
from harness.errors import UsageError
from harness.formats.config_yaml import line_checker
from harness.formats.config_yaml.reader import ConfigReader, SharedLimits
from harness.formats.loose.names import natural_order
from harness.formats.packages import CONFIG_NAMES, Package
from harness.formats.settings import MAP, Node, Settings
from harness.model.problem import Problem
from harness.model.programs import Source
from harness.model.task_types import BatchTask, InteractiveTask, JuryProgram, TaskType
from harness.model.test_set import (
    Case,
    CaseRef,
    Group,
    InlineData,
    Points,
    StoredData,
    TestSet,
)
from harness.records import NamedTuple
from harness.store.store import Store

_FULL_SCORE = 100
_CONVENTIONS = {"testlib": "Hydro", "kattis": "kattis"}  # by `checker_type`
_LINE_COMPARISONS = ("default", "strict")

# Each would change a verdict or a score.
_UNSUPPORTED_KEYS = (
    *("multi_pass", "manager", "user_extra_files", "redirect"),
    *("time_limit_rate", "memory_limit_rate"),
)
_KEYS = (
    *("type", "time", "memory", "filename", "subtasks", "cases"),
    *("checker", "checker_type", "interactor", *_UNSUPPORTED_KEYS),
    # These change none. A jury program has the files that it names in any case.
    *("detail", "langs", "validator", "judge_extra_files", "score", "num_processes"),
)
_SUBTASK_KEYS = ("id", "type", "score", "if", "cases", "time", "memory")
_CASE_KEYS = ("id", "input", "output", "score", "time", "memory")
# As in a1.in, or 2-5.in for the fifth case of the second subtask.
_INPUT_NAME = r"(?P<stem>[\w.-]*?(?:(?P<subtask>\d*)[-_])?\d+)\.(?:in|txt|in\.txt)"


class _ListedTest(NamedTuple):
    """A case's files, by their paths within the problem. "" is an empty file."""

    input: str
    answer: str
    settings: Settings
    place: str = ""  # of the setting that lists it


class _HydroSubtask(NamedTuple):
    """A subtask, whether config.yaml states it or the names of the files imply it."""

    id: int
    tests: list[_ListedTest]
    settings: Settings
    default_mode: str = "min"


def load(package: Package, store: Store, folder: str) -> Problem:
    """Loads the problem whose tests are in this folder of the package."""
    reader = ConfigReader(package, store)
    config = _read_config(reader, folder)
    for key in _UNSUPPORTED_KEYS:
        if key in config and config[key].content:
            raise config[key].error("this setting is not supported")
    task_type = _task_type(reader, config, folder)

    subtasks = _subtasks(reader, config, folder)
    limits = SharedLimits(bare_time_unit="ms", bare_memory_unit="mb")
    for subtask in subtasks:
        for test in subtask.tests:
            settings = config.overridden_by(subtask.settings)
            settings = settings.overridden_by(test.settings)
            limits.add_case(settings.get("time"), settings.get("memory"))
    tests = _test_set(reader, subtasks, folder)

    title = reader.load(f"{reader.root}/problem.yaml").text("title").strip()
    problem = reader.problem(limits.limits, task_type, tests)
    return problem._replace(
        title=" ".join(title.split()) or problem.title,
        statement=_statement(reader),
        attachments=(f"{reader.root}/additional_file",),
    )


def _read_config(reader: ConfigReader, folder: str) -> Settings:
    for name in CONFIG_NAMES:
        path = os.path.join(reader.root, folder, name)
        if os.path.isfile(path):
            return reader.load(path, _KEYS)
    if reader.has(os.path.join(folder, "config.ini")):
        raise reader.error("config.ini is not supported; Hydro also takes config.yaml")
    return Settings()


def _statement(reader: ConfigReader) -> str:
    for name in ("problem.md", "problem_en.md", "problem_zh.md"):
        if reader.has(name):
            return f"{reader.root}/{name}"
    return ""


def _task_type(reader: ConfigReader, config: Settings, folder: str) -> TaskType:
    kind = config.text("type", "default")
    if kind == "interactive":
        interactor = _jury_source(reader, config, "interactor", folder)
        return InteractiveTask(JuryProgram(interactor, _CONVENTIONS["testlib"]))
    if kind != "default":
        raise config["type"].error(
            f"'{kind}' is not supported; only default and interactive are"
        )
    file_names = ("", "")
    if config.text("filename"):
        stem = config.name("filename")
        if "/" in stem:
            raise config["filename"].error("expected a name without a folder")
        file_names = (f"{stem}.in", f"{stem}.out")
    return BatchTask((_checker(reader, config, folder),), files=file_names)


def _checker(reader: ConfigReader, config: Settings, folder: str) -> JuryProgram:
    kind = config.text("checker_type") or "default"
    if kind in _CONVENTIONS:
        source = _jury_source(reader, config, "checker", folder)
        return JuryProgram(source, _CONVENTIONS[kind])
    if kind not in _LINE_COMPARISONS:
        supported = ", ".join((*_LINE_COMPARISONS, *_CONVENTIONS))
        raise config["checker_type"].error(
            f"'{kind}' is not supported; these are: {supported}"
        )
    if "checker" in config:
        reader.note(
            f"{config['checker'].place}: the checker is not used, as in Hydro; "
            "it needs a checker_type such as testlib"
        )
    return JuryProgram(Source(line_checker.__file__), "kattis", args=(kind,))


def _jury_source(
    reader: ConfigReader, config: Settings, role: str, folder: str
) -> Source:
    if role not in config:
        raise reader.error(f"its config.yaml must name the {role}")
    node = config[role]
    if node.kind == MAP:
        node = node.entries(required=("file",))["file"]
    name = reader.file_name(node, folder)
    if "." not in node.name():
        raise node.error(
            f"the built-in '{node.name()}' is not supported; "
            f"copy {node.name()}.cpp from testlib's checkers, and name that file"
        )
    return reader.jury_source(name, role)


def _subtasks(
    reader: ConfigReader, config: Settings, folder: str
) -> list[_HydroSubtask]:
    if config.sequence("cases"):
        tests = _listed_tests(reader, config, folder)
        return [_HydroSubtask(1, tests, Settings(), default_mode="sum")]

    stated: dict[int, _HydroSubtask] = {}
    for position, node in enumerate(config.sequence("subtasks"), 1):
        settings = _subtask_settings(reader, node)
        number = settings.integer("id", default=position)
        if number in stated:
            raise node.error(f"an earlier subtask has the id {number} too")
        tests = _listed_tests(reader, settings, folder)
        stated[number] = _HydroSubtask(number, tests, settings)
    if not any(subtask.tests for subtask in stated.values()):
        stated = {
            number: subtask
            for number, subtask in stated.items()
            if "id" in subtask.settings
        }
        _add_tests_by_name(reader, folder, stated)
    if not stated:
        raise reader.error("it has no tests; name them like 1.in and 1.out")
    return [stated[number] for number in sorted(stated)]


def _subtask_settings(reader: ConfigReader, node: Node) -> Settings:
    settings = reader.settings(node, (*_SUBTASK_KEYS, "n_cases"))
    if "n_cases" in settings:
        raise settings["n_cases"].error(
            "this needs the tests in a folder testdata, beside config.yaml"
        )
    mode = settings.text("type", "min")
    if mode not in ("min", "sum"):
        raise settings["type"].error(f"'{mode}' is not supported; only min and sum are")
    return settings


def _listed_tests(
    reader: ConfigReader, owner: Settings, folder: str
) -> list[_ListedTest]:
    def file_name(node: Node | None) -> str:
        if node is None or node.text() in ("", os.devnull):
            return ""
        return reader.file_name(node, folder)

    tests = []
    for node in owner.sequence("cases"):
        settings = reader.settings(node, _CASE_KEYS)
        input_name = file_name(settings.get("input"))
        answer_name = file_name(settings.get("output"))
        tests.append(_ListedTest(input_name, answer_name, settings, node.place))
    return tests


def _add_tests_by_name(
    reader: ConfigReader, folder: str, subtasks: dict[int, _HydroSubtask]
) -> None:
    """Finds the tests as Hydro does where config.yaml lists none."""
    paths = files.listing(os.path.join(reader.root, folder))
    names = {os.path.basename(path) for path in paths}
    for name in sorted(names, key=natural_order):
        match = re.fullmatch(_INPUT_NAME, name, re.IGNORECASE | re.ASCII)
        answer = match and _answer_name(match["stem"], name, names)
        if not match or not answer:
            if re.search(r"(?i)\.in\d*$", name):
                raise reader.error(
                    f"{name} is not named like 1.in, with 1.out or 1.ans; "
                    "list the cases in config.yaml"
                )
            continue
        number = int(match["subtask"] or 1)
        mode = "min" if match["subtask"] else "sum"
        subtask = subtasks.setdefault(
            number, _HydroSubtask(number, [], Settings(), mode)
        )
        input_name = os.path.join(folder, name)
        answer_name = os.path.join(folder, answer)
        subtask.tests.append(_ListedTest(input_name, answer_name, Settings()))


def _answer_name(stem: str, input_name: str, names: set[str]) -> str:
    output_stem = stem.replace("input", "output").replace("INPUT", "OUTPUT")
    candidates = []
    for ending in ("out", "ans"):
        for extension in (ending, f"{ending}.txt"):
            for spelling in (extension, extension.upper()):
                candidates += [f"{stem}.{spelling}", f"{output_stem}.{spelling}"]
    candidates.append(f"{output_stem}.txt")
    found = [name for name in candidates if name in names and name != input_name]
    return next(iter(found), "")


def _test_set(
    reader: ConfigReader, subtasks: list[_HydroSubtask], folder: str
) -> TestSet:
    cases: dict[str, Case] = {}
    groups: list[Group] = []
    scores = _shared_out(_FULL_SCORE, [subtask.settings for subtask in subtasks])
    for subtask, score in zip(subtasks, scores, strict=True):
        if not subtask.tests:
            raise reader.error(f"subtask {subtask.id} has no cases")
        names = [_add_case(reader, test, folder, cases) for test in subtask.tests]
        requires = _requirements(subtask, earlier=groups)
        groups.append(_group(subtask, score, names, requires))
    return TestSet(cases, Group("", Points(None, "sum"), tuple(groups)))


def _add_case(
    reader: ConfigReader, test: _ListedTest, folder: str, cases: dict[str, Case]
) -> str:
    """Adds a test's case, unless another subtask has it too, and returns its name."""

    def data(name: str) -> StoredData | InlineData:
        if not name:
            return InlineData("")
        return StoredData(reader.test_file(name, test.place))

    file_name = test.input or test.answer or "empty"
    name = file_name.removeprefix(f"{folder}/").removesuffix(".in")
    case = Case(name, data(test.input), data(test.answer), verbatim=True)
    if cases.setdefault(name, case) != case:
        raise UsageError(f"{test.place}: {file_name} has another output further up")
    return name


def _group(
    subtask: _HydroSubtask, score: float, names: list[str], requires: tuple[str, ...]
) -> Group:
    group = _group_name(subtask.id)
    settings = [test.settings for test in subtask.tests]
    rules = Points(score, "min", requires, per_case=score, partial_requirement="fails")
    if subtask.settings.text("type", subtask.default_mode) == "sum":
        points = _shared_out(score, settings)
        rules = rules._replace(mode="sum", maximum=sum(points))
    else:
        points = [min(score, _stated_score(case) or score) for case in settings]
    refs = [
        CaseRef(name, group, name, points=case_points)
        for name, case_points in zip(names, points, strict=True)
    ]
    return Group(group, rules, tuple(refs))


def _group_name(number: int) -> str:
    return f"subtask{number}"


def _requirements(subtask: _HydroSubtask, earlier: list[Group]) -> tuple[str, ...]:
    earlier_names = {group.name for group in earlier}
    names = []
    for node in subtask.settings.sequence("if"):
        name = _group_name(node.integer())
        if name not in earlier_names:
            raise node.error(f"{node.text()} is not the id of an earlier subtask")
        names.append(name)
    return tuple(names)


def _stated_score(settings: Settings) -> float:
    return settings.number("score", 0, default=0)


def _shared_out(total: float, members: list[Settings]) -> list[float]:
    """Each member's score. Those with none share the rest, in whole points.

    The last of them get a point more, where it does not divide evenly.
    """
    scores = [_stated_score(member) for member in members]
    unstated = [index for index, score in enumerate(scores) if not score]
    if not unstated:
        return scores
    base, extra = divmod(max(total - sum(scores), 0), len(unstated))
    for position, index in enumerate(unstated):
        scores[index] = base
        if position >= len(unstated) - extra:
            scores[index] += 1
    return scores

"""Loads a TPS task as a problem.

A task is either the source folder in which it is prepared, or what `tps export CMS`
writes, which is how the IOI publishes it. Both have a problem.json, with other keys.
"""

import json
import os
import re
from collections.abc import Collection

from harness import files
from harness.errors import UsageError, suggest
from harness.formats.olympiad import (
    PUBLIC_FOLDERS,
    OlympiadTask,
    Subtask,
    find_program,
    grader_overlay,
    has_grader,
    make_test_set,
    missing_cases,
    read_file_name,
    single_subtask,
    with_validations,
)
from harness.formats.packages import Package
from harness.formats.settings import LIST, TEXT, JsonNode, Node, Settings
from harness.formats.tps.gen_data import (
    ListedCases,
    find_generators,
    has_gen_data,
    read_gen_data,
    read_mapping,
)
from harness.formats.tps.solutions import (
    MODEL,
    read_exported_solutions,
    read_listed_solutions,
)
from harness.formats.tps.task_type import (
    TypeSettings,
    jury_source,
    make_task_type,
    needs_answers,
    read_kind,
)
from harness.model.problem import PackageOrigin, Problem, Tools
from harness.model.programs import Overlay
from harness.model.task_types import JuryProgram
from harness.model.test_set import Case, StoredData, ValidatorArgs
from harness.store.store import Store

# In the second version of the export, the parameters are a list in this order.
_PARAMETER_NAMES = {
    "Batch": ("compilation", "io_0_inputfile", "io_1_outputfile"),
    "Communication": ("num_processes", "compilation", "user_io"),
}


def load(package: Package, store: Store) -> Problem:
    """Loads the task, in either form."""
    task = OlympiadTask(package, store)
    document = _read_json(task, "problem.json")
    if "task_type" in document.entries():
        problem = _load_export(task, document.entries(required=["code"]))
    else:
        problem = _load_source(task, document.entries(required=["type", "name"]))
    return problem._replace(
        private=task.private_paths(PUBLIC_FOLDERS),
        notes=task.notes,
        attachments=task.attachments(),
        missing_cases=missing_cases(problem.tests),
    )


def _read_json(task: OlympiadTask, name: str) -> Node:
    if not task.has(name):
        raise task.error(f"{name} is missing")
    return _parse_json(task.text(name), task.shown(name))


def _parse_json(text: str, name: str) -> Node:
    """Numbers stay as typed, since tasks write them with or without quotes."""
    try:
        value = json.loads(text, parse_int=str, parse_float=str)
    except json.JSONDecodeError as error:
        raise UsageError(
            f"{name}:{error.lineno}: not valid JSON: {error.msg}"
        ) from None
    except RecursionError:
        raise UsageError(f"{name} is nested too deeply") from None
    return JsonNode(value, file=name, lenient=True)


def _by_name(node: Node) -> dict[str, Node]:
    """An object's members. A null one is kept, since its name alone has a meaning."""
    return {key.text(): value for key, value in node.pairs()}


# A source folder.


def _load_source(task: OlympiadTask, config: Settings) -> Problem:
    name = read_file_name(config, "name")
    type_settings = _source_type_settings(task, config)
    output_only = type_settings.kind == "OutputOnly"
    overlay = _source_graders(task, config, name, output_only)
    task_type = make_task_type(task, type_settings, overlay)

    generates_tests = has_gen_data(task)
    listed = read_gen_data(task, output_only) if generates_tests else read_mapping(task)
    subtasks_file = _read_json(task, "subtasks.json")
    subtasks = _source_subtasks(task, subtasks_file, listed)
    validators = _source_validators(task, subtasks_file.entries(), subtasks)
    tests = make_test_set(task, with_validations(listed.cases, subtasks), subtasks)

    entries = {}
    if task.has("solutions.json"):
        entries = _by_name(_read_json(task, "solutions.json"))
    subtask_names = [subtask.name for subtask in subtasks]
    solutions = read_listed_solutions(task, entries, overlay, subtask_names)
    for note in solutions.notes:
        task.note(note)
    reference = None
    if needs_answers(task_type):
        if generates_tests and len(solutions.models) != 1:
            message = (
                f"solutions.json must name one {MODEL} to make the answers, "
                f"but names {len(solutions.models)}"
            )
            raise task.error("\n".join([message, *solutions.notes]))
        reference = next(iter(solutions.models), None)

    return Problem(
        name=name,
        title=config.text("title", default=name),
        origin=PackageOrigin(task.package.path),
        limits=task.limits(config, output_only),
        task_type=task_type,
        tests=tests,
        submissions=solutions.submissions,
        overlay=overlay,
        tools=Tools(
            validators=validators,
            generators=tuple(find_generators(task, tests.cases.values()).items()),
            reference=reference,
        ),
        statement=task.statement("statement"),
    )


def _source_type_settings(task: OlympiadTask, config: Settings) -> TypeSettings:
    kind = read_kind(config["type"])
    needs_manager = kind == "Communication"
    if config.boolean("has_manager", default=needs_manager) != needs_manager:
        preposition = "without" if needs_manager else "with"
        raise config["has_manager"].error(
            f"a {kind} task {preposition} a manager is not supported"
        )
    if "task_type_parameters" in config:
        raise config["task_type_parameters"].error(
            "this is not supported here; judge the task's export for CMS"
        )
    has_checker_by_default = not needs_manager or _has_checker_after_manager(task)
    return TypeSettings(
        kind=kind,
        has_checker=config.boolean("has_checker", default=has_checker_by_default),
        manager_folder="grader",
        parameters=config,
    )


def _has_checker_after_manager(task: OlympiadTask) -> bool:
    """Before has_checker was a setting, a checker read what the manager printed."""
    if "HAS_CHECKER" in task.text("scripts/internal/problem_data.sh"):
        return False
    return find_program(f"{task.root}/checker/checker") is not None


def _source_graders(
    task: OlympiadTask, config: Settings, name: str, output_only: bool
) -> Overlay:
    needs_grader = config.boolean("has_grader", default=not output_only)
    stem = read_file_name(config, "grader_name", default="grader")
    paths = []
    if needs_grader:
        for language_folder in files.listing(f"{task.root}/grader"):
            paths += files.listing(language_folder)
    overlay = grader_overlay(paths, (stem,), name)
    if needs_grader and not has_grader(overlay):
        raise task.error(
            f"there is no grader/cpp/{stem}.cpp; "
            'a task without a grader needs "has_grader": false'
        )
    return overlay._replace(takes_outputs=output_only)


def _source_subtasks(
    task: OlympiadTask, document: Node, listed: ListedCases
) -> list[Subtask]:
    """Reads subtasks.json, whose subtasks get their cases from `listed`."""
    top = document.entries(required=["subtasks"])
    stated = {
        name: node.entries(required=["score"])
        for name, node in _by_name(top["subtasks"]).items()
    }
    for name in listed.subtasks:
        if name not in stated:
            raise document.error(
                f"the tests have a subtask '{name}' that is not here; "
                f"{suggest(name, stated)}"
            )

    def position(name: str) -> int:
        return stated[name].integer("index", default=len(stated))

    subtasks = []
    for name in sorted(stated, key=position):
        points = stated[name]["score"].number(0)
        commands = top.sequence("subtask_sensitive_validators")
        commands += stated[name].sequence("validators")
        subtask = Subtask(
            name=name,
            points=points,
            cases=tuple(listed.subtasks.get(name, ())),
            validator_args=_validator_calls(task, commands, name),
        )
        subtasks.append(subtask)
    return subtasks


def _source_validators(
    task: OlympiadTask, settings: Settings, subtasks: list[Subtask]
) -> tuple[JuryProgram, ...]:
    """The validators for every case, and then those that subtasks call."""
    global_calls = _validator_calls(task, settings.sequence("global_validators"), "")
    validators = [
        JuryProgram(jury_source(task, path), "testlib", args)
        for path, args in global_calls
    ]
    paths = [path for subtask in subtasks for path, _ in subtask.validator_args]
    for path in dict.fromkeys(paths):
        source = jury_source(task, path)
        validators.append(JuryProgram(source, "testlib", on_request=True))
    return tuple(validators)


def _validator_calls(
    task: OlympiadTask, commands: list[Node], subtask: str
) -> ValidatorArgs:
    """The path and the arguments of the validator that each command runs."""
    calls = []
    for node in commands:
        name, *args = node.words() or ("",)
        if "." not in name:
            task.note_about(
                f"'{node.text()}'", "is a shell command, and is not run as a validator"
            )
            continue
        if not task.has(f"validator/{name}"):
            raise node.error(f"no such file 'validator/{name}'")
        filled_in = tuple(arg.replace("{subtask}", subtask) for arg in args)
        calls.append((f"{task.root}/validator/{name}", filled_in))
    return tuple(calls)


# An export.


def _load_export(task: OlympiadTask, config: Settings) -> Problem:
    name = read_file_name(config, "code")
    kind = read_kind(config["task_type"])
    output_only = kind == "OutputOnly"
    parameters = _export_parameters(config.get("task_type_params"), kind)
    type_settings = TypeSettings(
        kind=kind,
        has_checker=find_program(f"{task.root}/checker/checker") is not None,
        manager_folder="graders",
        parameters=parameters,
        files=(
            read_file_name(parameters, "io_0_inputfile"),
            read_file_name(parameters, "io_1_outputfile"),
        ),
        exported=True,
    )
    overlay = _export_graders(task, parameters, name)
    overlay = overlay._replace(takes_outputs=output_only)
    task_type = make_task_type(task, type_settings, overlay)
    cases = _export_cases(task)
    subtasks = _export_subtasks(task, cases) or [single_subtask(list(cases))]
    problem = Problem(
        name=name,
        title=config.text("name", default=name),
        origin=PackageOrigin(task.package.path),
        limits=task.limits(config, output_only, memory_units_per_mb=files.MB),
        task_type=task_type,
        tests=make_test_set(task, list(cases.values()), subtasks),
        submissions=read_exported_solutions(task, overlay),
        overlay=overlay,
        statement=task.statement("statements"),
    )
    models = problem.accepted_submissions
    if models and needs_answers(task_type):
        return problem._replace(tools=Tools(reference=models[0].source))
    return problem


def _export_parameters(node: Node | None, kind: str) -> Settings:
    """The task type's parameters, which may be JSON within a string."""
    if node is None:
        return Settings()
    if node.kind == TEXT:
        node = _parse_json(node.text() or "{}", f"{node.file}: {node.key}")
    if node.kind == LIST:
        values = [value for item in node.items() for value in item.one_or_more()]
        return Settings(zip(_PARAMETER_NAMES.get(kind, ()), values, strict=False))
    prefix = f"task_type_parameters_{kind}_"
    return Settings(
        (key.removeprefix(prefix), value) for key, value in node.entries().items()
    )


def _export_graders(task: OlympiadTask, parameters: Settings, name: str) -> Overlay:
    compilation = parameters.choice("compilation", ("alone", "grader", "stub"))
    paths = []
    if compilation != "alone":
        paths = files.listing(f"{task.root}/graders")
    overlay = grader_overlay(paths, ("grader", "stub"), name)
    if compilation in ("grader", "stub") and not has_grader(overlay):
        raise task.error(
            f"problem.json calls for a {compilation}, "
            f"and there is no graders/{compilation}.cpp"
        )
    return overlay


def _export_cases(task: OlympiadTask) -> dict[str, Case]:
    cases = {}
    for path in files.listing(f"{task.root}/tests"):
        name, ending = os.path.splitext(os.path.basename(path))
        if ending == ".in":
            cases[name] = Case(
                name=name,
                input=StoredData(task.test_file(f"tests/{name}.in")),
                answer=StoredData(task.test_file(f"tests/{name}.out")),
                origin=task.shown(f"tests/{name}.in"),
            )
    if not cases:
        raise task.error("it has no tests: there is no tests/NAME.in")
    return cases


def _export_subtasks(task: OlympiadTask, cases: Collection[str]) -> list[Subtask]:
    """Reads the files such as subtasks/01-small.json."""
    subtasks = []
    for path in files.listing(f"{task.root}/subtasks"):
        match = re.fullmatch(r"(?:\d+-)?(.+)\.json", os.path.basename(path))
        if not match:
            continue
        document = _read_json(task, task.name(path))
        settings = document.entries(required=["score", "testcases"])
        names = tuple(node.name() for node in settings.sequence("testcases"))
        for name in names:
            if name not in cases:
                raise settings["testcases"].error(f"no such file 'tests/{name}.in'")
        points = settings["score"].number(0)
        subtasks.append(Subtask(name=match[1], points=points, cases=names))
    return subtasks

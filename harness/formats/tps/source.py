"""Loads the folder in which a task is prepared. Its tests are made from gen/data."""

import os
import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from harness import files
from harness.errors import UsageError, suggest
from harness.formats.kattis.reader import Settings
from harness.formats.olympiad import (
    OlympiadTask,
    Subtask,
    as_test_set,
    file_name,
    find_program,
    has_grader,
    named_files,
    numbered_lines,
    overlay_of,
    source_of,
    validated,
    with_files,
)
from harness.formats.settings import Node
from harness.formats.tps.manifest import (
    MODEL,
    VERDICTS,
    TpsTaskType,
    fields,
    jury_source,
    kind_of,
    label_of,
    protocol_of,
    read_json,
)
from harness.model.problem import PackageOrigin, Problem, Submission, Tools
from harness.model.programs import Overlay, Source, Words
from harness.model.task_types import CommunicationTask, JuryProgram
from harness.model.test_set import Case, FileData, GeneratedData, StoredData
from harness.rules.expectations import rank

# Reads gen/data, which lists the tests of each subtask and says how they are made.

_DATA = "gen/data"
_SCRIPT = "gen/data.py"  # it prints gen/data, which such a task does not keep
_DIRECTIVES = ("@subtask", "@testset", "@include")
_COPIED_FROM = {"manual": "gen/manual", "copy": "gen"}


class GenData(NamedTuple):
    """A task's tests."""

    cases: list[Case]
    subtasks: dict[str, list[str]]  # the names of the cases of each


def has_gen_data(task: OlympiadTask) -> bool:
    return task.has(_DATA) or task.has(_SCRIPT)


def _lines(task: OlympiadTask) -> Iterator[tuple[str, str]]:
    if task.has(_DATA) and not _is_outdated(task):
        return task.lines(_DATA)
    if task.package.run_script is None:
        raise task.error(f"{_DATA} has to be made from {_SCRIPT} first")
    printed = task.package.run_script(Source(f"{task.root}/{_SCRIPT}", home=task.root))
    return numbered_lines(
        printed.decode(errors="replace"), f"the output of {task.shown(_SCRIPT)}"
    )


def _is_outdated(task: OlympiadTask) -> bool:
    """Whether `make` would write gen/data again."""
    if not task.has(_SCRIPT) or "data.py" not in task.text("gen/Makefile"):
        return False
    return os.path.getmtime(f"{task.root}/{_SCRIPT}") > os.path.getmtime(
        f"{task.root}/{_DATA}"
    )


def read_gen_data(task: OlympiadTask, output_only: bool) -> GenData:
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
            raise UsageError(
                f"{place}: unknown command '{first}'; {suggest(first, _DIRECTIVES)}"
            )
        if first in ("@subtask", "@testset"):
            if not rest or rest[0] in testsets:
                raise UsageError(
                    f"{place}: {first} needs a name that is not yet in use"
                )
            current, own = rest[0], 0
            prefix = str(len(subtasks)) if first == "@subtask" else current
            testsets[current] = []
            subtasks += [current] if first == "@subtask" else []
        elif not current:
            raise UsageError(f"{place}: a @subtask or @testset line must come first")
        elif first == "@include":
            for name in rest:
                if name not in testsets:
                    raise UsageError(
                        f"{place}: no testset '{name}' is defined above; {suggest(name, testsets)}"
                    )
                testsets[current] = list(
                    dict.fromkeys(testsets[current] + testsets[name])
                )
        else:
            own += 1
            name = f"{len(cases) + 1:02}" if output_only else f"{prefix}-{own:02}"
            if name in cases or "/" in name:
                raise UsageError(
                    f"{place}: a test cannot be named '{name}'; rename the testset"
                )
            cases[name] = Case(
                name,
                _input(task, place, line),
                origin=place,
                verbatim=True,
                frame=frame,
            )
            testsets[current].append(name)
    order = {name: place for place, name in enumerate(cases)}
    return GenData(
        list(cases.values()),
        {name: sorted(testsets[name], key=order.__getitem__) for name in subtasks},
    )


def _input(task: OlympiadTask, place: str, line: str) -> FileData | GeneratedData:
    try:
        command, *args = shlex.split(line)
    except ValueError as error:
        raise UsageError(f"{place}: {str(error).lower()}; check the quotes") from None
    if command not in _COPIED_FROM:
        return GeneratedData(command, tuple(args), word_for_word=True)
    if len(args) != 1:
        raise UsageError(f"{place}: '{command}' takes the name of one file")
    return FileData(task.test_file(f"{_COPIED_FROM[command]}/{args[0]}", place))


def load_source(task: OlympiadTask, meta: Settings) -> Problem:
    name, shape = file_name(meta["name"]), _shape(task, meta)
    overlay = _overlay(task, meta, name, shape.kind)
    task_type = protocol_of(task, shape, overlay)
    makes_tests = has_gen_data(task)
    listing = (
        read_gen_data(task, shape.kind == "OutputOnly")
        if makes_tests
        else _generated_earlier(task)
    )
    subtasks, validators = _subtasks(task, listing)
    tests = as_test_set(task, validated(listing.cases, subtasks), subtasks)
    submissions, models = _submissions(
        task, overlay, [subtask.name for subtask in subtasks]
    )
    needs_answers = bool(task_type.checkers) or not isinstance(
        task_type, CommunicationTask
    )
    if needs_answers and len(models) != 1 and makes_tests:
        message = f"solutions.json must name one {MODEL} to make the answers, but names {len(models)}"
        unknown_labels = [
            note for note in task.notes if note.startswith("solutions.json")
        ]
        raise task.error("\n".join([message, *unknown_labels]))
    return Problem(
        name=name,
        title=meta["title"].text() if "title" in meta else name,
        origin=PackageOrigin(task.package.path),
        limits=task.limits(
            meta.get("time_limit"), meta.get("memory_limit"), shape.kind != "OutputOnly"
        ),
        task_type=task_type,
        tests=tests,
        submissions=submissions,
        overlay=overlay,
        tools=Tools(
            validators=validators,
            generators=tuple(_generators(task, list(tests.cases.values())).items()),
            reference=models[0] if needs_answers and models else None,
        ),
        statement=task.statement("statement"),
    )


def _shape(task: OlympiadTask, meta: Settings) -> TpsTaskType:
    kind = kind_of(meta["type"])
    managed = kind == "Communication"
    if "has_manager" in meta and meta["has_manager"].boolean() != managed:
        raise meta["has_manager"].error(
            f"a {kind} task {'without' if managed else 'with'} a manager is not supported"
        )
    if "task_type_parameters" in meta:
        raise meta["task_type_parameters"].error(
            "this is not supported here; judge the task's export for CMS"
        )
    # Before has_checker was a setting, a checker read what the manager printed. Since then, by default none does.
    knows_setting = "HAS_CHECKER" in task.text("scripts/internal/problem_data.sh")
    usual = not managed or (
        not knows_setting and bool(find_program(f"{task.root}/checker/checker"))
    )
    return TpsTaskType(
        kind=kind,
        has_checker=meta["has_checker"].boolean() if "has_checker" in meta else usual,
        manager_folder="grader",
        processes=meta.get("num_processes"),
        user_io=meta.get("user_io"),
    )


def _overlay(task: OlympiadTask, meta: Settings, name: str, kind: str) -> Overlay:
    wanted = (
        meta["has_grader"].boolean() if "has_grader" in meta else kind != "OutputOnly"
    )
    stem = file_name(meta["grader_name"]) if "grader_name" in meta else "grader"
    paths = [
        path
        for folder in files.listing(f"{task.root}/grader")
        for path in files.listing(folder)
    ]
    overlay = overlay_of(paths if wanted else (), (stem,), name)
    if wanted and not has_grader(overlay):
        raise task.error(
            f'there is no grader/cpp/{stem}.cpp; a task without a grader needs "has_grader": false'
        )
    return overlay._replace(takes_outputs=kind == "OutputOnly")


def _generated_earlier(task: OlympiadTask) -> GenData:
    if not task.has("tests/mapping"):
        raise task.error(
            "it has no tests: there is no gen/data, gen/data.py or tests/mapping"
        )
    cases: dict[str, Case] = {}
    subtasks: dict[str, list[str]] = {}
    for place, line in task.lines("tests/mapping"):
        if len(words := line.split()) != 2:
            raise UsageError(f"{place}: expected the names of a subtask and of a test")
        subtask, name = words
        source, answer = (
            StoredData(task.test_file(f"tests/{name}.{ending}", place))
            for ending in ("in", "out")
        )
        cases.setdefault(name, Case(name, source, answer, origin=place))
        subtasks.setdefault(subtask, []).append(name)
    return GenData(list(cases.values()), subtasks)


def _generators(task: OlympiadTask, cases: Sequence[Case]) -> dict[str, Source]:
    paths: dict[str, str] = {}
    calls: dict[str, list[Words]] = {}
    for case in cases:
        if not isinstance(case.input, GeneratedData):
            continue
        if (name := case.input.generator) not in paths:
            stem = f"{task.root}/gen/{name}"
            path = next(
                filter(os.path.isfile, (f"{stem}.sh", f"{stem}.py")), None
            ) or find_program(stem)
            if not path:
                raise UsageError(
                    f"{case.origin}: there is no generator '{name}' in gen/"
                )
            paths[name] = path
        calls.setdefault(name, []).append(case.input.args)
    return {
        name: with_files(
            jury_source(task, path), named_files(f"{task.root}/gen", calls[name])
        )
        for name, path in paths.items()
    }


def _subtasks(
    task: OlympiadTask, listing: GenData
) -> tuple[list[Subtask], tuple[JuryProgram, ...]]:
    document = read_json(task, "subtasks.json")
    top = fields(document, ["subtasks"])
    stated = {
        name: fields(node, ["score"])
        for name, node in top["subtasks"].entries().items()
    }
    for name in listing.subtasks:
        if name not in stated:
            raise document.error(
                f"the tests have a subtask '{name}' that is not here; {suggest(name, stated)}"
            )
    order = sorted(
        stated,
        key=lambda name: (
            stated[name]["index"].integer() if "index" in stated[name] else len(stated)
        ),
    )
    subtasks = [
        Subtask(
            name=name,
            points=stated[name]["score"].number(0),
            cases=tuple(listing.subtasks.get(name, ())),
            validator_args=(
                *_validator_calls(task, top.get("subtask_sensitive_validators"), name),
                *_validator_calls(task, stated[name].get("validators"), name),
            ),
        )
        for name in order
    ]
    everywhere = [
        JuryProgram(jury_source(task, path), "testlib", args)
        for path, args in _validator_calls(task, top.get("global_validators"), "")
    ]
    named = dict.fromkeys(
        path for subtask in subtasks for path, _ in subtask.validator_args
    )
    return subtasks, (
        *everywhere,
        *(JuryProgram(jury_source(task, p), "testlib", on_request=True) for p in named),
    )


def _validator_calls(
    task: OlympiadTask, commands: Node | None, subtask: str
) -> Iterator[tuple[str, Words]]:
    for node in commands.items() if commands else ():
        name, *args = node.words() or ("",)
        if "." not in name:
            task.note_about(
                f"'{node.text()}'", "is a shell command, and is not run as a validator"
            )
        elif not task.has(f"validator/{name}"):
            raise node.error(f"no such file 'validator/{name}'")
        else:
            yield (
                f"{task.root}/validator/{name}",
                tuple(arg.replace("{subtask}", subtask) for arg in args),
            )


def _submissions(
    task: OlympiadTask, overlay: Overlay, subtasks: Sequence[str]
) -> tuple[tuple[Submission, ...], list[Source]]:
    """All of them, and the model solutions, which come first."""
    nodes = (
        read_json(task, "solutions.json").entries()
        if task.has("solutions.json")
        else {}
    )
    stated = {name: fields(node) for name, node in nodes.items()}
    verdicts = {
        name: _verdict(task, given["verdict"])
        for name, given in stated.items()
        if "verdict" in given
    }
    submissions, models = [], []
    for name in sorted(stated, key=lambda name: verdicts.get(name) != MODEL):
        if not task.has(f"solution/{name}"):
            raise nodes[name].error(f"no such file 'solution/{name}'")
        exceptions = fields(stated[name]["except"]) if "except" in stated[name] else {}
        for subtask in exceptions.keys() - subtasks:
            raise nodes[name].error(
                f"'except' names the unknown subtask '{subtask}'; {suggest(subtask, subtasks)}"
            )
        others = {subtask: _verdict(task, node) for subtask, node in exceptions.items()}
        source = source_of(f"{task.root}/solution/{name}", overlay)
        submissions.append(
            label_of(verdicts.get(name, ""), others, subtasks).on(name, source)
        )
        models += [source] if verdicts.get(name) == MODEL else []
    return tuple(sorted(submissions, key=lambda each: rank(each.name)[0])), models


def _verdict(task: OlympiadTask, node: Node) -> str:
    """Committees add labels of their own, and a solution can be judged without knowing them."""
    verdict = node.name()
    if verdict not in VERDICTS:
        task.note(
            f"solutions.json: nothing is expected for the unknown label '{verdict}'; {suggest(verdict, VERDICTS)}"
        )
    return verdict

"""Loads a task as a problem. Its type follows from the files that it has."""

import os
from collections.abc import Sequence

from harness import files
from harness.formats.cms.cases import GENERATOR, call_of, case_count, made_cases, ready_cases, ready_inputs
from harness.formats.cms.gen import Line, Listing, read_gen
from harness.formats.cms.labels import GRADERS, OFFICIAL, read_submissions
from harness.formats.cms.scores import scored_subtasks, without_half_stated_scores
from harness.formats.cms.tools import ORIGINAL, OTHER_LISTS, STATEMENTS, find_generator, find_validators, jury_source
from harness.formats.kattis.reader import Settings
from harness.formats.olympiad.programs import (
    WHITE_DIFF,
    find_program,
    has_grader,
    overlay_of,
    scoring_program,
    source_of,
)
from harness.formats.olympiad.subtasks import Mode, Subtask, as_test_set, missing_cases, validated
from harness.formats.olympiad.task import Task, file_name
from harness.formats.packages import Package
from harness.model.limits import MAX_MANAGED
from harness.model.problem import InPackage, Problem, Tools
from harness.model.programs import Overlay, Source
from harness.model.protocol import Batch, JuryProgram, Managed, OutputOnly, Protocol
from harness.model.tests import Case, TestSet
from harness.store.store import Store

_ITALIAN = {"nome_breve": "name", "nome": "title", "timeout": "time_limit", "memlimit": "memory_limit"}
_MANAGER = ("check/manager", "cor/manager")


def load(package: Package, store: Store) -> Problem:
    task = Task(package, store)
    settings_file = _settings_file(task)
    meta: Settings = {
        _ITALIAN.get(key, key): node for key, node in task.load(f"{task.root}/{settings_file}", None).items()
    }
    if not meta:
        raise task.error(f"{settings_file} has no settings; it should state at least the name and the limits")
    original = settings_file == ORIGINAL
    name = file_name(meta["name"]) if "name" in meta and not original else _folder_name(package)
    stems = GRADERS[::-1] if _scorer(task, *_MANAGER) else GRADERS
    overlay = overlay_of(files.listing(f"{task.root}/sol"), stems, name)
    protocol = _protocol(task, meta, overlay, original)
    overlay = overlay._replace(takes_outputs=isinstance(protocol, OutputOnly))
    listing = read_gen(task)
    if original:  # task-maker works these out itself
        meta = {key: node for key, node in meta.items() if key not in ("score_type_parameters", "n_input")}
    elif listing.lines:
        meta = without_half_stated_scores(task, meta)
    needs_answers = not isinstance(protocol, Managed)
    official = find_program(*(f"{task.root}/sol/{stem}" for stem in OFFICIAL)) if needs_answers else None
    generator = find_generator(task, listing.lines)
    cases = _cases(task, meta, listing.lines, generator, needs_answers, bool(official))
    tests = _tests(task, meta, cases, listing, "sum" if original and len(listing.subtasks) == 1 else "min")
    return Problem(
        name=name,
        title=meta["title"].text() if "title" in meta else name,
        origin=InPackage(package.path),
        limits=task.limits(meta.get("time_limit"), meta.get("memory_limit"), not isinstance(protocol, OutputOnly)),
        protocol=protocol,
        tests=tests,
        submissions=tuple(read_submissions(task, overlay, [group.name for group in tests.groups() if group.name])),
        overlay=overlay,
        tools=Tools(
            validators=find_validators(task),
            generators=((GENERATOR, generator),) if generator else (),
            reference=source_of(official, overlay) if official else None,
            stress=tuple(call_of(line) for line in listing.lines if generator and not line.copy),
        ),
        private=task.private,
        notes=task.notes,
        statement=task.statement(*STATEMENTS),
        missing_cases=missing_cases(tests),
    )


def _folder_name(package: Package) -> str:
    """A zip may hold the task's files with no folder around them."""
    return package.name if package.root.endswith("/package") else os.path.basename(package.root)


def _settings_file(task: Task) -> str:
    if find_program(f"{task.root}/managers/generator"):
        raise task.error("it is a task for Terry (it has managers/generator), and that format is not supported")
    if other := next(filter(task.has, OTHER_LISTS), None):
        if not (task.has("task.yaml") and ready_inputs(task)):
            raise task.error(f"{other} is not supported; run task-maker first, so that task.yaml and input/ are there")
        return "task.yaml"
    return next(filter(task.has, (ORIGINAL, "task.yaml")), f"../{os.path.basename(task.root)}.yaml")


def _protocol(task: Task, meta: Settings, overlay: Overlay, original: bool) -> Protocol:
    if controller := _scorer(task, "check/controller", "cor/controller"):
        raise task.error(f"a task with a controller ({task.name(controller.source.path)}) is not supported")
    for key in ("output_only_testcases", "output_optional_testcases"):
        if key in meta and meta[key].text():
            raise meta[key].error("tasks of the type BatchAndOutput are not supported")
    checkers = tuple(filter(None, [_scorer(task, "check/checker", "cor/correttore")]))
    compare = () if checkers else WHITE_DIFF
    if "output_only" in meta and meta["output_only"].boolean():
        return OutputOnly(checkers, compare=compare, files=_file_names(meta, original))
    if manager := _scorer(task, *_MANAGER):
        usual = "fifo_io" if has_grader(overlay) and not original else "std_io"
        return Managed(
            manager=manager,
            processes=meta["num_processes"].integer(1, MAX_MANAGED) if "num_processes" in meta else 1,
            standard_streams=(meta["user_io"].choice(("std_io", "fifo_io")) if "user_io" in meta else usual)
            == "std_io",
        )
    return Batch(checkers, compare=compare, files=_file_names(meta, original))


def _file_names(meta: Settings, original: bool) -> tuple[str, str]:
    """Those that a solution reads and writes."""
    reads, writes = ("", "") if original else ("input.txt", "output.txt")
    if "infile" in meta:
        reads = file_name(meta["infile"])
    if "outfile" in meta:
        writes = file_name(meta["outfile"])
    return reads, writes


def _scorer(task: Task, *stems: str) -> JuryProgram | None:
    path = find_program(*(f"{task.root}/{stem}" for stem in stems))
    return scoring_program(jury_source(task, path)) if path else None


def _cases(
    task: Task,
    meta: Settings,
    lines: Sequence[Line],
    generator: Source | None,
    needs_answers: bool,
    has_reference: bool,
) -> list[Case]:
    total = case_count(task, meta.get("n_input"), lines, states_scores="score_type_parameters" in meta)
    if not total:
        raise task.error("it has no tests: there is neither gen/GEN nor input/input0.txt")
    ready = ready_inputs(task)
    if total != len(lines) or ready == total or (ready > total and not generator):
        if generator:
            task.note("the tests in input/ are used as they stand; remove that folder to have them made from gen/GEN")
        return ready_cases(task, total, needs_answers, has_reference)
    cases = made_cases(task, lines, bool(generator))
    if needs_answers and not has_reference:
        raise task.error("there is no sol/solution.* to make the answers with, and input/ does not hold the tests")
    return cases


def _tests(task: Task, meta: Settings, cases: list[Case], listing: Listing, usual: Mode) -> TestSet:
    subtasks = _numbered(scored_subtasks(meta, [case.name for case in cases], listing.subtasks, usual))
    examples = set(() if subtasks[0].points else subtasks[0].cases)
    cases = [case._replace(sample=case.name in examples) for case in cases]
    return as_test_set(task, validated(cases, _numbered(listing.subtasks) or subtasks), subtasks)


def _numbered(subtasks: Sequence[Subtask]) -> list[Subtask]:
    """The validator is told the subtask's number, from 1."""
    return [each._replace(validator_args=(("", (str(number),)),)) for number, each in enumerate(subtasks, 1)]

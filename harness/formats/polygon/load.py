"""Loads a Polygon package as a problem."""

import json
import math
import os
import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element

from harness import files
from harness.formats.packages import Package
from harness.formats.polygon.manifest import PolygonManifest, is_set
from harness.formats.polygon.programs import (
    PolygonPrograms,
    code_matches,
    main_solution,
    read_code,
    read_solutions,
)
from harness.formats.polygon.statement import find_statement, read_title
from harness.formats.polygon.test_set import (
    PartialPoints,
    PolygonTest,
    group_tests,
    judged_testset,
    read_call,
    read_checker_tests,
    read_tests,
    read_validator_tests,
)
from harness.model.limits import Limits
from harness.model.problem import PackageOrigin, Problem, Scoring, Tools
from harness.model.programs import Overlay, Source
from harness.model.task_types import (
    BatchTask,
    InteractiveTask,
    JuryProgram,
    RunTwiceTask,
    TaskType,
)
from harness.model.test_set import Case, GeneratedData
from harness.store.store import Store

_UNSUPPORTED_ASSETS = ("scorer", "arbiter", "strategy", "programs")
# In the code of a checker or an interactor.
_GIVES_POINTS = rb"\bquitp\s*\(|\b_points\b|\b_pc\s*\(|exit\s*\(\s*7\s*\)"
_ASKS_FOR_GROUP = (
    rb"--group|--testset|\bchecker\s*\.\s*(group|testset)\b|\bget(Group|Testset)\b"
)
_OUTPUT_MB = 256
_JURY_TIME_S = 60


def load(package: Package, store: Store) -> Problem:
    """Loads the package."""
    manifest = PolygonManifest(package, store)
    for tag in _UNSUPPORTED_ASSETS:
        if manifest.has(f"assets/{tag}"):
            raise manifest.error(f"it has a <{tag}>, which the judge does not support")
    programs = PolygonPrograms(manifest)
    testset = judged_testset(manifest)
    limits = _read_limits(manifest, testset)
    task_type = _read_task_type(manifest, programs)
    # Only a checker that asks gets --testset and --group, since an older testlib fails
    # on any further argument.
    tells_checker_group = code_matches(task_type.checkers[0].source, _ASKS_FOR_GROUP)
    tests = read_tests(manifest, testset, tells_checker_group)
    grouped = group_tests(manifest, testset, tests, _partial_points(task_type))
    submissions = read_solutions(manifest, programs, testset.get("name", ""), grouped)
    tools = _read_tools(manifest, programs, tests)
    folders = [path for path in files.listing(package.root) if os.path.isdir(path)]
    return Problem(
        name=package.name,
        title=read_title(manifest) or manifest.top.get("short-name", package.name),
        origin=PackageOrigin(package.path),
        limits=limits,
        task_type=task_type,
        tests=grouped.tests,
        submissions=submissions,
        overlay=Overlay(graders=programs.graders),
        tools=tools,
        scoring=Scoring(scored=grouped.scored),
        private=(package.path, *folders),
        notes=tuple(dict.fromkeys(manifest.notes)),
        statement=find_statement(manifest),
        attachments=_read_attachments(manifest),
    )


def _read_attachments(manifest: PolygonManifest) -> tuple[str, ...]:
    """What Polygon itself calls attachments are the jury's files, and not these."""
    materials = manifest.top.findall("materials/material[@publish='with-statement']")
    names = [material.get("path", "").strip() for material in materials]
    paths = [manifest.path_of(name) for name in names]
    return tuple(filter(os.path.isfile, paths))


def _read_limits(manifest: PolygonManifest, testset: Element) -> Limits:
    milliseconds = manifest.number(
        testset.findtext("time-limit"),
        "<time-limit>, in milliseconds",
        lowest=1,
        highest=86_400_000,
    )
    memory_bytes = manifest.number(
        testset.findtext("memory-limit"),
        "<memory-limit>, in bytes",
        lowest=files.MB,
        highest=files.MB**2,
    )
    return Limits(
        time_s=milliseconds / 1000,
        memory_mb=math.ceil(memory_bytes / files.MB),
        output_mb=_OUTPUT_MB,
        jury_time_s=_JURY_TIME_S,
    )


def _read_task_type(manifest: PolygonManifest, programs: PolygonPrograms) -> TaskType:
    judging = manifest.child(manifest.top, "judging")
    assets = manifest.child(manifest.top, "assets")
    checkers = (_jury_program(manifest, programs, manifest.child(assets, "checker")),)
    file_names = (
        _file_name(manifest, judging, "input-file"),
        _file_name(manifest, judging, "output-file"),
    )
    # Before there was a run-count, a tag said it, and both runs met the interactor.
    has_old_tag = "run-count" not in judging.attrib and manifest.has(
        "tags/tag[@value='run-twice']"
    )
    runs_twice = has_old_tag or _read_run_count(manifest, judging) == 2

    element = assets.find("interactor")
    if element is None:
        if runs_twice:
            raise manifest.error(
                "it runs twice with no interactor, which the judge does not support"
            )
        return BatchTask(checkers, files=file_names)
    if runs_twice:
        talks_twice = _is_for_both_runs(manifest, element) or has_old_tag
        interactor = _jury_program(manifest, programs, element)
        return RunTwiceTask(checkers, interactor, talks_twice, files=file_names)
    if any(file_names):
        manifest.note(
            "it names an input or output file, "
            "but solutions talk to the interactor on standard streams"
        )
    return InteractiveTask(_jury_program(manifest, programs, element), checkers)


def _jury_program(
    manifest: PolygonManifest, programs: PolygonPrograms, element: Element
) -> JuryProgram:
    """Reads <checker> or <interactor>."""
    role = f"the {element.tag}"
    source = programs.source(element, role)
    program_type = element.get("type", "testlib")
    if program_type != "testlib":
        raise manifest.error(
            f"{role} is of the type '{program_type}'; only testlib is supported"
        )
    is_java = source.language == "java"
    if is_java and not re.search(rb"\bvoid\s+main\b", read_code(source.path)):
        raise manifest.error(
            f"{role} has no main method; those written for testlib4j are not supported"
        )
    judging = manifest.child(manifest.top, "judging")
    if is_set(judging, "treat-points-from-checker-as-percent"):
        return JuryProgram(source, "testlib", full_points=100)
    return JuryProgram(source, "testlib", absolute_points=True)


def _file_name(manifest: PolygonManifest, judging: Element, attribute: str) -> str:
    """The file that solutions read or write, or "" for a standard stream."""
    name = judging.get(attribute, "").strip()
    if "/" in name or name in (".", ".."):
        raise manifest.error(f"expected a plain name for {attribute}, found '{name}'")
    if name in ("stdin", "stdout"):
        return ""
    return name


def _read_run_count(manifest: PolygonManifest, judging: Element) -> int:
    count = judging.get("run-count", "1").strip()
    if count not in ("1", "2"):
        raise manifest.error(
            f"its run-count is '{count}', and only 1 and 2 are supported"
        )
    return int(count)


def _is_for_both_runs(manifest: PolygonManifest, interactor: Element) -> bool:
    runs = sorted((run.text or "").strip() for run in interactor.findall("runs/run"))
    if runs not in ([], ["1"], ["1", "2"]):
        raise manifest.error(
            f"its interactor is for the runs {', '.join(runs)}; "
            "only 1, or 1 and 2, are supported"
        )
    return "2" in runs


def _partial_points(task_type: TaskType) -> PartialPoints:
    """problem.xml states only percentages. Otherwise the jury's code has to tell."""
    jury = task_type.programs
    if not all(program.absolute_points for program in jury):
        return PartialPoints.PERCENT
    if any(code_matches(program.source, _GIVES_POINTS) for program in jury):
        return PartialPoints.ABSOLUTE
    return PartialPoints.NEVER


def _read_tools(
    manifest: PolygonManifest, programs: PolygonPrograms, tests: Sequence[PolygonTest]
) -> Tools:
    calls = _read_stress_calls(manifest) + [test.call for test in tests if test.call]
    called = {call.generator for call in calls}
    generators = _find_generators(manifest, programs, called)
    reference = main_solution(manifest, programs)
    for test in tests:
        _require_makeable(manifest, test.case, generators, reference)
    valid_inputs, invalid_inputs = read_validator_tests(manifest)
    validators = tuple(
        JuryProgram(programs.source(element, "a validator"), "testlib")
        for element in manifest.top.findall("assets/validators/validator")
    )
    stress = []
    for call in dict.fromkeys(calls):
        if call.generator in generators:
            # testlib seeds from all its arguments, so one more gives another input.
            stress += [call, call._replace(args=(*call.args, "{seed}"))]
    return Tools(
        validators=validators,
        generators=tuple(generators.items()),
        reference=reference,
        invalid_inputs=invalid_inputs,
        valid_inputs=valid_inputs,
        checker_tests=read_checker_tests(manifest),
        stress=tuple(stress),
    )


def _require_makeable(
    manifest: PolygonManifest,
    case: Case,
    generators: dict[str, Source],
    reference: Source | None,
) -> None:
    if isinstance(case.input, GeneratedData) and case.input.generator not in generators:
        raise manifest.error(
            f"test {case.name} calls '{case.input.generator}', "
            "whose source is not in the package"
        )
    if case.answer is None and reference is None:
        raise manifest.error(
            f"test {case.name} has no answer, and there is no main solution to make it"
        )


def _find_generators(
    manifest: PolygonManifest, programs: PolygonPrograms, called: set[str]
) -> dict[str, Source]:
    """The executables that are called, since nothing else marks one as a generator."""
    generators = {}
    for executable in manifest.top.findall("files/executables/executable[source]"):
        path = manifest.path_of(manifest.source_name(executable))
        if not os.path.isfile(path):
            continue
        name = os.path.basename(path)
        stem = os.path.splitext(name)[0]
        for called_as in sorted(called & {stem, name, f"{stem}.exe"}):
            generators[called_as] = programs.source(executable, f"the generator {name}")
    return generators


def _read_stress_calls(manifest: PolygonManifest) -> list[GeneratedData]:
    """The author's stress tests, as `gen 10 [1..100]`. A broken one is left out."""
    calls = []
    for stress in manifest.top.findall("stresses/list/stress"):
        name = stress.get("path", "")
        path = manifest.path_of(name)
        try:
            pattern = json.loads(files.read(path))["scriptPattern"]
            command = re.sub(r"\[(-?\d+\.\.-?\d+)\]", r"\1", pattern)
        except (OSError, ValueError, TypeError, KeyError):
            manifest.note(
                f"the stress test {name} is left out: "
                "it is missing, or has no scriptPattern"
            )
            continue
        call = read_call(manifest, command)
        if call:
            calls.append(call)
    return calls

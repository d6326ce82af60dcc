"""Loads a task of either form. Both have a problem.json, with different keys."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator

from harness import files
from harness.formats.kattis.reader import Settings
from harness.formats.olympiad import (
    SOURCE_ENDINGS,
    OlympiadTask,
    Subtask,
    all_in_one,
    as_test_set,
    file_name,
    find_program,
    has_grader,
    missing_cases,
    overlay_of,
    source_of,
)
from harness.formats.packages import Package
from harness.formats.settings import LIST, TEXT, Node
from harness.formats.tps.manifest import (
    MODEL,
    TpsTaskType,
    fields,
    kind_of,
    label_of_folder,
    parse_json,
    protocol_of,
    read_json,
)
from harness.formats.tps.source import load_source
from harness.model.problem import PackageOrigin, Problem, Submission, Tools
from harness.model.programs import Overlay
from harness.model.test_set import Case, StoredData
from harness.store.store import Store

# Loads what `tps export CMS` writes, which is also how the IOI publishes its tasks.

# In the second version of the export, the parameters are a list.
_PARAMETERS = {
    "Batch": ("compilation", "io_0_inputfile", "io_1_outputfile"),
    "Communication": ("num_processes", "compilation", "user_io"),
}


def load_export(task: OlympiadTask, meta: Settings) -> Problem:
    name, kind = file_name(meta["code"]), kind_of(meta["task_type"])
    given = _parameters(meta.get("task_type_params"), kind)
    reads, writes = (
        file_name(given[key]) if key in given else ""
        for key in _PARAMETERS["Batch"][1:]
    )
    shape = TpsTaskType(
        kind=kind,
        has_checker=bool(find_program(f"{task.root}/checker/checker")),
        manager_folder="graders",
        processes=given.get("num_processes"),
        user_io=given.get("user_io"),
        files=(reads, writes),
        exported=True,
    )
    compilation = (
        given["compilation"].choice(("alone", "grader", "stub"))
        if "compilation" in given
        else ""
    )
    overlay = overlay_of(
        () if compilation == "alone" else files.listing(f"{task.root}/graders"),
        ("grader", "stub"),
        name,
    )
    if compilation in ("grader", "stub") and not has_grader(overlay):
        raise task.error(
            f"problem.json calls for a {compilation}, and there is no graders/{compilation}.cpp"
        )
    overlay = overlay._replace(takes_outputs=kind == "OutputOnly")
    task_type = protocol_of(task, shape, overlay)
    cases = {case.name: case for case in _cases(task)}
    if not cases:
        raise task.error("it has no tests: there is no tests/NAME.in")
    subtasks = list(_subtasks(task, cases)) or [all_in_one(list(cases))]
    submissions = tuple(_submissions(task, overlay))
    models = (each.source for each in submissions if each.name.startswith("accepted/"))
    return Problem(
        name=name,
        title=meta["name"].text() if "name" in meta else name,
        origin=PackageOrigin(task.package.path),
        limits=task.limits(
            meta.get("time_limit"),
            meta.get("memory_limit"),
            kind != "OutputOnly",
            per_mb=files.MB,
        ),
        task_type=task_type,
        tests=as_test_set(task, list(cases.values()), subtasks),
        submissions=submissions,
        overlay=overlay,
        tools=Tools(
            reference=next(models, None)
            if task_type.checkers or kind != "Communication"
            else None
        ),
        statement=task.statement("statements"),
    )


def _parameters(node: Node | None, kind: str) -> Settings:
    if node and node.kind == TEXT:
        node = parse_json(node.text() or "{}", f"{node.file}: {node.key}")
    if not node:
        return {}
    if node.kind == LIST:
        flat = (
            each
            for item in node.items()
            for each in (item.items() if item.kind == LIST else [item])
        )
        return dict(zip(_PARAMETERS.get(kind, ()), flat, strict=False))
    return {
        key.removeprefix(f"task_type_parameters_{kind}_"): value
        for key, value in fields(node).items()
    }


def _cases(task: OlympiadTask) -> Iterator[Case]:
    for path in files.listing(f"{task.root}/tests"):
        name, ending = os.path.splitext(os.path.basename(path))
        if ending == ".in":
            source, answer = (
                StoredData(task.test_file(f"tests/{name}{each}"))
                for each in (".in", ".out")
            )
            yield Case(name, source, answer, origin=task.shown(f"tests/{name}.in"))


def _subtasks(task: OlympiadTask, cases: Collection[str]) -> Iterator[Subtask]:
    for path in files.listing(f"{task.root}/subtasks"):
        if named := re.fullmatch(r"(?:\d+-)?(.+)\.json", os.path.basename(path)):
            given = fields(read_json(task, task.name(path)), ["score", "testcases"])
            listed = tuple(node.name() for node in given["testcases"].items())
            for name in (name for name in listed if name not in cases):
                raise given["testcases"].error(f"no such file 'tests/{name}.in'")
            yield Subtask(name=named[1], points=given["score"].number(0), cases=listed)


def _submissions(task: OlympiadTask, overlay: Overlay) -> Iterator[Submission]:
    """A solution's folder is its label."""
    folder = f"{task.root}/solutions"
    names = [
        os.path.relpath(path, folder)
        for path in files.walk(folder)
        if path.endswith(SOURCE_ENDINGS)
    ]
    shared = Counter(map(os.path.basename, names))
    for name in sorted(names, key=lambda name: not name.startswith(f"{MODEL}/")):
        verdict, short = os.path.split(name)
        label = label_of_folder(verdict)
        yield label.on(
            short if shared[short] == 1 else name,
            source_of(f"{folder}/{name}", overlay),
        )


def load(package: Package, store: Store) -> Problem:
    task = OlympiadTask(package, store)
    document = read_json(task, "problem.json")
    if "task_type" in fields(document):
        problem = load_export(task, fields(document, ["code"]))
    else:
        problem = load_source(task, fields(document, ["type", "name"]))
    return problem._replace(
        private=task.private,
        notes=task.notes,
        missing_cases=missing_cases(problem.tests),
    )

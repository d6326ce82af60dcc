"""Loads a task as a problem. Its type follows from the files that it has."""

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from harness import files
from harness.errors import suggest
from harness.formats.cms.cases import (
    GENERATOR,
    ORIGINAL,
    OTHER_LISTS,
    STATEMENTS,
    GenFile,
    GenLine,
    call_of,
    case_count,
    find_generator,
    find_validators,
    jury_source,
    made_cases,
    read_gen,
    ready_cases,
    ready_inputs,
)
from harness.formats.kattis.reader import Settings
from harness.formats.olympiad import (
    ACCEPTED,
    CRASHED,
    FULL,
    SOURCE_ENDINGS,
    TOO_SLOW,
    UNLABELLED,
    WHITE_DIFF,
    Mode,
    OlympiadTask,
    SolutionLabel,
    Subtask,
    all_in_one,
    as_test_set,
    by_group,
    file_name,
    find_program,
    has_grader,
    missing_cases,
    overlay_of,
    scoring_program,
    source_of,
    validated,
)
from harness.formats.packages import Package
from harness.formats.settings import LIST, MAP, Node
from harness.model.limits import MAX_MANAGED
from harness.model.problem import PackageOrigin, Problem, Requirement, Submission, Tools
from harness.model.programs import Overlay, Source, Words
from harness.model.task_types import (
    BatchTask,
    CommunicationTask,
    JuryProgram,
    OutputOnlyTask,
    TaskType,
)
from harness.model.test_set import Case, TestSet
from harness.model.verdict import Verdict
from harness.store.store import Store

# Finds the solutions in sol/, and reads task-maker's `@check-...` comments in them.

OFFICIAL = ("solution", "soluzione")
GRADERS = ("grader", "stub")

_CHECKS = {
    "accepted": FULL,
    "partial-score": Requirement(partial=True),
    "wrong-answer": Requirement(required=frozenset([Verdict.WA])),
    "time-limit-exceeded": Requirement(required=TOO_SLOW),
    "wall-time-limit-exceeded": Requirement(required=TOO_SLOW),
    "memory-limit-exceeded": Requirement(required=frozenset([Verdict.MLE])),
    "runtime-error": Requirement(required=CRASHED),
    "zero": Requirement(required=TOO_SLOW | CRASHED | {Verdict.WA, Verdict.MLE}),
}


def read_submissions(
    task: OlympiadTask, overlay: Overlay, subtasks: Sequence[str]
) -> Iterator[Submission]:
    """The official solution comes first, and must be right unless it says otherwise."""
    paths = [
        path
        for path in files.listing(f"{task.root}/sol")
        if path.endswith(SOURCE_ENDINGS) and os.path.isfile(path)
    ]
    for path in sorted(paths, key=lambda path: _stem(path) not in OFFICIAL):
        if _stem(path) not in GRADERS and not path.endswith("lib.pas"):
            rules = tuple(_checks(task, task.name(path), subtasks))
            label = (
                _of_checks(rules, subtasks)
                if rules
                else ACCEPTED
                if _stem(path) in OFFICIAL
                else UNLABELLED
            )
            yield label.on(os.path.basename(path), source_of(path, overlay))


def _stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def _of_checks(
    rules: tuple[Requirement, ...], subtasks: Sequence[str]
) -> SolutionLabel:
    right = all(rule.full for rule in rules) and {rule.group for rule in rules} == set(
        subtasks
    )
    return ACCEPTED if right else by_group(rules)


def _checks(
    task: OlympiadTask, name: str, subtasks: Sequence[str]
) -> Iterator[Requirement]:
    """A check that cannot be read is one that the solution cannot meet."""
    for kind, colon, patterns in re.findall(
        r"@check-([\w-]*)(:?)(.*)", task.text(name)
    ):
        if kind not in _CHECKS or not colon:
            hint = (
                "a colon must follow it" if kind in _CHECKS else suggest(kind, _CHECKS)
            )
            yield Requirement(fault=f"@check-{kind} is not a check; {hint}")
            continue
        for pattern in re.sub(r"(\*/|\*\)|\})\s*$", "", patterns).split():
            if not (
                named := [
                    subtask for subtask in subtasks if fnmatchcase(subtask, pattern)
                ]
            ):
                yield Requirement(
                    fault=f"@check-{kind} names no subtask by '{pattern}'; {suggest(pattern, subtasks)}"
                )
            yield from (_CHECKS[kind]._replace(group=subtask) for subtask in named)


# Reads a task's score type, and its parameters, as subtasks.

# The names in lower case are task-maker's.
_MODES: dict[str, Mode] = {
    "Sum": "sum",
    "GroupMin": "min",
    "GroupMul": "product",
    "sum": "sum",
    "min": "min",
}
_OVERRIDE = ("score_type", "score_type_parameters", "n_input")


def without_half_stated_scores(task: OlympiadTask, meta: Settings) -> Settings:
    """CMS goes by gen/GEN unless the settings have all three keys. task-maker needs only its own name for a type."""
    stated = [key for key in _OVERRIDE[:2] if key in meta]
    for_task_maker = "score_type" in meta and meta["score_type"].name().islower()
    if not stated or for_task_maker or all(key in meta for key in _OVERRIDE):
        return meta
    task.note(
        f"{meta[stated[0]].place}: scores follow gen/GEN, since CMS needs all of {', '.join(_OVERRIDE)}"
    )
    return {key: node for key, node in meta.items() if key not in stated}


def scored_subtasks(
    meta: Settings, cases: Sequence[str], listed: Sequence[Subtask], usual: Mode
) -> list[Subtask]:
    """`listed` are those of gen/GEN, which the parameters in task.yaml outrank."""
    mode = _mode(meta["score_type"]) if "score_type" in meta else None
    parameters = meta.get("score_type_parameters")
    if mode == "sum" and parameters and parameters.kind != LIST:
        return [all_in_one(cases, parameters.number(0) * len(cases))]
    if mode and parameters:
        return [
            subtask._replace(mode=mode)
            for subtask in _stated(parameters, cases, listed)
        ]
    if listed:
        return [subtask._replace(mode=mode or usual) for subtask in listed]
    total = meta["total_value"].number(0) if "total_value" in meta else 100
    return [all_in_one(cases, total)._replace(mode=mode or "sum")]


def _mode(node: Node) -> Mode:
    if (name := node.name()) not in _MODES:
        raise node.error(
            f"the score type '{name}' is not supported, only Sum, GroupMin and GroupMul"
        )
    return _MODES[name]


def _stated(
    parameters: Node, cases: Sequence[str], listed: Sequence[Subtask]
) -> list[Subtask]:
    nodes, left, subtasks = parameters.items(), sorted(cases), []
    for number, node in enumerate(nodes):
        points, which = _points_and_cases(node)
        if which.kind != LIST and isinstance(which.value(), int):
            count = which.integer(0, len(left))
            chosen, left = tuple(left[:count]), left[count:]
        else:
            chosen = _named(which, cases)
        name = (
            listed[number].name if len(listed) == len(nodes) else f"subtask{number + 1}"
        )
        subtasks.append(Subtask(name=name, points=points.number(0), cases=chosen))
    if not subtasks:
        raise parameters.error("expected at least one subtask")
    return subtasks


def _points_and_cases(node: Node) -> tuple[Node, Node]:
    if node.kind == MAP:
        given = node.entries(required=("max_score", "testcases"))
        return given["max_score"], given["testcases"]
    if len(items := node.items()) < 2:
        raise node.error("expected a subtask's points, and then its cases")
    return items[0], items[1]


def _named(which: Node, cases: Sequence[str]) -> Words:
    """By a list of codenames, or by a regular expression for how they start."""
    if which.kind == LIST:
        return tuple(item.choice(cases) for item in which.items())
    try:
        chosen = tuple(filter(re.compile(which.text()).match, cases))
    except re.error as error:
        raise which.error(f"not a regular expression: {error}") from None
    if not chosen:
        raise which.error(
            f"'{which.text()}' matches no case; they are named 000, 001 and so on"
        )
    return chosen


_ITALIAN = {
    "nome_breve": "name",
    "nome": "title",
    "timeout": "time_limit",
    "memlimit": "memory_limit",
}
_MANAGER = ("check/manager", "cor/manager")


def load(package: Package, store: Store) -> Problem:
    task = OlympiadTask(package, store)
    settings_file = _settings_file(task)
    meta: Settings = {
        _ITALIAN.get(key, key): node
        for key, node in task.load(f"{task.root}/{settings_file}", None).items()
    }
    if not meta:
        raise task.error(
            f"{settings_file} has no settings; it should state at least the name and the limits"
        )
    original = settings_file == ORIGINAL
    name = (
        file_name(meta["name"])
        if "name" in meta and not original
        else _folder_name(package)
    )
    stems = GRADERS[::-1] if _scorer(task, *_MANAGER) else GRADERS
    overlay = overlay_of(files.listing(f"{task.root}/sol"), stems, name)
    task_type = _protocol(task, meta, overlay, original)
    overlay = overlay._replace(takes_outputs=isinstance(task_type, OutputOnlyTask))
    listing = read_gen(task)
    if original:  # task-maker works these out itself
        meta = {
            key: node
            for key, node in meta.items()
            if key not in ("score_type_parameters", "n_input")
        }
    elif listing.lines:
        meta = without_half_stated_scores(task, meta)
    needs_answers = not isinstance(task_type, CommunicationTask)
    official = (
        find_program(*(f"{task.root}/sol/{stem}" for stem in OFFICIAL))
        if needs_answers
        else None
    )
    generator = find_generator(task, listing.lines)
    cases = _cases(task, meta, listing.lines, generator, needs_answers, bool(official))
    tests = _tests(
        task,
        meta,
        cases,
        listing,
        "sum" if original and len(listing.subtasks) == 1 else "min",
    )
    return Problem(
        name=name,
        title=meta["title"].text() if "title" in meta else name,
        origin=PackageOrigin(package.path),
        limits=task.limits(
            meta.get("time_limit"),
            meta.get("memory_limit"),
            not isinstance(task_type, OutputOnlyTask),
        ),
        task_type=task_type,
        tests=tests,
        submissions=tuple(
            read_submissions(
                task, overlay, [group.name for group in tests.groups() if group.name]
            )
        ),
        overlay=overlay,
        tools=Tools(
            validators=find_validators(task),
            generators=((GENERATOR, generator),) if generator else (),
            reference=source_of(official, overlay) if official else None,
            stress=tuple(
                call_of(line) for line in listing.lines if generator and not line.copy
            ),
        ),
        private=task.private,
        notes=task.notes,
        statement=task.statement(*STATEMENTS),
        missing_cases=missing_cases(tests),
    )


def _folder_name(package: Package) -> str:
    """A zip may hold the task's files with no folder around them."""
    return (
        package.name
        if package.root.endswith("/package")
        else os.path.basename(package.root)
    )


def _settings_file(task: OlympiadTask) -> str:
    if find_program(f"{task.root}/managers/generator"):
        raise task.error(
            "it is a task for Terry (it has managers/generator), and that format is not supported"
        )
    if other := next(filter(task.has, OTHER_LISTS), None):
        if not (task.has("task.yaml") and ready_inputs(task)):
            raise task.error(
                f"{other} is not supported; run task-maker first, so that task.yaml and input/ are there"
            )
        return "task.yaml"
    return next(
        filter(task.has, (ORIGINAL, "task.yaml")),
        f"../{os.path.basename(task.root)}.yaml",
    )


def _protocol(
    task: OlympiadTask, meta: Settings, overlay: Overlay, original: bool
) -> TaskType:
    if controller := _scorer(task, "check/controller", "cor/controller"):
        raise task.error(
            f"a task with a controller ({task.name(controller.source.path)}) is not supported"
        )
    for key in ("output_only_testcases", "output_optional_testcases"):
        if key in meta and meta[key].text():
            raise meta[key].error("tasks of the type BatchAndOutput are not supported")
    checkers = tuple(filter(None, [_scorer(task, "check/checker", "cor/correttore")]))
    compare = () if checkers else WHITE_DIFF
    if "output_only" in meta and meta["output_only"].boolean():
        return OutputOnlyTask(
            checkers, compare=compare, files=_file_names(meta, original)
        )
    if manager := _scorer(task, *_MANAGER):
        usual = "fifo_io" if has_grader(overlay) and not original else "std_io"
        return CommunicationTask(
            manager=manager,
            processes=meta["num_processes"].integer(1, MAX_MANAGED)
            if "num_processes" in meta
            else 1,
            standard_streams=(
                meta["user_io"].choice(("std_io", "fifo_io"))
                if "user_io" in meta
                else usual
            )
            == "std_io",
        )
    return BatchTask(checkers, compare=compare, files=_file_names(meta, original))


def _file_names(meta: Settings, original: bool) -> tuple[str, str]:
    """Those that a solution reads and writes."""
    reads, writes = ("", "") if original else ("input.txt", "output.txt")
    if "infile" in meta:
        reads = file_name(meta["infile"])
    if "outfile" in meta:
        writes = file_name(meta["outfile"])
    return reads, writes


def _scorer(task: OlympiadTask, *stems: str) -> JuryProgram | None:
    path = find_program(*(f"{task.root}/{stem}" for stem in stems))
    return scoring_program(jury_source(task, path)) if path else None


def _cases(
    task: OlympiadTask,
    meta: Settings,
    lines: Sequence[GenLine],
    generator: Source | None,
    needs_answers: bool,
    has_reference: bool,
) -> list[Case]:
    total = case_count(
        task, meta.get("n_input"), lines, states_scores="score_type_parameters" in meta
    )
    if not total:
        raise task.error(
            "it has no tests: there is neither gen/GEN nor input/input0.txt"
        )
    ready = ready_inputs(task)
    if total != len(lines) or ready == total or (ready > total and not generator):
        if generator:
            task.note(
                "the tests in input/ are used as they stand; remove that folder to have them made from gen/GEN"
            )
        return ready_cases(task, total, needs_answers, has_reference)
    cases = made_cases(task, lines, bool(generator))
    if needs_answers and not has_reference:
        raise task.error(
            "there is no sol/solution.* to make the answers with, and input/ does not hold the tests"
        )
    return cases


def _tests(
    task: OlympiadTask, meta: Settings, cases: list[Case], listing: GenFile, usual: Mode
) -> TestSet:
    subtasks = _numbered(
        scored_subtasks(meta, [case.name for case in cases], listing.subtasks, usual)
    )
    examples = set(() if subtasks[0].points else subtasks[0].cases)
    cases = [case._replace(sample=case.name in examples) for case in cases]
    return as_test_set(
        task, validated(cases, _numbered(listing.subtasks) or subtasks), subtasks
    )


def _numbered(subtasks: Sequence[Subtask]) -> list[Subtask]:
    """The validator is told the subtask's number, from 1."""
    return [
        each._replace(validator_args=(("", (str(number),)),))
        for number, each in enumerate(subtasks, 1)
    ]

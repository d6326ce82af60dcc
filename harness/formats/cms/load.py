"""Loads a CMS task as a problem. Its task type follows from the files that it has."""

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from harness import files
from harness.errors import suggest
from harness.formats.cms.test_set import (
    GENERATOR,
    CaseSources,
    GenLine,
    count_ready_inputs,
    read_cases,
    read_gen,
    read_test_set,
    without_partial_score_settings,
)
from harness.formats.olympiad import (
    ACCEPTED,
    CRASHED,
    FULL_SCORE,
    PUBLIC_FOLDERS,
    SOURCE_ENDINGS,
    TOO_SLOW,
    UNLABELLED,
    WHITE_DIFF,
    OlympiadTask,
    ScoreMode,
    SolutionLabel,
    files_named_by,
    find_program,
    grader_overlay,
    has_grader,
    label_by_group,
    missing_cases,
    read_file_name,
    scoring_program,
    source_of,
    with_files,
)
from harness.formats.packages import Package
from harness.formats.settings import Settings
from harness.model.limits import MAX_MANAGED_PROCESSES
from harness.model.problem import PackageOrigin, Problem, Requirement, Submission, Tools
from harness.model.programs import Overlay, Source, placeholder
from harness.model.task_types import (
    BatchTask,
    CommunicationTask,
    JuryProgram,
    OutputOnlyTask,
    TaskType,
)
from harness.model.verdict import Verdict
from harness.store.store import Store

# task-maker makes task.yaml from this file, and gives it other defaults than CMS's.
_TASK_MAKER_SETTINGS = "task.yaml.orig"
# task-maker's other lists of tests, in place of gen/GEN.
_TASK_MAKER_LISTS = ("gen/cases.gen", "gen/gen.toml", "task.toml")
_ITALIAN_KEYS = {
    "nome_breve": "name",
    "nome": "title",
    "timeout": "time_limit",
    "memlimit": "memory_limit",
}
_MANAGER_STEMS = ("check/manager", "cor/manager")
_OFFICIAL_STEMS = ("solution", "soluzione")
_GRADER_STEMS = ("grader", "stub")
_STATEMENT_FOLDERS = ("statement", "testo")
_CONSTRAINTS_FILES = ("limiti.yaml", "constraints.yaml")
# What task-maker's `@check-...` comments in a solution expect of a subtask.
_CHECKS = {
    "accepted": FULL_SCORE,
    "partial-score": Requirement(partial=True),
    "wrong-answer": Requirement(required=frozenset([Verdict.WA])),
    "time-limit-exceeded": Requirement(required=TOO_SLOW),
    "wall-time-limit-exceeded": Requirement(required=TOO_SLOW),
    "memory-limit-exceeded": Requirement(required=frozenset([Verdict.MLE])),
    "runtime-error": Requirement(required=CRASHED),
    "zero": Requirement(required=TOO_SLOW | CRASHED | {Verdict.WA, Verdict.MLE}),
}
_END_OF_COMMENT = r"(\*/|\*\)|\})\s*$"


def load(package: Package, store: Store) -> Problem:
    """Loads the task."""
    task = OlympiadTask(package, store)
    settings_file = _find_settings_file(task)
    config = _read_settings(task, settings_file)
    for_task_maker = settings_file == _TASK_MAKER_SETTINGS
    name = _folder_name(package)
    if not for_task_maker:
        name = read_file_name(config, "name", default=name)

    overlay = _read_graders(task, name)
    task_type = _read_task_type(task, config, overlay, for_task_maker)
    output_only = isinstance(task_type, OutputOnlyTask)
    overlay = overlay._replace(takes_outputs=output_only)

    gen = read_gen(task)
    if for_task_maker:  # it works these out itself
        config = config.without("score_type_parameters", "n_input")
    elif gen.lines:
        config = without_partial_score_settings(task, config)
    needs_answers = not isinstance(task_type, CommunicationTask)
    reference = _find_reference(task, overlay) if needs_answers else None
    generator = _find_generator(task, gen.lines)
    sources = CaseSources(
        needs_answers, has_generator=bool(generator), has_reference=bool(reference)
    )
    cases = read_cases(task, config, gen.lines, sources)
    default_mode: ScoreMode = "min"
    if for_task_maker and len(gen.subtasks) == 1:
        default_mode = "sum"
    tests = read_test_set(task, config, cases, gen, default_mode)
    subtask_names = [group.name for group in tests.groups() if group.name]

    return Problem(
        name=name,
        title=config.text("title", default=name),
        origin=PackageOrigin(package.path),
        limits=task.limits(config, output_only),
        task_type=task_type,
        tests=tests,
        submissions=_read_submissions(task, overlay, subtask_names),
        overlay=overlay,
        tools=_tools(task, reference, generator, gen.lines),
        private=task.private_paths(PUBLIC_FOLDERS),
        notes=task.notes,
        attachments=task.attachments(),
        statement=task.statement(*_STATEMENT_FOLDERS),
        missing_cases=missing_cases(tests),
    )


def _find_settings_file(task: OlympiadTask) -> str:
    if _find(task, "managers/generator"):
        raise task.error(
            "it is a task for Terry (it has managers/generator), "
            "and that format is not supported"
        )
    other_list = _task_maker_list(task)
    if other_list:
        if task.has("task.yaml") and count_ready_inputs(task):
            return "task.yaml"
        raise task.error(
            f"{other_list} is not supported; run task-maker first, "
            "so that task.yaml and input/ are there"
        )
    for name in (_TASK_MAKER_SETTINGS, "task.yaml"):
        if task.has(name):
            return name
    return f"../{os.path.basename(task.root)}.yaml"  # the older layout


def _task_maker_list(task: OlympiadTask) -> str | None:
    return next(filter(task.has, _TASK_MAKER_LISTS), None)


def _read_settings(task: OlympiadTask, name: str) -> Settings:
    """The task's settings, with any Italian keys translated."""
    as_written = task.load(f"{task.root}/{name}")
    if not as_written:
        raise task.error(
            f"{name} has no settings; it should state at least the name and the limits"
        )
    return Settings(
        (_ITALIAN_KEYS.get(key, key), node) for key, node in as_written.items()
    )


def _folder_name(package: Package) -> str:
    # A zip may hold the task's files with no folder around them.
    if package.root.endswith("/package"):
        return package.name
    return os.path.basename(package.root)


def _read_graders(task: OlympiadTask, name: str) -> Overlay:
    has_manager = _find(task, *_MANAGER_STEMS)
    stems = ("stub", "grader") if has_manager else ("grader", "stub")
    return grader_overlay(files.listing(f"{task.root}/sol"), stems, name)


def _read_task_type(
    task: OlympiadTask, config: Settings, overlay: Overlay, for_task_maker: bool
) -> TaskType:
    _refuse_unsupported_types(task, config)
    checker = _find_scoring_program(task, "check/checker", "cor/correttore")
    checkers = (checker,) if checker else ()
    compare = () if checker else WHITE_DIFF
    if config.boolean("output_only"):
        file_names = _file_names(config, for_task_maker)
        return OutputOnlyTask(checkers, compare=compare, files=file_names)
    manager = _find_scoring_program(task, *_MANAGER_STEMS)
    if manager is None:
        file_names = _file_names(config, for_task_maker)
        return BatchTask(checkers, compare=compare, files=file_names)

    default_io = "std_io"
    if has_grader(overlay) and not for_task_maker:
        default_io = "fifo_io"
    processes = config.integer("num_processes", 1, MAX_MANAGED_PROCESSES, default=1)
    user_io = config.choice("user_io", ("std_io", "fifo_io"), default_io)
    return CommunicationTask(
        manager=manager, processes=processes, standard_streams=user_io == "std_io"
    )


def _refuse_unsupported_types(task: OlympiadTask, config: Settings) -> None:
    controller = _find(task, "check/controller", "cor/controller")
    if controller:
        raise task.error(
            f"a task with a controller ({task.name(controller)}) is not supported"
        )
    for key in ("output_only_testcases", "output_optional_testcases"):
        if config.text(key):
            raise config[key].error(
                "tasks of the type BatchAndOutput are not supported"
            )


def _file_names(config: Settings, for_task_maker: bool) -> tuple[str, str]:
    """The files that a solution reads and writes. "" is a standard stream."""
    if for_task_maker:
        return read_file_name(config, "infile"), read_file_name(config, "outfile")
    return (
        read_file_name(config, "infile", default="input.txt"),
        read_file_name(config, "outfile", default="output.txt"),
    )


def _find(task: OlympiadTask, *stems: str) -> str | None:
    return find_program(*(f"{task.root}/{stem}" for stem in stems))


def _jury_source(task: OlympiadTask, path: str) -> Source:
    """cmsMake starts a script by its #! line, where a bare `pypy` is Python 2.

    task-maker always uses Python 3.
    """
    if path.endswith(".py") and not task.has(_TASK_MAKER_SETTINGS):
        start = files.read(path, 200)
        if re.match(rb"#![^\n]*\bpypy(?![\w.-])", start):
            return Source(path, language="python2")
    return source_of(path)


def _find_scoring_program(task: OlympiadTask, *stems: str) -> JuryProgram | None:
    path = _find(task, *stems)
    if path is None:
        return None
    return scoring_program(_jury_source(task, path))


def _find_reference(task: OlympiadTask, overlay: Overlay) -> Source | None:
    path = _find(task, *(f"sol/{stem}" for stem in _OFFICIAL_STEMS))
    if path is None:
        return None
    return source_of(path, overlay)


def _find_generator(task: OlympiadTask, lines: Sequence[GenLine]) -> Source | None:
    """The generator, with the files that it expects in its working folder."""
    path = _find(task, "gen/generator", "gen/generatore")
    if path is None or _task_maker_list(task):
        return None
    named = files_named_by((line.args for line in lines), task.root)
    beside = _constraints_files(task) | _statement_texts(task) | named
    return with_files(_jury_source(task, path), beside)


def _find_validators(task: OlympiadTask) -> tuple[JuryProgram, ...]:
    path = _find(task, "gen/validator", "gen/valida")
    if path is None:
        return ()
    if _task_maker_list(task) or b"TM_SUBTASK" in files.read(path, files.MB):
        task.note(
            f"{task.name(path)} is not run, "
            "since it is called in a way that only task-maker knows"
        )
        return ()
    source = with_files(_jury_source(task, path), _constraints_files(task))
    return (JuryProgram(source, "testlib", args=(placeholder("input"),)),)


def _tools(
    task: OlympiadTask,
    reference: Source | None,
    generator: Source | None,
    lines: Sequence[GenLine],
) -> Tools:
    tools = Tools(validators=_find_validators(task), reference=reference)
    if generator is None:
        return tools
    calls = tuple(line.call for line in lines if not line.copy)
    return tools._replace(generators=((GENERATOR, generator),), stress=calls)


def _constraints_files(task: OlympiadTask) -> dict[str, str]:
    return {
        name: f"{task.root}/gen/{name}"
        for name in _CONSTRAINTS_FILES
        if task.has(f"gen/{name}")
    }


def _statement_texts(task: OlympiadTask) -> dict[str, str]:
    """The statement's files, for a generator that cuts the samples out of them.

    Other generators do not get them, and so need not run again after an edit.
    """
    code = b"".join(files.read(path, files.MB) for path in _sources_in(task, "gen"))
    texts = {}
    for folder in _STATEMENT_FOLDERS:
        if folder.encode() not in code:
            continue
        for path in files.listing(f"{task.root}/{folder}"):
            if path.endswith((".tex", ".txt", ".md")) and os.path.isfile(path):
                texts[task.name(path)] = path
    return texts


def _sources_in(task: OlympiadTask, folder: str) -> list[str]:
    return [
        path
        for path in files.listing(f"{task.root}/{folder}")
        if path.endswith(SOURCE_ENDINGS) and os.path.isfile(path)
    ]


def _read_submissions(
    task: OlympiadTask, overlay: Overlay, subtasks: Sequence[str]
) -> tuple[Submission, ...]:
    """The solutions in sol/, the official one first."""
    paths = _sources_in(task, "sol")
    paths.sort(key=lambda path: _stem(path) not in _OFFICIAL_STEMS)
    submissions = []
    for path in paths:
        if _stem(path) in _GRADER_STEMS or path.endswith("lib.pas"):
            continue
        label = _label(task, path, subtasks)
        source = source_of(path, overlay)
        submissions.append(label.submission(os.path.basename(path), source))
    return tuple(submissions)


def _stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def _label(task: OlympiadTask, path: str, subtasks: Sequence[str]) -> SolutionLabel:
    """The official solution must be right unless its comments say otherwise."""
    rules = list(_read_checks(task.text(task.name(path)), subtasks))
    if not rules:
        return ACCEPTED if _stem(path) in _OFFICIAL_STEMS else UNLABELLED
    covers_every_subtask = {rule.group for rule in rules} == set(subtasks)
    if covers_every_subtask and all(rule.full for rule in rules):
        return ACCEPTED
    return label_by_group(rules)


def _read_checks(code: str, subtasks: Sequence[str]) -> Iterator[Requirement]:
    """Reads `@check-KIND: PATTERN...`. An unreadable check can never be met."""
    for kind, colon, rest in re.findall(r"@check-([\w-]*)(:?)(.*)", code):
        check = f"@check-{kind}"
        if kind not in _CHECKS:
            yield Requirement(fault=f"{check} is not a check; {suggest(kind, _CHECKS)}")
            continue
        if not colon:
            yield Requirement(fault=f"{check} is not a check; a colon must follow it")
            continue
        for pattern in re.sub(_END_OF_COMMENT, "", rest).split():
            matching = [name for name in subtasks if fnmatchcase(name, pattern)]
            if not matching:
                hint = suggest(pattern, subtasks)
                fault = f"{check} names no subtask by '{pattern}'; {hint}"
                yield Requirement(fault=fault)
            for name in matching:
                yield _CHECKS[kind]._replace(group=name)

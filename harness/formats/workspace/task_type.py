"""Reads a problem's task type, jury programs and grader from config.yaml."""

import os
from collections.abc import Sequence

from harness import files
from harness.formats.settings import MAP, Node, Settings
from harness.formats.workspace.constants import read_constants
from harness.model.limits import MAX_MANAGED_PROCESSES
from harness.model.programs import Grader, Language, Overlay, Source, Strings
from harness.model.task_types import (
    CONVENTION_NAMES,
    BatchTask,
    CommunicationTask,
    InteractiveTask,
    JuryProgram,
    OutputOnlyTask,
    RunTwiceTask,
    TaskType,
)
from harness.model.test_set import TestSet
from harness.rules import compare

TASK_TYPE_KEYS = (
    "checker",
    "interactor",
    "manager",
    "grader",
    "compare",
    "files",
    "runs",
    "second_run",
    "output_only",
)
_EXCLUDED_BY = {
    "manager": ("interactor", "files", "runs", "output_only"),
    "output_only": ("interactor", "files", "runs", "grader"),
}
_GRADER_STEMS = ("grader", "stub", "main")
_MAX_RUNS = 100


def read_task_type(problem: Node, home: str, tests: TestSet) -> TaskType:
    """Reads a problem's entry in config.yaml, whose paths start from `home`."""
    settings = problem.entries()
    if not settings.boolean("output_only"):
        settings = settings.without("output_only")
    _refuse_clashing_keys(settings)
    checkers = read_jury_programs(settings, "checker", home)
    if "manager" in settings:
        return _communication_task(settings, home, checkers)

    interactor = next(iter(read_jury_programs(settings, "interactor", home)), None)
    runs = settings.integer("runs", 1, _MAX_RUNS, default=1)
    if runs > 1:
        between_runs = _program_between_runs(settings, interactor, checkers)
        if between_runs.convention != "kattis":
            return _run_twice_task(settings, interactor, checkers)
    if "second_run" in settings:
        raise settings["second_run"].error(
            "is for an interactor of the testlib convention, with 'runs: 2'"
        )
    if interactor:
        if "files" in settings:
            raise settings["files"].error(
                "a solution talks to an interactor on its standard streams; "
                "remove this line"
            )
        return InteractiveTask(interactor=interactor, checkers=checkers, passes=runs)

    flags = settings.words("compare", default=("case_sensitive",))
    if not checkers:
        _check_comparison(settings.get("compare", problem), flags, tests)
    if "output_only" in settings:
        return OutputOnlyTask(checkers=checkers, compare=flags)
    return BatchTask(checkers, compare=flags, passes=runs, files=_file_names(settings))


def read_jury_programs(
    settings: Settings, key: str, home: str
) -> tuple[JuryProgram, ...]:
    """The program under a key, if any. It is a path, or a mapping with settings."""
    if key not in settings:
        return ()
    known = ("program", "convention", "args", "full_points")
    entry = _short_or_long_form(settings[key], known)
    program = JuryProgram(
        source=jury_source(entry["program"].path(home), settings, home),
        convention=entry.choice("convention", CONVENTION_NAMES, default="kattis"),
        args=entry.words("args"),
        full_points=entry.number("full_points", 1e-9, default=1),
    )
    return (program,)


def jury_source(path: str, problem: Settings, home: str) -> Source:
    """A program of the jury, which gets the problem's constants."""
    return Source(path, helper_folder=home, constants=read_constants(problem))


def read_grader(
    node: Node, home: str, problem_name: str, languages: Sequence[Language]
) -> Overlay:
    """Reads `grader:`, a folder with the grader's sources for every language.

    Any other file in that folder goes with all of them.
    """
    entry = _short_or_long_form(node, ("folder", "solution"))
    folder = entry["folder"].path(home)
    if not os.path.isdir(folder):
        raise node.error(
            "expected a folder, with a file such as grader.cpp for each language"
        )
    solution_name = entry.name("solution", default=problem_name)
    unclaimed = {
        os.path.basename(path): path
        for path in files.listing(folder)
        if os.path.isfile(path)
    }
    graders = []
    for language in languages:
        names = [name for name in unclaimed if name.endswith(language.extensions)]
        if names:
            sources = tuple((name, unclaimed.pop(name)) for name in names)
            main = _grader_entry(node, names)
            graders.append(Grader(language.name, sources, solution_name, main))
    if not graders:
        raise node.error(
            f"{files.display_path(folder)} holds no source file, such as grader.cpp"
        )
    return Overlay(graders=(*graders, Grader("", tuple(unclaimed.items()))))


def _short_or_long_form(node: Node, known: Strings) -> Settings:
    """Reads a mapping, or a lone value that stands for its first and required key."""
    if node.kind == MAP:
        return node.entries(known, required=known[:1])
    return Settings({known[0]: node})


def _refuse_clashing_keys(settings: Settings) -> None:
    for key, excluded in _EXCLUDED_BY.items():
        clashing = settings.first(*excluded)
        if key in settings and clashing:
            raise clashing.error(
                f"a problem with '{key}' cannot have this too; remove one of them"
            )


def _check_comparison(blamed: Node, flags: Strings, tests: TestSet) -> None:
    """Refuses flags that the built-in comparison lacks, alone or with a group's."""
    for group_flags in {(), *(case.checker_args for case in tests.cases.values())}:
        try:
            compare.parse_flags((*flags, *group_flags))
        except ValueError as error:
            raise blamed.error(str(error)) from None


def _file_names(settings: Settings) -> tuple[str, str]:
    """The files that a solution reads and writes. "" is a standard stream."""
    names = settings.section("files", ("input", "output"))
    for node in names.values():
        if "/" in node.name() or node.name() in (".", ".."):
            raise node.error("expected the bare name of a file")
    return names.name("input"), names.name("output")


def _communication_task(
    settings: Settings, home: str, checkers: tuple[JuryProgram, ...]
) -> CommunicationTask:
    known = ("program", "args", "processes", "streams")
    entry = _short_or_long_form(settings["manager"], known)
    source = jury_source(entry["program"].path(home), settings, home)
    return CommunicationTask(
        manager=JuryProgram(source, "cms", entry.words("args")),
        checkers=checkers,
        processes=entry.integer("processes", 1, MAX_MANAGED_PROCESSES, default=1),
        standard_streams=entry.choice("streams", ("fifos", "standard")) == "standard",
    )


def _program_between_runs(
    settings: Settings,
    interactor: JuryProgram | None,
    checkers: tuple[JuryProgram, ...],
) -> JuryProgram:
    if interactor:
        return interactor
    if checkers:
        return checkers[0]
    raise settings["runs"].error(
        "needs a checker or an interactor, which makes the input of the next run"
    )


def _run_twice_task(
    settings: Settings,
    interactor: JuryProgram | None,
    checkers: tuple[JuryProgram, ...],
) -> RunTwiceTask:
    if settings["runs"].integer() > 2:
        raise settings["runs"].error(
            "only a jury program of the kattis convention can ask for more than 2 runs"
        )
    second_run = settings.choice("second_run", ("interactive", "batch"))
    if second_run == "batch" and not checkers:
        raise settings["second_run"].error(
            "needs a checker, which judges the output of that run"
        )
    return RunTwiceTask(
        checkers=checkers,
        interactor=interactor,
        talks_twice=interactor is not None and second_run != "batch",
        files=_file_names(settings),
    )


def _grader_entry(node: Node, names: list[str]) -> str:
    """Of one language's files, the one at which the program starts."""
    for stem in _GRADER_STEMS:
        for name in names:
            if os.path.splitext(name)[0].lower() == stem:
                return name
    raise node.error(
        f"of {', '.join(names)}, none is named grader, stub or main, "
        "so none is known to be run"
    )

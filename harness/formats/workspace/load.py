"""Loads one problem of a workspace."""

import os
from collections.abc import Iterator, Sequence

from harness import files
from harness.build.languages import extensions
from harness.errors import UsageError, suggest
from harness.formats.settings import LIST, MAP, Node, load_yaml
from harness.formats.workspace.config import (
    TREES,
    Workspace,
    bundle_folder,
    read_limits,
)
from harness.formats.workspace.test_set import read_tests
from harness.model.limits import MAX_MANAGED
from harness.model.problem import (
    Problem,
    Requirement,
    Submission,
    Tools,
    WorkspaceOrigin,
)
from harness.model.programs import Grader, Language, Overlay, Source, Words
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
from harness.model.test_set import FileData, Group, Points, TestSet
from harness.model.verdict import Verdict
from harness.rules import compare, expectations
from harness.rules.compare import to_float
from harness.store.store import Store
from harness.text import clip, number

# Reads `contestants:` in tests.yaml, which holds a contestant to more than its folder says.

_CASE_VERDICTS = frozenset(Verdict) - {Verdict.CE, Verdict.JE}
_OUTCOMES = (*sorted(_CASE_VERDICTS), "partial", "rejected")


def held(
    submissions: Sequence[Submission], node: Node | None, tests: TestSet
) -> tuple[Submission, ...]:
    """The contestants, each with the requirements that are stated for it."""
    stated: dict[str, tuple[Requirement, ...]] = {}
    for key, rules in node.entries().items() if node else ():
        if (name := _named(key, rules, submissions)) in stated:
            raise rules.error(f"{name} is here twice; keep one of them")
        stated[name] = tuple(_requirements(rules, tests))
    return tuple(
        each._replace(
            expectation=each.expectation._replace(requirements=stated[each.name])
        )
        if each.expectation and each.name in stated
        else each
        for each in submissions
    )


def _named(key: str, node: Node, submissions: Sequence[Submission]) -> str:
    names = [each.name for each in submissions]
    short = {name: name.partition("/")[2] for name in names}
    found = [name for name in names if key in (name, short[name])]
    if len(found) > 1:
        raise node.error(f"could mean {' or '.join(found)}; give the folder too")
    if not found:
        raise node.error(
            f"no such contestant; {suggest(key, names if '/' in key else short.values())}"
        )
    return found[0]


def _requirements(node: Node, tests: TestSet) -> Iterator[Requirement]:
    given = node.entries(("score", "groups"))
    if not given:
        raise node.error("give it 'score:' or 'groups:'")
    groups = {group.name: group for group in tests.root.groups() if group.name}
    for name, outcome in given["groups"].entries().items() if "groups" in given else ():
        if name not in groups:
            raise outcome.error(f"no such group; {suggest(name, groups)}")
        if not groups[name].members:
            raise outcome.error("the group has no case to earn that on")
        yield _in_group(outcome, groups[name])
    if "score" in given:
        yield Requirement(
            score=_scores(given["score"], sum(map(_points, groups.values())))
        )


def _points(group: Group) -> float:
    assert isinstance(group.scoring, Points)
    return group.scoring.maximum or 0


def _in_group(node: Node, group: Group) -> Requirement:
    rule = Requirement(group=group.name)
    if node.kind != LIST and node.text()[:1].isdigit():
        return rule._replace(score=_scores(node, _points(group)))
    words = {_outcome(item) for item in (node.items() if node.kind == LIST else [node])}
    if words == {"partial"}:
        return rule._replace(partial=True)
    if words == {"rejected"}:
        return rule._replace(required=_CASE_VERDICTS - {Verdict.AC})
    if not words or not words <= _CASE_VERDICTS:
        raise node.error("a list holds verdicts, such as [WA, TLE]")
    verdicts = frozenset(map(Verdict, words))
    if verdicts == {Verdict.AC}:
        return rule._replace(permitted=verdicts, full=True)
    return rule._replace(
        permitted=verdicts | {Verdict.AC},
        required=None if Verdict.AC in verdicts else verdicts,
    )


def _outcome(node: Node) -> str:
    spellings = {outcome.lower(): outcome for outcome in _OUTCOMES}
    if (text := node.text().lower()) not in spellings:
        raise node.error(
            f"unknown value '{clip(node.text(), 40)}'; give a score, or one of {', '.join(_OUTCOMES)}"
        )
    return spellings[text]


def _scores(node: Node, maximum: float) -> tuple[float, float]:
    """`35`, or `30..40`."""
    first, dots, last = node.text().partition("..")
    low, high = (
        to_float(text.strip().encode()) for text in (first, last if dots else first)
    )
    if low is None or high is None or not 0 <= low <= high:
        raise node.error(
            f"expected a score such as 35, or a range such as 30..40, found '{clip(node.text(), 40)}'"
        )
    if round(low, 2) > round(maximum, 2):
        raise node.error(f"there are only {number(maximum)} points to earn")
    return low, high


# Reads the shape of a workspace's problem: its jury programs, how they meet a solution, and its grader.

KEYS = (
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
_CLASHES = {
    "manager": ("interactor", "files", "runs", "output_only"),
    "output_only": ("interactor", "files", "runs", "grader"),
}
_ENTRIES = ("grader", "stub", "main")
_MOST_RUNS = 100


def read_protocol(node: Node, home: str, tests: TestSet) -> TaskType:
    given = node.entries()
    if "output_only" in given and not given["output_only"].boolean():
        del given["output_only"]
    for key, others in _CLASHES.items():
        for other in (other for other in others if key in given and other in given):
            raise given[other].error(
                f"a problem with '{key}' cannot have this too; remove one of them"
            )
    checkers = (
        (read_jury_program(given["checker"], home),) if "checker" in given else ()
    )
    if "manager" in given:
        return _managed(given["manager"], home, checkers)
    interactor = (
        read_jury_program(given["interactor"], home) if "interactor" in given else None
    )
    runs = given["runs"].integer(1, _MOST_RUNS) if "runs" in given else 1
    between = interactor or next(iter(checkers), None)
    if runs > 1 and not between:
        raise given["runs"].error(
            "needs a checker or an interactor, which makes the input of the next run"
        )
    if runs > 1 and between and between.convention != "kattis":
        return _run_twice(given, interactor, checkers)
    if "second_run" in given:
        raise given["second_run"].error(
            "is for an interactor of the testlib convention, with 'runs: 2'"
        )
    if interactor and "files" in given:
        raise given["files"].error(
            "a solution talks to an interactor on its standard streams; remove this line"
        )
    if interactor:
        return InteractiveTask(interactor=interactor, checkers=checkers, passes=runs)
    flags = _comparison(node, tests, is_used=not checkers)
    if "output_only" in given:
        return OutputOnlyTask(checkers=checkers, compare=flags)
    return BatchTask(
        checkers=checkers, compare=flags, passes=runs, files=_files(given.get("files"))
    )


def read_jury_program(node: Node, home: str) -> JuryProgram:
    if node.kind != MAP:
        return JuryProgram(Source(node.path(home), home=home))
    given = node.entries(
        ("program", "convention", "args", "full_points"), required=["program"]
    )
    return JuryProgram(
        source=Source(given["program"].path(home), home=home),
        convention=given["convention"].choice(CONVENTION_NAMES)
        if "convention" in given
        else "kattis",
        args=given["args"].words() if "args" in given else (),
        full_points=given["full_points"].number(1e-9) if "full_points" in given else 1,
    )


def _comparison(node: Node, tests: TestSet, is_used: bool) -> Words:
    given = node.entries()
    flags = given["compare"].words() if "compare" in given else ("case_sensitive",)
    try:
        for more in (
            {(), *(case.checker_args for case in tests.cases.values())}
            if is_used
            else ()
        ):
            compare.parse_flags((*flags, *more))
    except ValueError as error:
        raise given.get("compare", node).error(str(error)) from None
    return flags


def _files(node: Node | None) -> tuple[str, str]:
    given = node.entries(("input", "output")) if node else {}
    for each in given.values():
        if "/" in each.name() or each.name() in (".", ".."):
            raise each.error("expected the bare name of a file")
    reads, writes = (
        given[key].name() if key in given else "" for key in ("input", "output")
    )
    return reads, writes


def _managed(
    node: Node, home: str, checkers: tuple[JuryProgram, ...]
) -> CommunicationTask:
    given = (
        node.entries(("program", "args", "processes", "streams"), ["program"])
        if node.kind == MAP
        else {}
    )
    source = Source(given.get("program", node).path(home), home=home)
    return CommunicationTask(
        manager=JuryProgram(
            source, "cms", given["args"].words() if "args" in given else ()
        ),
        checkers=checkers,
        processes=given["processes"].integer(1, MAX_MANAGED)
        if "processes" in given
        else 1,
        standard_streams="streams" in given
        and given["streams"].choice(("fifos", "standard")) == "standard",
    )


def _run_twice(
    given: dict[str, Node],
    interactor: JuryProgram | None,
    checkers: tuple[JuryProgram, ...],
) -> RunTwiceTask:
    if given["runs"].integer() > 2:
        raise given["runs"].error(
            "only a jury program of the kattis convention can ask for more than 2 runs"
        )
    is_batch = (
        "second_run" in given
        and given["second_run"].choice(("interactive", "batch")) == "batch"
    )
    if is_batch and not checkers:
        raise given["second_run"].error(
            "needs a checker, which judges the output of that run"
        )
    return RunTwiceTask(
        checkers,
        interactor,
        talks_twice=bool(interactor) and not is_batch,
        files=_files(given.get("files")),
    )


def read_overlay(
    node: Node, home: str, name: str, languages: Sequence[Language], task_type: TaskType
) -> Overlay:
    """A grader's folder has its sources for every language. Any other file there goes with all of them."""
    if (grader := node.entries().get("grader")) is None:
        return Overlay(takes_outputs=isinstance(task_type, OutputOnlyTask))
    given = (
        grader.entries(("folder", "solution"), required=["folder"])
        if grader.kind == MAP
        else {}
    )
    if not os.path.isdir(folder := given.get("folder", grader).path(home)):
        raise grader.error(
            "expected a folder, with a file such as grader.cpp for each language"
        )
    solution = given["solution"].name() if "solution" in given else name
    inside = {
        os.path.basename(path): path
        for path in files.listing(folder)
        if os.path.isfile(path)
    }
    graders = []
    for language in languages:
        own = {
            file: inside.pop(file)
            for file in list(inside)
            if file.endswith(language.extensions)
        }
        entries = [
            file
            for stem in _ENTRIES
            for file in own
            if os.path.splitext(file)[0].lower() == stem
        ]
        if own and not entries:
            raise grader.error(
                f"of {', '.join(own)}, none is named grader, stub or main, so none is known to be run"
            )
        if own:
            graders.append(
                Grader(language.name, tuple(own.items()), solution, entries[0])
            )
    if not graders:
        raise grader.error(
            f"{files.shown(folder)} holds no source file, such as grader.cpp"
        )
    return Overlay(graders=(*graders, Grader("", tuple(inside.items()))))


_KEYS = ("title", "limits", "tests", "validator", "reference", "shrinker", *KEYS)
_NOT_PROGRAMS = (
    ".md",
    ".txt",
    ".h",
    ".hpp",
    ".yaml",
    ".in",
    ".ans",
    ".class",
    ".o",
    "~",
)


def load_problem(workspace: Workspace, name: str, store: Store) -> Problem:
    node, home = workspace.problems[name], workspace.folder
    given = node.entries(_KEYS)
    tests_file = (
        given["tests"].path(home)
        if "tests" in given
        else f"{home}/testdata/{name}/tests.yaml"
    )
    if not os.path.isfile(tests_file):
        raise node.error(
            f"no such file '{files.shown(tests_file)}'; create it, or name another with 'tests:'"
        )
    origin = WorkspaceOrigin(tests_file, os.path.dirname(tests_file))
    generators = _generators(workspace, f"{origin.folder}/generators")
    document = load_yaml(tests_file, store)
    tests, stress = read_tests(document, origin.folder, generators)
    task_type = read_protocol(node, home, tests)
    overlay = read_overlay(node, home, name, workspace.languages, task_type)
    submissions = _submissions(f"{home}/contestant/{name}", overlay)
    submissions = held(submissions, document.entries().get("contestants"), tests)
    sources = {
        key: Source(given[key].path(home), home=home)
        for key in ("reference", "shrinker")
        if key in given
    }
    if "reference" in sources:
        sources["reference"] = sources["reference"]._replace(overlay=overlay)
    accepted = [each for each in submissions if each.name.startswith("accepted/")]
    gives_answers = (
        task_type.answers_by_dialogue
        if isinstance(task_type, InteractiveTask)
        else task_type.passes == 1
    )
    by_default = bool("reference" not in sources and gives_answers and accepted)
    tools = Tools(
        validators=(read_jury_program(given["validator"], home),)
        if "validator" in given
        else (),
        generators=tuple(generators.items()),
        reference=accepted[0].source if by_default else sources.get("reference"),
        reference_by_default=by_default,
        stress=stress,
        shrinker=sources.get("shrinker"),
    )
    jury = [
        *sources.values(),
        *(program.source for program in (*task_type.programs, *tools.validators)),
    ]
    jury += [
        Source(path)
        for grader in overlay.graders
        if grader.entry
        for _, path in grader.files
    ]
    notes = []
    is_read = task_type.checkers or not isinstance(task_type, CommunicationTask)
    if (
        by_default
        and is_read
        and len(accepted) > 1
        and any(case.answer is None for case in tests.cases.values())
    ):
        notes.append(
            f"{accepted[0].name} makes the answers, only because it is the first by name; "
            "choose the solution with 'reference:' in config.yaml"
        )
    return Problem(
        name=name,
        title=given["title"].text() if "title" in given else name,
        origin=origin,
        limits=read_limits(given.get("limits"), workspace.limits),
        task_type=task_type,
        tests=tests,
        submissions=submissions,
        overlay=overlay,
        tools=tools,
        private=_private(home, origin, tests, jury),
        notes=tuple(notes),
        statement=statement
        if os.path.isfile(statement := f"{origin.folder}/statement.md")
        else "",
    )


def _programs(folder: str) -> list[str]:
    """A name that starts with an underscore marks a helper."""
    return [
        p
        for p in files.listing(folder)
        if not p.endswith(_NOT_PROGRAMS) and os.path.basename(p)[0] != "_"
    ]


def _generators(workspace: Workspace, folder: str) -> dict[str, Source]:
    return {
        os.path.splitext(os.path.basename(path))[0]: Source(path, home=workspace.folder)
        for path in _programs(folder)
        if os.path.isdir(path)
        or path.endswith(extensions(workspace.languages))
        or os.access(path, os.X_OK)
    }


def _submissions(folder: str, overlay: Overlay) -> tuple[Submission, ...]:
    found = []
    for path in filter(os.path.isdir, _programs(folder)):
        label = os.path.basename(path)
        if (expectation := expectations.of_folder(label)) is None:
            hint = suggest(label, expectations.FOLDER_NAMES)
            raise UsageError(
                f"{files.shown(path)}: the folder's name is not an expectation; {hint}"
            )
        found += [
            Submission(
                f"{label}/{os.path.basename(p)}",
                Source(p, overlay=overlay),
                expectation,
            )
            for p in _programs(path)
        ]
    return tuple(
        sorted(found, key=lambda submission: expectations.rank(submission.name))
    )


def _private(
    home: str, origin: WorkspaceOrigin, tests: TestSet, jury: list[Source]
) -> Words:
    folders = [
        origin.folder,
        *(f"{root}/{tree}" for root in (home, bundle_folder()) for tree in TREES),
    ]
    data = [
        part.path
        for case in tests.cases.values()
        for part in (case.input, case.answer)
        if isinstance(part, FileData)
    ]
    # A folder is not hidden from a source inside it, so one that may hold solutions has its parts named too.
    parts = [
        origin.tests_file,
        f"{origin.folder}/generators",
        *(source.path for source in jury),
    ]
    outside = [path for path in data if not files.is_within(path, origin.folder)]
    return tuple(dict.fromkeys((*folders, *parts, *outside)))

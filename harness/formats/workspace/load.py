"""Loads one problem of a workspace, with its contestants and what they should earn."""

import os
from collections.abc import Sequence
from json import detect_encoding

from harness import files
from harness.build.languages import extensions
from harness.errors import UsageError, suggest
from harness.formats.settings import LIST, Node, Settings, parse_yaml, read_yaml
from harness.formats.workspace.config import (
    WORKSPACE_FOLDERS,
    Workspace,
    bundle_folder,
    read_limits,
)
from harness.formats.workspace.constants import fill_constants, read_constants
from harness.formats.workspace.jury_tests import find_checker_tests, find_invalid_inputs
from harness.formats.workspace.task_type import (
    TASK_TYPE_KEYS,
    jury_source,
    read_grader,
    read_jury_programs,
    read_task_type,
)
from harness.formats.workspace.test_set import read_listed_calls, read_tests
from harness.model.problem import (
    GENERATED_TOOL,
    Credits,
    Problem,
    Requirement,
    Submission,
    Tools,
    WorkspaceOrigin,
)
from harness.model.programs import Overlay, Source, StringPairs, Strings
from harness.model.task_types import CommunicationTask, InteractiveTask, OutputOnlyTask
from harness.model.test_set import FileData, Group, Points, TestSet
from harness.model.verdict import Verdict
from harness.rules import expectations
from harness.rules.compare import to_float
from harness.store.store import Store
from harness.text import clip, number

_PROBLEM_KEYS = (
    "title",
    "limits",
    "tests",
    "validator",
    "reference",
    "shrinker",
    "constants",
    "testing_tool",
    *Credits._fields,
    *TASK_TYPE_KEYS,
)
_LICENSES = (
    "unknown",
    "public domain",
    "cc0",
    "cc by",
    "cc by-sa",
    "educational",
    "permission",
)
_NOT_PROGRAMS = (
    *(".md", ".txt", ".yaml", ".in", ".ans"),
    *(".h", ".hpp", ".class", ".o", "~"),
)
_CASE_VERDICTS = frozenset(Verdict) - {Verdict.CE, Verdict.JE}
# What `contestants:` in tests.yaml may expect of a group, apart from a score.
_GROUP_OUTCOMES = (*sorted(_CASE_VERDICTS), "partial", "rejected")


def load_problem(workspace: Workspace, name: str, store: Store) -> Problem:
    """Loads the problem that config.yaml lists under this name."""
    home = workspace.folder
    entry = workspace.problems[name]
    settings = entry.entries(_PROBLEM_KEYS)
    origin = _locate_tests(entry, settings, home, name)
    constants = read_constants(settings)
    generators = _find_generators(workspace, f"{origin.folder}/generators", settings)
    document = _load_tests_file(origin.tests_file, constants, store)
    tests = read_tests(document, origin.folder, generators)
    task_type = read_task_type(entry, home, tests)
    overlay = Overlay(takes_outputs=isinstance(task_type, OutputOnlyTask))
    if "grader" in settings:
        overlay = read_grader(settings["grader"], home, name, workspace.languages)
        overlay = overlay._replace(constants=constants)

    submissions = _find_submissions(f"{home}/contestant/{name}", overlay)
    stated = document.entries().section("contestants")
    submissions = _with_stated_requirements(submissions, stated, tests)
    reference = None
    if "reference" in settings:
        path = settings["reference"].path(home)
        reference = Source(path, overlay=overlay, helper_folder=home)
    shrinker = None
    if "shrinker" in settings:
        shrinker = jury_source(settings["shrinker"].path(home), settings, home)
    tools = Tools(
        reference=reference,
        shrinker=shrinker,
        validators=read_jury_programs(settings, "validator", home),
        generators=tuple(generators.items()),
        stress=read_listed_calls(document, "stress", generators),
        exhaustive=read_listed_calls(document, "exhaustive", generators),
        invalid_inputs=find_invalid_inputs(origin.folder, tests),
        checker_tests=find_checker_tests(origin.folder, tests),
    )
    attachments = f"{origin.folder}/attachments"
    statement = f"{origin.folder}/statement.md"
    problem = Problem(
        name=name,
        title=settings.text("title", default=name),
        origin=origin,
        limits=read_limits(settings, workspace.limits),
        task_type=task_type,
        tests=tests,
        submissions=submissions,
        overlay=overlay,
        tools=tools,
        statement=statement if os.path.isfile(statement) else "",
        credits=_read_credits(settings),
        constants=constants,
        attachments=(attachments,) if os.path.isdir(attachments) else (),
        testing_tool=_read_testing_tool(settings, home),
    )
    problem = problem._replace(private=_private_paths(problem, origin, home))
    return _with_default_reference(problem)


def _locate_tests(
    entry: Node, settings: Settings, home: str, name: str
) -> WorkspaceOrigin:
    path = f"{home}/testdata/{name}/tests.yaml"
    if "tests" in settings:
        path = settings["tests"].path(home)
    if not os.path.isfile(path):
        raise entry.error(
            f"no such file '{files.display_path(path)}'; "
            "create it, or name another with 'tests:'"
        )
    return WorkspaceOrigin(tests_file=path, folder=os.path.dirname(path))


def _load_tests_file(path: str, constants: StringPairs, store: Store) -> Node:
    label = files.display_path(path)
    data = read_yaml(path)
    if constants:
        # Bytes that are no text stay as they are, for the parser to refuse.
        text = data.decode(detect_encoding(data), "surrogateescape")
        data = fill_constants(text, constants, label).encode(errors="surrogateescape")
    return parse_yaml(data, label, store)


def _read_credits(settings: Settings) -> Credits:
    authors = settings["author"].one_or_more() if "author" in settings else []
    return Credits(
        author=", ".join(author.name() for author in authors),
        source=settings.name("source"),
        source_url=settings.name("source_url"),
        license=settings.choice("license", _LICENSES),
        rights_owner=settings.name("rights_owner"),
    )


def _read_testing_tool(settings: Settings, home: str) -> str:
    if "testing_tool" not in settings:
        return ""
    node = settings["testing_tool"]
    if node.name() != GENERATED_TOOL:
        path = node.path(home)
        if not os.path.isfile(path):
            raise node.error(f"expected a file, or the word '{GENERATED_TOOL}'")
        return path
    if "interactor" not in settings:
        raise node.error("is generated from an interactor, and the problem has none")
    return GENERATED_TOOL


def _with_default_reference(problem: Problem) -> Problem:
    """Lets the first accepted contestant make the answers if no reference is named."""
    task_type = problem.task_type
    if isinstance(task_type, InteractiveTask):
        uses_answers = task_type.answers_by_dialogue
    else:
        uses_answers = task_type.passes == 1
    accepted = problem.accepted_submissions
    if problem.tools.reference or not accepted or not uses_answers:
        return problem
    tools = problem.tools._replace(
        reference=accepted[0].source, reference_by_default=True
    )
    problem = problem._replace(tools=tools)

    reads_answers = task_type.checkers or not isinstance(task_type, CommunicationTask)
    lacks_answers = any(case.answer is None for case in problem.tests.cases.values())
    if len(accepted) > 1 and reads_answers and lacks_answers:
        note = (
            f"{accepted[0].name} makes the answers, only because it is the first by "
            "name; choose the solution with 'reference:' in config.yaml"
        )
        return problem._replace(notes=(note,))
    return problem


def _private_paths(problem: Problem, origin: WorkspaceOrigin, home: str) -> Strings:
    """The folders and files that solutions may not read."""
    paths = [origin.folder]
    paths += [
        f"{root}/{tree}"
        for root in (home, bundle_folder())
        for tree in WORKSPACE_FOLDERS
    ]
    # A folder is not hidden from a source that lies inside it. These may be beside
    # solutions, so they are named one by one too.
    paths += [origin.tests_file, f"{origin.folder}/generators"]
    tools = problem.tools
    paths += [source.path for source in (tools.reference, tools.shrinker) if source]
    for program in (*problem.task_type.programs, *tools.validators):
        paths.append(program.source.path)
    for grader in problem.overlay.graders:
        if grader.entry:
            paths += [path for _, path in grader.files]

    for case in problem.tests.cases.values():
        for data in (case.input, case.answer):
            if not isinstance(data, FileData):
                continue
            if not files.is_within(data.path, origin.folder):
                paths.append(data.path)
    return tuple(dict.fromkeys(paths))


def _programs_in(folder: str) -> list[str]:
    """What may be a program. A name that starts with an underscore marks a helper."""
    return [
        path
        for path in files.listing(folder)
        if not path.endswith(_NOT_PROGRAMS) and os.path.basename(path)[0] != "_"
    ]


def _find_generators(
    workspace: Workspace, folder: str, settings: Settings
) -> dict[str, Source]:
    endings = extensions(workspace.languages)
    generators = {}
    for path in _programs_in(folder):
        if os.path.isdir(path) or path.endswith(endings) or os.access(path, os.X_OK):
            name = os.path.splitext(os.path.basename(path))[0]
            generators[name] = jury_source(path, settings, workspace.folder)
    return generators


def _find_submissions(folder: str, overlay: Overlay) -> tuple[Submission, ...]:
    """The contestants, each in a folder that names its verdict. Accepted come first."""
    submissions = []
    for verdict_folder in filter(os.path.isdir, _programs_in(folder)):
        label = os.path.basename(verdict_folder)
        expectation = expectations.of_folder(label)
        if expectation is None:
            raise UsageError(
                f"{files.display_path(verdict_folder)}: the folder's name is not an "
                f"expectation; {suggest(label, expectations.FOLDER_NAMES)}"
            )
        for path in _programs_in(verdict_folder):
            name = f"{label}/{os.path.basename(path)}"
            source = Source(path, overlay=overlay)
            submissions.append(Submission(name, source, expectation))
    submissions.sort(key=lambda submission: expectations.rank(submission.name))
    return tuple(submissions)


def _with_stated_requirements(
    submissions: Sequence[Submission], contestants: Settings, tests: TestSet
) -> tuple[Submission, ...]:
    """Applies `contestants:`, which expects more of a contestant than its folder."""
    by_name = {submission.name: submission for submission in submissions}
    seen = set()
    for key, node in contestants.items():
        name = _full_name(key, node, list(by_name))
        if name in seen:
            raise node.error(f"{name} is here twice; keep one of them")
        seen.add(name)
        submission = by_name[name]
        assert submission.expectation is not None
        requirements = _read_requirements(node, tests)
        expectation = submission.expectation._replace(requirements=requirements)
        by_name[name] = submission._replace(expectation=expectation)
    return tuple(by_name.values())


def _full_name(key: str, node: Node, names: list[str]) -> str:
    """The contestant that a key means, with or without its folder."""
    file_names = {name: name.partition("/")[2] for name in names}
    matches = [name for name in names if key in (name, file_names[name])]
    if len(matches) > 1:
        raise node.error(f"could mean {' or '.join(matches)}; give the folder too")
    if not matches:
        candidates = names if "/" in key else file_names.values()
        raise node.error(f"no such contestant; {suggest(key, candidates)}")
    return matches[0]


def _read_requirements(node: Node, tests: TestSet) -> tuple[Requirement, ...]:
    settings = node.entries(("score", "groups"))
    if not settings:
        raise node.error("give it 'score:' or 'groups:'")
    groups = {group.name: group for group in tests.root.groups() if group.name}
    requirements = []
    for name, outcome in settings.section("groups").items():
        if name not in groups:
            raise outcome.error(f"no such group; {suggest(name, groups)}")
        if not groups[name].members:
            raise outcome.error("the group has no case to earn that on")
        requirements.append(_read_group_requirement(outcome, groups[name]))
    if "score" in settings:
        total = sum(_points_of(group) for group in groups.values())
        requirements.append(Requirement(score=_read_scores(settings["score"], total)))
    return tuple(requirements)


def _points_of(group: Group) -> float:
    assert isinstance(group.scoring, Points)
    return group.scoring.maximum or 0


def _read_group_requirement(node: Node, group: Group) -> Requirement:
    """Reads a score, `partial`, `rejected`, a verdict, or a list of verdicts."""
    rule = Requirement(group=group.name)
    if node.kind != LIST and node.text()[:1].isdigit():
        return rule._replace(score=_read_scores(node, _points_of(group)))
    outcomes = {_read_outcome(item) for item in node.one_or_more()}
    if outcomes == {"partial"}:
        return rule._replace(partial=True)
    if outcomes == {"rejected"}:
        return rule._replace(required=_CASE_VERDICTS - {Verdict.AC})
    if not outcomes or not outcomes <= _CASE_VERDICTS:
        raise node.error("a list holds verdicts, such as [WA, TLE]")
    verdicts = frozenset(map(Verdict, outcomes))
    if verdicts == {Verdict.AC}:
        return rule._replace(permitted=verdicts, full=True)
    if Verdict.AC in verdicts:
        return rule._replace(permitted=verdicts)
    return rule._replace(permitted=verdicts | {Verdict.AC}, required=verdicts)


def _read_outcome(node: Node) -> str:
    for outcome in _GROUP_OUTCOMES:
        if outcome.lower() == node.text().lower():
            return outcome
    raise node.error(
        f"unknown value '{clip(node.text(), 40)}'; "
        f"give a score, or one of {', '.join(_GROUP_OUTCOMES)}"
    )


def _read_scores(node: Node, maximum: float) -> tuple[float, float]:
    """Reads `35` or `30..40` as the lowest and the highest score."""
    bounds = node.text().split("..", 1)
    low = to_float(bounds[0].strip().encode())
    high = to_float(bounds[-1].strip().encode())
    if low is None or high is None or not 0 <= low <= high:
        raise node.error(
            "expected a score such as 35, or a range such as 30..40, "
            f"found '{clip(node.text(), 40)}'"
        )
    if round(low, 2) > round(maximum, 2):
        raise node.error(f"there are only {number(maximum)} points to earn")
    return low, high

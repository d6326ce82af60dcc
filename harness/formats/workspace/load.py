"""Loads one problem of a workspace."""

import os

from harness import files
from harness.build.languages import extensions
from harness.errors import UsageError, suggest
from harness.formats.workspace import contestants, shapes
from harness.formats.workspace.config import TREES, Workspace, bundle_folder, read_limits
from harness.formats.workspace.testset import read_tests
from harness.formats.yaml.load import load_yaml
from harness.model.problem import InWorkspace, Problem, Submission, Tools
from harness.model.programs import Overlay, Source, Words
from harness.model.protocol import Dialogue, Managed
from harness.model.tests import File, TestSet
from harness.rules import expectations
from harness.store.store import Store

_KEYS = ("title", "limits", "tests", "validator", "reference", "shrinker", *shapes.KEYS)
_NOT_PROGRAMS = (".md", ".txt", ".h", ".hpp", ".yaml", ".in", ".ans", ".class", ".o", "~")


def load_problem(workspace: Workspace, name: str, store: Store) -> Problem:
    node, home = workspace.problems[name], workspace.folder
    given = node.entries(_KEYS)
    tests_file = given["tests"].path(home) if "tests" in given else f"{home}/testdata/{name}/tests.yaml"
    if not os.path.isfile(tests_file):
        raise node.error(f"no such file '{files.shown(tests_file)}'; create it, or name another with 'tests:'")
    origin = InWorkspace(tests_file, os.path.dirname(tests_file))
    generators = _generators(workspace, f"{origin.folder}/generators")
    document = load_yaml(tests_file, store)
    tests, stress = read_tests(document, origin.folder, generators)
    protocol = shapes.read_protocol(node, home, tests)
    overlay = shapes.read_overlay(node, home, name, workspace.languages, protocol)
    submissions = _submissions(f"{home}/contestant/{name}", overlay)
    submissions = contestants.held(submissions, document.entries().get("contestants"), tests)
    sources = {key: Source(given[key].path(home), home=home) for key in ("reference", "shrinker") if key in given}
    if "reference" in sources:
        sources["reference"] = sources["reference"]._replace(overlay=overlay)
    accepted = [each for each in submissions if each.name.startswith("accepted/")]
    gives_answers = protocol.answers_by_dialogue if isinstance(protocol, Dialogue) else protocol.passes == 1
    by_default = bool("reference" not in sources and gives_answers and accepted)
    tools = Tools(
        validators=(shapes.read_jury_program(given["validator"], home),) if "validator" in given else (),
        generators=tuple(generators.items()),
        reference=accepted[0].source if by_default else sources.get("reference"),
        reference_by_default=by_default,
        stress=stress,
        shrinker=sources.get("shrinker"),
    )
    jury = [*sources.values(), *(program.source for program in (*protocol.programs, *tools.validators))]
    jury += [Source(path) for grader in overlay.graders if grader.entry for _, path in grader.files]
    notes = []
    is_read = protocol.checkers or not isinstance(protocol, Managed)
    if by_default and is_read and len(accepted) > 1 and any(case.answer is None for case in tests.cases.values()):
        notes.append(
            f"{accepted[0].name} makes the answers, only because it is the first by name; "
            "choose the solution with 'reference:' in config.yaml"
        )
    return Problem(
        name=name,
        title=given["title"].text() if "title" in given else name,
        origin=origin,
        limits=read_limits(given.get("limits"), workspace.limits),
        protocol=protocol,
        tests=tests,
        submissions=submissions,
        overlay=overlay,
        tools=tools,
        private=_private(home, origin, tests, jury),
        notes=tuple(notes),
        statement=statement if os.path.isfile(statement := f"{origin.folder}/statement.md") else "",
    )


def _programs(folder: str) -> list[str]:
    """A name that starts with an underscore marks a helper."""
    return [p for p in files.listing(folder) if not p.endswith(_NOT_PROGRAMS) and os.path.basename(p)[0] != "_"]


def _generators(workspace: Workspace, folder: str) -> dict[str, Source]:
    return {
        os.path.splitext(os.path.basename(path))[0]: Source(path, home=workspace.folder)
        for path in _programs(folder)
        if os.path.isdir(path) or path.endswith(extensions(workspace.languages)) or os.access(path, os.X_OK)
    }


def _submissions(folder: str, overlay: Overlay) -> tuple[Submission, ...]:
    found = []
    for path in filter(os.path.isdir, _programs(folder)):
        label = os.path.basename(path)
        if (expectation := expectations.of_folder(label)) is None:
            hint = suggest(label, expectations.FOLDER_NAMES)
            raise UsageError(f"{files.shown(path)}: the folder's name is not an expectation; {hint}")
        found += [
            Submission(f"{label}/{os.path.basename(p)}", Source(p, overlay=overlay), expectation)
            for p in _programs(path)
        ]
    return tuple(sorted(found, key=lambda submission: expectations.rank(submission.name)))


def _private(home: str, origin: InWorkspace, tests: TestSet, jury: list[Source]) -> Words:
    folders = [origin.folder, *(f"{root}/{tree}" for root in (home, bundle_folder()) for tree in TREES)]
    data = [part.path for case in tests.cases.values() for part in (case.input, case.answer) if isinstance(part, File)]
    # A folder is not hidden from a source inside it, so one that may hold solutions has its parts named too.
    parts = [origin.tests_file, f"{origin.folder}/generators", *(source.path for source in jury)]
    outside = [path for path in data if not files.is_within(path, origin.folder)]
    return tuple(dict.fromkeys((*folders, *parts, *outside)))

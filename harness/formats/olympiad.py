"""A task's folder: its files, its limits, and the notes on what is passed over."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from harness import files
from harness.errors import UsageError
from harness.formats.kattis.reader import PackageReader, as_text, clean_copy, flaw_of
from harness.formats.packages import Package
from harness.formats.settings import Node, read_yaml
from harness.model.limits import MAX_CASES, Limits, check_size
from harness.model.problem import Expectation, Requirement, Submission
from harness.model.programs import Grader, Overlay, Source, Words
from harness.model.task_types import JuryProgram
from harness.model.test_set import Case, CaseRef, Group, Points, TestSet, ValidatorArgs
from harness.model.verdict import Verdict
from harness.rules.expectations import ANYTHING
from harness.store.store import Store

_PUBLIC = ("public", "attachments", "att")
_GENEROUS = Limits(time_s=60, memory_mb=2048, output_mb=256, jury_time_s=60)


class OlympiadTask(PackageReader):
    def __init__(self, package: Package, store: Store) -> None:
        super().__init__(package.root, store)
        self.package = package

    def has(self, name: str) -> bool:
        return os.path.isfile(f"{self.root}/{name}")

    def shown(self, name: str) -> str:
        """A file of a zip has no path that the user knows."""
        return (
            name
            if self.root != self.package.path
            else files.shown(os.path.normpath(f"{self.root}/{name}"))
        )

    def error(self, message: str) -> UsageError:
        return UsageError(f"{files.shown(self.package.path)}: {message}")

    def text(self, name: str) -> str:
        """With LF line ends. A missing file is empty."""
        return (
            re.sub(r"\r\n?", "\n", as_text(read_yaml(f"{self.root}/{name}")))
            if self.has(name)
            else ""
        )

    def lines(self, name: str) -> Iterator[tuple[str, str]]:
        return numbered_lines(self.text(name), self.shown(name))

    def test_file(self, name: str, place: str = "") -> str:
        """The path of an input or an answer, or of a copy in plain UTF-8 with LF line ends."""
        path = os.path.normpath(f"{self.root}/{name}")
        if not os.path.isfile(path):
            raise (
                UsageError(f"{place}: no such file '{name}'")
                if place
                else self.error(f"{name} is missing")
            )
        check_size(os.path.getsize(path), name)
        if (flaw := flaw_of(path)) is None:
            return path
        try:
            copy = clean_copy(path, flaw, self.store)
        except UnicodeError:
            return path
        self.note_about(name, f"{flaw.cause}, so a converted copy is used")
        return copy

    def statement(self, *folders: str) -> str:
        """The main or the English one, and a text before a PDF."""
        paths = (
            path
            for folder in folders
            for path in files.listing(f"{self.root}/{folder}")
        )
        found = [path for path in paths if path.endswith((".md", ".tex", ".pdf"))]
        usual = r"/(index|statement|testo|english|en|en_\w+)\.\w+$"
        return min(
            found,
            key=lambda path: (not re.search(usual, path), path.endswith(".pdf")),
            default="",
        )

    @property
    def private(self) -> Words:
        folders = (path for path in files.listing(self.root) if os.path.isdir(path))
        return (
            self.package.path,
            *(path for path in folders if os.path.basename(path) not in _PUBLIC),
        )

    def limits(
        self,
        time: Node | None,
        memory: Node | None,
        runs_programs: bool,
        per_mb: int = 1,
    ) -> Limits:
        """CMS takes a limit that is not stated for none at all."""
        if runs_programs and not time:
            self.note(f"no time limit is stated, so it is {_GENEROUS.time_s} s")
        if runs_programs and not memory:
            self.note(f"no memory limit is stated, so it is {_GENEROUS.memory_mb} MB")
        return _GENEROUS._replace(
            time_s=time.number(0.001, 86400) if time else _GENEROUS.time_s,
            memory_mb=memory.integer(per_mb, per_mb << 20) // per_mb
            if memory
            else _GENEROUS.memory_mb,
        )


def numbered_lines(text: str, name: str) -> Iterator[tuple[str, str]]:
    """The place and the text of each line that is not blank."""
    for number, line in enumerate(text.split("\n"), 1):
        if "\0" in line:
            raise UsageError(f"{name}:{number}: a line cannot hold a NUL character")
        if line.strip():
            yield f"{name}:{number}", line.strip()


def file_name(node: Node) -> str:
    """A setting that names a file in a solution's folder, or is empty."""
    name = node.text().strip() and node.name()
    if "/" in name or name in (".", ".."):
        raise node.error(f"expected a name without a folder, found '{name}'")
    return name


# What a task says of its own solutions.

FULL = Requirement(full=True)
TOO_SLOW = frozenset([Verdict.TLE, Verdict.ILE])
CRASHED = frozenset([Verdict.RE, Verdict.OLE])


class SolutionLabel(NamedTuple):
    """What a solution should earn, and the folder that a workspace would keep it in."""

    folder: str
    expectation: Expectation

    def on(self, name: str, source: Source) -> Submission:
        return Submission(f"{self.folder}/{name}", source, self.expectation)


ACCEPTED = SolutionLabel(
    "accepted", Expectation("AC", frozenset([Verdict.AC]), requirements=(FULL,))
)
UNLABELLED = SolutionLabel("untagged", ANYTHING)


def by_group(rules: Iterable[Requirement]) -> SolutionLabel:
    return SolutionLabel("by_group", Expectation("by group", requirements=tuple(rules)))


# Finds a task's programs, and the graders that solutions are built with.

# Of the languages that CMS, TPS and task-maker know, whether or not this machine has them.
SOURCE_ENDINGS = (
    *(".cpp", ".cc", ".cxx", ".c++", ".c", ".py", ".py2", ".sh", ".pas"),
    *(".java", ".kt", ".rs", ".go", ".cs", ".hs", ".js", ".rb", ".php"),
)
WHITE_DIFF = ("white_diff",)

_ELF = b"\x7fELF"
_NO_OVERLAY = Overlay()
_HEADERS = (".h", ".hh", ".hpp")
_NOT_ONLINE = "-UONLINE_JUDGE"  # CMS, TPS and task-maker define EVAL, and not this
# For each language: the ending of its grader, those of the files that go with it, and its compiler's flags.
_LANGUAGES: dict[str, tuple[str, Words, Words]] = {
    "cpp": (".cpp", _HEADERS, ("-DEVAL", _NOT_ONLINE)),
    "c": (".c", _HEADERS, ("-DEVAL", _NOT_ONLINE)),
    "pascal": (".pas", ("lib.pas",), ("-dEVAL", _NOT_ONLINE)),
    "rust": (".rs", (), ("--cfg=EVAL",)),
    "java": (".java", (), (_NOT_ONLINE,)),
    "python3": (".py", (), ()),
    "python2": (".py2", (), ()),
    "go": (".go", (), ()),
    "csharp": (".cs", (), (_NOT_ONLINE,)),
}
_IMPORTS_SOURCE_RS = rb'\bmod\s+source\s*;|"source\.rs"'


def source_of(path: str, overlay: Overlay = _NO_OVERLAY) -> Source:
    """A shell script need not be executable, which a zip may not have kept. It may be a link, as to /bin/echo."""
    is_script = path.endswith(".sh") and files.read(path, len(_ELF)) != _ELF
    return Source(path, command=("bash", path) if is_script else (), overlay=overlay)


def with_files(source: Source, beside: Mapping[str, str]) -> Source:
    """A tool that finds these, by name, in its working folder."""
    return (
        source._replace(overlay=Overlay(graders=(Grader("", tuple(beside.items())),)))
        if beside
        else source
    )


def named_files(folder: str, calls: Iterable[Words]) -> dict[str, str]:
    """The data files that a generator's arguments name, from the folder in which the task's own tools start it."""
    names = dict.fromkeys(os.path.normpath(word) for args in calls for word in args)
    inside = (
        name
        for name in names
        if not name.startswith(("/", "../")) and not name.endswith(SOURCE_ENDINGS)
    )
    return {
        name: f"{folder}/{name}"
        for name in inside
        if os.path.isfile(f"{folder}/{name}")
    }


def find_program(*stems: str) -> str | None:
    """A source is preferred to an executable, which may have been built on another machine."""
    paths = (
        stem + ending for ending in (*SOURCE_ENDINGS, "", ".exe") for stem in stems
    )
    return next(filter(os.path.isfile, paths), None)


def scoring_program(source: Source) -> JuryProgram:
    """A checker or a manager."""
    return JuryProgram(source, convention="strict cms")


def overlay_of(paths: Sequence[str], stems: Words, task_name: str) -> Overlay:
    """Among `paths`, a language's grader is the file with the first of `stems` that there is."""
    by_name = {os.path.basename(path): path for path in paths}
    graders = []
    for language, (ending, companions, flags) in _LANGUAGES.items():
        if main := next(
            (stem + ending for stem in stems if stem + ending in by_name), None
        ):
            own = tuple(
                (name, path)
                for name, path in by_name.items()
                if name == main or name.endswith(companions)
            )
            entry = main.removesuffix(".java")
            solution_name = _solution_name(by_name[main], task_name)
            graders.append(
                Grader(
                    language, own, solution_name=solution_name, entry=entry, flags=flags
                )
            )
        elif flags:
            graders.append(Grader(language, (), flags=flags))
    graders.append(Grader("kotlin", (), flags=(_NOT_ONLINE,)))
    return Overlay(graders=tuple(graders))


def _solution_name(grader: str, task_name: str) -> str:
    """CMS names a solution after its task, and task-maker names one in Rust source.rs. A grader is for one of them."""
    if grader.endswith(".rs") and re.search(
        _IMPORTS_SOURCE_RS, files.read(grader, files.MB)
    ):
        return "source"
    return task_name


def has_grader(overlay: Overlay) -> bool:
    return any(grader.entry for grader in overlay.graders)


# Makes a test set of cases and of subtasks, which may share them.

Mode = Literal["min", "sum", "product"]


class Subtask(NamedTuple):
    """Points, and the cases that earn them."""

    name: str
    points: float
    cases: Words
    mode: Mode = "min"
    validator_args: ValidatorArgs = ()


def all_in_one(cases: Sequence[str], points: float = 100) -> Subtask:
    """For a task without subtasks, each of whose cases earns an equal share."""
    return Subtask(name="all", points=points, cases=tuple(cases), mode="sum")


def validated(cases: Sequence[Case], subtasks: Sequence[Subtask]) -> list[Case]:
    """A case must be valid for every subtask that holds it."""
    checks: dict[str, dict[ValidatorArgs, None]] = {}
    for subtask in subtasks:
        for name in subtask.cases:
            checks.setdefault(name, {})[subtask.validator_args] = None
    return [
        case._replace(validations=tuple(checks.get(case.name, [()]))) for case in cases
    ]


def as_test_set(
    task: OlympiadTask, cases: Sequence[Case], subtasks: Sequence[Subtask]
) -> TestSet:
    if len(cases) > MAX_CASES:
        raise task.error(f"it has more than the limit of {MAX_CASES:,} cases")
    groups: dict[str, Group] = {}
    for subtask in subtasks:
        if subtask.name in groups:
            raise task.error(f"two subtasks are named '{subtask.name}'")
        if subtask.points and not subtask.cases:
            raise task.error(
                f"subtask '{subtask.name}' has points, and no case to earn them with"
            )
        groups[subtask.name] = _group(subtask)
    used = {name for subtask in subtasks for name in subtask.cases}
    for case in cases:
        if case.name not in used:
            task.note_about(case.name, "is in no subtask, and is not run")
    root = Group("", Points(None, "sum"), tuple(groups.values()))
    return TestSet({case.name: case for case in cases if case.name in used}, root)


def missing_cases(tests: TestSet) -> str:
    """Why a task's cases cannot stand for it, or ""."""
    groups = [group for group in tests.groups() if group.name]
    if any(
        isinstance(group.scoring, Points) and group.scoring.maximum for group in groups
    ):
        return ""
    if not all(map(tests.is_sample, tests.refs())):
        return ""
    return "it has only samples: none of its subtasks has points"


def _group(subtask: Subtask) -> Group:
    name, points, mode = subtask.name, subtask.points, subtask.mode
    refs = tuple(
        CaseRef(name=case, group=name, case=case)
        for case in dict.fromkeys(subtask.cases)
    )
    per_case = points / max(1, len(refs)) if mode == "sum" else points
    return Group(
        name,
        Points(points, mode, per_case=per_case),
        refs,
        validator_args=subtask.validator_args,
    )

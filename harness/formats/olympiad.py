"""What CMS and TPS tasks have in common: files, programs, labels and subtasks."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal

from harness import files
from harness.errors import UsageError
from harness.formats.package_reader import PackageReader, as_text
from harness.formats.settings import TIME_RANGE_S, Settings, read_yaml
from harness.model.limits import MAX_CASES, Limits
from harness.model.problem import Expectation, Requirement, Submission
from harness.model.programs import Grader, Overlay, Source, Strings
from harness.model.task_types import JuryProgram
from harness.model.test_set import Case, CaseRef, Group, Points, TestSet, ValidatorArgs
from harness.model.verdict import Verdict
from harness.records import NamedTuple
from harness.rules.expectations import ANYTHING

PUBLIC_FOLDERS = ("public", "attachments", "att")
# CMS takes a limit that is not stated for none at all.
_GENEROUS_LIMITS = Limits(time_s=60, memory_mb=2048, output_mb=256, jury_time_s=60)
_MAIN_STATEMENT = r"/(index|statement|testo|english|en|en_\w+)\.\w+$"


class OlympiadTask(PackageReader):
    """Reads the folder of a CMS or TPS task. Names are paths within that folder."""

    def shown(self, name: str) -> str:
        """What messages call a file. One in a zip has no path that the user knows."""
        if self.root != self.package.path:
            return name
        return files.display_path(os.path.normpath(f"{self.root}/{name}"))

    def text(self, name: str) -> str:
        """A file's text, with LF line ends. A missing file is empty."""
        if not self.has(name):
            return ""
        return re.sub(r"\r\n?", "\n", as_text(read_yaml(f"{self.root}/{name}")))

    def lines(self, name: str) -> Iterator[tuple[str, str]]:
        """The place and the text of each line of a file that is not blank."""
        return numbered_lines(self.text(name), self.shown(name))

    def statement(self, *folders: str) -> str:
        """The path of the main or the English statement, a text before a PDF."""
        paths = []
        for folder in folders:
            paths += files.listing(f"{self.root}/{folder}")
        statements = [path for path in paths if path.endswith((".md", ".tex", ".pdf"))]

        def preference(path: str) -> tuple[bool, bool]:
            return not re.search(_MAIN_STATEMENT, path), path.endswith(".pdf")

        return min(statements, key=preference, default="")

    def attachments(self) -> tuple[str, ...]:
        """The folders whose files contestants get. They need not exist."""
        return tuple(f"{self.root}/{folder}" for folder in PUBLIC_FOLDERS)

    def limits(
        self, config: Settings, output_only: bool, memory_units_per_mb: int = 1
    ) -> Limits:
        """Reads `time_limit` and `memory_limit`."""
        limits = _GENEROUS_LIMITS
        if "time_limit" in config:
            limits = limits._replace(time_s=config["time_limit"].number(*TIME_RANGE_S))
        elif not output_only:
            self.note(f"no time limit is stated, so it is {limits.time_s} s")
        if "memory_limit" in config:
            one_mb = memory_units_per_mb
            memory = config["memory_limit"].integer(one_mb, one_mb << 20)
            limits = limits._replace(memory_mb=memory // one_mb)
        elif not output_only:
            self.note(f"no memory limit is stated, so it is {limits.memory_mb} MB")
        return limits


def numbered_lines(text: str, name: str) -> Iterator[tuple[str, str]]:
    """The place, as NAME:LINE, and the text of each line that is not blank."""
    for number, line in enumerate(text.split("\n"), 1):
        if "\0" in line:
            raise UsageError(f"{name}:{number}: a line cannot hold a NUL character")
        if line.strip():
            yield f"{name}:{number}", line.strip()


def read_file_name(settings: Settings, key: str, default: str = "") -> str:
    """Reads a setting that names a file in a solution's folder, or is empty."""
    if key not in settings:
        return default
    node = settings[key]
    if not node.text().strip():
        return ""
    name = node.name()
    if "/" in name or name in (".", ".."):
        raise node.error(f"expected a name without a folder, found '{name}'")
    return name


# Programs, and the graders that solutions are built with.

# Of the languages that CMS, TPS and task-maker know, installed or not.
SOURCE_ENDINGS = (
    *(".cpp", ".cc", ".cxx", ".c++", ".c", ".py", ".py2", ".sh", ".pas"),
    *(".java", ".kt", ".rs", ".go", ".cs", ".hs", ".js", ".rb", ".php"),
)
WHITE_DIFF = ("white_diff",)  # the flags that make the built-in comparison CMS's


class _GraderLanguage(NamedTuple):
    """How a solution in one language is built with a grader."""

    ending: str  # of the grader
    companions: Strings = ()  # the endings of the files that go with it
    flags: Strings = ()  # for the compiler, even where there is no grader


_ELF = b"\x7fELF"
_NO_OVERLAY = Overlay()
_HEADERS = (".h", ".hh", ".hpp")
_NOT_ONLINE = "-UONLINE_JUDGE"  # CMS, TPS and task-maker define EVAL, and not this
_GRADER_LANGUAGES = {
    "cpp": _GraderLanguage(".cpp", _HEADERS, flags=("-DEVAL", _NOT_ONLINE)),
    "c": _GraderLanguage(".c", _HEADERS, flags=("-DEVAL", _NOT_ONLINE)),
    "pascal": _GraderLanguage(".pas", ("lib.pas",), flags=("-dEVAL", _NOT_ONLINE)),
    "rust": _GraderLanguage(".rs", flags=("--cfg=EVAL",)),
    "java": _GraderLanguage(".java", flags=(_NOT_ONLINE,)),
    "python3": _GraderLanguage(".py"),
    "python2": _GraderLanguage(".py2"),
    "go": _GraderLanguage(".go"),
    "csharp": _GraderLanguage(".cs", flags=(_NOT_ONLINE,)),
}
_IMPORTS_SOURCE_RS = rb'\bmod\s+source\s*;|"source\.rs"'


def find_program(*stems: str) -> str | None:
    """The first program at one of these paths, which lack their endings.

    A source is preferred to an executable, which may be from another machine.
    """
    for ending in (*SOURCE_ENDINGS, "", ".exe"):
        for stem in stems:
            if os.path.isfile(stem + ending):
                return stem + ending
    return None


def source_of(path: str, overlay: Overlay = _NO_OVERLAY) -> Source:
    """The program at a path. A shell script need not be executable.

    A zip may not have kept its mode. It may also be a link to a binary, as /bin/echo.
    """
    if path.endswith(".sh") and files.read(path, len(_ELF)) != _ELF:
        return Source(path, command=("bash", path), overlay=overlay)
    return Source(path, overlay=overlay)


def scoring_program(source: Source) -> JuryProgram:
    """A checker or a manager, which reports a score as CMS expects."""
    return JuryProgram(source, convention="strict cms")


def with_files(source: Source, paths_by_name: Mapping[str, str]) -> Source:
    """The same tool, with these files in its working folder."""
    if not paths_by_name:
        return source
    for_every_language = Grader("", tuple(paths_by_name.items()))
    return source._replace(overlay=Overlay(graders=(for_every_language,)))


def files_named_by(calls: Iterable[Strings], folder: str) -> dict[str, str]:
    """The data files that a generator's arguments name, if it starts in `folder`."""
    names = dict.fromkeys(os.path.normpath(word) for args in calls for word in args)
    found = {}
    for name in names:
        if name.startswith(("/", "../")) or name.endswith(SOURCE_ENDINGS):
            continue
        if os.path.isfile(f"{folder}/{name}"):
            found[name] = f"{folder}/{name}"
    return found


def grader_overlay(paths: Sequence[str], stems: Strings, task_name: str) -> Overlay:
    """Picks each language's grader among `paths`, by the first of `stems`."""
    paths_by_name = {os.path.basename(path): path for path in paths}
    graders = []
    for name, language in _GRADER_LANGUAGES.items():
        candidates = [stem + language.ending for stem in stems]
        present = [file for file in candidates if file in paths_by_name]
        if present:
            graders.append(_grader(name, present[0], paths_by_name, task_name))
        elif language.flags:
            graders.append(Grader(name, files=(), flags=language.flags))
    graders.append(Grader("kotlin", files=(), flags=(_NOT_ONLINE,)))
    return Overlay(graders=tuple(graders))


def has_grader(overlay: Overlay) -> bool:
    """Whether the jury has the main program in any language."""
    return any(grader.entry for grader in overlay.graders)


def _grader(
    language_name: str, main: str, paths_by_name: dict[str, str], task_name: str
) -> Grader:
    language = _GRADER_LANGUAGES[language_name]
    own_files = tuple(
        (name, path)
        for name, path in paths_by_name.items()
        if name == main or name.endswith(language.companions)
    )
    return Grader(
        language=language_name,
        files=own_files,
        solution_name=_solution_name(paths_by_name[main], task_name),
        entry=main.removesuffix(".java"),
        flags=language.flags,
    )


def _solution_name(grader: str, task_name: str) -> str:
    """CMS names a solution after its task. task-maker calls a Rust one source.rs."""
    if not grader.endswith(".rs"):
        return task_name
    is_for_task_maker = re.search(_IMPORTS_SOURCE_RS, files.read(grader, files.MB))
    return "source" if is_for_task_maker else task_name


# What a task says of its own solutions.

FULL_SCORE = Requirement(full=True)
TOO_SLOW = frozenset([Verdict.TLE, Verdict.ILE])
CRASHED = frozenset([Verdict.RE, Verdict.OLE])


class SolutionLabel(NamedTuple):
    """What a solution should earn, and the folder that a workspace would keep it in."""

    folder: str
    expectation: Expectation

    def submission(self, name: str, source: Source) -> Submission:
        """The solution of this name, with this label."""
        return Submission(f"{self.folder}/{name}", source, self.expectation)


ACCEPTED = SolutionLabel(
    "accepted", Expectation("AC", frozenset([Verdict.AC]), requirements=(FULL_SCORE,))
)
UNLABELLED = SolutionLabel("untagged", ANYTHING)


def label_by_group(rules: Iterable[Requirement]) -> SolutionLabel:
    """The label of a solution of which each subtask expects something else."""
    return SolutionLabel("by_group", Expectation("by group", requirements=tuple(rules)))


# Subtasks, which may share test cases.

ScoreMode = Literal["min", "sum", "product"]


class Subtask(NamedTuple):
    """Points, and the names of the cases that earn them."""

    name: str
    points: float
    cases: Strings
    mode: ScoreMode = "min"
    validator_args: ValidatorArgs = ()


def single_subtask(cases: Sequence[str], points: float = 100) -> Subtask:
    """Stands in for subtasks where a task has none. Each case earns an equal share."""
    return Subtask(name="all", points=points, cases=tuple(cases), mode="sum")


def with_validations(cases: Sequence[Case], subtasks: Sequence[Subtask]) -> list[Case]:
    """The same cases, each to be validated for every subtask that holds it."""
    validations: dict[str, dict[ValidatorArgs, None]] = {}
    for subtask in subtasks:
        for name in subtask.cases:
            validations.setdefault(name, {})[subtask.validator_args] = None
    return [
        case._replace(validations=tuple(validations.get(case.name, [()])))
        for case in cases
    ]


def make_test_set(
    task: OlympiadTask, cases: Sequence[Case], subtasks: Sequence[Subtask]
) -> TestSet:
    """Makes a group of each subtask. A case that is in none is left out."""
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
        groups[subtask.name] = _as_group(subtask)
    used_names = {name for subtask in subtasks for name in subtask.cases}
    used_cases = {}
    for case in cases:
        if case.name in used_names:
            used_cases[case.name] = case
        else:
            task.note_about(case.name, "is in no subtask, and is not run")
    return TestSet(used_cases, Group("", Points(None, "sum"), tuple(groups.values())))


def missing_cases(tests: TestSet) -> str:
    """Why a task's cases cannot stand for the whole task, or ""."""
    for group in tests.groups():
        if group.name and isinstance(group.scoring, Points) and group.scoring.maximum:
            return ""
    if all(tests.is_sample(ref) for ref in tests.refs()):
        return "it has only samples: none of its subtasks has points"
    return ""


def _as_group(subtask: Subtask) -> Group:
    refs = tuple(
        CaseRef(name=case, group=subtask.name, case=case)
        for case in dict.fromkeys(subtask.cases)
    )
    per_case = subtask.points
    if subtask.mode == "sum":
        per_case /= max(1, len(refs))
    scoring = Points(subtask.points, subtask.mode, per_case=per_case)
    return Group(subtask.name, scoring, refs, validator_args=subtask.validator_args)

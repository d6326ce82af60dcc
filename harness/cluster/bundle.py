"""Packs a problem or a solution: the files to send, and what a worker must have."""

import os
import pickle
import sys
from collections.abc import Iterable, Mapping, Sequence

from harness import files
from harness.build import data_files, recipe, scan
from harness.build.command import host_program, runs_as_it_is
from harness.build.footprint import is_system_file
from harness.build.languages import for_solutions
from harness.build.plan import BuildPlan, make_plan
from harness.build.read_policy import ReadPolicy
from harness.build.snapshot import KIT, SnapshotFile
from harness.cluster.blobs import Blob, BlobSender
from harness.cluster.file_bundle import PATH_WORD, FileBundle, leaves
from harness.cluster.messages import PackedProblem
from harness.cluster.needs import (
    ModuleNeed,
    Need,
    PathNeed,
    PlatformNeed,
    StackNeed,
    ToolNeed,
    is_installed,
    key_of_need,
)
from harness.errors import JudgeError, UsageError
from harness.judging.cases import prepare_cases
from harness.judging.collector import CaseOrder
from harness.judging.problem_setup import screen_jury
from harness.judging.session import Session
from harness.model.limits import MAX_PROGRAM_FILES, MAX_PROGRAM_MB
from harness.model.problem import Problem, Submission
from harness.model.programs import Language, Source, Strings
from harness.model.task_types import JuryProgram
from harness.model.test_set import StoredData, TestSet
from harness.records import NamedTuple
from harness.store.digests import digest, file_digest
from harness.store.store import Tree, TreeEntry

_NEVER_SENT = ("/dev", "/proc", "/sys", "/etc")  # every machine has its own
_MOST_NEIGHBOURS_MB = 16
_HEADER_BYTES = 4096  # enough to tell a script from an executable


class ProblemBundle(NamedTuple):
    """A problem whose cases are made, and which is ready to be sent."""

    problem: Problem
    tests: TestSet
    order: CaseOrder
    digest: str  # of its `PackedProblem`
    sender: BlobSender
    needs: tuple[Need, ...]


def bundle_problem(session: Session, problem: Problem, tests: TestSet) -> ProblemBundle:
    """Makes a problem's cases, and packs them with its jury.

    The cases are made here, so that every worker has the same bytes whatever a
    generator does.
    """
    problem = screen_jury(session, problem, tests)
    case_files = prepare_cases(session, problem, list(tests.cases.values()))
    cases = {
        name: case._replace(
            input=StoredData(""), answer=None, validations=(), origin=""
        )
        for name, case in tests.cases.items()
    }

    session.progress.status(f"{problem.name}: packing its files")
    languages = session.config.languages
    builder = BundleBuilder(languages, session.read_rules.policy(for_jury=True))
    for program in problem.task_type.programs:
        try:
            builder.add(program)
        except UsageError as reason:
            name = files.display_path(program.source.path)
            raise JudgeError(
                f"the jury's program {name} cannot be built:\n{reason}"
            ) from None
    builder.add((problem.task_type, cases, case_files))

    packed = PackedProblem(
        problem=problem._replace(
            tests=tests._replace(cases=cases), submissions=_only_expectations(problem)
        ),
        case_files=case_files,
        options=session.options._replace(
            allow_read=session.read_rules.allowed,
            pass_env=session.programs.passed_variables,
        ),
        languages=languages,
        files=builder.file_bundle,
        reads=builder.reads,
    )
    pickled = pickle.dumps(packed)
    problem_digest = digest([pickled])
    return ProblemBundle(
        problem=problem,
        tests=tests,
        order=CaseOrder(tests),
        digest=problem_digest,
        sender=BlobSender({problem_digest: pickled, **builder.blobs}),
        needs=(*builder.needs, StackNeed.granted(problem.limits.memory_mb)),
    )


def _only_expectations(problem: Problem) -> tuple[Submission, ...]:
    """Of a problem's submissions, a worker needs only the phrases that they expect."""
    expectations = dict.fromkeys(
        submission.expectation for submission in problem.submissions
    )
    return tuple(Submission("", Source(""), expected) for expected in expectations)


class BundleBuilder:
    """Collects the files that values name, and what a machine needs to use them.

    A program's files are held as they were read. The others are read again if a worker
    asks for them.
    """

    def __init__(self, languages: Sequence[Language], read_policy: ReadPolicy) -> None:
        self.blobs: dict[str, Blob] = {}  # by digest
        self.reads: dict[Source, dict[str, str]] = {}
        self._languages = languages
        self._read_policy = read_policy
        self._needs: dict[str, Need] = {}
        self._entries: dict[str, TreeEntry] = {}  # by real path
        self._links: dict[str, str] = {}
        self._real_folders = {"/": "/"}  # by each path that was passed through
        self._add_folder(os.getcwd())

    @property
    def needs(self) -> tuple[Need, ...]:
        """What a worker must have, since it cannot be sent."""
        return tuple(self._needs.values())

    @property
    def file_bundle(self) -> FileBundle:
        """The files, folders and links that have been added."""
        folders = sorted({real[1:] for real in self._real_folders.values()})
        tree = Tree(tuple(sorted(self._entries.values())), tuple(folders))
        return FileBundle(tree, tuple(sorted(self._links.items())), os.getcwd())

    def add(self, value: object) -> None:
        """Adds every program and absolute path that a value holds.

        Raises UsageError for a source that no machine could build.
        """
        for leaf in leaves(value, whole=(Source, JuryProgram)):
            if isinstance(leaf, JuryProgram):
                self._add_jury_program(leaf)
            elif isinstance(leaf, Source):
                self._add_source(leaf)
            elif isinstance(leaf, str):
                word = PATH_WORD.fullmatch(leaf)
                if word:
                    self._add_path(word["path"])

    # Programs.

    def _add_jury_program(self, program: JuryProgram) -> None:
        self.add(list(program._replace(cwd="")))
        if not program.cwd:
            return
        # It starts in the user's folder, and may open any file there that its call or
        # its text names.
        self._add_folder(program.cwd)
        option_values = [word.partition("=")[2] for word in program.args]
        for name in (*program.args, *option_values):
            if name.strip("./") and not name.startswith("/"):
                self._add_path(f"{program.cwd}/{name}")
        if os.path.isfile(program.source.path):
            text = os.fsdecode(files.read(program.source.path, files.MB))
            paths = [f"{program.cwd}/{name}" for name in scan.literals(text)]
            self._add_readable_files(filter(os.path.isfile, paths))

    def _add_source(self, source: Source) -> None:
        if runs_as_it_is(source, self._languages):
            self._add_command(source.command or (source.path,))
            return
        languages = list(map(_as_if_installed, self._languages))
        plan = make_plan(source, languages, self._read_policy)
        if not plan.program.argv:
            self._add_outputs(source.path, plan.snapshot.files)
            return
        parts = [part for part in plan.source_files if part.path != KIT]
        for part in parts:
            self._add_file(part.path, part.data)
        for part in parts:
            self._add_data_files(part)
        if len(parts) > len(plan.snapshot.files):
            self.reads[source] = {part.path: digest([part.data]) for part in parts}
        self._add_toolchain(source, plan)

    def _add_outputs(self, path: str, outputs: Mapping[str, bytes]) -> None:
        """Adds the ready-made outputs that stand in for a program."""
        if not os.path.isdir(path):
            self._add_file(path)
            return
        self._add_folder(path)
        for name, data in outputs.items():
            self._add_file(f"{path}/{name}", data)

    def _add_toolchain(self, source: Source, plan: BuildPlan) -> None:
        for command in plan.tools:
            self._need(ToolNeed(os.path.basename(command)))
        for language in self._languages:
            if language.name == plan.language:
                self._add_language(source, language, plan)

    def _add_language(
        self, source: Source, language: Language, plan: BuildPlan
    ) -> None:
        if not self._read_policy.for_jury:
            language = for_solutions(language)
        self._add_language_tools(source, language)
        self._add_recipe_paths(source, language, plan)
        if language.run[0] == "{python}":
            self._add_python_modules(plan.source_files)

    def _add_language_tools(self, source: Source, language: Language) -> None:
        # The jury's own programs fall back on CPython.
        is_optional = language.name == "pypy3" and self._read_policy.is_jurys_own(
            source.path
        )
        for command in (language.build, language.run):
            if _starts_with_tool(command):
                tool = ToolNeed(command[0])
                if not (is_optional and tool.why_unmet()):
                    self._need(tool)

    def _add_recipe_paths(
        self, source: Source, language: Language, plan: BuildPlan
    ) -> None:
        """A path in the user's own flags is sent. One in the language must be there."""
        for path in filter(os.path.exists, recipe.named_paths(plan.recipe)):
            is_in_flags = source.flags and path not in " ".join(language.build)
            if is_in_flags and not is_system_file(path):
                self._add_path(path)
            else:
                self._need(PathNeed(path))

    def _add_python_modules(self, parts: Sequence[SnapshotFile]) -> None:
        available = {"__main__", *sys.stdlib_module_names}
        for part in parts:
            available.update(os.path.splitext(name)[0] for name in part.path.split("/"))
        for part in parts:
            if not scan.is_python(part.path):
                continue
            imports = scan.python_modules(part.text)
            top_modules = {module[0] for dots, module in imports if not dots}
            for name in sorted(top_modules - available):
                if is_installed(name):
                    self._need(ModuleNeed(name))

    def _add_data_files(self, part: SnapshotFile) -> None:
        """Adds what one of a program's files may open as it runs."""
        if not self._read_policy.may_run_in_place:
            return
        uses_own_path = scan.finds_files_by_own_path(part.text)
        literals = [name for name in scan.literals(part.text) if name.strip("/")]
        for path in data_files.data_files(part.path, part.text, uses_own_path):
            if not self._may_read(part, path):
                continue
            absolute_names = [name for name in literals if files.is_within(path, name)]
            if absolute_names:
                self._need(PathNeed(absolute_names[0]))
            else:
                self._add_file(path)
        if uses_own_path and self._read_policy.for_jury:
            # It may put a name together in a way that no scan shows.
            self._add_neighbours(part.path)

    def _may_read(self, part: SnapshotFile, path: str) -> bool:
        policy = self._read_policy
        if policy.allows(path):
            return True
        return policy.for_jury and policy.admits(path, part.path)

    def _add_neighbours(self, path: str) -> None:
        folder = os.path.dirname(os.path.realpath(path))
        neighbours = list(filter(os.path.isfile, files.listing(folder)))
        if _total_size(neighbours) <= _MOST_NEIGHBOURS_MB * files.MB:
            self._add_readable_files(neighbours)

    def _add_command(self, words: Strings) -> None:
        """Adds a command or an executable, which is run without a build."""
        program = host_program(words, self._languages, self._read_policy)
        assert program.access
        name, *args = words
        is_system_tool = os.path.isabs(name) and is_system_file(name) and args
        if "/" not in name or is_system_tool:
            self._need(ToolNeed(name))
        else:
            self._add_file(program.argv[0])

        for path in program.access.own:
            if not is_system_file(path) and os.path.isfile(path):
                self._add_file(path)
                self._add_runtime_of(path)
        # An argument may be a list of folders, as a class path is.
        named = {os.path.abspath(part) for arg in args for part in arg.split(":")}
        for path in named.intersection(program.access.trees):
            self._add_path(path)

    def _add_runtime_of(self, path: str) -> None:
        """A script needs its interpreter, and an executable its platform."""
        header = files.read(path, _HEADER_BYTES)
        if header.startswith(b"#!"):
            words = os.fsdecode(header[2:].partition(b"\n")[0]).split()
            interpreter = words[-1] if words[0].endswith("/env") else words[0]
            self._need(ToolNeed(interpreter))
        elif b"\0" in header and os.access(path, os.X_OK):
            self._need(PlatformNeed.here())

    def _need(self, need: Need) -> None:
        self._needs[key_of_need(need)] = need

    # Files and folders.

    def _add_path(self, path: str) -> None:
        """Adds a file, or a folder with all that is in it. Other paths are ignored."""
        if any(files.is_within(path, folder) for folder in _NEVER_SENT):
            return
        if os.path.isfile(path):
            self._add_file(path)
            return
        is_top_level = os.path.realpath(path).count("/") <= 1
        if is_top_level or not os.path.isdir(path):
            return
        contents = files.walk(path)
        if (
            len(contents) > MAX_PROGRAM_FILES
            or _total_size(contents) > MAX_PROGRAM_MB * files.MB
        ):
            raise UsageError(
                f"{files.display_path(path)} is larger than the limit of "
                f"{MAX_PROGRAM_MB} MB "
                f"or {MAX_PROGRAM_FILES:,} files for a folder that is sent"
            )
        self._add_folder(path)
        self._add_readable_files(contents)

    def _add_readable_files(self, paths: Iterable[str]) -> None:
        for path in paths:
            if os.access(path, os.R_OK):
                self._add_file(path)

    def _add_file(self, path: str, data: bytes | None = None) -> None:
        """`data` is the file's content, if that has been read already."""
        real_path = self._follow(path)
        if real_path in self._entries:
            return
        if data is None:
            blob_digest = file_digest(real_path)
            self.blobs.setdefault(blob_digest, real_path)
        else:
            blob_digest = digest([data])
            self.blobs.setdefault(blob_digest, data)
        is_executable = os.access(real_path, os.X_OK)
        self._entries[real_path] = TreeEntry(real_path[1:], blob_digest, is_executable)

    def _add_folder(self, path: str) -> str:
        """Adds a folder without its contents, and returns its real path."""
        if path not in self._real_folders:
            self._real_folders[path] = self._follow(path)
        return self._real_folders[path]

    def _follow(self, path: str) -> str:
        """Returns the real path, and adds the folders and links on the way to it."""
        folder, name = os.path.split(path)
        real_folder = self._add_folder("/" + folder.lstrip("/"))
        location = os.path.normpath(os.path.join(real_folder, name))
        if not os.path.islink(location):
            return location
        target = os.path.realpath(location)
        self._links[location[1:]] = target[1:]
        self._add_folder(os.path.dirname(target))
        return target


def _total_size(paths: Iterable[str]) -> int:
    return sum(map(os.path.getsize, paths))


def _starts_with_tool(command: Strings) -> bool:
    """Whether a language's command starts with a fixed name, and not a placeholder."""
    return bool(command) and "{" not in command[0]


def _as_if_installed(language: Language) -> Language:
    """The submitter needs no compiler to tell which files a build will read."""

    def with_stand_in(command: Strings) -> Strings:
        if _starts_with_tool(command):
            return (sys.executable, *command[1:])
        return command

    return language._replace(
        build=with_stand_in(language.build), run=with_stand_in(language.run), version=()
    )

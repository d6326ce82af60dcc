"""Collects the files that a value names, and what a machine needs to make use of them."""

import os
import pickle
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from harness import files
from harness.build import data_files, recipe, scan
from harness.build.command import host_program, runs_as_it_is
from harness.build.footprint import is_system_file
from harness.build.plan import BuildPlan, make_plan
from harness.build.read_policy import ReadPolicy
from harness.build.snapshot import KIT, SnapshotFile
from harness.cluster.messages import PATH_WORD, FileBundle, ProblemSetup, leaves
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
from harness.cluster.roster import BlobSender
from harness.errors import JudgeError, UsageError
from harness.judging.cases import prepare
from harness.judging.session import Session
from harness.judging.tally import CaseOrder
from harness.model.limits import MAX_PROGRAM_FILES, MAX_PROGRAM_MB
from harness.model.problem import Problem, Submission
from harness.model.programs import Language, Source, Words
from harness.model.task_types import JuryProgram
from harness.model.test_set import StoredData, TestSet
from harness.store.digests import digest, file_digest
from harness.store.store import Tree, TreeEntry

_EVERY_MACHINES_OWN = ("/dev", "/proc", "/sys", "/etc")
_NEIGHBOURS_MB = 16


class BundleBuilder:
    """A program's files are held as they were read. The others are read again if a worker asks for them."""

    def __init__(self, languages: Sequence[Language], read_policy: ReadPolicy) -> None:
        self.blobs: dict[
            str, bytes | str
        ] = {}  # by digest: the bytes, or the path of a file that has them
        self.reads: dict[Source, dict[str, str]] = {}
        self._languages, self._permit = languages, read_policy
        self._needs: dict[str, Need] = {}
        self._entries: dict[str, TreeEntry] = {}
        self._links: dict[str, str] = {}
        self._real: dict[str, str] = {"/": "/"}  # each folder that was passed through
        self._add_folder(os.getcwd())

    @property
    def needs(self) -> tuple[Need, ...]:
        return tuple(self._needs.values())

    @property
    def parcel(self) -> FileBundle:
        folders = sorted({real[1:] for real in self._real.values()})
        tree = Tree(tuple(sorted(self._entries.values())), tuple(folders))
        return FileBundle(tree, tuple(sorted(self._links.items())), os.getcwd())

    def add(self, value: object) -> None:
        """Raises UsageError for a source that no machine could build."""
        for leaf in leaves(value, whole=(Source, JuryProgram)):
            if isinstance(leaf, JuryProgram):
                self._add_jury_program(leaf)
            elif isinstance(leaf, Source):
                self._add_source(leaf)
            elif isinstance(leaf, str) and (word := PATH_WORD.fullmatch(leaf)):
                self._add_path(word[2])

    def _add_jury_program(self, program: JuryProgram) -> None:
        """One that starts in the user's folder may open any file there that its call or its text names."""
        self.add(list(program._replace(cwd="")))
        if program.cwd:
            self._add_folder(program.cwd)
            path = program.source.path
            text = (
                os.fsdecode(files.read(path, files.MB)) if os.path.isfile(path) else ""
            )
            for name in (
                *program.args,
                *(word.partition("=")[2] for word in program.args),
            ):
                if name.strip("./") and not name.startswith("/"):
                    self._add_path(f"{program.cwd}/{name}")
            self._add_files(
                filter(
                    os.path.isfile,
                    (f"{program.cwd}/{name}" for name in scan.literals(text)),
                )
            )

    def _add_source(self, source: Source) -> None:
        if runs_as_it_is(source, self._languages):
            self._add_command(source.command or (source.path,))
            return
        plan = make_plan(
            source, [_as_if_installed(each) for each in self._languages], self._permit
        )
        if not plan.program.argv:
            self._add_outputs(source.path, plan.snapshot.files)
            return
        parts = [part for part in plan.parts if part.path != KIT]
        for part in parts:
            self._add_file(part.path, part.data)
        for part in parts:
            self._add_data_of(part)
        if len(parts) > len(plan.snapshot.files):
            self.reads[source] = {part.path: digest([part.data]) for part in parts}
        self._add_toolchain(source, plan)

    def _add_outputs(self, path: str, outputs: Mapping[str, bytes]) -> None:
        if not os.path.isdir(path):
            self._add_file(path)
            return
        self._add_folder(path)
        for name, data in outputs.items():
            self._add_file(f"{path}/{name}", data)

    def _add_toolchain(self, source: Source, plan: BuildPlan) -> None:
        for command in plan.tools:
            self._need(ToolNeed(os.path.basename(command)))
        for language in (
            each for each in self._languages if each.name == plan.language
        ):
            # The jury's own programs fall back on CPython.
            may_do_without = language.name == "pypy3" and self._permit.is_jurys_own(
                source.path
            )
            for tool in map(ToolNeed, _tools_of(language)):
                if not (may_do_without and tool.lack()):
                    self._need(tool)
            for path in filter(os.path.exists, recipe.named_paths(plan.recipe)):
                if (
                    source.flags
                    and path not in " ".join(language.build)
                    and not is_system_file(path)
                ):
                    self._add_path(path)
                else:
                    self._need(PathNeed(path))
            if language.run[0] == "{python}":
                self._add_modules(plan.parts)

    def _add_modules(self, parts: Sequence[SnapshotFile]) -> None:
        own = {
            os.path.splitext(name)[0] for part in parts for name in part.path.split("/")
        }
        for part in (part for part in parts if scan.is_python(part.path)):
            imported = {
                module[0] for dots, module in scan.python_modules(part.text) if not dots
            }
            for name in sorted(imported - own - sys.stdlib_module_names - {"__main__"}):
                if is_installed(name):
                    self._need(ModuleNeed(name))

    def _add_data_of(self, part: SnapshotFile) -> None:
        """What a program may open as it runs."""
        if not self._permit.may_run_in_place:
            return
        looks_around, literals = (
            scan.finds_files_by_own_path(part.text),
            scan.literals(part.text),
        )
        for path in data_files.data_files(part.path, part.text, looks_around):
            if not (
                self._permit.allows(path)
                or (self._permit.for_jury and self._permit.admits(path, part.path))
            ):
                continue
            if absolute := next(
                (
                    name
                    for name in literals
                    if name.strip("/") and files.is_within(path, name)
                ),
                "",
            ):
                self._need(PathNeed(absolute))
            else:
                self._add_file(path)
        if (
            looks_around and self._permit.for_jury
        ):  # it may put a name together in a way that no scan shows
            beside = list(
                filter(
                    os.path.isfile,
                    files.listing(os.path.dirname(os.path.realpath(part.path))),
                )
            )
            if sum(map(os.path.getsize, beside)) <= _NEIGHBOURS_MB * files.MB:
                self._add_files(beside)

    def _add_command(self, words: Words) -> None:
        program = host_program(words, self._languages, self._permit)
        assert program.access
        if "/" not in words[0] or (
            os.path.isabs(words[0]) and is_system_file(words[0]) and len(words) > 1
        ):
            self._need(ToolNeed(words[0]))
        else:
            self._add_file(program.argv[0])
        for path in (
            path
            for path in program.access.own
            if not is_system_file(path) and os.path.isfile(path)
        ):
            self._add_file(path)
            start = files.read(path, 4096)
            if start.startswith(b"#!"):
                interpreter = os.fsdecode(start[2:].partition(b"\n")[0]).split()
                self._need(
                    ToolNeed(interpreter[-1 if interpreter[0].endswith("/env") else 0])
                )
            elif b"\0" in start and os.access(path, os.X_OK):
                self._need(PlatformNeed.here())
        for path in {
            os.path.abspath(part) for word in words[1:] for part in word.split(":")
        } & {*program.access.trees}:
            self._add_path(path)

    def _need(self, need: Need) -> None:
        self._needs[key_of_need(need)] = need

    def _add_path(self, path: str) -> None:
        if any(files.is_within(path, folder) for folder in _EVERY_MACHINES_OWN):
            return
        if os.path.isfile(path):
            self._add_file(path)
        elif os.path.isdir(path) and os.path.realpath(path).count("/") > 1:
            found = files.walk(path)
            if (
                len(found) > MAX_PROGRAM_FILES
                or sum(map(os.path.getsize, found)) > MAX_PROGRAM_MB * files.MB
            ):
                limit = f"{MAX_PROGRAM_MB} MB or {MAX_PROGRAM_FILES:,} files"
                raise UsageError(
                    f"{files.shown(path)} is larger than the limit of {limit} for a folder that is sent"
                )
            self._add_folder(path)
            self._add_files(found)

    def _add_files(self, paths: Iterable[str]) -> None:
        for path in paths:
            if os.access(path, os.R_OK):
                self._add_file(path)

    def _add_file(self, path: str, data: bytes | None = None) -> None:
        if (real := self._follow(path)) not in self._entries:
            name = file_digest(real) if data is None else digest([data])
            self._entries[real] = TreeEntry(real[1:], name, os.access(real, os.X_OK))
            self.blobs.setdefault(name, real if data is None else data)

    def _add_folder(self, path: str) -> str:
        """Returns its real path."""
        if path not in self._real:
            self._real[path] = self._follow(path)
        return self._real[path]

    def _follow(self, path: str) -> str:
        """The real path. The folders and links on the way to it are added."""
        folder, name = os.path.split(path)
        place = os.path.normpath(
            os.path.join(self._add_folder("/" + folder.lstrip("/")), name)
        )
        if not os.path.islink(place):
            return place
        real = os.path.realpath(place)
        self._links[place[1:]] = real[1:]
        self._add_folder(os.path.dirname(real))
        return real


def _tools_of(language: Language) -> list[str]:
    return [
        words[0]
        for words in (language.build, language.run)
        if words and "{" not in words[0]
    ]


def _as_if_installed(language: Language) -> Language:
    """The submitter needs no compiler to tell which files a build will read."""

    def stood_in(words: Words) -> Words:
        return (sys.executable, *words[1:]) if words and "{" not in words[0] else words

    return language._replace(
        build=stood_in(language.build), run=stood_in(language.run), version=()
    )


# Makes a problem, and a solution, ready to be sent.


class ProblemBundle(NamedTuple):
    """A problem whose cases are made."""

    problem: Problem
    tests: TestSet
    schedule: CaseOrder
    setup: str  # its digest
    supply: BlobSender
    needs: tuple[Need, ...]


def consign(session: Session, problem: Problem, tests: TestSet) -> ProblemBundle:
    """The cases are made here, so that every worker has the same bytes whatever a generator does."""
    ready = prepare(session, problem, list(tests.cases.values()))
    cases = {
        name: case._replace(
            input=StoredData(""), answer=None, validations=(), origin=""
        )
        for name, case in tests.cases.items()
    }
    session.progress.status(f"{problem.name}: packing its files")
    packing = BundleBuilder(
        session.config.languages, session.read_rules.policy(for_jury=True)
    )
    for program in problem.task_type.programs:
        try:
            packing.add(program)
        except UsageError as reason:
            name = files.shown(program.source.path)
            raise JudgeError(
                f"the jury's program {name} cannot be built:\n{reason}"
            ) from None
    packing.add((problem.task_type, cases, ready))
    expectations = dict.fromkeys(each.expectation for each in problem.submissions)
    setup = ProblemSetup(
        problem=problem._replace(
            tests=tests._replace(cases=cases),
            submissions=tuple(
                Submission("", Source(""), each) for each in expectations
            ),
        ),
        ready=ready,
        options=session.options._replace(
            allow_read=tuple(map(os.path.realpath, session.options.allow_read)),
            pass_env=session.programs.passed_variables,
        ),
        languages=session.config.languages,
        parcel=packing.parcel,
        reads=packing.reads,
    )
    name = digest([data := pickle.dumps(setup)])
    return ProblemBundle(
        problem=problem,
        tests=tests,
        schedule=CaseOrder(tests),
        setup=name,
        supply=BlobSender({name: data, **packing.blobs}),
        needs=(*packing.needs, StackNeed.granted(problem.limits.memory_mb)),
    )

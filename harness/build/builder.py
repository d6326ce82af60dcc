"""Finds each source's program in the store, and has those built that are not there."""

import os
from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice

from harness import files, log
from harness.build import dependencies, languages
from harness.build.command import host_program, runs_as_it_is
from harness.build.diagnostics import explain_failure
from harness.build.footprint import Footprint
from harness.build.job import (
    COMPILER_TIME_LIMIT_S,
    UNBUILDABLE,
    BuildJob,
    PrecompileJob,
)
from harness.build.plan import BuildPlan, make_plan
from harness.build.precompiled import ARTIFACT, CompilerShortcut, shortcut_for
from harness.build.read_policy import ReadPolicy
from harness.build.recipe import ENTRY, literal_arguments, named_paths
from harness.errors import JudgeError, UsageError, attempt
from harness.model.programs import (
    SYSTEM_FOLDERS,
    Access,
    BuildFailure,
    FileStamp,
    Language,
    Program,
    SnapshotOrigin,
    Source,
    StringPairs,
    Strings,
)
from harness.process.launcher import kernel
from harness.records import NamedTuple
from harness.store import pruning
from harness.store.digests import key_of
from harness.store.store import Store
from harness.workers.executor import Executor

BuildRequest = tuple[Source, ReadPolicy]
BuildOutcome = Program | BuildFailure | UsageError | JudgeError

# A precompiled artifact costs about what it saves in this many builds. With fewer, it
# is not waited for.
BUILDS_WORTH_PRECOMPILING = 4
_MIN_STORE_BYTES_FOR_ARTIFACTS = 512 * files.MB
# A header that is saved during a build makes that build stale at once.
_MAX_ATTEMPTS = 5
_CLASS_PATH_OPTIONS = {"-cp", "-classpath", "--class-path", "-jar"}
_NAMES_IN_STATUS = 3


class BuildSettings(NamedTuple):
    """What one request may ask of its build."""

    time_limit_s: float = COMPILER_TIME_LIMIT_S
    # If not, a script's build command, which only checks its syntax, is left out.
    checks_syntax: bool = True


_USUAL_SETTINGS = BuildSettings()


class PendingBuild:
    """One source's build, from when it is requested."""

    def __init__(
        self,
        source: Source,
        read_policy: ReadPolicy,
        settings: BuildSettings = _USUAL_SETTINGS,
    ) -> None:
        self.source = source
        self.read_policy = read_policy.for_source(source)
        self.settings = settings
        # None until it is done. An error is this source's alone, and fails no other.
        self.outcome: BuildOutcome | None = None
        self.attempts = 0


class _Compilation(NamedTuple):
    """A job that is queued or running. Sources with equal recipes share one."""

    job: BuildJob  # without its shortcut, which is added when the job is submitted
    shortcut: CompilerShortcut
    artifact_key: str  # of the shortcut's precompiled artifact, if it has one
    path: str  # of the first source that needed it
    source_bytes: int  # a guess at how long it takes
    waiting: list[tuple[PendingBuild, BuildPlan]]

    @property
    def identity(self) -> tuple[str, float]:
        return self.job.key, self.job.time_limit_s


class _CacheMiss(NamedTuple):
    """The entry that a recipe needs and the store lacks."""

    key: str
    # The present state of what an earlier, stale build of the recipe read.
    known_dependencies: tuple[FileStamp, ...]


class _CompilerNeeds(NamedTuple):
    """All that decides what a build may read. Most builds in a language share it."""

    tools: Strings
    arguments: str
    named_paths: Strings
    outside_files: Strings
    read_policy: ReadPolicy


class Builder:
    """Turns sources into programs, and remembers the outcome for each.

    `build` does everything and waits. A caller with other work for the executor calls
    `request`, and then `dispatch` and the executor's `wait` until the outcomes are set.

    A program's `access` holds only what is its own. `ReadPolicy.access` makes a whole
    sandbox of that.
    """

    def __init__(
        self,
        store: Store,
        executor: Executor,
        known: Sequence[Language],
        status: Callable[[str], None],
    ) -> None:
        self._store = store
        self._executor = executor
        self._languages = known
        self._show_status = status
        self._builds: dict[BuildRequest, PendingBuild] = {}
        self._compilations: dict[tuple[str, float], _Compilation] = {}  # by identity
        self._queue: deque[_Compilation] = deque()
        self._compiler_access: dict[_CompilerNeeds, Access | None] = {}

        # The precompiled artifacts that would have saved time, and are not there.
        self.missing_artifacts: dict[str, PrecompileJob] = {}
        self._artifact_folders: dict[str, str] = {}  # of those that are there
        self._artifact_uses: Counter[str] = Counter()
        self._artifact_queue: deque[str] = deque()

    def build(self, requests: Iterable[BuildRequest]) -> list[Program | BuildFailure]:
        """Builds sources in parallel, and returns their outcomes in order.

        If building one ends in an error, that is raised.
        """
        outcomes = []
        for build in self.request(requests):
            while build.outcome is None:
                self.dispatch()
                self._executor.wait()
            if isinstance(build.outcome, Exception):
                raise build.outcome
            outcomes.append(build.outcome)
        return outcomes

    def request(self, requests: Iterable[BuildRequest]) -> list[PendingBuild]:
        """Reads the sources now, and queues the builds that the store lacks.

        It never waits. Equal requests get the same `PendingBuild`, unless that has
        ended in an error.
        """
        queued_before = len(self._queue)
        builds = []
        for request in requests:
            build = self._builds.get(request)
            if build is None or isinstance(build.outcome, Exception):
                build = PendingBuild(*request)
                build.outcome = attempt(self._start, build)
                self._builds[request] = build
            builds.append(build)
        if len(self._queue) > queued_before:
            self._sort_newest(len(self._queue) - queued_before)
            self._update_status()
        return builds

    def request_anew(
        self,
        source: Source,
        read_policy: ReadPolicy,
        settings: BuildSettings = _USUAL_SETTINGS,
    ) -> PendingBuild:
        """Like `request`, for a source that may have been edited since an earlier one.

        The build is the caller's alone, who may cancel it.
        """
        build = PendingBuild(source, read_policy, settings)
        build.outcome = attempt(self._start, build)
        if build.outcome is None:
            self._update_status()
        return build

    def cancel(self, build: PendingBuild) -> None:
        """Gives up a build. Its compiler ends, unless another build waits for it."""
        for compilation in list(self._compilations.values()):
            waiting = compilation.waiting
            waiting[:] = [pair for pair in waiting if pair[0] is not build]
            if not waiting:
                del self._compilations[compilation.identity]
                self._queue = deque(
                    queued for queued in self._queue if queued is not compilation
                )
                self._executor.cancel(compilation)

    def dispatch(self) -> None:
        """Submits queued jobs for as long as the executor has room. It never waits."""
        while self._artifact_queue and self._executor.has_room():
            key = self._artifact_queue.popleft()
            self._executor.submit(
                self.missing_artifacts[key], partial(self._on_precompiled, key)
            )
        while self._queue and self._executor.has_room():
            compilation = self._queue.popleft()
            job = self._with_shortcut(compilation)
            log.debug("build: %s is built as %s", compilation.path, job.key)
            on_done = partial(self._on_compiled, compilation)
            self._executor.submit(job, on_done, owner=compilation)

    def cancel_all(self) -> None:
        """Drops the queued jobs, and ignores the results of those that are running."""
        self._queue.clear()
        self._compilations.clear()
        self._artifact_queue.clear()
        self._artifact_uses.clear()
        self._builds = {
            request: build
            for request, build in self._builds.items()
            if build.outcome is not None
        }

    def _start(self, build: PendingBuild) -> Program | BuildFailure | None:
        """Returns a source's outcome, or None if it must be compiled first."""
        source = build.source
        try:
            if runs_as_it_is(source, self._languages):
                command = source.command or (source.path,)
                return host_program(command, self._languages, build.read_policy)
            plan = make_plan(source, self._languages, build.read_policy)
            self._check_class_path(plan)
        except UsageError as error:
            return BuildFailure(str(error), unavailable=True)
        if not build.settings.checks_syntax:
            plan = plan._replace(recipe=plan.recipe._replace(build=()))
        return self._find_or_queue(build, plan)

    def _check_class_path(self, plan: BuildPlan) -> None:
        has_class_path = not _CLASS_PATH_OPTIONS.isdisjoint(plan.recipe.run)
        if has_class_path and ":" in self._store.root:
            raise UsageError(
                "a class path cannot hold the ':' in the cache's path, "
                f"{self._store.root}; set JUDGE_CACHE to another folder"
            )

    def _find_or_queue(self, build: PendingBuild, plan: BuildPlan) -> Program | None:
        """Returns the plan's program if the store has it, or else queues its job."""
        found = self._look_up(plan, build.read_policy)
        if isinstance(found, Program):
            return found
        build.attempts += 1
        if build.attempts > _MAX_ATTEMPTS:
            path = files.display_path(build.source.path)
            raise JudgeError(f"the files that {path} is built from keep changing")
        identity = (found.key, build.settings.time_limit_s)
        if identity not in self._compilations:
            self._compilations[identity] = self._new_compilation(build, plan, found)
            self._queue.append(self._compilations[identity])
        self._compilations[identity].waiting.append((build, plan))
        return None

    def _look_up(
        self, plan: BuildPlan, read_policy: ReadPolicy
    ) -> Program | _CacheMiss:
        """Finds a build of the plan whose dependencies have not changed since.

        A stale entry stays, since running judges may use it. The key of the next entry
        to try is made from the stale one's key and the dependencies as they are now.
        """
        key = _first_key(plan, read_policy)
        current: tuple[FileStamp, ...] = ()
        while True:
            entry = self._store.find(key)
            if not entry:
                return _CacheMiss(key, current)
            recorded = dependencies.read_manifest(entry)
            current = tuple(dependencies.stamp_of(old.path) for old in recorded)
            changed = [
                old.path
                for old, new in zip(recorded, current, strict=True)
                if old != new
            ]
            if not changed:
                program_key = key_of(plan.recipe, recorded, plan.program.key)
                return _program_in_entry(plan.program, entry, program_key)
            log.debug("build: %s is stale, since %s has changed", key, changed[0])
            key = key_of(key, current)

    def _new_compilation(
        self, build: PendingBuild, plan: BuildPlan, miss: _CacheMiss
    ) -> _Compilation:
        read_policy = build.read_policy
        job = self._make_job(plan, read_policy, miss)
        job = job._replace(time_limit_s=build.settings.time_limit_s)
        shortcut = CompilerShortcut()
        if not kernel.is_disabled("build-shortcuts"):
            shortcut = shortcut_for(plan, read_policy.for_jury)
        artifact_key = ""
        if shortcut.artifact:
            artifact_key = self._seek_artifact(shortcut.artifact.plan, read_policy)
        if artifact_key in self.missing_artifacts:
            self._artifact_uses[artifact_key] += 1
            if self._artifact_uses[artifact_key] == BUILDS_WORTH_PRECOMPILING:
                self._artifact_queue.append(artifact_key)
        return _Compilation(
            job=job,
            shortcut=shortcut,
            artifact_key=artifact_key,
            path=build.source.path,
            source_bytes=sum(map(len, plan.snapshot.files.values())),
            waiting=[],
        )

    def _seek_artifact(self, plan: BuildPlan, read_policy: ReadPolicy) -> str:
        """Files a precompiled artifact as ready or as missing, and returns its key.

        It is filed as neither if it cannot be had.
        """
        key = _first_key(plan, read_policy)
        if key in self._artifact_folders or key in self.missing_artifacts:
            return key
        found = self._look_up(plan, read_policy)
        if isinstance(found, Program):
            self._artifact_folders[key] = found.argv[0]
        elif (
            self._store.read_note(found.key) != UNBUILDABLE
            and pruning.limit_bytes() >= _MIN_STORE_BYTES_FOR_ARTIFACTS
        ):
            job = self._make_job(plan, read_policy, found)
            self.missing_artifacts[key] = PrecompileJob(job)
        return key

    def _make_job(
        self, plan: BuildPlan, read_policy: ReadPolicy, miss: _CacheMiss
    ) -> BuildJob:
        for data in plan.snapshot.files.values():
            self._store.add_blob(data)
        shared_cache = ""
        if plan.recipe.cache:
            shared_cache = self._store.shared_folder(plan.recipe.cache)
        access = None
        if plan.recipe.build:
            access = self._access_of_compiler(plan, read_policy)
        return BuildJob(
            recipe=plan.recipe,
            key=miss.key,
            store=self._store,
            access=access,
            outside_files=plan.outside,
            known_dependencies=miss.known_dependencies,
            shared_cache=shared_cache,
        )

    def _access_of_compiler(
        self, plan: BuildPlan, read_policy: ReadPolicy
    ) -> Access | None:
        recipe = plan.recipe
        tools = (*recipe.build[:1], *recipe.version[:1], *plan.tools)
        needs = _CompilerNeeds(
            tools=tuple(tool for tool in tools if ENTRY not in tool),
            arguments=" ".join(literal_arguments(recipe)),
            named_paths=named_paths(recipe),
            outside_files=plan.outside,
            read_policy=read_policy,
        )
        if needs not in self._compiler_access:
            extensions = languages.extensions(self._languages)
            self._compiler_access[needs] = _work_out_access(needs, extensions)
        return self._compiler_access[needs]

    def _sort_newest(self, count: int) -> None:
        """Puts long builds first, and last those that an artifact may yet speed up."""

        def priority(compilation: _Compilation) -> tuple[bool, int]:
            lacks_artifact = compilation.artifact_key in self.missing_artifacts
            return lacks_artifact, -compilation.source_bytes

        newest = [self._queue.pop() for _ in range(count)]
        newest.reverse()  # so that equal ones keep the order of their requests
        self._queue.extend(sorted(newest, key=priority))

    def _with_shortcut(self, compilation: _Compilation) -> BuildJob:
        """Returns the job to run, which uses a precompiled artifact if it is ready."""
        job = compilation.job._replace(shortcut_flags=compilation.shortcut.flags)
        artifact = compilation.shortcut.artifact
        folder = self._artifact_folders.get(compilation.artifact_key)
        if not artifact or not folder:
            return job
        artifact_flags = [flag.replace(ARTIFACT, folder) for flag in artifact.flags]
        access = job.access
        if access:
            access = access._replace(own=(*access.own, folder))
        return job._replace(
            shortcut_flags=(*job.shortcut_flags, *artifact_flags),
            artifact_folder=folder,
            access=access,
        )

    def _on_compiled(
        self,
        compilation: _Compilation,
        result: BuildFailure | UsageError | JudgeError | None,
    ) -> None:
        if self._compilations.get(compilation.identity) is not compilation:
            return  # it was cancelled
        del self._compilations[compilation.identity]
        for build, plan in compilation.waiting:
            if result is None:
                # If a file that the compiler read has changed, it is queued again.
                build.outcome = attempt(self._find_or_queue, build, plan)
            elif isinstance(result, BuildFailure):
                build.outcome = explain_failure(result, plan, build.read_policy)
            else:
                build.outcome = result
        self._update_status()

    def _on_precompiled(self, key: str, _result: object) -> None:
        if key not in self._artifact_uses or key not in self.missing_artifacts:
            return  # it was cancelled
        job = self.missing_artifacts.pop(key)
        del self._artifact_uses[key]
        folder = self._store.find(job.build.key)
        if folder:
            self._artifact_folders[key] = folder

    def _update_status(self) -> None:
        first_few = islice(self._compilations.values(), _NAMES_IN_STATUS)
        names = [os.path.basename(compilation.path) for compilation in first_few]
        line = f"building {', '.join(names)}".rstrip()
        if len(self._compilations) > len(names):
            line += f" and {len(self._compilations) - len(names)} more"
        self._show_status(line)


def _first_key(plan: BuildPlan, read_policy: ReadPolicy) -> str:
    """Returns the key of a plan's first build.

    It covers whatever decides whether the compiler is denied a file, so that a build is
    never found under rules that might have failed it.
    """
    if not read_policy.confined or not plan.recipe.build:
        return key_of(plan.recipe, None)
    hidden = []
    if read_policy.private:
        readable = [*SYSTEM_FOLDERS, *map(os.path.realpath, named_paths(plan.recipe))]
        hidden = [
            path for path in read_policy.private if files.is_within_any(path, readable)
        ]
    return key_of(plan.recipe, (read_policy.allowed, plan.outside, hidden))


def _work_out_access(needs: _CompilerNeeds, extensions: Strings) -> Access | None:
    footprint = Footprint(extensions, needs.read_policy)
    for tool in needs.tools:
        footprint.add_toolchain(tool)
    footprint.add_commands_in(needs.arguments)
    for path in needs.named_paths:
        if os.path.isdir(path):
            footprint.add_tree(path)
        else:
            footprint.add_own(path)
    for path in needs.outside_files:
        footprint.add_own(path)
    access = needs.read_policy.access(footprint.access)
    # The home folder is hidden, unless the user's own flags name it.
    home = os.path.realpath(os.path.expanduser("~"))
    if access and home in map(os.path.realpath, needs.named_paths):
        hidden = tuple(path for path in access.hidden if path != home)
        return access._replace(hidden=hidden)
    return access


def _program_in_entry(program: Program, entry: str, key: str) -> Program:
    """Puts the real folder of a build in place of ENTRY."""

    def fill(paths: Iterable[str]) -> Strings:
        return tuple(path.replace(ENTRY, entry) for path in paths)

    def fill_pairs(pairs: StringPairs) -> StringPairs:
        return tuple((name, path.replace(ENTRY, entry)) for name, path in pairs)

    assert program.access
    return program._replace(
        argv=fill(program.argv),
        key=key,
        python_files=fill(program.python_files),
        access=program.access._replace(own=fill(program.access.own)),
        files=fill_pairs(program.files),
        links=fill_pairs(program.links),
        origin=SnapshotOrigin(*fill(program.origin)),
    )

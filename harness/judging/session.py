"""What one command shares from start to end: the cache, the workers, the workspace and the builds."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from harness import files
from harness.build.builder import Builder
from harness.build.read_policy import ReadPolicy
from harness.errors import JudgeError, UsageError, describe_os_error
from harness.formats import packages
from harness.formats import packages as foreign
from harness.formats.workspace.config import Workspace, bundle_folder, open_workspace
from harness.judging.jury import (
    jury_access,
    jury_variables,
    passed_variables,
    refuse_links_to_private_files,
)
from harness.judging.options import Options, Progress, require_secret_cases
from harness.judging.worker_pool import WorkerPool
from harness.model.problem import PackageOrigin, Problem, Submission, WorkspaceOrigin
from harness.model.programs import (
    Access,
    BuildFailure,
    Language,
    Program,
    Source,
    Words,
)
from harness.model.results import CaseResult, Protections
from harness.process.protections import require_protected_files
from harness.store import pruning
from harness.store.digests import key_of
from harness.store.store import Store, default_location

if TYPE_CHECKING:
    from harness.judging.orders import Cluster


class Session:
    """Owns the lifetimes of the store, the builder and the workers."""

    def __init__(
        self,
        options: Options,
        progress: Progress | None = None,
        worker_pool: WorkerPool | None = None,
    ) -> None:
        for path in options.allow_read:
            if not os.path.exists(path):
                raise UsageError(f"--allow-read {path}: no such file or folder")
        self.passed_variables = passed_variables(options.pass_env)
        self._store_limit = pruning.limit_bytes()
        self.options = options
        self.progress = progress or Progress()
        self.interrupted = False
        # Results from inferring a time limit, by problem, submission and case. They last only for this command.
        self.timed: dict[tuple[str, Submission], dict[str, CaseResult]] = {}
        self.cluster: Cluster | None = None  # where solutions are judged, if not here
        self._worker_pool = worker_pool or WorkerPool(options)
        self.folder, self.executor = (
            self._worker_pool.folder,
            self._worker_pool.executor,
        )
        self.confined = self._worker_pool.confined
        self._allowed = tuple(map(os.path.realpath, options.allow_read))
        self._private: Words = ()
        self._problem_files: tuple[Words, ...] = ()
        self._needs_workspace = True

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, error: object, *_: object) -> None:
        self._worker_pool.close()
        if (
            self.options.leaves_aids
            and "_builder" in vars(self)
            and not (error or self.interrupted)
        ):
            self._leave_aids()
        if "store" in vars(self):
            with closing(self.store), suppress(OSError):
                pruning.keep_within(self.store.root, self._store_limit)

    def _leave_aids(self) -> None:
        if (jobs := list(self._builder.aids_wanted.values())) and not files.is_within(
            self.store.root, self.folder
        ):
            from harness.judging import background

            background.start(jobs)

    @cached_property
    def store(self) -> Store:
        try:
            return Store.open(default_location())
        except OSError as error:
            self.progress.note(
                f"the cache cannot be written ({describe_os_error(error)}), so nothing is kept from this run; "
                "set JUDGE_CACHE to another folder"
            )
            return Store.open(f"{self.folder}/cache")

    @cached_property
    def workspace(self) -> Workspace:
        return open_workspace(self.options.config, self.store)

    @cached_property
    def languages(self) -> tuple[Language, ...]:
        try:
            return self.workspace.languages
        except UsageError as error:
            # A package or a loose file needs no workspace, and the config.yaml above it may be some other tool's.
            if self.options.config or self._needs_workspace:
                raise
            self.progress.note(f"using the bundled languages, because of {error}")
            return open_workspace(bundle_folder(), self.store).languages

    @property
    def protections(self) -> Protections:
        return (
            self.cluster and self.cluster.protections
        ) or self._worker_pool.protections

    def require_protected_files(self, command: str) -> None:
        """A cluster's workers are asked for their own protections."""
        if self.options.sandbox and self.options.cluster in ("", "local"):
            require_protected_files(command)

    def problems(self, names: Iterable[str]) -> list[Problem]:
        return [
            self.problem(name)
            for name in dict.fromkeys(names) or self.workspace.problems
        ]

    def problem(self, name: str) -> Problem:
        self.progress.if_slow(f"reading {name}")
        if packages.detect(name):
            if packages.may_have_jury(name):
                self._worker_pool.expect_jury(packages.may_have_python_jury(name))
            refuse_links_to_private_files(name, self.read_policy())
            problem = require_secret_cases(
                packages.load_package(name, self.store, self._run_script), self.options
            )
        elif (
            manifest := os.path.isdir(name)
            and not self.knows_problem(name)
            and foreign.manifest_of(name)
        ):
            raise foreign.refusal(manifest)
        elif "/" in name and name not in self.workspace.problems:
            raise UsageError(
                f"{name}: {'not a problem package' if os.path.exists(name) else 'no such package'}"
            )
        else:
            from harness.formats.workspace.load import load_problem

            problem = load_problem(
                self.workspace, self.workspace.resolve(name), self.store
            )
        self.progress.clear()
        return self.adopt(problem)

    def _run_script(self, source: Source) -> bytes:
        from harness.judging.tools import run_script

        self._needs_workspace = False
        return run_script(self, source)

    def holds_samples(self, name: str) -> bool:
        """Whether it is a folder or a zip of loose samples, and no package or problem of the workspace."""
        if packages.detect(name):
            root = packages.locate(name, self.store).root
            return not (packages.detect(root) or os.path.isdir(f"{root}/data"))
        return os.path.isdir(name) and (
            "/" in name or name in (".", "..") or not self.knows_problem(name)
        )

    def knows_problem(self, name: str) -> bool:
        with suppress(UsageError):
            return bool(self.workspace.resolve(name))
        return False

    def adopt(self, problem: Problem) -> Problem:
        """Hides a loaded problem's files from solutions, and gives it the limits that the user asks for."""
        self._needs_workspace = isinstance(problem.origin, WorkspaceOrigin)
        self.hide(problem.private)
        if isinstance(problem.origin, WorkspaceOrigin):
            self.open_to_jury((self.workspace.folder, *problem.private))
        elif isinstance(problem.origin, PackageOrigin):
            root = packages.locate(problem.origin.path, self.store).root
            self.open_to_jury((root, *problem.private))
        return self.with_limits(problem)

    def with_limits(self, problem: Problem) -> Problem:
        time_s, memory_mb = self.options.time_limit, self.options.memory_limit
        limits = problem.limits
        if self.options.debug:
            limits = limits.relaxed()
        limits = limits._replace(
            time_s=time_s or limits.time_s, memory_mb=memory_mb or limits.memory_mb
        )
        return problem._replace(
            limits=limits, inference=None if time_s else problem.inference
        )

    def build(
        self, solutions: Iterable[Source], jury: Iterable[Source] = ()
    ) -> list[Program | BuildFailure]:
        """The solutions' programs. The jury's are built beside them, for `jury_program` to hand out."""
        orders = [(source, self.read_policy()) for source in solutions]
        beside = [(source, self.read_policy(for_jury=True)) for source in jury]
        return self._builder.build([*orders, *beside])[: len(orders)]

    @contextmanager
    def passing_builder(self) -> Iterator[Builder]:
        """For programs that are needed only within the block. After it they take no memory, and may be pruned."""
        self._worker_pool.warm_up()
        with closing(Store.open(self.store.root)) as store:
            yield Builder(store, self.executor, self.languages, self.progress.status)
            with suppress(OSError):
                pruning.keep_within(store.root, self._store_limit)

    def try_jury_programs(
        self, sources: Iterable[Source]
    ) -> list[Program | BuildFailure]:
        return self._builder.build(
            (source, self.read_policy(for_jury=True)) for source in sources
        )

    def jury_program(self, source: Source, reads: Words = ()) -> Program:
        """`reads` are files and folders that it may read beyond its problem."""
        (built,) = self.try_jury_programs([source])
        if isinstance(built, BuildFailure):
            raise JudgeError(
                f"the jury's program {files.shown(source.path)} cannot be built:\n{built.message}"
            )
        return built._replace(
            key=key_of(built.key, self.passed_variables, self._allowed),
            access=jury_access(built, source, self.read_policy(for_jury=True), reads),
            env=jury_variables(built, self.passed_variables),
        )

    def as_solution(self, program: Program) -> Program:
        return program._replace(
            access=self.read_policy().access(program.access or Access()),
            script=(),
            live=(),
        )

    def hide(self, paths: Iterable[str]) -> None:
        """Keeps these from every solution and build from now on."""
        self._private = tuple(
            dict.fromkeys((*self._private, *map(os.path.realpath, paths)))
        )

    def open_to_jury(self, paths: Iterable[str]) -> None:
        """These are one problem's files. A jury program that lies among them may read them all."""
        real = tuple(map(os.path.realpath, paths))
        self._problem_files = tuple(dict.fromkeys((*self._problem_files, real)))

    def read_policy(self, for_jury: bool = False) -> ReadPolicy:
        return ReadPolicy(
            confined=self.confined,
            for_jury=for_jury,
            allowed=self._allowed,
            private=() if for_jury else self._private,
            internal=(self.store.root, self.folder),
            problems=self._problem_files,
        )

    @cached_property
    def _builder(self) -> Builder:
        self._worker_pool.warm_up()
        return Builder(self.store, self.executor, self.languages, self.progress.status)

"""What one command shares from start to end: the cache, the workers, the workspace and the builds."""

import os
import tempfile
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from functools import cached_property
from typing import NamedTuple

from harness import files
from harness.build.builder import Builder
from harness.build.gather import KIT
from harness.build.permit import Permit
from harness.errors import JudgeError, UsageError, describe_os_error
from harness.formats import kattis
from harness.formats.workspace.config import Workspace, bundle_folder, open_workspace
from harness.formats.workspace.load import load_problem
from harness.judging.options import Options, Progress
from harness.model.problem import Problem
from harness.model.programs import Access, BuildFailure, Language, Program, Source, Words
from harness.model.results import Protections
from harness.process import protections
from harness.process.watch.cores import available_cores
from harness.process.watch.worker import Worker
from harness.store import pruning
from harness.store.store import Store, default_location
from harness.workers.executor import Executor
from harness.workers.local import LocalExecutor


class Session:
    """Owns the lifetimes of the store, the builder and the executor."""

    def __init__(self, options: Options, progress: Progress | None = None) -> None:
        for path in options.allow_read:
            if not os.path.exists(path):
                raise UsageError(f"--allow-read {path}: no such file or folder")
        self._store_limit = pruning.limit_bytes()
        self.options = options
        self.progress = progress or Progress()
        self.interrupted = False
        self.folder = os.path.realpath(tempfile.mkdtemp(prefix="judge-"))
        self.executor: Executor = LocalExecutor(options.jobs or available_cores(), self.folder)
        self._probe: Callable[[], Protections] | None = None
        self._allowed = tuple(map(os.path.realpath, options.allow_read))
        self._private: Words = ()
        self._opened_package = False

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self.executor.close()
        try:
            if "store" in vars(self):
                with closing(self.store), suppress(OSError):
                    pruning.keep_within(self.store.root, self._store_limit)
        finally:
            files.remove_folder(self.folder)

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
            # A package needs no workspace, and the config.yaml above it may be some other tool's.
            if self.options.config or not self._opened_package:
                raise
            self.progress.note(f"using the bundled languages, because of {error}")
            return open_workspace(bundle_folder(), self.store).languages

    def warm_up(self, workers: int) -> None:
        """Starts workers, and the probe of the protections, while the caller is still loading."""
        self.executor.warm_up(workers)
        self._probe = self._probe or self.executor.start(_ProbeJob(self.options.sandbox))

    @property
    def protections(self) -> Protections:
        self.warm_up(1)
        assert self._probe
        return self._probe()

    @cached_property
    def confined(self) -> bool:
        return self.options.sandbox and protections.can_confine()

    def problems(self, names: Iterable[str]) -> list[Problem]:
        return [self.problem(name) for name in dict.fromkeys(names) or self.workspace.problems]

    def problem(self, name: str) -> Problem:
        if kattis.detect(name):
            from harness.formats.kattis.load import load_package

            self._opened_package = True
            problem = load_package(name, self.store)
        elif "/" in name and name not in self.workspace.problems:
            raise UsageError(f"{name}: {'not a problem package' if os.path.exists(name) else 'no such package'}")
        else:
            problem = load_problem(self.workspace, self.workspace.resolve(name), self.store)
        self.hide(problem.private)
        return self.with_limits(problem)

    def with_limits(self, problem: Problem) -> Problem:
        time_s, memory_mb = self.options.time_limit, self.options.memory_limit
        limits = problem.limits
        limits = limits._replace(time_s=time_s or limits.time_s, memory_mb=memory_mb or limits.memory_mb)
        return problem._replace(limits=limits, inference=None if time_s else problem.inference)

    def build(self, solutions: Iterable[Source], jury: Iterable[Source] = ()) -> list[Program | BuildFailure]:
        """The solutions' programs. The jury's are built beside them, for `jury_program` to hand out."""
        orders = [(source, self._permit()) for source in solutions]
        return self._builder.build([*orders, *((source, self._permit(for_jury=True)) for source in jury)])[
            : len(orders)
        ]

    def try_jury_programs(self, sources: Iterable[Source]) -> list[Program | BuildFailure]:
        return self._builder.build((source, self._permit(for_jury=True)) for source in sources)

    def jury_program(self, source: Source) -> Program:
        (built,) = self.try_jury_programs([source])
        if isinstance(built, BuildFailure):
            raise JudgeError(f"the jury's program {files.shown(source.path)} cannot be built:\n{built.message}")
        names_tmp = bool(built.access and built.access.names_tmp)
        return built._replace(
            access=Access(trees=("/",), names_tmp=names_tmp) if self.confined else None,
            # A launcher whose every look at a file is redirected could not load modules ahead.
            script=() if names_tmp else built.script,
            env=(*built.env, f"PYTHONPATH={self._python_path}"),
        )

    def as_solution(self, program: Program) -> Program:
        return program._replace(access=self._permit().access(program.access or Access()), script=(), live=())

    def hide(self, paths: Iterable[str]) -> None:
        """Keeps these from every solution and build from now on."""
        self._private = tuple(dict.fromkeys((*self._private, *map(os.path.realpath, paths))))

    def _permit(self, for_jury: bool = False) -> Permit:
        return Permit(
            confined=self.confined,
            for_jury=for_jury,
            allowed=self._allowed,
            private=() if for_jury else self._private,
            internal=(self.store.root, self.folder),
        )

    @cached_property
    def _builder(self) -> Builder:
        self.warm_up(1)
        return Builder(self.store, self.executor, self.languages, self.progress.status)

    @cached_property
    def _python_path(self) -> str:
        """Any Python finds the kit there, and nothing else of the judge's own environment."""
        os.makedirs(package := f"{self.folder}/kit/harness")
        files.write(f"{package}/__init__.py", b"")
        os.symlink(KIT, f"{package}/kit.py")
        return ":".join(filter(None, (os.path.dirname(package), os.environ.get("PYTHONPATH"))))


class _ProbeJob(NamedTuple):
    sandbox: bool

    def run(self, worker: Worker) -> Protections:
        found = protections.probe(worker, self.sandbox).items()
        return Protections(tuple(name for name, lack in found if not lack), tuple(item for item in found if item[1]))

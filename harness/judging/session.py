"""What one command shares from start to end: the cache, the workers, the workspace and the builds."""

import os
import tempfile
from collections.abc import Iterable
from contextlib import closing, suppress
from functools import cached_property

from harness import files
from harness.errors import JudgeError, UsageError, describe_os_error
from harness.formats import kattis
from harness.formats.workspace.config import Workspace, bundle_folder, open_workspace
from harness.formats.workspace.load import load_problem
from harness.judging.options import Options, Progress
from harness.model.problem import Problem
from harness.model.programs import Access, Language, Program, Source
from harness.model.results import Protections
from harness.process import protections
from harness.process.cores import available_cores
from harness.process.pool import Pool
from harness.programs.access import for_solution
from harness.programs.build import BuildFailure, BuildJob
from harness.programs.plan import Plan, make_plan
from harness.store import pruning
from harness.store.store import Store, default_location


class Session:
    def __init__(self, options: Options, progress: Progress | None = None) -> None:
        for path in options.allow_read:
            if not os.path.exists(path):
                raise UsageError(f"--allow-read {path}: no such file or folder")
        self._store_limit = pruning.limit_bytes()
        self.options = options
        self.progress = progress or Progress()
        self.interrupted = False
        self.folder = os.path.realpath(tempfile.mkdtemp(prefix="judge-"))
        self.pool = Pool(options.jobs or available_cores(), self.folder)
        self._built: dict[Source, Program | BuildFailure] = {}
        self._opened_package = False

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self.pool.close()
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

    @cached_property
    def protections(self) -> Protections:
        found = protections.survey(self.options.sandbox).items()
        return Protections(tuple(name for name, lack in found if not lack), tuple(item for item in found if item[1]))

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
        return self.with_limits(problem)

    def with_limits(self, problem: Problem) -> Problem:
        time_s, memory_mb = self.options.time_limit, self.options.memory_limit
        limits = problem.limits
        limits = limits._replace(time_s=time_s or limits.time_s, memory_mb=memory_mb or limits.memory_mb)
        return problem._replace(limits=limits, inference=None if time_s else problem.inference)

    def build(self, sources: Iterable[Source]) -> list[Program | BuildFailure]:
        sources = list(sources)
        languages = self.languages
        plans: dict[Source, Plan] = {}
        for source in (source for source in sources if source not in self._built):
            try:
                plans[source] = make_plan(source, languages, self.store)
            except UsageError as reason:
                self._built[source] = BuildFailure(str(reason), unavailable=True)
        needed = {p.program.key: p for p in plans.values() if p.needs_build and not self.store.find(p.program.key)}
        failures = {}
        for key, failure in self.pool.stream((key, BuildJob(plan, self.store)) for key, plan in needed.items()):
            failures[key] = failure
            self.progress.status(f"building {len(failures)}/{len(needed)}")
        self._built |= {source: failures.get(plan.program.key) or plan.program for source, plan in plans.items()}
        return [self._built[source] for source in sources]

    def jury_program(self, source: Source) -> Program:
        (built,) = self.build([source])
        if isinstance(built, BuildFailure):
            raise JudgeError(f"the jury's program {files.shown(source.path)} cannot be built:\n{built.message}")
        return built._replace(access=Access(), links=())

    def as_solution(self, program: Program, problem: Problem) -> Program:
        hidden = (*problem.private, self.store.root, self.folder)
        allowed = tuple(map(os.path.abspath, self.options.allow_read))
        return program._replace(access=for_solution(program.access, hidden, allowed), script=())

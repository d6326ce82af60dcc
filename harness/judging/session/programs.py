"""Builds a command's programs, each with the rights of its side: solution or jury."""

from collections.abc import Iterable

from harness import files
from harness.build.builder import Builder
from harness.errors import JudgeError
from harness.judging.jury import jury_access, jury_variables
from harness.judging.options import Progress
from harness.judging.session.cache import Cache
from harness.judging.session.config import Configuration
from harness.judging.session.read_rules import ReadRules
from harness.judging.worker_pool import WorkerPool
from harness.model.programs import Access, BuildFailure, Program, Source, Strings
from harness.store.digests import key_of
from harness.store.store import Store


class ProgramBuilder:
    """Turns sources into programs. Each source is built once in a command."""

    def __init__(
        self,
        *,
        cache: Cache,
        config: Configuration,
        read_rules: ReadRules,
        workers: WorkerPool,
        progress: Progress,
        passed_variables: Strings,
    ) -> None:
        self.passed_variables = passed_variables  # for jury programs, as NAME=VALUE
        self._cache = cache
        self._config = config
        self._read_rules = read_rules
        self._workers = workers
        self._progress = progress
        self._builder: Builder | None = None
        self._status = ""

    @property
    def builder(self) -> Builder:
        """The builder whose programs stay in the store until the command ends."""
        if self._builder is None:
            self._builder = self.new_builder(self._cache.store)
        return self._builder

    def new_builder(self, store: Store) -> Builder:
        """A builder whose programs stay only for as long as `store` is open."""
        self._workers.warm_up()
        return Builder(
            store, self._workers.executor, self._config.languages, self._set_status
        )

    def show_status(self) -> None:
        """Says again what is being built, after other work has had the status line."""
        self._progress.status(self._status)

    def _set_status(self, text: str) -> None:
        self._status = text
        self._progress.status(text)

    def build(
        self, solutions: Iterable[Source], jury: Iterable[Source] = ()
    ) -> list[Program | BuildFailure]:
        """Builds solutions, and returns their programs.

        The sources in `jury` are built at the same time, for `jury_program` to return.
        """
        solution_policy = self._read_rules.policy()
        jury_policy = self._read_rules.policy(for_jury=True)
        solution_builds = [(source, solution_policy) for source in solutions]
        jury_builds = [(source, jury_policy) for source in jury]
        built = self.builder.build([*solution_builds, *jury_builds])
        return built[: len(solution_builds)]

    def as_solution(self, program: Program) -> Program:
        """The program, set to run in a solution's sandbox."""
        access = self._read_rules.policy().access(program.access or Access())
        return program._replace(access=access, python_files=(), live_files=())

    def try_jury_programs(
        self, sources: Iterable[Source]
    ) -> list[Program | BuildFailure]:
        """Builds jury programs in parallel, and returns failures without raising."""
        policy = self._read_rules.policy(for_jury=True)
        return self.builder.build([(source, policy) for source in sources])

    def jury_program(self, source: Source, reads: Strings = ()) -> Program:
        """Builds a jury program, ready to run, or raises JudgeError.

        `reads` are files and folders that it may read beyond its problem.
        """
        (built,) = self.try_jury_programs([source])
        if isinstance(built, BuildFailure):
            raise JudgeError(
                f"the jury's program {files.display_path(source.path)} cannot "
                "be built:\n"
                f"{built.message}"
            )
        policy = self._read_rules.policy(for_jury=True).for_source(source)
        passed = self.passed_variables
        if source.owner_folder:  # a stranger's program gets no more than a solution
            passed = ()
            # A warm fork would find other jury programs' code in its memory.
            built = built._replace(python_files=())
        return built._replace(
            key=key_of(built.key, passed, self._read_rules.allowed),
            access=jury_access(built, source, policy, reads),
            env=jury_variables(built, passed),
        )

    def precompile_in_background(self) -> None:
        """Starts building what would have sped up this command's builds."""
        if self._builder is None or not self._builder.missing_artifacts:
            return
        if files.is_within(self._cache.store.root, self._workers.folder):
            return  # a temporary store would keep nothing for the next command
        # `subprocess` is slow to import, and a warm run never comes here.
        from harness.judging.session import background  # noqa: PLC0415

        background.start(list(self._builder.missing_artifacts.values()))

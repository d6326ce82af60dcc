"""What one command shares from start to end.

A `Session` only holds these parts, and closes them:

    workers      the worker processes, and their temporary folder
    cache        the store of builds and cases
    config       the workspace and the languages
    read_rules   which files solutions and jury programs may read
    programs     builds solutions and jury programs
    loader       loads problems

`background` precompiles headers for the next command.
"""

from harness.judging.backend import Backend
from harness.judging.jury import passed_variables
from harness.judging.options import Options, Progress
from harness.judging.session.cache import Cache
from harness.judging.session.config import Configuration, find_python
from harness.judging.session.loader import ProblemLoader
from harness.judging.session.programs import ProgramBuilder
from harness.judging.session.read_rules import ReadRules, allowed_paths
from harness.judging.worker_pool import WorkerPool
from harness.model.problem import Submission
from harness.model.programs import Language
from harness.model.results import CaseResult, Protections
from harness.process.protections import require_protected_files
from harness.store import pruning
from harness.store.store import Store


class Session:
    """The options, workers, cache and builds of one command. A context manager."""

    def __init__(
        self,
        options: Options,
        progress: Progress | None = None,
        worker_pool: WorkerPool | None = None,
        *,
        store: Store | None = None,
        languages: tuple[Language, ...] | None = None,
    ) -> None:
        """The last three replace what the session would otherwise open for itself."""
        # Bad settings are refused before there are workers to clean up.
        allowed = allowed_paths(options.allow_read)
        variables = passed_variables(options.pass_env)
        python = find_python(options.python)
        cache_limit = pruning.limit_bytes()

        self.options = options
        self.progress = progress or Progress()
        self.interrupted = False
        # Cases that have been judged already, as when a time limit was inferred. By
        # the problem's name and the submission, and then by case.
        self.earlier_results: dict[tuple[str, Submission], dict[str, CaseResult]] = {}
        # A cluster sets these: its way to judge, and what protected all of its runs.
        self.cluster: Backend | None = None
        self.cluster_protections: Protections | None = None

        self.workers = worker_pool or WorkerPool(options)
        self.executor = self.workers.executor
        self.folder = self.workers.folder
        self.confined = self.workers.confined
        self.cache = Cache(cache_limit, self.folder, self.progress, store)
        self.config = Configuration(
            options.config, self.cache, self.progress, languages, python
        )
        self.read_rules = ReadRules(allowed, self.confined, self.cache, self.folder)
        self.programs = ProgramBuilder(
            cache=self.cache,
            config=self.config,
            read_rules=self.read_rules,
            workers=self.workers,
            progress=self.progress,
            passed_variables=variables,
        )
        self.loader = ProblemLoader(
            options=options,
            cache=self.cache,
            config=self.config,
            read_rules=self.read_rules,
            programs=self.programs,
            executor=self.executor,
            progress=self.progress,
        )

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        self.workers.close()
        if self.options.precompiles_in_background and not (
            error_type or self.interrupted
        ):
            self.programs.precompile_in_background()
        self.cache.close()

    @property
    def store(self) -> Store:
        """The cache's store."""
        return self.cache.store

    @property
    def protections(self) -> Protections:
        """The sandbox's protections that were in force where the solutions ran."""
        return self.cluster_protections or self.workers.protections

    def require_protected_files(self, command: str) -> None:
        """Refuses a command if solutions could read the tests on this machine.

        A cluster's workers are asked for their own protections.
        """
        if self.options.sandbox and self.options.cluster in ("", "local"):
            require_protected_files(command)

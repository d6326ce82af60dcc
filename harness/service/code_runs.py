"""Runs a source once on an input, with no verdict. Each source is built only once."""

import os
from collections import OrderedDict
from collections.abc import Callable

from harness import files
from harness.build import languages
from harness.build.builder import BuildSettings
from harness.errors import JudgeError, UsageError
from harness.judging.schedule import JobSource
from harness.judging.session import Session
from harness.judging.solution_builds import HeldBuild, SolutionBuilds
from harness.model.facts import RunResult
from harness.model.limits import Limits, ResourceLimits
from harness.model.programs import BuildFailure, Language, Program, Strings
from harness.process.monitor.batch import run_batch
from harness.process.monitor.worker import Worker
from harness.process.spawn import Role, Spawn
from harness.records import NamedTuple
from harness.service.source_trials import SourceText

_SOURCES_KEPT = 128
_MAX_FETCHED_MB = 64


class BuildOrder(NamedTuple):
    """All that decides a build."""

    text: SourceText  # its files also lie in the working folder of each run
    time_s: float


class RunRequest(NamedTuple):
    """One run of a source."""

    build: BuildOrder
    stdin: bytes
    time_s: float
    memory_mb: int
    fetch: Strings  # the files to be read from its working folder afterwards


class FinishedRun(NamedTuple):
    """What a run has left."""

    run: RunResult
    stdout: bytes
    fetched: dict[str, bytes]


RunOutcome = FinishedRun | BuildFailure | UsageError | JudgeError


class KeptSource:
    """A source's folder and its build, which all the runs of that source share."""

    def __init__(
        self, session: Session, builds: SolutionBuilds, order: BuildOrder
    ) -> None:
        self.order = order
        self.users = 0
        self.folder = f"{session.folder}/solutions/{files.unique_name('')}"
        language = languages.named(order.text.language, session.config.languages)
        self.is_compiled = not _is_script(language)
        settings = BuildSettings(order.time_s, checks_syntax=self.is_compiled)
        try:
            source = order.text.write(self.folder, language)
            self.build: HeldBuild = builds.request(source, settings)
        except Exception:
            files.remove_folder(self.folder)
            raise

    def without_folder(self, message: str) -> str:
        """A message in which its files have only their names."""
        for folder in (self.folder, files.display_path(self.folder)):
            message = message.replace(f"{folder}/", "")
        return message

    def close(self) -> None:
        """Lets go of the build, and removes the folder."""
        self.build.release()
        files.remove_folder(self.folder)


class RecentSources:
    """Keeps the sources that are in use, and the last few that were."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._in_use: dict[BuildOrder, KeptSource] = {}
        self._unused: OrderedDict[BuildOrder, KeptSource] = OrderedDict()

    def acquire(self, order: BuildOrder, builds: SolutionBuilds) -> KeptSource:
        """Returns a source, and queues its build if it is new."""
        source = self._in_use.get(order) or self._unused.pop(order, None)
        if source is None:
            source = KeptSource(self._session, builds, order)
        self._in_use[order] = source
        source.users += 1
        return source

    def release(self, source: KeptSource) -> None:
        """Undoes `acquire`. A build that nobody waits for any more is cancelled."""
        source.users -= 1
        if source.users:
            return
        del self._in_use[source.order]
        if not isinstance(source.build.outcome, Program | BuildFailure):
            source.close()
            return
        self._unused[source.order] = source
        if len(self._unused) > _SOURCES_KEPT:
            _, oldest = self._unused.popitem(last=False)
            oldest.close()

    def close(self) -> None:
        """Lets go of all sources, once none is in use."""
        while self._unused:
            _, source = self._unused.popitem()
            source.close()


class CodeRun:
    """Takes one request from its build to its run. It is a `LocalWork`."""

    def __init__(
        self,
        session: Session,
        request: RunRequest,
        source: KeptSource,
        on_outcome: Callable[[RunOutcome], None],
    ) -> None:
        self.running = 0
        self._session = session
        self._request = request
        self._source = source
        self._on_outcome = on_outcome
        self._outcome: RunOutcome | None = None

    def advance(self) -> bool:
        """Reports the outcome if there is one, and returns whether there is."""
        built = self._source.build.outcome
        if isinstance(built, BuildFailure | Exception):
            self._outcome = built
        if self._outcome is None:
            return False
        self._on_outcome(self._outcome)
        return True

    def job_sources(self) -> list[JobSource]:
        """Its build, and then itself."""
        if self._source.build.outcome is None:
            return [self._source.build]
        return [self]

    def close(self) -> None:
        """Ends its program, if that is running."""
        self._session.executor.cancel(self)

    def send_job(self) -> bool:
        """Sends its one job, unless it has done so."""
        program = self._source.build.outcome
        if self.running or not isinstance(program, Program):
            return False
        self.running = 1
        job = _RunJob(self._spawn(program), self._request.stdin, self._request.fetch)
        self._session.executor.submit(job, self._on_job_done, owner=self)
        return True

    def _spawn(self, program: Program) -> Spawn:
        request = self._request
        solution = _with_assertions(self._session.programs.as_solution(program))
        limits = ResourceLimits(
            cpu_s=request.time_s,
            wall_s=request.time_s,
            memory_mb=request.memory_mb,
            output_mb=Limits().output_mb,
            stack_mb=request.memory_mb,
            strict=True,
        )
        provided = ""
        if request.build.text.files:
            provided = self._source.folder
        return Spawn(solution, limits, role=Role.SOLUTION, provided=provided)

    def _on_job_done(self, outcome: RunOutcome) -> None:
        self._outcome = outcome


class _RunJob(NamedTuple):
    """A worker's job of running a program once."""

    spawn: Spawn
    stdin: bytes
    fetch: Strings

    def run(self, worker: Worker) -> FinishedRun:
        input_path = f"{worker.folder}/input"
        files.write(input_path, self.stdin)
        run, output = run_batch(worker, self.spawn, input_path)
        folder = worker.scratch(Role.SOLUTION).path
        return FinishedRun(run, output.read(), _fetch(folder, self.fetch))


def _fetch(folder: str, names: Strings) -> dict[str, bytes]:
    """Reads what the program has left. A link must not lead the judge elsewhere."""
    fetched = {}
    room = _MAX_FETCHED_MB * files.MB
    for name in names:
        path = os.path.realpath(f"{folder}/{name}")
        if not files.is_within(path, folder) or not os.path.isfile(path):
            continue
        room -= os.path.getsize(path)
        if room < 0:
            raise UsageError(
                f"fetch_files: they hold more than the limit of {_MAX_FETCHED_MB} MB"
            )
        os.chmod(path, 0o600)
        fetched[name] = files.read(path)
    return fetched


def _is_script(language: Language) -> bool:
    """Whether its build command makes nothing that a run needs."""
    needs_output = any("{out}" in word for word in language.run)
    return languages.is_interpreted(language) and not needs_output


def _with_assertions(program: Program) -> Program:
    """Such programs often test themselves by `assert`, which a JVM passes over."""
    runtime, *arguments = program.argv
    if os.path.basename(runtime) != "java":
        return program
    return program._replace(argv=(runtime, "-ea", *arguments))

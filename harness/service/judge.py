"""A judge that stays up: takes jobs from any thread, and gives futures of lines."""

import json
import os
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import ExitStack, closing
from functools import partial

from harness import files
from harness.cluster.sessions import open_session
from harness.errors import JudgeError, MachineFault, UsageError, attempt
from harness.judging.backend import Judging, JudgingRequest
from harness.judging.collector import StopRule
from harness.judging.evidence import with_solution_path
from harness.judging.machine_faults import full_disk, machine_fault
from harness.judging.options import Options, Progress
from harness.judging.pipeline import Outcome
from harness.judging.session import Session
from harness.judging.worker_pool import WorkerPool
from harness.model.problem import Submission
from harness.model.programs import Source
from harness.model.results import ProblemResults, Protections
from harness.model.verdict import Verdict
from harness.process.protections import require_protected_files
from harness.records import NamedTuple
from harness.service import results
from harness.service.driver import Driver, QueuedRequest
from harness.service.jobs import (
    BatchRequest,
    GroupId,
    InlineProblem,
    JobId,
    JobProgram,
    read_group,
    read_id,
    read_job,
)
from harness.service.loading import JobLoader, LoadedProblem
from harness.service.results import Line
from harness.service.source_trials import SourceText, SourceTrials
from harness.workers.long_lived import LongLivedExecutor


class ClientRules(NamedTuple):
    """What the clients of a server may ask for."""

    served: Mapping[str, str]  # as in `JobLoader`
    max_time_s: float
    max_memory_mb: int

    def require_limits(self, time_s: float | None, memory_mb: int | None) -> None:
        """Raises UsageError if a program would get more than is allowed."""
        if time_s and time_s > self.max_time_s:
            raise UsageError(
                f"a time limit of {time_s:g} s is more than this server's "
                f"--max-time of {self.max_time_s:g} s"
            )
        if memory_mb and memory_mb > self.max_memory_mb:
            raise UsageError(
                f"a memory limit of {memory_mb} MB is more than this server's "
                f"--max-memory of {self.max_memory_mb} MB"
            )


class JudgeService:
    """Keeps its workers, problems and jury programs until it is closed.

    The caller may set up `session` until it calls `start`. Then only the driving thread
    touches that, and calls the methods of `progress`.
    """

    def __init__(
        self, options: Options, command: str, progress: Progress | None = None
    ) -> None:
        """Starts the workers. `command` is what a refusal calls the caller."""
        if options.sandbox and options.cluster in ("", "local"):
            require_protected_files(command)
        with ExitStack() as stack:
            pool = stack.enter_context(closing(WorkerPool(options, LongLivedExecutor)))
            assert isinstance(pool.executor, LongLivedExecutor)
            self.executor = pool.executor
            self.executor.warm_up(self.executor.size)
            pool.warm_up()
            self.session = stack.enter_context(open_session(options, progress, pool))
            self._own_protections = pool.protections
            self._resources = stack.pop_all()
        self.driver: Driver | None = None
        self._client_rules: ClientRules | None = None
        self._closing = threading.Lock()

    @property
    def protections(self) -> Protections:
        """Those that are in force where the solutions run."""
        return self.session.cluster_protections or self._own_protections

    def start(self, home: str, client_rules: ClientRules | None = None) -> Driver:
        """Starts the driving thread. A relative path is looked for in `home`."""
        session = self.session
        # A cluster's backend cannot be entered again while a call of it waits.
        side_tasks = None
        if not session.cluster:
            side_tasks = self.executor.side_tasks
        self.driver = Driver(session, side_tasks)
        self._client_rules = client_rules
        served = None
        trials = None
        if client_rules:
            served = client_rules.served
            trials = SourceTrials(session, self.driver)
            session.read_rules.for_clients = True
        loader = JobLoader(session, home, served)
        self._shared = _SharedByJobs(session, self.driver, loader, trials, {})
        return self.driver

    def submit(
        self,
        job: object,
        number: int | None = None,
        on_start: Callable[[], None] = lambda: None,
    ) -> Future[Line]:
        """Returns a future of a job's result line. A bad job gets an error line.

        `number` is its line, if any. `on_start` is called as it leaves the queue.
        """
        self._shared.driver.require_open()
        label = _JobLabel(None, read_group(job), number)
        try:
            label = label._replace(id=_optional_id(job))
            asked = self._read(job)
        except UsageError as error:
            refusal: Future[Line] = Future()
            refusal.set_result(label.line(error))
            return refusal
        return self._shared.driver.submit(_Job(self._shared, label, asked, on_start))

    def stop(self, cancel: bool = False) -> None:
        """Waits for the jobs that are left, or cancels them, and ends the thread."""
        if self.driver is None:
            return
        if cancel:
            self.driver.cancel_all()
        self.driver.close()

    def close(self, cancel: bool = False) -> None:
        """Stops, and ends the workers. An interrupt cancels the jobs that are left."""
        if self.driver and self.driver.is_in_fork:
            return
        try:
            self.stop(cancel)
        except KeyboardInterrupt:
            self.close(cancel=True)
            raise
        with self._closing:
            self._resources.close()

    def _read(self, job: object) -> BatchRequest:
        rules = self._client_rules
        asked = read_job(job, from_client=rules is not None)
        if rules and isinstance(asked.problem, InlineProblem):
            rules.require_limits(asked.problem.time_s, asked.problem.memory_mb)
        return asked


class _SharedByJobs(NamedTuple):
    """What the jobs of one judge have in common."""

    session: Session
    driver: Driver
    loader: JobLoader
    trials: SourceTrials | None  # for the sources of clients
    waiting_for_load: dict[str, list["_Job"]]  # by the name of the problem


class _JobLabel(NamedTuple):
    """What a job's line says of the job."""

    id: JobId | None
    group: GroupId | None
    number: int | None

    def line(self, outcome: Outcome) -> Line:
        """The job's line, with only JSON's own types in it."""
        line = results.line_of(self.id, self.number, outcome, self.group)
        plain: Line = json.loads(results.encoded(line))
        return plain


class _Job(QueuedRequest):
    """One job, from the queue to its line."""

    def __init__(
        self,
        shared: _SharedByJobs,
        label: _JobLabel,
        asked: BatchRequest,
        on_start: Callable[[], None],
    ) -> None:
        super().__init__()
        self._shared = shared
        self._label = label
        self._asked: BatchRequest | None = asked
        self._on_start = on_start
        self._problem: LoadedProblem | None = None  # whose files stay while it is held
        self._source: Source | None = None
        self._judging: Judging | None = None

    def start(self) -> None:
        assert self._asked
        problem = self._asked.problem
        if isinstance(problem, str) and not self._shared.loader.is_loaded(problem):
            self._wait_for_load(problem)
            return
        trials = self._shared.trials
        if trials and trials.holds_back(self, _source_texts(self._asked)):
            return
        self._on_start()
        request = attempt(self._judging_request, self._asked)
        if isinstance(request, Exception):
            self._finish(request)
        else:
            self._judging = self._shared.driver.judge(request, self._finish)

    def stop(self) -> None:
        if self._judging:
            self._shared.driver.cancel(self._judging)
        if self._source and self._source.owner_folder:
            files.remove_folder(self._source.owner_folder)
        # The caller may keep the future, which leads here, for much longer.
        self._asked = None
        self._problem = None
        self._source = None
        self._judging = None

    def answer_to(self, error: UsageError | JudgeError) -> Line:
        fault = _machine_fault_behind(self._shared.session, error)
        return self._label.line(MachineFault(fault) if fault else error)

    def _wait_for_load(self, name: str) -> None:
        """Loading may run programs, as to find a time limit."""
        shared = self._shared
        if name in shared.waiting_for_load:
            shared.waiting_for_load[name].append(self)
        else:
            shared.waiting_for_load[name] = [self]
            shared.driver.run_aside(partial(_load_for_waiting_jobs, shared, name))

    def _judging_request(self, asked: BatchRequest) -> JudgingRequest:
        loader = self._shared.loader
        self._problem = loader.problem(asked.problem)
        problem = self._problem.problem
        self._source = loader.solution(asked.solution, problem)
        return JudgingRequest(
            problem=problem,
            tests=problem.tests,
            submission=Submission(os.path.basename(self._source.path), self._source),
            stop_rule=StopRule(fail_fast=self._shared.session.options.fail_fast),
        )

    def _finish(self, outcome: Outcome) -> None:
        if self._source and self._source.owner_folder:
            outcome = _without_path(outcome)
        fault = _machine_fault_behind(self._shared.session, outcome)
        if fault:
            outcome = MachineFault(fault)
        self._shared.driver.answer(self, self._label.line(outcome))


def _load_for_waiting_jobs(shared: _SharedByJobs, name: str) -> None:
    waiting = shared.waiting_for_load[name]
    try:
        shared.loader.problem(name)
    except Exception as error:
        for job in waiting:
            shared.driver.fail(job, error)
    else:
        shared.driver.put_back(waiting)
    finally:
        del shared.waiting_for_load[name]


def _source_texts(asked: BatchRequest) -> list[SourceText]:
    programs: list[JobProgram | None] = [asked.solution]
    if isinstance(asked.problem, InlineProblem):
        programs += [asked.problem.checker, asked.problem.interactor]
    return [
        SourceText(program.language, program.text) for program in programs if program
    ]


def _optional_id(job: object) -> JobId | None:
    if isinstance(job, Mapping) and job.get("id") is None:
        return None
    return read_id(job)


def _machine_fault_behind(session: Session, outcome: Outcome) -> str:
    """The fault of this machine that caused a bad outcome, or "".

    A cluster's workers look for their own in the same way.
    """
    if isinstance(outcome, MachineFault):
        return str(outcome)
    if isinstance(outcome, Exception) or not outcome.submission_results:
        return full_disk(session)
    (result,) = outcome.submission_results
    if result.jury_failure:
        return machine_fault(session, [case for _, case in result.cases])
    if result.verdict in (Verdict.CE, Verdict.JE):
        return full_disk(session)
    return ""


def _without_path(outcome: Outcome) -> Outcome:
    """For a solution that came as text, whose file was only a temporary one."""
    if not isinstance(outcome, ProblemResults):
        return outcome
    renamed = [with_solution_path(result, "") for result in outcome.submission_results]
    return outcome._replace(submission_results=tuple(renamed))

"""Judges judgings on a cluster: cuts each into tasks, and gathers their results."""

import math
import os
from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence

from distributed import Client

from harness import files
from harness.cluster.blobs import BlobSender
from harness.cluster.bundle import BundleBuilder, ProblemBundle, bundle_problem
from harness.cluster.connection import LOCAL
from harness.cluster.delivery import Outcome, TaskAnswer
from harness.cluster.dispatch import Dispatcher
from harness.cluster.messages import ClusterTask, TaskDeclined, TaskDone, TaskFailed
from harness.cluster.registry import ClusterWorker
from harness.errors import JudgeError, MachineFault, UsageError, as_judge_error, attempt
from harness.judging.backend import Judging, JudgingRequest, RecentProblems
from harness.judging.collector import ResultCollector
from harness.judging.session import Session
from harness.model.problem import Problem, Submission
from harness.model.programs import BuildFailure, Strings
from harness.model.results import Protections
from harness.model.test_set import TestSet
from harness.text import clip, plural

_FEWEST_RUNS_PER_TASK = 8
_TASKS_PER_CORE = 2  # more tasks than cores even out those that take different times
_CONFINEMENT = ("files", "network", "signals")
_LONGEST_REASON = 300


class ClusterBackend:
    """The `Backend` of a session that has --cluster."""

    def __init__(self, session: Session, client: Client) -> None:
        self._session = session
        self._required_protections = _required_protections(session)
        self._dispatcher: Dispatcher[_RemoteJudging] = Dispatcher(
            client, session.progress, session.options.sandbox
        )
        self._bundles = RecentProblems(
            lambda problem, tests: attempt(bundle_problem, session, problem, tests)
        )
        self._queued: deque[Judging] = deque()  # until the cluster has room
        self._active: dict[Judging, _RemoteJudging] = {}
        self._judged: Counter[str] = Counter()  # of each problem's current batch

    def close(self) -> None:
        """Cancels all tasks."""
        self._dispatcher.close()

    @property
    def has_room(self) -> bool:
        """Whether another judging would help to keep the workers busy."""
        return not self._queued and self._dispatcher.has_room

    def build_ahead(
        self, problem: Problem, tests: TestSet, submissions: Sequence[Submission]
    ) -> dict[Submission, BuildFailure]:
        """Builds nothing, since each worker builds for itself."""
        return {}

    def start(self, judging: Judging) -> None:
        """Sends a judging's tasks, or queues it if the cluster is full."""
        self._queued.append(judging)
        self._start_queued()

    def cancel(self, judging: Judging) -> None:
        """Withdraws a judging's tasks, which ends the programs that they run."""
        if judging in self._active:
            self._dispatcher.cancel(self._active.pop(judging))
        elif judging in self._queued:
            self._queued.remove(judging)

    def wait(self, readable: Sequence[int], timeout: float | None) -> None:
        """Waits for a task to end, and acts on its outcome."""
        for remote, outcome in self._dispatcher.collect(readable, timeout):
            self._record(remote, outcome)
            if remote.is_settled:
                self._finish(remote)
            elif not self._dispatcher.has_tasks_of(remote):
                self._send_tasks(remote)
        self._start_queued()

    def _start_queued(self) -> None:
        while self._queued and self._dispatcher.has_room:
            self._begin(self._queued.popleft())

    def _begin(self, judging: Judging) -> None:
        bundle = self._bundles.for_request(judging.request)
        if isinstance(bundle, Exception):
            judging.fail(bundle, by_problem=True)
            return
        judging.problem = bundle.problem
        self._show_progress(judging.request)
        try:
            remote = _RemoteJudging(
                self._session, judging, bundle, self._required_protections
            )
        except UsageError as reason:
            judging.build_failure = BuildFailure(str(reason), unavailable=True)
            judging.finish()
        except OSError as error:
            judging.fail(as_judge_error(error))
        else:
            self._active[judging] = remote
            self._send_tasks(remote)

    def _send_tasks(self, remote: "_RemoteJudging") -> None:
        batch_size = remote.judging.request.batch_size
        most_tasks = 1  # in a stream of unknown length, others keep the cores busy
        if batch_size:
            tasks_in_all = _TASKS_PER_CORE * self._dispatcher.slots
            most_tasks = math.ceil(tasks_in_all / batch_size)
        for task in remote.tasks(most_tasks):
            self._dispatcher.send(remote, task, remote.senders, remote.barred)

    def _record(self, remote: "_RemoteJudging", outcome: Outcome) -> None:
        judging = remote.judging
        match outcome:
            case TaskDeclined(reason=reason):
                judging.build_failure = BuildFailure(reason, unavailable=True)
            case TaskFailed(message=message, by_machine=True):
                judging.error = MachineFault(message)
            case TaskFailed(message=message):
                judging.error = JudgeError(message)
            case TaskAnswer(worker, done):
                self._note_protections(done.protections)
                remote.add_results(worker.name, done, self._session.folder)
                if done.failure:
                    self._confirm_build_failure(remote, done.failure, worker)

    def _confirm_build_failure(
        self, remote: "_RemoteJudging", failure: BuildFailure, worker: ClusterWorker
    ) -> None:
        """Builds here what failed to build on a worker.

        What builds here is no compile error. What does not is best explained here,
        where all its files are.
        """
        judging = remote.judging
        source = judging.request.submission.source
        outcome = attempt(self._session.programs.build, [source])
        if isinstance(outcome, UsageError):
            judging.error = JudgeError(str(outcome))
            return
        if isinstance(outcome, JudgeError):
            judging.error = outcome
            return
        (built,) = outcome
        if not isinstance(built, BuildFailure):
            reason = clip(failure.message, _LONGEST_REASON)
            remote.barred[worker] = f"it builds here, but not there: {reason}"
        elif built.unavailable:
            judging.build_failure = failure
        else:
            judging.build_failure = built

    def _note_protections(self, in_force: Protections) -> None:
        """The session reports those that every worker had."""
        earlier = self._session.cluster_protections or in_force
        lacking = dict(earlier.inactive) | dict(in_force.inactive)
        active = tuple(name for name in earlier.active if name not in lacking)
        self._session.cluster_protections = Protections(active, tuple(lacking.items()))

    def _finish(self, remote: "_RemoteJudging") -> None:
        request = remote.judging.request
        self.cancel(remote.judging)
        remote.judging.finish()
        if request.batch_size:
            self._judged[request.problem.name] += 1
            self._show_progress(request)
            if self._judged[request.problem.name] >= request.batch_size:
                del self._judged[request.problem.name]

    def _show_progress(self, request: JudgingRequest) -> None:
        cores = plural(self._dispatcher.slots, "core")
        status = f"judging on {cores}"
        if request.batch_size:
            name = request.problem.name
            judged = f"{self._judged[name]}/{request.batch_size}"
            status = f"{name}: judged {judged} on {cores}"
        self._session.progress.status(status)


class _RemoteJudging:
    """One judging, from its first task to its last answer."""

    def __init__(
        self,
        session: Session,
        judging: Judging,
        bundle: ProblemBundle,
        protections: Strings,
    ) -> None:
        """Packs the solution. Raises UsageError if no machine could build it."""
        self.judging = judging
        self.barred: dict[
            ClusterWorker, str
        ] = {}  # those that cannot build it, and why
        self._bundle = bundle
        self._results = dict(judging.earlier_results)

        source = judging.request.submission.source
        read_policy = session.read_rules.policy()
        solution = BundleBuilder(session.config.languages, read_policy)
        solution.add(source)
        self.senders = (bundle.sender, BlobSender(solution.blobs))
        self._task = ClusterTask(
            problem_digest=bundle.digest,
            source=source,
            files=solution.file_bundle,
            reads=solution.reads,
            cases=None,
            stop_rule=judging.stop_rule,
            begun={},
            private=(*read_policy.private, *read_policy.internal),
            needs=(*bundle.needs, *solution.needs),
            protections=protections,
        )

    @property
    def is_settled(self) -> bool:
        """Whether it needs no more tasks."""
        judging = self.judging
        if judging.build_failure or judging.error:
            return True
        return judging.collector is not None and judging.collector.finished

    def tasks(self, most: int) -> Iterator[ClusterTask]:
        """Cuts the cases that still lack a result into at most this many tasks."""
        cases = self._count_results()
        if not cases:
            yield self._task_for(cases)  # it must still be seen to build
            return
        runs = len(cases) * self.judging.stop_rule.runs_left(None)
        count = max(1, min(most, runs // _FEWEST_RUNS_PER_TASK))
        length = math.ceil(len(cases) / count)
        for start in range(0, len(cases), length):
            yield self._task_for(cases[start : start + length])

    def add_results(self, worker: str, done: TaskDone, folder: str) -> None:
        """Counts a task's results. Files for --keep are written below `folder`."""
        self.judging.worker = worker
        for name, result in done.results.items():
            kept = ""
            if name in done.kept:
                kept = _write_kept_files(done.kept[name], folder)
            self._results[name] = result._replace(worker=worker, kept_folder=kept)
        self._count_results()

    def _task_for(self, cases: Sequence[str]) -> ClusterTask:
        enclosed: list[bytes] = []
        for sender in self.senders:
            enclosed += sender.enclosure()
        begun = {name: self._results[name] for name in cases if name in self._results}
        task = self._task._replace(enclosed=tuple(enclosed), begun=begun)
        if len(cases) == len(self._bundle.tests.cases):
            return task
        return task._replace(cases=frozenset(cases))

    def _count_results(self) -> list[str]:
        """Counts all results anew, and returns the cases that still need one.

        They are counted as if they had come in order, so that it changes nothing how
        the cases were cut into tasks.
        """
        stop_rule = self.judging.stop_rule
        # A task repeats its cases itself, and gives one result for each.
        collector = ResultCollector(stop_rule._replace(repeat=None), self._bundle.order)
        lacking = []
        for name in collector.cases_to_run():
            if not stop_rule.runs_left(self._results.get(name)):
                collector.add(name, self._results[name])
            else:
                lacking.append(name)
        self.judging.collector = collector
        return lacking


def _write_kept_files(contents: Mapping[str, bytes], parent: str) -> str:
    folder = files.unique_name(f"{parent}/kept-")
    os.mkdir(folder)
    for name, data in contents.items():
        files.write(f"{folder}/{name}", data)
    return folder


def _required_protections(session: Session) -> Strings:
    """All that a run here would have, and on other machines the confinement too."""
    required = list(session.workers.protections.active)
    if session.options.sandbox and session.options.cluster != LOCAL:
        required += _CONFINEMENT
    return tuple(dict.fromkeys(required))

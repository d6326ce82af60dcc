"""Does a task, inside a helper, by the same means as a local judge."""

import os
import pickle
import select
import signal
import socket
import tempfile
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, suppress
from functools import lru_cache
from typing import NamedTuple, NoReturn

from harness import files
from harness.build.builder import BUILDS_WORTH_AN_AID, Builder
from harness.build.plan import make_plan
from harness.cluster.messages import (
    BlobsMissing,
    ClusterTask,
    FileBundle,
    ProblemSetup,
    Reads,
    Reply,
    TaskDeclined,
    TaskDone,
    TaskFailed,
    UnpackedBundle,
)
from harness.cluster.needs import key_of_need
from harness.cluster.worker import CoreLocks
from harness.errors import (
    JudgeError,
    UsageError,
    WorkerLost,
    describe_os_error,
    is_machine_fault,
)
from harness.judging.evaluate import CaseFiles
from harness.judging.jury import BuiltJury
from harness.judging.jury_build import assemble
from harness.judging.options import Options
from harness.judging.schedule import ScheduledSubmission, deal
from harness.judging.session import Session
from harness.judging.stream import full_disk, machine_fault
from harness.judging.tally import CaseOrder, ResultCollector
from harness.judging.worker_pool import WorkerPool
from harness.model.problem import Submission
from harness.model.programs import SYSTEM_FOLDERS, BuildFailure, Program, Source
from harness.model.results import CaseResult
from harness.model.test_set import Case
from harness.process.launcher import messages
from harness.process.monitor.launcher_client import ENDING_SIGNALS
from harness.store import pruning
from harness.store.digests import digest, file_digest, key_of
from harness.store.store import Store, default_location

_PROBLEMS_HELD = 32


class _Cannot(Exception):
    def __init__(self, reply: BlobsMissing | TaskDeclined) -> None:
        self.reply = reply


class _Problem(NamedTuple):
    """A setup whose files are laid out here, and whose jury is built."""

    mirror: UnpackedBundle
    jury: BuiltJury
    cases: Mapping[str, Case]
    ready: Mapping[str, CaseFiles]
    schedule: CaseOrder


class _Share(ResultCollector):
    """Runs only a task's own cases. The submitter's tally weighs their results, so they are kept as they came."""

    def __init__(self, task: ClusterTask, schedule: CaseOrder) -> None:
        super().__init__(Submission("", task.source), task.stop_rule, schedule)
        self.as_given: dict[str, CaseResult] = {}
        self._own = task.cases

    def cases_to_run(self) -> Iterator[tuple[int, str]]:
        return (
            each
            for each in super().cases_to_run()
            if self._own is None or each[1] in self._own
        )

    def add(self, case: str, result: CaseResult) -> None:
        super().add(case, result)
        self.as_given[case] = result


class TaskRunner:
    """Holds the problems that it has met, so that each is laid out and built once."""

    def __init__(self, store: Store, worker_pool: WorkerPool, folder: str) -> None:
        """Solutions are laid out in `folder`. In the store, a permit would take them for the jury's."""
        self._store, self._worker_pool, self._folder = store, worker_pool, folder
        self._aids_missed: Counter[str] = Counter()
        self._setup = lru_cache(_PROBLEMS_HELD)(self._read_setup)
        self._problem = lru_cache(_PROBLEMS_HELD)(self._set_up)

    def perform(self, task: ClusterTask) -> Reply:
        try:
            self._require_fitness(task)
            for data in task.enclosed:
                self._store.add_blob(data)
            problem = self._problem(task.setup)
            self._require_blobs(_digests(task.parcel))
            return self._judge(task, problem)
        except _Cannot as cannot:
            return cannot.reply
        finally:
            os.chdir("/")
            files.empty_folder(self._folder)

    def _require_fitness(self, task: ClusterTask) -> None:
        for name, reason in self._worker_pool.protections.lacking:
            if name in task.protections:
                raise _Cannot(
                    TaskDeclined(
                        f"it lacks the protection '{name}' ({reason})", always=True
                    )
                )
        for need in task.needs:
            if reason := need.lack():
                raise _Cannot(TaskDeclined(reason, need=key_of_need(need)))

    def _require_blobs(self, digests: Iterable[str]) -> None:
        def is_whole(name: str) -> bool:
            return (
                os.path.isfile(path := self._store.blob(name))
                and file_digest(path) == name
            )

        if missing := tuple(
            name for name in dict.fromkeys(digests) if not is_whole(name)
        ):
            raise _Cannot(BlobsMissing(missing, self._store.root))

    def _read_setup(self, name: str) -> ProblemSetup:
        self._require_blobs([name])
        setup: ProblemSetup = pickle.loads(files.read(self._store.blob(name)))
        return setup

    def _set_up(self, name: str) -> _Problem:
        setup = self._setup(name)
        if not (entry := self._store.find(key := key_of("parcel", setup.parcel))):
            self._require_blobs(_digests(setup.parcel))
            entry = self._store.make(
                key, lambda folder: setup.parcel.write(self._store, f"{folder}/files")
            )
        mirror = UnpackedBundle(setup.parcel, f"{entry}/files")
        session, problem = self._session(setup, mirror), setup.problem
        session.read_rules.open_to_jury([mirror.root])
        _require_same_reads(session, mirror, setup.reads, for_jury=True)
        task_type = mirror.moved(problem.task_type)
        for built in session.programs.try_jury_programs(
            each.source for each in task_type.programs
        ):
            if isinstance(built, BuildFailure) and built.unavailable:
                raise _Cannot(TaskDeclined(mirror.restored(built.message)))
        return _Problem(
            mirror=mirror,
            jury=assemble(session, problem._replace(task_type=task_type)),
            cases={
                name: mirror.moved(case) for name, case in problem.tests.cases.items()
            },
            ready={name: mirror.moved(ready) for name, ready in setup.ready.items()},
            schedule=CaseOrder(problem.tests),
        )

    def _session(self, setup: ProblemSetup, mirror: UnpackedBundle) -> Session:
        """It borrows what it needs, and so is never closed. Messages and commands go by the submitter's folder."""
        os.chdir(mirror.cwd)
        allowed = (
            place
            for path in setup.options.allow_read
            for place in (path, mirror.path_of(path))
        )
        options = setup.options._replace(
            allow_read=tuple(filter(os.path.exists, allowed))
        )
        return Session(
            options,
            worker_pool=self._worker_pool,
            store=self._store,
            languages=setup.languages,
        )

    def _judge(self, task: ClusterTask, problem: _Problem) -> Reply:
        # A launcher keeps a sandbox for as long as its paths stay the same, so no path may stand for a second file.
        mirror = UnpackedBundle(task.parcel, files.unique_name(f"{self._folder}/"))
        task.parcel.write(self._store, mirror.root)
        session = self._session(self._setup(task.setup), mirror)
        session.read_rules.hide((*task.private, *map(mirror.path_of, task.private)))
        _require_same_reads(session, mirror, task.reads, for_jury=False)
        built = self._build(session, mirror.moved(task.source))
        if isinstance(built, BuildFailure) and (fault := full_disk(session)):
            return TaskFailed(fault, by_machine=True)
        if isinstance(built, BuildFailure) and built.unavailable:
            return TaskDeclined(mirror.restored(built.message).partition("\n")[0])
        try:
            results = (
                {}
                if isinstance(built, BuildFailure)
                else _run(session, task, problem, built)
            )
        except WorkerLost:
            raise
        except JudgeError as error:
            by_machine = is_machine_fault(error)
            return TaskFailed(
                str(error), by_machine=by_machine, may_be_the_solution=not by_machine
            )
        if fault := machine_fault(session, results.values()):
            return TaskFailed(fault, by_machine=True)
        failure = built if isinstance(built, BuildFailure) else None
        kept = {
            name: _taken(result.kept) for name, result in results.items() if result.kept
        }
        return problem.mirror.restored(
            mirror.restored(
                TaskDone(
                    failure=failure,
                    results=results,
                    protections=session.protections,
                    kept={},
                )
            )
        )._replace(kept=kept)

    def _build(self, session: Session, source: Source) -> Program | BuildFailure:
        """Sources come one at a time, so whether an aid would repay its making shows only over several tasks."""
        builder = Builder(
            self._store,
            session.executor,
            session.config.languages,
            session.progress.status,
        )
        (built,) = builder.build([(source, session.read_rules.policy())])
        self._aids_missed.update(builder.aids_wanted.keys())
        session.executor.map(
            job
            for key, job in builder.aids_wanted.items()
            if self._aids_missed[key] >= BUILDS_WORTH_AN_AID
        )
        return built


def _run(
    session: Session, task: ClusterTask, problem: _Problem, program: Program
) -> dict[str, CaseResult]:
    tally = _Share(task, problem.schedule)
    entrant = ScheduledSubmission(
        None,
        tally,
        (problem.jury, session.programs.as_solution(program)),
        problem.cases,
        problem.ready,
    )
    for _ in deal(session.executor, [entrant], lambda _: None):
        pass
    return tally.as_given


def _require_same_reads(
    session: Session, mirror: UnpackedBundle, reads: Reads, for_jury: bool
) -> None:
    """Otherwise a header or a module that is not found here would be charged to the program."""
    for source, wanted in reads.items():
        plan = make_plan(
            mirror.moved(source),
            session.config.languages,
            session.read_rules.policy(for_jury),
        )
        found = {digest([part.data]) for part in plan.parts}
        for path in (path for path, name in wanted.items() if name not in found):
            raise _Cannot(
                TaskDeclined(
                    f"it does not have the same {path}, which is found by an absolute path"
                )
            )


def _digests(parcel: FileBundle) -> Iterator[str]:
    return (entry.digest for entry in parcel.tree.entries)


def _taken(folder: str) -> dict[str, bytes]:
    found = {os.path.basename(path): files.read(path) for path in files.listing(folder)}
    files.remove_folder(folder)
    return found


# The process that does a Dask worker's tasks, one at a time. It ends when its socket closes, or when it is idle.


def serve(descriptor: int, sandbox: bool, idle_s: float) -> None:
    channel = socket.socket(fileno=descriptor)
    channel.set_inheritable(False)
    with suppress(EOFError, ConnectionError), ExitStack() as stack:
        worker_pool = stack.enter_context(
            closing(WorkerPool(Options(jobs=1, sandbox=sandbox)))
        )
        worker_pool.warm_up()
        _end_with_host()
        try:
            performer, seats = (
                _open(stack, worker_pool),
                CoreLocks(worker_pool.executor),
            )
        except (OSError, UsageError) as error:
            messages.receive(channel)
            messages.send(
                channel,
                pickle.dumps(
                    TaskDeclined(f"it cannot judge: {_said(error)}", always=True)
                ),
            )
            return
        stack.callback(_ignore_signals)
        while select.select([channel], [], [], idle_s)[0]:
            task = pickle.loads(messages.receive(channel)[0])
            try:
                reply = _attempt(performer, seats, task)
            except WorkerLost:
                return  # it can judge no more; its host reports that it died, and starts another
            messages.send(channel, pickle.dumps(reply))


def _open(stack: ExitStack, worker_pool: WorkerPool) -> TaskRunner:
    limit, store = pruning.limit_bytes(), Store.open(default_location())
    stack.callback(_prune, store.root, limit)
    stack.callback(store.close)
    stack.callback(
        files.remove_folder,
        folder := os.path.realpath(tempfile.mkdtemp(prefix="judge-")),
    )
    # Each helper lays its solution out there, and hides only its own folder.
    if worker_pool.confined and any(
        files.is_within(folder, each) for each in SYSTEM_FOLDERS
    ):
        raise UsageError(
            f"every program may read {os.path.dirname(folder)}; set TMPDIR to another folder"
        )
    return TaskRunner(store, worker_pool, folder)


def _prune(root: str, limit: int) -> None:
    with suppress(OSError):
        pruning.keep_within(root, limit)


def _attempt(performer: TaskRunner, seats: CoreLocks, task: ClusterTask) -> Reply:
    try:
        with seats.taken():
            return performer.perform(task)
    except UsageError as error:
        return TaskDeclined(str(error))
    except WorkerLost:
        raise
    except (JudgeError, OSError) as error:
        return TaskFailed(_said(error), by_machine=is_machine_fault(error))
    except Exception as error:
        return TaskFailed(f"internal error: {error!r}")


def _said(error: Exception) -> str:
    return describe_os_error(error) if isinstance(error, OSError) else str(error)


def _end_with_host() -> None:
    """Only the Dask worker holds the other end of standard input, which so closes however that worker ends."""

    def leave(*_: object) -> NoReturn:
        _ignore_signals()
        raise SystemExit

    def watch(main_thread: int) -> None:
        os.read(0, 1)
        signal.pthread_kill(main_thread, signal.SIGTERM)

    for number in ENDING_SIGNALS:
        signal.signal(number, leave)
    threading.Thread(target=watch, args=(threading.get_ident(),), daemon=True).start()
    signal.pthread_sigmask(signal.SIG_SETMASK, ())


def _ignore_signals() -> None:
    for number in ENDING_SIGNALS:
        signal.signal(number, signal.SIG_IGN)

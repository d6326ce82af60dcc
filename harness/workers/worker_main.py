"""The main function of a local worker process."""

import gc
import os
import pickle
import select
import signal
from contextlib import suppress
from typing import NoReturn

from harness import files, log
from harness.errors import JudgeError, UsageError, as_judge_error, describe_os_error
from harness.process.launcher import messages
from harness.process.monitor.cores import start_away_from
from harness.process.monitor.worker import Worker
from harness.process.spawn import Role
from harness.records import NamedTuple
from harness.workers.executor import Job
from harness.workers.parent import end_with_parent, ignore_ending_signals

_FOLDER_PREFIX = "worker-"


class WorkerSetup(NamedTuple):
    """What a worker starts with."""

    number: int  # below the pool's size
    serial: int  # unlike its number, it is not given to the worker that replaces it
    pool_folder: str  # it makes its own folder in there
    confined: bool
    jobs_per_core: float
    judge_core: int | None

    @property
    def folder(self) -> str:
        """The worker's own folder."""
        return f"{self.pool_folder}/{_FOLDER_PREFIX}{self.serial}"


class LogLine(NamedTuple):
    """A line for the judge's log, which a worker sends between its results."""

    text: str


class WorkerDied(NamedTuple):
    """A worker's last message."""

    cause: str


def run_spawned_worker() -> NoReturn:
    """Runs a worker that is a new Python, with the judge's socket as its input."""
    socket = messages.Socket(fileno=os.dup(0))
    try:
        greeting, (lifeline,) = messages.receive(socket)
    except EOFError:
        os._exit(0)
    run_worker(socket, lifeline, pickle.loads(greeting))


def run_worker(socket: messages.Socket, lifeline: int, setup: WorkerSetup) -> NoReturn:
    """Runs the jobs that come from the socket, until the judge hangs up or ends."""
    worker = None
    # A signal can raise SystemExit anywhere, once. The clean-up lies outside the inner
    # block, so that it runs even if that happens in the handler of another error.
    try:
        try:
            _detach_from_judge(keep=(socket.fileno(), lifeline))
            messages.make_room_for_descriptors()
            worker = Worker(
                setup.folder, setup.confined, setup.number, setup.jobs_per_core
            )
            worker.adopt_orphans()
            end_with_parent(lifeline)
            _serve(socket, worker, setup)
        except (Exception, SystemExit) as error:
            with suppress(OSError):
                _send(socket, WorkerDied(_describe_death(error)))
        finally:
            ignore_ending_signals()
    finally:
        try:
            _clean_up(worker, lifeline, setup.pool_folder)
        finally:
            os._exit(0)


def _serve(socket: messages.Socket, worker: Worker, setup: WorkerSetup) -> None:
    log.forward_to(
        lambda text: _send(socket, LogLine(f"worker {setup.number}: {text}"))
    )
    # No case can start until the judge has read the problem, so the launcher that boots
    # meanwhile must not take the judge's core.
    start_away_from(setup.judge_core, lambda: worker.launcher(Role.SOLUTION).pid)
    while True:
        payload, _ = messages.receive(socket)
        _send(socket, _run_job(pickle.loads(payload), worker))


def _send(socket: messages.Socket, message: object) -> None:
    messages.send(socket, pickle.dumps(message))


def _run_job(job: Job[object], worker: Worker) -> object:
    """Returns the job's result, or else its error."""
    try:
        return job.run(worker)
    except Exception as error:
        worker.end_all()
        if isinstance(error, UsageError | JudgeError):
            return error
        if isinstance(error, OSError):
            return as_judge_error(error)
        return JudgeError(f"internal error: {error!r}")


def _describe_death(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return "it was told to end"
    if isinstance(error, OSError):
        return describe_os_error(error)
    return repr(error)


def _detach_from_judge(keep: tuple[int, ...]) -> None:
    """Leaves the judge's terminal, and closes its descriptors except for these."""
    os.setsid()
    gc.freeze()
    gc.set_threshold(2000)
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    null_device = os.open(os.devnull, os.O_RDWR)
    for descriptor in {0, 1, 2} - {*keep, null_device}:
        os.dup2(null_device, descriptor)
    first_to_close = 3
    for kept in sorted(keep):
        os.closerange(first_to_close, kept)
        first_to_close = max(first_to_close, kept + 1)
    os.closerange(first_to_close, os.sysconf("SC_OPEN_MAX"))


def _clean_up(worker: Worker | None, lifeline: int, pool_folder: str) -> None:
    if worker:
        worker.end_all()
        files.remove_folder(worker.folder)
    judge_is_gone, _, _ = select.select([lifeline], [], [], 0)
    if judge_is_gone:
        # The last worker removes the pool's folder, since the judge no longer can.
        names = os.listdir(pool_folder)
        if not any(name.startswith(_FOLDER_PREFIX) for name in names):
            files.remove_folder(pool_folder)

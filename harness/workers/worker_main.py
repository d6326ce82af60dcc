"""What runs in a worker process of this machine."""

import gc
import os
import pickle
import select
import signal
from contextlib import suppress
from typing import NamedTuple, NoReturn

from harness import files, log
from harness.errors import JudgeError, UsageError, as_judge_error, describe_os_error
from harness.process.launcher import messages
from harness.process.monitor.cores import start_away_from
from harness.process.monitor.launcher_client import ENDING_SIGNALS
from harness.process.monitor.worker import Worker
from harness.process.spawn import Role
from harness.workers.executor import Job
from harness.workers.parent import end_with_parent


class Logged(NamedTuple):
    """A line for the judge's log, sent between results."""

    text: str


class Died(NamedTuple):
    """A worker's last message."""

    cause: str


def work(
    socket: messages.Socket,
    lifeline: int,
    folder: str,
    confined: bool,
    index: int,
    crowding: float,
    judges_core: int | None,
) -> NoReturn:
    worker = None
    try:
        try:
            _detach(keep=sorted((socket.fileno(), lifeline)))
            messages.make_room_for_descriptors()
            worker = Worker(f"{folder}/worker-{index}", confined, index, crowding)
            worker.adopt_orphans()
            end_with_parent(lifeline)
            log.forward_to(
                lambda text: messages.send(
                    socket, pickle.dumps(Logged(f"worker {index}: {text}"))
                )
            )
            # No case can start until the judge has read the problem, so it must not have to share its core.
            start_away_from(judges_core, lambda: worker.launcher(Role.SOLUTION).pid)
            while True:
                outcome = _attempt(pickle.loads(messages.receive(socket)[0]), worker)
                messages.send(socket, pickle.dumps(outcome))
        except (Exception, SystemExit) as error:
            cause = (
                describe_os_error(error) if isinstance(error, OSError) else repr(error)
            )
            with suppress(OSError):
                messages.send(
                    socket,
                    pickle.dumps(
                        Died(
                            "it was told to end"
                            if isinstance(error, SystemExit)
                            else cause
                        )
                    ),
                )
        finally:
            signal.pthread_sigmask(signal.SIG_BLOCK, ENDING_SIGNALS)
    finally:
        try:
            if worker:
                worker.end_all()
                files.remove_folder(worker.folder)
            if select.select([lifeline], [], [], 0)[0]:
                _tidy_for_dead_judge(folder)
        finally:
            os._exit(0)


def _tidy_for_dead_judge(folder: str) -> None:
    if not any(name.startswith("worker-") for name in os.listdir(folder)):
        files.remove_folder(folder)


def _detach(keep: list[int]) -> None:
    """Leaves the judge's terminal, and lets go of its descriptors."""
    os.setsid()
    gc.freeze()
    gc.set_threshold(2000)
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in {0, 1, 2} - {*keep, nothing}:
        os.dup2(nothing, descriptor)
    for low, high in zip([2, *keep], [*keep, os.sysconf("SC_OPEN_MAX")], strict=True):
        os.closerange(max(3, low + 1), high)


def _attempt(job: Job[object], worker: Worker) -> object:
    try:
        return job.run(worker)
    except Exception as error:
        worker.end_all()
        if isinstance(error, UsageError | JudgeError):
            return error
        if isinstance(error, OSError):
            return as_judge_error(error)
        return JudgeError(f"internal error: {error!r}")

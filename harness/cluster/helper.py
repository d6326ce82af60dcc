"""The process that does a Dask worker's tasks, one at a time."""

import os
import pickle
import select
import socket
import tempfile
from contextlib import ExitStack, closing, suppress

from harness import files
from harness.cluster.core_locks import CoreLocks
from harness.cluster.messages import ClusterTask, Reply, TaskDeclined, TaskFailed
from harness.cluster.task_runner import TaskRunner
from harness.errors import (
    JudgeError,
    UsageError,
    WorkerLost,
    describe_os_error,
    is_machine_fault,
)
from harness.judging.options import Options
from harness.judging.worker_pool import WorkerPool
from harness.model.programs import SYSTEM_FOLDERS
from harness.process.launcher import messages
from harness.store import pruning
from harness.store.store import Store, default_location
from harness.workers.parent import end_with_parent, ignore_ending_signals

_LIFELINE = 0  # only the Dask worker holds the other end of standard input


def serve(descriptor: int, sandbox: bool, idle_s: float) -> None:
    """Answers the tasks on a socket, until it closes or none comes for `idle_s`."""
    channel = socket.socket(fileno=descriptor)
    channel.set_inheritable(False)
    # After WorkerLost it can judge no more. The Dask worker reports that it died, and
    # starts another.
    with suppress(EOFError, ConnectionError, WorkerLost), ExitStack() as stack:
        worker_pool = WorkerPool(Options(jobs=1, sandbox=sandbox))
        stack.callback(worker_pool.close)
        worker_pool.warm_up()
        end_with_parent(_LIFELINE)
        try:
            runner = _open_runner(stack, worker_pool)
            core_locks = CoreLocks(worker_pool.executor)
        except (OSError, UsageError) as error:
            refusal = TaskDeclined(f"it cannot judge: {_describe(error)}", always=True)
            messages.receive(channel)
            messages.send(channel, pickle.dumps(refusal))
            return
        stack.callback(ignore_ending_signals)
        while select.select([channel], [], [], idle_s)[0]:
            task = pickle.loads(messages.receive(channel)[0])
            messages.send(channel, pickle.dumps(_reply_to(task, runner, core_locks)))


def _open_runner(stack: ExitStack, worker_pool: WorkerPool) -> TaskRunner:
    cache_limit = pruning.limit_bytes()
    store = Store.open(default_location())
    stack.callback(_prune, store.root, cache_limit)
    stack.enter_context(closing(store))
    folder = os.path.realpath(tempfile.mkdtemp(prefix="judge-"))
    stack.callback(files.remove_folder, folder)

    # Each helper lays its solution out there, and hides only its own folder.
    is_public = any(files.is_within(folder, public) for public in SYSTEM_FOLDERS)
    if worker_pool.confined and is_public:
        raise UsageError(
            f"every program may read {os.path.dirname(folder)}; "
            "set TMPDIR to another folder"
        )
    return TaskRunner(store, worker_pool, folder)


def _prune(root: str, limit: int) -> None:
    with suppress(OSError):
        pruning.keep_within(root, limit)


def _reply_to(task: ClusterTask, runner: TaskRunner, core_locks: CoreLocks) -> Reply:
    try:
        with core_locks.holding_core():
            return runner.run(task)
    except UsageError as error:
        return TaskDeclined(str(error))
    except WorkerLost:
        raise
    except (JudgeError, OSError) as error:
        return TaskFailed(_describe(error), by_machine=is_machine_fault(error))
    except Exception as error:
        return TaskFailed(f"internal error: {error!r}")


def _describe(error: Exception) -> str:
    if isinstance(error, OSError):
        return describe_os_error(error)
    return str(error)

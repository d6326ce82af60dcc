"""The process that does a Dask worker's tasks, one at a time. It ends when its socket closes, or when it is idle."""

import os
import pickle
import select
import signal
import socket
import tempfile
import threading
from contextlib import ExitStack, closing, suppress
from typing import NoReturn

from harness import files
from harness.cluster.performing import Performer
from harness.cluster.seats import Seats
from harness.cluster.tasks import Declined, Failed, Reply, Task
from harness.errors import JudgeError, UsageError, WorkerLost, describe_os_error, is_machine_fault
from harness.judging.options import Options
from harness.judging.workforce import Workforce
from harness.model.programs import SYSTEM_FOLDERS
from harness.process.launcher import wire
from harness.process.watch.boot import ENDING_SIGNALS
from harness.store import pruning
from harness.store.store import Store, default_location


def serve(descriptor: int, sandbox: bool, idle_s: float) -> None:
    channel = socket.socket(fileno=descriptor)
    channel.set_inheritable(False)
    with suppress(EOFError, ConnectionError), ExitStack() as stack:
        workforce = stack.enter_context(closing(Workforce(Options(jobs=1, sandbox=sandbox))))
        workforce.warm_up()
        _end_with_host()
        try:
            performer, seats = _open(stack, workforce), Seats(workforce.executor)
        except (OSError, UsageError) as error:
            wire.receive(channel)
            wire.send(channel, pickle.dumps(Declined(f"it cannot judge: {_said(error)}", always=True)))
            return
        stack.callback(_ignore_signals)
        while select.select([channel], [], [], idle_s)[0]:
            task = pickle.loads(wire.receive(channel)[0])
            try:
                reply = _attempt(performer, seats, task)
            except WorkerLost:
                return  # it can judge no more; its host reports that it died, and starts another
            wire.send(channel, pickle.dumps(reply))


def _open(stack: ExitStack, workforce: Workforce) -> Performer:
    limit, store = pruning.limit_bytes(), Store.open(default_location())
    stack.callback(_prune, store.root, limit)
    stack.callback(store.close)
    stack.callback(files.remove_folder, folder := os.path.realpath(tempfile.mkdtemp(prefix="judge-")))
    # Each helper lays its solution out there, and hides only its own folder.
    if workforce.confined and any(files.is_within(folder, each) for each in SYSTEM_FOLDERS):
        raise UsageError(f"every program may read {os.path.dirname(folder)}; set TMPDIR to another folder")
    return Performer(store, workforce, folder)


def _prune(root: str, limit: int) -> None:
    with suppress(OSError):
        pruning.keep_within(root, limit)


def _attempt(performer: Performer, seats: Seats, task: Task) -> Reply:
    try:
        with seats.taken():
            return performer.perform(task)
    except UsageError as error:
        return Declined(str(error))
    except WorkerLost:
        raise
    except (JudgeError, OSError) as error:
        return Failed(_said(error), by_machine=is_machine_fault(error))
    except Exception as error:
        return Failed(f"internal error: {error!r}")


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

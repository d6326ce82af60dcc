"""Connects to a Dask scheduler, or starts one inside this process."""

import logging
import os
import signal
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import dask.config
from distributed import Client, Scheduler, SpecCluster, Worker
from distributed.comm import inproc
from distributed.comm.core import CommClosedError
from distributed.utils import LoopRunner
from distributed.versions import VersionMismatchWarning

from harness.cluster import dask_worker
from harness.cluster.registry import version_mismatch
from harness.errors import UsageError

LOCAL = "local"
_CONNECT_S = 10
_LOOPBACK = "127.0.0.1"
# Dask gives each of these a handler.
_LOGGERS = ("distributed", "distributed.client", "tornado", "tornado.application")
_LOCAL_SETTINGS = {
    # Dask always serves HTTP. With no routes it has nothing to say there.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    # What only those pages would show takes time from the programs.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "10s",
}


@contextmanager
def connected(address: str, jobs: int) -> Iterator[Client]:
    """A client of the scheduler at `address`. A local one gets `jobs` threads."""
    with ExitStack() as stack:
        if not os.environ.get("JUDGE_DEBUG"):
            _silence_dask(stack)
        scheduler: SpecCluster | str = address
        # Dask's threads inherit this mask. Were they to take a signal, it would get
        # past a transaction's own mask.
        with _signals_blocked():
            thread = LoopRunner()
            thread.start()
            stack.callback(thread.stop)
            if address == LOCAL:
                scheduler = stack.enter_context(_local_cluster(jobs, thread))
        client = _connect(scheduler, address, thread)
        stack.callback(_close, client)
        _require_same_versions(client, address)
        yield client


def _silence_dask(stack: ExitStack) -> None:
    """Whatever goes wrong is handled, and said in the judge's own words."""
    warnings.simplefilter("ignore", VersionMismatchWarning)
    for logger in map(logging.getLogger, _LOGGERS):
        stack.callback(setattr, logger, "handlers", logger.handlers)
        logger.handlers = [logging.NullHandler()]


@contextmanager
def _signals_blocked() -> Iterator[None]:
    ending_signals = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, ending_signals)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


@contextmanager
def _local_cluster(jobs: int, thread: LoopRunner) -> Iterator[SpecCluster]:
    """A scheduler and a worker that talk within this process.

    A port would let any user of the machine run code.
    """
    # Otherwise Dask would look for the route to a public address.
    inproc.global_manager._ip = _LOOPBACK
    options = {
        "protocol": "inproc://",
        "dashboard": False,
        "dashboard_address": f"{_LOOPBACK}:0",
    }
    scheduler = {"cls": Scheduler, "options": options}
    worker = {
        "cls": Worker,
        "options": options | {"name": LOCAL, "nthreads": jobs, "memory_limit": 0},
    }
    with ExitStack() as stack:
        stack.callback(dask_worker.close_helpers)
        stack.enter_context(dask.config.set(_LOCAL_SETTINGS))
        yield stack.enter_context(
            SpecCluster(workers={LOCAL: worker}, scheduler=scheduler, loop=thread.loop)
        )


def _connect(
    scheduler: "SpecCluster | str", address: str, thread: LoopRunner
) -> Client:
    hint = "give an address such as tcp://HOST:8786, or 'local'"
    if address.startswith("tls://"):
        _require_certificate(address)
        hint = "check the certificate and key too"
    # Dask's own default is longer, so only the user's setting of it counts.
    timeout = dask.config.get(
        "distributed.comm.timeouts.connect", _CONNECT_S, config=dask.config.collect()
    )
    try:
        return Client(
            scheduler,
            loop=thread.loop,
            timeout=timeout,
            set_as_default=False,
            name="judge",
        )
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise UsageError(f"--cluster {address}: {_explain(error)}; {hint}") from None


def _require_certificate(address: str) -> None:
    for key in ("ca-file", "client.cert"):
        if not dask.config.get(f"distributed.comm.tls.{key}"):
            raise UsageError(
                f"--cluster {address}: Dask's configuration names no certificate "
                "in distributed.comm.tls"
            )


def _explain(error: Exception) -> str:
    """Puts Dask's failure to connect in plain words. Its errors have few types."""
    if "Timed out" in str(error) or isinstance(error, CommClosedError | TimeoutError):
        return "no Dask scheduler answers there"
    if "literal for int()" in str(error):
        return "its port is no number"
    return str(error.__cause__ or error)


def _require_same_versions(client: Client, address: str) -> None:
    """Raises UsageError unless the scheduler has the judge, and our Python and Dask.

    It runs none of the judge's code, so any release will do. But Dask has it import the
    function of every task.
    """
    try:
        _, *their_versions = client.run_on_scheduler(dask_worker.versions)
        our_release = dask_worker.versions()[0]
        reason = version_mismatch([our_release, *their_versions])
    except Exception as error:
        reason = f"it cannot import adversarial-judge ({error!r})"
    if reason:
        raise UsageError(
            f"--cluster {address}: the scheduler must have the same installation, "
            f"but {reason}"
        )


def _close(client: Client) -> None:
    with suppress(OSError):
        client.close(timeout=_CONNECT_S)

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

from harness.cluster import worker as hosting
from harness.cluster.roster import mismatch
from harness.errors import UsageError

LOCAL = "local"
_CONNECT_S = 10
_LOGGERS = (
    "distributed",
    "distributed.client",
    "tornado",
    "tornado.application",
)  # Dask gives each a handler
_LOOPBACK = "127.0.0.1"
# Dask always serves HTTP. With no routes it has nothing to say there.
_NO_PAGES: dict[str, object] = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}
# What only those pages would show takes time from the programs.
_NO_MONITORS = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "10s",
}


@contextmanager
def connected(address: str, jobs: int) -> Iterator[Client]:
    """`jobs` is the size of a local cluster."""
    with ExitStack() as stack:
        if not os.environ.get(
            "JUDGE_DEBUG"
        ):  # whatever goes wrong is handled, and said in the judge's own words
            warnings.simplefilter("ignore", VersionMismatchWarning)
            for logger in map(logging.getLogger, _LOGGERS):
                stack.callback(setattr, logger, "handlers", logger.handlers)
                logger.handlers = [logging.NullHandler()]
        # Dask's threads inherit this mask. Were they to take a signal, it would get past a transaction's own mask.
        with _signals_blocked():
            (thread := LoopRunner()).start()
            stack.callback(thread.stop)
            scheduler = (
                stack.enter_context(_local_cluster(jobs, thread))
                if address == LOCAL
                else address
            )
        client = _connect(scheduler, address, thread)
        stack.callback(_close, client)
        _require_same_versions(client, address)
        yield client


def _connect(
    scheduler: "SpecCluster | str", address: str, thread: LoopRunner
) -> Client:
    is_tls = address.startswith("tls://")
    if is_tls and not all(
        dask.config.get(f"distributed.comm.tls.{key}")
        for key in ("ca-file", "client.cert")
    ):
        raise UsageError(
            f"--cluster {address}: Dask's configuration names no certificate in distributed.comm.tls"
        )
    try:
        return Client(
            scheduler,
            loop=thread.loop,
            timeout=_CONNECT_S,
            set_as_default=False,
            name="judge",
        )
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        reason = _why_not(error)
        hint = (
            "check the certificate and key too"
            if is_tls
            else "give an address such as tcp://HOST:8786, or 'local'"
        )
        raise UsageError(f"--cluster {address}: {reason}; {hint}") from None


def _why_not(error: Exception) -> str:
    if "Timed out" in str(error) or isinstance(error, CommClosedError | TimeoutError):
        return "no Dask scheduler answers there"
    return (
        "its port is no number"
        if "literal for int()" in str(error)
        else str(error.__cause__ or error)
    )


def _require_same_versions(client: Client, address: str) -> None:
    """The scheduler runs none of the judge's code, but Dask has it import the function of every task."""
    try:
        reason = mismatch(
            (hosting.versions()[0], *client.run_on_scheduler(hosting.versions)[1:])
        )
    except Exception as error:
        reason = f"it cannot import adversarial-judge ({error!r})"
    if reason:
        raise UsageError(
            f"--cluster {address}: the scheduler must have the same installation, but {reason}"
        )


def _close(client: Client) -> None:
    with suppress(OSError):
        client.close(timeout=_CONNECT_S)


@contextmanager
def _local_cluster(jobs: int, thread: LoopRunner) -> Iterator[SpecCluster]:
    """Its parts talk within this process, since a port would let any user of the machine run code."""
    inproc.global_manager._ip = (
        _LOOPBACK  # or Dask would look for the route to a public address
    )
    common = {
        "protocol": "inproc://",
        "dashboard": False,
        "dashboard_address": f"{_LOOPBACK}:0",
    }
    worker = {
        "cls": Worker,
        "options": common | {"name": LOCAL, "nthreads": jobs, "memory_limit": 0},
    }
    with ExitStack() as stack:
        stack.callback(hosting.close_helpers)
        stack.enter_context(dask.config.set(_NO_PAGES | _NO_MONITORS))
        scheduler = {"cls": Scheduler, "options": common}
        yield stack.enter_context(
            SpecCluster(workers={LOCAL: worker}, scheduler=scheduler, loop=thread.loop)
        )


@contextmanager
def _signals_blocked() -> Iterator[None]:
    mask = signal.pthread_sigmask(
        signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
    )
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)

"""Opens the session of a command that takes --cluster, with no Dask unless it does.

A local session is opened here too, since `judging` may not import `cluster`.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from harness.errors import UsageError
from harness.judging.options import Options, Progress
from harness.judging.session import Session
from harness.judging.worker_pool import WorkerPool
from harness.process.monitor.cores import available_cores


@contextmanager
def open_session(
    options: Options,
    progress: Progress | None = None,
    worker_pool: WorkerPool | None = None,
) -> Iterator[Session]:
    """A session that judges on the cluster that the options name, or else here."""
    with Session(options, progress, worker_pool) as session:
        if options.cluster:
            with _connected_to_cluster(session):
                yield session
        else:
            yield session


@contextmanager
def _connected_to_cluster(session: Session) -> Iterator[None]:
    address = session.options.cluster
    jobs = session.options.jobs or available_cores()
    # Our own workers are forks, and so must be made before Dask has threads.
    session.executor.warm_up(jobs)
    session.progress.status(f"connecting to the cluster ({address})")
    try:
        # Dask is an extra.
        from harness.cluster.backend import ClusterBackend  # noqa: PLC0415
        from harness.cluster.connection import connected  # noqa: PLC0415
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        if package not in ("dask", "distributed"):
            raise
        raise UsageError(
            "--cluster needs Dask: pip install 'adversarial-judge[cluster]'"
        ) from None
    with (
        connected(address, jobs) as client,
        closing(ClusterBackend(session, client)) as cluster,
    ):
        session.cluster = cluster
        session.progress.status("connected to the cluster")
        try:
            yield
        finally:
            session.progress.if_slow("leaving the cluster")
    session.progress.clear()

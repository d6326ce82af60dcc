"""The workers of one command, their folder, and the protections that they give."""

import os
from collections.abc import Callable

import harness.judging.evaluate  # noqa: F401  # every worker inherits it
from harness import files
from harness.judging.options import Options
from harness.model.results import Protections
from harness.process import protections
from harness.process.monitor.cores import available_cores, worker_count
from harness.process.monitor.worker import Worker
from harness.records import NamedTuple
from harness.workers.executor import Executor
from harness.workers.local import LocalExecutor


class WorkerPool:
    """The local workers of one command.

    It needs no loader and no builder, so its workers can get ready while the judge is
    still reading the problem.
    """

    def __init__(
        self, options: Options, executor_type: type[LocalExecutor] = LocalExecutor
    ) -> None:
        self._options = options
        self.confined = options.sandbox and protections.can_confine()
        self.folder = _make_temporary_folder()
        self.executor: Executor = executor_type(
            worker_count(options.jobs), self.folder, self.confined
        )
        self._await_probe: Callable[[], Protections] | None = None
        self._is_closed = False

    def warm_up(self) -> None:
        """Starts the workers, and the probe of the protections."""
        if self._await_probe:
            return
        self.executor.warm_up(1 if self._options.cases else available_cores())
        self._await_probe = self.executor.start(_ProbeJob(self._options.sandbox))

    @property
    def protections(self) -> Protections:
        """Which protections are active. It waits for the probe."""
        self.warm_up()
        assert self._await_probe
        return self._await_probe()

    def close(self) -> None:
        """Ends the workers and removes their folder. It may be called again."""
        if not self._is_closed:
            self._is_closed = True
            self.executor.close()
            files.remove_folder(self.folder)


class _ProbeJob(NamedTuple):
    sandbox: bool

    def run(self, worker: Worker) -> Protections:
        reasons = protections.probe(worker, self.sandbox)
        return Protections(
            active=tuple(name for name, reason in reasons.items() if not reason),
            inactive=tuple(
                (name, reason) for name, reason in reasons.items() if reason
            ),
        )


def _make_temporary_folder() -> str:
    """Does what `tempfile.mkdtemp` does, without its slow import in the usual case."""
    parent = os.environ.get("TMPDIR") or os.environ.get("TEMP") or os.environ.get("TMP")
    folder = f"{parent or '/tmp'}/judge-{os.urandom(4).hex()}"
    try:
        os.mkdir(folder, 0o700)
    except OSError:
        import tempfile  # noqa: PLC0415  # it tries further places

        folder = tempfile.mkdtemp(prefix="judge-")
    return os.path.realpath(folder)

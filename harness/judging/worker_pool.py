"""The workers of one command, their folder, and what they can protect."""

import os
import tempfile
from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

import harness.judging.evaluate  # noqa: F401  # so that every worker is born with it
from harness import files
from harness.judging.options import Options
from harness.model.results import Protections
from harness.process import protections
from harness.process.monitor.cores import (
    available_cores,
    current_core,
    start_away_from,
    worker_count,
)
from harness.process.monitor.worker import Worker
from harness.process.spawn import Role
from harness.workers.executor import Executor
from harness.workers.local import LocalExecutor


class WorkerPool:
    """It needs no loader and no builder, so its launchers can start while those are still being imported."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self.confined = options.sandbox and protections.can_confine()
        self.folder = os.path.realpath(tempfile.mkdtemp(prefix="judge-"))
        self.executor: Executor = LocalExecutor(
            worker_count(options.jobs), self.folder, self.confined
        )
        self._probe: Callable[[], Protections] | None = None
        self._closed = self._expects_jury = False

    def warm_up(self) -> None:
        """Starts workers, and the probe of the protections."""
        if self._probe is None:
            self.executor.warm_up(1 if self._options.cases else available_cores())
            self._probe = self.executor.start(_ProbeJob(self._options.sandbox))

    def expect_jury(self, in_python: bool) -> None:
        """The workers can then get ready for it while the problem is read."""
        if not self._expects_jury:
            self._expects_jury = True
            self.executor.prime(_JuryReadinessJob(in_python))

    @property
    def protections(self) -> Protections:
        self.warm_up()
        assert self._probe
        return self._probe()

    def dismiss(self) -> None:
        """After the last job. The workers then end while the results are shown."""
        if self._probe:
            self._probe()
        self.executor.dismiss()

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self.executor.close()
            files.remove_folder(self.folder)


class _JuryReadinessJob:
    def __init__(self, in_python: bool) -> None:
        self.in_python, self.judges_core = in_python, current_core()

    def run(self, worker: Worker) -> None:
        start_away_from(self.judges_core, lambda: self._start(worker))

    def _start(self, worker: Worker) -> int:
        launcher = worker.launcher(Role.JURY, for_script=self.in_python)
        import_module("harness.judging.task_types.interactive")
        return launcher.pid


class _ProbeJob(NamedTuple):
    sandbox: bool

    def run(self, worker: Worker) -> Protections:
        found = protections.probe(worker, self.sandbox).items()
        return Protections(
            tuple(name for name, lack in found if not lack),
            tuple(item for item in found if item[1]),
        )

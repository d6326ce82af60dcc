"""Carries out a plan's build, into the cache."""

import os
from typing import NamedTuple

from harness import files
from harness.errors import DISK_ADVICE, DISK_FULL, JudgeError
from harness.model.facts import Run
from harness.model.limits import Limits
from harness.model.programs import Program, Words
from harness.process.batch import run_batch
from harness.process.child import Launch
from harness.process.station import Station
from harness.programs.plan import COPY, OUT, Plan
from harness.rules.verdicts import jury_failure
from harness.store.store import Store
from harness.text import clip, decode

_LIMITS = Limits(time_s=120, memory_mb=4096, output_mb=16)
_WORDS_KEPT = 6000
# The first error matters most, and only the end of stderr is kept; so both streams go to stdout.
_MERGING_STREAMS = ("/bin/sh", "-c", 'exec "$@" 2>&1', "sh")


class BuildFailure(NamedTuple):
    message: str
    unavailable: bool = False  # this machine cannot run it, which earns no verdict


class _Failed(Exception):
    pass


class BuildJob(NamedTuple):
    plan: Plan
    store: Store

    def run(self, station: Station) -> BuildFailure | None:
        try:
            self.store.make(self.plan.program.key, lambda folder: self._build(station, folder))
        except _Failed as failure:
            if any(os.strerror(number) in str(failure) for number in DISK_FULL):
                raise JudgeError(f"a build failed because the disk is full; {DISK_ADVICE}:\n{failure}") from None
            if self.plan.version and not _run(station, self.plan.version, station.folder)[0].clean:
                return BuildFailure(f"{os.path.basename(self.plan.version[0])} does not work here", True)
            return BuildFailure(str(failure))
        return None

    def _build(self, station: Station, folder: str) -> None:
        cwd = folder
        if self.plan.staging:
            cwd = COPY.replace(OUT, folder)
            self.plan.staging.write(cwd)
        if not self.plan.build:
            return
        run, said = _run(station, tuple(word.replace(OUT, folder) for word in self.plan.build), cwd)
        if not run.clean:
            stopped = jury_failure("build", run, _LIMITS).message if run.stop or not said else ""
            raise _Failed(f"{clip(said, _WORDS_KEPT).replace(cwd + '/', '')}\n{stopped}".strip())
        result = self.plan.program.argv[0]
        if files.is_within(result, folder):
            if not os.path.isfile(result):
                raise _Failed(f"the build made no file '{os.path.basename(result)}'")
            os.chmod(result, 0o755)


def _run(station: Station, argv: Words, cwd: str) -> tuple[Run, str]:
    run, output = run_batch(station, Launch(Program((*_MERGING_STREAMS, *argv), ""), _LIMITS, cwd=cwd))
    return run, decode(output.read()).strip()

"""Spares a check the runs of jury programs that it made the last time.

A job's key must cover all that its result depends on.
"""

import json
import random
from collections.abc import Iterable, Mapping
from typing import Any

from harness.build.snapshot import first_changed
from harness.judging.session import Session
from harness.model.problem import Problem
from harness.model.programs import Program
from harness.store.digests import key_of
from harness.workers.executor import Job

_RECHECKED_JOBS = 30


class CheckMemo:
    """The results of one check's jobs on one problem, which the cache keeps."""

    def __init__(
        self,
        session: Session,
        problem: Problem,
        check: str,
        programs: Iterable[Program],
    ) -> None:
        """Nothing is kept if a file of the `programs` is saved while they run."""
        self._session = session
        self._note = key_of("memo", check, problem.name, problem.origin)
        self._stamps = [stamp for program in programs for stamp in program.live_files]
        stored = session.store.read_note(self._note)
        self._earlier: dict[str, Any] = json.loads(stored or b"{}")

    def results(self, jobs: Mapping[str, Job[str | None]]) -> dict[str, str | None]:
        """Returns each job's result by its key. One that gave None is not kept."""
        found = {key: self._earlier.get(key) for key in jobs}
        found |= self._run(jobs, [key for key in jobs if found[key] is None])
        self._save({key: value for key, value in found.items() if value is not None})
        return found

    def faults(self, jobs: Mapping[str, Job[str]]) -> dict[str, str]:
        """Runs jobs that return a fault or "", and returns the faults by their keys.

        Such a job may have passed by luck. So some of those that have passed run again,
        and all do if there is any fault.
        """
        passed = [key for key in jobs if key in self._earlier]
        rechecked = random.sample(passed, min(len(passed), _RECHECKED_JOBS))
        new = [key for key in jobs if key not in self._earlier]
        found = self._run(jobs, new + rechecked)
        if any(found.values()):
            found |= self._run(jobs, [key for key in jobs if key not in found])
        faults = {key: found[key] for key in jobs if found.get(key)}
        self._save({key: "" for key in jobs if key not in faults})
        return faults

    def _run(self, jobs: Mapping[str, Job[Any]], keys: list[str]) -> dict[str, Any]:
        results = self._session.executor.map(jobs[key] for key in keys)
        return dict(zip(keys, results, strict=True))

    def _save(self, results: dict[str, Any]) -> None:
        if results != self._earlier and not first_changed(self._stamps):
            self._session.store.write_note(self._note, json.dumps(results).encode())

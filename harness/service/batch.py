"""Takes jobs from a feed, has them judged, and gives a line for each exactly once."""

import json
import os
import sqlite3
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import chain
from typing import Any, NamedTuple

from harness import files
from harness.errors import JudgeError, MachineFault, UsageError, attempt
from harness.judging.evidence import as_if_at
from harness.judging.orders import JudgingRequest
from harness.judging.session import Session
from harness.judging.stream import Stream, full_disk, machine_fault
from harness.judging.tally import StopRule
from harness.model.problem import Submission
from harness.model.programs import Source
from harness.model.results import ProblemResults
from harness.model.verdict import Verdict
from harness.service import jobs, results
from harness.service.jobs import Id, JobFeed
from harness.service.loading import JobLoader, LoadedProblem
from harness.service.results import Line, ResultsFile

# Remembers which jobs have come, and which have their result. It is on disk, so that memory stays flat.


class JobLedger:
    def __init__(self) -> None:
        # With no name, it is a file that is gone when this process is.
        self._base = sqlite3.connect("", check_same_thread=False)
        self._base.executescript(
            "PRAGMA cache_size = -256; PRAGMA journal_mode = OFF;"
            "CREATE TABLE came (key TEXT PRIMARY KEY, line) WITHOUT ROWID;"
            "CREATE TABLE done (key TEXT PRIMARY KEY, status) WITHOUT ROWID;"
        )

    def close(self) -> None:
        self._base.close()

    def first_line(self, job: Id, line: int) -> int:
        """Where this id came first, which may be here."""
        key = json.dumps(job)
        self._base.execute("INSERT OR IGNORE INTO came VALUES (?, ?)", (key, line))
        return int(
            self._base.execute(
                "SELECT line FROM came WHERE key = ?", (key,)
            ).fetchone()[0]
        )

    def add(self, result: dict[str, Any], status: int) -> None:
        self._base.execute(
            "INSERT OR REPLACE INTO done VALUES (?, ?)", (_key(result), status)
        )

    def status(self, result: dict[str, Any]) -> int | None:
        """That of the result which an earlier run wrote in the place of this one, if it did."""
        found = self._base.execute(
            "SELECT status FROM done WHERE key = ?", (_key(result),)
        ).fetchone()
        return found[0] if found else None


def _key(result: dict[str, Any]) -> str:
    """A line without an id of its own goes by its number."""
    return json.dumps([result.get("line")] if result["id"] is None else result["id"])


Result = ProblemResults | UsageError | JudgeError
_MOST_REFUSALS_HELD = 256


class _Pending(NamedTuple):
    """A job that is being judged."""

    id: Id
    number: int
    source: Source
    loaded: LoadedProblem


class _Outcome(NamedTuple):
    """What became of a job."""

    id: Id | None
    number: int
    result: Result


class BatchRunner:
    def __init__(
        self, session: Session, home: str, ledger: JobLedger, out: ResultsFile | None
    ) -> None:
        self.statuses: Counter[int] = (
            Counter()
        )  # of the feed's jobs, those of earlier runs included
        self.skipped = 0
        self.postponed = (
            0  # the jobs that a fault of the machine has left for the next run
        )
        self._session, self._ledger, self._out = session, ledger, out
        self._loader = JobLoader(session, home)
        self._refusals: deque[_Outcome] = deque()

    def lines(self, feed: JobFeed) -> Iterator[Line]:
        """The new ones. Each is in the file before it is given, unless the machine spoilt it."""
        for outcome in self._judged(feed):
            line = results.line_of(
                outcome.id, outcome.number, self._with_machine_blamed(outcome.result)
            )
            self.statuses[results.status_of(line)] += 1
            if line.get("machine_fault"):
                self.postponed += 1
            elif self._out:
                self._out.add(line)
            yield line

    def _with_machine_blamed(self, result: Result) -> Result:
        """A fault of this machine, in place of what that fault made of a job. A cluster's workers do the same."""
        if isinstance(result, MachineFault):
            return result
        submission_result = (
            result.submission_results[0]
            if isinstance(result, ProblemResults) and result.submission_results
            else None
        )
        if submission_result and submission_result.jury_failure:
            fault = machine_fault(
                self._session, (case for _, case in submission_result.cases)
            )
        elif submission_result is None or submission_result.verdict in (
            Verdict.CE,
            Verdict.JE,
        ):
            fault = full_disk(self._session)
        else:
            return result
        return MachineFault(fault) if fault else result

    def _judged(self, feed: JobFeed) -> Iterator[_Outcome]:
        judge = (
            self._session.cluster.stream
            if self._session.cluster
            else Stream(self._session).judge
        )
        for first in feed:
            for pending, result in judge(self._orders(first, feed)):
                yield from self._refused()
                yield _outcome(pending, result)
            yield from self._refused()

    def _refused(self) -> Iterator[_Outcome]:
        while self._refusals:
            yield self._refusals.popleft()

    def _orders(
        self, first: tuple[int, object], feed: JobFeed
    ) -> Iterator[tuple[_Pending, JudgingRequest]]:
        """Ends where the feed has nothing ready, since its writer may be waiting for these results."""
        for number, given in chain([first], feed):
            if order := self._admit(number, given):
                yield order
            if len(self._refusals) >= _MOST_REFUSALS_HELD or not feed.is_ready():
                return

    def _admit(
        self, number: int, given: object
    ) -> tuple[_Pending, JudgingRequest] | None:
        job = attempt(self._new_id, number, given)
        if self._is_done(
            {"id": None if isinstance(job, Exception) else job, "line": number}
        ):
            return None
        if isinstance(job, Exception):
            self._refusals.append(_Outcome(None, number, job))
        elif isinstance(order := attempt(self._order, job, number, given), Exception):
            self._refusals.append(_Outcome(job, number, order))
        else:
            return order
        return None

    def _new_id(self, number: int, given: object) -> Id:
        job = jobs.id_of(given)
        if (first := self._ledger.first_line(job, number)) != number:
            raise UsageError(f"the id {job!r} is already that of line {first}")
        return job

    def _is_done(self, line: Line) -> bool:
        if (status := self._ledger.status(line)) is None:
            return False
        self.statuses[status] += 1
        self.skipped += 1
        self._session.progress.status("passing over earlier results")
        return True

    def _order(
        self, job: Id, number: int, given: object
    ) -> tuple[_Pending, JudgingRequest]:
        problem, solution = jobs.job_of(given)
        loaded = self._loader.problem(problem)
        source = self._loader.solution(solution, loaded.problem)
        order = JudgingRequest(
            problem=loaded.problem,
            tests=loaded.problem.tests,
            submission=Submission(os.path.basename(source.path), source),
            stop_rule=StopRule(self._session.options.fail_fast),
        )
        return _Pending(id=job, number=number, source=source, loaded=loaded), order


def _outcome(pending: _Pending, result: Result) -> _Outcome:
    if pending.source.only:
        files.remove_folder(pending.source.only)
        if isinstance(result, ProblemResults):
            result = result._replace(
                submission_results=tuple(
                    as_if_at(submission_result, "")
                    for submission_result in result.submission_results
                )
            )
    return _Outcome(pending.id, pending.number, result)


@contextmanager
def open_batch(
    session: Session, jobs_file: str, out: str, retry: bool
) -> Iterator[BatchRunner]:
    """Either path may be empty. With `retry`, the jobs for which `out` holds an error are judged again."""
    session.require_protected_files("batch")
    jobs_file = jobs_file if os.path.isfile(jobs_file) else ""
    if jobs_file and out and os.path.exists(out) and os.path.samefile(jobs_file, out):
        raise UsageError(f"{out} holds the jobs; name another file for the results")
    # These hold the answers, and other people's programs.
    session.read_rules.hide(path for path in (jobs_file, out) if path)
    home = os.path.dirname(os.path.abspath(jobs_file)) if jobs_file else os.getcwd()
    with ExitStack() as stack:
        ledger = stack.enter_context(closing(JobLedger()))
        file = stack.enter_context(closing(ResultsFile(out))) if out else None
        if file and retry:
            file.drop_errors()
        for line in file.earlier() if file else ():
            session.progress.status(f"reading {out}")
            ledger.add(line, results.status_of(line))
        yield BatchRunner(session, home, ledger, file)

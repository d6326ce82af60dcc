"""Takes jobs from a feed, has them judged, and gives a line for each exactly once."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import NamedTuple

from harness import files
from harness.errors import MachineFault, UsageError, attempt
from harness.judging.backend import Judging, JudgingRequest
from harness.judging.collector import StopRule
from harness.judging.evidence import with_solution_path
from harness.judging.machine_faults import full_disk, machine_fault
from harness.judging.pipeline import Outcome, Pipeline
from harness.judging.session import Session
from harness.model.problem import Submission
from harness.model.results import ProblemResults
from harness.model.verdict import Verdict
from harness.service import results
from harness.service.feed import JobFeed, RawJob
from harness.service.jobs import JobId, read_id, read_job
from harness.service.ledger import JobLedger
from harness.service.loading import JobLoader, LoadedProblem
from harness.service.results import Line, ResultsFile


@contextmanager
def open_batch(
    session: Session, jobs_file: str, out: str, retry: bool
) -> Iterator["BatchRunner"]:
    """Gets ready to judge the jobs of a file, and to add their results to `out`.

    Either path may be empty. With `retry`, the jobs for which `out` holds an error are
    judged again.
    """
    session.require_protected_files("batch")
    home = os.getcwd()
    if os.path.isfile(jobs_file):
        if out and os.path.exists(out) and os.path.samefile(jobs_file, out):
            raise UsageError(f"{out} holds the jobs; name another file for the results")
        session.read_rules.hide([jobs_file])  # it holds answers, and others' programs
        home = os.path.dirname(os.path.abspath(jobs_file))

    with ExitStack() as stack:
        ledger = stack.enter_context(closing(JobLedger()))
        results_file = None
        if out:
            session.read_rules.hide([out])
            results_file = stack.enter_context(closing(ResultsFile(out)))
            if retry:
                results_file.drop_errors()
            for line in results_file.earlier_lines():
                session.progress.status(f"reading {out}")
                status = results.status_of(line)
                ledger.add_earlier(line["id"], line.get("line"), status)
        pipeline = stack.enter_context(closing(Pipeline(session, long_lived=True)))
        loader = JobLoader(session, home)
        yield BatchRunner(session, pipeline, loader, ledger, results_file)


class _PendingJob(NamedTuple):
    """A job that is being judged."""

    id: JobId
    number: int
    problem: LoadedProblem  # whose files stay while it is held


class BatchRunner:
    """Judges the jobs of a feed, and counts what becomes of them."""

    def __init__(
        self,
        session: Session,
        pipeline: Pipeline,
        loader: JobLoader,
        ledger: JobLedger,
        results_file: ResultsFile | None,
    ) -> None:
        self.statuses: Counter[int] = Counter()  # of all jobs, the skipped ones too
        self.skipped = 0  # jobs that had a result from an earlier run
        self.postponed = 0  # jobs that a fault of the machine has left for the next run
        self._session = session
        self._pipeline = pipeline
        self._loader = loader
        self._ledger = ledger
        self._results_file = results_file
        self._pending: dict[Judging, _PendingJob] = {}

    def lines(self, feed: JobFeed) -> Iterator[Line]:
        """Yields the new result lines as they come.

        Each is in the file before it is yielded, unless the machine spoilt it.
        """
        pipeline = self._pipeline
        while True:
            if not pipeline.has_room:
                yield from self._finished_lines()
            elif pipeline.busy and not feed.is_ready():
                # The jobs' writer may be waiting for these results.
                yield from self._finished_lines(readable=feed.descriptors)
            else:
                job = feed.next_job()
                if job is None:
                    break
                refusal = self._submit(job)
                if refusal:
                    yield refusal
                if pipeline.busy:
                    yield from self._finished_lines(timeout=0)
        while pipeline.busy:
            yield from self._finished_lines()

    def _submit(self, job: RawJob) -> Line | None:
        """Submits a job, unless it is done already. Returns the line of a bad one."""
        job_id = attempt(self._unused_id, job)
        if isinstance(job_id, Exception):
            if self._skip_if_done(None, job.number):
                return None
            return self._record(None, job.number, job_id)
        if self._skip_if_done(job_id, job.number):
            return None
        loaded = attempt(self._load, job)
        if isinstance(loaded, Exception):
            return self._record(job_id, job.number, loaded)
        problem, request = loaded
        judging = self._pipeline.submit(request)
        self._pending[judging] = _PendingJob(job_id, job.number, problem)
        return None

    def _unused_id(self, job: RawJob) -> JobId:
        job_id = read_id(job.content)
        first_line = self._ledger.first_line(job_id, job.number)
        if first_line != job.number:
            raise UsageError(f"the id {job_id!r} is already that of line {first_line}")
        return job_id

    def _skip_if_done(self, job_id: JobId | None, number: int) -> bool:
        status = self._ledger.earlier_status(job_id, number)
        if status is None:
            return False
        self.statuses[status] += 1
        self.skipped += 1
        self._session.progress.status("passing over earlier results")
        return True

    def _load(self, job: RawJob) -> tuple[LoadedProblem, JudgingRequest]:
        asked = read_job(job.content)
        loaded = self._loader.problem(asked.problem)
        source = self._loader.solution(asked.solution, loaded.problem)
        request = JudgingRequest(
            problem=loaded.problem,
            tests=loaded.problem.tests,
            submission=Submission(os.path.basename(source.path), source),
            stop_rule=StopRule(fail_fast=self._session.options.fail_fast),
        )
        return loaded, request

    def _finished_lines(
        self, readable: tuple[int, ...] = (), timeout: float | None = None
    ) -> Iterator[Line]:
        for judging in self._pipeline.wait(readable, timeout):
            job = self._pending.pop(judging)
            outcome = self._pipeline.outcome_of(judging)
            temporary_folder = judging.request.submission.source.owner_folder
            if temporary_folder:
                files.remove_folder(temporary_folder)
                outcome = _without_path(outcome)
            yield self._record(job.id, job.number, outcome)

    def _record(self, job_id: JobId | None, number: int, outcome: Outcome) -> Line:
        """Counts a job's outcome, and writes and returns its line."""
        fault = self._machine_fault_behind(outcome)
        if fault:
            outcome = MachineFault(fault)
        line = results.line_of(job_id, number, outcome)
        self.statuses[results.status_of(line)] += 1
        if isinstance(outcome, MachineFault):
            self.postponed += 1
        elif self._results_file:
            self._results_file.add(line)
        return line

    def _machine_fault_behind(self, outcome: Outcome) -> str:
        """The fault of this machine that caused a bad outcome, or "".

        A cluster's workers look for their own in the same way.
        """
        if isinstance(outcome, MachineFault):
            return str(outcome)
        if isinstance(outcome, Exception) or not outcome.submission_results:
            return full_disk(self._session)
        (result,) = outcome.submission_results
        if result.jury_failure:
            return machine_fault(self._session, [case for _, case in result.cases])
        if result.verdict in (Verdict.CE, Verdict.JE):
            return full_disk(self._session)
        return ""


def _without_path(outcome: Outcome) -> Outcome:
    """For a solution that came as text, whose file was only a temporary one."""
    if not isinstance(outcome, ProblemResults):
        return outcome
    renamed = [with_solution_path(result, "") for result in outcome.submission_results]
    return outcome._replace(submission_results=tuple(renamed))

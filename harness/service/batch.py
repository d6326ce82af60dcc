"""Takes jobs from a feed, has them judged, and gives a line for each exactly once."""

import os
import select
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, closing, contextmanager
from functools import partial

from harness.errors import UsageError, attempt
from harness.judging.options import Options, Progress
from harness.reports.pass_at_k import PassAtK
from harness.service import results
from harness.service.feed import JobFeed, RawJob
from harness.service.jobs import JobId, read_group, read_id
from harness.service.judge import JudgeService
from harness.service.ledger import JobLedger
from harness.service.results import Line, ResultsFile
from harness.service.waker import Waker

_QUEUED_PER_WORKER = 4  # jobs that are drawn before the judge has room for them
_TICK_MS = 100


@contextmanager
def open_batch(
    options: Options,
    progress: Progress,
    jobs_file: str,
    out: str,
    retry: bool,
) -> Iterator["BatchRunner"]:
    """Gets ready to judge the jobs of a file, and to add their results to `out`.

    Either path may be empty, and the first may be - for standard input. With `retry`,
    the jobs for which `out` holds an error are judged again.
    """
    with ExitStack() as stack:
        waker = stack.enter_context(closing(Waker()))
        judge = JudgeService(options, "batch", progress)
        stack.callback(judge.close, cancel=True)
        home = _hide_files(judge, jobs_file, out)

        ledger = stack.enter_context(closing(JobLedger()))
        pass_at_k = PassAtK()
        results_file = None
        if out:
            results_file = stack.enter_context(closing(ResultsFile(out)))
            if retry:
                results_file.drop_errors()
            for line in results_file.earlier_lines():
                progress.status(f"reading {out}")
                status = results.status_of(line)
                ledger.add_earlier(line["id"], line.get("line"), status)
                pass_at_k.add(line)
        judge.start(home)
        yield BatchRunner(judge, waker, ledger, results_file, pass_at_k)


def _hide_files(judge: JudgeService, jobs_file: str, out: str) -> str:
    """Hides answers and others' programs. Returns the folder of the jobs."""
    read_rules = judge.session.read_rules
    if out:
        read_rules.hide([out])
    if jobs_file == "-":
        if os.path.isfile("/dev/stdin"):
            read_rules.hide(["/dev/stdin"])
    elif os.path.isfile(jobs_file):
        if out and os.path.exists(out) and os.path.samefile(jobs_file, out):
            raise UsageError(f"{out} holds the jobs; name another file for the results")
        read_rules.hide([jobs_file])
        return os.path.dirname(os.path.abspath(jobs_file))
    return os.getcwd()


class BatchRunner:
    """Judges the jobs of a feed, and counts what becomes of them."""

    def __init__(
        self,
        judge: JudgeService,
        waker: Waker,
        ledger: JobLedger,
        results_file: ResultsFile | None,
        pass_at_k: PassAtK,
    ) -> None:
        self.judge = judge
        self.pass_at_k = pass_at_k
        self.statuses: Counter[int] = Counter()  # of all jobs, the skipped ones too
        self.skipped = 0  # jobs that had a result from an earlier run
        self.postponed = 0  # jobs that a fault of the machine has left for the next run
        self._waker = waker
        self._ledger = ledger
        self._results_file = results_file
        self._unfinished = 0
        # The judge's thread changes these two, and then wakes this one.
        self._queued: set[int] = set()  # by their lines
        self._finished: deque[Future[Line]] = deque()

    def lines(
        self, feed: JobFeed, on_tick: Callable[[], None] = lambda: None
    ) -> Iterator[Line]:
        """Yields the new result lines as they come, and calls `on_tick` meanwhile.

        Each is in the file before it is yielded, unless the machine spoilt it.
        """
        most_queued = _QUEUED_PER_WORKER * self.judge.executor.size
        has_more_jobs = True
        while has_more_jobs or self._unfinished:
            self._waker.reset()
            if self._finished:
                self._unfinished -= 1
                yield self._record(self._finished.popleft().result())
            elif not has_more_jobs or len(self._queued) >= most_queued:
                self._wait()
                on_tick()
            elif self._unfinished and not feed.is_ready():
                # The jobs' writer may be waiting for these results.
                self._wait(feed.descriptors)
                on_tick()
            else:
                job = feed.next_job()
                has_more_jobs = job is not None
                if job:
                    self._submit(job)

    def _wait(self, readable: tuple[int, ...] = ()) -> None:
        poller = select.poll()
        for descriptor in (self._waker.descriptor, *readable):
            poller.register(descriptor, select.POLLIN)
        poller.poll(_TICK_MS)

    def _submit(self, job: RawJob) -> None:
        """Submits a job, unless it is done already."""
        job_id = attempt(self._unused_id, job)
        if isinstance(job_id, Exception):
            if self._skip_if_done(None, job.number):
                return
            future: Future[Line] = Future()
            group = read_group(job.content)
            future.set_result(results.line_of(None, job.number, job_id, group))
        else:
            if self._skip_if_done(job_id, job.number):
                return
            self._queued.add(job.number)
            on_start = partial(self._on_started, job.number)
            future = self.judge.submit(job.content, job.number, on_start)
        self._unfinished += 1
        future.add_done_callback(partial(self._on_finished, job.number))

    def _on_started(self, number: int) -> None:
        self._queued.discard(number)
        self._waker.wake()

    def _on_finished(self, number: int, future: Future[Line]) -> None:
        self._queued.discard(number)
        self._finished.append(future)
        self._waker.wake()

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
        self.judge.session.progress.status("passing over earlier results")
        return True

    def _record(self, line: Line) -> Line:
        """Counts a job's line, and writes and returns it."""
        self.statuses[results.status_of(line)] += 1
        self.pass_at_k.add(line)
        if line.get("machine_fault"):
            self.postponed += 1
        elif self._results_file:
            self._results_file.add(line)
        return line

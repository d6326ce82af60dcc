"""`judge batch`: judges a stream of jobs, and writes a line for each."""

import sys
import threading
from argparse import ArgumentParser
from collections import Counter, deque
from contextlib import ExitStack
from time import monotonic
from typing import BinaryIO

from harness import files
from harness.cli import arguments as shared
from harness.cli import outputs, status
from harness.cli.commands import Invocation
from harness.cli.earlier_reports import STANDARD_OUTPUT
from harness.judging.options import Progress
from harness.reports import terminal
from harness.reports.console import Console
from harness.service import results
from harness.service.batch import BatchRunner, open_batch
from harness.service.feed import LineFeed
from harness.service.results import Line
from harness.text import clip, plural

EXAMPLES = (
    "batch jobs.jsonl --out results.jsonl",
    "batch jobs.jsonl --out results.jsonl --cluster local",
)

_MAX_ERRORS_SHOWN = 5


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the arguments of `judge batch`."""
    parser.add_argument(
        "jobs_file",
        metavar="JOBS.jsonl",
        help="one job on each line; - for standard input",
    )
    parser.add_argument(
        "--out",
        dest="results_file",
        metavar="RESULTS.jsonl",
        required=True,
        help="gets a line for each job; jobs that it holds are skipped",
    )
    parser.add_argument(
        "--retry",
        action="store_true",
        help="judge again the jobs that ended in an error",
    )
    shared.add_fail_fast_option(parser)
    shared.add_seed_option(parser)
    shared.add_run_options(parser)
    shared.add_cluster_option(parser)


def run(invocation: Invocation) -> int:
    """Judges the jobs. The exit status tells of errors, and not of verdicts."""
    started = monotonic()
    arguments, options, console, _ = invocation
    outputs.require_writable("--out", arguments.results_file)
    progress = _BatchProgress(console)
    interrupted = False

    with ExitStack() as stack:
        jobs = _open_jobs(stack, arguments.jobs_file)
        if jobs.isatty():
            console.note("type one job on each line, and end with Ctrl-D")
        stream = _open_result_stream(stack, console, arguments.results_file)
        results_path = "" if stream else arguments.results_file
        runner = stack.enter_context(
            open_batch(
                options, progress, arguments.jobs_file, results_path, arguments.retry
            )
        )

        feed = LineFeed(jobs.fileno(), arguments.jobs_file)
        try:
            for line in runner.lines(feed, progress.show):
                if stream:
                    console.clear()
                    stream.write(results.encoded(line))
                    stream.flush()
                progress.count(line)
        except KeyboardInterrupt:
            interrupted = True
            runner.judge.session.interrupted = True
        if progress.verdicts and not interrupted:
            terminal.print_protections(console, runner.judge.protections)

    _print_totals(console, runner, progress.verdicts, monotonic() - started)
    if runner.pass_at_k.summary():
        console.paragraph(runner.pass_at_k.summary())
    can_resume = stream is None
    if interrupted:
        _warn(console, "Interrupted.", "The same command does the rest.", can_resume)
        return status.INTERRUPTED
    _print_errors(console, runner, can_resume)
    return max(runner.statuses, default=status.OK)


def _open_jobs(stack: ExitStack, path: str) -> BinaryIO:
    if path == "-":
        return sys.stdin.buffer
    return stack.enter_context(open(path, "rb"))


def _open_result_stream(
    stack: ExitStack, console: Console, path: str
) -> BinaryIO | None:
    """Opens --out if it is a pipe or a device. The runner writes a file itself."""
    if path in STANDARD_OUTPUT:
        console.out = sys.stderr
        return sys.stdout.buffer
    if files.is_stream(path):
        return stack.enter_context(open(path, "wb"))
    return None


def _print_totals(
    console: Console, runner: BatchRunner, verdicts: Counter[str], seconds: float
) -> None:
    text = f"{plural(verdicts.total(), 'job')} in {seconds:.1f} s"
    if verdicts:
        counts = [f"{count} {verdict}" for verdict, count in sorted(verdicts.items())]
        text += f": {', '.join(counts)}"
    text += "."
    if runner.skipped:
        text += f" {plural(runner.skipped, 'job')} had a line already."
    console.paragraph(text)


def _print_errors(console: Console, runner: BatchRunner, can_resume: bool) -> None:
    if runner.postponed:
        text = f"{plural(runner.postponed, 'job')} met a fault of the machine."
        _warn(console, text, "The same command judges those again.", can_resume)
    not_judged = runner.statuses.total() - runner.statuses[results.JUDGED]
    errors = not_judged - runner.postponed
    if errors:
        text = f"{plural(errors, 'job')} ended in an error."
        _warn(console, text, "--retry judges those again.", can_resume)


def _warn(console: Console, text: str, how_to_resume: str, can_resume: bool) -> None:
    if can_resume:
        text += f" {how_to_resume}"
    console.paragraph(text, style="yellow")


class _BatchProgress(Progress):
    """Counts the results, and starts each status with how many there are."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._status = ""
        self._notes: deque[str] = deque()
        self.verdicts: Counter[str] = Counter()

    def count(self, line: Line) -> None:
        """Counts one job's result, and shows it if it is among the first errors."""
        if "error" in line:
            self.verdicts["error"] += 1
            if self.verdicts["error"] <= _MAX_ERRORS_SHOWN:
                self._console.print_to_stderr(
                    clip(f"line {line['line']}: {line['error']}", 400)
                )
        elif line["partial"]:
            self.verdicts["partial"] += 1
        else:
            self.verdicts[line["verdict"] or "unchecked"] += 1
        self.status("judging")

    def status(self, text: str) -> None:
        self._status = text
        self.show()

    def stage(self, text: str) -> None:
        self.status(text)

    def clear(self) -> None:
        self.status("")

    def note(self, text: str) -> None:
        self._notes.append(text)
        self.show()

    def show(self) -> None:
        """Brings the console up to date, which only the main thread may do."""
        if threading.current_thread() is not threading.main_thread():
            return
        while self._notes:
            self._console.note(self._notes.popleft())
        if self._status:
            self._console.status(f"{self.verdicts.total():,} done; {self._status}")
        else:
            self._console.clear()

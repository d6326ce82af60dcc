"""`judge batch`."""

import os
import sys
from argparse import Namespace
from collections import Counter
from contextlib import ExitStack
from time import monotonic
from typing import BinaryIO

from harness import files
from harness.cli import outputs, status
from harness.cli.outputs import STANDARD_OUTPUT
from harness.cli.parser import options_of
from harness.cluster.client import open_session
from harness.judging.options import Progress
from harness.reports import terminal
from harness.reports.console import Console
from harness.service import results
from harness.service.batch import BatchRunner, open_batch
from harness.service.jobs import LineFeed
from harness.service.results import Line
from harness.text import clip, plural

_ERRORS_SHOWN = 5


class _Counting(Progress):
    """Starts each status with how far the batch has come."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self.verdicts: Counter[str] = Counter()

    def status(self, text: str) -> None:
        self._console.status(f"{self.verdicts.total():,} done; {text}")

    def stage(self, text: str) -> None:
        self.status(text)

    def clear(self) -> None:
        self._console.clear()

    def note(self, text: str) -> None:
        self._console.note(text)

    def count(self, line: Line) -> None:
        if "error" in line:
            self.verdicts["error"] += 1
        else:
            self.verdicts[
                "partial" if line["partial"] else line["verdict"] or "unchecked"
            ] += 1
        if "error" in line and self.verdicts["error"] <= _ERRORS_SHOWN:
            self._console.aside(clip(f"line {line['line']}: {line['error']}", 400))
        self.status("judging")


def batch(arguments: Namespace, console: Console) -> int:
    started, path, out = monotonic(), arguments.jobs_file, arguments.out
    outputs.require_writable("--out", out)
    progress, interrupted = _Counting(console), False
    with ExitStack() as stack:
        jobs = (
            sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
        )
        if jobs.isatty():
            console.note("type one job on each line, and end with Ctrl-D")
        stream: BinaryIO | None = None
        if out in STANDARD_OUTPUT:
            console.out, stream = sys.stderr, sys.stdout.buffer
        elif files.is_stream(out):
            stream = stack.enter_context(open(out, "wb"))
        session = stack.enter_context(open_session(options_of(arguments), progress))
        if path == "-" and os.path.isfile("/dev/stdin"):
            session.hide(["/dev/stdin"])
        work = stack.enter_context(
            open_batch(
                session,
                "" if path == "-" else path,
                "" if stream else out,
                arguments.retry,
            )
        )
        try:
            for line in work.lines(LineFeed(jobs.fileno(), path)):
                if stream:
                    console.clear()
                    stream.write(results.encoded(line))
                    stream.flush()
                progress.count(line)
        except KeyboardInterrupt:
            interrupted = True
        if progress.verdicts and not interrupted:
            terminal.protections(console, session.protections)
    _summarise(console, work, progress.verdicts, monotonic() - started)
    worst = max(work.statuses, default=status.OK)
    if interrupted:
        console.paragraph(
            "Interrupted." + " The same command does the rest." * (not stream),
            style="yellow",
        )
        return status.INTERRUPTED
    if work.postponed:
        again = "" if stream else " The same command judges those again."
        console.paragraph(
            f"{plural(work.postponed, 'job')} met a fault of the machine.{again}",
            style="yellow",
        )
    if failed := work.statuses.total() - work.statuses[results.JUDGED] - work.postponed:
        again = "" if stream else " --retry judges those again."
        console.paragraph(
            f"{plural(failed, 'job')} ended in an error.{again}", style="yellow"
        )
    return worst


def _summarise(
    console: Console, work: BatchRunner, verdicts: Counter[str], seconds: float
) -> None:
    counts = ", ".join(
        f"{count} {verdict}" for verdict, count in sorted(verdicts.items())
    )
    earlier = (
        f" {plural(work.skipped, 'job')} had a line already." if work.skipped else ""
    )
    console.paragraph(
        f"{plural(verdicts.total(), 'job')} in {seconds:.1f} s{f': {counts}' if counts else ''}.{earlier}"
    )

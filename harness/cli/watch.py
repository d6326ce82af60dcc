"""`--watch`: judges again on each save."""

import os
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NoReturn

import watchfiles

from harness import files
from harness.build.read_policy import ReadPolicy
from harness.build.snapshot import changed, stamp, with_helpers
from harness.cli import outputs
from harness.cli.parser import options_of
from harness.cluster.client import open_session
from harness.errors import JudgeError, UsageError, describe_os_error
from harness.judging import check as solutions
from harness.judging.session import Session
from harness.model.problem import FolderOrigin, Problem, WorkspaceOrigin
from harness.model.programs import FileStamp, Source
from harness.model.results import ProblemResults
from harness.model.test_set import FileData, StoredData
from harness.reports import wording
from harness.reports.console import Console, verdict_span

Check = Callable[
    [Namespace, Console, Session, Callable[[Problem | ProblemResults], None]], int
]
_QUIET_MS = 50  # an editor saves in several steps
_LOOK_ANYWAY_MS = 1000  # for a save that came before the watch began


def watch(arguments: Namespace, console: Console, check: Check) -> NoReturn:
    """Only an interrupt ends it, or an error before anything is known to watch."""
    if arguments.one_input == "-":
        raise UsageError(
            "--watch cannot read standard input again; give --input a file"
        )
    watcher = _Watcher(console)
    while True:
        try:
            with open_session(options_of(arguments), console) as session:
                watcher.begin(session)
                check(arguments, console, session, watcher.observe)
            if session.interrupted:
                raise KeyboardInterrupt
        except (UsageError, JudgeError, OSError) as error:
            if not watcher.stamps:
                raise
            console.aside(
                f"judge: error: {describe_os_error(error) if isinstance(error, OSError) else error}"
            )
        console.paragraph("Waiting for a save; Ctrl-C ends.", style="dim")
        console.line()
        console.paragraph(
            f"{files.shown(watcher.await_change())} has changed.", style="bold"
        )
        outputs.remove_reports(
            [
                word
                for name in ("json", "junit", "html")
                for word in _option(arguments, name)
            ]
        )


def _option(arguments: Namespace, name: str) -> list[str]:
    return [f"--{name}={path}"] if (path := getattr(arguments, name)) else []


class _Watcher:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._failed = ""
        self._samples: tuple[str, list[str]] | None = (
            None  # their folder, and the names in it
        )
        self.stamps: list[FileStamp] = []

    def begin(self, session: Session) -> None:
        self._session = session
        self._note(
            [each.path for each in self.stamps],
            self._samples[0] if self._samples else "",
        )

    def _note(self, paths: list[str], samples: str) -> None:
        self.stamps = list(map(stamp, dict.fromkeys(paths)))
        self._samples = (samples, _samples_in(samples)) if samples else None

    def observe(self, news: Problem | ProblemResults) -> None:
        if isinstance(news, ProblemResults):
            failures = [
                submission_result.first_failure[0].name
                for submission_result in news.submission_results
                if submission_result.first_failure
            ]
            if any(
                submission_result.cases for submission_result in news.submission_results
            ):  # a compile error says nothing of the cases
                self._failed = failures[0] if failures else ""
            return
        paths = [
            path
            for path in _files_of(news)
            if not files.is_within(path, self._session.folder)
        ]
        self._note(
            paths, news.origin.folder if isinstance(news.origin, FolderOrigin) else ""
        )
        self._judge_last_failure(news)

    def _judge_last_failure(self, problem: Problem) -> None:
        tests = problem.tests.keeping(lambda case: case.name == self._failed)
        if (
            not tests.cases
            or len(problem.tests.cases) == 1
            or problem.inference
            or self._session.cluster
        ):
            return
        with suppress(UsageError):
            for submission_result in solutions.check(
                self._session, problem._replace(tests=tests), problem.submissions
            ).submission_results:
                # The whole run that follows takes this result, and gives the case no second chance.
                self._session.timed[problem.name, submission_result.submission] = {
                    ref.case: result for ref, result in submission_result.cases
                }
                for case, result in submission_result.cases:
                    said = (
                        f"  {result.message}".partition("\n")[0]
                        if submission_result.first_failure
                        else ""
                    )
                    verdict = verdict_span(wording.case_verdict(result))
                    self._console.line(
                        f"First the case that failed last, {case.name}: ", verdict, said
                    )
        if self._session.interrupted:
            raise KeyboardInterrupt

    def await_change(self) -> str:
        paths = (
            place
            for each in self.stamps
            for place in (each.path, os.path.realpath(each.path))
        )
        folders = {
            folder for folder in map(os.path.dirname, paths) if os.path.isdir(folder)
        } or {os.getcwd()}
        events = watchfiles.watch(
            *folders,
            watch_filter=None,
            recursive=False,
            step=_QUIET_MS,
            rust_timeout=_LOOK_ANYWAY_MS,
            yield_on_timeout=True,
        )
        try:
            return next(filter(None, (self._change() for _ in events)))
        finally:
            events.close()

    def _change(self) -> str | None:
        if self._samples and _samples_in(self._samples[0]) != self._samples[1]:
            return self._samples[0]
        return changed(self.stamps)


def _samples_in(folder: str) -> list[str]:
    """Any name with a digit in it may be a new sample's. Reports and editors' backups seldom have one."""
    return [
        path
        for path in files.listing(folder)
        if any(map(str.isdigit, os.path.basename(path))) and path[-1] != "~"
    ]


def _files_of(problem: Problem) -> Iterator[str]:
    jury = (*problem.task_type.programs, *problem.tools.validators)
    sources = [
        *(each.source for each in problem.submissions),
        *(each.source for each in jury),
    ]
    for source in (*sources, *filter(None, [problem.tools.reference])):
        yield from _files_in(source)
    for case in problem.tests.cases.values():
        yield from (
            part.path
            for part in (case.input, case.answer)
            if isinstance(part, FileData | StoredData)
        )
    if isinstance(problem.origin, WorkspaceOrigin):
        yield problem.origin.tests_file
        yield from (
            path for _, source in problem.tools.generators for path in _files_in(source)
        )


def _files_in(source: Source) -> Iterator[str]:
    for word in filter(None, (source.path, *source.command)):
        if word == source.path and not os.path.isdir(word):
            yield word  # even while an editor has it away
        for path in (
            files.walk(os.path.abspath(word))
            if word == source.path or os.path.isfile(word)
            else ()
        ):
            with suppress(OSError, UsageError):
                yield from with_helpers(path, ReadPolicy())

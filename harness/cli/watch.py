"""`--watch`: judges again whenever a file is saved."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from typing import NoReturn

import watchfiles

from harness import files
from harness.build.read_policy import ReadPolicy
from harness.build.snapshot import first_changed, stamp, with_helpers
from harness.cli import earlier_reports, outputs
from harness.cli.commands import Invocation
from harness.cli.judging import problem_and_submissions
from harness.cli.results import REPORT_MODULES, report_results
from harness.cluster.sessions import open_session
from harness.errors import JudgeError, UsageError, describe_os_error
from harness.judging.check import check
from harness.judging.session import Session
from harness.model.problem import FolderOrigin, Problem, WorkspaceOrigin
from harness.model.programs import FileStamp, Source
from harness.model.results import ProblemResults
from harness.model.test_set import FileData, StoredData
from harness.reports import wording
from harness.reports.console import verdict_span

_QUIET_MS = 50  # an editor saves in several steps
_POLL_MS = 1000  # for a save that came before the wait began


def watch(invocation: Invocation) -> NoReturn:
    """Repeats `judge check` or `judge test` on every save.

    Only an interrupt ends it, or an error before it knows any file to watch.
    """
    if invocation.options.one_input == "-":
        raise UsageError(
            "--watch cannot read standard input again; give --input a file"
        )
    console = invocation.console
    reports = outputs.requested_reports(invocation.arguments, REPORT_MODULES)
    watched = _WatchedFiles()
    checks = _RepeatedCheck(invocation, watched)
    while True:
        try:
            checks.run_once()
        except (UsageError, JudgeError, OSError) as error:
            if not watched.stamps:
                raise
            console.print_to_stderr(f"judge: error: {_describe(error)}")
        console.paragraph("Waiting for a save; Ctrl-C ends.", style="dim")
        console.line()
        changed_path = watched.wait_for_change()
        console.paragraph(
            f"{files.display_path(changed_path)} has changed.", style="bold"
        )
        earlier_reports.remove([f"--{name}={path}" for name, path in reports.items()])


def _describe(error: Exception) -> str:
    if isinstance(error, OSError):
        return describe_os_error(error)
    return str(error)


class _WatchedFiles:
    """The files that a check depends on, as they were when it began."""

    def __init__(self) -> None:
        self.stamps: list[FileStamp] = []
        self._samples_folder = ""
        self._samples: list[str] = []

    def replace(self, paths: Iterable[str], samples_folder: str) -> None:
        """Watches these files, and a folder in which samples may come and go."""
        self.stamps = [stamp(path) for path in dict.fromkeys(paths)]
        self._samples_folder = samples_folder
        self._samples = self._list_samples()

    def refresh(self) -> None:
        """Forgets the changes so far."""
        self.replace([file.path for file in self.stamps], self._samples_folder)

    def wait_for_change(self) -> str:
        """Returns the path of a file or folder, once one has changed."""
        events = watchfiles.watch(
            *self._folders(),
            watch_filter=None,
            recursive=False,
            step=_QUIET_MS,
            rust_timeout=_POLL_MS,
            yield_on_timeout=True,
        )
        with closing(events):
            while True:
                next(events)
                if self._list_samples() != self._samples:
                    return self._samples_folder
                changed_path = first_changed(self.stamps)
                if changed_path:
                    return changed_path

    def _folders(self) -> set[str]:
        folders = set()
        for file in self.stamps:
            folders.add(os.path.dirname(file.path))
            folders.add(os.path.dirname(os.path.realpath(file.path)))
        return set(filter(os.path.isdir, folders)) or {os.getcwd()}

    def _list_samples(self) -> list[str]:
        if not self._samples_folder:
            return []
        return list(filter(_may_be_sample, files.listing(self._samples_folder)))


def _may_be_sample(path: str) -> bool:
    """A sample's name has a digit. Reports and editors' backups seldom have one."""
    name = os.path.basename(path)
    return any(map(str.isdigit, name)) and not name.endswith("~")


class _RepeatedCheck:
    """A check that remembers which case failed last, and tries that one first."""

    def __init__(self, invocation: Invocation, watched: _WatchedFiles) -> None:
        self._invocation = invocation
        self._watched = watched
        self._failed_case = ""

    def run_once(self) -> None:
        invocation = self._invocation
        with open_session(invocation.options, invocation.console) as session:
            self._watched.refresh()
            report_results(invocation, session, self._results(session))
        if session.interrupted:
            raise KeyboardInterrupt

    def _results(self, session: Session) -> Iterator[ProblemResults]:
        problem, submissions = problem_and_submissions(
            self._invocation.arguments, session
        )
        with_solutions = problem._replace(submissions=tuple(submissions))
        self._watch_files_of(with_solutions, session)
        self._judge_last_failure(with_solutions, session)
        results = check(session, problem, submissions)
        yield results
        self._remember_failure(results)

    def _watch_files_of(self, problem: Problem, session: Session) -> None:
        paths = [
            path
            for path in _files_of_problem(problem)
            if not files.is_within(path, session.folder)
        ]
        samples_folder = ""
        if isinstance(problem.origin, FolderOrigin):
            samples_folder = problem.origin.folder
        self._watched.replace(paths, samples_folder)

    def _remember_failure(self, results: ProblemResults) -> None:
        if not any(result.cases for result in results.submission_results):
            return  # a compile error says nothing of the cases
        self._failed_case = ""
        for result in results.submission_results:
            if result.first_failure:
                case, _ = result.first_failure
                self._failed_case = case.name
                return

    def _judge_last_failure(self, problem: Problem, session: Session) -> None:
        tests = problem.tests.filtered(lambda case: case.name == self._failed_case)
        is_worthwhile = tests.cases and len(problem.tests.cases) > 1
        if not is_worthwhile or problem.inference:
            return
        with suppress(UsageError):
            results = check(session, problem._replace(tests=tests), problem.submissions)
            for result in results.submission_results:
                # The whole run takes this result, and gives the case no second chance.
                session.earlier_results[problem.name, result.submission] = {
                    case.case: case_result for case, case_result in result.cases
                }
                for case, case_result in result.cases:
                    remark = ""
                    if result.first_failure:
                        remark = "  " + wording.first_line(case_result.message)
                    self._invocation.console.line(
                        f"First the case that failed last, {case.name}: ",
                        verdict_span(wording.case_verdict(case_result)),
                        remark,
                    )
        if session.interrupted:
            raise KeyboardInterrupt


def _files_of_problem(problem: Problem) -> Iterator[str]:
    jury = [*problem.task_type.programs, *problem.tools.validators]
    sources = [submission.source for submission in problem.submissions]
    sources += [program.source for program in jury]
    if problem.tools.reference:
        sources.append(problem.tools.reference)
    for source in sources:
        yield from _files_of_source(source)

    for case in problem.tests.cases.values():
        for data in (case.input, case.answer):
            if isinstance(data, FileData | StoredData):
                yield data.path

    if isinstance(problem.origin, WorkspaceOrigin):
        yield problem.origin.tests_file
        for _, generator in problem.tools.generators:
            yield from _files_of_source(generator)


def _files_of_source(source: Source) -> Iterator[str]:
    roots = [word for word in source.command if os.path.isfile(word)]
    if source.path:
        roots.insert(0, source.path)
        if not os.path.isdir(source.path):
            yield source.path  # even while an editor has moved it away
    for root in roots:
        for path in files.walk(os.path.abspath(root)):
            with suppress(OSError, UsageError):
                yield from with_helpers(path, ReadPolicy())

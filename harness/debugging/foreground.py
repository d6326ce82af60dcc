"""Runs one case in the judge's own process, for commands that need the terminal."""

from collections.abc import Iterator
from contextlib import contextmanager

from harness.judging.cases import prepare_cases
from harness.judging.evaluate import CaseJob
from harness.judging.jury_builder import build_jury
from harness.judging.session import Session
from harness.model.problem import Problem
from harness.model.programs import Program
from harness.model.test_set import Case
from harness.process.monitor.worker import Worker


@contextmanager
def in_foreground(
    session: Session, problem: Problem, case: Case, solution: Program
) -> Iterator[tuple[Worker, CaseJob]]:
    """Build the jury and make the case. Yield a worker in this process, and the job.

    The executor's workers will not do, since they have let go of the terminal.
    """
    jury = build_jury(session, problem)
    case_files = prepare_cases(session, problem, [case])[case.name]
    session.progress.clear()  # the person may have to type first
    worker = Worker(f"{session.folder}/foreground", session.confined)
    try:
        yield worker, CaseJob.of(jury, solution, case, case_files)
    finally:
        worker.end_all()

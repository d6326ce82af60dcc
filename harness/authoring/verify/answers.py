"""Verifies the answers that the reference solution has made.

They are cached, so one bad run would count for ever.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from harness import files
from harness.authoring.verify.findings import Finding, ok_or_failed
from harness.errors import JudgeError
from harness.judging.cases import reference_answer
from harness.judging.evaluate import CaseFiles, CaseJob
from harness.judging.jury import BuiltJury
from harness.judging.jury_builder import build_jury
from harness.judging.session import Session
from harness.judging.task_types.batch import check_output, output_from_file
from harness.judging.task_types.context import CaseContext, PassResult
from harness.judging.tools import BuiltTools, build_tools
from harness.model.facts import NO_RUN
from harness.model.problem import Problem, Submission
from harness.model.programs import Program, Strings
from harness.model.results import Ruling, SubmissionResult
from harness.model.task_types import BatchTask, OutputOnlyTask, TwoStepsTask
from harness.model.test_set import Case
from harness.model.verdict import Verdict
from harness.process.monitor.worker import Worker
from harness.store.digests import file_digest
from harness.text import plural

# A reference that is wrong once in 20 runs repeats a wrong answer twice once in 400.
_FURTHER_RUNS = 2


def check_answers(
    session: Session,
    problem: Problem,
    case_files: Mapping[str, CaseFiles],
    submission_results: Sequence[SubmissionResult],
) -> Iterator[Finding]:
    """Checks that the reference, and its likely alternatives, give the same answers."""
    cases = [case for case in problem.tests.cases.values() if case.answer is None]
    if not cases or not problem.tools.reference:
        return
    tools = build_tools(session, problem, cases)
    if tools.reference is None:
        return
    reference_name = files.display_path(problem.tools.reference.path)
    jury = build_jury(session, problem)._replace(record=False, pty=False, keep="")
    answers = plural(len(cases), "answer")
    session.progress.status(f"{problem.name}: making {answers} again")

    def contradictions(program: Program, runs: int) -> list[str]:
        jobs = [
            _AnswerAgainJob(
                program, case, case_files[case.name], tools.for_case(case), jury
            )
            for case in cases
            for _ in range(runs)
        ]
        by_case = {}
        for job, reason in zip(jobs, session.executor.map(jobs), strict=True):
            if reason:
                by_case[job.case.name] = f"{job.case.name}: {reason}"
        return list(by_case.values())

    yield ok_or_failed(
        contradictions(tools.reference, runs=_FURTHER_RUNS),
        ok=f"the reference's {answers} hold when it runs again",
        failed=f"the reference, {reference_name}, "
        "contradicts its own answers when it runs again",
    )

    disputes = []
    for submission in _alternative_references(problem, submission_results):
        program = session.programs.jury_program(submission.source)
        for contradiction in contradictions(program, runs=1):
            disputes.append(f"{submission.name} on {contradiction}")
    if disputes:
        yield Finding(
            "failed",
            f"other accepted solutions would give other answers than {reference_name}",
            disputes,
        )


def _alternative_references(
    problem: Problem, submission_results: Sequence[SubmissionResult]
) -> list[Submission]:
    """Returns the solutions that would be the reference under another name.

    Without a checker, passing has already shown that they give the same answers.
    """
    if not problem.tools.reference_by_default or not problem.task_type.checkers:
        return []
    return [
        result.submission
        for result in submission_results
        if result.submission.is_accepted
        and result.submission.source != problem.tools.reference
        and result.verdict is Verdict.AC
        and not result.partial
    ]


class _AnswerAgainJob(NamedTuple):
    """Has a program answer a case. Returns how that contradicts its answer, or ""."""

    program: Program
    case: Case
    case_files: CaseFiles
    tools: BuiltTools
    jury: BuiltJury

    def run(self, worker: Worker) -> str:
        old = self.case_files.answer
        new = f"{worker.folder}/second-answer"
        try:
            answer = reference_answer(
                worker, self.case, self.tools, self.program, self.case_files.input
            )
            files.write(new, answer)
            if file_digest(new) == file_digest(old):
                return ""
            # A checker may ask only that an output is no worse than the answer, so
            # each is checked against the other.
            reason = self._rejection(worker, output=old, answer=new)
            return reason or self._rejection(worker, output=new, answer=old)
        except JudgeError as error:
            return str(error).partition("\n")[0]

    def _rejection(self, worker: Worker, output: str, answer: str) -> str:
        """Returns why an output does not earn full points against an answer, or ""."""
        flags: Strings = ()
        if isinstance(self.jury.task_type, BatchTask | OutputOnlyTask | TwoStepsTask):
            flags = self.jury.task_type.compare
        context = self._context(worker, answer)
        unjudged = PassResult(
            Ruling(Verdict.AC), NO_RUN, output_from_file(worker, output)
        )
        ruling = check_output(context, unjudged, flags).ruling
        if ruling.verdict is not Verdict.AC:
            first_line = ruling.message.partition("\n")[0]
            return first_line or f"one gets {ruling.verdict} against the other"
        if ruling.fraction is not None and ruling.fraction < 1:
            # A checker may give the same part of the points whatever the answer is.
            against_itself = self._context(worker, answer=output).check(output)
            if against_itself.fraction != ruling.fraction:
                return "one earns only a part of the points against the other"
        return ""

    def _context(self, worker: Worker, answer: str) -> CaseContext:
        case_files = self.case_files._replace(answer=answer)
        job = CaseJob.of(self.jury, self.program, self.case, case_files)
        return job.context(worker)

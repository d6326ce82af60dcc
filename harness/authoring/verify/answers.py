"""Verifies the answers that the reference solution has made.

They are cached, so one bad run would count for ever.
"""

from collections.abc import Iterator, Mapping, Sequence

from harness import files
from harness.authoring.memo import CheckMemo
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
from harness.records import NamedTuple
from harness.store.digests import file_digest, key_of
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

    jury_key = key_of(jury.task_type, [part.key for part in jury.programs.values()])

    def contradictions(
        program: Program, name: str, runs: Mapping[str, int]
    ) -> list[str]:
        jobs = {}
        for case in cases:
            paths = case_files[case.name]
            # The paths of a case's files hold the key of all that they were made from.
            key = key_of(
                (case.name, case.checker_args, paths, file_digest(paths.answer)),
                (program.key, jury_key),
            )
            jobs[key] = _AnswerAgainJob(
                program, case, paths, tools.for_case(case), jury, runs[case.name]
            )
        programs = [program, *jury.programs.values()]
        memo = CheckMemo(session, problem, f"answers of {name}", programs)
        return list(memo.faults(jobs).values())

    reference_runs = _runs_still_needed(problem, cases, submission_results)
    yield ok_or_failed(
        contradictions(tools.reference, "the reference", reference_runs),
        ok=f"the reference's {answers} hold when it runs again",
        failed=f"the reference, {reference_name}, "
        "contradicts its own answers when it runs again",
    )

    disputes = []
    once = {case.name: 1 for case in cases}
    for submission in _alternative_references(problem, submission_results):
        program = session.programs.jury_program(submission.source)
        for contradiction in contradictions(program, submission.name, once):
            disputes.append(f"{submission.name} on {contradiction}")
    if disputes:
        yield Finding(
            "failed",
            f"other accepted solutions would give other answers than {reference_name}",
            disputes,
        )


def _runs_still_needed(
    problem: Problem,
    cases: Sequence[Case],
    submission_results: Sequence[SubmissionResult],
) -> dict[str, int]:
    """Returns how often the reference must answer each case again.

    Without a checker, passing a case as a contestant has shown that once already.
    """
    runs = {case.name: _FURTHER_RUNS for case in cases}
    reference = problem.tools.reference
    if reference is None or problem.task_type.programs:
        return runs
    for result in submission_results:
        if result.submission.source.path == reference.path:
            for ref, case_result in result.cases:
                if case_result.verdict is Verdict.AC:
                    runs[ref.case] = _FURTHER_RUNS - 1
    return runs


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
    runs: int

    def run(self, worker: Worker) -> str:
        for _ in range(self.runs):
            reason = self._contradiction(worker)
            if reason:
                return f"{self.case.name}: {reason}"
        return ""

    def _contradiction(self, worker: Worker) -> str:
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

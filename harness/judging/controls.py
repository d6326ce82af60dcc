"""Finds out whether a jury that failed on a solution's output fails on any output.

A solution may print something that crashes the checker. That is still a judge error,
but a caller who hands out rewards needs to tell it from a jury that is simply broken.
So the case is run once more, with a control in the solution's place. This explains
the first run, and changes neither its verdict nor its score.
"""

import os

from harness.errors import JudgeError, UsageError
from harness.judging.cases import prepare_cases
from harness.judging.evaluate import CaseFiles, CaseJob
from harness.judging.jury import BuiltJury
from harness.judging.jury_builder import build_jury
from harness.judging.session import Session
from harness.model.problem import Problem
from harness.model.programs import Program, Source
from harness.model.results import CaseResult, Control, SubmissionResult
from harness.model.task_types import BatchTask, InteractiveTask, OutputOnlyTask
from harness.model.test_set import Case
from harness.model.verdict import Verdict

_CAT = Source("", command=("cat",))
_HANDLES = {
    Control.ANSWER: "accepts its own answer",
    Control.SOLUTION: "accepts its own solution",
    Control.EMPTY_OUTPUT: "rejects an empty one without failing",
}
_LEAST_MEMORY_MB = 256  # for the program that prints a control


def with_controls(
    session: Session, problem: Problem, result: SubmissionResult
) -> SubmissionResult:
    """Fills in `jury_handles` for each case on which a jury program failed."""
    names = [ref.case for ref, judged in result.cases if _is_jury_failure(judged)]
    if not names or not problem.task_type.programs or session.interrupted:
        return result
    cases = [problem.tests.cases[name] for name in dict.fromkeys(names)]
    try:
        controls = _ControlRuns(session, problem, cases).passed_controls()
    except (JudgeError, UsageError):
        return result  # nothing has been learnt

    explained = []
    for ref, judged in result.cases:
        if _is_jury_failure(judged) and ref.case in controls:
            explained.append((ref, _explained(judged, controls[ref.case])))
        else:
            explained.append((ref, judged))
    return result._replace(cases=tuple(explained))


def _explained(result: CaseResult, control: Control) -> CaseResult:
    remark = f"The jury failed on this output, though it {_HANDLES[control]}."
    return result._replace(message=f"{result.message}\n{remark}", jury_handles=control)


def _is_jury_failure(result: CaseResult) -> bool:
    """A failure of the harness leaves neither evidence nor a score."""
    if result.verdict is not Verdict.JE or result.machine_fault:
        return False
    return (result.evidence, result.score, result.fraction) != (None, None, None)


class _ControlRuns:
    """Tries a problem's jury on some of its cases."""

    def __init__(self, session: Session, problem: Problem, cases: list[Case]) -> None:
        self._session = session
        self._problem = problem
        self._cases = cases
        self._files = prepare_cases(session, problem, cases)
        self._jury = build_jury(session, problem)._replace(
            record=False, show=False, keep=""
        )
        self._checks_an_output = isinstance(
            problem.task_type, BatchTask | OutputOnlyTask
        )

    def passed_controls(self) -> dict[str, Control]:
        """Returns the control that the jury handles, by the name of each such case."""
        control, jobs = self._jobs_with_right_output()
        verdicts = self._run(jobs)
        passed = {name: control for name in verdicts if verdicts[name] is Verdict.AC}
        if not (
            self._checks_an_output or isinstance(self._jury.task_type, InteractiveTask)
        ):
            return passed

        # An answer file that the checker rejects may hold only the best score.
        undecided = [
            case
            for case in self._cases
            if verdicts.get(case.name) not in (Verdict.AC, Verdict.JE)
        ]
        jobs = {case.name: self._printing_job(case, os.devnull) for case in undecided}
        for name, verdict in self._run(jobs).items():
            if verdict is Verdict.WA:
                passed[name] = Control.EMPTY_OUTPUT
        return passed

    def _jobs_with_right_output(self) -> tuple[Control, dict[str, CaseJob]]:
        if self._checks_an_output and self._jury.task_type.passes == 1:
            return Control.ANSWER, {
                case.name: self._printing_job(case, self._files[case.name].answer)
                for case in self._cases
                if _has_answer(self._files[case.name])
            }
        solution = self._jurys_solution()
        if solution is None:
            return Control.SOLUTION, {}
        return Control.SOLUTION, {
            case.name: CaseJob.of(self._jury, solution, case, self._files[case.name])
            for case in self._cases
        }

    def _jurys_solution(self) -> Program | None:
        sources = [entry.source for entry in self._problem.accepted_submissions]
        if self._problem.tools.reference:
            sources.append(self._problem.tools.reference)
        for source in sources:
            (built,) = self._session.programs.build([source])
            if isinstance(built, Program):
                return self._session.programs.as_solution(built)
        return None

    def _printing_job(self, case: Case, path: str) -> CaseJob:
        """A job whose solution only prints a file."""
        cat = self._session.programs.jury_program(_CAT, reads=(path,))
        printing = case._replace(solution_args=(path,))
        return CaseJob.of(
            _for_printing(self._jury), cat, printing, self._files[case.name]
        )

    def _run(self, jobs: dict[str, CaseJob]) -> dict[str, Verdict]:
        results = self._session.executor.map(jobs.values())
        return {
            name: result.verdict for name, result in zip(jobs, results, strict=True)
        }


def _has_answer(case_files: CaseFiles) -> bool:
    return case_files.has_answer and os.path.getsize(case_files.answer) > 0


def _for_printing(jury: BuiltJury) -> BuiltJury:
    memory_mb = max(jury.limits.memory_mb, _LEAST_MEMORY_MB)
    limits = jury.limits._replace(time_s=jury.limits.jury_time_s, memory_mb=memory_mb)
    task_type = jury.task_type
    if isinstance(task_type, BatchTask | OutputOnlyTask):
        task_type = task_type._replace(files=("", ""))
    return jury._replace(limits=limits, task_type=task_type)

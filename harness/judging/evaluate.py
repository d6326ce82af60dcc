"""Judges one solution on one test case, inside a worker.

The scheduler sends a `CaseSequenceJob`, which runs a `CaseJob` for each of its cases.
That makes a `CaseContext`, and `judge_passes` hands it to the module in `task_types/`
for the problem's task type, which runs the programs and gives a ruling.
`case_result.py` then adds the figures and the evidence.
"""

import os
from collections.abc import Sequence
from typing import assert_never

from harness import files
from harness.errors import JudgeError, describe_os_error, is_machine_fault
from harness.judging.case_result import (
    lacks_dialogue,
    make_case_result,
    with_dialogue_of,
)
from harness.judging.conventions import JuryPaths
from harness.judging.jury import BuiltJury
from harness.judging.task_types import batch
from harness.judging.task_types.context import CaseContext, PassResult
from harness.model.programs import Program
from harness.model.results import CaseResult, Ruling
from harness.model.task_types import (
    BatchTask,
    CommunicationTask,
    InteractiveTask,
    OutputOnlyTask,
    RunTwiceTask,
    TestingToolTask,
    TwoStepsTask,
)
from harness.model.test_set import Case, StoredData
from harness.model.verdict import Verdict
from harness.process.monitor.batch import run_series
from harness.process.monitor.worker import Worker
from harness.process.spawn import Role
from harness.records import NamedTuple
from harness.workers.executor import Shared

_NO_DATA = StoredData("")

_BRIEF_RUN_S = 0.04
# In a series, a run is given this long before it is watched as any other.
_LEAST_PATIENCE_S = 0.02
_PATIENCE_FACTOR = 4  # times what the solution usually takes
# A series that breaks off has cost more than it saved.
_MOST_SERIES_FAILURES = 2


class CaseFiles(NamedTuple):
    """A case's input and answer, as finished files."""

    input: str
    answer: str
    has_answer: bool = True  # otherwise the answer is only an empty stand-in


class CaseJob(NamedTuple):
    """A worker's job of judging one solution on one case."""

    programs: Shared[tuple[BuiltJury, Program]]  # the jury and the solution
    case: Case
    case_files: CaseFiles

    @classmethod
    def of(
        cls, jury: BuiltJury, solution: Program, case: Case, case_files: CaseFiles
    ) -> "CaseJob":
        """Make a job that shares its programs with no other."""
        return cls(Shared((jury, solution)), without_data(case), case_files)

    def run(self, worker: Worker) -> CaseResult:
        """Judge the case. A failure of the jury or the harness gives JE.

        A failed dialogue that has bypassed the relay runs again, only to be recorded.
        """
        result = self.run_once(worker)
        if lacks_dialogue(result):
            recorded = self.run_once(worker, is_second_run=True)
            return with_dialogue_of(recorded, result)
        return result

    def run_once(self, worker: Worker, is_second_run: bool = False) -> CaseResult:
        """Judge the case. A failure may lack a part of a long dialogue."""
        try:
            context = self.context(worker)
            if is_second_run:
                context = context._replace(is_second_run=True)
            return _judge_case(context)
        except (JudgeError, OSError) as error:
            return _abort_with_judge_error(worker, error)

    def context(self, worker: Worker) -> CaseContext:
        """Get the worker ready for the case, and return all that judging it needs."""
        jury, solution = self.programs.value
        if jury.programs:
            # The first time, the jury's launcher starts while this worker prepares.
            has_script = any(program.python_files for program in jury.programs.values())
            worker.launcher(Role.JURY, for_script=has_script)
            worker.fresh_folder("feedback")
            if jury.limits.untrusted_jury:
                _remove_earlier_cases(worker)

        keep_folder = ""
        if jury.keep:
            keep_folder = f"{jury.keep}/{files.unique_name('')}"
            os.makedirs(keep_folder)

        paths = JuryPaths(
            input=self.case_files.input,
            answer=self.case_files.answer,
            feedback=worker.feedback,
            output=f"{worker.feedback}/interactor-output",
        )
        return CaseContext(
            worker=worker,
            jury=jury,
            solution=solution,
            case=self.case,
            paths=paths,
            has_answer=self.case_files.has_answer,
            keep_folder=keep_folder,
        )


def _remove_earlier_cases(worker: Worker) -> None:
    """A jury program reads the worker's folder, where other problems' files may be."""
    for entry in list(os.scandir(worker.folder)):
        if not entry.is_dir(follow_symlinks=False):
            os.unlink(entry)
        elif not os.access(entry, os.R_OK) or os.listdir(entry):
            files.empty_folder(entry.path)


def judge_passes(context: CaseContext) -> list[PassResult]:
    """Judge a case as its task type asks, with a result for each run of a solution."""
    task_type = context.jury.task_type
    if isinstance(task_type, BatchTask):
        return [batch.judge(context, task_type)]

    # With the relay, these would add a twentieth to a small check of a batch task.
    from harness.judging.task_types import (  # noqa: PLC0415
        communication,
        interactive,
        output_only,
        run_twice,
        testing_tool,
        two_steps,
    )

    match task_type:
        case InteractiveTask():
            return [interactive.judge(context, task_type)]
        case CommunicationTask():
            return [communication.judge(context, task_type)]
        case OutputOnlyTask():
            return [output_only.judge(context, task_type)]
        case RunTwiceTask():
            return run_twice.judge(context, task_type)
        case TwoStepsTask():
            return two_steps.judge(context, task_type)
        case TestingToolTask():
            return testing_tool.judge(context, task_type)
        case _:
            assert_never(task_type)


def _judge_case(context: CaseContext) -> CaseResult:
    passes = judge_passes(context)

    # In a multi-pass problem, the jury asks for another pass by leaving its input.
    most_passes = context.jury.task_type.passes
    next_input = f"{context.paths.feedback}/nextpass.in"
    while most_passes > 1 and os.path.exists(next_input):
        ruling = _ruling_on_next_pass(passes, most_passes)
        if ruling.verdict is not Verdict.AC:
            passes[-1] = passes[-1]._replace(ruling=ruling)
            break
        context = context.with_paths(input=f"{context.worker.folder}/pass.in")
        os.replace(next_input, context.paths.input)
        passes += judge_passes(context)

    return make_case_result(context, passes)


def _ruling_on_next_pass(passes: list[PassResult], most_passes: int) -> Ruling:
    """Return the last ruling, or JE if the jury should not have asked for more."""
    ruling = passes[-1].ruling
    if ruling.verdict is Verdict.WA:
        message = "the jury program rejected the output but asked for another pass"
        return Ruling(Verdict.JE, message)
    if ruling.verdict is Verdict.AC and len(passes) == most_passes:
        message = f"the jury program asked for more than {most_passes} passes"
        return Ruling(Verdict.JE, message)
    return ruling


def _abort_with_judge_error(worker: Worker, error: JudgeError | OSError) -> CaseResult:
    """End whatever the worker has running, and return the error as a result."""
    worker.end_all()
    message = describe_os_error(error) if isinstance(error, OSError) else str(error)
    return CaseResult(Verdict.JE, message, machine_fault=is_machine_fault(error))


def without_data(case: Case) -> Case:
    """Return a case that is small to send to a worker, which reads its files."""
    return case._replace(input=_NO_DATA, answer=None, validations=())


def is_brief_success(result: CaseResult) -> bool:
    """Whether the solution's next cases may go to one worker together."""
    return result.verdict is Verdict.AC and result.wall_s < _BRIEF_RUN_S


class CaseSequenceJob(NamedTuple):
    """A worker's job of judging one solution on several cases in turn.

    Brief batch cases are started as a series, with one message to the launcher.
    """

    programs: Shared[tuple[BuiltJury, Program]]  # the jury and the solution
    cases: tuple[tuple[Case, CaseFiles], ...]
    usual_s: float  # what the solution's last case took

    def run(self, worker: Worker) -> list[CaseResult]:
        """Return results for the first cases, until they fail or take time."""
        _, solution = self.programs.value
        jobs = [CaseJob(self.programs, case, paths) for case, paths in self.cases]
        results: list[CaseResult] = []

        # A solution's first run here waits for launchers to start, so it goes alone.
        if solution.argv not in worker.series_failures:
            worker.series_failures = {solution.argv: 0}
            results.append(jobs[0].run(worker))
            if not is_brief_success(results[0]):
                return results

        remaining = jobs[len(results) :]
        if _suits_series(worker, remaining):
            patience_s = max(_LEAST_PATIENCE_S, _PATIENCE_FACTOR * self.usual_s)
            results += _judge_as_series(worker, remaining, patience_s)
            if len(results) < len(jobs) or results[-1].wall_s > patience_s:
                worker.series_failures[solution.argv] += 1

        for job in jobs[len(results) :]:
            if results and not is_brief_success(results[-1]):
                break
            results.append(job.run(worker))
        return results


def _suits_series(worker: Worker, jobs: Sequence[CaseJob]) -> bool:
    if len(jobs) < 2 or not worker.runs_series:
        return False
    jury, solution = jobs[0].programs.value
    task_type = jury.task_type
    if not isinstance(task_type, BatchTask) or task_type.passes > 1 or jury.keep:
        return False
    if not solution.access or solution.python_files or jury.limits.untrusted_jury:
        return False
    if worker.series_failures[solution.argv] >= _MOST_SERIES_FAILURES:
        return False
    # The launcher can check quickly only that an empty folder has stayed empty.
    if solution.links or any(task_type.files):
        return False
    return not any(job.case.files for job in jobs)


def _judge_as_series(
    worker: Worker, jobs: Sequence[CaseJob], patience_s: float
) -> list[CaseResult]:
    """Return results for the first few jobs. The others were not started."""
    try:
        spawn = jobs[0].context(worker).solution_spawn()
        cases = [(job.case.solution_args, job.case_files.input) for job in jobs]
        runs = run_series(worker, spawn, cases, patience_s)
    except (JudgeError, OSError) as error:
        # Any of the cases may have run, and none gets a second run.
        return [_abort_with_judge_error(worker, error)] * len(jobs)

    results = []
    for job, finished_run in zip(jobs, runs, strict=False):
        try:
            context = job.context(worker)._replace(finished_run=finished_run)
            results.append(_judge_case(context))
        except (JudgeError, OSError) as error:
            results.append(_abort_with_judge_error(worker, error))
    return results

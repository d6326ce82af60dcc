"""Judges one solution on one case, inside a worker."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from harness import files
from harness.errors import JudgeError, describe_os_error, is_machine_fault
from harness.formats.case_text import unseen_blanks
from harness.judging.conventions import JuryPaths
from harness.judging.evidence import excerpt, excerpt_around, last_words
from harness.judging.jury import BuiltJury
from harness.judging.task_types import batch
from harness.judging.task_types.context import CaseContext, PassResult
from harness.model.facts import Transcript
from harness.model.programs import Program, Words
from harness.model.results import CaseResult, Difference, Evidence, Ruling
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
from harness.process.monitor.batch import CapturedOutput, run_batches
from harness.process.monitor.worker import Worker
from harness.process.spawn import Role
from harness.rules import compare, verdicts
from harness.rules.crashes import diagnose
from harness.store.digests import key_of
from harness.text import decode
from harness.workers.executor import Shared

_ELSEWHERE = StoredData("")
_figures = attrgetter("cpu_s", "wall_s", "memory_mb")


class CaseFiles(NamedTuple):
    """A case's input and answer, as finished files."""

    input: str
    answer: str
    answered: bool = True  # otherwise the answer is only an empty stand-in


def without_data(case: Case) -> Case:
    """For a worker, which has its files."""
    return case._replace(input=_ELSEWHERE, answer=None, validations=())


class CaseJob(NamedTuple):
    """Gives JE, and raises nothing, when the jury or the harness fails."""

    sides: Shared[tuple[BuiltJury, Program]]
    case: Case
    ready: CaseFiles

    @classmethod
    def of(
        cls, jury: BuiltJury, solution: Program, case: Case, ready: CaseFiles
    ) -> "CaseJob":
        return cls(Shared((jury, solution)), without_data(case), ready)

    def run(self, worker: Worker) -> CaseResult:
        try:
            context = self.context(worker)
        except (JudgeError, OSError) as error:
            return judge_error(worker, error)
        return self.conclude(context)

    def conclude(self, context: CaseContext) -> CaseResult:
        try:
            return _judge(context)
        except (JudgeError, OSError) as error:
            return judge_error(context.worker, error)

    def context(self, worker: Worker) -> CaseContext:
        return self.meeting_in(worker, "feedback")

    def meeting_in(self, worker: Worker, folder: str) -> CaseContext:
        """The jury's programs leave their findings in the worker's folder of this name."""
        jury, solution = self.sides.value
        feedback = f"{worker.folder}/{folder}"
        if jury.programs:
            # The first time, it starts while this worker imports and prepares.
            worker.launcher(
                Role.JURY,
                for_script=any(each.script for each in jury.programs.values()),
            )
            worker.fresh_folder(folder)
        return CaseContext(
            worker=worker,
            jury=jury,
            solution=solution,
            case=self.case,
            paths=JuryPaths(
                input=self.ready.input,
                answer=self.ready.answer,
                feedback=feedback,
                output=f"{feedback}/interactor-output",
            ),
            answered=self.ready.answered,
            kept=jury.keep and _new_folder(jury.keep),
        )


def judge_error(worker: Worker, error: JudgeError | OSError) -> CaseResult:
    """Also ends whatever the worker has running."""
    worker.end_all()
    message = describe_os_error(error) if isinstance(error, OSError) else str(error)
    return CaseResult(Verdict.JE, message, machine_fault=is_machine_fault(error))


def judge_passes(context: CaseContext) -> list[PassResult]:
    match task_type := context.jury.task_type:
        case BatchTask():
            return [batch.judge_pass(context, task_type)]
        case InteractiveTask():
            from harness.judging.task_types import interactive

            return [interactive.judge_pass(context, task_type)]
        case TestingToolTask():
            from harness.judging.task_types import testing_tool

            return testing_tool.judge_passes(context, task_type)
        case CommunicationTask():
            from harness.judging.task_types import communication

            return [communication.judge_pass(context, task_type)]
        case RunTwiceTask() | TwoStepsTask():
            from harness.judging.task_types import two_runs

            if isinstance(task_type, RunTwiceTask):
                return two_runs.judge_runs(context, task_type)
            return two_runs.judge_steps(context, task_type)
        case OutputOnlyTask():
            from harness.judging.task_types import output_only

            return [output_only.judge_pass(context, task_type)]


def _judge(context: CaseContext) -> CaseResult:
    most, next_input = (
        context.jury.task_type.passes,
        f"{context.paths.feedback}/nextpass.in",
    )
    passes: list[PassResult] = []
    while True:
        passes += judge_passes(context)
        ruling = passes[-1].ruling
        if most == 1 or not os.path.exists(next_input):
            break
        if ruling.verdict is Verdict.WA:
            ruling = Ruling(
                Verdict.JE,
                "the jury program rejected the output but asked for another pass",
            )
        elif ruling.verdict is Verdict.AC and len(passes) == most:
            ruling = Ruling(
                Verdict.JE, f"the jury program asked for more than {most} passes"
            )
        if ruling.verdict is not Verdict.AC:
            break
        context = context._replace(
            paths=context.paths._replace(input=f"{context.worker.folder}/pass.in")
        )
        os.replace(next_input, context.paths.input)
    return _result(context, ruling, passes)


def _result(
    context: CaseContext, ruling: Ruling, passes: list[PassResult]
) -> CaseResult:
    if context.kept:
        passes = _keep(context, passes)
    ruling, warning = diagnose(ruling, passes[-1].run, context.solution)
    if len(passes) > 1 and ruling.verdict is not Verdict.AC:
        ruling = ruling._replace(message=f"in pass {len(passes)}: {ruling.message}")
    evidence = None
    if ruling.verdict is not Verdict.AC:
        evidence = _evidence(context, ruling, passes)
        if context.solution.access:
            said = evidence.stderr + evidence.output + ruling.message
            ruling = verdicts.with_sandbox_hint(ruling, said)
        ruling = _with_note_on_blanks(context, ruling)
    elif context.jury.show or passes[-1].unchecked:
        evidence = _evidence(context, ruling, passes)
    elif context.jury.record:
        evidence = Evidence(transcripts=_transcripts(passes))
    cpu_s, wall_s, memory_mb = map(
        max, zip(*[_figures(each.run) for each in passes], strict=True)
    )
    return CaseResult(
        verdict=ruling.verdict,
        message=ruling.message,
        cpu_s=cpu_s,
        wall_s=wall_s,
        memory_mb=memory_mb,
        score=ruling.score,
        fraction=ruling.fraction,
        evidence=evidence,
        warning=warning,
        unchecked=passes[-1].unchecked,
        unconfirmed=passes[-1].unchecked
        and isinstance(context.jury.task_type, TestingToolTask),
        dialogue="" if context.case.run is None else _digest_of(_transcripts(passes)),
        kept=context.kept,
        phrases=_phrases_in(
            f"{context.paths.feedback}/judgemessage.txt", context.jury.phrases
        ),
    )


def _with_note_on_blanks(context: CaseContext, ruling: Ruling) -> Ruling:
    if not context.case.keeps_blanks or ruling.verdict is Verdict.JE:
        return ruling
    blanks = unseen_blanks(files.chunks(context.paths.input))
    return (
        ruling._replace(message=f"{ruling.message}\nNote that {blanks}.")
        if blanks
        else ruling
    )


def _new_folder(parent: str) -> str:
    os.makedirs(folder := f"{parent}/{files.unique_name('')}")
    return folder


def _keep(context: CaseContext, passes: list[PassResult]) -> list[PassResult]:
    """Names each file by the extension that it will have, and returns the passes cut down for the reports."""
    from harness.process.relay.channel import shortened

    folder, output = context.kept, passes[-1].output
    files.write(f"{folder}/in", files.chunks(context.paths.input))
    if context.answered:
        files.write(f"{folder}/ans", files.chunks(context.paths.answer))
    said = (each.solution_start for each in _transcripts(passes))
    files.write(f"{folder}/out", output.chunks() if output else said)
    open(f"{folder}/err", "ab").close()
    return [
        each._replace(
            transcripts=tuple(shortened(one, files.MB) for one in each.transcripts)
        )
        for each in passes
    ]


def _transcripts(passes: list[PassResult]) -> tuple[Transcript, ...]:
    return tuple(transcript for each in passes for transcript in each.transcripts)


def _digest_of(transcripts: tuple[Transcript, ...]) -> str:
    """Each side is taken whole, since where the pipes cut its messages is a matter of timing."""
    sides = []
    for transcript in transcripts:
        chunks = (*transcript.head, *transcript.tail)
        sides.append(b"".join(data for by_solution, _, data in chunks if by_solution))
        sides.append(
            b"".join(data for by_solution, _, data in chunks if not by_solution)
        )
    return key_of(sides)


def _phrases_in(path: str, phrases: Words) -> Words:
    if not phrases or not os.path.isfile(path) or not os.path.getsize(path):
        return ()
    import mmap

    with (
        open(path, "rb") as file,
        mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as message,
    ):
        return tuple(phrase for phrase in phrases if message.find(phrase.encode()) >= 0)


def _evidence(
    context: CaseContext, ruling: Ruling, passes: list[PassResult]
) -> Evidence:
    output, paths, explicit = passes[-1].output, context.paths, ""
    if isinstance(context.jury.task_type, InteractiveTask):
        with suppress(FileNotFoundError):
            explicit = decode(files.read(f"{paths.feedback}/explicit.in", files.MB))
    evidence = Evidence(
        input=excerpt(files.chunks(passes[-1].handed or paths.input)),
        stderr=last_words(decode(passes[-1].run.stderr)),
        jury_stderr=last_words(ruling.jury_stderr),
        # After a dialogue, a run that only reads and writes is explained by its output.
        transcripts=_transcripts(passes) if not output or context.jury.record else (),
        explicit_input=explicit,
    )
    return _with_output(evidence, context, ruling, output) if output else evidence


def _with_output(
    evidence: Evidence, context: CaseContext, ruling: Ruling, output: CapturedOutput
) -> Evidence:
    answer = partial(files.chunks, context.paths.answer)
    difference = ruling.difference
    if (
        difference is None
        and ruling.verdict is Verdict.WA
        and os.path.getsize(context.paths.answer)
    ):
        # A checker does not say where it found its fault.
        difference = compare.compare(
            output.chunks, answer, compare.CompareOptions(case_sensitive=True)
        ).difference
    if difference is None:
        return evidence._replace(
            expected=excerpt(answer()), output=excerpt(output.chunks())
        )
    expected, in_expected = excerpt_around(answer(), difference.answer)
    got, in_got = excerpt_around(output.chunks(), difference.output)
    return evidence._replace(
        expected=expected,
        output=got,
        difference=Difference(output=in_got, answer=in_expected),
    )


# Judges one solution on a run of cases, inside a worker. Brief ones are started as a series.

_BRIEF_S = 0.04
_LEAST_PATIENCE_S, _PATIENCE_FACTOR = 0.02, 4
# A series that breaks off has cost more than it saved.
_MOST_SETBACKS = 2


def is_brief_success(result: CaseResult) -> bool:
    return result.verdict is Verdict.AC and result.wall_s < _BRIEF_S


class RunJob(NamedTuple):
    """Gives results for the first few of its cases: it leaves off once they fail or take time."""

    sides: Shared[tuple[BuiltJury, Program]]
    cases: tuple[tuple[Case, CaseFiles], ...]
    usual_s: float  # what the solution's last case took

    def run(self, worker: Worker) -> list[CaseResult]:
        solution = self.sides.value[1]
        jobs = [CaseJob(self.sides, *each) for each in self.cases]
        results: list[CaseResult] = []
        if (
            solution.argv not in worker.series_failures
        ):  # its first run here also waits for launchers to start
            worker.series_failures = {solution.argv: 0}
            results.append(jobs[0].run(worker))
            if not is_brief_success(results[0]):
                return results
        rest = jobs[len(results) :]
        if (
            len(rest) > 1
            and worker.series_failures[solution.argv] < _MOST_SETBACKS
            and _suits_series(worker, rest)
        ):
            patience_s = max(_LEAST_PATIENCE_S, _PATIENCE_FACTOR * self.usual_s)
            results += _as_series(worker, rest, patience_s)
            worker.series_failures[solution.argv] += (
                len(results) < len(jobs) or results[-1].wall_s > patience_s
            )
        for job in jobs[len(results) :]:
            if results and not is_brief_success(results[-1]):
                break
            results.append(job.run(worker))
        return results


def _suits_series(worker: Worker, jobs: Sequence[CaseJob]) -> bool:
    jury, solution = jobs[0].sides.value
    task_type = jury.task_type
    if (
        not worker.runs_series
        or not isinstance(task_type, BatchTask)
        or task_type.passes > 1
    ):
        return False
    # The launcher can check quickly only that an empty folder has stayed empty.
    needs_files = (
        solution.links or any(task_type.files) or any(job.case.files for job in jobs)
    )
    return bool(solution.access) and not (needs_files or solution.script or jury.keep)


def _as_series(
    worker: Worker, jobs: Sequence[CaseJob], patience_s: float
) -> list[CaseResult]:
    """A fault of the harness spoils the series. Its cases may have run, so they get JE and no second run."""
    try:
        spawn = jobs[0].context(worker).solution_spawn()
        cases = [(job.case.solution_args, job.ready.input) for job in jobs]
        runs = run_batches(worker, spawn, cases, patience_s)
        return [
            job.conclude(job.context(worker)._replace(ran=ran))
            for job, ran in zip(jobs, runs, strict=False)
        ]
    except (JudgeError, OSError) as error:
        return [judge_error(worker, error)] * len(jobs)

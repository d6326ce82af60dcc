"""Runs all that must be run before a package can be written, in either generation."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from harness import files
from harness.export.entries import CURRENT, LEGACY, NotExportable
from harness.formats import transcripts
from harness.judging.cases import prepare
from harness.judging.evaluate import CaseFiles, CaseJob
from harness.judging.jury_build import assemble
from harness.judging.schedule import judge
from harness.judging.session import Session
from harness.judging.tally import StopRule
from harness.judging.time_limit import with_time_limit
from harness.model.problem import Problem
from harness.model.programs import Program, Words
from harness.model.results import SubmissionResult
from harness.model.task_types import (
    BatchTask,
    CommunicationTask,
    OutputOnlyTask,
    RunTwiceTask,
    TaskType,
    TestingToolTask,
    TwoStepsTask,
)
from harness.model.test_set import Case, StoredData
from harness.model.verdict import Verdict

# Records the dialogues that stand for an interactive problem's samples.


def dialogues_of(
    session: Session,
    problem: Problem,
    ready: Mapping[str, CaseFiles],
    submission_results: Sequence[SubmissionResult],
) -> dict[str, bytes]:
    """For every sample, or for none. One that a package already has is kept."""
    tests = problem.tests
    samples = {
        ref.case: tests.cases[ref.case] for ref in tests.refs() if tests.is_sample(ref)
    }
    dialogues = {
        name: files.read(path)
        for name, case in samples.items()
        if os.path.isfile(path := _beside(case))
    }
    missing = [case for name, case in samples.items() if name not in dialogues]
    if missing and (reference := _reference(session, problem, submission_results)):
        jury = assemble(session, problem)._replace(record=True)
        results = session.executor.map(
            CaseJob.of(jury, reference, case, ready[case.name]) for case in missing
        )
        for case, result in zip(missing, results, strict=True):
            passes = (
                result.evidence.transcripts
                if result.evidence and result.verdict is Verdict.AC
                else ()
            )
            if passes and not any(each.omitted_bytes for each in passes):
                dialogues[case.name] = transcripts.render(transcripts.lines_of(passes))
    if lacking := [name for name in samples if name not in dialogues]:
        session.progress.note(
            f"the samples are not shown: {lacking[0]} has no dialogue of under 1 MB with an accepted solution"
        )
    return {} if lacking else dialogues


def _beside(case: Case) -> str:
    return (
        f"{os.path.splitext(case.input.path)[0]}.interaction"
        if isinstance(case.input, StoredData)
        else ""
    )


def _reference(
    session: Session, problem: Problem, submission_results: Sequence[SubmissionResult]
) -> Program | None:
    accepted = sorted(
        (
            submission_result
            for submission_result in submission_results
            if submission_result.verdict is Verdict.AC
        ),
        key=lambda submission_result: -(submission_result.score or 0),
    )
    sources = filter(
        None,
        (
            problem.tools.reference,
            *(
                submission_result.submission.source
                for submission_result in accepted[:1]
            ),
        ),
    )
    built = session.build(sources)
    return next(
        (session.as_solution(each) for each in built if isinstance(each, Program)), None
    )


def said_by(side: str, dialogue: bytes) -> bytes:
    return b"".join(
        line[1:]
        for line in dialogue.splitlines(keepends=True)
        if line.startswith(side.encode())
    )


# How each shape of task fits the format. One that does not is refused before anything is run.


def is_interactive(task_type: TaskType) -> bool:
    return (
        bool(task_type.interactor)
        if isinstance(task_type, RunTwiceTask)
        else not isinstance(task_type, BatchTask)
    )


def passes_of(task_type: TaskType) -> int:
    return 2 if isinstance(task_type, RunTwiceTask) else task_type.passes


def process_args(task_type: TaskType) -> Words:
    """What a solution that a manager talks to expects on its command line. Its FIFOs are now its standard streams."""
    if not isinstance(task_type, CommunicationTask):
        return ()
    return (
        *(() if task_type.standard_streams else ("/dev/stdin", "/dev/stdout")),
        *["0"] * task_type.always_numbered,
    )


def require_expressible(problem: Problem, version: str) -> None:
    match task_type := problem.task_type:
        case BatchTask(files=names) | RunTwiceTask(files=names) if any(names):
            used = " and ".join(filter(None, names))
            raise NotExportable(
                f"its solutions use {used}, and those of a package use the standard streams"
            )
        case TestingToolTask(tool=tool):
            raise NotExportable(
                f"{os.path.basename(tool.source.path)} starts the solution itself"
            )
        case CommunicationTask(manager=manager, processes=count) if count > 1:
            name = os.path.basename(manager.source.path)
            raise NotExportable(
                f"{name} talks to {count} processes at once, and an interactor talks to one"
            )
        case CommunicationTask(manager=manager) if (
            process_args(task_type) and version == LEGACY
        ):
            name = os.path.basename(manager.source.path)
            raise NotExportable(
                f"the solution that {name} talks to takes its FIFOs or number as arguments",
                CURRENT,
            )
        case TwoStepsTask():
            raise NotExportable(
                "it is a two-step task, whose solution writes a file for its own second run"
            )
        case OutputOnlyTask():
            raise NotExportable("it is an output-only task")
    if passes_of(task_type) > 1 and version == LEGACY:
        raise NotExportable("a solution runs more than once on each case", CURRENT)
    for case in problem.tests.cases.values() if version == LEGACY else ():
        if case.solution_args or case.files:
            raise NotExportable(
                f"case {case.name} gives the solution arguments or files", CURRENT
            )
    if not problem.tests.cases:
        raise NotExportable("it has no cases")


class ExportRuns(NamedTuple):
    problem: Problem  # with its time limit
    ready: Mapping[str, CaseFiles]
    submission_results: tuple[
        SubmissionResult, ...
    ]  # a contestant's place in the package depends on what it earns
    skipped: tuple[tuple[str, str], ...]  # contestant and reason
    dialogues: Mapping[str, bytes]  # of the samples, by case

    @property
    def shows_samples(self) -> bool:
        """An interactor's input is a secret, so such a sample can be shown only as a dialogue."""
        return not is_interactive(self.problem.task_type) or bool(self.dialogues)


def survey(session: Session, problem: Problem) -> ExportRuns:
    problem = with_time_limit(session, problem)
    ready = prepare(session, problem, list(problem.tests.cases.values()))
    if isinstance(problem.task_type, BatchTask) and not problem.task_type.checkers:
        for name in (name for name, each in ready.items() if not each.answered):
            raise NotExportable(f"case {name} has no answer to compare an output with")
    problem_results = judge(
        session,
        problem,
        problem.tests,
        problem.submissions,
        StopRule(skip_lost_groups=True),
    )
    if session.interrupted:
        raise KeyboardInterrupt
    dialogues = (
        dialogues_of(session, problem, ready, problem_results.submission_results)
        if is_interactive(problem.task_type)
        else {}
    )
    return ExportRuns(
        problem,
        ready,
        problem_results.submission_results,
        problem_results.skipped,
        dialogues,
    )

"""Tries a jury program that the user named on outputs that cannot be right, before its word is taken.

Exit status 0 may mean "accepted", or only "I have printed my verdict". Nothing in a program's text tells which.
"""

import os
import re
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from harness import files
from harness.errors import JudgeError, UsageError
from harness.judging import conventions
from harness.judging.cases import prepare
from harness.judging.conventions import ASSUMED_PLAIN
from harness.judging.evaluate import CaseFiles, CaseJob
from harness.judging.jury import BuiltJury
from harness.judging.jury_build import assemble, uses_kit
from harness.judging.session import Session
from harness.model.problem import Problem
from harness.model.programs import Source
from harness.model.results import CaseResult
from harness.model.task_types import (
    RECOGNISED,
    BatchTask,
    InteractiveTask,
    JuryProgram,
    TestingToolTask,
)
from harness.model.test_set import Case
from harness.model.verdict import Verdict
from harness.process.monitor.worker import Worker
from harness.store.digests import file_digest, key_of
from harness.text import decode, last_lines, quote

_CASES_TRIED = 3
_CASES_SEARCHED = 20  # for those whose answer is not empty
_LONGEST_ANSWER_READ = 8 * files.MB
_TIME_S, _LEAST_MEMORY_MB = 5, 256  # for the program that prints a wrong output
_ODD_NUMBER = b"734061853"  # too odd to be anybody's secret
_JUNK_LINES = 2000  # more than most limits on queries

_EMPTY, _JUNK = "an empty output", "junk"
_GARBLED = "an output with made-up numbers"
# A program may crash on words, and yet print its verdict and exit with 0 on anything that it can parse.
_JUNK_MESSAGES = {
    "a number, over and over": b"%b\n",
    "two numbers, over and over": b"%b %b\n",
    "one query, over and over": b"? %b\n",
    "a made-up answer": b"! %b\n",
}


class _Sample(NamedTuple):
    """A case whose files are made."""

    case: Case
    files: CaseFiles

    def answer(self) -> bytes:
        return files.read(self.files.answer, _LONGEST_ANSWER_READ)

    def may_expect_nothing(self) -> bool:
        return self.files.answered and not self.answer().strip()


def screened(session: Session, problem: Problem, cases: Iterable[Case]) -> Problem:
    """Raises UsageError if a checker or an interactor with no named convention accepts what cannot be right.

    A testing tool is not refused: the problem that is returned says whether its exit status can be believed.
    """
    task_type = problem.task_type
    is_tool = isinstance(task_type, TestingToolTask) and not task_type.accepts
    if not (
        is_tool
        or any(program.convention == RECOGNISED for program in task_type.programs)
    ):
        return problem
    jury = _jury_for_trials(session, problem)
    if not (samples := _samples(session, problem, cases)):
        return problem  # judging meets the same broken cases, and reports them

    key = _key(session, jury, samples)
    has_rejected = session.store.recall(key) is not None
    if not has_rejected:
        session.progress.status(f"{problem.name}: trying its jury on wrong outputs")
        if is_tool:
            has_rejected = _rejects_by_status(session, jury, samples)
        else:
            has_rejected = _screen_programs(session, problem, jury, samples)
        if has_rejected:
            session.store.remember(key, b"")
    if isinstance(task_type, TestingToolTask):
        return problem._replace(
            task_type=task_type._replace(rejects_by_status=has_rejected)
        )
    return problem


def _jury_for_trials(session: Session, problem: Problem) -> BuiltJury:
    jury = assemble(session, problem)
    limits = jury.limits._replace(
        time_s=_TIME_S, memory_mb=max(jury.limits.memory_mb, _LEAST_MEMORY_MB)
    )
    task_type = jury.task_type
    if isinstance(task_type, BatchTask):
        task_type = task_type._replace(
            files=("", "")
        )  # a missing file would be rejected before the checker saw it
    return jury._replace(
        limits=limits, task_type=task_type, pty=False, record=True, show=False, keep=""
    )


def _samples(
    session: Session, problem: Problem, cases: Iterable[Case]
) -> list[_Sample]:
    """A few of the cases. Those on which a solution has nothing to print are taken only if there are no others."""
    telling, quiet = [], []
    for case in islice(cases, _CASES_SEARCHED):
        try:
            sample = _Sample(case, prepare(session, problem, [case])[case.name])
        except (UsageError, JudgeError):
            continue
        if isinstance(problem.task_type, BatchTask) and sample.may_expect_nothing():
            quiet.append(sample)
        else:
            telling.append(sample)
        if len(telling) == _CASES_TRIED:
            break
    return telling or quiet[:_CASES_TRIED]


def _key(session: Session, jury: BuiltJury, samples: Sequence[_Sample]) -> str:
    programs = [
        (jury.programs[each.source].key, each.convention, each.args)
        for each in jury.task_type.programs
    ]
    data = [
        (file_digest(made.input), file_digest(made.answer), made.answered, case.run)
        for case, made in samples
    ]
    return key_of(
        "screening", type(jury.task_type).__name__, programs, data, session.confined
    )


def _wrong_outputs(jury: BuiltJury, sample: _Sample) -> dict[str, bytes]:
    """By the words that describe them."""
    outputs = {_JUNK: b"qzx junk\n" * _JUNK_LINES}
    if not isinstance(jury.task_type, BatchTask):
        outputs[_EMPTY] = b""
        for kind, message in _JUNK_MESSAGES.items():
            outputs[kind] = message.replace(b"%b", _ODD_NUMBER) * _JUNK_LINES
        return outputs
    if not sample.may_expect_nothing():
        outputs[_EMPTY] = b""
    answer = sample.answer().strip() or b"0"
    garbled = re.sub(rb"-?\d+(\.\d+)?", b"-" + _ODD_NUMBER, answer)
    if garbled != answer:
        outputs[_GARBLED] = garbled + b"\n"
    return outputs


def _jobs_by_kind(
    session: Session, jury: BuiltJury, samples: Sequence[_Sample]
) -> dict[str, list[CaseJob]]:
    """Each job judges a program that only prints one wrong output."""
    os.makedirs(folder := f"{session.folder}/wrong-outputs", exist_ok=True)
    printer = session.jury_program(Source("", command=("cat",)), reads=(folder,))
    jobs: dict[str, list[CaseJob]] = {}
    for number, sample in enumerate(samples):
        for kind, output in _wrong_outputs(jury, sample).items():
            files.write(path := f"{folder}/{number} {kind}", output)
            case = sample.case._replace(solution_args=(path,), keeps_blanks=False)
            jobs.setdefault(kind, []).append(
                CaseJob.of(jury, printer, case, sample.files)
            )
    return jobs


class _UntilRejected(NamedTuple):
    """One kind of wrong output on several cases. On some case it may happen to be right, but not on all."""

    jobs: Sequence[CaseJob]

    def run(self, worker: Worker) -> list[CaseResult]:
        results = []
        for job in self.jobs:
            results.append(job.run(worker))
            if results[-1].verdict is not Verdict.AC:
                break
        return results


def _screen_programs(
    session: Session, problem: Problem, jury: BuiltJury, samples: Sequence[_Sample]
) -> bool:
    """Raises UsageError for one that accepts. False if they only failed, which judging will report."""
    pairs = zip(problem.task_type.programs, jury.task_type.programs, strict=True)
    unnamed = [built for given, built in pairs if given.convention == RECOGNISED]
    assumed = [program for program in unnamed if program.convention == ASSUMED_PLAIN]
    suspects = assumed or [
        program for program in unnamed if not uses_kit(jury.programs[program.source])
    ]
    if not suspects:
        return True
    jobs = _jobs_by_kind(session, _at_face_value(jury), samples)
    if not assumed:
        # Its text has the signs of a convention, which may be mere words. What else it lets pass is its own affair.
        jobs = {_JUNK: jobs[_JUNK]}
    outcomes = session.executor.map(map(_UntilRejected, jobs.values()))
    for kind, results in zip(jobs, outcomes, strict=True):
        accepted = [result for result in results if result.verdict is Verdict.AC]
        if not assumed:
            accepted = [
                result for result in accepted if not _shows_its_convention(result)
            ]
        complaining = [
            result
            for result in accepted
            if conventions.sounds_like_rejection(result.message)
        ]
        if complaining or (accepted and results[-1].verdict is not Verdict.WA):
            raise _refusal(jury, suspects[0], kind, (complaining or accepted)[0])
    return any(results[-1].verdict is Verdict.WA for results in outcomes)


def _at_face_value(jury: BuiltJury) -> BuiltJury:
    """With every exit status 0 taken for acceptance, whatever is printed with it."""

    def named(program: JuryProgram) -> JuryProgram:
        return (
            program._replace(convention="plain")
            if program.convention == ASSUMED_PLAIN
            else program
        )

    task_type = jury.task_type._replace(
        checkers=tuple(map(named, jury.task_type.checkers))
    )
    if isinstance(task_type, InteractiveTask):
        task_type = task_type._replace(interactor=named(task_type.interactor))
    return jury._replace(task_type=task_type)


def _shows_its_convention(result: CaseResult) -> bool:
    """A score, or testlib's "ok", is no accident."""
    return (
        result.fraction is not None
        or result.score is not None
        or conventions.gives_verdict(result.message + " ")
    )


def _refusal(
    jury: BuiltJury, program: JuryProgram, kind: str, result: CaseResult
) -> UsageError:
    role = "checker" if program in jury.task_type.checkers else "interactor"
    name = os.path.basename(program.source.path or program.source.command[0])
    printed = result.message
    if not printed and result.evidence and result.evidence.transcripts:
        transcript = result.evidence.transcripts[-1]
        sent = b"".join(
            data
            for by_solution, _, data in (*transcript.head, *transcript.tail)
            if not by_solution
        )
        printed = last_lines(decode(sent), 3)
    said = quote(printed.encode(), 200) if printed else "nothing"
    return UsageError(
        f"the {role} {name} cannot be trusted: given {kind}, it ended with the exit status that accepts, "
        f"and printed {said}.\nMake it exit with another status when it rejects, or say how it gives its verdict "
        "with --convention (in a job, \"convention\"): 'cms' if it prints a score from 0 to 1, 'testlib', 'kattis', "
        "or 'plain' if such an output really is right."
    )


class _ToolJob(NamedTuple):
    """Gives the tool's exit status and standard error, or None if it did not come to an end by itself."""

    job: CaseJob

    def run(self, worker: Worker) -> tuple[int, str] | None:
        from harness.judging.task_types.testing_tool import run_tool

        context = self.job.context(worker)
        assert isinstance(context.jury.task_type, TestingToolTask)
        try:
            tool, _, conversations = run_tool(context, context.jury.task_type)
        except (
            JudgeError
        ):  # the solution's own run meets the same fault, and reports it
            worker.end_all()
            return None
        if tool.stop or not conversations:
            return None
        return tool.status, decode(tool.stderr)


def _rejects_by_status(
    session: Session, jury: BuiltJury, samples: Sequence[_Sample]
) -> bool:
    """A tool that only ever crashes has not shown how it ends on a wrong answer that it can read."""
    jobs = (
        _ToolJob(job) for (job,) in _jobs_by_kind(session, jury, samples[:1]).values()
    )
    endings = [ending for ending in session.executor.map(jobs) if ending]
    if any(status == 0 for status, _ in endings):
        return False
    return any(
        not conventions.has_crashed(status, stderr) for status, stderr in endings
    )

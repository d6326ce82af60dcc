"""Tries a jury program on outputs that cannot be right, before it is believed.

This is for programs whose convention the user has not named. Their exit status 0 may
mean "accepted", or only "I have printed my verdict", and their text does not tell.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

from harness import files
from harness.errors import JudgeError, UsageError
from harness.judging import plain_messages, testlib_messages
from harness.judging.cases import prepare_cases
from harness.judging.conventions import ASSUMED_PLAIN, JuryKind
from harness.judging.evaluate import CaseFiles, CaseJob
from harness.judging.jury import BuiltJury
from harness.judging.jury_builder import build_jury, uses_kit
from harness.judging.session import Session
from harness.model.facts import RunResult
from harness.model.problem import Problem
from harness.model.programs import Source
from harness.model.results import CaseResult
from harness.model.task_types import (
    AUTO_DETECT,
    BatchTask,
    InteractiveTask,
    JuryProgram,
    TestingToolTask,
)
from harness.model.test_set import Case
from harness.model.verdict import Verdict
from harness.process.monitor.worker import Worker
from harness.records import NamedTuple
from harness.store.digests import file_digest, key_of
from harness.text import decode, last_lines, quote

_CASES_TRIED = 3
_CASES_SEARCHED = 20  # for those whose answer is not empty
_LONGEST_ANSWER_READ = 8 * files.MB
# The limits of the program that prints a wrong output.
_TIME_LIMIT_S = 5
_LEAST_MEMORY_MB = 256
_UNLIKELY_NUMBER = b"734061853"  # too odd to be anybody's secret
_JUNK_LINES = 2000  # more than most limits on queries

# The wrong outputs are known by the words that describe them to the user.
_JUNK = "junk"
_EMPTY = "an empty output"
_GARBLED = "an output with made-up numbers"
# A program may crash on words, and yet exit with 0 on anything that it can parse.
_JUNK_MESSAGES = {
    "a number, over and over": b"%b\n",
    "two numbers, over and over": b"%b %b\n",
    "one query, over and over": b"? %b\n",
    "a made-up answer": b"! %b\n",
}


class _PreparedCase(NamedTuple):
    """A case whose files are made."""

    case: Case
    files: CaseFiles

    def answer(self) -> bytes:
        """Return the start of the answer."""
        return files.read(self.files.answer, _LONGEST_ANSWER_READ)

    def has_empty_answer(self) -> bool:
        """Whether an empty output may be the right one."""
        return self.files.has_answer and not self.answer().strip()


def screen_jury_programs(
    session: Session, problem: Problem, cases: Iterable[Case]
) -> Problem:
    """Try the problem's jury on wrong outputs, and return the problem to judge by.

    Raises UsageError if a checker or an interactor accepts one. A testing tool is not
    refused: the returned problem says whether its exit status can be believed.
    """
    task_type = problem.task_type
    is_unknown_tool = isinstance(task_type, TestingToolTask) and not task_type.accepts
    conventions = [program.convention for program in task_type.programs]
    if not is_unknown_tool and AUTO_DETECT not in conventions:
        return problem

    jury = _jury_for_screening(session, problem)
    prepared = _choose_cases(session, problem, cases)
    if not prepared:
        return problem  # judging meets the same broken cases, and reports them

    key = _cache_key(session, jury, prepared)
    has_rejected = session.store.read_note(key) is not None
    if not has_rejected:
        session.progress.status(f"{problem.name}: trying its jury on wrong outputs")
        with _folder_for_outputs(session) as folder:
            if is_unknown_tool:
                has_rejected = _tool_rejects_by_status(
                    session, jury, prepared[0], folder
                )
            else:
                has_rejected = _screen_programs(
                    session, problem, jury, prepared, folder
                )
        if has_rejected:
            session.store.write_note(key, b"")

    if isinstance(task_type, TestingToolTask):
        task_type = task_type._replace(rejects_by_status=has_rejected)
        return problem._replace(task_type=task_type)
    return problem


def _jury_for_screening(session: Session, problem: Problem) -> BuiltJury:
    jury = build_jury(session, problem)
    memory_mb = max(jury.limits.memory_mb, _LEAST_MEMORY_MB)
    limits = jury.limits._replace(time_s=_TIME_LIMIT_S, memory_mb=memory_mb)
    task_type = jury.task_type
    if isinstance(task_type, BatchTask):
        # A missing output file would be rejected before the checker saw it.
        task_type = task_type._replace(files=("", ""))
    return jury._replace(
        limits=limits, task_type=task_type, pty=False, record=True, show=False, keep=""
    )


def _choose_cases(
    session: Session, problem: Problem, cases: Iterable[Case]
) -> list[_PreparedCase]:
    """Make a few cases. Those with an empty answer serve only if there is no other."""
    chosen = []
    with_empty_answer = []
    for case in islice(cases, _CASES_SEARCHED):
        try:
            case_files = prepare_cases(session, problem, [case])[case.name]
        except (UsageError, JudgeError):
            continue
        prepared = _PreparedCase(case, case_files)
        if isinstance(problem.task_type, BatchTask) and prepared.has_empty_answer():
            with_empty_answer.append(prepared)
        else:
            chosen.append(prepared)
        if len(chosen) == _CASES_TRIED:
            break
    return chosen or with_empty_answer[:_CASES_TRIED]


def _cache_key(
    session: Session, jury: BuiltJury, cases: Sequence[_PreparedCase]
) -> str:
    programs = [
        (jury.programs[program.source].key, program.convention, program.args)
        for program in jury.task_type.programs
    ]
    data = [
        (
            file_digest(paths.input),
            file_digest(paths.answer),
            paths.has_answer,
            case.run,
        )
        for case, paths in cases
    ]
    task_type_name = type(jury.task_type).__name__
    return key_of("screening", task_type_name, programs, data, session.confined)


def _wrong_outputs(jury: BuiltJury, case: _PreparedCase) -> dict[str, bytes]:
    """Return outputs that cannot be right, by their descriptions."""
    outputs = {_JUNK: b"qzx junk\n" * _JUNK_LINES}
    if not isinstance(jury.task_type, BatchTask):
        outputs[_EMPTY] = b""
        for description, message in _JUNK_MESSAGES.items():
            line = message.replace(b"%b", _UNLIKELY_NUMBER)
            outputs[description] = line * _JUNK_LINES
        return outputs

    if not case.has_empty_answer():
        outputs[_EMPTY] = b""
    answer = case.answer().strip() or b"0"
    garbled = re.sub(rb"-?\d+(\.\d+)?", b"-" + _UNLIKELY_NUMBER, answer)
    if garbled != answer:
        outputs[_GARBLED] = garbled + b"\n"
    return outputs


@contextmanager
def _folder_for_outputs(session: Session) -> Iterator[str]:
    """Each screening has its own, since several may be under way."""
    folder = files.unique_name(f"{session.folder}/wrong-outputs-")
    os.mkdir(folder)
    try:
        yield folder
    finally:
        files.remove_folder(folder)


def _wrong_output_jobs(
    session: Session, jury: BuiltJury, cases: Sequence[_PreparedCase], folder: str
) -> dict[str, list[CaseJob]]:
    """For each wrong output, return the jobs that judge a program that prints it."""
    cat = session.programs.jury_program(Source("", command=("cat",)), reads=(folder,))
    jobs: dict[str, list[CaseJob]] = {}
    for number, prepared in enumerate(cases):
        for description, output in _wrong_outputs(jury, prepared).items():
            path = f"{folder}/{number} {description}"
            files.write(path, output)
            case = prepared.case._replace(solution_args=(path,), keeps_blanks=False)
            job = CaseJob.of(jury, cat, case, prepared.files)
            jobs.setdefault(description, []).append(job)
    return jobs


# Checkers and interactors.


class _UntilRejectedJob(NamedTuple):
    """One wrong output on several cases. It may be right on one, but not on all."""

    jobs: Sequence[CaseJob]

    def run(self, worker: Worker) -> list[CaseResult]:
        """Return the results up to the first that is not AC."""
        results = []
        for job in self.jobs:
            results.append(job.run_once(worker))
            if results[-1].verdict is not Verdict.AC:
                break
        return results


def _screen_programs(
    session: Session,
    problem: Problem,
    jury: BuiltJury,
    cases: Sequence[_PreparedCase],
    folder: str,
) -> bool:
    """Return whether the jury rejected, and raise UsageError if it accepted.

    If it only ever failed, judging will report that.
    """
    pairs = zip(problem.task_type.programs, jury.task_type.programs, strict=True)
    unnamed = [built for given, built in pairs if given.convention == AUTO_DETECT]
    unrecognised = [
        program for program in unnamed if program.convention == ASSUMED_PLAIN
    ]
    suspects = unrecognised or [
        program for program in unnamed if not uses_kit(jury.programs[program.source])
    ]
    if not suspects:
        return True

    jobs = _wrong_output_jobs(session, _trusting_status_0(jury), cases, folder)
    if not unrecognised:
        # Its text has the signs of a convention, which may be mere words. Junk settles
        # that, and what else it accepts is its own affair.
        jobs = {_JUNK: jobs[_JUNK]}
    all_results = session.executor.map(map(_UntilRejectedJob, jobs.values()))

    for description, results in zip(jobs, all_results, strict=True):
        acceptance = _false_acceptance(results, is_recognised=not unrecognised)
        if acceptance:
            raise _refusal(jury, suspects[0], description, acceptance)
    return any(results[-1].verdict is Verdict.WA for results in all_results)


def _trusting_status_0(jury: BuiltJury) -> BuiltJury:
    """Take every exit status 0 for acceptance, whatever is printed with it."""

    def as_plain(program: JuryProgram) -> JuryProgram:
        if program.convention == ASSUMED_PLAIN:
            return program._replace(convention="plain")
        return program

    checkers = tuple(as_plain(checker) for checker in jury.task_type.checkers)
    task_type = jury.task_type._replace(checkers=checkers)
    if isinstance(task_type, InteractiveTask):
        task_type = task_type._replace(interactor=as_plain(task_type.interactor))
    return jury._replace(task_type=task_type)


def _false_acceptance(
    results: list[CaseResult], is_recognised: bool
) -> CaseResult | None:
    """Return the result of a wrong output that shows the jury not to be trusted."""
    accepted = [result for result in results if result.verdict is Verdict.AC]
    if is_recognised:
        accepted = [result for result in accepted if not _follows_convention(result)]
    for result in accepted:
        if plain_messages.sounds_like_rejection(result.message):
            return result
    if accepted and results[-1].verdict is not Verdict.WA:
        return accepted[0]
    return None


def _follows_convention(result: CaseResult) -> bool:
    """A score, or testlib's "ok", is no accident."""
    if result.fraction is not None or result.score is not None:
        return True
    return testlib_messages.has_verdict(result.message + " ")


def _refusal(
    jury: BuiltJury, program: JuryProgram, description: str, result: CaseResult
) -> UsageError:
    kind = JuryKind.INTERACTOR
    if program in jury.task_type.checkers:
        kind = JuryKind.CHECKER
    name = os.path.basename(program.source.path or program.source.command[0])
    printed = result.message or _last_lines_of_interactor(result)
    quoted = quote(printed.encode(), 200) if printed else "nothing"
    return UsageError(
        f"the {kind.value} {name} cannot be trusted: given {description}, it ended "
        f"with the exit status that accepts, and printed {quoted}.\n"
        "Make it exit with another status when it rejects, or say how it gives its "
        'verdict with --convention (in a job, "convention"): '
        "'cms' if it prints a score from 0 to 1, 'testlib', 'kattis', "
        "or 'plain' if such an output really is right."
    )


def _last_lines_of_interactor(result: CaseResult) -> str:
    if not result.evidence or not result.evidence.transcripts:
        return ""
    transcript = result.evidence.transcripts[-1]
    chunks = (*transcript.head, *transcript.tail)
    sent = b"".join(data for by_solution, _, data in chunks if not by_solution)
    return last_lines(decode(sent), 3)


# Testing tools.


class _ToolJob(NamedTuple):
    """One run of a testing tool on a wrong output."""

    job: CaseJob

    def run(self, worker: Worker) -> RunResult | None:
        """Return the tool's run, or None if it did not come to its end by itself."""
        # It brings the relay, which a batch task does without.
        from harness.judging.task_types import testing_tool  # noqa: PLC0415

        context = self.job.context(worker)
        assert isinstance(context.jury.task_type, TestingToolTask)
        try:
            result = testing_tool.run_tool(context, context.jury.task_type)
        except JudgeError:
            # The solution's own run meets the same fault, and reports it.
            worker.end_all()
            return None
        if result.tool.stop or not result.dialogues:
            return None
        return result.tool


def _tool_rejects_by_status(
    session: Session, jury: BuiltJury, case: _PreparedCase, folder: str
) -> bool:
    jobs = [
        _ToolJob(job)
        for (job,) in _wrong_output_jobs(session, jury, [case], folder).values()
    ]
    runs = [run for run in session.executor.map(jobs) if run]
    if any(run.status == 0 for run in runs):
        return False
    # A tool that only crashes has not shown how it ends on an answer that it can read.
    return any(
        not plain_messages.has_crashed(run.status, decode(run.stderr)) for run in runs
    )

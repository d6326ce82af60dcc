"""Audits a problem's inputs, validators and generators."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from harness import files
from harness.authoring.verify.findings import Finding, finding
from harness.errors import JudgeError, UsageError
from harness.judging import cases as inputs
from harness.judging.cases import reference_answer
from harness.judging.evaluate import CaseFiles, CaseJob
from harness.judging.jury import BuiltJury
from harness.judging.jury_build import assemble
from harness.judging.session import Session
from harness.judging.task_types.batch import as_output, with_output_judged
from harness.judging.task_types.context import PassResult
from harness.judging.tools import (
    BuiltTools,
    InvalidInput,
    ValidatorCrash,
    gather_tools,
    validate,
)
from harness.model.facts import NO_RUN
from harness.model.problem import PackageOrigin, Problem, WorkspaceOrigin
from harness.model.programs import BuildFailure, Program
from harness.model.results import Ruling, SubmissionResult
from harness.model.task_types import BatchTask, OutputOnlyTask, TwoStepsTask
from harness.model.test_set import Case, CaseRef, GeneratedData, StoredData
from harness.model.verdict import Verdict
from harness.process.monitor.worker import Worker
from harness.store.digests import digest, file_digest
from harness.text import plural
from harness.workers.executor import Job


class _Caught(NamedTuple):
    """Runs a job for its error, so that an audit can list them all."""

    job: Job[object]

    def run(self, worker: Worker) -> tuple[bool, str] | None:
        try:
            self.job.run(worker)
        except (UsageError, JudgeError) as error:
            return isinstance(error, JudgeError), str(error)
        return None


class _ValidationJob(NamedTuple):
    case: Case
    tools: BuiltTools
    path: str

    def run(self, worker: Worker) -> None:
        try:
            validate(worker, self.case, self.tools, self.path)
        except (InvalidInput, JudgeError) as error:
            raise type(error)(f"case '{self.case.name}': {error}") from None


class _RejectionJob(NamedTuple):
    """Whether the validators refuse an input, by any means."""

    case: Case
    tools: BuiltTools

    def run(self, worker: Worker) -> bool:
        assert isinstance(self.case.input, StoredData)
        try:
            validate(worker, self.case, self.tools, self.case.input.path)
        except (InvalidInput, ValidatorCrash):
            return True
        return False


def _rejections(
    session: Session, problem: Problem, tools: BuiltTools
) -> Iterator[Finding]:
    invalid = problem.tools.invalid_inputs
    rejected = session.executor.map(_RejectionJob(case, tools) for case in invalid)
    passed = [
        case.name
        for case, refused in zip(invalid, rejected, strict=True)
        if not refused
    ]
    if passed and len(tools.validators) < len(problem.tools.validators):
        yield Finding(
            "warning",
            "only a skipped validator could reject these invalid inputs",
            passed,
        )
    elif invalid:
        good = f"the validators reject {plural(len(invalid), 'invalid input')}"
        yield finding(good, "the validators accept some invalid inputs", passed)


def validity(
    session: Session, problem: Problem, cases: Sequence[Case]
) -> Iterator[Finding]:
    jobs: list[Job[object]]
    if isinstance(problem.origin, PackageOrigin):
        readable = [
            v
            for v in problem.tools.validators
            if not v.source.path.endswith((".ctd", ".viva"))
        ]
        built = session.try_jury_programs([validator.source for validator in readable])
        usable = [
            v
            for v, b in zip(readable, built, strict=True)
            if not (isinstance(b, BuildFailure) and b.unavailable)
        ]
        if left_out := [
            os.path.basename(v.source.path)
            for v in problem.tools.validators
            if v not in usable
        ]:
            yield Finding(
                "warning",
                f"input validators that cannot run here are skipped: {', '.join(left_out)}",
            )
        tools = gather_tools(
            session,
            problem._replace(tools=problem.tools._replace(validators=tuple(usable))),
            [],
        )
        ready = inputs.prepare(session, problem, cases)
        jobs = [_ValidationJob(case, tools, ready[case.name].input) for case in cases]
    else:
        tools = gather_tools(session, problem, cases)
        every = (inputs.cached_job(session, tools, case) for case in cases)
        jobs = [job for job in every if not session.store.find(job.key)]
    errors = [error for error in session.executor.map(map(_Caught, jobs)) if error]
    if broken := [message for is_jurys, message in errors if is_jurys]:
        yield Finding("judge error", "some cases cannot be prepared", broken)
    if invalid := [message for is_jurys, message in errors if not is_jurys]:
        yield Finding("failed", "some inputs are not valid", invalid)
    if not errors:
        yield (
            Finding("ok", f"all {len(cases)} inputs are valid")
            if tools.validators
            else Finding("warning", "there is no validator")
        )
    yield from _rejections(session, problem, tools)


def distinctness(problem: Problem, ready: Mapping[str, CaseFiles]) -> Finding:
    first: dict[object, CaseRef] = {}
    faults = {}
    digests = {name: file_digest(paths.input) for name, paths in ready.items()}
    for ref in problem.tests.refs():
        case = problem.tests.cases[ref.case]
        # Packages share cases between groups on purpose.
        scope = ref.group if isinstance(problem.origin, PackageOrigin) else ""
        key = (digests[ref.case], case.solution_args, case.files, scope)
        if (
            twin := first.setdefault(key, ref)
        ).name != ref.name and ref.name not in faults:
            can_include = (
                isinstance(problem.origin, WorkspaceOrigin) and twin.group != ref.group
            )
            hint = (
                f"; group {ref.group} can have 'include: {twin.group}' in place of a copy"
                if can_include
                else ""
            )
            faults[ref.name] = f"{ref.name} is the same as {twin.name}{hint}"
    return finding(
        "the inputs are distinct", "some inputs are not distinct", list(faults.values())
    )


class _RegenerateJob(NamedTuple):
    call: GeneratedData
    tools: BuiltTools

    def run(self, worker: Worker) -> str:
        # A cold start with other string hashes shows up a generator that depends on the order of a set.
        cold = {
            name: program._replace(script=())
            for name, program in self.tools.generators.items()
        }
        tools = self.tools._replace(generators=cold)
        return digest(
            inputs.generated(worker, self.call, tools, env=(("PYTHONHASHSEED", "1"),))
        )


def repeatability(
    session: Session,
    problem: Problem,
    cases: Sequence[Case],
    ready: Mapping[str, CaseFiles],
) -> Iterator[Finding]:
    seeded = (inputs.with_seed(case, session.options.seed) for case in cases)
    calls = {
        case.name: case.input
        for case in seeded
        if isinstance(case.input, GeneratedData)
    }
    if not calls:
        return
    tools = gather_tools(session, problem, cases)
    jobs = (_RegenerateJob(call, tools) for call in calls.values())
    again = dict(zip(calls, session.executor.map(jobs), strict=True))
    faults = [
        f"{name}: {call}"
        for name, call in calls.items()
        if again[name] != file_digest(ready[name].input)
    ]
    yield finding(
        f"{plural(len(calls), 'generator call')} repeat byte for byte",
        "some generator calls do not repeat",
        faults,
    )


# Audits the answers that the reference has made. They are cached, so one bad run would count for ever.

# A reference that is wrong once in 20 repeats a wrong answer on both of these once in 400.
FURTHER_RUNS = 2


class _SecondOpinion(NamedTuple):
    """Has a program answer a case again. Gives the way in which that contradicts the case's answer, or ""."""

    program: Program
    case: Case
    ready: CaseFiles
    tools: BuiltTools
    jury: BuiltJury

    def run(self, worker: Worker) -> str:
        again = f"{worker.folder}/second-answer"
        try:
            files.write(
                again,
                reference_answer(
                    worker, self.case, self.tools, self.program, self.ready.input
                ),
            )
            if file_digest(again) == file_digest(self.ready.answer):
                return ""
            # A checker may ask only that an output is no worse than the answer, so each is held to the other.
            return self._objection(worker, self.ready.answer, again) or self._objection(
                worker, again, self.ready.answer
            )
        except JudgeError as error:
            return str(error).partition("\n")[0]

    def _objection(self, worker: Worker, output: str, answer: str) -> str:
        context = CaseJob.of(
            self.jury, self.program, self.case, self.ready._replace(answer=answer)
        ).context(worker)
        task_type = self.jury.task_type
        flags = (
            task_type.compare
            if isinstance(task_type, BatchTask | OutputOnlyTask | TwoStepsTask)
            else ()
        )
        handed_in = PassResult(Ruling(Verdict.AC), NO_RUN, as_output(worker, output))
        ruling = with_output_judged(context, handed_in, flags).ruling
        if ruling.verdict is not Verdict.AC:
            return (
                ruling.message.partition("\n")[0]
                or f"one gets {ruling.verdict} against the other"
            )
        if (
            ruling.fraction is not None
            and ruling.fraction < 1
            and not self._is_partial_anyway(worker, output, ruling)
        ):
            return "one earns only a part of the points against the other"
        return ""

    def _is_partial_anyway(self, worker: Worker, output: str, ruling: Ruling) -> bool:
        """A checker may give the same part of the points whatever the answer is."""
        context = CaseJob.of(
            self.jury, self.program, self.case, self.ready._replace(answer=output)
        ).context(worker)
        return context.check(output).fraction == ruling.fraction


def answers_hold(
    session: Session,
    problem: Problem,
    ready: Mapping[str, CaseFiles],
    submission_results: Sequence[SubmissionResult],
) -> Iterator[Finding]:
    cases = [case for case in problem.tests.cases.values() if case.answer is None]
    tools = (
        gather_tools(session, problem, cases)
        if cases and problem.tools.reference
        else None
    )
    if tools is None or tools.reference is None:
        return
    assert problem.tools.reference
    name = files.shown(problem.tools.reference.path)
    jury = assemble(session, problem)._replace(record=False, pty=False, keep="")
    session.progress.status(
        f"{problem.name}: making {plural(len(cases), 'answer')} again"
    )

    def contradictions(program: Program, runs: int) -> dict[str, str]:
        asked = [case for case in cases for _ in range(runs)]
        jobs = (
            _SecondOpinion(program, case, ready[case.name], tools.for_case(case), jury)
            for case in asked
        )
        return {
            case.name: said
            for case, said in zip(asked, session.executor.map(jobs), strict=True)
            if said
        }

    unsteady = contradictions(tools.reference, FURTHER_RUNS)
    yield finding(
        f"the reference's {plural(len(cases), 'answer')} hold when it runs again",
        f"the reference, {name}, contradicts its own answers when it runs again",
        [f"{case}: {said}" for case, said in unsteady.items()],
    )
    disputes = []
    for submission_result in _rivals(problem, submission_results):
        found = contradictions(
            session.jury_program(submission_result.submission.source), 1
        )
        disputes += [
            f"{submission_result.submission.name} on {case}: {said}"
            for case, said in found.items()
        ]
    if disputes:
        yield Finding(
            "failed",
            f"other accepted solutions would give other answers than {name}",
            disputes,
        )


def _rivals(
    problem: Problem, submission_results: Sequence[SubmissionResult]
) -> list[SubmissionResult]:
    """The solutions that would be the reference under another name.

    Without a checker, passing has shown that they give the same answers.
    """
    if not (problem.tools.reference_by_default and problem.task_type.checkers):
        return []
    return [
        submission_result
        for submission_result in submission_results
        if submission_result.submission.name.startswith("accepted/")
        and submission_result.submission.source != problem.tools.reference
        and submission_result.verdict is Verdict.AC
        and not submission_result.partial
    ]

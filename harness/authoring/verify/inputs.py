"""Verifies a problem's inputs, and the validators and generators behind them."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from harness.authoring.verify.findings import Finding, ok_or_failed
from harness.errors import JudgeError, UsageError
from harness.judging.cases import (
    job_for_case,
    prepare_cases,
    run_generator_call,
    with_seed,
)
from harness.judging.evaluate import CaseFiles
from harness.judging.session import Session
from harness.judging.tools import (
    BuiltTools,
    InvalidInput,
    ValidatorCrash,
    build_tools,
    validate,
)
from harness.model.problem import PackageOrigin, Problem, WorkspaceOrigin
from harness.model.programs import BuildFailure
from harness.model.task_types import JuryProgram
from harness.model.test_set import Case, CaseRef, GeneratedData, StoredData
from harness.process.monitor.worker import Worker
from harness.store.digests import digest, file_digest
from harness.text import plural
from harness.workers.executor import Job


def check_validity(
    session: Session, problem: Problem, cases: Sequence[Case]
) -> Iterator[Finding]:
    """Checks that the validators accept every case, and reject the invalid examples."""
    jobs: list[Job[object]]
    if isinstance(problem.origin, PackageOrigin):
        # A package's cases are not validated when they are prepared.
        runnable = _runnable_validators(session, problem)
        yield from _check_skipped_validators(problem, runnable)
        runnable_tools = problem.tools._replace(validators=runnable)
        tools = build_tools(session, problem._replace(tools=runnable_tools), [])
        paths = prepare_cases(session, problem, cases)
        jobs = [_ValidateJob(case, tools, paths[case.name].input) for case in cases]
    else:
        tools = build_tools(session, problem, cases)
        make_jobs = [job_for_case(session, tools, case) for case in cases]
        jobs = [job for job in make_jobs if not session.store.find(job.key)]

    outcomes = session.executor.map(_CatchErrorJob(job) for job in jobs)
    errors = [error for error in outcomes if error]
    broken = [error.message for error in errors if error.is_judge_error]
    invalid = [error.message for error in errors if not error.is_judge_error]
    if broken:
        yield Finding("judge error", "some cases cannot be prepared", broken)
    if invalid:
        yield Finding("failed", "some inputs are not valid", invalid)
    if not errors and tools.validators:
        yield Finding("ok", f"all {len(cases)} inputs are valid")
    elif not errors:
        yield Finding("warning", "there is no validator")
    yield from _check_invalid_examples(session, problem, tools)


def check_valid_examples(session: Session, problem: Problem) -> Iterator[Finding]:
    """Checks that the validators accept the inputs that a package says they must."""
    examples = problem.tools.valid_inputs
    if not examples:
        return
    tools = build_tools(session, problem, [])
    refusals = session.executor.map(_AcceptanceJob(case, tools) for case in examples)
    count = plural(len(examples), "valid input")
    yield ok_or_failed(
        [refusal for refusal in refusals if refusal],
        ok=f"the validators accept {count} of their own tests",
        failed="the validators reject some valid inputs",
    )


def check_distinct(problem: Problem, case_files: Mapping[str, CaseFiles]) -> Finding:
    """Checks that no two cases have the same input."""
    digests = {name: file_digest(paths.input) for name, paths in case_files.items()}
    first_refs: dict[object, CaseRef] = {}
    faults: dict[str, str] = {}
    for ref in problem.tests.refs():
        case = problem.tests.cases[ref.case]
        # Packages share cases between groups on purpose.
        scope = ref.group if isinstance(problem.origin, PackageOrigin) else ""
        identity = (digests[ref.case], case.solution_args, case.files, scope)
        first = first_refs.setdefault(identity, ref)
        if first.name == ref.name:
            continue
        fault = f"{ref.name} is the same as {first.name}"
        if isinstance(problem.origin, WorkspaceOrigin) and first.group != ref.group:
            fault += (
                f"; group {ref.group} can have 'include: {first.group}' "
                "in place of a copy"
            )
        faults.setdefault(ref.name, fault)
    return ok_or_failed(
        list(faults.values()),
        ok="the inputs are distinct",
        failed="some inputs are not distinct",
    )


def check_generators_repeat(
    session: Session,
    problem: Problem,
    cases: Sequence[Case],
    case_files: Mapping[str, CaseFiles],
) -> Iterator[Finding]:
    """Checks that each generator call gives the same bytes when it runs again."""
    calls = {}
    for case in cases:
        call = with_seed(case, session.options.seed).input
        if isinstance(call, GeneratedData):
            calls[case.name] = call
    if not calls:
        return
    tools = build_tools(session, problem, cases)
    jobs = [_RegenerateJob(call, tools) for call in calls.values()]
    new_digests = dict(zip(calls, session.executor.map(jobs), strict=True))
    faults = [
        f"{name}: {call}"
        for name, call in calls.items()
        if new_digests[name] != file_digest(case_files[name].input)
    ]
    yield ok_or_failed(
        faults,
        ok=f"{plural(len(calls), 'generator call')} repeat byte for byte",
        failed="some generator calls do not repeat",
    )


def stored_path(data: object) -> str:
    """Returns the path of a package's example, which is always a finished file."""
    assert isinstance(data, StoredData)
    return data.path


def _runnable_validators(session: Session, problem: Problem) -> tuple[JuryProgram, ...]:
    programs = [
        validator
        for validator in problem.tools.validators
        if not validator.source.path.endswith((".ctd", ".viva"))
    ]
    builds = session.programs.try_jury_programs(
        [validator.source for validator in programs]
    )
    return tuple(
        validator
        for validator, built in zip(programs, builds, strict=True)
        if not (isinstance(built, BuildFailure) and built.unavailable)
    )


def _check_skipped_validators(
    problem: Problem, runnable: Sequence[JuryProgram]
) -> Iterator[Finding]:
    names = [
        os.path.basename(validator.source.path)
        for validator in problem.tools.validators
        if validator not in runnable
    ]
    if names:
        yield Finding(
            "warning",
            f"input validators that cannot run here are skipped: {', '.join(names)}",
        )


def _check_invalid_examples(
    session: Session, problem: Problem, tools: BuiltTools
) -> Iterator[Finding]:
    examples = problem.tools.invalid_inputs
    if not examples:
        return
    rejections = session.executor.map(_RejectionJob(case, tools) for case in examples)
    accepted = [
        case.name
        for case, is_rejected in zip(examples, rejections, strict=True)
        if not is_rejected
    ]
    if accepted and len(tools.validators) < len(problem.tools.validators):
        text = "only a skipped validator could reject these invalid inputs"
        yield Finding("warning", text, accepted)
        return
    yield ok_or_failed(
        accepted,
        ok=f"the validators reject {plural(len(examples), 'invalid input')}",
        failed="the validators accept some invalid inputs",
    )


# The jobs that run in a worker.


class _CaughtError(NamedTuple):
    message: str
    is_judge_error: bool


class _CatchErrorJob(NamedTuple):
    """Runs a job and returns its error, so that all the errors can be listed."""

    job: Job[object]

    def run(self, worker: Worker) -> _CaughtError | None:
        try:
            self.job.run(worker)
        except (UsageError, JudgeError) as error:
            return _CaughtError(str(error), isinstance(error, JudgeError))
        return None


class _ValidateJob(NamedTuple):
    """Validates a case's input, and names the case in any error."""

    case: Case
    tools: BuiltTools
    path: str

    def run(self, worker: Worker) -> None:
        try:
            validate(worker, self.case, self.tools, self.path)
        except (InvalidInput, JudgeError) as error:
            raise type(error)(f"case '{self.case.name}': {error}") from None


class _AcceptanceJob(NamedTuple):
    """Returns why the validators refuse an example, or "" if they accept it."""

    case: Case
    tools: BuiltTools

    def run(self, worker: Worker) -> str:
        try:
            validate(worker, self.case, self.tools, stored_path(self.case.input))
        except (InvalidInput, JudgeError) as error:
            return f"{self.case.name}: {error}"
        return ""


class _RejectionJob(NamedTuple):
    """Returns whether the validators refuse an example, if only by crashing."""

    case: Case
    tools: BuiltTools

    def run(self, worker: Worker) -> bool:
        try:
            validate(worker, self.case, self.tools, stored_path(self.case.input))
        except (InvalidInput, ValidatorCrash):
            return True
        return False


class _RegenerateJob(NamedTuple):
    """Runs a generator call again, and returns the digest of its output."""

    call: GeneratedData
    tools: BuiltTools

    def run(self, worker: Worker) -> str:
        # A cold start with other string hashes shows up a generator that depends on
        # the order of a set.
        cold_generators = {
            name: program._replace(python_files=())
            for name, program in self.tools.generators.items()
        }
        tools = self.tools._replace(generators=cold_generators)
        output = run_generator_call(
            worker, self.call, tools, env=(("PYTHONHASHSEED", "1"),)
        )
        return digest(output)

"""Verifies a problem's inputs, and the generators behind them."""

import os
from collections.abc import Iterator, Mapping

from harness.authoring.memo import CheckMemo
from harness.authoring.verify.findings import Finding, ok_or_failed
from harness.errors import JudgeError, UsageError
from harness.judging.cases import (
    CasePreparation,
    prepare_cases,
    run_generator_spawn,
    with_seed,
)
from harness.judging.evaluate import CaseFiles
from harness.judging.session import Session
from harness.judging.tools import (
    BuiltTools,
    InvalidInput,
    build_tools,
    validate,
)
from harness.model.problem import PackageOrigin, Problem, WorkspaceOrigin
from harness.model.programs import BuildFailure
from harness.model.task_types import JuryProgram
from harness.model.test_set import Case, CaseRef, GeneratedData, StoredData
from harness.process.monitor.worker import Worker
from harness.process.spawn import OTHER_HASH_INSTANCE
from harness.records import NamedTuple
from harness.store.digests import digest, key_of
from harness.text import plural
from harness.workers.executor import Job


def runnable_tools(session: Session, problem: Problem) -> BuiltTools:
    """Builds the tools, less any validator of a package that cannot run here."""
    if not isinstance(problem.origin, PackageOrigin):
        return build_tools(session, problem, list(problem.tests.cases.values()))
    runnable = problem.tools._replace(validators=_runnable_validators(session, problem))
    return build_tools(session, problem._replace(tools=runnable), [])


def prepare_inputs(
    session: Session, problem: Problem, tools: BuiltTools
) -> tuple[list[Finding], dict[str, CaseFiles] | None]:
    """Makes and validates every case. Returns the files too, if there are any."""
    cases = list(problem.tests.cases.values())
    findings = list(_check_skipped_validators(problem, tools))
    case_files = None
    if isinstance(problem.origin, PackageOrigin):
        # A package's cases are not validated when they are prepared.
        case_files = prepare_cases(session, problem, cases)
        session.progress.status(f"{problem.name}: validating the inputs")
        outcomes = session.executor.map(
            _CatchErrorJob(_ValidateJob(case, tools, case_files[case.name].input))
            for case in cases
        )
    else:
        preparation = CasePreparation(session, problem, cases)
        outcomes = session.executor.map(map(_CatchErrorJob, preparation.jobs()))
        folders = [outcome for outcome in outcomes if isinstance(outcome, str)]
        if len(folders) == len(outcomes):
            case_files = preparation.case_files(folders)

    errors = [outcome for outcome in outcomes if isinstance(outcome, _CaughtError)]
    broken = [error.message for error in errors if error.is_judge_error]
    invalid = [error.message for error in errors if not error.is_judge_error]
    if broken:
        findings.append(Finding("judge error", "some cases cannot be prepared", broken))
    if invalid:
        findings.append(Finding("failed", "some inputs are not valid", invalid))
    if not errors and tools.validators:
        findings.append(Finding("ok", f"all {len(cases)} inputs are valid"))
    elif not errors:
        findings.append(Finding("warning", "there is no validator"))
    return findings, case_files


def check_distinct(problem: Problem, digests: Mapping[str, str]) -> Finding:
    """Checks that no two cases have the same input."""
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
    case_files: Mapping[str, CaseFiles],
    digests: Mapping[str, str],
) -> Iterator[Finding]:
    """Checks that each generator call gives the same bytes when it runs again."""
    generated = [
        with_seed(case, session.options.seed)
        for case in problem.tests.cases.values()
        if isinstance(case.input, GeneratedData)
    ]
    if not generated:
        return
    tools = build_tools(session, problem, generated)
    tools = tools._replace(validators=(), reference=None, jury=None)
    jobs = {}
    for case in generated:
        # The path of a case's file holds the key of all that it was made from.
        key = key_of(case.name, case_files[case.name].input, digests[case.name])
        jobs[key] = _RegenerateJob(case, tools.for_case(case), digests[case.name])
    session.progress.status(f"{problem.name}: running the generators again")
    faults = CheckMemo(session, problem, "generators", tools.programs()).faults(jobs)
    yield ok_or_failed(
        list(faults.values()),
        ok=f"{plural(len(jobs), 'generator call')} repeat byte for byte",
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


def _check_skipped_validators(problem: Problem, tools: BuiltTools) -> Iterator[Finding]:
    runnable = [validator.source for validator, _ in tools.validators]
    names = [
        os.path.basename(validator.source.path)
        for validator in problem.tools.validators
        if validator.source not in runnable
    ]
    if names:
        yield Finding(
            "warning",
            f"input validators that cannot run here are skipped: {', '.join(names)}",
        )


# The jobs that run in a worker.


class _CaughtError(NamedTuple):
    message: str
    is_judge_error: bool


class _CatchErrorJob(NamedTuple):
    """Runs a job and returns its result or its error, so that all can be listed."""

    job: Job[object]

    def run(self, worker: Worker) -> object:
        try:
            return self.job.run(worker)
        except (UsageError, JudgeError) as error:
            return _CaughtError(str(error), isinstance(error, JudgeError))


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


class _RegenerateJob(NamedTuple):
    """Runs a case's generator call again. Names the call if its output differs."""

    case: Case
    tools: BuiltTools
    input_digest: str

    def run(self, worker: Worker) -> str:
        call = self.case.input
        assert isinstance(call, GeneratedData)
        # Other string hashes show up a generator that depends on the order of a set.
        spawn = self.tools.spawn(self.tools.generators[call.generator], call.args)
        spawn = spawn._replace(instance=OTHER_HASH_INSTANCE)
        output = run_generator_spawn(worker, call, self.tools, spawn)
        if digest(output) == self.input_digest:
            return ""
        return f"{self.case.name}: {call}"

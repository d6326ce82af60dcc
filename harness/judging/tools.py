"""Builds and runs a problem's tools: its generators, validators and reference."""

import os
import re
import signal
from collections.abc import Iterator, Sequence

from harness import files
from harness.build import data_files, languages
from harness.build.data_files import DataLocations
from harness.errors import JudgeError, UsageError
from harness.judging.conventions import CONVENTIONS
from harness.judging.evidence import stderr_excerpt
from harness.judging.jury import BuiltJury
from harness.judging.jury_builder import build_jury, with_detected_convention
from harness.judging.session import Session
from harness.judging.session.programs import ProgramBuilder
from harness.model.facts import RunResult
from harness.model.limits import Limits, ResourceLimits
from harness.model.problem import FolderOrigin, PackageOrigin, Problem, WorkspaceOrigin
from harness.model.programs import Program, Source, Strings, placeholder
from harness.model.task_types import (
    BatchTask,
    InteractiveTask,
    JuryProgram,
    OutputOnlyTask,
)
from harness.model.test_set import Case, FileData, GeneratedData, StoredData
from harness.process.monitor.batch import CapturedOutput, run_batch
from harness.process.monitor.worker import Worker
from harness.process.spawn import OTHER_HASH_INSTANCE, Spawn
from harness.records import NamedTuple
from harness.rules.verdicts import describe_exit, jury_failure
from harness.text import decode
from harness.workers.executor import Executor

# How Python, Java, C++, a sanitizer and Node report an error that nothing caught.
_UNCAUGHT_ERROR = (
    r"(?m)^(Traceback \(most|Exception in thread|terminate called after"
    r"|==\d+==ERROR: |Node\.js v\d)"
)
_CANNOT_START_STATUSES = (126, 127)
_KATTIS_INVALID = 43
_VALIDATOR_LINES_SHOWN = 10


class InvalidInput(UsageError):
    """A validator rejected an input."""

    def __init__(self, message: str, reason: str = "") -> None:
        super().__init__(message)
        self.reason = reason or message  # the validator's part of the message


class ValidatorCrash(JudgeError):
    """A validator crashed, and so neither accepted nor rejected an input."""


class BuiltTools(NamedTuple):
    """A problem's tools, built and ready to send to a worker."""

    resource_limits: ResourceLimits
    generators: dict[str, Program]
    validators: tuple[tuple[JuryProgram, Program], ...]
    reference: Program | None
    needs_answer: bool
    data_locations: DataLocations
    jury: BuiltJury | None = None  # if the reference can answer only by talking to it
    files: tuple[str, str] = ("", "")  # those that the reference reads and writes
    frame: tuple[str, str] = ("", "")  # the text around each generated input
    instances: tuple[tuple[str, int], ...] = ()  # by a program's key, if it is not 0

    def with_own_launchers(self) -> "BuiltTools":
        """The tools, with a launcher for the generators and one for each other tool.

        A launcher builds a new sandbox whenever its program changes. So this pays
        where the same few programs take turns on input after input.
        """
        first = OTHER_HASH_INSTANCE + 1
        instances = {generator.key: first for generator in self.generators.values()}
        others = [program for _, program in self.validators]
        if self.reference:
            others.append(self.reference)
        for instance, program in enumerate(others, first + 1):
            instances[program.key] = instance
        return self._replace(instances=tuple(instances.items()))

    def for_case(self, case: Case) -> "BuiltTools":
        """Only the tools that a case uses.

        Their keys then cover the files that the case's arguments name.
        """
        watching_arguments = self.data_locations.watching_arguments
        generators = {}
        if isinstance(case.input, GeneratedData):
            name = case.input.generator
            generator = self.generators[name]
            generators[name] = watching_arguments(generator, case.input.args)

        case_args: list[str] = []
        for validation in case.validations:
            for _, args in validation:
                case_args += args
        validators = tuple(
            (validator, watching_arguments(program, (*validator.args, *case_args)))
            for validator, program in self.validators
        )

        tools = self._replace(
            generators=generators,
            validators=validators,
            # This set is large, and would go to a worker with every case.
            data_locations=self.data_locations._replace(not_data=frozenset()),
        )
        if case.answer is not None:
            tools = tools._replace(reference=None, jury=None)
        return tools

    def programs(self) -> Iterator[Program]:
        """Every program that has a part in making a case."""
        yield from self.generators.values()
        for _, program in self.validators:
            yield program
        if self.reference:
            yield self.reference
        if self.jury and self.jury.task_type.programs:
            # Only the first stands between the reference and its answer.
            yield self.jury.programs[self.jury.task_type.programs[0].source]

    def spawn(self, program: Program, args: Sequence[str] = ()) -> Spawn:
        """How to start a tool: under the tools' limits, and among its own files."""
        links = program.files or program.links
        instance = dict(self.instances).get(program.key, 0)
        return Spawn(
            program, self.resource_limits, tuple(args), instance=instance, links=links
        )


# Building, in the judge's process.


def tool_sources(problem: Problem, cases: Sequence[Case]) -> list[Source]:
    """The sources of the tools that it takes to make these cases."""
    sources = list(_generators_for(problem, cases).values())
    sources += [validator.source for validator in problem.tools.validators]
    reference = _reference_for(problem, cases)
    if reference:
        sources.append(reference)
    return sources


def build_tools(
    session: Session, problem: Problem, cases: Sequence[Case]
) -> BuiltTools:
    """Builds the tools that it takes to make these cases."""
    session.programs.try_jury_programs(tool_sources(problem, cases))  # in parallel
    locations = _data_locations(session, problem)
    task_type = problem.task_type
    reference = _reference_for(problem, cases)
    if reference and isinstance(task_type, InteractiveTask) and task_type.checkers:
        # Its traits depend on the interactor's convention, which may be detected.
        task_type = build_jury(session, problem).task_type

    def build(source: Source) -> Program:
        return locations.watching(session.programs.jury_program(source), source)

    generators = {
        name: _watching_siblings(build(source), source)
        for name, source in _generators_for(problem, cases).items()
    }
    validators = []
    for validator in problem.tools.validators:
        program = build(validator.source)
        validators.append((with_detected_convention(validator, program), program))

    jury = None
    if reference and task_type.traits.reference_needs_jury:
        programs = {
            part.source: locations.watching_arguments(build(part.source), part.args)
            for part in task_type.programs
        }
        jury = build_jury(session, problem)._replace(
            programs=programs, record=False, pty=False, phrases=(), keep=""
        )

    tools = BuiltTools(
        resource_limits=problem.limits.for_tools(),
        generators=generators,
        validators=tuple(validators),
        reference=build(reference) if reference else None,
        needs_answer=not task_type.programs,
        data_locations=locations,
        jury=jury,
    )
    if isinstance(task_type, BatchTask | OutputOnlyTask):
        tools = tools._replace(files=task_type.files)
    if problem.tests.cases:
        first_case = next(iter(problem.tests.cases.values()))
        tools = tools._replace(frame=first_case.frame)
    return tools


def _generators_for(problem: Problem, cases: Sequence[Case]) -> dict[str, Source]:
    used = {
        case.input.generator for case in cases if isinstance(case.input, GeneratedData)
    }
    return {name: source for name, source in problem.tools.generators if name in used}


def _reference_for(problem: Problem, cases: Sequence[Case]) -> Source | None:
    if not problem.task_type.traits.uses_answers:
        return None
    if all(case.answer is not None for case in cases):
        return None
    return problem.tools.reference


def _watching_siblings(generator: Program, source: Source) -> Program:
    """A generator that runs where it lies may load a sibling that no scan shows."""
    runs_in_place = source.helper_folder and any(
        files.is_within(stamp.path, source.path) for stamp in generator.live_files
    )
    if not runs_in_place:
        return generator
    siblings = files.walk(os.path.dirname(source.path))
    return data_files.also_reading(generator, siblings)


def _data_locations(session: Session, problem: Problem) -> DataLocations:
    """Where a problem's tools may find data files, and which files there are none."""
    not_data = {submission.source.path for submission in problem.submissions}
    for case in problem.tests.cases.values():
        for data in (case.input, case.answer):
            if isinstance(data, FileData | StoredData):
                not_data.add(data.path)
    match problem.origin:
        case WorkspaceOrigin(folder=folder):
            top = session.config.workspace.folder
            if not files.is_within(folder, top):
                top = folder
            not_data.add(f"{top}/contestant")
        case PackageOrigin(path=folder):
            top = folder
        case FolderOrigin():
            top = folder = os.getcwd()
    return DataLocations(
        top=top,
        folder=folder,
        not_data=frozenset(not_data),
        internal=(session.store.root, session.folder),
        source_extensions=languages.extensions(session.config.languages),
    )


def run_script(programs: ProgramBuilder, executor: Executor, source: Source) -> bytes:
    """Runs a package's script in its own folder, and returns what it prints."""
    folder = os.path.dirname(source.path)
    program = programs.jury_program(source, reads=(source.helper_folder or folder,))
    spawn = Spawn(program, Limits().for_tools(), cwd=folder)
    (output,) = executor.map(
        [_ScriptJob(f"script {files.display_path(source.path)}", spawn)]
    )
    return output


class _ScriptJob(NamedTuple):
    """Runs a script, and returns its output."""

    role: str
    spawn: Spawn

    def run(self, worker: Worker) -> bytes:
        return b"".join(run_tool(worker, self.role, self.spawn).chunks())


# Running, inside a worker.


def run_tool(
    worker: Worker, role: str, spawn: Spawn, stdin: str = os.devnull
) -> CapturedOutput:
    """Runs a tool that must succeed. `role` is what an error calls it."""
    run, output = run_batch(worker, spawn, stdin)
    require_clean(role, run, spawn)
    return output


def require_clean(role: str, run: RunResult, spawn: Spawn) -> None:
    """Raises JudgeError unless a tool exited with 0 within its limits."""
    if not run.clean:
        raise JudgeError(_describe_failure(role, run, spawn))


class ValidatorCall(NamedTuple):
    """A validator, and the arguments that one of a case's groups gives it."""

    validator: JuryProgram
    program: Program
    group_args: Strings


def validate(worker: Worker, case: Case, tools: BuiltTools, path: str) -> None:
    """Runs the validators on an input.

    Raises InvalidInput if one rejects it, and JudgeError if one breaks.
    """
    for call in validator_calls(case, tools):
        _run_validator(worker, call, case, tools, path)


def validator_calls(case: Case, tools: BuiltTools) -> list[ValidatorCall]:
    """The distinct runs of validators that a case must pass."""
    return list(dict.fromkeys(_calls_for_groups(case, tools)))


def validator_spawn(
    worker: Worker, call: ValidatorCall, case: Case, tools: BuiltTools, path: str
) -> Spawn:
    """How to start a validator on the input at `path`."""
    args = [*call.validator.args, *call.group_args, *case.solution_args]
    if placeholder("input") in args:
        shared_path = worker.share_with_jury(path, "input", call.program)
        args = [shared_path if arg == placeholder("input") else arg for arg in args]
    return tools.spawn(call.program, args)._replace(
        provided=case.files, readable=(worker.folder,)
    )


def _run_validator(
    worker: Worker, call: ValidatorCall, case: Case, tools: BuiltTools, path: str
) -> None:
    spawn = validator_spawn(worker, call, case, tools, path)
    run, output = run_batch(worker, spawn, path)

    if run.stop:
        raise JudgeError(_describe_failure("validator", run, spawn))
    if run.status in CONVENTIONS[call.validator.convention].valid_statuses:
        return
    if _has_crashed(run):
        failure = _describe_failure("validator", run, spawn)
        how = failure.removeprefix("the validator ")
        raise ValidatorCrash(f"the validator crashed, and gave no verdict: it {how}")
    reason = _rejection_reason(run, output)
    if call.group_args and len(case.validations) > 1:
        # A case that several groups hold may break the constraints of any of them.
        reason += f" (with the arguments {' '.join(call.group_args)})"
    raise InvalidInput(f"invalid input: {reason}", reason)


def _calls_for_groups(case: Case, tools: BuiltTools) -> Iterator[ValidatorCall]:
    for validator, program in tools.validators:
        path = validator.source.path
        name = os.path.basename(path)
        own_names = ("", name, name.partition(".")[0])  # "" means every validator
        for validation in case.validations:
            if validator.on_request:
                for target, args in validation:
                    if target == path:
                        yield ValidatorCall(validator, program, args)
            else:
                group_args: Strings = ()
                for target, args in validation:
                    if target in own_names:
                        group_args += args
                yield ValidatorCall(validator, program, group_args)


def _has_crashed(run: RunResult) -> bool:
    """Any uncaught error but a failed assertion, which is a common way to reject."""
    if run.status in _CANNOT_START_STATUSES:
        return True
    if run.status < 0 and run.status != -signal.SIGABRT:
        return True
    stderr = decode(run.stderr)
    if run.status == _KATTIS_INVALID or "AssertionError" in stderr:
        return False
    return bool(re.search(_UNCAUGHT_ERROR, stderr))


def _rejection_reason(run: RunResult, output: CapturedOutput) -> str:
    printed = run.stderr or next(output.chunks(), b"")
    reason = stderr_excerpt(decode(printed), _VALIDATOR_LINES_SHOWN)
    if reason:
        return reason
    if run.status == 0:
        return (
            "the validator exited with status 0, where 42 means valid; "
            "testlib's need 'convention: testlib'"
        )
    return f"the validator {describe_exit(run)}"


def _describe_failure(role: str, run: RunResult, spawn: Spawn) -> str:
    confined = bool(spawn.program.access)
    ruling = jury_failure(role, run, spawn.resource_limits, confined=confined)
    return f"{ruling.message}\n{stderr_excerpt(ruling.jury_stderr)}".strip()

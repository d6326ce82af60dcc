"""Runs a problem's generators, validators and reference, inside a worker."""

import os
import re
import signal
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from harness import files
from harness.build import data_files, languages
from harness.build.data_files import DataLocations
from harness.errors import JudgeError, UsageError
from harness.judging.conventions import CONVENTIONS
from harness.judging.evidence import last_words
from harness.judging.jury import BuiltJury
from harness.judging.jury_build import assemble, recognised
from harness.judging.session import Session
from harness.judging.session.programs import ProgramBuilder
from harness.model.facts import RunResult
from harness.model.limits import Limits, ResourceLimits
from harness.model.problem import FolderOrigin, PackageOrigin, Problem, WorkspaceOrigin
from harness.model.programs import Program, Source, Words, slot
from harness.model.task_types import (
    BatchTask,
    CommunicationTask,
    InteractiveTask,
    JuryProgram,
    OutputOnlyTask,
    RunTwiceTask,
    TwoStepsTask,
)
from harness.model.test_set import Case, FileData, GeneratedData, StoredData
from harness.process.monitor.batch import CapturedOutput, run_batch
from harness.process.monitor.worker import Worker
from harness.process.spawn import Spawn
from harness.rules.verdicts import ending, jury_failure
from harness.text import decode
from harness.workers.executor import Executor

# A failed assertion is a common way to reject an input. Any other uncaught error is a crash.
_UNCAUGHT = r"(?m)^(Traceback \(most|Exception in thread|terminate called after|==\d+==ERROR: |Node\.js v\d)"
_CANNOT_START = (126, 127)


class InvalidInput(UsageError):
    pass


class ValidatorCrash(JudgeError):
    pass


class BuiltTools(NamedTuple):
    """A problem's tools, built."""

    resource_limits: ResourceLimits
    generators: dict[str, Program]
    validators: tuple[tuple[JuryProgram, Program], ...]
    reference: Program | None
    needs_answer: bool
    surroundings: DataLocations
    jury: BuiltJury | None = None  # if the reference gives an answer only by meeting it
    files: tuple[str, str] = ("", "")  # those that the reference reads and writes
    frame: tuple[str, str] = (
        "",
        "",
    )  # of the problem's cases, for an input that is drawn anew

    def for_case(self, case: Case) -> "BuiltTools":
        """Less what the case has no use for. The keys of the rest cover the files that the case's arguments name."""
        watching = self.surroundings.watching_arguments
        generators = {}
        if isinstance(call := case.input, GeneratedData):
            generators[call.generator] = watching(
                self.generators[call.generator], call.args
            )
        given = [
            arg
            for validation in case.validations
            for _, args in validation
            for arg in args
        ]
        validators = tuple(
            (each, watching(program, (*each.args, *given)))
            for each, program in self.validators
        )
        light = self.surroundings._replace(
            not_data=frozenset()
        )  # it goes to a worker with every case
        tools = self._replace(
            generators=generators, validators=validators, surroundings=light
        )
        return (
            tools if case.answer is None else tools._replace(reference=None, jury=None)
        )

    def programs(self) -> Iterator[Program]:
        yield from self.generators.values()
        yield from (program for _, program in self.validators)
        yield from filter(None, [self.reference])
        if self.jury:  # only the first stands between the reference and its answer
            yield from (
                self.jury.programs[each.source]
                for each in self.jury.task_type.programs[:1]
            )

    def spawn(self, program: Program, args: Sequence[str] = ()) -> Spawn:
        """A tool starts among its own files."""
        return Spawn(
            program,
            self.resource_limits,
            tuple(args),
            links=program.files or program.links,
        )


def tool_sources(problem: Problem, cases: Sequence[Case]) -> list[Source]:
    validators = (each.source for each in problem.tools.validators)
    return [
        *_generators_for(problem, cases).values(),
        *validators,
        *filter(None, [_reference_for(problem, cases)]),
    ]


def _generators_for(problem: Problem, cases: Sequence[Case]) -> dict[str, Source]:
    used = {
        case.input.generator for case in cases if isinstance(case.input, GeneratedData)
    }
    return {name: source for name, source in problem.tools.generators if name in used}


def _reference_for(problem: Problem, cases: Sequence[Case]) -> Source | None:
    is_read = problem.task_type.checkers or not isinstance(
        problem.task_type, CommunicationTask
    )
    return (
        problem.tools.reference
        if is_read and any(case.answer is None for case in cases)
        else None
    )


def gather_tools(
    session: Session, problem: Problem, cases: Sequence[Case]
) -> BuiltTools:
    """Builds only what these cases need."""
    tools, task_type, reference = (
        problem.tools,
        problem.task_type,
        _reference_for(problem, cases),
    )
    session.programs.try_jury_programs(tool_sources(problem, cases))
    surroundings = _surroundings(session, problem)

    def built(source: Source) -> Program:
        return surroundings.watching(session.programs.jury_program(source), source)

    generators = {}
    for name, source in _generators_for(problem, cases).items():
        program = built(source)
        # One that runs where it lies may load a sibling in ways that no scan of its text shows.
        in_place = source.home and any(
            files.is_within(stamp.path, source.path) for stamp in program.live
        )
        generators[name] = (
            data_files.also_reading(program, files.walk(os.path.dirname(source.path)))
            if in_place
            else program
        )
    validators = [(each, built(each.source)) for each in tools.validators]
    by_dialogue = (
        isinstance(task_type, InteractiveTask) and task_type.answers_by_dialogue
    )
    jury = None
    if reference and (
        by_dialogue
        or isinstance(task_type, CommunicationTask | RunTwiceTask | TwoStepsTask)
    ):
        programs = {
            each.source: surroundings.watching_arguments(built(each.source), each.args)
            for each in task_type.programs
        }
        jury = assemble(session, problem)._replace(
            programs=programs, record=False, pty=False, phrases=(), keep=""
        )
    return BuiltTools(
        resource_limits=problem.limits.for_tools(),
        generators=generators,
        validators=tuple(
            (recognised(each, program), program) for each, program in validators
        ),
        reference=built(reference) if reference else None,
        needs_answer=not task_type.programs,
        surroundings=surroundings,
        jury=jury,
        files=task_type.files
        if isinstance(task_type, BatchTask | OutputOnlyTask)
        else ("", ""),
        frame=next((case.frame for case in problem.tests.cases.values()), ("", "")),
    )


def _surroundings(session: Session, problem: Problem) -> DataLocations:
    parts = (
        part
        for case in problem.tests.cases.values()
        for part in (case.input, case.answer)
    )
    not_data = {part.path for part in parts if isinstance(part, FileData | StoredData)}
    not_data |= {submission.source.path for submission in problem.submissions}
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
        source_endings=languages.extensions(session.config.languages),
    )


class _ScriptJob(NamedTuple):
    role: str
    spawn: Spawn

    def run(self, worker: Worker) -> bytes:
        return b"".join(run_tool(worker, self.role, self.spawn).chunks())


def run_script(programs: ProgramBuilder, executor: Executor, source: Source) -> bytes:
    """What a package's script prints, when it is started in its own folder."""
    program = programs.jury_program(
        source, reads=(source.home or os.path.dirname(source.path),)
    )
    spawn = Spawn(program, Limits().for_tools(), cwd=os.path.dirname(source.path))
    (printed,) = executor.map([_ScriptJob(f"script {files.shown(source.path)}", spawn)])
    return printed


def validate(worker: Worker, case: Case, tools: BuiltTools, path: str) -> None:
    """Raises InvalidInput, or JudgeError if a validator breaks."""
    for validator, program, own in dict.fromkeys(_validator_calls(case, tools)):
        args = [*validator.args, *own, *case.solution_args]
        if slot("input") in args:
            readable = worker.share_with_jury(path, "input", program)
            args = [readable if arg == slot("input") else arg for arg in args]
        spawn = tools.spawn(program, args)._replace(
            provided=case.files, readable=(worker.folder,)
        )
        run, output = run_batch(worker, spawn, path)
        valid = (
            (0, 42)
            if validator.convention == "plain"
            else (CONVENTIONS[validator.convention].valid_status,)
        )
        if run.status in valid and not run.stop:
            continue
        if run.stop:
            raise JudgeError(_failure("validator", run, spawn))
        if _has_crashed(run):
            how = _failure("validator", run, spawn).removeprefix("the validator ")
            raise ValidatorCrash(
                f"the validator crashed, and gave no verdict: it {how}"
            )
        said = last_words(decode(run.stderr or next(output.chunks(), b"")), 10)
        if run.status == 0 and not said:
            said = "the validator exited with status 0, where 42 means valid; testlib's need 'convention: testlib'"
        # A case that several groups hold may break the constraints of any of them.
        whose = (
            f" (with the arguments {' '.join(own)})"
            if own and len(case.validations) > 1
            else ""
        )
        raise InvalidInput(
            f"invalid input: {said or f'the validator {ending(run)}'}{whose}"
        )


def _validator_calls(
    case: Case, tools: BuiltTools
) -> Iterator[tuple[JuryProgram, Program, Words]]:
    for (validator, program), given in product(tools.validators, case.validations):
        name = os.path.basename(validator.source.path)
        if validator.on_request:
            yield from (
                (validator, program, args)
                for owner, args in given
                if owner == validator.source.path
            )
        else:
            owners = ("", name, name.partition(".")[0])
            yield (
                validator,
                program,
                tuple(arg for owner, args in given if owner in owners for arg in args),
            )


def _has_crashed(run: RunResult) -> bool:
    if run.status in _CANNOT_START or (
        run.status < 0 and run.status != -signal.SIGABRT
    ):
        return True
    said = decode(run.stderr)
    return (
        run.status != 43
        and bool(re.search(_UNCAUGHT, said))
        and "AssertionError" not in said
    )


def run_tool(
    worker: Worker, role: str, spawn: Spawn, stdin: str = os.devnull
) -> CapturedOutput:
    run, output = run_batch(worker, spawn, stdin)
    require_clean(role, run, spawn)
    return output


def require_clean(role: str, run: RunResult, spawn: Spawn) -> None:
    if not run.clean:
        raise JudgeError(_failure(role, run, spawn))


def _failure(role: str, run: RunResult, spawn: Spawn) -> str:
    ruling = jury_failure(
        role, run, spawn.resource_limits, confined=bool(spawn.program.access)
    )
    return f"{ruling.message}\n{last_words(ruling.jury_stderr)}".strip()

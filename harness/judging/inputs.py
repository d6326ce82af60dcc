"""Turns cases into files: generates, tidies and validates the input, and obtains the answer."""

import os
import signal
from collections.abc import Iterable, Sequence
from itertools import product
from typing import NamedTuple

from harness import files
from harness.errors import JudgeError, UsageError
from harness.formats.casetext import tidy, tidy_stream
from harness.formats.workspace.testset import seeded
from harness.judging.jury import Juror, juror
from harness.judging.session import Session
from harness.model.facts import Run
from harness.model.limits import Limits
from harness.model.problem import InPackage, Problem
from harness.model.programs import Program
from harness.model.tests import Case, File, Generated, Inline, Stored
from harness.process.batch import Output, run_batch
from harness.process.child import Launch
from harness.process.station import Station
from harness.programs.conventions import CONVENTIONS
from harness.rules.verdicts import ending, jury_failure
from harness.store.digests import file_digest, key_of
from harness.store.store import Store
from harness.text import decode, last_lines

_SEEDS_PER_RUN = 1_000_000


class InvalidInput(UsageError):
    pass


class GeneratorFault(JudgeError):
    pass


class CaseFiles(NamedTuple):
    input: str
    answer: str


class Tools(NamedTuple):
    limits: Limits
    generators: dict[str, Program]
    validators: dict[str, Juror]
    reference: Program | None
    needs_answer: bool


def gather_tools(session: Session, problem: Problem, cases: Sequence[Case]) -> Tools:
    """Builds only what these cases need."""
    used = {case.input.generator for case in cases if isinstance(case.input, Generated)}
    generators = {name: source for name, source in problem.tools.generators if name in used}
    reference = problem.tools.reference if any(case.answer is None for case in cases) else None
    session.build([*generators.values(), *(v.source for v in problem.tools.validators), *filter(None, [reference])])
    # A generator may load a sibling in ways that no scan of its imports shows.
    siblings = [
        file_digest(path)
        for folder in {os.path.dirname(s.path) for s in generators.values()}
        for path in files.walk(folder)
    ]
    programs = {name: session.jury_program(source) for name, source in generators.items()}
    limits = problem.limits
    return Tools(
        limits._replace(jury_time_s=max(limits.jury_time_s, 5 * limits.time_s)).for_jury(),
        {name: program._replace(key=key_of(program.key, siblings)) for name, program in programs.items()},
        {os.path.basename(v.source.path): juror(session, v) for v in problem.tools.validators},
        session.jury_program(reference) if reference else None,
        needs_answer=not problem.protocol.programs,
    )


def with_seed(case: Case, run_seed: int | None) -> Case:
    if not isinstance(case.input, Generated):
        return case
    return case._replace(input=seeded(case.input, (run_seed or 0) * _SEEDS_PER_RUN + case.seed))


def prepare(session: Session, problem: Problem, cases: Sequence[Case]) -> dict[str, CaseFiles]:
    if isinstance(problem.origin, InPackage):  # a package's files are used as they stand
        return {case.name: CaseFiles(_path(case.input), _path(case.answer)) for case in cases}
    tools = gather_tools(session, problem, cases)
    jobs = {case.name: cached_job(session, tools, case) for case in cases}
    folders = {name: session.store.find(job.key) for name, job in jobs.items()}
    missing = [name for name, folder in folders.items() if not folder]

    def counted() -> Iterable[CachedJob]:
        for done, name in enumerate(missing):
            session.progress.status(f"{problem.name}: preparing cases {done}/{len(missing)}")
            yield jobs[name]

    folders |= zip(missing, session.pool.map(counted()), strict=True)
    return {name: CaseFiles(f"{folder}/input", f"{folder}/answer") for name, folder in folders.items()}


def _path(data: object) -> str:
    return data.path if isinstance(data, Stored) else os.devnull


class CachedJob(NamedTuple):
    case: Case
    tools: Tools
    store: Store
    key: str

    def run(self, station: Station) -> str:
        try:
            return self.store.make(self.key, lambda folder: materialise(station, self.case, self.tools, folder))
        except (UsageError, JudgeError) as error:
            where = f"{self.case.origin}: " if self.case.origin else ""
            raise type(error)(f"{where}case '{self.case.name}': {error}") from None


def cached_job(session: Session, tools: Tools, case: Case) -> CachedJob:
    case = with_seed(case, session.options.seed)
    used = [case.input.generator] if isinstance(case.input, Generated) else []
    tools = tools._replace(generators={name: tools.generators[name] for name in used})
    key = key_of(
        [file_digest(data.path) if isinstance(data, File) else data for data in (case.input, case.answer)],
        [program.key for program in tools.generators.values()],
        [(each.program.key, each.convention, each.args) for each in tools.validators.values()],
        tools.reference.key if tools.reference and case.answer is None else tools.needs_answer,
        case.verbatim,
        case.validations,
    )
    return CachedJob(case, tools, session.store, key)


def materialise(station: Station, case: Case, tools: Tools, folder: str) -> None:
    """Writes `input` and `answer` in a folder."""
    source, answer = f"{folder}/input", f"{folder}/answer"
    if isinstance(case.input, Generated):
        launch = Launch(tools.generators[case.input.generator], tools.limits, case.input.args)
        try:
            files.write(source, run_tool(station, f"generator call '{case.input}'", launch).chunks())
        except JudgeError as error:
            raise GeneratorFault(error) from None
    else:
        _write_given(source, case.input, case.verbatim)
    validate(station, case, tools, source)
    if case.answer is not None:
        _write_given(answer, case.answer, case.verbatim)
    elif tools.reference:
        files.write(
            answer, run_tool(station, "reference solution", Launch(tools.reference, tools.limits), source).chunks()
        )
    elif tools.needs_answer:
        raise UsageError("it has no answer; give 'answer:', or name a 'reference:' in config.yaml")
    else:
        files.write(answer, b"")


def _write_given(path: str, data: Inline | File | Stored, verbatim: bool) -> None:
    if isinstance(data, Inline):
        raw = data.text.encode("utf-8", "surrogateescape")
        files.write(path, raw if verbatim else tidy(raw, "the text"))
    elif verbatim:
        files.write(path, files.chunks(data.path))
    else:
        with open(data.path, "rb") as stream:
            files.write(path, tidy_stream(stream, files.shown(data.path)))


def validate(station: Station, case: Case, tools: Tools, path: str) -> None:
    for (name, validator), given in product(tools.validators.items(), case.validations):
        own = [arg for owner, args in given if owner in ("", name, name.partition(".")[0]) for arg in args]
        launch = Launch(validator.program, tools.limits, (*validator.args, *own, *case.solution_args))
        run, output = run_batch(station, launch, path)
        # A failed assertion is a common way to reject an input.
        if run.stop or (run.status < 0 and run.status != -signal.SIGABRT):
            raise _tool_error("validator", run, tools.limits)
        if run.status != CONVENTIONS[validator.convention].valid_status:
            said = decode(run.stderr or next(output.chunks(), b""))
            raise InvalidInput(f"invalid input: {last_lines(said, 4) or f'the validator {ending(run)}'}")


def run_tool(station: Station, role: str, launch: Launch, stdin: str = os.devnull) -> Output:
    run, output = run_batch(station, launch, stdin)
    if not run.clean:
        raise _tool_error(role, run, launch.limits)
    return output


def _tool_error(role: str, run: Run, limits: Limits) -> JudgeError:
    ruling = jury_failure(role, run, limits)
    return JudgeError(f"{ruling.message}\n{last_lines(ruling.jury_stderr, 10)}".strip())

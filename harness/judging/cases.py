"""Turns cases into files: generates, tidies and validates the input, and obtains the answer."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from harness import files, log
from harness.build.snapshot import require_unchanged, stamp
from harness.errors import JudgeError, MachineFault, UsageError
from harness.formats.case_text import (
    as_lines,
    plain_text,
    tidy,
    tidy_stream,
    trimmed,
    unseen_blanks,
)
from harness.judging.evaluate import CaseFiles, CaseJob, judge_passes
from harness.judging.evidence import last_words
from harness.judging.session import Session
from harness.judging.task_types.batch import run_with_files
from harness.judging.tools import (
    BuiltTools,
    InvalidInput,
    gather_tools,
    require_clean,
    run_tool,
    validate,
)
from harness.model.problem import Problem
from harness.model.programs import FileStamp, Pairs, Program
from harness.model.task_types import TaskType
from harness.model.test_set import (
    Case,
    FileData,
    GeneratedData,
    InlineData,
    StoredData,
    seeded,
)
from harness.model.verdict import Verdict
from harness.process.monitor.worker import Worker
from harness.process.spawn import Spawn
from harness.store.digests import file_digest, key_of
from harness.store.store import Store
from harness.text import decode

# Has the reference solution make the answer of a case, inside a worker.


def reference_answer(
    worker: Worker, case: Case, tools: BuiltTools, reference: Program, source: str
) -> Iterable[bytes]:
    """What the checker would be given as the reference's output."""
    if not reference.argv:
        raise JudgeError(
            "ready-made outputs cannot answer a case; give it an answer, or name a program as 'reference:'"
        )
    if not tools.jury:
        spawn = tools.spawn(reference)
        run, output, wrote_no_file = run_with_files(worker, spawn, source, tools.files)
        require_clean("reference solution", run, spawn)
        if wrote_no_file and not output.size:
            raise JudgeError(
                f"the reference solution wrote no file {tools.files[1]}, and printed nothing"
            )
        return output.chunks()
    generous = tools.jury.limits._replace(
        time_s=tools.resource_limits.cpu_s, memory_mb=tools.resource_limits.memory_mb
    )
    job = CaseJob.of(
        tools.jury._replace(limits=generous),
        reference._replace(script=()),
        case,
        CaseFiles(source, os.devnull),
    )
    context = job.context(worker)._replace(for_answer=True)
    last = judge_passes(context)[-1]
    if last.ruling.verdict is not Verdict.AC:
        said = last_words(last.ruling.jury_stderr or decode(last.run.stderr))
        raise JudgeError(
            f"the reference solution got {last.ruling.verdict}: {last.ruling.message}\n{said}".strip()
        )
    if last.output:
        return last.output.chunks()
    return (
        files.chunks(context.paths.output)
        if os.path.exists(context.paths.output)
        else ()
    )


_SEEDS_PER_RUN = 1_000_000


class GeneratorFault(JudgeError):
    pass


def with_seed(case: Case, run_seed: int | None) -> Case:
    if not isinstance(case.input, GeneratedData):
        return case
    return case._replace(
        input=seeded(case.input, (run_seed or 0) * _SEEDS_PER_RUN + case.seed)
    )


def to_be_made(problem: Problem, case: Case) -> bool:
    """Otherwise its files are used where they lie."""
    answered = isinstance(case.answer, StoredData) or not (
        case.answer or problem.tools.reference
    )
    return not (isinstance(case.input, StoredData) and answered)


def prepare(
    session: Session, problem: Problem, cases: Sequence[Case]
) -> dict[str, CaseFiles]:
    lying = (case for case in cases if not to_be_made(problem, case))
    stored = {
        case.name: CaseFiles(_path(case.input), _path(case.answer)) for case in lying
    }
    if not (cases := [case for case in cases if case.name not in stored]):
        return stored
    tools = gather_tools(session, problem, cases)
    jobs = {case.name: cached_job(session, tools, case) for case in cases}
    folders = {name: session.store.find(job.key) for name, job in jobs.items()}
    missing = [name for name, folder in folders.items() if not folder]

    def counted() -> Iterable[CachedJob]:
        for done, name in enumerate(missing):
            session.progress.status(
                f"{problem.name}: preparing cases {done}/{len(missing)}"
            )
            yield jobs[name]

    folders |= zip(missing, session.executor.map(counted()), strict=True)
    return stored | {
        case.name: files_in(str(folders[case.name]), case, tools) for case in cases
    }


def _path(data: object) -> str:
    return data.path if isinstance(data, StoredData) else os.devnull


def files_in(folder: str, case: Case, tools: BuiltTools) -> CaseFiles:
    return CaseFiles(
        input=f"{folder}/input",
        answer=f"{folder}/answer",
        answered=bool(case.answer is not None or tools.reference),
    )


class CachedJob(NamedTuple):
    """Makes a case's files in the store. Nothing is kept if a file behind the key changes meanwhile."""

    case: Case
    tools: BuiltTools
    store: Store
    key: str
    stamps: tuple[FileStamp, ...]

    def run(self, worker: Worker) -> str:
        def fill(folder: str) -> None:
            log.debug("case: %s is made as %s", self.case.name, self.key)
            try:
                materialise(worker, self.case, self.tools, folder)
            finally:
                require_unchanged(
                    (
                        *self.stamps,
                        *(each for tool in self.tools.programs() for each in tool.live),
                    )
                )

        try:
            return self.store.make(self.key, fill)
        except (UsageError, JudgeError) as error:
            where = f"{self.case.origin}: " if self.case.origin else ""
            call = self.case.input
            # A case with no origin is being added, and `add` has an option to name.
            adds_seed = (
                where
                and isinstance(error, GeneratorFault)
                and isinstance(call, GeneratedData)
                and not call.word_for_word
            )
            hint = (
                "\nIf the generator takes no seed=, give the case 'word_for_word: true'."
                if adds_seed
                else ""
            )
            raise type(error)(
                f"{where}case '{self.case.name}': {error}{hint}"
            ) from None


def cached_job(session: Session, tools: BuiltTools, case: Case) -> CachedJob:
    case = with_seed(case, session.options.seed)
    tools = tools.for_case(case)
    stamps = tuple(
        stamp(data.path)
        for data in (case.input, case.answer)
        if isinstance(data, FileData | StoredData)
    )
    key = key_of(
        [
            file_digest(data.path) if isinstance(data, FileData | StoredData) else data
            for data in (case.input, case.answer)
        ],
        [program.key for program in tools.programs()],
        [(each.convention, each.args) for each, _ in tools.validators],
        tools.jury
        and (
            _without_paths(tools.jury.task_type),
            case.checker_args,
            session.options.seed,
        ),
        # What was made under wider rights, or limits, might have failed under these.
        (
            session.confined,
            tools.resource_limits,
            tools.needs_answer and case.answer is None and not case.answer_optional,
        ),
        tools.files,
        (
            case.verbatim,
            case.keeps_blanks,
            case.answer_optional,
            case.frame,
            tools.frame,
        ),
        case.validations,
    )
    return CachedJob(
        case=case, tools=tools, store=session.store, key=key, stamps=stamps
    )


def _without_paths(task_type: TaskType) -> list[object]:
    settings = [value for value in task_type if isinstance(value, int | str)]
    return [
        type(task_type).__name__,
        *settings,
        *(each.args for each in task_type.programs),
    ]


def materialise(
    worker: Worker,
    case: Case,
    tools: BuiltTools,
    folder: str,
    shorter_than: int | None = None,
) -> bool:
    """Writes `input` and `answer` in a folder. False if it left off, because the input is too long."""
    source, answer = f"{folder}/input", f"{folder}/answer"
    if isinstance(case.input, GeneratedData):
        files.write(source, _printed_for(case, generated(worker, case.input, tools)))
    else:
        data = given_bytes(case.input, case.verbatim, case.keeps_blanks)
        # An input that is tried as it stands has come from a finished one.
        files.write(
            source,
            data
            if case.verbatim and isinstance(case.input, InlineData)
            else _framed(case.frame, data),
        )
    if shorter_than is not None and os.path.getsize(source) >= shorter_than:
        return False
    try:
        validate(worker, case, tools, source)
    except InvalidInput as error:
        if case.keeps_blanks and (blanks := unseen_blanks(files.chunks(source))):
            raise InvalidInput(f"{error}\nNote that {blanks}.") from None
        raise
    if case.answer is not None:
        files.write(answer, given_bytes(case.answer, case.verbatim, case.keeps_blanks))
    elif tools.reference:
        files.write(
            answer,
            _printed_for(
                case, reference_answer(worker, case, tools, tools.reference, source)
            ),
        )
    elif tools.needs_answer and not case.answer_optional:
        raise UsageError(
            "it has no answer; give 'answer:', or name a 'reference:' in config.yaml"
        )
    else:
        files.write(answer, b"")
    return True


def _printed_for(case: Case, printed: Iterable[bytes]) -> Iterable[bytes]:
    """What a program prints for a sample must be the same bytes once it has been saved and read again."""
    return as_lines(printed, "what it printed") if case.keeps_blanks else printed


def generated(
    worker: Worker, call: GeneratedData, tools: BuiltTools, env: Pairs = ()
) -> Iterable[bytes]:
    """The whole input that a call makes."""
    made = _made_by(
        worker,
        call,
        tools.spawn(tools.generators[call.generator], call.args)._replace(env=env),
    )
    return _framed(
        tools.frame, trimmed(plain_text(made, "utf-8")) if call.tidied else made
    )


def _made_by(worker: Worker, call: GeneratedData, spawn: Spawn) -> Iterable[bytes]:
    try:
        printed = run_tool(worker, f"generator call '{call}'", spawn)
    except MachineFault:
        raise
    except JudgeError as error:
        raise GeneratorFault(error) from None
    if not call.writes:
        return printed.chunks()
    # Generators pad a test's number with zeros as they please.
    for path in (
        f"{worker.scratch[spawn.role].path}/{zeros}{call.writes}"
        for zeros in ("", "0", "00")
    ):
        if files.is_plain_file(path):
            return files.chunks(path)
    raise GeneratorFault(
        f"the generator call '{call}' wrote no file named {call.writes}"
    )


def _framed(frame: tuple[str, str], data: Iterable[bytes]) -> Iterator[bytes]:
    before, after = (text.encode("utf-8", "surrogateescape") for text in frame)
    return chain([before], data, [after])


def given_bytes(
    data: InlineData | FileData | StoredData, verbatim: bool, keeps_blanks: bool = False
) -> Iterator[bytes]:
    if isinstance(data, InlineData):
        raw = data.text.encode("utf-8", "surrogateescape")
        yield raw if verbatim else tidy(raw, "the text")
    elif verbatim:
        yield from files.chunks(data.path)
    elif keeps_blanks:
        yield from as_lines(files.chunks(data.path), files.shown(data.path))
    else:
        with open(data.path, "rb") as stream:
            yield from tidy_stream(stream, files.shown(data.path))

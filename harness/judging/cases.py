"""Turns cases into files: generates, tidies and validates inputs, and gets answers."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from harness import files, log
from harness.build.snapshot import require_unchanged, stamp
from harness.errors import JudgeError, MachineFault, UsageError
from harness.formats.case_text import (
    as_lines,
    describe_hidden_blanks,
    plain_text,
    tidy,
    tidy_stream,
    trimmed,
)
from harness.judging.evaluate import CaseFiles, CaseJob, judge_passes
from harness.judging.evidence import stderr_excerpt
from harness.judging.jury import BuiltJury
from harness.judging.session import Session
from harness.judging.task_types.batch import run_with_files
from harness.judging.tools import (
    BuiltTools,
    InvalidInput,
    build_tools,
    require_clean,
    run_tool,
    validate,
)
from harness.model.problem import Problem
from harness.model.programs import FileStamp, Program
from harness.model.task_types import JuryProgram, TaskType
from harness.model.test_set import (
    Case,
    FileData,
    GeneratedData,
    InlineData,
    StoredData,
    seeded_call,
)
from harness.model.verdict import Verdict
from harness.process.monitor.worker import Worker
from harness.process.spawn import Spawn
from harness.records import NamedTuple
from harness.store.digests import file_digest, key_of
from harness.store.store import Store
from harness.text import decode

_SEEDS_PER_RUN = 1_000_000


class GeneratorFault(JudgeError):
    """A generator failed, or did not write its file."""


# Finding the cases in the store, in the judge's process.


def prepare_cases(
    session: Session, problem: Problem, cases: Sequence[Case]
) -> dict[str, CaseFiles]:
    """The files of these cases, by name. Workers make those that the store lacks."""
    preparation = CasePreparation(session, problem, cases)
    folders = session.executor.map(preparation.jobs())
    return preparation.case_files(folders)


class CasePreparation:
    """The steps of `prepare_cases`, for a caller that runs the jobs itself."""

    def __init__(
        self, session: Session, problem: Problem, cases: Sequence[Case]
    ) -> None:
        """Builds the tools, and looks the cases up."""
        self._progress = session.progress
        self._problem_name = problem.name
        self._names = [case.name for case in cases]
        self._found: dict[str, CaseFiles] = {}
        self.missing: list[MakeCaseJob] = []

        to_make = []
        for case in cases:
            if needs_making(problem, case):
                to_make.append(case)
            else:
                self._found[case.name] = _files_in_place(case)
        if not to_make:
            return
        tools = build_tools(session, problem, to_make)
        for case in to_make:
            job = job_for_case(session, tools, case)
            folder = session.store.find(job.key)
            if folder:
                self._found[case.name] = case_files_in(folder, case, tools)
            else:
                self.missing.append(job)

    def jobs(self) -> Iterator["MakeCaseJob"]:
        """Yields the jobs that make the missing cases, and shows the progress."""
        for count, job in enumerate(self.missing):
            self._progress.status(
                f"{self._problem_name}: preparing cases {count}/{len(self.missing)}"
            )
            yield job

    def case_files(self, folders: Sequence[str]) -> dict[str, CaseFiles]:
        """Every case's files, given what the jobs returned, in their order."""
        for job, folder in zip(self.missing, folders, strict=True):
            self._found[job.case.name] = case_files_in(folder, job.case, job.tools)
        return {name: self._found[name] for name in self._names}


def needs_making(problem: Problem, case: Case) -> bool:
    """Whether a case must be made in the store. If not, its files are used in place."""
    if not isinstance(case.input, StoredData):
        return True
    if isinstance(case.answer, StoredData):
        return False
    return bool(case.answer or problem.tools.reference)


def with_seed(case: Case, run_seed: int | None) -> Case:
    """The case with its generator's seed filled in. `run_seed` is that of --seed."""
    if not isinstance(case.input, GeneratedData):
        return case
    seed = case.seed
    if run_seed:
        seed += run_seed * _SEEDS_PER_RUN
    return case._replace(input=seeded_call(case.input, seed))


def case_files_in(folder: str, case: Case, tools: BuiltTools) -> CaseFiles:
    """The files of a case that has been made in a folder."""
    return CaseFiles(
        input=f"{folder}/input",
        answer=f"{folder}/answer",
        has_answer=bool(case.answer is not None or tools.reference),
    )


def _files_in_place(case: Case) -> CaseFiles:
    assert isinstance(case.input, StoredData)
    if isinstance(case.answer, StoredData):
        return CaseFiles(case.input.path, case.answer.path)
    return CaseFiles(case.input.path, os.devnull)


def job_for_case(session: Session, tools: BuiltTools, case: Case) -> "MakeCaseJob":
    """The job that makes a case, with the key under which the store keeps it."""
    case = with_seed(case, session.options.seed)
    tools = tools.for_case(case)
    # The stamps come before the key, so that a file saved in between is noticed.
    stamps = tuple(
        stamp(data.path)
        for data in (case.input, case.answer)
        if isinstance(data, FileData | StoredData)
    )
    key = _cache_key(session, tools, case)
    return MakeCaseJob(case, tools, session.store, key, stamps)


def _cache_key(session: Session, tools: BuiltTools, case: Case) -> str:
    """The key of all that decides a case's files."""
    contents: list[object] = []
    for data in (case.input, case.answer):
        if isinstance(data, FileData | StoredData):
            contents.append(file_digest(data.path))
        else:
            contents.append(data)
    if tools.reference:
        provided = [(path, file_digest(path)) for path in files.walk(case.files)]
        contents.append((case.solution_args, provided))
    jury_settings = None
    if tools.jury:
        task_settings = _without_paths(tools.jury.task_type)
        jury_settings = (task_settings, case.checker_args, session.options.seed)
    lacks_answer = (
        tools.needs_answer and case.answer is None and not case.answer_optional
    )
    text_settings = (
        case.verbatim,
        case.keeps_blanks,
        case.answer_optional,
        case.frame,
        tools.frame,
    )
    return key_of(
        contents,
        [program.key for program in tools.programs()],
        [(validator.convention, validator.args) for validator, _ in tools.validators],
        jury_settings,
        # What was made under wider rights, or limits, might have failed under these.
        (session.confined, tools.resource_limits, lacks_answer),
        tools.files,
        text_settings,
        case.validations,
    )


def _without_paths(task_type: TaskType) -> list[object]:
    """All its settings, and how each of its programs is called."""
    settings: list[object] = [type(task_type).__name__]
    for name, value in task_type._asdict().items():
        if name != "checkers" and not isinstance(value, JuryProgram):
            settings.append(value)
    for program in task_type.programs:
        settings.append((program.convention, program.args, program.args_are_complete))
    return settings


# Making a case, inside a worker.


class MakeCaseJob(NamedTuple):
    """Makes a case's files in the store, and returns their folder.

    Nothing is kept if a file behind the key changes meanwhile.
    """

    case: Case
    tools: BuiltTools
    store: Store
    key: str
    stamps: tuple[FileStamp, ...]

    def run(self, worker: Worker) -> str:
        """Makes the files. An error names the case."""
        try:
            return self.store.make(self.key, lambda folder: self._fill(worker, folder))
        except (UsageError, JudgeError) as error:
            error.args = (self._describe(error),)
            raise

    def _fill(self, worker: Worker, folder: str) -> None:
        log.debug("case: %s is made as %s", self.case.name, self.key)
        try:
            write_case_files(worker, self.case, self.tools, folder)
        finally:
            stamps = list(self.stamps)
            for program in self.tools.programs():
                stamps += program.live_files
            require_unchanged(stamps)

    def _describe(self, error: Exception) -> str:
        case = self.case
        message = f"case '{case.name}': {error}"
        if not case.origin:
            return message  # it is being added, and `add` has its own option to suggest
        message = f"{case.origin}: {message}"
        got_seed = (
            isinstance(case.input, GeneratedData) and not case.input.word_for_word
        )
        if got_seed and isinstance(error, GeneratorFault):
            message += (
                "\nIf the generator takes no seed=, "
                "give the case 'word_for_word: true'."
            )
        return message


def write_case_files(
    worker: Worker,
    case: Case,
    tools: BuiltTools,
    folder: str,
    shorter_than: int | None = None,
) -> bool:
    """Writes a case's `input`, validates it, and writes its `answer`, in a folder.

    Returns False, having written only the input, if that is not `shorter_than` bytes.
    """
    input_path = f"{folder}/input"
    files.write(input_path, _input_bytes(worker, case, tools))
    if shorter_than is not None and os.path.getsize(input_path) >= shorter_than:
        return False
    try:
        validate(worker, case, tools, input_path)
    except InvalidInput as error:
        if case.keeps_blanks:
            blanks = describe_hidden_blanks(files.chunks(input_path))
            if blanks:
                note = f"\nNote that {blanks}."
                raise InvalidInput(f"{error}{note}", error.reason + note) from None
        raise
    files.write(f"{folder}/answer", _answer_bytes(worker, case, tools, input_path))
    return True


def _input_bytes(worker: Worker, case: Case, tools: BuiltTools) -> Iterable[bytes]:
    if isinstance(case.input, GeneratedData):
        return as_saved(case, run_generator_call(worker, case.input, tools))
    data = given_bytes(case.input, case.verbatim, case.keeps_blanks)
    if case.verbatim and isinstance(case.input, InlineData):
        return data  # it has come from a finished input, which had its frame
    return _framed(case.frame, data)


def _answer_bytes(
    worker: Worker, case: Case, tools: BuiltTools, input_path: str
) -> Iterable[bytes]:
    if case.answer is not None:
        return given_bytes(case.answer, case.verbatim, case.keeps_blanks)
    if tools.reference:
        answer = reference_answer(worker, case, tools, tools.reference, input_path)
        return as_saved(case, answer)
    if tools.needs_answer and not case.answer_optional:
        raise UsageError(
            "it has no answer; give 'answer:', or name a 'reference:' in config.yaml"
        )
    return ()


def given_bytes(
    data: InlineData | FileData | StoredData, verbatim: bool, keeps_blanks: bool = False
) -> Iterator[bytes]:
    """The bytes of a given input or answer, tidied unless it is verbatim."""
    if isinstance(data, InlineData):
        raw = data.text.encode("utf-8", "surrogateescape")
        yield raw if verbatim else tidy(raw, "the text")
    elif verbatim:
        yield from files.chunks(data.path)
    elif keeps_blanks:
        yield from as_lines(files.chunks(data.path), files.display_path(data.path))
    else:
        with open(data.path, "rb") as stream:
            yield from tidy_stream(stream, files.display_path(data.path))


def as_saved(case: Case, output: Iterable[bytes]) -> Iterable[bytes]:
    """What a program prints for a sample, as it would be once saved and read again."""
    if case.keeps_blanks:
        return as_lines(output, "what it printed")
    return output


def _framed(frame: tuple[str, str], data: Iterable[bytes]) -> Iterator[bytes]:
    before, after = (text.encode("utf-8", "surrogateescape") for text in frame)
    return chain([before], data, [after])


def run_generator_call(
    worker: Worker, call: GeneratedData, tools: BuiltTools
) -> Iterable[bytes]:
    """Runs a generator call, and returns the whole input that it makes."""
    spawn = tools.spawn(tools.generators[call.generator], call.args)
    return run_generator_spawn(worker, call, tools, spawn)


def run_generator_spawn(
    worker: Worker,
    call: GeneratedData,
    tools: BuiltTools,
    spawn: Spawn,
    stdin: str = os.devnull,
) -> Iterable[bytes]:
    """Like `run_generator_call`, for a caller that says how the generator starts."""
    data = _run_generator(worker, call, spawn, stdin)
    if call.tidied:
        data = trimmed(plain_text(data, "utf-8"))
    return _framed(tools.frame, data)


def _run_generator(
    worker: Worker, call: GeneratedData, spawn: Spawn, stdin: str
) -> Iterable[bytes]:
    try:
        output = run_tool(worker, f"generator call '{call}'", spawn, stdin)
    except MachineFault:
        raise
    except JudgeError as error:
        raise GeneratorFault(error) from None
    if not call.writes:
        return output.chunks()
    scratch = worker.scratch(spawn.role, spawn.instance)
    # Generators pad a test's number with zeros as they please.
    for zeros in ("", "0", "00"):
        path = f"{scratch.path}/{zeros}{call.writes}"
        if files.is_plain_file(path):
            return files.chunks(path)
    raise GeneratorFault(
        f"the generator call '{call}' wrote no file named {call.writes}"
    )


def reference_answer(
    worker: Worker, case: Case, tools: BuiltTools, reference: Program, source: str
) -> Iterable[bytes]:
    """Runs the reference on the input file `source`, and returns its output.

    That is what the checker would be given, so it may come from the interactor.
    """
    if not reference.argv:
        raise JudgeError(
            "ready-made outputs cannot answer a case; "
            "give it an answer, or name a program as 'reference:'"
        )
    if tools.jury:
        jury = _with_limits_of_tools(tools.jury, tools)
        return _answer_through_jury(worker, case, jury, reference, source)
    spawn = tools.spawn(reference, case.solution_args)._replace(provided=case.files)
    run, output, wrote_no_file = run_with_files(worker, spawn, source, tools.files)
    require_clean("reference solution", run, spawn)
    if wrote_no_file and not output.size:
        raise JudgeError(
            f"the reference solution wrote no file {tools.files[1]}, "
            "and printed nothing"
        )
    return output.chunks()


def _with_limits_of_tools(jury: BuiltJury, tools: BuiltTools) -> BuiltJury:
    generous = tools.resource_limits
    limits = jury.limits._replace(time_s=generous.cpu_s, memory_mb=generous.memory_mb)
    return jury._replace(limits=limits)


def _answer_through_jury(
    worker: Worker, case: Case, jury: BuiltJury, reference: Program, input_path: str
) -> Iterable[bytes]:
    solution = reference._replace(python_files=())
    job = CaseJob.of(jury, solution, case, CaseFiles(input_path, os.devnull))
    context = job.context(worker)._replace(for_answer=True)
    last_pass = judge_passes(context)[-1]
    ruling = last_pass.ruling
    if ruling.verdict is not Verdict.AC:
        stderr = stderr_excerpt(ruling.jury_stderr or decode(last_pass.run.stderr))
        message = f"the reference solution got {ruling.verdict}: {ruling.message}"
        raise JudgeError(f"{message}\n{stderr}".strip())
    if last_pass.output:
        return last_pass.output.chunks()
    if os.path.exists(context.paths.output):
        return files.chunks(context.paths.output)
    return ()

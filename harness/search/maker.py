"""Makes new inputs in the workers, validates them, and runs a test on each."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count
from typing import Generic, NamedTuple, Protocol, TypeVar

from harness import files
from harness.errors import JudgeError, UsageError
from harness.formats.case_text import tidy
from harness.judging.cases import as_saved, case_files_in, write_case_files
from harness.judging.evaluate import CaseFiles
from harness.judging.session import Session
from harness.judging.tools import BuiltTools, InvalidInput, build_tools
from harness.model.problem import Problem
from harness.model.test_set import Case, FileData, GeneratedData, InlineData, StoredData
from harness.process.monitor.worker import Worker
from harness.search.choices import (
    PrefixedCall,
    SteeredCall,
    run_prefixed_call,
    run_steered_call,
)
from harness.search.generator_source import PythonGenerator, python_generators
from harness.search.group_settings import GroupSetting
from harness.workers.executor import Shared

# For each worker. So many new sandboxes cost about as much as a new launcher.
_INPUTS_BEFORE_OWN_LAUNCHERS = 12

_CaseInput = GeneratedData | InlineData | StoredData
InputSource = _CaseInput | SteeredCall | PrefixedCall
Result = TypeVar("Result")
Result_co = TypeVar("Result_co", covariant=True)


class MadeInput(NamedTuple):
    """A valid input that has been written, along with its answer if it has one."""

    source: InputSource  # with the choices that it made, if they were made for it
    setting: GroupSetting  # the first whose constraints it meets
    files: CaseFiles


class UnmadeInput(NamedTuple):
    """A source that gave no usable input, and why."""

    source: InputSource
    error: UsageError | JudgeError
    files: CaseFiles  # as far as they were written


class InputTooLong(UsageError):
    """An input is not below the size that was asked for."""


class InputTest(Protocol[Result_co]):
    """What a worker does with each new input. It must be picklable."""

    def on_input(self, worker: Worker, made: MadeInput, /) -> Result_co:
        """Tests a valid input."""

    def on_error(self, unmade: UnmadeInput, /) -> Result_co:
        """Gives the result for a source that gave no usable input."""


class FirstMatch(NamedTuple, Generic[Result]):
    """The first source whose result was wanted."""

    position: int  # among the sources
    result: Result


class InputMaker:
    """Turns generator calls and texts into tested inputs of one problem.

    An input's files last until its worker's next job. With `keep_in`, each
    input gets a folder of its own there, which stays until `discard` is called.
    """

    def __init__(
        self,
        session: Session,
        tools: BuiltTools,
        settings: Sequence[GroupSetting],
        keep_in: str = "",
    ) -> None:
        self.session = session
        self.tools = tools
        self.settings = tuple(settings)
        self.python_generators = python_generators(tools.generators)
        writer = _InputWriter(tools, self.settings, self.python_generators)
        self._first_writer = Shared(writer)
        self._later_writer = Shared(writer._replace(tools=tools.with_own_launchers()))
        self._keep_in = keep_in
        self._job_numbers = count(1)

    def job(
        self,
        source: InputSource,
        test: InputTest[Result],
        shorter_than: int | None = None,
    ) -> "InputJob[Result]":
        """The job that makes one input and tests it.

        An input of `shorter_than` bytes or more is neither validated nor tested.
        """
        number = next(self._job_numbers)
        folder = ""
        if self._keep_in:
            folder = f"{self._keep_in}/{number}"
        writer = self._first_writer
        if number > _INPUTS_BEFORE_OWN_LAUNCHERS * self.session.executor.size:
            writer = self._later_writer
        return InputJob(writer, source, test, folder, shorter_than)

    def find_first(
        self,
        sources: Iterable[InputSource],
        test: InputTest[Result],
        is_wanted: Callable[[Result], bool],
        shorter_than: int | None = None,
    ) -> FirstMatch[Result] | None:
        """Tests inputs in parallel, up to the first whose result is wanted.

        That is the first in the order given, however the workers happen to finish.
        """
        wanted: dict[int, Result] = {}
        shared_test = _SharedTest(Shared(test))

        def jobs() -> Iterator[tuple[int, InputJob[Result]]]:
            for position, source in enumerate(sources):
                if wanted:
                    return
                yield position, self.job(source, shared_test, shorter_than)

        for position, result in self.session.executor.stream(jobs()):
            if is_wanted(result):
                wanted[position] = result
        if not wanted:
            return None
        first = min(wanted)
        return FirstMatch(first, wanted[first])


class _SharedTest(NamedTuple, Generic[Result]):
    """An `InputTest` that is pickled only once, for a series of inputs."""

    test: Shared[InputTest[Result]]

    def on_input(self, worker: Worker, made: MadeInput) -> Result:
        return self.test.value.on_input(worker, made)

    def on_error(self, unmade: UnmadeInput) -> Result:
        return self.test.value.on_error(unmade)


class InputJob(NamedTuple, Generic[Result]):
    """Makes one input and tests it, inside a worker."""

    writer: "Shared[_InputWriter]"
    source: InputSource
    test: InputTest[Result]
    folder: str  # or "" for a scratch folder of the worker
    shorter_than: int | None

    def run(self, worker: Worker) -> Result:
        """Returns the test's result, whether or not there is a usable input."""
        writer = self.writer.value
        if self.folder:
            folder = self.folder
            os.makedirs(folder)
        else:
            folder = worker.fresh_folder("attempt")
        case_files = case_files_in(folder, writer.settings[0].case, writer.tools)
        source = self.source
        try:
            source, case_input = writer.make_choices(worker, source)
            setting = writer.write(worker, case_input, folder, self.shorter_than)
        except (UsageError, JudgeError) as error:
            result = self.test.on_error(UnmadeInput(source, error, case_files))
            if self.folder:
                discard(case_files)
            return result
        return self.test.on_input(worker, MadeInput(source, setting, case_files))


class _InputWriter(NamedTuple):
    """The part of a maker that goes to the workers."""

    tools: BuiltTools
    settings: tuple[GroupSetting, ...]
    python_generators: dict[str, PythonGenerator]

    def make_choices(
        self, worker: Worker, source: InputSource
    ) -> tuple[InputSource, _CaseInput]:
        """Runs a call whose choices are made for it. Returns its record and its text.

        Any other source is returned twice.
        """
        if not isinstance(source, SteeredCall | PrefixedCall):
            return source, source
        generator = self.python_generators[source.call.generator]
        if isinstance(source, SteeredCall):
            data, source = run_steered_call(worker, source, self.tools, generator)
        else:
            data, source = run_prefixed_call(worker, source, self.tools, generator)
        return source, inline(b"".join(as_saved(self.settings[0].case, [data])))

    def write(
        self, worker: Worker, source: _CaseInput, folder: str, shorter_than: int | None
    ) -> GroupSetting:
        """Writes an input and its answer, and returns the first setting that it fits.

        If it fits none, the error is that of the first.
        """
        refusals = []
        for setting in self.settings:
            # A text comes from a generator or from an edit, and must stay as it is.
            case = setting.case._replace(input=source, verbatim=True)
            try:
                short_enough = write_case_files(
                    worker, case, self.tools, folder, shorter_than
                )
            except InvalidInput as error:
                refusals.append(error)
                # The generator need not run again for the next setting.
                source = inline(files.read(f"{folder}/input"))
                continue
            if not short_enough:
                raise InputTooLong(f"the input has {shorter_than} bytes or more")
            return setting
        raise refusals[0]


def build_input_tools(session: Session, problem: Problem) -> BuiltTools:
    """Builds all of a problem's generators, its validators and its reference."""
    cases = [Case("", FileData(""))]
    for name, _ in problem.tools.generators:
        cases.append(Case("", GeneratedData(name, ())))
    tools = build_tools(session, problem.with_reference(), cases)
    # This list of all the test files only serves the cache, and is too long to
    # send along with every input.
    surroundings = tools.data_locations._replace(not_data=frozenset())
    return tools._replace(data_locations=surroundings)


def discard(case_files: CaseFiles) -> None:
    """Removes the folder of an input that a maker has kept."""
    files.remove_folder(os.path.dirname(case_files.input))


def inline(data: bytes) -> InlineData:
    """Any bytes as the source of an input."""
    return InlineData(data.decode("utf-8", "surrogateescape"))


def tidied(data: bytes) -> bytes | None:
    """An edited input as `tests.yaml` would hold it.

    None if the edit has made it start like UTF-16 or UTF-32, which it is not.
    """
    try:
        return tidy(data, "an edited input")
    except UsageError:
        return None

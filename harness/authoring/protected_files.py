"""The files that no output may replace: those that a command reads, and those named like a source or test data."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from harness.build.plan import make_plan
from harness.build.read_policy import ReadPolicy
from harness.errors import UsageError
from harness.formats.loose.names import is_source, read_name
from harness.formats.loose.settings import SETTINGS_FILE
from harness.model.problem import Problem
from harness.model.programs import Language, Source
from harness.model.test_set import FileData, StoredData

TEST_DATA = "test data"
_HEADERS = (".h", ".hh", ".hpp", ".hxx", ".inc")
_SETTINGS = (SETTINGS_FILE, "config.yaml", "tests.yaml", "problem.yaml")


def kind_by_name(path: str, by_words_too: bool = False) -> str:
    """What a file is, by its name or that of a link's target: "a source", "test data", "settings", or else "".

    An ending, as in 1.in, leaves no doubt. A word, as in out.txt, counts only if `by_words_too`.
    """
    for name in (os.path.basename(path), os.path.basename(os.path.realpath(path))):
        if is_source(name) or name.endswith(_HEADERS):
            return "a source"
        if name in _SETTINGS:
            return "settings"
        reading = read_name(name)
        if reading and reading.role and (reading.stem or by_words_too):
            return TEST_DATA
    return ""


def files_of_problem(problem: Problem, languages: Sequence[Language]) -> Iterator[str]:
    """The paths of its cases, its statement, and its programs with all that those need."""
    tools = problem.tools
    for case in (
        *problem.tests.cases.values(),
        *tools.valid_inputs,
        *tools.invalid_inputs,
    ):
        for data in (case.input, case.answer):
            if isinstance(data, FileData | StoredData):
                yield data.path
    if problem.statement:
        yield problem.statement
    sources = [submission.source for submission in problem.submissions]
    sources += [
        program.source for program in (*problem.task_type.programs, *tools.validators)
    ]
    sources += [source for _, source in tools.generators]
    sources += filter(
        None, (tools.reference, tools.shrinker, problem.scoring.legacy_grader)
    )
    yield from files_of_programs(sources, languages)


def files_of_programs(
    sources: Iterable[Source], languages: Sequence[Language]
) -> Iterator[str]:
    """The paths of the sources, and of the headers, modules and data files that they name."""
    read_policy = ReadPolicy(
        confined=True, for_jury=True
    )  # under it, a plan lists the data files too
    for source in sources:
        yield from (source.path, *source.command)
        if not source.path:
            continue
        with suppress(
            UsageError, OSError
        ):  # it is no program, which the command itself will say
            plan = make_plan(source, languages, read_policy)
            yield from (part.path for part in plan.parts)
            yield from (stamp.path for stamp in plan.program.live)

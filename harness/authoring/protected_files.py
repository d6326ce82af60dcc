"""The files that no output may replace.

They are those that a command reads, and those named like a source or like test data.
"""

import os
from collections.abc import Iterable, Iterator, Sequence

from harness.build.plan import make_plan
from harness.build.read_policy import ReadPolicy
from harness.errors import UsageError
from harness.formats.loose.names import is_source, read_name
from harness.formats.loose.settings import SETTINGS_FILE
from harness.model.problem import Problem
from harness.model.programs import Language, Source
from harness.model.test_set import FileData, StoredData

TEST_DATA = "test data"
_HEADER_EXTENSIONS = (".h", ".hh", ".hpp", ".hxx", ".inc")
_SETTINGS_FILES = (SETTINGS_FILE, "config.yaml", "tests.yaml", "problem.yaml")


def kind_by_name(path: str, by_words_too: bool = False) -> str:
    """Returns "a source", "test data", "settings" or "", by the name of a file.

    The name of a link's target counts too. An extension, as in 1.in, leaves no doubt.
    A word, as in out.txt, counts only if `by_words_too`.
    """
    for name in (os.path.basename(path), os.path.basename(os.path.realpath(path))):
        if is_source(name) or name.endswith(_HEADER_EXTENSIONS):
            return "a source"
        if name in _SETTINGS_FILES:
            return "settings"
        parsed = read_name(name)
        if parsed and parsed.role and (parsed.stem or by_words_too):
            return TEST_DATA
    return ""


def files_of_problem(problem: Problem, languages: Sequence[Language]) -> Iterator[str]:
    """Yields the paths of its cases, its statement, and all that its programs need."""
    tools = problem.tools
    cases = [*problem.tests.cases.values(), *tools.valid_inputs, *tools.invalid_inputs]
    for case in cases:
        for data in (case.input, case.answer, case.interaction):
            if isinstance(data, FileData | StoredData):
                yield data.path
    if problem.statement:
        yield problem.statement
    if os.path.isabs(problem.testing_tool):
        yield problem.testing_tool

    sources = [submission.source for submission in problem.submissions]
    sources += [program.source for program in problem.task_type.programs]
    sources += [validator.source for validator in tools.validators]
    sources += [source for _, source in tools.generators]
    optional = (tools.reference, tools.shrinker, problem.scoring.legacy_grader)
    sources += [source for source in optional if source]
    yield from files_of_programs(sources, languages)


def files_of_programs(
    sources: Iterable[Source], languages: Sequence[Language]
) -> Iterator[str]:
    """Yields the paths of the sources, and of all the files that they name."""
    # Under this policy, a plan lists the data files too.
    read_policy = ReadPolicy(confined=True, for_jury=True)
    for source in sources:
        yield source.path
        yield from source.command
        if not source.path:
            continue
        try:
            plan = make_plan(source, languages, read_policy)
        except (UsageError, OSError):
            continue  # it is no program, which the command itself will say
        for part in plan.source_files:
            yield part.path
        for data_file in plan.program.live_files:
            yield data_file.path

"""Puts each statement together with its limits and its samples, for either writer."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from importlib.util import find_spec
from string import ascii_uppercase
from typing import Any

from harness import files
from harness.errors import UsageError
from harness.judging.session import Session
from harness.judging.time_limit import scopes_that_must_finish, with_time_limit
from harness.model.problem import Problem, WorkspaceOrigin
from harness.model.task_types import BatchTask, OutputOnlyTask, RunTwiceTask
from harness.records import NamedTuple
from harness.statements import pandoc, source
from harness.statements.clean import StatementCleaner
from harness.statements.pandoc import Element, attributes, class_of, element, plain_text
from harness.statements.parse import (
    NEXT_SAMPLE,
    REMAINING_SAMPLES,
    parse,
    within_limits,
)
from harness.statements.samples import ShownSample, find_samples
from harness.text import clip, number

SAMPLE = "sample"  # the class of a Div that stands for one; it has a `number`, from 1
TEMPLATES = os.path.join(os.path.dirname(__file__), "layout")
MAKER = "adversarial-judge"  # by which the judge knows its own pages

_MAX_FAULTS_LISTED = 10
_NOTES = r"(?i)notes?|(sample )?explanations?\b.*"


class Chapter(NamedTuple):
    """One problem's part of a booklet."""

    problem: Problem
    letter: str  # "" if it is the only one
    title: str
    language: str
    facts: list[tuple[str, str]]  # such as the limits, each with its name
    blocks: list[Element]
    images: dict[str, bytes]
    samples: list[ShownSample]


class Booklet(NamedTuple):
    """One or more problems, ready to be written."""

    title: str  # of the contest, if it has a name
    chapters: list[Chapter]


def is_available() -> bool:
    """Tells whether the extra `pdf` is installed."""
    return bool(pandoc.executable() and find_spec("typst"))


def assemble(session: Session, problems: Sequence[Problem], title: str = "") -> Booklet:
    """Reads the problems' statements. Raises UsageError if any would lose a part."""
    if not is_available():
        raise UsageError(
            "statements need the extra [pdf]: pip install 'adversarial-judge[pdf]'"
        )
    chapters = []
    errors = []
    for index, problem in enumerate(problems):
        letter = letter_of(index) if len(problems) > 1 else ""
        try:
            chapters.append(_chapter(session, problem, letter))
        except UsageError as error:
            errors.append(str(error))
    if errors:
        raise UsageError("\n".join(errors))

    contests = {problem.credits.source for problem in problems}
    if not title and len(contests) == 1:
        title = contests.pop()
    return Booklet(title, chapters)


def write_blocks(chapter: Chapter, blocks: list[Element], *options: str) -> str:
    """Has pandoc write a chapter's blocks, and refuses a formula that it cannot."""
    conversion = pandoc.write(blocks, *options)
    faults = [
        f"the formula ${clip(' '.join(remark['contents'].split()), 60)}$ "
        f"is not understood{_cause_in(remark['message'])}"
        for remark in conversion.remarks
        if remark["type"] == "CouldNotConvertTeXMath"
    ]
    if faults:
        raise refusal(chapter.problem, faults)
    return conversion.text


def rewritten(content: Any, replace: Callable[[Element], list[Element]]) -> Any:
    """Returns a tree in which each element is replaced, the inner ones first."""
    if not isinstance(content, list):
        return content
    result = []
    for member in content:
        if isinstance(member, dict) and "c" in member:
            result += replace({**member, "c": rewritten(member["c"], replace)})
        else:
            result.append(rewritten(member, replace))
    return result


def filling_its_column(figure: list[Element]) -> tuple[str, list[Element]]:
    """Returns a side picture's width, and its blocks made to fill that width."""
    widths = ["30%"]

    def widen(node: Element) -> list[Element]:
        if node["t"] != "Image":
            return [node]
        (identifier, classes, values), description, target = node["c"]
        widths.extend(value for _, value in values if value.endswith("%"))
        attrs = [identifier, classes, [["width", "100%"]]]
        return [element("Image", attrs, description, target)]

    widened = rewritten(figure, widen)
    return widths[-1], widened


def sample_number(div: Element) -> int:
    """Returns the number of the sample that a Div stands for."""
    _, _, values = div["c"][0]
    return int(dict(values)["number"])


def refusal(problem: Problem, faults: Iterable[str]) -> UsageError:
    """Returns the error for a statement that cannot be typeset as it is written."""
    distinct = list(dict.fromkeys(faults))
    lines = distinct[:_MAX_FAULTS_LISTED]
    if len(distinct) > len(lines):
        lines.append(f"and {len(distinct) - len(lines)} more")
    place = files.display_path(problem.statement)
    if not isinstance(problem.origin, WorkspaceOrigin):  # it may be a copy in the cache
        place = f"the {os.path.basename(problem.statement)} of {problem.name}"
    listed = "".join(f"\n{line}" for line in lines).replace("\n", "\n  ")
    return UsageError(f"cannot typeset {place}:{listed}")


def _cause_in(message: str) -> str:
    for line in message.splitlines():
        if line.strip().startswith("unexpected"):
            return f": {line.strip()}"
    return ""


def letter_of(index: int) -> str:
    """Returns a problem's letter: A to Z, and then AA."""
    rounds, place = divmod(index, len(ascii_uppercase))
    if rounds:
        return letter_of(rounds - 1) + ascii_uppercase[place]
    return ascii_uppercase[place]


def _chapter(session: Session, problem: Problem, letter: str) -> Chapter:
    def note(message: str) -> None:
        session.progress.note(f"{problem.name}: {message}")

    path = source.require_statement(problem)
    problem = _with_known_time_limit(session, problem, note)
    try:
        cleaner = StatementCleaner(problem, parse(problem))
        blocks = cleaner.blocks()
        within_limits(" ".join(_words_in(blocks)))  # macros may have made it longer
        samples = find_samples(session, problem, note)
    except UsageError as error:
        raise refusal(problem, [str(error)]) from None
    except RecursionError:
        raise refusal(problem, ["it is nested too deeply"]) from None
    if cleaner.faults:
        raise refusal(problem, cleaner.faults)
    return Chapter(
        problem=problem,
        letter=letter,
        title=source.title_of(problem),
        language=source.language_of(path),
        facts=_facts(problem),
        blocks=_with_samples(blocks, len(samples)),
        images=cleaner.images,
        samples=samples,
    )


def _words_in(blocks: list[Element]) -> list[str]:
    words = []

    def collect(node: Element) -> list[Element]:
        if node["t"] == "Str":
            words.append(node["c"])
        return [node]

    rewritten(blocks, collect)
    return words


def _with_known_time_limit(
    session: Session, problem: Problem, note: Callable[[str], None]
) -> Problem:
    """Infers a missing limit, unless there is no submission to infer it from."""
    if problem.inference is None:
        return problem
    can_infer = any(map(scopes_that_must_finish, problem.submissions))
    if not can_infer or problem.missing_cases:
        note("no time limit is shown, since none is stated; --time-limit sets one")
        return problem
    problem = with_time_limit(session, problem)
    note(problem.notes[-1])
    return problem


def _facts(problem: Problem) -> list[tuple[str, str]]:
    task_type = problem.task_type
    if isinstance(task_type, OutputOnlyTask):
        return []
    facts = []
    if problem.inference is None:
        seconds = number(problem.limits.time_s)
        unit = "second" if seconds == "1" else "seconds"
        facts.append(("Time limit", f"{seconds} {unit}"))
    facts.append(("Memory limit", f"{problem.limits.memory_mb} MB"))
    if isinstance(task_type, BatchTask | RunTwiceTask):
        input_name, output_name = task_type.files
        if input_name:
            facts.append(("Input file", input_name))
        if output_name:
            facts.append(("Output file", output_name))
    return facts


def _with_samples(blocks: list[Element], count: int) -> list[Element]:
    """Puts the samples where the statement asks for them, and the rest at its end.

    Notes at the end usually explain the samples, so those go before them.
    """
    waiting = [
        element("Div", attributes(SAMPLE, number=str(index + 1)), [])
        for index in range(count)
    ]

    def replace(node: Element) -> list[Element]:
        wanted = {NEXT_SAMPLE: 1, REMAINING_SAMPLES: count}.get(class_of(node))
        if wanted is None:
            return [node]
        placed = waiting[:wanted]
        del waiting[:wanted]
        return placed

    placed_blocks: list[Element] = rewritten(blocks, replace)
    for index, block in enumerate(placed_blocks):
        if block["t"] == "Header" and re.fullmatch(_NOTES, plain_text(block)):
            return placed_blocks[:index] + waiting + placed_blocks[index:]
    return placed_blocks + waiting

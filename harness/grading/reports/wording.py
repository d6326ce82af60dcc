"""What every form of the standings says alike."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from harness.grading.marks import Grades, Mark, MarkState, Person
from harness.model.problem import Problem
from harness.model.programs import Words
from harness.model.verdict import Verdict
from harness.reports.groups import group_rows, subtasks
from harness.text import is_one_line, number, plural, printable

MISSING = "-"
STRAY = "its name does not clearly tell both a person and a problem"
_MOST_NAMED = 5


class SubtaskMark(NamedTuple):
    """What a solution earned in one subtask. It holds nothing of any case."""

    name: str
    verdict: str  # "" if it was left before any of its cases failed
    score: float | None
    maximum: float | None
    needs: Words  # the failed subtasks that cost it its points


def subtask_marks(problem: Problem, mark: Mark) -> list[SubtaskMark]:
    if mark.state is not MarkState.JUDGED or not mark.submission_result:
        return []
    scores = {score.name: score for score in mark.submission_result.groups}
    found = []
    for row in group_rows(problem, mark.submission_result):
        earned, scored = scores[row.name], problem.scoring.scored
        subtask = SubtaskMark(
            name=row.name,
            verdict=row.verdict,
            score=earned.score if scored else None,
            maximum=earned.maximum if scored else None,
            needs=earned.blocked_by,
        )
        found.append(subtask)
    return found


def columns(problem: Problem, scored: Iterable[Iterable[SubtaskMark]]) -> list[str]:
    """The subtasks that deserve a column: those that are worth points, if there are several."""
    worth = {
        each.name
        for marks in scored
        for each in marks
        if each.score is not None and each.maximum != 0
    }
    return [
        group.name
        for group in subtasks(problem.tests.root)
        if group.name in worth and len(worth) > 1
    ]


def as_written(text: str) -> str:
    """Japanese names have a wide space and Persian ones a joiner, which `printable` would spell out."""
    return text if is_one_line(text) else printable(text)


def cell(mark: Mark) -> str:
    if mark.score is not None:
        return number(mark.score)
    return MISSING if mark.state is MarkState.MISSING else str(mark.state)


def figure(person: Person, value: float) -> str:
    """A total or a rank."""
    return number(value) + " (open)" * person.is_open


def remarks(person: Person) -> Iterator[tuple[str, str]]:
    """For the teacher: the problem, if any, and a line."""
    for problem, mark in person.marks.items():
        if mark.reason:
            yield problem, f"{mark.state}: {mark.reason}"
        elif mark.submission_result and mark.submission_result.verdict is Verdict.CE:
            yield (
                problem,
                f"{mark.file} does not build: {_first_error(mark.submission_result.message)}",
            )
    yield from person.notes


def notes(grades: Grades) -> Iterator[str]:
    for person in sorted(grades.people, key=lambda person: person.name.casefold()):
        yield from (
            f"{person.name}{f', {problem}' * bool(problem)}: {text}"
            for problem, text in remarks(person)
        )
    yield from (f"left out {file}: {STRAY}" for file in grades.strays)


def _first_error(message: str) -> str:
    lines = message.split("\n")
    return next((line for line in lines if "error" in line.lower()), lines[0]).strip()


def same_as(person: Person, mark: Mark) -> str:
    """The others who handed in the same program."""
    others = [name for name in mark.same_as[: _MOST_NAMED + 1] if name != person.name][
        :_MOST_NAMED
    ]
    more = len(mark.same_as) - 1 - len(others)
    return ", ".join(others) + (f" and {more} more" if more > 0 else "")


def identical(grades: Grades) -> list[tuple[str, tuple[str, ...]]]:
    """Each problem, with each set of people who handed in one program for it."""
    return [
        (problem.name, people)
        for problem in grades.problems
        for people in sorted(
            {person.marks[problem.name].same_as for person in grades.people} - {()}
        )
    ]


def legend(grades: Grades) -> list[str]:
    lines = (
        [f"{MISSING} means that no solution was handed in."]
        if grades.count(MarkState.MISSING)
        else []
    )
    if any(person.is_open for person in grades.people):
        lines.append(
            "An open total lacks a solution that has no score yet, so it and the ranks may change."
        )
    if grades.problems[0].scoring.minimise:
        lines.append(
            "A lower score is better. Those with more accepted solutions come first."
        )
    return lines


def summary(grades: Grades) -> str:
    people = "1 person" if len(grades.people) == 1 else f"{len(grades.people)} people"
    parts = [f"{people}, {plural(grades.count(MarkState.JUDGED), 'solution')} judged"]
    for state in (
        state
        for state in MarkState
        if state is not MarkState.JUDGED and grades.count(state)
    ):
        parts.append(
            f"{grades.count(state)} {'met a ' * (state is MarkState.JUDGE_ERROR)}{state}"
        )
    if grades.strays:
        parts.append(f"{plural(len(grades.strays), 'file')} of nobody's")
    return "Interrupted. " * grades.report.interrupted + ", ".join(parts) + "."

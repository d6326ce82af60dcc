"""The standings of a class, on the terminal."""

import re
from collections.abc import Sequence

from harness.grading.marks import Grades, Mark, MarkState, Person
from harness.grading.reports import wording as marks_wording
from harness.model.problem import Problem
from harness.model.verdict import Verdict
from harness.reports import terminal, wording
from harness.reports.console import WIDTH, Console, Span, verdict_span
from harness.text import clip, columns, number

_NAME_WIDTH = 24
_FIRST_FIGURE = 2  # the column, after the name and the rank or the verdict
_LONGEST_NOTE = 400


def show(console: Console, grades: Grades, seconds: float) -> None:
    """The standings come last, where they are still on the screen."""
    for problem in grades.problems:
        _subtask_scores(console, problem, grades.people)
    _section(
        console,
        "Notes",
        [clip(note, _LONGEST_NOTE) for note in marks_wording.notes(grades)],
    )
    same = [
        f"{problem}: {', '.join(people)}"
        for problem, people in marks_wording.identical(grades)
    ]
    _section(console, "Identical solutions", same)
    console.line()
    console.line(("Standings", "bold"))
    rows: list[list[Span]] = [
        [
            marks_wording.figure(person, person.rank),
            _plain(person.name),
            *map(_cell, person.marks.values()),
            (marks_wording.figure(person, person.total), "bold"),
        ]
        for person in grades.people
    ]
    _table(
        console,
        ["Rank", "Person", *(problem.name for problem in grades.problems), "Total"],
        rows,
        name_at=1,
    )
    for line in marks_wording.legend(grades):
        console.paragraph(line, "  ", "dim")
    console.line()
    terminal.protections(console, grades.report.protections)
    if not grades.sealed:
        warning = "Programs could read other people's files or the tests, so feedback leaves out all that they printed."
        console.paragraph(warning, style="yellow")
    is_open = any(person.is_open for person in grades.people)
    console.paragraph(
        f"{marks_wording.summary(grades)} ({seconds:.1f} s)",
        style="yellow" if is_open else "green",
    )


def _plain(text: str) -> str:
    """Wide spaces and joiners belong to some names, and the console would spell them out."""
    return " ".join(re.sub("[\u200c\u200d]", "", text).split())


def _cell(mark: Mark) -> Span:
    solved = (
        mark.submission_result
        and wording.submission_verdict(mark.submission_result) == Verdict.AC
    )
    return marks_wording.cell(
        mark
    ), "yellow" if mark.is_open else "green" if solved else ""


def _subtask_scores(
    console: Console, problem: Problem, people: Sequence[Person]
) -> None:
    marks = [
        (_plain(each.name), mark)
        for each in people
        if (mark := each.marks[problem.name]).state is MarkState.JUDGED
    ]
    if not marks:
        return
    scored = [marks_wording.subtask_marks(problem, mark) for _, mark in marks]
    names = marks_wording.columns(problem, scored)
    rows: list[list[Span]] = []
    for (person, mark), subtasks in zip(marks, scored, strict=True):
        assert mark.submission_result
        scores = {each.name: number(each.score or 0) for each in subtasks}
        rows.append(
            [
                person,
                verdict_span(wording.submission_verdict(mark.submission_result)),
                _cell(mark),
                *(scores.get(name, "") for name in names),
            ]
        )
    console.line()
    terminal.heading(console, problem)
    _table(
        console,
        ["Person", "Got", "Score", *(name.removeprefix("secret/") for name in names)],
        rows,
        name_at=0,
    )


def _table(
    console: Console,
    header: Sequence[str],
    rows: Sequence[Sequence[Span]],
    name_at: int,
) -> None:
    """A score is never cut short: the columns that do not fit go on in another table."""
    texts = [
        header,
        *([cell if isinstance(cell, str) else cell[0] for cell in row] for row in rows),
    ]
    widths = [2 + max(map(columns, column)) for column in zip(*texts, strict=True)]
    widths[name_at] = min(widths[name_at], 2 + _NAME_WIDTH)
    parts = [list(range(name_at + 1))]
    for column in range(name_at + 1, len(header)):
        if (
            sum(widths[each] for each in (*parts[-1], column)) > WIDTH
            and parts[-1][-1] != name_at
        ):
            parts.append([name_at])
        parts[-1].append(column)
    for part in parts:
        if part is not parts[0]:
            console.line()
        room = WIDTH - sum(widths[each] for each in part if each != name_at) - 2
        cut = [
            [
                _fitted(row[each], room) if each == name_at else row[each]
                for each in part
            ]
            for row in rows
        ]
        right = [place for place, each in enumerate(part) if each >= _FIRST_FIGURE]
        console.table([header[each] for each in part], cut, right)


def _fitted(name: Span, room: int) -> Span:
    """A namesake's number is at the end."""
    text, room = str(name), max(room, _NAME_WIDTH)
    return text if len(text) <= room else f"{text[: room - 12]}..{text[-10:]}"


def _section(console: Console, title: str, lines: Sequence[str]) -> None:
    if lines:
        console.line()
        console.line((title, "bold"))
    for line in lines:
        console.paragraph(_plain(line), "  ")

"""The standings of a class, on the terminal."""

import re
from collections.abc import Sequence

from harness.grading.marks import Grades, Mark, Person
from harness.grading.reports import wording as marks_wording
from harness.model.problem import Problem
from harness.model.verdict import Verdict
from harness.reports import terminal, wording
from harness.reports.console import WIDTH, Console, Span, verdict_span
from harness.text import clip, columns, number

_MIN_NAME_WIDTH = 24  # a name is never shortened to less
_NAME_END_KEPT = 10
_COLUMN_GAP = 2
_FIRST_SCORE_COLUMN = 2  # after the name, and the rank or the verdict
_MAX_NOTE_LENGTH = 400


def show(console: Console, grades: Grades, seconds: float) -> None:
    """Prints the report. The standings come last, so as to stay on the screen."""
    for problem in grades.problems:
        _show_subtask_scores(console, problem, grades.people)
    notes = [clip(note, _MAX_NOTE_LENGTH) for note in marks_wording.all_notes(grades)]
    _show_section(console, "Notes", notes)
    identical = [
        f"{problem}: {', '.join(people)}"
        for problem, people in marks_wording.identical_sets(grades)
    ]
    _show_section(console, "Identical solutions", identical)
    _show_standings(console, grades)

    console.line()
    terminal.print_protections(console, grades.report.protections)
    if not grades.isolated:
        console.paragraph(
            "Programs could read other people's files or the tests, so feedback leaves "
            "out all that they printed.",
            style="yellow",
        )
    is_open = any(person.is_open for person in grades.people)
    console.paragraph(
        f"{marks_wording.summary(grades)} ({seconds:.1f} s)",
        style="yellow" if is_open else "green",
    )


def _show_subtask_scores(
    console: Console, problem: Problem, people: Sequence[Person]
) -> None:
    everyones_marks = [
        marks_wording.subtask_marks(problem, person.marks[problem.name])
        for person in people
    ]
    names = marks_wording.subtask_columns(problem, everyones_marks)
    rows: list[list[Span]] = []
    for person, subtasks in zip(people, everyones_marks, strict=True):
        mark = person.marks[problem.name]
        if not mark.final_result:
            continue
        verdict = verdict_span(wording.submission_verdict(mark.final_result))
        scores = {subtask.name: number(subtask.score or 0) for subtask in subtasks}
        subtask_cells = [scores.get(name, "") for name in names]
        rows.append([_plain(person.name), verdict, _score_cell(mark), *subtask_cells])
    if not rows:
        return
    console.line()
    terminal.print_heading(console, problem)
    titles = [name.removeprefix("secret/") for name in names]
    _show_table(console, ["Person", "Got", "Score", *titles], rows, name_column=0)


def _show_section(console: Console, title: str, lines: Sequence[str]) -> None:
    if not lines:
        return
    console.line()
    console.line((title, "bold"))
    for line in lines:
        console.paragraph(_plain(line), "  ")


def _show_standings(console: Console, grades: Grades) -> None:
    rows: list[list[Span]] = []
    for person in grades.people:
        rank = marks_wording.total_or_rank(person, person.rank)
        total = marks_wording.total_or_rank(person, person.total)
        scores = [_score_cell(mark) for mark in person.marks.values()]
        rows.append([rank, _plain(person.name), *scores, (total, "bold")])
    problem_names = [problem.name for problem in grades.problems]
    header = ["Rank", "Person", *problem_names, "Total"]

    console.line()
    console.line(("Standings", "bold"))
    _show_table(console, header, rows, name_column=1)
    for line in marks_wording.legend(grades):
        console.paragraph(line, "  ", "dim")


def _score_cell(mark: Mark) -> Span:
    text = marks_wording.score_cell(mark)
    if mark.is_open:
        return text, "yellow"
    result = mark.final_result
    if result and wording.submission_verdict(result) == Verdict.AC:
        return text, "green"
    return text, ""


def _plain(text: str) -> str:
    """Drops the wide spaces and joiners of some names, which the console spells out."""
    return " ".join(re.sub("[\u200c\u200d]", "", text).split())


def _show_table(
    console: Console,
    header: Sequence[str],
    rows: Sequence[Sequence[Span]],
    name_column: int,
) -> None:
    """Never cuts a score short: the columns that do not fit go on in another table."""
    widths = _column_widths(header, rows)
    widths[name_column] = min(widths[name_column], _COLUMN_GAP + _MIN_NAME_WIDTH)
    for index, shown in enumerate(_split_columns(widths, name_column)):
        if index > 0:
            console.line()
        others_width = sum(widths[column] for column in shown if column != name_column)
        name_width = max(WIDTH - others_width - _COLUMN_GAP, _MIN_NAME_WIDTH)
        shown_rows = []
        for row in rows:
            cells = list(row)
            cells[name_column] = _shorten_name(str(row[name_column]), name_width)
            shown_rows.append([cells[column] for column in shown])
        right_aligned = [
            position
            for position, column in enumerate(shown)
            if column >= _FIRST_SCORE_COLUMN
        ]
        console.table([header[column] for column in shown], shown_rows, right_aligned)


def _column_widths(header: Sequence[str], rows: Sequence[Sequence[Span]]) -> list[int]:
    widths = [columns(title) for title in header]
    for row in rows:
        for column, cell in enumerate(row):
            text = cell if isinstance(cell, str) else cell[0]
            widths[column] = max(widths[column], columns(text))
    return [width + _COLUMN_GAP for width in widths]


def _split_columns(widths: Sequence[int], name_column: int) -> list[list[int]]:
    """Divides the columns among tables that fit the screen. Each has the names."""
    tables = [list(range(name_column + 1))]
    for column in range(name_column + 1, len(widths)):
        width_so_far = sum(widths[earlier] for earlier in tables[-1])
        has_a_score = tables[-1][-1] != name_column
        if has_a_score and width_so_far + widths[column] > WIDTH:
            tables.append([name_column])
        tables[-1].append(column)
    return tables


def _shorten_name(name: str, width: int) -> str:
    """Cuts out the middle, since a namesake's number is at the end."""
    if len(name) <= width:
        return name
    end = ".." + name[-_NAME_END_KEPT:]
    return name[: width - len(end)] + end

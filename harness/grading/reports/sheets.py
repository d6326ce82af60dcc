"""The standings as CSV, and as a spreadsheet."""

import csv
import io
from collections.abc import Iterator

from harness.grading.marks import Grades, Mark, Person
from harness.grading.reports import wording
from harness.text import number

Cell = str | float | None
_STARTS_A_FORMULA = ("=", "+", "-", "@")
_WIDEST_COLUMN = 100


def _score(mark: Mark) -> Cell:
    return str(mark.state) if mark.is_open else mark.score


def _figure(person: Person, value: float) -> Cell:
    """An open one is text, so that no formula takes it for final."""
    return wording.figure(person, value) if person.is_open else value


def _standings(grades: Grades) -> Iterator[list[Cell]]:
    yield ["rank", "person", *(problem.name for problem in grades.problems), "total"]
    for person in grades.people:
        scores = map(_score, person.marks.values())
        yield [
            _figure(person, person.rank),
            person.name,
            *scores,
            _figure(person, person.total),
        ]


def _subtasks(grades: Grades) -> Iterator[list[Cell]]:
    columns = []
    for problem in grades.problems:
        scored = [
            wording.subtask_marks(problem, person.marks[problem.name])
            for person in grades.people
        ]
        scores = [{each.name: each.score for each in subtasks} for subtasks in scored]
        for name in wording.columns(problem, scored):
            columns.append(
                [f"{problem.name}: {name}", *(own.get(name) for own in scores)]
            )
    names: list[Cell] = ["person", *(person.name for person in grades.people)]
    return map(list, zip(names, *columns, strict=True))


def _notes(grades: Grades) -> Iterator[list[Cell]]:
    yield ["person", "problem", "note"]
    for person in grades.people:
        for problem, text in wording.remarks(person):
            yield [person.name, problem, text]
        for problem, mark in person.marks.items():
            if mark.same_as:
                yield [
                    person.name,
                    problem,
                    f"identical to that of {wording.same_as(person, mark)}",
                ]
    for file in grades.strays:
        yield [None, None, f"left out {file}: {wording.STRAY}"]


def as_csv(grades: Grades) -> bytes:
    """Excel takes a file for UTF-8 only if it has a byte-order mark."""

    def written(cell: Cell) -> str:
        if isinstance(cell, str):
            return "'" * (
                cell.startswith("\t") or cell.lstrip().startswith(_STARTS_A_FORMULA)
            ) + wording.as_written(cell)
        return "" if cell is None else number(cell)

    text = io.StringIO()
    csv.writer(text).writerows(map(written, row) for row in _standings(grades))
    return text.getvalue().encode("utf-8-sig")


def as_xlsx(grades: Grades) -> bytes:
    from xlsxwriter import Workbook  # type: ignore[import-untyped]

    data = io.BytesIO()
    with Workbook(data, {"in_memory": True}) as book:
        bold = book.add_format({"bold": True})
        for title, table in (
            ("Standings", _standings),
            ("Subtasks", _subtasks),
            ("Notes", _notes),
        ):
            sheet, rows = book.add_worksheet(title), list(table(grades))
            for y, row in enumerate(rows):
                for x, cell in enumerate(row):
                    if isinstance(cell, str):
                        sheet.write_string(
                            y, x, wording.as_written(cell), None if y else bold
                        )
                    elif cell is not None:
                        sheet.write_number(y, x, cell)
            for x, column in enumerate(zip(*rows, strict=True)):
                sheet.set_column(
                    x,
                    x,
                    min(
                        _WIDEST_COLUMN, 4 + max(len(str(cell or "")) for cell in column)
                    ),
                )
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, len(rows) - 1, len(rows[0]) - 1)
    return data.getvalue()

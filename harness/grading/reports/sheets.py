"""The standings as CSV, and as a spreadsheet."""

import csv
import io
from typing import Any

from harness.grading.marks import Grades, Mark, Person
from harness.grading.reports import wording
from harness.text import number

Cell = str | float | None
Table = list[list[Cell]]  # the first row is the header

_FORMULA_STARTS = ("=", "+", "-", "@")
_MAX_COLUMN_WIDTH = 100
_COLUMN_PADDING = 4


def as_csv(grades: Grades) -> bytes:
    """Returns the standings as CSV."""
    text = io.StringIO()
    writer = csv.writer(text)
    for row in _standings_table(grades):
        writer.writerow(map(_csv_field, row))
    # Excel takes a file for UTF-8 only if it has a byte-order mark.
    return text.getvalue().encode("utf-8-sig")


def as_xlsx(grades: Grades) -> bytes:
    """Returns a workbook with the standings, the subtasks' scores and the notes."""
    import xlsxwriter  # type: ignore[import-untyped]  # noqa: PLC0415 (a heavy library)

    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True}) as book:
        bold = book.add_format({"bold": True})
        _fill_sheet(book.add_worksheet("Standings"), _standings_table(grades), bold)
        _fill_sheet(book.add_worksheet("Subtasks"), _subtasks_table(grades), bold)
        _fill_sheet(book.add_worksheet("Notes"), _notes_table(grades), bold)
    return data.getvalue()


def _csv_field(cell: Cell) -> str:
    if cell is None:
        return ""
    if not isinstance(cell, str):
        return number(cell)
    if cell.startswith("\t") or cell.lstrip().startswith(_FORMULA_STARTS):
        return "'" + wording.as_written(cell)  # so that no spreadsheet evaluates it
    return wording.as_written(cell)


def _fill_sheet(sheet: Any, table: Table, header_format: Any) -> None:
    for row_index, row in enumerate(table):
        text_format = header_format if row_index == 0 else None
        for column_index, cell in enumerate(row):
            if isinstance(cell, str):
                text = wording.as_written(cell)
                sheet.write_string(row_index, column_index, text, text_format)
            elif cell is not None:
                sheet.write_number(row_index, column_index, cell)
    for index, column in enumerate(zip(*table, strict=True)):
        width = max(len(str(cell or "")) for cell in column) + _COLUMN_PADDING
        sheet.set_column(index, index, min(width, _MAX_COLUMN_WIDTH))
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(table) - 1, len(table[0]) - 1)


def _standings_table(grades: Grades) -> Table:
    problem_names = [problem.name for problem in grades.problems]
    table: Table = [["rank", "person", *problem_names, "total"]]
    for person in grades.people:
        rank = _total_or_rank_cell(person, person.rank)
        scores = [_score_cell(mark) for mark in person.marks.values()]
        total = _total_or_rank_cell(person, person.total)
        table.append([rank, person.name, *scores, total])
    return table


def _score_cell(mark: Mark) -> Cell:
    if mark.is_open:
        return str(mark.state)
    return mark.score


def _total_or_rank_cell(person: Person, value: float) -> Cell:
    """An open one is text, so that no formula takes it for final."""
    if person.is_open:
        return wording.total_or_rank(person, value)
    return value


def _subtasks_table(grades: Grades) -> Table:
    header: list[Cell] = ["person"]
    rows: Table = [[person.name] for person in grades.people]
    for problem in grades.problems:
        everyones_marks = [
            wording.subtask_marks(problem, person.marks[problem.name])
            for person in grades.people
        ]
        names = wording.subtask_columns(problem, everyones_marks)
        header += [f"{problem.name}: {name}" for name in names]
        for row, marks in zip(rows, everyones_marks, strict=True):
            scores = {subtask.name: subtask.score for subtask in marks}
            row.extend(scores.get(name) for name in names)
    return [header, *rows]


def _notes_table(grades: Grades) -> Table:
    table: Table = [["person", "problem", "note"]]
    for person in grades.people:
        for note in wording.notes_on(person):
            table.append([person.name, note.problem, note.text])
        for problem, mark in person.marks.items():
            if mark.same_as:
                others = wording.others_with_same(person, mark)
                table.append([person.name, problem, f"identical to that of {others}"])
    for file in grades.strays:
        table.append([None, None, wording.stray_note(file)])
    return table

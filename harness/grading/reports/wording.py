"""The wording that every form of the standings shares."""

from collections.abc import Iterable

from harness.grading.marks import FileNote, Grades, Mark, MarkState, Person
from harness.model.problem import Problem
from harness.model.programs import Strings
from harness.model.verdict import Verdict
from harness.records import NamedTuple
from harness.reports.groups import group_rows, subtasks
from harness.text import is_one_line, number, plural, printable

_MISSING_CELL = "-"
_MAX_PEOPLE_NAMED = 5


class SubtaskMark(NamedTuple):
    """What a solution earned in one subtask. It holds nothing of any case."""

    name: str
    verdict: str  # "" if it was left before any of its cases failed
    score: float | None  # None if the problem has no scores
    maximum: float | None
    needs: Strings  # the failed subtasks that cost it its points


def subtask_marks(problem: Problem, mark: Mark) -> list[SubtaskMark]:
    """Returns what a solution earned in each subtask, if it was judged."""
    result = mark.final_result
    if not result:
        return []
    groups = {group.name: group for group in result.groups}
    marks = []
    for row in group_rows(problem, result):
        group = groups[row.name]
        subtask = SubtaskMark(
            name=row.name,
            verdict=row.verdict,
            score=group.score,
            maximum=group.maximum,
            needs=group.blocked_by,
        )
        if not problem.scoring.scored:
            subtask = subtask._replace(score=None, maximum=None)
        marks.append(subtask)
    return marks


def subtask_columns(
    problem: Problem, everyones_marks: Iterable[Iterable[SubtaskMark]]
) -> list[str]:
    """Returns the subtasks that get a column: those worth points, if several are."""
    worth_points = {
        subtask.name
        for marks in everyones_marks
        for subtask in marks
        if subtask.score is not None and subtask.maximum != 0
    }
    if len(worth_points) < 2:
        return []
    names = [group.name for group in subtasks(problem.tests.root)]
    return [name for name in names if name in worth_points]


def as_written(text: str) -> str:
    """Returns a name unchanged, unless it has control characters to spell out.

    Japanese names have a wide space and Persian ones a joiner, which `printable` would
    spell out too.
    """
    if is_one_line(text):
        return text
    return printable(text)


def score_cell(mark: Mark) -> str:
    """Returns a mark's score, or else why it has none."""
    if mark.score is not None:
        return number(mark.score)
    if mark.state is MarkState.MISSING:
        return _MISSING_CELL
    return str(mark.state)


def total_or_rank(person: Person, value: float) -> str:
    """Formats a person's total or rank, and says if it may still change."""
    if person.is_open:
        return f"{number(value)} (open)"
    return number(value)


def total_with_maximum(grades: Grades, person: Person) -> str:
    """Formats a person's total as "140/200", and says if it may still change."""
    text = number(person.total)
    if grades.max_total is not None:
        text += f"/{number(grades.max_total)}"
    if person.is_open:
        text += " (open)"
    return text


def notes_on(person: Person) -> list[FileNote]:
    """Returns the teacher's notes on a person: why a mark has no score, and more."""
    notes = []
    for problem, mark in person.marks.items():
        result = mark.submission_result
        if mark.reason:
            notes.append(FileNote(problem, f"{mark.state}: {mark.reason}"))
        elif result and result.verdict is Verdict.CE:
            error = _first_error_line(result.message)
            notes.append(FileNote(problem, f"{mark.file} does not build: {error}"))
    return [*notes, *person.notes]


def _first_error_line(message: str) -> str:
    lines = message.split("\n")
    errors = [line for line in lines if "error" in line.lower()]
    return (errors or lines)[0].strip()


def all_notes(grades: Grades) -> list[str]:
    """Returns the notes on everyone, by name, and then those on nobody's files."""
    lines = []
    for person in sorted(grades.people, key=lambda person: person.name.casefold()):
        for note in notes_on(person):
            if note.problem:
                lines.append(f"{person.name}, {note.problem}: {note.text}")
            else:
                lines.append(f"{person.name}: {note.text}")
    return lines + [stray_note(file) for file in grades.strays]


def stray_note(file: str) -> str:
    """Returns the note on a file that is nobody's."""
    return (
        f"left out {file}: its name does not clearly tell both a person and a problem"
    )


def others_with_same(person: Person, mark: Mark) -> str:
    """Names the first few others who handed in the same program."""
    first_few = mark.same_as[: _MAX_PEOPLE_NAMED + 1]
    others = [name for name in first_few if name != person.name][:_MAX_PEOPLE_NAMED]
    text = ", ".join(others)
    unnamed = len(mark.same_as) - 1 - len(others)
    if unnamed > 0:
        text += f" and {unnamed} more"
    return text


def identical_sets(grades: Grades) -> list[tuple[str, Strings]]:
    """Returns each set of people who handed in one program, after its problem."""
    sets = []
    for problem in grades.problems:
        distinct = {person.marks[problem.name].same_as for person in grades.people}
        sets += [(problem.name, people) for people in sorted(distinct) if people]
    return sets


def legend(grades: Grades) -> list[str]:
    """Returns the sentences that explain these standings."""
    lines = []
    if grades.count(MarkState.MISSING):
        lines.append(f"{_MISSING_CELL} means that no solution was handed in.")
    if any(person.is_open for person in grades.people):
        lines.append(
            "An open total lacks a solution that has no score yet, so it and the ranks "
            "may change."
        )
    if grades.problems[0].scoring.minimise:
        lines.append(
            "A lower score is better. Those with more accepted solutions come first."
        )
    return lines


def summary(grades: Grades) -> str:
    """Returns one sentence that counts the people, and the marks of each kind."""
    parts = [f"{len(grades.people)} people"]
    if len(grades.people) == 1:
        parts = ["1 person"]
    parts.append(f"{plural(grades.count(MarkState.JUDGED), 'solution')} judged")
    for state in MarkState:
        count = grades.count(state)
        if state is MarkState.JUDGED or count == 0:
            continue
        if state is MarkState.JUDGE_ERROR:
            parts.append(f"{count} met a judge error")
        else:
            parts.append(f"{count} {state}")
    if grades.strays:
        parts.append(f"{plural(len(grades.strays), 'file')} of nobody's")
    sentence = ", ".join(parts) + "."
    if grades.report.interrupted:
        return f"Interrupted. {sentence}"
    return sentence

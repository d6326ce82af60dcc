"""The JSON report of `grade`.

It is the report of `check`, with each solution named after its person, and with the
standings added.
"""

import json
from typing import Any

from harness.grading.marks import Grades, Mark, Person
from harness.reports import json_report


def render(grades: Grades) -> bytes:
    """Returns the report as one line of JSON."""
    document = json.loads(json_report.render(grades.report))
    document["standings"] = [_person_fields(person) for person in grades.people]
    document["left_out"] = grades.strays
    return json.dumps(document).encode() + b"\n"


def _person_fields(person: Person) -> dict[str, Any]:
    marks = {problem: _mark_fields(mark) for problem, mark in person.marks.items()}
    notes = [
        {"problem": note.problem or None, "note": note.text} for note in person.notes
    ]
    return {
        "rank": person.rank,
        "person": person.name,
        "total": person.total,
        "open": person.is_open,
        "problems": marks,
        "notes": notes,
    }


def _mark_fields(mark: Mark) -> dict[str, Any]:
    return {
        "state": mark.state,
        "score": mark.score,
        "file": mark.file or None,
        "reason": mark.reason or None,
        # The first person stands for the set. Naming them all would grow with the
        # square of a class that hands in its template.
        "identical_set": mark.same_as[0] if mark.same_as else None,
    }

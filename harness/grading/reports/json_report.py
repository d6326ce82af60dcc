"""The JSON report of `grade`: that of `check`, in which a solution's name is its person's, and the standings."""

import json
from typing import Any

from harness.grading.marks import Grades, Mark, Person
from harness.reports import json_report


def render(grades: Grades) -> bytes:
    document = json.loads(json_report.render(grades.report))
    document |= {
        "standings": list(map(_person, grades.people)),
        "left_out": grades.strays,
    }
    return json.dumps(document).encode() + b"\n"


def _person(person: Person) -> dict[str, Any]:
    return {
        "rank": person.rank,
        "person": person.name,
        "total": person.total,
        "open": person.is_open,
        "problems": {problem: _mark(mark) for problem, mark in person.marks.items()},
        "notes": [
            {"problem": note.problem or None, "note": note.text}
            for note in person.notes
        ],
    }


def _mark(mark: Mark) -> dict[str, Any]:
    return {
        "state": mark.state,
        "score": mark.score,
        "file": mark.file or None,
        "reason": mark.reason or None,
        # Naming all the others would grow with the square of a class that hands in its template.
        "identical_set": mark.same_as[0] if mark.same_as else None,
    }

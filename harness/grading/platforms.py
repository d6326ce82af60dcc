"""The names that Moodle and Canvas give to what they put in a download."""

import re
from typing import NamedTuple

# The last underscore comes before a file's own name. Older versions end a folder's name with it too.
_MOODLE = r"(?s)(?P<person>.+?)(?:_+(?P<number>\d+))?_+assignsubmission_[a-z]+(?:_(?P<rest>.*))?"
# After the person's number comes the file's, or the sign of an answer that was typed in.
_CANVAS_END = r"_(?:\d+_(?P<rest>.+)|(?P<typed>(?:text|link)\.html))"
_CANVAS_LATE = r"(?P<late>(?:LATE|late)_)?"
# The first that fits is taken.
_CANVAS_ASSIGNMENTS = (
    r"(?P<person>)" + _CANVAS_LATE + r"(?P<number>anon_[A-Za-z0-9]{5})" + _CANVAS_END,
    # A group such as team_1: a short number before two long ones is part of the name.
    r"(?P<person>\D+_\d{1,2})_" + _CANVAS_LATE + r"(?P<number>\d{3,})(?=_\d{3,}_)" + _CANVAS_END,
    r"(?P<person>.*?)_" + _CANVAS_LATE + r"(?P<number>\d+|anon_[A-Za-z0-9]{5})" + _CANVAS_END,
)
# A quiz joins the name to the person's number. The numbers after it are the question's and the file's.
_CANVAS_QUIZ = r"[_-]*(?P<person>(?:(?!_\d+_\d+_).)*?\d)_question_\d+_\d+_(?P<rest>.+)"


class Label(NamedTuple):
    """What a platform put before a name."""

    platform: str
    person: str
    number: str  # tells namesakes apart: on Canvas always, and on Moodle within one download
    rest: str  # the name that the person gave; "" for a folder of the platform's own
    late: bool = False


def label_of(name: str) -> Label | None:
    if match := re.fullmatch(_MOODLE, name):
        return Label(platform="Moodle", person=match["person"], number=match["number"] or "", rest=match["rest"] or "")
    if match := re.fullmatch(_CANVAS_QUIZ, name, re.DOTALL):
        return Label(platform="Canvas", person=match["person"], number="", rest=match["rest"])
    for pattern in _CANVAS_ASSIGNMENTS:
        if match := re.fullmatch(pattern, name, re.DOTALL):
            return Label(
                platform="Canvas",
                person=match["person"] or match["number"],
                number=match["number"],
                rest=match["rest"] or match["typed"],
                late=bool(match["late"]),
            )
    return None


def first_upload(name: str) -> str:
    """Canvas calls the second upload of main.py main-1.py."""
    return re.sub(r"(?<=.)(?:-\d{1,2})+(?=(?:\.[A-Za-z][\w+]*)+$)", "", name)

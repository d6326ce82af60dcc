"""Reads the names that Moodle and Canvas give to the files in a download."""

import re
from enum import Enum, auto

from harness.records import NamedTuple

# The last underscore comes before a file's own name. Older versions end a folder's name
# with it too.
_MOODLE = (
    r"(?P<person>.+?)(?:_+(?P<number>\d+))?_+assignsubmission_[a-z]+(?:_(?P<rest>.*))?"
)

_CANVAS_LATE = r"(?P<late>(?:LATE|late)_)?"
_CANVAS_ANONYMOUS = r"anon_[A-Za-z0-9]{5}"
# After the person's number comes the file's, or the sign of an answer that was typed.
_CANVAS_END = r"_(?:\d+_(?P<rest>.+)|(?P<typed>(?:text|link)\.html))"
# The first that fits is taken.
_CANVAS_ASSIGNMENTS = (
    rf"(?P<person>){_CANVAS_LATE}(?P<number>{_CANVAS_ANONYMOUS}){_CANVAS_END}",
    # A group such as team_1: a short number before two long ones is part of the name.
    rf"(?P<person>\D+_\d{{1,2}})_{_CANVAS_LATE}(?P<number>\d{{3,}})(?=_\d{{3,}}_)"
    + _CANVAS_END,
    rf"(?P<person>.*?)_{_CANVAS_LATE}(?P<number>\d+|{_CANVAS_ANONYMOUS}){_CANVAS_END}",
)
# A quiz joins the name to the person's number. The numbers after it are the question's
# and the file's.
_CANVAS_QUIZ = r"[_-]*(?P<person>(?:(?!_\d+_\d+_).)*?\d)_question_\d+_\d+_(?P<rest>.+)"
_CANVAS_UPLOAD_NUMBER = r"(?<=.)(?:-\d{1,2})+(?=(?:\.[A-Za-z][\w+]*)+$)"


class Platform(Enum):
    """A learning platform from which a class may be downloaded."""

    MOODLE = auto()
    CANVAS = auto()


class PlatformName(NamedTuple):
    """The parts of a name that a platform gave to a file or a folder."""

    platform: Platform
    person: str
    # It tells namesakes apart: on Canvas always, and on Moodle within one download.
    number: str
    own_name: str  # the name that the person gave; "" for a folder of the platform's
    late: bool = False


def parse_platform_name(name: str) -> PlatformName | None:
    """Takes a name apart, if it has the form that a platform gives."""
    match = re.fullmatch(_MOODLE, name, re.DOTALL)
    if match:
        return PlatformName(
            platform=Platform.MOODLE,
            person=match["person"],
            number=match["number"] or "",
            own_name=match["rest"] or "",
        )
    match = re.fullmatch(_CANVAS_QUIZ, name, re.DOTALL)
    if match:
        return PlatformName(
            Platform.CANVAS, match["person"], number="", own_name=match["rest"]
        )
    for pattern in _CANVAS_ASSIGNMENTS:
        match = re.fullmatch(pattern, name, re.DOTALL)
        if match:
            return PlatformName(
                platform=Platform.CANVAS,
                person=match["person"] or match["number"],
                number=match["number"],
                own_name=match["rest"] or match["typed"],
                late=bool(match["late"]),
            )
    return None


def without_upload_number(name: str) -> str:
    """Returns main.py for main-1.py, which is what Canvas calls its second upload."""
    return re.sub(_CANVAS_UPLOAD_NUMBER, "", name)

"""Reads what a file's name says: its language's extension, its problem, and its owner."""

import os
import re
from collections.abc import Mapping
from difflib import get_close_matches
from itertools import combinations_with_replacement
from typing import NamedTuple
from unicodedata import normalize

from harness.model.programs import Words

_SEPARATORS = " _-.,"
_HIDDEN_GAP = r"(?<=[a-z])(?=[A-Z])|(?<=\d)(?=\D)|(?<=\D)(?=\d)"  # as in TileGame2
_SHORT = 2  # a name such as A or 12 turns up in other names by chance
_A_WORD = r"[^\W\d_]{2}"
_ALIKE = 0.65  # smu is sum
_AROUND_A_SHORT_NAME = (
    r"(?i)^(?:problem|prob|task|exercise|ex|question|[pq])|\s*\(\d+\)$"
)


class ProblemMention(NamedTuple):
    """A problem's name among other words."""

    problem: str
    start: int
    end: int


def _key(text: str) -> str:
    return "".join(filter(str.isalnum, normalize("NFKC", text).casefold()))


def person_key(name: str) -> str:
    """Equal for the spellings of one person's name."""
    return " ".join(name.casefold().replace("_", " ").split())


class NameReader:
    def __init__(self, titles: Mapping[str, str], extensions: Words) -> None:
        """`titles` are by the problems' names."""
        self._extensions = extensions
        shared = [_key(title) for title in titles.values()]
        self._problems = {
            _key(title): name
            for name, title in titles.items()
            if shared.count(_key(title)) == 1
        }
        for name in titles:
            self._problems[_key(name)] = name
        self._problems.pop("", None)

    def as_source(self, name: str) -> str:
        """The name that a source file should have had, or "" if it is none. Editors add .txt, and shout."""
        for meant in (name, re.sub(r"(?i)\.txt$", "", name)):
            stem, extension = os.path.splitext(meant)
            for known in (extension, extension.lower()):
                if known in self._extensions:
                    return stem + known
        return ""

    def stem(self, name: str) -> str:
        return os.path.splitext(self.as_source(name) or name)[0]

    def exactly(self, text: str) -> str:
        """The problem of this name or title, whatever its letter case and its separators."""
        return self._problems.get(_key(text), "")

    def problems_in(self, text: str) -> list[str]:
        """Those that a person's file or folder is named after."""
        if problem := self.exactly(text) or self.exactly(
            re.sub(_AROUND_A_SHORT_NAME, "", text)
        ):
            return [problem]
        spaced = re.sub(_HIDDEN_GAP, " ", text)
        telling = (
            each
            for each in self._mentions(spaced)
            if each.end - each.start > _SHORT or self._is_last(text, each)
        )
        return list(dict.fromkeys(each.problem for each in telling))

    def misspelt_in(self, text: str) -> list[str]:
        """The problems whose names are nearly this one."""
        return [
            self._problems[key]
            for key in get_close_matches(_key(text), self._problems, cutoff=_ALIKE)
        ]

    def _is_last(self, text: str, mention: ProblemMention) -> bool:
        return self.exactly(re.split(r"[\W_]+", text)[-1]) == mention.problem

    def split(self, text: str) -> tuple[str, str] | None:
        """The person and the problem of PERSON_PROBLEM, or else of PROBLEM_PERSON."""
        for problem, start, end in reversed(self._mentions(text)):
            before = text[:start].strip(_SEPARATORS)
            after = text[end:].strip(_SEPARATORS)
            if before and end - start <= _SHORT and re.search(_A_WORD, after):
                continue  # the A of John A Smith is an initial
            if before or after:
                return before or after, problem
        return None

    def less_problem(self, text: str, problem: str) -> str:
        """The person of a name that may repeat its folder's problem."""
        found = self.split(text)
        return (
            found[0]
            if found and found[1] == problem and len(problem) > _SHORT
            else text
        )

    def _mentions(self, text: str) -> list[ProblemMention]:
        """In order. Where two_sum is a problem, it is no mention of sum."""
        spans = combinations_with_replacement(re.finditer(r"[^\W_]+", text), 2)
        every = (
            ProblemMention(self.exactly(text[a.start() : b.end()]), a.start(), b.end())
            for a, b in spans
        )
        found = [each for each in every if each.problem]
        return [
            a
            for a in found
            if not any(a != b and b.start <= a.start and a.end <= b.end for b in found)
        ]


# The names that Moodle and Canvas give to what they put in a download.

# The last underscore comes before a file's own name. Older versions end a folder's name with it too.
_MOODLE = r"(?s)(?P<person>.+?)(?:_+(?P<number>\d+))?_+assignsubmission_[a-z]+(?:_(?P<rest>.*))?"
# After the person's number comes the file's, or the sign of an answer that was typed in.
_CANVAS_END = r"_(?:\d+_(?P<rest>.+)|(?P<typed>(?:text|link)\.html))"
_CANVAS_LATE = r"(?P<late>(?:LATE|late)_)?"
# The first that fits is taken.
_CANVAS_ASSIGNMENTS = (
    r"(?P<person>)" + _CANVAS_LATE + r"(?P<number>anon_[A-Za-z0-9]{5})" + _CANVAS_END,
    # A group such as team_1: a short number before two long ones is part of the name.
    r"(?P<person>\D+_\d{1,2})_"
    + _CANVAS_LATE
    + r"(?P<number>\d{3,})(?=_\d{3,}_)"
    + _CANVAS_END,
    r"(?P<person>.*?)_"
    + _CANVAS_LATE
    + r"(?P<number>\d+|anon_[A-Za-z0-9]{5})"
    + _CANVAS_END,
)
# A quiz joins the name to the person's number. The numbers after it are the question's and the file's.
_CANVAS_QUIZ = r"[_-]*(?P<person>(?:(?!_\d+_\d+_).)*?\d)_question_\d+_\d+_(?P<rest>.+)"


class PlatformPrefix(NamedTuple):
    """What a platform put before a name."""

    platform: str
    person: str
    number: str  # tells namesakes apart: on Canvas always, and on Moodle within one download
    rest: str  # the name that the person gave; "" for a folder of the platform's own
    late: bool = False


def label_of(name: str) -> PlatformPrefix | None:
    if match := re.fullmatch(_MOODLE, name):
        return PlatformPrefix(
            platform="Moodle",
            person=match["person"],
            number=match["number"] or "",
            rest=match["rest"] or "",
        )
    if match := re.fullmatch(_CANVAS_QUIZ, name, re.DOTALL):
        return PlatformPrefix(
            platform="Canvas", person=match["person"], number="", rest=match["rest"]
        )
    for pattern in _CANVAS_ASSIGNMENTS:
        if match := re.fullmatch(pattern, name, re.DOTALL):
            return PlatformPrefix(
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

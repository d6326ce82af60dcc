"""Reads what a file's name says of its language, its problem and its owner."""

import os
import re
from collections import Counter
from collections.abc import Mapping
from difflib import get_close_matches
from itertools import combinations_with_replacement
from unicodedata import normalize

from harness.model.programs import Strings
from harness.records import NamedTuple

_SEPARATORS = " _-.,"
_WORD = r"[^\W_]+"
_TWO_LETTERS = r"[^\W\d_]{2}"
# Where two words meet with nothing between them, as in TileGame2.
_UNMARKED_WORD_BREAK = r"(?<=[a-z])(?=[A-Z])|(?<=\d)(?=\D)|(?<=\D)(?=\d)"
# A name no longer than this, such as A or 12, turns up in other names by chance.
_SHORT_NAME_LENGTH = 2
# What people add to a short name, as in problemA or "A (1)".
_AROUND_SHORT_NAME = r"(?i)^(?:problem|prob|task|exercise|ex|question|[pq])|\s*\(\d+\)$"
_MISSPELLING_CUTOFF = 0.65  # low enough to take smu for sum


class PersonAndProblem(NamedTuple):
    """The two parts of a name such as student1_add."""

    person: str
    problem: str


class _Mention(NamedTuple):
    """A problem's name among other words."""

    problem: str
    start: int
    end: int

    @property
    def is_short(self) -> bool:
        return self.end - self.start <= _SHORT_NAME_LENGTH

    def lies_within(self, other: "_Mention") -> bool:
        return self != other and other.start <= self.start and self.end <= other.end


def person_key(name: str) -> str:
    """Returns a key that is equal for all spellings of one person's name."""
    return " ".join(name.casefold().replace("_", " ").split())


def _problem_key(name: str) -> str:
    return "".join(filter(str.isalnum, normalize("NFKC", name).casefold()))


class NameReader:
    """Finds problems, people and source extensions in the names of files."""

    def __init__(self, titles: Mapping[str, str], extensions: Strings) -> None:
        """`titles` has each problem's title by its name. Either stands for it."""
        self._extensions = extensions
        self._problems_by_key: dict[str, str] = {}
        title_counts = Counter(map(_problem_key, titles.values()))
        for name, title in titles.items():
            if title_counts[_problem_key(title)] == 1:
                self._problems_by_key[_problem_key(title)] = name
        for name in titles:
            self._problems_by_key[_problem_key(name)] = name
        self._problems_by_key.pop("", None)

    def source_name(self, name: str) -> str:
        """Returns the name that a source should have had, or "" if it is no source.

        Editors add .txt to a name, and write its extension in capitals.
        """
        for candidate in (name, re.sub(r"(?i)\.txt$", "", name)):
            stem, extension = os.path.splitext(candidate)
            for spelling in (extension, extension.lower()):
                if spelling in self._extensions:
                    return stem + spelling
        return ""

    def is_source(self, name: str) -> bool:
        """Tells whether a file is a source in some language."""
        return bool(self.source_name(name))

    def stem(self, name: str) -> str:
        """Returns a name without its extension, or without both of a.py.txt."""
        return os.path.splitext(self.source_name(name) or name)[0]

    def problem_called(self, text: str) -> str:
        """Returns the problem with this name or title, or "" if there is none.

        Letter case and separators do not count.
        """
        return self._problems_by_key.get(_problem_key(text), "")

    def problems_in(self, text: str) -> list[str]:
        """Returns the problems that a person's file or folder is named after."""
        for candidate in (text, re.sub(_AROUND_SHORT_NAME, "", text)):
            problem = self.problem_called(candidate)
            if problem:
                return [problem]
        # A short name counts only as the last word.
        named_last = self.problem_called(re.split(r"[\W_]+", text)[-1])
        problems = [
            mention.problem
            for mention in self._mentions(re.sub(_UNMARKED_WORD_BREAK, " ", text))
            if not mention.is_short or mention.problem == named_last
        ]
        return list(dict.fromkeys(problems))

    def problems_resembling(self, text: str) -> list[str]:
        """Returns the problems of whose names a text could be a misspelling."""
        keys = get_close_matches(
            _problem_key(text), self._problems_by_key, cutoff=_MISSPELLING_CUTOFF
        )
        return [self._problems_by_key[key] for key in keys]

    def split(self, text: str) -> PersonAndProblem | None:
        """Reads a name as PERSON_PROBLEM, or else as PROBLEM_PERSON."""
        for mention in reversed(self._mentions(text)):
            before = text[: mention.start].strip(_SEPARATORS)
            after = text[mention.end :].strip(_SEPARATORS)
            if mention.is_short and before and re.search(_TWO_LETTERS, after):
                continue  # the A of John A Smith is an initial
            if before or after:
                return PersonAndProblem(before or after, mention.problem)
        return None

    def without_problem(self, text: str, problem: str) -> str:
        """Returns the person of a name that may repeat its folder's problem."""
        split = self.split(text)
        if split and split.problem == problem and len(problem) > _SHORT_NAME_LENGTH:
            return split.person
        return text

    def _mentions(self, text: str) -> list[_Mention]:
        """Finds, in order, each run of words that names a problem."""
        found = []
        for first, last in combinations_with_replacement(re.finditer(_WORD, text), 2):
            problem = self.problem_called(text[first.start() : last.end()])
            if problem:
                found.append(_Mention(problem, first.start(), last.end()))
        # Where two_sum is a problem, it is no mention of sum.
        return [
            mention
            for mention in found
            if not any(mention.lies_within(other) for other in found)
        ]

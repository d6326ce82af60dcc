"""Tells whose samples are whose in a folder that holds a whole contest."""

import os
import re
from collections.abc import Collection, Iterable

# These name a file's job, not a problem.
_GENERIC = re.compile(r"(test|sample|example|in|input|out|output|ans|gen|generator|brute|checker|interactor|big|max)s?")
_COMPILED = ("a.out", "a.exe")  # whichever problem was compiled last
_LABEL = re.compile(r"[a-z]\d?")
_FIRST_LETTERS = frozenset("abcdefghjklm")  # i1, s1 and t1 are an input, a sample and a test


def stem_of(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0].lower()


def aliases(solution: str) -> list[str]:
    """What the solution's problem may be called, likeliest first: a2_slow.cpp gives a2_slow, a2 and a."""
    folder, name = os.path.split(solution.lower())
    stem = "" if name in _COMPILED else stem_of(name)
    folder = os.path.basename(folder)
    first = re.split(r"[-_. ]", stem)[0]
    letter = re.fullmatch(r"\d*([a-z])\d?", first)
    names = (stem, first, letter[1] if letter else "", folder if is_label(folder) else "")
    return [name for name in dict.fromkeys(names) if name and not _GENERIC.fullmatch(name)]


def prefixes(name: str) -> list[str]:
    """The beginnings of a name that end with a word or a number, longest first."""
    name = name.lower()
    return [name[: word.end()] for word in re.finditer(r"\d+|[^\W\d_]+", name)][::-1]


def owners_of(names: Collection[str], solution: str, sources: Iterable[str], by_letter: bool) -> dict[str, str]:
    """For each sample that is named after a problem, that problem. With `by_letter`, b1 is b's even with no b.cpp."""
    mine = aliases(solution)
    known = {stem for stem in map(stem_of, sources) if not _GENERIC.fullmatch(stem)} | set(mine)
    lettered = by_letter and any(map(is_label, mine))
    owners = {}
    for name in names:
        starts = prefixes(name)
        owner = next((start for start in starts if start in known), "")
        if owner or (lettered and starts and starts[-1] in _FIRST_LETTERS):
            owners[name] = owner or starts[-1]
    return owners


def is_label(name: str) -> bool:
    """As a contest labels its problems: a, or c2."""
    return bool(_LABEL.fullmatch(name))

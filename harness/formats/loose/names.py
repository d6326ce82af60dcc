"""What a file's name says about it: an input or an answer, and of which sample."""

import re
from typing import NamedTuple

INPUT, ANSWER = "input", "answer"

_WORDS = {
    **dict.fromkeys(("in", "inp", "input", "inputs", "stdin"), INPUT),
    **dict.fromkeys(("out", "output", "outputs", "stdout", "ans", "answer", "answers", "exp", "expected"), ANSWER),
    **dict.fromkeys(("sol", "ok", "res"), ANSWER),
}
_ENDINGS = {**_WORDS, "a": ANSWER, "ou": ANSWER, "oup": ANSWER, "cor": ANSWER}
_FOLDERS = {word: role for word, role in _WORDS.items() if word not in ("sol", "ok", "res")}
_WORD = re.compile(rf"(?ai)(?<![a-z])(sample|example|test|expected)?({'|'.join(_WORDS)})(?![a-z])")
_LETTER = re.compile(r"(?ai)(?:test)?([io])\.?(\d+)")  # USACO's I.1, and cf-tool's testI1.txt
_NUMBERED_ENDING = re.compile(r"(?ai)(in|out?|ans|sol|ok)(\d\w*)")  # x.in1 and x.ou1
_PLAIN_ENDING = re.compile(r"(?ai)(?<=.)\.(txt|text)$")
_FOREIGN_ENDING = re.compile(r"(?ai)\.(?!(dat|data|tst)$)[a-z][\w+]*$|[~#]$")
_PROJECT_FILE = re.compile(
    r"(?ai)(readme|licen[cs]e|cmakelists|makefile|manifest|requirements)(\.(txt|in))?$|.*\.(h|hpp|pc|cmake)\.in$"
)
_SOURCE = re.compile(r"(?ai).+\.(c|cc|cpp|cxx|c\+\+|py[23]?|java|kt|rs|go|[cm]?js|ts|cs|rb|hs|pas|dpr|d|ml|nim|sh|pl)")


class Reading(NamedTuple):
    """`role` is "" for a name that does not say, such as `01`. `rest` is the name without the words that say."""

    role: str
    rest: str
    stem: str = ""  # what stands before an ending such as .in


def without_plain_ending(name: str) -> str:
    return _PLAIN_ENDING.sub("", name)


def read_name(name: str) -> Reading | None:
    """None for a file that cannot be part of a sample, such as a source."""
    if _PROJECT_FILE.match(name):
        return None
    name = without_plain_ending(name)
    stem, _, ending = name.rpartition(".")
    if stem and (role := _ENDINGS.get(ending.lower())):
        return Reading(role, _without_words(stem), stem)
    if stem and (numbered := _NUMBERED_ENDING.fullmatch(ending)):
        return Reading(_ENDINGS[numbered[1].lower()], f"{_without_words(stem)}.{numbered[2]}")
    if letter := _LETTER.fullmatch(name):
        return Reading(INPUT if letter[1] in "iI" else ANSWER, letter[2])
    if _FOREIGN_ENDING.search(name):
        return None
    name = re.sub(r"(?ai)\.(dat|data|tst)$", "", name)
    words = _WORD.findall(name)
    return Reading(_WORDS[words[-1][1].lower()] if words else "", _without_words(name))


def _without_words(name: str) -> str:
    marked = _WORD.sub(lambda word: (word[1] if word[1] and word[1].lower() not in _WORDS else "") + "\0", name)
    return re.sub(r"([-_. ]?)(\0[-_. ]?)+", r"\1", marked).strip("-_. ")


def role_of_folder(name: str) -> str:
    return _FOLDERS.get(name.lower(), "")


def is_source(name: str) -> bool:
    return bool(_SOURCE.fullmatch(name))


def natural(name: str) -> tuple[list[str | int], str]:
    """Sorts 2 before 10."""
    return [int(part) if odd % 2 else part for odd, part in enumerate(re.split(r"([0-9]+)", name.lower()))], name

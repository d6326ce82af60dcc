"""What a file's name says about it: an input or an answer, and of which sample."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

INPUT, ANSWER = "input", "answer"

_WORDS = {
    **dict.fromkeys(("in", "inp", "input", "inputs", "stdin"), INPUT),
    **dict.fromkeys(
        (
            "out",
            "output",
            "outputs",
            "stdout",
            "ans",
            "answer",
            "answers",
            "exp",
            "expected",
        ),
        ANSWER,
    ),
    **dict.fromkeys(("sol", "ok", "res"), ANSWER),
}
_ENDINGS = {**_WORDS, "a": ANSWER, "ou": ANSWER, "oup": ANSWER, "cor": ANSWER}
_FOLDERS = {
    word: role for word, role in _WORDS.items() if word not in ("sol", "ok", "res")
}
_WORD = re.compile(
    rf"(?ai)(?<![a-z])(sample|example|test|expected)?({'|'.join(_WORDS)})(?![a-z])"
)
_LETTER = re.compile(
    r"(?ai)(?:test)?([io])\.?(\d+)"
)  # USACO's I.1, and cf-tool's testI1.txt
_NUMBERED_ENDING = re.compile(r"(?ai)(in|out?|ans|sol|ok)(\d\w*)")  # x.in1 and x.ou1
_PLAIN_ENDING = re.compile(r"(?ai)(?<=.)\.(txt|text)$")
_FOREIGN_ENDING = re.compile(r"(?ai)\.(?!(dat|data|tst)$)[a-z][\w+]*$|[~#]$")
_PROJECT_FILE = re.compile(
    r"(?ai)(readme|licen[cs]e|cmakelists|makefile|manifest|requirements)(\.(txt|in))?$|.*\.(h|hpp|pc|cmake)\.in$"
)
_SOURCE = re.compile(
    r"(?ai).+\.(c|cc|cpp|cxx|c\+\+|py[23]?|java|kt|rs|go|[cm]?js|ts|cs|rb|hs|pas|dpr|d|ml|nim|sh|pl)"
)


class SampleName(NamedTuple):
    """`role` is "" for a name that does not say, such as `01`. `rest` is the name without the words that say."""

    role: str
    rest: str
    stem: str = ""  # what stands before an ending such as .in


def without_plain_ending(name: str) -> str:
    return _PLAIN_ENDING.sub("", name)


def read_name(name: str) -> SampleName | None:
    """None for a file that cannot be part of a sample, such as a source."""
    if _PROJECT_FILE.match(name):
        return None
    name = without_plain_ending(name)
    stem, _, ending = name.rpartition(".")
    if stem and (role := _ENDINGS.get(ending.lower())):
        return SampleName(role, _without_words(stem), stem)
    if stem and (numbered := _NUMBERED_ENDING.fullmatch(ending)):
        return SampleName(
            _ENDINGS[numbered[1].lower()], f"{_without_words(stem)}.{numbered[2]}"
        )
    if letter := _LETTER.fullmatch(name):
        return SampleName(INPUT if letter[1] in "iI" else ANSWER, letter[2])
    if _FOREIGN_ENDING.search(name):
        return None
    name = re.sub(r"(?ai)\.(dat|data|tst)$", "", name)
    words = _WORD.findall(name)
    return SampleName(
        _WORDS[words[-1][1].lower()] if words else "", _without_words(name)
    )


def _without_words(name: str) -> str:
    marked = _WORD.sub(
        lambda word: (
            (word[1] if word[1] and word[1].lower() not in _WORDS else "") + "\0"
        ),
        name,
    )
    return re.sub(r"([-_. ]?)(\0[-_. ]?)+", r"\1", marked).strip("-_. ")


def role_of_folder(name: str) -> str:
    return _FOLDERS.get(name.lower(), "")


def is_source(name: str) -> bool:
    return bool(_SOURCE.fullmatch(name))


def natural(name: str) -> tuple[list[str | int], str]:
    """Sorts 2 before 10."""
    return [
        int(part) if odd % 2 else part
        for odd, part in enumerate(re.split(r"([0-9]+)", name.lower()))
    ], name


# Pairs inputs with answers, by their names alone.

_NUMBERED = re.compile(
    r"(?ai)(\d{1,3}|(sample|example|test)[-_.]?\d+)(\.(txt|dat|tst))?"
)
_EDITORS = re.compile(
    r"(?ai)(?:(input)f|(?:output|expected|answer)f?)(\d*)\.in"
)  # editors' layouts end both in .in


class SamplePair(NamedTuple):
    """An input and every file that could be its answer."""

    name: str
    input: str
    answers: tuple[str, ...]


class Pairing(NamedTuple):
    """The samples among some names, and what is left over or in dispute."""

    pairs: list[SamplePair]
    strays: list[str]  # answers to no input
    unclear: list[str]  # numbered, but neither input nor answer by name
    rivals: list[tuple[str, str, str]]  # two inputs, and the one answer that fits both


def pair_up(paths: Iterable[str]) -> Pairing:
    """Takes the names in one folder, and those in its in/ and out/ as `in/NAME`."""
    readings = {
        path: reading
        for path in sorted(paths, key=natural)
        if (reading := _read_path(path))
    }
    named, bare, free = (
        {p: r for p, r in readings.items() if r.role == role}
        for role in (INPUT, "", ANSWER)
    )
    answers: dict[str, list[str]] = {}
    rivals = []
    # The closest likeness goes first, so that big.in and big-input.in each keep their own answer.
    for key_of, inputs in (
        (_exact, named),
        (_any_case, named),
        (_loose, named),
        (_loose, bare),
    ):
        waiting = _grouped(
            {path: inputs[path] for path in inputs if path not in answers}, key_of
        )
        for key, offered in _grouped(free, key_of).items():
            if key in waiting:
                first, *others = waiting[key]
                answers[first] = offered
                rivals += [(first, other, offered[0]) for other in others]
                for path in offered:
                    del free[path]
    unanswered = [
        path
        for path in named
        if path not in answers and _is_clearly_input(path, named[path])
    ]
    numbered = [
        path for path in bare if path not in answers and _NUMBERED.fullmatch(path)
    ]
    # Polygon's 01 is an input among its like. Beside 1.in, 2.txt could be anything.
    doubtful = bool(unanswered or named.keys() & answers.keys())
    chosen = [*answers, *unanswered, *(() if doubtful else numbered)]
    pairs = [
        SamplePair(_name(path, readings[path]), path, tuple(answers.get(path, ())))
        for path in chosen
    ]
    pairs.sort(key=lambda pair: natural(pair.name))
    return Pairing(
        pairs=pairs,
        strays=list(free),
        unclear=numbered if doubtful else [],
        rivals=rivals,
    )


def _grouped(
    readings: dict[str, SampleName], key_of: Callable[[SampleName], str | None]
) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for path, reading in readings.items():
        if (key := key_of(reading)) is not None:
            groups[key].append(path)
    return groups


def _read_path(path: str) -> SampleName | None:
    folder, _, name = path.rpartition("/")
    reading = read_name(name)
    if reading and folder:  # AtCoder's out/1.in is an answer
        return reading._replace(
            role=role_of_folder(folder), stem=reading.stem or without_plain_ending(name)
        )
    if found := _EDITORS.fullmatch(name):
        return SampleName(INPUT if found[1] else ANSWER, found[2])
    return reading


def _exact(reading: SampleName) -> str | None:
    return reading.stem or None


def _any_case(reading: SampleName) -> str | None:
    return reading.stem.lower() or None


def _loose(reading: SampleName) -> str:
    return " ".join(re.findall(r"\d+|[^\W\d_]+", reading.rest.lower()))


def _is_clearly_input(path: str, reading: SampleName) -> bool:
    """Even with no answer: in1.txt is, and sign-in.txt is not."""
    return bool(
        reading.stem
        or len(reading.rest) < 2
        or re.search(r"(?ai)\d|input|sample|test|\.in", path)
    )


def _name(path: str, reading: SampleName) -> str:
    stem = reading.stem if re.search(r"[^\W\d_]", reading.rest) else ""
    return stem or reading.rest or path.rpartition("/")[2].partition(".")[0]

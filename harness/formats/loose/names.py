"""Tells from names alone which files are samples, how they pair, and whose they are."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable

from harness.records import NamedTuple

# The roles of a sample's files.
INPUT = "input"
ANSWER = "answer"

# The words that give a role to a folder, to any part of a file's name, or to an ending.
_FOLDER_ROLES = {
    **dict.fromkeys(("in", "inp", "input", "inputs", "stdin"), INPUT),
    **dict.fromkeys(("out", "output", "outputs", "stdout"), ANSWER),
    **dict.fromkeys(("ans", "answer", "answers", "exp", "expected"), ANSWER),
}
_WORD_ROLES = _FOLDER_ROLES | dict.fromkeys(("sol", "ok", "res"), ANSWER)
_ENDING_ROLES = _WORD_ROLES | dict.fromkeys(("a", "ou", "oup", "cor"), ANSWER)

_ROLE_WORD = re.compile(
    r"(?ai)(?<![a-z])(?P<prefix>sample|example|test|expected)?"
    rf"(?P<word>{'|'.join(_WORD_ROLES)})(?![a-z])"
)
# USACO's I.1, and cf-tool's testI1.txt.
_ROLE_LETTER = re.compile(r"(?ai)(?:test)?(?P<letter>[io])\.?(?P<number>\d+)")
# x.in1 and x.ou1.
_NUMBERED_ENDING = re.compile(r"(?ai)(?P<word>in|out?|ans|sol|ok)(?P<number>\d\w*)")
# Some editors' layouts end both files in .in.
_EDITOR_NAME = re.compile(
    r"(?ai)(?:(?P<input>input)f|(?:output|expected|answer)f?)(?P<number>\d*)\.in"
)
_TEXT_ENDING = re.compile(r"(?ai)(?<=.)\.(txt|text)$")
_DATA_ENDING = re.compile(r"(?ai)\.(dat|data|tst)$")
_OTHER_ENDING = re.compile(r"(?ai)\.(?!(dat|data|tst)$)[a-z][\w+]*$|[~#]$")
_PROJECT_FILE = re.compile(
    r"(?ai)(readme|licen[cs]e|cmakelists|makefile|manifest|requirements)"
    r"(\.(txt|in))?$|.*\.(h|hpp|pc|cmake)\.in$"
)
_SOURCE = re.compile(
    r"(?ai).+\.(c|cc|cpp|cxx|c\+\+|py[23]?|java|kt|rs|go|[cm]?js|ts|cs|rb|hs|pas|dpr"
    r"|d|ml|nim|sh|pl)"
)
_ONLY_NUMBERED = re.compile(
    r"(?ai)(\d{1,3}|(sample|example|test)[-_.]?\d+)(\.(txt|dat|tst))?"
)
_NUMBER_OR_WORD = re.compile(r"\d+|[^\W\d_]+")


class SampleName(NamedTuple):
    """What a file's name says about it."""

    role: str  # "" for a name that does not say, such as 01
    rest: str  # the name without the words that give the role
    stem: str = ""  # what stands before an ending such as .in


def read_name(name: str) -> SampleName | None:
    """Reads a file's name. Returns None if it cannot be a sample's, as a source's."""
    if _PROJECT_FILE.match(name):
        return None
    name = _TEXT_ENDING.sub("", name)
    stem, _, ending = name.rpartition(".")
    if stem and ending.lower() in _ENDING_ROLES:
        role = _ENDING_ROLES[ending.lower()]
        return SampleName(role, _without_role_words(stem), stem)
    numbered = _NUMBERED_ENDING.fullmatch(ending)
    if stem and numbered:
        role = _ENDING_ROLES[numbered["word"].lower()]
        return SampleName(role, f"{_without_role_words(stem)}.{numbered['number']}")
    lettered = _ROLE_LETTER.fullmatch(name)
    if lettered:
        role = INPUT if lettered["letter"] in "iI" else ANSWER
        return SampleName(role, lettered["number"])
    if _OTHER_ENDING.search(name):
        return None
    name = _DATA_ENDING.sub("", name)
    role = ""
    for match in _ROLE_WORD.finditer(name):  # the last one counts
        role = _WORD_ROLES[match["word"].lower()]
    return SampleName(role, _without_role_words(name))


def role_of_folder(name: str) -> str:
    """The role of the files in a folder such as in/ or out/, or "" for any other."""
    return _FOLDER_ROLES.get(name.lower(), "")


def is_source(name: str) -> bool:
    """Whether a name is that of a source file in a common language."""
    return bool(_SOURCE.fullmatch(name))


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A sort key that puts 2 before 10."""
    parts: list[str | int] = list(re.split(r"([0-9]+)", name.lower()))
    parts[1::2] = [int(digits) for digits in parts[1::2]]
    return parts, name


def _without_role_words(name: str) -> str:
    """`sample_input_1` gives `sample_1`, and `testout2` gives `test2`."""

    def mark(match: re.Match[str]) -> str:
        prefix = match["prefix"] or ""
        if prefix.lower() in _WORD_ROLES:
            return "\0"
        return prefix + "\0"

    marked = _ROLE_WORD.sub(mark, name)
    # Of the separators around the words that are removed, only the first stays.
    return re.sub(r"([-_. ]?)(\0[-_. ]?)+", r"\1", marked).strip("-_. ")


# Pairing inputs with answers.


class SamplePair(NamedTuple):
    """An input, and every file that could be its answer."""

    name: str
    input: str
    answers: tuple[str, ...]


class AnswerConflict(NamedTuple):
    """Two inputs, and the one answer that fits both. The first has been given it."""

    first: str
    second: str
    answer: str


class Pairing(NamedTuple):
    """The samples among some names, and what is left over or ambiguous."""

    pairs: list[SamplePair]
    strays: list[str]  # answers to no input
    unclear: list[str]  # numbered, but neither input nor answer by name
    conflicts: list[AnswerConflict]


_Names = dict[str, SampleName]  # by path
# Gives the same key to an input and its answer, or None if it does not apply.
_MatchKey = Callable[[SampleName], str | None]


def pair_up(paths: Iterable[str]) -> Pairing:
    """Pairs the names in one folder, with those in its in/ and out/ as `in/NAME`."""
    names: _Names = {}
    for path in sorted(paths, key=natural_order):
        name = _read_path(path)
        if name:
            names[path] = name
    inputs = _with_role(names, INPUT)
    without_role = _with_role(names, "")

    # The closest likeness goes first, so that big.in and big-input.in each keep their
    # own answer.
    matcher = _AnswerMatcher(_with_role(names, ANSWER))
    matcher.match(inputs, _exact_stem)
    matcher.match(inputs, _stem_in_any_case)
    matcher.match(inputs, _words_and_numbers)
    matcher.match(without_role, _words_and_numbers)
    answers = matcher.answers

    chosen = list(answers)
    for path, name in inputs.items():
        if path not in answers and _is_clearly_input(path, name):
            chosen.append(path)
    unclear = [
        path
        for path in without_role
        if path not in answers and _ONLY_NUMBERED.fullmatch(path)
    ]
    # Polygon's 01 is an input among its like. Beside 1.in, 2.txt could be anything.
    if not any(path in inputs for path in chosen):
        chosen += unclear
        unclear = []

    pairs = [
        SamplePair(_sample_name(path, names[path]), path, tuple(answers.get(path, ())))
        for path in chosen
    ]
    pairs.sort(key=lambda pair: natural_order(pair.name))
    return Pairing(pairs, list(matcher.unused), unclear, matcher.conflicts)


class _AnswerMatcher:
    """Hands answers out to inputs, by one rule after another."""

    def __init__(self, answers: _Names) -> None:
        self.unused = answers
        self.answers: dict[str, list[str]] = {}  # by input
        self.conflicts: list[AnswerConflict] = []

    def match(self, inputs: _Names, key_of: _MatchKey) -> None:
        """Gives each input that has no answer yet the unused ones with its key."""
        waiting = {path: inputs[path] for path in inputs if path not in self.answers}
        inputs_by_key = _grouped(waiting, key_of)
        for key, answers in _grouped(self.unused, key_of).items():
            if key not in inputs_by_key:
                continue
            first, *others = inputs_by_key[key]
            self.answers[first] = answers
            for other in others:
                self.conflicts.append(AnswerConflict(first, other, answers[0]))
            for path in answers:
                del self.unused[path]


def _read_path(path: str) -> SampleName | None:
    folder, _, file_name = path.rpartition("/")
    name = read_name(file_name)
    if name and folder:  # AtCoder's out/1.in is an answer
        stem = name.stem or _TEXT_ENDING.sub("", file_name)
        return name._replace(role=role_of_folder(folder), stem=stem)
    from_editor = _EDITOR_NAME.fullmatch(file_name)
    if from_editor:
        role = INPUT if from_editor["input"] else ANSWER
        return SampleName(role, from_editor["number"])
    return name


def _with_role(names: _Names, role: str) -> _Names:
    return {path: name for path, name in names.items() if name.role == role}


def _grouped(names: _Names, key_of: _MatchKey) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for path, name in names.items():
        key = key_of(name)
        if key is not None:
            groups[key].append(path)
    return groups


def _exact_stem(name: SampleName) -> str | None:
    return name.stem or None


def _stem_in_any_case(name: SampleName) -> str | None:
    return name.stem.lower() or None


def _words_and_numbers(name: SampleName) -> str:
    return " ".join(_NUMBER_OR_WORD.findall(name.rest.lower()))


def _is_clearly_input(path: str, name: SampleName) -> bool:
    """Whether it is an input even with no answer: in1.txt is, sign-in.txt is not."""
    if name.stem or len(name.rest) < 2:
        return True
    return bool(re.search(r"(?ai)\d|input|sample|test|\.in", path))


def _sample_name(path: str, name: SampleName) -> str:
    has_letters = re.search(r"[^\W\d_]", name.rest)
    if name.stem and has_letters:
        return name.stem
    return name.rest or os.path.basename(path).partition(".")[0]


# Whose samples are whose, in a folder that holds a whole contest.

# These name a file's job, and not a problem.
_GENERIC_NAME = re.compile(
    r"(test|sample|example|in|input|out|output|ans|gen|generator|brute|checker"
    r"|interactor|big|max)s?"
)
_COMPILER_OUTPUTS = ("a.out", "a.exe")  # of whichever problem was compiled last
_PROBLEM_LABEL = re.compile(r"[a-z]\d?")
# i1, s1 and t1 are an input, a sample and a test.
_PROBLEM_LETTERS = frozenset("abcdefghjklm")


def problem_names(solution: str) -> list[str]:
    """What a solution's problem may be called, the likeliest first.

    a2_slow.cpp gives a2_slow, a2 and a.
    """
    folder, file_name = os.path.split(solution.lower())
    names = []
    if file_name not in _COMPILER_OUTPUTS:
        stem = stem_of(file_name)
        names += [stem, first_word(stem)]
        letter = re.fullmatch(r"\d*([a-z])\d?", first_word(stem))
        if letter:
            names.append(letter[1])
    if is_label(os.path.basename(folder)):
        names.append(os.path.basename(folder))
    distinct = dict.fromkeys(names)
    return [name for name in distinct if name and not _GENERIC_NAME.fullmatch(name)]


def owners_of(
    samples: Collection[str], solution: str, sources: Iterable[str], by_letter: bool
) -> dict[str, str]:
    """For each sample that is named after a problem, that problem.

    With `by_letter`, the sample b1 is b's even if there is no b.cpp among the sources.
    """
    own_names = problem_names(solution)
    problems = set(own_names)
    for stem in map(stem_of, sources):
        if not _GENERIC_NAME.fullmatch(stem):
            problems.add(stem)
    uses_letters = by_letter and any(map(is_label, own_names))
    owners = {}
    for sample in samples:
        starts = prefixes(sample)
        known = [start for start in starts if start in problems]
        if known:
            owners[sample] = known[0]
        elif uses_letters and starts and starts[-1] in _PROBLEM_LETTERS:
            owners[sample] = starts[-1]
    return owners


def prefixes(name: str) -> list[str]:
    """The beginnings of a name that end with a word or a number, the longest first."""
    name = name.lower()
    ends = [match.end() for match in _NUMBER_OR_WORD.finditer(name)]
    return [name[:end] for end in reversed(ends)]


def stem_of(path: str) -> str:
    """A file's name in lower case, without its folder or its ending."""
    return os.path.splitext(os.path.basename(path))[0].lower()


def first_word(name: str) -> str:
    """A name in lower case, up to its first separator."""
    return re.split(r"[-_. ]", name.lower())[0]


def is_label(name: str) -> bool:
    """Whether a name is one that a contest gives to a problem, as a or c2."""
    return bool(_PROBLEM_LABEL.fullmatch(name))

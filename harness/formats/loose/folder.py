"""The samples that lie in one folder."""

import codecs
import filecmp
import os
import re
from collections.abc import Collection, Iterable
from itertools import count
from typing import NamedTuple

from harness import files
from harness.errors import UsageError
from harness.formats.loose.names import (
    SamplePair,
    is_source,
    natural,
    pair_up,
    read_name,
    role_of_folder,
)
from harness.model.limits import MAX_CASES
from harness.text import clip, is_one_line, printable

_OTHER_FILES = 1000  # that may lie among the most samples allowed
_WIDE_TEXT = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)


class FolderListing(NamedTuple):
    """A folder's visible entries, by name."""

    path: str
    files: list[str]  # with those of in/ and out/, as in/NAME
    folders: list[str]
    broken: list[str]  # links that lead nowhere

    @property
    def sources(self) -> list[str]:
        return [name for name in self.files if "/" not in name and is_source(name)]


class FolderContents(NamedTuple):
    """What a folder offers. Nothing is wrong with it until a sample in question is chosen."""

    listing: FolderListing
    pairs: list[SamplePair]
    rivals: list[tuple[str, str, str]]
    left_out: list[tuple[str, str]]  # a file, and why


def list_folder(path: str, with_halves: bool = True) -> FolderListing:
    listing = FolderListing(path=path, files=[], folders=[], broken=[])
    try:
        entries = [
            entry
            for entry in os.scandir(path)
            if entry.name[0] != "." and entry.name != "__MACOSX"
        ]
    except (FileNotFoundError, NotADirectoryError):
        return listing
    check_count((len(entries) - _OTHER_FILES) // 2, path)
    for entry in entries:
        if files.is_file(entry):
            listing.files.append(entry.name)
        elif not os.path.isdir(entry):
            listing.broken.append(entry.name)
        elif not role_of_folder(entry.name):
            listing.folders.append(entry.name)
        elif with_halves:
            listing.files.extend(
                f"{entry.name}/{name}" for name in list_folder(entry.path, False).files
            )
    listing.folders.sort(key=natural)
    return listing


def read_folder(path: str) -> FolderContents:
    listing = list_folder(path)
    pairing = pair_up(listing.files)
    check_count(len(pairing.pairs), path)
    used = [name for pair in pairing.pairs for name in (pair.input, *pair.answers)]
    if binary := {
        name
        for name in (*used, *pairing.strays, *pairing.unclear)
        if _is_binary(f"{path}/{name}")
    }:
        pairing = pair_up(set(listing.files) - binary)
    reasons = {
        **dict.fromkeys(pairing.strays, "no input goes with it"),
        **dict.fromkeys(
            pairing.unclear, "its name does not say whether it is an input"
        ),
        **{
            name: "it is not text"
            for name in binary
            if not _is_program(f"{path}/{name}")
        },
        **{
            name: "it is a broken link, or no ordinary file"
            for name in listing.broken
            if _has_role(name)
        },
    }
    left_out = [(name, reasons[name]) for name in sorted(reasons, key=natural)]
    return FolderContents(
        listing=listing, pairs=pairing.pairs, rivals=pairing.rivals, left_out=left_out
    )


def check_count(samples: int, path: str) -> None:
    if samples > MAX_CASES:
        raise UsageError(
            f"{shown(path)} holds more than the limit of {MAX_CASES:,} samples"
        )


def the_answer(contents: FolderContents, pair: SamplePair) -> str | None:
    """The path of a sample's answer. Files that compete for a place must be the same."""
    folder = contents.listing.path
    for first, second, answer in contents.rivals:
        if first == pair.input and not _same(folder, first, second):
            clash = f"{answer} could be the answer to {first} or to {second}"
            raise UsageError(
                f"in {shown_folder(folder)}, {printable(clash)}; rename or remove one of them"
            )
    for other in pair.answers[1:]:
        if not _same(folder, pair.answers[0], other):
            clash = f"{pair.answers[0]} and {other} could both be the answer to {pair.input}, and they differ"
            raise UsageError(
                f"in {shown_folder(folder)}, {printable(clash)}; rename or remove one of them"
            )
    return f"{folder}/{pair.answers[0]}" if pair.answers else None


def _same(folder: str, first: str, second: str) -> bool:
    return filecmp.cmp(f"{folder}/{first}", f"{folder}/{second}", shallow=False)


def _has_role(name: str) -> bool:
    return bool((reading := read_name(name)) and reading.role)


def _is_binary(path: str) -> bool:
    head = files.read(path, 512)
    return (b"\0" in head and not head.startswith(_WIDE_TEXT)) or (
        head[:3] == b"#!/" and _is_program(path)
    )


def _is_program(path: str) -> bool:
    return os.access(path, os.X_OK) or files.read(path, 7).startswith(
        (b"\x7fELF", b"!<arch>")
    )


def shown(path: str) -> str:
    return one_line(files.shown(path))


def shown_folder(path: str) -> str:
    return "this folder" if path == os.getcwd() else shown(path).rstrip("/") + "/"


def one_line(name: str) -> str:
    return name if is_one_line(name) else ascii(name)[1:-1]


def some(names: list[str]) -> str:
    """A list of names that fits in a message."""
    listed = ", ".join(clip(one_line(name), 60) for name in names[:4])
    return listed if len(names) <= 4 else f"{listed} and {len(names) - 4} more"


# Tells whose samples are whose in a folder that holds a whole contest.

# These name a file's job, not a problem.
_GENERIC = re.compile(
    r"(test|sample|example|in|input|out|output|ans|gen|generator|brute|checker|interactor|big|max)s?"
)
_COMPILED = ("a.out", "a.exe")  # whichever problem was compiled last
_LABEL = re.compile(r"[a-z]\d?")
_FIRST_LETTERS = frozenset(
    "abcdefghjklm"
)  # i1, s1 and t1 are an input, a sample and a test


def stem_of(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0].lower()


def aliases(solution: str) -> list[str]:
    """What the solution's problem may be called, likeliest first: a2_slow.cpp gives a2_slow, a2 and a."""
    folder, name = os.path.split(solution.lower())
    stem = "" if name in _COMPILED else stem_of(name)
    folder = os.path.basename(folder)
    first = re.split(r"[-_. ]", stem)[0]
    letter = re.fullmatch(r"\d*([a-z])\d?", first)
    names = (
        stem,
        first,
        letter[1] if letter else "",
        folder if is_label(folder) else "",
    )
    return [
        name for name in dict.fromkeys(names) if name and not _GENERIC.fullmatch(name)
    ]


def prefixes(name: str) -> list[str]:
    """The beginnings of a name that end with a word or a number, longest first."""
    name = name.lower()
    return [name[: word.end()] for word in re.finditer(r"\d+|[^\W\d_]+", name)][::-1]


def owners_of(
    names: Collection[str], solution: str, sources: Iterable[str], by_letter: bool
) -> dict[str, str]:
    """For each sample that is named after a problem, that problem. With `by_letter`, b1 is b's even with no b.cpp."""
    mine = aliases(solution)
    known = {
        stem for stem in map(stem_of, sources) if not _GENERIC.fullmatch(stem)
    } | set(mine)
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


# Names for one more sample.

_LAST_NUMBER = re.compile(r"(.*?)([0-9]+)([^0-9]*)", re.DOTALL)
_TRIES = 20


def following_names(
    folder: str, taken: list[tuple[str, str | None]], solution: str
) -> tuple[str, str] | None:
    """The last numbered sample's paths, with the next number. None if there is no such style to follow."""
    for input_path, answer_path in reversed(taken):
        parts = [
            _around_number(folder, path, solution)
            for path in (input_path, answer_path or _answer_to(input_path))
        ]
        if not (parts[0] and parts[1]):
            continue
        last = parts[0][1]
        for number in range(int(last) + 1, int(last) + _TRIES):
            new_input, new_answer = (
                f"{part[0]}{number:0{len(last)}}{part[2]}" for part in parts if part
            )
            if _would_pair(new_input, new_answer):
                return new_input, new_answer
        return None
    return None


def first_names(folder: str, solution: str) -> tuple[str, str]:
    """1.in and 1.out; where several problems share the folder, a-1.in and a-1.out."""
    listing, mine = list_folder(folder), aliases(solution)
    starts = {
        start for pair in pair_up(listing.files).pairs for start in prefixes(pair.name)
    }
    stems = set(map(stem_of, listing.sources))
    shared = starts & stems or (
        any(map(is_label, mine)) and sum(map(is_label, stems | starts)) > 1
    )
    owner = (
        next((alias for alias in mine if alias in starts), mine[0])
        if mine and shared
        else ""
    )
    stem = f"{folder}/{owner}-" if owner else f"{folder}/"
    names = ((f"{stem}{number}.in", f"{stem}{number}.out") for number in count(1))
    return next(pair for pair in names if _would_pair(*pair))


def _answer_to(input_path: str) -> str:
    folder, name = os.path.split(input_path)
    above, half = os.path.split(folder)
    if role_of_folder(half):
        folder = f"{above}/{_turned(half)}"
    elif _turned(name) == name:
        return f"{input_path}.a"
    return f"{folder}/{_turned(name)}"


def _turned(name: str) -> str:
    return re.sub(r"(?ai)(?<![a-z])in(?:p(?!ut))?(?=(puts?)?(?![a-z]))", "out", name)


def _around_number(
    folder: str, path: str, solution: str
) -> tuple[str, str, str] | None:
    """A number in the problem's own name, as in c2.in beside c2.cpp, is not the sample's."""
    name = os.path.basename(path)
    owner = next((alias for alias in aliases(solution) if alias in prefixes(name)), "")
    start = len(path) - len(name) + len(owner) if owner else len(folder)
    found = _LAST_NUMBER.fullmatch(path[start:])
    return (path[:start] + found[1], found[2], found[3]) if found else None


def _would_pair(input_path: str, answer_path: str) -> bool:
    """Whether both are free, and would go with each other and with nothing else."""
    if os.path.lexists(input_path) or os.path.lexists(answer_path):
        return False
    folder = os.path.commonpath([input_path, answer_path])
    new_input, new_answer = (
        os.path.relpath(path, folder) for path in (input_path, answer_path)
    )
    pairing = pair_up([*list_folder(folder).files, new_input, new_answer])
    paired = any(
        pair.input == new_input and pair.answers == (new_answer,)
        for pair in pairing.pairs
    )
    return paired and not any(new_input in clash for clash in pairing.rivals)

"""The samples that lie in one folder."""

import codecs
import filecmp
import os
from typing import NamedTuple

from harness import files
from harness.errors import UsageError
from harness.formats.loose.names import is_source, natural, read_name, role_of_folder
from harness.formats.loose.pairing import Pair, pair_up
from harness.model.limits import MAX_CASES
from harness.text import clip, is_one_line, printable

_OTHER_FILES = 1000  # that may lie among the most samples allowed
_WIDE_TEXT = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)


class Listing(NamedTuple):
    """A folder's visible entries, by name."""

    path: str
    files: list[str]  # with those of in/ and out/, as in/NAME
    folders: list[str]
    broken: list[str]  # links that lead nowhere

    @property
    def sources(self) -> list[str]:
        return [name for name in self.files if "/" not in name and is_source(name)]


class Contents(NamedTuple):
    """What a folder offers. Nothing is wrong with it until a sample in question is chosen."""

    listing: Listing
    pairs: list[Pair]
    rivals: list[tuple[str, str, str]]
    left_out: list[tuple[str, str]]  # a file, and why


def list_folder(path: str, with_halves: bool = True) -> Listing:
    listing = Listing(path=path, files=[], folders=[], broken=[])
    try:
        entries = [entry for entry in os.scandir(path) if entry.name[0] != "." and entry.name != "__MACOSX"]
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
            listing.files.extend(f"{entry.name}/{name}" for name in list_folder(entry.path, False).files)
    listing.folders.sort(key=natural)
    return listing


def read_folder(path: str) -> Contents:
    listing = list_folder(path)
    pairing = pair_up(listing.files)
    check_count(len(pairing.pairs), path)
    used = [name for pair in pairing.pairs for name in (pair.input, *pair.answers)]
    if binary := {name for name in (*used, *pairing.strays, *pairing.unclear) if _is_binary(f"{path}/{name}")}:
        pairing = pair_up(set(listing.files) - binary)
    reasons = {
        **dict.fromkeys(pairing.strays, "no input goes with it"),
        **dict.fromkeys(pairing.unclear, "its name does not say whether it is an input"),
        **{name: "it is not text" for name in binary if not _is_program(f"{path}/{name}")},
        **{name: "it is a broken link, or no ordinary file" for name in listing.broken if _has_role(name)},
    }
    left_out = [(name, reasons[name]) for name in sorted(reasons, key=natural)]
    return Contents(listing=listing, pairs=pairing.pairs, rivals=pairing.rivals, left_out=left_out)


def check_count(samples: int, path: str) -> None:
    if samples > MAX_CASES:
        raise UsageError(f"{shown(path)} holds more than the limit of {MAX_CASES:,} samples")


def the_answer(contents: Contents, pair: Pair) -> str | None:
    """The path of a sample's answer. Files that compete for a place must be the same."""
    folder = contents.listing.path
    for first, second, answer in contents.rivals:
        if first == pair.input and not _same(folder, first, second):
            clash = f"{answer} could be the answer to {first} or to {second}"
            raise UsageError(f"in {shown_folder(folder)}, {printable(clash)}; rename or remove one of them")
    for other in pair.answers[1:]:
        if not _same(folder, pair.answers[0], other):
            clash = f"{pair.answers[0]} and {other} could both be the answer to {pair.input}, and they differ"
            raise UsageError(f"in {shown_folder(folder)}, {printable(clash)}; rename or remove one of them")
    return f"{folder}/{pair.answers[0]}" if pair.answers else None


def _same(folder: str, first: str, second: str) -> bool:
    return filecmp.cmp(f"{folder}/{first}", f"{folder}/{second}", shallow=False)


def _has_role(name: str) -> bool:
    return bool((reading := read_name(name)) and reading.role)


def _is_binary(path: str) -> bool:
    head = files.read(path, 512)
    return (b"\0" in head and not head.startswith(_WIDE_TEXT)) or (head[:3] == b"#!/" and _is_program(path))


def _is_program(path: str) -> bool:
    return os.access(path, os.X_OK) or files.read(path, 7).startswith((b"\x7fELF", b"!<arch>"))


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

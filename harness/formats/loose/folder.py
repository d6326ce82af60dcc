"""Reads the samples that lie in one folder, and names one more in their style."""

import codecs
import filecmp
import os
import re
from itertools import count

from harness import files
from harness.errors import UsageError
from harness.formats.loose.names import (
    AnswerConflict,
    SamplePair,
    is_label,
    is_source,
    natural_order,
    pair_up,
    prefixes,
    problem_names,
    read_name,
    role_of_folder,
    stem_of,
)
from harness.model.limits import MAX_CASES
from harness.records import NamedTuple
from harness.text import clip, is_one_line, printable

_OTHER_FILES = 1000  # that may lie among the most samples allowed
_WIDE_TEXT_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_NAMES_IN_A_MESSAGE = 4
_NUMBERS_TRIED = 20  # after the last sample's, for a name that is free


class FolderListing(NamedTuple):
    """A folder's visible entries, by name."""

    path: str
    files: list[str]  # with those of in/ and out/, as in/NAME
    folders: list[str]
    broken: list[str]  # links that lead nowhere, and the like

    @property
    def sources(self) -> list[str]:
        """The source files that lie in the folder itself."""
        return [name for name in self.files if "/" not in name and is_source(name)]


class FolderContents(NamedTuple):
    """A folder's samples. An ambiguous one is an error only once it is chosen."""

    listing: FolderListing
    pairs: list[SamplePair]
    conflicts: list[AnswerConflict]
    left_out: list[tuple[str, str]]  # a file, and why

    @property
    def path(self) -> str:
        """The folder's path."""
        return self.listing.path


def list_folder(path: str, with_role_folders: bool = True) -> FolderListing:
    """Lists a folder, with subfolders such as in/ and out/. A missing one is empty."""
    listing = FolderListing(path=path, files=[], folders=[], broken=[])
    try:
        entries = [
            entry
            for entry in os.scandir(path)
            if entry.name[0] != "." and entry.name != "__MACOSX"
        ]
    except (FileNotFoundError, NotADirectoryError):
        return listing
    check_sample_count((len(entries) - _OTHER_FILES) // 2, path)
    for entry in entries:
        if files.is_file(entry):
            listing.files.append(entry.name)
        elif not os.path.isdir(entry):
            listing.broken.append(entry.name)
        elif not role_of_folder(entry.name):
            listing.folders.append(entry.name)
        elif with_role_folders:
            inner = list_folder(entry.path, with_role_folders=False)
            listing.files.extend(f"{entry.name}/{name}" for name in inner.files)
    listing.folders.sort(key=natural_order)
    return listing


def read_folder(path: str) -> FolderContents:
    """Pairs up a folder's text files, and says why any likely one is left out."""
    listing = list_folder(path)
    pairing = pair_up(listing.files)
    check_sample_count(len(pairing.pairs), path)
    candidates = [*pairing.strays, *pairing.unclear]
    for pair in pairing.pairs:
        candidates += [pair.input, *pair.answers]
    binaries = {name for name in candidates if _is_binary(f"{path}/{name}")}
    if binaries:
        pairing = pair_up(set(listing.files) - binaries)

    reasons = dict.fromkeys(pairing.strays, "no input goes with it")
    for name in pairing.unclear:
        reasons[name] = "its name does not say whether it is an input"
    for name in binaries:
        if not _is_program(f"{path}/{name}"):
            reasons[name] = "it is not text"
    for name in listing.broken:
        if _has_role(name):
            reasons[name] = "it is a broken link, or no ordinary file"
    left_out = [(name, reasons[name]) for name in sorted(reasons, key=natural_order)]
    return FolderContents(listing, pairing.pairs, pairing.conflicts, left_out)


def check_sample_count(samples: int, path: str) -> None:
    """Refuses a folder with too many samples."""
    if samples > MAX_CASES:
        raise UsageError(
            f"{shown_path(path)} holds more than the limit of {MAX_CASES:,} samples"
        )


def answer_path(contents: FolderContents, pair: SamplePair) -> str | None:
    """The path of a sample's answer. Files that compete for a role must be equal."""
    folder = contents.path
    for first, second, answer in contents.conflicts:
        if first == pair.input and not _are_equal(folder, first, second):
            raise _ambiguity(
                folder, f"{answer} could be the answer to {first} or to {second}"
            )
    if not pair.answers:
        return None
    answer, *others = pair.answers
    for other in others:
        if not _are_equal(folder, answer, other):
            raise _ambiguity(
                folder,
                f"{answer} and {other} could both be the answer to {pair.input}, "
                "and they differ",
            )
    return f"{folder}/{answer}"


def shown_path(path: str) -> str:
    """A path as a user would type it, on one line."""
    return one_line(files.display_path(path))


def shown_folder(path: str) -> str:
    """What a message calls a folder."""
    if path == os.getcwd():
        return "this folder"
    return shown_path(path).rstrip("/") + "/"


def shown_names(names: list[str]) -> str:
    """The first few of a list of names, so that it fits in a message."""
    first_few = names[:_NAMES_IN_A_MESSAGE]
    listed = ", ".join(clip(one_line(name), 60) for name in first_few)
    if len(names) > len(first_few):
        listed += f" and {len(names) - len(first_few)} more"
    return listed


def one_line(name: str) -> str:
    """A name with any control characters spelled out."""
    if is_one_line(name):
        return name
    return ascii(name)[1:-1]


def _ambiguity(folder: str, clash: str) -> UsageError:
    return UsageError(
        f"in {shown_folder(folder)}, {printable(clash)}; rename or remove one of them"
    )


def _are_equal(folder: str, first: str, second: str) -> bool:
    return filecmp.cmp(f"{folder}/{first}", f"{folder}/{second}", shallow=False)


def _has_role(file_name: str) -> bool:
    name = read_name(file_name)
    return name is not None and bool(name.role)


def _is_binary(path: str) -> bool:
    """Whether a file is no text, or is a script that can be run."""
    head = files.read(path, 512)
    if b"\0" in head and not head.startswith(_WIDE_TEXT_MARKS):
        return True
    return head.startswith(b"#!/") and _is_program(path)


def _is_program(path: str) -> bool:
    if os.access(path, os.X_OK):
        return True
    return files.read(path, 7).startswith((b"\x7fELF", b"!<arch>"))


# Names for one more sample.


class _NumberedPath(NamedTuple):
    """A path, split around the sample's number."""

    before: str
    digits: str
    after: str

    def with_digits(self, digits: str) -> str:
        return self.before + digits + self.after


def following_names(
    folder: str, taken: list[tuple[str, str | None]], solution: str
) -> tuple[str, str] | None:
    """The paths of the last numbered sample among `taken`, with the next free number.

    Returns None if there is no such style to follow.
    """
    for last_input, last_answer in reversed(taken):
        answer = last_answer or _likely_answer_path(last_input)
        numbered_input = _split_at_number(folder, last_input, solution)
        numbered_answer = _split_at_number(folder, answer, solution)
        if numbered_input and numbered_answer:
            return _with_next_number(numbered_input, numbered_answer)
    return None


def first_names(folder: str, solution: str) -> tuple[str, str]:
    """1.in and 1.out, or a-1.in and a-1.out where several problems share the folder."""
    stem = f"{folder}/{_problem_prefix(folder, solution)}"
    names = ((f"{stem}{number}.in", f"{stem}{number}.out") for number in count(1))
    return next(pair for pair in names if _would_pair(*pair))


def _with_next_number(
    last_input: _NumberedPath, last_answer: _NumberedPath
) -> tuple[str, str] | None:
    last = int(last_input.digits)
    for number in range(last + 1, last + _NUMBERS_TRIED):
        digits = str(number).zfill(len(last_input.digits))
        paths = (last_input.with_digits(digits), last_answer.with_digits(digits))
        if _would_pair(*paths):
            return paths
    return None


def _problem_prefix(folder: str, solution: str) -> str:
    """What a new sample's name starts with, if several problems share the folder."""
    own_names = problem_names(solution)
    listing = list_folder(folder)
    sample_starts = set()
    for pair in pair_up(listing.files).pairs:
        sample_starts.update(prefixes(pair.name))
    source_stems = {stem_of(source) for source in listing.sources}
    labels = [name for name in source_stems | sample_starts if is_label(name)]
    is_contest = len(labels) > 1 and any(map(is_label, own_names))
    is_shared = is_contest or not sample_starts.isdisjoint(source_stems)
    if not own_names or not is_shared:
        return ""
    in_use = [name for name in own_names if name in sample_starts]
    return f"{(in_use or own_names)[0]}-"


def _likely_answer_path(input_path: str) -> str:
    folder, name = os.path.split(input_path)
    parent, folder_name = os.path.split(folder)
    if role_of_folder(folder_name):
        return f"{parent}/{_in_to_out(folder_name)}/{_in_to_out(name)}"
    if _in_to_out(name) == name:
        return f"{input_path}.a"  # as Polygon has it
    return f"{folder}/{_in_to_out(name)}"


def _in_to_out(name: str) -> str:
    """Turns the words `in`, `inp` and `input` into `out` and `output`."""
    return re.sub(r"(?ai)(?<![a-z])in(?:p(?!ut))?(?=(puts?)?(?![a-z]))", "out", name)


def _split_at_number(folder: str, path: str, solution: str) -> _NumberedPath | None:
    """Finds the last number in the part of a path that lies below `folder`."""
    start = len(folder)
    # A number in the problem's own name, as in c2.in beside c2.cpp, is no sample's.
    name = os.path.basename(path)
    owners = [owner for owner in problem_names(solution) if owner in prefixes(name)]
    if owners:
        start = len(path) - len(name) + len(owners[0])
    match = re.fullmatch(r"(?s)(.*?)([0-9]+)([^0-9]*)", path[start:])
    if not match:
        return None
    return _NumberedPath(path[:start] + match[1], digits=match[2], after=match[3])


def _would_pair(input_path: str, answer: str) -> bool:
    """Whether both paths are free, and would go with each other and nothing else."""
    if os.path.lexists(input_path) or os.path.lexists(answer):
        return False
    folder = os.path.commonpath([input_path, answer])
    new_input = os.path.relpath(input_path, folder)
    new_answer = os.path.relpath(answer, folder)
    pairing = pair_up([*list_folder(folder).files, new_input, new_answer])
    if any(new_input in conflict for conflict in pairing.conflicts):
        return False
    return any(
        pair.input == new_input and pair.answers == (new_answer,)
        for pair in pairing.pairs
    )

"""Names for one more sample."""

import os
import re
from itertools import count

from harness.formats.loose.folder import list_folder
from harness.formats.loose.names import role_of_folder
from harness.formats.loose.owners import aliases, is_label, prefixes, stem_of
from harness.formats.loose.pairing import pair_up

_LAST_NUMBER = re.compile(r"(.*?)([0-9]+)([^0-9]*)", re.DOTALL)
_TRIES = 20


def following_names(folder: str, taken: list[tuple[str, str | None]], solution: str) -> tuple[str, str] | None:
    """The last numbered sample's paths, with the next number. None if there is no such style to follow."""
    for input_path, answer_path in reversed(taken):
        parts = [_around_number(folder, path, solution) for path in (input_path, answer_path or _answer_to(input_path))]
        if not (parts[0] and parts[1]):
            continue
        last = parts[0][1]
        for number in range(int(last) + 1, int(last) + _TRIES):
            new_input, new_answer = (f"{part[0]}{number:0{len(last)}}{part[2]}" for part in parts if part)
            if _would_pair(new_input, new_answer):
                return new_input, new_answer
        return None
    return None


def first_names(folder: str, solution: str) -> tuple[str, str]:
    """1.in and 1.out; where several problems share the folder, a-1.in and a-1.out."""
    listing, mine = list_folder(folder), aliases(solution)
    starts = {start for pair in pair_up(listing.files).pairs for start in prefixes(pair.name)}
    stems = set(map(stem_of, listing.sources))
    shared = starts & stems or (any(map(is_label, mine)) and sum(map(is_label, stems | starts)) > 1)
    owner = next((alias for alias in mine if alias in starts), mine[0]) if mine and shared else ""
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


def _around_number(folder: str, path: str, solution: str) -> tuple[str, str, str] | None:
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
    new_input, new_answer = (os.path.relpath(path, folder) for path in (input_path, answer_path))
    pairing = pair_up([*list_folder(folder).files, new_input, new_answer])
    paired = any(pair.input == new_input and pair.answers == (new_answer,) for pair in pairing.pairs)
    return paired and not any(new_input in clash for clash in pairing.rivals)

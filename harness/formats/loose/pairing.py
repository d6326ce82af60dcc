"""Pairs inputs with answers, by their names alone."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from harness.formats.loose.names import ANSWER, INPUT, Reading, natural, read_name, role_of_folder


class Pair(NamedTuple):
    """An input and every file that could be its answer."""

    name: str
    input: str
    answers: tuple[str, ...]


class Pairing(NamedTuple):
    pairs: list[Pair]
    strays: list[str]  # answers to no input
    rivals: list[tuple[str, str, str]]  # two inputs, and the one answer that fits both


def pair_up(paths: Iterable[str]) -> Pairing:
    """Takes the names in one folder, and those in its in/ and out/ as `in/NAME`."""
    readings = {path: reading for path in sorted(paths, key=natural) if (reading := _read_path(path))}
    inputs = [path for path, reading in readings.items() if reading.role != ANSWER]
    free = dict.fromkeys(path for path, reading in readings.items() if reading.role == ANSWER)
    answers: dict[str, list[str]] = {}
    rivals = []
    # The closest likeness goes first, so that big.in and big-input.in each keep their own answer.
    keys: tuple[Callable[[Reading], str | None], ...] = (_exact, _any_case, _loose)
    for key_of in keys:
        for role in (INPUT, ""):
            offered = defaultdict(list)
            for path in free:
                offered[key_of(readings[path])].append(path)
            offered.pop(None, None)
            takers: dict[str | None, str] = {}
            for path in inputs:
                key = key_of(readings[path])
                if readings[path].role != role or key not in offered or (path in answers and key in takers):
                    continue
                if key in takers:
                    rivals.append((takers[key], path, offered[key][0]))
                elif path not in answers or key_of is _any_case:
                    takers[key] = path
                    answers.setdefault(path, []).extend(offered[key])
            for key in takers:
                for path in offered[key]:
                    del free[path]
    chosen = [path for path in inputs if path in answers or _stands_alone(path, readings[path])]
    pairs = [Pair(_name(path, readings[path]), path, tuple(answers.get(path, ()))) for path in chosen]
    return Pairing(sorted(pairs, key=lambda pair: natural(pair.name)), list(free), rivals)


def _read_path(path: str) -> Reading | None:
    folder, _, name = path.rpartition("/")
    reading = read_name(name)
    if reading and folder:  # AtCoder's out/1.in is an answer
        return reading._replace(role=role_of_folder(folder))
    if reading and re.fullmatch(r"(?i)(output|expected|answer)f?\d*\.in", name):  # as editors' layouts name them
        return Reading(ANSWER, re.sub(r"\D", "", name))
    if reading and re.fullmatch(r"(?i)inputf\d*\.in", name):
        return Reading(INPUT, re.sub(r"\D", "", name))
    return reading


def _exact(reading: Reading) -> str | None:
    return reading.stem or None


def _any_case(reading: Reading) -> str | None:
    return reading.stem.lower() or None


def _loose(reading: Reading) -> str:
    return " ".join(re.findall(r"\d+|[^\W\d_]+", reading.rest.lower()))


def _stands_alone(path: str, reading: Reading) -> bool:
    """Whether a file is an input even with no answer. `01` is, and `notes.txt` and `sign-in.txt` are not."""
    if not reading.role:
        return bool(re.fullmatch(r"(?i)\d{1,3}|(sample|example|test)[-_.]?\d+(\.txt)?|\d{1,3}\.(dat|tst|txt)", path))
    return bool(reading.stem or len(reading.rest) < 2 or re.search(r"(?i)\d|/|input|sample|test|\.in", path))


def _name(path: str, reading: Reading) -> str:
    stem = reading.stem if re.search(r"[^\W\d_]", reading.rest) else ""
    return stem or reading.rest or path.rpartition("/")[2].partition(".")[0]

"""What a job may say, and the errors for anything else. Nothing here touches a file."""

import json
import os
import re
import select
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from harness import files
from harness.errors import UsageError, suggest
from harness.formats.case_text import plain_text
from harness.formats.loose.settings import MEMORY_RANGE_MB, TIME_RANGE_S
from harness.model.limits import MAX_CASES
from harness.model.task_types import CONVENTION_NAMES
from harness.text import clip, is_one_line

Id = str | int
_PROBLEM_KEYS = (
    "tests",
    "name",
    "time_limit",
    "memory_limit",
    "checker",
    "interactor",
    "convention",
    "tolerance",
)
_PROGRAM_KEYS = ("source", "language", "path")
_KINDS = {
    dict: "an object",
    list: "a list",
    str: "text",
    bool: "true or false",
    type(None): "null",
}


class JobProgram(NamedTuple):
    """A program: the path of a file, or else its text."""

    path: str = ""
    text: bytes = b""
    language: str = ""


class InlineCase(NamedTuple):
    name: str
    input: bytes
    answer: bytes


class InlineProblem(NamedTuple):
    """A problem that is written out in a job."""

    name: str
    cases: tuple[InlineCase, ...]
    time_s: float | None
    memory_mb: int | None
    checker: JobProgram | None
    interactor: JobProgram | None
    convention: str
    tolerance: float | None


class BatchRequest(NamedTuple):
    problem: str | InlineProblem
    solution: JobProgram


def id_of(given: object) -> Id:
    if isinstance(given, UsageError):
        raise given
    if not isinstance(given, Mapping):
        raise _unexpected("a job", "an object with id, problem and solution", given)
    if "id" not in given:
        raise UsageError("missing key 'id'")
    if isinstance(value := given["id"], bool) or not isinstance(value, str | int):
        raise _unexpected("id", "text or a whole number", value)
    return value


def job_of(given: object) -> BatchRequest:
    """Other keys are the user's own, unless they look like settings that would be lost without a word."""
    fields = _fields("a job", given, None, ("problem", "solution"))
    for owner, keys in (
        ("problem", set(_PROBLEM_KEYS) - {"name"}),
        ("solution", {"language"}),
    ):
        for key in sorted(keys & fields.keys()):
            raise UsageError(
                f"'{key}' has no effect here; it belongs inside the object of a {owner}"
            )
    problem = fields["problem"]
    return BatchRequest(
        problem=_problem(problem)
        if isinstance(problem, Mapping)
        else _path("problem", problem),
        solution=_code("solution", fields["solution"]),
    )


def _problem(given: object) -> InlineProblem:
    fields = _fields("problem", given, _PROBLEM_KEYS, ("tests",))
    checker, interactor = (
        _code(key, fields[key]) if key in fields else None
        for key in ("checker", "interactor")
    )
    if "tolerance" in fields and (checker or interactor):
        raise UsageError(
            "tolerance: it has no effect beside a checker or an interactor"
        )
    if convention := _text("convention", fields.get("convention", "")):
        if convention not in CONVENTION_NAMES:
            raise UsageError(f"convention: {suggest(convention, CONVENTION_NAMES)}")
        if not (checker or interactor):
            raise UsageError(
                "convention: it is that of a checker or an interactor; give one of them"
            )
    memory_mb = _number(fields, "memory_limit", *MEMORY_RANGE_MB)
    return InlineProblem(
        name=_name("problem's name", fields.get("name", "inline")),
        cases=_cases(fields["tests"], needs_answers=not (checker or interactor)),
        time_s=_number(fields, "time_limit", *TIME_RANGE_S),
        memory_mb=None if memory_mb is None else round(memory_mb),
        checker=checker,
        interactor=interactor,
        convention=convention,
        tolerance=_number(fields, "tolerance", 0, 1e18),
    )


def _cases(given: object, needs_answers: bool) -> tuple[InlineCase, ...]:
    if not isinstance(given, list | tuple):
        raise _unexpected("tests", "a list", given)
    if not 0 < len(given) <= MAX_CASES:
        raise UsageError(
            f"tests: expected 1 to {MAX_CASES:,} of them, found {len(given):,}"
        )
    cases: dict[str, InlineCase] = {}
    for number, each in enumerate(given, 1):
        where = f"test {number}"
        fields = _fields(
            where,
            each,
            ("input", "answer", "name"),
            ("input", "answer") if needs_answers else ("input",),
        )
        if (name := _name(f"{where}: name", fields.get("name", str(number)))) in cases:
            raise UsageError(
                f"{where}: an earlier test is called '{clip(name, 40)}' too"
            )
        cases[name] = InlineCase(
            name,
            *(
                _bytes(f"{where}: {key}", fields.get(key, ""))
                for key in ("input", "answer")
            ),
        )
    return tuple(cases.values())


def _code(where: str, given: object) -> JobProgram:
    if not isinstance(given, Mapping):
        return JobProgram(path=_path(where, given))
    fields = _fields(where, given, _PROGRAM_KEYS, ())
    language = _text(f"{where}: language", fields.get("language", ""))
    if ("path" in fields) == ("source" in fields):
        raise UsageError(f"{where}: give either 'source' or 'path'")
    if "path" in fields:
        return JobProgram(
            path=_path(f"{where}: path", fields["path"]), language=language
        )
    if not language:
        raise UsageError(f"{where}: missing key 'language', which source text needs")
    return JobProgram(
        text=_bytes(f"{where}: source", fields["source"]), language=language
    )


def _fields(
    where: str, given: object, known: Collection[str] | None, required: Collection[str]
) -> dict[str, object]:
    """A null is as good as no key, since that is how a table writes an empty cell."""
    if not isinstance(given, Mapping):
        raise _unexpected(where, "an object", given)
    fields = {str(key): value for key, value in given.items() if value is not None}
    for key in fields:
        if known is not None and key not in known:
            raise UsageError(
                f"{where}: unknown key '{clip(key, 40)}'; {suggest(key, known)}"
            )
    for key in required:
        if key not in fields:
            raise UsageError(f"{where}: missing key '{key}'")
    return fields


def _text(where: str, given: object) -> str:
    if not isinstance(given, str):
        raise _unexpected(where, "text", given)
    return given


def _name(where: str, given: object) -> str:
    if not (name := _text(where, given)) or not is_one_line(name):
        raise UsageError(f"{where}: expected a name on one line")
    return name


def _path(where: str, given: object) -> str:
    if not isinstance(given, str | os.PathLike):
        raise _unexpected(where, "text or an object", given)
    if not (path := os.fsdecode(given)) or not is_one_line(path):
        hint = '; source text goes in {"language": ..., "source": ...}' * (
            where != "problem"
        )
        raise UsageError(f"{where}: expected a path on one line{hint}")
    return path


def _bytes(where: str, given: object) -> bytes:
    try:
        return _text(where, given).encode("utf-8", "surrogateescape")
    except UnicodeError:
        raise UsageError(
            f"{where}: it holds half of a surrogate pair, which is no character"
        ) from None


def _number(
    fields: Mapping[str, object], key: str, lowest: float, highest: float
) -> float | None:
    if (value := fields.get(key)) is None:
        return None
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise _unexpected(key, "a number", value)
    if not lowest <= value <= highest:
        raise UsageError(
            f"{key}: must be from {lowest:,} to {highest:,}, not {clip(str(value), 40)}"
        )
    return value


def _unexpected(where: str, expected: str, given: object) -> UsageError:
    return UsageError(
        f"{where}: expected {expected}, found {_KINDS.get(type(given)) or clip(repr(given), 40)}"
    )


# Reads jobs from a file or a pipe, a line at a time.

MAX_LINE_MB = 256
# Three bytes of JSON can take sixty in memory. A job with the most tests allowed has about a million.
MAX_LINE_PARTS = 2_000_000
_PART = rb'(?s)"(?:[^"\\]++|\\.)*+"?|[,\[{]'


class JobFeed(Iterator[tuple[int, object]]):
    """Jobs as they were given, each with its number. A line that holds none is a UsageError."""

    def __init__(self, jobs: Iterable[object]) -> None:
        self._jobs = enumerate(jobs, 1)

    def __next__(self) -> tuple[int, object]:
        return next(self._jobs)

    def is_ready(self) -> bool:
        """False if the next job would have to be waited for."""
        return True


class LineFeed(JobFeed):
    def __init__(self, descriptor: int, name: str) -> None:
        self._poller = select.poll()
        self._poller.register(descriptor, select.POLLIN)
        self._chunks = _text_lines(descriptor, name)
        self._lines: deque[tuple[int, bytearray | None]] = deque()
        self._unfinished: bytearray | None = bytearray()  # None once it is too long
        self._count, self._ended = 0, False

    def __next__(self) -> tuple[int, object]:
        while not (self._lines or self._ended):
            self._read()
        if not self._lines:
            raise StopIteration
        number, line = self._lines.popleft()
        return number, _parsed(line)

    def is_ready(self) -> bool:
        while not (self._lines or self._ended) and self._poller.poll(0):
            self._read()
        return bool(self._lines or self._ended)

    def _read(self) -> None:
        chunk = next(self._chunks, None)
        self._ended = chunk is None
        *ends, start = (b"\n" if chunk is None else chunk).split(b"\n")
        for end in ends:
            self._extend(end)
            self._count += 1
            line, self._unfinished = self._unfinished, bytearray()
            if line is None or (line and not line.isspace()):
                self._lines.append((self._count, line))
        self._extend(start)

    def _extend(self, text: bytes) -> None:
        if (
            self._unfinished is not None
            and len(self._unfinished) + len(text) <= MAX_LINE_MB * files.MB
        ):
            self._unfinished += text
        else:
            self._unfinished = None


def _text_lines(descriptor: int, name: str) -> Iterator[bytes]:
    chunks = iter(partial(os.read, descriptor, files.CHUNK), b"")
    head = next(chunks, b"")
    encoding = json.detect_encoding(head)
    try:
        yield from plain_text(chain([head], chunks), encoding)
    except UnicodeError:
        raise UsageError(
            f"{name} starts as {encoding.upper()} text but is not; save it as UTF-8"
        ) from None


def _parsed(line: bytearray | None) -> object:
    if line is None:
        return UsageError(
            f"the line is longer than the limit of {MAX_LINE_MB} MB; name large tests by a path"
        )
    if _has_too_many_parts(line):
        return UsageError(
            f"the line has more than the limit of {MAX_LINE_PARTS:,} strings, commas and opening brackets; "
            f"a problem may have {MAX_CASES:,} tests"
        )
    try:
        return json.loads(line.decode())
    except MemoryError:
        return UsageError(
            "the line is too large for this machine's memory; name large tests by a path"
        )
    except UnicodeError:
        return UsageError("the line is not UTF-8; save the file as UTF-8")
    except json.JSONDecodeError as error:
        return UsageError(
            f"the line is not one JSON value: {error.msg.removesuffix(' at')} at column {error.colno}"
        )
    except (ValueError, RecursionError):
        return UsageError(
            "the line holds a number that is too long, or is nested too deeply"
        )


def _has_too_many_parts(line: bytearray) -> bool:
    """Counts without building anything, and stops at the limit."""
    if sum(map(line.count, b'",[{')) <= MAX_LINE_PARTS:
        return False
    beyond_the_limit = islice(re.finditer(_PART, line), MAX_LINE_PARTS, None)
    return next(beyond_the_limit, None) is not None

"""Reads jobs from a file or a pipe, a line at a time."""

import json
import os
import re
import select
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice

from harness import files
from harness.errors import UsageError
from harness.formats.casetext import plain_text
from harness.model.limits import MAX_CASES

MAX_LINE_MB = 256
# Three bytes of JSON can take sixty in memory. A job with the most tests allowed has about a million.
MAX_LINE_PARTS = 2_000_000
_PART = rb'(?s)"(?:[^"\\]++|\\.)*+"?|[,\[{]'


class Feed(Iterator[tuple[int, object]]):
    """Jobs as they were given, each with its number. A line that holds none is a UsageError."""

    def __init__(self, jobs: Iterable[object]) -> None:
        self._jobs = enumerate(jobs, 1)

    def __next__(self) -> tuple[int, object]:
        return next(self._jobs)

    def is_ready(self) -> bool:
        """False if the next job would have to be waited for."""
        return True


class LineFeed(Feed):
    def __init__(self, descriptor: int, name: str) -> None:
        self._poller = select.poll()
        self._poller.register(descriptor, select.POLLIN)
        self._chunks = _text(descriptor, name)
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
        if self._unfinished is not None and len(self._unfinished) + len(text) <= MAX_LINE_MB * files.MB:
            self._unfinished += text
        else:
            self._unfinished = None


def _text(descriptor: int, name: str) -> Iterator[bytes]:
    chunks = iter(partial(os.read, descriptor, files.CHUNK), b"")
    head = next(chunks, b"")
    encoding = json.detect_encoding(head)
    try:
        yield from plain_text(chain([head], chunks), encoding)
    except UnicodeError:
        raise UsageError(f"{name} starts as {encoding.upper()} text but is not; save it as UTF-8") from None


def _parsed(line: bytearray | None) -> object:
    if line is None:
        return UsageError(f"the line is longer than the limit of {MAX_LINE_MB} MB; name large tests by a path")
    if _has_too_many_parts(line):
        return UsageError(
            f"the line has more than the limit of {MAX_LINE_PARTS:,} strings, commas and opening brackets; "
            f"a problem may have {MAX_CASES:,} tests"
        )
    try:
        return json.loads(line.decode())
    except MemoryError:
        return UsageError("the line is too large for this machine's memory; name large tests by a path")
    except UnicodeError:
        return UsageError("the line is not UTF-8; save the file as UTF-8")
    except json.JSONDecodeError as error:
        return UsageError(f"the line is not one JSON value: {error.msg.removesuffix(' at')} at column {error.colno}")
    except (ValueError, RecursionError):
        return UsageError("the line holds a number that is too long, or is nested too deeply")


def _has_too_many_parts(line: bytearray) -> bool:
    """Counts without building anything, and stops at the limit."""
    if sum(map(line.count, b'",[{')) <= MAX_LINE_PARTS:
        return False
    beyond_the_limit = islice(re.finditer(_PART, line), MAX_LINE_PARTS, None)
    return next(beyond_the_limit, None) is not None

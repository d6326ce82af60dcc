"""Where jobs come from: an iterable, or the lines of a file or a pipe."""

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
from harness.formats.case_text import plain_text
from harness.model.limits import MAX_CASES
from harness.records import NamedTuple

MAX_LINE_MB = 256
# Three bytes of JSON can take sixty in memory. A job with the most tests allowed has
# about a million parts.
MAX_LINE_PARTS = 2_000_000
# A string, a comma or an opening bracket.
_PART = rb'(?s)"(?:[^"\\]++|\\.)*+"?|[,\[{]'


class RawJob(NamedTuple):
    """A job as it was given, before any check."""

    number: int  # of its line, from 1
    content: object  # a UsageError, for a line that holds no JSON value


class JobFeed:
    """The jobs of an iterable."""

    descriptors: tuple[int, ...] = ()  # one can be read when a job may have come

    def __init__(self, jobs: Iterable[object]) -> None:
        self._jobs = (RawJob(number, job) for number, job in enumerate(jobs, 1))

    def is_ready(self) -> bool:
        """Whether `next_job` would return without waiting for the jobs' writer."""
        return True

    def next_job(self) -> RawJob | None:
        """The next job, or None after the last."""
        return next(self._jobs, None)


class LineFeed(JobFeed):
    """The jobs of a file or a pipe, one on each line."""

    def __init__(self, descriptor: int, name: str) -> None:
        self.descriptors = (descriptor,)
        self._poller = select.poll()
        self._poller.register(descriptor, select.POLLIN)
        self._chunks = _utf8_chunks(descriptor, name)
        # In both, None stands for a line that is too long to be held.
        self._lines: deque[tuple[int, bytearray | None]] = deque()
        self._partial_line: bytearray | None = bytearray()
        self._line_count = 0
        self._has_ended = False

    def is_ready(self) -> bool:
        """Whether `next_job` would return without waiting for the jobs' writer."""
        while self._needs_input and self._poller.poll(0):
            self._read_chunk()
        return not self._needs_input

    def next_job(self) -> RawJob | None:
        """The next job, or None after the last."""
        while self._needs_input:
            self._read_chunk()
        if not self._lines:
            return None
        number, line = self._lines.popleft()
        return RawJob(number, _parse_line(line))

    @property
    def _needs_input(self) -> bool:
        return not self._lines and not self._has_ended

    def _read_chunk(self) -> None:
        chunk = next(self._chunks, None)
        if chunk is None:
            self._has_ended = True
            self._end_line()
            return
        *line_ends, line_start = chunk.split(b"\n")
        for line_end in line_ends:
            self._extend_line(line_end)
            self._end_line()
        self._extend_line(line_start)

    def _extend_line(self, text: bytes) -> None:
        if self._partial_line is None:
            return
        if len(self._partial_line) + len(text) > MAX_LINE_MB * files.MB:
            self._partial_line = None
        else:
            self._partial_line += text

    def _end_line(self) -> None:
        line = self._partial_line
        self._partial_line = bytearray()
        self._line_count += 1
        is_blank = line is not None and (not line or line.isspace())
        if not is_blank:
            self._lines.append((self._line_count, line))


def _utf8_chunks(descriptor: int, name: str) -> Iterator[bytes]:
    chunks = iter(partial(os.read, descriptor, files.CHUNK), b"")
    first_chunk = next(chunks, b"")
    encoding = json.detect_encoding(first_chunk)
    try:
        yield from plain_text(chain([first_chunk], chunks), encoding)
    except UnicodeError:
        raise UsageError(
            f"{name} starts as {encoding.upper()} text but is not; save it as UTF-8"
        ) from None


def _parse_line(line: bytearray | None) -> object:
    """The line's JSON value, or a UsageError."""
    if line is None:
        return UsageError(
            f"the line is longer than the limit of {MAX_LINE_MB} MB; "
            "name large tests by a path"
        )
    return parse_json(line, "the line")


def parse_json(text: bytes | bytearray, name: str) -> object:
    """The JSON value of a text, or a UsageError that calls the text by this name."""
    if _has_too_many_parts(text):
        return UsageError(
            f"{name} has more than the limit of {MAX_LINE_PARTS:,} strings, commas "
            f"and opening brackets; a problem may have {MAX_CASES:,} tests"
        )
    try:
        return json.loads(text.decode("utf-8-sig"))
    except MemoryError:
        return UsageError(
            f"{name} is too large for this machine's memory; name large tests by a path"
        )
    except UnicodeError:
        return UsageError(f"{name} is not UTF-8; save it as UTF-8")
    except json.JSONDecodeError as error:
        reason = error.msg.removesuffix(" at")
        return UsageError(
            f"{name} is not one JSON value: {reason} at column {error.colno}"
        )
    except (ValueError, RecursionError):
        return UsageError(
            f"{name} holds a number that is too long, or is nested too deeply"
        )


def _has_too_many_parts(line: bytes | bytearray) -> bool:
    """Counts the parts without building anything, and stops at the limit."""
    upper_bound = sum(map(line.count, b'",[{'))
    if upper_bound <= MAX_LINE_PARTS:
        return False
    beyond_the_limit = islice(re.finditer(_PART, line), MAX_LINE_PARTS, None)
    return next(beyond_the_limit, None) is not None

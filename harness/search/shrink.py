"""Shrinks a failing input for as long as it stays valid and earns the same verdict."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, islice, takewhile
from time import monotonic
from typing import NamedTuple, TypeVar

from harness import files
from harness.formats.case_text import tidy
from harness.judging.tools import run_tool
from harness.model.programs import Program
from harness.model.test_set import InlineData
from harness.model.verdict import Verdict
from harness.process.monitor.worker import Worker
from harness.process.spawn import Spawn
from harness.search.generator_calls import CallTemplate, draw_calls
from harness.search.inputs import Attempt, InputTester, inline
from harness.store.digests import digest

# Ways to make any text input smaller, knowing nothing of its format. The validator sorts out the rest.

Item = TypeVar("Item")
Rows = list[list[bytes]]

_COUNTS_TRIED = 4
_NUMBER = re.compile(rb"-?\d{1,100}")


def reductions(data: bytes) -> Iterator[bytes]:
    """Boldest first. Each is shorter than the input, or has a number nearer to zero."""
    lines = data.splitlines(keepends=True)
    rows = [line.split() for line in lines]
    for start, size in _spans(len(lines)):
        yield b"".join(_without(lines, start, size))
    for reduced in (_with_counts(rows), _fewer_tokens(rows), _smaller_tokens(rows)):
        for candidate in reduced:
            yield b"".join(b" ".join(row) + b"\n" for row in candidate)


def _spans(length: int) -> Iterator[tuple[int, int]]:
    """Halves, then quarters, and so on down to single items."""
    size = max(1, length // 2)
    while size:
        yield from (
            (start, min(size, length - start)) for start in range(0, length, size)
        )
        size //= 2


def _without(items: Sequence[Item], start: int, size: int) -> list[Item]:
    return [*items[:start], *items[start + size :]]


def _replaced(rows: Rows, y: int, x: int, token: bytes) -> Rows:
    return [*rows[:y], [*rows[y][:x], token, *rows[y][x + 1 :]], *rows[y + 1 :]]


def _with_counts(rows: Rows) -> Iterator[Rows]:
    """Takes an early number for a count, and lowers it while removing that many of what it may count."""
    places = [
        (y, x, int(t))
        for y, row in enumerate(rows[:50])
        if len(row) <= 4
        for x, t in enumerate(row)
        if t.isdigit() and len(t) < 10
    ]
    for y, x, total in places[:_COUNTS_TRIED]:
        below = rows[y + 1 :]
        wide = any(len(row) == total or len(b"".join(row)) == total for row in below)
        # The counted lines come straight after the count, or are the last ones.
        offsets = [
            offset
            for offset in dict.fromkeys((0, len(below) - total))
            if 0 <= offset <= len(below) - total
        ]
        for start, size in _spans(total) if wide or offsets else ():
            head = _replaced(rows[: y + 1], y, x, b"%d" % (total - size))
            narrowed = (
                [_narrowed(row, total, start, size) for row in below] if wide else []
            )
            if wide:
                yield head + narrowed
            for offset in offsets:
                yield from (
                    head + _without(body, offset + start, size)
                    for body in (below, narrowed)
                    if body
                )


def _narrowed(row: list[bytes], width: int, start: int, size: int) -> list[bytes]:
    if len(row) == width:
        return _without(row, start, size)
    return (
        [row[0][:start] + row[0][start + size :]]
        if len(row) == 1 and len(row[0]) == width
        else row
    )


def _fewer_tokens(rows: Rows) -> Iterator[Rows]:
    for y, row in enumerate(rows):
        for start, size in _spans(len(row)) if len(row) > 1 else ():
            yield [*rows[:y], _without(row, start, size), *rows[y + 1 :]]


def _smaller_tokens(rows: Rows) -> Iterator[Rows]:
    for y, row in enumerate(rows):
        for x, token in enumerate(row):
            if _NUMBER.fullmatch(token):
                smaller = [b"%d" % value for value in _towards_zero(int(token))]
            else:
                smaller = [
                    token[:start] + token[start + size :]
                    for start, size in _spans(min(len(token), 1000))
                ]
            yield from (_replaced(rows, y, x, new) for new in smaller if new)


def _towards_zero(value: int) -> list[int]:
    size = abs(value)
    sizes = [0, 1, *(size - (size >> shift) for shift in range(1, size.bit_length()))]
    return [new if value > 0 else -new for new in dict.fromkeys(sizes) if new < size]


_CALLS_WITHOUT_GAIN = 200
Steps = Callable[[bytes], Iterable[bytes]]


class _StepsJob(NamedTuple):
    spawn: Spawn
    data: bytes

    def run(self, worker: Worker) -> list[bytes]:
        path = f"{worker.folder}/to-shrink"
        files.write(path, self.data)
        return [
            text
            for text in run_tool(worker, "shrinker", self.spawn, path)
            .read()
            .split(b"\0")
            if text
        ]


class Shrinker:
    """`best` always holds a failing attempt, so that an interrupt loses nothing."""

    def __init__(
        self,
        tester: InputTester,
        failure: Attempt,
        own_steps: Program | None,
        seconds: float,
    ) -> None:
        self._tester, self._own_steps = tester, own_steps
        self._deadline = monotonic() + seconds
        self._tried = {digest([failure.data])}
        self.best = failure
        self.jury_fault: Attempt | None = None

    @property
    def out_of_time(self) -> bool:
        return monotonic() > self._deadline

    def run(self) -> None:
        evidence = self.best.result.evidence
        if evidence and evidence.explicit_input:
            self._improve([evidence.explicit_input.encode()])
        while (self._own_steps and self._exhaust(self._problem_steps)) or self._exhaust(
            reductions
        ):
            pass

    def run_by_calls(self, templates: list[CallTemplate], seed: int) -> None:
        """Without a validator, only the generator knows what an input may be. Small calls are drawn first."""
        for turn in count(1):
            calls = islice(draw_calls(templates, seed + turn), _CALLS_WITHOUT_GAIN)
            timely = takewhile(lambda _: not self.out_of_time, calls)
            self._tester.session.progress.status(
                f"trying smaller calls: {len(self.best.data)} bytes so far"
            )
            if (
                found := self._tester.first(
                    timely, self._fails_alike, len(self.best.data)
                )
            ) is None:
                return
            self.best = found[1]

    def _problem_steps(self, data: bytes) -> list[bytes]:
        assert self._own_steps
        return self._tester.session.executor.map(
            [_StepsJob(self._tester.tools.spawn(self._own_steps), data)]
        )[0]

    def _exhaust(self, steps: Steps) -> bool:
        """One sweep. After a success it goes on from the same place, since the bolder steps have just failed."""
        place, improved = 0, False
        while (
            not self.out_of_time
            and (index := self._improve(islice(steps(self.best.data), place, None)))
            is not None
        ):
            place, improved = place + index, True
        return improved

    def _improve(self, candidates: Iterable[bytes]) -> int | None:
        """The position of the first candidate that still fails."""
        sent: list[tuple[int, str]] = []

        def untried() -> Iterator[InlineData]:
            for position, candidate in enumerate(candidates):
                if self.out_of_time:
                    return
                candidate = tidy(candidate, "a shrunk input")
                if (mark := digest([candidate])) not in self._tried:
                    sent.append((position, mark))
                    self._tester.session.progress.status(
                        f"shrinking: {len(self.best.data)} bytes so far"
                    )
                    yield inline(candidate)

        found = self._tester.first(untried(), self._fails_alike)
        # Candidates that only ran early stay untried, so that --jobs does not change the path taken.
        self._tried.update(
            mark for _, mark in (sent[: found[0] + 1] if found else sent)
        )
        if found is None:
            return None
        self.best = found[1]
        return sent[found[0]][0]

    def _fails_alike(self, attempt: Attempt) -> bool:
        alike = (
            not (attempt.unusable or attempt.passed)
            and attempt.result.verdict is self.best.result.verdict
        )
        if (
            attempt.result.verdict is Verdict.JE
            and not alike
            and not attempt.unusable
            and self._tester.tools.validators
        ):
            self.jury_fault = self.jury_fault or attempt
        return alike

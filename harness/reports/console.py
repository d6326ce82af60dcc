"""Writes to the terminal. All text passes through `printable`, so only this file can emit an escape code."""

import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from time import monotonic
from typing import TextIO

from harness.judging.options import Progress
from harness.model.verdict import Verdict
from harness.text import clip, columns, printable

# Says what is going on whenever nothing else has been said for a while.


class Heartbeat:
    """It runs on a timer's signal. A thread would be a danger to every fork, and a fork inherits no timer."""

    def __init__(self, interval_s: float, say: Callable[[str], None]) -> None:
        self._interval_s, self._say = interval_s, say
        self._started = monotonic()
        self._activity = ""

    def during(self, activity: str) -> None:
        was_beating, self._activity = bool(self._activity), activity
        if not was_beating:
            signal.signal(signal.SIGALRM, self._beat)
            signal.setitimer(signal.ITIMER_REAL, self._interval_s, self._interval_s)

    def stop(self) -> None:
        if self._activity:
            self._activity = ""
            signal.setitimer(signal.ITIMER_REAL, 0)

    def _beat(self, *_: object) -> None:
        if self._activity:
            self._say(f"{self._activity} ({monotonic() - self._started:.0f} s)")


WIDTH = 80
_KEPT_WIDTH = 24
_REDRAW_S = 0.05
_LIVE_BEAT_S, _LOGGED_BEAT_S = 0.5, 1.5
_STDERR = 2  # a heartbeat may come in the middle of a write to sys.stderr, so it goes around that buffer
_CODES = {
    "bold": 1,
    "dim": 2,
    "red": 31,
    "green": 32,
    "yellow": 33,
    "magenta": 35,
    "cyan": 36,
}
_VERDICT_STYLES: dict[str, str] = {
    Verdict.AC: "green",
    Verdict.WA: "red",
    Verdict.RE: "red",
    Verdict.JE: "magenta",
}

Span = str | tuple[str, str]  # text, or text and style


def verdict_span(verdict: str) -> Span:
    return str(verdict), _VERDICT_STYLES.get(verdict, "yellow")


def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def _as_one_line(text: str, width: int) -> bytes:
    return clip(printable(" ".join(text.split("\n"))), width).encode(
        sys.stderr.encoding, "backslashreplace"
    )


def _log(text: str) -> None:
    with suppress(OSError):
        os.write(_STDERR, b"  " + _as_one_line(text, 2 * WIDTH) + b"\n")


def _parts(span: Span) -> tuple[str, str]:
    return (
        (printable(span), "")
        if isinstance(span, str)
        else (printable(span[0]), span[1])
    )


class Console(Progress):
    """Results go to standard output; progress and notes go to standard error."""

    def __init__(self) -> None:
        self.out = sys.stdout
        self._live = _is_terminal(sys.stderr)
        self._drawn_at: float | None = None
        self._heartbeat = (
            Heartbeat(_LIVE_BEAT_S, self._draw)
            if self._live
            else Heartbeat(_LOGGED_BEAT_S, _log)
        )

    def stage(self, text: str) -> None:
        self.clear()
        if not self._live:
            self.aside(text)
        self.status(text)

    def status(self, text: str) -> None:
        self._heartbeat.during(text)
        if self._live and (
            self._drawn_at is None or monotonic() - self._drawn_at > _REDRAW_S
        ):
            self._draw(text)

    def if_slow(self, text: str) -> None:
        self._heartbeat.during(text)

    def _draw(self, text: str) -> None:
        with suppress(OSError):
            width = os.get_terminal_size(_STDERR).columns or WIDTH
            os.write(_STDERR, b"\r\x1b[K" + _as_one_line(text, width - 1))
        self._drawn_at = monotonic()

    def note(self, text: str) -> None:
        self.aside(f"note: {text}")

    def aside(self, text: str) -> None:
        self._erase()
        self._write(sys.stderr, printable(text) + "\n")

    def clear(self) -> None:
        self._heartbeat.stop()
        self._erase()

    def _erase(self) -> None:
        if self._drawn_at is not None:
            self._drawn_at = None
            self._write(sys.stderr, "\r\x1b[K")

    def line(self, *spans: Span) -> None:
        self.clear()
        colour = _is_terminal(self.out) and not os.environ.get("NO_COLOR")
        parts = (
            f"\x1b[{_CODES[style]}m{text}\x1b[0m" if style and colour else text
            for text, style in map(_parts, spans)
        )
        self._write(self.out, "".join(parts).rstrip(" ") + "\n")

    def paragraph(self, text: str, indent: str = "", style: str = "") -> None:
        for row in printable(text).expandtabs(4).split("\n"):
            for line in (
                [indent + row] if len(indent + row) <= WIDTH else _wrapped(row, indent)
            ):
                self.line((line, style))

    def block(
        self, title: str, text: str, most: int = 12, width: int = WIDTH - 4
    ) -> bool:
        """Returns whether it left anything out."""
        rows = printable(text).expandtabs(4).split("\n") if text else []
        self.line("  ", (title + ":", "bold"), "" if rows else " (empty)")
        shown = [
            clip(row, width)
            for row in (rows if len(rows) <= most + 1 else [*rows[:most], "..."])
        ]
        for row in shown:
            self.line("    ", row)
        return shown != rows

    def table(
        self,
        header: Sequence[str],
        rows: Sequence[Sequence[Span]],
        right: Sequence[int] = (),
        keep_first: bool = False,
    ) -> None:
        """Columns that are empty throughout are left out, and the last, then the widest, give way until it fits.

        With `keep_first` the first column is never cut, and makes the table wider if it is very long.
        """
        cells = [
            [(title, "dim") for title in header],
            *([_parts(cell) for cell in row] for row in rows),
        ]
        shown = [i for i in range(len(header)) if any(row[i][0] for row in cells[1:])]
        widths = {i: max(columns(row[i][0]) for row in cells) for i in shown}
        yielding = shown[keep_first:]
        room = WIDTH + (max(0, widths[0] - _KEPT_WIDTH) if keep_first else 0)
        while sum(widths.values()) + 2 * len(shown) > room:
            widths[
                shown[-1]
                if widths[shown[-1]] > 12
                else max(yielding, key=widths.__getitem__)
            ] -= 1
        for row in cells:
            spans: list[Span] = []
            for i in shown:
                text = " ".join(row[i][0].split())
                if columns(text) > widths[i]:
                    text = (clip if i == shown[-1] else _clip_middle)(text, widths[i])
                padding = " " * (widths[i] - columns(text))
                spans += (
                    ["  ", padding, (text, row[i][1])]
                    if i in right
                    else ["  ", (text, row[i][1]), padding]
                )
            self.line(*spans)

    @staticmethod
    def _write(stream: TextIO, text: str) -> None:
        with writing_to(stream):
            stream.write(text)


@contextmanager
def writing_to(stream: TextIO) -> Iterator[None]:
    """Flushes a standard stream. One that fails is not tried again, not even at the exit."""
    try:
        yield
        stream.flush()
    except OSError as error:
        error.filename = os.path.realpath(f"/dev/fd/{stream.fileno()}")
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        # After `judge | head`, or with no way to show progress, the report files and the exit status still count.
        if not isinstance(error, BrokenPipeError) and stream is not sys.stderr:
            raise


def _clip_middle(text: str, width: int) -> str:
    """File names tend to differ at their ends."""
    return (
        text
        if len(text) <= width
        else text[: width // 3] + ".." + text[len(text) - (width - width // 3 - 2) :]
    )


def _wrapped(row: str, indent: str) -> list[str]:
    from textwrap import TextWrapper

    wrapper = TextWrapper(
        WIDTH, indent, indent + "  ", break_long_words=False, break_on_hyphens=False
    )
    return wrapper.wrap(row) or [""]

"""Writes lines, paragraphs, tables and progress to the terminal.

All text passes through `printable`, so only this file can emit an escape code.
"""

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

WIDTH = 80

StyledText = tuple[str, str]  # text, and a key of _STYLE_CODES or ""
Span = str | StyledText

_STYLE_CODES = {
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
_ERASE_LINE = "\r\x1b[K"
_REDRAW_S = 0.05
_TERMINAL_HEARTBEAT_S = 0.5
_LOG_HEARTBEAT_S = 1.5
# A heartbeat may come in the middle of a write to sys.stderr, so it goes around that
# buffer, straight to the descriptor.
_STDERR_FD = 2

_COLUMN_GAP = "  "
_MIN_LAST_COLUMN = 12
_UNCUT_FIRST_COLUMN = 24  # what it takes beyond this makes the table wider


def verdict_span(verdict: str) -> Span:
    """Returns a verdict in its colour."""
    return str(verdict), _VERDICT_STYLES.get(verdict, "yellow")


class Console(Progress):
    """The terminal. Results go to `out`; progress and notes go to standard error."""

    def __init__(self) -> None:
        self.out = sys.stdout
        self._has_status_line = _is_terminal(sys.stderr)
        self._status_drawn_at: float | None = None
        if self._has_status_line:
            self._heartbeat = _Heartbeat(_TERMINAL_HEARTBEAT_S, self._draw_status)
        else:
            self._heartbeat = _Heartbeat(_LOG_HEARTBEAT_S, _log_status)

    # Results

    def line(self, *spans: Span) -> None:
        """Prints one line, however long it is."""
        self.clear()
        use_colour = _is_terminal(self.out) and not os.environ.get("NO_COLOR")
        parts = []
        for text, style in map(_printable_span, spans):
            if style and use_colour:
                parts.append(f"\x1b[{_STYLE_CODES[style]}m{text}\x1b[0m")
            else:
                parts.append(text)
        _write(self.out, "".join(parts).rstrip(" ") + "\n")

    def paragraph(self, text: str, indent: str = "", style: str = "") -> None:
        """Prints text, and wraps the lines that are too long."""
        for line in _printable_lines(text):
            for wrapped in _wrap(line, indent):
                self.line((wrapped, style))

    def block(
        self, title: str, text: str, max_lines: int = 12, width: int = WIDTH - 4
    ) -> bool:
        """Prints the start of a text under a title. Returns whether it was cut."""
        heading = (f"{title}:", "bold")
        if not text:
            self.line("  ", heading, " (empty)")
            return False
        lines = _printable_lines(text)
        shown = [clip(line, width) for line in lines[: max_lines + 1]]
        if len(lines) > max_lines + 1:
            shown[max_lines] = "..."
        self.line("  ", heading)
        for line in shown:
            self.line("    ", line)
        return shown != lines

    def table(
        self,
        header: Sequence[str],
        rows: Sequence[Sequence[Span]],
        right: Sequence[int] = (),
        keep_first: bool = False,
    ) -> None:
        """Prints a table that fits the width, without the columns that are empty.

        `right` lists the columns that are aligned to the right. With `keep_first` the
        first column is never cut, and makes the table wider if it is very long.
        """
        titles = [(title, "dim") for title in header]
        body = [[_printable_span(cell) for cell in row] for row in rows]
        widths = _column_widths(titles, body, keep_first)
        last_column = max(widths, default=0)
        for row in (titles, *body):
            spans: list[Span] = []
            for column, width in widths.items():
                text, style = row[column]
                text = _fit_cell(text, width, is_last=column == last_column)
                padding = " " * (width - columns(text))
                if column in right:
                    spans += [_COLUMN_GAP, padding, (text, style)]
                else:
                    spans += [_COLUMN_GAP, (text, style), padding]
            self.line(*spans)

    # Progress and notes

    def stage(self, text: str) -> None:
        """Announces a new stage of the work. A log gets a line for it."""
        self.clear()
        if not self._has_status_line:
            self.print_to_stderr(text)
        self.status(text)

    def status(self, text: str) -> None:
        """Shows what is going on: at once on a terminal, and in a log if it lasts."""
        self._heartbeat.start(text)
        if not self._has_status_line:
            return
        drawn_at = self._status_drawn_at
        if drawn_at is None or monotonic() - drawn_at > _REDRAW_S:
            self._draw_status(text)

    def if_slow(self, text: str) -> None:
        """Shows what is going on, but only if it lasts."""
        self._heartbeat.start(text)

    def clear(self) -> None:
        """Ends the status."""
        self._heartbeat.stop()
        self._erase_status()

    def note(self, text: str) -> None:
        """Prints a note on standard error."""
        self.print_to_stderr(f"note: {text}")

    def print_to_stderr(self, text: str) -> None:
        """Prints a line on standard error."""
        self._erase_status()
        _write(sys.stderr, printable(text) + "\n")

    def _draw_status(self, text: str) -> None:
        with suppress(OSError):
            width = os.get_terminal_size(_STDERR_FD).columns or WIDTH
            os.write(_STDERR_FD, _ERASE_LINE.encode() + _status_bytes(text, width - 1))
        self._status_drawn_at = monotonic()

    def _erase_status(self) -> None:
        if self._status_drawn_at is not None:
            self._status_drawn_at = None
            _write(sys.stderr, _ERASE_LINE)


class _Heartbeat:
    """Repeats what is going on, for as long as nothing else is printed.

    It runs on a timer's signal: a thread would be a danger to every fork, while a fork
    inherits no timer.
    """

    def __init__(self, interval_s: float, show: Callable[[str], None]) -> None:
        self._interval_s = interval_s
        self._show = show
        self._started = monotonic()
        self._activity = ""

    def start(self, activity: str) -> None:
        was_running = bool(self._activity)
        self._activity = activity
        if not was_running:
            signal.signal(signal.SIGALRM, self._beat)
            signal.setitimer(signal.ITIMER_REAL, self._interval_s, self._interval_s)

    def stop(self) -> None:
        if self._activity:
            self._activity = ""
            signal.setitimer(signal.ITIMER_REAL, 0)

    def _beat(self, *_: object) -> None:
        if self._activity:
            self._show(f"{self._activity} ({monotonic() - self._started:.0f} s)")


@contextmanager
def writing_to(stream: TextIO) -> Iterator[None]:
    """Flushes a standard stream after the block.

    A stream that fails is not tried again, not even at the exit.
    """
    try:
        yield
        stream.flush()
    except OSError as error:
        error.filename = os.path.realpath(f"/dev/fd/{stream.fileno()}")
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        # After `judge | head`, or with no way to show progress, the report files and
        # the exit status still count.
        if not isinstance(error, BrokenPipeError) and stream is not sys.stderr:
            raise


def _write(stream: TextIO, text: str) -> None:
    with writing_to(stream):
        stream.write(text)


def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def _log_status(text: str) -> None:
    with suppress(OSError):
        os.write(_STDERR_FD, b"  " + _status_bytes(text, 2 * WIDTH) + b"\n")


def _status_bytes(text: str, width: int) -> bytes:
    line = clip(printable(text.replace("\n", " ")), width)
    return line.encode(sys.stderr.encoding, "backslashreplace")


def _printable_span(span: Span) -> StyledText:
    if isinstance(span, str):
        return printable(span), ""
    text, style = span
    return printable(text), style


def _printable_lines(text: str) -> list[str]:
    return printable(text).expandtabs(4).split("\n")


def _wrap(line: str, indent: str) -> list[str]:
    if len(indent + line) <= WIDTH:
        return [indent + line]

    import textwrap  # noqa: PLC0415  # slow to import, and most runs wrap nothing

    wrapped = textwrap.wrap(
        line,
        WIDTH,
        initial_indent=indent,
        subsequent_indent=indent + "  ",
        break_long_words=False,
        break_on_hyphens=False,
    )
    return wrapped or [""]


def _column_widths(
    titles: list[StyledText], body: list[list[StyledText]], keep_first: bool
) -> dict[int, int]:
    """Returns the width of each column that is not empty, by its index.

    The last column gives way first, and then the widest, until the table fits.
    """
    widths = {}
    for column, (title, _) in enumerate(titles):
        texts = [row[column][0] for row in body]
        if any(texts):
            widths[column] = max(map(columns, [title, *texts]))

    room = WIDTH - len(_COLUMN_GAP) * len(widths)
    may_shrink = list(widths)
    if keep_first:
        room += max(0, widths[0] - _UNCUT_FIRST_COLUMN)
        may_shrink.remove(0)
    while sum(widths.values()) > room:
        column = max(widths)
        if widths[column] <= _MIN_LAST_COLUMN:
            column = max(may_shrink, key=lambda index: widths[index])
        widths[column] -= 1
    return widths


def _fit_cell(text: str, width: int, is_last: bool) -> str:
    text = " ".join(text.split())
    if len(text) <= width or columns(text) <= width:
        return text
    if is_last:
        return clip(text, width)
    # The middle goes, since file names tend to differ at their ends.
    head = width // 3
    tail = width - head - 2
    return f"{text[:head]}..{text[len(text) - tail :]}"

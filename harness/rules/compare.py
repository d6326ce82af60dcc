"""The built-in comparison of tokens, with the flags of the Kattis default validator, in bounded memory.

The flag `white_diff` makes it the comparison of CMS: line ends are tokens too, but for those at the very end.
"""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, compress, count, islice
from operator import ne
from typing import NamedTuple

from harness.errors import suggest
from harness.model.results import Difference, Ruling
from harness.model.verdict import Verdict
from harness.text import quote

Stream = Callable[[], Iterable[bytes]]

# Longer tokens are compared in pieces. This must exceed the size of a chunk.
_LONGEST_TOKEN = 1 << 20
_DECIMAL = b"0123456789+-.eE"
# More than binary arithmetic can be out by: in proportion, and near zero.
_ROUNDING, _UNDERFLOW = 1e-15, 1e-300
_FLOAT_DIGITS = 17
# Two tokens that start with more equal bytes than this are shown from just before they part.
_LONGEST_SHARED_START = 30
_SWITCHES = ("case_sensitive", "space_change_sensitive", "white_diff")
_LINE_END = b"\n"
_TOLERANCES = {
    "float_tolerance": ("absolute", "relative"),
    "float_absolute_tolerance": ("absolute",),
    "float_relative_tolerance": ("relative",),
}


class CompareOptions(NamedTuple):
    case_sensitive: bool = False
    space_change_sensitive: bool = False
    absolute: float | None = None
    relative: float | None = None
    by_lines: bool = False


def parse_flags(flags: Iterable[str]) -> CompareOptions:
    """Raises ValueError with a message for the user."""
    switches: set[str] = set()
    tolerances: dict[str, float] = {}
    words = iter(flags)
    for word in words:
        if word in _SWITCHES:
            switches.add(word)
        elif word in _TOLERANCES:
            value = to_float(next(words, "").encode())
            if value is None or value < 0:
                raise ValueError(f"{word} needs a number that is not negative")
            tolerances.update(dict.fromkeys(_TOLERANCES[word], value))
        else:
            raise ValueError(
                f"unknown comparison flag '{word}'; {suggest(word, (*_SWITCHES, *_TOLERANCES))}"
            )
    case, space, white_diff = (switch in switches for switch in _SWITCHES)
    return CompareOptions(
        case_sensitive=case or white_diff,
        space_change_sensitive=space,
        absolute=tolerances.get("absolute"),
        relative=tolerances.get("relative"),
        by_lines=white_diff and not space,
    )


def to_float(token: bytes) -> float | None:
    """A finite number in decimal notation; never NaN, infinity, hexadecimal or digits with underscores."""
    try:
        value = float(token)
    except ValueError:
        return None
    return value if math.isfinite(value) and not token.strip(_DECIMAL) else None


def compare(output: Stream, answer: Stream, options: CompareOptions) -> Ruling:
    if _same_bytes(output(), answer()):
        return Ruling(Verdict.AC)
    got, wanted = _Tokens(output(), options), _Tokens(answer(), options)
    while size := min(got.available(), wanted.available()):
        ours, theirs = got.peek(size), wanted.peek(size)
        if ours != theirs:
            for index in compress(count(), map(ne, ours, theirs)):
                if not _close(ours[index], theirs[index], options):
                    return _mismatch(got, wanted, index, options)
        got.position += size
        wanted.position += size
    if options.by_lines:
        got.skip_line_ends()
        wanted.skip_line_ends()
    if wanted.available():
        missing = wanted.locate(0)
        message = f"the output ended where {quote(missing.text)} was expected, on line {missing.line}"
        return Ruling(
            Verdict.WA,
            message,
            difference=Difference(output=got.end_of_text, answer=missing.offset),
        )
    if got.available():
        extra = got.locate(0)
        message = f"line {extra.line}: expected the end of the output, got {quote(extra.text)}"
        return Ruling(
            Verdict.WA,
            message,
            difference=Difference(output=extra.offset, answer=wanted.end_of_text),
        )
    return Ruling(Verdict.AC)


def _same_bytes(first: Iterable[bytes], second: Iterable[bytes]) -> bool:
    others, pending = iter(second), b""
    for chunk in first:
        while len(pending) < len(chunk) and (more := next(others, None)) is not None:
            pending += more
        if not pending.startswith(chunk):
            return False
        pending = pending[len(chunk) :]
    return not pending and not any(others)


def _close(got: bytes, wanted: bytes, options: CompareOptions) -> bool:
    """Binary arithmetic decides, except where its own rounding could tip the balance."""
    absolute, relative = options.absolute, options.relative
    if absolute is None and relative is None:
        return False
    value, target = to_float(got), to_float(wanted)
    if value is None or target is None:
        return False
    error, size = abs(value - target), abs(target)
    at_most = error + (size + error) * _ROUNDING + _UNDERFLOW
    if (
        at_most < (absolute or 0.0)
        or at_most < (relative or 0.0) * size
        or value == target
    ):
        return True
    # The first token that is not close ends the comparison, so it can afford to be slow.
    return _exactly_close(got, wanted, options)


def _exactly_close(got: bytes, wanted: bytes, options: CompareOptions) -> bool:
    import decimal

    # Only the difference can need more digits than these, and rounding it up cannot carry it past the bound.
    exact = decimal.Context(
        len(got) + len(wanted) + _FLOAT_DIGITS, decimal.ROUND_UP, traps=[]
    )
    texts = (
        got.decode(),
        wanted.decode(),
        repr(options.absolute or 0),
        repr(options.relative or 0),
    )
    value, target, absolute, relative = map(exact.create_decimal, texts)
    return exact.abs(exact.subtract(value, target)) <= max(
        absolute, exact.multiply(relative, exact.abs(target))
    )


def _how_far(got: bytes, wanted: bytes, options: CompareOptions) -> str:
    """For two numbers that are not close. The figures are rounded up, so that none seems to be within its bound."""
    if (
        not (options.absolute or options.relative)
        or to_float(got) is None
        or to_float(wanted) is None
    ):
        return ""
    import decimal

    exact = decimal.Context(len(got) + len(wanted), decimal.ROUND_UP, traps=[])
    short = decimal.Context(3, decimal.ROUND_UP, traps=[])
    value, target = (exact.create_decimal(token.decode()) for token in (got, wanted))
    error = exact.abs(exact.subtract(value, target))
    difference = f"{float(short.plus(error)):g}"
    if options.relative is not None and target:
        difference += f" (relative {float(short.divide(error, exact.abs(target))):g})"
    bounds = (("absolute", options.absolute), ("relative", options.relative))
    tolerance = " or ".join(
        f"{bound:g} {kind}" for kind, bound in bounds if bound is not None
    )
    return f"; the difference is {difference}, and the tolerance {tolerance}"


def _mismatch(
    got: "_Tokens", wanted: "_Tokens", index: int, options: CompareOptions
) -> Ruling:
    ours, line, output_offset = got.locate(index)
    theirs, _, answer_offset = wanted.locate(index)
    difference = Difference(output=output_offset, answer=answer_offset)
    if options.by_lines and _LINE_END in (ours, theirs):
        found, expected = (
            "the end of the line" if token == _LINE_END else quote(token)
            for token in (ours, theirs)
        )
        return Ruling(
            Verdict.WA,
            f"line {line}: expected {expected}, got {found}",
            difference=difference,
        )
    note = _how_far(ours, theirs, options)
    shared = next(compress(count(), map(ne, ours, theirs)), min(len(ours), len(theirs)))
    if shared > _LONGEST_SHARED_START:
        difference = Difference(
            output=output_offset + shared, answer=answer_offset + shared
        )
        ours, theirs = (b"..." + token[shared - 10 :] for token in (ours, theirs))
    note = note or (" (letter case counts)" if ours.lower() == theirs.lower() else "")
    return Ruling(
        Verdict.WA,
        f"line {line}: expected {quote(theirs)}, got {quote(ours)}{note}",
        difference=difference,
    )


class _Token(NamedTuple):
    text: bytes
    line: int
    offset: int  # in bytes, from the start of the stream


class _Tokens:
    """Splits a stream a block at a time. If white space counts, its runs are tokens too."""

    def __init__(self, chunks: Iterable[bytes], options: CompareOptions) -> None:
        self._options = options
        space = (
            rb"\s+|"
            if options.space_change_sensitive
            else rb"\n|"
            if options.by_lines
            else b""
        )
        self._pattern = re.compile(space + rb"\S+")
        self._blocks = self._split(chunks)
        self._text = b""
        self._tokens: list[bytes] = []
        self._line = 1
        self._offset = 0  # of the current block
        self.position = 0
        self.end_of_text = (
            0  # the offset after the last byte read so far that is not white space
        )

    def available(self) -> int:
        while self.position == len(self._tokens):
            if (block := next(self._blocks, None)) is None:
                return 0
            self._line += self._text.count(b"\n")
            self._offset += len(self._text)
            (self._text, self._tokens), self.position = block, 0
            if length := len(self._text.rstrip()):
                self.end_of_text = self._offset + length
        return len(self._tokens) - self.position

    def skip_line_ends(self) -> None:
        while size := self.available():
            self.position += next(
                compress(count(), map(_LINE_END.__ne__, self.peek(size))), size
            )
            if self.position < len(self._tokens):
                return

    def peek(self, size: int) -> list[bytes]:
        return self._tokens[self.position : self.position + size]

    def locate(self, ahead: int) -> _Token:
        match = next(
            islice(self._pattern.finditer(self._text), self.position + ahead, None)
        )
        line = self._line + self._text.count(b"\n", 0, match.start())
        return _Token(
            text=match.group(), line=line, offset=self._offset + match.start()
        )

    def _split(self, chunks: Iterable[bytes]) -> Iterator[tuple[bytes, list[bytes]]]:
        with_space = self._options.space_change_sensitive
        text = b""
        for chunk in chain(chunks, [None]):
            text += chunk or b""
            folded = text if self._options.case_sensitive else text.lower()
            tokens = (
                self._pattern.findall(folded)
                if with_space or self._options.by_lines
                else folded.split()
            )
            while tokens and len(tokens[0]) > _LONGEST_TOKEN:
                # No real token mixes white space with other bytes, so the mark cannot be forged.
                yield text[:_LONGEST_TOKEN], [tokens[0][:_LONGEST_TOKEN] + b" +"]
                text, tokens[0] = text[_LONGEST_TOKEN:], tokens[0][_LONGEST_TOKEN:]
            unfinished = (
                chunk is not None and tokens and (with_space or not text[-1:].isspace())
            )
            cut = len(text) - len(tokens.pop()) if unfinished else len(text)
            yield text[:cut], tokens
            text = text[cut:]

"""The built-in checker, which compares tokens in bounded memory.

It takes the flags of the Kattis default validator. The flag `white_diff` makes it the
comparison of CMS, in which line ends are tokens too, but for those at the very end.

An output may be large, so tokens are split and compared a block at a time, and numbers
that are plainly close are accepted a block at a time. The rest are compared singly.
"""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, compress, count, islice
from operator import ne, sub

from harness import files
from harness.errors import suggest
from harness.model.results import Difference, Ruling
from harness.model.verdict import Verdict
from harness.records import NamedTuple
from harness.text import quote

Stream = Callable[[], Iterable[bytes]]  # each call reads the text anew, in chunks

_SWITCHES = ("case_sensitive", "space_change_sensitive", "white_diff")
_TOLERANCE_KINDS = {
    "float_tolerance": ("absolute", "relative"),
    "float_absolute_tolerance": ("absolute",),
    "float_relative_tolerance": ("relative",),
}
_LINE_END = b"\n"
# Longer tokens are compared in pieces. This must exceed the size of a chunk.
_MAX_TOKEN_BYTES = 1 << 20

_DECIMAL_CHARACTERS = b"0123456789+-.eE"
_WHITE_SPACE = b" \t\n\r\v\f"
_MIN_BYTES_FOR_JSON = files.CHUNK  # less does not repay the import of the parser
# More than binary arithmetic can be out by: in proportion, and near zero.
_RELATIVE_FLOAT_ERROR = 1e-15
_ABSOLUTE_FLOAT_ERROR = 1e-300
_SUM_ERROR = 1e-9  # the same in proportion, for a sum over a block
_FLOAT_DIGITS = 17
_TOKENS_PER_BATCH = 2048  # so that they and their numbers stay in the CPU's cache
_PROBE_STRIDE = 97

# Two tokens with a longer common start are shown from just before they part.
_MAX_COMMON_START_SHOWN = 30
_CONTEXT_BYTES = 10


class CompareOptions(NamedTuple):
    """How strict a comparison is."""

    case_sensitive: bool = False
    space_change_sensitive: bool = False
    absolute: float | None = None  # the tolerances for numbers; meeting one is enough
    relative: float | None = None
    by_lines: bool = False  # line ends are tokens


def parse_flags(flags: Iterable[str]) -> CompareOptions:
    """Reads a comparison's flags. Raises ValueError with a message for the user."""
    switches: set[str] = set()
    tolerances: dict[str, float] = {}
    remaining = iter(flags)
    for flag in remaining:
        if flag in _SWITCHES:
            switches.add(flag)
        elif flag in _TOLERANCE_KINDS:
            value = to_float(next(remaining, "").encode())
            if value is None or value < 0:
                raise ValueError(f"{flag} needs a number that is not negative")
            for kind in _TOLERANCE_KINDS[flag]:
                tolerances[kind] = value
        else:
            hint = suggest(flag, (*_SWITCHES, *_TOLERANCE_KINDS))
            raise ValueError(f"unknown comparison flag '{flag}'; {hint}")
    white_diff = "white_diff" in switches
    space_change_sensitive = "space_change_sensitive" in switches
    return CompareOptions(
        case_sensitive="case_sensitive" in switches or white_diff,
        space_change_sensitive=space_change_sensitive,
        absolute=tolerances.get("absolute"),
        relative=tolerances.get("relative"),
        by_lines=white_diff and not space_change_sensitive,
    )


def compare(output: Stream, answer: Stream, options: CompareOptions) -> Ruling:
    """Returns AC if an output matches the answer, or else WA and where they differ."""
    if _have_same_bytes(output(), answer()):
        return Ruling(Verdict.AC)
    if _are_close_lists_of_numbers(output, answer, options):
        return Ruling(Verdict.AC)
    got = _TokenReader(output, options)
    expected = _TokenReader(answer, options)
    while size := min(got.available(), expected.available(), _TOKENS_PER_BATCH):
        got_tokens = got.peek(size)
        expected_tokens = expected.peek(size)
        if got_tokens != expected_tokens:
            # `float` takes 1_0 for a number.
            in_bulk = not (got.has_underscore or expected.has_underscore)
            index = _first_mismatch(got_tokens, expected_tokens, options, in_bulk)
            if index is not None:
                return _mismatch(got.locate(index), expected.locate(index), options)
        got.position += size
        expected.position += size
    if options.by_lines:
        got.skip_line_ends()
        expected.skip_line_ends()
    return _compare_ends(got, expected)


def to_float(token: bytes) -> float | None:
    """Reads a finite number in decimal notation, or returns None.

    NaN, infinity, hexadecimal and digits with underscores are no numbers.
    """
    try:
        value = float(token)
    except ValueError:
        return None
    if math.isfinite(value) and not token.strip(_DECIMAL_CHARACTERS):
        return value
    return None


class _Token(NamedTuple):
    """A token as it was written, and where."""

    text: bytes
    line: int
    offset: int  # in bytes, from the start of the stream


class _TokenReader:
    """Splits a stream into tokens, a block at a time.

    If white space counts, each run of it is a token too.
    """

    def __init__(self, stream: Stream, options: CompareOptions) -> None:
        self._stream = stream
        self._options = options
        if options.space_change_sensitive:
            self._pattern = re.compile(rb"\s+|\S+")
        elif options.by_lines:
            self._pattern = re.compile(rb"\n|\S+")
        else:
            self._pattern = re.compile(rb"\S+")
        self._blocks = self._split_into_blocks(stream())
        # The current block: its text, its tokens, and where it starts.
        self._text = b""
        self._tokens: list[bytes] = []
        self._offset = 0
        self.position = 0  # of the next token in the block
        self.has_underscore = False  # anywhere in the block
        # The offset after the last byte read so far that is not white space.
        self.end_of_text = 0

    def available(self) -> int:
        """Returns how many tokens `peek` can give. Zero means the end of the stream."""
        while self.position == len(self._tokens):
            block = next(self._blocks, None)
            if block is None:
                return 0
            self._offset += len(self._text)
            self._text, self._tokens = block
            self.position = 0
            self.has_underscore = b"_" in self._text
            length = len(self._text.rstrip())
            if length:
                self.end_of_text = self._offset + length
        return len(self._tokens) - self.position

    def peek(self, size: int) -> list[bytes]:
        """Returns the next tokens, in lower case unless case counts."""
        return self._tokens[self.position : self.position + size]

    def locate(self, ahead: int) -> _Token:
        """Finds one of the tokens from `peek` in the text."""
        matches = self._pattern.finditer(self._text)
        match = next(islice(matches, self.position + ahead, None))
        offset = self._offset + match.start()
        return _Token(match.group(), self._line_at(offset), offset)

    def skip_line_ends(self) -> None:
        """Moves on to the next token that is not a line end."""
        while size := self.available():
            line_ends = [_LINE_END] * size
            self.position += next(_differing_indices(self.peek(size), line_ends), size)
            if self.position < len(self._tokens):
                return

    def _line_at(self, offset: int) -> int:
        """Reads the text again, so that only a wrong output pays for counting lines."""
        line = 1
        for chunk in self._stream():
            line += chunk.count(b"\n", 0, offset)
            offset -= len(chunk)
            if offset <= 0:
                break
        return line

    def _split_into_blocks(
        self, chunks: Iterable[bytes]
    ) -> Iterator[tuple[bytes, list[bytes]]]:
        """Yields pieces of the text that end between tokens, each with its tokens."""
        text = b""
        for chunk in chain(chunks, [None]):
            text += chunk or b""
            tokens = self._tokenize(text)
            while tokens and len(tokens[0]) > _MAX_TOKEN_BYTES:
                # The piece is marked as unfinished. No real token mixes white space
                # with other bytes, so the mark cannot be forged.
                yield text[:_MAX_TOKEN_BYTES], [tokens[0][:_MAX_TOKEN_BYTES] + b" +"]
                text = text[_MAX_TOKEN_BYTES:]
                tokens[0] = tokens[0][_MAX_TOKEN_BYTES:]
            end = len(text)
            if chunk is not None and tokens and self._may_end_within_token(text):
                end -= len(tokens.pop())  # the next chunk may have the rest of it
            yield text[:end], tokens
            text = text[end:]

    def _tokenize(self, text: bytes) -> list[bytes]:
        if not self._options.case_sensitive:
            text = text.lower()
        if self._options.space_change_sensitive or self._options.by_lines:
            return self._pattern.findall(text)
        return text.split()

    def _may_end_within_token(self, text: bytes) -> bool:
        return self._options.space_change_sensitive or not text[-1:].isspace()


def _have_same_bytes(first: Iterable[bytes], second: Iterable[bytes]) -> bool:
    """Compares two texts whose chunks may have different lengths."""
    second_chunks = iter(second)
    pending = b""
    for chunk in first:
        while len(pending) < len(chunk):
            more = next(second_chunks, None)
            if more is None:
                return False
            pending += more
        if not pending.startswith(chunk):
            return False
        pending = pending[len(chunk) :]
    return not pending and not any(second_chunks)


def _differing_indices(
    first: Iterable[object], second: Iterable[object]
) -> Iterator[int]:
    """Yields each index at which two sequences differ, with no loop in Python."""
    return compress(count(), map(ne, first, second))


def _first_mismatch(
    got: list[bytes], expected: list[bytes], options: CompareOptions, in_bulk: bool
) -> int | None:
    """Returns the index of the first token that is neither equal nor close, if any."""
    indices: Iterable[int] = _differing_indices(got, expected)
    if in_bulk and (options.absolute or options.relative):
        # Where most tokens differ, it costs more to pick those out than to read all.
        probes = list(map(ne, got[::_PROBE_STRIDE], expected[::_PROBE_STRIDE]))
        mostly_differ = sum(probes) > 0.75 * len(probes)
        if mostly_differ and _are_close_in_bulk(got, expected, options):
            return None
        indices = list(indices)
        got_numbers = map(got.__getitem__, indices)
        expected_numbers = map(expected.__getitem__, indices)
        if _are_close_in_bulk(got_numbers, expected_numbers, options):
            return None
    for index in indices:
        if not _are_close(got[index], expected[index], options):
            return index
    return None


def _are_close_lists_of_numbers(
    output: Stream, answer: Stream, options: CompareOptions
) -> bool:
    """Tells whether two long texts are only numbers, and all plainly close.

    False decides nothing. Most of the time goes into reading the numbers, which orjson
    does three times as fast as `float`.
    """
    if not (options.absolute or options.relative):
        return False
    if options.space_change_sensitive or options.by_lines:
        return False
    if len(next(iter(answer()), b"")) < _MIN_BYTES_FOR_JSON:
        return False
    expected = _lists_of_numbers(answer())
    targets: list[float] = []
    try:
        for values in _lists_of_numbers(output()):
            while len(targets) < len(values):
                targets += next(expected)
            if not _are_plainly_close(values, targets[: len(values)], options):
                return False
            del targets[: len(values)]
        return not targets and not any(expected)
    except ImportError:  # under another judge
        return False
    except (ValueError, OverflowError, StopIteration):
        return False


def _lists_of_numbers(chunks: Iterable[bytes]) -> Iterator[list[float]]:
    """Reads a text as JSON numbers. Raises ValueError if it holds anything else."""
    import orjson  # noqa: PLC0415

    # White space becomes a comma, and any other byte of no number an error.
    table = bytearray(b"!" * 256)
    for byte in _DECIMAL_CHARACTERS:
        table[byte] = byte
    for byte in _WHITE_SPACE:
        table[byte] = ord(",")

    unfinished = b""
    for chunk in chain(chunks, [b" "]):
        text, _, unfinished = (unfinished + chunk.translate(table)).rpartition(b",")
        if len(unfinished) > _MAX_TOKEN_BYTES // 2:
            raise ValueError("a token is too long")
        try:
            numbers = orjson.loads(b"[%b]" % text.strip(b","))
        except ValueError:
            numbers = orjson.loads(b"[%b]" % b",".join(filter(None, text.split(b","))))
        if numbers:
            yield numbers


def _are_close_in_bulk(
    got: Iterable[bytes], expected: Iterable[bytes], options: CompareOptions
) -> bool:
    """Tells whether all tokens are numbers and plainly close. False decides nothing."""
    try:
        values = tuple(map(float, got))
        targets = tuple(map(float, expected))
    except ValueError:
        return False
    return _are_plainly_close(values, targets, options)


def _are_plainly_close(
    values: Sequence[float], targets: Sequence[float], options: CompareOptions
) -> bool:
    """Tries three bounds on the errors, cheapest first."""
    # No single error exceeds the distance, and no single size the norm.
    distance = math.dist(values, targets) * (1 + _SUM_ERROR)
    norm = math.hypot(*targets) * (1 + _SUM_ERROR)
    if not math.isfinite(distance + norm):
        return False
    least_size = min(targets)
    if least_size < 0:
        least_size = min(map(abs, targets))
    if _is_plainly_within(distance, least_size, norm, options):
        return True

    errors = list(map(abs, map(sub, values, targets)))
    if _is_plainly_within(max(errors), least_size, norm, options):
        return True

    # Large numbers may need the relative tolerance, and small ones the absolute.
    relative = options.relative or 0
    relative -= relative * _SUM_ERROR + _RELATIVE_FLOAT_ERROR
    is_left = [
        error + _ABSOLUTE_FLOAT_ERROR >= relative * abs(target)
        for error, target in zip(errors, targets)  # noqa: B905 (exports run on 3.9)
    ]
    if not any(is_left):
        return True
    greatest_size = max(map(abs, compress(targets, is_left)))
    return _is_plainly_within(max(compress(errors, is_left)), 0, greatest_size, options)


def _is_plainly_within(
    error: float, least_size: float, greatest_size: float, options: CompareOptions
) -> bool:
    """Tells whether an error is surely allowed for every target of such a size."""
    rounding = (greatest_size + error) * _RELATIVE_FLOAT_ERROR + _ABSOLUTE_FLOAT_ERROR
    absolute = options.absolute or 0
    relative = options.relative or 0
    return error + rounding < max(absolute, relative * least_size)


def _are_close(got: bytes, expected: bytes, options: CompareOptions) -> bool:
    """Tells whether two tokens are numbers within a tolerance of each other.

    Binary arithmetic decides, except where its own rounding could tip the balance.
    """
    if options.absolute is None and options.relative is None:
        return False
    value = to_float(got)
    target = to_float(expected)
    if value is None or target is None:
        return False
    size = abs(target)
    if _is_plainly_within(abs(value - target), size, size, options):
        return True
    # The first token that is not close ends the comparison, so the rest may be slow.
    return value == target or _are_exactly_close(got, expected, options)


def _are_exactly_close(got: bytes, expected: bytes, options: CompareOptions) -> bool:
    import decimal  # noqa: PLC0415 (slow, and only a number near the bound needs it)

    # Only the difference can need more digits than these, and rounding it up cannot
    # carry it past the bound.
    digits = len(got) + len(expected) + _FLOAT_DIGITS
    exact = decimal.Context(digits, decimal.ROUND_UP, traps=[])
    value = exact.create_decimal(got.decode())
    target = exact.create_decimal(expected.decode())
    absolute = exact.create_decimal(repr(options.absolute or 0))
    relative = exact.create_decimal(repr(options.relative or 0))
    tolerance = max(absolute, exact.multiply(relative, exact.abs(target)))
    return exact.abs(exact.subtract(value, target)) <= tolerance


def _compare_ends(got: _TokenReader, expected: _TokenReader) -> Ruling:
    """Decides when at least one of the two has no tokens left."""
    if expected.available():
        missing = expected.locate(0)
        return Ruling(
            Verdict.WA,
            f"the output ended where {quote(missing.text)} was expected, "
            f"on line {missing.line}",
            difference=Difference(output=got.end_of_text, answer=missing.offset),
        )
    if got.available():
        extra = got.locate(0)
        return Ruling(
            Verdict.WA,
            f"line {extra.line}: expected the end of the output, "
            f"got {quote(extra.text)}",
            difference=Difference(output=extra.offset, answer=expected.end_of_text),
        )
    return Ruling(Verdict.AC)


def _mismatch(got: _Token, expected: _Token, options: CompareOptions) -> Ruling:
    difference = Difference(output=got.offset, answer=expected.offset)
    if options.by_lines and _LINE_END in (got.text, expected.text):
        message = (
            f"line {got.line}: expected {_name_token(expected.text)}, "
            f"got {_name_token(got.text)}"
        )
        return Ruling(Verdict.WA, message, difference=difference)

    got_text = got.text
    expected_text = expected.text
    shorter = min(len(got_text), len(expected_text))
    common = next(_differing_indices(got_text, expected_text), shorter)
    if common > _MAX_COMMON_START_SHOWN:
        difference = Difference(got.offset + common, expected.offset + common)
        got_text = b"..." + got_text[common - _CONTEXT_BYTES :]
        expected_text = b"..." + expected_text[common - _CONTEXT_BYTES :]

    message = f"line {got.line}: expected {quote(expected_text)}, got {quote(got_text)}"
    distance = _describe_distance(got.text, expected.text, options)
    if distance:
        message += f"; {distance}"
    elif got_text.lower() == expected_text.lower():
        message += " (letter case counts)"
    return Ruling(Verdict.WA, message, difference=difference)


def _name_token(text: bytes) -> str:
    if text == _LINE_END:
        return "the end of the line"
    return quote(text)


def _describe_distance(got: bytes, expected: bytes, options: CompareOptions) -> str:
    """Says how far apart two numbers are, if they are numbers and have a tolerance.

    The figures are rounded up, so that none seems to be within its bound.
    """
    if not options.absolute and not options.relative:
        return ""
    if to_float(got) is None or to_float(expected) is None:
        return ""
    import decimal  # noqa: PLC0415 (slow, and only a wrong number needs it)

    exact = decimal.Context(len(got) + len(expected), decimal.ROUND_UP, traps=[])
    three_digits = decimal.Context(3, decimal.ROUND_UP, traps=[])
    value = exact.create_decimal(got.decode())
    target = exact.create_decimal(expected.decode())
    error = exact.abs(exact.subtract(value, target))
    distance = f"{float(three_digits.plus(error)):g}"
    if options.relative is not None and target:
        relative_error = three_digits.divide(error, exact.abs(target))
        distance += f" (relative {float(relative_error):g})"

    tolerances = []
    if options.absolute is not None:
        tolerances.append(f"{options.absolute:g} absolute")
    if options.relative is not None:
        tolerances.append(f"{options.relative:g} relative")
    return f"the difference is {distance}, and the tolerance {' or '.join(tolerances)}"

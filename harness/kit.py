"""A small kit for writing interactors, checkers, validators, generators and shrinkers.

It needs only the standard library, of Python 3.9 or later, so that `judge export` can
ship it. That is also why it is one file. The public classes and functions come first,
then what reading needs, then what `generate` needs, then what `Jury.secret` needs.
"""

from __future__ import annotations

import gc
import os
import random
import re
import sys
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import lru_cache
from io import BytesIO
from itertools import chain, compress, cycle, islice, starmap
from math import gcd, inf, isfinite, lcm
from operator import add, ne, sub, xor
from time import process_time
from types import CellType, CodeType, FunctionType

TYPE_CHECKING = False  # importing `typing` would slow the start of every jury program
if TYPE_CHECKING:
    from typing import Any, BinaryIO, NoReturn

    # A secret, the draws that gave it, and the bound of each draw.
    _Drawn = tuple[Any, list[int], list[int]]

__all__ = [
    "Jury",
    "Reader",
    "Real",
    "Secret",
    "Validator",
    "constants",
    "generate",
    "is_close",
    "offer",
]

# An input's first lines may start with this, to pin the interactor's secrets in turn.
PIN_PREFIX = "#secret:"
# `judge stress --exhaustive` names the choices to make in this variable, and reads what
# came of them from this feedback file.
BRANCH_VARIABLE = "JUDGE_BRANCH"
BRANCH_LOG = "branch.log"
# If `judge verify` sets this variable, a validator that accepts prints a line of JSON,
# after the prefix, for each of its bounds.
BOUNDS_VARIABLE = "JUDGE_BOUNDS"
BOUNDS_PREFIX = "#bounds: "
# This one holds the problem's constants, as JSON.
CONSTANTS_VARIABLE = "JUDGE_CONSTANTS"

_ACCEPTED = 42
_REJECTED = 43
_MAX_TOKEN_BYTES = 32 << 20
_MAX_CANDIDATE_BYTES = 32 << 20
_MAX_DIGITS = 1000
_DECIMALS_IN_BOUNDS = 12  # to which a float with any number of them reaches a bound
_BLOCK_BYTES = 1 << 16
# Below these sizes, reading in bulk would cost more than it saves.
_MIN_BULK_STREAM_BYTES = 1 << 14
_MIN_BULK_VALUES = 8
_MAX_IN_BULK = 1e300
_ZERO = ord("0")
_DIGITS_AND_MINUS = b"0123456789-"
_DECIMAL_CHARACTERS = b"0123456789+-.eE"
_NOT_WHITE_SPACE = bytes(range(256)).translate(None, b" \t\n\r\v\f")
_SEPARATORS_TO_COMMAS = bytes.maketrans(b" \n", b",,")
_PLAIN_DECIMAL = r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?"
# More than binary arithmetic can be out by: in proportion, and near zero.
_RELATIVE_FLOAT_ERROR = 1e-15
_ABSOLUTE_FLOAT_ERROR = 1e-300

_TRUE_WORDS = ("true", "yes", "on", "t", "y")
_FALSE_WORDS = ("false", "no", "off", "f", "n", "")
_TYPES_BY_NAME = {"bool": bool, "int": int, "float": float, "str": str}
_NO_DEFAULT = object()
_PUNCTUATION_TO_SPACES = str.maketrans("()[],'\"", "       ")
_TAKES_ANY_KEYWORD = 8  # inspect.CO_VARKEYWORDS

_MAX_LISTED_SECRETS = 2_000_000
_MAX_SECRET_CHARACTERS = 1000  # in a message or a pin
_INPUT_BYTES_IN_SEED = 4096
_SAMPLE_SIZE = 512
_PROPOSALS_PER_BATCH = 128
_PROBES_PER_SIDE = 4
# Work is counted in calls of a `reveal` function, so that a sample is the same on every
# machine. Only the last search for rivals also obeys a clock.
_WORK_PER_DRAW = 5
_SAMPLING_WORK = 4_000_000
_SECRETS_SWAPPED = 64
_SECRETS_MOVED = 4
_LAST_SEARCH_BATCHES = 64
_LAST_SEARCH_S = 2
_NEAREST_SEARCH_S = 6
_THIN_SAMPLE_SIZE = 64
# What a `_ReplyAudit` may spend, and how much evidence it wants.
_AUDIT_WORK = 100_000  # in single draws
_MAX_AUDITED_REPLIES = 1000
_AUDIT_TRIALS = 32
_MAX_SMOOTH_SHARE = 0.4  # of the changes of reply that a far secret would bring
_MAX_PARITY_BITS = 128  # with more, a sample does not span all that fits
_MAX_PARITY_REPLIES = 4
_MIN_PARITY_REFILL = 0.25
_TRIES_PER_FIT = 128
_FITS_WANTED = 16


class _Checks:
    """Checks of values that were read from a stream. They blame whoever wrote it.

    An edge is a row that starts with two vertices, which are numbered from `first`.
    """

    fault: Callable[[str], NoReturn]

    def check_distinct(self, values: Iterable[Any], what: str = "values") -> None:
        """Checks that no two values are equal, and returns nothing."""
        values = list(values)
        repeat = _first_repeat(values)
        if repeat:
            earlier, later = repeat
            self.fault(
                f"{what}: {_quote(str(values[later]))} is repeated, "
                f"at positions {earlier + 1} and {later + 1}"
            )

    def check_permutation(
        self, values: Iterable[int], what: str = "values", first: int = 1
    ) -> None:
        """Checks that n values are `first` to `first + n - 1`, and returns nothing."""
        values = list(values)
        allowed = range(first, first + len(values))
        for position, value in enumerate(values, 1):
            if value not in allowed:
                self.fault(
                    f"{what}: expected a permutation of {first} to {allowed[-1]}, "
                    f"got {_quote(str(value))} at position {position}"
                )
        self.check_distinct(values, what)

    def check_graph(
        self,
        n: int,
        edges: Iterable[Sequence[Any]],
        *,
        simple: bool = True,
        connected: bool = True,
        directed: bool = False,
        first: int = 1,
    ) -> None:
        """Checks a graph of `n` vertices, and returns nothing.

        A simple graph has no loop and no repeated edge. Direction counts only for that.
        """
        pairs = self._vertex_pairs(n, edges, first)
        if simple:
            self._check_simple(pairs, directed)
        if connected:
            components = _Components(n, first)
            for u, v in pairs:
                components.join(u, v)
            for vertex in range(first + 1, first + n):
                if components.join(first, vertex):
                    self.fault(
                        "the graph is not connected: "
                        f"no path joins the vertices {first} and {vertex}"
                    )

    def check_tree(
        self, n: int, edges: Iterable[Sequence[Any]], *, first: int = 1
    ) -> None:
        """Checks that the edges form a tree of `n` vertices, and returns nothing."""
        pairs = self._vertex_pairs(n, edges, first)
        if len(pairs) != n - 1:
            self.fault(f"a tree of {n} vertices has {n - 1} edges, not {len(pairs)}")
        components = _Components(n, first)
        for number, (u, v) in enumerate(pairs, 1):
            if not components.join(u, v):
                self.fault(f"not a tree: edge {number} ({u} {v}) closes a cycle")

    def _vertex_pairs(
        self, n: int, edges: Iterable[Sequence[Any]], first: int
    ) -> list[tuple[int, int]]:
        pairs = [(edge[0], edge[1]) for edge in edges]
        last = first + n - 1
        for number, (u, v) in enumerate(pairs, 1):
            if not (first <= u <= last and first <= v <= last):
                self.fault(
                    f"edge {number} ({u} {v}) has a vertex "
                    f"that is not from {first} to {last}"
                )
        return pairs

    def _check_simple(self, pairs: list[tuple[int, int]], directed: bool) -> None:
        keys = []
        for number, (u, v) in enumerate(pairs, 1):
            if u == v:
                self.fault(f"edge {number} ({u} {v}) is a loop")
            keys.append((u, v) if directed or u < v else (v, u))
        repeat = _first_repeat(keys)
        if repeat:
            earlier, later = repeat
            u, v = pairs[later]
            self.fault(f"edge {later + 1} ({u} {v}) repeats edge {earlier + 1}")


class Reader(_Checks):
    """Reads tokens from a stream, and calls `fault` with a message for a bad one.

    No bytes can make it raise an exception. `what` names a token in such a message.
    """

    def __init__(
        self, stream: BinaryIO, fault: Callable[[str], NoReturn], name: str = "output"
    ) -> None:
        self.fault = fault
        self._name = name
        self._stream = stream
        self._tokens: list[bytes] = []  # last first
        self._unfinished_token = bytearray()
        self._tokens_received = 0
        self._is_large = False

    @property
    def tokens_read(self) -> int:
        """How many tokens have been returned so far."""
        return self._tokens_received - len(self._tokens)

    def token(self, what: str = "a token", pattern: str | None = None) -> str:
        """Returns the next token, which must match the regular expression `pattern`."""
        if not self._tokens:
            self._expect(what)
        token = self._tokens.pop().decode("latin-1")
        if pattern is not None and not _matcher(pattern)(token):
            self.fault(f"expected {what}, got {_quote(token)}")
        return token

    def integer(self, low: int, high: int, what: str = "an integer") -> int:
        """Returns the next token as an integer, which must be from `low` to `high`."""
        if not self._tokens:
            self._expect(what)
        token = self._tokens.pop()
        value = _to_integer(token)
        if value is None or not low <= value <= high:
            self.fault(f"expected {what} from {low} to {high}, got {_quote(token)}")
        return value

    def real(
        self, low: float = -inf, high: float = inf, what: str = "a number"
    ) -> float:
        """Returns the next token as a finite float from `low` to `high`."""
        value: float = self._value(what, Real(low, high))
        return value

    def near(self, expected: float, tolerance: float, what: str = "a number") -> float:
        """Returns the next token as a float, which must be close to `expected`.

        Its absolute or its relative error may be at most `tolerance`.
        """
        _require_comparable(expected, tolerance)
        value = self.real(what=what)
        if not is_close(value, expected, tolerance):
            self.fault(
                f"expected {what} within {tolerance:g} of {expected!r}, got {value!r}"
            )
        return value

    def integers(
        self, count: int, low: int, high: int, what: str = "an integer"
    ) -> list[int]:
        """Returns the next `count` tokens as a list of integers in a range."""
        return self._values(count, {what: _Integer(low, high)})

    def reals(
        self, count: int, low: float = -inf, high: float = inf, what: str = "a number"
    ) -> list[float]:
        """Returns the next `count` tokens as a list of finite floats in a range."""
        return self._values(count, {what: Real(low, high)})

    def row(self, /, **fields: Any) -> tuple[Any, ...]:
        """Returns a tuple with the next token for each field.

        A field is `name=(low, high)` for an integer, `name=Real(low, high)` for a
        float, or `name=pattern` for a word.
        """
        return tuple(starmap(self._value, _as_fields(fields).items()))

    def rows(self, count: int, /, **fields: Any) -> list[tuple[Any, ...]]:
        """Returns a list of the next `count` rows, each as `row` does."""
        return _in_rows(self._values(count, _as_fields(fields)), len(fields))

    def at_end(self) -> bool:
        """Returns whether no token is left. It waits for a token or for the end."""
        while not self._tokens:
            text = self._read_block()
            if not text:
                return True
            self._hold_tokens(text)
        return False

    def end(self) -> None:
        """Checks that no token is left, and returns nothing."""
        if not self.at_end():
            extra = _quote(self.token())
            self.fault(f"expected the end of the {self._name}, got {extra}")

    def text(self) -> str:
        """Returns the whole stream as text. Use it in place of reading tokens."""
        return self._stream.read().decode("utf-8", "replace")

    def _read_block(self) -> bytes:
        """Returns more text, which ends between tokens. It is empty only at the end."""
        unfinished = self._unfinished_token
        while True:
            data = os.read(self._stream.fileno(), _BLOCK_BYTES)
            if len(data) >= _MIN_BULK_STREAM_BYTES:
                self._is_large = True
            if not unfinished and data[-1:].isspace():
                return data
            finished = data.rstrip(_NOT_WHITE_SPACE)
            if finished or not data:
                self._unfinished_token = bytearray(data[len(finished) :])
                return bytes(unfinished) + finished
            unfinished += data
            if len(unfinished) > _MAX_TOKEN_BYTES:
                self.fault(f"a token is longer than {_MAX_TOKEN_BYTES} bytes")

    def _hold_tokens(self, text: bytes) -> None:
        self._tokens = text.split()
        self._tokens.reverse()
        self._tokens_received += len(self._tokens)

    def _expect(self, what: str) -> None:
        if self.at_end():
            self.fault(f"the {self._name} ended where {what} was expected")

    def _value(self, what: str, field: _Field) -> Any:
        if not self._tokens:
            self._expect(what)
        token = self._tokens.pop()
        value = field.parse(token, strict=False)
        if value is None:
            self.fault(f"expected {what}{field.condition()}, got {_quote(token)}")
        return value

    def _values(self, count: int, fields: dict[str, _Field]) -> list[Any]:
        """Reads so many rows into one list. It waits for no token beyond them."""
        _require_count(count)
        values: list[Any] = []
        total = count * len(fields)
        while len(values) < total:
            # A block may end within a row.
            column = len(values) % len(fields)
            names = list(fields)
            names = names[column:] + names[:column]
            values += self._some_values(total - len(values), names, fields)
        return values

    def _some_values(
        self, most: int, names: list[str], fields: dict[str, _Field]
    ) -> list[Any]:
        """Reads at least one value, and takes the named fields in turn."""
        in_turn = [fields[name] for name in names]
        if not self._tokens and self._is_large and most > _BLOCK_BYTES // 2:
            text = self._read_block()
            if b"," not in text:
                numbers = text.strip().translate(_SEPARATORS_TO_COMMAS)
                values = _parse_in_bulk(numbers, in_turn)
                if values and len(values) <= most:
                    self._tokens_received += len(values)
                    return values
            self._hold_tokens(text)

        if not self._tokens:
            self._expect(names[0])
        count = min(most, len(self._tokens))
        if self._is_large and count >= _MIN_BULK_VALUES:
            values = _parse_in_bulk(b",".join(self._tokens[: -count - 1 : -1]), in_turn)
            if values and len(values) == count:
                del self._tokens[-count:]
                return values
        return [self._value(name, fields[name]) for name in islice(cycle(names), count)]


class Jury:
    """One run of a checker or an interactor: `PROGRAM INPUT ANSWER FEEDBACK/ [ARGS]`.

    `input`, `answer` and `output` are Readers. A mistake in `output` rejects the
    solution. A mistake in `input` or `answer` is the jury's own failure.
    """

    def __init__(self) -> None:
        if len(sys.argv) < 4:
            sys.exit(f"usage: {sys.argv[0]} INPUT ANSWER FEEDBACK_DIR/ [ARGS]")
        self._feedback_folder = sys.argv[3]
        self.args = sys.argv[4:]
        input_file = _open_unbuffered(sys.argv[1])
        self.input = self._reader(input_file, "input")
        self.answer = self._reader(_open_unbuffered(sys.argv[2]), "answer")
        self.output = Reader(sys.stdin.buffer, self.reject)
        self.seed = os.environ.get("JUDGE_SEED", "")
        self._adversary = _Adversary(self, input_file, self._feedback_folder)
        # Called on a rejection; what it returns is added to the message.
        self.context: Callable[[], str] = str

    def send(self, *lines: object) -> None:
        """Sends each value to the solution as a line, at once. Returns nothing."""
        if len(lines) == 1:
            data = f"{lines[0]!s}\n".encode()
        else:
            data = ("\n".join(map(str, lines)) + "\n").encode()
        try:
            while data:
                written = os.write(1, data)
                data = data[written:]
        except BrokenPipeError:
            # Under another judge, the solution has exited. The next read shows that.
            return

    def secret(self, candidates: Iterable[Any] | Callable[[Any], Any]) -> Secret:
        """Returns a secret that is one of the candidates, and is settled by replies.

        For a space that is too large to list, give a `range`, or a function that
        takes an `rng` and draws one secret from it.
        """
        return self._adversary.new_secret(candidates)

    def choose(self, options: Sequence[Any]) -> Any:
        """Returns a random one of the options. An exhaustive search tries them all."""
        return self._adversary.new_secret(options, is_choice=True).settle()

    def leave(self, name: str, text: str) -> None:
        """Writes a file in the feedback folder. Returns nothing."""
        path = os.path.join(self._feedback_folder, name)
        with open(path, "w", encoding="utf-8", errors="backslashreplace") as file:
            file.write(text)

    def accept(self, message: str = "", score: float | None = None) -> NoReturn:
        """Accepts, if the solution writes nothing more but white space. Never returns.

        `score` is the share of the case's points that it earns, from 0 to 1.
        """
        if message and isinstance(message, (int, float)):
            self.fail(
                "accept() takes a message first; "
                f"for a score, write accept(score={message!r})"
            )
        if score is not None and not 0 <= score <= 1:
            self.fail(
                "accept() takes a score from 0 to 1, as a share of the case's points, "
                f"and not {score}"
            )
        if self._adversary.pins and not self._adversary.secrets:
            self.fail(f"the input has a '{PIN_PREFIX}' line, but there is no secret")
        os.dup2(2, 1)  # ends the dialogue, and leaves a late print somewhere to go
        self.output.end()
        # A pass-fail group takes no score, not even a full one.
        if score is not None and score < 1:
            self.leave("score_multiplier.txt", f"{float(score)!r}\n")
        if message:
            self.leave("judgemessage.txt", message + "\n")
        sys.exit(_ACCEPTED)

    def reject(self, message: str) -> NoReturn:
        """Gives the solution a wrong answer, with this message. Never returns."""
        parts = [message, self._adversary.describe_secret(), self.context()]
        self.leave("judgemessage.txt", "\n".join(map(str, filter(None, parts))) + "\n")
        sys.exit(_REJECTED)

    def fail(self, message: str) -> NoReturn:
        """Reports a fault of the jury, and not of the solution. Never returns."""
        sys.exit(message)

    def _reader(self, file: BinaryIO, role: str) -> Reader:
        def fault(message: str) -> NoReturn:
            self.fail(f"in the {role} file: {message}")

        return Reader(file, fault, role)


class Secret:
    """The secrets that fit every reply so far. `Jury.secret` makes one."""

    def __init__(
        self, adversary: _Adversary, candidates: Sequence[Any], pin: str | None
    ) -> None:
        self._adversary = adversary
        self._jury = adversary.jury
        self._candidates = candidates
        self._remaining = candidates
        self._is_pinned = pin is not None
        # The index, among those that remain, of the one that stands for them all.
        self._witness = 0
        if pin is not None:
            self._witness = self._index_of_pin(pin)

    def reveal(
        self, reply_for: Callable[[Any], Any], avoid: object = _NO_DEFAULT
    ) -> Any:
        """Returns the reply that most secrets give, and keeps only those secrets.

        The reply `avoid`, such as "correct", is given only if no other is possible.
        """
        self._adversary.log("query")
        return self._narrow(reply_for, avoid)

    def require(self, holds: Callable[[Any], object], message: str) -> None:
        """Rejects, unless `holds` is true of every secret that fits the replies."""
        for index, secret in enumerate(self._remaining):
            if not holds(secret):
                self._witness = index
                self._adversary.log_state(self)
                self._adversary.last_used = self
                self._jury.reject(message)

    def settle(self) -> Any:
        """Commits to one of the secrets that fit every reply, and returns it."""
        index = self._witness
        if not self._is_pinned:
            index = self._adversary.pick([1] * len(self._remaining))
        self._keep([place == index for place in range(len(self._remaining))])
        return self._remaining[0]

    def _narrow(self, reply_for: Callable[[Any], Any], avoid: object) -> Any:
        replies = list(map(reply_for, self._remaining))
        keys, sizes = _count_equal(replies)
        if self._is_pinned:
            kept = keys[self._witness]
        else:
            if avoid is not _NO_DEFAULT and avoid in replies:
                sizes[keys[replies.index(avoid)]] = 0
            kept = list(sizes)[self._adversary.pick(list(sizes.values()), keys)]
        is_kept = list(map({kept}.__contains__, keys))
        self._note_reply(reply_for, replies, is_kept)
        self._keep(is_kept)
        self._adversary.last_used = self
        return replies[is_kept.index(True)]

    def _note_reply(
        self, reply_for: Callable[[Any], Any], replies: list[Any], is_kept: list[bool]
    ) -> None:
        """Does nothing, since a full list of secrets never needs an old reply."""

    def _keep(self, is_kept: list[bool]) -> None:
        self._remaining = list(compress(self._remaining, is_kept))
        self._witness = sum(is_kept[: self._witness]) if self._is_pinned else 0
        self._adversary.log_state(self)

    def _index_of_pin(self, pin: str) -> int:
        number = _number_of_pin(pin)
        if number is not None:
            return number % len(self._candidates)
        for index, candidate in enumerate(self._candidates):
            if repr(candidate) == pin:
                return index
        # People write 1 2 3 for (1, 2, 3), and abc for 'abc'.
        words = pin.translate(_PUNCTUATION_TO_SPACES).split()
        for index, candidate in enumerate(self._candidates):
            if str(candidate).translate(_PUNCTUATION_TO_SPACES).split() == words:
                return index
        return self._jury.fail(
            f"the pinned secret {_quote(pin)} is none of the candidates"
        )

    def _witness_text(self) -> str:
        """Returns a secret that fits every reply, for a message."""
        text = repr(self._remaining[self._witness])
        if len(text) > _MAX_SECRET_CHARACTERS:
            return text[:_MAX_SECRET_CHARACTERS] + "..."
        return text

    def _state(self) -> tuple[object, str]:
        """Returns how many secrets this run stands for, and the pin that repeats it."""
        count = 1 if self._is_pinned else len(self._remaining)
        witness = self._remaining[self._witness]
        text = repr(witness)
        is_usable = len(text) <= _MAX_SECRET_CHARACTERS and text.isprintable()
        if is_usable and not text.startswith(("<", "@")) and " at 0x" not in text:
            return count, text
        return count, f"@{self._candidates.index(witness)}"


class Validator(_Checks):
    """Reads an input from standard input, line by line, and checks its exact layout.

    `number` is that of the last line read. `what` names a line in a rejection.
    """

    def __init__(self) -> None:
        self.args = sys.argv[1:]
        self.fault = self.reject
        self.number = 0
        data = sys.stdin.buffer.read()
        self._stream = BytesIO(data)
        self._size = len(data)
        self._is_large = self._size >= _MIN_BULK_STREAM_BYTES
        self._bounds = _BoundsLog() if BOUNDS_VARIABLE in os.environ else None
        if data and not data.endswith(b"\n"):
            self.number = data.count(b"\n") + 1
            self.reject("the last line has no line end")
        while data.startswith(PIN_PREFIX.encode(), self._stream.tell()):
            self._stream.readline()
            self.number += 1

    def line(self, pattern: str = ".*", what: str = "a line") -> str:
        """Returns the next line, which must match the regular expression `pattern`."""
        text = self._next_line(what).decode("latin-1")
        if "\r" in text:
            self.reject(f"{what}: a carriage return is not allowed, got {_quote(text)}")
        if not _matcher(pattern)(text):
            self.reject(f"expected {what}, got {_quote(text)}")
        return text

    def integer(self, low: int, high: int, what: str = "a value") -> int:
        """Returns the next line as one integer from `low` to `high`."""
        return self.integers(1, low, high, what)[0]

    def integers(
        self, count: int, low: int, high: int, what: str = "values"
    ) -> list[int]:
        """Returns the next line as a list of `count` integers from `low` to `high`."""
        return self._line_of(count, _Integer(low, high), what)

    def reals(
        self,
        count: int,
        low: float,
        high: float,
        what: str = "values",
        decimals: int | tuple[int, int] | None = None,
    ) -> list[float]:
        """Returns the next line as a list of `count` floats. See `Real`."""
        return self._line_of(count, Real(low, high, decimals), what)

    def row(self, /, **fields: Any) -> tuple[Any, ...]:
        """Returns the next line as a tuple, with a value for each field.

        A field is `name=(low, high)` for an integer, `name=Real(low, high, decimals)`
        for a float, or `name=pattern` for a word.
        """
        named = _as_fields(fields)
        values = self._rows(1, named)
        if self._bounds:
            self._bounds.note_columns(named, values)
        return tuple(values)

    def rows(self, count: int, /, **fields: Any) -> list[tuple[Any, ...]]:
        """Returns a list of the next `count` lines, each as `row` does."""
        _require_count(count)
        named = _as_fields(fields)
        values: list[Any] = []
        while count:
            block = self._peek_lines(count)
            lines = max(1, block.count(b"\n"))
            count -= lines
            values += self._rows_in_bulk(block, lines, named) or self._rows(
                lines, named
            )
        if self._bounds:
            self._bounds.note_columns(named, values)
        return _in_rows(values, len(named))

    def at_end(self) -> bool:
        """Returns whether every line has been read."""
        return self._stream.tell() == self._size

    def accept(self) -> NoReturn:
        """Declares the input valid, if every line has been read. Never returns."""
        if not self.at_end():
            extra = self._next_line("a line")
            self.reject(f"expected the end of the input, got {_quote(extra)}")
        if self._bounds:
            self._bounds.print()
        sys.exit(_ACCEPTED)

    def reject(self, message: str) -> NoReturn:
        """Declares the input invalid at the last line read. Never returns."""
        print(f"line {self.number}: {message}", file=sys.stderr)
        sys.exit(_REJECTED)

    def _next_line(self, what: str) -> bytes:
        self.number += 1
        line = self._stream.readline()
        if not line:
            self.reject(f"expected {what}, but the input ends")
        return line[:-1]

    def _words(self, line: bytes, count: int, what: str) -> list[bytes]:
        words = line.split(b" ") if line else []
        if len(words) != count:
            self.reject(
                f"{what}: expected {count} on this line, with single spaces between, "
                f"got {_quote(line)}"
            )
        return words

    def _reject_word(self, word: bytes, field: _Field, what: str) -> NoReturn:
        self.reject(
            f"{what}: expected {field.kind}{field.condition()}, got {_quote(word)}"
        )

    def _line_of(self, count: int, field: _Field, what: str) -> list[Any]:
        line = self._next_line(what)
        values = None
        if self._is_large and _MIN_BULK_VALUES <= count <= len(line):
            values = _parse_lines_in_bulk(line + b"\n", 1, count, [field])
        if not values:
            values = []
            for word in self._words(line, count, what):
                value = field.parse(word, strict=True)
                if value is None:
                    self._reject_word(word, field, what)
                values.append(value)
        if self._bounds:
            self._bounds.note(what, field, values)
        return values

    def _peek_lines(self, count: int) -> bytes:
        """Returns at most so many whole lines, or none if one is to be read alone."""
        if not self._is_large or count < _MIN_BULK_VALUES:
            return b""
        start = self._stream.tell()
        block = self._stream.read(min(_BLOCK_BYTES, 64 * count))
        block += self._stream.readline()
        self._stream.seek(start)
        if block.count(b"\n") > count:
            surplus = block.split(b"\n", count)[-1]
            return block[: -len(surplus)]
        return block

    def _rows_in_bulk(
        self, block: bytes, count: int, fields: dict[str, _Field]
    ) -> list[Any] | None:
        if not block:
            return None
        values = _parse_lines_in_bulk(block, count, len(fields), [*fields.values()])
        if values:
            self._stream.seek(len(block), os.SEEK_CUR)
            self.number += count
        return values

    def _rows(self, count: int, fields: dict[str, _Field]) -> list[Any]:
        what = " ".join(fields)
        values = []
        for _ in range(count):
            words = self._words(self._next_line(what), len(fields), what)
            for word, (name, field) in zip(words, fields.items()):  # noqa: B905
                value = field.parse(word, strict=True)
                if value is None:
                    self._reject_word(word, field, name)
                values.append(value)
        return values


class _Field:
    """What one value of a row must be."""

    kind = ""
    low: float
    high: float

    def parse(self, word: bytes, strict: bool) -> Any:
        """Returns the word's value, or None if it is wrong. Validators are strict."""
        raise NotImplementedError

    def condition(self) -> str:
        """Returns what follows the name of the value in a message."""
        return f" from {self.low} to {self.high}"


class Real(_Field):
    """A field of a row that is a finite float from `low` to `high`.

    `decimals` is the most digits after the point, or a pair of the fewest and the most.
    """

    kind = "a number"

    def __init__(
        self,
        low: float = -inf,
        high: float = inf,
        decimals: int | tuple[int, int] | None = None,
    ) -> None:
        self.low = low
        self.high = high
        self.decimals = (0, decimals) if isinstance(decimals, int) else decimals

    def parse(self, word: bytes, strict: bool) -> float | None:
        """Returns the word as a float, or None if it is wrong."""
        if word.translate(None, _DECIMAL_CHARACTERS):
            return None
        try:
            value = float(word)
        except ValueError:
            return None
        if not (isfinite(value) and self.low <= value <= self.high):
            return None
        if (strict or self.decimals) and not self._is_plain(word, value):
            return None
        return value

    def condition(self) -> str:
        """Returns its range and its digits, for a message."""
        text = ""
        if (self.low, self.high) != (-inf, inf):
            text = super().condition()
        if self.decimals:
            fewest, most = self.decimals
            amount = most if fewest == most else f"{fewest} to {most}"
            text += f" with {amount} digits after the point"
        return text

    def _is_plain(self, word: bytes, value: float) -> bool:
        """Whether it has the right digits, and no exponent, needless sign or zero."""
        if len(word) > _MAX_DIGITS or not _matcher(_PLAIN_DECIMAL)(word.decode()):
            return False
        if not value and word.startswith(b"-"):
            return False
        fewest, most = self.decimals or (0, _MAX_DIGITS)
        return fewest <= len(word.partition(b".")[2]) <= most


def is_close(
    value: float,
    expected: float,
    tolerance: float = 0,
    *,
    absolute: float = 0,
    relative: float = 0,
) -> bool:
    """Returns whether a value's absolute or relative error is within a tolerance.

    `tolerance` stands for both kinds. An error that equals it is within it.
    """
    for limit in (tolerance, absolute, relative):
        _require_comparable(expected, limit)
    if not isfinite(value):
        return False
    absolute = max(absolute, tolerance)
    relative = max(relative, tolerance)
    size = abs(expected)
    allowed = max(absolute, relative * size)
    error = abs(value - expected)
    doubt = (size + error + allowed) * _RELATIVE_FLOAT_ERROR + _ABSOLUTE_FLOAT_ERROR
    if value == expected or abs(error - allowed) > doubt:
        return error <= allowed

    # Binary rounding could tip the balance, so the numbers count as they are written.
    from fractions import Fraction  # noqa: PLC0415 - slow, and seldom needed

    target = Fraction(str(expected))
    exactly_allowed = max(
        Fraction(str(absolute)), Fraction(str(relative)) * abs(target)
    )
    return abs(Fraction(str(value)) - target) <= exactly_allowed


class _Constants:
    """The problem's constants. Each is an int if it can be, else a float or a str."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        values = _parse_constants(os.environ.get(CONSTANTS_VARIABLE) or "{}")
        if name not in values:
            known = ", ".join(key for key in values if key.isidentifier()) or "none"
            # Not AttributeError or an exit, which might pass for an invalid input.
            raise NameError(f"no constant '{name}' in config.yaml; there are: {known}")
        return values[name]


constants = _Constants()


def generate(make: Callable[..., str]) -> None:
    """Runs a generator: prints the text `make(rng, **options)`, and returns nothing.

    The command's arguments are `name=value`. Each takes the type of its parameter's
    default or annotation. Together they seed `rng`.
    """
    arguments = sys.argv[1:]
    signature = _Signature(make)
    options = signature.parse(arguments)
    positional = [
        options.pop(name, signature.defaults[name])
        for name in signature.positional_only
    ]
    rng = random.Random(" ".join(sorted(arguments)))
    sys.stdout.write(make(rng, *positional, **options))


def offer(simpler: Callable[[Sequence[str]], Iterable[Sequence[str]]]) -> None:
    """Runs a shrinker: prints the inputs that `simpler` yields, and returns nothing.

    `simpler` takes the input's lines, and yields the lines of smaller inputs, boldest
    first.
    """
    written = 0
    for lines in simpler(sys.stdin.read().splitlines()):
        written += sys.stdout.write("\n".join(lines) + "\n\0")
        if written > _MAX_CANDIDATE_BYTES:
            return


class _Integer(_Field):
    """A field that is an integer from `low` to `high`."""

    kind = "an integer"

    def __init__(self, low: float, high: float) -> None:
        self.low = low
        self.high = high

    def parse(self, word: bytes, strict: bool) -> int | None:
        """Returns the word as an integer, or None if it is wrong."""
        value = _to_integer(word)
        if value is not None and self.low <= value <= self.high:
            return value
        return None


class _Word(_Field):
    """A field that matches a regular expression."""

    kind = "a word"

    def __init__(self, pattern: str) -> None:
        self._pattern = pattern

    def parse(self, word: bytes, strict: bool) -> str | None:
        """Returns the word as text, or None if it is wrong."""
        text = word.decode("latin-1")
        if word.split() == [word] and _matcher(self._pattern)(text):
            return text
        return None

    def condition(self) -> str:
        """Returns its pattern, for a message."""
        return f" that matches {self._pattern}"


def _as_fields(given: dict[str, Any]) -> dict[str, _Field]:
    if not given:
        raise TypeError("a row needs fields, as in n=(1, 1000)")
    fields: dict[str, _Field] = {}
    for name, field in given.items():
        if isinstance(field, (tuple, list)) and len(field) == 2:
            fields[name] = _Integer(*field)
        elif isinstance(field, str):
            fields[name] = _Word(field)
        elif isinstance(field, Real):
            fields[name] = field
        else:
            raise TypeError(
                f"the field {name} must be (low, high), Real(low, high) or a pattern, "
                f"not {field!r}"
            )
    return fields


def _require_count(count: int) -> None:
    if not isinstance(count, int) or count < 0:
        raise ValueError(f"cannot read {count!r} values or rows")


def _require_comparable(expected: float, tolerance: float) -> None:
    """Raises an error, so that the jury's own NaN is not taken for a wrong answer."""
    if not (isfinite(expected) and 0 <= tolerance < inf):
        raise ValueError(f"nothing can be within {tolerance} of {expected}")


def _to_integer(word: bytes) -> int | None:
    """Reads an integer with no plus, no leading zero and no `-0`, or returns None."""
    digits = word.removeprefix(b"-")
    if not digits.isdigit() or len(digits) > _MAX_DIGITS:
        return None
    if digits[0] == _ZERO and word != b"0":
        return None
    return int(word)


@lru_cache(maxsize=512)
def _matcher(pattern: str | re.Pattern[str]) -> Callable[[str], object]:
    """Each byte is read as a character, so only ASCII ones are letters or spaces."""
    if isinstance(pattern, str):
        pattern = re.compile(pattern, re.ASCII)
    return pattern.fullmatch


def _parse_lines_in_bulk(
    block: bytes, lines: int, width: int, fields: list[_Field]
) -> list[Any] | None:
    """Is `_parse_in_bulk` for lines of `width` integers with single spaces between."""
    if not all(isinstance(field, _Integer) for field in fields):
        return None
    layout = (b" " * (width - 1) + b"\n") * lines
    if block.translate(None, _DIGITS_AND_MINUS) != layout:
        return None
    return _parse_in_bulk(block[:-1].translate(_SEPARATORS_TO_COMMAS), fields)


def _parse_in_bulk(text: bytes, fields: list[_Field]) -> list[Any] | None:
    """Returns the numbers of a text with commas between, if all are plainly right.

    They take the fields in turn. None leaves them to the fields' own `parse`.
    """
    try:
        if all(isinstance(field, _Integer) for field in fields):
            values = _integers_in_bulk(text)
        elif all(isinstance(field, Real) and not field.decimals for field in fields):
            values = _reals_in_bulk(text)
        else:
            return None
    except ValueError:
        return None
    has_signs = b"-" in text
    for index, field in enumerate(fields[: len(values)]):
        column = values[index :: len(fields)] if len(fields) > 1 else values
        if not max(column) <= min(field.high, _MAX_IN_BULK):
            return None
        if not has_signs and field.low <= 0:
            continue
        if not min(column) >= max(field.low, -_MAX_IN_BULK):
            return None
    return values


def _integers_in_bulk(text: bytes) -> list[Any]:
    """JSON spells integers as the kit does, but for `-0`, and is the fastest parser."""
    import json  # noqa: PLC0415 - only a large stream repays it

    if text.translate(None, _DIGITS_AND_MINUS + b","):
        raise ValueError("not only integers")
    if b"-" in text and b"-0" in text:  # the first search is far quicker
        raise ValueError("a zero with a sign")
    values: list[Any] = json.loads(f"[{text.decode()}]")
    return values


def _reals_in_bulk(text: bytes) -> list[Any]:
    if text.translate(None, _DECIMAL_CHARACTERS + b","):
        raise ValueError("not only decimal numbers")
    return list(map(float, text.split(b",")))


def _in_rows(values: list[Any], width: int) -> list[tuple[Any, ...]]:
    columns = [iter(values)] * width
    # The collector would search the growing list for cycles again and again.
    was_collecting = gc.isenabled()
    gc.disable()
    rows = list(zip(*columns))  # noqa: B905
    if was_collecting:
        gc.enable()
    return rows


def _first_repeat(values: list[Any]) -> tuple[int, int] | None:
    """Returns the indices of the first value that comes again, and of its repeat."""
    keys = values
    try:
        if len(set(keys)) == len(keys):
            return None
    except TypeError:
        keys = list(map(_as_key, values))
    first_index: dict[Any, int] = {}
    for index, key in enumerate(keys):
        if first_index.setdefault(key, index) != index:
            return first_index[key], index
    return None


class _Components:
    """The connected components of `n` vertices, as a disjoint-set forest."""

    def __init__(self, n: int, first: int) -> None:
        self._parents = list(range(n))
        self._first = first

    def join(self, u: int, v: int) -> bool:
        """Joins two vertices, and returns whether they were apart."""
        root = self._root(u - self._first)
        other_root = self._root(v - self._first)
        self._parents[other_root] = root
        return root != other_root

    def _root(self, index: int) -> int:
        parents = self._parents
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index


class _BoundsLog:
    """What a validator has read within each of its bounds."""

    def __init__(self) -> None:
        self._entries: dict[tuple[int, str], dict[str, Any]] = {}

    def note_columns(self, fields: dict[str, _Field], values: list[Any]) -> None:
        """Adds the values of rows, which take the fields in turn."""
        for column, (name, field) in enumerate(fields.items()):
            self.note(name, field, values[column :: len(fields)])

    def note(self, what: str, field: _Field, values: list[Any]) -> None:
        """Adds values that the validator's current line of code has read."""
        if not values or isinstance(field, _Word):
            return
        caller = sys._getframe()
        while caller.f_globals is globals() and caller.f_back:
            caller = caller.f_back
        name = _without_numbers(what)
        least = min(values)
        greatest = max(values)
        entry = self._entries.get((caller.f_lineno, name))
        if entry is None:
            entry = self._entries[caller.f_lineno, name] = {
                "name": name,
                "line": caller.f_lineno,
                "low": field.low,
                "high": field.high,
                "least": least,
                "greatest": greatest,
                "low_reached": False,
                "high_reached": False,
            }
        entry["least"] = min(entry["least"], least)
        entry["greatest"] = max(entry["greatest"], greatest)
        for end, bound in (("low", field.low), ("high", field.high)):
            if entry[end] != bound or abs(bound) == inf:
                entry[end] = None
        if _reaches(greatest, field.high, field):
            entry["high_reached"] = True
        if _reaches(-least, -field.low, field):
            entry["low_reached"] = True

    def print(self) -> None:
        """Prints a line for each bound."""
        import json  # noqa: PLC0415 - only `judge verify` needs it

        for entry in self._entries.values():
            print(BOUNDS_PREFIX + json.dumps(entry, default=float))


def _reaches(value: float, high: float, field: _Field) -> bool:
    """Whether no greater value is allowed. None may equal a bound such as pi."""
    if high in (value, inf):
        return True
    if not isinstance(field, Real):
        return value + 1 > high
    digits = field.decimals[1] if field.decimals else _DECIMALS_IN_BOUNDS
    return round(value + 10.0**-digits, digits) > high


@lru_cache(maxsize=512)
def _without_numbers(what: str) -> str:
    """Gives `row 1` and `row 2` one name, since they share their bounds."""
    return re.sub(r"\b[0-9]+\b", "#", what)


@lru_cache(maxsize=1)
def _parse_constants(text: str) -> dict[str, object]:
    import json  # noqa: PLC0415 - only a problem with constants needs it

    values: dict[str, object] = json.loads(text)
    for name, value in values.items():
        # Python would take the words "01" and "nan" for numbers.
        if re.match(r"[-+]?(?!0[0-9])[.0-9]", str(value)):
            values[name] = _number_or_text(str(value))
    return values


class _Signature:
    """The parameters of a generator's function that follow `rng`.

    Importing `inspect` for this would take longer than most generators do.
    """

    def __init__(self, function: Any) -> None:
        while hasattr(function, "__wrapped__") and not function.__kwdefaults__:
            function = function.__wrapped__
        code = function.__code__
        names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]

        given_defaults = dict(function.__kwdefaults__ or {})
        last_defaults = function.__defaults__ or ()
        for index, value in enumerate(last_defaults):
            given_defaults[names[code.co_argcount - len(last_defaults) + index]] = value

        skipped = 2 if hasattr(function, "__self__") else 1  # any `self`, and `rng`
        self.defaults = {
            name: given_defaults.get(name, _NO_DEFAULT)
            for name in names[min(skipped, code.co_argcount) :]
        }
        self.positional_only = names[skipped : code.co_posonlyargcount]
        self._annotations = function.__annotations__
        self._takes_any_keyword = code.co_flags & _TAKES_ANY_KEYWORD

    def parse(self, arguments: Sequence[str]) -> dict[str, object]:
        """Returns the values of `name=value` arguments, or exits with a message."""
        options = {}
        for argument in arguments:
            name, equals, text = argument.partition("=")
            default = self.defaults.get(name)
            if name == "seed" and default is not _NO_DEFAULT:
                continue  # it only seeds `rng`
            if name not in self.defaults and not self._takes_any_keyword:
                known = ", ".join(dict.fromkeys([*self.defaults, "seed"]))
                sys.exit(f"unknown argument {_quote(name)}; there are: {known}")
            if not equals and isinstance(default, bool):
                sys.exit(f"{name} needs a value, as in {name}=true")
            options[name] = self._convert(name, text)

        missing = [
            f"{name}="
            for name, default in self.defaults.items()
            if default is _NO_DEFAULT and name not in options
        ]
        if missing:
            sys.exit(f"the call lacks {', '.join(missing)}")
        return options

    def _convert(self, name: str, text: str) -> object:
        default = self.defaults.get(name)
        value_type: Any
        if default is None or default is _NO_DEFAULT:
            # An annotation may be a type, a union with None, or the text of either.
            annotation = str(self._annotations.get(name))
            type_name = re.search(r"\b(bool|int|float|str)\b", annotation)
            if not type_name:
                return _parse_untyped(text)
            value_type = _TYPES_BY_NAME[type_name[0]]
            wanted = f"a value of type {type_name[0]}"
        else:
            value_type = type(default)
            wanted = f"a value like {default!r}"
        if value_type is bool:
            value_type = _parse_bool
            wanted = "true or false"
        try:
            return value_type(text)
        except (ValueError, TypeError, ArithmeticError):
            sys.exit(f"{name} needs {wanted}, not {_quote(text)}")


def _parse_bool(text: str) -> bool:
    if text.lower() in _TRUE_WORDS:
        return True
    if text.lower() in _FALSE_WORDS:
        return False
    return int(text) != 0


def _parse_untyped(text: str) -> object:
    return {"true": True, "false": False}.get(text.lower(), _number_or_text(text))


def _number_or_text(text: str) -> object:
    for number_type in (int, float):
        try:
            return number_type(text)
        except ValueError:
            continue
    return text


def _quote(text: str | bytes) -> str:
    if isinstance(text, bytes):
        text = text.decode("latin-1")
    if len(text) > 40:
        text = text[:37] + "..."
    return ascii(text)


def _open_unbuffered(path: str) -> BinaryIO:
    return open(path, "rb", buffering=0)


class _Adversary:
    """Makes a jury's choices: by the input's pins, the judge's branch, or the seed."""

    def __init__(self, jury: Jury, input_file: BinaryIO, feedback_folder: str) -> None:
        self.jury = jury
        self.pins = _read_pins(input_file)
        self.secrets: list[Secret] = []
        self.last_used: Secret | None = None
        self._input_file = input_file
        self._rng: random.Random | None = None
        self._branch: list[int] = []  # last first
        self._log: int | None = None
        self._log_path = os.path.join(feedback_folder, BRANCH_LOG)

    @property
    def rng(self) -> random.Random:
        """The source of its randomness, which differs from case to case."""
        if self._rng is None:
            start = b""
            if self._input_file.seekable():
                start = os.pread(self._input_file.fileno(), _INPUT_BYTES_IN_SEED, 0)
            self._rng = random.Random(f"{self.jury.seed} ".encode() + start)
        return self._rng

    def new_secret(self, candidates: Any, is_choice: bool = False) -> Secret:
        """Returns a secret with the next pin, as a full list if it can be one."""
        if not self.secrets and BRANCH_VARIABLE in os.environ:
            self._branch = list(map(int, os.environ[BRANCH_VARIABLE].split()))[::-1]
            self._log = os.open(self._log_path, os.O_WRONLY | os.O_CREAT, 0o600)
        pin = None
        if len(self.secrets) < len(self.pins):
            pin = self.pins[len(self.secrets)]

        is_long_range = (
            isinstance(candidates, range) and candidates[_MAX_LISTED_SECRETS:]
        )
        secret: Secret
        if is_long_range or not isinstance(candidates, Iterable):
            secret = _SampledSecret(self, candidates, pin)
        else:
            secret = Secret(self, self._listed(candidates), pin)
        self.secrets.append(secret)
        if is_choice:
            self.log("chosen")
        else:
            self.last_used = secret
        self.log_state(secret)
        return secret

    def pick(self, sizes: list[int], keys: Sequence[object] = ()) -> int:
        """Returns the index of a largest group, or of the one that the judge names.

        `keys` has each secret's group. A fingerprint of it lets the judge see that two
        runs had the same choice to make.
        """
        if len(sizes) == 1:
            return 0
        if self._log is None:
            largest = max(sizes)
            tied = [index for index, size in enumerate(sizes) if size == largest]
            return self.rng.choice(tied)
        rank = self._branch.pop() if self._branch else 0
        # Unlike a key's own hash, its group's number is the same in every process.
        numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
        fingerprint = hash(tuple(map(numbers.__getitem__, keys)))
        self.log("choice", len(sizes), self.jury.output.tokens_read, fingerprint)
        largest_first = sorted(range(len(sizes)), key=lambda index: -sizes[index])
        return largest_first[rank % len(sizes)]

    def log(self, *fields: object) -> None:
        """Tells an exhaustive search of a step, at once, since it may be the last."""
        if self._log is not None:
            os.write(self._log, ("\t".join(map(str, fields)) + "\n").encode())

    def log_state(self, secret: Secret) -> None:
        """Tells an exhaustive search what is left of a secret."""
        if self._log is not None:
            self.log("secret", self.secrets.index(secret), *secret._state())

    def describe_secret(self) -> str:
        """Returns a line for a rejection, which names a secret if there is one."""
        if self.last_used is None:
            return ""
        return f"the secret {self.last_used._witness_text()} fits every reply"

    def _listed(self, candidates: Iterable[Any]) -> Sequence[Any]:
        if isinstance(candidates, (range, tuple)):
            listed: Sequence[Any] = candidates
        elif hasattr(candidates, "__len__"):
            listed = list(candidates)
        else:
            listed = list(islice(candidates, _MAX_LISTED_SECRETS + 1))
            if len(listed) > _MAX_LISTED_SECRETS:
                self.jury.fail(
                    f"there are more than {_MAX_LISTED_SECRETS:,} candidates; give "
                    "jury.secret a function that takes an rng and draws one of them"
                )
        if not listed:
            self.jury.fail("the secret has no candidates")
        return listed


def _read_pins(input_file: BinaryIO) -> list[str]:
    """Takes the pins from the start of an input."""
    prefix = PIN_PREFIX.encode()
    pins = []
    while input_file.seekable():
        if os.pread(input_file.fileno(), len(prefix), input_file.tell()) != prefix:
            break
        line = input_file.readline().decode("utf-8", "replace")
        pins.append(line.removeprefix(PIN_PREFIX).strip())
    return pins


def _number_of_pin(pin: str) -> int | None:
    """Returns the 5 of `@5`, or None if the pin spells its secret out."""
    if pin.startswith("@"):
        return _to_integer(pin[1:].encode())
    return None


def _count_equal(replies: list[Any]) -> tuple[list[Any], Counter[Any]]:
    """Returns a hashable key for each reply, and how often each key occurs."""
    try:
        return replies, Counter(replies)
    except TypeError:
        keys = list(map(_as_key, replies))
        return keys, Counter(keys)


def _as_key(reply: Any) -> object:
    """Returns a hashable value, which is equal for equal lists, sets or dicts."""
    if isinstance(reply, (list, tuple)):
        return tuple(map(_as_key, reply))
    if isinstance(reply, dict):
        return frozenset(map(_as_key, reply.items()))
    if isinstance(reply, set):
        return frozenset(reply)
    return reply


class _SampledSecret(Secret):
    """A secret from a space that is too large to list.

    Only a sample of the secrets that fit is known. Replies would soon leave just one of
    them, while many more fit, and a guess might then hit it. So the sample is refilled:
    the random draws behind its secrets are varied, which gives only secrets of the same
    space, and those are kept that would have got every reply. Where that may have
    missed the others, no verdict rests on the sample.
    """

    def __init__(self, adversary: _Adversary, space: Any, pin: str | None) -> None:
        super().__init__(adversary, [], pin=None)
        self._rng = adversary.rng
        self._tape = _Tape(self._rng)
        self._draw = space
        if isinstance(space, range):
            self._draw = lambda rng: space[rng.randrange(_length_of(space))]
        self._draws: list[list[int]] = []  # for each secret that remains
        self._bounds: list[list[int]] = []  # of each of those draws
        self._earlier_draws: list[list[int]] = []  # of the sample before the last reply
        self._known: set[object] = set()  # each secret that has been in the sample
        self._history: list[_PastReply] = []
        self._copies: dict[int, object] = {}  # see `_frozen`
        self._searched_at = -1  # the length of the history at the last full search
        self._doubt = ""  # why that search may have missed secrets
        self._audit: _ReplyAudit | None = None
        self._is_settled = False

        if pin is not None:
            self._is_pinned = True
            self._add_pinned(space, pin)
        self._admit([[]])
        while len(self._draws) < _SAMPLE_SIZE * self._share_affordable():
            if not self._admit([[]] * 16):
                break

    def require(self, holds: Callable[[Any], object], message: str) -> None:
        """Rejects, unless `holds` is true of every secret that fits the replies.

        If it is true of all that are found, but others may hide, the jury fails.
        """
        super().require(holds, message)
        self._search_for_rivals()
        super().require(holds, message)
        self._fail_if_in_doubt()

    def _narrow(self, reply_for: Callable[[Any], Any], avoid: object) -> Any:
        def is_unavoidable() -> bool:
            return all(reply_for(secret) == avoid for secret in self._remaining)

        if avoid is not _NO_DEFAULT and not self._is_pinned and is_unavoidable():
            self._search_for_rivals()
            if is_unavoidable():
                self._fail_if_in_doubt()
        reply = super()._narrow(reply_for, avoid)
        if not self._is_settled:
            self._refill()
        return reply

    def settle(self) -> Any:
        """Commits to one of the secrets that fit every reply, and returns it."""
        settled = super().settle()
        self._is_settled = True
        return settled

    def _note_reply(
        self, reply_for: Callable[[Any], Any], replies: list[Any], is_kept: list[bool]
    ) -> None:
        kept = list(compress(range(len(replies)), is_kept))
        dropped = [index for index, stays in enumerate(is_kept) if not stays]
        probes = [
            (self._remaining[index], is_kept[index])
            for index in kept[:_PROBES_PER_SIDE] + dropped[:_PROBES_PER_SIDE]
        ]
        frozen = _frozen(reply_for, self._copies, {})
        reply = _frozen(replies[kept[0]], {}, {})
        past = _PastReply(frozen, reply, probes, refill=self._share_affordable())
        self._history.append(past)

    def _keep(self, is_kept: list[bool]) -> None:
        if not all(is_kept):
            self._earlier_draws = self._draws
        self._draws = list(compress(self._draws, is_kept))
        self._bounds = list(compress(self._bounds, is_kept))
        super()._keep(is_kept)

    def _state(self) -> tuple[object, str]:
        return "sampled", ""

    def _add_pinned(self, space: Any, pin: str) -> None:
        number = _number_of_pin(pin)
        if not isinstance(space, range):
            if number is None:
                self._jury.fail(
                    f"a secret that a function draws is pinned by a number, as in "
                    f"'{PIN_PREFIX} @7', and not by {_quote(pin)}"
                )
            tape = _Tape(random.Random(number))
            self._draw(tape)
            self._admit([tape.draws])
        elif number is not None:
            self._admit([[number % _length_of(space)]])
        elif _to_integer(pin.encode()) is not None and int(pin) in space:
            self._admit([[space.index(int(pin))]])
        else:
            self._jury.fail(
                f"the pinned secret {_quote(pin)} is none of the candidates"
            )

    def _share_affordable(self) -> float:
        """Returns how much of a full sample, or of a full search, the work allows."""
        replies = len(self._history)
        work_per_secret = _WORK_PER_DRAW * len(self._draws[0]) + replies + 1
        # Later replies get less, so that a long dialogue stays quick.
        work = _SAMPLING_WORK / (replies + 20)
        return min(1, work / work_per_secret / _SAMPLE_SIZE)

    def _refill(self) -> None:
        batch_size = int(_PROPOSALS_PER_BATCH * self._share_affordable())
        idle_batches = 0
        for _ in range(8):
            if not batch_size or idle_batches == 2 or len(self._draws) >= _SAMPLE_SIZE:
                return
            if not self._admit([self._varied() for _ in range(batch_size)]):
                idle_batches += 1

    def _search_for_rivals(self) -> None:
        """Looks hard for more secrets that fit, before a verdict rests on a few."""
        if self._is_settled or self._searched_at == len(self._history):
            return
        self._searched_at = len(self._history)
        self._check_history()
        self._doubt = ""
        start = process_time()
        wanted = len(self._draws) + _SAMPLE_SIZE
        nearest = chain(
            _swaps(self._draws[0]), _moves(self._draws[0], self._bounds[0], levels=1)
        )
        is_finished = self._try_all(nearest, start + _NEAREST_SEARCH_S, wanted)
        for proposals in self._rival_proposals():
            self._try_all(proposals, start + _LAST_SEARCH_S, wanted)
        if not is_finished and len(self._draws) < _THIN_SAMPLE_SIZE:
            self._doubt = "a secret has too many parts to try changing each"
            return

        self._audit = self._audit or _ReplyAudit(self._draw_from, self._rng)
        self._audit.examine(self._history)
        self._try_all(self._audit.periodic_rivals(self._draws[0]), inf, wanted)
        number = self._audit.first_blinding_reply()
        if number and not self._is_covered_by_chance():
            self._doubt = f"replies such as number {number} are too much like a hash"

    def _try_all(
        self, proposals: Iterator[list[int]], deadline: float, wanted: int
    ) -> bool:
        """Admits what fits, and returns whether it got to the last proposal."""
        while process_time() < deadline and len(self._draws) < wanted:
            batch = list(islice(proposals, _PROPOSALS_PER_BATCH))
            if not batch:
                return True
            self._admit(batch)
        return False

    def _is_covered_by_chance(self) -> bool:
        """Whether new draws fit often enough to find rivals, as in a small space."""
        fits = 0
        batches = 4 * _AUDIT_WORK // (len(self._draws[0]) + 1) // _PROPOSALS_PER_BATCH
        for _ in range(batches):
            found = self._fitting([[]] * _PROPOSALS_PER_BATCH)
            self._add(found)
            fits += len(found)
            if fits >= _FITS_WANTED:
                return True
        return False

    def _fail_if_in_doubt(self) -> None:
        if self._doubt and not self._is_settled:
            self._jury.fail(
                f"cannot tell whether the solution has guessed: {self._doubt}, so a "
                "sample may miss secrets that fit; list the candidates, or call "
                "settle() before the first reply to play with a fixed secret"
            )

    def _rival_proposals(self) -> Iterator[Iterator[list[int]]]:
        """Yields series of draws. Each may start from what those before have found."""
        for index in range(_SECRETS_SWAPPED):
            if 0 < index < len(self._draws):
                yield _swaps(self._draws[index])
            if index < min(len(self._draws), _SECRETS_MOVED):
                yield _moves(self._draws[index], self._bounds[index])
        count = _LAST_SEARCH_BATCHES * _PROPOSALS_PER_BATCH
        yield (self._varied() for _ in range(count))

    def _varied(self) -> list[int]:
        """Returns the draws of a secret that remains, with a random change."""
        rng = self._rng
        index = rng.randrange(len(self._draws))
        draws = self._draws[index]
        if not draws:
            return draws
        if rng.random() < 0.5:
            # This keeps what three secrets share: a sum, a remainder or a parity.
            donors = rng.choice([self._draws, self._earlier_draws or self._draws])
            first = rng.choice(donors)
            second = rng.choice(donors)
            if rng.random() < 0.25:
                return _xored(draws, first, second)
            return _shifted(draws, first, second)

        draws = draws.copy()
        for _ in range(rng.choice([1, 1, 2, 3])):
            place = rng.randrange(len(draws))
            other = rng.randrange(len(draws))
            bound = self._bounds[index][place]
            step = 1 << rng.randrange(bound.bit_length())
            if place != other and rng.random() < 0.5:
                draws[place], draws[other] = draws[other], draws[place]
            else:
                nearby = draws[place] + rng.randint(-step, step)
                flipped = draws[place] ^ step
                draws[place] = rng.choice([nearby, flipped, rng.randrange(bound)])
        return draws

    def _admit(self, proposals: list[list[int]]) -> int:
        """Adds the new secrets that fit every reply, and returns how many there are."""
        return self._add(self._fitting(proposals))

    def _draw_from(self, given: list[int]) -> _Drawn:
        """Draws a secret. Where the given draws end, it makes random ones."""
        self._tape.rewind(given)
        return self._draw(self._tape), self._tape.draws, self._tape.bounds

    def _fitting(self, proposals: list[list[int]]) -> list[_Drawn]:
        found = list(map(self._draw_from, proposals))
        for past in reversed(self._history):
            found = past.fitting(found)
            if not found:
                break
        return found

    def _add(self, found: list[_Drawn]) -> int:
        if not found:
            return 0
        remaining = list(self._remaining)
        for secret, draws, bounds in found:
            identity = _identity(secret, draws)
            if identity not in self._known:
                self._known.add(identity)
                remaining.append(secret)
                self._draws.append(draws)
                self._bounds.append(bounds)
        added = len(remaining) - len(self._remaining)
        self._remaining = remaining
        if added:
            self._check_history()
        return added

    def _check_history(self) -> None:
        if not all(past.still_holds() for past in self._history):
            self._jury.fail(
                "a function given to reveal() now gives other replies than it did; "
                "pass it what it needs as a default, as in lambda s, x=x: s < x"
            )


class _PastReply:
    """A reply, the function that gave it, and whether it kept each of a few secrets."""

    def __init__(
        self,
        reply_for: Any,
        reply: object,
        probes: list[tuple[Any, bool]],
        refill: float,
    ) -> None:
        self.refill = refill  # the share of a full one that the sample then got
        self.reply_for = reply_for
        self.reply = reply
        self._probes = probes

    @property
    def dropped_any(self) -> bool:
        """Whether it took a secret out of the sample."""
        return not all(was_kept for _, was_kept in self._probes)

    def fitting(self, drawn: list[_Drawn]) -> list[_Drawn]:
        """Returns the secrets that would have got this reply."""
        reply_for = self.reply_for
        return [entry for entry in drawn if reply_for(entry[0]) == self.reply]

    def still_holds(self) -> bool:
        """Returns whether the function keeps and drops the same secrets as it did."""
        return all(
            (self.reply_for(secret) == self.reply) == was_kept
            for secret, was_kept in self._probes
        )


class _ReplyAudit:
    """Tests on new secrets whether the search for rivals can follow the replies.

    It follows smooth ones, such as comparisons, which a small change of the secret
    seldom alters. Beside them it follows either remainders or parities. It meets any
    other reply only by chance, so a few of those blind it.
    """

    def __init__(
        self, draw_from: Callable[[list[int]], _Drawn], rng: random.Random
    ) -> None:
        self._draw_from = draw_from
        self._rng = rng
        _, draws, bounds = draw_from([])
        self._bits = sum((bound - 1).bit_length() for bound in bounds)
        self._affordable = max(64, _AUDIT_WORK // (len(draws) + 1))  # in secrets
        self._pool = [draw_from([]) for _ in range(min(self._affordable, _SAMPLE_SIZE))]
        # For each kind of small change, what it makes of each secret of the pool.
        self._neighbours = [list(map(self._moved, self._pool))]
        swapped = list(map(self._swapped, self._pool))
        if swapped.count(None) <= len(swapped) // 2:
            self._neighbours.append(swapped)
        # Replies go by their numbers.
        self._examined: set[int] = set()
        self._rough: dict[int, _PastReply] = {}
        self._periods: dict[int, int] = {}
        self._parities: set[int] = set()

    def examine(self, history: list[_PastReply]) -> None:
        """Finds the kind of each reply. Of too many, those that had effect go first."""
        numbered = list(enumerate(history, 1))
        numbered.sort(key=lambda entry: not entry[1].dropped_any)
        for number, past in numbered[: min(self._affordable, _MAX_AUDITED_REPLIES)]:
            if number not in self._examined:
                self._examined.add(number)
                self._examine(number, past)

    def periodic_rivals(self, draws: list[int]) -> Iterator[list[int]]:
        """Yields the nearest draws that leave the same remainders."""
        if self._periods:
            period = lcm(*self._periods.values())
            for multiple in range(1, 2 * _TRIES_PER_FIT):
                yield [draws[0] - multiple * period]
                yield [draws[0] + multiple * period]

    def first_blinding_reply(self) -> int | None:
        """Returns the number of the reply that blinds the search, if one does."""
        by_remainders = self._first_blinding(self._periods)
        if by_remainders is None:
            return None
        by_parities = self._first_blinding(self._parities)
        return by_parities and max(by_remainders, by_parities)

    def _first_blinding(self, followed: Container[int]) -> int | None:
        """Returns the reply after which too few new secrets give all the others."""
        numbers = [number for number in sorted(self._rough) if number not in followed]
        if not numbers:
            return None
        tries = min(self._affordable, _TRIES_PER_FIT * _FITS_WANTED)
        survivors = [self._draw_from([]) for _ in range(tries)]
        for number in numbers:
            survivors = self._rough[number].fitting(survivors)
            if len(survivors) < _FITS_WANTED:
                return number
        return None

    def _examine(self, number: int, past: _PastReply) -> None:
        replies = [past.reply_for(secret) for secret, _, _ in self._pool]
        if self._is_smooth(past.reply_for, replies):
            return
        self._rough[number] = past
        by_reply: dict[object, list[_Drawn]] = {}
        for reply, drawn in zip(replies, self._pool):  # noqa: B905
            by_reply.setdefault(_as_key(reply), []).append(drawn)
        groups = list(by_reply.values())
        period = self._period(past.reply_for, groups)
        if period:
            self._periods[number] = period
        if self._is_parity(past, groups):
            self._parities.add(number)

    def _is_smooth(self, reply_for: Callable[[Any], Any], replies: list[Any]) -> bool:
        far_share = sum(map(ne, replies, replies[1:])) / len(replies)
        for neighbours in self._neighbours:
            changes = [
                reply_for(neighbour[0]) != reply
                for reply, neighbour in zip(replies, neighbours)  # noqa: B905
                if neighbour
            ]
            if sum(changes) <= _MAX_SMOOTH_SHARE * far_share * len(changes):
                return True
        return False

    def _period(
        self, reply_for: Callable[[Any], Any], groups: list[list[_Drawn]]
    ) -> int:
        """Returns the step after which a single draw's reply repeats, or else 0."""
        if any(len(draws) != 1 for _, draws, _ in self._pool):
            return 0
        differences = [
            draws[0] - group[0][1][0] for group in groups for _, draws, _ in group[1:]
        ]
        period = gcd(*differences)
        if len(differences) < _AUDIT_TRIALS or period < 2:
            return 0
        is_periodic = self._keeps_replies(
            reply_for, groups, lambda draws: [draws[0] + period]
        )
        return period if is_periodic else 0

    def _is_parity(self, past: _PastReply, groups: list[list[_Drawn]]) -> bool:
        """Whether it is one, and a refill by exclusive or could keep up with it."""
        if self._bits > _MAX_PARITY_BITS or past.refill < _MIN_PARITY_REFILL:
            return False
        if len(groups) > _MAX_PARITY_REPLIES:
            return False

        def change(draws: list[int]) -> list[int]:
            first, second = self._rng.sample(max(groups, key=len), 2)
            return _xored(draws, first[1], second[1])

        return self._keeps_replies(past.reply_for, groups, change)

    def _keeps_replies(
        self,
        reply_for: Callable[[Any], Any],
        groups: list[list[_Drawn]],
        change: Callable[[list[int]], list[int]],
    ) -> bool:
        """Whether a change of draws keeps every reply, the rare ones too."""
        trials = 0
        for _ in range(8 * _AUDIT_TRIALS):
            secret, draws, _ = self._rng.choice(self._rng.choice(groups))
            proposal = change(draws)
            other, other_draws, _ = self._draw_from(proposal)
            if other_draws != proposal:
                continue  # a draw was out of its bounds
            if reply_for(other) != reply_for(secret):
                return False
            trials += 1
            if trials == _AUDIT_TRIALS:
                return True
        return False

    def _swapped(self, drawn: _Drawn) -> _Drawn | None:
        """Returns another secret, by a swap of two draws that follow each other."""
        secret, draws, _ = drawn
        for place in self._some_places(len(draws) - 1):
            swapped = draws.copy()
            swapped[place], swapped[place + 1] = swapped[place + 1], swapped[place]
            other = self._draw_from(swapped)
            if _identity(other[0], other[1]) != _identity(secret, draws):
                return other
        return None

    def _some_places(self, count: int) -> list[int]:
        places = range(count)
        return self._rng.sample(places, min(len(places), 8))

    def _moved(self, drawn: _Drawn) -> _Drawn | None:
        """Returns another secret, by the least change of one draw that gives one."""
        secret, draws, bounds = drawn
        identity = _identity(secret, draws)
        for place in self._some_places(len(draws)):
            nearest = None
            # A float or a key of a shuffle needs a long step, so its size is bisected.
            low = level = 0
            high = (bounds[place] - 1).bit_length()
            while low < high:
                moved = draws.copy()
                moved[place] += 1 << level
                if moved[place] >= bounds[place]:
                    moved[place] -= 2 << level
                other = self._draw_from(moved)
                if _identity(other[0], other[1]) == identity:
                    low = level + 1
                else:
                    nearest = other
                    high = level
                level = (low + high) // 2
            if nearest:
                return nearest
        return None


class _Tape(random.Random):
    """An `rng` that repeats given draws, makes any further ones, and records them all.

    A draw is an integer below a bound.
    """

    def __init__(self, source: random.Random) -> None:
        super().__init__(0)
        self._source = source
        self.rewind([])

    def rewind(self, given: list[int]) -> None:
        """Starts a new record, which begins with the given draws."""
        self._given = given
        self.draws: list[int] = []
        self.bounds: list[int] = []

    def _randbelow(self, bound: int) -> int:
        """`Random` builds `randrange`, `randint`, `choice` and `sample` on this."""
        if len(self.draws) < len(self._given):
            value = self._given[len(self.draws)] % bound
        else:
            value = self._source.randrange(bound)
        self.draws.append(value)
        self.bounds.append(bound)
        return value

    def random(self) -> float:
        """Returns a float from 0 to 1."""
        return self._randbelow(1 << 53) / (1 << 53)

    def getrandbits(self, count: int, /) -> int:
        """Returns an integer of so many bits."""
        return self._randbelow(1 << count)

    def shuffle(self, items: Any) -> None:
        """Sorts by random keys, so that a small change of draws moves few items."""
        keys = [self._randbelow(1 << 40) for _ in items]
        order = sorted(range(len(items)), key=keys.__getitem__)
        items[:] = [items[index] for index in order]

    def sample(self, population: Any, k: int, **more: Any) -> list[Any]:
        """Returns k of the items. If that is all of them, it is as `shuffle`."""
        if more or k != len(population):
            return super().sample(population, k, **more)
        items = list(population)
        self.shuffle(items)
        return items


def _shifted(draws: list[int], first: list[int], second: list[int]) -> list[int]:
    return list(map(sub, map(add, draws, first), second))


def _xored(draws: list[int], first: list[int], second: list[int]) -> list[int]:
    return list(map(xor, map(xor, draws, first), second))


def _swaps(draws: list[int]) -> Iterator[list[int]]:
    """Yields the draws with each two swapped that are neighbours by place or value."""
    places = list(range(len(draws)))
    by_value = sorted(places, key=draws.__getitem__)
    for index in range(1, len(draws)):
        for order in (places, by_value):
            first = order[index - 1]
            second = order[index]
            if draws[first] != draws[second]:
                swapped = draws.copy()
                swapped[first], swapped[second] = swapped[second], swapped[first]
                yield swapped


def _moves(
    draws: list[int], bounds: list[int], levels: int | None = None
) -> Iterator[list[int]]:
    """Yields the draws with one of them moved by a small or a round step."""
    # The widest steps come first: the narrow ones may not change a float's outcome.
    for level in range(levels or max(bounds, default=0).bit_length()):
        for place, bound in enumerate(bounds):
            bits = bound.bit_length()
            if level >= bits:
                continue
            own = draws[place]
            steps = {1 << (bits - 1 - level), level + 1, 10**level}
            values = {(own + sign * step) % bound for step in steps for sign in (-1, 1)}
            for value in values - {own}:
                yield [*draws[:place], value, *draws[place + 1 :]]


def _identity(secret: Any, draws: list[int]) -> object:
    """Returns what tells a secret from others. Different draws may give equal ones."""
    if isinstance(secret, (int, float, str, bytes, tuple, list, set, frozenset, dict)):
        return repr(secret)
    return tuple(draws)


def _length_of(numbers: range) -> int:
    """`len` cannot count beyond 63 bits."""
    return numbers.index(numbers[-1]) + 1


def _frozen(value: Any, copies: dict[int, object], seen: dict[int, Any]) -> Any:
    """Returns a copy of a value, or of a function along with the variables it reads.

    `lambda s: s < x` would otherwise see the x of a later question. `copies` holds the
    last copy of each list, set and dict, so that a fixed table is copied only once.
    """
    from copy import deepcopy  # noqa: PLC0415 - only a sampled secret needs it

    if isinstance(value, FunctionType):
        return seen.get(id(value)) or _frozen_function(value, copies, seen)
    try:
        if not isinstance(value, (list, set, dict)):
            return deepcopy(value)
        if id(value) not in copies or copies[id(value)] != value:
            copies[id(value)] = deepcopy(value)
    except (TypeError, ValueError, RecursionError):
        return value  # such as a module; `_PastReply.still_holds` notices a change
    return copies[id(value)]


def _frozen_function(
    function: FunctionType, copies: dict[int, object], seen: dict[int, Any]
) -> FunctionType:
    old_cells = function.__closure__ or ()
    cells = tuple(CellType() for _ in old_cells)
    variables = dict(function.__globals__)
    frozen = FunctionType(function.__code__, variables, closure=cells or None)
    seen[id(function)] = frozen  # it may call itself

    def freeze(value: Any) -> Any:
        return _frozen(value, copies, seen)

    for name in _names_in(function.__code__) & variables.keys():
        variables[name] = freeze(variables[name])
    for cell, old_cell in zip(cells, old_cells):  # noqa: B905
        if old_cell != CellType():  # a variable may have no value yet
            cell.cell_contents = freeze(old_cell.cell_contents)
    frozen.__defaults__ = tuple(map(freeze, function.__defaults__ or ()))
    keyword_defaults = function.__kwdefaults__ or {}
    frozen.__kwdefaults__ = {
        name: freeze(value) for name, value in keyword_defaults.items()
    }
    return frozen


def _names_in(code: CodeType) -> set[str]:
    names = set(code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names |= _names_in(constant)
    return names

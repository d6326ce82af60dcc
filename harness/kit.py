"""A small kit for writing interactors, checkers, validators, generators and shrinkers.

It needs only the standard library, of Python 3.9 or later, so that `judge export` can ship it.
"""

from __future__ import annotations

import os
import random
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, BinaryIO, NoReturn

__all__ = ["Jury", "Reader", "Validator", "generate", "offer"]

_ACCEPTED, _REJECTED = 42, 43
_LONGEST_TOKEN = 1 << 16
_MOST_CANDIDATE_BYTES = 32 << 20
_SMALL = {b"%d" % value: value for value in range(1000)}  # most tokens, without parsing
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,999}")
_TRUTHS = {
    **dict.fromkeys(("true", "yes", "on", "t", "y"), True),
    **dict.fromkeys(("false", "no", "off", "f", "n", ""), False),
}
_ANNOTATIONS = {kind.__name__: kind for kind in (bool, int, float, str)}
_REQUIRED = object()
_TAKES_ANY_KEYWORD = 8  # inspect.CO_VARKEYWORDS


def _shown(text: str) -> str:
    return ascii(text if len(text) <= 40 else text[:37] + "...")


class Reader:
    """Reads tokens, and calls `fault` with a message for anything unexpected. No bytes can make it raise."""

    def __init__(self, stream: BinaryIO, fault: Callable[[str], NoReturn]) -> None:
        self._stream = stream
        self.fault = fault
        self._tokens: list[bytes] = []  # last first
        self._unfinished = b""

    def at_end(self) -> bool:
        """Waits for a token or for the end of the stream."""
        while not self._tokens:
            data = os.read(self._stream.fileno(), 1 << 16)
            text, self._unfinished = self._unfinished + data, b""
            if not text:
                return True
            self._tokens = text.split()
            if data and not data[-1:].isspace():
                self._unfinished = self._tokens.pop()
                if len(self._unfinished) > _LONGEST_TOKEN and not self._tokens:
                    self.fault(f"a token is longer than {_LONGEST_TOKEN} bytes")
            self._tokens.reverse()
        return False

    def token(self, what: str = "a token", pattern: str | None = None) -> str:
        if not self._tokens and self.at_end():
            self.fault(f"the output ended where {what} was expected")
        token = self._tokens.pop().decode("latin-1")
        if pattern is not None and not re.fullmatch(pattern, token):
            self.fault(f"expected {what}, got {_shown(token)}")
        return token

    def integer(self, low: int, high: int, what: str = "an integer") -> int:
        if (
            self._tokens
            and (small := _SMALL.get(self._tokens[-1])) is not None
            and low <= small <= high
        ):
            self._tokens.pop()
            return small
        token = self.token(what)
        if not _INTEGER.fullmatch(token) or not low <= (value := int(token)) <= high:
            self.fault(f"expected {what} from {low} to {high}, got {_shown(token)}")
        return value

    def end(self) -> None:
        if not self.at_end():
            self.fault(f"expected the end of the output, got {_shown(self.token())}")

    def text(self) -> str:
        """The whole stream, in place of reading it by tokens."""
        return self._stream.read().decode("utf-8", "replace")


class Jury:
    """One run of a checker or an interactor, called as `PROGRAM input answer feedback_dir/ [args]`.

    A mistake in `output` rejects the solution. A mistake in `input` or `answer` is the jury's own failure.
    """

    def __init__(self) -> None:
        if len(sys.argv) < 4:
            sys.exit(f"usage: {sys.argv[0]} INPUT ANSWER FEEDBACK_DIR/ [ARGS]")
        self._feedback = sys.argv[3]
        self.args = sys.argv[4:]
        self.input = self._file(sys.argv[1], "input")
        self.answer = self._file(sys.argv[2], "answer")
        self.output = Reader(sys.stdin.buffer, self.reject)
        self.seed = os.environ.get("JUDGE_SEED", "")
        # Called on a rejection; what it returns is added to the message.
        self.context: Callable[[], str] = str

    def _file(self, path: str, role: str) -> Reader:
        return Reader(
            open(path, "rb"),
            lambda message: self.fail(f"in the {role} file: {message}"),
        )

    def send(self, *lines: object) -> None:
        data = ("\n".join(map(str, lines)) + "\n").encode()
        try:
            while data:
                data = data[os.write(1, data) :]
        except (
            BrokenPipeError
        ):  # under another judge, a solution that has left; the next read tells
            return

    def leave(self, name: str, text: str) -> None:
        """Writes a file in the feedback folder."""
        with open(
            os.path.join(self._feedback, name),
            "w",
            encoding="utf-8",
            errors="backslashreplace",
        ) as file:
            file.write(text)

    def accept(self, message: str = "", score: float | None = None) -> NoReturn:
        """Ends the dialogue, and accepts if the solution writes nothing more but white space.

        `score` is the share of the case's points that it earns, from 0 to 1.
        """
        if message and isinstance(message, (int, float)):
            self.fail(
                f"accept() takes a message first; for a score, write accept(score={message!r})"
            )
        if score is not None and not 0 <= score <= 1:
            self.fail(
                f"accept() takes a score from 0 to 1, as a share of the case's points, and not {score}"
            )
        os.dup2(2, 1)  # ends the output, and leaves a late print somewhere to go
        self.output.end()
        if (
            score is not None and score < 1
        ):  # a pass-fail group takes no score, not even a full one
            self.leave("score_multiplier.txt", f"{float(score)!r}\n")
        if message:
            self.leave("judgemessage.txt", message + "\n")
        sys.exit(_ACCEPTED)

    def reject(self, message: str) -> NoReturn:
        self.leave("judgemessage.txt", f"{message}\n{self.context()}".strip() + "\n")
        sys.exit(_REJECTED)

    def fail(self, message: str) -> NoReturn:
        """Reports a fault of the jury, which is never charged to the solution."""
        sys.exit(message)


class Validator:
    """Reads an input from standard input, line by line, and holds it to an exact layout."""

    def __init__(self) -> None:
        self.args = sys.argv[1:]
        self._lines = sys.stdin.buffer.read().decode("latin-1").split("\n")
        rest = self._lines.pop()
        self.number = len(self._lines) + 1
        if rest:
            self.reject("the last line has no line end")
        self.number = 0

    def at_end(self) -> bool:
        return self.number == len(self._lines)

    def line(self, pattern: str = ".*", what: str = "a line") -> str:
        self.number += 1
        if self.number > len(self._lines):
            self.reject(f"expected {what}, but the input ends")
        text = self._lines[self.number - 1]
        if not re.fullmatch(pattern, text):
            self.reject(f"expected {what}, got {_shown(text)}")
        return text

    def integers(
        self, count: int, low: int, high: int, what: str = "values"
    ) -> list[int]:
        """A line of integers with single spaces between them."""
        text = self.line(what=what)
        words = text.split(" ") if text else []
        if len(words) != count:
            self.reject(
                f"{what}: expected {count} on this line, with single spaces between, got {_shown(text)}"
            )
        for word in dict.fromkeys(words):
            if not _INTEGER.fullmatch(word) or not low <= int(word) <= high:
                self.reject(
                    f"{what}: expected an integer from {low} to {high}, got {_shown(word)}"
                )
        return list(map(int, words))

    def reject(self, message: str) -> NoReturn:
        print(f"line {self.number}: {message}", file=sys.stderr)
        sys.exit(_REJECTED)

    def accept(self) -> NoReturn:
        if not self.at_end():
            self.reject(f"expected the end of the input, got {_shown(self.line())}")
        sys.exit(_ACCEPTED)


def generate(make: Callable[..., str]) -> None:
    """Prints `make(rng, **options)`. Arguments are `name=value`; each takes the type of its default or annotation."""
    function: Any = make
    while hasattr(function, "__wrapped__") and not function.__kwdefaults__:
        function = function.__wrapped__
    defaults, positional_only = _parameters(function)
    options = {}
    for argument in sys.argv[1:]:
        name, equals, text = argument.partition("=")
        if name == "seed" and defaults.get(name) is not _REQUIRED:
            continue
        if name not in defaults and not function.__code__.co_flags & _TAKES_ANY_KEYWORD:
            sys.exit(
                f"unknown argument {_shown(name)}; there are: {', '.join({**defaults, 'seed': None})}"
            )
        if not equals and isinstance(defaults.get(name), bool):
            sys.exit(f"{name} needs a value, as in {name}=true")
        options[name] = _value(
            name, text, defaults.get(name), function.__annotations__.get(name)
        )
    if missing := [
        f"{name}="
        for name, value in defaults.items()
        if value is _REQUIRED and name not in options
    ]:
        sys.exit(f"the call lacks {', '.join(missing)}")
    in_order = [options.pop(name, defaults[name]) for name in positional_only]
    sys.stdout.write(
        make(random.Random(" ".join(sorted(sys.argv[1:]))), *in_order, **options)
    )


def _parameters(function: Any) -> tuple[dict[str, Any], Sequence[str]]:
    """The default of each parameter after `rng`, and the names of the positional-only ones.

    Importing `inspect` for this would take longer than most generators do.
    """
    code, first = function.__code__, 1 + hasattr(function, "__self__")
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    defaults = dict(
        zip(reversed(names[: code.co_argcount]), reversed(function.__defaults__ or ()))
    )  # noqa: B905
    defaults.update(function.__kwdefaults__ or {})
    options = names[min(first, code.co_argcount) :]
    return {name: defaults.get(name, _REQUIRED) for name in options}, names[
        first : code.co_posonlyargcount
    ]


def _value(name: str, text: str, default: object, annotation: object) -> object:
    kind: Any = type(default)
    wanted = f"a value like {default!r}"
    if default is None or default is _REQUIRED:
        # An annotation may be a type, a union with None, or the text of either.
        named = re.search(r"\b(bool|int|float|str)\b", str(annotation))
        if not named:
            return _literal(text)
        kind, wanted = _ANNOTATIONS[named[0]], f"a value of type {named[0]}"
    try:
        if kind is bool:
            return _TRUTHS[text.lower()] if text.lower() in _TRUTHS else bool(int(text))
        return kind(text)
    except (ValueError, TypeError, ArithmeticError):
        sys.exit(
            f"{name} needs {'true or false' if kind is bool else wanted}, not {_shown(text)}"
        )


def _literal(text: str) -> object:
    """The value of a parameter that has no type."""
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return {"true": True, "false": False}.get(text.lower(), text)


def offer(simpler: Callable[[Sequence[str]], Iterable[Sequence[str]]]) -> None:
    """Runs a shrinker: `simpler` takes the input's lines and yields smaller inputs, boldest first."""
    written = 0
    for lines in simpler(sys.stdin.read().splitlines()):
        written += sys.stdout.write("\n".join(lines) + "\n\0")
        if written > _MOST_CANDIDATE_BYTES:
            return

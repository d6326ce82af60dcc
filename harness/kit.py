"""A small kit for writing interactors, checkers, validators, generators and shrinkers.

It needs only the standard library, of Python 3.9 or later, so that `judge export` can
ship it.
"""

from __future__ import annotations

import os
import random
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, BinaryIO, NoReturn

__all__ = ["Jury", "Reader", "Validator", "generate", "offer"]

_ACCEPTED = 42
_REJECTED = 43
_MAX_TOKEN_BYTES = 1 << 16
_MAX_CANDIDATE_BYTES = 32 << 20
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,999}")
# Most tokens are among these, and are read without parsing.
_SMALL_INTEGERS = {b"%d" % value: value for value in range(1000)}

_TRUE_WORDS = ("true", "yes", "on", "t", "y")
_FALSE_WORDS = ("false", "no", "off", "f", "n", "")
_TYPES_BY_NAME = {"bool": bool, "int": int, "float": float, "str": str}
_NO_DEFAULT = object()
_TAKES_ANY_KEYWORD = 8  # inspect.CO_VARKEYWORDS


class Reader:
    """Reads tokens from a stream, and calls `fault` with a message for a bad one.

    No bytes can make it raise an exception. `what` names a token in such a message.
    """

    def __init__(self, stream: BinaryIO, fault: Callable[[str], NoReturn]) -> None:
        self.fault = fault
        self._stream = stream
        self._tokens: list[bytes] = []  # last first
        self._unfinished_token = b""

    def token(self, what: str = "a token", pattern: str | None = None) -> str:
        """Returns the next token, which must match the regular expression `pattern`."""
        if not self._tokens and self.at_end():
            self.fault(f"the output ended where {what} was expected")
        token = self._tokens.pop().decode("latin-1")
        if pattern is not None and not re.fullmatch(pattern, token):
            self.fault(f"expected {what}, got {_quote(token)}")
        return token

    def integer(self, low: int, high: int, what: str = "an integer") -> int:
        """Returns the next token as an integer, which must be from `low` to `high`."""
        if self._tokens:
            small = _SMALL_INTEGERS.get(self._tokens[-1])
            if small is not None and low <= small <= high:
                self._tokens.pop()
                return small
        token = self.token(what)
        if not _INTEGER.fullmatch(token) or not low <= (value := int(token)) <= high:
            self.fault(f"expected {what} from {low} to {high}, got {_quote(token)}")
        return value

    def at_end(self) -> bool:
        """Returns whether no token is left. It waits for a token or for the end."""
        while not self._tokens:
            data = os.read(self._stream.fileno(), 1 << 16)
            text = self._unfinished_token + data
            self._unfinished_token = b""
            if not text:
                return True
            self._tokens = text.split()
            if data and not data[-1:].isspace():
                self._unfinished_token = self._tokens.pop()
                if not self._tokens and len(self._unfinished_token) > _MAX_TOKEN_BYTES:
                    self.fault(f"a token is longer than {_MAX_TOKEN_BYTES} bytes")
            self._tokens.reverse()
        return False

    def end(self) -> None:
        """Checks that no token is left, and returns nothing."""
        if not self.at_end():
            self.fault(f"expected the end of the output, got {_quote(self.token())}")

    def text(self) -> str:
        """Returns the whole stream as text. Use it in place of reading tokens."""
        return self._stream.read().decode("utf-8", "replace")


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
        self.input = self._open(sys.argv[1], "input")
        self.answer = self._open(sys.argv[2], "answer")
        self.output = Reader(sys.stdin.buffer, self.reject)
        self.seed = os.environ.get("JUDGE_SEED", "")
        # Called on a rejection; what it returns is added to the message.
        self.context: Callable[[], str] = str

    def send(self, *lines: object) -> None:
        """Sends each value to the solution as a line, at once. Returns nothing."""
        data = ("\n".join(map(str, lines)) + "\n").encode()
        try:
            while data:
                written = os.write(1, data)
                data = data[written:]
        except BrokenPipeError:
            # Under another judge, the solution has exited. The next read shows that.
            return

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
        self.leave("judgemessage.txt", f"{message}\n{self.context()}".strip() + "\n")
        sys.exit(_REJECTED)

    def fail(self, message: str) -> NoReturn:
        """Reports a fault of the jury, and not of the solution. Never returns."""
        sys.exit(message)

    def _open(self, path: str, role: str) -> Reader:
        def fault(message: str) -> NoReturn:
            self.fail(f"in the {role} file: {message}")

        return Reader(open(path, "rb"), fault)


class Validator:
    """Reads an input from standard input, line by line, and checks its exact layout.

    `number` is that of the last line read. `what` names a line in a rejection.
    """

    def __init__(self) -> None:
        self.args = sys.argv[1:]
        self._lines = sys.stdin.buffer.read().decode("latin-1").split("\n")
        self.number = 0
        after_last_line_end = self._lines.pop()
        if after_last_line_end:
            self.number = len(self._lines) + 1
            self.reject("the last line has no line end")

    def line(self, pattern: str = ".*", what: str = "a line") -> str:
        """Returns the next line, which must match the regular expression `pattern`."""
        self.number += 1
        if self.number > len(self._lines):
            self.reject(f"expected {what}, but the input ends")
        text = self._lines[self.number - 1]
        if not re.fullmatch(pattern, text):
            self.reject(f"expected {what}, got {_quote(text)}")
        return text

    def integers(
        self, count: int, low: int, high: int, what: str = "values"
    ) -> list[int]:
        """Returns the next line as a list of `count` integers from `low` to `high`.

        There must be single spaces between them.
        """
        text = self.line(what=what)
        words = text.split(" ") if text else []
        if len(words) != count:
            self.reject(
                f"{what}: expected {count} on this line, with single spaces between, "
                f"got {_quote(text)}"
            )
        for word in dict.fromkeys(words):
            if not _INTEGER.fullmatch(word) or not low <= int(word) <= high:
                self.reject(
                    f"{what}: expected an integer from {low} to {high}, "
                    f"got {_quote(word)}"
                )
        return list(map(int, words))

    def at_end(self) -> bool:
        """Returns whether every line has been read."""
        return self.number == len(self._lines)

    def accept(self) -> NoReturn:
        """Declares the input valid, if every line has been read. Never returns."""
        if not self.at_end():
            self.reject(f"expected the end of the input, got {_quote(self.line())}")
        sys.exit(_ACCEPTED)

    def reject(self, message: str) -> NoReturn:
        """Declares the input invalid at the last line read. Never returns."""
        print(f"line {self.number}: {message}", file=sys.stderr)
        sys.exit(_REJECTED)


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
    for number_type in (int, float):
        try:
            return number_type(text)
        except ValueError:
            continue
    return {"true": True, "false": False}.get(text.lower(), text)


def _quote(text: str) -> str:
    if len(text) > 40:
        text = text[:37] + "..."
    return ascii(text)

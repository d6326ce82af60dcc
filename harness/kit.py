"""A small kit for writing interactors, checkers, validators, generators and shrinkers.

It needs only the standard library, of Python 3.9 or later, so that `judge export` can
ship it. That is also why it is one file. The public classes and functions come first,
then what `generate` needs, then what `Jury.secret` needs.
"""

from __future__ import annotations

import os
import random
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress, islice
from time import process_time
from types import CellType, CodeType, FunctionType
from typing import Any, BinaryIO, NoReturn

__all__ = ["Jury", "Reader", "Secret", "Validator", "generate", "offer"]

# An input's first lines may start with this, to pin the interactor's secrets in turn.
PIN_PREFIX = "#secret:"
# `judge stress --exhaustive` names the choices to make in this variable, and reads what
# came of them from this feedback file.
BRANCH_VARIABLE = "JUDGE_BRANCH"
BRANCH_LOG = "branch.log"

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
_PUNCTUATION_TO_SPACES = str.maketrans("()[],'\"", "       ")
_TAKES_ANY_KEYWORD = 8  # inspect.CO_VARKEYWORDS

_MAX_LISTED_SECRETS = 2_000_000
_MAX_SECRET_CHARACTERS = 1000  # in a message or a pin
_INPUT_BYTES_IN_SEED = 4096
_SAMPLE_SIZE = 512
_PROPOSALS_PER_BATCH = 128
_PROBES_PER_SIDE = 4
# Work is counted in calls of a `reveal` function, so that a sample is the same on every
# machine. Only the last search, which can only find more rivals, also obeys a clock.
_WORK_PER_DRAW = 5
_SAMPLING_WORK = 4_000_000
_SECRETS_SWAPPED = 64
_SECRETS_MOVED = 4
_LAST_SEARCH_BATCHES = 64
_LAST_SEARCH_S = 2


class Reader:
    """Reads tokens from a stream, and calls `fault` with a message for a bad one.

    No bytes can make it raise an exception. `what` names a token in such a message.
    """

    def __init__(self, stream: BinaryIO, fault: Callable[[str], NoReturn]) -> None:
        self.fault = fault
        self._stream = stream
        self._tokens: list[bytes] = []  # last first
        self._unfinished_token = b""
        self._tokens_received = 0

    @property
    def tokens_read(self) -> int:
        """How many tokens have been returned so far."""
        return self._tokens_received - len(self._tokens)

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
            self._tokens_received += len(self._tokens)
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

        return Reader(file, fault)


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
            index = self._adversary.pick([1] * len(self._remaining), fingerprint=0)
        self._keep([place == index for place in range(len(self._remaining))])
        return self._remaining[0]

    def _narrow(self, reply_for: Callable[[Any], Any], avoid: object) -> Any:
        replies = list(map(reply_for, self._remaining))
        groups, sizes = _group_equal(replies)
        if self._is_pinned:
            kept = groups[self._witness]
        else:
            if avoid is not _NO_DEFAULT and avoid in replies:
                sizes[groups[replies.index(avoid)]] = 0
            kept = self._adversary.pick(sizes, fingerprint=hash(tuple(groups)))
        is_kept = [group == kept for group in groups]
        self._note_reply(reply_for, replies, is_kept)
        self._keep(is_kept)
        self._adversary.last_used = self
        return replies[groups.index(kept)]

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
        while not self.at_end() and self._lines[self.number].startswith(PIN_PREFIX):
            self.number += 1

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

    def pick(self, sizes: list[int], fingerprint: int) -> int:
        """Returns the index of a largest group, or of the one that the judge names.

        The fingerprint lets the judge see that two runs had the same choice to make.
        """
        if len(sizes) == 1:
            return 0
        if self._log is None:
            largest = max(sizes)
            tied = [index for index, size in enumerate(sizes) if size == largest]
            return self.rng.choice(tied)
        rank = self._branch.pop() if self._branch else 0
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
    if pin.startswith("@") and _INTEGER.fullmatch(pin[1:]):
        return int(pin[1:])
    return None


def _group_equal(replies: list[Any]) -> tuple[list[int], list[int]]:
    """Returns the number of each reply's group, and the size of each group."""
    keys = replies
    try:
        distinct = dict.fromkeys(keys)
    except TypeError:
        keys = list(map(_as_key, replies))
        distinct = dict.fromkeys(keys)
    numbers = {key: number for number, key in enumerate(distinct)}
    groups = list(map(numbers.__getitem__, keys))
    sizes = [0] * len(numbers)
    for group in groups:
        sizes[group] += 1
    return groups, sizes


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
    space, and those are kept that would have got every reply.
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

        if pin is not None:
            self._is_pinned = True
            self._add_pinned(space, pin)
        self._admit([[]])
        while len(self._draws) < _SAMPLE_SIZE * self._share_affordable():
            if not self._admit([[]] * 16):
                break

    def require(self, holds: Callable[[Any], object], message: str) -> None:
        """Rejects, unless `holds` is true of every fitting secret that it can find."""
        super().require(holds, message)
        if self._searched_at < len(self._history):
            self._searched_at = len(self._history)
            self._search_for_rivals()
            super().require(holds, message)

    def _narrow(self, reply_for: Callable[[Any], Any], avoid: object) -> Any:
        if avoid is not _NO_DEFAULT and all(
            reply_for(secret) == avoid for secret in self._remaining
        ):
            self._search_for_rivals()
        reply = super()._narrow(reply_for, avoid)
        self._refill()
        return reply

    def settle(self) -> Any:
        """Commits to one of the secrets that fit every reply, and returns it."""
        settled = super().settle()
        self._history.append(_PastReply(lambda secret: secret, settled, probes=[]))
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
        self._history.append(_PastReply(frozen, reply, probes))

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
        elif _INTEGER.fullmatch(pin) and int(pin) in space:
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
        self._check_history()
        deadline = process_time() + _LAST_SEARCH_S
        wanted = len(self._draws) + _SAMPLE_SIZE
        for proposals in self._rival_proposals():
            while process_time() < deadline and len(self._draws) < wanted:
                batch = list(islice(proposals, _PROPOSALS_PER_BATCH))
                if not batch:
                    break
                self._admit(batch)

    def _rival_proposals(self) -> Iterator[Iterator[list[int]]]:
        """Yields series of draws. Each may start from what those before have found."""
        for index in range(_SECRETS_SWAPPED):
            if index < len(self._draws):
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
            triples = zip(draws, rng.choice(donors), rng.choice(donors))  # noqa: B905
            if rng.random() < 0.25:
                return [own ^ first ^ second for own, first, second in triples]
            return [own + first - second for own, first, second in triples]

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
        tape = self._tape
        found = []
        for proposal in proposals:
            tape.rewind(proposal)
            found.append((self._draw(tape), tape.draws, tape.bounds))
        for past in reversed(self._history):
            reply_for = past.reply_for
            found = [entry for entry in found if reply_for(entry[0]) == past.reply]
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
        self, reply_for: Any, reply: object, probes: list[tuple[Any, bool]]
    ) -> None:
        self.reply_for = reply_for
        self.reply = reply
        self._probes = probes

    def still_holds(self) -> bool:
        """Returns whether the function keeps and drops the same secrets as it did."""
        return all(
            (self.reply_for(secret) == self.reply) == was_kept
            for secret, was_kept in self._probes
        )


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


def _swaps(draws: list[int]) -> Iterator[list[int]]:
    """Yields the draws with each two swapped that are neighbours by place or value."""
    places = list(range(len(draws)))
    by_value = sorted(places, key=draws.__getitem__)
    for index in range(1, len(draws)):
        for order in (places, by_value):
            first = order[index - 1]
            second = order[index]
            swapped = draws.copy()
            swapped[first], swapped[second] = swapped[second], swapped[first]
            yield swapped


def _moves(draws: list[int], bounds: list[int]) -> Iterator[list[int]]:
    """Yields the draws with one of them moved by a small or a round step."""
    # The widest steps come first: the narrow ones may not change a float's outcome.
    for level in range(max(bounds, default=0).bit_length()):
        for place, bound in enumerate(bounds):
            bits = bound.bit_length()
            if level >= bits:
                continue
            for step in {1 << (bits - 1 - level), level + 1, 10**level % bound}:
                for value in (draws[place] - step, draws[place] + step):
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
    frozen = FunctionType(function.__code__, variables, closure=cells)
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

"""Reads and checks settings, in YAML or JSON, with errors that say where a fault is.

A `Node` is one value, and its methods convert it or raise a `UsageError`.
`Node.entries` gives a mapping as `Settings`, whose methods do the same for a key that
may be absent.
"""

import marshal
import os
import shlex
from collections.abc import Collection, Mapping
from typing import Any, TypeVar, cast

from harness import files
from harness.errors import UsageError, suggest
from harness.rules.compare import to_float
from harness.store.digests import digest, key_of
from harness.store.store import Store
from harness.text import clip, is_one_line

MAX_MB = 64  # of one file
TIME_RANGE_S = (0.001, 86400)
MEMORY_RANGE_MB = (1, 1 << 20)

# The kinds of node, as messages name them.
TEXT = "text"
NULL = "nothing"
LIST = "a list"
MAP = "a mapping"
VALUE = "a plain value"  # a number, boolean or null; only in a package or in JSON

# A node as the YAML parser gives it: the first seven arguments of `Node`. It is a
# plain tuple, so that the cache can load it quickly.
Raw = tuple[str, Any, int, int, tuple[int, int], str, Any]

_CACHE_LAYOUT = 4  # changes whenever `Raw` does
_TRUE_WORDS = ("true", "yes", "on")
_FALSE_WORDS = ("false", "no", "off")
_MERGE_KEY = "<<"

Default = TypeVar("Default")


class Node:
    """A value in a settings file, which knows its place and its key."""

    def __init__(
        self,
        kind: str,
        content: Any,
        line: int = -1,
        column: int = 0,
        end: tuple[int, int] = (0, 0),
        style: str = "",
        resolved: object = None,
        file: str = "",
        key: str = "",
        lenient: bool = False,
    ) -> None:
        self.kind = kind
        self.content = content  # a scalar's text as typed, or a collection's members
        self.line = line  # from 0, or -1 if the value is not from a line of a file
        self.column = column
        self.end = end  # the line and the column just after the value
        self.style = style  # a scalar's quote or block mark; "flow" for [] and {}
        self.resolved = resolved  # what a VALUE stands for
        self.file = file
        self.key = key
        self.lenient = lenient  # it is a package's, and is read as other tools read it

    @staticmethod
    def of_option(option: str, text: str) -> "Node":
        """A command-line value, to be read as the same value in a file would be."""
        return Node(TEXT, text, file=option)

    @property
    def is_null(self) -> bool:
        """Whether the value is left out, or is `~` or `null` without quotes."""
        if self.kind == NULL:
            return True
        if self.lenient:
            return self.kind == VALUE and self.resolved is None
        return self.kind == TEXT and not self.style and self.content in ("~", "null")

    @property
    def place(self) -> str:
        """The file and, if it is known, the line."""
        if self.line < 0:
            return self.file
        return f"{self.file}:{self.line + 1}"

    def error(self, message: str) -> UsageError:
        """An error about this value, for the caller to raise."""
        prefixes = [prefix for prefix in (self.place, self.key) if prefix]
        return UsageError(": ".join([*prefixes, message]))

    def text(self) -> str:
        """The scalar as it was typed."""
        if self.kind == NULL:
            return ""
        if self.kind != VALUE:
            self._require(TEXT)
        return str(self.content)

    def value(self) -> object:
        """The scalar as PyYAML reads a package: `1_000` is a number, `yes` is true."""
        if self.kind == VALUE:
            return self.resolved
        return self.text()

    def name(self) -> str:
        """Text that is not empty, and lies on one line."""
        text = self.text().strip()
        if not text or not is_one_line(text):
            raise self.error("expected a name on one line")
        return text

    def choice(self, choices: Collection[str]) -> str:
        """Text that is one of the choices."""
        text = self.text()
        if text not in choices:
            hint = suggest(text, choices)
            raise self.error(f"unknown value '{clip(text, 40)}'; {hint}")
        return text

    def number(self, lowest: float = -1e18, highest: float = 1e18) -> float:
        """A finite number within the bounds."""
        value = to_float(self._word().strip().encode())
        if value is None:
            found = clip(self.text(), 40)
            raise self.error(f"expected a plain number, found '{found}'")
        if value < lowest:
            raise self.error(f"must be at least {lowest:,}, not {self.text()}")
        if value > highest:
            raise self.error(f"must be at most {highest:,}, not {self.text()}")
        return value

    def integer(self, lowest: float = 0, highest: float = 1e15) -> int:
        """A whole number within the bounds."""
        value = self.number(lowest, highest)
        if value != int(value):
            raise self.error(f"expected a whole number, found '{self.content}'")
        return int(value)

    def boolean(self) -> bool:
        """True or false, in any of YAML's spellings."""
        text = self.text().lower()
        if text not in _TRUE_WORDS + _FALSE_WORDS:
            raise self.error(f"expected true or false, found '{clip(text, 40)}'")
        return text in _TRUE_WORDS

    def words(self) -> tuple[str, ...]:
        """Arguments: a list of them, or one line that is split as a shell would."""
        if self.kind == LIST:
            words = [item._word() for item in self.items()]
        else:
            words = self._split_line()
        if any("\0" in word for word in words):
            raise self.error("an argument cannot hold a NUL character")
        return tuple(words)

    def path(self, folder: str) -> str:
        """The path of something that exists. A relative one starts from `folder`."""
        text = self.name()
        for spelling in (text, text.replace("\\", "/")):
            path = os.path.normpath(os.path.join(folder, os.path.expanduser(spelling)))
            if os.path.exists(path):
                return path
        neighbours = files.listing(os.path.dirname(path))
        if neighbours:
            hint = suggest(text, [os.path.relpath(near, folder) for near in neighbours])
        else:
            hint = f"paths start from {files.display_path(folder)}"
        raise self.error(f"no such file '{text}'; {hint}")

    def items(self) -> list["Node"]:
        """The items of a list."""
        if self.kind == NULL:
            return []
        self._require(LIST)
        return [self._child(raw, self.key) for raw in self.content]

    def one_or_more(self) -> list["Node"]:
        """The items of a list, or else the value itself as the only item."""
        if self.kind == LIST:
            return self.items()
        return [self]

    def pairs(self) -> list[tuple["Node", "Node"]]:
        """A mapping's keys and values as written, with any repeats and merge keys."""
        if self.kind == NULL:
            return []
        self._require(MAP)
        keys = self.content[::2]
        values = self.content[1::2]
        return [
            (self._child(key, ""), self._child(value, ""))
            for key, value in zip(keys, values, strict=True)
        ]

    def entries(
        self, known: Collection[str] | None = None, required: Collection[str] = ()
    ) -> "Settings":
        """A mapping's values by key. A key outside `known`, if given, is refused."""
        own: dict[str, Node] = {}
        merged: dict[str, Node] = {}
        lines: dict[str, int] = {}
        for key_node, value in self.pairs():
            key = key_node.text()
            value.key = key
            if key == _MERGE_KEY:
                for base in value.one_or_more():
                    merged = base.entries(known) | merged
                continue
            if key in own and not self.lenient:
                raise key_node.error(
                    f"duplicate key '{key}', first on line {lines[key]}; "
                    "remove one of them"
                )
            key_node._require_known(key, known)
            own[key] = value
            lines[key] = key_node.line + 1
        settings = Settings(merged | own)
        for key in required:
            if key not in settings:
                raise self.error(f"missing key '{key}'; add '{key}: ...'")
        return settings

    def overridden(self) -> list["Node"]:
        """The values of a mapping that a later one with the same key replaces."""
        values = []
        for key_node, value in self.pairs():
            value.key = key_node.text()
            values.append(value)
        last = {value.key: value for value in values}
        return [
            value
            for value in values
            if value is not last[value.key] and value.key != _MERGE_KEY
        ]

    def _child(self, raw: Raw, key: str) -> "Node":
        return Node(*raw, self.file, key, self.lenient)

    def _require(self, kind: str) -> None:
        if self.kind == kind:
            return
        message = f"expected {kind}, found {self.kind}"
        if kind == LIST:
            message += "; start each item with '- '"
        elif kind == TEXT and self.style == "flow":
            message += "; put quotes around it"
        raise self.error(message)

    def _require_known(self, key: str, known: Collection[str] | None) -> None:
        if known is not None and key not in known:
            raise self.error(f"unknown key '{clip(key, 40)}'; {suggest(key, known)}")

    def _word(self) -> str:
        """The scalar's text, with a package's number in its plain spelling."""
        value = self.value()
        if type(value) in (int, float):
            return str(value)
        return self.text()

    def _split_line(self) -> list[str]:
        line = self._word()
        if not any(mark in line for mark in "'\"\\"):
            return line.split()
        try:
            return shlex.split(line)
        except ValueError as error:
            raise self.error(f"{str(error).lower()}; check the quotes") from None


class JsonNode(Node):
    """A value from JSON, or the same made of Python's own types.

    Such a value has no line, so errors name the keys that lead to it. A key whose
    value is null counts as absent, since that is how a table writes an empty cell.
    Unless the node is `lenient`, text is no number and a number is no text.
    """

    def __init__(
        self, content: object, file: str = "", key: str = "", lenient: bool = False
    ) -> None:
        kind = _json_kind(content)
        super().__init__(
            kind, content, resolved=content, file=file, key=key, lenient=lenient
        )

    def named(self, key: str) -> "JsonNode":
        """The same value, which errors call by another name, such as `test 3`."""
        return JsonNode(self.content, self.file, key, self.lenient)

    def unexpected(self, expected: str) -> UsageError:
        """An error that says what was expected here, and what was found."""
        if self.kind != VALUE:
            found = _JSON_WORDS[self.kind]
        elif isinstance(self.content, bool):
            found = "true or false"
        else:
            found = clip(repr(self.content), 40)
        return self.error(f"expected {expected}, found {found}")

    @property
    def is_null(self) -> bool:
        """Whether the value is null."""
        return self.kind == NULL

    def text(self) -> str:
        """A string."""
        if not self.lenient:
            self._require(TEXT)
        return super().text()

    def number(self, lowest: float = -1e18, highest: float = 1e18) -> float:
        """A number within the bounds."""
        if self.lenient:
            return super().number(lowest, highest)
        value = self.content
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise self.unexpected("a number")
        if not lowest <= value <= highest:
            found = clip(str(value), 40)
            raise self.error(f"must be from {lowest:,} to {highest:,}, not {found}")
        return value

    def boolean(self) -> bool:
        """True or false."""
        if self.lenient:
            return super().boolean()
        if not isinstance(self.content, bool):
            raise self.unexpected("true or false")
        return self.content

    def items(self) -> list[Node]:
        """The items of a list."""
        if self.is_null and self.lenient:
            return []
        self._require(LIST)
        return [
            JsonNode(item, self.file, self.key, self.lenient) for item in self.content
        ]

    def pairs(self) -> list[tuple[Node, Node]]:
        """An object's keys and values, the null ones too."""
        if self.is_null and self.lenient:
            return []
        self._require(MAP)
        return [
            (JsonNode(str(key), self.file), self._member(str(key), value))
            for key, value in self.content.items()
        ]

    def entries(
        self, known: Collection[str] | None = None, required: Collection[str] = ()
    ) -> "Settings":
        """An object's values by key. A key outside `known`, if given, is refused."""
        settings = Settings()
        if not (self.is_null and self.lenient):
            self._require(MAP)
            for key, value in self.content.items():
                if value is not None:
                    self._require_known(str(key), known)
                    settings[str(key)] = self._member(str(key), value)
        for key in required:
            if key not in settings:
                raise self.error(f"missing key '{key}'")
        return settings

    def _member(self, key: str, value: object) -> "JsonNode":
        if self.key:
            key = f"{self.key}: {key}"
        return JsonNode(value, self.file, key, self.lenient)

    def _require(self, kind: str) -> None:
        if self.kind != kind:
            raise self.unexpected(_JSON_WORDS[kind])


_JSON_WORDS = {TEXT: "text", NULL: "null", LIST: "a list", MAP: "an object"}


def _json_kind(value: object) -> str:
    if isinstance(value, str):
        return TEXT
    if value is None:
        return NULL
    if isinstance(value, list | tuple):
        return LIST
    if isinstance(value, Mapping):
        return MAP
    return VALUE


class Settings(dict[str, Node]):
    """The entries of a mapping. Its methods read a key that may be absent."""

    def first(self, *keys: str) -> Node | None:
        """The value of the first of these keys that is there."""
        for key in keys:
            if key in self:
                return self[key]
        return None

    def overridden_by(self, other: Mapping[str, Node]) -> "Settings":
        """These settings with those of `other` laid over them."""
        return Settings({**self, **other})

    def without(self, *keys: str) -> "Settings":
        """These settings, less some keys."""
        return Settings((key, node) for key, node in self.items() if key not in keys)

    def text(self, key: str, default: str = "") -> str:
        """The key's text, or the default."""
        if key not in self:
            return default
        return self[key].text()

    def name(self, key: str, default: str = "") -> str:
        """The key's one line of text, or the default."""
        if key not in self:
            return default
        return self[key].name()

    def choice(self, key: str, choices: Collection[str], default: str = "") -> str:
        """The key's value among the choices, or the default."""
        if key not in self:
            return default
        return self[key].choice(choices)

    def number(
        self,
        key: str,
        lowest: float = -1e18,
        highest: float = 1e18,
        *,
        default: Default,
    ) -> float | Default:
        """The key's number, or the default."""
        if key not in self:
            return default
        return self[key].number(lowest, highest)

    def integer(
        self, key: str, lowest: float = 0, highest: float = 1e15, *, default: Default
    ) -> int | Default:
        """The key's whole number, or the default."""
        if key not in self:
            return default
        return self[key].integer(lowest, highest)

    def boolean(self, key: str, default: bool = False) -> bool:
        """The key's truth value, or the default."""
        if key not in self:
            return default
        return self[key].boolean()

    def words(self, key: str, default: tuple[str, ...] = ()) -> tuple[str, ...]:
        """The key's arguments, or the default."""
        if key not in self:
            return default
        return self[key].words()

    def sequence(self, key: str) -> list[Node]:
        """The items of the key's list, if any."""
        if key not in self:
            return []
        return self[key].items()

    def section(self, key: str, known: Collection[str] | None = None) -> "Settings":
        """The entries of the key's mapping, if any."""
        if key not in self:
            return Settings()
        return self[key].entries(known)


def check_format(settings: Settings, newest: int = 1) -> None:
    """Refuses a file whose `format` is newer than this judge."""
    if settings.integer("format", 1, default=newest) > newest:
        raise settings["format"].error(
            f"this judge reads formats up to {newest}; upgrade it"
        )


def load_yaml(path: str, store: Store | None) -> Node:
    """Reads and parses one of the judge's own YAML files."""
    return parse_yaml(read_yaml(path), files.display_path(path), store)


def read_yaml(path: str) -> bytes:
    """The bytes of a settings file. One that is too large is refused."""
    if os.path.getsize(path) > MAX_MB * files.MB:
        raise UsageError(
            f"{files.display_path(path)} is larger than {MAX_MB} MB; "
            "move large inputs to files of their own"
        )
    return files.read(path)


def parse_yaml(
    data: bytes, name: str, store: Store | None = None, lenient: bool = False
) -> Node:
    """Parses a YAML document, which errors call `name`. A store caches the result."""
    key = key_of("yaml", _CACHE_LAYOUT, marshal.version, lenient, digest([data]))
    cached = store.read_note(key) if store else None

    if cached:
        raw = cast(Raw, marshal.loads(cached))
    else:
        # PyYAML is slow to import, and a warm run finds its files in the cache.
        from harness.formats.yaml_parser import parse  # noqa: PLC0415

        raw = parse(data, name, lenient)
        if store:
            store.write_note(key, marshal.dumps(raw))
    return Node(*raw, file=name, lenient=lenient)

"""Typed access to a YAML file, with errors that name the file, the line and the key."""

import marshal
import os
import re
import shlex
from collections.abc import Collection
from contextlib import suppress
from json import detect_encoding
from typing import Any, NamedTuple

import yaml

from harness import files
from harness.errors import UsageError, suggest
from harness.rules.compare import to_float
from harness.store.digests import digest, key_of
from harness.store.store import Store
from harness.text import clip, is_one_line

# What the parser produces.

TEXT, NULL, LIST, MAP = "text", "nothing", "a list", "a mapping"
# Only in a package. It holds the text that was typed and what PyYAML makes of it.
VALUE = "a plain value"
# Kind, text or members, line, column, end, style. Plain tuples, so that the cache can load them quickly.
Raw = tuple[str, Any, int, int, tuple[int, int], str]


class Node(NamedTuple):
    """A value, with the file and the key under which it stands."""

    raw: Raw
    file: str
    key: str = ""
    lenient: bool = False  # it is a package's, and is read as other tools read it

    @classmethod
    def of_option(cls, option: str, text: str) -> "Node":
        """A command-line value, to be read as the same value in a file would be."""
        return cls((TEXT, text, -1, 0, (0, 0), ""), option)

    @property
    def kind(self) -> str:
        return self.raw[0]

    @property
    def is_null(self) -> bool:
        if self.lenient:
            return self.kind == NULL or (self.kind == VALUE and self.raw[1][1] is None)
        return self.kind == NULL or (
            self.kind == TEXT and not self.raw[5] and self.raw[1] in ("~", "null")
        )

    @property
    def place(self) -> str:
        return f"{self.file}:{self.raw[2] + 1}" if self.raw[2] >= 0 else self.file

    def error(self, message: str) -> UsageError:
        return UsageError(
            f"{self.place}: {self.key}: {message}"
            if self.key
            else f"{self.place}: {message}"
        )

    def _expect(self, kind: str) -> Any:
        if self.kind != kind:
            hint = (
                "; put quotes around it"
                if kind == TEXT and self.raw[5] == "flow"
                else ""
            )
            hint = "; start each item with '- '" if kind == LIST else hint
            raise self.error(f"expected {kind}, found {self.kind}{hint}")
        return self.raw[1]

    def text(self) -> str:
        """As it was typed."""
        if self.kind == VALUE:
            return str(self.raw[1][0])
        return "" if self.kind == NULL else str(self._expect(TEXT))

    def value(self) -> object:
        """In a package, `1_000` is a number and `yes` is true. Anything else is its text."""
        return self.raw[1][1] if self.kind == VALUE else self.text()

    def _word(self) -> str:
        return (
            str(value) if type(value := self.value()) in (int, float) else self.text()
        )

    def _inner(self, raw: Raw, key: str) -> "Node":
        return Node(raw=raw, file=self.file, key=key, lenient=self.lenient)

    def name(self) -> str:
        text = self.text().strip()
        if not text or not is_one_line(text):
            raise self.error("expected a name on one line")
        return text

    def choice(self, choices: Collection[str]) -> str:
        if (text := self.text()) not in choices:
            raise self.error(
                f"unknown value '{clip(text, 40)}'; {suggest(text, choices)}"
            )
        return text

    def number(self, lowest: float = -1e18, highest: float = 1e18) -> float:
        value = to_float(self._word().strip().encode())
        if value is None:
            raise self.error(
                f"expected a plain number, found '{clip(self.text(), 40)}'"
            )
        if not lowest <= value <= highest:
            bound = f"at least {lowest:,}" if value < lowest else f"at most {highest:,}"
            raise self.error(f"must be {bound}, not {self.text()}")
        return value

    def integer(self, lowest: float = 0, highest: float = 1e15) -> int:
        if not (value := self.number(lowest, highest)).is_integer():
            raise self.error(f"expected a whole number, found '{self.text()}'")
        return int(value)

    def boolean(self) -> bool:
        if (text := self.text().lower()) not in (
            "true",
            "yes",
            "on",
            "false",
            "no",
            "off",
        ):
            raise self.error(f"expected true or false, found '{clip(text, 40)}'")
        return text in ("true", "yes", "on")

    def words(self) -> tuple[str, ...]:
        """A list of words, or one line that is split as a shell would."""
        if self.kind == LIST:
            words = tuple(item._word() for item in self.items())
        else:
            try:
                text = self._word()
                words = tuple(
                    shlex.split(text)
                    if any(mark in text for mark in "'\"\\")
                    else text.split()
                )
            except ValueError as error:
                raise self.error(f"{str(error).lower()}; check the quotes") from None
        if any("\0" in word for word in words):
            raise self.error("an argument cannot hold a NUL character")
        return words

    def path(self, folder: str) -> str:
        text = self.name()
        for spelling in (text, text.replace("\\", "/")):
            path = os.path.normpath(os.path.join(folder, os.path.expanduser(spelling)))
            if os.path.exists(path):
                return path
        near = [
            os.path.relpath(other, folder)
            for other in files.listing(os.path.dirname(path))
        ]
        hint = (
            suggest(text, near) if near else f"paths start from {files.shown(folder)}"
        )
        raise self.error(f"no such file '{text}'; {hint}")

    def items(self) -> list["Node"]:
        return (
            []
            if self.kind == NULL
            else [self._inner(raw, self.key) for raw in self._expect(LIST)]
        )

    def entries(
        self, known: Collection[str] | None = None, required: Collection[str] = ()
    ) -> dict[str, "Node"]:
        members = [] if self.kind == NULL else self._expect(MAP)
        found: dict[str, Node] = {}
        merged: dict[str, Node] = {}
        lines: dict[str, int] = {}
        for raw_key, raw_value in zip(members[::2], members[1::2], strict=True):
            at_key = Node(raw_key, self.file)
            key = at_key.text()
            value = self._inner(raw_value, key)
            if key == "<<":
                for base in value.items() if value.kind == LIST else [value]:
                    merged = base.entries(known) | merged
                continue
            if key in found and not self.lenient:
                raise at_key.error(
                    f"duplicate key '{key}', first on line {lines[key]}; remove one of them"
                )
            if known is not None and key not in known:
                raise at_key.error(
                    f"unknown key '{clip(key, 40)}'; {suggest(key, known)}"
                )
            found[key], lines[key] = value, raw_key[2] + 1
        found = merged | found
        for key in required:
            if key not in found:
                raise self.error(f"missing key '{key}'; add '{key}: ...'")
        return found

    def overridden(self) -> list["Node"]:
        """The values of a mapping that a later one with the same key replaces."""
        members = self._expect(MAP)
        keys = [self._inner(raw, "").text() for raw in members[::2]]
        last = {key: place for place, key in enumerate(keys)}
        return [
            self._inner(members[2 * place + 1], key)
            for place, key in enumerate(keys)
            if last[key] > place and key != "<<"
        ]


def check_format(entries: dict[str, Node], newest: int = 1) -> None:
    if "format" in entries and entries["format"].integer(1) > newest:
        raise entries["format"].error(
            f"this judge reads formats up to {newest}; upgrade it"
        )


# Parses YAML into plain tuples in which every scalar keeps the text that was typed.

MAX_DEPTH = 50
MAX_NODES = 2_000_000

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_VALUES: Any = yaml.SafeLoader("")


class _Open(NamedTuple):
    kind: str
    members: list[Raw]
    event: Any
    nodes_before: int


def parse(data: bytes, name: str, lenient: bool) -> Raw:
    """If `lenient`, bytes that are no text are replaced, and scalars get the values that PyYAML gives them."""
    try:
        text = data.decode(detect_encoding(data), "replace" if lenient else "strict")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(
            f"{name}:{line}: not {error.encoding.upper()} text; save the file as UTF-8"
        ) from None
    try:
        return _compose(text, name, lenient)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        lines = text.split("\n")
        line = min(mark.line if mark else 0, len(lines) - 1)
        raise UsageError(
            f"{name}:{line + 1}: not valid YAML ({error.problem}); {_hint(lines, line)}"
        ) from None
    except yaml.YAMLError:
        line = next(
            (
                n
                for n, row in enumerate(text.split("\n"), 1)
                if not row.replace("\t", "").isprintable()
            ),
            1,
        )
        raise UsageError(
            f"{name}:{line}: not valid YAML; remove the control character"
        ) from None


def _hint(lines: list[str], line: int) -> str:
    if odd := next(
        (
            n
            for n, row in enumerate(lines[: line + 1], 1)
            if re.search(r"(^ *|[:-])\xa0", row)
        ),
        None,
    ):
        return f"line {odd} has a no-break space where a plain one belongs"
    if re.match(r" *\t", lines[line]):
        return "indent with spaces, not tabs"
    if lines[line].startswith("```"):
        return "remove the ``` lines"
    return "check the indentation, and quote text that has ': ' in it"


def _resolved(event: Any, raw: Raw) -> Raw:
    tag = event.tag or _VALUES.resolve(yaml.ScalarNode, event.value, event.implicit)
    if tag.endswith((":null", ":bool", ":int", ":float")):
        with suppress(
            ValueError, LookupError, OverflowError, yaml.YAMLError
        ):  # such as `0x_` or `!!int x`
            value = _VALUES.yaml_constructors[tag](
                _VALUES, yaml.ScalarNode(tag, event.value)
            )
            str(value)  # Python refuses to print a number of thousands of digits
            return raw if raw[0] == NULL else (VALUE, (event.value, value), *raw[2:])
    return raw


def _compose(text: str, name: str, lenient: bool) -> Raw:
    """Works from events, without recursion, so that the limits hold before any harm is done."""
    stack = [_Open(LIST, [], None, 0)]
    anchors: dict[str, tuple[Raw, int]] = {}
    nodes = 0
    end = (0, 0)
    event: Any
    for event in yaml.parse(text, Loader=_Loader):
        start = event.start_mark
        here = (event.end_mark.line, event.end_mark.column)
        anchor, before = getattr(event, "anchor", None), nodes
        raw: Raw
        if isinstance(event, yaml.CollectionStartEvent):
            stack.append(
                _Open(
                    MAP if isinstance(event, yaml.MappingStartEvent) else LIST,
                    [],
                    event,
                    nodes,
                )
            )
            if len(stack) > MAX_DEPTH + 1:
                raise UsageError(
                    f"{name}:{start.line + 1}: nested more than {MAX_DEPTH} levels deep"
                )
            continue
        if isinstance(event, yaml.ScalarEvent):
            end, nodes = here, nodes + 1 + len(event.value) // 1024
            kind = NULL if not event.value and not event.style else TEXT
            raw = (kind, event.value, start.line, start.column, end, event.style or "")
            raw = _resolved(event, raw) if lenient else raw
        elif isinstance(event, yaml.CollectionEndEvent):
            kind, members, opening, before = stack.pop()
            end, nodes, anchor = (
                here if opening.flow_style else end,
                nodes + 1,
                opening.anchor,
            )
            style = "flow" if opening.flow_style else ""
            raw = (
                kind,
                members,
                opening.start_mark.line,
                opening.start_mark.column,
                end,
                style,
            )
        elif isinstance(event, yaml.AliasEvent):
            if anchor not in anchors:
                raise UsageError(
                    f"{name}:{start.line + 1}: '*{anchor}' names no earlier anchor; quote it if it is text"
                )
            raw, size = anchors[anchor]
            end, nodes, anchor = here, nodes + size, None
        else:
            continue
        if nodes > MAX_NODES:
            raise UsageError(
                f"{name}:{start.line + 1}: more than {MAX_NODES:,} values, with aliases expanded"
            )
        if anchor:
            anchors[anchor] = raw, nodes - before
        stack[-1].members.append(raw)
    documents = [document for document in stack[0].members if document[0] != NULL]
    if len(documents) > 1:
        raise UsageError(
            f"{name}:{documents[1][2] + 1}: a second YAML document; remove the '---' before it"
        )
    return documents[0] if documents else (NULL, "", 0, 0, (0, 0), "")


# From a file's bytes to its document.

MAX_MB = 64
_LAYOUT = 2  # of a parsed file in the cache


def read_yaml(path: str) -> bytes:
    if os.path.getsize(path) > MAX_MB * files.MB:
        raise UsageError(
            f"{files.shown(path)} is larger than {MAX_MB} MB; move large inputs to files of their own"
        )
    return files.read(path)


def parse_yaml(
    data: bytes, name: str, store: Store | None = None, lenient: bool = False
) -> Node:
    """With a cache, a file seen before costs neither parsing nor the import of the parser."""
    key = key_of("yaml", _LAYOUT, marshal.version, lenient, digest([data]))
    if store and (known := store.recall(key)):
        return Node(marshal.loads(known), name, lenient=lenient)
    pass

    raw = parse(data, name, lenient)
    if store:
        store.remember(key, marshal.dumps(raw))
    return Node(raw, name, lenient=lenient)


def load_yaml(path: str, store: Store | None) -> Node:
    return parse_yaml(read_yaml(path), files.shown(path), store)

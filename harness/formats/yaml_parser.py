"""Parses YAML into plain tuples, in which every scalar keeps its text and its place."""

import re
from json import detect_encoding
from typing import Any

import yaml

from harness.errors import UsageError
from harness.formats.settings import LIST, MAP, NULL, TEXT, VALUE, Node, Raw
from harness.records import NamedTuple

MAX_DEPTH = 50
MAX_NODES = 2_000_000
_CHARACTERS_PER_NODE = 1024  # a long scalar counts as several nodes

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_RESOLVER: Any = yaml.SafeLoader("")
_VALUE_TAGS = (":null", ":bool", ":int", ":float")
_EMPTY_DOCUMENT: Raw = (NULL, "", 0, 0, (0, 0), "", None)


def parse(data: bytes, name: str, lenient: bool) -> Raw:
    """Parses the one document in `data`, which errors call `name`.

    If `lenient`, bytes that are no text are replaced, and scalars get the values that
    PyYAML gives them.
    """
    text = _decode(data, name, lenient)
    composer = _Composer(name, lenient)
    try:
        for event in yaml.parse(text, Loader=_Loader):
            composer.take(event)
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text, name) from None
    except yaml.YAMLError:
        line = _line_with_control_character(text)
        raise UsageError(
            f"{name}:{line}: not valid YAML; remove the control character"
        ) from None
    return composer.only_document()


class _OpenCollection(NamedTuple):
    """A list or a mapping whose end has not come yet."""

    kind: str
    members: list[Raw]
    start_event: Any
    nodes_before: int


class _Composer:
    """Builds nodes from the parser's events.

    It does not recurse, and checks the limits as it goes, before any harm is done.
    """

    def __init__(self, name: str, lenient: bool) -> None:
        self._name = name
        self._lenient = lenient
        self._documents: list[Raw] = []
        self._stack = [_OpenCollection(LIST, self._documents, None, 0)]
        self._anchors: dict[str, tuple[Raw, int]] = {}  # each with its count of nodes
        self._nodes = 0  # so far, with aliases expanded
        self._end = (0, 0)  # of the latest value

    def take(self, event: Any) -> None:
        """Handles the next event."""
        if isinstance(event, yaml.ScalarEvent):
            self._scalar(event)
        elif isinstance(event, yaml.CollectionStartEvent):
            self._open_collection(event)
        elif isinstance(event, yaml.CollectionEndEvent):
            self._close_collection(event)
        elif isinstance(event, yaml.AliasEvent):
            self._alias(event)

    def only_document(self) -> Raw:
        """The one document that is not empty."""
        documents = [raw for raw in self._documents if Node(*raw).kind != NULL]
        if len(documents) > 1:
            second = Node(*documents[1], file=self._name)
            raise second.error("a second YAML document; remove the '---' before it")
        return documents[0] if documents else _EMPTY_DOCUMENT

    def _scalar(self, event: Any) -> None:
        text = event.value
        style = event.style or ""
        kind, value = self._resolve(event)
        start = event.start_mark
        self._end = (event.end_mark.line, event.end_mark.column)
        raw = (kind, text, start.line, start.column, self._end, style, value)
        size = 1 + len(text) // _CHARACTERS_PER_NODE
        self._nodes += size
        self._add(raw, event, event.anchor, size)

    def _resolve(self, event: Any) -> tuple[str, object]:
        """A scalar's kind, and what it stands for if that is VALUE."""
        if not event.value and not event.style:
            return NULL, None
        if not self._lenient:
            return TEXT, None
        tag = event.tag or _RESOLVER.resolve(
            yaml.ScalarNode, event.value, event.implicit
        )
        if not tag.endswith(_VALUE_TAGS):
            return TEXT, None
        try:
            construct = _RESOLVER.yaml_constructors[tag]
            value = construct(_RESOLVER, yaml.ScalarNode(tag, event.value))
            str(value)  # Python refuses to print a number of thousands of digits
        except (ValueError, LookupError, OverflowError, yaml.YAMLError):
            return TEXT, None  # such as `0x_` or `!!int x`
        return VALUE, value

    def _open_collection(self, event: Any) -> None:
        kind = MAP if isinstance(event, yaml.MappingStartEvent) else LIST
        self._stack.append(_OpenCollection(kind, [], event, self._nodes))
        if len(self._stack) > MAX_DEPTH + 1:
            raise self._error(event, f"nested more than {MAX_DEPTH} levels deep")

    def _close_collection(self, event: Any) -> None:
        kind, members, start_event, nodes_before = self._stack.pop()
        style = ""
        # A block collection has no closing bracket, and ends with its last value.
        if start_event.flow_style:
            style = "flow"
            self._end = (event.end_mark.line, event.end_mark.column)
        start = start_event.start_mark
        raw = (kind, members, start.line, start.column, self._end, style, None)
        self._nodes += 1
        self._add(raw, event, start_event.anchor, self._nodes - nodes_before)

    def _alias(self, event: Any) -> None:
        if event.anchor not in self._anchors:
            raise self._error(
                event,
                f"'*{event.anchor}' names no earlier anchor; quote it if it is text",
            )
        raw, size = self._anchors[event.anchor]
        self._end = (event.end_mark.line, event.end_mark.column)
        self._nodes += size
        self._add(raw, event, None, size)

    def _add(self, raw: Raw, event: Any, anchor: str | None, size: int) -> None:
        if self._nodes > MAX_NODES:
            raise self._error(
                event, f"more than {MAX_NODES:,} values, with aliases expanded"
            )
        if anchor:
            self._anchors[anchor] = (raw, size)
        self._stack[-1].members.append(raw)

    def _error(self, event: Any, message: str) -> UsageError:
        return UsageError(f"{self._name}:{event.start_mark.line + 1}: {message}")


def _decode(data: bytes, name: str, lenient: bool) -> str:
    errors = "replace" if lenient else "strict"
    try:
        return data.decode(detect_encoding(data), errors)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(
            f"{name}:{line}: not {error.encoding.upper()} text; save the file as UTF-8"
        ) from None


def _syntax_error(error: yaml.MarkedYAMLError, text: str, name: str) -> UsageError:
    lines = text.split("\n")
    mark = error.problem_mark or error.context_mark
    index = min(mark.line, len(lines) - 1) if mark else 0
    hint = _likely_cause(lines[: index + 1])
    return UsageError(f"{name}:{index + 1}: not valid YAML ({error.problem}); {hint}")


def _likely_cause(lines: list[str]) -> str:
    """A hint for a syntax error on the last of these lines."""
    for number, line in enumerate(lines, 1):
        if re.search(r"(^ *|[:-])\xa0", line):
            return f"line {number} has a no-break space where a plain one belongs"
    if re.match(r" *\t", lines[-1]):
        return "indent with spaces, not tabs"
    if lines[-1].startswith("```"):
        return "remove the ``` lines"
    return "check the indentation, and quote text that has ': ' in it"


def _line_with_control_character(text: str) -> int:
    for number, line in enumerate(text.split("\n"), 1):
        if not line.replace("\t", "").isprintable():
            return number
    return 1

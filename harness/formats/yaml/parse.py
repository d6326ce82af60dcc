"""Parses YAML into plain tuples in which every scalar keeps the text that was typed."""

import re
from contextlib import suppress
from json import detect_encoding
from typing import Any, NamedTuple

import yaml

from harness.errors import UsageError
from harness.formats.yaml.raw import LIST, MAP, NULL, TEXT, VALUE, Raw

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
        raise UsageError(f"{name}:{line}: not {error.encoding.upper()} text; save the file as UTF-8") from None
    try:
        return _compose(text, name, lenient)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        lines = text.split("\n")
        line = min(mark.line if mark else 0, len(lines) - 1)
        raise UsageError(f"{name}:{line + 1}: not valid YAML ({error.problem}); {_hint(lines, line)}") from None
    except yaml.YAMLError:
        line = next((n for n, row in enumerate(text.split("\n"), 1) if not row.replace("\t", "").isprintable()), 1)
        raise UsageError(f"{name}:{line}: not valid YAML; remove the control character") from None


def _hint(lines: list[str], line: int) -> str:
    if odd := next((n for n, row in enumerate(lines[: line + 1], 1) if re.search(r"(^ *|[:-])\xa0", row)), None):
        return f"line {odd} has a no-break space where a plain one belongs"
    if re.match(r" *\t", lines[line]):
        return "indent with spaces, not tabs"
    if lines[line].startswith("```"):
        return "remove the ``` lines"
    return "check the indentation, and quote text that has ': ' in it"


def _resolved(event: Any, raw: Raw) -> Raw:
    tag = event.tag or _VALUES.resolve(yaml.ScalarNode, event.value, event.implicit)
    if tag.endswith((":null", ":bool", ":int", ":float")):
        with suppress(ValueError, LookupError, OverflowError, yaml.YAMLError):  # such as `0x_` or `!!int x`
            value = _VALUES.yaml_constructors[tag](_VALUES, yaml.ScalarNode(tag, event.value))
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
            stack.append(_Open(MAP if isinstance(event, yaml.MappingStartEvent) else LIST, [], event, nodes))
            if len(stack) > MAX_DEPTH + 1:
                raise UsageError(f"{name}:{start.line + 1}: nested more than {MAX_DEPTH} levels deep")
            continue
        if isinstance(event, yaml.ScalarEvent):
            end, nodes = here, nodes + 1 + len(event.value) // 1024
            kind = NULL if not event.value and not event.style else TEXT
            raw = (kind, event.value, start.line, start.column, end, event.style or "")
            raw = _resolved(event, raw) if lenient else raw
        elif isinstance(event, yaml.CollectionEndEvent):
            kind, members, opening, before = stack.pop()
            end, nodes, anchor = here if opening.flow_style else end, nodes + 1, opening.anchor
            style = "flow" if opening.flow_style else ""
            raw = (kind, members, opening.start_mark.line, opening.start_mark.column, end, style)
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
            raise UsageError(f"{name}:{start.line + 1}: more than {MAX_NODES:,} values, with aliases expanded")
        if anchor:
            anchors[anchor] = raw, nodes - before
        stack[-1].members.append(raw)
    documents = [document for document in stack[0].members if document[0] != NULL]
    if len(documents) > 1:
        raise UsageError(f"{name}:{documents[1][2] + 1}: a second YAML document; remove the '---' before it")
    return documents[0] if documents else (NULL, "", 0, 0, (0, 0), "")

"""Adds to a YAML file by inserting text, so that its comments and layout stay."""

import json
import os
import re
from codecs import BOM_UTF16_BE
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import Any

from harness import files
from harness.errors import UsageError
from harness.formats.settings import (
    LIST,
    MAP,
    MAX_MB,
    NULL,
    Node,
    parse_yaml,
    read_yaml,
)
from harness.formats.workspace.constants import with_constants_masked
from harness.records import NamedTuple

Value = str | bool | Mapping[str, int]
Fields = Mapping[str, Value]

_PLAIN_SCALAR = r"[A-Za-z_][\w ,.;=()/+|'-]*(?<! )"
_RESERVED_WORDS = ("null", "true", "false", "yes", "no", "on", "off")
_LINE = r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+"
_KEEPS_BLANK_LINES = r"[|>]\d?\+"  # the header of such a block scalar


class _Addition(NamedTuple):
    """A new mapping, which goes into the collection under `key` of its parent."""

    key: str
    fields: Fields
    name: str | None  # its key in that collection; None makes it a list's last item


def locked(path: str) -> AbstractContextManager[None]:
    """Returns a lock that keeps two judges from each adding to the same old text."""
    return files.locked(os.path.dirname(os.path.realpath(path)))


def edited(
    path: str,
    find_parent: Callable[[Node], Node],
    key: str,
    fields: Fields,
    name: str | None = None,
) -> bytes:
    """Returns the file's content with a new mapping of `fields`.

    `find_parent` picks a mapping of the document. The new one is added to the value of
    its `key`: under `name`, or without a name as a last list item.
    """
    label = files.display_path(path)
    if not os.access(path, os.W_OK):
        raise UsageError(f"{label} is read-only")
    data = read_yaml(path)
    encoding = json.detect_encoding(data)
    document = _parse(data.decode(encoding, "surrogateescape"), label)
    parent = find_parent(document)
    addition = _Addition(key, fields, name)

    text = _insert(data.decode(encoding), parent, addition)
    if not _adds_only(addition, text, document, parent):
        snippet = "\n".join(_block_lines(addition))
        raise parent.error(
            "cannot add here without changing something else; "
            f"add this by hand:\n{snippet}"
        )

    if data.startswith(BOM_UTF16_BE):
        # The codec that reads either byte order writes this machine's.
        new_data = BOM_UTF16_BE + text.encode("utf-16-be")
    else:
        new_data = text.encode(encoding)
    if len(new_data) > MAX_MB * files.MB:
        raise UsageError(
            f"{label} would be larger than {MAX_MB} MB; "
            "move large inputs to files of their own"
        )
    return new_data


def _parse(text: str, label: str) -> Node:
    """Every value keeps its place, although a bare `{{name}}` is not valid YAML."""
    masked = with_constants_masked(text)
    return parse_yaml(masked.encode(errors="surrogateescape"), label)


# Checking an edit.


def _adds_only(addition: _Addition, text: str, old: Node, parent: Node) -> bool:
    """Tells whether the new text means the old document with the addition."""
    try:
        new = _parse(text, old.file)
        return bool(_meaning(new) == _meaning(old, parent, addition))
    except UsageError:
        return False


def _meaning(
    node: Node, parent: Node | None = None, addition: _Addition | None = None
) -> Any:
    """Returns a node as plain data, with any addition made to `parent`."""
    if node.kind == LIST:
        return [_meaning(item, parent, addition) for item in node.items()]
    if node.kind != MAP:
        return node.content.removesuffix("\n")  # a last line may gain its line end
    mapping = {
        str(_meaning(key)): _meaning(value, parent, addition)
        for key, value in node.pairs()
    }
    if addition and parent and node.content is parent.content:
        mapping[addition.key] = _with_addition(mapping.get(addition.key), addition)
    return mapping


def _with_addition(collection: Any, addition: _Addition) -> Any:
    new: dict[str, object] = {}
    for key, value in addition.fields.items():
        if isinstance(value, bool):
            new[key] = _scalar(value)
        elif isinstance(value, Mapping):
            new[key] = {name: str(number) for name, number in value.items()}
        else:
            new[key] = with_constants_masked(value).removesuffix("\n")
    if addition.name is None:
        return [*(collection or []), new]
    return {**(collection or {}), addition.name: new}


# Finding the place.


def _insert(text: str, parent: Node, addition: _Addition) -> str:
    lines = re.findall(_LINE, text)
    collection = parent.entries().get(addition.key)
    is_in_flow = parent.style == "flow"
    if collection is not None and collection.style == "flow" and collection.content:
        is_in_flow = True
    if is_in_flow:
        _insert_in_flow_style(lines, parent, collection, addition)
    else:
        _insert_in_block_style(lines, parent, collection, addition)
    return "".join(lines)


def _insert_in_flow_style(
    lines: list[str], parent: Node, collection: Node | None, addition: _Addition
) -> None:
    new_text = _flow_text(addition)
    if collection is None:
        opening, closing = "[]" if addition.name is None else "{}"
        new_text = f'"{addition.key}": {opening}{new_text}{closing}'
        collection = parent

    members = _members(collection)
    if members:
        row, column = members[-1].end
        new_text = f", {new_text}"
    else:
        row, column = collection.end
        column -= 1  # before the closing bracket
    lines[row] = lines[row][:column] + new_text + lines[row][column:]


def _insert_in_block_style(
    lines: list[str], parent: Node, collection: Node | None, addition: _Addition
) -> None:
    line_end = _usual_line_end(lines)
    new_lines = _block_lines(addition)
    indent = _members(parent)[0].column
    if collection is None:
        new_lines = [f"{addition.key}:", *_indented(new_lines, 2)]
        collection = parent
    elif collection.kind == NULL or not collection.content:
        indent += 2
        if collection.style == "flow":  # the empty [] or {} must go
            row, column = collection.end
            lines[row] = lines[row][: collection.column].rstrip() + lines[row][column:]
    elif collection.kind == MAP:
        indent = _members(collection)[0].column
    else:
        indent = _dash_column(lines, collection)

    row = _row_after(lines, collection, indent)
    if not lines[row - 1].endswith(("\n", "\r")):
        lines[row - 1] += line_end
    lines[row:row] = [line + line_end for line in _indented(new_lines, indent)]


def _members(node: Node) -> list[Node]:
    """Returns a list's items, or a mapping's keys and values, in the order written."""
    if node.kind == MAP:
        return [member for pair in node.pairs() for member in pair]
    if node.kind == LIST:
        return node.items()
    return []


def _usual_line_end(lines: list[str]) -> str:
    for line_end in ("\r\n", "\r"):
        if lines[0].endswith(line_end):
            return line_end
    return "\n"


def _dash_column(lines: list[str], sequence: Node) -> int:
    for line in lines[sequence.line :]:
        before_dash = re.match(r" *(?=-(\s|$))", line)
        if before_dash:
            return before_dash.end()
    return sequence.column


def _row_after(lines: list[str], node: Node, indent: int) -> int:
    """Returns the row past a value and the comments indented under it.

    That is before any blank lines, unless those may be part of a block scalar.
    """
    row, column = node.end
    if column > 0:
        row += 1
    row = min(row, len(lines))
    while not lines[row - 1].strip():
        if any(re.search(_KEEPS_BLANK_LINES, line) for line in lines[:row]):
            break
        row -= 1
    while row < len(lines) and _is_comment_deeper_than(lines[row], indent):
        row += 1
    return row


def _is_comment_deeper_than(line: str, indent: int) -> bool:
    return line.lstrip().startswith("#") and line.index("#") > indent


# Writing YAML.


def _block_lines(addition: _Addition) -> list[str]:
    lines = []
    for key, value in addition.fields.items():
        if isinstance(value, str) and _suits_literal_block(value):
            lines.append(f"{key}: |")
            lines += _indented(value[:-1].split("\n"), 2)
        elif isinstance(value, Mapping):
            lines.append(f"{key}:")
            lines += [f"  {name}: {number}" for name, number in value.items()]
        else:
            lines.append(f"{key}: {_scalar(value)}")
    if addition.name is None:
        return [f"- {lines[0]}", *_indented(lines[1:], 2)]
    return [f"{_scalar(addition.name)}:", *_indented(lines, 2)]


def _flow_text(addition: _Addition) -> str:
    pairs = [f'"{key}": {_quoted(value)}' for key, value in addition.fields.items()]
    mapping = "{" + ", ".join(pairs) + "}"
    if addition.name is None:
        return mapping
    return f"{_quoted(addition.name)}: {mapping}"


def _suits_literal_block(text: str) -> bool:
    return (
        text.endswith("\n")
        and not text[0].isspace()
        and text.replace("\n", "").isprintable()
    )


def _indented(lines: list[str], indent: int) -> list[str]:
    return [(" " * indent + line).rstrip() for line in lines]


def _scalar(value: Value) -> str:
    is_plain = (
        isinstance(value, str)
        and re.fullmatch(_PLAIN_SCALAR, value)
        and value.lower() not in _RESERVED_WORDS
    )
    if is_plain:
        return str(value)
    return _quoted(value)


def _quoted(value: Value) -> str:
    """Returns text in double quotes, and any other value as JSON has it."""
    if not isinstance(value, str):
        return json.dumps(value)
    escaped = []
    for character in value:
        if character.isprintable() or character in "\n\t":
            escaped.append(json.dumps(character, ensure_ascii=False)[1:-1])
        else:
            escaped.append(f"\\U{ord(character):08x}")
    return '"' + "".join(escaped) + '"'

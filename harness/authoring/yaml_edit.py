"""Adds to a YAML file by inserting text, so that the user's comments, order and layout stay as they were."""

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
    Raw,
    parse_yaml,
    read_yaml,
)

Fields = Mapping[str, str | bool]

_PLAIN = r"[A-Za-z_][\w ,.;=()/+|'-]*(?<! )"
_RESERVED = ("null", "true", "false", "yes", "no", "on", "off")


def locked(path: str) -> AbstractContextManager[None]:
    """Keeps two judges from each adding to the same old text."""
    return files.locked(os.path.dirname(os.path.realpath(path)))


def edited(
    path: str,
    find: Callable[[Node], Node],
    key: str,
    fields: Fields,
    name: str | None = None,
) -> bytes:
    """The file with `fields` added under `key` of the mapping that `find` picks: as a last item, or as `name`."""
    if not os.access(path, os.W_OK):
        raise UsageError(f"{files.shown(path)} is read-only")
    data, label = read_yaml(path), files.shown(path)
    document = parse_yaml(data, label)
    text = data.decode(encoding := json.detect_encoding(data))
    parent = find(document)
    changed = _insert(text, parent, key, fields, name)
    try:
        reread = parse_yaml(changed.encode(), label)
        safe = _content(reread.raw) == _content(
            document.raw, parent.raw, lambda old: _plus(old, key, fields, name)
        )
    except UsageError:
        safe = False
    if not safe:
        snippet = "\n".join(_block(fields, name))
        raise parent.error(
            f"cannot add here without changing something else; add this by hand:\n{snippet}"
        )
    # The codec that reads either byte order writes this machine's.
    result = (
        BOM_UTF16_BE + changed.encode("utf-16-be")
        if data.startswith(BOM_UTF16_BE)
        else changed.encode(encoding)
    )
    if len(result) > MAX_MB * files.MB:
        raise UsageError(
            f"{label} would be larger than {MAX_MB} MB; move large inputs to files of their own"
        )
    return result


def _content(
    raw: Raw, target: Raw | None = None, change: Callable[[Any], Any] | None = None
) -> Any:
    """What a node means, whatever its layout. A last line may gain its line end."""
    if raw[0] not in (LIST, MAP):
        return raw[1].removesuffix("\n")
    members = [_content(member, target, change) for member in raw[1]]
    value = (
        members
        if raw[0] == LIST
        else dict(zip(map(str, members[::2]), members[1::2], strict=True))
    )
    return change(value) if change and raw is target else value


def _plus(
    parent: dict[str, Any], key: str, fields: Fields, name: str | None
) -> dict[str, Any]:
    new = {field: _text(value).removesuffix("\n") for field, value in fields.items()}
    return parent | {
        key: [*parent.get(key, ()), new]
        if name is None
        else {**(parent.get(key) or {}), name: new}
    }


def _text(value: str | bool) -> str:
    return json.dumps(value) if isinstance(value, bool) else value


def _quoted(text: str | bool) -> str:
    if isinstance(text, bool):
        return _text(text)
    return (
        '"'
        + "".join(
            json.dumps(c, ensure_ascii=False)[1:-1]
            if c.isprintable() or c in "\n\t"
            else f"\\U{ord(c):08x}"
            for c in text
        )
        + '"'
    )


def _scalar(text: str) -> str:
    return (
        text
        if re.fullmatch(_PLAIN, text) and text.lower() not in _RESERVED
        else _quoted(text)
    )


def _block(fields: Fields, name: str | None) -> list[str]:
    lines = []
    for key, value in fields.items():
        if isinstance(value, bool):
            lines.append(f"{key}: {_text(value)}")
        elif (
            value.endswith("\n")
            and not value[0].isspace()
            and value.replace("\n", "").isprintable()
        ):
            lines += [
                f"{key}: |",
                *(f"  {row}".rstrip() for row in value[:-1].split("\n")),
            ]
        else:
            lines.append(f"{key}: {_scalar(value)}")
    if name is None:
        return [f"- {lines[0]}", *(f"  {line}".rstrip() for line in lines[1:])]
    return [f"{_scalar(name)}:", *(f"  {line}".rstrip() for line in lines)]


def _flow(fields: Fields, name: str | None) -> str:
    body = (
        "{"
        + ", ".join(f'"{key}": {_quoted(value)}' for key, value in fields.items())
        + "}"
    )
    return body if name is None else f"{_quoted(name)}: {body}"


def _insert(text: str, parent: Node, key: str, fields: Fields, name: str | None) -> str:
    lines = re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)
    newline = next(
        (line[len(line.rstrip("\r\n")) :] for line in lines if line[-1] in "\r\n"), "\n"
    )
    target = parent.entries().get(key)
    raw = target.raw if target else parent.raw
    kind, members, _, column, (end_line, end_column), style = raw
    new = _block(fields, name)
    if parent.raw[5] == "flow" or (style == "flow" and members):
        item = _flow(fields, name)
        if target is None:
            item = f'"{key}": ' + (f"[{item}]" if name is None else f"{{{item}}}")
        at_line, at = members[-1][4] if members else (end_line, end_column - 1)
        lines[at_line] = (
            f"{lines[at_line][:at]}{', ' * bool(members)}{item}{lines[at_line][at:]}"
        )
        return "".join(lines)
    margin = parent.raw[1][0][3]
    if target is None:
        new = [f"{key}:", *(f"  {line}" for line in new)]
    elif kind == NULL or not members:
        margin += 2
        if style == "flow":
            lines[end_line] = (
                lines[end_line][:column].rstrip() + lines[end_line][end_column:]
            )
    else:
        margin = members[0][3] if kind == MAP else _dash_column(lines, raw)
    at_line = _line_after(lines, end_line, end_column, margin)
    if not lines[at_line - 1].endswith(("\n", "\r")):
        lines[at_line - 1] += newline
    lines[at_line:at_line] = [
        f"{' ' * margin}{line}".rstrip() + newline for line in new
    ]
    return "".join(lines)


def _dash_column(lines: list[str], sequence: Raw) -> int:
    dashes = (re.match(r" *(?=-(\s|$))", line) for line in lines[sequence[2] :])
    return next((dash.end() for dash in dashes if dash), sequence[3])


def _line_after(lines: list[str], end_line: int, end_column: int, margin: int) -> int:
    """Past the last value and the comments indented under it, but before any blank lines."""
    at = min(len(lines), end_line + (end_column > 0))
    while not lines[at - 1].strip() and not any(
        re.search(r"[|>]\d?\+", line) for line in lines[:at]
    ):
        at -= 1
    while (
        at < len(lines)
        and lines[at].lstrip().startswith("#")
        and lines[at].index("#") > margin
    ):
        at += 1
    return at

"""Turns bytes that anyone may have written into text that is safe to show."""

import re
from collections.abc import Iterable


def decode(data: bytes) -> str:
    return data.decode("utf-8", "backslashreplace")


def printable(text: str) -> str:
    """Spells out control characters, so that no terminal or parser acts on them. Keeps line ends and tabs."""
    if text.isprintable():
        return text
    return "".join(
        c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text
    )


def is_one_line(text: str) -> bool:
    """Free of control characters, and so fit for a name."""
    return text.isprintable() or not re.search(
        r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]", text
    )


def columns(text: str) -> int:
    """How wide a terminal shows it: Chinese takes two columns, and an accent none."""
    if text.isascii():
        return len(text)
    from unicodedata import category, east_asian_width

    return sum(
        1 + (east_asian_width(c) in "WF")
        for c in text
        if category(c) not in ("Mn", "Me")
    )


def clip(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def quote(data: bytes, width: int = 40) -> str:
    return (
        "'"
        + clip(printable(decode(data[: 4 * width])).replace("\n", "\\n"), width)
        + "'"
    )


def last_lines(text: str, count: int) -> str:
    return "\n".join(text.rstrip().split("\n")[-count:])


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def number(value: float) -> str:
    return f"{value:.4f}".rstrip("0").rstrip(".")


def with_constants(data: bytes, constants: Iterable[tuple[str, str]]) -> bytes:
    """Fills in a package's `{{name}}` constants."""
    values = {name.encode(): value.encode() for name, value in constants}
    return (
        re.sub(
            rb"\{\{([a-zA-Z_][\w.]*)\}\}",
            lambda match: values.get(match[1], match[0]),
            data,
        )
        if values
        else data
    )

"""Turns bytes that anyone may have written into text that is safe to show."""

import re
import unicodedata
from collections.abc import Iterable

_CONTROL_CHARACTER = r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]"
_CONSTANT = rb"\{\{([a-zA-Z_][\w.]*)\}\}"


def decode(data: bytes) -> str:
    """Decodes UTF-8, and spells out any byte that is not valid."""
    return data.decode("utf-8", "backslashreplace")


def printable(text: str) -> str:
    """Spells out control characters, so that no terminal or parser acts on them.

    Line ends and tabs stay.
    """
    if text.isprintable():
        return text
    return "".join(map(_printable_character, text))


def _printable_character(character: str) -> str:
    if character.isprintable() or character in "\n\t":
        return character
    return ascii(character)[1:-1]


def is_one_line(text: str) -> bool:
    """Tells whether a text is free of control characters, and so fit for a name."""
    return text.isprintable() or not re.search(_CONTROL_CHARACTER, text)


def columns(text: str) -> int:
    """Returns a text's width in a terminal: two for Chinese, and none for an accent."""
    if text.isascii():
        return len(text)
    width = 0
    for character in text:
        if unicodedata.category(character) in ("Mn", "Me"):  # it combines with another
            continue
        is_wide = unicodedata.east_asian_width(character) in ("W", "F")
        width += 2 if is_wide else 1
    return width


def clip(text: str, width: int) -> str:
    """Cuts a text to at most `width` characters, and marks the cut with dots."""
    if len(text) <= width:
        return text
    return text[: width - 3] + "..."


def quote(data: bytes, width: int = 40) -> str:
    """Shows the start of some bytes on one line, between single quotes."""
    start = data[: 4 * width]  # a character has at most four bytes
    line = printable(decode(start)).replace("\n", "\\n")
    return f"'{clip(line, width)}'"


def last_lines(text: str, count: int) -> str:
    """Returns the last lines of a text, not counting blank ones at its end."""
    return "\n".join(text.rstrip().split("\n")[-count:])


def plural(count: int, noun: str) -> str:
    """Returns a count with its noun, such as "1 case" or "2 cases"."""
    if count == 1:
        return f"{count} {noun}"
    return f"{count} {noun}s"


def number(value: float) -> str:
    """Formats a number with up to four decimals, and no zeros at its end."""
    return f"{value:.4f}".rstrip("0").rstrip(".")


def with_constants(data: bytes, constants: Iterable[tuple[str, str]]) -> bytes:
    """Fills in a package's `{{name}}` constants."""
    values = {name.encode(): value.encode() for name, value in constants}
    if not values:
        return data
    return re.sub(_CONSTANT, lambda match: values.get(match[1], match[0]), data)

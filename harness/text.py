"""Turns bytes that anyone may have written into text that is safe to show."""

import codecs
import re


def decode(data: bytes) -> str:
    return data.decode("utf-8", "backslashreplace")


def printable(text: str) -> str:
    """Spells out control characters, so that no terminal or parser acts on them. Keeps line ends and tabs."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)


def is_one_line(text: str) -> bool:
    """Free of control characters, and so fit for a name."""
    return text.isprintable() or not re.search(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]", text)


def clip(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def quote(data: bytes, width: int = 40) -> str:
    return "'" + clip(printable(decode(data[: 4 * width])).replace("\n", "\\n"), width) + "'"


def last_lines(text: str, count: int) -> str:
    return "\n".join(text.rstrip().split("\n")[-count:])


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def number(value: float) -> str:
    return f"{value:.4f}".rstrip("0").rstrip(".")


def sniff_encoding(start: bytes) -> tuple[str, bytes]:
    """The encoding of a file that begins with these bytes, and its byte-order mark."""
    for encoding, mark in (
        ("utf-8", codecs.BOM_UTF8),
        ("utf-32-le", codecs.BOM_UTF32_LE),
        ("utf-16-le", codecs.BOM_UTF16_LE),
        ("utf-16-be", codecs.BOM_UTF16_BE),
    ):
        if start.startswith(mark):
            return encoding, mark
    even, odd = start[0:8:2], start[1:8:2]
    if odd and all(even) and not any(odd):
        return "utf-16-le", b""
    if odd and all(odd) and not any(even):
        return "utf-16-be", b""
    return "utf-8", b""

"""Makes an input or answer as people save it the same as a clean one."""

import codecs
import io
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from json import detect_encoding
from typing import BinaryIO

from harness import files
from harness.errors import UsageError

_BLANKS = b" \t"
_BYTES_THAT_TELL_THE_ENCODING = 4


def tidy(data: bytes, name: str) -> bytes:
    return b"".join(tidy_stream(io.BytesIO(data), name))


def tidy_stream(stream: BinaryIO, name: str) -> Iterator[bytes]:
    """UTF-8 with LF line ends, no blanks at the end of a line, and exactly one line end after the last."""
    return trimmed(as_lines(iter(partial(stream.read, files.CHUNK), b""), name))


def as_lines(chunks: Iterable[bytes], name: str) -> Iterator[bytes]:
    """UTF-8 in which every line ends with LF, the last one too. Blanks and empty lines stay."""
    rest, head = iter(chunks), b""
    for chunk in rest:
        head += chunk
        if len(head) >= _BYTES_THAT_TELL_THE_ENCODING:
            break
    encoding = detect_encoding(head[:_BYTES_THAT_TELL_THE_ENCODING])
    last = b"\n"
    try:
        for chunk in plain_text(chain([head], rest), encoding):
            last = chunk or last
            yield chunk
    except UnicodeError:
        raise UsageError(
            f"{name} starts as {encoding.upper()} text but is not; save it as UTF-8"
        ) from None
    if not last.endswith(b"\n"):
        yield b"\n"


def unseen_blanks(chunks: Iterable[bytes]) -> str:
    """Names white space in an input that an editor does not show, and that a solution may trip over."""
    line, end = 1, b""
    for chunk in chunks:
        text = end[-1:] + chunk
        found = [
            place for place in (text.find(b" \n"), text.find(b"\t\n")) if place >= 0
        ]
        if found:
            line += text.count(b"\n", len(end[-1:]), min(found))
            return f"line {line} of the input has blanks at its end"
        line += chunk.count(b"\n")
        end = (end + chunk[-2:])[-2:]
    return "the input ends with an empty line" if end == b"\n\n" else ""


def plain_text(chunks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    """UTF-8 without a byte-order mark, and with LF line ends. Only UTF-16 and UTF-32 can raise UnicodeError."""
    if encoding != "utf-8":
        errors = "surrogateescape" if encoding == "utf-8-sig" else "strict"
        chunks = (
            text.encode("utf-8", errors)
            for text in codecs.iterdecode(chunks, encoding, errors)
        )
    after_cr = False
    for chunk in chunks:
        rest = chunk.removeprefix(b"\n") if after_cr else chunk
        after_cr = chunk.endswith(b"\r")
        yield (
            rest.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            if b"\r" in rest
            else rest
        )


def trimmed(chunks: Iterable[bytes]) -> Iterator[bytes]:
    # White space is held back, and never looked at again, until it is known whether text follows it.
    line_ends, wrote = 0, False
    blanks: list[bytes] = []
    for chunk in chunks:
        if body := chunk.rstrip(_BLANKS + b"\n"):
            yield b"\n" * line_ends
            if not body.lstrip(_BLANKS).startswith(b"\n"):
                yield from blanks
            untidy = b" \n" in body or (b"\t" in body and b"\t\n" in body)
            yield (
                b"\n".join([line.rstrip(_BLANKS) for line in body.split(b"\n")])
                if untidy
                else body
            )
            line_ends, blanks, wrote = 0, [], True
        ended, line_end, last = chunk[len(body) :].rpartition(b"\n")
        if line_end:
            line_ends, blanks = line_ends + ended.count(b"\n") + 1, []
        blanks.append(last)
    if wrote:
        yield b"\n"

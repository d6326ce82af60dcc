"""Makes an input or an answer, however it was saved, the same as a clean one."""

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
    """Tidies text that is held in memory, as `tidy_stream` does."""
    return b"".join(tidy_stream(io.BytesIO(data), name))


def tidy_stream(stream: BinaryIO, name: str) -> Iterator[bytes]:
    """Converts text to UTF-8 with LF line ends, and trims its white space."""
    chunks = iter(partial(stream.read, files.CHUNK), b"")
    return trimmed(as_lines(chunks, name))


def as_lines(chunks: Iterable[bytes], name: str) -> Iterator[bytes]:
    """Converts text to UTF-8 in which every line, even the last, ends with LF.

    Blanks and empty lines stay. Errors call the text `name`.
    """
    rest = iter(chunks)
    head = b""
    for chunk in rest:
        head += chunk
        if len(head) >= _BYTES_THAT_TELL_THE_ENCODING:
            break
    encoding = detect_encoding(head[:_BYTES_THAT_TELL_THE_ENCODING])
    is_line_open = False
    try:
        for chunk in plain_text(chain([head], rest), encoding):
            if chunk:
                is_line_open = not chunk.endswith(b"\n")
            yield chunk
    except UnicodeError:
        raise UsageError(
            f"{name} starts as {encoding.upper()} text but is not; save it as UTF-8"
        ) from None
    if is_line_open:
        yield b"\n"


def plain_text(chunks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    """Converts text to UTF-8 without a byte-order mark, and its line ends to LF.

    Only UTF-16 and UTF-32 can raise UnicodeError.
    """
    if encoding != "utf-8":
        chunks = _as_utf8(chunks, encoding)
    after_cr = False
    for chunk in chunks:
        text = chunk
        if after_cr:  # a CR LF may be split between two chunks
            text = text.removeprefix(b"\n")
        after_cr = chunk.endswith(b"\r")
        if b"\r" in text:
            text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        yield text


def trimmed(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Drops the blanks at the end of each line, and the empty lines at the very end."""
    # White space is held back until it is known whether text follows it. It is never
    # scanned again, so a long stretch of it takes linear time.
    held_line_ends = 0
    held_blanks: list[bytes] = []
    has_text = False
    for chunk in chunks:
        body = chunk.rstrip(_BLANKS + b"\n")
        if body:
            yield b"\n" * held_line_ends
            if not body.lstrip(_BLANKS).startswith(b"\n"):
                yield from held_blanks
            yield _without_trailing_blanks(body)
            held_line_ends = 0
            held_blanks = []
            has_text = True
        tail = chunk[len(body) :]
        if b"\n" in tail:
            held_line_ends += tail.count(b"\n")
            held_blanks = []
        held_blanks.append(tail.rpartition(b"\n")[2])
    if has_text:
        yield b"\n"


def describe_hidden_blanks(chunks: Iterable[bytes]) -> str:
    """Describes white space in an input that an editor hides, or returns "".

    A solution may trip over it.
    """
    line = 1
    last_two_bytes = b""
    for chunk in chunks:
        carried = last_two_bytes[-1:]
        text = carried + chunk
        places = [text.find(ending) for ending in (b" \n", b"\t\n")]
        found = [place for place in places if place >= 0]
        if found:
            line += text.count(b"\n", len(carried), min(found))
            return f"line {line} of the input has blanks at its end"
        line += chunk.count(b"\n")
        last_two_bytes = (last_two_bytes + chunk[-2:])[-2:]
    if last_two_bytes == b"\n\n":
        return "the input ends with an empty line"
    return ""


def _as_utf8(chunks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    errors = "surrogateescape" if encoding == "utf-8-sig" else "strict"
    for text in codecs.iterdecode(chunks, encoding, errors):
        yield text.encode("utf-8", errors)


def _without_trailing_blanks(text: bytes) -> bytes:
    # Looking for a lone tab is much quicker than looking for a pair of bytes.
    if b" \n" in text or (b"\t" in text and b"\t\n" in text):
        return b"\n".join([line.rstrip(_BLANKS) for line in text.split(b"\n")])
    return text

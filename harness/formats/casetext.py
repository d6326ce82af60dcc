"""Makes an input or answer as people save it the same as a clean one."""

import io
from collections.abc import Iterator
from json import detect_encoding
from typing import BinaryIO

from harness import files
from harness.errors import UsageError

_BLANKS = " \t"


def tidy(data: bytes, name: str) -> bytes:
    return b"".join(tidy_stream(io.BytesIO(data), name))


def tidy_stream(stream: BinaryIO, name: str) -> Iterator[bytes]:
    """UTF-8 with LF line ends, no blanks at the end of a line, and exactly one line end after the last."""
    encoding = detect_encoding(stream.read(4))
    stream.seek(0)
    errors = "surrogateescape" if encoding.startswith("utf-8") else "strict"
    reader = io.TextIOWrapper(stream, encoding, errors, newline=None)
    held, wrote = "", False
    try:
        while block := reader.read(files.CHUNK):
            text = held + block
            if " \n" in text or "\t\n" in text:
                *lines, last = text.split("\n")
                text = "\n".join([*(line.rstrip(_BLANKS) for line in lines), last])
            body = text.rstrip(_BLANKS + "\n")
            held, wrote = text[len(body) :], wrote or bool(body)
            yield body.encode("utf-8", "surrogateescape")
    except UnicodeError:
        raise UsageError(f"{name} starts as {encoding.upper()} text but is not; save it as UTF-8") from None
    if wrote:
        yield b"\n"

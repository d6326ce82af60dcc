"""Makes an input or answer as people save it the same as a clean one."""

import io
from collections.abc import Iterator
from typing import BinaryIO

from harness import files
from harness.errors import UsageError
from harness.model.limits import MAX_INPUT_MB
from harness.text import sniff_encoding

_BLANKS = " \t"


def check_size(size: int, name: str) -> None:
    if size > MAX_INPUT_MB * files.MB:
        raise UsageError(f"{name} is larger than the limit of {MAX_INPUT_MB} MB for one input")


def tidy(data: bytes, name: str) -> bytes:
    return b"".join(tidy_stream(io.BytesIO(data), name))


def tidy_stream(stream: BinaryIO, name: str) -> Iterator[bytes]:
    """UTF-8 with LF line ends, no blanks at the end of a line, and exactly one line end after the last."""
    encoding, mark = sniff_encoding(stream.read(8))
    stream.seek(len(mark))
    errors = "surrogateescape" if encoding == "utf-8" else "strict"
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

"""Reads a package's text files as if they were UTF-8 with LF line ends, however they were saved."""

import os
import re
from json import detect_encoding
from typing import NamedTuple

from harness import files
from harness.errors import UsageError
from harness.formats.casetext import plain_text
from harness.store.digests import file_digest, key_of
from harness.store.store import Store

_HEAD_BYTES = 1024
_CONTROL = r"[\x00-\x08\x0e-\x19\x1b-\x1f]"


class Flaw(NamedTuple):
    """How a text file differs from what the format asks for."""

    encoding: str
    cause: str


def as_text(data: bytes) -> str:
    return data.decode(detect_encoding(data), "replace")


def flaw_of(path: str) -> Flaw | None:
    """Looks only at a file's two ends, as every case pays for this in every run. Binary data has no flaw."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        head = os.read(descriptor, _HEAD_BYTES)
        end = head[-2:] if len(head) < _HEAD_BYTES else os.pread(descriptor, 2, os.fstat(descriptor).st_size - 2)
    finally:
        os.close(descriptor)
    encoding = detect_encoding(head)
    if encoding == "utf-8" and b"\r\n" not in head and b"\r" not in end:
        return None
    text = head.decode(encoding, "replace")
    if re.search(_CONTROL, text):
        return None
    if encoding == "utf-8":
        return Flaw(encoding, "has Windows or old Mac line ends (CR)")
    if encoding == "utf-8-sig":
        return Flaw(encoding, "starts with a byte-order mark (BOM)")
    # Without a mark, only its zero bytes suggest the encoding, and an array of small numbers has those too.
    if encoding.endswith("e") and not (text.isascii() and text.strip() and b"\n" in head + end):
        return None
    return Flaw(encoding, f"is in {encoding[:6].upper()}")


def clean_copy(path: str, flaw: Flaw, store: Store) -> str:
    """Raises UnicodeError if the file is not in the encoding that it starts in."""
    original = file_digest(path)

    def fill(folder: str) -> None:
        files.write(f"{folder}/text", plain_text(files.chunks(path), flaw.encoding))
        if file_digest(path) != original:
            raise UsageError(f"{files.shown(path)} changed while it was read; run the command again")

    key = key_of("plain text", flaw.encoding, original)
    return f"{store.find(key) or store.make(key, fill)}/text"

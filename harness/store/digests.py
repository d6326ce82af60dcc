"""Names for content."""

from collections.abc import Iterable
from hashlib import sha256

from harness import __version__, files

DIGEST_LENGTH = 32
_LAYOUT = 2  # of what lies under a key


def digest(pieces: Iterable[bytes]) -> str:
    state = sha256()
    for piece in pieces:
        state.update(piece)
    return state.hexdigest()[:DIGEST_LENGTH]


def file_digest(path: str) -> str:
    return digest(files.chunks(path))


def key_of(*values: object) -> str:
    """The values must be plain data, whose `repr` says all there is to say of them."""
    return digest([ascii((__version__, _LAYOUT, values)).encode()])

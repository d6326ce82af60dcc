"""Names content by its hash."""

from collections.abc import Iterable
from hashlib import sha256

from harness import __version__, files

DIGEST_LENGTH = 32
_LAYOUT_VERSION = 3  # raise it when what is stored under a key changes its shape


def digest(pieces: Iterable[bytes]) -> str:
    """Returns the digest of some bytes, which may come in any number of pieces."""
    state = sha256()
    for piece in pieces:
        state.update(piece)
    return state.hexdigest()[:DIGEST_LENGTH]


def file_digest(path: str) -> str:
    """Returns the digest of a file's content."""
    return digest(files.chunks(path))


def key_of(*values: object) -> str:
    """Returns the store's key for what is made from some values.

    They must be plain data, whose `repr` says all there is to say of them.
    """
    return digest([ascii((__version__, _LAYOUT_VERSION, values)).encode()])

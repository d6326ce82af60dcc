"""A store that several judges can share: an entry is sealed when it is whole, and checked whenever it is read."""

import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from hashlib import sha256
from typing import NamedTuple

from harness import __version__, files

_DIGEST_LENGTH = 32
_SEAL = ".seal"


def digest(pieces: Iterable[bytes]) -> str:
    state = sha256()
    for piece in pieces:
        state.update(piece)
    return state.hexdigest()[:_DIGEST_LENGTH]


def file_digest(path: str) -> str:
    return digest(files.chunks(path))


def key_of(*parts: object) -> str:
    return digest([ascii((__version__, parts)).encode()])


class Cache(NamedTuple):
    root: str

    def recall(self, key: str) -> bytes | None:
        try:
            data = files.read(f"{self.root}/notes/{key}")
        except OSError:
            return None
        seal, value = data[:_DIGEST_LENGTH], data[_DIGEST_LENGTH:]
        return value if seal == digest([key.encode(), value]).encode() else None

    def remember(self, key: str, value: bytes) -> None:
        # A note only saves time, so a full disk need not stop the judge.
        with suppress(OSError):
            files.write(f"{self.root}/notes/{key}", [digest([key.encode(), value]).encode(), value])

    def find(self, key: str) -> str | None:
        """The folder stored under a key, if it is there and whole."""
        folder = f"{self.root}/entries/{key}"
        try:
            return folder if files.read(f"{folder}/{_SEAL}") == _seal_of(folder) else None
        except OSError:
            return None

    def store(self, key: str, fill: Callable[[str], None]) -> str:
        """Has `fill` write the folder of a key, unless another judge does so first.

        It is filled where it will stay, since a build may write its own path into what it makes.
        """
        folder = f"{self.root}/entries/{key}"
        with suppress(FileNotFoundError, IsADirectoryError, PermissionError):
            os.unlink(folder)  # damage may have left a file in its place
        os.makedirs(folder, exist_ok=True)
        with files.locked(folder):
            if not self.find(key):
                files.empty_folder(folder)
                try:
                    fill(folder)
                    files.write(f"{folder}/{_SEAL}", _seal_of(folder))
                except BaseException:
                    with suppress(OSError):
                        files.empty_folder(folder)
                    raise
        return folder


def _seal_of(folder: str) -> bytes:
    state = [(path[len(folder) :], os.access(path, os.X_OK), file_digest(path)) for path in files.walk(folder)]
    return key_of(state).encode()


def default_location() -> str:
    if chosen := os.environ.get("JUDGE_CACHE"):
        return chosen
    # platformdirs would do this, but its import is a sixth of a small check's time.
    usual = os.path.expanduser("~/Library/Caches" if sys.platform == "darwin" else "~/.cache")
    base = chosen if os.path.isabs(chosen := os.environ.get("XDG_CACHE_HOME", "")) else usual
    if not os.path.isabs(base):
        raise OSError("there is no home folder")
    return f"{base}/adversarial-judge"


def open_cache(root: str) -> Cache:
    """Raises OSError if the place cannot take a write."""
    root = os.path.realpath(root)
    for part in ("notes", "entries"):
        os.makedirs(f"{root}/{part}", mode=0o700, exist_ok=True)
    probe = f"{root}/entries/{files.unique_name('.probe-')}"
    try:
        with open(probe, "xb") as file:
            file.write(b"?")
    finally:
        with suppress(OSError):
            os.unlink(probe)
    return Cache(root)

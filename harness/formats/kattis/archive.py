"""Unpacks a zipped package, never outside its own folder."""

import os
import stat
import zipfile
import zlib

from harness import files
from harness.errors import UsageError
from harness.store.digests import file_digest, key_of
from harness.store.store import Store

MAX_UNPACKED_MB = 2048
MAX_MEMBERS = 300_000


def unpack(path: str, store: Store) -> str:
    """The package's folder. It is kept in the cache, so that builds from it are found again."""
    key = key_of("zip", file_digest(path))
    try:
        entry = store.find(key) or store.make(key, lambda folder: _extract(path, f"{folder}/package"))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError) as error:
        raise UsageError(f"{files.shown(path)} is not a zip that can be read: {error}") from None
    root = f"{entry}/package"
    inner = [child for child in files.listing(root) if not child.endswith("__MACOSX")]
    return inner[0] if len(inner) == 1 and not os.path.isdir(f"{root}/data") else root


def _extract(path: str, root: str) -> None:
    def refuse(reason: str) -> UsageError:
        return UsageError(f"{files.shown(path)} is refused: {reason}")

    os.mkdir(root)
    links = {}
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        # zipfile stops reading a member at its declared size, so the sum can be trusted.
        if sum(member.file_size for member in members) > MAX_UNPACKED_MB * files.MB:
            raise refuse(f"it unpacks to more than the limit of {MAX_UNPACKED_MB} MB")
        if len(members) > MAX_MEMBERS:
            raise refuse(f"it holds more than the limit of {MAX_MEMBERS:,} files")
        for member in members:
            name = member.filename.replace("\\", "/")
            if name.startswith("/") or ".." in name.split("/"):
                raise refuse(f"'{name}' would lie outside its folder")
            target, mode = os.path.normpath(f"{root}/{name}"), member.external_attr >> 16
            try:
                os.makedirs(target if name.endswith("/") else os.path.dirname(target), exist_ok=True)
                if stat.S_ISLNK(mode) and member.file_size < 4096:
                    links[target] = os.fsdecode(archive.read(member))
                elif not name.endswith("/"):
                    with archive.open(member) as source, open(target, "wb") as copy:
                        while data := source.read(files.CHUNK):
                            copy.write(data)
                    os.chmod(target, 0o755 if mode & 0o100 else 0o644)
            except (FileExistsError, IsADirectoryError, NotADirectoryError):
                raise refuse(f"'{name}' is both a file and a folder") from None
    # Links come last, and every folder above one is a real folder, so nothing is written through a link.
    for link, destination in links.items():
        if os.path.lexists(link) or "\0" in destination or not destination:
            raise refuse(f"the link '{os.path.relpath(link, root)}' is broken")
        os.symlink(destination, link)
    for link in links:
        if not files.is_within(os.path.realpath(link), root):
            raise refuse(f"the link '{os.path.relpath(link, root)}' points outside its folder")

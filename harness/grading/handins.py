"""Lists all that was handed in, as if every zip among it were a folder."""

import os
from collections.abc import Callable, Collection, Iterator
from operator import attrgetter
from typing import NamedTuple
from unicodedata import normalize

from harness import files
from harness.errors import UsageError
from harness.formats.archive import DEFAULT_CODE_PAGE, guessed_name, unzipped
from harness.formats.packages import is_zip
from harness.model.programs import Words
from harness.store.store import Store

_CLUTTER = ("__macosx", "__pycache__", "node_modules", "thumbs.db", "desktop.ini")
_DEEPEST_ZIP = 3  # a download in the class's zip, and a person's zip in that


class HandIn(NamedTuple):
    """One file, or an empty folder."""

    parts: Words  # its folders and its name, which is "" for an empty folder
    path: str  # where it can be read
    shown: str  # its path within the class, with the names of the zips on the way
    fault: str = ""  # why it cannot be read


class Unpacker:
    """Opens a class's zips. Windows writes their names in the code page of its own country, and does not say which."""

    def __init__(self, store: Store, code_page: str = "") -> None:
        self._store, self._code_page = store, code_page
        self.guess = ""  # a name that may have been misread

    def unpack(self, path: str) -> str:
        folder = unzipped(
            path,
            self._store,
            stray_links=True,
            code_page=self._code_page or DEFAULT_CODE_PAGE,
        )
        if not (self._code_page or self.guess):
            self.guess = guessed_name(path)
        return folder


def handed_in(
    path: str, unpack: Callable[[str], str], leave_out: Collection[str]
) -> list[HandIn]:
    """`leave_out` has the real paths of what is no part of the class, wherever it lies."""
    if os.path.isdir(path):
        root, zips = os.path.realpath(path), 0
    elif is_zip(path):
        root, zips = unpack(path), 1
    else:
        raise UsageError(
            f"{path}: {'expected a folder or a zip' if os.path.exists(path) else 'no such folder or zip'}"
        )

    def within(folder: HandIn, zips: int) -> Iterator[HandIn]:
        entries = [
            entry
            for entry in os.scandir(folder.path)
            if _counts(entry) and entry.path not in leave_out
        ]
        if folder.parts and not entries:
            yield folder._replace(parts=(*folder.parts, ""))
        for entry in sorted(entries, key=attrgetter("name")):
            name = normalize("NFC", entry.name)
            found = HandIn(
                (*folder.parts, name), entry.path, os.path.join(folder.shown, name)
            )
            if (
                entry.is_symlink()
                and not (folder.parts or zips)
                and _leads_to_another_folder(entry.path, root)
            ):
                yield from opened(
                    found._replace(path=os.path.realpath(entry.path)), zips
                )
            elif entry.is_dir(follow_symlinks=False):
                yield from opened(found, zips)
            elif not entry.is_symlink() and is_zip(entry.path):
                yield from opened(
                    found._replace(parts=(*folder.parts, os.path.splitext(name)[0])),
                    zips + 1,
                )
            else:
                yield found

    def opened(found: HandIn, zips: int) -> list[HandIn]:
        try:
            if zips > _DEEPEST_ZIP or len(found.parts) > files.MAX_DEPTH:
                raise UsageError("it is nested too deeply")
            folder = found.path if os.path.isdir(found.path) else unpack(found.path)
            return list(within(found._replace(path=folder), zips))
        except UsageError as error:
            fault = str(error).replace(files.shown(found.path), "it")
        except PermissionError as error:
            fault = f"it cannot be read: {error.strerror}"
        return [
            found._replace(
                parts=(*found.parts, os.path.basename(found.shown)), fault=fault
            )
        ]

    return list(within(HandIn((), root, ""), zips))


def _counts(entry: os.DirEntry[str]) -> bool:
    if entry.name.startswith(".") or entry.name.lower() in _CLUTTER:
        return False
    return not (
        entry.is_dir(follow_symlinks=False)
        and os.path.exists(f"{entry.path}/pyvenv.cfg")
    )


def _leads_to_another_folder(link: str, root: str) -> bool:
    """A link at the top of a class is the teacher's way to gather people's folders."""
    real = os.path.realpath(link)
    return (
        os.path.isdir(real)
        and not files.is_within(real, root)
        and not files.is_within(root, real)
    )


def linked_folders(path: str) -> list[str]:
    """The folders elsewhere that are part of a class."""
    root = os.path.realpath(path)
    return [
        link
        for link in files.listing(root)
        if os.path.islink(link) and _leads_to_another_folder(link, root)
    ]

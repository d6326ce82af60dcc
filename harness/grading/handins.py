"""Lists all that was handed in, as if every zip among it were a folder."""

import os
from collections.abc import Collection
from unicodedata import normalize

from harness import files
from harness.errors import UsageError
from harness.formats.archive import (
    DEFAULT_CODE_PAGE,
    first_name_without_encoding,
    unzipped,
)
from harness.formats.packages import is_zip
from harness.model.programs import Strings
from harness.records import NamedTuple
from harness.store.store import Store

_CLUTTER = ("__macosx", "__pycache__", "node_modules", "thumbs.db", "desktop.ini")
_MAX_ZIP_DEPTH = 3  # a download in the class's zip, and a person's zip in that


class HandIn(NamedTuple):
    """One file of a class, or an empty folder."""

    parts: Strings  # its folders and its name, which is "" for an empty folder
    path: str  # where it can be read
    class_path: str  # its path as reports show it, with the zips on the way
    fault: str = ""  # why it cannot be read


class ClassReader:
    """Lists the files of one class."""

    def __init__(
        self, store: Store, ignored: Collection[str], code_page: str = ""
    ) -> None:
        """`ignored` has the real paths of what is no part of the class."""
        self._store = store
        self._ignored = ignored
        self._code_page = code_page
        # Windows writes a zip's names in the code page of its own country, and does not
        # say which. This is a name that may have been misread for that reason.
        self.doubtful_name = ""

    def read(self, path: str) -> list[HandIn]:
        """Returns the files in a class's folder or zip, in order."""
        if os.path.isdir(path):
            return self._list_folder(HandIn((), os.path.realpath(path), ""), zips=0)
        if is_zip(path):
            return self._list_folder(HandIn((), self._unzip(path), ""), zips=1)
        if os.path.exists(path):
            raise UsageError(f"{path}: expected a folder or a zip")
        raise UsageError(f"{path}: no such folder or zip")

    def _list_folder(self, folder: HandIn, zips: int) -> list[HandIn]:
        """`zips` is the number of zips that the folder lies in."""
        entries = [
            entry
            for entry in os.scandir(folder.path)
            if not _is_clutter(entry) and entry.path not in self._ignored
        ]
        if folder.parts and not entries:
            return [folder._replace(parts=(*folder.parts, ""))]

        is_top_folder = not folder.parts and zips == 0
        found = []
        for entry in sorted(entries, key=lambda entry: entry.name):
            name = normalize("NFC", entry.name)
            item = HandIn(
                parts=(*folder.parts, name),
                path=entry.path,
                class_path=os.path.join(folder.class_path, name),
            )
            if is_top_folder and _links_to_other_folder(entry.path, folder.path):
                target = item._replace(path=os.path.realpath(entry.path))
                found += self._open(target, zips)
            elif entry.is_dir(follow_symlinks=False):
                found += self._open(item, zips)
            elif not entry.is_symlink() and is_zip(entry.path):
                stem = os.path.splitext(name)[0]
                found += self._open(
                    item._replace(parts=(*folder.parts, stem)), zips + 1
                )
            else:
                found.append(item)
        return found

    def _open(self, item: HandIn, zips: int) -> list[HandIn]:
        """Lists a folder or a zip. If that fails, it becomes one file with a fault."""
        try:
            if zips > _MAX_ZIP_DEPTH or len(item.parts) > files.MAX_DEPTH:
                raise UsageError("it is nested too deeply")
            if os.path.isdir(item.path):
                return self._list_folder(item, zips)
            return self._list_folder(item._replace(path=self._unzip(item.path)), zips)
        except UsageError as error:
            fault = str(error).replace(files.display_path(item.path), "it")
        except PermissionError as error:
            fault = f"it cannot be read: {error.strerror}"
        name = os.path.basename(item.class_path)
        return [item._replace(parts=(*item.parts, name), fault=fault)]

    def _unzip(self, path: str) -> str:
        folder = unzipped(
            path,
            self._store,
            stray_links=True,
            code_page=self._code_page or DEFAULT_CODE_PAGE,
        )
        if not self._code_page and not self.doubtful_name:
            self.doubtful_name = first_name_without_encoding(path)
        return folder


def linked_folders(path: str) -> list[str]:
    """Returns the links that make folders elsewhere a part of a class."""
    root = os.path.realpath(path)
    return [link for link in files.listing(root) if _links_to_other_folder(link, root)]


def _links_to_other_folder(path: str, root: str) -> bool:
    """A link at the top of a class is the teacher's way to gather people's folders."""
    if not os.path.islink(path):
        return False
    target = os.path.realpath(path)
    overlaps_class = files.is_within(target, root) or files.is_within(root, target)
    return os.path.isdir(target) and not overlaps_class


def _is_clutter(entry: os.DirEntry[str]) -> bool:
    if entry.name.startswith(".") or entry.name.lower() in _CLUTTER:
        return True
    is_folder = entry.is_dir(follow_symlinks=False)
    return is_folder and os.path.exists(f"{entry.path}/pyvenv.cfg")

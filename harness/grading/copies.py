"""Copies one person's files to a folder of their own, the only one a build sees."""

import os
from collections import deque
from collections.abc import Sequence

from harness import files
from harness.grading.names import NameReader
from harness.grading.owners import OwnedFile
from harness.model.limits import MAX_PROGRAM_FILES, MAX_PROGRAM_MB
from harness.records import NamedTuple

_USED_WITHOUT_BEING_NAMED = ("package.json",)


class CopiedFile(NamedTuple):
    """One of a person's files, and what became of it."""

    owned: OwnedFile
    is_source: bool
    name: str  # within the person's folder
    data: bytes | None = None  # None if it was not copied
    fault: str = ""  # why it could not be

    @property
    def class_path(self) -> str:
        """The original's path as reports show it."""
        return self.owned.file.class_path


def copy_files(
    own: Sequence[OwnedFile], folder: str, names: NameReader, everything: bool
) -> list[CopiedFile]:
    """Copies a person's sources, and the files whose names those hold.

    A report or a video is of no use to a build, so other files are copied only with
    `everything`. They are returned all the same.
    """
    copies = [_plan_copy(owned, names) for owned in own if owned.parts[-1]]
    copier = _Copier(own, folder)
    queue: deque[int] = deque()
    unnamed_stems: dict[int, bytes] = {}  # of those that no copied file has named yet
    for index, copy in enumerate(copies):
        if copy.is_source or everything:
            queue.append(index)
        else:
            unnamed_stems[index] = os.fsencode(names.stem(copy.owned.parts[-1]))

    while queue:
        index = queue.popleft()
        copies[index] = copier.copy(copies[index])
        data = copies[index].data
        if data is None:
            continue
        text = data.replace(b"\0", b"")  # which makes UTF-16 plain enough
        for other, stem in list(unnamed_stems.items()):
            if stem in text or copies[other].name.endswith(_USED_WITHOUT_BEING_NAMED):
                del unnamed_stems[other]
                queue.append(other)
    return copies


def write_copy(folder: str, copy: CopiedFile) -> None:
    """Writes a file that has been read into a folder, under its name."""
    path = f"{folder}/{copy.name}"
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "wb") as file:
        file.write(copy.data or b"")


def _plan_copy(owned: OwnedFile, names: NameReader) -> CopiedFile:
    *folders, name = owned.parts
    is_source = not owned.file.fault and names.is_source(name)
    if is_source:
        name = names.source_name(name)
    # What follows a platform's prefix is the person's to choose, and may be "..".
    safe_parts = [part.lstrip(".") or "_" for part in (*folders, name)]
    return CopiedFile(owned, is_source, "/".join(safe_parts), fault=owned.file.fault)


class _Copier:
    """Copies files into one person's folder, up to the limits of one program."""

    def __init__(self, own: Sequence[OwnedFile], folder: str) -> None:
        paths = (owned.file.path for owned in own)
        self._own_paths = {path for path in paths if not os.path.islink(path)}
        self._folder = folder
        self._bytes_left = MAX_PROGRAM_MB * files.MB
        self._files_left = MAX_PROGRAM_FILES

    def copy(self, planned: CopiedFile) -> CopiedFile:
        """Copies a file, and returns it with its data or else with a fault."""
        path = os.path.realpath(planned.owned.file.path)
        fault = planned.fault or self._reason_to_refuse(path)
        if fault:
            return planned._replace(fault=fault)
        try:
            data = files.read(path, self._bytes_left)
        except OSError as error:
            return planned._replace(fault=f"it cannot be read: {error.strerror}")
        copy = planned._replace(name=self._free_name(planned.name), data=data)
        write_copy(self._folder, copy)
        self._bytes_left -= len(data)
        self._files_left -= 1
        return copy

    def _reason_to_refuse(self, path: str) -> str:
        if path not in self._own_paths:
            return "it is a link to something that is not this person's"
        if not os.path.isfile(path):
            return "it is not an ordinary file"
        if self._files_left == 0 or os.path.getsize(path) > self._bytes_left:
            return (
                f"it is past the limit of {MAX_PROGRAM_MB} MB or "
                f"{MAX_PROGRAM_FILES:,} files for one person"
            )
        return ""

    def _free_name(self, name: str) -> str:
        """Two files may have come to one name, as a.py and a.py.txt do."""
        steps = name.split("/")
        parents = ["/".join(steps[:depth]) for depth in range(1, len(steps))]
        is_below_file = any(
            os.path.isfile(f"{self._folder}/{parent}") for parent in parents
        )
        if is_below_file or os.path.lexists(f"{self._folder}/{name}"):
            return f"{files.unique_name('')}/{name}"
        return name

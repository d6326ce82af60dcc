"""The files that one confined program can see, and how a path that it names resolves among them."""

import errno
import os
import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from harness.model.programs import Access, Words
from harness.process.launcher.messages import DEVICES, TEMPORARY_FOLDERS
from harness.process.sandbox import processes
from harness.process.sandbox.seccomp import refusal

_MOST_LINKS = 40
_MOST_REMEMBERED = 10_000
_TEMPORARY_FOLDERS = tuple(map(os.fsencode, TEMPORARY_FOLDERS))
_OF_A_PROCESS = re.compile(rb"/proc/(\d+)(?:/task(?:/\d+)?)?(?:/([^/]+)(/.+)?)?")
_OWN_PROC_ENTRIES = (
    b"auxv cgroup children cmdline comm cwd environ exe fd fdinfo io limits maps mountinfo mounts root schedstat "
    b"smaps smaps_rollup stat statm status"
).split()


class Area(Enum):
    """What a program may do with a path."""

    HIDDEN = auto()  # nothing: to the program it does not exist
    PASSAGE = (
        auto()
    )  # it is a folder or a link on the way to something that the program may read
    READABLE = auto()
    WRITABLE = auto()
    OWN_PROC = auto()  # it describes one of the program's processes
    DESCRIPTOR = (
        auto()
    )  # it stands for a descriptor that one of them holds, as /dev/stdin does


class Location(NamedTuple):
    """Where a path leads. No folder on the way is a link."""

    path: bytes
    area: Area
    is_moved: bool = False  # into the private /tmp, so the kernel would not find it by the program's name for it
    is_repeatable: bool = (
        False  # the way is absolute, and passes nothing that a program can change
    )


class FileView:
    """One sandbox's files."""

    def __init__(self, access: Access, writable: Words, temporary: str) -> None:
        self.links: dict[
            str, str
        ] = {}  # on the way to what may be read, each with its target
        trees = [self._real(tree) for tree in access.trees]
        pieces = [
            piece
            for tree in trees
            for piece in self._carve(tree, (*access.hidden, "/proc"))
        ]
        self.readable = _existing([*pieces, *map(self._real, access.own)])
        # Interpreters list the folders on their search path, even one that is allowed only in pieces.
        carved = [
            tree for tree in trees if tree not in (*pieces, *access.hidden, "/proc")
        ]
        self.listable = _existing([*carved, *map(self._real, access.listable)])
        self.writable = _existing(map(self._real, (*writable, temporary)))
        self._temporary = os.fsencode(temporary)
        # Other programs of the same worker may change what is in its folder.
        self._changing = _prefixes(
            [*self.writable, os.path.dirname(temporary), "/proc"]
        )
        self._readable = _prefixes([*self.readable, *DEVICES])
        self._writable = _prefixes(self.writable)
        self._listable = set(map(os.fsencode, self.listable))
        self._passages = _folders_above(
            [*self.readable, *self.listable, *self.writable, *self.links, "/dev/shm/x"]
        )
        self._passages.update(_TEMPORARY_FOLDERS, [b"/proc", b"/var"])
        self._remembered: dict[tuple[bytes, bool], Location] = {}

    def is_inside_writable(self, path: bytes) -> bool:
        """Strictly inside: a program may not remove or rename the folders that it was given."""
        return path.rstrip(b"/").startswith(self._writable)

    def is_writable(self, path: bytes) -> bool:
        return (path + b"/").startswith(self._writable)

    def resolve(
        self, caller: processes.Caller, folder: bytes, path: bytes, follow: bool
    ) -> Location:
        """As the kernel would, but it stops at the first hidden folder, and /tmp is the program's own.

        A relative path starts from `folder`. With `follow`, a link at the end is followed too.
        """
        known = self._remembered.get((path, follow))
        if known:
            return known
        walk = _Walk(
            self, caller, b"" if path.startswith(b"/") else folder.rstrip(b"/")
        )
        location = walk.to(path, follow)
        if (
            path.startswith(b"/")
            and walk.is_repeatable
            and len(self._remembered) < _MOST_REMEMBERED
        ):
            location = self._remembered[path, follow] = location._replace(
                is_repeatable=True
            )
        return location

    def area_of(self, path: bytes, caller: processes.Caller) -> Area:
        if self.is_writable(path):
            return Area.WRITABLE
        of_process = _OF_A_PROCESS.fullmatch(path)
        if of_process:
            return _area_in_proc(
                caller, int(of_process[1]), of_process[2], of_process[3]
            )
        if (path + b"/").startswith(self._readable) or path in self._listable:
            return Area.READABLE
        return Area.PASSAGE if path in self._passages else Area.HIDDEN

    def may_change(self, path: bytes) -> bool:
        return (path + b"/").startswith(self._changing)

    def private_path(
        self, folder: bytes, name: bytes, caller: processes.Caller
    ) -> bytes | None:
        """Where a name in a shared temporary folder lies instead. What the program may read keeps its place."""
        if folder not in _TEMPORARY_FOLDERS:
            return None
        real = folder + b"/" + name
        if self.area_of(real, caller) is not Area.HIDDEN and os.path.lexists(real):
            return None
        return self._temporary + b"/" + name

    def private_folder(self, location: Location, for_writing: bool) -> Location:
        """The shared temporary folders themselves are moved only at the end of a path."""
        is_shared = location.path.rstrip(b"/") in _TEMPORARY_FOLDERS
        if is_shared and (for_writing or location.area is Area.PASSAGE):
            return Location(self._temporary, Area.WRITABLE, is_moved=True)
        return location

    def _real(self, path: str) -> str:
        """The path without links. Those are noted, since a namespace must have them too."""
        for _ in range(_MOST_LINKS):
            link = next((part for part in _parts(path) if os.path.islink(part)), None)
            if link is None:
                break
            folder = os.path.normpath(os.path.dirname(link))
            target = self.links[os.path.normpath(link)] = os.readlink(link)
            path = os.path.join(folder, target) + path[len(link) :]
        return os.path.normpath(path)

    def _carve(self, tree: str, hidden: Words) -> list[str]:
        """Landlock can only allow, so a tree with a hidden part is allowed piece by piece."""
        if tree in hidden:
            return []
        inside = tuple(
            path for path in hidden if path.startswith(tree.rstrip("/") + "/")
        )
        if not inside:
            return [tree]
        try:
            entries = list(os.scandir(tree))
        except OSError:
            return []
        parts = []
        for entry in entries:
            if entry.is_symlink():
                self.links[entry.path] = os.readlink(entry)
            else:
                parts += self._carve(entry.path, inside)
        return parts


class _Walk:
    """One path, resolved a name at a time."""

    def __init__(self, view: FileView, caller: processes.Caller, folder: bytes) -> None:
        self._view, self._caller = view, caller
        self._path = folder  # so far; the root is empty
        self._is_moved = False
        self._links_left = _MOST_LINKS
        self.is_repeatable = True  # it has met nothing that a program can change

    def to(self, path: bytes, follow: bool) -> Location:
        must_be_folder = path.endswith((b"/", b"/."))
        names = _names_last_first(path)
        while names:
            name = names.pop()
            if name == b"..":
                self._path = self._path.rpartition(b"/")[0]
                continue
            area = self._enter(name)
            is_last = not names
            if is_last and area is Area.DESCRIPTOR and not must_be_folder:
                return Location(self._path, area)
            target = self._link_target(area, is_last)
            if target is None and area is Area.HIDDEN:
                return Location(self._path, area)
            if target is None:
                continue
            if is_last and not (follow or must_be_folder):
                return self._link_itself(area, target)
            self._leave_link(target)
            names += _names_last_first(target)
        real = self._path or b"/"
        area = self._view.area_of(real, self._caller)
        return Location(
            self._path + b"/" if must_be_folder else real, area, self._is_moved
        )

    def _enter(self, name: bytes) -> Area:
        private = self._view.private_path(self._path, name, self._caller)
        self._is_moved = self._is_moved or private is not None
        self._path = private or self._path + b"/" + name
        if self._view.may_change(self._path):
            self.is_repeatable = False
        return self._view.area_of(self._path, self._caller)

    def _link_target(self, area: Area, is_last: bool) -> bytes | None:
        """None if the walk is not at a link. A hidden link may be followed, since only its end is judged."""
        own_target = self._caller.own_link(self._path)
        if own_target:
            return own_target
        if area is Area.HIDDEN and self._path.startswith(b"/proc/"):
            return None
        try:
            return os.readlink(self._path)
        except OSError as error:
            is_missing_end = error.errno == errno.ENOENT and is_last
            if error.errno == errno.EINVAL or is_missing_end or area is Area.HIDDEN:
                return None
            raise

    def _leave_link(self, target: bytes) -> None:
        self._links_left -= 1
        if self._links_left < 0:
            raise refusal(errno.ELOOP)
        self._path = b"" if target.startswith(b"/") else self._path.rpartition(b"/")[0]

    def _link_itself(self, area: Area, target: bytes) -> Location:
        """A link in a hidden place can be seen if what it leads to can."""
        link, is_moved = self._path, self._is_moved
        if area is Area.HIDDEN:
            self._leave_link(target)
            if self.to(target, follow=True).area is not Area.HIDDEN:
                area = Area.PASSAGE
        return Location(link, area, is_moved)


def _area_in_proc(
    caller: processes.Caller, pid: int, entry: bytes | None, below: bytes | None
) -> Area:
    if not caller.is_related_to(pid) or (entry and entry not in _OWN_PROC_ENTRIES):
        return Area.HIDDEN
    return Area.DESCRIPTOR if entry == b"fd" and below else Area.OWN_PROC


def _names_last_first(path: bytes) -> list[bytes]:
    return [name for name in reversed(path.split(b"/")) if name not in (b"", b".")]


def _parts(path: str) -> Iterator[str]:
    """For /a/b, /a and then /a/b."""
    for match in re.finditer("[^/]+", path):
        yield path[: match.end()]


def _existing(paths: Iterable[str]) -> Words:
    return tuple(path for path in dict.fromkeys(paths) if os.path.exists(path))


def _prefixes(paths: Iterable[str]) -> tuple[bytes, ...]:
    return tuple(os.fsencode(path.rstrip("/") + "/") for path in paths)


def _folders_above(paths: Iterable[str]) -> set[bytes]:
    return {
        b"/",
        *(
            os.fsencode(part)
            for path in paths
            for part in _parts(os.path.dirname(path))
        ),
    }

"""The files that a confined program can see, and how its paths resolve among them."""

import errno
import os
import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import cache, lru_cache

from harness.model.programs import Access, Strings
from harness.process.launcher.kernel import os_error
from harness.process.launcher.messages import DEVICES, TEMPORARY_FOLDERS
from harness.process.sandbox.processes import Caller
from harness.records import NamedTuple

_MAX_LINKS = 40
_MAX_CACHED_PATHS = 10_000
_SHARED_TEMPORARY_FOLDERS = tuple(map(os.fsencode, TEMPORARY_FOLDERS))
_PATH_OF_PROCESS = re.compile(
    rb"/proc/(?P<pid>\d+)(?:/task(?:/\d+)?)?(?:/(?P<entry>[^/]+)(?P<below>/.+)?)?"
)
_VISIBLE_PROC_ENTRIES = (
    b"auxv cgroup children cmdline comm cwd environ exe fd fdinfo io limits maps "
    b"mountinfo mounts root schedstat smaps smaps_rollup stat statm status"
).split()

LookupKey = tuple[int, bytes, int]  # a system call's number, its path and its flags


class Area(Enum):
    """What a program may do with a path."""

    HIDDEN = auto()  # nothing: to the program it does not exist
    PASSAGE = auto()  # it is a folder or a link on the way to something readable
    READABLE = auto()
    WRITABLE = auto()
    OWN_PROC = auto()  # it describes one of the program's processes
    DESCRIPTOR = auto()  # it stands for one of its descriptors, as /dev/stdin does


class Location(NamedTuple):
    """Where a path leads. No folder on the way is a link."""

    path: bytes
    area: Area
    # It lies in the private /tmp, so the kernel would not find it by the given name.
    is_redirected: bool = False
    # The given path is absolute, and passes nothing that a program can change.
    is_stable: bool = False
    # It is stable, and readable in every sandbox that has the same common files.
    is_common: bool = False


class _CommonFiles:
    """The part of a view that other sandboxes have too: the system and a runtime.

    Each solution has a sandbox of its own, and an interpreter looks up over a hundred
    paths as it starts. So those that stay within this part are resolved once for all.
    """

    def __init__(self, trees: Strings, links: Strings) -> None:
        self._prefixes = _prefixes(trees)
        self._on_the_way = _folders_above([*trees, *links])
        self._on_the_way.update(map(os.fsencode, links))
        self.locations: dict[tuple[bytes, bool], Location] = {}
        self.allowed_lookups: set[LookupKey] = set()

    def allow(self, lookup: LookupKey) -> None:
        """Notes a call that may go ahead in all of these sandboxes."""
        if len(self.allowed_lookups) < _MAX_CACHED_PATHS:
            self.allowed_lookups.add(lookup)

    def __contains__(self, path: bytes) -> bool:
        return path in self._on_the_way or (path + b"/").startswith(self._prefixes)


@lru_cache(maxsize=16)
def _common_files(trees: Strings, links: Strings, _temporary: str) -> _CommonFiles:
    """The same object for all views with these trees and this private /tmp."""
    return _CommonFiles(trees, links)


class FileView:
    """The files of one sandbox."""

    def __init__(self, access: Access, writable: Strings, temporary: str) -> None:
        # The links on the way to what may be read, each with its target.
        self.links: dict[str, str] = {}
        self._is_link = cache(os.path.islink)  # most paths start alike
        hidden = (*access.hidden, "/proc")
        trees = [self._without_links(tree) for tree in access.trees]
        visible_parts = []
        for tree in trees:
            visible_parts += self._visible_parts(tree, hidden)
        # Interpreters list the folders on their search path, even one that may be read
        # only in part.
        partly_visible = [
            tree for tree in trees if tree not in visible_parts and tree not in hidden
        ]
        common_trees = _existing(visible_parts)
        common_links = tuple(self.links)
        own = map(self._without_links, access.own)
        listable = map(self._without_links, access.listable)
        self.readable = tuple(dict.fromkeys([*common_trees, *_existing(own)]))
        self.listable = _existing([*partly_visible, *listable])
        self.writable = _existing(map(self._without_links, (*writable, temporary)))

        self._temporary = os.fsencode(temporary)
        self._readable_prefixes = _prefixes([*self.readable, *DEVICES])
        self._writable_prefixes = _prefixes(self.writable)
        # Other programs of the same worker may change what is in its folder.
        worker_folder = os.path.dirname(temporary)
        self._changing_prefixes = _prefixes([*self.writable, worker_folder, "/proc"])
        self._listable = set(map(os.fsencode, self.listable))
        self._passages = _folders_above(
            [*self.readable, *self.listable, *self.writable, *self.links]
        )
        self._passages.update(_SHARED_TEMPORARY_FOLDERS, [b"/dev", b"/proc", b"/var"])
        self._stable_locations: dict[tuple[bytes, bool], Location] = {}
        # Visible folders that are no links and cannot change. True if one is common.
        self.plain_folders: dict[bytes, bool] = {}
        self.common = _common_files(common_trees, common_links, temporary)
        if any(os.fsencode(path) in self.common for path in self.writable):
            # What this sandbox may write, the others may only read.
            self.common = _CommonFiles(trees=(), links=())

    def resolve(
        self, caller: Caller, folder: bytes, path: bytes, follow: bool
    ) -> Location:
        """Resolves a path as the kernel would, but with the program's own /tmp.

        It stops at the first hidden folder. A relative path starts from `folder`. With
        `follow`, a link at the end is followed too.
        """
        key = (path, follow)
        known = self.common.locations.get(key) or self._stable_locations.get(key)
        if known:
            return known
        is_absolute = path.startswith(b"/")
        walk = _PathWalk(self, caller, b"" if is_absolute else folder.rstrip(b"/"))
        try:
            location = walk.resolve(path, follow)
        except FileNotFoundError:
            if not (is_absolute and walk.is_stable):
                raise
            # A folder on the way is missing, and the program cannot make it.
            location = Location(path, Area.HIDDEN)
        if not (is_absolute and walk.is_stable):
            return location
        location = location._replace(is_stable=True)
        known_locations = self._stable_locations
        if walk.is_common and location.area is Area.READABLE:
            location = location._replace(is_common=True)
            known_locations = self.common.locations
        if len(known_locations) < _MAX_CACHED_PATHS:
            known_locations[key] = location
        return location

    def area_of(self, path: bytes, caller: Caller) -> Area:
        """What the caller may do with a path that has been resolved."""
        if self.is_writable(path):
            return Area.WRITABLE
        of_process = _PATH_OF_PROCESS.fullmatch(path)
        if of_process:
            return _area_in_proc(of_process, caller)
        if (path + b"/").startswith(self._readable_prefixes) or path in self._listable:
            return Area.READABLE
        if path in self._passages:
            return Area.PASSAGE
        return Area.HIDDEN

    def is_writable(self, path: bytes) -> bool:
        """Whether a path is a writable folder, or lies in one."""
        return (path + b"/").startswith(self._writable_prefixes)

    def is_inside_writable(self, path: bytes) -> bool:
        """Whether it lies in a writable folder, which itself may not be removed."""
        return path.rstrip(b"/").startswith(self._writable_prefixes)

    def may_change(self, path: bytes) -> bool:
        """Whether some program could change what is at this path."""
        return (path + b"/").startswith(self._changing_prefixes)

    def redirect_name(self, folder: bytes, name: bytes, caller: Caller) -> bytes | None:
        """Where a name in a shared temporary folder lies in the private one.

        Returns None in any other folder, and for a file there that may be read.
        """
        if folder not in _SHARED_TEMPORARY_FOLDERS:
            return None
        real = folder + b"/" + name
        if self.area_of(real, caller) is not Area.HIDDEN and os.path.lexists(real):
            return None
        return self._temporary + b"/" + name

    def redirect_folder(self, location: Location, for_writing: bool) -> Location:
        """Puts the private folder in place of a shared one at the end of a path."""
        is_shared = location.path.rstrip(b"/") in _SHARED_TEMPORARY_FOLDERS
        if is_shared and (for_writing or location.area is Area.PASSAGE):
            return Location(self._temporary, Area.WRITABLE, is_redirected=True)
        return location

    def _without_links(self, path: str) -> str:
        """Resolves a path and notes its links, since a namespace must have them too."""
        for _ in range(_MAX_LINKS):
            link = next(filter(self._is_link, _leading_parts(path)), None)
            if link is None:
                break
            target = os.readlink(link)
            self.links[os.path.normpath(link)] = target
            folder = os.path.normpath(os.path.dirname(link))
            path = os.path.join(folder, target) + path.removeprefix(link)
        return os.path.normpath(path)

    def _visible_parts(self, tree: str, hidden: Strings) -> list[str]:
        """Splits a tree around its hidden parts, since Landlock can only allow."""
        if tree in hidden:
            return []
        prefix = tree.rstrip("/") + "/"
        hidden_inside = tuple(path for path in hidden if path.startswith(prefix))
        if not hidden_inside:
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
                parts += self._visible_parts(entry.path, hidden_inside)
        return parts


class _PathWalk:
    """Resolves one path, a name at a time."""

    def __init__(self, view: FileView, caller: Caller, folder: bytes) -> None:
        self._view = view
        self._caller = caller
        self._path = folder  # as far as it has come; the root is empty
        self._is_redirected = False
        self._links_left = _MAX_LINKS
        self.is_stable = True  # it has met nothing that a program can change
        self.is_common = True  # it has met nothing that only this sandbox has

    def resolve(self, path: bytes, follow: bool) -> Location:
        must_be_folder = path.endswith((b"/", b"/."))
        names = _names_last_first(path)
        while names:
            name = names.pop()
            if name == b"..":
                self._go_up()
                continue
            is_last = not names
            if not is_last and self._enter_plain_folder(name):
                continue
            area = self._enter(name)
            if is_last and area is Area.DESCRIPTOR and not must_be_folder:
                return Location(self._path, area)
            target = self._link_target(area, is_last)
            if target is None:
                if area is Area.HIDDEN:
                    return Location(self._path, area)
                if self.is_stable and not is_last:
                    self._note_plain_folder()
            elif is_last and not follow and not must_be_folder:
                return self._location_of_link(area, target)
            else:
                self._start_following(target)
                names += _names_last_first(target)
        resolved = self._path or b"/"
        area = self._view.area_of(resolved, self._caller)
        if must_be_folder:
            resolved = self._path + b"/"
        return Location(resolved, area, self._is_redirected)

    def _go_up(self) -> None:
        self._path = self._path.rpartition(b"/")[0]

    def _enter_plain_folder(self, name: bytes) -> bool:
        """Enters a folder that an earlier walk has examined. False for any other."""
        path = self._path + b"/" + name
        is_common = self._view.plain_folders.get(path)
        if is_common is None:
            return False
        self._path = path
        if not is_common:
            self.is_common = False
        return True

    def _note_plain_folder(self) -> None:
        self._view.plain_folders[self._path] = self._path in self._view.common

    def _enter(self, name: bytes) -> Area:
        private_path = self._view.redirect_name(self._path, name, self._caller)
        if private_path is None:
            self._path += b"/" + name
        else:
            self._path = private_path
            self._is_redirected = True
        if self._view.may_change(self._path):
            self.is_stable = False
        if self._path not in self._view.common:
            self.is_common = False
        return self._view.area_of(self._path, self._caller)

    def _link_target(self, area: Area, is_last: bool) -> bytes | None:
        """The target of the link that the walk is at, or None if it is not at one.

        A hidden link may be followed, since only where it ends is judged.
        """
        own_target = self._caller.proc_self_target(self._path)
        if own_target:
            return own_target
        if area is Area.HIDDEN and self._path.startswith(b"/proc/"):
            return None
        try:
            return os.readlink(self._path)
        except OSError as error:
            is_no_link = error.errno == errno.EINVAL
            is_missing_end = error.errno == errno.ENOENT and is_last
            if is_no_link or is_missing_end or area is Area.HIDDEN:
                return None
            raise

    def _start_following(self, target: bytes) -> None:
        """Goes from a link to the folder from which its target is resolved."""
        self._links_left -= 1
        if self._links_left < 0:
            raise os_error(errno.ELOOP)
        if target.startswith(b"/"):
            self._path = b""
        else:
            self._go_up()

    def _location_of_link(self, area: Area, target: bytes) -> Location:
        """A link in a hidden place can be seen if what it leads to can."""
        link = Location(self._path, area, self._is_redirected)
        if area is Area.HIDDEN:
            self._start_following(target)
            if self.resolve(target, follow=True).area is not Area.HIDDEN:
                return link._replace(area=Area.PASSAGE)
        return link


def _area_in_proc(path: re.Match[bytes], caller: Caller) -> Area:
    if not caller.is_related_to(int(path["pid"])):
        return Area.HIDDEN
    if path["entry"] and path["entry"] not in _VISIBLE_PROC_ENTRIES:
        return Area.HIDDEN
    if path["entry"] == b"fd" and path["below"]:
        return Area.DESCRIPTOR
    return Area.OWN_PROC


def _names_last_first(path: bytes) -> list[bytes]:
    return [name for name in reversed(path.split(b"/")) if name not in (b"", b".")]


def _leading_parts(path: str) -> Iterator[str]:
    """For /a/b, yields /a and then /a/b."""
    for name in re.finditer("[^/]+", path):
        yield path[: name.end()]


def _existing(paths: Iterable[str]) -> Strings:
    return tuple(path for path in dict.fromkeys(paths) if os.path.exists(path))


def _prefixes(paths: Iterable[str]) -> tuple[bytes, ...]:
    return tuple(os.fsencode(path.rstrip("/") + "/") for path in paths)


def _folders_above(paths: Iterable[str]) -> set[bytes]:
    folders = {b"/"}
    for parent in set(map(os.path.dirname, paths)):
        folders.update(map(os.fsencode, _leading_parts(parent)))
    return folders

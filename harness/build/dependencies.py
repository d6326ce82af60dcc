"""Tracks what a build read outside its snapshot, so that a stale build is noticed.

The compiler is asked which files it read, and the folders that it searches are watched.
Their stamps are kept in a manifest in the build's entry.
"""

import marshal
import os
import re
from collections.abc import Iterator, Mapping
from itertools import islice

from harness import files
from harness.build import snapshot
from harness.model.programs import FileStamp, StringPairs, Strings
from harness.store.digests import key_of

_MANIFEST = "reads"
_CHANGED_DURING_BUILD = "changed during the build"  # a state that matches no other
_CLOCK_SLACK_NS = 20_000_000  # file times come from a clock that may lag by a tick
_MAX_WATCHED_PER_PATH = 2000
_LIBRARY_EXTENSIONS = (".a", ".o", ".so", ".jar", ".class", ".gch", ".pch", ".rlib")
_SOURCE_EXTENSIONS = (".h", ".hh", ".hpp", ".hxx", ".inc", ".c", ".cc", ".cpp")
_SEARCHED_EXTENSIONS = (*_LIBRARY_EXTENSIONS, *_SOURCE_EXTENSIONS)
_LOCAL_HEADERS = "/usr/local/include"
_CLANG_LISTING = "clang.headers"


def listing_variables(scratch: str) -> StringPairs:
    """Returns the variables with which GCC and Clang list each header they read."""
    # GCC takes what follows a blank for the name of a target.
    gcc_listing = "gcc.d" if " " in scratch else f"{scratch}/gcc.d"
    return (
        ("SUNPRO_DEPENDENCIES", f"{gcc_listing} program"),
        ("CC_PRINT_HEADERS", "1"),
        ("CC_PRINT_HEADERS_FILE", f"{scratch}/{_CLANG_LISTING}"),
    )


def listed_by_compiler(folders: Strings) -> list[str]:
    """Returns the files named in the listings that a compiler left in some folders."""
    paths: list[str] = []
    for folder in folders:
        for listing in filter(os.path.isfile, files.listing(folder)):
            if listing.endswith(".d"):
                paths += _parse_make_rule(os.fsdecode(files.read(listing)))
            elif listing.endswith(_CLANG_LISTING):
                paths += _parse_clang_listing(os.fsdecode(files.read(listing)))
    return [
        path
        for path in dict.fromkeys(paths)
        if path.startswith("/") and os.path.isfile(path)
    ]


def _parse_make_rule(text: str) -> list[str]:
    escaped_paths = re.findall(r"(?:\\[ #]|\S)+", text)
    return [
        re.sub(r"\\([ #])|\$(\$)", r"\1\2", path).removesuffix(":")
        for path in escaped_paths
    ]


def _parse_clang_listing(text: str) -> list[str]:
    return [
        line.replace("\\\\", "\\").replace('\\"', '"') for line in text.splitlines()
    ]


def searched_paths(named_paths: Strings, every_file: bool) -> list[str]:
    """Returns what could change a build without the compiler having read it.

    A new header that hides another is an example. These are the folders below the named
    paths, with their libraries, or with all their files if `every_file` is set.
    """
    paths = [_LOCAL_HEADERS]
    for path in named_paths:
        paths += islice(_walk(path, every_file), _MAX_WATCHED_PER_PATH)
    return paths


def _walk(top: str, every_file: bool) -> Iterator[str]:
    yield top
    for folder, subfolders, names in os.walk(top):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        for name in subfolders:
            yield f"{folder}/{name}"
        for name in sorted(names):
            if every_file or name.endswith(_LIBRARY_EXTENSIONS):
                yield f"{folder}/{name}"


def stamp_of(path: str) -> FileStamp:
    """Stamps a file, or a folder by the names in it that a compiler might look for."""
    if not os.path.isdir(path):
        return snapshot.stamp(path)
    try:
        names = os.listdir(path)
    except OSError:
        return FileStamp(path, snapshot.MISSING)
    relevant = [
        name for name in names if "." not in name or name.endswith(_SEARCHED_EXTENSIONS)
    ]
    return FileStamp(path, key_of(sorted(relevant)))


def write_manifest(
    entry: str, paths: list[str], states_before: Mapping[str, str], started_ns: int
) -> None:
    """Records the state of a finished build's dependencies.

    `states_before` has the states that are known from before the build. A dependency
    that changed while the compiler ran is recorded so that the build is stale at once.
    """
    manifest = []
    for path in dict.fromkeys(paths):
        if files.is_within(path, entry):
            continue
        state = stamp_of(path).state
        if path in states_before:
            is_unchanged = states_before[path] == state
        else:
            is_unchanged = _last_changed_before(path, started_ns - _CLOCK_SLACK_NS)
        if not is_unchanged:
            state = _CHANGED_DURING_BUILD
        manifest.append((path, state))
    files.write(f"{entry}/{_MANIFEST}", marshal.dumps(manifest))


def _last_changed_before(path: str, time_ns: int) -> bool:
    return os.path.exists(path) and os.stat(path).st_ctime_ns < time_ns


def read_manifest(entry: str) -> list[FileStamp]:
    """Returns a build's dependencies as they were when it was built."""
    try:
        data = files.read(f"{entry}/{_MANIFEST}")
    except FileNotFoundError:  # no compiler ran
        return []
    return [FileStamp(path, state) for path, state in marshal.loads(data)]

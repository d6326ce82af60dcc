"""What a build read outside its snapshot: the compiler is asked, and the folders that it searches are watched."""

import marshal
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from harness import files
from harness.build import stamps
from harness.build.recipe import SEARCH_PATHS, Recipe
from harness.model.programs import Pairs, Stamp, Words
from harness.store.digests import key_of

_MANIFEST = "reads"
_UNSETTLED = "changed during the build"
_CLOCK_SLACK_NS = 20_000_000  # file times come from a clock that may lag by a tick
_MOST_WATCHED = 2000
_LIBRARIES = (".a", ".o", ".so", ".jar", ".class", ".gch", ".pch", ".rlib")
_SEARCHED_FOR = (*_LIBRARIES, ".h", ".hh", ".hpp", ".hxx", ".inc", ".c", ".cc", ".cpp")
_LOCAL_HEADERS = "/usr/local/include"


def plain_words(recipe: Recipe) -> list[str]:
    """The build's arguments that name none of the judge's own folders."""
    return [word for word in recipe.build[1:] if "\0" not in word]


def named_paths(recipe: Recipe) -> Words:
    """The user's files and folders that the build command or the compiler's search paths name."""
    words = plain_words(recipe)
    named = [path for word in words for path in re.findall(r"(?:^@?|^-[A-Za-z]+|[=:,\s])(/[^:,=]+)", word)]
    named += [path for word in words for path in re.findall(r"(?:\s|\s-[A-Za-z]+)(/[^\s:,=]+)", word)]
    named += [path for name in SEARCH_PATHS for path in os.environ.get(name, "").split(":") if path.startswith("/")]
    return tuple(dict.fromkeys(os.path.normpath(path.removesuffix("*")) for path in named))


def asking(scratch: str) -> Pairs:
    """The settings with which GCC and Clang list every header that they read."""
    # GCC takes what follows a blank for the name of a target.
    listing = "gcc.d" if " " in scratch else f"{scratch}/gcc.d"
    return (
        ("SUNPRO_DEPENDENCIES", f"{listing} program"),
        ("CC_PRINT_HEADERS", "1"),
        ("CC_PRINT_HEADERS_FILE", f"{scratch}/clang.headers"),
    )


def reported(folders: Words) -> list[str]:
    """The files that the compiler's listings name."""
    paths = []
    for listing in (path for folder in folders for path in files.listing(folder) if os.path.isfile(path)):
        text = os.fsdecode(files.read(listing)) if listing.endswith((".d", "clang.headers")) else ""
        if listing.endswith(".d"):  # in make's notation
            words = re.findall(r"(?:\\[ #]|\S)+", text)
            paths += [re.sub(r"\\([ #])|\$(\$)", r"\1\2", word).removesuffix(":") for word in words]
        else:
            paths += [line.replace("\\\\", "\\").replace('\\"', '"') for line in text.splitlines()]
    return [path for path in dict.fromkeys(paths) if path.startswith("/") and os.path.isfile(path)]


def searched(named: Words, every_file: bool) -> list[str]:
    """What could change a build without the compiler having read it, such as a new header that hides another."""

    def below(path: str) -> Iterator[str]:
        yield path
        for folder, children, names in os.walk(path):
            children[:] = sorted(child for child in children if child[0] != ".")
            yield from (f"{folder}/{child}" for child in children)
            yield from (f"{folder}/{name}" for name in sorted(names) if every_file or name.endswith(_LIBRARIES))

    return [_LOCAL_HEADERS, *(path for each in named for path in islice(below(each), _MOST_WATCHED))]


def state(path: str) -> Stamp:
    """That of a folder is the names in it that a compiler might look for."""
    if not os.path.isdir(path):
        return stamps.stamp(path)
    with suppress(OSError):
        names = sorted(name for name in os.listdir(path) if "." not in name or name.endswith(_SEARCHED_FOR))
        return Stamp(path, key_of(names))
    return Stamp(path, stamps.MISSING)


def record(entry: str, paths: list[str], before: dict[str, str], started_ns: int) -> None:
    """Writes the manifest. `before` has the states that are known from before the build."""

    def settled(now: Stamp) -> bool:
        if now.path in before:
            return before[now.path] == now.state
        return os.path.exists(now.path) and os.stat(now.path).st_ctime_ns < started_ns - _CLOCK_SLACK_NS

    outside = (state(path) for path in dict.fromkeys(paths) if not files.is_within(path, entry))
    manifest = [now if settled(now) else now._replace(state=_UNSETTLED) for now in outside]
    files.write(f"{entry}/{_MANIFEST}", marshal.dumps(list(map(tuple, manifest))))


def recorded(entry: str) -> list[Stamp]:
    with suppress(FileNotFoundError):  # nothing was built
        return [Stamp(*pair) for pair in marshal.loads(files.read(f"{entry}/{_MANIFEST}"))]
    return []

"""What a build is made from."""

import marshal
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from harness import files
from harness.build import snapshot
from harness.errors import UsageError
from harness.model.programs import FileStamp, Language, Pairs, Words, slot
from harness.store.digests import key_of
from harness.store.store import Tree

ENTRY = slot("entry")  # its folder in the store
CACHE = slot(
    "cache"
)  # a folder in the store that all builds with the same toolchain and flags share
SCRATCH = slot("scratch")  # a folder that lasts as long as the build
SOURCES, OUT = f"{ENTRY}/src", f"{ENTRY}/out"
SEARCH_PATHS = (
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "LIBRARY_PATH",
    "CLASSPATH",
)
_SETTINGS = (
    *SEARCH_PATHS,
    *(
        "COMPILER_PATH",
        "GCC_EXEC_PREFIX",
        "LD_RUN_PATH",
        "JAVA_HOME",
        "JDK_JAVAC_OPTIONS",
        "PYENV_VERSION",
    ),
    *(
        "RUSTUP_TOOLCHAIN",
        "GOFLAGS",
        "CC",
        "CXX",
        "CFLAGS",
        "CXXFLAGS",
        "CPPFLAGS",
        "LDFLAGS",
    ),
)
# A compiler gets only these of the user's variables, since a source can have it print any of them.
_FINDING_TOOLCHAINS = (
    *(
        "HOME",
        "RUSTUP_HOME",
        "CARGO_HOME",
        "GOROOT",
        "KOTLIN_HOME",
        "CONDA_PREFIX",
        "ASDF_DATA_DIR",
        "MISE_DATA_DIR",
    ),
    *("NIX_CFLAGS_COMPILE", "NIX_LDFLAGS", "SDKROOT"),
)
_LATER = {"out": OUT} | {
    name: slot(name)
    for name in ("cache", "scratch", "memory_mb", "stack_mb", "stack_kb")
}


class Recipe(NamedTuple):
    """Equal recipes make equal programs, wherever their sources lie."""

    tree: Tree
    run: Words
    build: Words = ()
    cwd: str = OUT
    version: Words = ()  # a command that fails if the toolchain is at fault
    toolchain: tuple[
        object, ...
    ] = ()  # changes when a compiler, or a setting that it reads, does
    env: Words = ()  # NAME=VALUE, for the build
    cache: str = ""  # the key of its CACHE, if it has one


def toolchain_of(tools: list[str]) -> tuple[object, ...]:
    """A compiler's path and date stand for its version."""
    dated = [
        path
        for tool in tools
        for path in (tool, *_behind_proxy(tool))
        if os.path.exists(path)
    ]
    settings = [(name, os.environ[name]) for name in _SETTINGS if name in os.environ]
    return (
        *((os.path.realpath(path), os.stat(path).st_mtime_ns) for path in dated),
        *settings,
    )


def compiler_variables() -> Pairs:
    return tuple(
        (name, os.environ[name])
        for name in (*_SETTINGS, *_FINDING_TOOLCHAINS)
        if name in os.environ
    )


def rustup_home(tool: str) -> str | None:
    """Where the real compilers are, if a tool is only rustup's proxy."""
    if os.path.basename(tool) in ("rustc", "cargo") and os.path.exists(
        f"{os.path.dirname(tool)}/rustup"
    ):
        return os.environ.get("RUSTUP_HOME") or os.path.expanduser("~/.rustup")
    return None


def _behind_proxy(tool: str) -> list[str]:
    home = rustup_home(tool)
    return [f"{home}/settings.toml", f"{home}/update-hashes"] if home else []


def filled(template: str, values: dict[str, str]) -> str:
    return re.sub(
        r"\{(\w+)\}", lambda match: (_LATER | values).get(match[1], match[0]), template
    )


def expand(
    template: Words, values: dict[str, str], lists: dict[str, Words], language: Language
) -> Words:
    """`lists` has what stands for several words, such as `{sources}`. Those are taken as they are."""
    words = [
        word for part in template for word in lists.get(part, [filled(part, values)])
    ]
    if not words or words[0].startswith(ENTRY):
        return tuple(words)
    if tool := shutil.which(os.path.expanduser(words[0])):
        return (os.path.abspath(tool), *words[1:])
    other = (
        "; --language python3 runs it without PyPy" if language.name == "pypy3" else ""
    )
    raise UsageError(f"{language.name} needs {words[0]}, which is not installed{other}")


# What a build read outside its snapshot: the compiler is asked, and the folders that it searches are watched.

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
    named = [
        path
        for word in words
        for path in re.findall(r"(?:^@?|^-[A-Za-z]+|[=:,\s])(/[^:,=]+)", word)
    ]
    named += [
        path
        for word in words
        for path in re.findall(r"(?:\s|\s-[A-Za-z]+)(/[^\s:,=]+)", word)
    ]
    named += [
        path
        for name in SEARCH_PATHS
        for path in os.environ.get(name, "").split(":")
        if path.startswith("/")
    ]
    return tuple(
        dict.fromkeys(os.path.normpath(path.removesuffix("*")) for path in named)
    )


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
    for listing in (
        path
        for folder in folders
        for path in files.listing(folder)
        if os.path.isfile(path)
    ):
        text = (
            os.fsdecode(files.read(listing))
            if listing.endswith((".d", "clang.headers"))
            else ""
        )
        if listing.endswith(".d"):  # in make's notation
            words = re.findall(r"(?:\\[ #]|\S)+", text)
            paths += [
                re.sub(r"\\([ #])|\$(\$)", r"\1\2", word).removesuffix(":")
                for word in words
            ]
        else:
            paths += [
                line.replace("\\\\", "\\").replace('\\"', '"')
                for line in text.splitlines()
            ]
    return [
        path
        for path in dict.fromkeys(paths)
        if path.startswith("/") and os.path.isfile(path)
    ]


def searched(named: Words, every_file: bool) -> list[str]:
    """What could change a build without the compiler having read it, such as a new header that hides another."""

    def below(path: str) -> Iterator[str]:
        yield path
        for folder, children, names in os.walk(path):
            children[:] = sorted(child for child in children if child[0] != ".")
            yield from (f"{folder}/{child}" for child in children)
            yield from (
                f"{folder}/{name}"
                for name in sorted(names)
                if every_file or name.endswith(_LIBRARIES)
            )

    return [
        _LOCAL_HEADERS,
        *(path for each in named for path in islice(below(each), _MOST_WATCHED)),
    ]


def state(path: str) -> FileStamp:
    """That of a folder is the names in it that a compiler might look for."""
    if not os.path.isdir(path):
        return snapshot.stamp(path)
    with suppress(OSError):
        names = sorted(
            name
            for name in os.listdir(path)
            if "." not in name or name.endswith(_SEARCHED_FOR)
        )
        return FileStamp(path, key_of(names))
    return FileStamp(path, snapshot.MISSING)


def record(
    entry: str, paths: list[str], before: dict[str, str], started_ns: int
) -> None:
    """Writes the manifest. `before` has the states that are known from before the build."""

    def settled(now: FileStamp) -> bool:
        if now.path in before:
            return before[now.path] == now.state
        return (
            os.path.exists(now.path)
            and os.stat(now.path).st_ctime_ns < started_ns - _CLOCK_SLACK_NS
        )

    outside = (
        state(path) for path in dict.fromkeys(paths) if not files.is_within(path, entry)
    )
    manifest = [
        now if settled(now) else now._replace(state=_UNSETTLED) for now in outside
    ]
    files.write(f"{entry}/{_MANIFEST}", marshal.dumps(list(map(tuple, manifest))))


def recorded(entry: str) -> list[FileStamp]:
    with suppress(FileNotFoundError):  # nothing was built
        return [
            FileStamp(*pair)
            for pair in marshal.loads(files.read(f"{entry}/{_MANIFEST}"))
        ]
    return []

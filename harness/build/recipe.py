"""What a build is made from."""

import os
import re
import shutil
from typing import NamedTuple

from harness.errors import UsageError
from harness.model.programs import Language, Pairs, Words, slot
from harness.store.tree import Tree

ENTRY = slot("entry")  # its folder in the store
CACHE = slot("cache")  # a folder in the store that all builds with the same toolchain and flags share
SCRATCH = slot("scratch")  # a folder that lasts as long as the build
SOURCES, OUT = f"{ENTRY}/src", f"{ENTRY}/out"
SEARCH_PATHS = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "CLASSPATH")
_SETTINGS = (
    *SEARCH_PATHS,
    *("COMPILER_PATH", "GCC_EXEC_PREFIX", "LD_RUN_PATH", "JAVA_HOME", "JDK_JAVAC_OPTIONS", "PYENV_VERSION"),
    *("RUSTUP_TOOLCHAIN", "GOFLAGS", "CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS"),
)
# A compiler gets only these of the user's variables, since a source can have it print any of them.
_FINDING_TOOLCHAINS = (
    *("HOME", "RUSTUP_HOME", "CARGO_HOME", "GOROOT", "KOTLIN_HOME", "CONDA_PREFIX", "ASDF_DATA_DIR", "MISE_DATA_DIR"),
    *("NIX_CFLAGS_COMPILE", "NIX_LDFLAGS", "SDKROOT"),
)
_LATER = {"out": OUT} | {name: slot(name) for name in ("cache", "scratch", "memory_mb", "stack_mb", "stack_kb")}


class Recipe(NamedTuple):
    """Equal recipes make equal programs, wherever their sources lie."""

    tree: Tree
    run: Words
    build: Words = ()
    cwd: str = OUT
    version: Words = ()  # a command that fails if the toolchain is at fault
    toolchain: tuple[object, ...] = ()  # changes when a compiler, or a setting that it reads, does
    env: Words = ()  # NAME=VALUE, for the build
    cache: str = ""  # the key of its CACHE, if it has one


def toolchain_of(tools: list[str]) -> tuple[object, ...]:
    """A compiler's path and date stand for its version."""
    dated = [path for tool in tools for path in (tool, *_behind_proxy(tool)) if os.path.exists(path)]
    settings = [(name, os.environ[name]) for name in _SETTINGS if name in os.environ]
    return (*((os.path.realpath(path), os.stat(path).st_mtime_ns) for path in dated), *settings)


def compiler_variables() -> Pairs:
    return tuple((name, os.environ[name]) for name in (*_SETTINGS, *_FINDING_TOOLCHAINS) if name in os.environ)


def rustup_home(tool: str) -> str | None:
    """Where the real compilers are, if a tool is only rustup's proxy."""
    if os.path.basename(tool) in ("rustc", "cargo") and os.path.exists(f"{os.path.dirname(tool)}/rustup"):
        return os.environ.get("RUSTUP_HOME") or os.path.expanduser("~/.rustup")
    return None


def _behind_proxy(tool: str) -> list[str]:
    home = rustup_home(tool)
    return [f"{home}/settings.toml", f"{home}/update-hashes"] if home else []


def filled(template: str, values: dict[str, str]) -> str:
    return re.sub(r"\{(\w+)\}", lambda match: (_LATER | values).get(match[1], match[0]), template)


def expand(template: Words, values: dict[str, str], lists: dict[str, Words], language: Language) -> Words:
    """`lists` has what stands for several words, such as `{sources}`. Those are taken as they are."""
    words = [word for part in template for word in lists.get(part, [filled(part, values)])]
    if not words or words[0].startswith(ENTRY):
        return tuple(words)
    if tool := shutil.which(os.path.expanduser(words[0])):
        return (os.path.abspath(tool), *words[1:])
    other = "; --language python3 runs it without PyPy" if language.name == "pypy3" else ""
    raise UsageError(f"{language.name} needs {words[0]}, which is not installed{other}")

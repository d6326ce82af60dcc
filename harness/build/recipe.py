"""Describes a build in a way that does not depend on where its sources lie."""

import os
import re
from collections.abc import Mapping

from harness import files
from harness.errors import UsageError
from harness.model.programs import Language, StringPairs, Strings, placeholder
from harness.records import NamedTuple
from harness.store.store import Tree

# These stand for folders that are known only when the recipe is built.
ENTRY = placeholder("entry")  # its folder in the store
SOURCES = f"{ENTRY}/src"
OUT = f"{ENTRY}/out"
CACHE = placeholder("cache")  # shared by all builds with the same toolchain and flags
SCRATCH = placeholder("scratch")  # lasts as long as the build

# The placeholders of config.yaml that are filled in when a build or a run starts.
_LATE_PLACEHOLDERS = {
    "out": OUT,
    "cache": CACHE,
    "scratch": SCRATCH,
    "memory_mb": placeholder("memory_mb"),
    "stack_mb": placeholder("stack_mb"),
    "stack_kb": placeholder("stack_kb"),
}

_SEARCH_PATH_VARIABLES = (
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "LIBRARY_PATH",
    "CLASSPATH",
)
# These change what a compiler makes, so they are part of a recipe.
_COMPILER_VARIABLES = (
    *_SEARCH_PATH_VARIABLES,
    "COMPILER_PATH",
    "GCC_EXEC_PREFIX",
    "LD_RUN_PATH",
    "JAVA_HOME",
    "JDK_JAVAC_OPTIONS",
    "PYENV_VERSION",
    "RUSTUP_TOOLCHAIN",
    "GOFLAGS",
    "CC",
    "CXX",
    "CFLAGS",
    "CXXFLAGS",
    "CPPFLAGS",
    "LDFLAGS",
)
# These only help a compiler to find its own installation.
_INSTALLATION_VARIABLES = (
    "HOME",
    "RUSTUP_HOME",
    "CARGO_HOME",
    "GOROOT",
    "KOTLIN_HOME",
    "CONDA_PREFIX",
    "ASDF_DATA_DIR",
    "MISE_DATA_DIR",
    "NIX_CFLAGS_COMPILE",
    "NIX_LDFLAGS",
    "SDKROOT",
)

# An absolute path in an argument, as in /lib, @/list, -I/include or --path=/a:/b.
_PATH_IN_ARGUMENT = r"(?:^@?|^-[A-Za-z]+|[=:,\s])(/[^:,=]+)"
# The same, where the argument is itself a command line.
_PATH_IN_SCRIPT = r"(?:\s|\s-[A-Za-z]+)(/[^\s:,=]+)"


class Recipe(NamedTuple):
    """Source files, and the commands that build and run them.

    Equal recipes make equal programs.
    """

    tree: Tree
    run: Strings
    build: Strings = ()
    cwd: str = OUT  # of the build
    version: Strings = ()  # a command that fails if the toolchain is at fault
    # It changes when a compiler does, or a variable that the compiler reads.
    toolchain: tuple[object, ...] = ()
    env: Strings = ()  # NAME=VALUE, for the build
    cache: str = ""  # the key of its CACHE folder, if it has one


def fill_placeholders(template: str, values: Mapping[str, str] | None = None) -> str:
    """Replaces each `{name}` that is known, and leaves any other as it is."""
    known = {**_LATE_PLACEHOLDERS, **(values or {})}
    return re.sub(r"\{(\w+)\}", lambda match: known.get(match[1], match[0]), template)


def expand_command(
    template: Strings,
    values: Mapping[str, str],
    lists: Mapping[str, Strings],
    language: Language,
) -> Strings:
    """Turns a command of config.yaml into one that starts with an absolute path.

    `lists` has the placeholders that stand for several arguments, such as `{sources}`.
    Raises UsageError if the command's program is not installed.
    """
    argv: list[str] = []
    for part in template:
        if part in lists:
            argv += lists[part]
        else:
            argv.append(fill_placeholders(part, values))
    if not argv or argv[0].startswith(ENTRY):
        return tuple(argv)
    tool = files.find_command(os.path.expanduser(argv[0]))
    if not tool:
        message = f"{language.name} needs {argv[0]}, which is not installed"
        if language.name == "pypy3":
            message += "; --language python3 runs it without PyPy"
        raise UsageError(message)
    return (tool, *argv[1:])


def toolchain_fingerprint(tools: list[str]) -> tuple[object, ...]:
    """Identifies compilers and their settings. A path and a date mark a version."""
    paths = []
    for tool in tools:
        paths.append(tool)
        rustup = rustup_home(tool)
        if rustup:
            paths += [f"{rustup}/settings.toml", f"{rustup}/update-hashes"]
    versions = [
        (os.path.realpath(path), os.stat(path).st_mtime_ns)
        for path in paths
        if os.path.exists(path)
    ]
    return (*versions, *_from_environment(_COMPILER_VARIABLES))


def compiler_variables() -> StringPairs:
    """Returns the few of the user's variables that a compiler gets.

    It gets no others, since a source can have it print any of them.
    """
    return _from_environment((*_COMPILER_VARIABLES, *_INSTALLATION_VARIABLES))


def _from_environment(names: Strings) -> StringPairs:
    return tuple((name, os.environ[name]) for name in names if name in os.environ)


def rustup_home(tool: str) -> str | None:
    """Returns where the real compilers are, if a tool is only rustup's proxy."""
    folder, name = os.path.split(tool)
    if name in ("rustc", "cargo") and os.path.exists(f"{folder}/rustup"):
        return os.environ.get("RUSTUP_HOME") or os.path.expanduser("~/.rustup")
    return None


def literal_arguments(recipe: Recipe) -> list[str]:
    """Returns the build's arguments that name none of the judge's own folders."""
    return [argument for argument in recipe.build[1:] if "\0" not in argument]


def named_paths(recipe: Recipe) -> Strings:
    """Returns the user's paths in the build command and the compiler's search paths."""
    paths = []
    for pattern in (_PATH_IN_ARGUMENT, _PATH_IN_SCRIPT):
        for argument in literal_arguments(recipe):
            paths += re.findall(pattern, argument)
    for variable in _SEARCH_PATH_VARIABLES:
        folders = os.environ.get(variable, "").split(":")
        paths += [folder for folder in folders if folder.startswith("/")]
    normalised = (os.path.normpath(path.removesuffix("*")) for path in paths)
    return tuple(dict.fromkeys(normalised))

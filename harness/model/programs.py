"""Programs, before and after they are built."""

from typing import NamedTuple

Words = tuple[str, ...]
Pairs = tuple[tuple[str, str], ...]


def slot(name: str) -> str:
    """Stands for a value that is known only later. No path or argument holds a NUL, so none is mistaken for one."""
    return f"\0{name}\0"


class Language(NamedTuple):
    name: str
    extensions: Words
    run: Words
    build: Words = ()
    version: Words = ()
    flush: str = ""
    out_of_memory: str = ""
    command_env: Words = ()  # NAME=VALUE, for a user's command that starts this language's runtime itself


class Overlay(NamedTuple):
    """Files that a problem lays over every solution before the build."""

    folder: str = ""  # it holds a folder for each language, and one named default
    constants: Pairs = ()


class Source(NamedTuple):
    """A source file, a folder of them, an executable, or a command and its arguments."""

    path: str
    command: Words = ()
    language: str = ""
    entry: str = ""
    overlay: Overlay = Overlay()
    constants: Pairs = ()  # to be filled into its own files
    home: str = ""  # where to look for helpers that are not beside the source


class Access(NamedTuple):
    """What a confined program may read. `hidden` is cut out of the trees, but not out of `own`."""

    trees: Words = ()
    own: Words = ()
    listable: Words = ()
    hidden: Words = ()


class Program(NamedTuple):
    argv: Words
    key: str  # changes whenever the program's behaviour may have
    script: Words = ()  # a Python main file and its helpers, if it can start from a warm fork
    access: Access = Access()
    links: Pairs = ()  # name in the scratch folder, and target
    flush: str = ""
    out_of_memory: str = ""
    env: Words = ()

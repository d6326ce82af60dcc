"""Programs, before and after they are built."""

import os
from typing import NamedTuple

Words = tuple[str, ...]
Pairs = tuple[tuple[str, str], ...]

# What every confined program may read.
SYSTEM_FOLDERS = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt"),
    *(
        "/proc/cpuinfo",
        "/proc/meminfo",
        "/proc/stat",
        "/proc/sys/vm",
        "/sys/devices/system",
        "/sys/kernel/mm",
    ),
    *("/nix", "/gnu", "/snap", "/run/current-system", "/home/linuxbrew"),
)


def slot(name: str) -> str:
    """Stands for a value that is known only later. No path or argument holds a NUL, so none is mistaken for one."""
    return f"\0{name}\0"


class Language(NamedTuple):
    """An entry of config.yaml: how sources with certain extensions are built and run."""

    name: str
    extensions: Words
    run: Words
    build: Words = ()
    version: Words = ()
    flush: str = ""
    out_of_memory: str = ""
    command_env: Words = ()  # NAME=VALUE, for a user's command that starts this language's runtime itself
    env: Words = ()  # NAME=VALUE, for its programs
    build_env: Words = ()  # NAME=VALUE, for its compiler
    debug: Words = ()  # what --debug adds to the compiler's flags,
    debug_run: Words = ()  # to the runtime's,
    debug_env: Words = ()  # and to `env`


class Grader(NamedTuple):
    """The jury's files that are built with a program of one language."""

    language: str  # its name in config.yaml; "" stands for every language
    files: Pairs  # the name of each beside the program, and its path
    solution_name: str = (
        ""  # what the solution's own file must be called, less its extension
    )
    entry: str = ""  # the file or class that is run, if that is the jury's
    flags: Words = ()  # more for the compiler, before the user's own


class Overlay(NamedTuple):
    """Files that a problem lays over every solution before the build."""

    folder: str = ""  # it holds a folder for each language, and one named default
    constants: Pairs = ()
    graders: tuple[
        Grader, ...
    ] = ()  # if any has an entry, a language without such a one cannot be judged
    takes_outputs: bool = (
        False  # a submission may be ready-made outputs, and no program
    )


class Source(NamedTuple):
    """A source file, a folder of them, an executable, or a command and its arguments."""

    path: str
    command: Words = ()
    language: str = ""
    entry: str = ""
    overlay: Overlay = Overlay()
    constants: Pairs = ()  # to be filled into its own files
    home: str = ""  # where to look for helpers that are not beside the source
    flags: Words = ()  # more for its compiler
    debug: bool = False  # build it with its language's run-time checks
    only: str = ""  # the real path of its owner's folder, if it may have no file from anywhere else
    changed: tuple[
        tuple[str, bytes], ...
    ] = ()  # what some of its own files hold instead, by name: it is a mutant


class Access(NamedTuple):
    """What a confined program may read. `hidden` is cut out of the trees, but not out of `own`."""

    trees: Words = ()
    own: Words = ()
    listable: Words = ()
    hidden: Words = ()
    isolated: bool = False  # it runs several times on one case, and no lock may carry a message to another run


class SnapshotOrigin(NamedTuple):
    """Where a snapshot lies, and the user's folder that it is a copy of."""

    snapshot: str = ""
    folder: str = ""
    alias: str = ""  # the name that its compiler needed a file to have
    name: str = ""  # the user's name for that file

    def restore(self, message: bytes) -> bytes:
        """Gives a message the paths that the user knows."""
        if not self.snapshot or not message:
            return message
        for before in (
            "/(" if self.alias else ""
        ):  # a JVM's trace has the bare name in brackets
            message = message.replace(
                os.fsencode(before + self.alias), os.fsencode(before + self.name)
            )
        return message.replace(
            os.fsencode(f"{self.snapshot}/"), os.fsencode(os.path.join(self.folder, ""))
        )


class FileStamp(NamedTuple):
    """A file or folder that is read where it lies, and a state that changes whenever it does."""

    path: str
    state: str


class Program(NamedTuple):
    """A program that is ready to start. Ready-made outputs are one with `files` and no `argv`."""

    argv: Words
    key: str  # changes whenever the program's behaviour may have
    script: Words = ()  # a Python main file and its helpers, if it can start from a warm fork
    access: Access | None = None  # None leaves it unconfined
    files: Pairs = ()  # its own and its overlay's, by their names within it
    links: Pairs = ()  # what it must find in its working folder: a name, and the target
    flush: str = ""
    out_of_memory: str = ""
    env: Words = ()  # NAME=VALUE
    origin: SnapshotOrigin = SnapshotOrigin()
    live: tuple[FileStamp, ...] = ()  # the files behind its key that are in no snapshot
    debug: bool = False  # it has its language's run-time checks
    denied: Words = ()  # the Python modules that it imports, and may not read
    lengths: tuple[
        tuple[str, int], ...
    ] = ()  # in lines, of the files for which a trace may name a line past the end


class BuildFailure(NamedTuple):
    """Why a source gave no program."""

    message: str
    unavailable: bool = False  # this machine cannot run it, which earns no verdict

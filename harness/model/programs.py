"""Programs, before and after they are built."""

import os

from harness.records import NamedTuple

Strings = tuple[str, ...]  # such as a command's arguments, or some paths
StringPairs = tuple[tuple[str, str], ...]  # a mapping that can be hashed

# What every confined program may read.
SYSTEM_FOLDERS = (
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc",
    "/opt",
    # Runtimes size themselves by these.
    "/proc/cpuinfo",
    "/proc/meminfo",
    "/proc/stat",
    "/proc/sys/vm",
    "/sys/devices/system",
    "/sys/kernel/mm",
    # Other package managers install here.
    "/nix",
    "/gnu",
    "/snap",
    "/run/current-system",
    "/home/linuxbrew",
)


def placeholder(name: str) -> str:
    """Returns a placeholder for a value that is filled into a string later.

    No path or argument holds a NUL, so none is mistaken for a placeholder.
    """
    return f"\0{name}\0"


class Language(NamedTuple):
    """How sources with certain extensions are built and run.

    The fields but the first and the last are the keys of a language in config.yaml.
    Those that end in `env` hold settings of the form NAME=VALUE.
    """

    name: str
    extensions: Strings
    run: Strings
    build: Strings = ()
    version: Strings = ()  # a command that fails if the toolchain is broken
    flush: str = ""  # advice on how to flush output
    out_of_memory: str = ""  # what its runtime prints when an allocation fails
    command_env: Strings = ()  # for a user's command that starts the runtime itself
    env: Strings = ()  # for its programs
    build_env: Strings = ()  # for its compiler
    debug: Strings = ()  # what --debug adds to the compiler's flags
    debug_run: Strings = ()  # what --debug adds to the runtime's flags
    debug_env: Strings = ()  # what --debug adds to `env`
    solution_python: str = ""  # what {python} stands for in a solution, by --python


class Grader(NamedTuple):
    """The jury's files that are compiled together with a solution, as at the IOI."""

    language: str  # its name in config.yaml; "" stands for every language
    files: StringPairs  # the name of each beside the solution, and its path
    solution_name: str = ""  # what the solution's file must be called, less extension
    entry: str = ""  # the file or class that is run, if that is the jury's
    flags: Strings = ()  # for the compiler, before the user's own


class Overlay(NamedTuple):
    """What a problem adds to every solution before the build."""

    folder: str = ""  # it holds a folder for each language, and one named default
    constants: StringPairs = ()  # to be filled into the added files
    # If any has an `entry`, a language that has no such grader cannot be judged.
    graders: tuple[Grader, ...] = ()
    takes_outputs: bool = False  # a submission may be ready-made outputs


class Source(NamedTuple):
    """A program as it was given: a file, a folder, an executable or a command."""

    path: str
    command: Strings = ()  # a program and its arguments, which need no build
    language: str = ""  # if it is not to be told from the extension
    entry: str = ""  # the file or class to run, if it is not to be guessed
    overlay: Overlay = Overlay()
    constants: StringPairs = ()  # to be filled into its own files
    helper_folder: str = ""  # where to look for helpers that are not beside the source
    flags: Strings = ()  # for its compiler
    debug: bool = False  # build it with its language's run-time checks
    # The real path of its owner's folder, if it may have no file from anywhere else.
    owner_folder: str = ""
    # For a mutant: what some of its own files hold instead, by their names.
    replaced_files: tuple[tuple[str, bytes], ...] = ()


class Access(NamedTuple):
    """What a confined program may read."""

    trees: Strings = ()  # folders that are readable, apart from what is `hidden`
    own: Strings = ()  # files and folders that are readable even within `hidden`
    listable: Strings = ()  # folders of which only the names are readable
    hidden: Strings = ()
    # It runs several times on one case, and no file lock may carry a message from one
    # run to another.
    isolated: bool = False


class SnapshotOrigin(NamedTuple):
    """Where the copy of a program's sources lies, and where the user has them."""

    snapshot: str = ""  # the folder of the copy
    folder: str = ""  # the user's folder
    alias: str = ""  # the name that its compiler needed a file to have
    name: str = ""  # the user's name for that file

    def restore(self, message: bytes) -> bytes:
        """Replaces the copy's paths in a message by those that the user knows."""
        if not self.snapshot or not message:
            return message
        if self.alias:
            # A JVM's trace has the bare name in brackets.
            for prefix in ("/", "("):
                message = message.replace(
                    os.fsencode(prefix + self.alias), os.fsencode(prefix + self.name)
                )
        users_folder = os.path.join(self.folder, "")
        return message.replace(
            os.fsencode(f"{self.snapshot}/"), os.fsencode(users_folder)
        )


class FileStamp(NamedTuple):
    """A file or folder, and a state that changes whenever it does."""

    path: str
    state: str


class Program(NamedTuple):
    """A program that is ready to start.

    Ready-made outputs are a program with `files` and no `argv`.
    """

    argv: Strings
    key: str  # it changes whenever the program's behaviour may have
    # A Python main file and its helpers, if it can start as a fork of a running Python.
    python_files: Strings = ()
    access: Access | None = None  # None leaves it unconfined
    files: StringPairs = ()  # the name and the path of its own files and its overlay's
    links: StringPairs = ()  # links for its working folder: each name and target
    flush: str = ""  # its language's advice on how to flush output
    out_of_memory: str = ""  # what it prints when an allocation fails
    env: Strings = ()  # NAME=VALUE
    origin: SnapshotOrigin = SnapshotOrigin()
    # The files behind its key that it reads where they lie, and not from a copy.
    live_files: tuple[FileStamp, ...] = ()
    debug: bool = False  # it has its language's run-time checks
    denied_modules: Strings = ()  # the Python modules that it imports, and may not read
    # The number of lines of each file for which a trace may name a line past the end.
    line_counts: tuple[tuple[str, int], ...] = ()


class BuildFailure(NamedTuple):
    """Why a source gave no program."""

    message: str
    # This machine cannot build or run it. That is no compile error, and no verdict.
    unavailable: bool = False

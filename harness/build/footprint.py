"""Works out what a confined program must read: its runtime and its own files."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress

from harness import files
from harness.build.executable import examine
from harness.build.read_policy import ReadPolicy
from harness.build.recipe import rustup_home
from harness.build.snapshot import with_helpers
from harness.errors import UsageError
from harness.model.programs import SYSTEM_FOLDERS, Access, StringPairs, Strings

# What a runtime in PREFIX/bin may need of PREFIX.
_RUNTIME_PARTS = (
    "bin",
    "lib",
    "lib64",
    "libexec",
    "conf",
    "jre",
    "release",
    "pyvenv.cfg",
)
_SYSTEM_PREFIXES = ("/usr/", "/bin/", "/lib", "/nix/", "/snap/")
_DEBIAN_GHC_PACKAGES = "/var/lib/ghc"
_MAX_SCRIPT_BYTES = 1 << 16

_BARE_WORD = r"[\w./+~@-]+"
_SHELL_WORD = rf""""([^"$`\n]+)"|'([^'\n]+)'|({_BARE_WORD})"""
_COMMAND_NAME = r"(?<![\w./+-])\w[\w.+-]*(?![\w./+-])"
_SHARED_LIBRARY = r"\.so[.\d]*$"


class Footprint:
    """Collects the paths that one program needs. See `Access` for their three kinds."""

    def __init__(self, extensions: Strings, read_policy: ReadPolicy) -> None:
        self._read_policy = read_policy
        self._source_extensions = extensions
        # These three are sets that keep their order.
        self._trees: dict[str, None] = {}
        self._own: dict[str, None] = {}
        self._listable: dict[str, None] = {}
        self._links: dict[str, str] = {}
        self._words_sought_on_path: set[str] = set()
        for folder in os.environ.get("LD_LIBRARY_PATH", "").split(":"):
            self._add_shared_libraries(folder)

    @property
    def access(self) -> Access:
        """All that has been added so far."""
        return Access(
            trees=tuple(self._trees),
            own=tuple(self._own),
            listable=tuple(self._listable),
        )

    @property
    def links(self) -> StringPairs:
        """The relative names that the program uses, each with the path it means."""
        return tuple(self._links.items())

    def add_own(self, path: str) -> None:
        """Adds a file or folder that is readable even within a hidden folder."""
        self._own[path] = None

    def add_tree(self, folder: str) -> None:
        """Adds a folder that is readable apart from anything hidden in it."""
        self._trees[folder] = None

    def add_listable(self, folder: str) -> None:
        """Adds a folder whose names can be listed."""
        self._listable[folder] = None

    def add_source(self, path: str) -> None:
        """Adds a script with the modules that it imports."""
        helpers = with_helpers(path, self._read_policy)[1:]
        self._add_modules([path, *helpers])

    def add_executable(self, path: str, scan: bool = False) -> None:
        """Adds an executable with its interpreter, its libraries and its runtime.

        With `scan`, a script is taken for a wrapper, and the programs that it names are
        added too.
        """
        if path in self._own:
            return
        self.add_own(path)
        self._add_runtime(os.path.dirname(path))
        self._add_runtime(os.path.dirname(os.path.realpath(path)))
        with suppress(UsageError, OSError):
            needs = examine(path)
            if needs.interpreter:
                self.add_executable(needs.interpreter)
            for folder in needs.library_folders:
                self._add_shared_libraries(folder)
            if needs.is_script and scan:
                self._scan_script(path)

    def add_toolchain(self, tool: str) -> None:
        """Adds a compiler with all of its installation.

        The compiler may be behind a wrapper or a proxy.
        """
        known_before = set(self._own)
        self.add_executable(tool, scan=not is_system_file(tool))
        for path in (tool, *(self._own.keys() - known_before)):
            for prefix in (_prefix_of(path), _prefix_of(os.path.realpath(path))):
                if _is_installation(prefix):
                    self.add_tree(prefix)
            rustup = rustup_home(path)
            if rustup:
                self.add_tree(rustup)
            if os.path.basename(path).partition("-")[0] == "ghc":
                self.add_tree(_DEBIAN_GHC_PACKAGES)

    def add_commands_in(self, script: str) -> list[str]:
        """Adds each command on PATH that a build script names, and returns them."""
        names = dict.fromkeys(re.findall(_COMMAND_NAME, script))
        commands = list(filter(None, map(files.find_command, names)))
        for command in commands:
            self.add_toolchain(command)
        return commands

    def add_argument(self, argument: str) -> None:
        """Adds what an argument of the user's command names.

        A file that the user names there is the program's own, whatever it holds.
        """
        names = {argument, argument.partition("=")[2], *argument.split(":")}
        for name in filter(None, names):
            path = os.path.abspath(name)
            if os.path.isdir(path) and name != "/":
                self.add_tree(path)
                self._add_link(name, path)
            elif os.path.isfile(path):
                self._add_if_program(path)
                self.add_own(path)
                self._add_link(name, path)
                if files.read(path, 2) == b"#!" or path.endswith(".sh"):
                    self._scan_script(path)
        self._add_programs_named_in(argument, os.getcwd(), script=None)

    def _add_all_own(self, paths: Iterable[str]) -> None:
        self._own.update(dict.fromkeys(paths))

    def _add_modules(self, paths: list[str]) -> None:
        self._add_all_own(paths)
        if len(paths) > 1:  # a runtime lists the folder to find the others
            self.add_listable(os.path.dirname(os.path.realpath(paths[0])))

    def _add_runtime(self, folder: str) -> None:
        """Adds the installation around a folder of executables."""
        prefix, name = os.path.split(folder)
        if name == "shims":  # of a version manager, such as pyenv
            self.add_tree(prefix)
        elif name == "bin" and prefix not in ("/", "/usr"):
            for part in _RUNTIME_PARTS:
                self.add_tree(f"{prefix}/{part}")
            base_folder = _virtualenv_base(prefix)
            if base_folder and base_folder not in self._trees:
                self._add_runtime(base_folder)

    def _add_shared_libraries(self, folder: str) -> None:
        if not folder.startswith("/") or files.is_within_any(folder, SYSTEM_FOLDERS):
            return
        with suppress(OSError):
            for path in files.listing(folder):
                if re.search(_SHARED_LIBRARY, path):
                    self.add_own(path)

    def _scan_script(self, path: str) -> None:
        text = os.fsdecode(files.read(path, _MAX_SCRIPT_BYTES))
        folder = os.path.dirname(os.path.realpath(path))
        self._add_programs_named_in(text, folder, script=path)

    def _add_programs_named_in(
        self, text: str, folder: str, script: str | None
    ) -> None:
        """Adds the programs that a piece of shell may start.

        Only programs are added, and none of the jury's: a script must not get to read a
        file by naming it.
        """
        bases = dict.fromkeys((folder, os.getcwd()))
        for word in _shell_words(text):
            # "$(dirname "$0")/solve" and "$HERE/solve" leave a word whose first part is
            # not a path.
            for name in dict.fromkeys((word, word.partition("/")[2])):
                for base in bases:
                    self._add_named_program(name, base, script)
            if "/" not in word and word not in self._words_sought_on_path:
                self._words_sought_on_path.add(word)
                command = files.find_command(word)
                if command:
                    self.add_executable(command)

    def _add_named_program(self, name: str, base: str, script: str | None) -> None:
        if os.path.basename(name) in ("", ".", ".."):  # it can only be a folder
            return
        stem = os.path.normpath(os.path.join(base, name))
        for extension in ("", ".py", ".class"):
            path = stem + extension
            # Hardly any word is a file, and `access` says so quickest.
            if not os.access(path, os.F_OK) or not os.path.isfile(path):
                continue
            if script and self._read_policy.forbids(path, script):
                continue
            if self._add_if_program(path):
                self._add_link(name + extension, path)

    def _add_if_program(self, path: str) -> bool:
        """Adds a file if it is code of some kind, and tells whether it is."""
        if path.endswith(".class"):
            beside = files.listing(os.path.dirname(path))
            self._add_modules([other for other in beside if other.endswith(".class")])
        elif path.endswith((".jar", ".pyc")):
            self.add_own(path)
        elif path.endswith(self._source_extensions):
            self.add_source(path)
        elif _is_executable(path):
            is_users = not files.is_within_any(path, SYSTEM_FOLDERS)
            self.add_executable(path, scan=is_users)
        else:
            return False
        return True

    def _add_link(self, name: str, path: str) -> None:
        """Makes a relative name mean the same from the program's working folder."""
        name = os.path.normpath(name)
        if name.startswith(("/", ".")) or files.is_within_any(name, self._links):
            return
        self._links[name] = path
        if not path.endswith(".class"):
            return
        folder = os.path.dirname(name)
        for other in self._own:
            if other.endswith(".class"):
                self._links[os.path.join(folder, os.path.basename(other))] = other


def is_system_file(path: str) -> bool:
    """Tells whether a file is installed with the system or with a toolchain."""
    return path.startswith(_SYSTEM_PREFIXES) or _is_installation(_prefix_of(path))


def _prefix_of(tool: str) -> str:
    """Returns the PREFIX of PREFIX/bin/tool."""
    return os.path.dirname(os.path.dirname(tool))


def _is_installation(prefix: str) -> bool:
    # The home folder and ~/.local look like an installation, but hold much else.
    home = os.path.expanduser("~")
    if prefix in ("/", home, f"{home}/.local") or not os.path.isdir(f"{prefix}/bin"):
        return False
    return os.path.isdir(f"{prefix}/lib") or os.path.isdir(f"{prefix}/pkg")


def _virtualenv_base(prefix: str) -> str | None:
    """Returns the folder of the Python behind a virtual environment."""
    try:
        settings = os.fsdecode(files.read(f"{prefix}/pyvenv.cfg"))
    except OSError:
        return None
    match = re.search(r"(?m)^home *= *(.+?)\s*$", settings)
    return match[1] if match else None


def _is_executable(path: str) -> bool:
    if not os.access(path, os.X_OK | os.R_OK):
        return False
    return files.read(path, 4).startswith((b"#!", b"\x7fELF"))


def _shell_words(text: str) -> list[str]:
    """Returns each quoted string and each bare word, also those within quotes."""
    words = ["".join(groups) for groups in re.findall(_SHELL_WORD, text)]
    words += re.findall(_BARE_WORD, text)
    return [word for word in dict.fromkeys(words) if "\0" not in word]

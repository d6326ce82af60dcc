"""Works out what a confined program needs to read, beyond the system: its runtime and its own files."""

import os
import re
import shutil
from contextlib import suppress

from harness import files
from harness.build.gather import with_helpers
from harness.build.host.executables import examine
from harness.build.permit import Permit
from harness.build.recipe import rustup_home
from harness.errors import UsageError
from harness.model.programs import SYSTEM_FOLDERS, Access, Pairs, Words

_RUNTIME_PARTS = ("bin", "lib", "lib64", "libexec", "conf", "jre", "release", "pyvenv.cfg")
_BYTECODE = (".jar", ".class", ".pyc")
_WORD = r""""([^"$`\n]+)"|'([^'\n]+)'|([\w./+~@-]+)"""
_DEBIANS_GHC_PACKAGES = "/var/lib/ghc"
_LONGEST_WRAPPER = 1 << 16


def is_system_file(path: str) -> bool:
    """Part of a system's or a toolchain's installation, and no work of the user's."""
    return path.startswith(("/usr/", "/bin/", "/lib", "/nix/", "/snap/")) or _is_installation(
        os.path.dirname(os.path.dirname(path))
    )


def _is_installation(prefix: str) -> bool:
    """The home folder and ~/.local look like one, but hold much else."""
    home = os.path.expanduser("~")
    has_parts = os.path.isdir(f"{prefix}/bin") and any(os.path.isdir(f"{prefix}/{part}") for part in ("lib", "pkg"))
    return has_parts and prefix not in ("/", home, f"{home}/.local")


class Footprint:
    """Collects the paths that one program needs."""

    def __init__(self, extensions: Words, permit: Permit) -> None:
        self._permit = permit
        self._extensions = extensions
        self._trees: dict[str, None] = {}
        self._own: dict[str, None] = {}
        self._listable: dict[str, None] = {}
        self._links: dict[str, str] = {}
        for folder in os.environ.get("LD_LIBRARY_PATH", "").split(":"):
            self._add_libraries(folder)

    @property
    def access(self) -> Access:
        return Access(trees=tuple(self._trees), own=tuple(self._own), listable=tuple(self._listable))

    @property
    def links(self) -> Pairs:
        return tuple(self._links.items())

    def add_own(self, path: str) -> None:
        self._own[path] = None

    def add_tree(self, folder: str) -> None:
        self._trees[folder] = None

    def add_listable(self, folder: str) -> None:
        self._listable[folder] = None

    def add_source(self, path: str) -> None:
        """With the modules that it imports."""
        self._add_code([path, *with_helpers(path, self._permit)[1:]])

    def add_toolchain(self, tool: str) -> None:
        """A compiler needs all of its installation, and may be behind a wrapper or a proxy."""
        known = set(self._own)
        self.add_executable(tool, scan=not is_system_file(tool))
        for path in (tool, *(self._own.keys() - known)):
            prefixes = (os.path.dirname(os.path.dirname(place)) for place in (path, os.path.realpath(path)))
            self._trees.update(dict.fromkeys(filter(_is_installation, prefixes)))
            if toolchains := rustup_home(path):
                self._trees[toolchains] = None
            if os.path.basename(path).partition("-")[0] == "ghc":
                self._trees[_DEBIANS_GHC_PACKAGES] = None

    def add_commands_in(self, script: str) -> list[str]:
        """Returns those that it found."""
        words = dict.fromkeys(re.findall(r"(?<![\w./+-])\w[\w.+-]*(?![\w./+-])", script))
        found = [os.path.abspath(command) for command in map(shutil.which, words) if command]
        for command in found:
            self.add_toolchain(command)
        return found

    def _add_code(self, code: list[str]) -> None:
        self._own.update(dict.fromkeys(code))
        if len(code) > 1:
            self._listable[os.path.dirname(os.path.realpath(code[0]))] = None

    def add_executable(self, path: str, scan: bool = False) -> None:
        """With `scan`, a script is taken for a wrapper, and the programs that it names are added too."""
        if path in self._own:
            return
        self._own[path] = None
        for place in (path, os.path.realpath(path)):
            self._add_runtime(os.path.dirname(place))
        with suppress(UsageError, OSError):
            needs = examine(path)
            if needs.interpreter:
                self.add_executable(needs.interpreter)
            for folder in needs.libraries:
                self._add_libraries(folder)
            if needs.is_script and scan:
                self._scan_script(path)

    def add_argument(self, word: str) -> None:
        """A word of a command. A file that the user names there is the program's own, whatever it holds."""
        for part in {word, word.partition("=")[2], *word.split(":")}:
            path = os.path.abspath(part)
            if part and os.path.isdir(path):
                if part != "/":
                    self._trees[path] = None
                    self._link(part, path)
            elif part and os.path.isfile(path):
                self._add_program(path)
                self._own[path] = None
                self._link(part, path)
                if files.read(path, 2) == b"#!" or path.endswith(".sh"):
                    self._scan_script(path)
        self._scan(word, os.getcwd(), script=None)

    def _add_runtime(self, folder: str) -> None:
        prefix, kind = os.path.split(folder)
        if kind == "shims":
            self._trees[prefix] = None
        elif kind == "bin" and prefix not in ("/", "/usr"):
            self._trees.update(dict.fromkeys(f"{prefix}/{part}" for part in _RUNTIME_PARTS))
            with suppress(OSError):
                settings = os.fsdecode(files.read(f"{prefix}/pyvenv.cfg"))
                if (base := re.search(r"(?m)^home *= *(.+?)\s*$", settings)) and base[1] not in self._trees:
                    self._add_runtime(base[1])

    def _add_libraries(self, folder: str) -> None:
        if folder.startswith("/") and not any(files.is_within(folder, tree) for tree in SYSTEM_FOLDERS):
            with suppress(OSError):
                self._own.update(dict.fromkeys(p for p in files.listing(folder) if re.search(r"\.so[.\d]*$", p)))

    def _scan_script(self, path: str) -> None:
        text = os.fsdecode(files.read(path, _LONGEST_WRAPPER))
        self._scan(text, os.path.dirname(os.path.realpath(path)), script=path)

    def _scan(self, text: str, folder: str, script: str | None) -> None:
        """Only programs are added, and none of the jury's: a script must not get to read a file by naming it."""
        quoted = [word for match in re.findall(_WORD, text) for word in match if word]
        for word in dict.fromkeys(quoted + re.findall(r"[\w./+~@-]+", text)):
            if "\0" in word:
                continue
            # "$(dirname "$0")/solve" and "$HERE/solve" leave a word whose first part is not a path.
            for name in dict.fromkeys((word, word.partition("/")[2])):
                for base in dict.fromkeys((folder, os.getcwd())):
                    self._add_named(name, base, script)
            if "/" not in word and (command := shutil.which(word)):
                self.add_executable(command)

    def _add_named(self, name: str, base: str, script: str | None) -> None:
        for ending in ("", ".py", ".class") if name else ():
            path = os.path.normpath(os.path.join(base, name + ending))
            if os.path.isfile(path) and not (script and self._permit.bars(path, script)) and self._add_program(path):
                self._link(name + ending, path)

    def _add_program(self, path: str) -> bool:
        if path.endswith(".class"):
            self._add_code([other for other in files.listing(os.path.dirname(path)) if other.endswith(".class")])
        elif path.endswith(_BYTECODE):
            self._own[path] = None
        elif path.endswith(self._extensions):
            self.add_source(path)
        elif os.access(path, os.X_OK | os.R_OK) and files.read(path, 4).startswith((b"#!", b"\x7fELF")):
            self.add_executable(path, scan=not any(files.is_within(path, tree) for tree in SYSTEM_FOLDERS))
        else:
            return False
        return True

    def _link(self, name: str, path: str) -> None:
        """A relative name must still mean the same from the scratch folder."""
        name = os.path.normpath(name)
        if not name.startswith(("/", ".")) and not any(files.is_within(name, other) for other in self._links):
            self._links[name] = path
            if path.endswith(".class"):
                siblings = (own for own in self._own if own.endswith(".class"))
                self._links.update((os.path.join(os.path.dirname(name), os.path.basename(s)), s) for s in siblings)

"""Works out what a confined program needs to read, beyond the system: its runtime and its own files."""

import os
import re
import shutil
import struct
import sys
from contextlib import suppress
from typing import NamedTuple

from harness import files
from harness.build.languages import OTHER_WAYS
from harness.build.read_policy import ReadPolicy
from harness.build.recipe import rustup_home
from harness.build.snapshot import with_helpers
from harness.errors import UsageError
from harness.model.programs import SYSTEM_FOLDERS, Access, Pairs, Words

# Looks inside an executable: can it start here, and what does it need?

_MACHINES = {
    3: "i386",
    40: "arm",
    62: "x86_64",
    183: "aarch64",
    21: "ppc64le",
    22: "s390x",
    243: "riscv64",
}
_MACH_O = (b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_PT_LOAD, _PT_DYNAMIC, _PT_INTERP = 1, 2, 3
_DT_STRTAB, _DT_RPATH, _DT_RUNPATH = 5, 15, 29


class ExecutableNeeds(NamedTuple):
    interpreter: str = ""  # of a script, or the loader of a binary
    libraries: tuple[str, ...] = ()  # the folders in which it seeks them
    is_script: bool = False


def examine(path: str) -> ExecutableNeeds:
    """Raises UsageError, naming the cause, for a file that cannot start."""
    name = files.shown(path)
    start = files.read(path, 256) if os.access(path, os.R_OK) else None
    if start == b"":
        raise UsageError(f"{name} is empty")
    if not os.access(path, os.X_OK):
        extension = os.path.splitext(path)[1]
        if extension and not (start or b"").startswith(
            (b"#!", b"\x7fELF", b"MZ", *_MACH_O)
        ):
            raise UsageError(
                f"{name} is not executable, and config.yaml has no language for {extension}; {OTHER_WAYS}"
            )
        if start and not start.startswith((b"#!", b"\x7fELF", b"MZ", *_MACH_O)):
            raise UsageError(
                f"{name} is not executable, and has no extension; {OTHER_WAYS}"
            )
        raise UsageError(f"{name} is not executable; chmod +x makes it so")
    if start is None or (start.startswith(_MACH_O) and sys.platform == "darwin"):
        return ExecutableNeeds()
    if start.startswith(b"#!"):
        return ExecutableNeeds(
            _interpreter(name, start.partition(b"\n")[0][2:]), is_script=True
        )
    if start.startswith(b"\x7fELF") and sys.platform != "darwin":
        return _elf_needs(name, path, start)
    if start.startswith(b"\xef\xbb\xbf#!"):
        raise UsageError(
            f"{name} has a byte-order mark before its #! line; save it without one"
        )
    for marks, system in (
        (b"MZ", "Windows"),
        (_MACH_O, "macOS"),
        (b"\x7fELF", "Linux"),
    ):
        if start.startswith(marks):
            raise UsageError(
                f"{name} is a {system} program, the wrong architecture for this machine"
            )
    raise UsageError(
        f"{name} is neither a binary for this machine nor a script with a #! first line; {OTHER_WAYS}"
    )


def _interpreter(name: str, line: bytes) -> str:
    if line.endswith(b"\r"):
        raise UsageError(
            f"{name} has a CRLF (Windows) line ending on its #! line; save it with LF endings"
        )
    words = os.fsdecode(line).split() or [""]
    if os.path.basename(words[0]) == "env":
        words = [
            word for word in words[1:] if word[0] != "-" and "=" not in word
        ] or words
    if found := shutil.which(words[0]):
        return os.path.abspath(found)
    raise UsageError(f"{name} needs the interpreter '{words[0]}', which was not found")


def _elf_needs(name: str, path: str, header: bytes) -> ExecutableNeeds:
    ours = os.uname().machine
    theirs = _MACHINES.get(
        int.from_bytes(header[18:20], "big" if header[5:6] == b"\2" else "little"),
        "another CPU",
    )
    if ours in _MACHINES.values() and theirs != ours:
        raise UsageError(
            f"{name} has the wrong architecture: it is built for {theirs}, and this machine is {ours}"
        )
    if header[4:6] != b"\2\1":
        return ExecutableNeeds()
    try:
        needs = _read_elf64(path, header)
    except (struct.error, OverflowError, OSError, ValueError):
        raise UsageError(
            f"{name} is not a whole executable: it is damaged, cut short or not linked"
        ) from None
    if needs.interpreter and not os.path.exists(needs.interpreter):
        raise UsageError(
            f"{name} needs the loader {needs.interpreter}, which this system lacks"
        )
    return needs


def _read_elf64(path: str, header: bytes) -> ExecutableNeeds:
    kind, table, entry_size, entries = struct.unpack_from("<H14xQ14xHH", header, 16)
    if kind not in (2, 3):
        raise ValueError
    with open(path, "rb", buffering=0) as file:

        def at(offset: int, size: int) -> bytes:
            return os.pread(file.fileno(), min(size, 1 << 16), offset)

        def string(offset: int) -> str:
            return os.fsdecode(at(offset, 4096).partition(b"\0")[0])

        segments = [
            struct.unpack("<I4xQQ8xQ", at(table + i * entry_size, 40))
            for i in range(entries)
        ]
        length = os.fstat(file.fileno()).st_size
        if any(
            kind == _PT_LOAD and size and offset + size > length
            for kind, offset, _, size in segments
        ):
            raise ValueError
        loader = next(
            (string(offset) for kind, offset, _, _ in segments if kind == _PT_INTERP),
            "",
        )
        dynamic = next(
            (
                at(offset, size)
                for kind, offset, _, size in segments
                if kind == _PT_DYNAMIC
            ),
            b"",
        )
        tagged = list(struct.iter_unpack("<qQ", dynamic))
        tags = dict(tagged)
        strings = tags.get(_DT_STRTAB, -1)
        tables = [
            offset + strings - address
            for kind, offset, address, size in segments
            if kind == _PT_LOAD and address <= strings < address + size
        ]

        def strings_under(*wanted: int) -> list[str]:
            return [
                string(table + value)
                for table in tables
                for tag, value in tagged
                if tag in wanted
            ]

        search_paths = strings_under(_DT_RPATH, _DT_RUNPATH)
    origin = os.path.dirname(os.path.realpath(path))
    folders = (
        ":".join(search_paths)
        .replace("${ORIGIN}", origin)
        .replace("$ORIGIN", origin)
        .split(":")
    )
    return ExecutableNeeds(
        interpreter=loader,
        libraries=tuple(folder for folder in folders if folder.startswith("/")),
    )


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
_BYTECODE = (".jar", ".class", ".pyc")
_WORD = r""""([^"$`\n]+)"|'([^'\n]+)'|([\w./+~@-]+)"""
_DEBIANS_GHC_PACKAGES = "/var/lib/ghc"
_LONGEST_WRAPPER = 1 << 16


def is_system_file(path: str) -> bool:
    """Part of a system's or a toolchain's installation, and no work of the user's."""
    return path.startswith(
        ("/usr/", "/bin/", "/lib", "/nix/", "/snap/")
    ) or _is_installation(os.path.dirname(os.path.dirname(path)))


def _is_installation(prefix: str) -> bool:
    """The home folder and ~/.local look like one, but hold much else."""
    home = os.path.expanduser("~")
    has_parts = os.path.isdir(f"{prefix}/bin") and any(
        os.path.isdir(f"{prefix}/{part}") for part in ("lib", "pkg")
    )
    return has_parts and prefix not in ("/", home, f"{home}/.local")


class Footprint:
    """Collects the paths that one program needs."""

    def __init__(self, extensions: Words, read_policy: ReadPolicy) -> None:
        self._permit = read_policy
        self._extensions = extensions
        self._trees: dict[str, None] = {}
        self._own: dict[str, None] = {}
        self._listable: dict[str, None] = {}
        self._links: dict[str, str] = {}
        for folder in os.environ.get("LD_LIBRARY_PATH", "").split(":"):
            self._add_libraries(folder)

    @property
    def access(self) -> Access:
        return Access(
            trees=tuple(self._trees),
            own=tuple(self._own),
            listable=tuple(self._listable),
        )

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
            prefixes = (
                os.path.dirname(os.path.dirname(place))
                for place in (path, os.path.realpath(path))
            )
            self._trees.update(dict.fromkeys(filter(_is_installation, prefixes)))
            if toolchains := rustup_home(path):
                self._trees[toolchains] = None
            if os.path.basename(path).partition("-")[0] == "ghc":
                self._trees[_DEBIANS_GHC_PACKAGES] = None

    def add_commands_in(self, script: str) -> list[str]:
        """Returns those that it found."""
        words = dict.fromkeys(
            re.findall(r"(?<![\w./+-])\w[\w.+-]*(?![\w./+-])", script)
        )
        found = [
            os.path.abspath(command) for command in map(shutil.which, words) if command
        ]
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
            self._trees.update(
                dict.fromkeys(f"{prefix}/{part}" for part in _RUNTIME_PARTS)
            )
            with suppress(OSError):
                settings = os.fsdecode(files.read(f"{prefix}/pyvenv.cfg"))
                if (base := re.search(r"(?m)^home *= *(.+?)\s*$", settings)) and base[
                    1
                ] not in self._trees:
                    self._add_runtime(base[1])

    def _add_libraries(self, folder: str) -> None:
        if folder.startswith("/") and not any(
            files.is_within(folder, tree) for tree in SYSTEM_FOLDERS
        ):
            with suppress(OSError):
                self._own.update(
                    dict.fromkeys(
                        p for p in files.listing(folder) if re.search(r"\.so[.\d]*$", p)
                    )
                )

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
            if (
                os.path.isfile(path)
                and not (script and self._permit.bars(path, script))
                and self._add_program(path)
            ):
                self._link(name + ending, path)

    def _add_program(self, path: str) -> bool:
        if path.endswith(".class"):
            self._add_code(
                [
                    other
                    for other in files.listing(os.path.dirname(path))
                    if other.endswith(".class")
                ]
            )
        elif path.endswith(_BYTECODE):
            self._own[path] = None
        elif path.endswith(self._extensions):
            self.add_source(path)
        elif os.access(path, os.X_OK | os.R_OK) and files.read(path, 4).startswith(
            (b"#!", b"\x7fELF")
        ):
            self.add_executable(
                path,
                scan=not any(files.is_within(path, tree) for tree in SYSTEM_FOLDERS),
            )
        else:
            return False
        return True

    def _link(self, name: str, path: str) -> None:
        """A relative name must still mean the same from the scratch folder."""
        name = os.path.normpath(name)
        if not name.startswith(("/", ".")) and not any(
            files.is_within(name, other) for other in self._links
        ):
            self._links[name] = path
            if path.endswith(".class"):
                siblings = (own for own in self._own if own.endswith(".class"))
                self._links.update(
                    (os.path.join(os.path.dirname(name), os.path.basename(s)), s)
                    for s in siblings
                )

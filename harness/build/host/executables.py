"""Looks inside an executable: can it start here, and what does it need?"""

import os
import shutil
import struct
import sys
from typing import NamedTuple

from harness import files
from harness.build.languages import OTHER_WAYS
from harness.errors import UsageError

_MACHINES = {3: "i386", 40: "arm", 62: "x86_64", 183: "aarch64", 21: "ppc64le", 22: "s390x", 243: "riscv64"}
_MACH_O = (b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_PT_LOAD, _PT_DYNAMIC, _PT_INTERP = 1, 2, 3
_DT_STRTAB, _DT_RPATH, _DT_RUNPATH = 5, 15, 29


class Needs(NamedTuple):
    interpreter: str = ""  # of a script, or the loader of a binary
    libraries: tuple[str, ...] = ()  # the folders in which it seeks them
    is_script: bool = False


def examine(path: str) -> Needs:
    """Raises UsageError, naming the cause, for a file that cannot start."""
    name = files.shown(path)
    start = files.read(path, 256) if os.access(path, os.R_OK) else None
    if start == b"":
        raise UsageError(f"{name} is empty")
    if not os.access(path, os.X_OK):
        extension = os.path.splitext(path)[1]
        if extension and not (start or b"").startswith((b"#!", b"\x7fELF", b"MZ", *_MACH_O)):
            raise UsageError(f"{name} is not executable, and config.yaml has no language for {extension}; {OTHER_WAYS}")
        if start and not start.startswith((b"#!", b"\x7fELF", b"MZ", *_MACH_O)):
            raise UsageError(f"{name} is not executable, and has no extension; {OTHER_WAYS}")
        raise UsageError(f"{name} is not executable; chmod +x makes it so")
    if start is None or (start.startswith(_MACH_O) and sys.platform == "darwin"):
        return Needs()
    if start.startswith(b"#!"):
        return Needs(_interpreter(name, start.partition(b"\n")[0][2:]), is_script=True)
    if start.startswith(b"\x7fELF") and sys.platform != "darwin":
        return _elf_needs(name, path, start)
    if start.startswith(b"\xef\xbb\xbf#!"):
        raise UsageError(f"{name} has a byte-order mark before its #! line; save it without one")
    for marks, system in ((b"MZ", "Windows"), (_MACH_O, "macOS"), (b"\x7fELF", "Linux")):
        if start.startswith(marks):
            raise UsageError(f"{name} is a {system} program, the wrong architecture for this machine")
    raise UsageError(f"{name} is neither a binary for this machine nor a script with a #! first line; {OTHER_WAYS}")


def _interpreter(name: str, line: bytes) -> str:
    if line.endswith(b"\r"):
        raise UsageError(f"{name} has a CRLF (Windows) line ending on its #! line; save it with LF endings")
    words = os.fsdecode(line).split() or [""]
    if os.path.basename(words[0]) == "env":
        words = [word for word in words[1:] if word[0] != "-" and "=" not in word] or words
    if found := shutil.which(words[0]):
        return os.path.abspath(found)
    raise UsageError(f"{name} needs the interpreter '{words[0]}', which was not found")


def _elf_needs(name: str, path: str, header: bytes) -> Needs:
    ours = os.uname().machine
    theirs = _MACHINES.get(int.from_bytes(header[18:20], "big" if header[5:6] == b"\2" else "little"), "another CPU")
    if ours in _MACHINES.values() and theirs != ours:
        raise UsageError(f"{name} has the wrong architecture: it is built for {theirs}, and this machine is {ours}")
    if header[4:6] != b"\2\1":
        return Needs()
    try:
        needs = _read_elf64(path, header)
    except (struct.error, OverflowError, OSError, ValueError):
        raise UsageError(f"{name} is not a whole executable: it is damaged, cut short or not linked") from None
    if needs.interpreter and not os.path.exists(needs.interpreter):
        raise UsageError(f"{name} needs the loader {needs.interpreter}, which this system lacks")
    return needs


def _read_elf64(path: str, header: bytes) -> Needs:
    kind, table, entry_size, entries = struct.unpack_from("<H14xQ14xHH", header, 16)
    if kind not in (2, 3):
        raise ValueError
    with open(path, "rb", buffering=0) as file:

        def at(offset: int, size: int) -> bytes:
            return os.pread(file.fileno(), min(size, 1 << 16), offset)

        def string(offset: int) -> str:
            return os.fsdecode(at(offset, 4096).partition(b"\0")[0])

        segments = [struct.unpack("<I4xQQ8xQ", at(table + i * entry_size, 40)) for i in range(entries)]
        length = os.fstat(file.fileno()).st_size
        if any(kind == _PT_LOAD and size and offset + size > length for kind, offset, _, size in segments):
            raise ValueError
        loader = next((string(offset) for kind, offset, _, _ in segments if kind == _PT_INTERP), "")
        dynamic = next((at(offset, size) for kind, offset, _, size in segments if kind == _PT_DYNAMIC), b"")
        tagged = list(struct.iter_unpack("<qQ", dynamic))
        tags = dict(tagged)
        strings = tags.get(_DT_STRTAB, -1)
        tables = [
            offset + strings - address
            for kind, offset, address, size in segments
            if kind == _PT_LOAD and address <= strings < address + size
        ]

        def strings_under(*wanted: int) -> list[str]:
            return [string(table + value) for table in tables for tag, value in tagged if tag in wanted]

        search_paths = strings_under(_DT_RPATH, _DT_RUNPATH)
    origin = os.path.dirname(os.path.realpath(path))
    folders = ":".join(search_paths).replace("${ORIGIN}", origin).replace("$ORIGIN", origin).split(":")
    return Needs(
        interpreter=loader,
        libraries=tuple(folder for folder in folders if folder.startswith("/")),
    )

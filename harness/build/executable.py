"""Looks inside an executable, to see whether it can start here and what it needs."""

import os
import struct
import sys

from harness import files
from harness.build.languages import UNKNOWN_LANGUAGE_ADVICE
from harness.errors import UsageError
from harness.records import NamedTuple

_SHEBANG = b"#!"
_ELF = b"\x7fELF"
_WINDOWS = b"MZ"
_MACH_O = (b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_EXECUTABLE_STARTS = (_SHEBANG, _ELF, _WINDOWS, *_MACH_O)
_SYSTEMS = ((_WINDOWS, "Windows"), (_MACH_O, "macOS"), (_ELF, "Linux"))

# The numbers and names below are those of elf(5).
_MACHINES = {
    3: "i386",
    21: "ppc64le",
    22: "s390x",
    40: "arm",
    62: "x86_64",
    183: "aarch64",
    243: "riscv64",
}
_ET_EXEC = 2
_ET_DYN = 3
_PT_LOAD = 1
_PT_DYNAMIC = 2
_PT_INTERP = 3
_DT_STRTAB = 5
_DT_RPATH = 15
_DT_RUNPATH = 29
_MAX_DYNAMIC_BYTES = 1 << 16
_MAX_STRING_BYTES = 4096


class ExecutableNeeds(NamedTuple):
    """What an executable needs in order to start."""

    interpreter: str = ""  # of a script, or the loader of a binary
    library_folders: tuple[str, ...] = ()
    is_script: bool = False


class _Segment(NamedTuple):
    """An entry of an ELF file's program header table."""

    kind: int
    offset: int
    address: int
    size: int


def examine(path: str) -> ExecutableNeeds:
    """Returns what a file needs to start. Raises UsageError, with why, if it cannot."""
    name = files.display_path(path)
    header = None
    if os.access(path, os.R_OK):
        header = files.read(path, 256)
    if header == b"":
        raise UsageError(f"{name} is empty")
    if not os.access(path, os.X_OK):
        raise UsageError(_why_not_executable(path, header or b""))
    if header is None:  # it may be run, but not read
        return ExecutableNeeds()

    if header.startswith(_SHEBANG):
        line = header.partition(b"\n")[0].removeprefix(_SHEBANG)
        return ExecutableNeeds(_find_interpreter(name, line), is_script=True)
    if header.startswith(_MACH_O) and sys.platform == "darwin":
        return ExecutableNeeds()
    if header.startswith(_ELF) and sys.platform != "darwin":
        return _examine_elf(name, path, header)
    raise UsageError(_why_wrong_format(name, header))


def _why_not_executable(path: str, header: bytes) -> str:
    fault = f"{files.display_path(path)} is not executable"
    extension = os.path.splitext(path)[1]
    if not header.startswith(_EXECUTABLE_STARTS):
        if extension:
            return (
                f"{fault}, and config.yaml has no language for {extension}; "
                f"{UNKNOWN_LANGUAGE_ADVICE}"
            )
        if header:
            return f"{fault}, and has no extension; {UNKNOWN_LANGUAGE_ADVICE}"
    return f"{fault}; chmod +x makes it so"


def _why_wrong_format(name: str, header: bytes) -> str:
    if header.startswith(b"\xef\xbb\xbf#!"):
        return f"{name} has a byte-order mark before its #! line; save it without one"
    for magic, system in _SYSTEMS:
        if header.startswith(magic):
            return (
                f"{name} is a {system} program, the wrong architecture for this machine"
            )
    return (
        f"{name} is neither a binary for this machine nor a script with a #! first "
        f"line; {UNKNOWN_LANGUAGE_ADVICE}"
    )


def _find_interpreter(name: str, line: bytes) -> str:
    """Returns the program that a #! line names, directly or through `env`."""
    if line.endswith(b"\r"):
        raise UsageError(
            f"{name} has a CRLF (Windows) line ending on its #! line; "
            "save it with LF endings"
        )
    interpreter, *arguments = os.fsdecode(line).split() or [""]
    if os.path.basename(interpreter) == "env":
        for argument in arguments:
            if not argument.startswith("-") and "=" not in argument:
                interpreter = argument
                break
    path = files.find_command(interpreter)
    if not path:
        raise UsageError(
            f"{name} needs the interpreter '{interpreter}', which was not found"
        )
    return path


def _examine_elf(name: str, path: str, header: bytes) -> ExecutableNeeds:
    is_big_endian = header[5:6] == b"\2"
    machine = int.from_bytes(header[18:20], "big" if is_big_endian else "little")
    built_for = _MACHINES.get(machine, "another CPU")
    this_machine = os.uname().machine
    if this_machine in _MACHINES.values() and built_for != this_machine:
        raise UsageError(
            f"{name} has the wrong architecture: it is built for {built_for}, "
            f"and this machine is {this_machine}"
        )
    is_little_endian_64_bit = header[4:6] == b"\2\1"
    if not is_little_endian_64_bit:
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
    with open(path, "rb", buffering=0) as file:
        descriptor = file.fileno()
        segments = _read_segments(descriptor, header)
        loader = ""
        loader_segment = _first_segment(segments, _PT_INTERP)
        if loader_segment:
            loader = _read_string(descriptor, loader_segment.offset)
        search_path = ":".join(_read_search_paths(descriptor, segments))
    origin = os.path.dirname(os.path.realpath(path))
    search_path = search_path.replace("${ORIGIN}", origin).replace("$ORIGIN", origin)
    folders = [folder for folder in search_path.split(":") if folder.startswith("/")]
    return ExecutableNeeds(interpreter=loader, library_folders=tuple(folders))


def _read_segments(descriptor: int, header: bytes) -> list[_Segment]:
    file_type, table, entry_size, count = struct.unpack_from("<H14xQ14xHH", header, 16)
    if file_type not in (_ET_EXEC, _ET_DYN):
        raise ValueError("it is not linked")
    file_size = os.fstat(descriptor).st_size
    segments = []
    for index in range(count):
        entry = os.pread(descriptor, 40, table + index * entry_size)
        segment = _Segment(*struct.unpack("<I4xQQ8xQ", entry))
        is_loaded = segment.kind == _PT_LOAD and segment.size > 0
        if is_loaded and segment.offset + segment.size > file_size:
            raise ValueError("it is cut short")
        segments.append(segment)
    return segments


def _first_segment(segments: list[_Segment], kind: int) -> _Segment | None:
    return next((segment for segment in segments if segment.kind == kind), None)


def _read_search_paths(descriptor: int, segments: list[_Segment]) -> list[str]:
    """Returns the binary's own search paths for libraries: its RPATH and RUNPATH."""
    dynamic = _first_segment(segments, _PT_DYNAMIC)
    if not dynamic:
        return []
    data = os.pread(descriptor, min(dynamic.size, _MAX_DYNAMIC_BYTES), dynamic.offset)
    entries = list(struct.iter_unpack("<qQ", data))
    # The string table is given by its address in memory, and not by its offset.
    table_address = dict(entries).get(_DT_STRTAB, -1)
    paths = []
    for segment in segments:
        distance = table_address - segment.address
        if segment.kind != _PT_LOAD or not 0 <= distance < segment.size:
            continue
        table_offset = segment.offset + distance
        for tag, value in entries:
            if tag in (_DT_RPATH, _DT_RUNPATH):
                paths.append(_read_string(descriptor, table_offset + value))
    return paths


def _read_string(descriptor: int, offset: int) -> str:
    data = os.pread(descriptor, _MAX_STRING_BYTES, offset)
    return os.fsdecode(data.partition(b"\0")[0])

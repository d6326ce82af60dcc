"""Finds a package's validators and graders."""

import os
import shutil
from collections.abc import Sequence

from harness import files
from harness.errors import UsageError
from harness.formats.kattis.names import is_allowed, members
from harness.formats.kattis.reader import Reader
from harness.model.programs import Source
from harness.store.digests import file_digest, key_of

_HEADERS = (".h", ".hh", ".hpp", ".hxx")
# Of the languages that the format knows, whether or not this machine has them.
_SOURCES = (
    *(".4th", ".a68", ".adb", ".apl", ".c", ".C", ".c++", ".cc", ".cjs", ".cl", ".cob", ".cpp", ".cr"),
    *(".cs", ".ctd", ".cxx", ".d", ".dart", ".erl", ".ex", ".f90", ".forth", ".frt", ".fs", ".fth", ".go"),
    *(".hs", ".java", ".jl", ".js", ".kt", ".lisp", ".lua", ".m", ".mjs", ".ml", ".mod", ".nim", ".odin"),
    *(".pas", ".php", ".pl", ".pm", ".py", ".py2", ".py3", ".rb", ".rkt", ".rs", ".scala", ".sh", ".sim"),
    *(".sno", ".ss", ".st", ".swift", ".ts", ".vb", ".viva", ".zig"),
)


def programs_in(reader: Reader, *folders: str) -> list[Source]:
    """Other files are skipped beside a program. Alone, they may be in a language that config.yaml adds."""
    found = [path for folder in folders for path in members(reader, f"{reader.root}/{folder}")]
    found = [path for path in found if not _only_headers(path)]
    programs = [path for path in found if _is_program(path)] or found
    for path in found:
        if path not in programs:
            reader.note_about(reader.name(path), "is skipped: it is no program in a language of the package format")
    return [Source(without_strays(reader, path), constants=reader.constants) for path in programs]


def output_validators(reader: Reader) -> list[Source]:
    """output_validator/ is one program, though drafts kept that in a folder inside it."""
    folder = f"{reader.root}/output_validator"
    inside = members(reader, folder)
    if all(map(_only_headers, inside)):
        return programs_in(reader, "output_validators")
    if members(reader, f"{folder}s"):
        reader.note("output_validators/ is ignored, as there is an output_validator/")
    path = inside[0] if len(inside) == 1 and os.path.isdir(inside[0]) else folder
    return [Source(without_strays(reader, path), constants=reader.constants)]


def without_strays(reader: Reader, path: str) -> str:
    """A program's folder, or a copy in the store if it holds a source such as `main copy.py`, which would be built."""
    inside = {file[len(path) :]: file for file in files.walk(path) if file != path}
    kept = {
        name: file
        for name, file in inside.items()
        if not name.endswith(_SOURCES) or is_allowed(reader, file, name.count("/"))
    }
    if len(kept) == len(inside):
        return path
    base = os.path.basename(path)

    def contents() -> list[object]:
        return [(name, file_digest(file), os.access(file, os.X_OK)) for name, file in kept.items()]

    def fill(folder: str) -> None:
        os.mkdir(f"{folder}/{base}")
        for name, file in kept.items():
            os.makedirs(os.path.dirname(copy := f"{folder}/{base}{name}"), exist_ok=True)
            shutil.copy(file, copy)
        if contents() != before:
            raise UsageError(f"{files.shown(path)} changed while it was read; run the command again")

    key = key_of("without strays", base, before := contents())
    return f"{reader.store.find(key) or reader.store.make(key, fill)}/{base}"


def named(name: str, programs: Sequence[Source]) -> str:
    """The file or folder of the program that a package calls by this name, or ""."""
    bases = [os.path.basename(program.path) for program in programs]
    return name if name in bases else next((base for base in bases if os.path.splitext(base)[0] == name), "")


def _only_headers(path: str) -> bool:
    return os.path.exists(path) and all(file.endswith(_HEADERS) for file in files.walk(path))


def _is_program(path: str) -> bool:
    if os.path.isdir(path):
        return any(map(_is_program, files.walk(path)))
    name = os.path.basename(path)
    if "." in name:
        return name.endswith(_SOURCES)
    start = files.read(path, 4) if os.path.isfile(path) else b""
    # A binary beside a source of the same name is what someone once built from it.
    built_here = any(os.path.exists(f"{path}.{ending}") for ending in ("c", "cc", "cpp", "rs", "go"))
    return name in ("build", "run") or start.startswith(b"#!") or (start == b"\x7fELF" and not built_here)

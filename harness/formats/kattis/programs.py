"""Finds a package's validators and graders."""

import os
import shutil
from collections.abc import Sequence
from typing import NamedTuple

from harness import files
from harness.errors import UsageError, suggest
from harness.formats.kattis.reader import PackageReader, Settings, is_allowed, members
from harness.formats.settings import MAP, Node
from harness.model.programs import Source, Words
from harness.model.test_set import Case, ValidatorArgs
from harness.store.digests import file_digest, key_of

_HEADERS = (".h", ".hh", ".hpp", ".hxx")
# Of the languages that the format knows, whether or not this machine has them.
_SOURCES = (
    *(
        ".4th",
        ".a68",
        ".adb",
        ".apl",
        ".c",
        ".C",
        ".c++",
        ".cc",
        ".cjs",
        ".cl",
        ".cob",
        ".cpp",
        ".cr",
    ),
    *(
        ".cs",
        ".ctd",
        ".cxx",
        ".d",
        ".dart",
        ".erl",
        ".ex",
        ".f90",
        ".forth",
        ".frt",
        ".fs",
        ".fth",
        ".go",
    ),
    *(
        ".hs",
        ".java",
        ".jl",
        ".js",
        ".kt",
        ".lisp",
        ".lua",
        ".m",
        ".mjs",
        ".ml",
        ".mod",
        ".nim",
        ".odin",
    ),
    *(
        ".pas",
        ".php",
        ".pl",
        ".pm",
        ".py",
        ".py2",
        ".py3",
        ".rb",
        ".rkt",
        ".rs",
        ".scala",
        ".sh",
        ".sim",
    ),
    *(".sno", ".ss", ".st", ".swift", ".ts", ".vb", ".viva", ".zig"),
)


def programs_in(reader: PackageReader, *folders: str) -> list[Source]:
    """Other files are skipped beside a program. Alone, they may be in a language that config.yaml adds."""
    found = [
        path
        for folder in folders
        for path in members(reader, f"{reader.root}/{folder}")
    ]
    found = [path for path in found if not _only_headers(path)]
    programs = [path for path in found if _is_program(path)] or found
    for path in found:
        if path not in programs:
            reader.note_about(
                reader.name(path),
                "is skipped: it is no program in a language of the package format",
            )
    return [
        Source(without_strays(reader, path), constants=reader.constants)
        for path in programs
    ]


def output_validators(reader: PackageReader) -> list[Source]:
    """output_validator/ is one program, though drafts kept that in a folder inside it."""
    folder = f"{reader.root}/output_validator"
    inside = members(reader, folder)
    if all(map(_only_headers, inside)):
        return programs_in(reader, "output_validators")
    if members(reader, f"{folder}s"):
        reader.note("output_validators/ is ignored, as there is an output_validator/")
    path = inside[0] if len(inside) == 1 and os.path.isdir(inside[0]) else folder
    return [Source(without_strays(reader, path), constants=reader.constants)]


def without_strays(reader: PackageReader, path: str) -> str:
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
        return [
            (name, file_digest(file), os.access(file, os.X_OK))
            for name, file in kept.items()
        ]

    def fill(folder: str) -> None:
        os.mkdir(f"{folder}/{base}")
        for name, file in kept.items():
            os.makedirs(
                os.path.dirname(copy := f"{folder}/{base}{name}"), exist_ok=True
            )
            shutil.copy(file, copy)
        if contents() != before:
            raise UsageError(
                f"{files.shown(path)} changed while it was read; run the command again"
            )

    key = key_of("without strays", base, before := contents())
    return f"{reader.store.find(key) or reader.store.make(key, fill)}/{base}"


def named(name: str, programs: Sequence[Source]) -> str:
    """The file or folder of the program that a package calls by this name, or ""."""
    bases = [os.path.basename(program.path) for program in programs]
    return (
        name
        if name in bases
        else next((base for base in bases if os.path.splitext(base)[0] == name), "")
    )


def _only_headers(path: str) -> bool:
    return os.path.exists(path) and all(
        file.endswith(_HEADERS) for file in files.walk(path)
    )


def _is_program(path: str) -> bool:
    if os.path.isdir(path):
        return any(map(_is_program, files.walk(path)))
    name = os.path.basename(path)
    if "." in name:
        return name.endswith(_SOURCES)
    start = files.read(path, 4) if os.path.isfile(path) else b""
    # A binary beside a source of the same name is what someone once built from it.
    built_here = any(
        os.path.exists(f"{path}.{ending}") for ending in ("c", "cc", "cpp", "rs", "go")
    )
    return (
        name in ("build", "run")
        or start.startswith(b"#!")
        or (start == b"\x7fELF" and not built_here)
    )


# Gives a case the arguments that its settings hold for the solution and for the validators.


class NamedValidators(NamedTuple):
    """The programs that settings may name."""

    of_input: list[Source]
    of_output: list[Source]  # none if the default validator is used


def with_arguments(
    reader: PackageReader, validators: NamedValidators, case: Case, settings: Settings
) -> Case:
    for_output = settings.get("output_validator_args") or settings.get(
        "output_validator_flags"
    )
    for_input = settings.get("input_validator_args") or settings.get(
        "input_validator_flags"
    )
    checker, checker_args = (
        _for_output(reader, for_output, validators.of_output)
        if for_output
        else ("", ())
    )
    return case._replace(
        solution_args=settings["args"].words() if "args" in settings else (),
        checker=checker,
        checker_args=checker_args,
        validations=(
            _for_input(reader, for_input, validators.of_input) if for_input else (),
        ),
    )


def _for_output(
    reader: PackageReader, node: Node, programs: list[Source]
) -> tuple[str, Words]:
    (name, args), *others = _by_program(reader, node) or (("", ()),)
    if others:
        raise node.error("expected arguments, or the keys 'name' and 'flags'")
    # The legacy format calls a plain string a name, and its tools pass it as arguments.
    if (
        not name
        and len(args) == 1
        and len(programs) > 1
        and (chosen := named(args[0], programs))
    ):
        return chosen, ()
    if not name or (not programs and name in ("default", "default_validator")):
        return "", args
    if not (chosen := named(name, programs)):
        raise node.error(
            f"'{name}' is no output validator in use; {_hint(name, programs)}"
        )
    return chosen, args


def _for_input(
    reader: PackageReader, node: Node, programs: list[Source]
) -> ValidatorArgs:
    given = _by_program(reader, node)
    for name, _ in given:
        if name and not named(name, programs):
            reader.note(
                f"{node.place}: the arguments for '{name}' are ignored, as no input validator has that name"
            )
    return given


def _by_program(reader: PackageReader, node: Node) -> ValidatorArgs:
    if node.kind != MAP:
        return (("", node.words()),)
    entries = reader.settings(node, None)
    if "name" not in entries and "flags" not in entries:
        return tuple((name, value.words()) for name, value in entries.items())
    reader.settings(node, ("name", "flags"))  # for its notes
    name, flags = entries.get("name"), entries.get("flags")
    return ((name.text() if name else "", flags.words() if flags else ()),)


def _hint(name: str, programs: list[Source]) -> str:
    return suggest(
        name,
        [os.path.splitext(os.path.basename(program.path))[0] for program in programs],
    )

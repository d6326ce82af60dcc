"""Finds a package's validators and graders, and the arguments that cases give them."""

import os
import re
from collections.abc import Sequence

from harness import files
from harness.errors import suggest
from harness.formats.package_reader import PackageReader, changed_while_read
from harness.formats.settings import MAP, Node, Settings
from harness.model.programs import Source, Strings
from harness.model.test_set import Case, ValidatorArgs
from harness.records import NamedTuple
from harness.store.digests import file_digest, key_of

# The format's list of languages has .c++, which its rule for names would forbid.
ALLOWED_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]*(\.c\+\+)?")
FORBIDDEN_NAME_NOTE = (
    "is skipped: a name in a package may hold only A-Z, a-z, 0-9, '_', '.' and '-', "
    "and not start with '-'"
)
# Not a.py.txt, which is a program that an editor renamed.
_DOCUMENT = (
    r"(?i)(readme|license|licence|copying|notice|notes|todo|authors|changelog)"
    r"|[^.]*\.txt|.*\.(md|markdown|rst|adoc|tex|pdf|html?|png|jpe?g|svg)"
    r"|thumbs\.db|desktop\.ini"
)
_HEADER_ENDINGS = (".h", ".hh", ".hpp", ".hxx")
# Of the languages that the format knows, whether or not this machine has them.
_SOURCE_ENDINGS = tuple(
    re.findall(
        r"\S+",
        """
        .4th .a68 .adb .apl .c .C .c++ .cc .cjs .cl .cob .cpp .cr .cs .ctd .cxx .d .dart
        .erl .ex .f90 .forth .frt .fs .fth .go .hs .java .jl .js .kt .lisp .lua .m .mjs
        .ml .mod .nim .odin .pas .php .pl .pm .py .py2 .py3 .rb .rkt .rs .scala .sh .sim
        .sno .ss .st .swift .ts .vb .viva .zig
        """,
    )
)
_COMPILED_ENDINGS = (".c", ".cc", ".cpp", ".rs", ".go")


class Validators(NamedTuple):
    """A package's validators, which the settings of its test data may name."""

    of_input: list[Source]
    of_output: list[Source]  # none if the default validator is used


def programs_in(reader: PackageReader, *folders: str) -> list[Source]:
    """The programs in these folders of the package.

    A file of an unknown kind is skipped beside a program. If there is no program, it is
    kept, since it may be in a language that config.yaml adds.
    """
    candidates = []
    for folder in folders:
        candidates += folder_members(reader, f"{reader.root}/{folder}")
    candidates = [path for path in candidates if not _holds_only_headers(path)]
    programs = [path for path in candidates if _is_program(path)] or candidates
    for path in candidates:
        if path not in programs:
            reader.note_about(
                reader.name(path),
                "is skipped: it is no program in a language of the package format",
            )
    return [_source(reader, path) for path in programs]


def output_validators(reader: PackageReader) -> list[Source]:
    """The one program in output_validator/, or else those in output_validators/."""
    folder = f"{reader.root}/output_validator"
    inside = folder_members(reader, folder)
    if all(_holds_only_headers(path) for path in inside):
        return programs_in(reader, "output_validators")
    if folder_members(reader, f"{reader.root}/output_validators"):
        reader.note("output_validators/ is ignored, as there is an output_validator/")
    if len(inside) == 1 and os.path.isdir(inside[0]):  # as in drafts of the format
        return [_source(reader, inside[0])]
    return [_source(reader, folder)]


def folder_members(reader: PackageReader, folder: str) -> list[str]:
    """What a folder of programs holds, apart from documents and forbidden names."""
    return [
        path
        for path in files.listing(folder)
        if not _holds_only_documents(path)
        and _has_allowed_name(reader, path, os.path.basename(path))
    ]


def without_strays(reader: PackageReader, path: str) -> str:
    """A program's path, or that of a copy without its sources of forbidden names.

    A stray such as `main copy.py` would otherwise be built with the rest.
    """
    inside = {file[len(path) :]: file for file in files.walk(path) if file != path}
    kept = {
        name: file
        for name, file in inside.items()
        if not name.endswith(_SOURCE_ENDINGS)
        or _has_allowed_name(reader, file, name.lstrip("/"))
    }
    if len(kept) == len(inside):
        return path
    return _copy_to_store(reader, path, kept)


def with_arguments(
    reader: PackageReader, validators: Validators, case: Case, settings: Settings
) -> Case:
    """Gives a case the arguments for the solution and the validators."""
    for_output = settings.first("output_validator_args", "output_validator_flags")
    checker, checker_args = _output_arguments(reader, for_output, validators.of_output)
    solution_args = settings.words("args")
    for_input = settings.first("input_validator_args", "input_validator_flags")
    return case._replace(
        solution_args=solution_args,
        checker=checker,
        checker_args=checker_args,
        validations=(_input_arguments(reader, for_input, validators.of_input),),
    )


def _source(reader: PackageReader, path: str) -> Source:
    return Source(without_strays(reader, path), constants=reader.constants)


def _has_allowed_name(reader: PackageReader, path: str, relative_path: str) -> bool:
    """The format takes a file with any other name to be absent.

    That gets a note, since the file may be meant to count.
    """
    if all(ALLOWED_NAME.fullmatch(name) for name in relative_path.split("/")):
        return True
    reader.note_about(reader.name(path), FORBIDDEN_NAME_NOTE)
    return False


def _holds_only_documents(path: str) -> bool:
    names = (os.path.basename(file) for file in files.walk(path))
    return all(re.fullmatch(_DOCUMENT, name) for name in names) and os.path.exists(path)


def _holds_only_headers(path: str) -> bool:
    if not os.path.exists(path):
        return False
    return all(file.endswith(_HEADER_ENDINGS) for file in files.walk(path))


def _is_program(path: str) -> bool:
    if os.path.isdir(path):
        return any(_is_program(file) for file in files.walk(path))
    name = os.path.basename(path)
    if "." in name:
        return name.endswith(_SOURCE_ENDINGS)
    if name in ("build", "run"):
        return True
    if not os.path.isfile(path):
        return False
    start = files.read(path, 4)
    if start == b"\x7fELF":
        # A binary beside a source of the same name is what someone once built from it.
        return not any(os.path.exists(path + ending) for ending in _COMPILED_ENDINGS)
    return start.startswith(b"#!")


def _copy_to_store(reader: PackageReader, path: str, kept: dict[str, str]) -> str:
    """Copies some of a folder's files. Each key of `kept` starts with a slash."""
    base = os.path.basename(path)

    def fingerprint() -> list[object]:
        return [
            (name, file_digest(file), os.access(file, os.X_OK))
            for name, file in kept.items()
        ]

    before = fingerprint()

    def fill(folder: str) -> None:
        os.mkdir(f"{folder}/{base}")
        for name, file in kept.items():
            copy = f"{folder}/{base}{name}"
            os.makedirs(os.path.dirname(copy), exist_ok=True)
            files.write(copy, files.chunks(file))
            os.chmod(copy, os.stat(file).st_mode)
        if fingerprint() != before:
            raise changed_while_read(path)

    key = key_of("without strays", base, before)
    entry = reader.store.find(key) or reader.store.make(key, fill)
    return f"{entry}/{base}"


def _output_arguments(
    reader: PackageReader, node: Node | None, programs: list[Source]
) -> tuple[str, Strings]:
    """The output validator that a setting picks, or "" for all, and the arguments."""
    if node is None:
        return "", ()
    by_name = _arguments_by_name(reader, node)
    if not by_name:
        return "", ()
    if len(by_name) > 1:
        raise node.error("expected arguments, or the keys 'name' and 'flags'")
    name, args = by_name[0]
    if not name:
        # The legacy format calls a plain string a name, and its tools pass it on as
        # arguments.
        if len(args) == 1 and len(programs) > 1 and _file_name_of(args[0], programs):
            return _file_name_of(args[0], programs), ()
        return "", args
    if not programs and name in ("default", "default_validator"):
        return "", args
    chosen = _file_name_of(name, programs)
    if not chosen:
        stems = [os.path.splitext(base)[0] for base in _file_names(programs)]
        hint = suggest(name, stems)
        raise node.error(f"'{name}' is no output validator in use; {hint}")
    return chosen, args


def _input_arguments(
    reader: PackageReader, node: Node | None, programs: list[Source]
) -> ValidatorArgs:
    if node is None:
        return ()
    by_name = _arguments_by_name(reader, node)
    for name, _ in by_name:
        if name and not _file_name_of(name, programs):
            reader.note(
                f"{node.place}: the arguments for '{name}' are ignored, "
                "as no input validator has that name"
            )
    return by_name


def _arguments_by_name(reader: PackageReader, node: Node) -> ValidatorArgs:
    """Reads plain arguments, a mapping from names to them, or `name` and `flags`."""
    if node.kind != MAP:
        return (("", node.words()),)
    settings = reader.settings(node)
    if "name" not in settings and "flags" not in settings:
        return tuple((name, value.words()) for name, value in settings.items())
    settings = reader.settings(node, known=("name", "flags"))
    return ((settings.text("name"), settings.words("flags")),)


def _file_names(programs: Sequence[Source]) -> list[str]:
    return [os.path.basename(program.path) for program in programs]


def _file_name_of(name: str, programs: Sequence[Source]) -> str:
    """The file or folder of the program that a package calls by this name, or ""."""
    file_names = _file_names(programs)
    if name in file_names:
        return name
    for file_name in file_names:
        if os.path.splitext(file_name)[0] == name:
            return file_name
    return ""

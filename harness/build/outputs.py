"""Reads the ready-made outputs of an output-only task: a folder, a zip or one file."""

import os
from collections.abc import Sequence

from harness import files
from harness.build import languages
from harness.build.snapshot import contents
from harness.errors import UsageError
from harness.model.limits import MAX_PROGRAM_FILES, MAX_PROGRAM_MB
from harness.model.programs import Language, Source

_OUTPUT_EXTENSIONS = (".out", ".txt", ".ans", ".output")
_MAX_NAME_LENGTH = 200


def are_outputs(source: Source, known: Sequence[Language]) -> bool:
    """Tells whether a submission is a set of outputs, and not a program."""
    if not source.overlay.takes_outputs or source.command or source.language:
        return False
    if not os.path.isdir(source.path):
        return source.path.lower().endswith((".zip", *_OUTPUT_EXTENSIONS))
    # People keep the programs that made their outputs beside them, and a README.txt
    # beside a program. So only an output with a number in its name outweighs a source.
    names = contents(source.path)
    if any(_is_output(name) and _is_numbered(name) for name in names):
        return True
    extensions = languages.extensions(known)
    has_program = any(
        name in ("build", "run") or name.endswith(extensions) for name in names
    )
    return not has_program


def read_outputs(path: str) -> dict[str, bytes]:
    """Returns the outputs by their names within the submission."""
    if os.path.isfile(path) and path.lower().endswith(".zip"):
        return _read_zip(path)
    root = os.path.realpath(path)
    found = {}
    for name, file in contents(path).items():
        # A link could lead to the jury's answers.
        if _is_output(name) and files.is_within(os.path.realpath(file), root):
            found[name] = file
    _check_size(path, [os.path.getsize(file) for file in found.values()])
    return {name: files.read(file) for name, file in found.items()}


def _is_output(name: str) -> bool:
    is_hidden = any(part.startswith((".", "__MACOSX")) for part in name.split("/"))
    return name.lower().endswith(_OUTPUT_EXTENSIONS) and not is_hidden


def _is_numbered(name: str) -> bool:
    return any(character.isdigit() for character in os.path.basename(name))


def _read_zip(path: str) -> dict[str, bytes]:
    import zipfile  # noqa: PLC0415 (slow, and only a zip of outputs needs it)

    try:
        with zipfile.ZipFile(path) as archive:
            members = {}
            for member in archive.infolist():
                name = member.filename.replace("\\", "/").removeprefix("./").lstrip("/")
                if _is_output(name):
                    members[name] = member
            _check_size(path, [member.file_size for member in members.values()])
            outputs = {}
            for index, (name, member) in enumerate(members.items()):
                # Only a path's last name counts, and the index keeps any two apart.
                short_name = os.path.basename(name)[-_MAX_NAME_LENGTH:]
                outputs[f"{index}/{short_name}"] = archive.read(member)
            return outputs
    except UsageError:
        raise
    except Exception as error:  # each decompressor has errors of its own
        raise UsageError(
            f"{files.display_path(path)} is not a zip that can be read: {error}"
        ) from None


def _check_size(path: str, sizes: list[int]) -> None:
    if sum(sizes) > MAX_PROGRAM_MB * files.MB or len(sizes) > MAX_PROGRAM_FILES:
        raise UsageError(
            f"{files.display_path(path)} is larger than the limit of "
            f"{MAX_PROGRAM_MB} MB or "
            f"{MAX_PROGRAM_FILES:,} files for one submission"
        )

"""Takes the ready-made outputs of an output-only task, from a folder, a zip or one file."""

import os
from collections.abc import Sequence

from harness import files
from harness.build import languages
from harness.build.snapshot import contents
from harness.errors import UsageError
from harness.model.limits import MAX_PROGRAM_FILES, MAX_PROGRAM_MB
from harness.model.programs import Language, Source

ENDINGS = (".out", ".txt", ".ans", ".output")


def are_outputs(source: Source, known: Sequence[Language]) -> bool:
    """People keep the programs that made their outputs beside them, and a README.txt beside a program."""
    if not source.overlay.takes_outputs or source.command or source.language:
        return False
    if not os.path.isdir(source.path):
        return source.path.lower().endswith((".zip", *ENDINGS))
    names = contents(source.path)
    numbered = any(
        _is_output(name) and any(map(str.isdigit, os.path.basename(name)))
        for name in names
    )
    return numbered or not any(
        name in ("build", "run") or name.endswith(languages.extensions(known))
        for name in names
    )


def read_outputs(path: str) -> dict[str, bytes]:
    """By their names within the submission."""
    if os.path.isfile(path) and path.lower().endswith(".zip"):
        return _unzipped(path)
    found = {name: file for name, file in contents(path).items() if _is_output(name)}
    # A link could lead to the jury's answers.
    found = {
        name: file
        for name, file in found.items()
        if files.is_within(os.path.realpath(file), os.path.realpath(path))
    }
    _check_size(path, list(map(os.path.getsize, found.values())))
    return {name: files.read(file) for name, file in found.items()}


def _is_output(name: str) -> bool:
    return name.lower().endswith(ENDINGS) and not any(
        part.startswith((".", "__MACOSX")) for part in name.split("/")
    )


def _unzipped(path: str) -> dict[str, bytes]:
    import zipfile

    try:
        with zipfile.ZipFile(path) as archive:
            named = {
                each.filename.replace("\\", "/").removeprefix("./").lstrip("/"): each
                for each in archive.infolist()
            }
            members = {name: each for name, each in named.items() if _is_output(name)}
            _check_size(path, [each.file_size for each in members.values()])
            # Only the last name counts, and the number keeps any two apart.
            return {
                f"{place}/{os.path.basename(name)[-200:]}": archive.read(each)
                for place, (name, each) in enumerate(members.items())
            }
    except UsageError:
        raise
    except Exception as error:  # each decompressor has errors of its own
        raise UsageError(
            f"{files.shown(path)} is not a zip that can be read: {error}"
        ) from None


def _check_size(path: str, sizes: list[int]) -> None:
    if sum(sizes) > MAX_PROGRAM_MB * files.MB or len(sizes) > MAX_PROGRAM_FILES:
        limit = f"{MAX_PROGRAM_MB} MB or {MAX_PROGRAM_FILES:,} files"
        raise UsageError(
            f"{files.shown(path)} is larger than the limit of {limit} for one submission"
        )

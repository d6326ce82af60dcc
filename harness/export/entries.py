"""The files of a package before they are written, and how they are named."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import yaml

from harness import files
from harness.errors import UsageError

# The versions of the package format.
LEGACY = "legacy"
CURRENT = "2025-09"

_MAX_NAME_LENGTH = 200


class CopyOf(NamedTuple):
    """The content of a file on this machine."""

    path: str


class LinkTo(NamedTuple):
    """A symbolic link to another file of the package."""

    path: str


class Entry(NamedTuple):
    """A path in the package, and what is written there."""

    path: str
    content: bytes | CopyOf | LinkTo


class NotExportable(UsageError):
    """The problem has something that the format cannot express."""

    def __init__(self, cause: str, other_format: str = "") -> None:
        if other_format:
            cause += f"; --format {other_format} can express that"
        super().__init__(f"it cannot be exported: {cause}. Nothing was written")


def yaml_entry(path: str, settings: Mapping[str, object]) -> Entry:
    """Returns a YAML file with these settings, less those whose value is None."""
    given = {key: value for key, value in settings.items() if value is not None}
    text = yaml.safe_dump(given, sort_keys=False, allow_unicode=True, width=120)
    return Entry(path, text.encode())


def under(folder: str, entries: Iterable[Entry]) -> list[Entry]:
    """Returns the entries, moved into a folder."""
    return [Entry(f"{folder}/{entry.path}", entry.content) for entry in entries]


def plain_number(value: float) -> float:
    """Returns a whole number as an int, so that it is written as 3 and not as 3.0."""
    if round(value, 9) % 1 == 0:
        return round(value)
    return value


def safe_name(name: str) -> str:
    """Returns the nearest file name that the format allows."""
    name = re.sub(r"\.c\+\+$", ".cpp", name)
    name = re.sub(r"[^A-Za-z0-9_.-]|^[.-]", "_", name)
    return name[-_MAX_NAME_LENGTH:]


def numbered_names(names: Sequence[str]) -> list[str]:
    """Returns file names for cases or groups that sort in the given order."""
    width = len(str(len(names)))
    numbered = []
    for number, name in enumerate(names, 1):
        stem = safe_name(os.path.basename(name).replace(".", "_"))
        numbered.append(f"{number:0{width}}-{stem}")
    return numbered


def write_entries(folder: str, entries: Iterable[Entry]) -> None:
    """Writes the entries below a folder."""
    for name, content in entries:
        path = f"{folder}/{name}"
        os.makedirs(os.path.dirname(path), exist_ok=True)
        if isinstance(content, LinkTo):
            os.symlink(os.path.relpath(content.path, os.path.dirname(name)), path)
            continue
        if isinstance(content, CopyOf):
            files.write(path, files.chunks(content.path))
        else:
            files.write(path, content)
        if not name.startswith("data/") and is_runnable(path, files.read(path, 4)):
            os.chmod(path, 0o755)


def is_runnable(path: str, start: bytes) -> bool:
    """Tells from a file's path and first bytes whether it must be executable."""
    return path.endswith(("/build", "/run")) or start.startswith((b"#!", b"\x7fELF"))

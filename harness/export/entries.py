"""What a package is made of, before it is written."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import yaml

from harness import files
from harness.errors import UsageError

LEGACY, CURRENT = "legacy", "2025-09"


class LinkEntry(NamedTuple):
    """A second name for a file of the package."""

    target: str


# A path in the package, and its text, the file to copy, or a link.
Entry = tuple[str, bytes | str | LinkEntry]


class NotExportable(UsageError):
    """The problem has something that the format has no way to say."""

    def __init__(self, cause: str, other_format: str = "") -> None:
        advice = f"; --format {other_format} can express that" if other_format else ""
        super().__init__(f"it cannot be exported: {cause}{advice}. Nothing was written")


def as_yaml(settings: Mapping[str, object]) -> bytes:
    """Less the keys whose value is None."""
    given = {key: value for key, value in settings.items() if value is not None}
    return yaml.safe_dump(
        given, sort_keys=False, allow_unicode=True, width=120
    ).encode()


def plain_number(value: float) -> float:
    return round(value) if round(value, 9) % 1 == 0 else value


def safe(name: str) -> str:
    """As the format allows a file to be called."""
    return re.sub(r"[^A-Za-z0-9_.-]|^[.-]", "_", re.sub(r"\.c\+\+$", ".cpp", name))[
        -200:
    ]


def numbered(names: Sequence[str]) -> list[str]:
    """Names for cases or groups that sort in the given order."""
    width = len(str(len(names)))
    stems = (safe(os.path.basename(name).replace(".", "_")) for name in names)
    return [f"{place:0{width}}-{stem}" for place, stem in enumerate(stems, 1)]


def under(folder: str, entries: Iterable[Entry]) -> Iterator[Entry]:
    return ((f"{folder}/{name}", content) for name, content in entries)


def write_all(folder: str, entries: Iterable[Entry]) -> None:
    for name, content in entries:
        os.makedirs(os.path.dirname(path := f"{folder}/{name}"), exist_ok=True)
        if isinstance(content, LinkEntry):
            os.symlink(os.path.relpath(content.target, os.path.dirname(name)), path)
            continue
        files.write(
            path, content if isinstance(content, bytes) else files.chunks(content)
        )
        if not name.startswith("data/") and is_runnable(path, files.read(path, 4)):
            os.chmod(path, 0o755)


def is_runnable(path: str, start: bytes) -> bool:
    return path.endswith(("/build", "/run")) or start.startswith((b"#!", b"\x7fELF"))

"""The files of a package before they are written, and how they are named."""

import io
import os
import re
import stat
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import yaml

from harness import files
from harness.errors import UsageError
from harness.records import NamedTuple

# The versions of the package format.
LEGACY = "legacy"
CURRENT = "2025-09"

_MAX_NAME_LENGTH = 200
_FASTEST_COMPRESSION = 1


class ExportTarget(NamedTuple):
    """The kind of package that is wanted."""

    version: str = LEGACY
    pass_fail: bool = False  # even if the problem has points
    for_domjudge: bool = False  # it is a zip, and DOMjudge must judge it right


class CopyOf(NamedTuple):
    """The content of a file on this machine."""

    path: str


class LinkTo(NamedTuple):
    """A symbolic link to another file of the package."""

    path: str


Content = bytes | CopyOf | LinkTo


class Entry(NamedTuple):
    """A path in the package, and what is written there."""

    path: str
    content: Content


class NotExportable(UsageError):
    """The problem has something that the format cannot express."""

    def __init__(self, cause: str, other_format: str = "") -> None:
        if other_format:
            cause += f"; --format {other_format} can express that"
        super().__init__(f"it cannot be exported: {cause}. Nothing was written")


class NotForDomjudge(NotExportable):
    """The problem has something that the format can express, and DOMjudge ignores."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"{cause}, which DOMjudge does not support; "
            "for another judge, export to a folder and not to a zip"
        )


class _PortableDumper(yaml.SafeDumper):
    """Also quotes the strings that only YAML 1.2 takes for numbers, such as 1e-6."""


_PortableDumper.add_implicit_resolver(
    "tag:yaml.org,2002:float",
    re.compile(r"[-+]?(0o[0-7]+|[0-9_.]+([eE][-+]?[0-9]+)?)$"),
    list("-+.0123456789"),
)


def yaml_entry(path: str, settings: Mapping[str, object]) -> Entry:
    """Returns a YAML file with these settings, less those whose value is None."""
    given = {key: value for key, value in settings.items() if value is not None}
    return Entry(path, as_yaml(given))


def as_yaml(value: object) -> bytes:
    """Returns YAML that other tools read as this one does."""
    text = yaml.dump(
        value, Dumper=_PortableDumper, sort_keys=False, allow_unicode=True, width=120
    )
    return text.encode()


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


def write_entries(folder: str, entries: Sequence[Entry]) -> None:
    """Writes the entries below a new folder, which nobody sees until it is whole."""
    for subfolder in {os.path.dirname(name) for name, _ in entries}:
        os.makedirs(f"{folder}/{subfolder}", exist_ok=True)
    for name, content in entries:
        path = f"{folder}/{name}"
        if isinstance(content, LinkTo):
            os.symlink(os.path.relpath(content.path, os.path.dirname(name)), path)
            continue
        with new_file(path) as file:
            if isinstance(content, CopyOf):
                file.writelines(files.chunks(content.path))
            else:
                file.write(content)
        if not name.startswith("data/") and is_runnable(path, files.read(path, 4)):
            os.chmod(path, 0o755)


@contextmanager
def new_file(path: str) -> Iterator[BinaryIO]:
    """Opens a file for writing, and names it in any error."""
    try:
        with open(path, "wb") as file:
            yield file
    except OSError as error:
        error.filename = error.filename or path
        raise


def write_zip(file: BinaryIO, entries: Sequence[Entry]) -> None:
    """Writes the entries as a zip without dates, so that it is the same every time.

    DOMjudge would take a link's text for its content, so a link becomes a copy. It
    finds a submission of several files by the zip's entry for its folder.
    """
    contents = dict(entries)
    folders: set[str] = set()
    with ZipFile(file, "w") as archive:
        for name, content in entries:
            for slash in re.finditer("/", name):
                folder = name[: slash.start()]
                if folder not in folders:
                    folders.add(folder)
                    archive.writestr(
                        _zip_member(f"{folder}/", stat.S_IFDIR | 0o755), b""
                    )
            data = _bytes_of(content, contents)
            mode = 0o644
            if not name.startswith("data/") and is_runnable(name, data):
                mode = 0o755
            member = _zip_member(name, stat.S_IFREG | mode)
            archive.writestr(member, data, ZIP_DEFLATED, _FASTEST_COMPRESSION)


def zipped(entries: Sequence[Entry]) -> bytes:
    """Returns a zip of the entries."""
    buffer = io.BytesIO()
    write_zip(buffer, entries)
    return buffer.getvalue()


def _zip_member(name: str, mode: int) -> ZipInfo:
    member = ZipInfo(name)
    member.external_attr = mode << 16
    return member


def _bytes_of(content: Content, contents: Mapping[str, Content]) -> bytes:
    if isinstance(content, LinkTo):
        return _bytes_of(contents[content.path], contents)
    if isinstance(content, CopyOf):
        return files.read(content.path)
    return content


def is_runnable(path: str, start: bytes) -> bool:
    """Tells from a file's path and first bytes whether it must be executable."""
    return path.endswith(("/build", "/run")) or start.startswith((b"#!", b"\x7fELF"))

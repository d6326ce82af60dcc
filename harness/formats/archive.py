"""Unpacks a zip, never outside its own folder."""

import errno
import os
import stat
import struct
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from zlib import crc32

from harness import files
from harness.build.snapshot import require_unchanged, stamp
from harness.errors import UsageError
from harness.store.digests import file_digest, key_of
from harness.store.store import Store
from harness.text import clip, printable

MAX_UNPACKED_MB = 2048
MAX_MEMBERS = 300_000
DEFAULT_CODE_PAGE = (
    "cp437"  # the format's own, and that of Windows in the United States
)
_UTF8_FLAG = 0x800
_UNICODE_PATH = 0x7075  # an extra field: version 1, the CRC of the plain name, and the name in UTF-8


def unzipped(
    path: str,
    store: Store,
    stray_links: bool = False,
    code_page: str = DEFAULT_CODE_PAGE,
) -> str:
    """A folder with all that a zip holds. It is kept in the cache, so that builds from it are found again.

    With `stray_links`, a link may lead anywhere, and the caller must not follow it. `code_page` is for the
    names that the zip does not have in Unicode.
    """
    before = stamp(path)
    key = key_of("zip", stray_links, code_page, file_digest(path))

    def fill(folder: str) -> None:
        links = _extract(path, f"{folder}/package", code_page)
        if not stray_links:
            _require_inside(path, f"{folder}/package", links)
        require_unchanged([before])

    entry = store.find(key) or store.make(key, fill)
    return f"{entry}/package"


@contextmanager
def _reading(path: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each decompressor has errors of its own, and zipfile lets them all through
        raise UsageError(
            f"{files.shown(path)} is not a zip that can be read: {printable(str(error))}"
        ) from None


def _contents(
    path: str, archive: zipfile.ZipFile, member: zipfile.ZipInfo
) -> Iterator[bytes]:
    with _reading(path), archive.open(member) as source:
        while data := source.read(files.CHUNK):
            yield data


def _refusal(path: str, reason: str) -> UsageError:
    return UsageError(f"{files.shown(path)} is refused: {printable(reason)}")


def guessed_name(path: str) -> str:
    """The first name that a zip has only in a code page that it does not state, or ""."""
    with _reading(path), zipfile.ZipFile(path) as archive:
        return next(
            (
                member.filename
                for member in archive.infolist()
                if _unicode_name(member) is None
            ),
            "",
        )


def _unicode_name(member: zipfile.ZipInfo) -> str | None:
    """WinRAR keeps it in an extra field, and macOS writes UTF-8 without saying so."""
    if member.flag_bits & _UTF8_FLAG:
        return member.filename
    plain, extra = member.orig_filename.encode(DEFAULT_CODE_PAGE), member.extra
    spellings = [plain]
    while len(extra) >= 4:
        kind, size = struct.unpack_from("<HH", extra)
        field, extra = extra[4 : 4 + size], extra[4 + size :]
        if (
            kind == _UNICODE_PATH
            and field[5:]
            and field[:5] == struct.pack("<BL", 1, crc32(plain))
        ):
            spellings.insert(0, field[5:])
    for spelling in spellings:
        with suppress(UnicodeError):
            return spelling.partition(b"\0")[0].decode()
    return None


def _name_of(member: zipfile.ZipInfo, code_page: str) -> str:
    if (name := _unicode_name(member)) is not None:
        return name
    with suppress(
        UnicodeError
    ):  # one person's zip may come from a machine unlike the others
        return (
            member.filename.encode(DEFAULT_CODE_PAGE)
            .decode(code_page)
            .partition("\0")[0]
        )
    return member.filename


def _extract(path: str, root: str, code_page: str) -> list[str]:
    """Returns the links that it made."""
    os.mkdir(root)
    links = {}
    with _reading(path):
        archive = zipfile.ZipFile(path)
    with archive:
        members = archive.infolist()
        # zipfile stops reading a member at its declared size, so the sum can be trusted.
        if sum(member.file_size for member in members) > MAX_UNPACKED_MB * files.MB:
            raise _refusal(
                path, f"it unpacks to more than the limit of {MAX_UNPACKED_MB} MB"
            )
        if len(members) > MAX_MEMBERS:
            raise _refusal(
                path, f"it holds more than the limit of {MAX_MEMBERS:,} files"
            )
        for member in members:
            name = _name_of(member, code_page).replace("\\", "/")
            if name == "/":  # Dropbox lists the top folder so
                continue
            if name.startswith("/") or ".." in name.split("/"):
                raise _refusal(path, f"'{name}' would lie outside its folder")
            if name.count("/") > files.MAX_DEPTH:
                raise _refusal(
                    path, f"its folders are nested more than {files.MAX_DEPTH} deep"
                )
            target, mode = (
                os.path.normpath(f"{root}/{name}"),
                member.external_attr >> 16,
            )
            with _naming(path, name):
                os.makedirs(
                    target if name.endswith("/") else os.path.dirname(target),
                    exist_ok=True,
                )
                if stat.S_ISLNK(mode) and member.file_size < 4096:
                    links[target] = os.fsdecode(
                        b"".join(_contents(path, archive, member))
                    )
                elif not name.endswith("/"):
                    with open(target, "wb") as copy:
                        copy.writelines(_contents(path, archive, member))
                    os.chmod(target, 0o755 if mode & 0o100 else 0o644)
    _link(path, root, links)
    return list(links)


@contextmanager
def _naming(path: str, name: str) -> Iterator[None]:
    try:
        yield
    except (FileExistsError, IsADirectoryError, NotADirectoryError):
        raise _refusal(path, f"'{name}' is both a file and a folder") from None
    except (OSError, UnicodeError) as error:
        if isinstance(error, OSError) and error.errno not in (
            errno.ENAMETOOLONG,
            errno.EILSEQ,
        ):
            raise
        raise _refusal(
            path, f"no file here can have the name '{clip(name, 60)}'"
        ) from None


def _link(path: str, root: str, links: dict[str, str]) -> None:
    """Links come last, and every folder above one is a real folder, so nothing is written through a link."""
    for link, destination in links.items():
        if os.path.lexists(link) or "\0" in destination or not destination:
            raise _refusal(path, f"the link '{os.path.relpath(link, root)}' is broken")
        with _naming(path, os.path.relpath(link, root)):
            os.symlink(destination, link)


def _require_inside(path: str, root: str, links: list[str]) -> None:
    for link in links:
        try:
            real = os.path.realpath(link)
        except RecursionError:
            raise _refusal(
                path,
                f"the link '{os.path.relpath(link, root)}' leads through too many others",
            ) from None
        if not files.is_within(real, root):
            raise _refusal(
                path,
                f"the link '{os.path.relpath(link, root)}' points outside its folder",
            )

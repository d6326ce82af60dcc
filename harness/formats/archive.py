"""Unpacks a zip into the store, and never writes outside its own folder there."""

import errno
import os
import stat
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from zipfile import ZipFile, ZipInfo
from zlib import crc32

from harness import files
from harness.build.snapshot import require_unchanged, stamp
from harness.errors import UsageError
from harness.store.digests import file_digest, key_of
from harness.store.store import Store
from harness.text import clip, printable

MAX_UNPACKED_MB = 2048
MAX_MEMBERS = 300_000
# The zip format's own code page, and that of Windows in the United States.
DEFAULT_CODE_PAGE = "cp437"

_UTF8_FLAG = 0x800
# An extra field, which holds version 1, the plain name's CRC, and the name in UTF-8.
_UNICODE_PATH_FIELD = 0x7075
_LONGEST_LINK = 4096


def unzipped(
    path: str,
    store: Store,
    stray_links: bool = False,
    code_page: str = DEFAULT_CODE_PAGE,
) -> str:
    """Returns a folder with all that a zip holds.

    The folder is kept in the store, so that builds from it are found again. With
    `stray_links`, a link may lead anywhere, and the caller must not follow it.
    `code_page` is for the names that the zip does not have in Unicode.
    """
    before = stamp(path)
    key = key_of("zip", stray_links, code_page, file_digest(path))

    def fill(folder: str) -> None:
        extraction = _Extraction(path, f"{folder}/package", code_page)
        extraction.run()
        if not stray_links:
            extraction.require_links_inside()
        require_unchanged([before])

    entry = store.find(key) or store.make(key, fill)
    return f"{entry}/package"


def first_name_without_encoding(path: str) -> str:
    """The first name that a zip has only in a code page that it does not state."""
    with _reading(path), ZipFile(path) as archive:
        for member in archive.infolist():
            if _unicode_name(member) is None:
                return member.filename
    return ""


class _Extraction:
    """Unpacks the zip at `path` into the new folder `root`."""

    def __init__(self, path: str, root: str, code_page: str) -> None:
        self._path = path
        self._root = root
        self._code_page = code_page
        self._links: dict[str, str] = {}  # the path of each, and where it leads

    def run(self) -> None:
        """Writes every member."""
        os.mkdir(self._root)
        with _reading(self._path):
            archive = ZipFile(self._path)
        with archive:
            members = archive.infolist()
            self._check_size(members)
            for member in members:
                name = _name_of(member, self._code_page).replace("\\", "/")
                if name == "/":  # Dropbox lists the top folder so
                    continue
                self._check_name(name)
                with self._creating(name):
                    self._unpack(archive, member, name)
        # Links come last, so that nothing is written through one.
        for link, destination in self._links.items():
            self._make_link(link, destination)

    def require_links_inside(self) -> None:
        """Refuses the zip if a link leads out of its folder."""
        for link in self._links:
            name = os.path.relpath(link, self._root)
            try:
                target = os.path.realpath(link)
            except RecursionError:
                reason = f"the link '{name}' leads through too many others"
                raise self._refusal(reason) from None
            if not files.is_within(target, self._root):
                raise self._refusal(f"the link '{name}' points outside its folder")

    def _check_size(self, members: list[ZipInfo]) -> None:
        # zipfile stops reading a member at its declared size, so the sum is reliable.
        if sum(member.file_size for member in members) > MAX_UNPACKED_MB * files.MB:
            reason = f"it unpacks to more than the limit of {MAX_UNPACKED_MB} MB"
            raise self._refusal(reason)
        if len(members) > MAX_MEMBERS:
            reason = f"it holds more than the limit of {MAX_MEMBERS:,} files"
            raise self._refusal(reason)

    def _check_name(self, name: str) -> None:
        if name.startswith("/") or ".." in name.split("/"):
            raise self._refusal(f"'{name}' would lie outside its folder")
        if name.count("/") > files.MAX_DEPTH:
            reason = f"its folders are nested more than {files.MAX_DEPTH} deep"
            raise self._refusal(reason)

    def _unpack(self, archive: ZipFile, member: ZipInfo, name: str) -> None:
        target = os.path.normpath(f"{self._root}/{name}")
        mode = member.external_attr >> 16
        is_folder = name.endswith("/")
        os.makedirs(target if is_folder else os.path.dirname(target), exist_ok=True)
        if stat.S_ISLNK(mode) and member.file_size < _LONGEST_LINK:
            self._links[target] = os.fsdecode(b"".join(self._contents(archive, member)))
        elif not is_folder:
            with open(target, "wb") as copy:
                copy.writelines(self._contents(archive, member))
            os.chmod(target, 0o755 if mode & stat.S_IXUSR else 0o644)

    def _contents(self, archive: ZipFile, member: ZipInfo) -> Iterator[bytes]:
        with _reading(self._path), archive.open(member) as source:
            yield from iter(lambda: source.read(files.CHUNK), b"")

    def _make_link(self, link: str, destination: str) -> None:
        name = os.path.relpath(link, self._root)
        if os.path.lexists(link) or "\0" in destination or not destination:
            raise self._refusal(f"the link '{name}' is broken")
        with self._creating(name):
            os.symlink(destination, link)

    @contextmanager
    def _creating(self, name: str) -> Iterator[None]:
        """Blames the zip for the errors that a member's name causes."""
        impossible_name = f"no file here can have the name '{clip(name, 60)}'"
        try:
            yield
        except (FileExistsError, IsADirectoryError, NotADirectoryError):
            raise self._refusal(f"'{name}' is both a file and a folder") from None
        except UnicodeError:
            raise self._refusal(impossible_name) from None
        except OSError as error:
            if error.errno in (errno.ENAMETOOLONG, errno.EILSEQ):
                raise self._refusal(impossible_name) from None
            raise

    def _refusal(self, reason: str) -> UsageError:
        return UsageError(
            f"{files.display_path(self._path)} is refused: {printable(reason)}"
        )


@contextmanager
def _reading(path: str) -> Iterator[None]:
    """Turns any error of reading the zip into a UsageError."""
    try:
        yield
    # Each decompressor has errors of its own, and zipfile lets them all through.
    except Exception as error:
        raise UsageError(
            f"{files.display_path(path)} is not a zip that can be read: "
            f"{printable(str(error))}"
        ) from None


def _name_of(member: ZipInfo, code_page: str) -> str:
    name = _unicode_name(member)
    if name is not None:
        return name
    try:
        name = member.filename.encode(DEFAULT_CODE_PAGE).decode(code_page)
    except UnicodeError:  # one person's zip may come from a machine unlike the others
        return member.filename
    return name.partition("\0")[0]


def _unicode_name(member: ZipInfo) -> str | None:
    """The member's name, if the zip has it in Unicode in any way."""
    if member.flag_bits & _UTF8_FLAG:
        return member.filename
    # WinRAR keeps it in an extra field, and macOS writes UTF-8 without saying so.
    plain_name = member.orig_filename.encode(DEFAULT_CODE_PAGE)
    in_extra_fields = _unicode_path_fields(member.extra, plain_name)
    for spelling in (*reversed(in_extra_fields), plain_name):
        with suppress(UnicodeError):
            return spelling.partition(b"\0")[0].decode()
    return None


def _unicode_path_fields(extra: bytes, plain_name: bytes) -> list[bytes]:
    """The names in a member's extra fields that stand for this plain name."""
    header = struct.pack("<BL", 1, crc32(plain_name))
    names = []
    while len(extra) >= 4:
        kind, size = struct.unpack_from("<HH", extra)
        field = extra[4 : 4 + size]
        extra = extra[4 + size :]
        if kind == _UNICODE_PATH_FIELD and field.startswith(header) and field != header:
            names.append(field.removeprefix(header))
    return names

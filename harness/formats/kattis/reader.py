"""Reads a package's YAML files leniently, and keeps a note of whatever it passes over."""

import os
import re
from collections.abc import Collection
from json import detect_encoding
from typing import NamedTuple

from harness import files
from harness.errors import UsageError
from harness.formats.case_text import plain_text
from harness.formats.settings import MAP, Node, parse_yaml, read_yaml
from harness.model.programs import Pairs
from harness.store.digests import file_digest, key_of
from harness.store.store import Store
from harness.text import printable, with_constants

# Reads a package's text files as if they were UTF-8 with LF line ends, however they were saved.

_HEAD_BYTES = 1024
_CONTROL = r"[\x00-\x08\x0e-\x19\x1b-\x1f]"


class TextFlaw(NamedTuple):
    """How a text file differs from what the format asks for."""

    encoding: str
    cause: str


def as_text(data: bytes) -> str:
    return data.decode(detect_encoding(data), "replace")


def flaw_of(path: str) -> TextFlaw | None:
    """Looks only at a file's two ends, as every case pays for this in every run. Binary data has no flaw."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        head = os.read(descriptor, _HEAD_BYTES)
        end = (
            head[-2:]
            if len(head) < _HEAD_BYTES
            else os.pread(descriptor, 2, os.fstat(descriptor).st_size - 2)
        )
    finally:
        os.close(descriptor)
    encoding = detect_encoding(head)
    if encoding == "utf-8" and b"\r\n" not in head and b"\r" not in end:
        return None
    text = head.decode(encoding, "replace")
    if re.search(_CONTROL, text):
        return None
    if encoding == "utf-8":
        return TextFlaw(encoding, "has Windows or old Mac line ends (CR)")
    if encoding == "utf-8-sig":
        return TextFlaw(encoding, "starts with a byte-order mark (BOM)")
    # Without a mark, only its zero bytes suggest the encoding, and an array of small numbers has those too.
    if encoding.endswith("e") and not (
        text.isascii() and text.strip() and b"\n" in head + end
    ):
        return None
    return TextFlaw(encoding, f"is in {encoding[:6].upper()}")


def clean_copy(path: str, flaw: TextFlaw, store: Store) -> str:
    """Raises UnicodeError if the file is not in the encoding that it starts in."""
    original = file_digest(path)

    def fill(folder: str) -> None:
        files.write(f"{folder}/text", plain_text(files.chunks(path), flaw.encoding))
        if file_digest(path) != original:
            raise UsageError(
                f"{files.shown(path)} changed while it was read; run the command again"
            )

    key = key_of("plain text", flaw.encoding, original)
    return f"{store.find(key) or store.make(key, fill)}/text"


Settings = dict[str, Node]

_NAMES_SHOWN = 3


class PackageReader:
    def __init__(self, root: str, store: Store) -> None:
        self.root, self.store = root, store
        self.constants: Pairs = ()
        self._notes: dict[
            str, dict[str, None]
        ] = {}  # each text, and the names that it is about

    def note(self, message: str) -> None:
        self._notes.setdefault(message, {})

    def note_about(self, name: str, predicate: str) -> None:
        """Names of which the same is said share one note, since a whole package may have been saved one way."""
        self._notes.setdefault(predicate, {})[printable(name)] = None

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(
            _sentence(list(names), text) for text, names in self._notes.items()
        )

    def name(self, path: str) -> str:
        return path.removeprefix(f"{self.root}/")

    def load(self, path: str, known: Collection[str] | None) -> Settings:
        if not os.path.isfile(path):
            return {}
        name = (
            self.name(path)
            if files.is_within(path, self.store.root)
            else files.shown(path)
        )
        data = with_constants(as_text(read_yaml(path)).encode(), self.constants)
        return self.settings(parse_yaml(data, name, self.store, lenient=True), known)

    def settings(self, node: Node | None, known: Collection[str] | None) -> Settings:
        """A null counts as absent."""
        if node is None or node.is_null:
            return {}
        given = {
            key: value for key, value in node.entries().items() if not value.is_null
        }
        for value in node.overridden():
            self.note(
                f"{value.place}: '{value.key}' is ignored, as the same key comes again below"
            )
        for key in given:
            if known is not None and key not in known:
                self.note(f"{given[key].place}: unknown key '{key}' is ignored")
        return given

    def read_constants(self, node: Node | None) -> None:
        constants: dict[str, str] = {}
        for name, value in self.settings(node, None).items():
            variants = (
                self.settings(value, None) if value.kind == MAP else {"value": value}
            )
            constants |= {
                f"{name}.{variant}": self._constant(each)
                for variant, each in variants.items()
            }
            if "value" in variants:
                constants[name] = constants[f"{name}.value"]
        self.constants = tuple(constants.items())

    def _constant(self, node: Node) -> str:
        typed, read = node.text(), str(node.value())
        # Few who write `no`, `010` or `1:30` mean False, 8 and 90.
        if read != typed and re.match(r"[A-Za-z]|[-+]?0\d|.*:", typed):
            self.note(
                f"{node.place}: YAML reads {typed} as {read}; put quotes around it to keep it as typed"
            )
        return read


def _sentence(names: list[str], text: str) -> str:
    if len(names) < 2:
        return " ".join([*names, text])
    more = (
        f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
    )
    return f"each of {', '.join(names[:_NAMES_SHOWN])}{more} {text}"


# Tells a package's own files from the strays that editors and file managers leave beside them.

# The format's list of languages has .c++, which its rule for names would forbid.
_ALLOWED = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]*(\.c\+\+)?")
# Not a.py.txt, which is a program that an editor renamed.
_FOR_PEOPLE = re.compile(
    r"(?i)(readme|license|licence|copying|notice|notes|todo|authors|changelog)"
    r"|[^.]*\.txt|.*\.(md|markdown|rst|adoc|tex|pdf|html?|png|jpe?g|svg)|thumbs\.db|desktop\.ini"
)


def is_allowed(reader: PackageReader, path: str, parts: int = 1) -> bool:
    """The format treats a file with any other name as absent. That gets a note, since it may be meant to count.

    Only the last `parts` names of the path are looked at.
    """
    if all(map(_ALLOWED.fullmatch, path.rsplit("/", parts)[1:])):
        return True
    rule = "a name in a package may hold only A-Z, a-z, 0-9, '_', '.' and '-', and not start with '-'"
    reader.note_about(reader.name(path), f"is skipped: {rule}")
    return False


def members(reader: PackageReader, folder: str) -> list[str]:
    """What a folder of programs holds, apart from documents and strays."""
    return [
        path
        for path in files.listing(folder)
        if not _holds_only_documents(path) and is_allowed(reader, path)
    ]


def _holds_only_documents(path: str) -> bool:
    return all(
        _FOR_PEOPLE.fullmatch(os.path.basename(file)) for file in files.walk(path)
    ) and os.path.exists(path)

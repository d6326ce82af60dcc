"""Reads a package's files however they were saved, and notes what is passed over."""

import os
import re
from collections.abc import Collection
from json import detect_encoding

from harness import files
from harness.errors import UsageError
from harness.formats.case_text import plain_text
from harness.formats.packages import Package
from harness.formats.settings import MAP, Node, Settings, parse_yaml, read_yaml
from harness.model.limits import check_size
from harness.model.programs import StringPairs, Strings
from harness.records import NamedTuple
from harness.store.digests import file_digest, key_of
from harness.store.store import Store
from harness.text import printable, with_constants

_NAMES_IN_A_NOTE = 3
_HEAD_BYTES = 1024
_NUL = 0
_CR = 13
_CONTROL_CHARACTER = r"[\x00-\x08\x0e-\x19\x1b-\x1f]"


class PackageReader:
    """Reads one package leniently, and collects the notes that its user will see."""

    def __init__(self, package: Package, store: Store) -> None:
        self.package = package
        self.root = package.root
        self.store = store
        self.constants: StringPairs = ()  # filled into every YAML file that is loaded
        # The text of each note, and the names that it is about.
        self._notes: dict[str, dict[str, None]] = {}

    def note(self, message: str) -> None:
        """Adds a note, unless it is there already."""
        self._notes.setdefault(message, {})

    def note_about(self, name: str, predicate: str) -> None:
        """Adds the note "NAME PREDICATE".

        Names with the same predicate share one note, since a whole package may have
        been saved in one way.
        """
        self._notes.setdefault(predicate, {})[printable(name)] = None

    @property
    def notes(self) -> Strings:
        """The notes so far, as sentences."""
        return tuple(
            _sentence(list(names), text) for text, names in self._notes.items()
        )

    def error(self, message: str) -> UsageError:
        """An error about the package as a whole, for the caller to raise."""
        return UsageError(f"{files.display_path(self.package.path)}: {message}")

    def name(self, path: str) -> str:
        """A file's path within the package."""
        return path.removeprefix(f"{self.root}/")

    def has(self, name: str) -> bool:
        """Whether the package has this file."""
        return os.path.isfile(f"{self.root}/{name}")

    def test_file(self, name: str, place: str = "") -> str:
        """The path of an input or an answer, or of its copy as clean text.

        `place` is the line that names the file, if any does.
        """
        path = os.path.normpath(f"{self.root}/{name}")
        if not os.path.isfile(path):
            if place:
                raise UsageError(f"{place}: no such file '{name}'")
            raise self.error(f"{name} is missing")
        check_size(os.path.getsize(path), name)
        flaw = flaw_of(path)
        if flaw is None:
            return path
        try:
            copy = clean_copy(path, flaw, self.store)
        except UnicodeError:
            return path
        self.note_about(name, f"{flaw.cause}, so a converted copy is used")
        return copy

    def private_paths(self, public: Collection[str]) -> Strings:
        """What solutions may not read: the package, and its folders but for these."""
        folders = [
            path
            for path in files.listing(self.root)
            if os.path.isdir(path) and os.path.basename(path) not in public
        ]
        return (self.package.path, *folders)

    def load(self, path: str, known: Collection[str] | None = None) -> Settings:
        """Reads a YAML file as `settings` does. A missing file is an empty one."""
        if not os.path.isfile(path):
            return Settings()
        if files.is_within(path, self.store.root):
            shown = self.name(path)  # the user does not know where a zip is unpacked
        else:
            shown = files.display_path(path)
        data = with_constants(as_text(read_yaml(path)).encode(), self.constants)
        return self.settings(parse_yaml(data, shown, self.store, lenient=True), known)

    def settings(
        self, node: Node | None, known: Collection[str] | None = None
    ) -> Settings:
        """A mapping's entries, less null ones. A key outside `known` gets a note."""
        if node is None or node.is_null:
            return Settings()
        settings = Settings(
            (key, value) for key, value in node.entries().items() if not value.is_null
        )
        for value in node.overridden():
            self.note(
                f"{value.place}: '{value.key}' is ignored, "
                "as the same key comes again below"
            )
        for key, value in settings.items():
            if known is not None and key not in known:
                self.note(f"{value.place}: unknown key '{key}' is ignored")
        return settings

    def read_constants(self, node: Node | None) -> None:
        """Reads the values for `{{name}}` and `{{name.variant}}` in later files."""
        constants: dict[str, str] = {}
        for name, value in self.settings(node).items():
            variants = self.settings(value) if value.kind == MAP else {"value": value}
            for variant, variant_value in variants.items():
                constants[f"{name}.{variant}"] = self._constant(variant_value)
            if "value" in variants:
                constants[name] = constants[f"{name}.value"]
        self.constants = tuple(constants.items())

    def _constant(self, node: Node) -> str:
        typed = node.text()
        read = str(node.value())
        # Few who write `no`, `010` or `1:30` mean False, 8 and 90.
        if read != typed and re.match(r"[A-Za-z]|[-+]?0\d|.*:", typed):
            self.note(
                f"{node.place}: YAML reads {typed} as {read}; "
                "put quotes around it to keep it as typed"
            )
        return read


def _sentence(names: list[str], predicate: str) -> str:
    if len(names) < 2:
        return " ".join([*names, predicate])
    listed = ", ".join(names[:_NAMES_IN_A_NOTE])
    if len(names) > _NAMES_IN_A_NOTE:
        listed += f" and {len(names) - _NAMES_IN_A_NOTE:,} more"
    return f"each of {listed} {predicate}"


class TextFlaw(NamedTuple):
    """How a text file differs from UTF-8 with LF line ends."""

    encoding: str
    cause: str  # completes a sentence that starts with the file's name


def as_text(data: bytes) -> str:
    """Decodes a file in any of Unicode's encodings."""
    return data.decode(detect_encoding(data), "replace")


def flaw_of(path: str) -> TextFlaw | None:
    """Finds how a file differs from clean text. Binary data has no flaw.

    Only the file's two ends are read, as every case pays for this in every run.
    """
    head, end = _read_ends(path)
    if head.isascii() and _NUL not in head and _CR not in head and _CR not in end:
        return None  # as nearly all are
    encoding = detect_encoding(head)
    if encoding == "utf-8" and b"\r\n" not in head and b"\r" not in end:
        return None
    text = head.decode(encoding, "replace")
    if re.search(_CONTROL_CHARACTER, text):
        return None
    if encoding == "utf-8":
        return TextFlaw(encoding, "has Windows or old Mac line ends (CR)")
    if encoding == "utf-8-sig":
        return TextFlaw(encoding, "starts with a byte-order mark (BOM)")
    # Without a mark, only zero bytes suggest the encoding, and an array of small
    # numbers has those too.
    lacks_mark = encoding.endswith(("-le", "-be"))
    looks_like_lines = text.isascii() and text.strip() and b"\n" in head + end
    if lacks_mark and not looks_like_lines:
        return None
    return TextFlaw(encoding, f"is in {encoding[:6].upper()}")


def clean_copy(path: str, flaw: TextFlaw, store: Store) -> str:
    """Returns the path of a copy in the store, in UTF-8 with LF line ends.

    Raises UnicodeError if the file is not in the encoding that it starts in.
    """
    original = file_digest(path)

    def fill(folder: str) -> None:
        files.write(f"{folder}/text", plain_text(files.chunks(path), flaw.encoding))
        if file_digest(path) != original:
            raise changed_while_read(path)

    key = key_of("plain text", flaw.encoding, original)
    entry = store.find(key) or store.make(key, fill)
    return f"{entry}/text"


def changed_while_read(path: str) -> UsageError:
    """The error for a file that was saved while it was being copied."""
    return UsageError(
        f"{files.display_path(path)} changed while it was read; run the command again"
    )


def _read_ends(path: str) -> tuple[bytes, bytes]:
    """A file's first bytes, and its last two."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        head = os.read(descriptor, _HEAD_BYTES)
        if len(head) < _HEAD_BYTES:
            return head, head[-2:]
        return head, os.pread(descriptor, 2, os.fstat(descriptor).st_size - 2)
    finally:
        os.close(descriptor)

"""A task's folder: its files, its limits, and the notes on what is passed over."""

import os
import re
from collections.abc import Iterator

from harness import files
from harness.errors import UsageError
from harness.formats.kattis.reader import Reader
from harness.formats.kattis.text import as_text, clean_copy, flaw_of
from harness.formats.packages import Package
from harness.formats.yaml.load import read_yaml
from harness.formats.yaml.node import Node
from harness.model.limits import Limits, check_size
from harness.model.programs import Words
from harness.store.store import Store

_PUBLIC = ("public", "attachments", "att")
_GENEROUS = Limits(time_s=60, memory_mb=2048, output_mb=256, jury_time_s=60)


class Task(Reader):
    def __init__(self, package: Package, store: Store) -> None:
        super().__init__(package.root, store)
        self.package = package

    def has(self, name: str) -> bool:
        return os.path.isfile(f"{self.root}/{name}")

    def shown(self, name: str) -> str:
        """A file of a zip has no path that the user knows."""
        return name if self.root != self.package.path else files.shown(os.path.normpath(f"{self.root}/{name}"))

    def error(self, message: str) -> UsageError:
        return UsageError(f"{files.shown(self.package.path)}: {message}")

    def text(self, name: str) -> str:
        """With LF line ends. A missing file is empty."""
        return re.sub(r"\r\n?", "\n", as_text(read_yaml(f"{self.root}/{name}"))) if self.has(name) else ""

    def lines(self, name: str) -> Iterator[tuple[str, str]]:
        return numbered_lines(self.text(name), self.shown(name))

    def test_file(self, name: str, place: str = "") -> str:
        """The path of an input or an answer, or of a copy in plain UTF-8 with LF line ends."""
        path = os.path.normpath(f"{self.root}/{name}")
        if not os.path.isfile(path):
            raise UsageError(f"{place}: no such file '{name}'") if place else self.error(f"{name} is missing")
        check_size(os.path.getsize(path), name)
        if (flaw := flaw_of(path)) is None:
            return path
        try:
            copy = clean_copy(path, flaw, self.store)
        except UnicodeError:
            return path
        self.note_about(name, f"{flaw.cause}, so a converted copy is used")
        return copy

    def statement(self, *folders: str) -> str:
        """The main or the English one, and a text before a PDF."""
        paths = (path for folder in folders for path in files.listing(f"{self.root}/{folder}"))
        found = [path for path in paths if path.endswith((".md", ".tex", ".pdf"))]
        usual = r"/(index|statement|testo|english|en|en_\w+)\.\w+$"
        return min(found, key=lambda path: (not re.search(usual, path), path.endswith(".pdf")), default="")

    @property
    def private(self) -> Words:
        folders = (path for path in files.listing(self.root) if os.path.isdir(path))
        return (self.package.path, *(path for path in folders if os.path.basename(path) not in _PUBLIC))

    def limits(self, time: Node | None, memory: Node | None, runs_programs: bool, per_mb: int = 1) -> Limits:
        """CMS takes a limit that is not stated for none at all."""
        if runs_programs and not time:
            self.note(f"no time limit is stated, so it is {_GENEROUS.time_s} s")
        if runs_programs and not memory:
            self.note(f"no memory limit is stated, so it is {_GENEROUS.memory_mb} MB")
        return _GENEROUS._replace(
            time_s=time.number(0.001, 86400) if time else _GENEROUS.time_s,
            memory_mb=memory.integer(per_mb, per_mb << 20) // per_mb if memory else _GENEROUS.memory_mb,
        )


def numbered_lines(text: str, name: str) -> Iterator[tuple[str, str]]:
    """The place and the text of each line that is not blank."""
    for number, line in enumerate(text.split("\n"), 1):
        if "\0" in line:
            raise UsageError(f"{name}:{number}: a line cannot hold a NUL character")
        if line.strip():
            yield f"{name}:{number}", line.strip()


def file_name(node: Node) -> str:
    """A setting that names a file in a solution's folder, or is empty."""
    name = node.text().strip() and node.name()
    if "/" in name or name in (".", ".."):
        raise node.error(f"expected a name without a folder, found '{name}'")
    return name

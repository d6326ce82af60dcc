"""Typed access to a YAML file, with errors that name the file, the line and the key."""

import os
import shlex
from collections.abc import Collection
from typing import Any, NamedTuple

from harness import files
from harness.errors import UsageError, suggest
from harness.formats.yaml.raw import LIST, MAP, NULL, TEXT, VALUE, Raw
from harness.rules.compare import to_float
from harness.text import clip, is_one_line


class Node(NamedTuple):
    """A value, with the file and the key under which it stands."""

    raw: Raw
    file: str
    key: str = ""
    lenient: bool = False  # it is a package's, and is read as other tools read it

    @classmethod
    def of_option(cls, option: str, text: str) -> "Node":
        """A command-line value, to be read as the same value in a file would be."""
        return cls((TEXT, text, -1, 0, (0, 0), ""), option)

    @property
    def kind(self) -> str:
        return self.raw[0]

    @property
    def is_null(self) -> bool:
        if self.lenient:
            return self.kind == NULL or (self.kind == VALUE and self.raw[1][1] is None)
        return self.kind == NULL or (self.kind == TEXT and not self.raw[5] and self.raw[1] in ("~", "null"))

    @property
    def place(self) -> str:
        return f"{self.file}:{self.raw[2] + 1}" if self.raw[2] >= 0 else self.file

    def error(self, message: str) -> UsageError:
        return UsageError(f"{self.place}: {self.key}: {message}" if self.key else f"{self.place}: {message}")

    def _expect(self, kind: str) -> Any:
        if self.kind != kind:
            hint = "; put quotes around it" if kind == TEXT and self.raw[5] == "flow" else ""
            hint = "; start each item with '- '" if kind == LIST else hint
            raise self.error(f"expected {kind}, found {self.kind}{hint}")
        return self.raw[1]

    def text(self) -> str:
        """As it was typed."""
        if self.kind == VALUE:
            return str(self.raw[1][0])
        return "" if self.kind == NULL else str(self._expect(TEXT))

    def value(self) -> object:
        """In a package, `1_000` is a number and `yes` is true. Anything else is its text."""
        return self.raw[1][1] if self.kind == VALUE else self.text()

    def _word(self) -> str:
        return str(value) if type(value := self.value()) in (int, float) else self.text()

    def _inner(self, raw: Raw, key: str) -> "Node":
        return Node(raw=raw, file=self.file, key=key, lenient=self.lenient)

    def name(self) -> str:
        text = self.text().strip()
        if not text or not is_one_line(text):
            raise self.error("expected a name on one line")
        return text

    def choice(self, choices: Collection[str]) -> str:
        if (text := self.text()) not in choices:
            raise self.error(f"unknown value '{clip(text, 40)}'; {suggest(text, choices)}")
        return text

    def number(self, lowest: float = -1e18, highest: float = 1e18) -> float:
        value = to_float(self._word().strip().encode())
        if value is None:
            raise self.error(f"expected a plain number, found '{clip(self.text(), 40)}'")
        if not lowest <= value <= highest:
            bound = f"at least {lowest:,}" if value < lowest else f"at most {highest:,}"
            raise self.error(f"must be {bound}, not {self.text()}")
        return value

    def integer(self, lowest: float = 0, highest: float = 1e15) -> int:
        if not (value := self.number(lowest, highest)).is_integer():
            raise self.error(f"expected a whole number, found '{self.text()}'")
        return int(value)

    def boolean(self) -> bool:
        if (text := self.text().lower()) not in ("true", "yes", "on", "false", "no", "off"):
            raise self.error(f"expected true or false, found '{clip(text, 40)}'")
        return text in ("true", "yes", "on")

    def words(self) -> tuple[str, ...]:
        """A list of words, or one line that is split as a shell would."""
        if self.kind == LIST:
            words = tuple(item._word() for item in self.items())
        else:
            try:
                text = self._word()
                words = tuple(shlex.split(text) if any(mark in text for mark in "'\"\\") else text.split())
            except ValueError as error:
                raise self.error(f"{str(error).lower()}; check the quotes") from None
        if any("\0" in word for word in words):
            raise self.error("an argument cannot hold a NUL character")
        return words

    def path(self, folder: str) -> str:
        text = self.name()
        for spelling in (text, text.replace("\\", "/")):
            path = os.path.normpath(os.path.join(folder, os.path.expanduser(spelling)))
            if os.path.exists(path):
                return path
        near = [os.path.relpath(other, folder) for other in files.listing(os.path.dirname(path))]
        hint = suggest(text, near) if near else f"paths start from {files.shown(folder)}"
        raise self.error(f"no such file '{text}'; {hint}")

    def items(self) -> list["Node"]:
        return [] if self.kind == NULL else [self._inner(raw, self.key) for raw in self._expect(LIST)]

    def entries(self, known: Collection[str] | None = None, required: Collection[str] = ()) -> dict[str, "Node"]:
        members = [] if self.kind == NULL else self._expect(MAP)
        found: dict[str, Node] = {}
        merged: dict[str, Node] = {}
        lines: dict[str, int] = {}
        for raw_key, raw_value in zip(members[::2], members[1::2], strict=True):
            at_key = Node(raw_key, self.file)
            key = at_key.text()
            value = self._inner(raw_value, key)
            if key == "<<":
                for base in value.items() if value.kind == LIST else [value]:
                    merged = base.entries(known) | merged
                continue
            if key in found and not self.lenient:
                raise at_key.error(f"duplicate key '{key}', first on line {lines[key]}; remove one of them")
            if known is not None and key not in known:
                raise at_key.error(f"unknown key '{clip(key, 40)}'; {suggest(key, known)}")
            found[key], lines[key] = value, raw_key[2] + 1
        found = merged | found
        for key in required:
            if key not in found:
                raise self.error(f"missing key '{key}'; add '{key}: ...'")
        return found

    def overridden(self) -> list["Node"]:
        """The values of a mapping that a later one with the same key replaces."""
        members = self._expect(MAP)
        keys = [self._inner(raw, "").text() for raw in members[::2]]
        last = {key: place for place, key in enumerate(keys)}
        return [
            self._inner(members[2 * place + 1], key)
            for place, key in enumerate(keys)
            if last[key] > place and key != "<<"
        ]


def check_format(entries: dict[str, Node], newest: int = 1) -> None:
    if "format" in entries and entries["format"].integer(1) > newest:
        raise entries["format"].error(f"this judge reads formats up to {newest}; upgrade it")

"""Reads a package's YAML files leniently, and keeps a note of whatever it passes over."""

import os
import re
from collections.abc import Collection

from harness import files
from harness.formats.kattis.text import as_text
from harness.formats.yaml.load import parse_yaml, read_yaml
from harness.formats.yaml.node import Node
from harness.formats.yaml.raw import MAP
from harness.model.programs import Pairs
from harness.store.store import Store
from harness.text import printable, with_constants

Settings = dict[str, Node]

_NAMES_SHOWN = 3


class Reader:
    def __init__(self, root: str, store: Store) -> None:
        self.root, self.store = root, store
        self.constants: Pairs = ()
        self._notes: dict[str, dict[str, None]] = {}  # each text, and the names that it is about

    def note(self, message: str) -> None:
        self._notes.setdefault(message, {})

    def note_about(self, name: str, predicate: str) -> None:
        """Names of which the same is said share one note, since a whole package may have been saved one way."""
        self._notes.setdefault(predicate, {})[printable(name)] = None

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(_sentence(list(names), text) for text, names in self._notes.items())

    def name(self, path: str) -> str:
        return path.removeprefix(f"{self.root}/")

    def load(self, path: str, known: Collection[str] | None) -> Settings:
        if not os.path.isfile(path):
            return {}
        name = self.name(path) if files.is_within(path, self.store.root) else files.shown(path)
        data = with_constants(as_text(read_yaml(path)).encode(), self.constants)
        return self.settings(parse_yaml(data, name, self.store, lenient=True), known)

    def settings(self, node: Node | None, known: Collection[str] | None) -> Settings:
        """A null counts as absent."""
        if node is None or node.is_null:
            return {}
        given = {key: value for key, value in node.entries().items() if not value.is_null}
        for value in node.overridden():
            self.note(f"{value.place}: '{value.key}' is ignored, as the same key comes again below")
        for key in given:
            if known is not None and key not in known:
                self.note(f"{given[key].place}: unknown key '{key}' is ignored")
        return given

    def read_constants(self, node: Node | None) -> None:
        constants: dict[str, str] = {}
        for name, value in self.settings(node, None).items():
            variants = self.settings(value, None) if value.kind == MAP else {"value": value}
            constants |= {f"{name}.{variant}": self._constant(each) for variant, each in variants.items()}
            if "value" in variants:
                constants[name] = constants[f"{name}.value"]
        self.constants = tuple(constants.items())

    def _constant(self, node: Node) -> str:
        typed, read = node.text(), str(node.value())
        # Few who write `no`, `010` or `1:30` mean False, 8 and 90.
        if read != typed and re.match(r"[A-Za-z]|[-+]?0\d|.*:", typed):
            self.note(f"{node.place}: YAML reads {typed} as {read}; put quotes around it to keep it as typed")
        return read


def _sentence(names: list[str], text: str) -> str:
    if len(names) < 2:
        return " ".join([*names, text])
    more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
    return f"each of {', '.join(names[:_NAMES_SHOWN])}{more} {text}"

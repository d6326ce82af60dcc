"""Reads a package's YAML files leniently, and keeps a note of whatever it passes over."""

import os
from collections.abc import Collection

from harness import files
from harness.formats.yaml.load import parse_yaml, read_yaml
from harness.formats.yaml.node import Node
from harness.formats.yaml.raw import MAP
from harness.model.programs import Pairs
from harness.store.store import Store
from harness.text import with_constants

Settings = dict[str, Node]


class Reader:
    def __init__(self, root: str, store: Store) -> None:
        self.root = root
        self.constants: Pairs = ()
        self.notes: list[str] = []
        self._store = store

    def note(self, message: str) -> None:
        if message not in self.notes:
            self.notes.append(message)

    def name(self, path: str) -> str:
        return os.path.relpath(path, self.root)

    def load(self, path: str, known: Collection[str] | None) -> Settings:
        if not os.path.isfile(path):
            return {}
        name = self.name(path) if files.is_within(path, self._store.root) else files.shown(path)
        data = with_constants(read_yaml(path), self.constants)
        return self.settings(parse_yaml(data, name, self._store, lenient=True), known)

    def settings(self, node: Node | None, known: Collection[str] | None) -> Settings:
        """A null counts as absent."""
        if node is None or node.is_null:
            return {}
        given = {key: value for key, value in node.entries().items() if not value.is_null}
        for key in given:
            if known is not None and key not in known:
                self.note(f"{given[key].place}: unknown key '{key}' is ignored")
        return given

    def read_constants(self, node: Node | None) -> None:
        constants: dict[str, str] = {}
        for name, value in self.settings(node, None).items():
            variants = self.settings(value, None) if value.kind == MAP else {"value": value}
            constants |= {f"{name}.{variant}": text.text() for variant, text in variants.items()}
            if "value" in variants:
                constants[name] = variants["value"].text()
        self.constants = tuple(constants.items())

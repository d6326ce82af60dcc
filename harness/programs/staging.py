"""Copies a program into its build folder, for when it cannot be built where it lies."""

import os
import re
from typing import NamedTuple

from harness import files
from harness.model.programs import Pairs, Words

_CONSTANT = rb"\{\{([a-zA-Z_][\w.]*)\}\}"


class Staging(NamedTuple):
    copies: Pairs  # name in the copy, and the original
    constants: Pairs = ()
    literal: Words = ()  # originals that get no constants

    def write(self, folder: str) -> None:
        for name, original in self.copies:
            target = f"{folder}/{name}"
            os.makedirs(os.path.dirname(target), exist_ok=True)
            data = substitute(files.read(original), () if original in self.literal else self.constants)
            files.write(target, data)
            # Zips and Windows checkouts lose the executable bit.
            if os.access(original, os.X_OK) or data.startswith(b"#!") or name in ("build", "run"):
                os.chmod(target, 0o755)


def substitute(data: bytes, constants: Pairs) -> bytes:
    if not constants:
        return data
    values = {name.encode(): value.encode() for name, value in constants}
    return re.sub(_CONSTANT, lambda match: values.get(match[1], match[0]), data)


def contents(path: str) -> dict[str, str]:
    """The files of a program, by their names within it."""
    root = path if os.path.isdir(path) else os.path.dirname(path)
    return {os.path.relpath(file, root): file for file in files.walk(path)}


def included(folder: str, language: str) -> dict[str, str]:
    for name in (language, "default") if folder else ():
        if os.path.isdir(f"{folder}/{name}"):
            return contents(f"{folder}/{name}")
    return {}

"""Copies a program into its build folder, for when it cannot be built where it lies."""

import os
from typing import NamedTuple

from harness import files
from harness.model.programs import Pairs, Words
from harness.text import with_constants


class Staging(NamedTuple):
    copies: Pairs  # name in the copy, and the original
    constants: Pairs = ()
    literal: Words = ()  # originals that get no constants

    def write(self, folder: str) -> None:
        for name, original in self.copies:
            target = f"{folder}/{name}"
            os.makedirs(os.path.dirname(target), exist_ok=True)
            data = with_constants(files.read(original), () if original in self.literal else self.constants)
            files.write(target, data)
            # Zips and Windows checkouts lose the executable bit.
            if os.access(original, os.X_OK) or data.startswith(b"#!") or name in ("build", "run"):
                os.chmod(target, 0o755)


def contents(path: str) -> dict[str, str]:
    """The files of a program, by their names within it."""
    root = path if os.path.isdir(path) else os.path.dirname(path)
    return {os.path.relpath(file, root): file for file in files.walk(path)}


def included(folder: str, language: str) -> dict[str, str]:
    for name in (language, "default") if folder else ():
        if os.path.isdir(f"{folder}/{name}"):
            return contents(f"{folder}/{name}")
    return {}

"""How an adapter finds the jury's own programs, and reads the arguments that the package gives it."""

import json
import os
import subprocess
import sys
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

HERE = "{here}"  # stands for the adapter's folder
INPUT = "{input}"  # stands for the path of the input, among a validator's arguments
SETTINGS = "adapter.json"
_EMPTY = "\0"


class ShippedCall(NamedTuple):
    """One of the jury's programs."""

    name: str
    argv: Sequence[str]
    convention: str
    args: Sequence[str]
    full_points: (
        float | None
    )  # None if what a testlib program reports is the score in points
    sources: str  # the folder of its files, within the adapter's

    def start(self, args: Sequence[str], **options: Any) -> "subprocess.Popen[bytes]":
        """SIGPIPE stays ignored, so that a solution that leaves early cannot kill the program."""
        command, *words = (word.replace(HERE, own_folder()) for word in self.argv)
        command = (
            sys.executable if command == "python3" else command
        )  # the one on PATH may be a slow shim
        return subprocess.Popen(
            [command, *words, *args], restore_signals=False, **options
        )


def own_folder() -> str:
    return os.path.dirname(os.path.abspath(sys.argv[0]))


def read_settings() -> Any:
    with open(f"{own_folder()}/{SETTINGS}", encoding="utf-8") as file:
        return json.load(file)


def spelled(args: Iterable[str]) -> tuple[str, ...]:
    """Judges split arguments at white space, and `@` starts a word for the adapter, so both are escaped."""
    return tuple(quote(arg or _EMPTY, safe="=,:/+") for arg in args)


def option(name: str, value: object = "") -> str:
    return f"@{name}={quote(str(value))}".removesuffix("=")


def parsed(words: Iterable[str]) -> tuple[dict[str, str], tuple[str, ...]]:
    """The adapter's options, and the arguments for the jury's programs."""
    options, args = {}, []
    for word in words:
        if word.startswith("@"):
            name, _, value = word[1:].partition("=")
            options[name] = unquote(value)
        else:
            args.append(unquote(word).strip(_EMPTY))
    return options, tuple(args)

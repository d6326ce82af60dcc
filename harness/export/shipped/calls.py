"""How an adapter finds the jury's programs, and reads the package's arguments.

The export encodes the arguments with this module, and the adapter decodes them.
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

HERE = "{here}"  # stands for the adapter's folder
INPUT = "{input}"  # stands for the path of the input, among a validator's arguments
SETTINGS = "adapter.json"
_EMPTY_ARG = "\0"


class ShippedCall(NamedTuple):
    """One of the jury's programs, as adapter.json describes it."""

    name: str
    argv: Sequence[str]
    convention: str
    args: Sequence[str]
    # None if what a testlib program reports is the score in points.
    full_points: float | None
    sources: str  # the folder of its files, within the adapter's

    def start(self, args: Sequence[str], **options: Any) -> "subprocess.Popen[bytes]":
        """Starts the program. `options` are those of subprocess.Popen."""
        argv = [word.replace(HERE, adapter_folder()) for word in self.argv]
        if argv[0] == "python3":
            argv[0] = sys.executable  # the one on PATH may be a slow shim
        # SIGPIPE stays ignored, so that a solution that exits early cannot kill it.
        return subprocess.Popen([*argv, *args], restore_signals=False, **options)


def adapter_folder() -> str:
    """Returns the folder of the running adapter."""
    return os.path.dirname(os.path.abspath(sys.argv[0]))


def read_settings() -> Any:
    """Returns the content of the running adapter's adapter.json."""
    with open(f"{adapter_folder()}/{SETTINGS}", encoding="utf-8") as file:
        return json.load(file)


def need_no_encoding(args: Iterable[str]) -> bool:
    """Tells whether the arguments survive being joined with spaces and split again."""
    return all(re.fullmatch(r"[^\s'\"\\]+", arg) for arg in args)


def encode_args(args: Iterable[str]) -> tuple[str, ...]:
    """Escapes white space, at which judges split, and `@`, which starts an option."""
    return tuple(quote(arg or _EMPTY_ARG, safe="=,:/+") for arg in args)


def encode_option(name: str, value: object = "") -> str:
    """Returns an option for the adapter itself: `@name` or `@name=value`."""
    return f"@{name}={quote(str(value))}".removesuffix("=")


def decode_words(words: Iterable[str]) -> tuple[dict[str, str], tuple[str, ...]]:
    """Returns the adapter's options, and the arguments for the jury's programs."""
    options = {}
    args = []
    for word in words:
        if word.startswith("@"):
            name, _, value = word[1:].partition("=")
            options[name] = unquote(value)
        else:
            args.append(unquote(word).strip(_EMPTY_ARG))
    return options, tuple(args)

"""Reads a program and its arguments from one option, such as --interactor 'tool.py 0'."""

import os
import re
import shlex
import shutil
from typing import NamedTuple

from harness.errors import UsageError
from harness.model.programs import Source, Words

_FILLED_IN = r"\{(input|output|answer|seed)\}|^\d+\.\.\d+$"


class Call(NamedTuple):
    """A program, and the arguments that the user gave it."""

    source: Source
    args: Words = ()


def read_call(option: str, text: str) -> Call:
    """The program is a file, or a command that runs one: `python3 gen.py 5` has the argument 5."""
    try:
        first, *rest = [text] if os.path.exists(text) else shlex.split(text) or [""]
    except ValueError as error:
        raise UsageError(f"{option} {text}: {str(error).lower()}") from None
    first = os.path.expanduser(first)
    if os.path.exists(first):
        return Call(Source(os.path.abspath(first)), tuple(rest))
    if not shutil.which(first):
        raise UsageError(f"{option} {first}: no such file or command")
    script = next((place for place, word in enumerate(rest) if os.path.isfile(word)), None)
    if script is None:
        split = next((place for place, word in enumerate(rest) if re.search(_FILLED_IN, word)), len(rest))
        return Call(Source("", command=(first, *rest[:split])), tuple(rest[split:]))
    command = (first, *rest[:script], os.path.abspath(rest[script]))
    return Call(Source(command[-1], command=command), tuple(rest[script + 1 :]))

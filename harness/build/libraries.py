"""The folders outside a Python program in which it looks for modules."""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from harness.build import scan
from harness.model.programs import Words


class Library(NamedTuple):
    folder: str  # a real path
    is_lost: bool = False  # its name depends on the working or the home folder, and a run has its own of both


def named_by(text: str, home: str) -> list[Library]:
    """PYTHONPATH, and what the text adds to `sys.path`. `home` is the program's folder."""
    found = [Library(folder) for folder in _python_path()]
    for line in re.findall(r"(?m)^.*\bsys\.path\b.*", text) if "sys.path" in text else ():
        names = [name for name in scan.literals(line) if not re.search(r"[(),]", name)]
        name = os.path.join("", *names)
        if "__file__" in line:
            found.append(Library(f"{home}/{'../' * _levels_up(line)}{name}"))
        elif name.startswith("~") or re.search(r"\.home\(\)|HOME", line):
            rest = name.removeprefix("HOME").removeprefix("~")
            found.append(Library(os.path.expanduser(f"~/{rest}"), is_lost=True))
        elif name.startswith("/"):
            found.append(Library(name))
        elif name:
            found += [Library(f"{base}/{name}", is_lost=True) for base in (home, os.getcwd())]
    return [each._replace(folder=os.path.realpath(each.folder)) for each in found if os.path.isdir(each.folder)]


def _levels_up(line: str) -> int:
    if parents := re.search(r"\.parents\[(\d)\]", line):
        return int(parents[1])
    return max(0, len(re.findall(r"dirname\(|\.parent\b", line)) - 1)


def _python_path() -> list[str]:
    return [os.path.abspath(folder) for folder in os.environ.get("PYTHONPATH", "").split(":") if folder]


def search_path(used: Iterable[Library]) -> Words:
    """The setting, if one is needed, with which a run finds the libraries that it could not by itself."""
    lost = [library.folder for library in used if library.is_lost]
    return (f"PYTHONPATH={':'.join((*_python_path(), *lost))}",) if lost else ()

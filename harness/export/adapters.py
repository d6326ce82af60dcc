"""Builds an adapter: a program of the package that runs some of the jury's own.

An adapter is a script from `shipped/`, with the judge's modules that it imports, so it
rules by the very code that the judge does. BAPCtools refuses folders within a program,
so its files lie side by side, and its build script lays them out under `built`.
"""

import json
import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping

from harness import files
from harness.build import scan
from harness.build.snapshot import KIT
from harness.export.entries import CopyOf, Entry, is_runnable, safe_name, zipped
from harness.export.programs import SHIPPED, PackedProgram
from harness.export.shipped import calls
from harness.model.programs import placeholder
from harness.model.task_types import JuryProgram

_FOLDER_ABOVE_HARNESS = os.path.dirname(os.path.dirname(KIT))
_SIZES = {"memory_mb": "2048", "stack_mb": "256", "stack_kb": "7000"}
_TYPE_CHECKING_BLOCK = r"(?m)^if TYPE_CHECKING:\n(?: .*\n)+"
# A judge may run a link to the script, and the built files then lie beside the link.
_LIBRARY_FINDER = b'''\
"""Stands for the modules of harness.zip, which the build script unpacks."""

import os
import sys

# Those modules need these. A judge that forks its Python finds them here, and loads
# them once for all cases.
import json
import subprocess
import typing
import urllib.parse

_built = os.path.dirname(os.path.abspath(sys.argv[0])) + "/built"
if sys.version_info < (3, 11):  # the build script has found a newer one
    with open(_built + "/python") as _file:
        _python = _file.read()
    os.execv(_python, [_python, *sys.argv])
__path__ = [_built + "/harness"]
'''


class AdapterProgram:
    """An adapter script, and the jury's programs that it runs."""

    def __init__(self, script_name: str) -> None:
        self._script = f"{SHIPPED}/{script_name}"
        self._programs: list[PackedProgram] = []

    def add(self, program: JuryProgram, packed: PackedProgram) -> dict[str, object]:
        """Adds a jury program, and returns the settings by which it is called."""
        self._programs.append(packed)
        folder = _build_folder(len(self._programs))
        args = [
            calls.INPUT if arg == placeholder("input") else arg for arg in program.args
        ]
        full_points = None if program.absolute_points else program.full_points
        call = calls.ShippedCall(
            name=packed.name,
            argv=[_fill_slots(word, folder) for word in packed.run],
            convention=program.convention,
            args=args,
            full_points=full_points,
            sources=f"{folder}/src",
        )
        return call._asdict()

    def entries(self, settings: Mapping[str, object]) -> Iterator[Entry]:
        """Yields the adapter's files. Its script reads `settings` when it starts."""
        yield Entry("run", CopyOf(self._script))
        yield Entry(calls.SETTINGS, json.dumps(settings, indent=2).encode() + b"\n")
        yield Entry("harness.py", _LIBRARY_FINDER)
        modules = sorted(_modules_imported_by(self._script).items())
        yield Entry("harness.zip", zipped([Entry(*module) for module in modules]))

        build_script = files.read(f"{SHIPPED}/build.sh")
        for number, packed in enumerate(self._programs, 1):
            flat_names = _flat_names(number, packed.files)
            for name, data in packed.files.items():
                yield Entry(flat_names[name], data)
            for command in _build_commands(_build_folder(number), packed, flat_names):
                build_script += f"{command}\n".encode()
        yield Entry("build", build_script)


def _build_folder(number: int) -> str:
    return f"built/{number}"


def _flat_names(number: int, paths: Iterable[str]) -> dict[str, str]:
    """Returns a distinct name without folders for each of a program's files.

    The number keeps the programs apart, and the adapter from importing their modules.
    """
    flat_names = {}
    taken = set()
    for path in paths:
        name = safe_name(path)
        while name in taken:
            name = f"_{name}"
        taken.add(name)
        flat_names[path] = f"{number}-{name}"
    return flat_names


def _fill_slots(word: str, folder: str) -> str:
    """Fills in the values that the judge would give when it builds or runs."""
    entry = f"{calls.HERE}/{folder}"
    values = {
        "entry": entry,
        "cache": f"{entry}/out",
        "scratch": f"{entry}/out",
        **_SIZES,
    }
    return re.sub(placeholder(r"(\w+)"), lambda match: values[match[1]], word)


def _build_commands(
    folder: str, packed: PackedProgram, flat_names: Mapping[str, str]
) -> Iterator[str]:
    """Yields the shell commands that lay out a program's files and compile them."""
    targets = {name: f"{folder}/src/{name}" for name in packed.files}
    folders = {f"{folder}/src", f"{folder}/out"}
    folders.update(os.path.dirname(target) for target in targets.values())
    yield shlex.join(["mkdir", "-p", *sorted(folders)])
    for name, data in packed.files.items():
        yield shlex.join(["cp", flat_names[name], targets[name]])
        if is_runnable(targets[name], data):
            yield shlex.join(["chmod", "+x", targets[name]])
    if packed.build:
        words = packed.build
        if packed.build_env:
            words = ("env", *packed.build_env, *words)
        command = " ".join(_shell_word(word, folder) for word in words)
        yield f"(cd {_shell_word(packed.build_folder, folder)} && {command})"


def _shell_word(word: str, folder: str) -> str:
    """Quotes a word for build.sh, in which $here is the adapter's folder."""
    quoted = shlex.quote(_fill_slots(word, folder))
    return quoted.replace(calls.HERE, "'\"$here\"'").removeprefix("''")


def _modules_imported_by(script: str) -> dict[str, bytes]:
    """Returns the judge's modules that a script imports, directly or not, by path."""
    modules: dict[str, bytes] = {}
    unscanned = [files.read(script)]
    while unscanned:
        for stem in _harness_imports(unscanned.pop().decode()):
            path = f"{_FOLDER_ABOVE_HARNESS}/{stem}"
            if os.path.isdir(path):
                modules[f"{stem}/__init__.py"] = b""
            elif os.path.isfile(f"{path}.py") and f"{stem}.py" not in modules:
                text = files.read(f"{path}.py")
                modules[f"{stem}.py"] = text
                unscanned.append(text)
    return modules


def _harness_imports(text: str) -> Iterator[str]:
    """Yields harness, harness/model and harness/model/facts for the last of those."""
    for _, names in scan.python_modules(re.sub(_TYPE_CHECKING_BLOCK, "", text)):
        if names[0] == "harness":
            for depth in range(1, len(names) + 1):
                yield "/".join(names[:depth])

"""Packs one of the jury's programs, to be run as it is or behind an adapter.

A program of a package has no folders within it, since BAPCtools refuses those.
"""

import io
import json
import os
import re
import shlex
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple
from zipfile import ZipFile, ZipInfo

from harness import files
from harness.build import scan
from harness.build.plan import make_plan
from harness.build.read_policy import ReadPolicy
from harness.build.recipe import ENTRY, SOURCES
from harness.build.snapshot import KIT, contents, with_helpers
from harness.export.entries import Entry, NotExportable, is_runnable, safe
from harness.export.shipped import calls
from harness.judging.session import Session
from harness.model.programs import Source, Words, slot
from harness.model.task_types import JuryProgram

SHIPPED = os.path.dirname(calls.__file__)
_PYTHON_LINE = b"#!/usr/bin/env python3\n"
_COMPILED = (".c", ".cc", ".cpp", ".cxx", ".c++", ".C")
KIT_COPY = "harness_kit.py"
_KIT_ALIAS = b'''"""Makes the kit importable as harness.kit."""

import sys

import harness_kit as kit

sys.modules["harness.kit"] = kit
'''


class PackedProgram(NamedTuple):
    """A program's files, and its commands. In those, ENTRY is a folder with the files in `src`, and an empty `out`."""

    name: str
    files: Mapping[str, bytes]
    run: Words
    build: Words = ()
    build_env: Words = ()
    build_folder: str = ENTRY
    python_main: str = ""  # the file to run, if it is a program for plain Python 3
    as_it_is: bool = False  # every judge knows how to build its files

    def alone(self) -> Iterator[Entry]:
        """As a program of the package."""
        if not self.python_main:
            yield from self.files.items()
            if "run" in self.files and "build" not in self.files:
                yield (
                    "build",
                    b"#!/bin/sh\n",
                )  # problemtools takes a run script only beside a build script
            return
        yield from (
            (name, data)
            for name, data in self.files.items()
            if name != self.python_main
        )
        yield "build", b"#!/bin/sh\n"
        yield (
            "run",
            _PYTHON_LINE + self.files[self.python_main].removeprefix(b"\xef\xbb\xbf"),
        )


def pack(session: Session, source: Source) -> PackedProgram:
    name = os.path.basename(source.path)
    if source.command:
        return PackedProgram(os.path.basename(source.command[0]), {}, source.command)
    if os.path.isfile(source.path) and files.read(source.path, 4) == b"\x7fELF":
        session.progress.note(
            f"{name} goes along as an executable without its source, so it may not run elsewhere"
        )
        return PackedProgram(
            name, {name: files.read(source.path)}, (f"{SOURCES}/{name}",)
        )
    plan = make_plan(source, session.languages, ReadPolicy(for_jury=True))
    own, recipe = dict(plan.snapshot.files), plan.recipe
    is_python = recipe.run[0] == os.path.abspath(sys.executable)
    main = recipe.run[-1].removeprefix(f"{SOURCES}/") if is_python else ""
    for stamp in plan.program.live:  # the data files that its text names
        if os.path.isfile(stamp.path) and files.is_within(
            stamp.path, plan.snapshot.folder
        ):
            own.setdefault(
                os.path.relpath(stamp.path, plan.snapshot.folder),
                files.read(stamp.path),
            )
    if plan.outside:
        raise NotExportable(
            f"{name} names {files.shown(plan.outside[0])} by an absolute path"
        )
    own = {
        os.path.join(os.path.dirname(main), far): data
        for far, data in _far_modules(source, own)
    } | own
    is_flat = (
        all(part == safe(part) for part in own if part != main) and "/" not in main
    )
    if is_python:
        return PackedProgram(
            name, own, ("python3", recipe.run[-1]), python_main=main, as_it_is=is_flat
        )
    compiled = [word for word in recipe.build if word.startswith(SOURCES)]
    by_extension = (
        compiled
        and len(compiled) == sum(part.endswith(_COMPILED) for part in own)
        and not source.flags
    )
    return PackedProgram(
        name=name,
        files=own,
        run=_by_name(recipe.run),
        build=_by_name(recipe.build),
        build_env=recipe.env,
        build_folder=recipe.cwd,
        as_it_is=is_flat and bool({"build", "run"} & own.keys() or by_extension),
    )


def _far_modules(
    source: Source, own: Mapping[str, bytes]
) -> Iterator[tuple[str, bytes]]:
    """The kit, and the Python modules from elsewhere in the workspace. They are found as well beside the main file."""
    starts = [
        path
        for path in contents(source.path).values()
        if scan.is_python(path) or path.endswith("/run")
    ]
    home = source.path if os.path.isdir(source.path) else os.path.dirname(source.path)
    for start in starts:
        for path in with_helpers(start, ReadPolicy(for_jury=True), source.home):
            if os.path.samefile(path, KIT):
                yield from ((KIT_COPY, files.read(path)), ("harness.py", _KIT_ALIAS))
            elif (
                os.path.dirname(path) != home
                and files.read(path) not in own.values()
                and not source.constants
            ):
                yield _module_name(path), files.read(path)


def _module_name(path: str) -> str:
    folder, name = os.path.split(path)
    while os.path.isfile(f"{folder}/__init__.py"):
        folder, name = os.path.dirname(folder), f"{os.path.basename(folder)}/{name}"
    return name


def _by_name(command: Words) -> Words:
    """The other judge has its tools in other places."""
    return (
        command
        if not command or ENTRY in command[0]
        else (os.path.basename(command[0]), *command[1:])
    )


# A program of the package that runs some of the jury's own, by the judge's own code.
#
# Its files lie side by side, and its build script lays them out under `built`.

_TOP = os.path.dirname(os.path.dirname(KIT))
_SIZES = {"memory_mb": "2048", "stack_mb": "256", "stack_kb": "7000"}
# A judge may run a link to the script, and the build's results then lie beside the link.
_LIBRARY_FINDER = b'''"""Stands for the modules of harness.zip, which the build script unpacks."""

import os
import sys

_built = os.path.dirname(os.path.abspath(sys.argv[0])) + "/built"
if sys.version_info < (3, 11):  # the build script has found a newer one
    with open(_built + "/python") as _file:
        _python = _file.read()
    os.execv(_python, [_python, *sys.argv])
__path__ = [_built + "/harness"]
'''


class AdapterProgram:
    def __init__(self, script: str) -> None:
        self._script = f"{SHIPPED}/{script}"
        self._programs: list[PackedProgram] = []

    def add(self, program: JuryProgram, packed: PackedProgram) -> dict[str, object]:
        """Returns how the adapter calls it."""
        self._programs.append(packed)
        folder = _folder(len(self._programs))
        return calls.ShippedCall(
            name=packed.name,
            argv=[_filled(word, folder) for word in packed.run],
            convention=program.convention,
            args=[calls.INPUT if arg == slot("input") else arg for arg in program.args],
            full_points=None if program.absolute_points else program.full_points,
            sources=f"{folder}/src",
        )._asdict()

    def entries(self, settings: Mapping[str, object]) -> Iterator[Entry]:
        yield "run", self._script
        yield calls.SETTINGS, json.dumps(settings, indent=2).encode() + b"\n"
        yield from (
            ("harness.py", _LIBRARY_FINDER),
            ("harness.zip", _zipped(_imported_by(self._script))),
        )
        steps: list[str] = []
        for number, packed in enumerate(self._programs, 1):
            flat = _flat_names(number, packed.files)
            yield from ((flat[name], data) for name, data in packed.files.items())
            steps += _build_steps(_folder(number), packed, flat)
        yield (
            "build",
            files.read(f"{SHIPPED}/build.sh")
            + "".join(f"{step}\n" for step in steps).encode(),
        )


def _folder(number: int) -> str:
    return f"built/{number}"


def _flat_names(number: int, names: Iterable[str]) -> dict[str, str]:
    """The number keeps the programs apart, and keeps the adapter from importing their modules."""
    originals: dict[str, str] = {}
    for name in names:
        flat = safe(name)
        while originals.setdefault(flat, name) != name:
            flat = f"_{flat}"
    return {name: f"{number}-{flat}" for flat, name in originals.items()}


def _filled(word: str, folder: str) -> str:
    entry = f"{calls.HERE}/{folder}"
    values = {
        "entry": entry,
        "cache": f"{entry}/out",
        "scratch": f"{entry}/out",
        **_SIZES,
    }
    return re.sub(slot(r"(\w+)"), lambda match: values[match[1]], word)


def _build_steps(
    folder: str, packed: PackedProgram, flat: Mapping[str, str]
) -> Iterator[str]:
    def shell(words: Iterable[str]) -> str:
        quoted = (shlex.quote(_filled(word, folder)) for word in words)
        return " ".join(
            word.replace(calls.HERE, "'\"$here\"'").removeprefix("''")
            for word in quoted
        )

    places = {name: f"{folder}/src/{name}" for name in packed.files}
    folders = {f"{folder}/src", f"{folder}/out", *map(os.path.dirname, places.values())}
    yield shlex.join(["mkdir", "-p", *sorted(folders)])
    for name, data in packed.files.items():
        yield shlex.join(["cp", flat[name], places[name]])
        if is_runnable(places[name], data):
            yield shlex.join(["chmod", "+x", places[name]])
    if packed.build:
        settings = ("env", *packed.build_env) if packed.build_env else ()
        yield f"(cd {shell([packed.build_folder])} && {shell((*settings, *packed.build))})"


def _imported_by(script: str) -> dict[str, bytes]:
    """The judge's own modules, so that a package rules by the very code that the judge does."""
    found: dict[str, bytes] = {}
    queue = [files.read(script)]
    for text in queue:
        for _, module in scan.python_modules(text.decode()):
            for depth in range(1, len(module) + 1) if module[0] == "harness" else ():
                stem = "/".join(module[:depth])
                if os.path.isdir(f"{_TOP}/{stem}"):
                    found[f"{stem}/__init__.py"] = b""
                elif (
                    os.path.isfile(path := f"{_TOP}/{stem}.py")
                    and f"{stem}.py" not in found
                ):
                    queue.append(found.setdefault(f"{stem}.py", files.read(path)))
    return found


def _zipped(members: Mapping[str, bytes]) -> bytes:
    """With no dates, so that the same problem gives the same package."""
    with ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, data in sorted(members.items()):
            archive.writestr(ZipInfo(name), data)
    return buffer.getvalue()

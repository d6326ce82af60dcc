"""Packs one of the jury's programs: its files, and the commands to build and run it."""

import json
import os
import re
import sys
from collections.abc import Iterator, Mapping

from harness import files
from harness.authoring.testing_tool import module_path
from harness.build import scan
from harness.build.command import host_program, runs_as_it_is
from harness.build.plan import BuildPlan, make_plan
from harness.build.read_policy import ReadPolicy
from harness.build.recipe import ENTRY, SOURCES
from harness.build.snapshot import KIT, contents, with_helpers
from harness.export.entries import Entry, NotExportable, safe_name
from harness.judging.session import Session
from harness.model.programs import Source, Strings
from harness.records import NamedTuple
from harness.text import decode, with_constants

SHIPPED = os.path.join(os.path.dirname(__file__), "shipped")
KIT_COPY = "harness_kit.py"

_C_EXTENSIONS = (".c", ".cc", ".cpp", ".cxx", ".c++", ".C")
_EMPTY_SCRIPT = b"#!/bin/sh\n"
_PYTHON_SHEBANG = b"#!/usr/bin/env python3\n"
_UTF8_BOM = b"\xef\xbb\xbf"
_KIT_ALIAS = '''"""Makes the kit importable as harness.kit."""

import sys

import harness_kit as kit

sys.modules["harness.kit"] = kit
'''
_KIT_ALIAS_WITH_CONSTANTS = '''"""Makes the kit importable as harness.kit."""

import os
import sys

import constants_harness_kit as kit

os.environ["JUDGE_CONSTANTS"] = {constants!r}
sys.modules["harness.kit"] = kit
'''


class PackedProgram(NamedTuple):
    """A program's files and commands.

    In the commands, ENTRY is a folder with the files in `src`, and an empty `out`.
    """

    name: str
    files: Mapping[str, bytes]
    run: Strings
    build: Strings = ()
    build_env: Strings = ()
    build_folder: str = ENTRY
    python_main: str = ""  # the file to run, if it is a program for plain Python 3
    is_portable: bool = False  # every judge knows how to build its files as they are

    def standalone_entries(self) -> list[Entry]:
        """Returns its files as a program of the package, without an adapter."""
        entries = [
            Entry(name, data)
            for name, data in self.files.items()
            if name != self.python_main
        ]
        # problemtools takes a run script only beside a build script.
        if self.python_main:
            main = self.files[self.python_main].removeprefix(_UTF8_BOM)
            entries.append(Entry("build", _EMPTY_SCRIPT))
            entries.append(Entry("run", _PYTHON_SHEBANG + main))
        elif "run" in self.files and "build" not in self.files:
            entries.append(Entry("build", _EMPTY_SCRIPT))
        return entries


def pack(session: Session, source: Source) -> PackedProgram:
    """Gathers all that another judge needs to build and run a jury program."""
    if source.command:
        name = os.path.basename(source.command[0])
        return PackedProgram(name, files={}, run=source.command)

    name = os.path.basename(source.path)
    if os.path.isfile(source.path) and files.read(source.path, 4) == b"\x7fELF":
        session.progress.note(
            f"{name} goes along as an executable without its source, "
            "so it may not run elsewhere"
        )
        return _pack_executable(source)
    if not scan.is_python(name) and runs_as_it_is(source, session.config.languages):
        _require_self_contained(session, source)
        return _pack_executable(source)

    plan = make_plan(source, session.config.languages, ReadPolicy(for_jury=True))
    if plan.outside:
        raise NotExportable(
            f"{name} names {files.display_path(plan.outside[0])} by an absolute path"
        )
    if plan.recipe.run[0] == os.path.abspath(sys.executable):
        return _pack_python(source, plan)
    return _pack_other_language(source, plan)


def _pack_executable(source: Source) -> PackedProgram:
    name = os.path.basename(source.path)
    executable = {name: files.read(source.path)}
    return PackedProgram(name, files=executable, run=(f"{SOURCES}/{name}",))


def _require_self_contained(session: Session, script: Source) -> None:
    """A script with a #! line goes along alone, so it may need no other file."""
    policy = ReadPolicy(for_jury=True)
    program = host_program((script.path,), session.config.languages, policy)
    # It may join the name of a neighbour to its own folder in any way.
    words = set(re.findall(r"[\w.+-]+", decode(files.read(script.path))))
    neighbours = files.listing(os.path.dirname(script.path))
    used = [path for path in neighbours if os.path.basename(path) in words]
    used += [stamp.path for stamp in program.live_files]
    for path in used:
        if os.path.realpath(path) != os.path.realpath(script.path):
            raise NotExportable(
                f"the script {os.path.basename(script.path)} names "
                f"{files.display_path(path)}; put both in a folder, "
                "with the script named run"
            )


def _pack_python(source: Source, plan: BuildPlan) -> PackedProgram:
    script = plan.recipe.run[-1]
    main = script.removeprefix(f"{SOURCES}/")
    program_files = _files_of(source, plan, modules_folder=os.path.dirname(main))
    has_safe_names = all(name in (main, safe_name(name)) for name in program_files)
    return PackedProgram(
        name=os.path.basename(source.path),
        files=program_files,
        run=("python3", script),
        python_main=main,
        is_portable=has_safe_names and "/" not in main,
    )


def _pack_other_language(source: Source, plan: BuildPlan) -> PackedProgram:
    recipe = plan.recipe
    program_files = _files_of(source, plan, modules_folder="")
    has_safe_names = all(name == safe_name(name) for name in program_files)
    has_scripts = "build" in program_files or "run" in program_files
    # Other judges compile every C or C++ file of a program, with their own flags.
    compiled = [word for word in recipe.build if word.startswith(SOURCES)]
    c_files = [name for name in program_files if name.endswith(_C_EXTENSIONS)]
    builds_by_extension = 0 < len(compiled) == len(c_files) and not source.flags
    return PackedProgram(
        name=os.path.basename(source.path),
        files=program_files,
        run=_with_tool_by_name(recipe.run),
        build=_with_tool_by_name(recipe.build),
        build_env=recipe.env,
        build_folder=recipe.cwd,
        is_portable=has_safe_names and (has_scripts or builds_by_extension),
    )


def _files_of(source: Source, plan: BuildPlan, modules_folder: str) -> dict[str, bytes]:
    """Returns the program's sources, the data files that they name, and its modules."""
    own = dict(plan.snapshot.files)
    folder = plan.snapshot.folder
    for data_file in plan.program.live_files:
        path = data_file.path
        if os.path.isfile(path) and files.is_within(path, folder):
            own.setdefault(os.path.relpath(path, folder), files.read(path))
    modules = {
        os.path.join(modules_folder, name): data
        for name, data in _outside_modules(source, own)
    }
    return modules | own


def _outside_modules(
    source: Source, own: Mapping[str, bytes]
) -> Iterator[tuple[str, bytes]]:
    """Yields the kit, and the Python modules from elsewhere in the workspace.

    Python finds them just as well beside the main file.
    """
    folder = source.path
    if not os.path.isdir(folder):
        folder = os.path.dirname(folder)
    for script in contents(source.path).values():
        if not (scan.is_python(script) or script.endswith("/run")):
            continue
        for path in with_helpers(
            script, ReadPolicy(for_jury=True), source.helper_folder
        ):
            if os.path.samefile(path, KIT):
                yield from _kit_files(source, own)
            elif os.path.dirname(path) != folder:
                data = files.read(path)
                if with_constants(data, source.constants) not in own.values():
                    yield module_path(path), data


def _kit_files(source: Source, own: Mapping[str, bytes]) -> Iterator[tuple[str, bytes]]:
    """Yields a copy of the kit, and the module by which it is imported."""
    name = KIT_COPY
    alias = _KIT_ALIAS
    if source.constants and any(b"constants" in data for data in own.values()):
        # This judge would put its own kit, which lacks them, in place of KIT_COPY.
        name = f"constants_{KIT_COPY}"
        constants = json.dumps(dict(source.constants))
        alias = _KIT_ALIAS_WITH_CONSTANTS.format(constants=constants)
    yield name, files.read(KIT)
    yield "harness.py", alias.encode()


def _with_tool_by_name(command: Strings) -> Strings:
    """Drops the folder of a compiler or runtime, which another judge has elsewhere."""
    if not command or ENTRY in command[0]:
        return command
    return (os.path.basename(command[0]), *command[1:])

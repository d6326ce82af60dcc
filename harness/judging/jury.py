"""A problem's jury programs, built and ready to send to a worker."""

import os
import site
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from harness import files
from harness.build.footprint import Footprint
from harness.build.read_policy import ReadPolicy
from harness.build.snapshot import KIT
from harness.errors import UsageError
from harness.model.limits import Limits
from harness.model.programs import SYSTEM_FOLDERS, Access, Program, Source, Words
from harness.model.task_types import TaskType


class BuiltJury(NamedTuple):
    """All that it takes to judge a solution on a case of one problem."""

    limits: Limits
    task_type: TaskType
    programs: Mapping[Source, Program]
    pty: bool = False
    record: bool = False
    show: bool = False
    keep: str = ""  # the folder in which each case leaves its whole files
    seed: int | None = None
    phrases: Words = ()  # to be sought in the jury's whole message


# What a jury program may read and which variables it gets.

_KIT_PATH = f"{os.path.dirname(KIT)}/kit-path"


def passed_variables(given: Words) -> Words:
    """The values of --pass-env, each as NAME=VALUE. A bare name takes its value from the judge's environment."""
    settings = []
    for word in given:
        name, has_value, value = word.partition("=")
        if not name or not (has_value or name in os.environ):
            raise UsageError(f"--pass-env {word}: no such variable is set")
        settings.append(f"{name}={value if has_value else os.environ[name]}")
    return tuple(settings)


def jury_variables(built: Program, passed: Words) -> Words:
    """Those beyond the short list that every program gets."""
    own = dict(
        setting.split("=", 1) for setting in (*passed, *built.env) if "=" in setting
    )
    libraries = own.get("PYTHONPATH") or os.environ.get("PYTHONPATH", "")
    folders = [os.path.abspath(folder) for folder in libraries.split(":") if folder]
    return (*passed, *built.env, f"PYTHONPATH={':'.join((_KIT_PATH, *folders))}")


def jury_access(
    built: Program, source: Source, read_policy: ReadPolicy, reads: Words
) -> Access | None:
    """Its problem, the folder that it lies in, its runtime, and the judge's Python with the kit."""
    own = built.access or Access()
    python = _judges_python()
    folders: Words = ()
    if source.path:
        beside = (
            source.path if os.path.isdir(source.path) else os.path.dirname(source.path)
        )
        folders = (os.path.realpath(beside), *read_policy.problem_of(source.path))
    trees = (*own.trees, *python.trees, *folders)
    return read_policy.access(
        own._replace(trees=trees, own=(*own.own, *python.own, *reads))
    )


@cache
def _judges_python() -> Access:
    """A testing tool's stand-in for the solution runs on it too."""
    footprint = Footprint((), ReadPolicy())
    footprint.add_executable(sys.executable)
    footprint.add_own(os.path.dirname(KIT))
    if site.ENABLE_USER_SITE:
        footprint.add_tree(site.getusersitepackages())
    return footprint.access


def refuse_links_to_private_files(package: str, read_policy: ReadPolicy) -> None:
    """The judge hands a package's tests to its programs, so a link among them could hand over any file.

    A link may leave the package, as to a contest's shared folder. It may not cross the home folder or one above that.
    """
    root, home = os.path.realpath(package), os.path.realpath(os.path.expanduser("~"))
    folders, seen = [root], {root}
    for folder in folders:
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                real = os.path.realpath(entry) if entry.is_symlink() else entry.path
                if (
                    real != entry.path
                    and _is_private(real, root, home)
                    and not read_policy.allows(real)
                ):
                    raise UsageError(
                        f"{files.shown(entry.path)} is a link to {real}, far outside the package; "
                        f"if its programs may read that, give --allow-read {real}"
                    )
                if real not in seen and entry.name[0] != "." and entry.is_dir():
                    seen.add(real)
                    folders.append(real)


def _is_private(target: str, root: str, home: str) -> bool:
    if files.is_within(target, root) or not os.path.exists(target):
        return False
    is_public = any(
        files.is_within(target, folder) for folder in (*SYSTEM_FOLDERS, os.devnull)
    )
    return not is_public and files.is_within(home, os.path.commonpath([target, root]))

"""A problem's built jury, and what its programs may read and are told."""

import os
import site
import sys
from collections.abc import Mapping
from functools import cache

from harness.build.footprint import Footprint
from harness.build.read_policy import ReadPolicy
from harness.build.snapshot import KIT
from harness.errors import UsageError
from harness.model.limits import Limits
from harness.model.programs import Access, Program, Source, Strings
from harness.model.task_types import TaskType
from harness.records import NamedTuple

# With this folder on its path, a jury program can import `harness.kit`.
_KIT_PATH = f"{os.path.dirname(KIT)}/kit-path"


class BuiltJury(NamedTuple):
    """All that a worker needs, beside a solution and a case, to give a verdict."""

    limits: Limits
    task_type: TaskType
    programs: Mapping[Source, Program]  # its checkers and its interactor, built
    # These five are as in `Options`.
    pty: bool = False
    record: bool = False
    show: bool = False
    keep: str = ""  # the folder in which each case leaves its whole files
    seed: int | None = None
    phrases: Strings = ()  # to be sought in the jury's whole message


def passed_variables(pass_env: Strings) -> Strings:
    """The values of --pass-env, each as NAME=VALUE.

    A bare name takes its value from the judge's environment.
    """
    variables = []
    for word in pass_env:
        name, has_value, value = word.partition("=")
        if not name or not (has_value or name in os.environ):
            raise UsageError(f"--pass-env {word}: no such variable is set")
        if not has_value:
            value = os.environ[name]
        variables.append(f"{name}={value}")
    return tuple(variables)


def jury_variables(program: Program, passed: Strings) -> Strings:
    """A jury program's environment, beyond the short list that every program gets."""
    variables = (*passed, *program.env)
    values = dict(variable.split("=", 1) for variable in variables if "=" in variable)
    python_path = values.get("PYTHONPATH") or os.environ.get("PYTHONPATH", "")
    folders = [os.path.abspath(folder) for folder in python_path.split(":") if folder]
    return (*variables, f"PYTHONPATH={':'.join([_KIT_PATH, *folders])}")


def jury_access(
    program: Program, source: Source, read_policy: ReadPolicy, reads: Strings
) -> Access | None:
    """What a jury program may read.

    That is its runtime, the judge's Python with the kit, the folder that it lies in,
    its problem, and the paths in `reads`. A stranger's program has only the kit beyond
    what it would have as a solution.
    """
    runtime = program.access or Access()
    if source.owner_folder:
        with_kit = runtime._replace(
            own=(*runtime.own, KIT, _KIT_PATH),
            listable=(*runtime.listable, os.path.dirname(KIT)),
        )
        return read_policy.access(with_kit)
    python = _access_to_our_python()
    trees = [*runtime.trees, *python.trees]
    if source.path:
        folder = source.path
        if not os.path.isdir(folder):
            folder = os.path.dirname(folder)
        trees.append(os.path.realpath(folder))
        trees += read_policy.problem_of(source.path)
    own = (*runtime.own, *python.own, *reads)
    return read_policy.access(runtime._replace(trees=tuple(trees), own=own))


@cache
def _access_to_our_python() -> Access:
    """Jury programs run on it, and a testing tool's stand-in for the solution."""
    footprint = Footprint((), ReadPolicy())
    footprint.add_executable(sys.executable)
    footprint.add_own(os.path.dirname(KIT))
    if site.ENABLE_USER_SITE:
        footprint.add_tree(site.getusersitepackages())
    return footprint.access

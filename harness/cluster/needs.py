"""What cannot travel, and so must be on a worker before it is given a task."""

import os
import platform
import resource
import shutil
from functools import cache
from importlib.util import find_spec
from typing import NamedTuple

from harness import __version__, files
from harness.store.digests import digest


class ToolNeed(NamedTuple):
    """A compiler or a runtime."""

    command: str

    def lack(self) -> str:
        return (
            ""
            if shutil.which(os.path.expanduser(self.command))
            else f"{self.command} is not installed"
        )


class ModuleNeed(NamedTuple):
    """A Python package that is installed beside the judge."""

    name: str

    def lack(self) -> str:
        return (
            ""
            if is_installed(self.name)
            else f"the Python module {self.name} is not installed"
        )


class PathNeed(NamedTuple):
    """A file or folder that a program names by its absolute path, and so would not find in a copy."""

    path: str

    def lack(self) -> str:
        return (
            ""
            if os.path.exists(self.path)
            else f"there is no {self.path}, which is named by its absolute path"
        )


class PlatformNeed(NamedTuple):
    """Where a ready-made executable is known to run."""

    system: str
    libc: tuple[int, ...]

    @staticmethod
    @cache
    def here() -> "PlatformNeed":
        libc, version = platform.libc_ver()
        numbers = tuple(int(part) for part in version.split(".") if part.isdigit())
        return PlatformNeed(
            f"{platform.system()} {platform.machine()} {libc}".strip(), numbers
        )

    def lack(self) -> str:
        here = self.here()
        if here.system == self.system and here.libc >= self.libc:
            return ""
        return f"it runs {here._name()}, and an executable is from {self._name()}"

    def _name(self) -> str:
        return f"{self.system} {'.'.join(map(str, self.libc))}".strip()


class StackNeed(NamedTuple):
    """With less, a deep recursion would crash. A batch system may set a hard limit that no user can raise."""

    mb: int

    @staticmethod
    def granted(wanted_mb: int) -> "StackNeed":
        hard = resource.getrlimit(resource.RLIMIT_STACK)[1]
        return StackNeed(
            wanted_mb
            if hard == resource.RLIM_INFINITY
            else min(wanted_mb, hard // files.MB)
        )

    def lack(self) -> str:
        here = self.granted(self.mb)
        return (
            ""
            if here == self
            else f"its stack is limited to {here.mb} MB (ulimit -Hs), and {self.mb} MB are needed"
        )


Need = ToolNeed | ModuleNeed | PathNeed | PlatformNeed | StackNeed


def key_of_need(need: Need) -> str:
    """Named tuples of different types can be equal."""
    return repr(need)


@cache
def is_installed(module: str) -> bool:
    return find_spec(module) is not None


@cache
def release() -> str:
    """Records are pickled by position, and rules change, so both ends must run the very same code."""
    package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    code = digest(
        files.read(path)
        for path in files.walk(package)
        if _is_code(os.path.relpath(path, package))
    )
    return f"adversarial-judge {__version__} ({code[:8]})"


def _is_code(name: str) -> bool:
    return name.endswith(".py") and not name.startswith("bundle/")

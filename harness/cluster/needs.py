"""What cannot be sent, and so must be on a worker before it is given a task."""

import os
import platform
import resource
import shutil
from functools import cache
from importlib.util import find_spec

from harness import files
from harness.records import NamedTuple


class ToolNeed(NamedTuple):
    """A compiler or a runtime."""

    command: str

    def why_unmet(self) -> str:
        """Why this machine does not meet the need, or "" if it does."""
        if shutil.which(os.path.expanduser(self.command)):
            return ""
        return f"{self.command} is not installed"


class ModuleNeed(NamedTuple):
    """A Python package that is installed beside the judge."""

    name: str

    def why_unmet(self) -> str:
        """Why this machine does not meet the need, or "" if it does."""
        if is_installed(self.name):
            return ""
        return f"the Python module {self.name} is not installed"


class PathNeed(NamedTuple):
    """A path that a program names absolutely, and so would not find in a copy."""

    path: str

    def why_unmet(self) -> str:
        """Why this machine does not meet the need, or "" if it does."""
        if os.path.exists(self.path):
            return ""
        return f"there is no {self.path}, which is named by its absolute path"


class PlatformNeed(NamedTuple):
    """A system on which a ready-made executable is known to run."""

    system: str
    libc_version: tuple[int, ...]

    @staticmethod
    @cache
    def here() -> "PlatformNeed":
        """This machine's platform."""
        libc, version = platform.libc_ver()
        system = f"{platform.system()} {platform.machine()} {libc}".strip()
        numbers = tuple(int(part) for part in version.split(".") if part.isdigit())
        return PlatformNeed(system, numbers)

    def why_unmet(self) -> str:
        """Why this machine does not meet the need, or "" if it does."""
        here = self.here()
        if here.system == self.system and here.libc_version >= self.libc_version:
            return ""
        return f"it runs {here._name()}, and an executable is from {self._name()}"

    def _name(self) -> str:
        version = ".".join(map(str, self.libc_version))
        return f"{self.system} {version}".strip()


class StackNeed(NamedTuple):
    """A stack size. With less, a deep recursion would crash.

    A batch system may set a hard limit that no user can raise.
    """

    mb: int

    @staticmethod
    def granted(wanted_mb: int) -> "StackNeed":
        """The stack that a program which wants this much gets on this machine."""
        _, hard_limit = resource.getrlimit(resource.RLIMIT_STACK)
        if hard_limit == resource.RLIM_INFINITY:
            return StackNeed(wanted_mb)
        return StackNeed(min(wanted_mb, hard_limit // files.MB))

    def why_unmet(self) -> str:
        """Why this machine does not meet the need, or "" if it does."""
        here = self.granted(self.mb)
        if here == self:
            return ""
        return (
            f"its stack is limited to {here.mb} MB (ulimit -Hs), "
            f"and {self.mb} MB are needed"
        )


Need = ToolNeed | ModuleNeed | PathNeed | PlatformNeed | StackNeed


def key_of_need(need: Need) -> str:
    """A text that identifies a need. Named tuples of different types can be equal."""
    return repr(need)


@cache
def is_installed(module: str) -> bool:
    """Whether the judge's Python can import a top-level module."""
    return find_spec(module) is not None

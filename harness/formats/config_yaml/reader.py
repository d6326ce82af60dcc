"""Reads what both dialects of config.yaml have: limits, files and jury programs."""

import os
import re
from collections.abc import Iterator, Mapping

from harness import files
from harness.formats.package_reader import PackageReader, as_text
from harness.formats.settings import MEMORY_RANGE_MB, TIME_RANGE_S, Node
from harness.model.limits import Limits
from harness.model.problem import PackageOrigin, Problem
from harness.model.programs import Grader, Overlay, Source
from harness.model.task_types import TaskType
from harness.model.test_set import TestSet
from harness.text import clip, number

_SECONDS_BY_UNIT = {"s": 1, "ms": 1e-3, "us": 1e-6}
_MB_BY_UNIT = {
    **dict.fromkeys(("k", "kb"), 1 / 1024),
    **dict.fromkeys(("m", "mb"), 1),
    **dict.fromkeys(("g", "gb"), 1024),
}
_DEFAULT_LIMITS = Limits(time_s=1, memory_mb=256)

_INCLUDES_TESTLIB = r"""(?m)^[ \t]*#[ \t]*include[ \t]*(["<])testlib\.h"""
# Where Frontier-CS and LightCPVerifier have it, from a folder above their problems.
_TESTLIB_FOLDERS = ("", "include", "judge/include")
_LEVELS_SEARCHED = 3
_SYSTEM_INCLUDE_FOLDERS = ("/usr/local/include", "/usr/include")


class ConfigReader(PackageReader):
    """Reads the folder of a problem with a config.yaml."""

    def file_name(self, node: Node, folder: str, name: str = "") -> str:
        """The path within the package of a file that a setting names, below `folder`.

        `name` is given if the setting only implies it.
        """
        name = name or node.name()
        path = os.path.normpath(os.path.join(self.root, folder, name))
        if not files.is_within(path, self.root):
            raise node.error(f"'{clip(name, 80)}' lies outside the problem's folder")
        return self.name(path)

    def jury_source(self, name: str, place: str) -> Source:
        """A checker or an interactor, with testlib.h if it includes that."""
        if not self.has(name):
            raise self.error(f"{name} is missing, which is the {place}")
        path = f"{self.root}/{name}"
        include = re.search(_INCLUDES_TESTLIB, as_text(files.read(path, files.MB)))
        if not include:
            return Source(path)
        header = self._find_testlib(path)
        if include[1] == "<":
            return Source(path, flags=(f"-I{os.path.dirname(header)}",))
        beside_source = Grader("", files=(("testlib.h", header),))
        return Source(path, overlay=Overlay(graders=(beside_source,)))

    def problem(self, limits: Limits, task_type: TaskType, tests: TestSet) -> Problem:
        """The problem with these parts, and with the notes so far."""
        jury_files = [program.source.path for program in task_type.programs]
        own_jury_files = [
            path for path in jury_files if files.is_within(path, self.root)
        ]
        return Problem(
            name=self.package.name,
            title=self.package.name,
            origin=PackageOrigin(self.package.path),
            limits=limits,
            task_type=task_type,
            tests=tests,
            private=(*self.private_paths(public=()), *own_jury_files),
            notes=self.notes,
        )

    def _find_testlib(self, source: str) -> str:
        for folder in self._folders_for_testlib(source):
            header = os.path.join(folder, "testlib.h")
            if os.path.isfile(header):
                return os.path.abspath(header)
        raise self.error(
            f"{self.name(source)} needs testlib.h, which its own judge supplies. Get "
            "it from https://github.com/MikeMirzayanov/testlib, and put it in the "
            "problem's folder, or in the folder above for all of the problems"
        )

    def _folders_for_testlib(self, source: str) -> Iterator[str]:
        yield os.path.dirname(source)
        yield self.root
        above = self.package.path
        for _ in range(_LEVELS_SEARCHED):
            above = os.path.dirname(above)
            for name in _TESTLIB_FOLDERS:
                yield os.path.join(above, name)
        for variable in ("CPATH", "CPLUS_INCLUDE_PATH"):
            yield from filter(None, os.environ.get(variable, "").split(":"))
        yield from _SYSTEM_INCLUDE_FOLDERS


class SharedLimits:
    """Collects the limits of the cases, which must all be the same."""

    def __init__(self, bare_time_unit: str = "", bare_memory_unit: str = "") -> None:
        """The units are those of a number that has none. By default it is refused."""
        self._bare_time_unit = bare_time_unit
        self._bare_memory_unit = bare_memory_unit
        self._first: Limits | None = None
        self._first_time: Node | None = None
        self._first_memory: Node | None = None

    @property
    def limits(self) -> Limits:
        """The limits of every case."""
        return self._first or _DEFAULT_LIMITS

    def add_case(self, time: Node | None, memory: Node | None) -> None:
        """Takes the settings that hold for one case. Raises if its limits differ."""
        limits = _DEFAULT_LIMITS
        if time:
            seconds = _quantity(time, _SECONDS_BY_UNIT, self._bare_time_unit, "2s")
            limits = limits._replace(time_s=_within(time, seconds, TIME_RANGE_S, "s"))
        if memory:
            size = _quantity(memory, _MB_BY_UNIT, self._bare_memory_unit, "256m")
            memory_mb = round(_within(memory, size, MEMORY_RANGE_MB, "MB"))
            limits = limits._replace(memory_mb=memory_mb)

        if self._first is None:
            self._first = limits
            self._first_time = time
            self._first_memory = memory
        differing = None
        if limits.memory_mb != self._first.memory_mb:
            differing = memory or self._first_memory
        if limits.time_s != self._first.time_s:
            differing = time or self._first_time
        if differing:
            raise differing.error(
                "limits that differ between subtasks or cases are not supported"
            )


def _quantity(
    node: Node, units: Mapping[str, float], bare_unit: str, example: str
) -> float:
    text = node.text().strip().lower()
    match = re.fullmatch(r"(\d{1,15}(?:\.\d*)?) *([a-z]*)", text)
    if not match or (match[2] or bare_unit) not in units:
        raise node.error(
            f"expected a number and its unit, such as {example}; "
            f"found '{clip(node.text(), 40)}'"
        )
    return round(float(match[1]) * units[match[2] or bare_unit], 6)


def _within(node: Node, value: float, bounds: tuple[float, float], unit: str) -> float:
    lowest, highest = bounds
    if not lowest <= value <= highest:
        raise node.error(
            f"must be from {number(lowest)} to {highest:,} {unit}, not {node.text()}"
        )
    return value

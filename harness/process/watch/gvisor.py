"""Estimates memory under gVisor, whose /proc counts a mapped file whole, and a shared page once for each process."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from harness.process.launcher.family import read_proc

_MAPPING = re.compile(rb"(?ms)^([0-9a-f]+)-([0-9a-f]+) .*?^Rss: +(\d+).*?^Anonymous: +(\d+)")


class _Mapping(NamedTuple):
    start: int
    end: int
    resident_kb: int
    anonymous_kb: int


class MemoryRange(NamedTuple):
    """What some processes use together. The truth lies between the first two."""

    least_mb: float
    most_mb: float
    files_mb: float  # the most that the figures of one of them hold of mapped files


def memory_range(parents: Mapping[int, int]) -> MemoryRange:
    """Of the processes that are the keys. Pages at the same address in a parent and its fork may be the same pages."""
    mappings = {pid: _mappings_of(pid) for pid in parents}
    least_kb = most_kb = files_kb = 0
    for pid, own in mappings.items():
        files_kb = max(files_kb, sum(mapping.resident_kb - mapping.anonymous_kb for mapping in own))
        for mapping in own:
            most_kb += mapping.anonymous_kb
            least_kb += max(0, mapping.anonymous_kb - _overlap_kb(mapping, mappings.get(parents[pid], [])))
    return MemoryRange(least_kb / 1024, most_kb / 1024, files_kb / 1024)


def _mappings_of(pid: int) -> list[_Mapping]:
    found = _MAPPING.findall(read_proc(f"{pid}/smaps"))
    return [_Mapping(int(start, 16), int(end, 16), int(rss), int(anonymous)) for start, end, rss, anonymous in found]


def _overlap_kb(mapping: _Mapping, others: list[_Mapping]) -> int:
    total = 0
    for other in others if mapping.anonymous_kb else ():
        common_bytes = min(mapping.end, other.end) - max(mapping.start, other.start)
        if common_bytes > 0:
            total += min(common_bytes // 1024, other.anonymous_kb)
    return total

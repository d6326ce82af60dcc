"""Keeps a store within its size, by removing what has gone unused the longest."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from harness import files, log
from harness.errors import UsageError
from harness.store.digests import DIGEST_LENGTH
from harness.store.store import SIZES, claimed_items, disk_usage

DEFAULT_LIMIT_MB = 2048
_SHARE_LEFT = 0.9  # room to grow, so that not every run has to prune
_LONGEST_RECORD = 4096
# JUDGE_CACHE may name a folder that holds other things too, so only names of the judge's own making are touched.
_OWN_NAME = rf"[0-9a-f]{{{DIGEST_LENGTH}}}|\.draft-[0-9a-f]{{12}}"
_TRASH = ".pruned-"


class PrunableItem(NamedTuple):
    """What is pruned as one."""

    used_ns: int
    name: str  # its path within the store
    size: int


def limit_bytes() -> int:
    given = os.environ.get("JUDGE_CACHE_MB") or str(DEFAULT_LIMIT_MB)
    if not given.strip().isdecimal():
        raise UsageError(
            f"JUDGE_CACHE_MB must be a whole number of megabytes, not '{given}'"
        )
    return int(given) * files.MB


def items(root: str) -> list[PrunableItem]:
    """Least recently used first."""
    return sorted(_measured(root))


def _measured(root: str) -> Iterator[PrunableItem]:
    for name in _names(root):
        with suppress(OSError):  # another judge may be pruning too
            yield PrunableItem(
                os.lstat(f"{root}/{name}").st_mtime_ns,
                name,
                disk_usage(f"{root}/{name}"),
            )


def _names(root: str) -> Iterator[str]:
    for part in ("blobs", "entries", "notes", "shared"):
        with os.scandir(f"{root}/{part}") as entries:
            yield from (
                f"{part}/{entry.name}"
                for entry in entries
                if re.fullmatch(_OWN_NAME, entry.name)
            )
    for folder, _, names in os.walk(f"{root}/transcripts"):
        own = (
            name
            for name in names
            if name.endswith((".interaction", ".interaction.times"))
        )
        yield from (os.path.relpath(f"{folder}/{name}", root) for name in own)


def keep_within(root: str, limit: int) -> None:
    """Costs one small read, unless the store may have outgrown its limit."""
    with suppress(OSError, ValueError):
        sizes = files.read(f"{root}/{SIZES}").split()
        if (
            sizes
            and sum(map(int, sizes)) <= limit
            and (len(sizes) < _LONGEST_RECORD or _recount(root) <= limit)
        ):
            return
    prune(root, limit)


def _recount(root: str) -> int:
    """Unlike pruning, it holds no list of a store that may be large."""
    files.write(f"{root}/{SIZES}", b"")
    return _record(root, sum(item.size for item in _measured(root)))


def _record(root: str, size: int) -> int:
    with open(f"{root}/{SIZES}", "ab") as sizes:
        sizes.write(b"%d\n" % size)
    return size


def prune(root: str, limit: int) -> list[PrunableItem]:
    """Returns what is left. What a running judge uses is spared, even past the limit."""
    # Begun before the scan, the record misses nothing that other judges add meanwhile.
    files.write(f"{root}/{SIZES}", b"")
    every = items(root)
    size = sum(item.size for item in every)
    left = (
        _remove_oldest(root, every, size - limit * _SHARE_LEFT)
        if size > limit
        else every
    )
    _record(root, sum(item.size for item in left))
    return left


def _remove_oldest(
    root: str, every: list[PrunableItem], excess: float
) -> list[PrunableItem]:
    left = []
    with files.locked(f"{root}/leases"):
        in_use = claimed_items(root)
        os.mkdir(trash := f"{root}/entries/{files.unique_name(_TRASH)}")
        for place, item in enumerate(every):
            # A draft is some judge's write in progress, or the remains of one.
            if (
                excess <= 0
                or item.name in in_use
                or (in_use and "/.draft-" in item.name)
            ):
                left.append(item)
                continue
            with suppress(FileNotFoundError):
                os.rename(f"{root}/{item.name}", f"{trash}/{place}")
            excess -= item.size
        doomed = [
            name for name in os.listdir(f"{root}/entries") if name.startswith(_TRASH)
        ]
    # Deleting is slow, so other judges need not wait for it.
    for name in doomed:
        files.remove_folder(f"{root}/entries/{name}")
    log.debug("store: pruned %d of %d items", len(every) - len(left), len(every))
    return left

"""Keeps a store within its size, by removing what has gone unused the longest."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from harness import files, log
from harness.errors import UsageError
from harness.records import NamedTuple
from harness.store.digests import DIGEST_LENGTH
from harness.store.leases import claimed_items
from harness.store.store import ITEM_FOLDERS, SIZES_FILE, disk_usage

DEFAULT_LIMIT_MB = 2048
_SHARE_KEPT = 0.9  # of the limit; the rest is room to grow, so that few runs prune
_MAX_RECORDED_SIZES = 4096
# JUDGE_CACHE may name a folder that holds other things too, so only names of the
# judge's own making are touched.
_OWN_NAME = rf"[0-9a-f]{{{DIGEST_LENGTH}}}|\.draft-[0-9a-f]{{12}}"
_TRANSCRIPT_EXTENSIONS = (".interaction", ".interaction.times")
_TRASH_PREFIX = ".pruned-"


class PrunableItem(NamedTuple):
    """A file or folder of the store that is pruned as one."""

    used_ns: int  # when it was last used
    name: str  # its path within the store
    size: int


def limit_bytes() -> int:
    """Returns the size to which the user wants the store kept."""
    megabytes = os.environ.get("JUDGE_CACHE_MB") or str(DEFAULT_LIMIT_MB)
    if not megabytes.strip().isdecimal():
        raise UsageError(
            f"JUDGE_CACHE_MB must be a whole number of megabytes, not '{megabytes}'"
        )
    return int(megabytes) * files.MB


def items(root: str) -> list[PrunableItem]:
    """Returns a store's items, the least recently used first."""
    return sorted(_scan(root))


def keep_within(root: str, limit: int) -> None:
    """Prunes a store if it may be over its limit. Otherwise it costs one small read."""
    if not _is_known_to_fit(root, limit):
        prune(root, limit)


def prune(root: str, limit: int) -> list[PrunableItem]:
    """Brings a store under a limit, and returns the items that are left.

    What a running judge uses is spared, even if the store then stays over the limit.
    """
    _clear_sizes(root)
    kept = items(root)
    size = sum(item.size for item in kept)
    if size > limit:
        kept = _remove_oldest(root, kept, excess=size - limit * _SHARE_KEPT)
    _record_size(root, sum(item.size for item in kept))
    return kept


def _is_known_to_fit(root: str, limit: int) -> bool:
    try:
        sizes = [int(line) for line in files.read(f"{root}/{SIZES_FILE}").split()]
        if not sizes or sum(sizes) > limit:
            return False
        return len(sizes) < _MAX_RECORDED_SIZES or _measure_again(root) <= limit
    except (OSError, ValueError):
        return False


def _measure_again(root: str) -> int:
    """Replaces a long record of sizes by one line.

    Unlike pruning, it holds no list of a store that may be large.
    """
    _clear_sizes(root)
    size = sum(item.size for item in _scan(root))
    _record_size(root, size)
    return size


def _clear_sizes(root: str) -> None:
    """Done before a scan, so that the record misses nothing that is added meanwhile."""
    files.write(f"{root}/{SIZES_FILE}", b"")


def _record_size(root: str, size: int) -> None:
    with open(f"{root}/{SIZES_FILE}", "ab") as sizes:
        sizes.write(b"%d\n" % size)


def _scan(root: str) -> Iterator[PrunableItem]:
    for name in _item_names(root):
        path = f"{root}/{name}"
        with suppress(OSError):  # another judge may be pruning too
            yield PrunableItem(os.lstat(path).st_mtime_ns, name, disk_usage(path))


def _item_names(root: str) -> Iterator[str]:
    for folder in ITEM_FOLDERS:
        with os.scandir(f"{root}/{folder}") as entries:
            for entry in entries:
                if re.fullmatch(_OWN_NAME, entry.name):
                    yield f"{folder}/{entry.name}"
    for folder, _, names in os.walk(f"{root}/transcripts"):
        for name in names:
            if name.endswith(_TRANSCRIPT_EXTENSIONS):
                yield os.path.relpath(f"{folder}/{name}", root)


def _remove_oldest(
    root: str, oldest_first: list[PrunableItem], excess: float
) -> list[PrunableItem]:
    """Removes items until `excess` bytes are gone, and returns the others."""
    kept = []
    entries = f"{root}/entries"
    with files.locked(f"{root}/leases"):
        in_use = claimed_items(root)
        trash = f"{entries}/{files.unique_name(_TRASH_PREFIX)}"
        os.mkdir(trash)
        for index, item in enumerate(oldest_first):
            # A draft is some judge's write in progress, or the remains of one.
            may_be_in_progress = bool(in_use) and "/.draft-" in item.name
            if excess <= 0 or item.name in in_use or may_be_in_progress:
                kept.append(item)
                continue
            with suppress(FileNotFoundError):
                os.rename(f"{root}/{item.name}", f"{trash}/{index}")
            excess -= item.size
        # A judge that was killed may have left its own trash.
        trashed = [
            name for name in os.listdir(entries) if name.startswith(_TRASH_PREFIX)
        ]
    # Deleting is slow, so other judges need not wait for it.
    for name in trashed:
        files.remove_folder(f"{entries}/{name}")
    total = len(oldest_first)
    log.debug("store: pruned %d of %d items", total - len(kept), total)
    return kept

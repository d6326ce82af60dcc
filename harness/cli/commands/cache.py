"""`judge cache`: shows what the cache holds, or clears it."""

from argparse import ArgumentParser
from collections.abc import Iterable
from contextlib import closing

from harness import files
from harness.cli import status
from harness.cli.commands import Invocation
from harness.reports.console import Console
from harness.store import pruning
from harness.store.pruning import PrunableItem
from harness.store.store import Store, default_location
from harness.text import plural

EXAMPLES = ("cache", "cache --clear")

_CONTENTS_BY_FOLDER = {
    "entries": "builds, cases and unpacked zips",
    "blobs": "sources",
    "notes": "parsed files and time limits",
    "shared": "compilers' own caches",
    "transcripts": "transcripts",
}


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the arguments of `judge cache`."""
    parser.add_argument(
        "--clear", action="store_true", help="remove all that no running judge uses"
    )


def run(invocation: Invocation) -> int:
    """Prints the cache's folder, and then what it holds or what was cleared."""
    limit_bytes = pruning.limit_bytes()
    if invocation.arguments.clear:
        _clear(invocation.console)
    else:
        _show(invocation.console, limit_bytes)
    return status.OK


def _clear(console: Console) -> None:
    console.if_slow("clearing the cache")
    with closing(Store.open(default_location())) as store:
        size_before = _size(pruning.items(store.root))
        kept = pruning.prune(store.root, 0)
    console.line(store.root)
    console.line(f"Cleared {_megabytes(max(0, size_before - _size(kept)))}.")
    if kept:
        console.line(f"Kept {_megabytes(_size(kept))} that a running judge uses.")


def _show(console: Console, limit_bytes: int) -> None:
    console.if_slow("reading the cache")
    with closing(Store.open(default_location())) as store:
        items = pruning.items(store.root)

    rows = []
    for folder, contents in _CONTENTS_BY_FOLDER.items():
        in_folder = [item for item in items if item.name.startswith(folder)]
        if in_folder:
            rows.append([contents, str(len(in_folder)), _megabytes(_size(in_folder))])

    console.line(store.root)
    if rows:
        console.table(("Holds", "Items", "Size"), rows, right=(1, 2))
    console.paragraph(
        f"{_megabytes(_size(items))} in {plural(len(items), 'item')}, "
        f"of at most {limit_bytes // files.MB} MB (JUDGE_CACHE_MB)."
    )


def _size(items: Iterable[PrunableItem]) -> int:
    return sum(item.size for item in items)


def _megabytes(size: int) -> str:
    return f"{size / files.MB:.1f} MB"

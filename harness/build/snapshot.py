"""A program's files as they were at one moment, and as its build will see them."""

import os
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from harness.build import scan
from harness.build.gather import Gathering, Part
from harness.model.programs import Pairs, Words
from harness.store.digests import digest
from harness.store.tree import Entry, Tree
from harness.text import with_constants

_HEADERS = (".h", ".hpp", ".hh")


class Snapshot(NamedTuple):
    """Everything later is decided from these bytes, so a file that is saved meanwhile changes nothing."""

    folder: str  # the user's folder that holds every part
    files: Mapping[str, bytes]  # by name within it
    tree: Tree


def as_compiled(part: Part, name: str, extensions: Words, constants: Pairs) -> bytes:
    """A source file that was saved as UTF-16, or with a byte-order mark, becomes plain UTF-8."""
    data = part.data
    if name.endswith((*extensions, *_HEADERS)):
        if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
            with suppress(UnicodeError):
                data = data.decode("utf-16").encode()
        elif not scan.is_python(name):  # Python 2 takes the mark for a declaration
            data = data.removeprefix(BOM_UTF8)
    return with_constants(data, constants)


def take(gathering: Gathering, data: Mapping[str, bytes], folder: str) -> Snapshot:
    """`data` has each part's bytes by its place, and `folder` is the source's."""
    root = os.path.commonpath([folder, *map(os.path.dirname, data), *gathering.crossed])
    names = {place: os.path.relpath(place, root) for place in data}

    def runnable(place: str) -> bool:
        # Zips and Windows checkouts lose the executable bit, so it is told from the content.
        return data[place].startswith((b"#!", b"\x7fELF", b"\xcf\xfa")) or names[place] in ("build", "run")

    entries = sorted(Entry(name, digest([data[place]]), runnable(place)) for place, name in names.items())
    folders = sorted(os.path.relpath(crossed, root) for crossed in gathering.crossed)
    return Snapshot(root, {name: data[place] for place, name in names.items()}, Tree(tuple(entries), tuple(folders)))

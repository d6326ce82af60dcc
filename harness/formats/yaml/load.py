"""From a file's bytes to its document."""

import marshal
import os

from harness import files
from harness.errors import UsageError
from harness.formats.yaml.node import Node
from harness.store.digests import digest, key_of
from harness.store.store import Store

MAX_MB = 64
_LAYOUT = 2  # of a parsed file in the cache


def read_yaml(path: str) -> bytes:
    if os.path.getsize(path) > MAX_MB * files.MB:
        raise UsageError(f"{files.shown(path)} is larger than {MAX_MB} MB; move large inputs to files of their own")
    return files.read(path)


def parse_yaml(data: bytes, name: str, store: Store | None = None, lenient: bool = False) -> Node:
    """With a cache, a file seen before costs neither parsing nor the import of the parser."""
    key = key_of("yaml", _LAYOUT, marshal.version, lenient, digest([data]))
    if store and (known := store.recall(key)):
        return Node(marshal.loads(known), name, lenient=lenient)
    from harness.formats.yaml.parse import parse

    raw = parse(data, name, lenient)
    if store:
        store.remember(key, marshal.dumps(raw))
    return Node(raw, name, lenient=lenient)


def load_yaml(path: str, store: Store | None) -> Node:
    return parse_yaml(read_yaml(path), files.shown(path), store)

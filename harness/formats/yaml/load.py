"""From a file's bytes to its document."""

import marshal
import os

from harness import files
from harness.cache import Cache, digest, key_of
from harness.errors import UsageError
from harness.formats.yaml.node import Node

MAX_MB = 64


def read_yaml(path: str) -> bytes:
    if os.path.getsize(path) > MAX_MB * files.MB:
        raise UsageError(f"{files.shown(path)} is larger than {MAX_MB} MB; move large inputs to files of their own")
    return files.read(path)


def parse_yaml(data: bytes, name: str, cache: Cache | None = None, lenient: bool = False) -> Node:
    """With a cache, a file seen before costs neither parsing nor the import of the parser."""
    key = key_of("yaml", marshal.version, lenient, digest([data]))
    if cache and (known := cache.recall(key)):
        return Node(marshal.loads(known), name)
    from harness.formats.yaml.parse import parse

    raw = parse(data, name, lenient)
    if cache:
        cache.remember(key, marshal.dumps(raw))
    return Node(raw, name)


def load_yaml(path: str, cache: Cache | None) -> Node:
    return parse_yaml(read_yaml(path), files.shown(path), cache)

"""Keeps a Python jury program's compiled code, which each launcher would otherwise make anew in each command."""

import marshal
import sys
import warnings
from contextlib import suppress

from harness import files
from harness.model.programs import Words
from harness.store.digests import digest, key_of
from harness.store.store import Store


def bytecode_file(script: Words, store: Store) -> str:
    """It holds the code by the path of each source. There is none if it cannot be kept."""
    try:
        sources = {path: files.read(path) for path in script}
        key = key_of("bytecode", sys.version, [(path, digest([source])) for path, source in sources.items()])
        entry = store.find(key) or store.make(key, lambda entry: files.write(f"{entry}/code", _compiled(sources)))
    except OSError:
        return ""
    return f"{entry}/code"


def _compiled(sources: dict[str, bytes]) -> bytes:
    codes = {}
    for path, source in sources.items():
        # A fault shows again when the program runs, where it reaches that program's stderr.
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            codes[path] = compile(source, path, "exec", dont_inherit=True, optimize=0)
    return marshal.dumps(codes)

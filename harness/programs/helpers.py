"""Finds the local files that a source file includes or imports, so that a change to one of them is noticed."""

import os
import re
import sys
from collections.abc import Iterator

from harness import files

_PYTHON = (".py", ".py2", ".py3")
_IMPORT = r"(?m)(?:^|[;:])[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+(\([^)]*\)|[^\n#;]*)"
_BY_PATH = r"""(?:#[ \t]*include[ \t]*|require\(|from[ \t]+|include(?:_str|_bytes)?!\()["']([^"'\n]+)["']"""
_RUST_MODULE = r"\bmod[ \t]+(\w+)[ \t]*;"
_LONGEST_SOURCE = 4 << 20


def with_helpers(sources: list[str], home: str = "") -> list[str]:
    """The sources, then all that they need. Python modules are also sought anywhere below `home`."""
    found = list(sources)
    root = os.path.dirname(os.path.realpath(sources[0]))
    for path in found:
        text = files.read(path, _LONGEST_SOURCE).decode("latin-1").removeprefix("\xef\xbb\xbf")
        folder = os.path.dirname(os.path.realpath(path))
        named = _modules(text, (folder, root), home) if path.endswith(_PYTHON) else _named_files(text, folder)
        for candidate in map(os.path.normpath, named):
            if candidate not in found and os.path.isfile(candidate):
                found.append(candidate)
    return found


def _named_files(text: str, folder: str) -> Iterator[str]:
    for name in re.findall(_BY_PATH, text):
        # Only relative names: naming a file must not be a way for a solution to be allowed to read it.
        if not name.startswith("/"):
            yield from (f"{folder}/{name}{ending}" for ending in ("", ".js", "/index.js"))
    if "mod" in text:
        for name in re.findall(_RUST_MODULE, text):
            yield from (f"{folder}/{name}.rs", f"{folder}/{name}/mod.rs")


def _modules(text: str, folders: tuple[str, str], home: str) -> Iterator[str]:
    for package, listed in re.findall(_IMPORT, text):
        names = [item.split()[0] for item in listed.strip("()").split(",") if item.strip()]
        for module in [f"{package}.{name}" for name in names] if package else names:
            parts = [part for part in module.split(".") if part]
            if not parts or not parts[0].isidentifier():
                continue
            up = "/.." * max(0, len(package) - len(package.lstrip(".")) - 1)
            paths = [path for folder in folders for path in _module_files(folder + up, parts)]
            if module.startswith("harness.kit"):
                paths = [os.path.dirname(os.path.dirname(__file__)) + "/kit.py"] if home else []
            elif not paths and home and parts[0] not in sys.stdlib_module_names:
                paths = [path for folder in _folders_below(home) for path in _module_files(folder, parts)]
            yield from paths


def _module_files(folder: str, parts: list[str]) -> list[str]:
    stems = ["/".join([folder, *parts[:depth]]) for depth in range(1, len(parts) + 1)]
    return [path for stem in stems for path in (f"{stem}.py", f"{stem}/__init__.py") if os.path.isfile(path)]


def _folders_below(home: str) -> Iterator[str]:
    for folder, children, names in os.walk(home):
        children[:] = [] if "pyvenv.cfg" in names else sorted(c for c in children if c[0] != ".")
        yield folder

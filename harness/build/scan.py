"""Reads from a source's text which files it may need. It names too many rather than too few."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from harness.model.programs import Words

_PYTHON = (".py", ".py2", ".py3")
_JAVASCRIPT = (".js", ".mjs", ".cjs")
_IMPORT = r"(?m)(?:^|[;:])[ \t]*(?:from[ \t]+([\w.]+)[ \t]*)?\bimport\b[ \t]*(\([^)]*\)|[^\n#;]*)"
_LITERAL = r"""(?=["']([^"'\n\0]{1,500})["'])"""
_INCLUDED = r"""(?:include|import|embed|incbin)\w*(?:\s|/\*.*?\*/|[!(\\])*(?:"([^"\n\0]+?)\\?"|<(/[^>\n\0]+)>)"""
_INCLUDE_BY_MACRO = r"#[ \t]*(?:include|embed)[ \t]+[A-Za-z_]"
_REQUIRED = r"""(?:require|import|from)\s*\(?\s*["'`](\.{0,2}/[^"'`\n\0]*)"""
_RUST_MODULE = r"""(?:#\[path\s*=\s*"([^"\n\0]+)"\][^;{]*?)?\bmod\s+(\w+)\s*;"""
_BY_OWN_PATH = (
    *(
        "__file__",
        "argv[0]",
        "sys.path",
        "importlib",
        "__import__",
        "runpy",
        "__spec__",
        "pkgutil",
        "inspect.",
    ),
    *(
        "__dirname",
        "__filename",
        "import.meta",
        "__dir__",
        "__FILE__",
        "$0",
        "BASH_SOURCE",
    ),
)
_WRITES_FILES = r"""["'][wa][bt+]*["']|write_text|write_bytes|ofstream|FileWriter|O_WRONLY|>> *["'/]"""
_C_FAMILY = (
    ".c",
    ".cc",
    ".cpp",
    ".cxx",
    ".c++",
    ".C",
    ".h",
    ".hh",
    ".hpp",
    ".hxx",
    ".inc",
    ".inl",
    ".ipp",
    ".tcc",
    "",
)
_SELF_CONTAINED = (
    ".java",
    ".kt",
    ".go",
    ".cs",
    ".json",
    ".txt",
    ".md",
    ".in",
    ".ans",
    ".out",
)


def is_python(name: str) -> bool:
    return name.endswith(_PYTHON)


def follows_links(name: str) -> bool:
    """Python and Node look for modules beside a link's target. Compilers look beside the link."""
    return name.endswith((*_PYTHON, *_JAVASCRIPT))


def named_files(name: str, text: str) -> Iterator[str]:
    """Paths that are absolute, or relative to the file's folder."""
    stem, extension = os.path.splitext(os.path.basename(name))
    if extension in _JAVASCRIPT:
        yield "package.json"  # it says whether .js files are modules
        for path in re.findall(_REQUIRED, text):
            yield from (
                path + ending
                for ending in ("", ".js", ".json", "/index.js", "/package.json")
            )
    elif extension == ".rs":
        yield from (path for path, _ in re.findall(_INCLUDED, text))
        for path, module in re.findall(_RUST_MODULE, text):
            for folder in (
                "",
                f"{stem}/",
                *(f"{outer}/" for outer in re.findall(r"\bmod\s+(\w+)\s*\{", text)),
            ):
                yield from (
                    [folder + path]
                    if path
                    else (f"{folder}{module}.rs", f"{folder}{module}/mod.rs")
                )
    elif extension in _C_FAMILY:
        yield from (
            quoted or bracketed for quoted, bracketed in re.findall(_INCLUDED, text)
        )
        if re.search(_INCLUDE_BY_MACRO, text):
            yield from (*literals(text), *re.findall(r"[\w./+-]+\.\w+", text))
    elif extension not in (*_PYTHON, *_SELF_CONTAINED):  # any word may name a module
        words = set(re.findall(r"[\w./+-]+", text))
        if extension == ".hs":
            words = {
                name.replace(".", "/")
                for name in re.findall(r"\bimport\s+(?:qualified\s+)?([\w.]+)", text)
            }
        elif extension in (".pas", ".pp"):  # its names have no case
            words |= {word.lower() for word in words}
        yield from (
            word + ending
            for word in sorted(words)
            for ending in ("", extension)
            if ending or "." in word
        )


def python_modules(text: str) -> Iterator[tuple[int, list[str]]]:
    """For each import, its number of leading dots and the parts of its name."""
    for package, listed in re.findall(
        _IMPORT, text.replace("\r", "").replace("\\\n", " ")
    ):
        items = re.sub(r"#.*", "", listed).strip("()").split(",")
        for name in (item.split()[0] for item in items if item.strip()):
            parts = [
                part for part in f"{package}.{name}".split(".") if part.isidentifier()
            ]
            if parts:
                yield len(package) - len(package.lstrip(".")), parts


def literals(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(_LITERAL, text)))


def finds_files_by_own_path(text: str) -> bool:
    return any(sign in text for sign in _BY_OWN_PATH)


def writes_files(text: str) -> bool:
    return bool(re.search(_WRITES_FILES, text))


# The folders outside a Python program in which it looks for modules.


class ModuleFolder(NamedTuple):
    folder: str  # a real path
    is_lost: bool = False  # its name depends on the working or the home folder, and a run has its own of both


def named_by(text: str, home: str) -> list[ModuleFolder]:
    """PYTHONPATH, and what the text adds to `sys.path`. `home` is the program's folder."""
    found = [ModuleFolder(folder) for folder in _python_path()]
    for line in (
        re.findall(r"(?m)^.*\bsys\.path\b.*", text) if "sys.path" in text else ()
    ):
        names = [name for name in literals(line) if not re.search(r"[(),]", name)]
        name = os.path.join("", *names)
        if "__file__" in line:
            found.append(ModuleFolder(f"{home}/{'../' * _levels_up(line)}{name}"))
        elif name.startswith("~") or re.search(r"\.home\(\)|HOME", line):
            rest = name.removeprefix("HOME").removeprefix("~")
            found.append(ModuleFolder(os.path.expanduser(f"~/{rest}"), is_lost=True))
        elif name.startswith("/"):
            found.append(ModuleFolder(name))
        elif name:
            found += [
                ModuleFolder(f"{base}/{name}", is_lost=True)
                for base in (home, os.getcwd())
            ]
    return [
        each._replace(folder=os.path.realpath(each.folder))
        for each in found
        if os.path.isdir(each.folder)
    ]


def _levels_up(line: str) -> int:
    if parents := re.search(r"\.parents\[(\d)\]", line):
        return int(parents[1])
    return max(0, len(re.findall(r"dirname\(|\.parent\b", line)) - 1)


def _python_path() -> list[str]:
    return [
        os.path.abspath(folder)
        for folder in os.environ.get("PYTHONPATH", "").split(":")
        if folder
    ]


def search_path(used: Iterable[ModuleFolder]) -> Words:
    """The setting, if one is needed, with which a run finds the libraries that it could not by itself."""
    lost = [library.folder for library in used if library.is_lost]
    return (f"PYTHONPATH={':'.join((*_python_path(), *lost))}",) if lost else ()

"""Reads from a source's text which other files it may need.

It goes by patterns, and names too many files sooner than too few.
"""

import os
import re
from collections.abc import Iterable, Iterator

from harness.model.programs import Strings
from harness.records import NamedTuple

JAVASCRIPT_EXTENSIONS = (".js", ".mjs", ".cjs")
_PYTHON_EXTENSIONS = (".py", ".py2", ".py3")
# The empty one is for a header with no extension.
_C_EXTENSIONS = (
    ".c", ".cc", ".cpp", ".cxx", ".c++", ".C",
    ".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".ipp", ".tcc", "",
)  # fmt: skip
# Files of these kinds name no others.
_SELF_CONTAINED_EXTENSIONS = (
    ".java", ".kt", ".go", ".cs", ".json", ".txt", ".md", ".in", ".ans", ".out",
)  # fmt: skip

# It looks ahead, so that a quote which ends one match can start the next.
_STRING_LITERAL = r"""(?=["']([^"'\n\0]{1,500})["'])"""
_PYTHON_IMPORT = (
    r"(?m)(?:^|[;:])[ \t]*(?:from[ \t]+([\w.]+)[ \t]*)?"
    r"\bimport\b[ \t]*(\([^)]*\)|[^\n#;]*)"
)
# A line that names `sys.path`. If it ends by opening a bracket, as a formatter wraps
# it, the lines that are indented further belong to it.
_SYS_PATH_STATEMENT = (
    r"(?m)^(?P<indent>[ \t]*+).*\bsys\.path\b"
    r"(?:.*[(\[][ \t\r]*(?:\n(?P=indent)[ \t].*)+|.*)"
)
# A name in quotes, or an absolute one in angle brackets. Without the possessive
# quantifiers, a row of comments would take exponential time.
_INCLUDE = (
    r"(?:include|import|embed|incbin)\w*+(?:\s|/\*.*?\*/|[!(\\])*+"
    r"""(?:"([^"\n\0]+?)\\?"|<(/[^>\n\0]+)>)"""
)
_INCLUDE_BY_MACRO = r"#[ \t]*(?:include|embed)[ \t]+[A-Za-z_]"
_JAVASCRIPT_IMPORT = r"""(?:require|import|from)\s*\(?\s*["'`](\.{0,2}/[^"'`\n\0]*)"""
_RUST_MODULE = r"""(?:#\[path\s*=\s*"([^"\n\0]+)"\][^;{]*?)?\bmod\s+(\w+)\s*;"""
_RUST_INLINE_MODULE = r"\bmod\s+(\w+)\s*\{"
_HASKELL_IMPORT = r"\bimport\s+(?:qualified\s+)?([\w.]+)"
_OPENS_FOR_WRITING = (
    r"""["'][wa][bt+]*["']|write_text|write_bytes|ofstream|FileWriter|O_WRONLY"""
    r"""|>> *["'/]"""
)
# The ways in which a script learns its own path.
_OWN_PATH_SIGNS = (
    "__file__",
    "argv[0]",
    "sys.path",
    "importlib",
    "__import__",
    "runpy",
    "__spec__",
    "pkgutil",
    "inspect.",
    "__dirname",
    "__filename",
    "import.meta",
    "__dir__",
    "__FILE__",
    "$0",
    "BASH_SOURCE",
)


class PythonLibrary(NamedTuple):
    """A folder outside a Python program in which it looks for modules."""

    folder: str  # a real path
    # Its name depends on the working or the home folder, and a run has its own of both.
    needs_pythonpath: bool = False


def is_python(name: str) -> bool:
    """Tells by its name whether a file is a Python source."""
    return name.endswith(_PYTHON_EXTENSIONS)


def follows_links(name: str) -> bool:
    """Tells whether a linked file finds its modules beside the link's target.

    Python and Node look there. Compilers look beside the link.
    """
    return name.endswith((*_PYTHON_EXTENSIONS, *JAVASCRIPT_EXTENSIONS))


def literals(text: str) -> list[str]:
    """Returns each distinct piece of text that stands between two quotes."""
    return list(dict.fromkeys(re.findall(_STRING_LITERAL, text)))


def finds_files_by_own_path(text: str) -> bool:
    """Tells whether a script may work out other paths from its own."""
    return any(sign in text for sign in _OWN_PATH_SIGNS)


def writes_files(text: str) -> bool:
    """Tells whether a source seems to open a file for writing."""
    return bool(re.search(_OPENS_FOR_WRITING, text))


def named_files(name: str, text: str) -> Iterator[str]:
    """Yields the paths that a source may include, absolute or from its folder.

    For Python, see `python_modules`.
    """
    stem, extension = os.path.splitext(os.path.basename(name))
    if extension in JAVASCRIPT_EXTENSIONS:
        yield from _javascript_files(text)
    elif extension == ".rs":
        yield from _rust_files(text, stem)
    elif extension in _C_EXTENSIONS:
        yield from _c_files(text)
    elif extension not in (*_PYTHON_EXTENSIONS, *_SELF_CONTAINED_EXTENSIONS):
        yield from _files_named_by_any_word(text, extension)


def _javascript_files(text: str) -> Iterator[str]:
    yield "package.json"  # it says whether .js files are modules
    for path in re.findall(_JAVASCRIPT_IMPORT, text):
        for ending in ("", ".js", ".json", "/index.js", "/package.json"):
            yield path + ending


def _rust_files(text: str, stem: str) -> Iterator[str]:
    for quoted, _ in re.findall(_INCLUDE, text):
        yield quoted
    inline_modules = re.findall(_RUST_INLINE_MODULE, text)
    folders = ["", *(f"{name}/" for name in (stem, *inline_modules))]
    for explicit_path, module in re.findall(_RUST_MODULE, text):
        for folder in folders:
            if explicit_path:
                yield folder + explicit_path
            else:
                yield f"{folder}{module}.rs"
                yield f"{folder}{module}/mod.rs"


def _c_files(text: str) -> Iterator[str]:
    for quoted, bracketed in re.findall(_INCLUDE, text):
        yield quoted or bracketed
    if re.search(_INCLUDE_BY_MACRO, text):  # then the name could be anywhere
        yield from literals(text)
        yield from re.findall(r"[\w./+-]+\.\w+", text)


def _files_named_by_any_word(text: str, extension: str) -> Iterator[str]:
    if extension == ".hs":
        words = {name.replace(".", "/") for name in re.findall(_HASKELL_IMPORT, text)}
    else:
        words = set(re.findall(r"[\w./+-]+", text))
    if extension in (".pas", ".pp"):  # Pascal's names have no case
        words |= {word.lower() for word in words}
    for word in sorted(words):
        if "." in word:
            yield word
        yield word + extension


def python_modules(text: str) -> Iterator[tuple[int, list[str]]]:
    """Yields, for each import, its number of leading dots and the parts of its name."""
    unbroken = text.replace("\r", "").replace("\\\n", " ")
    for package, imported in re.findall(_PYTHON_IMPORT, unbroken):
        dots = len(package) - len(package.lstrip("."))
        for item in re.sub(r"#.*", "", imported).strip("()").split(","):
            if not item.strip():
                continue
            full_name = f"{package}.{item.split()[0]}"
            parts = [part for part in full_name.split(".") if part.isidentifier()]
            if parts:
                yield dots, parts


def python_libraries(text: str, program_folder: str) -> list[PythonLibrary]:
    """Returns the folders on PYTHONPATH, and those that the text adds to `sys.path`."""
    libraries = [PythonLibrary(folder) for folder in _pythonpath()]
    if "sys.path" in text:
        for statement in re.finditer(_SYS_PATH_STATEMENT, text):
            libraries += _libraries_added_by(statement[0], program_folder)
    return [
        library._replace(folder=os.path.realpath(library.folder))
        for library in libraries
        if os.path.isdir(library.folder)
    ]


def _libraries_added_by(statement: str, program_folder: str) -> list[PythonLibrary]:
    # The code between two strings also stands between quotes, and is no part of a path.
    parts = [
        literal for literal in literals(statement) if not re.search(r"[(),]", literal)
    ]
    path = os.path.join("", *parts)
    if "__file__" in statement:
        return [
            PythonLibrary(f"{program_folder}/{'../' * _levels_up(statement)}{path}")
        ]
    if path.startswith("~") or re.search(r"\.home\(\)|HOME", statement):
        below_home = path.removeprefix("HOME").removeprefix("~")
        folder = os.path.expanduser(f"~/{below_home}")
        return [PythonLibrary(folder, needs_pythonpath=True)]
    if path.startswith("/"):
        return [PythonLibrary(path)]
    if not path:
        return []
    return [
        PythonLibrary(f"{base}/{path}", needs_pythonpath=True)
        for base in (program_folder, os.getcwd())
    ]


def _levels_up(statement: str) -> int:
    """Counts how far above its own folder a statement goes from `__file__`."""
    parents = re.search(r"\.parents\[(\d)\]", statement)
    if parents:
        return int(parents[1])
    return max(0, len(re.findall(r"dirname\(|\.parent\b", statement)) - 1)


def _pythonpath() -> list[str]:
    folders = os.environ.get("PYTHONPATH", "").split(":")
    return [os.path.abspath(folder) for folder in folders if folder]


def pythonpath_setting(used: Iterable[PythonLibrary]) -> Strings:
    """Returns the setting, if one is needed, with which a run finds its libraries."""
    folders = [library.folder for library in used if library.needs_pythonpath]
    if not folders:
        return ()
    return (f"PYTHONPATH={':'.join((*_pythonpath(), *folders))}",)

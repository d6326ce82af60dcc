"""Chooses a program's language and its entry point."""

import os
import re
from collections.abc import Collection, Mapping, Sequence

from harness.build import scan
from harness.errors import UsageError, suggest
from harness.model.programs import Language, Strings
from harness.records import NamedTuple

FileContents = Mapping[str, bytes]  # by name within the program

UNKNOWN_LANGUAGE_ADVICE = (
    "name its language with --language NAME, or give the command that runs it after "
    "--, as in '-- COMMAND FILE'"
)
OTHER_PYTHONS = ("python2", "pypy3")  # a #! line chooses them

# An extension names its language too: py, rs, kt.
_ALIASES = {
    "python": "python3",
    "cpython": "python3",
    "pypy": "pypy3",
    "gcc": "c",
    "g++": "cpp",
    "c#": "csharp",
    "mono": "csharp",
    "golang": "go",
    "node": "javascript",
    "nodejs": "javascript",
    "ghc": "haskell",
    "fpc": "pascal",
    "freepascal": "pascal",
}
# By language: the names that ask for one of its standards, such as c++17.
_STANDARDS = {
    "cpp": r"(?:gnu)?(?:[cg]?\+\+|cpp|cxx)(98|03|11|14|17|20|23|26)",
    "c": r"(?:gnu|gnuc|c)(89|90|99|11|17|18|23)",
}
_OTHER_PYTHON_SHEBANG = rb"(?:\xef\xbb\xbf)?#![^\n]*(python2|pypy2|pypy3)"
_DEFINES_MAIN = (
    rb"(?m)\bmain\s*\("
    rb"|\b(?:void|int)\s+Main\s*\("  # C#
    rb"|__main__"  # Python
    rb"|^main\s*(?:::|=)"  # Haskell
    rb"|^(?i:program)\s+\w+\s*[;(]"  # Pascal
)
_JAVA_COMMENT_OR_STRING = (
    r'(?s)//[^\n]*|/\*.*?\*/|""".*?"""|"(?:\\.|[^"\\])*"|\'(?:\\.|[^\'\\])*\''
)
# A brace, the declaration of a type, or that of a main method.
_JAVA_STRUCTURE = (
    r"[{}]"
    r"|(?P<public>public\s+(?:\w+\s+)*?)?(?<![.\w])(?:class|interface|enum|record)"
    r"\s+(?P<type>[\w$]+)"
    r"|\bvoid\s+main\s*\((?P<parameters>[^)]*)"
)


class JavaClasses(NamedTuple):
    """The two classes of a Java file that matter for building and running it."""

    public: str  # javac wants the file to be named after it
    main: str  # the one to run, with its package


def extensions(languages: Sequence[Language]) -> Strings:
    """Returns every extension that marks a source in one of the languages."""
    return tuple(
        extension for language in languages for extension in language.extensions
    )


def source_extensions(language: Language) -> Strings:
    """Returns the extensions that a language's sources may have, shared ones too."""
    if language.name in OTHER_PYTHONS:
        return (*language.extensions, ".py", ".py3")
    return language.extensions


def is_interpreted(language: Language) -> bool:
    """Tells whether a language's programs read their sources when they run."""
    return any("{main}" in part or "{sources}" in part for part in language.run)


def runs_a_class(language: Language) -> bool:
    """Tells whether a language starts a program by the name of its class, like Java."""
    return any("{class}" in part for part in language.run)


def named(name: str, languages: Sequence[Language]) -> Language:
    """Finds a language by its name, an alias or an extension, or raises UsageError.

    For a name such as c++17, `standard_flags` gives what the compiler needs too.
    """
    language = _find(name, languages)
    if language:
        return language
    standard = _standard(name)
    if standard:
        return named(standard[0], languages)
    names = [language.name for language in languages]
    hint = suggest(name, names, max_listed=len(names))
    raise UsageError(f"config.yaml has no language '{name}'; {hint}")


def standard_flags(name: str, languages: Sequence[Language]) -> Strings:
    """Returns the flag for the standard that a language's name asks for, if any."""
    if not name or _find(name, languages):
        return ()
    standard = _standard(name)
    if not standard:
        return ()
    language, year = standard
    if language == "cpp":
        return (f"-std=gnu++{year}",)
    if year == "23":
        return ("-std=gnu2x",)  # its only name before GCC 14
    return (f"-std=gnu{year}",)


def checking_standard(language: Language, flags: Strings) -> Language:
    """Makes a compiler's lack of a standard the machine's fault, and not a CE."""
    if language.version[1:] != ("--version",):
        return language
    kind = "c++" if language.name == "cpp" else "c"
    empty_build = (language.version[0], *flags, "-fsyntax-only", "-x", kind, os.devnull)
    return language._replace(version=empty_build)


def for_solutions(language: Language) -> Language:
    """Returns the language with the solutions' own Python in place of the judge's."""
    if not language.solution_python:
        return language

    def with_python(command: Strings) -> Strings:
        python = language.solution_python
        return tuple(word.replace("{python}", python) for word in command)

    return language._replace(
        build=with_python(language.build), run=with_python(language.run)
    )


def _standard(name: str) -> tuple[str, str] | None:
    """Returns the language and the year in a name such as c++17."""
    for language, pattern in _STANDARDS.items():
        match = re.fullmatch(pattern, _normalised(name))
        if match:
            return language, match[1]
    return None


def _normalised(name: str) -> str:
    return name.lower().lstrip(".").replace(" ", "")


def _find(name: str, languages: Sequence[Language]) -> Language | None:
    by_name = {language.name.lower(): language for language in languages}
    by_name.update({language.name: language for language in languages})
    normalised = _normalised(name)
    for spelling in (name, normalised, _ALIASES.get(normalised)):
        if spelling in by_name:
            return by_name[spelling]
    for language in languages:
        if any(extension[1:] == normalised for extension in language.extensions):
            return language
    return None


def detect(own: FileContents, languages: Sequence[Language]) -> Language:
    """Finds the language of a program's files, or raises UsageError."""
    present = _languages_of(own, languages)
    if not present:
        unknown = sorted({os.path.splitext(name)[1] for name in own} - {""})
        raise UsageError(
            f"config.yaml has no language for {', '.join(unknown) or 'its'} files; "
            f"{UNKNOWN_LANGUAGE_ADVICE}"
        )
    with_main = _languages_of(list(filter(_is_called_main, own)), present)
    language = (with_main or present)[0]
    # A C++ compiler takes C files too, but not the other way round.
    if language.name == "c" or not with_main:
        language = next((other for other in present if other.name == "cpp"), language)

    sources = [name for name in own if name.endswith(language.extensions)]
    main = next(filter(_is_called_main, sources), sources[0])
    shebang = re.match(_OTHER_PYTHON_SHEBANG, own[main])
    if not shebang:
        return language
    return named("pypy3" if shebang[1] == b"pypy3" else "python2", languages)


def _languages_of(
    names: Collection[str], languages: Sequence[Language]
) -> list[Language]:
    return [
        language
        for language in languages
        if any(name.endswith(language.extensions) for name in names)
    ]


def main_file(
    sources: FileContents, own: Collection[str], language: Language, entry: str = ""
) -> str:
    """Returns the source at which a program starts.

    `entry` is the file or class that was asked for, if any. A file that is not among
    the program's `own` is chosen only by its name, or if nothing else can be.
    """
    if len(sources) == 1:
        return next(iter(sources))
    interpreted = is_interpreted(language)

    def rank(name: str) -> tuple[bool, ...]:
        java_class = name.removesuffix(".java").replace("/", ".")
        was_asked_for = entry in (name, os.path.basename(name), _stem(name), java_class)
        name_counts = "/" not in name or not interpreted
        defines_main = bool(re.search(_DEFINES_MAIN, sources[name]))
        return (
            was_asked_for,
            name_counts and _stem(name) == "__main__",
            name_counts and _is_called_main(name),
            name in own and (defines_main or interpreted),
            not _is_imported(name, sources),
            defines_main,
        )

    return max(sources, key=rank)


def separate_programs(own: FileContents, languages: Sequence[Language]) -> list[str]:
    """Returns the files of a folder that could each be run alone.

    If just one of them is called main, it is the only one returned.
    """
    all_extensions = extensions(languages)
    script_extensions = extensions(list(filter(is_interpreted, languages)))
    sources = {
        name: data for name, data in own.items() if name.endswith(all_extensions)
    }
    programs = []
    for name, data in sources.items():
        can_start = name.endswith(script_extensions) or re.search(_DEFINES_MAIN, data)
        if can_start and not _is_imported(name, sources):
            programs.append(name)
    called_main = list(filter(_is_called_main, programs))
    return called_main if len(called_main) == 1 else programs


def _stem(name: str) -> str:
    return os.path.splitext(os.path.basename(name))[0]


def _is_called_main(name: str) -> bool:
    return _stem(name).lower() in ("main", "__main__")


def _is_imported(name: str, sources: FileContents) -> bool:
    return any(
        _imports(other, data.decode(errors="replace"), name)
        for other, data in sources.items()
        if other != name
    )


def _imports(importer: str, text: str, name: str) -> bool:
    if scan.is_python(importer):
        imported = {part for _, module in scan.python_modules(text) for part in module}
        packages = name.split("/")[:-1]
        return not imported.isdisjoint((_stem(name), *packages))
    return any(
        os.path.normpath(f"{importer}/../{path}") == name
        for path in scan.named_files(importer, text)
    )


def java_classes(name: str, data: bytes) -> JavaClasses:
    """Finds the public class and the main class of a Java file."""
    code = re.sub(_JAVA_COMMENT_OR_STRING, " ", data.decode("utf-8", "replace"))
    stem = _stem(name)
    public = ""
    current = stem
    depth = 0
    # For each class with a main method, whether that takes what a JVM passes.
    takes_strings: dict[str, bool] = {}
    for match in re.finditer(_JAVA_STRUCTURE, code):
        if match[0] == "{":
            depth += 1
        elif match[0] == "}":
            depth -= 1
        elif match["type"] and depth == 0:
            current = match["type"]
            if match["public"]:
                public = current
        elif not match["type"] and depth == 1 and not takes_strings.get(current):
            takes_strings[current] = "String" in match["parameters"]

    def rank(candidate: str) -> tuple[bool, ...]:
        likely_names = (public, stem, "Main", "Solution")
        return takes_strings[candidate], *(candidate == name for name in likely_names)

    main = max(takes_strings, key=rank, default=public or stem)
    package = re.search(r"\bpackage\s+([\w.]+)\s*;", code)
    if package:
        main = f"{package[1]}.{main}"
    return JavaClasses(public=public or stem, main=main)

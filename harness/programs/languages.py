"""Chooses a program's language and its entry point."""

import os
import re
from collections.abc import Sequence

from harness import files
from harness.errors import UsageError
from harness.model.programs import Language, Words

_JAVA_NOISE = r'(?s)//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"|\'(?:\\.|[^\'\\])*\''
_JAVA_SHAPE = r"[{}]|(public\s+(?:\w+\s+)*?)?\b(?:class|interface|enum|record)\s+(\w+)|\bvoid\s+main\s*\("
_DEFINES_MAIN = rb"\bmain\s*\(|__main__"


def extensions(languages: Sequence[Language]) -> Words:
    return tuple(extension for language in languages for extension in language.extensions)


def detect(paths: Sequence[str], languages: Sequence[Language], name: str = "") -> Language:
    by_name = {language.name: language for language in languages}
    if not name:
        found = [language for language in languages if any(path.endswith(language.extensions) for path in paths)]
        if not found:
            endings = sorted({os.path.splitext(path)[1] for path in paths} - {""})
            raise UsageError(f"config.yaml has no language for {', '.join(endings) or 'its'} files")
        # A C++ compiler takes C files too, but not the other way round.
        language = by_name["cpp"] if by_name.get("cpp") in found else found[0]
        first = next(path for path in paths if path.endswith(language.extensions))
        if not re.match(rb"#![^\n]*python2", files.read(first, 256)):
            return language
        name = "python2"
    if name not in by_name:
        raise UsageError(f"config.yaml has no language '{name}'")
    return by_name[name]


def main_file(sources: Sequence[str], entry: str = "") -> str:
    def rank(path: str) -> tuple[bool, ...]:
        name = os.path.basename(path)
        stem = os.path.splitext(name)[0]
        return entry in (name, stem), stem == "__main__", stem.lower() == "main", _defines_main(path)

    return sources[0] if len(sources) == 1 else max(sources, key=rank)


def _defines_main(path: str) -> bool:
    return bool(re.search(_DEFINES_MAIN, files.read(path)))


def java_classes(path: str) -> tuple[str, str]:
    """The public class, which javac wants the file to be named after, and the class to run."""
    text = re.sub(_JAVA_NOISE, " ", files.read(path).decode("utf-8", "replace"))
    stem = os.path.splitext(os.path.basename(path))[0]
    public, runnable, current, depth = "", [], stem, 0
    for match in re.finditer(_JAVA_SHAPE, text):
        if match[0] in "{}":
            depth += 1 if match[0] == "{" else -1
        elif match[2] and depth == 0:
            current, public = match[2], match[2] if match[1] else public
        elif not match[2] and depth == 1:
            runnable.append(current)
    main = public if public in runnable else runnable[0] if runnable else public or stem
    package = re.search(r"\bpackage\s+([\w.]+)\s*;", text)
    return public or stem, f"{package[1]}.{main}" if package else main

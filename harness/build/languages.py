"""Chooses a program's language and its entry point."""

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from harness.build import scan
from harness.errors import UsageError, suggest
from harness.model.programs import Grader, Language, Overlay, Source, Words

Files = Mapping[str, bytes]  # by name within the program

OTHER_WAYS = "name its language with --language NAME, or give the command that runs it after --, as in '-- COMMAND FILE'"

_JAVA_NOISE = r'(?s)//[^\n]*|/\*.*?\*/|""".*?"""|"(?:\\.|[^"\\])*"|\'(?:\\.|[^\'\\])*\''
_JAVA_SHAPE = r"[{}]|(public\s+(?:\w+\s+)*?)?(?<![.\w])(?:class|interface|enum|record)\s+([\w$]+)|\bvoid\s+main\s*\(([^)]*)"
_DEFINES_MAIN = rb"(?m)\bmain\s*\(|\b(?:void|int)\s+Main\s*\(|__main__|^main\s*(?:::|=)|^(?i:program)\s+\w+\s*[;(]"
_OTHER_PYTHONS = ("python2", "pypy3")  # a #! line chooses them
# Beside these, an extension names its language: py, rs, kt.
_ALIASES = {
    **{
        "python": "python3",
        "cpython": "python3",
        "pypy": "pypy3",
        "gcc": "c",
        "g++": "cpp",
        "c#": "csharp",
    },
    **{
        "mono": "csharp",
        "golang": "go",
        "node": "javascript",
        "nodejs": "javascript",
        "ghc": "haskell",
    },
    **{"fpc": "pascal", "freepascal": "pascal"},
}


def extensions(languages: Sequence[Language]) -> Words:
    return tuple(
        extension for language in languages for extension in language.extensions
    )


def endings(language: Language) -> Words:
    return (
        (*language.extensions, ".py", ".py3")
        if language.name in _OTHER_PYTHONS
        else language.extensions
    )


def is_interpreted(language: Language) -> bool:
    """Its sources are read when it runs."""
    return any("{main}" in word or "{sources}" in word for word in language.run)


def named(name: str, languages: Sequence[Language]) -> Language:
    by_name = {each.name.lower(): each for each in languages} | {
        each.name: each for each in languages
    }
    by_extension = {
        ending[1:]: each for each in reversed(languages) for ending in each.extensions
    }
    spelled = name.lower().lstrip(".")
    if (
        found := by_name.get(name)
        or by_name.get(spelled)
        or by_name.get(_ALIASES.get(spelled, ""))
    ):
        return found
    if found := by_extension.get(spelled):
        return found
    if standard := re.fullmatch(r"(?:c|gnu|g)(\+\+|pp)?(\d\d)", spelled):
        plus = "++" * bool(standard[1])
        hint = f"for a standard, use --language {'cpp' if plus else 'c'} --flags -std=gnu{plus}{standard[2]}"
    elif (hint := suggest(name, by_name)).endswith("..."):
        hint = f"choose from {', '.join(each.name for each in languages)}"
    raise UsageError(f"config.yaml has no language '{name}'; {hint}")


def detect(own: Files, languages: Sequence[Language]) -> Language:
    by_name = {language.name: language for language in languages}
    found = [
        language
        for language in languages
        if any(path.endswith(language.extensions) for path in own)
    ]
    if not found:
        unknown = sorted({os.path.splitext(path)[1] for path in own} - {""})
        raise UsageError(
            f"config.yaml has no language for {', '.join(unknown) or 'its'} files; {OTHER_WAYS}"
        )
    mains = [
        each
        for each in found
        if any(_is_main(path) and path.endswith(each.extensions) for path in own)
    ]
    language = (mains or found)[0]
    # A C++ compiler takes C files too, but not the other way round.
    if by_name.get("cpp") in found and (language.name == "c" or not mains):
        language = by_name["cpp"]
    sources = sorted(
        (path for path in own if path.endswith(language.extensions)),
        key=_is_main,
        reverse=True,
    )
    asked = re.match(
        rb"(?:\xef\xbb\xbf)?#![^\n]*(python2|pypy2|pypy3)", own[sources[0]]
    )
    if not asked:
        return language
    return named("pypy3" if asked[1] == b"pypy3" else "python2", languages)


def _stem(name: str) -> str:
    return os.path.splitext(os.path.basename(name))[0]


def _is_main(name: str) -> bool:
    return _stem(name).lower() in ("main", "__main__")


def main_file(
    sources: Files, own: Collection[str], language: Language, entry: str = ""
) -> str:
    """A file that the problem includes is the entry point only by its name, or if nothing else can be."""

    def rank(name: str) -> tuple[bool, ...]:
        defines_main = bool(re.search(_DEFINES_MAIN, sources[name]))
        can_start = name in own and (defines_main or is_interpreted(language))
        chosen = entry in (
            name,
            os.path.basename(name),
            _stem(name),
            name.removesuffix(".java").replace("/", "."),
        )
        at_top = "/" not in name or not is_interpreted(language)
        by_name = (at_top and _stem(name) == "__main__", at_top and _is_main(name))
        return (
            chosen,
            *by_name,
            can_start,
            not _is_imported(name, sources),
            defines_main,
        )

    return next(iter(sources)) if len(sources) == 1 else max(sources, key=rank)


def _is_imported(name: str, sources: Files) -> bool:
    for other, data in sources.items():
        text = data.decode(errors="replace")
        if scan.is_python(other):
            names = {part for _, module in scan.python_modules(text) for part in module}
            imported = bool(names & {_stem(name), *name.split("/")[:-1]})
        else:
            imported = name in (
                os.path.normpath(f"{other}/../{path}")
                for path in scan.named_files(other, text)
            )
        if imported and other != name:
            return True
    return False


def separate_programs(own: Files, languages: Sequence[Language]) -> list[str]:
    """The files of a folder that could each be run alone, unless a name says which one is meant."""
    sources = {
        name: data for name, data in own.items() if name.endswith(extensions(languages))
    }
    scripts = extensions(
        [language for language in languages if is_interpreted(language)]
    )
    programs = [
        name
        for name, data in sources.items()
        if (name.endswith(scripts) or re.search(_DEFINES_MAIN, data))
        and not _is_imported(name, sources)
    ]
    mains = [name for name in programs if _is_main(name)]
    return mains if len(mains) == 1 else programs


def java_classes(name: str, data: bytes) -> tuple[str, str]:
    """The public class, which javac wants the file to be named after, and the class to run."""
    text = re.sub(_JAVA_NOISE, " ", data.decode("utf-8", "replace"))
    stem = _stem(name)
    public, current, depth = "", stem, 0
    mains: dict[str, bool] = {}  # whether each takes the arguments that a JVM passes
    for match in re.finditer(_JAVA_SHAPE, text):
        if match[0] in "{}":
            depth += 1 if match[0] == "{" else -1
        elif match[2] and depth == 0:
            current, public = match[2], match[2] if match[1] else public
        elif not match[2] and depth == 1:
            mains[current] = mains.get(current, False) or "String" in match[3]

    def rank(each: str) -> tuple[bool, ...]:
        return (
            mains[each],
            each == public,
            each == stem,
            each == "Main",
            each == "Solution",
        )

    main = max(mains, key=rank, default=public or stem)
    package = re.search(r"\bpackage\s+([\w.]+)\s*;", text)
    return public or stem, f"{package[1]}.{main}" if package else main


# Chooses the jury's files that a program is built with.

_STANDS_IN = {"pypy3": "python3", "python2": "python3"}


def grader_for(overlay: Overlay, language: Language) -> Grader:
    """All that fit the language, as one. Raises UsageError if only other languages have the grader that is needed."""
    offered = {grader.language for grader in overlay.graders}
    name = language.name if language.name in offered else _STANDS_IN.get(language.name)
    fitting = [grader for grader in overlay.graders if grader.language in ("", name)]
    entry = next((grader.entry for grader in fitting if grader.entry), "")
    if not entry and (
        others := [grader.language for grader in overlay.graders if grader.entry]
    ):
        raise UsageError(
            f"the problem has no grader for {language.name}, only for {', '.join(dict.fromkeys(others))}"
        )
    return Grader(
        language=language.name,
        files=tuple(file for grader in fitting for file in grader.files),
        solution_name=next(
            (grader.solution_name for grader in fitting if grader.solution_name), ""
        ),
        entry=entry,
        flags=tuple(flag for grader in fitting for flag in grader.flags),
    )


# Fits --flags and --debug into a language's commands.

_JUDGE_MACRO = "ONLINE_JUDGE"
_UNDEFINE = f"-U{_JUDGE_MACRO}"
# The options that take a path, joined to them or as the next word.
_PATH_OPTIONS = (
    *(
        "-isystem",
        "-iquote",
        "-idirafter",
        "-include",
        "-imacros",
        "-I",
        "-L",
        "-Fu",
        "-Fi",
        "-i",
    ),
    *("-classpath", "--class-path", "-cp", "-sourcepath", "-lib:", "-r:"),
)
_INPUTS = (".a", ".o", ".so", ".c", ".cc", ".cpp")


def applied(language: Language, source: Source) -> tuple[Language, dict[str, Words]]:
    """The language as this source is to have it, and the words for `{flags}` and `{properties}`."""
    flags = tuple(_anchored(source.flags))
    if _UNDEFINE in flags:
        # Each compiler has its own way to define it, and some have none to undo that. A later flag may define it again.
        after_last = len(flags) - flags[::-1].index(_UNDEFINE)
        flags = (*_without_macro(flags[:after_last]), *flags[after_last:])
        language = language._replace(
            build=_without_macro(language.build), run=_without_macro(language.run)
        )
    properties = tuple(
        flag
        for flag in flags
        if flag.startswith("-D") and "{properties}" in language.run
    )
    flags = tuple(flag for flag in flags if flag not in properties)
    if flags and "{flags}" not in language.build:
        if is_interpreted(language) or not language.build:
            raise UsageError(f"{language.name} has no compiler to take --flags")
        raise UsageError(
            f"--flags needs the word {{flags}} in the build command of {language.name}, in config.yaml"
        )
    if source.debug:
        flags = (*language.debug, *flags)
        run = (language.run[0], *language.debug_run, *language.run[1:])
        language = language._replace(
            run=run, env=(*language.env, *map(_with_users_options, language.debug_env))
        )
    build = tuple(_not_overridden(language.build, flags))
    return language._replace(build=build), {
        "{flags}": flags,
        "{properties}": properties,
    }


def _without_macro(words: Words) -> Words:
    return tuple(
        word
        for word in words
        if not re.fullmatch(rf"-(?:[DUd]|define:){_JUDGE_MACRO}(?:=.*)?", word)
    )


def _anchored(flags: Words) -> Iterator[str]:
    """A build runs in another folder, so the paths that flags name are made absolute."""
    for before, flag in zip(("", *flags), flags, strict=False):
        option = next(
            (option for option in _PATH_OPTIONS if flag.startswith(option)), ""
        )
        if before in _PATH_OPTIONS or (
            flag.endswith(_INPUTS) and not flag.startswith("-")
        ):
            yield _absolute(flag)
        else:
            yield option + _absolute(flag[len(option) :]) if option else flag


def _absolute(paths: str) -> str:
    """What is not here stays as it is: `-include cassert` names a header that the compiler finds."""
    parts = [os.path.expanduser(part) for part in paths.split(":")]
    return ":".join(
        os.path.abspath(part) if os.path.exists(part) else part for part in parts
    )


def _not_overridden(build: Words, flags: Words) -> Iterator[str]:
    """Most compilers let the last flag win, but rustc refuses a second edition or level of optimisation."""
    given = {flag.partition("=")[0] for flag in flags}
    optimises = any(flag == "-O" or "opt-level=" in flag for flag in flags)
    for before, word in zip(("", *build), build, strict=False):
        edition = "--edition" in given and "--edition" in (
            before,
            word.partition("=")[0],
        )
        if not edition and not (optimises and word == "-O"):
            yield word


def _with_users_options(setting: str) -> str:
    """A sanitizer takes the last value of each option, so the user's own win."""
    name = setting.partition("=")[0]
    return (
        f"{setting}:{os.environ[name]}"
        if name.endswith("SAN_OPTIONS") and os.environ.get(name)
        else setting
    )

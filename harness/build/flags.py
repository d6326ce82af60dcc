"""Fits --flags and --debug into a language's commands."""

import os
import re
from collections.abc import Iterator

from harness.build.languages import is_interpreted
from harness.errors import UsageError
from harness.model.programs import Language, Source, Words

_JUDGE_MACRO = "ONLINE_JUDGE"
_UNDEFINE = f"-U{_JUDGE_MACRO}"
# The options that take a path, joined to them or as the next word.
_PATH_OPTIONS = (
    *("-isystem", "-iquote", "-idirafter", "-include", "-imacros", "-I", "-L", "-Fu", "-Fi", "-i"),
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
        language = language._replace(build=_without_macro(language.build), run=_without_macro(language.run))
    properties = tuple(flag for flag in flags if flag.startswith("-D") and "{properties}" in language.run)
    flags = tuple(flag for flag in flags if flag not in properties)
    if flags and "{flags}" not in language.build:
        if is_interpreted(language) or not language.build:
            raise UsageError(f"{language.name} has no compiler to take --flags")
        raise UsageError(f"--flags needs the word {{flags}} in the build command of {language.name}, in config.yaml")
    if source.debug:
        flags = (*language.debug, *flags)
        run = (language.run[0], *language.debug_run, *language.run[1:])
        language = language._replace(run=run, env=(*language.env, *map(_with_users_options, language.debug_env)))
    build = tuple(_not_overridden(language.build, flags))
    return language._replace(build=build), {"{flags}": flags, "{properties}": properties}


def _without_macro(words: Words) -> Words:
    return tuple(word for word in words if not re.fullmatch(rf"-(?:[DUd]|define:){_JUDGE_MACRO}(?:=.*)?", word))


def _anchored(flags: Words) -> Iterator[str]:
    """A build runs in another folder, so the paths that flags name are made absolute."""
    for before, flag in zip(("", *flags), flags, strict=False):
        option = next((option for option in _PATH_OPTIONS if flag.startswith(option)), "")
        if before in _PATH_OPTIONS or (flag.endswith(_INPUTS) and not flag.startswith("-")):
            yield _absolute(flag)
        else:
            yield option + _absolute(flag[len(option) :]) if option else flag


def _absolute(paths: str) -> str:
    """What is not here stays as it is: `-include cassert` names a header that the compiler finds."""
    parts = [os.path.expanduser(part) for part in paths.split(":")]
    return ":".join(os.path.abspath(part) if os.path.exists(part) else part for part in parts)


def _not_overridden(build: Words, flags: Words) -> Iterator[str]:
    """Most compilers let the last flag win, but rustc refuses a second edition or level of optimisation."""
    given = {flag.partition("=")[0] for flag in flags}
    optimises = any(flag == "-O" or "opt-level=" in flag for flag in flags)
    for before, word in zip(("", *build), build, strict=False):
        edition = "--edition" in given and "--edition" in (before, word.partition("=")[0])
        if not edition and not (optimises and word == "-O"):
            yield word


def _with_users_options(setting: str) -> str:
    """A sanitizer takes the last value of each option, so the user's own win."""
    name = setting.partition("=")[0]
    return f"{setting}:{os.environ[name]}" if name.endswith("SAN_OPTIONS") and os.environ.get(name) else setting

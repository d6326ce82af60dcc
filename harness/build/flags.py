"""Fits --flags and --debug into a language's commands."""

import os
import re

from harness.build.languages import is_interpreted
from harness.errors import UsageError
from harness.model.programs import Language, Strings
from harness.records import NamedTuple

_UNDEFINE_MACRO = "-UONLINE_JUDGE"
_ANY_MACRO_FLAG = r"-(?:[DUd]|define:)ONLINE_JUDGE(?:=.*)?"
# The options that take a path, joined to them or as the next argument. The first that
# fits is taken, so -i comes after the longer ones that start with it.
_PATH_OPTIONS = (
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
    "-classpath",
    "--class-path",
    "-cp",
    "-sourcepath",
    "-lib:",
    "-r:",
)
_INPUT_EXTENSIONS = (".a", ".o", ".so", ".c", ".cc", ".cpp")


class ConfiguredLanguage(NamedTuple):
    """A language as one source is to have it."""

    language: Language
    flags: Strings  # the arguments for `{flags}`
    properties: Strings  # the arguments for `{properties}`, which a JVM takes


def apply_flags(language: Language, flags: Strings, debug: bool) -> ConfiguredLanguage:
    """Adapts a language to the flags. Raises UsageError if it cannot take them."""
    flags = _with_absolute_paths(flags)
    if _UNDEFINE_MACRO in flags:
        # Each compiler has its own way to define the macro, and some have none to undo
        # that. So the definitions are removed, but for any after the last -U.
        cut = len(flags) - flags[::-1].index(_UNDEFINE_MACRO)
        flags = (*_without_macro(flags[:cut]), *flags[cut:])
        language = language._replace(
            build=_without_macro(language.build), run=_without_macro(language.run)
        )

    properties: Strings = ()
    if "{properties}" in language.run:
        properties = tuple(flag for flag in flags if flag.startswith("-D"))
        flags = tuple(flag for flag in flags if flag not in properties)
    if flags:
        _check_takes_flags(language)

    if debug:
        flags = (*language.debug, *flags)
        language = language._replace(
            run=(language.run[0], *language.debug_run, *language.run[1:]),
            env=(*language.env, *map(_with_users_options, language.debug_env)),
        )
    language = language._replace(build=_without_overridden(language.build, flags))
    return ConfiguredLanguage(language, flags, properties)


def _check_takes_flags(language: Language) -> None:
    if "{flags}" in language.build:
        return
    if is_interpreted(language) or not language.build:
        raise UsageError(f"{language.name} has no compiler to take --flags")
    raise UsageError(
        f"--flags needs the word {{flags}} in the build command of {language.name}, "
        "in config.yaml"
    )


def _without_macro(arguments: Strings) -> Strings:
    return tuple(flag for flag in arguments if not re.fullmatch(_ANY_MACRO_FLAG, flag))


def _with_absolute_paths(flags: Strings) -> Strings:
    """Makes the paths in flags absolute, since a build runs in another folder."""
    result = []
    previous = ""
    for flag in flags:
        is_input_file = flag.endswith(_INPUT_EXTENSIONS) and not flag.startswith("-")
        option = next(filter(flag.startswith, _PATH_OPTIONS), None)
        if previous in _PATH_OPTIONS or is_input_file:
            result.append(_absolute(flag))
        elif option:
            result.append(option + _absolute(flag.removeprefix(option)))
        else:
            result.append(flag)
        previous = flag
    return tuple(result)


def _absolute(search_path: str) -> str:
    """What does not exist stays: `-include cassert` names a header of the system."""
    paths = []
    for part in search_path.split(":"):
        path = os.path.expanduser(part)
        if os.path.exists(path):
            path = os.path.abspath(path)
        paths.append(path)
    return ":".join(paths)


def _without_overridden(build: Strings, flags: Strings) -> Strings:
    """Drops the edition and the level of optimisation if the flags give their own.

    Most compilers let the last flag win, but rustc refuses a second of either.
    """
    sets_edition = any(flag.partition("=")[0] == "--edition" for flag in flags)
    sets_optimisation = any(flag == "-O" or "opt-level=" in flag for flag in flags)
    kept = []
    previous = ""
    for argument in build:
        is_edition = "--edition" in (previous, argument.partition("=")[0])
        previous = argument
        if (sets_edition and is_edition) or (sets_optimisation and argument == "-O"):
            continue
        kept.append(argument)
    return tuple(kept)


def _with_users_options(setting: str) -> str:
    """Appends the user's own sanitizer options, which win by coming last."""
    name = setting.partition("=")[0]
    if name.endswith("SAN_OPTIONS") and os.environ.get(name):
        return f"{setting}:{os.environ[name]}"
    return setting

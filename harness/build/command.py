"""Makes a program of an executable or a command, which runs where it lies."""

import os
from collections.abc import Sequence

from harness import files
from harness.build import languages
from harness.build.executable import examine
from harness.build.footprint import Footprint, is_system_file
from harness.build.outputs import are_outputs
from harness.build.read_policy import ReadPolicy
from harness.build.recipe import fill_placeholders
from harness.build.snapshot import stamp
from harness.errors import UsageError
from harness.model.programs import FileStamp, Language, Program, Source, Strings
from harness.store.digests import file_digest, key_of

# These are left out of advice that has to guess the language.
_RARE_LANGUAGES = ("kotlin", "csharp", "ruby", "haskell", "pascal")


def runs_as_it_is(source: Source, known: Sequence[Language]) -> bool:
    """Tells whether a source is a command or an executable, and so needs no build.

    Raises UsageError if it is missing, or has flags that no compiler would get.
    """
    if source.command:
        if source.flags:
            raise UsageError(
                "a command runs as it is, so there is no compiler to take --flags; "
                "name a source instead"
            )
        return True
    path = source.path
    if not os.path.exists(path):
        raise UsageError(f"{files.display_path(path)}: no such file")
    if os.path.isdir(path) or source.language or are_outputs(source, known):
        return False
    if path.endswith(languages.extensions(known)) and not _is_virtualenv_script(path):
        return False
    if source.flags:
        examine(os.path.abspath(path))  # a source with an unknown extension is told so
        raise UsageError(
            f"{files.display_path(path)} runs as it is, so there is no compiler "
            "to take "
            "--flags; name its source"
        )
    return True


def host_program(
    command: Strings, known: Sequence[Language], read_policy: ReadPolicy
) -> Program:
    """Returns the program for a command, with the files that it needs to read.

    Raises UsageError if the command cannot start.
    """
    executable = _find_executable(command[0])
    interpreter = examine(executable).interpreter
    arguments = command[1:]
    argv = (executable, *map(_with_absolute_paths, arguments))

    footprint = Footprint(languages.extensions(known), read_policy)
    footprint.add_executable(executable, scan=True)
    if executable.endswith(".py") or "python" in os.path.basename(interpreter):
        footprint.add_source(executable)
    for argument in arguments:
        footprint.add_argument(argument)
    access = footprint.access

    users_files = [
        path
        for path in access.own
        if not is_system_file(path) and os.access(path, os.R_OK)
    ]
    stamps = [stamp(path) for path in users_files]
    live: tuple[FileStamp, ...] = ()
    if read_policy.for_jury:
        # What a jury program makes is cached, so its key goes by content.
        key = key_of(argv, [file_digest(path) for path in users_files])
        live = tuple(stamps)
    else:
        key = key_of(argv, stamps)

    language = _guess_language(executable, interpreter, known)
    return Program(
        argv=argv,
        key=key,
        access=access,
        files=tuple(
            (os.path.basename(path), path) for path in users_files if path in argv
        ),
        links=footprint.links,
        flush=_flush_advice(language, known),
        out_of_memory=language.out_of_memory if language else "",
        env=_runtime_variables(access.own, known),
        live_files=live,
    )


def _is_virtualenv_script(path: str) -> bool:
    """An executable script that asks for a virtual environment's Python gets it."""
    first_line = files.read(path, 1024).partition(b"\n")[0]
    words = first_line[2:].split()
    if not first_line.startswith(b"#!") or not words:
        return False
    environment = os.path.dirname(os.path.dirname(os.fsdecode(words[0])))
    return os.path.isfile(f"{environment}/pyvenv.cfg") and os.access(path, os.X_OK)


def _find_executable(name: str) -> str:
    path = os.path.abspath(name) if "/" in name else files.find_command(name)
    if not path:
        raise UsageError(f"{name}: no such command")
    if not os.path.isfile(path):
        raise UsageError(f"{name}: no such file")
    return path


def _with_absolute_paths(argument: str) -> str:
    """Makes the paths in an argument absolute, since the program starts elsewhere.

    A plain file name stays as it is, and is linked into the working folder instead.
    """
    parts = argument.split(":")
    has_path = any(part.startswith(".") or "/" in part for part in parts)
    if has_path and all(map(os.path.exists, parts)):
        return ":".join(map(os.path.abspath, parts))
    return argument


def _guess_language(
    executable: str, interpreter: str, known: Sequence[Language]
) -> Language | None:
    """Finds the language whose runtime the command starts."""
    names = (os.path.basename(executable), os.path.basename(interpreter))
    for language in known:
        runtime = language.run[0].strip("{}")
        if any(name.startswith(runtime) for name in names):
            return language
    return None


def _flush_advice(language: Language | None, known: Sequence[Language]) -> str:
    """Says how to flush in the language or, if it is unknown, in each common one."""
    if language:
        return language.flush
    advice = [
        common.flush
        for common in known
        if common.flush and common.name not in _RARE_LANGUAGES
    ]
    return "; ".join(dict.fromkeys(advice))


def _runtime_variables(paths: Strings, known: Sequence[Language]) -> Strings:
    """Returns the settings of every language whose runtime is among the paths."""
    names = {os.path.basename(path) for path in paths}
    settings: list[str] = []
    for language in known:
        if language.run[0] in names:
            settings += [*language.env, *language.command_env]
    return tuple(fill_placeholders(setting) for setting in settings)

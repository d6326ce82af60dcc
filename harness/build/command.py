"""Makes a program of an executable, or of a command and its arguments."""

import os
import shutil
from collections.abc import Sequence

from harness import files
from harness.build import languages
from harness.build.footprint import Footprint, examine, is_system_file
from harness.build.read_policy import ReadPolicy
from harness.build.recipe import filled
from harness.build.snapshot import stamp
from harness.errors import UsageError
from harness.model.programs import Language, Program, Source, Words
from harness.store.digests import file_digest, key_of

_SELDOM_MET = (
    "kotlin",
    "csharp",
    "ruby",
    "haskell",
    "pascal",
)  # left out of advice that has to guess the language


def runs_as_it_is(source: Source, known: Sequence[Language]) -> bool:
    path = source.path
    if source.command and source.flags:
        raise UsageError(
            "a command runs as it is, so there is no compiler to take --flags; name a source instead"
        )
    if source.command:
        return True
    if not os.path.exists(path):
        raise UsageError(f"{files.shown(path)}: no such file")
    if os.path.isdir(path) or source.language:
        return False
    if source.overlay.takes_outputs:
        from harness.build.outputs import are_outputs

        if are_outputs(source, known):
            return False
    as_it_is = not path.endswith(languages.extensions(known)) or _names_its_python(path)
    if as_it_is and source.flags:
        examine(os.path.abspath(path))  # a source with an unknown extension is told so
        raise UsageError(
            f"{files.shown(path)} runs as it is, so there is no compiler to take --flags; name its source"
        )
    return as_it_is


def _names_its_python(path: str) -> bool:
    """An executable script that asks for a virtual environment's interpreter should get it."""
    line = files.read(path, 1024).partition(b"\n")[0]
    interpreter = os.fsdecode((line[2:].split() or [b""])[0])
    in_environment = os.path.isfile(
        os.path.dirname(os.path.dirname(interpreter)) + "/pyvenv.cfg"
    )
    return line.startswith(b"#!") and in_environment and os.access(path, os.X_OK)


def host_program(
    words: Words, known: Sequence[Language], read_policy: ReadPolicy
) -> Program:
    executable = (
        os.path.abspath(words[0]) if "/" in words[0] else shutil.which(words[0])
    )
    if not executable or not os.path.isfile(executable):
        raise UsageError(f"{words[0]}: no such {'file' if executable else 'command'}")
    interpreter = examine(executable).interpreter
    footprint = Footprint(languages.extensions(known), read_policy)
    footprint.add_executable(executable, scan=True)
    if executable.endswith(".py") or "python" in os.path.basename(interpreter):
        footprint.add_source(executable)
    for word in words[1:]:
        footprint.add_argument(word)
    argv = (executable, *map(_anchored, words[1:]))
    names = [os.path.basename(path) for path in (executable, interpreter)]
    likely = [
        each
        for each in known
        if any(name.startswith(each.run[0].strip("{}")) for name in names)
    ]
    common = [each for each in known if each.name not in _SELDOM_MET]
    started = {os.path.basename(path) for path in footprint.access.own}
    own = [
        path
        for path in footprint.access.own
        if not is_system_file(path) and os.access(path, os.R_OK)
    ]
    stamps = tuple(map(stamp, own)) if read_policy.for_jury else ()
    return Program(
        argv=argv,
        key=key_of(
            argv,
            [file_digest(path) for path in own]
            if read_policy.for_jury
            else list(map(stamp, own)),
        ),
        access=footprint.access,
        files=tuple((os.path.basename(path), path) for path in own if path in argv),
        links=footprint.links,
        flush="; ".join(
            dict.fromkeys(
                language.flush for language in likely[:1] or common if language.flush
            )
        ),
        out_of_memory=likely[0].out_of_memory if likely else "",
        env=tuple(
            filled(pair, {})
            for each in known
            if each.run[0] in started
            for pair in (*each.env, *each.command_env)
        ),
        live=stamps,
    )


def _anchored(word: str) -> str:
    """The program starts in another folder. Plain names are linked there; the rest are made absolute."""
    parts = word.split(":")
    if any(part.startswith(".") or "/" in part for part in parts) and all(
        map(os.path.exists, parts)
    ):
        return ":".join(map(os.path.abspath, parts))
    return word

"""Decides how a source becomes a runnable program, without building anything."""

import os
import re
import shutil
import sys
from collections.abc import Sequence
from typing import NamedTuple

from harness import files
from harness.errors import UsageError
from harness.model.programs import Language, Program, Source, Words, slot
from harness.programs import languages, staging
from harness.programs.access import Survey
from harness.programs.executables import examine
from harness.programs.helpers import with_helpers
from harness.programs.staging import Staging
from harness.store.digests import file_digest, key_of
from harness.store.store import Store

OUT = slot("out")
COPY = f"{OUT}/src"
_LATER = {name: slot(name) for name in ("out", "memory_mb", "stack_mb", "stack_kb")}
_PLAIN_PYTHON = (b"#!/usr/bin/env python3\n", b"#!/usr/bin/python3\n")


class Plan(NamedTuple):
    program: Program  # good once the build, if there is one, is in the cache
    build: Words = ()
    staging: Staging | None = None
    version: Words = ()

    @property
    def needs_build(self) -> bool:
        return bool(self.build or self.staging)


def make_plan(source: Source, known: Sequence[Language], store: Store) -> Plan:
    """Raises UsageError for something that is no program, or that this machine has no tools for."""
    path = source.path
    if source.command:
        return Plan(_command(source.command, known))
    if not os.path.exists(path):
        raise UsageError(f"{files.shown(path)}: no such file")
    if os.path.isdir(path):
        if os.path.isfile(f"{path}/build") or os.path.isfile(f"{path}/run"):
            return _scripted(source, known, store)
    elif not source.language and (not path.endswith(languages.extensions(known)) or _names_its_python(path)):
        return Plan(_command((path,), known))
    return _in_language(source, known, store)


def _names_its_python(path: str) -> bool:
    """An executable script that asks for a virtual environment's interpreter should get it."""
    line = files.read(path, 1024).partition(b"\n")[0]
    interpreter = os.fsdecode((line[2:].split() or [b""])[0])
    in_environment = os.path.isfile(os.path.dirname(os.path.dirname(interpreter)) + "/pyvenv.cfg")
    return line.startswith(b"#!") and in_environment and os.access(path, os.X_OK)


def _command(words: Words, known: Sequence[Language]) -> Program:
    executable = os.path.abspath(words[0]) if "/" in words[0] else shutil.which(words[0])
    if not executable or not os.path.isfile(executable):
        raise UsageError(f"{words[0]}: no such {'file' if executable else 'command'}")
    interpreter = examine(executable).interpreter
    survey = Survey(languages.extensions(known))
    survey.add_executable(executable, scan=True)
    if executable.endswith(".py"):
        survey.add_sources(with_helpers([executable]))
    for word in words[1:]:
        survey.add_argument(word)
    argv = (executable, *map(_anchored, words[1:]))
    names = [os.path.basename(path) for path in (executable, interpreter)]
    likely = [each for each in known if any(name.startswith(each.run[0].strip("{}")) for name in names)]
    flush = "; ".join(dict.fromkeys(language.flush for language in likely[:1] or known if language.flush))
    key = key_of(argv, [file_digest(word) for word in argv if os.path.isfile(word) and os.access(word, os.R_OK)])
    out_of_memory = likely[0].out_of_memory if likely else ""
    started = {os.path.basename(path) for path in survey.access.own}
    env = tuple(_filled(pair, {}) for language in known if language.run[0] in started for pair in language.command_env)
    return Program(argv, key, (), survey.access, survey.links, flush, out_of_memory, env)


def _anchored(word: str) -> str:
    """The program starts in another folder. Plain names are linked there; the rest are made absolute."""
    parts = word.split(":")
    if any(part.startswith(".") or "/" in part for part in parts) and all(map(os.path.exists, parts)):
        return ":".join(map(os.path.abspath, parts))
    return word


def _scripted(source: Source, known: Sequence[Language], store: Store) -> Plan:
    copies = staging.contents(source.path)
    stage = Staging(tuple(copies.items()), source.constants)
    key = key_of("scripted", _digests(copies), source.constants)
    folder = f"{store.root}/entries/{key}"
    survey = Survey(languages.extensions(known))
    survey.add_own(folder)
    script: Words = ()
    if "run" in copies:
        survey.add_executable(copies["run"], scan=True)
        if files.read(copies["run"], 64).startswith(_PLAIN_PYTHON):
            script = tuple(f"{folder}/src/{name}" for name in ("run", *(n for n in copies if n.endswith(".py"))))
    program = Program(_script(copies, "run", f"{folder}/src"), key, script, survey.access)
    return Plan(program, _script(copies, "build", COPY) if "build" in copies else (), stage)


def _script(copies: dict[str, str], name: str, folder: str) -> Words:
    bare = name in copies and not files.read(copies[name], 4).startswith((b"#!", b"\x7fELF"))
    return ("/bin/sh", f"{folder}/{name}") if bare else (f"{folder}/{name}",)


def _digests(paths: dict[str, str]) -> list[tuple[str, str]]:
    return [(name, file_digest(path)) for name, path in paths.items()]


def _in_language(source: Source, known: Sequence[Language], store: Store) -> Plan:
    own = staging.contents(source.path)
    language = languages.detect(list(own.values()), known, source.language)
    extra = staging.included(source.overlay.folder, language.name)
    parts = own | extra
    endings = (*language.extensions, ".py") if language.name == "python2" else language.extensions
    names = [name for name in parts if name.endswith(endings)] or list(own)
    if not names:
        raise UsageError(f"{files.shown(source.path)} is an empty folder")
    main = languages.main_file([parts[name] for name in names], source.entry)
    needed = with_helpers([main, *(parts[name] for name in names if parts[name] != main)], source.home)
    main_name, entry, renamed = next(name for name in names if parts[name] == main), source.entry, False
    if "{class}" in language.run:
        public, runnable = languages.java_classes(main)
        entry = entry or runnable
        if renamed := len(names) == 1 and main_name != f"{public}.java":
            main_name = f"{public}.java"
            parts, names = {main_name: main}, [main_name]
    staged = bool(extra or renamed or source.constants)
    places = {name: f"{COPY}/{name}" if staged else parts[name] for name in names}
    values = {"main": places[main_name], "class": entry, "python": sys.executable}
    build, run, version = (
        _expand(words, values, list(places.values()), language)
        for words in (language.build, language.run, language.version)
    )
    tools = [words[0] for words in (build, run) if words and not words[0].startswith(OUT)]
    identity = [(os.path.realpath(tool), os.stat(tool).st_mtime_ns) for tool in tools]
    key = key_of(
        build,
        run,
        identity,
        source.constants,
        source.overlay.constants,
        _digests(parts | {path: path for path in needed}),
    )
    folder = f"{store.root}/entries/{key}"
    run = tuple(word.replace(OUT, folder) for word in run)

    survey = Survey(languages.extensions(known))
    for tool in tools:
        survey.add_executable(tool)
    survey.add_sources(needed)
    survey.add_own(folder)
    (survey.add_tree if os.path.isdir(source.path) else survey.add_own)(source.path)
    beside = {name: f"{folder}/src/{name}" if staged else parts[name] for name in parts if len(parts) > 1}
    script: Words = ()
    if language.run == ("{python}", "{main}"):
        script = (run[1], *(path for path in needed[1:] if path.endswith(".py") and not staged))
    links = tuple(beside.items())
    program = Program(run, key, script, survey.access, links, language.flush, language.out_of_memory)
    stage = Staging(
        tuple(parts.items()),
        source.overlay.constants or source.constants,
        () if source.constants else tuple(own.values()),
    )
    return Plan(program, build, stage if staged else None, version)


def _filled(template: str, values: dict[str, str]) -> str:
    return re.sub(r"\{(\w+)\}", lambda match: (_LATER | values).get(match[1], match[0]), template)


def _expand(template: Words, values: dict[str, str], sources: list[str], language: Language) -> Words:
    words = [word for part in template for word in (sources if part == "{sources}" else [_filled(part, values)])]
    if not words or words[0].startswith(OUT):
        return tuple(words)
    if tool := shutil.which(os.path.expanduser(words[0])):
        return (os.path.abspath(tool), *words[1:])
    raise UsageError(f"{language.name} needs {words[0]}, which is not installed")

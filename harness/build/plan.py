"""Decides how a source becomes a runnable program, without building anything."""

import os
import re
import shutil
import sys
from collections.abc import Sequence
from typing import NamedTuple

from harness import files
from harness.build import data_files, languages, scan, snapshot
from harness.build import languages as flags
from harness.build import scan as libraries
from harness.build.footprint import Footprint
from harness.build.read_policy import ReadPolicy
from harness.build.recipe import (
    CACHE,
    ENTRY,
    OUT,
    SOURCES,
    Recipe,
    expand,
    filled,
    toolchain_of,
)
from harness.build.snapshot import (
    KIT,
    Snapshot,
    SnapshotFile,
    SourceCollector,
    contents,
)
from harness.errors import UsageError
from harness.model.programs import (
    Access,
    Grader,
    Language,
    Pairs,
    Program,
    SnapshotOrigin,
    Source,
    Words,
)
from harness.process.launcher import kernel
from harness.store.digests import digest, key_of
from harness.store.store import Tree, TreeEntry

_PLAIN_PYTHON = (b"#!/usr/bin/env python3\n", b"#!/usr/bin/python3\n")
_READS_AN_ADDRESS = rb"\b(id|hash|addressof)\s*\("


class BuildPlan(NamedTuple):
    """A recipe, and what ties it to the place of one source."""

    recipe: Recipe
    snapshot: Snapshot
    program: Program  # with ENTRY in its paths, and with a key that covers only what lies outside the recipe
    outside: Words = ()  # files that the sources name by absolute paths, and may read
    denied: Words = ()  # files that they name, and may not read
    tools: Words = ()  # commands that a build script may start
    parts: tuple[
        SnapshotFile, ...
    ] = ()  # every file that it is made from, as it lies here
    language: str = ""


def make_plan(
    source: Source, known: Sequence[Language], read_policy: ReadPolicy
) -> BuildPlan:
    """Raises UsageError for something that is no program, or that this machine has no tools for."""
    read_policy = read_policy._replace(
        only=source.only, home=source.home and os.path.realpath(source.home)
    )
    if source.overlay.takes_outputs:
        from harness.build import outputs

        if outputs.are_outputs(source, known):
            return _of_outputs(source.path, outputs.read_outputs(source.path))
    gathering = SourceCollector(source.path, read_policy, source.home)
    is_folder = os.path.isdir(source.path)
    folder = source.path if is_folder else os.path.dirname(source.path)
    for name, path in contents(source.path).items():
        if not is_folder or read_policy.admits(path, source.path):
            gathering.add(os.path.join(folder, name), path)
        else:
            gathering.denied.append(os.path.realpath(path))
    if not gathering.parts:
        raise UsageError(f"{files.shown(source.path)} is an empty folder")
    planner = _Planner(source, known, read_policy, gathering, folder)
    return (
        planner.scripted()
        if is_folder and {"build", "run"} & planner.own.keys()
        else planner.in_language()
    )


def _of_outputs(path: str, outputs: dict[str, bytes]) -> BuildPlan:
    tree = Tree(
        tuple(
            sorted(
                TreeEntry(name, digest([data]), False) for name, data in outputs.items()
            )
        ),
        (),
    )
    program = Program(
        argv=(),
        key="",
        access=Access(),
        files=tuple((name, f"{SOURCES}/{name}") for name in outputs),
    )
    return BuildPlan(Recipe(tree=tree, run=()), Snapshot(path, outputs, tree), program)


class _Planner:
    def __init__(
        self,
        source: Source,
        known: Sequence[Language],
        read_policy: ReadPolicy,
        gathering: SourceCollector,
        folder: str,
    ) -> None:
        self.source, self.known, self.read_policy, self.gathering, self.folder = (
            source,
            known,
            read_policy,
            gathering,
            folder,
        )
        self.footprint = Footprint(languages.extensions(known), read_policy)
        self.included: dict[str, bytes] = {}
        self.origin = SnapshotOrigin(SOURCES)
        self.own = {
            os.path.relpath(place, folder): self._data(place, source.constants)
            for place in gathering.parts
        }
        self.own |= source.changed

    def _data(self, place: str, constants: Pairs) -> bytes:
        return snapshot.as_compiled(
            self.gathering.parts[place],
            place,
            languages.extensions(self.known),
            constants,
        )

    def _place(self, name: str) -> str:
        return os.path.join(self.folder, name)

    def _take_snapshot(self) -> Snapshot:
        known = {
            self._place(name): data for name, data in (self.own | self.included).items()
        }
        helpers = {
            place: self._data(place, self.source.constants)
            for place in self.gathering.parts.keys() - known
        }
        return snapshot.take(self.gathering, known | helpers, self.folder)

    def scripted(self) -> BuildPlan:
        """A folder with a build or a run script."""
        if self.source.flags:
            raise UsageError(
                f"{files.shown(self.source.path)} has its own scripts, so no compiler takes --flags"
            )
        taken = self._take_snapshot()
        self.footprint.add_own(ENTRY)
        if "run" in self.own:
            self.footprint.add_executable(
                self._place("run"), scan=self.read_policy.confined
            )
        tools = self.footprint.add_commands_in(os.fsdecode(self.own.get("build", b"")))
        is_python = self.own.get("run", b"").startswith(_PLAIN_PYTHON)
        script = tuple(
            f"{SOURCES}/{name}"
            for name in ("run", *filter(scan.is_python, self.own))
            if is_python
        )
        recipe = Recipe(
            tree=taken.tree,
            run=self._script("run"),
            build=self._script("build") if "build" in self.own else (),
            cwd=SOURCES,
            toolchain=toolchain_of(tools),
        )
        program = Program(
            recipe.run,
            key="",
            script=script,
            files=tuple((n, f"{SOURCES}/{n}") for n in self.own),
        )
        return self._plan(recipe, taken, program, in_place=False)._replace(
            tools=tuple(tools)
        )

    def _script(self, name: str) -> Words:
        bare = name in self.own and not self.own[name].startswith((b"#!", b"\x7fELF"))
        return ("/bin/sh", f"{SOURCES}/{name}") if bare else (f"{SOURCES}/{name}",)

    def in_language(self) -> BuildPlan:
        source, gathering = self.source, self.gathering
        self._require_one_program()
        language = self._language()
        grader = self._grader(language)
        language, lists = flags.applied(
            language, source._replace(flags=(*grader.flags, *source.flags))
        )
        compiles_classes = any("{class}" in word for word in language.run)
        renamed = self._name_for(grader, language) or (
            self._name_after_public_class(language)
            if compiles_classes
            else self._give_extension(language)
        )
        self._lay_overlay(language, grader)
        parts = self.own | self.included
        sources = {
            name: data
            for name, data in parts.items()
            if name.endswith(languages.endings(language))
        } or self.own
        main = languages.main_file(
            sources, self.own, language, grader.entry or source.entry
        )
        gathering.follow(self._place(main))
        taken = self._take_snapshot()
        copies = {
            place: f"{SOURCES}/{os.path.relpath(place, taken.folder)}"
            for place in gathering.parts
        }
        entry = "" if grader.entry else source.entry
        entry = entry or (
            languages.java_classes(main, sources[main])[1] if compiles_classes else ""
        )

        def command(template: Words, paths: dict[str, str]) -> Words:
            values = {
                "main": paths[self._place(main)],
                "class": entry,
                "python": sys.executable,
            }
            values["folder"] = os.path.dirname(values["main"])
            listed = {"{sources}": tuple(paths[self._place(name)] for name in sources)}
            return expand(template, values, lists | listed, language)

        build, run, version = (
            command(words, copies)
            for words in (language.build, language.run, language.version)
        )
        tools = [
            words[0]
            for words in (build, run)
            if words and not words[0].startswith(ENTRY)
        ]
        toolchain, settings = (
            toolchain_of(tools),
            tuple(filled(pair, {}) for pair in language.build_env),
        )
        recipe = Recipe(
            tree=taken.tree,
            run=run,
            build=build,
            version=version,
            toolchain=toolchain,
            env=settings,
            # Flags can make a compiler run other programs, which must not reach what ordinary builds share.
            cache=key_of(toolchain, settings, source.flags)
            if CACHE in "".join((*build, *settings))
            else "",
        )
        as_written = all(
            taken.files[copy[len(SOURCES) + 1 :]] == gathering.parts[p].data
            for p, copy in copies.items()
        )
        in_place = (
            as_written
            and not (self.included or renamed)
            and self._looks_around(language)
        )
        paths = (
            {place: part.path for place, part in gathering.parts.items()}
            if in_place
            else copies
        )
        own_files = tuple((name, copies[self._place(name)]) for name in parts)
        self._add_to_footprint(
            language, tools, [path for _, path in own_files], paths, in_place
        )
        argv = command(language.run, paths)
        program = Program(
            argv=argv,
            key="",
            script=self._warm_script(argv, paths)
            if language.run == ("{python}", "{main}")
            else (),
            files=own_files,
            links=own_files if len(own_files) > 1 else (),
            flush=language.flush,
            out_of_memory=language.out_of_memory,
            env=(
                *(filled(pair, {}) for pair in language.env),
                *libraries.search_path(gathering.libraries.values()),
            ),
            debug=source.debug,
            # Kotlin numbers the lines of inlined library code on from the end of the file.
            lengths=tuple(
                (name, data.count(b"\n") + 1)
                for name, data in sources.items()
                if name.endswith(".kt")
            ),
            denied=tuple(filter(scan.is_python, dict.fromkeys(gathering.denied))),
        )
        return self._plan(recipe, taken, program, in_place)._replace(
            language=language.name
        )

    def _language(self) -> Language:
        if self.source.language:
            if len(self.own) == 1 and next(iter(self.own.values())).startswith(
                b"\x7fELF"
            ):
                raise UsageError(
                    f"{files.shown(self.source.path)} is already compiled; leave out --language"
                )
            return languages.named(self.source.language, self.known)
        language = languages.detect(self.own, self.known)
        # To the jury's programs PyPy is only a matter of speed, and the kit needs a newer Python than PyPy may be.
        if language.name == "pypy3" and self.read_policy.is_jurys_own(self.source.path):
            uses_kit = self.read_policy.for_jury and any(
                b"harness" in data for data in self.own.values()
            )
            if uses_kit or not shutil.which(language.run[0]):
                return languages.named("python3", self.known)
        return language

    def _require_one_program(self) -> None:
        source = self.source
        if (
            len(self.own) == 1
            or source.entry
            or self.read_policy.is_jurys_own(source.path)
        ):
            return
        if len(programs := languages.separate_programs(self.own, self.known)) > 1:
            listed = ", ".join(programs[:5]) + (", ..." if len(programs) > 5 else "")
            raise UsageError(
                f"{files.shown(source.path)} holds {len(programs)} separate programs ({listed}); "
                "name the files that you want judged, or call the entry point main"
            )

    def _grader(self, language: Language) -> Grader:
        if not self.source.overlay.graders:
            return Grader(language.name, ())
        from harness.build.languages import grader_for

        return grader_for(self.source.overlay, language)

    def _name_for(self, grader: Grader, language: Language) -> bool:
        """A grader may import the solution by name, and no file of the grader may take the solution's place."""
        name, endings = next(iter(self.own)), languages.endings(language)
        stem = grader.solution_name or (
            "solution" if grader.entry and name in dict(grader.files) else ""
        )
        if len(self.own) > 1 or not stem or not endings:
            return False
        if (wanted := stem + (".py" if ".py" in endings else endings[0])) != name:
            self._rename_and_read(name, wanted)
        return True

    def _name_after_public_class(self, language: Language) -> bool:
        names = [
            name for name in self.own if name.endswith(language.extensions)
        ] or list(self.own)
        wanted = (
            languages.java_classes(names[0], self.own[names[0]])[0]
            + language.extensions[0]
        )
        if len(names) > 1 or os.path.basename(names[0]) == wanted:
            return False
        self._rename(names[0], wanted)
        return True

    def _give_extension(self, language: Language) -> bool:
        """Compilers go by the extension, and so does the search for the files that a source names."""
        endings, name = languages.endings(language), next(iter(self.own))
        if len(self.own) > 1 or not endings:
            return False
        wanted = name if name.endswith(endings) else name + endings[0]
        if wanted.endswith(".go") and (
            wanted.startswith(("_", ".")) or wanted.endswith("_test.go")
        ):
            wanted = "main.go"  # Go skips files of such names
        if wanted == name:
            return False
        self._rename_and_read(name, wanted)
        return True

    def _rename_and_read(self, name: str, wanted: str) -> None:
        """How a file is read depends on its extension."""
        self._rename(name, wanted)
        changed = dict(self.source.changed).get(name)
        self.own = {
            wanted: changed or self._data(self._place(wanted), self.source.constants)
        }

    def _rename(self, name: str, wanted: str) -> None:
        self.own[wanted] = self.own.pop(name)
        self.gathering.parts[self._place(wanted)] = self.gathering.parts.pop(
            self._place(name)
        )
        self.origin = self.origin._replace(
            alias=os.path.basename(wanted), name=os.path.basename(name)
        )

    def _lay_overlay(self, language: Language, grader: Grader) -> None:
        overlay = self.source.overlay.folder
        folders = [
            f"{overlay}/{name}" for name in (language.name, "default") if overlay
        ]
        for name, path in (
            *contents(next(filter(os.path.isdir, folders), "")).items(),
            *grader.files,
        ):
            self.gathering.add(self._place(name), path)
            self.included[name] = self._data(
                self._place(name), self.source.overlay.constants
            )

    def _looks_around(self, language: Language) -> bool:
        """A script that finds files from its own path would miss them in a copy. So it runs where it lies."""
        if (
            not languages.is_interpreted(language)
            or not self.read_policy.may_run_in_place
        ):
            return False
        if self.source.path.endswith((".js", ".mjs", ".cjs")) and _has_node_modules(
            self.folder
        ):
            return True
        return any(
            scan.finds_files_by_own_path(part.text)
            for part in self.gathering.parts.values()
        )

    def _add_to_footprint(
        self,
        language: Language,
        tools: list[str],
        own: list[str],
        paths: dict[str, str],
        in_place: bool,
    ) -> None:
        """A compiled program has no need of the headers that it was made from."""
        for tool in tools if self.read_policy.confined else ():
            self.footprint.add_executable(tool)
        readable = (
            (SOURCES, *self.gathering.outside)
            if languages.is_interpreted(language)
            else own
        )
        for path in (OUT, *readable, *(paths.values() if in_place else ())):
            self.footprint.add_own(path)
        for folder in self.gathering.libraries:
            if any(files.is_within(path, folder) for path in self.gathering.outside):
                self.footprint.add_listable(folder)
        if in_place and len(paths) > 1:
            self.footprint.add_listable(
                os.path.dirname(os.path.realpath(next(iter(paths.values()))))
            )

    def _warm_script(self, argv: Words, paths: dict[str, str]) -> Words:
        helpers = (*paths.values(), *self.gathering.outside)
        return tuple(
            dict.fromkeys(
                (argv[1], *(path for path in helpers if path.endswith(".py")))
            )
        )

    def _may_read_addresses(self) -> bool:
        """Forks of one launcher share their addresses, so a program that seeds itself from one must start afresh."""
        parts = (*self.gathering.parts.values(), *self.gathering.outside.values())
        return any(
            re.search(_READS_AN_ADDRESS, part.data)
            for part in parts
            if part.path != KIT
        )

    def _plan(
        self, recipe: Recipe, taken: Snapshot, program: Program, in_place: bool
    ) -> BuildPlan:
        key, stamps = data_files.of_sources(self.gathering, self.read_policy, in_place)
        if kernel.is_disabled("warm-python") or self._may_read_addresses():
            program = program._replace(script=())
        return BuildPlan(
            recipe=recipe,
            snapshot=taken,
            program=program._replace(
                key=key,
                live=stamps,
                access=self.footprint.access,
                origin=self.origin._replace(folder=taken.folder),
            ),
            outside=tuple(
                path for path in self.gathering.outside if not scan.is_python(path)
            ),
            denied=tuple(dict.fromkeys(self.gathering.denied)),
            parts=(*self.gathering.parts.values(), *self.gathering.outside.values()),
        )


def _has_node_modules(folder: str) -> bool:
    return os.path.isdir(f"{folder}/node_modules") or (
        folder != "/" and _has_node_modules(os.path.dirname(folder))
    )

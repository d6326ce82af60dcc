"""Decides how a source becomes a runnable program, without building anything."""

import json
import os
import re
import sys
from collections.abc import Mapping, Sequence

from harness import files
from harness.build import data_files, languages, outputs, scan
from harness.build.flags import ConfiguredLanguage, apply_flags
from harness.build.footprint import Footprint
from harness.build.read_policy import ReadPolicy
from harness.build.recipe import (
    CACHE,
    ENTRY,
    OUT,
    SOURCES,
    Recipe,
    expand_command,
    fill_placeholders,
    toolchain_fingerprint,
)
from harness.build.snapshot import KIT, Snapshot, SnapshotFile, SourceCollector
from harness.build.source_files import SourceFiles
from harness.errors import UsageError
from harness.model.programs import (
    Access,
    Grader,
    Language,
    Overlay,
    Program,
    SnapshotOrigin,
    Source,
    Strings,
)
from harness.process.launcher import kernel
from harness.records import NamedTuple
from harness.store.digests import digest, key_of
from harness.store.store import Tree, TreeEntry

_PLAIN_PYTHON_SHEBANGS = (b"#!/usr/bin/env python3\n", b"#!/usr/bin/python3\n")
_READS_AN_ADDRESS = rb"\b(id|hash|addressof)\s*\("
_MAX_PROGRAMS_LISTED = 5


class BuildPlan(NamedTuple):
    """A recipe, and what ties it to the place of one source."""

    recipe: Recipe
    snapshot: Snapshot
    # It has ENTRY in its paths, and its key covers only what lies outside the recipe.
    program: Program
    outside: Strings = ()  # files that the sources name by absolute paths, and may read
    denied: Strings = ()  # files that they name, and may not read
    tools: Strings = ()  # commands that a build script may start
    source_files: tuple[SnapshotFile, ...] = ()  # every file that it is made from
    language: str = ""


class _EntryPoint(NamedTuple):
    """What a language's commands are told about a program's files."""

    sources: Mapping[str, bytes]  # the files for the compiler, by name
    main: str  # the name of the one that is run
    main_class: str


def make_plan(
    source: Source, known: Sequence[Language], read_policy: ReadPolicy
) -> BuildPlan:
    """Reads a source's files, and plans its build.

    Raises UsageError if it is no program, or if this machine has no tools for it.
    """
    if outputs.are_outputs(source, known):
        return _plan_outputs(source.path)
    read_policy = read_policy._replace(
        owner_folder=source.owner_folder,
        helper_folder=source.helper_folder and os.path.realpath(source.helper_folder),
    )
    planner = _Planner(source, known, read_policy)
    if planner.has_scripts():
        return planner.plan_with_scripts()
    return planner.plan_in_language()


def _plan_outputs(path: str) -> BuildPlan:
    """Plans a set of ready-made outputs, which is only copied into the store."""
    contents = outputs.read_outputs(path)
    entries = [
        TreeEntry(name, digest([data]), runnable=False)
        for name, data in contents.items()
    ]
    tree = Tree(tuple(sorted(entries)))
    program = Program(
        argv=(),
        key="",
        access=Access(),
        files=tuple((name, f"{SOURCES}/{name}") for name in contents),
    )
    return BuildPlan(Recipe(tree=tree, run=()), Snapshot(path, contents, tree), program)


class _Planner:
    """Makes the plan for one source."""

    def __init__(
        self, source: Source, known: Sequence[Language], read_policy: ReadPolicy
    ) -> None:
        extensions = languages.extensions(known)
        self._source = source
        self._languages = known
        self._read_policy = read_policy
        self._files = SourceFiles(source, extensions, read_policy)
        self._collector = self._files.collector
        self._footprint = Footprint(extensions, read_policy)

    def has_scripts(self) -> bool:
        """Tells whether the source is a folder with a build or a run script."""
        own = self._files.own
        return os.path.isdir(self._source.path) and ("build" in own or "run" in own)

    def plan_with_scripts(self) -> BuildPlan:
        """Plans a folder that is built and run by its own scripts."""
        if self._source.flags:
            raise UsageError(
                f"{files.display_path(self._source.path)} has its own scripts, "
                "so no compiler "
                "takes --flags"
            )
        own = self._files.own
        snapshot = self._files.take_snapshot()
        self._footprint.add_own(ENTRY)
        if "run" in own:
            self._footprint.add_executable(
                self._files.location("run"), scan=self._read_policy.confined
            )
        tools = self._footprint.add_commands_in(os.fsdecode(own.get("build", b"")))
        recipe = Recipe(
            tree=snapshot.tree,
            run=self._script_command("run"),
            build=self._script_command("build") if "build" in own else (),
            cwd=SOURCES,
            toolchain=toolchain_fingerprint(tools),
        )
        python_files = []
        if own.get("run", b"").startswith(_PLAIN_PYTHON_SHEBANGS):
            python_files = ["run", *filter(scan.is_python, own)]
        program = Program(
            argv=recipe.run,
            key="",
            python_files=tuple(f"{SOURCES}/{name}" for name in python_files),
            files=tuple((name, f"{SOURCES}/{name}") for name in own),
        )
        plan = self._finish(recipe, snapshot, program, in_place=False)
        return plan._replace(tools=tuple(tools))

    def _script_command(self, name: str) -> Strings:
        path = f"{SOURCES}/{name}"
        data = self._files.own.get(name)
        if data is not None and not data.startswith((b"#!", b"\x7fELF")):
            return ("/bin/sh", path)
        return (path,)

    def plan_in_language(self) -> BuildPlan:
        """Plans a source that is built and run by a language's commands."""
        source = self._source
        self._require_one_program()
        language = self._choose_language()
        grader = _choose_grader(source.overlay, language)
        configured = self._configure(language, grader)
        language = configured.language

        was_renamed = self._files.rename_to_suit(language, grader)
        self._files.add_overlay(language, grader)
        entry_point = self._find_entry_point(language, grader)
        self._collector.add_referenced(self._files.location(entry_point.main))
        snapshot = self._files.take_snapshot()

        # Each file's path in the store, by its location.
        copies = {
            location: f"{SOURCES}/{os.path.relpath(location, snapshot.folder)}"
            for location in self._collector.inside
        }
        recipe = self._make_recipe(configured, entry_point, snapshot, copies)
        in_place = not was_renamed and self._runs_in_place(language, snapshot)
        run_paths = copies
        if in_place:
            inside = self._collector.inside
            run_paths = {location: file.path for location, file in inside.items()}

        program = self._make_program(configured, entry_point, copies, run_paths)
        self._add_to_footprint(language, recipe, program)
        if in_place:
            self._add_originals_to_footprint(list(run_paths.values()))
        plan = self._finish(recipe, snapshot, program, in_place)
        return plan._replace(language=language.name)

    def _require_one_program(self) -> None:
        source = self._source
        if len(self._files.own) == 1 or source.entry:
            return
        if self._read_policy.is_jurys_own(source.path):
            return
        programs = languages.separate_programs(self._files.own, self._languages)
        if len(programs) <= 1:
            return
        listed = ", ".join(programs[:_MAX_PROGRAMS_LISTED])
        if len(programs) > _MAX_PROGRAMS_LISTED:
            listed += ", ..."
        raise UsageError(
            f"{files.display_path(source.path)} holds {len(programs)} separate "
            "programs "
            f"({listed}); name the files that you want judged, or call the entry point "
            "main"
        )

    def _choose_language(self) -> Language:
        source = self._source
        contents = list(self._files.own.values())
        if source.language:
            if len(contents) == 1 and contents[0].startswith(b"\x7fELF"):
                raise UsageError(
                    f"{files.display_path(source.path)} is already compiled; "
                    "leave out --language"
                )
            return languages.named(source.language, self._languages)
        language = languages.detect(self._files.own, self._languages)
        # To the jury's programs PyPy is only a matter of speed, and the kit needs a
        # newer Python than PyPy may be.
        if language.name == "pypy3" and self._read_policy.is_jurys_own(source.path):
            names_kit = any(b"harness" in data for data in contents)
            uses_kit = self._read_policy.for_jury and names_kit
            if uses_kit or not files.find_command(language.run[0]):
                return languages.named("python3", self._languages)
        return language

    def _configure(self, language: Language, grader: Grader) -> ConfiguredLanguage:
        source = self._source
        if not self._read_policy.for_jury:
            language = languages.for_solutions(language)
        standard = languages.standard_flags(source.language, self._languages)
        if standard:
            language = languages.checking_standard(language, standard)
        flags = (*grader.flags, *standard, *source.flags)
        return apply_flags(language, flags, source.debug)

    def _find_entry_point(self, language: Language, grader: Grader) -> _EntryPoint:
        own = self._files.own
        extensions = languages.source_extensions(language)
        sources = {
            name: data
            for name, data in self._files.with_overlay().items()
            if name.endswith(extensions)
        }
        if not sources:
            sources = own
        requested = grader.entry or self._source.entry
        main = languages.main_file(sources, own, language, requested)
        main_class = "" if grader.entry else self._source.entry
        if not main_class and languages.runs_a_class(language):
            main_class = languages.java_classes(main, sources[main]).main
        return _EntryPoint(sources, main, main_class)

    def _command(
        self,
        template: Strings,
        configured: ConfiguredLanguage,
        entry_point: _EntryPoint,
        paths: Mapping[str, str],
    ) -> Strings:
        """Fills in one of the language's commands. `paths` is by location."""
        location = self._files.location
        main = paths[location(entry_point.main)]
        values = {
            "main": main,
            "folder": os.path.dirname(main),
            "class": entry_point.main_class,
            "python": sys.executable,
        }
        lists = {
            "{sources}": tuple(paths[location(name)] for name in entry_point.sources),
            "{flags}": configured.flags,
            "{properties}": configured.properties,
        }
        return expand_command(template, values, lists, configured.language)

    def _make_recipe(
        self,
        configured: ConfiguredLanguage,
        entry_point: _EntryPoint,
        snapshot: Snapshot,
        copies: Mapping[str, str],
    ) -> Recipe:
        language = configured.language
        build = self._command(language.build, configured, entry_point, copies)
        run = self._command(language.run, configured, entry_point, copies)
        version = self._command(language.version, configured, entry_point, copies)
        toolchain = toolchain_fingerprint(_installed_tools(build, run))
        env = tuple(fill_placeholders(setting) for setting in language.build_env)
        cache_key = ""
        if any(CACHE in text for text in (*build, *env)):
            # Flags can make a compiler run other programs, which must not reach what
            # ordinary builds share.
            cache_key = key_of(toolchain, env, self._source.flags)
        return Recipe(
            tree=snapshot.tree,
            run=run,
            build=build,
            version=version,
            toolchain=toolchain,
            env=env,
            cache=cache_key,
        )

    def _runs_in_place(self, language: Language, snapshot: Snapshot) -> bool:
        """Tells whether a script runs where it lies, and not from its copy.

        One that finds files from its own path would miss them in a copy.
        """
        if not languages.is_interpreted(language):
            return False
        if not self._read_policy.may_run_in_place or self._files.overlay:
            return False
        inside = self._collector.inside
        for location, file in inside.items():
            if snapshot.files[os.path.relpath(location, snapshot.folder)] != file.data:
                return False  # its copy has constants filled in, or is a mutant
        is_javascript = self._source.path.endswith(scan.JAVASCRIPT_EXTENSIONS)
        if is_javascript and _has_node_modules(self._files.folder):
            return True
        return any(scan.finds_files_by_own_path(file.text) for file in inside.values())

    def _make_program(
        self,
        configured: ConfiguredLanguage,
        entry_point: _EntryPoint,
        copies: Mapping[str, str],
        run_paths: Mapping[str, str],
    ) -> Program:
        language = configured.language
        collector = self._collector
        argv = self._command(language.run, configured, entry_point, run_paths)
        python_files = []
        if language.run == ("{python}", "{main}"):
            helpers = (*run_paths.values(), *collector.outside)
            python_files = [
                argv[1],
                *(path for path in helpers if path.endswith(".py")),
            ]
        own_files = tuple(
            (name, copies[self._files.location(name)])
            for name in self._files.with_overlay()
        )
        env = [fill_placeholders(setting) for setting in language.env]
        env += scan.pythonpath_setting(collector.python_libraries.values())
        # Kotlin numbers the lines of inlined library code on from the end of the file.
        line_counts = tuple(
            (name, data.count(b"\n") + 1)
            for name, data in entry_point.sources.items()
            if name.endswith(".kt")
        )
        return Program(
            argv=argv,
            key="",
            python_files=tuple(dict.fromkeys(python_files)),
            files=own_files,
            links=own_files if len(own_files) > 1 else (),
            flush=language.flush,
            out_of_memory=language.out_of_memory,
            env=tuple(env),
            debug=self._source.debug,
            line_counts=line_counts,
            denied_modules=tuple(
                filter(scan.is_python, dict.fromkeys(collector.denied))
            ),
        )

    def _add_to_footprint(
        self, language: Language, recipe: Recipe, program: Program
    ) -> None:
        outside = self._collector.outside
        if self._read_policy.confined:
            for tool in _installed_tools(recipe.build, recipe.run):
                self._footprint.add_executable(tool)
        if languages.is_interpreted(language):
            readable = [SOURCES, *outside]
        else:  # a compiled program has no need of the headers that it was made from
            readable = [path for _, path in program.files]
        for path in (OUT, *readable):
            self._footprint.add_own(path)
        for library in self._collector.python_libraries:
            if any(files.is_within(path, library) for path in outside):
                self._footprint.add_listable(library)

    def _add_originals_to_footprint(self, paths: list[str]) -> None:
        for path in paths:
            self._footprint.add_own(path)
        if len(paths) > 1:
            self._footprint.add_listable(os.path.dirname(os.path.realpath(paths[0])))

    def _finish(
        self, recipe: Recipe, snapshot: Snapshot, program: Program, in_place: bool
    ) -> BuildPlan:
        collector = self._collector
        if kernel.is_disabled("warm-python") or _may_read_addresses(collector):
            program = program._replace(python_files=())
        key, stamps = data_files.live_files(collector, self._read_policy, in_place)
        if self._source.constants and KIT in collector.outside:
            # The kit lies outside the snapshot, so nothing is filled into it.
            constants = json.dumps(dict(self._source.constants))
            setting = f"JUDGE_CONSTANTS={constants}"
            program = program._replace(env=(*program.env, setting))
            key = key_of(key, constants)
        origin = SnapshotOrigin(
            snapshot=SOURCES,
            folder=snapshot.folder,
            alias=self._files.new_name,
            name=self._files.old_name,
        )
        program = program._replace(
            key=key, live_files=stamps, access=self._footprint.access, origin=origin
        )
        outside = [path for path in collector.outside if not scan.is_python(path)]
        return BuildPlan(
            recipe=recipe,
            snapshot=snapshot,
            program=program,
            outside=tuple(outside),
            denied=tuple(dict.fromkeys(collector.denied)),
            source_files=tuple(collector.all_files),
        )


def _choose_grader(overlay: Overlay, language: Language) -> Grader:
    """Merges into one all the problem's graders that fit a language.

    Raises UsageError if the grader that a program needs exists only in other languages.
    """
    name = language.name
    has_own_grader = any(grader.language == name for grader in overlay.graders)
    if not has_own_grader and name in languages.OTHER_PYTHONS:
        name = "python3"
    merged = Grader(language.name, files=())
    for grader in overlay.graders:
        if grader.language in ("", name):
            merged = merged._replace(
                files=(*merged.files, *grader.files),
                solution_name=merged.solution_name or grader.solution_name,
                entry=merged.entry or grader.entry,
                flags=(*merged.flags, *grader.flags),
            )
    supported = [grader.language for grader in overlay.graders if grader.entry]
    if supported and not merged.entry:
        raise UsageError(
            f"the problem has no grader for {language.name}, "
            f"only for {', '.join(dict.fromkeys(supported))}"
        )
    return merged


def _installed_tools(*commands: Strings) -> list[str]:
    """Returns the programs that the commands start, less any that the build makes."""
    return [argv[0] for argv in commands if argv and not argv[0].startswith(ENTRY)]


def _may_read_addresses(collector: SourceCollector) -> bool:
    """Tells whether a Python program may seed itself from a memory address.

    The warm forks of one launcher share their addresses, so it must start afresh.
    """
    for file in collector.all_files:
        # The kit seeds nothing from one, and an exported package has a copy of it.
        if re.search(_READS_AN_ADDRESS, file.data) and file.data != files.read(KIT):
            return True
    return False


def _has_node_modules(folder: str) -> bool:
    while not os.path.isdir(f"{folder}/node_modules"):
        parent = os.path.dirname(folder)
        if parent == folder:
            return False
        folder = parent
    return True

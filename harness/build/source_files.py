"""Arranges a source's files, and the problem's overlay, as a compiler needs them."""

import os

from harness import files
from harness.build import languages
from harness.build.read_policy import ReadPolicy
from harness.build.snapshot import Snapshot, SourceCollector, as_compiled, contents
from harness.errors import UsageError
from harness.model.programs import Grader, Language, Source, StringPairs, Strings


class SourceFiles:
    """The files of one source while its build is planned, by their names within it."""

    def __init__(
        self, source: Source, extensions: Strings, read_policy: ReadPolicy
    ) -> None:
        """Reads the source's own files. Raises UsageError if it has none."""
        self._source = source
        self._extensions = extensions
        is_folder = os.path.isdir(source.path)
        self.folder = source.path if is_folder else os.path.dirname(source.path)
        self.collector = SourceCollector(source.path, read_policy, source.helper_folder)
        self.own: dict[str, bytes] = {}
        self.overlay: dict[str, bytes] = {}  # those that the problem adds
        # If a file had to be renamed, the user's name for it and the compiler's.
        self.old_name = ""
        self.new_name = ""

        for name, path in contents(source.path).items():
            if not is_folder or read_policy.admits(path, source.path):
                self.own[name] = self._add(name, path, source.constants)
            else:
                self.collector.denied.append(os.path.realpath(path))
        if not self.own:
            raise UsageError(f"{files.display_path(source.path)} is an empty folder")
        self.own.update(source.replaced_files)

    def location(self, name: str) -> str:
        """Returns the location by which the collector knows a file."""
        return os.path.join(self.folder, name)

    def with_overlay(self) -> dict[str, bytes]:
        """Returns its own files and the overlay's. The overlay wins a shared name."""
        return self.own | self.overlay

    def rename_to_suit(self, language: Language, grader: Grader) -> bool:
        """Gives a lone source the name that its grader or its compiler needs.

        Tells whether its name is now dictated by either.
        """
        if self._rename_for_grader(language, grader):
            return True
        if languages.runs_a_class(language):
            return self._rename_after_public_class(language)
        return self._give_extension(language)

    def add_overlay(self, language: Language, grader: Grader) -> None:
        """Adds the files that the problem lays over every solution in a language."""
        overlay = self._source.overlay
        added: dict[str, str] = {}
        if overlay.folder:
            for name in (language.name, "default"):
                if os.path.isdir(f"{overlay.folder}/{name}"):
                    added = contents(f"{overlay.folder}/{name}")
                    break
        for name, path in (*added.items(), *grader.files):
            self.overlay[name] = self._add(name, path, overlay.constants)

    def take_snapshot(self) -> Snapshot:
        """Takes a snapshot of these files, and of the helpers that were collected."""
        data = {self.location(name): data for name, data in self.with_overlay().items()}
        for location in self.collector.inside:
            if location not in data:
                data[location] = self._as_compiled(location, self._source.constants)
        return self.collector.take_snapshot(data, self.folder)

    def _add(self, name: str, path: str, constants: StringPairs) -> bytes:
        self.collector.add(self.location(name), path)
        return self._as_compiled(self.location(name), constants)

    def _as_compiled(self, location: str, constants: StringPairs) -> bytes:
        file = self.collector.inside[location]
        return as_compiled(file, location, self._extensions, constants)

    def _rename_for_grader(self, language: Language, grader: Grader) -> bool:
        """A grader may import the solution by name, and must not replace its file."""
        extensions = languages.source_extensions(language)
        if len(self.own) > 1 or not extensions:
            return False
        (name,) = self.own
        if grader.solution_name:
            stem = grader.solution_name
        elif grader.entry and name in dict(grader.files):
            stem = "solution"
        else:
            return False
        extension = ".py" if ".py" in extensions else extensions[0]
        if name != stem + extension:
            self._rename_and_read_again(name, stem + extension)
        return True

    def _rename_after_public_class(self, language: Language) -> bool:
        names = [name for name in self.own if name.endswith(language.extensions)]
        if not names:
            names = list(self.own)
        if len(names) > 1:
            return False
        (name,) = names
        public_class = languages.java_classes(name, self.own[name]).public
        wanted = public_class + language.extensions[0]
        if os.path.basename(name) == wanted:
            return False
        self._rename(name, wanted)
        return True

    def _give_extension(self, language: Language) -> bool:
        """Compilers go by the extension, and so does the scan for other files."""
        extensions = languages.source_extensions(language)
        if len(self.own) > 1 or not extensions:
            return False
        (name,) = self.own
        wanted = name
        if not name.endswith(extensions):
            wanted += extensions[0]
        if _is_skipped_by_go(wanted):
            wanted = "main.go"
        if wanted == name:
            return False
        self._rename_and_read_again(name, wanted)
        return True

    def _rename_and_read_again(self, name: str, wanted: str) -> None:
        """How a file is read depends on its extension."""
        self._rename(name, wanted)
        changed = dict(self._source.replaced_files).get(name)
        location = self.location(wanted)
        self.own[wanted] = changed or self._as_compiled(
            location, self._source.constants
        )

    def _rename(self, name: str, wanted: str) -> None:
        self.own[wanted] = self.own.pop(name)
        inside = self.collector.inside
        inside[self.location(wanted)] = inside.pop(self.location(name))
        self.old_name = os.path.basename(name)
        self.new_name = os.path.basename(wanted)


def _is_skipped_by_go(name: str) -> bool:
    is_hidden = name.endswith(".go") and name.startswith(("_", "."))
    return is_hidden or name.endswith("_test.go")

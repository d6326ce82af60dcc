"""The workspace that a command runs in, and the languages that it may use."""

import os
from functools import cached_property

from harness import files
from harness.errors import UsageError
from harness.formats.workspace.config import Workspace, bundle_folder, open_workspace
from harness.judging.options import Progress
from harness.judging.session.cache import Cache
from harness.model.programs import Language


def find_python(given: str) -> str:
    """The interpreter that --python names: a path, a command or an environment."""
    if not given:
        return ""
    path = os.path.expanduser(given)
    if os.path.isdir(path):
        path = os.path.join(path, "bin", "python")
    # Links stay, since a virtual environment's interpreter is known by its own path.
    found = files.find_command(path)
    if not found:
        raise UsageError(
            f"--python {given}: no such interpreter, or environment with bin/python"
        )
    return found


class Configuration:
    """Reads config.yaml when it is first needed."""

    def __init__(
        self,
        path: str | None,
        cache: Cache,
        progress: Progress,
        languages: tuple[Language, ...] | None = None,
        python: str = "",
    ) -> None:
        """`path` is the value of --config. `languages` replace the workspace's.

        `python` is the interpreter for solutions, if they have their own.
        """
        # A package or a loose file needs no workspace, and the config.yaml above it
        # may be some other tool's.
        self.needs_workspace = True
        self._path = path
        self._cache = cache
        self._progress = progress
        self._languages = languages
        self._python = python

    @cached_property
    def workspace(self) -> Workspace:
        """The workspace that --config names, or else the nearest one."""
        return open_workspace(self._path, self._cache.store)

    @property
    def languages(self) -> tuple[Language, ...]:
        """The languages in which programs may be written."""
        if self._languages is None:
            self._languages = tuple(
                language._replace(solution_python=self._python)
                for language in self._read_languages()
            )
        return self._languages

    def _read_languages(self) -> tuple[Language, ...]:
        try:
            return self.workspace.languages
        except UsageError as error:
            if self._path or self.needs_workspace:
                raise
            self._progress.note(f"using the bundled languages, because of {error}")
            return open_workspace(bundle_folder(), self._cache.store).languages

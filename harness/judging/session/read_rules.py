"""Which files the programs of a command may read."""

import os
from collections.abc import Iterable

from harness.build.read_policy import ReadPolicy
from harness.errors import UsageError
from harness.judging.session.cache import Cache
from harness.model.programs import Strings


def allowed_paths(allow_read: Strings) -> Strings:
    """The real paths of the values of --allow-read, which must exist."""
    for path in allow_read:
        if not os.path.exists(path):
            raise UsageError(f"--allow-read {path}: no such file or folder")
    return tuple(map(os.path.realpath, allow_read))


class ReadRules:
    """Collects what is hidden from solutions and open to the jury, as problems load."""

    def __init__(
        self, allowed: Strings, confined: bool, cache: Cache, temporary_folder: str
    ) -> None:
        self.allowed = allowed
        self.for_clients = False  # a server sets it; see ReadPolicy
        self._confined = confined
        self._cache = cache
        self._temporary_folder = temporary_folder
        self._hidden: Strings = ()
        self._problem_files: tuple[Strings, ...] = ()

    def hide(self, paths: Iterable[str]) -> None:
        """Keeps these paths from every solution and its build from now on."""
        real_paths = map(os.path.realpath, paths)
        self._hidden = tuple(dict.fromkeys((*self._hidden, *real_paths)))

    def open_to_jury(self, paths: Iterable[str]) -> None:
        """Lets a jury program that lies among one problem's files read them all."""
        real_paths = tuple(map(os.path.realpath, paths))
        if real_paths not in self._problem_files:
            self._problem_files += (real_paths,)

    def policy(self, for_jury: bool = False) -> ReadPolicy:
        """The rules as they stand now, for solutions or for the jury's programs."""
        return ReadPolicy(
            confined=self._confined,
            for_jury=for_jury,
            allowed=self.allowed,
            private=() if for_jury else self._hidden,
            internal=(self._cache.store.root, self._temporary_folder),
            problems=self._problem_files,
            private_to_jury=self._hidden if for_jury else (),
            for_clients=self.for_clients,
        )

"""The store that a command uses, and keeping it within its size."""

from contextlib import closing, suppress

from harness.errors import describe_os_error
from harness.judging.options import Progress
from harness.store import pruning
from harness.store.store import Store, default_location


class Cache:
    """Opens the user's store when it is first needed, and prunes it at the end."""

    def __init__(
        self,
        size_limit: int,
        temporary_folder: str,
        progress: Progress,
        store: Store | None = None,
    ) -> None:
        self._size_limit = size_limit
        self._temporary_folder = temporary_folder
        self._progress = progress
        self._store = store

    @property
    def store(self) -> Store:
        """The user's store, or a temporary one if that cannot be written."""
        if self._store is None:
            self._store = self._open()
        return self._store

    def prune(self) -> None:
        """Removes the least recently used items, if the store has grown too large."""
        with suppress(OSError):
            pruning.keep_within(self.store.root, self._size_limit)

    def close(self) -> None:
        """Prunes the store, sparing what this command has used, and releases it."""
        if self._store is not None:
            with closing(self._store):
                self.prune()

    def _open(self) -> Store:
        try:
            return Store.open(default_location())
        except OSError as error:
            self._progress.note(
                f"the cache cannot be written ({describe_os_error(error)}), "
                "so nothing is kept from this run; set JUDGE_CACHE to another folder"
            )
            return Store.open(f"{self._temporary_folder}/cache")

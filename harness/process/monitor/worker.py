"""What a worker keeps from job to job: its folders and its launchers."""

import os
import stat
from contextlib import suppress
from functools import lru_cache

from harness import files
from harness.model.programs import Access, Program, Strings
from harness.process.launcher import descendants, kernel
from harness.process.monitor.cores import Cores
from harness.process.monitor.launcher_client import LauncherClient
from harness.process.sandbox.backend import SandboxBackend, available_backend
from harness.process.sandbox.scratch import Scratch
from harness.process.spawn import OTHER_HASH_INSTANCE, Role

_PRIVATE_FOLDER_MODE = stat.S_IFDIR | stat.S_IRWXU


class Worker:
    """The place in which a job runs its programs."""

    def __init__(
        self, folder: str, confined: bool, index: int = 0, jobs_per_core: float = 1
    ) -> None:
        """Makes the folder. `confined` says whether programs will have sandboxes."""
        os.mkdir(folder)
        self.folder = folder
        self.confined = confined
        self.cores = Cores(index)
        self.jobs_per_core = jobs_per_core  # at least 1
        self.has_proc = kernel.has_proc()
        self.has_wait_evidence = kernel.has_wait_evidence()
        has_supervisor = available_backend() is SandboxBackend.LANDLOCK
        self.runs_series = has_supervisor and not kernel.is_disabled("series")
        # How often a series has broken off, by the argv of the latest solution.
        self.series_failures: dict[tuple[str, ...], int] = {}
        self.feedback = self.fresh_folder("feedback")  # for checkers and interactors
        self._launchers: dict[tuple[Role, int], LauncherClient] = {}
        self._scratch: dict[tuple[Role, int], Scratch] = {}
        self._adopts_orphans = False

    def adopt_orphans(self) -> None:
        """Lets `end_all` kill even what a killed launcher has left.

        Call it only in a process that starts nothing but launchers.
        """
        descendants.adopt_orphans()
        self._adopts_orphans = self.has_proc

    def launcher(
        self, role: Role, seat: int = 0, for_script: bool = False
    ) -> LauncherClient:
        """Returns the launcher for a role and seat, and starts it if need be.

        Each has its own, so that a stray process is never charged to another.
        """
        launcher = self._launchers.get((role, seat))
        if launcher and (launcher.can_run_scripts or not for_script):
            return launcher
        if launcher:
            self._launchers.pop((role, seat)).close()
        scratch = self.scratch(role, seat)
        if role is Role.JURY:
            hash_seed = int(seat == OTHER_HASH_INSTANCE)
            launcher = LauncherClient.for_jury(
                scratch, self.confined, for_script, hash_seed
            )
        else:
            launcher = LauncherClient.for_solutions(scratch, self.confined, for_script)
        self._launchers[role, seat] = launcher
        return launcher

    def scratch(self, role: Role, seat: int = 0) -> Scratch:
        """Returns the scratch folder for a role and seat, and makes it if need be."""
        if (role, seat) not in self._scratch:
            name = f"{role.value}-{seat}" if seat else role.value
            self._scratch[role, seat] = Scratch(f"{self.folder}/{name}")
        return self._scratch[role, seat]

    def fresh_folder(self, name: str) -> str:
        """Returns the path of an empty folder of this name, in the worker's folder."""
        path = f"{self.folder}/{name}"
        with suppress(FileNotFoundError):
            mode = os.lstat(path).st_mode
            if stat.S_ISDIR(mode):
                if mode != _PRIVATE_FOLDER_MODE or os.listdir(path):
                    files.empty_folder(path)
                return path
            # A program has replaced it, perhaps with a link to the user's files.
            os.unlink(path)
        os.mkdir(path, stat.S_IRWXU)
        return path

    def drop_links_in_feedback(self) -> None:
        """Leaves only plain files and folders in the feedback folder.

        The judge must not be led to a file that a jury program could not read itself.
        """
        with suppress(OSError), os.scandir(self.feedback) as entries:
            for entry in entries:
                is_file = entry.is_file(follow_symlinks=False)
                if not is_file and not entry.is_dir(follow_symlinks=False):
                    os.unlink(entry)

    def share_with_jury(self, path: str, name: str, program: Program) -> str:
        """Returns a path at which a jury program can read this file.

        A file in the cache is copied, since the cache holds other problems too.
        """
        if program.access is None or not os.path.isfile(path):
            return path
        if files.is_within(path, self.folder) or _may_read(program.access, path):
            return path
        import shutil  # noqa: PLC0415  # slow to import, and many problems have no jury

        copy = f"{self.folder}/case-{name}"
        # Truncating it instead would make ext4 write the file out on close.
        with suppress(FileNotFoundError):
            os.unlink(copy)
        shutil.copyfile(path, copy)
        return copy

    def end_all(self) -> None:
        """Ends every program and launcher. The next job starts new ones."""
        launchers = self._launchers.values()
        self._launchers = {}
        for launcher in launchers:
            launcher.hang_up()
        for launcher in launchers:
            launcher.close()
        if self._adopts_orphans:
            descendants.kill_all()


def _may_read(access: Access, path: str) -> bool:
    """Whether a file lies in one of the trees, and not in a hidden part of that."""
    if os.path.islink(path):
        real_path = os.path.realpath(path)
    else:
        folder, name = os.path.split(path)
        real_path = os.path.join(_real_folder(folder), name)
    real_path += "/"
    for tree, hidden_parts in _tree_prefixes(access):
        if real_path.startswith(tree) and not real_path.startswith(hidden_parts):
            return True
    return False


# These two are cached, since every case with a jury program asks again.
@lru_cache(maxsize=64)
def _real_folder(folder: str) -> str:
    return os.path.realpath(folder)


@lru_cache(maxsize=16)
def _tree_prefixes(access: Access) -> list[tuple[str, Strings]]:
    """Each tree with the hidden parts that lie in it, all ending in a slash."""
    hidden = [path.rstrip("/") + "/" for path in access.hidden]
    prefixes = []
    for tree in access.trees:
        prefix = tree.rstrip("/") + "/"
        hidden_parts = tuple(path for path in hidden if path.startswith(prefix))
        prefixes.append((prefix, hidden_parts))
    return prefixes

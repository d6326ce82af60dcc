"""What one worker keeps from job to job: its folders and its launchers."""

import os
import shutil
from contextlib import suppress
from stat import S_IFDIR, S_IRWXU, S_ISDIR

from harness import files
from harness.model.programs import Program
from harness.process.launcher import descendants, kernel
from harness.process.monitor.cores import Cores
from harness.process.monitor.launcher_client import LauncherClient
from harness.process.sandbox.backend import Backend, available_backend
from harness.process.sandbox.scratch import Scratch
from harness.process.spawn import Role

_PRIVATE_FOLDER = S_IFDIR | S_IRWXU


class Worker:
    """The place in which a job runs its programs."""

    def __init__(
        self, folder: str, confined: bool, index: int = 0, crowding: float = 1
    ) -> None:
        """`confined` says whether its programs will have sandboxes."""
        os.mkdir(folder)
        self.folder = folder
        self.confined = confined
        self.cores = Cores(index)
        self.crowding = crowding  # jobs to a core, and at least 1
        self.has_proc = kernel.has_proc()
        self.has_wait_evidence = kernel.has_wait_evidence()
        self.runs_series = (
            available_backend() is Backend.LANDLOCK and not kernel.is_disabled("series")
        )
        self.scratch = {role: Scratch(f"{folder}/{role.value}") for role in Role}
        self.feedback = self.fresh_folder(
            "feedback"
        )  # where the jury's programs leave their findings
        self._launchers: dict[tuple[Role, int], LauncherClient] = {}
        self._further_scratch: dict[tuple[Role, int], Scratch] = {}
        self._adopts = False
        self.series_failures: dict[
            tuple[str, ...], int
        ] = {}  # how often a series of its latest solution has broken off

    def adopt_orphans(self) -> None:
        """For a process that starts nothing but launchers. It can then end what a killed launcher leaves."""
        descendants.adopt_orphans()
        self._adopts = self.has_proc

    def launcher(
        self, role: Role, seat: int = 0, for_script: bool = False
    ) -> LauncherClient:
        """Each account has its own, so that a stray process is never charged to the wrong one."""
        place = role, seat
        if (
            for_script
            and place in self._launchers
            and not self._launchers[place].can_run_scripts
        ):
            self._launchers.pop(place).close()
        if place not in self._launchers:
            scratch = self.scratch_at(role, seat)
            if role is Role.JURY:
                self._launchers[place] = LauncherClient.for_jury(
                    scratch, self.confined, for_script
                )
            else:
                self._launchers[place] = LauncherClient.for_solutions(
                    scratch, self.confined
                )
        return self._launchers[place]

    def scratch_at(self, role: Role, seat: int) -> Scratch:
        if seat and (role, seat) not in self._further_scratch:
            self._further_scratch[role, seat] = Scratch(
                f"{self.folder}/{role.value}-{seat}"
            )
        return self._further_scratch[role, seat] if seat else self.scratch[role]

    def fresh_folder(self, name: str) -> str:
        path = f"{self.folder}/{name}"
        with suppress(FileNotFoundError):
            status = os.lstat(path)
            if status.st_mode == _PRIVATE_FOLDER and not os.listdir(path):
                return path
            if S_ISDIR(status.st_mode):
                files.empty_folder(path)
                return path
            os.unlink(
                path
            )  # a program has put something in its place, perhaps a link to the user's files
        os.mkdir(path, S_IRWXU)
        return path

    def drop_links_in_feedback(self) -> None:
        """The judge reads that folder, and must not be led to a file that the jury's program could not read itself."""
        with suppress(OSError), os.scandir(self.feedback) as entries:
            for entry in entries:
                if not (
                    entry.is_file(follow_symlinks=False)
                    or entry.is_dir(follow_symlinks=False)
                ):
                    os.unlink(entry)

    def share_with_jury(self, path: str, name: str, program: Program) -> str:
        """A path at which a jury program can read this file. The cache holds other problems too, so it gets a copy."""
        access = program.access
        if (
            access is None
            or not os.path.isfile(path)
            or files.is_within(path, self.folder)
        ):
            return path
        real = os.path.realpath(path)
        for tree in access.trees:
            if files.is_within(real, tree):
                closed = (
                    folder for folder in access.hidden if files.is_within(folder, tree)
                )
                if not any(files.is_within(real, folder) for folder in closed):
                    return path
        copy = f"{self.folder}/case-{name}"
        with suppress(
            FileNotFoundError
        ):  # truncating instead would make ext4 write the file out on close
            os.unlink(copy)
        shutil.copyfile(path, copy)
        return copy

    def end_all(self) -> None:
        """Ends every program and launcher. The next job starts new ones."""
        launchers, self._launchers = self._launchers.values(), {}
        for launcher in launchers:
            launcher.hang_up()
        for launcher in launchers:
            launcher.close()
        if self._adopts:
            descendants.end_children()

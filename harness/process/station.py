"""What one worker keeps from job to job: its folders and its two launchers."""

import os
from functools import cached_property

from harness import files
from harness.process import family, kernel
from harness.process.cores import Cores
from harness.process.launcher import Launcher
from harness.process.scratch import Scratch


class Station:
    def __init__(self, folder: str, index: int, crowding: float) -> None:
        os.mkdir(folder)
        family.adopt_orphans()
        self.folder = folder
        self.cores = Cores(index)
        self.crowding = crowding  # jobs to a core, and at least 1
        self.has_proc = kernel.has_proc()
        self.has_wait_evidence = kernel.has_wait_evidence()
        self.scratch = Scratch(f"{folder}/scratch")

    # Each side has a launcher of its own, so that a stray process is never charged to the wrong one.
    @cached_property
    def solutions(self) -> Launcher:
        return Launcher.for_solutions(self.scratch.path)

    @cached_property
    def jury(self) -> Launcher:
        return Launcher.for_jury()

    def fresh_folder(self, name: str) -> str:
        path = f"{self.folder}/{name}"
        try:
            files.empty_folder(path)
        except FileNotFoundError:
            os.mkdir(path)
        return path

    def end_all(self) -> None:
        """Ends every program and launcher. The next job starts new ones."""
        launchers = [vars(self).pop(name) for name in ("solutions", "jury") if name in vars(self)]
        for launcher in launchers:
            launcher.socket.close()
        for launcher in launchers:
            launcher.close()
        if self.has_proc:  # a launcher that was killed has left its descendants to us
            family.end_children()

"""The folder in which a program starts, and may write."""

import os
import shutil
import stat

from harness import files
from harness.model.limits import SCRATCH_FILES, SCRATCH_MB
from harness.model.programs import Pairs


class Scratch:
    """Emptied between runs rather than made anew, because the sandbox's rule is tied to the folder itself."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._provided_bytes = 0
        os.mkdir(path, 0o700)

    def reset(self, links: Pairs, provided: str) -> None:
        try:
            if not provided and self._holds_only(links):
                return
            files.empty_folder(self.path)
        except FileNotFoundError:
            os.mkdir(self.path, 0o700)
        self._provided_bytes = 0
        if provided:
            shutil.copytree(provided, self.path, dirs_exist_ok=True, copy_function=shutil.copyfile)
            os.chmod(self.path, 0o700)
            self._provided_bytes = sum(map(os.path.getsize, files.walk(self.path)))
        for name, target in links:
            link = f"{self.path}/{name}"
            if not os.path.lexists(link):
                os.makedirs(os.path.dirname(link), exist_ok=True)
                os.symlink(target, link)

    def _holds_only(self, links: Pairs) -> bool:
        """Looking costs far less than making links again."""
        if self._provided_bytes or os.stat(self.path).st_mode & 0o777 != 0o700:
            return False
        with os.scandir(self.path) as entries:
            return {entry.name: entry.is_symlink() and os.readlink(entry) for entry in entries} == dict(links)

    def disk_is_full(self) -> bool:
        try:
            return os.statvfs(self.path).f_bavail == 0
        except OSError:
            return False

    def overfull(self) -> bool:
        size = count = 0
        folders = [self.path]
        for folder in folders:
            try:
                for name in os.listdir(folder):
                    status = os.lstat(f"{folder}/{name}")
                    size, count = size + status.st_size, count + 1
                    if count > SCRATCH_FILES:
                        return True
                    if stat.S_ISDIR(status.st_mode):
                        folders.append(f"{folder}/{name}")
            except OSError:
                continue
        return size - self._provided_bytes > SCRATCH_MB * files.MB

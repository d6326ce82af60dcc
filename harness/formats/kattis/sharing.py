"""Finds the cases that a package holds in several groups, as links or as copies."""

import os

from harness import files
from harness.model.tests import Case, Stored
from harness.store.digests import file_digest


class DistinctCases:
    """Copies within one folder stay apart: a setter makes them to give a random process several tries."""

    def __init__(self) -> None:
        self.cases: dict[str, Case] = {}
        self._folders_by_size: dict[int, set[str]] = {}
        self._unread_by_size: dict[int, list[Case]] = {}
        self._by_content: dict[object, list[str]] = {}
        self._held: set[tuple[str, str]] = set()  # folder and case
        self._digests: dict[tuple[int, int], str] = {}  # by device and inode, so that a linked file is read once

    def add(self, case: Case, size: int) -> str:
        """The name under which a case, whose input has this size, is run."""
        folder = case.name.rpartition("/")[0]
        folders = self._folders_by_size.setdefault(size, set())
        folders.add(folder)
        name = case.name
        if len(folders) == 1:  # it can be no other folder's case, so it need not be read yet
            self._unread_by_size.setdefault(size, []).append(case)
        else:
            for other in self._unread_by_size.pop(size, ()):
                self._alike(other).append(other.name)
            alike = self._alike(case)
            name = next((other for other in alike if (folder, other) not in self._held), name)
            if name == case.name:
                alike.append(name)
        self._held.add((folder, name))
        first = self.cases.setdefault(name, case)
        if case.validations[0] not in first.validations:
            self.cases[name] = first._replace(validations=first.validations + case.validations)
        return name

    def _alike(self, case: Case) -> list[str]:
        data = tuple(self._digest(part.path) for part in (case.input, case.answer) if isinstance(part, Stored))
        provided = tuple((path[len(case.files) :], self._digest(path)) for path in files.walk(case.files))
        return self._by_content.setdefault((data, provided, case.solution_args, case.checker, case.checker_args), [])

    def _digest(self, path: str) -> str:
        status = os.stat(path)
        if (inode := (status.st_dev, status.st_ino)) not in self._digests:
            self._digests[inode] = file_digest(path)
        return self._digests[inode]

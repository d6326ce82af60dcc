"""Which of the user's files a program may have."""

import os
from typing import NamedTuple

from harness.files import is_within
from harness.model.programs import SYSTEM_FOLDERS, Access, Words

_HEADERS = (
    ".h",
    ".hh",
    ".hpp",
    ".hxx",
    ".h++",
    ".inc",
    ".inl",
    ".ipp",
    ".tcc",
    ".tpp",
    ".gch",
)
_CODE = (
    *_HEADERS,
    ".c",
    ".cc",
    ".cpp",
    ".cxx",
    ".py",
    ".js",
    ".mjs",
    ".cjs",
    ".rs",
    ".rb",
    ".pas",
    ".pp",
    ".hs",
    ".sh",
)


class ReadPolicy(NamedTuple):
    """The rules for one side's programs and their builds. Its paths are real ones. The default allows everything."""

    confined: bool = False
    for_jury: bool = False
    allowed: Words = ()  # by --allow-read
    private: Words = ()  # the tests and the jury's files
    internal: Words = ()  # the store and the session's folder
    problems: tuple[Words, ...] = ()  # the files and folders of each problem
    only: str = ""  # the folder of one person's files, if a source may have no others
    home: str = ""  # a folder in which a jury program finds its code

    @property
    def may_run_in_place(self) -> bool:
        """Whether a program can read more than a copy of its own files."""
        return self.for_jury or not self.confined or bool(self.allowed)

    def allows(self, path: str) -> bool:
        """Whatever it is, and whoever asks."""
        return not self.confined or _inside(os.path.realpath(path), self.allowed)

    def bars(self, path: str, source: str) -> bool:
        """A private folder is no secret from a source that lies in it."""
        if self.allows(path):
            return False
        real, place = os.path.realpath(path), _place(source)
        if self.only:
            return not is_within(real, self.only)
        if self.for_jury and _inside(real, self.problem_of(source)):
            return False
        return any(
            is_within(real, folder) and not is_within(place, folder)
            for folder in self._closed
        )

    def admits(self, path: str, source: str, by_absolute_name: bool = False) -> bool:
        """Whether a file that a source names is one of its own. A solution has none beyond its folder."""
        if self.allows(path):
            return True
        if self.bars(path, source):
            return False
        if self.only:
            return True
        real = os.path.realpath(path)
        if self.for_jury and _inside(real, self.problem_of(source)):
            return True
        is_code = real.endswith(_CODE)
        places = (_place(source), os.path.realpath(source))
        folders = places[1:] if os.path.isdir(source) else map(os.path.dirname, places)
        if any(_lies_openly_in(real, folder) for folder in folders):
            # Tests may lie beside a source in a private folder.
            return (
                is_code
                or os.path.isdir(source)
                or self.for_jury
                or not _inside(real, self._closed)
            )
        if not (is_code and self.is_jurys_own(source)):
            return False
        if _inside(real, self.problem_of(source)) or (
            self.home and _lies_openly_in(real, self.home)
        ):
            return True
        # The problems of a contest often share one header, such as testlib.h.
        return real.endswith(_HEADERS) and not by_absolute_name

    def is_jurys_own(self, source: str) -> bool:
        return self.for_jury or (
            not self.only and _inside(_place(source), self._closed)
        )

    def problem_of(self, source: str) -> Words:
        """The files and folders of every problem that the source lies in."""
        place = _place(source)
        return tuple(
            dict.fromkeys(
                path
                for paths in self.problems
                if _inside(place, paths)
                for path in paths
            )
        )

    def access(self, own: Access) -> Access | None:
        """Adds what every program and every build gets."""
        if not self.confined:
            return None
        home = os.path.realpath(os.path.expanduser("~"))
        return own._replace(
            trees=(*SYSTEM_FOLDERS, *own.trees),
            own=(*own.own, *self.allowed),
            hidden=tuple(path for path in (*self._closed, home) if path != "/"),
        )

    @property
    def _closed(self) -> Words:
        return (*self.private, *self.internal)


def _place(source: str) -> str:
    """Where a source lies. A link to one of the jury's files does not lie among them."""
    return os.path.join(
        os.path.realpath(os.path.dirname(source)), os.path.basename(source)
    )


def _lies_openly_in(path: str, folder: str) -> bool:
    """Names that start with a dot hold settings and keys."""
    return is_within(path, folder) and "/." not in path[len(folder) :]


def _inside(path: str, folders: Words) -> bool:
    return any(is_within(path, folder) for folder in folders)

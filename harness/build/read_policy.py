"""Decides which of the user's files a program, or its build, may read."""

import os

from harness.files import is_within, is_within_any
from harness.model.programs import SYSTEM_FOLDERS, Access, Source, Strings
from harness.records import NamedTuple

_HEADER_EXTENSIONS = (
    ".h", ".hh", ".hpp", ".hxx", ".h++", ".inc", ".inl", ".ipp", ".tcc", ".tpp", ".gch",
)  # fmt: skip
_CODE_EXTENSIONS = (
    *_HEADER_EXTENSIONS,
    ".c", ".cc", ".cpp", ".cxx", ".py", ".js", ".mjs", ".cjs", ".rs", ".rb", ".pas",
    ".pp", ".hs", ".sh",
)  # fmt: skip


class ReadPolicy(NamedTuple):
    """The rules for the programs of one side: the solutions, or the jury.

    Its paths are real ones, with no links in them. The default allows everything.
    """

    confined: bool = False
    for_jury: bool = False
    allowed: Strings = ()  # by --allow-read
    private: Strings = ()  # the tests and the jury's files
    internal: Strings = ()  # the store and the session's folder
    problems: tuple[Strings, ...] = ()  # the files and folders of each problem
    owner_folder: str = (
        ""  # the folder of one person's files, if a source may have no others
    )
    helper_folder: str = ""  # a folder in which a jury program finds its code
    private_to_jury: Strings = ()  # what is `private` for solutions, in a jury's policy
    for_clients: bool = False  # messages go to a server's clients, who learn of no file

    def for_source(self, source: Source) -> "ReadPolicy":
        """The rules for one source. A stranger's jury program sees no problem."""
        if not (self.for_jury and source.owner_folder):
            return self
        return self._replace(private=self.private_to_jury, problems=())

    @property
    def may_run_in_place(self) -> bool:
        """Whether a program can read more than a copy of its own files."""
        return self.for_jury or not self.confined or bool(self.allowed)

    def allows(self, path: str) -> bool:
        """Tells whether a path is open to every program, by the user's choice."""
        return not self.confined or is_within_any(os.path.realpath(path), self.allowed)

    def forbids(self, path: str, source: str) -> bool:
        """Tells whether a path is kept secret from a source.

        A private folder is no secret from a source that lies in it.
        """
        if self.allows(path):
            return False
        real = os.path.realpath(path)
        if self.owner_folder:
            return not is_within(real, self.owner_folder)
        if self.for_jury and is_within_any(real, self.problem_of(source)):
            return False
        location = _location(source)
        return any(
            is_within(real, folder) and not is_within(location, folder)
            for folder in self._secret_paths
        )

    def admits(self, path: str, source: str, by_absolute_name: bool = False) -> bool:
        """Tells whether a file that a source names counts as one of its own.

        A solution has no files beyond its folder. The jury's programs also have the
        code of their problem.
        """
        if self.allows(path):
            return True
        if self.forbids(path, source):
            return False
        if self.owner_folder:
            return True
        real = os.path.realpath(path)
        if self.for_jury and is_within_any(real, self.problem_of(source)):
            return True

        is_code = real.endswith(_CODE_EXTENSIONS)
        if any(_is_visible_in(real, folder) for folder in _folders_of(source)):
            if is_code or os.path.isdir(source) or self.for_jury:
                return True
            # Tests may lie beside a source in a private folder.
            return not is_within_any(real, self._secret_paths)

        if not is_code or not self.is_jurys_own(source):
            return False
        if is_within_any(real, self.problem_of(source)):
            return True
        if self.helper_folder and _is_visible_in(real, self.helper_folder):
            return True
        # The problems of a contest often share one header, such as testlib.h.
        return real.endswith(_HEADER_EXTENSIONS) and not by_absolute_name

    def is_jurys_own(self, source: str) -> bool:
        """Tells whether a source is a jury program, or one of the jury's solutions."""
        if self.for_jury:
            return True
        return not self.owner_folder and is_within_any(
            _location(source), self._secret_paths
        )

    def problem_of(self, source: str) -> Strings:
        """Returns the files and folders of every problem that the source lies in."""
        location = _location(source)
        found: list[str] = []
        for paths in self.problems:
            if is_within_any(location, paths):
                found += paths
        return tuple(dict.fromkeys(found))

    def access(self, own: Access) -> Access | None:
        """Adds what every program gets to one's own needs. None means unconfined."""
        if not self.confined:
            return None
        home = os.path.realpath(os.path.expanduser("~"))
        return own._replace(
            trees=(*SYSTEM_FOLDERS, *own.trees),
            own=(*own.own, *self.allowed),
            hidden=tuple(path for path in (*self._secret_paths, home) if path != "/"),
        )

    @property
    def _secret_paths(self) -> Strings:
        return (*self.private, *self.internal)


def _location(source: str) -> str:
    """Returns where a source lies. A link to a jury's file does not lie among them."""
    folder = os.path.realpath(os.path.dirname(source))
    return os.path.join(folder, os.path.basename(source))


def _folders_of(source: str) -> list[str]:
    """Returns a source's own folder and, if it is a link, that of its target."""
    target = os.path.realpath(source)
    if os.path.isdir(source):
        return [target]
    return [os.path.dirname(_location(source)), os.path.dirname(target)]


def _is_visible_in(path: str, folder: str) -> bool:
    """Names that start with a dot are left out, since they hold settings and keys."""
    return is_within(path, folder) and "/." not in path[len(folder) :]

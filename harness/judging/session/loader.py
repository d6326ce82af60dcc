"""Loads the problems that a command names, whatever their format."""

import os
from collections.abc import Iterable
from contextlib import suppress

from harness import files
from harness.build.read_policy import ReadPolicy
from harness.errors import UsageError
from harness.formats import packages
from harness.judging.options import Options, Progress, require_secret_cases
from harness.judging.session.cache import Cache
from harness.judging.session.config import Configuration
from harness.judging.session.programs import ProgramBuilder
from harness.judging.session.read_rules import ReadRules
from harness.model.problem import PackageOrigin, Problem, WorkspaceOrigin
from harness.model.programs import SYSTEM_FOLDERS, Source
from harness.workers.executor import Executor


class ProblemLoader:
    """Loads problems from the workspace or from packages, and hides their files."""

    def __init__(
        self,
        *,
        options: Options,
        cache: Cache,
        config: Configuration,
        read_rules: ReadRules,
        programs: ProgramBuilder,
        executor: Executor,
        progress: Progress,
    ) -> None:
        self._options = options
        self._cache = cache
        self._config = config
        self._read_rules = read_rules
        self._programs = programs
        self._executor = executor
        self._progress = progress

    def load_all(self, names: Iterable[str]) -> list[Problem]:
        """Loads each named problem once, or with no names all of the workspace's."""
        distinct_names = list(dict.fromkeys(names))
        if not distinct_names:
            distinct_names = list(self._config.workspace.problems)
        return [self.load(name) for name in distinct_names]

    def load(self, name: str) -> Problem:
        """Loads a problem, given its name in the workspace or its package's path."""
        self._progress.if_slow(f"reading {name}")
        if packages.looks_like_package(name):
            problem = self._load_package(name)
        else:
            problem = self._load_from_workspace(name)
        self._progress.clear()
        return self.adopt(problem)

    def adopt(self, problem: Problem) -> Problem:
        """Hides a loaded problem's files from solutions, and applies the user's limits.

        `load` does this itself. It is for problems that were made in another way.
        """
        origin = problem.origin
        self._config.needs_workspace = isinstance(origin, WorkspaceOrigin)
        self._read_rules.hide(problem.private)
        if isinstance(origin, WorkspaceOrigin):
            root = self._config.workspace.folder
            self._read_rules.open_to_jury((root, *problem.private))
        elif isinstance(origin, PackageOrigin):
            root = packages.locate(origin.path, self._cache.store).root
            self._read_rules.open_to_jury((root, *problem.private))
        return self.with_limits(problem)

    def with_limits(self, problem: Problem) -> Problem:
        """The problem under --debug, --time-limit and --memory-limit."""
        options = self._options
        limits = problem.limits
        if options.debug:
            limits = limits.relaxed()
        if options.memory_limit:
            limits = limits._replace(memory_mb=options.memory_limit)
        if options.time_limit:
            limits = limits._replace(time_s=options.time_limit)
            problem = problem._replace(inference=None)
        return problem._replace(limits=limits)

    def knows_problem(self, name: str) -> bool:
        """Whether the workspace has a problem of this name."""
        try:
            return bool(self._config.workspace.resolve(name))
        except UsageError:
            return False

    def holds_samples(self, name: str) -> bool:
        """Whether it is a folder or a zip of loose samples, and no problem."""
        if packages.looks_like_package(name):
            root = packages.locate(name, self._cache.store).root
            return not (
                packages.looks_like_package(root) or os.path.isdir(f"{root}/data")
            )
        if not os.path.isdir(name):
            return False
        is_written_as_path = "/" in name or name in (".", "..")
        return is_written_as_path or not self.knows_problem(name)

    def _load_package(self, path: str) -> Problem:
        _refuse_links_to_private_files(path, self._read_rules.policy())
        problem = packages.load_package(path, self._cache.store, self._run_script)
        return require_secret_cases(problem, self._options)

    def _run_script(self, source: Source) -> bytes:
        # Only a TPS package may list its tests by a script.
        from harness.judging.tools import run_script  # noqa: PLC0415

        self._config.needs_workspace = False
        return run_script(self._programs, self._executor, source)

    def _load_from_workspace(self, name: str) -> Problem:
        if os.path.isdir(name) and not self.knows_problem(name):
            manifest = packages.unsupported_manifest_of(name)
            if manifest:
                raise packages.unsupported_format_error(manifest)
        workspace = self._config.workspace
        if "/" in name and name not in workspace.problems:
            if os.path.exists(name):
                raise UsageError(f"{name}: not a problem package")
            raise UsageError(f"{name}: no such package")
        # Like the loader of each other format, it is imported only for its format.
        from harness.formats.workspace.load import load_problem  # noqa: PLC0415

        return load_problem(workspace, workspace.resolve(name), self._cache.store)


def _refuse_links_to_private_files(package: str, read_policy: ReadPolicy) -> None:
    """Raises UsageError for a link that leads far outside a package.

    The judge hands a package's tests to its programs, so a link among them could hand
    over any file. A link may leave the package, as to a contest's shared folder. It may
    not cross the home folder or one above that.
    """
    root = os.path.realpath(package)
    home = os.path.realpath(os.path.expanduser("~"))
    folders = [root]  # grows as it is walked
    seen = {root}
    for folder in folders:
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                target = entry.path
                if entry.is_symlink():
                    target = os.path.realpath(entry)
                    is_private = _is_private(target, root, home)
                    if is_private and not read_policy.allows(target):
                        raise _link_refusal(entry.path, target)
                if target not in seen and entry.name[0] != "." and entry.is_dir():
                    seen.add(target)
                    folders.append(target)


def _is_private(target: str, package_root: str, home: str) -> bool:
    if files.is_within(target, package_root) or not os.path.exists(target):
        return False
    for public in (*SYSTEM_FOLDERS, os.devnull):
        if files.is_within(target, public):
            return False
    return files.is_within(home, os.path.commonpath([target, package_root]))


def _link_refusal(link: str, target: str) -> UsageError:
    return UsageError(
        f"{files.display_path(link)} is a link to {target}, far outside the package; "
        f"if its programs may read that, give --allow-read {target}"
    )

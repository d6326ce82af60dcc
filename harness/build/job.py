"""Runs a recipe's compiler, inside a worker, and puts the result in the store."""

import errno
import os
import re
import time
from contextlib import suppress

from harness import files, log
from harness.build import dependencies
from harness.build.recipe import (
    CACHE,
    ENTRY,
    OUT,
    SCRATCH,
    SOURCES,
    Recipe,
    compiler_variables,
    named_paths,
)
from harness.errors import DISK_FULL, JudgeError, MachineFault, describe_os_error
from harness.model.facts import RunResult, StopReason
from harness.model.limits import MAX_INPUT_MB, ResourceLimits
from harness.model.programs import Access, BuildFailure, FileStamp, Program, Strings
from harness.process.monitor.batch import run_batch
from harness.process.monitor.worker import Worker
from harness.process.spawn import Role, Spawn
from harness.records import NamedTuple
from harness.rules.verdicts import jury_failure
from harness.store.store import Store
from harness.text import clip, decode

# The note under the key of a precompiled artifact that this toolchain cannot make.
UNBUILDABLE = b"unbuildable"

COMPILER_TIME_LIMIT_S = 120
_OUT_OF_TIME = (StopReason.CPU, StopReason.WALL)
_MAX_MESSAGE_LENGTH = 6000
_BYTES_FOR_A_BUILD = 256 * files.MB
# The first error matters most, and only the end of stderr is kept. So both of a
# compiler's streams go to stdout.
_MERGE_STREAMS = ("/bin/sh", "-c", 'exec "$@" 2>&1', "sh")


class BuildTimeout(BuildFailure):
    """The failure of a compiler that ran out of time."""


class _CompileError(Exception):
    """Carries the compiler's output out of `Store.make`, which empties the entry."""


class _CompilerTimeout(_CompileError):
    """The compiler ran out of time."""


class BuildJob(NamedTuple):
    """Builds one recipe into the store's entry for `key`."""

    recipe: Recipe
    key: str
    store: Store
    access: Access | None  # of the compiler
    outside_files: Strings  # those that the sources name by absolute paths
    # The state, from before this build, of what an earlier build of the recipe read.
    known_dependencies: tuple[FileStamp, ...]
    shared_cache: str = ""  # the folder that CACHE stands for
    shortcut_flags: Strings = ()  # they only save time, and go before the other flags
    artifact_folder: str = ""  # the precompiled artifact that those flags name
    time_limit_s: float = COMPILER_TIME_LIMIT_S

    def run(self, worker: Worker) -> BuildFailure | None:
        """Builds the entry, and returns the failure if there is one.

        Its message has ENTRY for the entry's folder, since several sources may share
        the recipe. Raises MachineFault if the disk is full.
        """
        try:
            self.store.make(self.key, lambda entry: self._fill_entry(worker, entry))
        except _CompilerTimeout as error:
            return BuildTimeout(str(error))
        except _CompileError as error:
            self._check_disk_space(worker, str(error))
            return self._toolchain_failure(worker) or BuildFailure(str(error))
        return None

    @property
    def _limits(self) -> ResourceLimits:
        return ResourceLimits(
            cpu_s=self.time_limit_s,
            wall_s=self.time_limit_s,
            memory_mb=4096,
            output_mb=16,
            stack_mb=MAX_INPUT_MB,
        )

    def _fill_entry(self, worker: Worker, entry: str) -> None:
        sources = SOURCES.replace(ENTRY, entry)
        out = OUT.replace(ENTRY, entry)
        self.recipe.tree.write(self.store, sources)
        os.mkdir(out)
        if not self.recipe.build:
            return

        named = named_paths(self.recipe)
        watched = [
            *self.outside_files,
            *dependencies.searched_paths(named, every_file=False),
        ]
        states_before = dict(self.known_dependencies)
        states_before.update(map(dependencies.stamp_of, watched))
        started_ns = time.time_ns()

        self._compile(worker, entry)

        scratch = worker.scratch(Role.JURY).path
        listed = dependencies.listed_by_compiler((scratch, out, sources))
        watched += self._with_artifacts_dependencies(listed)
        if not listed:  # this compiler does not say what it read
            watched += dependencies.searched_paths(named, every_file=True)
        dependencies.write_manifest(entry, watched, states_before, started_ns)
        _make_executable(self.recipe.run[0].replace(ENTRY, entry), entry)

    def _with_artifacts_dependencies(self, paths: list[str]) -> list[str]:
        """A program outlasts its artifact, and depends on what that was made from."""
        folder = self.artifact_folder
        if not folder:
            return paths
        outside = [path for path in paths if not files.is_within(path, folder)]
        return outside + [stamp.path for stamp in dependencies.read_manifest(folder)]

    def _compile(self, worker: Worker, entry: str) -> None:
        """Runs the compiler, and again without the shortcut if that may have hurt."""
        argv = tuple(argument.replace(ENTRY, entry) for argument in self.recipe.build)
        with_shortcut = (argv[0], *self.shortcut_flags, *argv[1:])
        run, output = self._run_compiler(worker, with_shortcut, entry)
        has_failed = not run.clean and run.stop not in _OUT_OF_TIME
        if has_failed and self._shortcut_may_be_at_fault(output, entry):
            log.debug(
                "build: it failed with %s, and is done again without",
                self.shortcut_flags,
            )
            files.empty_folder(OUT.replace(ENTRY, entry))
            run, output = self._run_compiler(worker, argv, entry)
        if run.clean:
            return
        message = clip(output.replace(entry, ENTRY), _MAX_MESSAGE_LENGTH)
        if run.stop or not output:
            message += "\n" + jury_failure("build", run, self._limits).message
        if run.stop in _OUT_OF_TIME:
            raise _CompilerTimeout(message.strip())
        raise _CompileError(message.strip())

    def _shortcut_may_be_at_fault(self, output: str, entry: str) -> bool:
        if not self.shortcut_flags:
            return False
        if "internal compiler error" in output:
            return True
        if self.artifact_folder and self.artifact_folder in output:
            return True
        # An error in the source is just what the compiler says without the shortcut.
        sources = re.escape(SOURCES.replace(ENTRY, entry))
        return not re.search(rf"(?m)^{sources}/.*:\d+: error: ", output)

    def _run_compiler(
        self, worker: Worker, argv: Strings, entry: str
    ) -> tuple[RunResult, str]:
        cwd = self.recipe.cwd.replace(ENTRY, entry)
        writable = (SOURCES.replace(ENTRY, entry), OUT.replace(ENTRY, entry))
        cache = self.shared_cache
        if not cache:
            return self._run_tool(worker, argv, cwd, writable)
        # Builds take turns, so that none compiles what another is about to share, or
        # sees the folder emptied.
        with files.locked(cache), self.store.counting_growth(cache):
            run, output = self._run_tool(worker, argv, cwd, writable)
            # Damage to the cache is no fault of the source.
            if not run.clean and cache in output:
                files.empty_folder(cache)
                run, output = self._run_tool(worker, argv, cwd, writable)
            return run, output

    def _run_tool(
        self, worker: Worker, argv: Strings, cwd: str = "", writable: Strings = ()
    ) -> tuple[RunResult, str]:
        """Runs a command in the compiler's sandbox, and returns what it printed too."""
        scratch = worker.scratch(Role.JURY).path

        def fill(text: str) -> str:
            return text.replace(SCRATCH, scratch).replace(CACHE, self.shared_cache)

        settings = [setting.replace(OUT, cwd or scratch) for setting in self.recipe.env]
        program = Program(
            argv=(*_MERGE_STREAMS, *map(fill, argv)),
            key="",
            access=self.access,
            env=tuple(map(fill, settings)),
        )
        env = list(compiler_variables())
        if self.access:  # a compiler's usual cache could not be written
            env.append(("XDG_CACHE_HOME", scratch))
        env.append(("CCACHE_DISABLE", "1"))  # ccache would not say what was read
        env += dependencies.listing_variables(scratch)
        if self.shared_cache:
            writable = (*writable, self.shared_cache)
        spawn = Spawn(
            program=program,
            resource_limits=self._limits,
            env=tuple(env),
            cwd=cwd,
            writable=writable,
        )
        run, output = run_batch(worker, spawn)
        return run, decode(output.read()).strip()

    def _check_disk_space(self, worker: Worker, compiler_output: str) -> None:
        """Raises MachineFault if the build failed because the disk is full.

        A source can make its compiler speak of a full disk, so the disk is asked too.
        A quota cannot be asked.
        """
        disks = [os.statvfs(folder) for folder in (self.store.root, worker.folder)]
        free_bytes = min(disk.f_bavail * disk.f_frsize for disk in disks)
        for code in DISK_FULL:
            is_credible = free_bytes < _BYTES_FOR_A_BUILD or code == errno.EDQUOT
            if is_credible and os.strerror(code) in compiler_output:
                error = OSError(code, os.strerror(code), self.store.root)
                raise MachineFault(
                    "a build failed because the disk is full: "
                    + describe_os_error(error)
                )

    def _toolchain_failure(self, worker: Worker) -> BuildFailure | None:
        """Blames the toolchain, not the source, if it cannot even give its version."""
        if not self.recipe.version:
            return None
        run, output = self._run_tool(worker, self.recipe.version)
        if run.clean:
            return None
        message = f"{os.path.basename(self.recipe.version[0])} does not work here"
        first_line = output.partition("\n")[0]
        if first_line:
            message += f": {first_line}"
        return BuildFailure(message, unavailable=True)


class PrecompileJob(NamedTuple):
    """Builds a precompiled artifact.

    That only saves time, so the job fails quietly and waits for no other judge.
    """

    build: BuildJob

    def run(self, worker: Worker) -> None:
        """Builds the artifact, or else notes that it cannot be built."""
        store = self.build.store
        with suppress(JudgeError, OSError):
            if store.is_being_made(self.build.key):
                return
            failure = self.build.run(worker)
            if failure:
                store.write_note(self.build.key, UNBUILDABLE)


def _make_executable(program: str, entry: str) -> None:
    if not files.is_within(program, entry):  # it is a runtime, such as java
        return
    if not os.path.isfile(program):
        raise _CompileError(f"the build made no file '{os.path.basename(program)}'")
    if files.is_within(os.path.realpath(program), entry):
        os.chmod(program, 0o755)

"""Carries out a recipe, inside a worker, into the store."""

import errno
import os
import re
import shutil
import time
from contextlib import suppress
from typing import NamedTuple

from harness import files, log
from harness.build import recipe as dependencies
from harness.build.recipe import (
    CACHE,
    ENTRY,
    OUT,
    SCRATCH,
    SOURCES,
    Recipe,
    compiler_variables,
)
from harness.errors import DISK_FULL, JudgeError, MachineFault, describe_os_error
from harness.model.facts import RunResult
from harness.model.limits import MAX_INPUT_MB, ResourceLimits
from harness.model.programs import Access, BuildFailure, FileStamp, Program, Words
from harness.process.monitor.batch import run_batch
from harness.process.monitor.worker import Worker
from harness.process.spawn import Role, Spawn
from harness.rules.verdicts import jury_failure
from harness.store.store import Store
from harness.text import clip, decode

_ALLOWANCE = ResourceLimits(
    cpu_s=120, wall_s=120, memory_mb=4096, output_mb=16, stack_mb=MAX_INPUT_MB
)
UNBUILDABLE = (
    b"unbuildable"  # the note under the key of an aid that this toolchain cannot make
)
_WORDS_KEPT = 6000
_ROOM_FOR_A_BUILD = 256 * files.MB
# The first error matters most, and only the end of stderr is kept; so both streams go to stdout.
_MERGING_STREAMS = ("/bin/sh", "-c", 'exec "$@" 2>&1', "sh")


class _Failed(Exception):
    pass


class SpeedupFlags(NamedTuple):
    """What is added to a compiler's arguments to save time."""

    words: Words = ()
    aid: str = ""  # the folder in the store that they name


class BuildJob(NamedTuple):
    """A failure's message has ENTRY for the entry's folder, since several sources may share the recipe."""

    recipe: Recipe
    key: str
    store: Store
    access: Access | None
    outside: Words
    before: tuple[FileStamp, ...]  # of what an earlier build of the recipe read
    cache: str = ""  # the folder that CACHE stands for
    quicker: SpeedupFlags = SpeedupFlags()

    def run(self, worker: Worker) -> BuildFailure | None:
        try:
            self.store.make(self.key, lambda entry: self._fill(worker, entry))
        except _Failed as failure:
            self._require_room(worker, str(failure))
            return self._broken_toolchain(worker) or BuildFailure(str(failure))
        return None

    def _require_room(self, worker: Worker, compiler_message: str) -> None:
        """A source can make its compiler speak of a full disk, so the disk is asked too. A quota cannot be."""
        room = min(
            shutil.disk_usage(folder).free
            for folder in (self.store.root, worker.folder)
        )
        for number in DISK_FULL:
            is_credible = room < _ROOM_FOR_A_BUILD or number == errno.EDQUOT
            if is_credible and os.strerror(number) in compiler_message:
                full = describe_os_error(
                    OSError(number, os.strerror(number), self.store.root)
                )
                raise MachineFault(f"a build failed because the disk is full: {full}")

    def _broken_toolchain(self, worker: Worker) -> BuildFailure | None:
        version = self.recipe.version
        if not version or (outcome := self._run(worker, version))[0].clean:
            return None
        said = outcome[1].partition("\n")[0]
        return BuildFailure(
            f"{os.path.basename(version[0])} does not work here"
            + f": {said}" * bool(said),
            True,
        )

    def _fill(self, worker: Worker, entry: str) -> None:
        sources, out, cwd = (
            path.replace(ENTRY, entry) for path in (SOURCES, OUT, self.recipe.cwd)
        )
        self.recipe.tree.write(self.store, sources)
        os.mkdir(out)
        if not self.recipe.build:
            return
        named = dependencies.named_paths(self.recipe)
        searched = [*self.outside, *dependencies.searched(named, every_file=False)]
        before = dict((*self.before, *map(dependencies.state, searched)))
        started_ns = time.time_ns()
        argv = tuple(word.replace(ENTRY, entry) for word in self.recipe.build)
        run, said = self._compile(
            worker, (argv[0], *self.quicker.words, *argv[1:]), cwd, (sources, out)
        )
        if (
            self.quicker.words
            and not run.clean
            and not self._blames_source(said, sources)
        ):
            log.debug(
                "build: it failed with %s, and is done again without",
                self.quicker.words,
            )
            files.empty_folder(out)
            run, said = self._compile(worker, argv, cwd, (sources, out))
        if not run.clean:
            stopped = (
                jury_failure("build", run, _ALLOWANCE).message
                if run.stop or not said
                else ""
            )
            raise _Failed(
                f"{clip(said.replace(entry, ENTRY), _WORDS_KEPT)}\n{stopped}".strip()
            )
        read = dependencies.reported((worker.scratch[Role.JURY].path, out, sources))
        unreported = [] if read else dependencies.searched(named, every_file=True)
        if (
            aid := self.quicker.aid
        ):  # the program depends on what the aid was made from, and outlasts the aid
            read = [
                *(path for path in read if not files.is_within(path, aid)),
                *dict(dependencies.recorded(aid)),
            ]
        dependencies.record(entry, [*searched, *read, *unreported], before, started_ns)
        _make_runnable(self.recipe.run[0].replace(ENTRY, entry), entry)

    def _blames_source(self, said: str, sources: str) -> bool:
        """Then the compiler has said just what it would have without the shortcut."""
        if "internal compiler error" in said or (
            self.quicker.aid and self.quicker.aid in said
        ):
            return False
        return bool(re.search(rf"(?m)^{re.escape(sources)}/.*:\d+: error: ", said))

    def _compile(
        self, worker: Worker, argv: Words, cwd: str, writable: Words
    ) -> tuple[RunResult, str]:
        if not self.cache:
            return self._run(worker, argv, cwd, writable)
        # Builds take turns, so that none compiles what another is about to share, or sees the folder emptied.
        with files.locked(self.cache), self.store.growing(self.cache):
            run, said = self._run(worker, argv, cwd, writable)
            if (
                not run.clean and self.cache in said
            ):  # damage there is no fault of the source
                files.empty_folder(self.cache)
                return self._run(worker, argv, cwd, writable)
            return run, said

    def _run(
        self, worker: Worker, argv: Words, cwd: str = "", writable: Words = ()
    ) -> tuple[RunResult, str]:
        scratch = worker.scratch[Role.JURY].path
        # A compiler's own cache could not be written, and ccache would not say what was read.
        caches = (("XDG_CACHE_HOME", scratch),) if self.access else ()

        def placed(words: Words) -> Words:
            return tuple(
                word.replace(SCRATCH, scratch).replace(CACHE, self.cache)
                for word in words
            )

        program = Program(
            argv=(*_MERGING_STREAMS, *placed(argv)),
            key="",
            access=self.access,
            env=placed(
                tuple(pair.replace(OUT, cwd or scratch) for pair in self.recipe.env)
            ),
        )
        spawn = Spawn(
            program=program,
            resource_limits=_ALLOWANCE,
            env=(
                *compiler_variables(),
                *caches,
                ("CCACHE_DISABLE", "1"),
                *dependencies.asking(scratch),
            ),
            cwd=cwd,
            writable=(*writable, self.cache) if self.cache else writable,
        )
        run, output = run_batch(worker, spawn)
        return run, decode(output.read()).strip()


class PrecompileJob(NamedTuple):
    """Builds something that only saves time, so it fails quietly, and waits for no other judge."""

    build: BuildJob

    def run(self, worker: Worker) -> None:
        store, key = self.build.store, self.build.key
        with suppress(JudgeError, OSError):
            if not store.is_being_made(key) and self.build.run(worker):
                store.remember(key, UNBUILDABLE)


def _make_runnable(program: str, entry: str) -> None:
    if files.is_within(program, entry):
        if not os.path.isfile(program):
            raise _Failed(f"the build made no file '{os.path.basename(program)}'")
        if files.is_within(os.path.realpath(program), entry):
            os.chmod(program, 0o755)

"""Finds each source's program in the store, and has those built that are not there."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from harness import files, log
from harness.build import languages, scan
from harness.build import recipe as dependencies
from harness.build.command import host_program, runs_as_it_is
from harness.build.footprint import Footprint
from harness.build.job import UNBUILDABLE, BuildJob, PrecompileJob, SpeedupFlags
from harness.build.plan import BuildPlan, make_plan
from harness.build.precompiled import AID, CompilerShortcut, shortcut_for
from harness.build.read_policy import ReadPolicy
from harness.build.recipe import ENTRY
from harness.errors import JudgeError, UsageError
from harness.model.programs import (
    SYSTEM_FOLDERS,
    Access,
    BuildFailure,
    FileStamp,
    Language,
    Program,
    SnapshotOrigin,
    Source,
    Words,
)
from harness.process.launcher import kernel
from harness.rules.verdicts import DENIAL
from harness.store import pruning
from harness.store.digests import key_of
from harness.store.store import Store
from harness.text import decode
from harness.workers.executor import Executor, Job

Order = tuple[Source, ReadPolicy]
_MOST_ROUNDS = 5
_CLASS_PATH_OPTIONS = {"-cp", "-classpath", "--class-path", "-jar"}
# An aid costs about what it saves in this many builds. With fewer it is not waited for.
BUILDS_WORTH_AN_AID = 4
_LEAST_STORE_FOR_AIDS = 512 * files.MB


class _Wanted(NamedTuple):
    """A build that the store lacks."""

    key: str
    before: tuple[FileStamp, ...]


class _Build(NamedTuple):
    """A build that is about to run."""

    job: BuildJob
    name: str
    size: int  # of its sources, as a guess at how long it takes
    shortcut: CompilerShortcut
    aid: str  # the key of the shortcut's aid, if it has one


class _Needs(NamedTuple):
    """All that decides what a build may read. Most solutions in one language have the same."""

    tools: Words
    script: str
    named: Words
    outside: Words
    read_policy: ReadPolicy


class Builder:
    def __init__(
        self,
        store: Store,
        executor: Executor,
        known: Sequence[Language],
        status: Callable[[str], None],
    ) -> None:
        self._store, self._executor, self._known, self._status = (
            store,
            executor,
            known,
            status,
        )
        self._built: dict[Order, Program | BuildFailure] = {}
        self._accesses: dict[_Needs, Access | None] = {}
        self._aids: dict[str, str] = {}  # their folders, by the first key of each
        self.aids_wanted: dict[
            str, PrecompileJob
        ] = {}  # they would have saved time, and are not there

    def build(self, orders: Iterable[Order]) -> list[Program | BuildFailure]:
        """A program's `access` holds what is its own. `ReadPolicy.access` makes a sandbox of that."""
        orders = list(orders)
        plans: dict[Order, BuildPlan] = {}
        for order in (
            order for order in dict.fromkeys(orders) if order not in self._built
        ):
            source, read_policy = order
            try:
                if runs_as_it_is(source, self._known):
                    self._built[order] = host_program(
                        source.command or (source.path,), self._known, read_policy
                    )
                else:
                    plans[order] = self._runnable_from_store(
                        make_plan(source, self._known, read_policy)
                    )
            except UsageError as reason:
                self._built[order] = BuildFailure(str(reason), unavailable=True)
        # A header that is saved during a build makes that build stale at once.
        for _ in range(_MOST_ROUNDS):
            plans = self._round(plans)
        for source, _ in plans:
            raise JudgeError(
                f"the files that {files.shown(source.path)} is built from keep changing"
            )
        return [self._built[order] for order in orders]

    def _runnable_from_store(self, plan: BuildPlan) -> BuildPlan:
        if ":" in self._store.root and _CLASS_PATH_OPTIONS.intersection(
            plan.recipe.run
        ):
            raise UsageError(
                f"a class path cannot hold the ':' in the cache's path, {self._store.root}; "
                "set JUDGE_CACHE to another folder"
            )
        return plan

    def _round(self, plans: dict[Order, BuildPlan]) -> dict[Order, BuildPlan]:
        """Returns the plans that have just been built, and are yet to be looked up."""
        jobs: dict[str, _Build] = {}
        waiting: dict[Order, str] = {}
        for order, plan in plans.items():
            found = self._look_up(plan, order[1])
            if isinstance(found, Program):
                self._built[order] = found
                continue
            waiting[order] = found.key
            if found.key not in jobs:
                log.debug("build: %s is built as %s", order[0].path, found.key)
                jobs[found.key] = self._new_build(plan, order, found)
        failures = self._carry_out(list(jobs.values())) if jobs else {}
        for order, key in waiting.items():
            if failure := failures[key]:
                self._built[order] = _explained(failure, plans[order], order[1])
        return {order: plans[order] for order in waiting if order not in self._built}

    def _carry_out(self, builds: list[_Build]) -> dict[str, BuildFailure | None]:
        left = {each.job.key: each.name for each in builds}
        failures: dict[str, BuildFailure | None] = {}
        self._status(_building(list(left.values())))
        for key, failure in self._executor.stream(self._jobs(builds)):
            if key in left:
                failures[key] = failure
                del left[key]
                self._status(_building(list(left.values())))
            elif entry := self._store.find(self.aids_wanted.pop(key).build.key):
                self._aids[key] = entry
        return failures

    def _jobs(
        self, builds: list[_Build]
    ) -> Iterator[tuple[str, Job[BuildFailure | None]]]:
        """Long builds come first. Those that an aid serves come last, and get it if it is there by then."""
        uses = Counter(each.aid for each in builds)
        yield from [
            (key, job)
            for key, job in self.aids_wanted.items()
            if uses[key] >= BUILDS_WORTH_AN_AID
        ]
        for each in sorted(
            builds, key=lambda each: (each.aid in self.aids_wanted, -each.size)
        ):
            yield (
                each.job.key,
                _taking(each.job, each.shortcut, self._aids.get(each.aid, "")),
            )

    def _new_build(self, plan: BuildPlan, order: Order, wanted: _Wanted) -> _Build:
        source, read_policy = order
        shortcut = (
            CompilerShortcut()
            if kernel.is_disabled("build-shortcuts")
            else shortcut_for(plan, read_policy.for_jury)
        )
        return _Build(
            job=self._job(plan, read_policy, wanted),
            name=os.path.basename(source.path),
            size=sum(map(len, plan.snapshot.files.values())),
            shortcut=shortcut,
            aid=self._seek_aid(shortcut.aid.plan, read_policy) if shortcut.aid else "",
        )

    def _seek_aid(self, plan: BuildPlan, read_policy: ReadPolicy) -> str:
        """Returns its key in `_aids` or `aids_wanted`. It is in neither if it cannot be had."""
        first = key_of(plan.recipe, _confinement(plan, read_policy))
        if first not in self._aids and first not in self.aids_wanted:
            if isinstance(found := self._look_up(plan, read_policy), Program):
                self._aids[first] = found.argv[0]
            elif (
                self._store.recall(found.key) != UNBUILDABLE
                and pruning.limit_bytes() >= _LEAST_STORE_FOR_AIDS
            ):
                self.aids_wanted[first] = PrecompileJob(
                    self._job(plan, read_policy, found)
                )
        return first

    def _look_up(self, plan: BuildPlan, read_policy: ReadPolicy) -> Program | _Wanted:
        """Running judges may use a stale entry, so it stays. The next key is made of what has changed."""
        wanted = _Wanted(key_of(plan.recipe, _confinement(plan, read_policy)), ())
        while entry := self._store.find(wanted.key):
            reads = dependencies.recorded(entry)
            now = tuple(dependencies.state(path) for path, _ in reads)
            if not (
                stale := [
                    old.path for old, new in zip(reads, now, strict=True) if old != new
                ]
            ):
                return _placed(
                    plan.program, entry, key_of(plan.recipe, reads, plan.program.key)
                )
            log.debug("build: %s is stale, since %s has changed", wanted.key, stale[0])
            wanted = _Wanted(key_of(wanted.key, now), now)
        return wanted

    def _job(
        self, plan: BuildPlan, read_policy: ReadPolicy, wanted: _Wanted
    ) -> BuildJob:
        for data in plan.snapshot.files.values():
            self._store.add_blob(data)
        cache = (
            self._store.shared_folder(plan.recipe.cache) if plan.recipe.cache else ""
        )
        return BuildJob(
            recipe=plan.recipe,
            key=wanted.key,
            store=self._store,
            access=self._access(plan, read_policy) if plan.recipe.build else None,
            outside=plan.outside,
            before=wanted.before,
            cache=cache,
        )

    def _access(self, plan: BuildPlan, read_policy: ReadPolicy) -> Access | None:
        recipe = plan.recipe
        needs = _Needs(
            tools=tuple(
                tool
                for tool in (*recipe.build[:1], *recipe.version[:1], *plan.tools)
                if ENTRY not in tool
            ),
            script=" ".join(dependencies.plain_words(recipe)),
            named=dependencies.named_paths(recipe),
            outside=plan.outside,
            read_policy=read_policy,
        )
        if needs not in self._accesses:
            self._accesses[needs] = _access_for(
                needs, languages.extensions(self._known)
            )
        return self._accesses[needs]


def _access_for(needs: _Needs, extensions: Words) -> Access | None:
    footprint = Footprint(extensions, needs.read_policy)
    for tool in needs.tools:
        footprint.add_toolchain(tool)
    footprint.add_commands_in(needs.script)
    for path in needs.named:
        (footprint.add_tree if os.path.isdir(path) else footprint.add_own)(path)
    for path in needs.outside:
        footprint.add_own(path)
    access = needs.read_policy.access(footprint.access)
    home = os.path.realpath(os.path.expanduser("~"))
    if access and home in map(os.path.realpath, needs.named):
        return access._replace(
            hidden=tuple(path for path in access.hidden if path != home)
        )
    return access


def _building(names: list[str]) -> str:
    return (
        f"building {', '.join(names[:3])}".rstrip()
        + f" and {len(names) - 3} more" * (len(names) > 3)
    )


def _taking(job: BuildJob, shortcut: CompilerShortcut, aid: str) -> BuildJob:
    if not (shortcut.aid and aid):
        return job._replace(quicker=SpeedupFlags(shortcut.words))
    words = (*shortcut.words, *(word.replace(AID, aid) for word in shortcut.aid.words))
    access = job.access and job.access._replace(own=(*job.access.own, aid))
    return job._replace(quicker=SpeedupFlags(words, aid), access=access)


def _confinement(plan: BuildPlan, read_policy: ReadPolicy) -> object:
    """What decides whether a build is denied a file. A build is never found under rules that might have failed it."""
    if not read_policy.confined or not plan.recipe.build:
        return None
    readable = [
        *SYSTEM_FOLDERS,
        *map(os.path.realpath, dependencies.named_paths(plan.recipe)),
    ]
    carved = [
        path
        for path in read_policy.private
        if any(files.is_within(path, tree) for tree in readable)
    ]
    return read_policy.allowed, plan.outside, [] if read_policy.for_jury else carved


def _placed(program: Program, entry: str, key: str) -> Program:
    def placed(paths: Iterable[str]) -> tuple[str, ...]:
        return tuple(path.replace(ENTRY, entry) for path in paths)

    assert program.access
    return program._replace(
        argv=placed(program.argv),
        key=key,
        script=placed(program.script),
        access=program.access._replace(own=placed(program.access.own)),
        files=tuple((name, path.replace(ENTRY, entry)) for name, path in program.files),
        links=tuple((name, path.replace(ENTRY, entry)) for name, path in program.links),
        origin=SnapshotOrigin(*placed(program.origin)),
    )


def _explained(
    failure: BuildFailure, plan: BuildPlan, read_policy: ReadPolicy
) -> BuildFailure:
    folder = os.path.join(files.shown(plan.snapshot.folder), "").removeprefix("./")
    origin = plan.program.origin
    said = re.sub(
        r"(?m)^\.\./src/", f"{origin.snapshot}/", failure.message
    )  # as seen from the build's folder
    said = (
        re.sub(
            f"(?m)(?:^|(?<=/)){re.escape(origin.alias)}", lambda _: origin.name, said
        )
        if origin.alias
        else said
    )
    said = said.replace(f"{origin.snapshot}/", folder).replace(f"{ENTRY}/", "")
    hints = [said.replace(ENTRY, ".")]
    # A compiler that misses a header may find another of its name, and then says nothing of either.
    denied = [files.shown(path) for path in plan.denied if not scan.is_python(path)]
    if denied := [path for path in denied if os.path.basename(path) in said] or denied:
        hints.append(
            f"A build may not read {denied[0]}, which is not among its own sources. "
            f"Allow it with --allow-read {denied[0]}, or build unconfined with --no-sandbox."
        )
    elif read_policy.confined and (re.search(DENIAL, said) or failure.unavailable):
        hints.append(
            "The sandbox may have denied the build something: allow a path with --allow-read PATH, "
            "or build unconfined with --no-sandbox."
        )
    if re.search(r"(?i)utf-?8|encoding", said):
        hints += _not_utf8(plan, folder)[:1]
    return failure._replace(message="\n".join(hints))


def _not_utf8(plan: BuildPlan, folder: str) -> list[str]:
    found = []
    for name, data in plan.snapshot.files.items():
        try:
            data.decode()
        except UnicodeDecodeError as error:
            line, byte = (
                data.count(b"\n", 0, error.start) + 1,
                decode(data[error.start : error.start + 1]),
            )
            found.append(
                f"{folder}{name}:{line}: the byte {byte} is not UTF-8; save the file as UTF-8."
            )
    return found

"""Does a task on a worker's machine, by the same means as a local judge."""

import os
import pickle
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from harness import files
from harness.build.builder import BUILDS_WORTH_PRECOMPILING
from harness.build.plan import make_plan
from harness.cluster.file_bundle import UnpackedBundle
from harness.cluster.messages import (
    BlobsMissing,
    ClusterTask,
    PackedProblem,
    Reads,
    Reply,
    TaskDeclined,
    TaskDone,
    TaskFailed,
)
from harness.cluster.needs import key_of_need
from harness.errors import JudgeError, WorkerLost, is_machine_fault
from harness.judging.collector import CaseOrder, ResultCollector
from harness.judging.jury_builder import build_jury
from harness.judging.machine_faults import full_disk, machine_fault
from harness.judging.schedule import ReadyProblem, ScheduledSubmission
from harness.judging.session import Session
from harness.judging.worker_pool import WorkerPool
from harness.model.programs import BuildFailure, Program, Source
from harness.model.results import CaseResult
from harness.records import NamedTuple
from harness.store.digests import digest, file_digest, key_of
from harness.store.store import Store

_PROBLEMS_KEPT = 32


class _EarlyReply(Exception):
    """Ends a task that has no results to give."""

    def __init__(self, reply: BlobsMissing | TaskDeclined | TaskFailed) -> None:
        self.reply = reply


class _UnpackedProblem(NamedTuple):
    """A problem whose files are laid out here, and whose jury is built."""

    packed: PackedProblem
    bundle: UnpackedBundle
    ready: ReadyProblem


class TaskRunner:
    """Does tasks. It keeps recent problems, so that each is unpacked and built once."""

    def __init__(self, store: Store, worker_pool: WorkerPool, folder: str) -> None:
        """Solutions are laid out in `folder`.

        In the store, the read policy would take them for the jury's files.
        """
        self._store = store
        self._worker_pool = worker_pool
        self._folder = folder
        # By a precompiled header's key: how many builds it would have sped up.
        self._missed_speedups: Counter[str] = Counter()
        self._packed_problem = lru_cache(_PROBLEMS_KEPT)(self._read_problem)
        self._unpacked_problem = lru_cache(_PROBLEMS_KEPT)(self._unpack_problem)

    def run(self, task: ClusterTask) -> Reply:
        """Builds a task's solution and runs its cases, or says why it cannot."""
        try:
            self._require_fitness(task)
            for data in task.enclosed:
                self._store.add_blob(data)
            problem = self._unpacked_problem(task.problem_digest)
            self._require_blobs(task.files.digests)
            return self._judge(task, problem)
        except _EarlyReply as early:
            return early.reply
        finally:
            os.chdir("/")
            files.empty_folder(self._folder)

    def _require_fitness(self, task: ClusterTask) -> None:
        for name, reason in self._worker_pool.protections.inactive:
            if name in task.protections:
                message = f"it lacks the protection '{name}' ({reason})"
                raise _EarlyReply(TaskDeclined(message, always=True))
        for need in task.needs:
            reason = need.why_unmet()
            if reason:
                raise _EarlyReply(TaskDeclined(reason, need=key_of_need(need)))

    def _require_blobs(self, digests: Iterable[str]) -> None:
        missing = [name for name in dict.fromkeys(digests) if not self._has_blob(name)]
        if missing:
            raise _EarlyReply(BlobsMissing(tuple(missing), self._store.root))

    def _has_blob(self, name: str) -> bool:
        path = self._store.blob(name)
        return os.path.isfile(path) and file_digest(path) == name

    def _read_problem(self, problem_digest: str) -> PackedProblem:
        self._require_blobs([problem_digest])
        pickled = files.read(self._store.blob(problem_digest))
        packed: PackedProblem = pickle.loads(pickled)
        return packed

    def _unpack_problem(self, problem_digest: str) -> _UnpackedProblem:
        packed = self._packed_problem(problem_digest)
        bundle = self._lay_out_in_store(packed)
        session = self._open_session(packed, bundle)
        session.read_rules.open_to_jury([bundle.root])
        _require_same_reads(session, bundle, packed.reads, for_jury=True)

        problem = packed.problem
        task_type = bundle.with_local_paths(problem.task_type)
        sources = [program.source for program in task_type.programs]
        for built in session.programs.try_jury_programs(sources):
            if isinstance(built, BuildFailure) and built.unavailable:
                reason = bundle.with_submitter_paths(built.message)
                raise _EarlyReply(TaskDeclined(reason))

        # A case's name is no path, whatever it looks like.
        cases = {
            name: bundle.with_local_paths(case)
            for name, case in problem.tests.cases.items()
        }
        case_files = {
            name: bundle.with_local_paths(paths)
            for name, paths in packed.case_files.items()
        }
        jury = build_jury(session, problem._replace(task_type=task_type))
        ready = ReadyProblem.of(jury, CaseOrder(problem.tests), cases, case_files)
        return _UnpackedProblem(packed, bundle, ready)

    def _lay_out_in_store(self, packed: PackedProblem) -> UnpackedBundle:
        key = key_of("file bundle", packed.files)
        entry = self._store.find(key)
        if entry is None:
            self._require_blobs(packed.files.digests)
            entry = self._store.make(
                key, lambda folder: packed.files.write(self._store, f"{folder}/files")
            )
        return UnpackedBundle(packed.files, f"{entry}/files")

    def _open_session(self, packed: PackedProblem, bundle: UnpackedBundle) -> Session:
        """A session that borrows our workers and our store, and so is never closed."""
        os.chdir(bundle.cwd)  # messages and commands go by the submitter's folder
        allowed: list[str] = []
        for path in packed.options.allow_read:
            allowed += filter(os.path.exists, (path, bundle.path_of(path)))
        return Session(
            packed.options._replace(allow_read=tuple(allowed)),
            worker_pool=self._worker_pool,
            store=self._store,
            languages=packed.languages,
        )

    def _judge(self, task: ClusterTask, problem: _UnpackedProblem) -> TaskDone:
        # A launcher keeps a sandbox for as long as its paths stay the same, so no path
        # may stand for a second file.
        bundle = UnpackedBundle(task.files, files.unique_name(f"{self._folder}/"))
        task.files.write(self._store, bundle.root)
        session = self._open_session(problem.packed, bundle)
        session.read_rules.hide([*task.private, *map(bundle.path_of, task.private)])
        _require_same_reads(session, bundle, task.reads, for_jury=False)

        built = self._build(session, bundle.with_local_paths(task.source))
        done = TaskDone(None, results={}, protections=session.protections, kept={})
        if isinstance(built, BuildFailure):
            _require_compile_error(session, bundle, built)
            done = done._replace(failure=built)
        else:
            done = done._replace(results=_run_cases(session, task, problem, built))
        kept = {
            name: _take_kept_files(result.kept_folder)
            for name, result in done.results.items()
            if result.kept_folder
        }
        done = problem.bundle.with_submitter_paths(bundle.with_submitter_paths(done))
        return done._replace(kept=kept)

    def _build(self, session: Session, source: Source) -> Program | BuildFailure:
        (built,) = session.programs.build([source])
        # Sources come one at a time, so whether a precompiled header would repay its
        # making shows only over several tasks.
        wanted = session.programs.builder.missing_artifacts
        self._missed_speedups.update(wanted.keys())
        session.executor.map(
            job
            for key, job in wanted.items()
            if self._missed_speedups[key] >= BUILDS_WORTH_PRECOMPILING
        )
        return built


def _run_cases(
    session: Session, task: ClusterTask, problem: _UnpackedProblem, built: Program
) -> dict[str, CaseResult]:
    collector = ResultCollector(task.stop_rule, problem.ready.order, only=task.cases)
    for case, result in task.begun.items():
        collector.add(case, result)
    solution = session.programs.as_solution(built)
    scheduled = ScheduledSubmission(
        session.executor, problem.ready, solution, collector
    )
    try:
        scheduled.run_alone()
    except WorkerLost:
        raise
    except JudgeError as error:
        by_machine = is_machine_fault(error)
        failed = TaskFailed(
            str(error), by_machine=by_machine, may_be_the_solution=not by_machine
        )
        raise _EarlyReply(failed) from None
    fault = machine_fault(session, collector.by_case.values())
    if fault:
        raise _EarlyReply(TaskFailed(fault, by_machine=True))
    return collector.by_case


def _require_compile_error(
    session: Session, bundle: UnpackedBundle, failure: BuildFailure
) -> None:
    """A build that failed because of this machine is not charged to the solution."""
    fault = full_disk(session)
    if fault:
        raise _EarlyReply(TaskFailed(fault, by_machine=True))
    if failure.unavailable:
        first_line = failure.message.partition("\n")[0]
        raise _EarlyReply(TaskDeclined(bundle.with_submitter_paths(first_line)))


def _require_same_reads(
    session: Session, bundle: UnpackedBundle, reads: Reads, for_jury: bool
) -> None:
    """Declines the task if a program would read other code here than on the submitter.

    Otherwise a header or a module that is not found here would be charged to the
    program.
    """
    policy = session.read_rules.policy(for_jury)
    for source, expected in reads.items():
        local_source = bundle.with_local_paths(source)
        plan = make_plan(local_source, session.config.languages, policy)
        found = {digest([part.data]) for part in plan.source_files}
        for path, expected_digest in expected.items():
            if expected_digest not in found:
                reason = (
                    f"it does not have the same {path}, "
                    "which is found by an absolute path"
                )
                raise _EarlyReply(TaskDeclined(reason))


def _take_kept_files(folder: str) -> dict[str, bytes]:
    """Reads the files that a case left for --keep, and removes them."""
    kept = {os.path.basename(path): files.read(path) for path in files.listing(folder)}
    files.remove_folder(folder)
    return kept

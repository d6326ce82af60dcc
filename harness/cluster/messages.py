"""The messages between the submitter and a worker's helper."""

from collections.abc import Mapping

from harness.cluster.file_bundle import FileBundle
from harness.cluster.needs import Need
from harness.judging.collector import StopRule
from harness.judging.evaluate import CaseFiles
from harness.judging.options import Options
from harness.model.problem import Problem
from harness.model.programs import BuildFailure, Language, Source, Strings
from harness.model.results import CaseResult, Protections
from harness.records import NamedTuple

# For each program that reads code by an absolute path, which no copy changes: the
# digests of all its files, by path.
Reads = Mapping[Source, Mapping[str, str]]


class PackedProblem(NamedTuple):
    """What all tasks on one problem share. It is sent once to each worker."""

    problem: Problem
    case_files: Mapping[str, CaseFiles]
    options: Options
    languages: tuple[Language, ...]
    files: FileBundle
    reads: Reads


class ClusterTask(NamedTuple):
    """One solution, to be judged on all or some of a problem's cases."""

    problem_digest: str  # of its `PackedProblem`
    source: Source
    files: FileBundle
    reads: Reads
    cases: frozenset[str] | None  # None stands for all
    stop_rule: StopRule
    begun: Mapping[str, CaseResult]  # of the cases that have had some of their runs
    private: Strings  # on the submitter's machine, which may be the worker's too
    needs: tuple[Need, ...]
    protections: Strings  # that must be active
    enclosed: tuple[bytes, ...] = ()  # blobs that are too small to be worth asking for


class TaskDone(NamedTuple):
    """A task's results, less the cases that the stop rule made pointless."""

    failure: BuildFailure | None
    results: Mapping[str, CaseResult]
    protections: Protections
    kept: Mapping[str, Mapping[str, bytes]]  # for --keep: by case, its files by name


class BlobsMissing(NamedTuple):
    """The worker's cache lacks these blobs."""

    digests: Strings
    store: str  # the root of that cache


class TaskDeclined(NamedTuple):
    """The worker cannot do this task, and has run no solution."""

    reason: str
    need: str = ""  # the key of a need, if it cannot do any task that has it
    always: bool = False  # it can do no task of this submitter


class TaskFailed(NamedTuple):
    """The harness or the jury failed, on this worker at least."""

    message: str
    by_machine: bool = False  # such as a full disk
    may_be_the_solution: bool = False  # it had started, so it may have caused this


Reply = TaskDone | BlobsMissing | TaskDeclined | TaskFailed


class BlobChunk(NamedTuple):
    """A part of a blob, on its way to a worker's cache."""

    digest: str
    data: bytes
    is_first: bool
    is_last: bool

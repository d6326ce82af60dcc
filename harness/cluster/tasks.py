"""The messages between the submitter and a worker's helper."""

from collections.abc import Mapping
from typing import NamedTuple

from harness.cluster.needs import Need
from harness.cluster.parcels import Parcel
from harness.judging.case import CaseFiles
from harness.judging.options import Options
from harness.judging.tally import StopRule
from harness.model.problem import Problem
from harness.model.programs import BuildFailure, Language, Source, Words
from harness.model.results import CaseResult, Protections

# For each program that reads code by a path that no copy changes: the paths and digests of all its files.
Reads = Mapping[Source, Mapping[str, str]]


class Setup(NamedTuple):
    """What all tasks on one problem share. It travels as a blob, and so once for each worker."""

    problem: Problem
    ready: Mapping[str, CaseFiles]
    options: Options
    languages: tuple[Language, ...]
    parcel: Parcel
    reads: Reads


class Task(NamedTuple):
    """One solution on a problem, or on a run of its cases."""

    setup: str  # its digest
    source: Source
    parcel: Parcel
    reads: Reads
    cases: frozenset[str] | None  # None stands for all
    stop_rule: StopRule
    private: Words  # on the submitter's machine, which may be the worker's too
    needs: tuple[Need, ...]
    protections: Words  # that must be active
    enclosed: tuple[bytes, ...] = ()  # blobs that are too small to be worth asking for


class Done(NamedTuple):
    """It leaves out the cases that the stop rule made pointless."""

    failure: BuildFailure | None
    results: Mapping[str, CaseResult]
    protections: Protections
    kept: Mapping[str, Mapping[str, bytes]]  # for --keep: by case, its files by name


class Missing(NamedTuple):
    """The worker's cache lacks these blobs."""

    digests: Words
    store: str


class Declined(NamedTuple):
    """The worker cannot do this task, and has run no solution."""

    reason: str
    need: str = ""  # the key of a need, if it cannot do any task that has it
    always: bool = False  # it can do no task of this submitter


class Failed(NamedTuple):
    """The harness or the jury failed, here at least."""

    message: str
    by_machine: bool = False  # such as a full disk
    may_be_the_solution: bool = False  # it had started, so it may have caused this


Reply = Done | Missing | Declined | Failed

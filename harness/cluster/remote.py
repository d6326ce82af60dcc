"""Cuts orders into tasks, and makes of their answers the standings that a local judge would give."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Generic, TypeVar, cast

from distributed import Client

from harness import files
from harness.cluster.bundle import BundleBuilder, ProblemBundle, consign
from harness.cluster.connection import LOCAL
from harness.cluster.dispatch import Dispatcher, Outcome, TaskAnswer
from harness.cluster.messages import ClusterTask, TaskDeclined, TaskDone, TaskFailed
from harness.cluster.roster import BlobSender, ClusterWorker
from harness.errors import JudgeError, MachineFault, UsageError, as_judge_error, attempt
from harness.judging.orders import JudgingRequest, Tag
from harness.judging.schedule import standings_of, stop_rule_for
from harness.judging.session import Session
from harness.judging.tally import ResultCollector, StopRule
from harness.model.problem import Problem, Submission
from harness.model.programs import BuildFailure, Words
from harness.model.results import (
    CaseResult,
    ProblemResults,
    Protections,
    SubmissionResult,
)
from harness.model.test_set import TestSet
from harness.text import clip, plural

# One order, from its first task to its last answer.

_SHORTEST_RUN = 8


class Assignment(Generic[Tag]):
    def __init__(
        self, tag: Tag, order: JudgingRequest, consignment: ProblemBundle
    ) -> None:
        self.tag, self.submission, self.consignment = tag, order.submission, consignment
        self.failure: BuildFailure | None = None
        self.error: JudgeError | None = None
        self.worker = ""  # the last to answer
        self.barred: dict[
            ClusterWorker, str
        ] = {}  # the workers that cannot build it, and why
        self._stop_rule = stop_rule_for(order.submission, order.stop_rule)
        self._results: dict[str, CaseResult] = {}
        self.tally = self._new_tally()

    @property
    def is_settled(self) -> bool:
        return bool(self.failure or self.error or self.tally.finished)

    def pack(self, session: Session, protections: Words) -> None:
        """Raises UsageError for a source that no machine could build."""
        read_policy = session.read_rules.policy()
        packing = BundleBuilder(session.config.languages, read_policy)
        packing.add(self.submission.source)
        self.supply = BlobSender(packing.blobs)
        self._task = ClusterTask(
            setup=self.consignment.setup,
            source=self.submission.source,
            parcel=packing.parcel,
            reads=packing.reads,
            cases=None,
            stop_rule=self._stop_rule,
            private=(*read_policy.private, *read_policy.internal),
            needs=(*self.consignment.needs, *packing.needs),
            protections=protections,
        )

    def tasks(self, most: int) -> Iterator[ClusterTask]:
        """For the cases that are still wanted, cut into runs."""
        wanted = self._count_results()
        length = (
            math.ceil(len(wanted) / max(1, min(most, len(wanted) // _SHORTEST_RUN)))
            or 1
        )
        for start in range(0, len(wanted) or 1, length):
            run = wanted[start : start + length]
            yield self._task._replace(
                cases=None
                if len(run) == len(self.consignment.tests.cases)
                else frozenset(run),
                enclosed=(
                    *self.consignment.supply.enclosure(),
                    *self.supply.enclosure(),
                ),
            )

    def add(self, worker: str, done: TaskDone, folder: str) -> None:
        """Files for --keep are written below `folder`."""
        self.worker, self.failure = worker, done.failure
        for name, result in done.results.items():
            kept = _written(done.kept[name], folder) if name in done.kept else ""
            self._results[name] = result._replace(worker=worker, kept=kept)
        self._count_results()

    def _count_results(self) -> list[str]:
        """As if they had come in order, so that how the cases were cut changes nothing. Returns those that lack one."""
        self.tally, wanted = self._new_tally(), []
        for _, name in self.tally.cases_to_run():
            if name in self._results:
                self.tally.add(name, self._results[name])
            else:
                wanted.append(name)
        return wanted

    def _new_tally(self) -> ResultCollector:
        return ResultCollector(
            self.submission, self._stop_rule, self.consignment.schedule
        )


def _written(contents: Mapping[str, bytes], parent: str) -> str:
    os.mkdir(folder := files.unique_name(f"{parent}/kept-"))
    for name, data in contents.items():
        files.write(f"{folder}/{name}", data)
    return folder


Drawn = TypeVar("Drawn")

_CONFINEMENT = ("files", "network", "signals")
_PROBLEMS_HELD = 256
_LONGEST_REASON = 300


class DaskCluster:
    """See `judging.orders.Cluster`."""

    def __init__(self, session: Session, client: Client) -> None:
        self._session = session
        self._required = _required_protections(session)
        self._dispatcher: Dispatcher[Assignment[Any]] = Dispatcher(
            client, session.progress, session.options.sandbox
        )
        # By identity, which holding the values keeps from being reused. The least recently used comes first.
        self._consignments: dict[
            tuple[int, int], tuple[object, ProblemBundle | UsageError | JudgeError]
        ] = {}
        self._in_force: dict[Protections, None] = {}

    def close(self) -> None:
        self._dispatcher.close()

    @property
    def protections(self) -> Protections | None:
        if not self._in_force:
            return None
        lacking = {
            name: reason for each in self._in_force for name, reason in each.lacking
        }
        active = tuple(
            name for name in next(iter(self._in_force)).active if name not in lacking
        )
        return Protections(active, tuple(lacking.items()))

    def judge(
        self,
        problem: Problem,
        tests: TestSet,
        submissions: Sequence[Submission],
        stop_rule: StopRule,
    ) -> ProblemResults:
        session = self._session
        if isinstance(consignment := self._consignment(problem, tests), Exception):
            raise consignment
        every = [
            Assignment(
                None, JudgingRequest(problem, tests, each, stop_rule), consignment
            )
            for each in submissions
        ]
        # Twice as many tasks as cores even out runs that take different times.
        runs = math.ceil(2 * self._dispatcher.slots / max(1, len(every)))
        try:
            session.progress.status(f"{problem.name}: judged 0/{len(every)}")
            for done, assignment in enumerate(self._settled(every, runs), 1):
                if assignment.error:
                    raise assignment.error
                cores = plural(self._dispatcher.slots, "core")
                session.progress.status(
                    f"{problem.name}: judged {done}/{len(every)} on {cores}"
                )
        except KeyboardInterrupt:
            session.interrupted = True
        return self._standings(consignment, every)

    def stream(
        self, orders: Iterable[tuple[Tag, JudgingRequest]]
    ) -> Iterator[tuple[Tag, ProblemResults | UsageError | JudgeError]]:
        def assignments() -> Iterator[
            Assignment[Tag] | tuple[Tag, UsageError | JudgeError]
        ]:
            for tag, order in orders:
                consignment = self._consignment(order.problem, order.tests)
                self._session.progress.status(
                    f"judging on {plural(self._dispatcher.slots, 'core')}"
                )
                yield (
                    (tag, consignment)
                    if isinstance(consignment, Exception)
                    else Assignment(tag, order, consignment)
                )

        for each in self._settled(assignments(), runs=1):
            if isinstance(each, Assignment):
                yield each.tag, each.error or self._standings(each.consignment, [each])
            else:
                yield each

    def _consignment(
        self, problem: Problem, tests: TestSet
    ) -> ProblemBundle | UsageError | JudgeError:
        key = (id(problem), id(tests))
        held = self._consignments.pop(key, None) or (
            (problem, tests),
            attempt(consign, self._session, problem, tests),
        )
        self._consignments[key] = held
        if len(self._consignments) > _PROBLEMS_HELD:
            del self._consignments[next(iter(self._consignments))]
        return held[1]

    def _settled(self, drawn: Iterable[Drawn], runs: int) -> Iterator[Drawn]:
        """Draws one only when the cluster has room for it. What is no assignment is handed straight back."""
        dispatcher, rest = self._dispatcher, iter(drawn)
        try:
            while True:
                while dispatcher.has_room and (each := next(rest, None)):
                    if not (isinstance(each, Assignment) and self._begin(each, runs)):
                        yield each
                if not dispatcher.busy:
                    return
                for assignment, outcome in dispatcher.collect():
                    self._take(assignment, outcome)
                    if assignment.is_settled:
                        dispatcher.cancel(assignment)
                        yield cast(Drawn, assignment)
                    elif not dispatcher.awaits(assignment):
                        self._send(assignment, runs)
        finally:
            dispatcher.cancel_all()

    def _begin(self, assignment: Assignment[Tag], runs: int) -> bool:
        """Whether there was anything to send."""
        try:
            assignment.pack(self._session, self._required)
        except UsageError as reason:
            assignment.failure = BuildFailure(str(reason), unavailable=True)
        except OSError as error:
            assignment.error = as_judge_error(error)
        else:
            self._send(assignment, runs)
            return True
        return False

    def _send(self, assignment: Assignment[Tag], runs: int) -> None:
        for task in assignment.tasks(runs):
            supplies = (assignment.consignment.supply, assignment.supply)
            self._dispatcher.send(assignment, task, supplies, assignment.barred)

    def _take(self, assignment: Assignment[Tag], outcome: Outcome) -> None:
        match outcome:
            case TaskDeclined():
                assignment.failure = BuildFailure(outcome.reason, unavailable=True)
            case TaskFailed():
                kind = MachineFault if outcome.by_machine else JudgeError
                assignment.error = kind(outcome.message)
            case TaskAnswer(member, done):
                self._in_force[done.protections] = None
                assignment.add(member.name, done, self._session.folder)
                if done.failure:
                    self._confirm(assignment, done.failure, member)

    def _confirm(
        self, assignment: Assignment[Tag], failure: BuildFailure, member: ClusterWorker
    ) -> None:
        """What builds here is no compile error. What does not is best explained here, where all its files are."""
        outcome = attempt(self._session.build, [assignment.submission.source])
        if isinstance(outcome, Exception):
            assignment.failure = None
            assignment.error = (
                outcome if isinstance(outcome, JudgeError) else JudgeError(str(outcome))
            )
            return
        (built,) = outcome
        if not isinstance(built, BuildFailure):
            assignment.failure = None
            assignment.barred[member] = (
                f"it builds here, but not there: {clip(failure.message, _LONGEST_REASON)}"
            )
        elif not built.unavailable:
            assignment.failure = built

    def _standings(
        self, consignment: ProblemBundle, every: Sequence[Assignment[Tag]]
    ) -> ProblemResults:
        outcomes = ((each.tally, each.failure) for each in every)
        problem_results = standings_of(
            self._session, consignment.problem, consignment.tests, outcomes
        )
        last = {each.submission: each.worker for each in every}
        submission_results = (
            submission_result._replace(
                worker=_decider(submission_result) or last[submission_result.submission]
            )
            for submission_result in problem_results.submission_results
        )
        return problem_results._replace(submission_results=tuple(submission_results))


def _decider(submission_result: SubmissionResult) -> str:
    """The worker that ran its first failure, or else its first case."""
    decisive = submission_result.first_failure or next(
        iter(submission_result.cases), None
    )
    return decisive[1].worker if decisive else ""


def _required_protections(session: Session) -> Words:
    """All that a local run would have. On other machines the confinement too, whether or not this one has it."""
    elsewhere = session.options.sandbox and session.options.cluster != LOCAL
    return tuple(
        dict.fromkeys(
            (*session.protections.active, *(_CONFINEMENT if elsewhere else ()))
        )
    )

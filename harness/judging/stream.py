"""Judges any number of orders on this machine's workers, and holds only a few of them at a time."""

import errno
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import islice, starmap
from typing import Generic, NamedTuple

from harness.build.builder import Builder
from harness.errors import JudgeError, UsageError, attempt, describe_os_error
from harness.judging.cases import prepare
from harness.judging.evaluate import CaseFiles
from harness.judging.jury import BuiltJury
from harness.judging.jury_build import assemble
from harness.judging.orders import JudgingRequest, Tag
from harness.judging.schedule import ScheduledSubmission, deal, standings_of
from harness.judging.session import Session
from harness.judging.tally import CaseOrder, ResultCollector
from harness.model.programs import BuildFailure, Program
from harness.model.results import CaseResult, ProblemResults
from harness.model.verdict import Verdict
from harness.process.monitor.cores import available_cores
from harness.store.store import Store

Outcome = ProblemResults | UsageError | JudgeError
# Workers idle only at the end of a round, for less than one build or one case.
_ORDERS_PER_WORKER = 16
_PROBLEMS_KEPT = 256


class _Prepared(NamedTuple):
    """What the orders on one problem share."""

    jury: BuiltJury
    ready: dict[str, CaseFiles]
    schedule: CaseOrder


class _Running(NamedTuple, Generic[Tag]):
    tag: Tag
    order: JudgingRequest
    prepared: _Prepared
    tally: ResultCollector


class Stream:
    def __init__(self, session: Session) -> None:
        self._session = session
        # By identity, which the order keeps from being reused. The least recently used comes first.
        self._prepared: dict[
            int, tuple[JudgingRequest, _Prepared | UsageError | JudgeError]
        ] = {}

    def judge(
        self, orders: Iterable[tuple[Tag, JudgingRequest]]
    ) -> Iterator[tuple[Tag, Outcome]]:
        """Results as they come. Orders are drawn between rounds, so drawing one may use the workers."""
        rest, size = iter(orders), self._session.options.jobs or available_cores()
        most = size * _ORDERS_PER_WORKER
        while drawn := list(islice(rest, size)):
            with closing(Store.open(self._session.store.root)) as store:
                yield from self._round(drawn, self._session.programs.new_builder(store))
                self._session.cache.prune()
            size = min(2 * size, most)  # the first results come soon

    def _round(
        self, drawn: Sequence[tuple[Tag, JudgingRequest]], builder: Builder
    ) -> Iterator[tuple[Tag, Outcome]]:
        admitted = []
        for tag, order in drawn:
            if isinstance(prepared := self._prepare(order), Exception):
                yield tag, prepared
            else:
                tally = ResultCollector(
                    order.submission, order.stop_rule, prepared.schedule
                )
                admitted.append(
                    _Running(tag=tag, order=order, prepared=prepared, tally=tally)
                )
        runnable = []
        for each, built in zip(admitted, self._build(admitted, builder), strict=True):
            if isinstance(built, Program):
                runnable.append((each, built))
            else:
                yield (
                    each.tag,
                    self._concluded(each, built)
                    if isinstance(built, BuildFailure)
                    else built,
                )
        waiting = []
        for entrant in deal(
            self._session.executor, starmap(self._entrant, runnable), self._show
        ):
            each = entrant.tag
            if each.tally.finished and each.order.problem.scoring.legacy_grader:
                waiting.append(
                    each
                )  # that program needs a worker, and all are in this stream
            elif each.tally.finished:
                yield each.tag, self._concluded(each)
        yield from ((each.tag, self._concluded(each)) for each in waiting)

    def _prepare(self, order: JudgingRequest) -> _Prepared | UsageError | JudgeError:
        def prepared() -> _Prepared:
            session, problem, tests = self._session, order.problem, order.tests
            jury = assemble(session, problem)
            return _Prepared(
                jury,
                prepare(session, problem, list(tests.cases.values())),
                CaseOrder(tests),
            )

        key = id(order.problem)
        self._prepared[key] = found = self._prepared.pop(key, None) or (
            order,
            attempt(prepared),
        )
        if len(self._prepared) > _PROBLEMS_KEPT:
            del self._prepared[next(iter(self._prepared))]
        return found[1]

    def _build(
        self, admitted: Sequence[_Running[Tag]], builder: Builder
    ) -> Sequence[Program | BuildFailure | UsageError | JudgeError]:
        orders = [
            (each.order.submission.source, self._session.read_rules.policy())
            for each in admitted
        ]
        if not isinstance(built := attempt(builder.build, orders), Exception):
            return built
        # One odd file fails the whole call. What was built is in the store, so asking again for each costs little.
        return [
            attempt(lambda order: builder.build([order])[0], order) for order in orders
        ]

    def _entrant(
        self, each: _Running[Tag], program: Program
    ) -> ScheduledSubmission[_Running[Tag]]:
        sides = each.prepared.jury, self._session.programs.as_solution(program)
        return ScheduledSubmission(
            each, each.tally, sides, each.order.tests.cases, each.prepared.ready
        )

    def _show(self, entrant: ScheduledSubmission[_Running[Tag]]) -> None:
        self._session.progress.status(
            f"{entrant.tag.order.problem.name} {entrant.tally.progress}"
        )

    def _concluded(
        self, each: _Running[Tag], failure: BuildFailure | None = None
    ) -> ProblemResults:
        return standings_of(
            self._session, each.order.problem, each.order.tests, [(each.tally, failure)]
        )


# Tells a fault of the machine from a result. Only such a fault lets a solution be judged again.


def machine_fault(session: Session, results: Iterable[CaseResult]) -> str:
    """The fault of this machine that spoilt one of the results, or ""."""
    errors = [result for result in results if result.verdict is Verdict.JE]
    for result in errors:
        if result.machine_fault:
            return result.message
    return full_disk(session) if errors else ""


def full_disk(session: Session) -> str:
    """Says which disk has no room left, if any. A compiler or a jury program fails there without saying why."""
    for folder in (session.store.root, session.folder):
        if shutil.disk_usage(folder).free == 0:
            return describe_os_error(
                OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), folder)
            )
    return ""

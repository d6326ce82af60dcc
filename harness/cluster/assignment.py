"""One order, from its first task to its last answer."""

import math
import os
from collections.abc import Iterator, Mapping
from typing import Generic

from harness import files
from harness.cluster.consignments import Consignment
from harness.cluster.packing import Packing
from harness.cluster.roster import Member
from harness.cluster.supply import Supply
from harness.cluster.tasks import Done, Task
from harness.errors import JudgeError
from harness.judging.orders import Order, Tag
from harness.judging.session import Session
from harness.judging.tally import Tally
from harness.judging.trials import stop_rule_for
from harness.model.programs import BuildFailure, Words
from harness.model.results import CaseResult

_SHORTEST_RUN = 8


class Assignment(Generic[Tag]):
    def __init__(self, tag: Tag, order: Order, consignment: Consignment) -> None:
        self.tag, self.submission, self.consignment = tag, order.submission, consignment
        self.failure: BuildFailure | None = None
        self.error: JudgeError | None = None
        self.worker = ""  # the last to answer
        self.barred: dict[Member, str] = {}  # the workers that cannot build it, and why
        self._stop_rule = stop_rule_for(order.submission, order.stop_rule)
        self._results: dict[str, CaseResult] = {}
        self.tally = self._new_tally()

    @property
    def is_settled(self) -> bool:
        return bool(self.failure or self.error or self.tally.finished)

    def pack(self, session: Session, protections: Words) -> None:
        """Raises UsageError for a source that no machine could build."""
        permit = session.permit()
        packing = Packing(session.languages, permit)
        packing.add(self.submission.source)
        self.supply = Supply(packing.blobs)
        self._task = Task(
            setup=self.consignment.setup,
            source=self.submission.source,
            parcel=packing.parcel,
            reads=packing.reads,
            cases=None,
            stop_rule=self._stop_rule,
            private=(*permit.private, *permit.internal),
            needs=(*self.consignment.needs, *packing.needs),
            protections=protections,
        )

    def tasks(self, most: int) -> Iterator[Task]:
        """For the cases that are still wanted, cut into runs."""
        wanted = self._count_results()
        length = math.ceil(len(wanted) / max(1, min(most, len(wanted) // _SHORTEST_RUN))) or 1
        for start in range(0, len(wanted) or 1, length):
            run = wanted[start : start + length]
            yield self._task._replace(
                cases=None if len(run) == len(self.consignment.tests.cases) else frozenset(run),
                enclosed=(*self.consignment.supply.enclosure(), *self.supply.enclosure()),
            )

    def add(self, worker: str, done: Done, folder: str) -> None:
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

    def _new_tally(self) -> Tally:
        return Tally(self.submission, self._stop_rule, self.consignment.schedule)


def _written(contents: Mapping[str, bytes], parent: str) -> str:
    os.mkdir(folder := files.unique_name(f"{parent}/kept-"))
    for name, data in contents.items():
        files.write(f"{folder}/{name}", data)
    return folder

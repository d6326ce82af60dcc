"""Makes a problem, and a solution, ready to be sent."""

import os
import pickle
from typing import NamedTuple

from harness import files
from harness.cluster.needs import Need, Stack
from harness.cluster.packing import Packing
from harness.cluster.supply import Supply
from harness.cluster.tasks import Setup
from harness.errors import JudgeError, UsageError
from harness.judging.inputs import prepare
from harness.judging.session import Session
from harness.judging.tally import Schedule
from harness.model.problem import Problem, Submission
from harness.model.programs import Source
from harness.model.tests import Stored, TestSet
from harness.store.digests import digest


class Consignment(NamedTuple):
    """A problem whose cases are made."""

    problem: Problem
    tests: TestSet
    schedule: Schedule
    setup: str  # its digest
    supply: Supply
    needs: tuple[Need, ...]


def consign(session: Session, problem: Problem, tests: TestSet) -> Consignment:
    """The cases are made here, so that every worker has the same bytes whatever a generator does."""
    ready = prepare(session, problem, list(tests.cases.values()))
    cases = {
        name: case._replace(input=Stored(""), answer=None, validations=(), origin="")
        for name, case in tests.cases.items()
    }
    session.progress.status(f"{problem.name}: packing its files")
    packing = Packing(session.languages, session.permit(for_jury=True))
    for program in problem.protocol.programs:
        try:
            packing.add(program)
        except UsageError as reason:
            name = files.shown(program.source.path)
            raise JudgeError(f"the jury's program {name} cannot be built:\n{reason}") from None
    packing.add((problem.protocol, cases, ready))
    expectations = dict.fromkeys(each.expectation for each in problem.submissions)
    setup = Setup(
        problem=problem._replace(
            tests=tests._replace(cases=cases),
            submissions=tuple(Submission("", Source(""), each) for each in expectations),
        ),
        ready=ready,
        options=session.options._replace(
            allow_read=tuple(map(os.path.realpath, session.options.allow_read)), pass_env=session.passed_variables
        ),
        languages=session.languages,
        parcel=packing.parcel,
        reads=packing.reads,
    )
    name = digest([data := pickle.dumps(setup)])
    return Consignment(
        problem=problem,
        tests=tests,
        schedule=Schedule(tests),
        setup=name,
        supply=Supply({name: data, **packing.blobs}),
        needs=(*packing.needs, Stack.granted(problem.limits.memory_mb)),
    )

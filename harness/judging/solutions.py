"""Checks outside solutions: the work behind `judge check` and the Python API."""

import os
import shlex
from collections import Counter
from collections.abc import Sequence

from harness.errors import UsageError
from harness.judging.options import nothing_selected, select
from harness.judging.session import Session
from harness.judging.tally import Patience
from harness.judging.timelimit import with_time_limit
from harness.judging.trials import judge
from harness.model.problem import Contestant, Problem
from harness.model.programs import Program, Source
from harness.model.results import Standings
from harness.programs.build import BuildFailure


def outside_contestants(shared: Source, paths: Sequence[str], command: Sequence[str]) -> list[Contestant]:
    """`shared` holds what the problem adds to every solution."""
    names = {path: os.path.basename(os.path.abspath(path)) for path in paths}
    uses = Counter(names.values())
    contestants = [
        Contestant(name if uses[name] == 1 else path, shared._replace(path=os.path.abspath(path)))
        for path, name in names.items()
    ]
    if command:
        contestants.append(Contestant(shlex.join(command), shared._replace(command=tuple(command))))
    if not contestants:
        raise UsageError("name a solution: a source file, an executable, or a command after --")
    return contestants


def build_outside(session: Session, contestants: Sequence[Contestant]) -> list[Program | BuildFailure]:
    """A solution that the user named cannot be skipped, so a missing toolchain is an error."""
    built = session.build(contestant.source for contestant in contestants)
    for contestant, outcome in zip(contestants, built, strict=True):
        if isinstance(outcome, BuildFailure) and outcome.unavailable:
            named = os.path.basename(contestant.name) in outcome.message
            raise UsageError(outcome.message if named else f"{contestant.name}: {outcome.message}")
    return built


def only_one(
    session: Session, shared: Source, paths: Sequence[str], command: Sequence[str]
) -> tuple[str, Program | BuildFailure]:
    contestants = outside_contestants(shared, paths, command)
    if len(contestants) > 1:
        raise UsageError("this command takes one solution")
    return contestants[0].name, build_outside(session, contestants)[0]


def check(session: Session, problem: Problem, contestants: Sequence[Contestant]) -> Standings:
    tests = select(problem, session.options)
    if not tests.members:
        raise nothing_selected([problem], session.options)
    build_outside(session, contestants)
    return judge(session, with_time_limit(session, problem), tests, contestants, Patience(session.options.fail_fast))

"""Runs all that must be run before a package can be written, in either generation."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from harness import files
from harness.export.entries import CURRENT, LEGACY, Inexpressible
from harness.formats import transcripts
from harness.judging.cases import prepare
from harness.judging.evaluate import CaseFiles, CaseJob
from harness.judging.jury_build import assemble
from harness.judging.schedule import judge
from harness.judging.session import Session
from harness.judging.tally import StopRule
from harness.judging.time_limit import with_time_limit
from harness.model.problem import Problem
from harness.model.programs import Program, Words
from harness.model.results import Trial
from harness.model.task_types import Batch, Driven, Managed, OutputOnly, Protocol, RunTwice, TwoSteps
from harness.model.test_set import Case, Stored
from harness.model.verdict import Verdict

# Records the dialogues that stand for an interactive problem's samples.


def dialogues_of(
    session: Session, problem: Problem, ready: Mapping[str, CaseFiles], trials: Sequence[Trial]
) -> dict[str, bytes]:
    """For every sample, or for none. One that a package already has is kept."""
    tests = problem.tests
    samples = {ref.case: tests.cases[ref.case] for ref in tests.refs() if tests.is_sample(ref)}
    dialogues = {name: files.read(path) for name, case in samples.items() if os.path.isfile(path := _beside(case))}
    missing = [case for name, case in samples.items() if name not in dialogues]
    if missing and (reference := _reference(session, problem, trials)):
        jury = assemble(session, problem)._replace(record=True)
        results = session.executor.map(CaseJob.of(jury, reference, case, ready[case.name]) for case in missing)
        for case, result in zip(missing, results, strict=True):
            passes = result.evidence.transcripts if result.evidence and result.verdict is Verdict.AC else ()
            if passes and not any(each.omitted_bytes for each in passes):
                dialogues[case.name] = transcripts.render(transcripts.lines_of(passes))
    if lacking := [name for name in samples if name not in dialogues]:
        session.progress.note(
            f"the samples are not shown: {lacking[0]} has no dialogue of under 1 MB with an accepted solution"
        )
    return {} if lacking else dialogues


def _beside(case: Case) -> str:
    return f"{os.path.splitext(case.input.path)[0]}.interaction" if isinstance(case.input, Stored) else ""


def _reference(session: Session, problem: Problem, trials: Sequence[Trial]) -> Program | None:
    accepted = sorted((trial for trial in trials if trial.verdict is Verdict.AC), key=lambda trial: -(trial.score or 0))
    sources = filter(None, (problem.tools.reference, *(trial.submission.source for trial in accepted[:1])))
    built = session.build(sources)
    return next((session.as_solution(each) for each in built if isinstance(each, Program)), None)


def said_by(side: str, dialogue: bytes) -> bytes:
    return b"".join(line[1:] for line in dialogue.splitlines(keepends=True) if line.startswith(side.encode()))


# How each shape of task fits the format. One that does not is refused before anything is run.


def is_interactive(protocol: Protocol) -> bool:
    return bool(protocol.interactor) if isinstance(protocol, RunTwice) else not isinstance(protocol, Batch)


def passes_of(protocol: Protocol) -> int:
    return 2 if isinstance(protocol, RunTwice) else protocol.passes


def process_args(protocol: Protocol) -> Words:
    """What a solution that a manager talks to expects on its command line. Its FIFOs are now its standard streams."""
    if not isinstance(protocol, Managed):
        return ()
    return (*(() if protocol.standard_streams else ("/dev/stdin", "/dev/stdout")), *["0"] * protocol.always_numbered)


def require_expressible(problem: Problem, version: str) -> None:
    match protocol := problem.protocol:
        case Batch(files=names) | RunTwice(files=names) if any(names):
            used = " and ".join(filter(None, names))
            raise Inexpressible(f"its solutions use {used}, and those of a package use the standard streams")
        case Driven(tool=tool):
            raise Inexpressible(f"{os.path.basename(tool.source.path)} starts the solution itself")
        case Managed(manager=manager, processes=count) if count > 1:
            name = os.path.basename(manager.source.path)
            raise Inexpressible(f"{name} talks to {count} processes at once, and an interactor talks to one")
        case Managed(manager=manager) if process_args(protocol) and version == LEGACY:
            name = os.path.basename(manager.source.path)
            raise Inexpressible(f"the solution that {name} talks to takes its FIFOs or number as arguments", CURRENT)
        case TwoSteps():
            raise Inexpressible("it is a two-step task, whose solution writes a file for its own second run")
        case OutputOnly():
            raise Inexpressible("it is an output-only task")
    if passes_of(protocol) > 1 and version == LEGACY:
        raise Inexpressible("a solution runs more than once on each case", CURRENT)
    for case in problem.tests.cases.values() if version == LEGACY else ():
        if case.solution_args or case.files:
            raise Inexpressible(f"case {case.name} gives the solution arguments or files", CURRENT)
    if not problem.tests.cases:
        raise Inexpressible("it has no cases")


class Survey(NamedTuple):
    problem: Problem  # with its time limit
    ready: Mapping[str, CaseFiles]
    trials: tuple[Trial, ...]  # a contestant's place in the package depends on what it earns
    skipped: tuple[tuple[str, str], ...]  # contestant and reason
    dialogues: Mapping[str, bytes]  # of the samples, by case

    @property
    def shows_samples(self) -> bool:
        """An interactor's input is a secret, so such a sample can be shown only as a dialogue."""
        return not is_interactive(self.problem.protocol) or bool(self.dialogues)


def survey(session: Session, problem: Problem) -> Survey:
    problem = with_time_limit(session, problem)
    ready = prepare(session, problem, list(problem.tests.cases.values()))
    if isinstance(problem.protocol, Batch) and not problem.protocol.checkers:
        for name in (name for name, each in ready.items() if not each.answered):
            raise Inexpressible(f"case {name} has no answer to compare an output with")
    standings = judge(session, problem, problem.tests, problem.submissions, StopRule(skip_lost_groups=True))
    if session.interrupted:
        raise KeyboardInterrupt
    dialogues = dialogues_of(session, problem, ready, standings.trials) if is_interactive(problem.protocol) else {}
    return Survey(problem, ready, standings.trials, standings.skipped, dialogues)

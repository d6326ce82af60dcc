"""Audits the answers that the reference has made. They are cached, so one bad run would count for ever."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from harness import files
from harness.authoring.findings import Finding, finding
from harness.errors import JudgeError
from harness.judging.answers import reference_answer
from harness.judging.assembly import assemble
from harness.judging.case import CaseFiles, CaseJob
from harness.judging.jury import Jury
from harness.judging.protocols.batch import as_output, with_output_judged
from harness.judging.protocols.meeting import Pass
from harness.judging.session import Session
from harness.judging.tools import Toolbox, gather_tools
from harness.model.facts import NO_RUN
from harness.model.problem import Problem
from harness.model.programs import Program
from harness.model.protocol import Batch, OutputOnly, TwoSteps
from harness.model.results import Ruling, Trial
from harness.model.tests import Case
from harness.model.verdict import Verdict
from harness.process.watch.worker import Worker
from harness.store.digests import file_digest
from harness.text import plural

# A reference that is wrong once in 20 repeats a wrong answer on both of these once in 400.
FURTHER_RUNS = 2


class _SecondOpinion(NamedTuple):
    """Has a program answer a case again. Gives the way in which that contradicts the case's answer, or ""."""

    program: Program
    case: Case
    ready: CaseFiles
    tools: Toolbox
    jury: Jury

    def run(self, worker: Worker) -> str:
        again = f"{worker.folder}/second-answer"
        try:
            files.write(again, reference_answer(worker, self.case, self.tools, self.program, self.ready.input))
            if file_digest(again) == file_digest(self.ready.answer):
                return ""
            # A checker may ask only that an output is no worse than the answer, so each is held to the other.
            return self._objection(worker, self.ready.answer, again) or self._objection(
                worker, again, self.ready.answer
            )
        except JudgeError as error:
            return str(error).partition("\n")[0]

    def _objection(self, worker: Worker, output: str, answer: str) -> str:
        meeting = CaseJob.of(self.jury, self.program, self.case, self.ready._replace(answer=answer)).meeting(worker)
        protocol = self.jury.protocol
        flags = protocol.compare if isinstance(protocol, Batch | OutputOnly | TwoSteps) else ()
        handed_in = Pass(Ruling(Verdict.AC), NO_RUN, as_output(worker, output))
        ruling = with_output_judged(meeting, handed_in, flags).ruling
        if ruling.verdict is not Verdict.AC:
            return ruling.message.partition("\n")[0] or f"one gets {ruling.verdict} against the other"
        if ruling.fraction is not None and ruling.fraction < 1 and not self._is_partial_anyway(worker, output, ruling):
            return "one earns only a part of the points against the other"
        return ""

    def _is_partial_anyway(self, worker: Worker, output: str, ruling: Ruling) -> bool:
        """A checker may give the same part of the points whatever the answer is."""
        meeting = CaseJob.of(self.jury, self.program, self.case, self.ready._replace(answer=output)).meeting(worker)
        return meeting.check(output).fraction == ruling.fraction


def answers_hold(
    session: Session, problem: Problem, ready: Mapping[str, CaseFiles], trials: Sequence[Trial]
) -> Iterator[Finding]:
    cases = [case for case in problem.tests.cases.values() if case.answer is None]
    tools = gather_tools(session, problem, cases) if cases and problem.tools.reference else None
    if tools is None or tools.reference is None:
        return
    assert problem.tools.reference
    name = files.shown(problem.tools.reference.path)
    jury = assemble(session, problem)._replace(record=False, pty=False, keep="")
    session.progress.status(f"{problem.name}: making {plural(len(cases), 'answer')} again")

    def contradictions(program: Program, runs: int) -> dict[str, str]:
        asked = [case for case in cases for _ in range(runs)]
        jobs = (_SecondOpinion(program, case, ready[case.name], tools.for_case(case), jury) for case in asked)
        return {case.name: said for case, said in zip(asked, session.executor.map(jobs), strict=True) if said}

    unsteady = contradictions(tools.reference, FURTHER_RUNS)
    yield finding(
        f"the reference's {plural(len(cases), 'answer')} hold when it runs again",
        f"the reference, {name}, contradicts its own answers when it runs again",
        [f"{case}: {said}" for case, said in unsteady.items()],
    )
    disputes = []
    for trial in _rivals(problem, trials):
        found = contradictions(session.jury_program(trial.submission.source), 1)
        disputes += [f"{trial.submission.name} on {case}: {said}" for case, said in found.items()]
    if disputes:
        yield Finding("failed", f"other accepted solutions would give other answers than {name}", disputes)


def _rivals(problem: Problem, trials: Sequence[Trial]) -> list[Trial]:
    """The solutions that would be the reference under another name.

    Without a checker, passing has shown that they give the same answers.
    """
    if not (problem.tools.reference_by_default and problem.protocol.checkers):
        return []
    return [
        trial
        for trial in trials
        if trial.submission.name.startswith("accepted/")
        and trial.submission.source != problem.tools.reference
        and trial.verdict is Verdict.AC
        and not trial.partial
    ]

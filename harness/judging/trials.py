"""Judges solutions on many cases in parallel."""

from collections.abc import Iterator, Sequence

from harness import files
from harness.judging.case import CaseJob
from harness.judging.inputs import prepare
from harness.judging.jury import assemble
from harness.judging.scorer import Scorer
from harness.judging.session import Session
from harness.judging.tally import Patience, Tally
from harness.model.problem import Contestant, Group, Problem
from harness.model.programs import Program
from harness.model.results import CaseResult, Standings, Trial
from harness.model.verdict import Verdict
from harness.programs.build import BuildFailure
from harness.rules import scoring
from harness.text import plural


def judge(
    session: Session, problem: Problem, tests: Group, contestants: Sequence[Contestant], patience: Patience
) -> Standings:
    """On an interrupt, sets `session.interrupted` and returns the results so far."""
    cases = list(tests.cases())
    session.progress.stage(
        f"{problem.name}: judging {plural(len(contestants), 'solution')} on {plural(len(cases), 'case')}"
    )
    jurors = [each.source for each in (*problem.checkers, problem.interactor) if each]
    built = session.build([*jurors, *(contestant.source for contestant in contestants)])[len(jurors) :]
    jury, ready, stakes = assemble(session, problem), prepare(session, problem, cases), scoring.stakes(tests)
    rules = {group.name: group.scoring for group in tests.groups()}
    tallies = [Tally(each, _patience_with(each, patience), stakes) for each in contestants]
    runnable = [(tally, program) for tally, program in zip(tallies, built, strict=True) if isinstance(program, Program)]

    def jobs() -> Iterator[tuple[tuple[Tally, int], CaseJob]]:
        for place, (tally, program) in enumerate(runnable, 1):
            solution = session.as_solution(program, problem)
            label = f"{problem.name} [{place}/{len(runnable)}] {tally.contestant.name}"
            for index, case in enumerate(cases):
                if tally.wants(index, case):
                    session.progress.status(f"{label}  {index + 1}/{len(cases)}")
                    tally.sent += 1
                    yield (tally, index), CaseJob.of(jury, solution, case, ready[case.name])
            tally.all_sent = True

    try:
        for (tally, index), result in session.pool.stream(jobs()):
            case = cases[index]
            tally.add(index, case, _held_to_rules(result, rules[case.group]))
    except KeyboardInterrupt:
        session.interrupted = True
    scorer = Scorer(session, problem, tests)
    trials, skipped = [], []
    for tally, program in zip(tallies, built, strict=True):
        if isinstance(program, BuildFailure) and program.unavailable:
            reason = program.message.replace(files.shown(tally.contestant.source.path), "it")
            skipped.append((tally.contestant.name, reason))
        elif isinstance(program, BuildFailure):
            trials.append(scorer.conclude(Trial(tally.contestant, Verdict.CE, program.message, 0, None)))
        elif tally.results:
            trial = Trial(tally.contestant, Verdict.AC, "", 0, None, tally.counted(cases), finished=tally.finished)
            trials.append(scorer.conclude(trial))
    return Standings(problem._replace(tests=tests), tuple(trials), tuple(skipped), scorer.whole)


def _patience_with(contestant: Contestant, patience: Patience) -> Patience:
    """A rule about every case can only be checked by running every case."""
    exacting = contestant.expectation and contestant.expectation.requirements
    return patience._replace(skip_lost_groups=False) if exacting else patience


def _held_to_rules(result: CaseResult, rules: scoring.Rules) -> CaseResult:
    fault = scoring.score_fault(result, rules)
    return result._replace(verdict=Verdict.JE, message=f"the jury program {fault}") if fault else result

"""Judges solutions on many cases in parallel."""

from collections.abc import Iterator, Sequence

from harness import files
from harness.judging.case import CaseJob
from harness.judging.inputs import prepare
from harness.judging.jury import assemble
from harness.judging.scorer import Scorer
from harness.judging.session import Session
from harness.judging.tally import StopRule, Tally
from harness.model.problem import Problem, Submission
from harness.model.programs import Program
from harness.model.results import CaseResult, Standings, Trial
from harness.model.tests import TestSet
from harness.model.verdict import Verdict
from harness.programs.build import BuildFailure
from harness.rules import scoring
from harness.text import plural


def judge(
    session: Session, problem: Problem, tests: TestSet, submissions: Sequence[Submission], stop_rule: StopRule
) -> Standings:
    """On an interrupt, sets `session.interrupted` and returns the results so far."""
    cases = tests.refs()
    session.progress.stage(
        f"{problem.name}: judging {plural(len(submissions), 'solution')} on {plural(len(cases), 'case')}"
    )
    jurors = [each.source for each in problem.protocol.programs]
    built = session.build([*jurors, *(submission.source for submission in submissions)])[len(jurors) :]
    jury, ready, stakes = (
        assemble(session, problem),
        prepare(session, problem, list(tests.cases.values())),
        scoring.stakes(tests.root),
    )
    rules = {group.name: group.scoring for group in tests.groups()}
    tallies = [Tally(each, _stop_rule_for(each, stop_rule), stakes) for each in submissions]
    runnable = [(tally, program) for tally, program in zip(tallies, built, strict=True) if isinstance(program, Program)]

    def jobs() -> Iterator[tuple[tuple[Tally, int], CaseJob]]:
        for place, (tally, program) in enumerate(runnable, 1):
            solution = session.as_solution(program, problem)
            label = f"{problem.name} [{place}/{len(runnable)}] {tally.submission.name}"
            for index, case in enumerate(cases):
                if tally.wants(index, case):
                    session.progress.status(f"{label}  {index + 1}/{len(cases)}")
                    tally.sent += 1
                    yield (tally, index), CaseJob.of(jury, solution, tests.cases[case.case], ready[case.case])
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
            reason = program.message.replace(files.shown(tally.submission.source.path), "it")
            skipped.append((tally.submission.name, reason))
        elif isinstance(program, BuildFailure):
            trials.append(scorer.conclude(Trial(tally.submission, Verdict.CE, program.message, 0, None)))
        elif tally.results:
            trial = Trial(tally.submission, Verdict.AC, "", 0, None, tally.counted(cases), finished=tally.finished)
            trials.append(scorer.conclude(trial))
    return Standings(problem._replace(tests=tests), tuple(trials), tuple(skipped), scorer.whole)


def _stop_rule_for(submission: Submission, stop_rule: StopRule) -> StopRule:
    """A rule about every case can only be checked by running every case."""
    exacting = submission.expectation and submission.expectation.requirements
    return stop_rule._replace(skip_lost_groups=False) if exacting else stop_rule


def _held_to_rules(result: CaseResult, rules: scoring.Rules) -> CaseResult:
    fault = scoring.score_fault(result, rules)
    return result._replace(verdict=Verdict.JE, message=f"the jury program {fault}") if fault else result

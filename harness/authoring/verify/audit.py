"""Audits a problem: its inputs, generators, jury programs and contestants."""

from collections.abc import Iterator, Sequence

from harness.authoring.verify import jury
from harness.authoring.verify.cases import answers_hold, distinctness, repeatability, validity
from harness.authoring.verify.findings import Audit, Finding, finding
from harness.authoring.verify.jury import probe_jury, self_tests
from harness.errors import UsageError
from harness.judging import cases as inputs
from harness.judging.schedule import judge
from harness.judging.session import Session
from harness.judging.tally import StopRule
from harness.judging.time_limit import with_time_limit
from harness.model.problem import InPackage, Problem
from harness.model.programs import Program
from harness.model.results import Standings, Trial
from harness.model.task_types import Dialogue, Managed
from harness.model.test_set import Points
from harness.model.verdict import Verdict
from harness.text import plural

TIMEOUTS_AWAITED = 3


def catchers(trial: Trial) -> tuple[str, ...]:
    """The cases that it fails, or loses points on."""
    return tuple(case.name for case, r in trial.distinct_cases if r.share < 1 and r.verdict is not Verdict.JE)


def audit(session: Session, problem: Problem) -> Audit:
    cases = list(problem.tests.cases.values())
    if not cases:
        raise UsageError(f"nothing to verify: {problem.name} has no cases")
    session.progress.stage(f"{problem.name}: auditing {plural(len(cases), 'case')}")
    findings = list(validity(session, problem, cases))
    if not isinstance(problem.origin, InPackage) and any(each.level in ("failed", "judge error") for each in findings):
        return Audit(problem, tuple(findings))
    ready = inputs.prepare(session, problem, cases)
    findings += [distinctness(problem, ready), *repeatability(session, problem, cases, ready)]
    findings += [*self_tests(session, problem), *_idle_groups(problem)]
    inferred, problem = bool(problem.inference), with_time_limit(session, problem)
    standings = judge(session, problem, problem.tests, problem.submissions, StopRule(timeouts=TIMEOUTS_AWAITED))
    if session.interrupted:
        raise KeyboardInterrupt
    right = [trial for trial in standings.trials if trial.submission.name.startswith("accepted/")]
    wrong = [trial for trial in standings.trials if trial not in right]
    built = [p for p in session.build(t.submission.source for t in right if t.passed) if isinstance(p, Program)]
    role = _role(problem)
    tried, faults = probe_jury(session, problem, ready, built[0] if built else None)
    findings += [
        _accepted(problem, right),
        *answers_hold(session, problem, ready, standings.trials),
        *jury.below_limit(problem, standings.trials, inferred),
        finding(
            f"the {role} rejects {tried} empty, cut and junk outputs", f"the {role} mishandles wrong output", faults
        ),
        *_wrong(standings, wrong),
        *jury.above_limit(session, problem, wrong),
    ]
    return Audit(problem, tuple(findings), tuple((t.submission.name, catchers(t)) for t in wrong if t.cases))


def _idle_groups(problem: Problem) -> Iterator[Finding]:
    """A group with no case is left out of every score, and of the maximum."""
    groups = (group for group in problem.tests.root.groups() if group.name and not group.members)
    if idle := [group.name for group in groups if isinstance(group.scoring, Points) and group.scoring.maximum]:
        yield Finding("warning", "no case earns the points of these groups", idle)


def _role(problem: Problem) -> str:
    if isinstance(problem.protocol, Dialogue):
        return "interactor"
    if isinstance(problem.protocol, Managed):
        return "manager"
    return "checker" if problem.protocol.checkers else "comparison"


def _describe(trial: Trial, with_traceback: bool = False) -> str:
    expectation = trial.submission.expectation
    if trial.unexpected and not trial.judge_error and expectation and expectation.requirements:
        return f"{trial.submission.name}: {trial.unexpected}"  # its first failure may be one that is meant
    failure = trial.jury_failure or trial.first_failure
    headline = (failure[1].message if failure else trial.message).partition("\n")[0]
    where = f" on {failure[0].name}" if failure else ""
    text = f"{trial.submission.name}: {trial.unexpected or 'judge error'}{where}" + f": {headline}" * bool(headline)
    evidence = trial.jury_failure[1].evidence if trial.jury_failure else None
    return f"{text}\n{evidence.jury_stderr}".strip() if evidence and with_traceback else text


def _accepted(problem: Problem, trials: Sequence[Trial]) -> Finding:
    if not trials:
        return Finding("failed", "no accepted solution was judged")
    faults = [_describe(trial) for trial in trials if not trial.passed]
    if faults and problem.tools.reference_by_default:
        faults += problem.notes
    return finding(f"the accepted solutions agree ({len(trials)} judged)", "the accepted solutions disagree", faults)


def _wrong(standings: Standings, trials: Sequence[Trial]) -> Iterator[Finding]:
    broken = [trial for trial in standings.trials if trial.judge_error]
    if errors := [_describe(trial, with_traceback=trial is broken[0]) for trial in broken]:
        yield Finding("judge error", "the jury failed", errors)
    if trials:
        faults = [_describe(trial) for trial in trials if trial.unexpected]
        yield finding(
            f"every wrong contestant is caught ({len(trials)} judged)",
            "some contestants are not caught as expected",
            faults,
        )
    else:
        yield Finding("warning", "there is no wrong contestant to test the cases with")
    if lone := [f"{t.submission.name}: {catchers(t)[0]}" for t in trials if len(catchers(t)) == 1]:
        yield Finding("warning", "only one case catches each of these", lone)
    if standings.skipped:
        yield Finding("warning", "some contestants were skipped", [f"{name}: {why}" for name, why in standings.skipped])

"""Audits a problem: its inputs, generators, jury programs and contestants."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from harness.authoring.probes import probe_jury
from harness.errors import JudgeError, UsageError
from harness.judging import inputs
from harness.judging.case import CaseFiles
from harness.judging.session import Session
from harness.judging.tally import StopRule
from harness.judging.timelimit import with_time_limit
from harness.judging.tools import InvalidInput, Toolbox, gather_tools, run_tool, validate
from harness.judging.trials import judge
from harness.model.problem import InPackage, Problem
from harness.model.programs import BuildFailure, Program
from harness.model.protocol import Dialogue
from harness.model.results import Standings, Trial
from harness.model.tests import Case, Generated
from harness.model.verdict import Verdict
from harness.process.watch.spawn import Spawn
from harness.process.watch.worker import Worker
from harness.store.digests import digest, file_digest
from harness.text import number, plural
from harness.workers.executor import Job

TIMEOUTS_AWAITED = 3
_MARGIN = 2


class Finding(NamedTuple):
    level: Literal["ok", "warning", "failed", "judge error"]
    text: str
    details: Sequence[str] = ()


class Audit(NamedTuple):
    problem: Problem
    findings: tuple[Finding, ...]
    catches: tuple[tuple[str, tuple[str, ...]], ...] = ()  # a wrong contestant, and the cases that catch it


def _finding(good: str, bad: str, faults: Sequence[str]) -> Finding:
    return Finding("failed", bad, faults) if faults else Finding("ok", good)


def catchers(trial: Trial) -> tuple[str, ...]:
    return tuple(case.name for case, result in trial.cases if result.verdict not in (Verdict.AC, Verdict.JE))


def audit(session: Session, problem: Problem) -> Audit:
    cases = list(problem.tests.cases.values())
    if not cases:
        raise UsageError(f"nothing to verify: {problem.name} has no cases")
    session.progress.stage(f"{problem.name}: auditing {plural(len(cases), 'case')}")
    findings = list(_validity(session, problem, cases))
    if not isinstance(problem.origin, InPackage) and any(
        finding.level in ("failed", "judge error") for finding in findings
    ):
        return Audit(problem, tuple(findings))
    ready = inputs.prepare(session, problem, cases)
    findings += [_distinctness(problem, ready), *_repeatability(session, problem, cases, ready)]
    problem = with_time_limit(session, problem)
    standings = judge(session, problem, problem.tests, problem.submissions, StopRule(timeouts=TIMEOUTS_AWAITED))
    if session.interrupted:
        raise KeyboardInterrupt
    right = [trial for trial in standings.trials if trial.submission.name.startswith("accepted/")]
    wrong = [trial for trial in standings.trials if trial not in right]
    built = [p for p in session.build(t.submission.source for t in right if t.passed) if isinstance(p, Program)]
    role = (
        "interactor"
        if isinstance(problem.protocol, Dialogue)
        else "checker"
        if problem.protocol.checkers
        else "comparison"
    )
    tried, faults = probe_jury(session, problem, ready, built[0] if built else None)
    findings += [
        *_accepted(problem, right),
        _finding(
            f"the {role} rejects {tried} empty, cut and junk outputs", f"the {role} mishandles wrong output", faults
        ),
        *_wrong(standings, wrong),
    ]
    return Audit(problem, tuple(findings), tuple((t.submission.name, catchers(t)) for t in wrong if t.cases))


class _Caught(NamedTuple):
    """Runs a job for its error, so that an audit can list them all."""

    job: Job[object]

    def run(self, worker: Worker) -> tuple[bool, str] | None:
        try:
            self.job.run(worker)
        except (UsageError, JudgeError) as error:
            return isinstance(error, JudgeError), str(error)
        return None


class _ValidationJob(NamedTuple):
    case: Case
    tools: Toolbox
    path: str

    def run(self, worker: Worker) -> None:
        try:
            validate(worker, self.case, self.tools, self.path)
        except InvalidInput as error:
            raise UsageError(f"case '{self.case.name}': {error}") from None


def _validity(session: Session, problem: Problem, cases: Sequence[Case]) -> Iterator[Finding]:
    jobs: list[Job[object]]
    if isinstance(problem.origin, InPackage):
        readable = [v for v in problem.tools.validators if not v.source.path.endswith((".ctd", ".viva"))]
        built = session.try_jury_programs([validator.source for validator in readable])
        usable = [
            v for v, b in zip(readable, built, strict=True) if not (isinstance(b, BuildFailure) and b.unavailable)
        ]
        if left_out := [os.path.basename(v.source.path) for v in problem.tools.validators if v not in usable]:
            yield Finding("warning", f"input validators that cannot run here are skipped: {', '.join(left_out)}")
        tools = gather_tools(session, problem._replace(tools=problem.tools._replace(validators=tuple(usable))), [])
        ready = inputs.prepare(session, problem, cases)
        jobs = [_ValidationJob(case, tools, ready[case.name].input) for case in cases]
    else:
        tools = gather_tools(session, problem, cases)
        every = (inputs.cached_job(session, tools, case) for case in cases)
        jobs = [job for job in every if not session.store.find(job.key)]
    errors = [error for error in session.executor.map(map(_Caught, jobs)) if error]
    if broken := [message for is_jurys, message in errors if is_jurys]:
        yield Finding("judge error", "some cases cannot be prepared", broken)
    if invalid := [message for is_jurys, message in errors if not is_jurys]:
        yield Finding("failed", "some inputs are not valid", invalid)
    if not errors:
        yield (
            Finding("ok", f"all {len(cases)} inputs are valid")
            if tools.validators
            else Finding("warning", "there is no validator")
        )


def _distinctness(problem: Problem, ready: Mapping[str, CaseFiles]) -> Finding:
    first: dict[object, str] = {}
    faults = []
    digests = {name: file_digest(paths.input) for name, paths in ready.items()}
    for ref in problem.tests.refs():
        case = problem.tests.cases[ref.case]
        # Packages share cases between groups on purpose.
        scope = ref.group if isinstance(problem.origin, InPackage) else ""
        key = (digests[ref.case], case.solution_args, case.files, scope)
        if first.setdefault(key, ref.name) != ref.name:
            faults.append(f"{ref.name} is the same as {first[key]}")
    return _finding("the inputs are distinct", "some inputs are not distinct", faults)


class _RegenerateJob(NamedTuple):
    spawn: Spawn

    def run(self, worker: Worker) -> str:
        return digest(run_tool(worker, "generator", self.spawn).chunks())


def _repeatability(
    session: Session, problem: Problem, cases: Sequence[Case], ready: Mapping[str, CaseFiles]
) -> Iterator[Finding]:
    seeded = (inputs.with_seed(case, session.options.seed) for case in cases)
    calls = {case.name: case.input for case in seeded if isinstance(case.input, Generated)}
    if not calls:
        return
    tools = gather_tools(session, problem, cases)
    # A cold start with other string hashes shows up a generator that depends on the order of a set.
    env = (("PYTHONHASHSEED", "1"),)
    spawns = (
        tools.spawn(tools.generators[call.generator]._replace(script=()), call.args)._replace(env=env)
        for call in calls.values()
    )
    again = dict(zip(calls, session.executor.map(map(_RegenerateJob, spawns)), strict=True))
    faults = [f"{name}: {call}" for name, call in calls.items() if again[name] != file_digest(ready[name].input)]
    yield _finding(
        f"{plural(len(calls), 'generator call')} repeat byte for byte", "some generator calls do not repeat", faults
    )


def _describe(trial: Trial) -> str:
    failure = trial.jury_failure or trial.first_failure
    headline = (failure[1].message if failure else trial.message).partition("\n")[0]
    where = f" on {failure[0].name}" if failure else ""
    return f"{trial.submission.name}: {trial.unexpected or 'judge error'}{where}" + (
        f": {headline}" if headline else ""
    )


def _accepted(problem: Problem, trials: Sequence[Trial]) -> Iterator[Finding]:
    if not trials:
        yield Finding("failed", "no accepted solution was judged")
        return
    faults = [_describe(trial) for trial in trials if not trial.passed]
    yield _finding(f"the accepted solutions agree ({len(trials)} judged)", "the accepted solutions disagree", faults)
    limit, slowest = problem.limits.time_s, max(trial.peak[0] for trial in trials)
    slow = [f"{t.submission.name} takes {t.peak[0]:.2f} s" for t in trials if t.peak[0] * _MARGIN > limit]
    good = f"the slowest takes {slowest:.2f} s, within half of the {number(limit)} s limit"
    yield _finding(good, f"too little margin: over half of the {number(limit)} s limit", slow)


def _wrong(standings: Standings, trials: Sequence[Trial]) -> Iterator[Finding]:
    if errors := [_describe(trial) for trial in standings.trials if trial.judge_error]:
        yield Finding("judge error", "the jury failed", errors)
    if trials:
        faults = [_describe(trial) for trial in trials if trial.unexpected]
        yield _finding(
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

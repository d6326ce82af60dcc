"""Judges solutions on many cases in parallel."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Generic, TypeVar

from harness import files
from harness.judging.cases import prepare, to_be_made
from harness.judging.evaluate import CaseFiles, RunJob, is_brief_success, without_data
from harness.judging.jury import BuiltJury
from harness.judging.jury_build import assemble
from harness.judging.score import Scorer
from harness.judging.screening import screened
from harness.judging.session import Session
from harness.judging.tally import CaseOrder, ResultCollector, StopRule
from harness.judging.tools import tool_sources
from harness.model.limits import Limits
from harness.model.problem import Problem, Requirement, Submission
from harness.model.programs import BuildFailure, Program
from harness.model.results import CaseResult, ProblemResults, SubmissionResult
from harness.model.test_set import Case, TestSet
from harness.model.verdict import Verdict
from harness.text import plural
from harness.workers.executor import Executor, Shared

# Deals the cases of many solutions out to the workers: one at a time, or in runs while they pass briefly.

Tag = TypeVar("Tag")
_LONGEST_RUN = 24  # its pipes count against the user's limits
_LONGEST_RUN_S = 0.15  # results are heard of only at its end
_RUN_GROWTH = 4  # from one run that went well to the next
_SHARE_OF_THE_REST, _SHORTEST_LAST_RUN_S = 3, 0.012


class ScheduledSubmission(Generic[Tag]):
    """One solution on one problem, and how far it has come."""

    def __init__(
        self,
        tag: Tag,
        tally: ResultCollector,
        sides: tuple[BuiltJury, Program],
        cases: Mapping[str, Case],
        ready: Mapping[str, CaseFiles],
    ) -> None:
        self.tag, self.tally = tag, tally
        self._sides, self._cases, self._ready = Shared(sides), cases, ready
        self._unsent = (name for _, name in tally.cases_to_run())
        self._handed_back: deque[str] = deque()
        self._run_length, self._usual_s = 1, 0.0

    def next_run(self) -> list[str]:
        """The last runs are shorter, so that the workers end together."""
        tapered = max(
            1,
            self._cases_in(_SHORTEST_LAST_RUN_S),
            self.tally.unsent // _SHARE_OF_THE_REST,
        )
        length = min(self._run_length, tapered)
        names = [
            self._handed_back.popleft()
            for _ in range(min(length, len(self._handed_back)))
        ]
        return names + list(islice(self._unsent, length - len(names)))

    def job(self, names: Sequence[str]) -> RunJob:
        cases = tuple(
            [(without_data(self._cases[name]), self._ready[name]) for name in names]
        )
        return RunJob(self._sides, cases, self._usual_s)

    def take(self, names: Sequence[str], results: Sequence[CaseResult]) -> bool:
        """Returns whether cases have come back that are still to be run."""
        for name, result in zip(names, results, strict=False):
            self.tally.add(name, result)
        went_well = len(results) == len(names) and is_brief_success(results[-1])
        self._usual_s = results[-1].wall_s
        longest = max(2, self._cases_in(_LONGEST_RUN_S))
        self._run_length = (
            min(_RUN_GROWTH * self._run_length, longest) if went_well else 1
        )
        self._handed_back += names[len(results) :]
        self._handed_back = deque(
            name for name in self._handed_back if self.tally.keeps(name)
        )
        return bool(self._handed_back)

    def _cases_in(self, seconds: float) -> int:
        return round(seconds / max(self._usual_s, seconds / _LONGEST_RUN))


def deal(
    executor: Executor,
    entrants: Iterable[ScheduledSubmission[Tag]],
    on_sending: Callable[[ScheduledSubmission[Tag]], None],
) -> Iterator[ScheduledSubmission[Tag]]:
    """Yields an entrant whenever its tally has grown. Each is drawn only when those before it have nothing to send."""
    unstarted, waiting = iter(entrants), deque[ScheduledSubmission[Tag]]()

    def jobs() -> Iterator[tuple[tuple[ScheduledSubmission[Tag], list[str]], RunJob]]:
        while True:
            waiting.extend(() if waiting else islice(unstarted, 1))
            if not waiting:
                return
            if names := waiting[0].next_run():
                on_sending(entrant := waiting[0])
                yield (entrant, names), entrant.job(names)
            else:
                waiting.popleft()

    while True:
        for (entrant, names), results in executor.stream(jobs()):
            if entrant.take(names, results) and entrant not in waiting:
                waiting.appendleft(entrant)
            yield entrant
        if not waiting:
            return


def judge(
    session: Session,
    problem: Problem,
    tests: TestSet,
    submissions: Sequence[Submission],
    stop_rule: StopRule,
) -> ProblemResults:
    """On an interrupt, sets `session.interrupted` and returns the results so far."""
    count = len(tests.distinct_refs())
    session.progress.stage(
        f"{problem.name}: judging {plural(len(submissions), 'solution')} on {plural(count, 'case')}"
    )
    # The cases that are not selected come into it too, so that repeating one case does not change whom it trusts.
    answered = (
        case
        for case in problem.tests.cases.values()
        if case.answer and case.name not in tests.cases
    )
    problem = screened(session, problem, chain(tests.cases.values(), answered))
    if session.cluster:
        return session.cluster.judge(problem, tests, submissions, stop_rule)
    built = build_all(session, problem, tests, submissions)
    jury, ready = (
        assemble(session, problem),
        prepare(session, problem, list(tests.cases.values())),
    )
    schedule = CaseOrder(tests)
    tallies = [
        ResultCollector(each, stop_rule_for(each, stop_rule), schedule)
        for each in submissions
    ]
    runnable = [
        (tally, program)
        for tally, program in zip(tallies, built, strict=True)
        if isinstance(program, Program)
    ]

    def entrants() -> Iterator[ScheduledSubmission[str]]:
        for place, (tally, program) in enumerate(runnable, 1):
            for case, result in session.earlier_results.pop(
                (problem.name, tally.submission), {}
            ).items():
                if case in tests.cases and _stands_under(problem.limits, result):
                    tally.add(case, result)
            label = f"{problem.name} [{place}/{len(runnable)}] {tally.submission.name}"
            yield ScheduledSubmission(
                label,
                tally,
                (jury, session.programs.as_solution(program)),
                tests.cases,
                ready,
            )

    def show(entrant: ScheduledSubmission[str]) -> None:
        session.progress.status(f"{entrant.tag}  {entrant.tally.progress}")

    try:
        for _ in deal(session.executor, entrants(), show):
            pass
    except KeyboardInterrupt:
        session.interrupted = True
    failures = (
        program if isinstance(program, BuildFailure) else None for program in built
    )
    return standings_of(session, problem, tests, zip(tallies, failures, strict=True))


def build_all(
    session: Session,
    problem: Problem,
    tests: TestSet,
    submissions: Sequence[Submission],
) -> list[Program | BuildFailure]:
    """The submissions' programs. All else that judging them takes is built at the same time."""
    unmade = [case for case in tests.cases.values() if to_be_made(problem, case)]
    tools = tool_sources(problem, unmade) if unmade else []
    jury = [*(each.source for each in problem.task_type.programs), *tools]
    return session.programs.build((each.source for each in submissions), jury=jury)


def _stands_under(limits: Limits, result: CaseResult) -> bool:
    """Whether an earlier run, perhaps under another time limit, has the verdict that these limits would give it."""
    is_too_slow = result.cpu_s >= limits.time_s or result.wall_s >= limits.wall_s
    return is_too_slow == (result.verdict is Verdict.TLE)


def standings_of(
    session: Session,
    problem: Problem,
    tests: TestSet,
    outcomes: Iterable[tuple[ResultCollector, BuildFailure | None]],
) -> ProblemResults:
    scorer = Scorer(session, problem, tests)
    submission_results, skipped = [], []
    for tally, failure in outcomes:
        if failure and failure.unavailable:
            reason = failure.message.replace(
                files.shown(tally.submission.source.path), "it"
            )
            skipped.append((tally.submission.name, reason))
        elif failure:
            submission_results.append(
                scorer.conclude(
                    _unscored(tally.submission, Verdict.CE, failure.message)
                )
            )
        elif tally.results:
            submission_result = _unscored(tally.submission, Verdict.AC)._replace(
                cases=tally.counted(), finished=tally.finished
            )
            submission_results.append(scorer.conclude(submission_result))
    return ProblemResults(
        problem=problem._replace(tests=tests),
        submission_results=tuple(submission_results),
        skipped=tuple(skipped),
        whole=scorer.whole,
    )


def _unscored(
    submission: Submission, verdict: Verdict, message: str = ""
) -> SubmissionResult:
    return SubmissionResult(
        submission=submission, verdict=verdict, message=message, score=0, max_score=None
    )


def stop_rule_for(submission: Submission, stop_rule: StopRule) -> StopRule:
    """A rule about every case can only be checked by running every case, and a score by running every group."""
    if (expectation := submission.expectation) is None:
        return stop_rule
    rules = expectation.requirements
    on_cases = [
        rule
        for rule in rules
        if rule != Requirement(score=rule.score, group=rule.group)
    ]
    return stop_rule._replace(
        skip_lost_groups=stop_rule.skip_lost_groups and not on_cases,
        timeouts=None if any(rule.group for rule in on_cases) else stop_rule.timeouts,
        keeps_score=expectation.partial or any(rule.score for rule in rules),
    )

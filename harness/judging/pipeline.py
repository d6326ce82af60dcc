"""The one way from solutions to results, on this machine or on a cluster.

A `Pipeline` takes requests as they arrive, and gives results as they finish. It has no
rounds, so a slow build or run holds back only its own solution. `judge_submissions` is
the usual use of it: several solutions on one problem.
"""

from collections import deque
from collections.abc import Sequence
from contextlib import closing
from typing import TYPE_CHECKING

from harness import files
from harness.errors import JudgeError, UsageError, describe_os_error
from harness.judging.backend import Backend, Judging, JudgingRequest
from harness.judging.cases import prepare_cases
from harness.judging.collector import StopRule
from harness.judging.jury_builder import build_jury
from harness.judging.local_backend import LocalBackend
from harness.judging.problem_setup import screen_jury
from harness.judging.score import Scorer, is_whole
from harness.judging.session import Session
from harness.model.limits import Limits
from harness.model.problem import Problem, Submission
from harness.model.programs import BuildFailure
from harness.model.results import CaseResult, ProblemResults, SubmissionResult
from harness.model.test_set import TestSet
from harness.model.verdict import Verdict
from harness.text import plural

if TYPE_CHECKING:
    from harness.workers.side_tasks import SideTasks

Outcome = ProblemResults | UsageError | JudgeError


class Pipeline:
    """Judges the requests that are submitted to it. One thread drives it:

    while there are requests, or the pipeline is busy:
        submit requests, for as long as it has room
        for judging in pipeline.wait():
            use pipeline.outcome_of(judging)
    """

    def __init__(
        self,
        session: Session,
        long_lived: bool = False,
        side_tasks: "SideTasks | None" = None,
    ) -> None:
        """A `long_lived` one lets go of each build after use, so its memory is flat.

        With `side_tasks`, other judgings go on while a problem's jury is screened.
        """
        self.local = LocalBackend(session, long_lived, side_tasks)
        self._session = session
        self._backend: Backend = session.cluster or self.local
        self._unfinished: set[Judging] = set()
        self._finished: list[Judging] = []  # and not yet returned by `wait`

    @property
    def has_room(self) -> bool:
        """Whether another request would help to keep the workers busy."""
        return self._backend.has_room

    @property
    def busy(self) -> bool:
        """Whether `wait` still has a judging to return."""
        return bool(self._unfinished or self._finished)

    def build_ahead(
        self, problem: Problem, tests: TestSet, submissions: Sequence[Submission]
    ) -> dict[Submission, BuildFailure]:
        """Queues the builds of requests to come. Returns the failures known already."""
        return self._backend.build_ahead(problem, tests, submissions)

    def submit(self, request: JudgingRequest) -> Judging:
        """Takes on a request. The work on it is done during `wait`."""
        earlier_results = self._take_earlier_results(request)
        judging = Judging(request, earlier_results, self._on_finished)
        self._unfinished.add(judging)
        self._backend.start(judging)
        return judging

    def wait(
        self, readable: Sequence[int] = (), timeout: float | None = None
    ) -> list[Judging]:
        """Works until something happens, and returns the judgings that finished.

        There may be none: it also returns when a step of one has ended, when one of the
        descriptors in `readable` can be read, and after `timeout` seconds.
        """
        if not self._finished:
            self._backend.wait(readable, timeout)
        finished = self._finished
        self._finished = []
        return finished

    def cancel(self, judging: Judging) -> None:
        """Starts nothing more for an unfinished judging. `wait` never returns it."""
        if judging in self._unfinished:
            self._unfinished.remove(judging)
            self._backend.cancel(judging)

    def close(self) -> None:
        """Cancels all that is unfinished."""
        for judging in list(self._unfinished):
            self.cancel(judging)
        self.local.close()

    def outcome_of(self, judging: Judging) -> Outcome:
        """A judging's error, or else its result, scored."""
        return judging.error or _score(self._session, judging)

    def _on_finished(self, judging: Judging) -> None:
        self._unfinished.remove(judging)
        self._finished.append(judging)

    def _take_earlier_results(self, request: JudgingRequest) -> dict[str, CaseResult]:
        key = (request.problem.name, request.submission)
        earlier = self._session.earlier_results.pop(key, {})
        return {
            case: result
            for case, result in earlier.items()
            if case in request.tests.cases
            and _holds_under(request.problem.limits, result)
        }


def judge_submissions(
    session: Session,
    problem: Problem,
    tests: TestSet,
    submissions: Sequence[Submission],
    stop_rule: StopRule,
    *,
    errors_as_verdicts: bool = False,
    long_lived: bool = False,
) -> ProblemResults:
    """Judges solutions on one problem, and returns their results in the same order.

    On an interrupt, it sets `session.interrupted` and returns the results so far. An
    error is raised, unless `errors_as_verdicts` makes it the JE of the solutions that
    it spoilt. A UsageError of the problem itself is always raised. `long_lived` suits
    a great many solutions, each of which is then read and built only in its turn.
    """
    session.progress.stage(
        f"{problem.name}: judging {plural(len(submissions), 'solution')} "
        f"on {plural(len(tests.distinct_refs()), 'case')}"
    )
    if not submissions:
        return _results_of_nobody(session, problem, tests)
    requests = [
        JudgingRequest(
            problem,
            tests,
            submission,
            stop_rule,
            label=f"{problem.name} [{number}/{len(submissions)}] {submission.name}",
            batch_size=len(submissions),
        )
        for number, submission in enumerate(submissions, 1)
    ]
    batch = _RequestGroup(session, requests, errors_as_verdicts)
    with closing(Pipeline(session, long_lived)) as pipeline:
        try:
            if not long_lived:
                pipeline.build_ahead(problem, tests, submissions)
            batch.run(pipeline)
        except KeyboardInterrupt:
            session.interrupted = True
        except (JudgeError, OSError) as error:
            if not errors_as_verdicts:
                raise
            batch.fail_the_rest(error)
    return batch.results()


class _RequestGroup:
    """Several requests on one problem, whose results are wanted together."""

    def __init__(
        self, session: Session, requests: list[JudgingRequest], errors_as_verdicts: bool
    ) -> None:
        self._session = session
        self._requests = requests
        self._errors_as_verdicts = errors_as_verdicts
        # Both are by the index of the request.
        self._judgings: dict[Judging, int] = {}
        self._results: dict[int, ProblemResults] = {}

    def run(self, pipeline: Pipeline) -> None:
        unsent = deque(enumerate(self._requests))
        while unsent or pipeline.busy:
            while unsent and pipeline.has_room:
                index, request = unsent.popleft()
                self._judgings[pipeline.submit(request)] = index
            for judging in pipeline.wait():
                outcome = pipeline.outcome_of(judging)
                if isinstance(outcome, Exception):
                    if not self._becomes_verdict(judging):
                        raise outcome
                    outcome = _judge_error(judging.request, str(outcome))
                self._results[self._judgings[judging]] = outcome

    def _becomes_verdict(self, judging: Judging) -> bool:
        if judging.is_problem_at_fault and isinstance(judging.error, UsageError):
            return False
        return self._errors_as_verdicts

    def fail_the_rest(self, error: JudgeError | OSError) -> None:
        message = str(error)
        if isinstance(error, OSError):
            message = describe_os_error(error)
        for index, request in enumerate(self._requests):
            if index not in self._results:
                self._results[index] = _judge_error(request, message)

    def results(self) -> ProblemResults:
        """All in one, with what the unfinished judgings have so far."""
        for judging, index in self._judgings.items():
            if index not in self._results:
                self._results[index] = _score(self._session, judging)
        parts = [part for _, part in sorted(self._results.items())]
        if not parts:
            return _no_results(self._requests[0].problem, self._requests[0].tests)
        submission_results: list[SubmissionResult] = []
        skipped: list[tuple[str, str]] = []
        for part in parts:
            submission_results += part.submission_results
            skipped += part.skipped
        return parts[0]._replace(
            submission_results=tuple(submission_results), skipped=tuple(skipped)
        )


def _holds_under(limits: Limits, result: CaseResult) -> bool:
    """Whether a run under another time limit has the verdict that these limits give."""
    is_too_slow = result.cpu_s >= limits.time_s or result.wall_s >= limits.wall_s
    return is_too_slow == (result.verdict is Verdict.TLE)


def _score(session: Session, judging: Judging) -> ProblemResults:
    """The results of one solution: skipped, scored, or empty if no case has run."""
    submission = judging.request.submission
    tests = judging.request.tests
    failure = judging.build_failure
    collector = judging.collector
    results = _no_results(judging.problem, tests)
    if failure and failure.unavailable:
        reason = failure.message.replace(
            files.display_path(submission.source.path), "it"
        )
        return results._replace(skipped=((submission.name, reason),))

    if failure:
        unscored = _unscored(submission, Verdict.CE, failure.message)
    elif collector and collector.results:
        unscored = _unscored(submission, Verdict.AC)._replace(
            cases=collector.counted(), finished=collector.finished
        )
    else:
        return results
    scored = Scorer(session, judging.problem, tests).conclude(unscored)
    if judging.worker:
        scored = scored._replace(worker=_deciding_worker(scored) or judging.worker)
    return results._replace(submission_results=(scored,))


def _deciding_worker(result: SubmissionResult) -> str:
    """The worker of a cluster that ran the first failure, or else the first case."""
    if not result.cases:
        return ""
    _, case_result = result.first_failure or result.cases[0]
    return case_result.worker


def _unscored(
    submission: Submission, verdict: Verdict, message: str = ""
) -> SubmissionResult:
    return SubmissionResult(
        submission=submission, verdict=verdict, message=message, score=0, max_score=None
    )


def _judge_error(request: JudgingRequest, message: str) -> ProblemResults:
    result = _unscored(request.submission, Verdict.JE, message)._replace(score=None)
    results = _no_results(request.problem, request.tests)
    return results._replace(submission_results=(result,))


def _no_results(problem: Problem, tests: TestSet) -> ProblemResults:
    return ProblemResults(
        problem=problem._replace(tests=tests),
        submission_results=(),
        ran_all_cases=is_whole(problem, tests),
    )


def _results_of_nobody(
    session: Session, problem: Problem, tests: TestSet
) -> ProblemResults:
    """A broken jury or case is reported even if there is no solution to judge."""
    problem = screen_jury(session, problem, tests)
    build_jury(session, problem)
    prepare_cases(session, problem, list(tests.cases.values()))
    return _no_results(problem, tests)

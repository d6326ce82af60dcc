"""Looks for a generated input on which a solution fails, and shrinks it."""

from collections.abc import Iterator
from time import monotonic

from harness.errors import JudgeError, UsageError
from harness.judging.case_result import lacks_dialogue
from harness.judging.jury_builder import build_jury
from harness.judging.screening import screen_jury_programs
from harness.judging.session import Session
from harness.model.problem import FolderOrigin, Problem, WorkspaceOrigin
from harness.model.programs import Program
from harness.model.task_types import BatchTask, InteractiveTask
from harness.model.test_set import Case, GeneratedData
from harness.model.verdict import Verdict
from harness.records import NamedTuple
from harness.search.attempts import Attempt, SolutionTest, SolutionTester
from harness.search.choices import SteeredCall, plain_call
from harness.search.deadline import Deadline
from harness.search.generator_calls import draw_calls, templates_of
from harness.search.group_settings import settings_of
from harness.search.maker import InputMaker, build_input_tools, inline
from harness.search.shrinker import Shrinker, SourcedInput
from harness.search.steering import steered_series
from harness.text import plural

REPEATS = 6  # runs, to tell whether a failure is flaky
_MAX_IDENTICAL_INPUTS = 200  # after which a generator is taken to ignore its seed


class StressResult(NamedTuple):
    """What a stress test found."""

    passed: int  # calls, before the failure if there is one
    distinct: int  # of the inputs that it passed
    failure: Attempt | None
    unchecked: int = 0  # of the inputs that it passed, those on which it only ran
    first_unchecked: Attempt | None = None


def require_generator_and_reference(problem: Problem, climbing: bool) -> None:
    """Raises UsageError unless the problem can make inputs and tell a wrong output.

    The climb of `--worst` can edit the cases in place of calling generators, and
    needs no way to tell a wrong output.
    """
    can_edit_cases = problem.tools.validators and problem.tests.cases
    if climbing and (problem.tools.generators or can_edit_cases):
        return
    if not problem.tools.generators:
        raise UsageError(_no_generator_message(problem))
    if not (problem.task_type.programs or problem.reference):
        raise UsageError(_no_reference_message(problem))


def _no_generator_message(problem: Problem) -> str:
    if isinstance(problem.origin, FolderOrigin):
        message = "name a generator with --gen, to make the inputs"
        if not isinstance(problem.task_type, BatchTask):
            message += (
                "; 'judge test --runs N' repeats an interactor that draws its own"
            )
        return message
    message = f"{problem.name} has no generators to hunt with"
    if isinstance(problem.origin, WorkspaceOrigin):
        message += "; they are a workspace's testdata/NAME/generators/"
    return message


def _no_reference_message(problem: Problem) -> str:
    if isinstance(problem.origin, FolderOrigin):
        return (
            "name what tells a wrong output: --brute, --checker, --interactor or --tool"
        )
    message = f"{problem.name} has no reference solution to give the answers"
    if isinstance(problem.origin, WorkspaceOrigin):
        message += "; name a 'reference:' in config.yaml"
    return message


def screen_on_generated_inputs(session: Session, problem: Problem) -> Problem:
    """Screens the problem's jury on generated inputs, since it may have no samples."""
    calls = draw_calls(templates_of(problem), seed=0)
    cases = (Case(str(call), call, answer_optional=True) for call in calls)
    return screen_jury_programs(session, problem, cases)


def build_tester(
    session: Session, problem: Problem, solution: Program, group: str | None
) -> SolutionTester:
    """Builds all that it takes to judge a solution on new inputs.

    The inputs must meet the constraints of the group, or with None, of any group.
    """
    settings = settings_of(problem, group)
    if isinstance(problem.origin, FolderOrigin):
        # What is found becomes a sample, so it is judged as one.
        settings = tuple(
            setting._replace(case=setting.case._replace(keeps_blanks=True))
            for setting in settings
        )
    tools = build_input_tools(session, problem)._replace(needs_answer=False)
    cold_solution = session.programs.as_solution(solution)
    warm_solution = None
    if solution.python_files and isinstance(
        problem.task_type, BatchTask | InteractiveTask
    ):
        warm_solution = cold_solution._replace(python_files=solution.python_files)
    return SolutionTester(
        maker=InputMaker(session, tools, settings),
        test=SolutionTest(build_jury(session, problem), cold_solution),
        warm_solution=warm_solution,
    )


def find_failure(
    tester: SolutionTester,
    problem: Problem,
    seconds: float,
    seed: int,
    in_one_group: bool,
) -> StressResult:
    """Judges the solution on generated inputs, until it fails or time runs out.

    Raises JudgeError if the generators give nothing to test it on.
    """
    return _StressTest(tester, problem, seconds, seed, in_one_group).run()


class _StressTest:
    """One series of generator calls, and what the solution has passed of it."""

    def __init__(
        self,
        tester: SolutionTester,
        problem: Problem,
        seconds: float,
        seed: int,
        in_one_group: bool,
    ) -> None:
        self._tester = tester
        self._seconds = seconds
        self._seed = seed
        self._templates = templates_of(problem)
        # It is no fault of these generators if the validator refuses an input.
        self._excused_generators = {
            template.call.generator
            for template in self._templates
            if template.guessed or in_one_group
        }
        self._passed_calls = 0
        self._passed_digests: set[str] = set()
        self._unchecked_digests: set[str] = set()
        self._first_unchecked: Attempt | None = None
        self._last_excused: Attempt | None = None

    def run(self) -> StressResult:
        match = self._tester.find_first(self._calls(), self._is_failure)
        result = StressResult(
            passed=self._passed_calls,
            distinct=len(self._passed_digests),
            failure=None,
            unchecked=len(self._unchecked_digests),
            first_unchecked=self._first_unchecked,
        )
        if match is None:
            self._require_that_something_was_tested()
            return result
        if match.result.unusable:
            raise _unusable_call_error(match.result)
        return result._replace(passed=match.position, failure=match.result)

    def _calls(self) -> Iterator[GeneratedData | SteeredCall]:
        started = monotonic()
        generators = self._tester.maker.python_generators
        calls = steered_series(self._templates, generators, self._seed)
        for drawn, call in enumerate(calls):
            elapsed = monotonic() - started
            # It takes two inputs to see that the generator uses its seed.
            if drawn > 1 and elapsed > self._seconds:
                return
            all_identical = len(self._passed_digests) == 1
            if all_identical and self._passed_calls >= _MAX_IDENTICAL_INPUTS:
                return
            self._tester.session.progress.status(
                f"{elapsed:.0f}/{self._seconds:.0f} s, "
                f"{self._passed_calls} tried: {call}"
            )
            yield call

    def _is_failure(self, attempt: Attempt) -> bool:
        """Counts an attempt, and returns whether it ends the test."""
        call = plain_call(attempt.source)
        if attempt.unusable and call is None:
            return False  # a generator may count on its draws being typical
        if attempt.unusable and call and call.generator in self._excused_generators:
            self._last_excused = attempt
            return False
        if attempt.passed:
            self._passed_calls += 1
            self._passed_digests.add(attempt.digest)
        if attempt.result.unchecked:
            self._unchecked_digests.add(attempt.digest)
            self._first_unchecked = self._first_unchecked or attempt
        return not attempt.passed

    def _require_that_something_was_tested(self) -> None:
        if self._last_excused and not self._passed_calls:
            raise _unusable_call_error(self._last_excused)
        if len(self._passed_digests) < 2:
            first_call = next(draw_calls(self._templates, self._seed))
            raise JudgeError(
                "the generator gave only one distinct input in "
                f"{plural(self._passed_calls, 'call')}, so nothing was tested. "
                f"It must use its seed: it is called as '{first_call}'"
            )


def _unusable_call_error(attempt: Attempt) -> JudgeError:
    reason = attempt.result.message
    if attempt.generator_failed:  # then the reason names the call
        return JudgeError(reason)
    return JudgeError(
        f"the generator call '{attempt.source}' gave no usable input: {reason}"
    )


def count_repeats(tester: SolutionTester, failure: Attempt) -> int:
    """Judges a failing input `REPEATS` more times, and counts the same failures."""
    source = inline(failure.data)
    test = tester.test._replace(needs_dialogue=False)
    jobs = [tester.maker.job(source, test) for _ in range(REPEATS)]
    attempts = tester.session.executor.map(jobs)
    return sum(attempt.fails_like(failure) for attempt in attempts)


def _input_of(attempt: Attempt) -> SourcedInput:
    return SourcedInput(attempt.data, attempt.source)


class FailureShrinker:
    """Shrinks a failing input for as long as the solution gets the same verdict.

    `best` is always the smallest failure so far, so that an interrupt loses nothing.
    """

    def __init__(
        self,
        tester: SolutionTester,
        problem: Problem,
        failure: Attempt,
        *,
        seconds: float,
        seed: int,
    ) -> None:
        self._tester = tester
        self._problem = problem
        self._deadline = Deadline.after(seconds)
        self._seed = seed
        self.best = failure
        self.jury_fault: Attempt | None = None  # the first, on a valid input

    @property
    def by_calls_only(self) -> bool:
        """Whether it can neither edit the input nor simplify a generator's choices."""
        is_steered = isinstance(self.best.source, SteeredCall)
        return not (is_steered or self._problem.tools.validators)

    @property
    def out_of_time(self) -> bool:
        """Whether its time has run out."""
        return self._deadline.expired

    def run(self) -> None:
        """Shrinks until no smaller input fails, or time runs out."""
        test = self._tester.quick_test
        if self.best.result.verdict is Verdict.TLE:  # each would take twice as long
            test = self._tester.test
        shrinker = Shrinker(
            self._tester.maker,
            test._replace(needs_dialogue=False),
            is_interesting=self._fails_alike,
            input_of=_input_of,
            start=_input_of(self.best),
            deadline=self._deadline,
        )
        for attempt in self._steps(shrinker):
            self.best = attempt
        if lacks_dialogue(self.best.result):
            self._record_dialogue()

    def _record_dialogue(self) -> None:
        """Judges the smallest input again, since its dialogue will be shown."""
        job = self._tester.maker.job(self.best.source, self._tester.test)
        (attempt,) = self._tester.session.executor.map([job])
        if attempt.fails_like(self.best):
            self.best = self.best._replace(result=attempt.result)

    def _steps(self, shrinker: Shrinker[Attempt]) -> Iterator[Attempt]:
        if self.by_calls_only:
            yield from shrinker.by_calls(templates_of(self._problem), self._seed)
            return
        yield from shrinker.by_choices(self._problem)
        if self._problem.tools.validators:
            evidence = self.best.result.evidence
            explicit_input = evidence.explicit_input if evidence else ""
            yield from shrinker.by_edits(self._problem, explicit_input)

    def _fails_alike(self, attempt: Attempt) -> bool:
        if attempt.unusable:
            return False
        if attempt.fails_like(self.best):
            return True
        if attempt.result.verdict is Verdict.JE and not self.by_calls_only:
            self.jury_fault = self.jury_fault or attempt
        return False

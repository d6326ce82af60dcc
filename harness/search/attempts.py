"""Judges a solution on inputs that are in no test set."""

import math
import os
from collections import Counter
from collections.abc import Callable, Iterable

from harness import files
from harness.errors import JudgeError
from harness.judging.cases import GeneratorFault
from harness.judging.evaluate import CaseFiles, CaseJob
from harness.judging.jury import BuiltJury
from harness.judging.session import Session
from harness.judging.tools import InvalidInput, ValidatorCrash
from harness.model.programs import Program
from harness.model.results import CaseResult
from harness.model.verdict import Verdict
from harness.process.monitor.worker import Worker
from harness.records import NamedTuple
from harness.search.maker import (
    FirstMatch,
    InputMaker,
    InputSource,
    InputTooLong,
    MadeInput,
    UnmadeInput,
)
from harness.search.measures import Metric
from harness.store.digests import file_digest

_MAX_NOISY_RUNS = 3
_UNUSABLE_INPUT = (GeneratorFault, InvalidInput, ValidatorCrash, InputTooLong)
# The warm forks of a worker share one seed for string hashes, and may differ from a new
# interpreter in other small ways. So one input in so many gets a cold run only.
_COLD_RUN_INTERVAL = 8

# In a worker, by the key of a solution.
_inputs_judged: Counter[str] = Counter()
_unfit_for_warm_forks: set[str] = set()


class Attempt(NamedTuple):
    """How a solution did on one input."""

    source: InputSource
    result: CaseResult
    data: bytes = b""  # the input, if the solution failed or was measured
    unusable: bool = False  # the generator or the validator refused, so nothing ran
    generator_failed: bool = False  # it is unusable through a fault of the generator
    digest: str = ""  # of the input
    answer: bytes | None = None  # if the solution failed, and there is one
    share: float = 1  # of the case's points, if it was accepted
    reading: float = 0  # of the metric; infinite if the solution was not accepted

    @property
    def passed(self) -> bool:
        """Whether the solution earned all of the points."""
        return self.result.verdict is Verdict.AC and self.share >= 1

    @property
    def outcome(self) -> str:
        """The verdict, or the share of the points if that is partial."""
        if self.result.verdict is Verdict.AC and not self.passed:
            return f"{self.share * 100:.4g}% of the points"
        return str(self.result.verdict)

    def fails_like(self, failure: "Attempt") -> bool:
        """Whether this is a failure too, with the same verdict."""
        return not self.passed and self.result.verdict is failure.result.verdict


class SolutionTest(NamedTuple):
    """The `InputTest` that judges one solution, and measures it if it has a metric."""

    jury: BuiltJury
    solution: Program
    metric: Metric | None = None
    record: float = math.inf  # a noisy reading above this is taken again
    needs_dialogue: bool = True  # of a failure, even if that takes a second run
    # The solution as a warm fork. It may pass an input, but its failures prove nothing.
    warm_solution: Program | None = None

    def on_input(self, worker: Worker, made: MadeInput) -> Attempt:
        """Judges the solution on a valid input."""
        try:
            if self.warm_solution:
                attempt = self._judge_warm_first(worker, made, self.warm_solution)
            else:
                attempt = self._judge_despite_noise(worker, made)
        except JudgeError as error:
            attempt = Attempt(made.source, CaseResult(Verdict.JE, str(error)))
        return self._with_files(attempt, made.files)

    def on_error(self, unmade: UnmadeInput) -> Attempt:
        """Tells an unusable input from a valid one on which the jury failed."""
        attempt = Attempt(unmade.source, CaseResult(Verdict.JE, str(unmade.error)))
        if isinstance(unmade.error, _UNUSABLE_INPUT):
            generator_failed = isinstance(unmade.error, GeneratorFault)
            return attempt._replace(unusable=True, generator_failed=generator_failed)
        if isinstance(unmade.error, JudgeError):
            return self._with_files(attempt, unmade.files)
        raise unmade.error

    def _with_files(self, attempt: Attempt, case_files: CaseFiles) -> Attempt:
        """Adds what the caller needs of the files, which the next job replaces."""
        attempt = attempt._replace(digest=file_digest(case_files.input))
        if self.metric or not attempt.passed:
            attempt = attempt._replace(data=files.read(case_files.input))
        has_answer = case_files.has_answer and os.path.exists(case_files.answer)
        if has_answer and not attempt.passed:
            attempt = attempt._replace(answer=files.read(case_files.answer))
        return attempt

    def _judge_warm_first(
        self, worker: Worker, made: MadeInput, warm_solution: Program
    ) -> Attempt:
        """Judges a warm fork, and a new interpreter unless that has passed."""
        key = warm_solution.key
        is_cold_turn = _inputs_judged[key] % _COLD_RUN_INTERVAL == 0
        _inputs_judged[key] += 1
        if is_cold_turn or key in _unfit_for_warm_forks:
            return self._judge(worker, made)

        warm_test = self._replace(solution=warm_solution, needs_dialogue=False)
        warm = warm_test._judge(worker, made)
        if warm.passed:
            return warm
        cold = self._judge(worker, made)
        if cold.passed:
            # It needs more than a fork has. Or it fails by chance, and would then have
            # to do so twice in a row to be caught.
            _unfit_for_warm_forks.add(key)
        return cold

    def _judge_despite_noise(self, worker: Worker, made: MadeInput) -> Attempt:
        """Judges again while a noisy reading beats the record. Any failure stands.

        Noise only adds to time and memory, so the least reading is the truest.
        """
        attempt = self._judge(worker, made)
        if not (self.metric and self.metric.noisy):
            return attempt
        if attempt.result.verdict is not Verdict.AC:
            return attempt
        for _ in range(_MAX_NOISY_RUNS - 1):
            if attempt.reading <= self.record:
                break
            again = self._judge(worker, made)
            if again.result.verdict is not Verdict.AC:
                return again
            attempt = attempt._replace(
                reading=min(attempt.reading, again.reading),
                share=min(attempt.share, again.share),
            )
        return attempt

    def _judge(self, worker: Worker, made: MadeInput) -> Attempt:
        jury = self.jury
        if self.metric and self.metric.needs_output(made.files):
            jury = jury._replace(keep=worker.fresh_folder("measured"))
        job = CaseJob.of(jury, self.solution, made.setting.case, made.files)
        result = job.run(worker) if self.needs_dialogue else job.run_once(worker)
        if result.verdict is not Verdict.AC:
            return Attempt(made.source, result, reading=math.inf)
        scored = result._replace(max_points=made.setting.points)
        attempt = Attempt(made.source, result, share=scored.share)
        if self.metric:
            return attempt._replace(
                reading=self.metric.read(worker, scored, made.files)
            )
        return attempt


class SolutionTester(NamedTuple):
    """One solution and one problem, ready for input after input."""

    maker: InputMaker
    test: SolutionTest
    warm_solution: Program | None = None

    @property
    def session(self) -> Session:
        """The session whose workers run the solution."""
        return self.maker.session

    @property
    def quick_test(self) -> SolutionTest:
        """The test for a search that measures nothing, and claims no proof."""
        return self.test._replace(warm_solution=self.warm_solution)

    def find_first(
        self, sources: Iterable[InputSource], is_wanted: Callable[[Attempt], bool]
    ) -> FirstMatch[Attempt] | None:
        """Judges the solution on the inputs, up to the first wanted attempt."""
        return self.maker.find_first(sources, self.quick_test, is_wanted)

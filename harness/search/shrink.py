"""TEMPORARY: the old interface, until its user has switched."""

from harness.model.programs import Program
from harness.search.attempts import Attempt, SolutionTester
from harness.search.generator_calls import CallTemplate
from harness.search.stress import FailureShrinker


class Shrinker(FailureShrinker):
    """TEMPORARY."""

    def __init__(
        self,
        tester: SolutionTester,
        failure: Attempt,
        own: Program | None,
        seconds: float,
    ) -> None:
        super().__init__(tester, tester.problem, failure, seconds=seconds, seed=0)

    def run_by_calls(self, templates: list[CallTemplate], seed: int) -> None:
        self._seed = seed
        self.run()

"""Judges a solution on every outcome of a generator call, and every branch of a secret.

A generator and an interactor are both sequences of choices, so together they form a
tree. A run takes given alternatives at its first choices, and the first alternative at
all later ones. It reports those later choices, and each of their other alternatives is
the start of another run. So there is one run for each leaf.

That covers everything only if runs with the same start meet the same choices. This is
checked on every run, and some runs are made a second time at the end.
"""

import heapq
import time
from collections import Counter
from collections.abc import Iterator
from functools import partial
from random import Random

from harness.errors import JudgeError, UsageError
from harness.judging.cases import prepare_cases
from harness.model.problem import Problem
from harness.model.test_set import GeneratedData, StoredData
from harness.model.verdict import Verdict
from harness.records import NamedTuple
from harness.search.attempts import Attempt, SolutionTester
from harness.search.choices import Choice, PrefixedCall
from harness.search.deadline import Deadline
from harness.search.exhaustive_plan import ExhaustivePlan, every_call, with_seed
from harness.search.exhaustive_runs import (
    Branch,
    BranchPoint,
    BranchResult,
    BranchTest,
    CaseBranchJob,
    KnownInput,
    OtherBranchJob,
    with_pins,
)
from harness.search.group_settings import GroupSetting, points_of
from harness.search.maker import MadeInput, inline
from harness.workers.executor import Job, Shared

_RUNS_REPEATED = 24


class CaseRoot(NamedTuple):
    """One of the problem's cases, as the start of a search."""

    name: str
    made: MadeInput


class _Node(NamedTuple):
    """One run that is to be made. Nodes are ordered by their first three fields."""

    root_number: int
    prefix: tuple[int, ...]  # of the generator's choices
    branch: Branch
    root: GeneratedData | CaseRoot
    # What an earlier run met on the way here, and this one must meet too.
    choices: tuple[Choice, ...] = ()
    forks: tuple[BranchPoint, ...] = ()
    known_input: KnownInput | None = None  # if it has a branch

    @property
    def position(self) -> tuple[int, tuple[int, ...], Branch]:
        return self.root_number, self.prefix, self.branch

    @property
    def origin(self) -> str:
        if isinstance(self.root, CaseRoot):
            return f"case {self.root.name}"
        return f"'{self.root}'"


class Coverage:
    """What a solution has passed so far."""

    def __init__(self) -> None:
        self.inputs = 0
        self.invalid_inputs = 0  # outcomes that the validator refused
        self.runs = 0
        self.secrets = 0
        self.all_secrets = 0  # of the inputs so far, or 0 if that is unknown
        self.most_queries = 0
        self.has_chosen = False  # the interactor has choices that are no secrets
        self.by_name: Counter[str] = Counter()  # as the interactor counts it
        self.origin = ""  # the latest call or case


class CounterExample(NamedTuple):
    """A run that failed."""

    attempt: Attempt
    origin: str
    pins: tuple[str, ...]


class ExhaustiveSearch:
    """One search. After `run`, its fields say how it ended."""

    def __init__(
        self, tester: SolutionTester, problem: Problem, plan: ExhaustivePlan
    ) -> None:
        """Raises UsageError for a call whose outcomes cannot be listed."""
        for template in plan.templates:
            if template.generator not in tester.maker.python_generators:
                raise UsageError(
                    f"'{template}' cannot be searched exhaustively: "
                    "the judge can list the choices only of a generator in Python"
                )
        self._tester = tester
        self._executor = tester.session.executor
        self._test = Shared(tester.test)
        self._roots = enumerate(_roots_of(tester, problem, plan))
        self._has_calls = bool(plan.templates)
        self._pending: list[_Node] = []  # a heap
        self._running = 0
        self._seen_inputs: set[tuple[str, GroupSetting | None]] = set()
        self._failure_position: tuple[object, ...] | None = None
        self._first_invalid: Attempt | None = None
        self._to_repeat: list[tuple[_Node, BranchResult]] = []
        self._rng = Random(0)

        self.coverage = Coverage()
        self.failure: CounterExample | None = None
        self.varies_on = ""  # the call or case on which two like runs differed
        self.unchecked: Attempt | None = None  # a run of which nothing says it is right
        self.is_complete = False  # every run has been made, and has passed

    def run(self, seconds: float) -> None:
        """Searches until a run fails, all have passed, or time runs out.

        Of several failures it finds the first, however the workers happen to finish.
        """
        deadline = Deadline.after(seconds)
        first_second = None
        while True:
            while self._executor.has_room(self) and not deadline.expired:
                node = self._next_node()
                if node is None:
                    break
                self._running += 1
                self._executor.submit(
                    self._job(node), partial(self._on_done, node), self
                )
            if not self._running:
                break
            self._executor.wait()
            first_second = first_second or int(time.time())
            self._tester.session.progress.status(
                f"{seconds - deadline.left_s:.0f}/{seconds:.0f} s, "
                f"{self.coverage.runs:,} runs: {self.coverage.origin}"
            )

        if self.failure or self._next_node() or self.varies_on or self.unchecked:
            return
        if self._first_invalid and not self.coverage.inputs:
            reason = self._first_invalid.result.message
            raise JudgeError(f"no outcome of {self.coverage.origin} is valid: {reason}")
        if not self._has_calls and not self.coverage.secrets:
            raise UsageError(
                "there is nothing to search: the interactor makes no choice with "
                "jury.secret or jury.choose, and no generator call is named"
            )
        # A program that seeds itself with `time(0)` repeats itself for a second.
        time.sleep(min(1, max(0, (first_second or 0) + 1 - time.time())))
        self._repeat_some_runs()
        self.is_complete = not (self.failure or self.varies_on)

    def _next_node(self) -> _Node | None:
        """Takes the first run that is still to be made, if it is still wanted."""
        if self.varies_on or self.unchecked:
            return None
        if not self._pending:
            number, root = next(self._roots, (0, None))
            if root is None:
                return None
            self._pending.append(_Node(number, (), (), root))
        failure_position = self._failure_position
        if failure_position and self._pending[0].position > failure_position:
            return None

        node = heapq.heappop(self._pending)
        # A choice may have a billion alternatives, so each adds only the next.
        if node.branch:
            if node.branch[-1] + 1 < node.forks[-1].alternatives:
                self._push(node._replace(branch=_next_sibling(node.branch)))
        elif node.prefix and node.prefix[-1] + 1 < node.choices[-1].alternatives:
            self._push(node._replace(prefix=_next_sibling(node.prefix)))
        return node

    def _push(self, node: _Node) -> None:
        heapq.heappush(self._pending, node)

    def _job(self, node: _Node, seed: int = 1) -> Job[BranchResult]:
        test = BranchTest(self._test, node.branch)
        if node.known_input:
            return OtherBranchJob(node.known_input, test)
        if isinstance(node.root, CaseRoot):
            return CaseBranchJob(node.root.made, test)
        source = PrefixedCall(with_seed(node.root, seed), node.prefix)
        return self._tester.maker.job(source, test)

    def _on_done(
        self, node: _Node, result: BranchResult | UsageError | JudgeError
    ) -> None:
        self._running -= 1
        if not isinstance(result, BranchResult):
            raise result
        attempt = result.attempt
        self.coverage.origin = node.origin
        if attempt.unusable and not result.is_invalid:
            raise JudgeError(attempt.result.message)
        if not attempt.passed and not result.is_invalid:
            self._note_failure(node, result)
            return

        if isinstance(attempt.source, PrefixedCall) and not node.branch:
            self._add_other_outcomes(node, attempt.source)
        if result.is_invalid:
            self.coverage.invalid_inputs += 1
            self._first_invalid = self._first_invalid or attempt
        elif attempt.result.unchecked:
            self.unchecked = attempt
        elif result.log.forks[: len(node.forks)] != node.forks:
            self.varies_on = node.origin
        elif node.branch or self._is_new_input(node, attempt):
            self._add_other_branches(node, result)
            self._count(node, result)

    def _note_failure(self, node: _Node, result: BranchResult) -> None:
        if self._failure_position is None or node.position < self._failure_position:
            self._failure_position = node.position
            self.failure = CounterExample(result.attempt, node.origin, result.log.pins)

    def _is_new_input(self, node: _Node, attempt: Attempt) -> bool:
        """Different choices may give the same input. A case has its own settings."""
        setting = None
        if isinstance(node.root, CaseRoot):
            setting = node.root.made.setting
        is_new = (attempt.digest, setting) not in self._seen_inputs
        self._seen_inputs.add((attempt.digest, setting))
        return is_new

    def _add_other_outcomes(self, node: _Node, call: PrefixedCall) -> None:
        if call.hidden_source:
            raise _cannot_list(node, f"it uses {call.hidden_source}")
        met = [choice.alternatives for choice in call.choices[: len(node.choices)]]
        if met != [choice.alternatives for choice in node.choices]:
            raise _cannot_list(node, "the same draws led it to different choices")
        taken = tuple(choice.taken for choice in call.choices)
        for depth in range(len(node.prefix), len(taken)):
            if call.choices[depth].alternatives > 1:
                prefix = (*taken[:depth], 1)
                choices = call.choices[: depth + 1]
                self._push(node._replace(prefix=prefix, choices=choices))

    def _add_other_branches(self, node: _Node, result: BranchResult) -> None:
        if result.log.is_sampled:
            raise _cannot_list(node, "its secret has too many candidates to be listed")
        forks = result.log.forks
        taken = node.branch + (0,) * (len(forks) - len(node.branch))
        node = node._replace(known_input=node.known_input or result.known_input)
        for depth in range(len(node.branch), len(forks)):
            branch = (*taken[:depth], 1)
            self._push(node._replace(branch=branch, forks=forks[: depth + 1]))

    def _count(self, node: _Node, result: BranchResult) -> None:
        coverage = self.coverage
        log = result.log
        coverage.runs += 1
        coverage.secrets += log.secrets
        coverage.most_queries = max(coverage.most_queries, log.queries)
        coverage.has_chosen = coverage.has_chosen or log.has_chosen
        coverage.by_name.update(dict(result.covered))
        if not node.branch:
            coverage.inputs += 1
            coverage.all_secrets += log.all_secrets

        # The first run is always repeated, and the others all have the same chance.
        if len(self._to_repeat) < _RUNS_REPEATED:
            self._to_repeat.append((node, result))
            return
        place = self._rng.randrange(1, coverage.runs)
        if place < _RUNS_REPEATED:
            self._to_repeat[place] = (node, result)

    def _repeat_some_runs(self) -> None:
        """A generator gets another seed, which must make no difference."""
        jobs = [self._job(node, seed=2) for node, _ in self._to_repeat]
        results = self._executor.map(jobs)
        for (node, first), second in zip(self._to_repeat, results, strict=True):
            if second.attempt.digest != first.attempt.digest:
                raise _cannot_list(node, "the same draws gave two different inputs")
            if not second.attempt.passed:
                self._note_failure(node, second)
            elif (second.output_digest, second.log) != (first.output_digest, first.log):
                self.varies_on = node.origin


def as_plain_input(tester: SolutionTester, failure: CounterExample) -> Attempt:
    """Returns a failure on an input that fails in the same way outside the search.

    That is the input as the interactor spells it out, or else the input with pins.
    If neither fails again, it is the run itself, with the pins added to its input.
    That is marked `unusable` if the validator refuses them.
    """
    attempt = failure.attempt
    if not failure.pins:
        return attempt
    pinned = with_pins(attempt.data, failure.pins)
    inputs = [pinned]
    evidence = attempt.result.evidence
    if (
        evidence
        and evidence.explicit_input
        and attempt.result.verdict is not Verdict.JE
    ):
        inputs.insert(0, evidence.explicit_input.encode())
    for data in inputs:
        (again,) = tester.session.executor.map(
            [tester.maker.job(inline(data), tester.test)]
        )
        if again.fails_like(attempt) and not again.unusable:
            return again
    return attempt._replace(source=inline(pinned), data=pinned, unusable=again.unusable)


def _roots_of(
    tester: SolutionTester, problem: Problem, plan: ExhaustivePlan
) -> Iterator[GeneratedData | CaseRoot]:
    cases = [problem.tests.cases[ref.case] for ref in plan.cases]
    case_files = prepare_cases(tester.session, problem, cases)
    groups = {group.name: group for group in problem.tests.root.groups()}
    for ref, case in zip(plan.cases, cases, strict=True):
        paths = case_files[case.name]
        setting = GroupSetting(case, points_of(groups[ref.group], ref), ref.group)
        yield CaseRoot(ref.name, MadeInput(StoredData(paths.input), setting, paths))
    for template in plan.templates:
        yield from every_call(template)


def _next_sibling(taken: tuple[int, ...]) -> tuple[int, ...]:
    return (*taken[:-1], taken[-1] + 1)


def _cannot_list(node: _Node, reason: str) -> UsageError:
    return UsageError(f"{node.origin} cannot be searched exhaustively: {reason}")

"""Proposes new inputs for a search: fresh calls, and mutations of old inputs."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from random import Random
from typing import Protocol

from harness import files
from harness.kit import PIN_PREFIX
from harness.model.problem import Problem
from harness.model.task_types import InteractiveTask
from harness.model.test_set import GeneratedData, InlineData
from harness.records import NamedTuple
from harness.search.choices import SteeredCall
from harness.search.corners import CornerPlanner
from harness.search.edits import edited
from harness.search.generator_calls import any_call, draw_calls, templates_of, varied
from harness.search.generator_source import PythonGenerator
from harness.search.maker import inline, tidied
from harness.search.rows import without_pins
from harness.search.steering import LARGE_SPANS, SMALL_SPANS, CallSteerer
from harness.store.digests import digest

_MAX_ADAPTIVE_DRAWS = 500

GeneratorCall = GeneratedData | SteeredCall


class Strategy(Enum):
    """A way to come up with a new input."""

    SMALL_STEERED_CALL = auto()  # of a Python generator
    LARGE_STEERED_CALL = auto()
    LEAST_CORNER = auto()  # of a Python generator, with a pattern for each choice
    MODERATE_CORNER = auto()
    SMALL_CALL = auto()  # of another, from a series whose sizes grow slowly
    ANY_CALL = auto()  # of another, of any size
    VARIED_CALL = auto()  # a call of the corpus, with other arguments or draws
    PINNED_SECRET = auto()  # an input of the corpus, with one of its secrets pinned
    EDITED_INPUT = auto()  # an input of the corpus, with edits to its text


class Proposal(NamedTuple):
    """A new input that is yet to be made, and the strategy that it comes from."""

    source: GeneratorCall | InlineData
    strategy: Strategy


class EditParents(NamedTuple):
    """An input to edit, and those that the edits may borrow from."""

    data: bytes
    donors: Sequence[bytes]


class EditStyle(NamedTuple):
    """How a search edits its inputs."""

    counts: Sequence[int]  # one of them is drawn, for the edits to make in a row
    tidy: bool  # whether the result must be as `tests.yaml` would hold it


class Corpus(Protocol):
    """The inputs that a search finds worth mutating."""

    def pick_call(self, rng: Random) -> GeneratorCall | None:
        """Picks a generator call to vary, if there is one."""

    def pick_text(self, rng: Random) -> EditParents | None:
        """Picks an input to edit, if there is one."""


class CandidateSource:
    """Proposes inputs that it has not proposed before, the same for the same seed.

    Without a validator it makes no edits, and keeps to the arguments that the
    problem shows, since nothing else could tell that an input is valid.
    """

    def __init__(
        self,
        problem: Problem,
        corpus: Corpus,
        *,
        seed: int,
        edit_style: EditStyle,
        case_calls: Iterable[GeneratedData],
        case_digests: Iterable[str] = (),
        python_generators: Mapping[str, PythonGenerator],
    ) -> None:
        self.templates = templates_of(problem)
        self._corpus = corpus
        self._rng = Random(seed)
        self._edit_style = edit_style
        self._has_validator = bool(problem.tools.validators)
        self._example_calls = [*problem.tools.stress, *case_calls]
        self._steerer = CallSteerer(self.templates, python_generators, self._rng)
        self.corners = CornerPlanner(
            self._steerer.templates, python_generators, self._rng
        )
        self._unsteered_templates = [
            template
            for template in self.templates
            if not self._steerer.can_steer(template.call)
        ]
        self._small_calls = draw_calls(self._unsteered_templates, seed)
        self.has_secret = _chooses_secret(problem)
        self._repeatable_calls = {
            template.call for template in self.templates if template.repeatable
        }
        self._proposed_calls: set[GeneratedData] = set()
        self._proposed_digests = set(case_digests)
        self._tries: Counter[Strategy] = Counter()
        self._gains: Counter[Strategy] = Counter()

    def fixed_mix(self, draws: Mapping[Strategy, int]) -> Iterator[Proposal]:
        """Draws so many times by each strategy, and yields what is new."""
        for strategy, times in draws.items():
            if self._allows(strategy):
                for _ in range(times):
                    yield from self._draw(strategy)

    def adaptive_mix(self, strategies: Iterable[Strategy]) -> Iterator[Proposal]:
        """Draws more often by the strategies that have paid, and yields what is new.

        It stops after a few hundred draws, so it is empty once nothing is new.
        """
        allowed = [strategy for strategy in strategies if self._allows(strategy)]
        if not allowed:
            return
        weights = [self._weight_of(strategy) for strategy in allowed]
        for _ in range(_MAX_ADAPTIVE_DRAWS):
            (strategy,) = self._rng.choices(allowed, weights)
            yield from self._draw(strategy)

    def note_result(self, strategy: Strategy, gained: bool) -> None:
        """Tells `adaptive_mix` whether a proposal has brought the search forward."""
        self._tries[strategy] += 1
        if gained:
            self._gains[strategy] += 1

    def pinned(self, data: bytes) -> InlineData | None:
        """An input with a secret pinned, often one at an end, if that is new."""
        # A position counts from either end, and wraps around.
        distance = self._rng.randrange(1 << self._rng.choice((0, 1, 2, 3, 6, 20, 20)))
        position = self._rng.choice((distance, -1 - distance))
        return self.pinned_at(data, position)

    def pinned_at(self, data: bytes, position: int) -> InlineData | None:
        """An input with the secret at this position pinned, if that is new."""
        data = f"{PIN_PREFIX} @{position}\n".encode() + without_pins(data)
        if not self._is_new_text(data):
            return None
        return inline(data)

    def _is_new_text(self, data: bytes) -> bool:
        data_digest = digest([data])
        is_new = data_digest not in self._proposed_digests
        self._proposed_digests.add(data_digest)
        return is_new

    def _weight_of(self, strategy: Strategy) -> float:
        """Its smoothed rate of success, plus a little so that none dies out."""
        return (self._gains[strategy] + 1) / (self._tries[strategy] + 10) + 0.02

    def _allows(self, strategy: Strategy) -> bool:
        match strategy:
            case Strategy.SMALL_CALL | Strategy.ANY_CALL:
                return bool(self._unsteered_templates)
            case Strategy.PINNED_SECRET:
                return self.has_secret
            case Strategy.VARIED_CALL:
                return True
            case Strategy.EDITED_INPUT:
                return self._has_validator
            case _:
                return bool(self._steerer.templates)

    def _draw(self, strategy: Strategy) -> Iterator[Proposal]:
        """Yields one proposal, or none if the draw gives nothing new."""
        source: GeneratorCall | InlineData | None
        match strategy:
            case Strategy.SMALL_STEERED_CALL:
                source = self._steerer.fresh(self._rng.choice(SMALL_SPANS))
            case Strategy.LARGE_STEERED_CALL:
                source = self._steerer.fresh(self._rng.choice(LARGE_SPANS))
            case Strategy.LEAST_CORNER | Strategy.MODERATE_CORNER:
                source = self.corners.fresh(strategy is Strategy.LEAST_CORNER)
            case Strategy.PINNED_SECRET:
                source = self._with_pinned_secret()
            case Strategy.SMALL_CALL:
                source = self._if_new(next(self._small_calls, None))
            case Strategy.ANY_CALL:
                template = self._rng.choice(self._unsteered_templates)
                source = self._if_new(any_call(template.call, self._rng))
            case Strategy.VARIED_CALL:
                source = self._varied_call()
            case Strategy.EDITED_INPUT:
                source = self._new_edited_input()
        if source is not None:
            yield Proposal(source, strategy)

    def _if_new(self, call: GeneratedData | None) -> GeneratedData | None:
        if call is None:
            return None
        if call in self._proposed_calls and call not in self._repeatable_calls:
            return None
        self._proposed_calls.add(call)
        return call

    def _varied_call(self) -> GeneratorCall | None:
        parent = self._corpus.pick_call(self._rng)
        if parent is None:
            return None
        if isinstance(parent, GeneratedData):
            if not self._steerer.can_steer(parent):
                return self._if_new(self._with_other_arguments(parent))
            parent = SteeredCall(parent, seed=None, departs=False)
        has_draws = bool(parent.sites) or not parent.departs
        if has_draws and self._rng.random() < 0.65:
            return self._steerer.with_other_draws(parent)
        call = self._with_other_arguments(parent.call)
        if parent.departs:
            return parent._replace(call=call)
        return SteeredCall(call, seed=None, departs=False)

    def _with_other_arguments(self, call: GeneratedData) -> GeneratedData:
        return varied(
            call, self._example_calls, self._rng, beyond_examples=self._has_validator
        )

    def _with_pinned_secret(self) -> InlineData | None:
        parents = self._corpus.pick_text(self._rng)
        if parents is None:
            return None
        return self.pinned(parents.data)

    def _new_edited_input(self) -> InlineData | None:
        parents = self._corpus.pick_text(self._rng)
        if parents is None:
            return None
        data = without_pins(parents.data)
        for _ in range(self._rng.choice(self._edit_style.counts)):
            data = edited(data, self._rng, parents.donors)
        if not self._is_new_text(data):
            return None
        if not self._edit_style.tidy:
            return inline(data)
        tidy_data = tidied(data)
        if tidy_data is None:
            return None
        return inline(tidy_data)


def _chooses_secret(problem: Problem) -> bool:
    """Whether the interactor seems to use the kit's `secret`, which a case can pin."""
    if not isinstance(problem.task_type, InteractiveTask):
        return False
    path = problem.task_type.programs[0].source.path
    return os.path.isfile(path) and b".secret(" in files.read(path)

"""Makes an input smaller for as long as it stays valid and a predicate holds."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from itertools import count, islice, takewhile
from typing import Generic, TypeVar

from harness import files
from harness.judging.tools import run_tool
from harness.model.problem import Problem
from harness.model.test_set import GeneratedData, InlineData
from harness.process.monitor.worker import Worker
from harness.process.spawn import Spawn
from harness.records import NamedTuple
from harness.search.choices import SteeredCall
from harness.search.deadline import Deadline
from harness.search.generator_calls import CallTemplate, draw_calls, templates_of
from harness.search.maker import (
    InputMaker,
    InputSource,
    InputTest,
    Result,
    inline,
    tidied,
)
from harness.search.reductions import reductions
from harness.search.rows import without_pins
from harness.search.simpler_choices import complexity, simpler_calls
from harness.store.digests import digest

_MAX_CALLS_WITHOUT_GAIN = 200

Candidate = TypeVar("Candidate")
Reducer = Callable[[bytes], Iterable[bytes]]  # from an input to smaller ones


class SourcedInput(NamedTuple):
    """An input, and where it has come from."""

    data: bytes
    source: InputSource | None


class Shrinker(Generic[Result]):
    """Looks for ever smaller inputs for whose test result `is_interesting` holds.

    It starts from `start`, and `input_of` gives the input of an interesting result.
    Each way to shrink is a generator, which yields the result for every input that
    it moves on to. So a caller that is interrupted still has the smallest so far.
    """

    def __init__(
        self,
        maker: InputMaker,
        test: InputTest[Result],
        *,
        is_interesting: Callable[[Result], bool],
        input_of: Callable[[Result], SourcedInput],
        start: SourcedInput,
        deadline: Deadline,
    ) -> None:
        self._maker = maker
        self._test = test
        self._is_interesting = is_interesting
        self._input_of = input_of
        self._smallest = start.data
        self._source = start.source
        self._deadline = deadline
        self._tried_digests = {digest([start.data])}

    def by_choices(self, problem: Problem) -> Iterator[Result]:
        """Shrinks by running a Python generator again on simpler choices.

        It leaves half of the time to edits where they are possible, and all of it
        where the problem has its own shrinker, which knows the format.
        """
        deadline = self._deadline
        if problem.tools.validators and problem.tools.shrinker:
            return
        if problem.tools.validators:
            deadline = deadline.share(0.5)
        templates = templates_of(problem)

        def candidates() -> Iterable[SteeredCall]:
            if not isinstance(self._source, SteeredCall):
                return ()
            calls = simpler_calls(self._source, templates)
            return takewhile(lambda _: not deadline.expired, calls)

        improved = True
        while improved:
            improved = yield from self._sweep(candidates, self._move_to_first_call)

    def by_edits(self, problem: Problem, explicit_input: str = "") -> Iterator[Result]:
        """Shrinks by editing the text, which only a validator makes safe.

        An interactor's `explicit_input` is tried first, and the problem's own
        shrinker goes before the general reductions.
        """
        own_reducer = self._reducer_of(problem)
        if explicit_input:
            yield from self._move_to_first([explicit_input.encode()])
        improved = True
        while improved:
            improved = False
            if own_reducer:
                improved = yield from self._sweep_text(own_reducer)
            if not improved:
                improved = yield from self._sweep_text(reductions)

    def by_calls(
        self, templates: Sequence[CallTemplate], seed: int
    ) -> Iterator[Result]:
        """Shrinks by drawing other generator calls, the small ones first.

        Without a validator, only the generator knows what an input may be.
        """
        for round_number in count(1):
            self._show_progress("trying smaller calls")
            match = self._maker.find_first(
                self._calls(templates, seed + round_number),
                self._test,
                self._is_interesting,
                shorter_than=len(self._smallest),
            )
            if match is None:
                return
            self._move_to(match.result)
            yield match.result

    def _calls(
        self, templates: Sequence[CallTemplate], seed: int
    ) -> Iterator[GeneratedData]:
        for call in islice(draw_calls(templates, seed), _MAX_CALLS_WITHOUT_GAIN):
            if self._deadline.expired:
                return
            yield call

    def _reducer_of(self, problem: Problem) -> Reducer | None:
        """Builds the problem's own shrinker, if it has one."""
        if not problem.tools.shrinker:
            return None
        session = self._maker.session
        spawn = self._maker.tools.spawn(
            session.programs.jury_program(problem.tools.shrinker)
        )

        def reduce(data: bytes) -> list[bytes]:
            (candidates,) = session.executor.map([_ShrinkerProgramJob(spawn, data)])
            return candidates

        return reduce

    def _sweep_text(self, reducer: Reducer) -> Generator[Result, None, bool]:
        return self._sweep(
            lambda: reducer(without_pins(self._smallest)), self._move_to_first
        )

    def _sweep(
        self,
        candidates_now: Callable[[], Iterable[Candidate]],
        move_to_first: Callable[
            [Iterable[Candidate]], Generator[Result, None, int | None]
        ],
    ) -> Generator[Result, None, bool]:
        """Goes once through the candidates, and returns whether any was taken.

        After a success it goes on from the same position, since the bolder
        candidates before that have just failed.
        """
        start = 0
        improved = False
        while not self._deadline.expired:
            candidates = islice(candidates_now(), start, None)
            position = yield from move_to_first(candidates)
            if position is None:
                break
            start += position
            improved = True
        return improved

    def _move_to_first(
        self, candidates: Iterable[bytes]
    ) -> Generator[Result, None, int | None]:
        """Moves on to the first interesting candidate, and returns its position."""

        def keyed() -> Iterator[_KeyedCandidate]:
            for position, candidate in enumerate(candidates):
                if self._deadline.expired:
                    return
                data = tidied(candidate)
                if data is not None:
                    self._show_progress("shrinking")
                    yield _KeyedCandidate(position, digest([data]), inline(data))

        return self._move_to_first_untried(keyed(), self._is_interesting)

    def _move_to_first_call(
        self, candidates: Iterable[SteeredCall]
    ) -> Generator[Result, None, int | None]:
        """Like `_move_to_first`, for a call whose input is also simpler."""
        self._show_progress("simplifying its choices")
        keyed = (
            _KeyedCandidate(position, _digest_of_choices(call), call)
            for position, call in enumerate(candidates)
        )
        return self._move_to_first_untried(
            keyed, self._is_interesting_and_simpler, len(self._smallest) + 1
        )

    def _move_to_first_untried(
        self,
        candidates: Iterable["_KeyedCandidate"],
        is_wanted: Callable[[Result], bool],
        shorter_than: int | None = None,
    ) -> Generator[Result, None, int | None]:
        sent: dict[str, int] = {}  # the position of each, by its digest

        def untried() -> Iterator[InlineData | SteeredCall]:
            for position, key, source in candidates:
                if key not in self._tried_digests and key not in sent:
                    sent[key] = position
                    yield source

        match = self._maker.find_first(untried(), self._test, is_wanted, shorter_than)
        if match is None:
            self._tried_digests.update(sent)
            return None
        # Later candidates only ran because a worker was free. They count as untried,
        # so that --jobs does not change the path taken.
        tried = list(sent)[: match.position + 1]
        self._tried_digests.update(tried)
        self._move_to(match.result)
        yield match.result
        return sent[tried[-1]]

    def _is_interesting_and_simpler(self, result: Result) -> bool:
        if not self._is_interesting(result):
            return False
        data, source = self._input_of(result)
        if len(data) < len(self._smallest):
            return True
        assert isinstance(source, SteeredCall) and isinstance(self._source, SteeredCall)
        return complexity(source) < complexity(self._source)

    def _move_to(self, result: Result) -> None:
        self._smallest, self._source = self._input_of(result)
        self._tried_digests.add(digest([self._smallest]))

    def _show_progress(self, activity: str) -> None:
        size = len(self._smallest)
        self._maker.session.progress.status(f"{activity}: {size} bytes so far")


class _KeyedCandidate(NamedTuple):
    position: int  # among all the candidates, tried before or not
    digest: str
    source: InlineData | SteeredCall


def _digest_of_choices(call: SteeredCall) -> str:
    choices = [(site.name, site.values) for site in call.sites]
    return digest([repr((call.call, choices)).encode()])


class _ShrinkerProgramJob(NamedTuple):
    """Runs a problem's own shrinker, which prints candidates with NULs between them."""

    spawn: Spawn
    data: bytes

    def run(self, worker: Worker) -> list[bytes]:
        path = f"{worker.folder}/to-shrink"
        files.write(path, self.data)
        printed = run_tool(worker, "shrinker", self.spawn, path).read()
        return [candidate for candidate in printed.split(b"\0") if candidate]

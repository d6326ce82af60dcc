"""Gives a case to each generator, and each named choice, that the test set never uses.

A mutant is a slip, and no slip turns a correct algorithm into a plausible wrong one.
Those are what generators are written against, so the few inputs that kill all the
mutants are too few.
"""

import re
from collections.abc import Iterator, Sequence

from harness.harden.coverage import cost_of_making, cost_of_trying
from harness.harden.mutants import MutantStatus
from harness.harden.state import CandidateInput, HardeningState
from harness.model.problem import Problem
from harness.model.test_set import GeneratedData
from harness.search.choices import SteeredCall
from harness.search.deadline import Deadline
from harness.search.generator_calls import CallTemplate

# In search of one program that an input kills.
_PROGRAMS_AT_ONCE = 6
_MAX_PROGRAMS_TRIED = 120

_NAMED_CHOICE = re.compile(r"-*[^\W\d]")  # a word or an option, and no number


class GeneratorCoverage:
    """Keeps the hardest input for each word of a call that no case has."""

    def __init__(
        self, state: HardeningState, templates: Sequence[CallTemplate]
    ) -> None:
        self._state = state
        self._unused_words = set(_offered_words(state.problem, templates))
        for case in state.cases:
            self._unused_words.difference_update(_words_of(case))
        self._hardest: dict[str, CandidateInput] = {}  # by word
        self._highest_cost: dict[str, float] = {}

    def observe(self, candidate: CandidateInput) -> None:
        """Takes in a new input that has been probed."""
        cost = cost_of_making(candidate)
        for word in self._unused_words_of(candidate):
            if cost > self._highest_cost.get(word, 0):
                self._hardest[word] = candidate
                self._highest_cost[word] = cost

    @property
    def candidates(self) -> list[CandidateInput]:
        """The inputs that it may turn into cases."""
        return list(dict.fromkeys(self._hardest.values()))

    def add_finds(self, deadline: Deadline) -> None:
        """Marks inputs to be kept, those that have the most unused words first.

        Each must kill a program that the test set passes, so a set with no hole
        gets none.
        """
        waiting = self.candidates
        while waiting and not deadline.expired:
            best = max(
                waiting, key=lambda other: len(set(self._unused_words_of(other)))
            )
            waiting.remove(best)
            self._state.session.progress.status(
                f"choosing cases: {len(waiting)} generator calls to go"
            )
            words = self._unused_words_of(best)
            if words and self._kills_any(best, deadline):
                best.unused_words = words
                self._unused_words.difference_update(words)

    def _unused_words_of(self, candidate: CandidateInput) -> tuple[str, ...]:
        return tuple(
            word for word in _words_of(candidate) if word in self._unused_words
        )

    def _kills_any(self, candidate: CandidateInput, deadline: Deadline) -> bool:
        """Tries the programs that the hunt has caught, easy and cheap ones first."""
        programs = [
            program
            for program in self._state.with_status(MutantStatus.CAUGHT)
            if not program.extra and candidate.may_reach(program)
        ]
        programs.sort(
            key=lambda program: program.tries * cost_of_trying(candidate, [program])
        )
        del programs[_MAX_PROGRAMS_TRIED:]
        for start in range(0, len(programs), _PROGRAMS_AT_ONCE):
            if candidate.kills or deadline.expired:
                break
            few = programs[start : start + _PROGRAMS_AT_ONCE]
            self._state.try_to_kill(candidate, few, deadline)
        return bool(candidate.kills)


def _offered_words(
    problem: Problem, templates: Sequence[CallTemplate]
) -> Iterator[str]:
    """The generators' names, and each choice that is a word, as in `kind=path|tree`."""
    cases = problem.tests.cases.values()
    has_generated_cases = any(isinstance(case.input, GeneratedData) for case in cases)
    for template in templates:
        # Where a package stores all its tests, nothing tells what generated them.
        if template.guessed and not has_generated_cases:
            continue
        yield template.call.generator
        for arg in template.call.args:
            if "|" not in arg:
                continue
            name, equals, choices = arg.rpartition("=")
            for choice in filter(_NAMED_CHOICE.match, choices.split("|")):
                yield name + equals + choice


def _words_of(candidate: CandidateInput) -> tuple[str, ...]:
    call = candidate.origin
    if isinstance(call, SteeredCall):
        call = call.call
    if call is None:
        return ()
    return call.generator, *call.args

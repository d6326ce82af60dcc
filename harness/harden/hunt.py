"""Looks for inputs that kill the survivors.

Each round makes some inputs and probes them, which is cheap. The most promising are then tried on the survivors, which
is not. No choice depends on a clock or on which worker ends first, so a seed gives the same inputs again.
"""

import math
import os
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from random import Random

from harness import files
from harness.harden.coverage import CoverageGuide, cost_of, guiding, making_cost
from harness.harden.mutants import Mutant, WrongProgram, capped
from harness.harden.originals import MutatedFile
from harness.harden.runs import Deadline
from harness.harden.selection import GeneratorCoverage
from harness.harden.state import CandidateInput, HardeningState
from harness.harden.supply import InputMaker, specimen_of
from harness.model.test_set import GeneratedData, seeded
from harness.search.edits import edited
from harness.search.generator_calls import any_call, draw_calls, templates_of, varied
from harness.store.digests import digest

# The inputs that wait to be tried on the mutants of one file, or on the named solutions.
#
# Each lane gets an equal share of the work, so mutants that are quick to run see more inputs than slow ones.

_MOST_WAITING = 48


class InputQueue:
    def __init__(
        self, bench: HardeningState, guide: CoverageGuide, subject: MutatedFile | None
    ) -> None:
        self._bench, self._guide, self._subject = bench, guide, subject
        self._tried = Counter(
            trait for case in bench.cases for trait in guide.traits(case)
        )
        self._credit = 0.0
        self.waiting: list[CandidateInput] = []

    @property
    def alive(self) -> list[WrongProgram]:
        alive = self._bench.alive
        return [
            each
            for each in alive
            if (each.subject if isinstance(each, Mutant) else None) is self._subject
        ]

    def advance(
        self, fresh: list[CandidateInput], credit: float, deadline: Deadline
    ) -> list[CandidateInput]:
        """Tries the most promising inputs until the credit is spent, and returns them."""
        alive, tried = self.alive, []
        self._credit += credit
        self.waiting += fresh
        self.waiting.sort(key=lambda each: self._promise(each, alive), reverse=True)
        while self.waiting and self._credit > 0 and not deadline.passed:
            best, alive = self.waiting.pop(0), self.alive
            if any(map(best.may_reach, alive)):
                self._bench.try_on(best, alive, deadline)
                self._credit -= cost_of(best, alive)
                self._tried.update(self._guide.traits(best))
                tried.append(best)
        del self.waiting[_MOST_WAITING:]
        self._credit = min(self._credit, 0)
        return tried

    def _promise(
        self, specimen: CandidateInput, alive: list[WrongProgram]
    ) -> tuple[bool, float]:
        """High if it has killed in another lane. Then if it does what few tried inputs have done, reaches survivors
        that few have reached, and is cheap."""
        rarity = sum(
            (1 + self._tried[trait]) ** -2 for trait in self._guide.traits(specimen)
        )
        reached = [each for each in alive if specimen.may_reach(each)]
        need = sum(1 / (1 + each.tries) for each in reached)
        return bool(specimen.kills), round(rarity, 9) * need / cost_of(
            specimen, reached
        ) ** 0.5


_DRAWN, _VARIED, _EDITED = 5, 3, 8  # in a round
_OF_ANY_SIZE = 2  # the draws grow slowly, and may never get to the largest
_TRYING_TO_MAKING = 2  # how the work is shared
_IDLE_ROUNDS = 20
_SMALL_ROUNDS = (
    4  # they kill most survivors, and a large input would have to be tried on them all
)
_FIRST_CAPS_ROUND = 32
_LARGEST_EDITED = 256 * 1024


class SurvivorSearch:
    def __init__(self, bench: HardeningState, supply: InputMaker, seed: int) -> None:
        self._bench, self._supply, self._rng = bench, supply, Random(seed)
        self._guide = CoverageGuide(bench)
        self._templates = templates = templates_of(bench.problem)
        self.breadth = GeneratorCoverage(bench, templates)
        self._draws = draw_calls(templates, seed) if templates else iter(())
        self._calls = [
            *bench.problem.tools.stress,
            *(case.call for case in bench.cases if case.call),
        ]
        self._seen = {case.digest for case in bench.cases}
        self._edits = set(self._seen)  # valid or not
        self._lanes = [
            InputQueue(bench, self._guide, subject)
            for subject in (None, *bench.subjects)
        ]
        self._caps: dict[object, int] = {}  # by gauge, the highest that has been made
        self.refusals: Counter[str] = Counter()
        self._rounds = self.made = 0

    def run(self, deadline: Deadline) -> bool:
        """Returns whether there may be more to find."""
        bench, idle = self._bench, 0
        while (
            not deadline.passed
            and idle < _IDLE_ROUNDS
            and (bench.survivors or self._guide.has_gauges)
        ):
            self._rounds += 1
            fresh = self._make(deadline)
            novel = [each for each in fresh if self._guide.meet(each)]
            idle = 0 if novel or (fresh and bench.survivors) else idle + 1
            self._try(fresh, deadline)
            if self._rounds >= _FIRST_CAPS_ROUND and self._rounds.bit_count() == 1:
                self.cap_records(deadline)
        return deadline.passed

    def _sources(self) -> Iterator[GeneratedData | bytes]:
        rng, guide = self._rng, self._guide
        yield from islice(self._draws, _DRAWN)
        for _ in range(
            _OF_ANY_SIZE if self._templates and self._rounds > _SMALL_ROUNDS else 0
        ):
            yield any_call(rng.choice(self._templates).call, rng)
        for _ in range(_VARIED):
            if (
                parent := guide.parent(rng, lambda each: each.call is not None)
            ) and parent.call:
                yield seeded(
                    varied(parent.call, self._calls, rng), rng.randrange(10**9)
                )
        for _ in range(_EDITED if self._supply.tools.validators else 0):
            parent, donor = (
                guide.parent(rng, lambda each: each.size <= _LARGEST_EDITED)
                for _ in range(2)
            )
            if parent and donor:
                data, lent = (
                    files.read(parent.given.ready.input),
                    files.read(donor.given.ready.input),
                )
                for _ in range(rng.choice([1, 1, 1, 2, 2, 4, 8])):
                    data = edited(data, rng, [lent])
                if (mark := digest([data])) not in self._edits:
                    self._edits.add(mark)
                    yield data

    def _make(self, deadline: Deadline) -> list[CandidateInput]:
        """The valid inputs that are new."""
        subjects = guiding(self._bench.subjects)
        jobs = (
            self._supply.job(source, subjects)
            for source in self._sources()
            if not deadline.passed
        )
        outcomes = self._bench.session.executor.stream(
            ((place, job), job) for place, job in enumerate(jobs)
        )
        fresh = []
        for (_, job), made in sorted(outcomes, key=lambda outcome: outcome[0][0]):
            if isinstance(made, str):
                self.refusals[made] += 1
            elif made.digest in self._seen:
                files.remove_folder(job.folder)
            else:
                self._seen.add(made.digest)
                fresh.append(specimen_of(job, made, subjects))
                self.breadth.meet(fresh[-1])
        self.made += len(fresh)
        return fresh

    def _try(self, fresh: list[CandidateInput], deadline: Deadline) -> None:
        """With nothing fresh there is time for all that wait."""
        bench = self._bench
        held = {*fresh, *(each for lane in self._lanes for each in lane.waiting)}
        lanes = [lane for lane in self._lanes if lane.alive]
        credit = _TRYING_TO_MAKING * sum(map(making_cost, fresh)) if fresh else math.inf
        for lane in lanes:
            bench.session.progress.status(
                f"hunting: {len(bench.survivors)} alive after {self.made} inputs, {deadline.left_s:.0f} s left"
            )
            for specimen in lane.advance(fresh, credit / len(lanes), deadline):
                self._guide.meet(specimen)  # it may have been probed further
                broke_jury = any(
                    each.jury_failed_on is specimen.given for each in bench.suspects
                )
                if specimen.kills or specimen.timeouts or broke_jury:
                    self._guide.keep(specimen)
        disputed = (specimen for specimen, _ in bench.disputes.values())
        for specimen in held.difference(
            disputed, self.breadth.candidates, *(lane.waiting for lane in self._lanes)
        ):
            if not self._guide.keeps(specimen):
                self._guide.forget(specimen)
                files.remove_folder(os.path.dirname(specimen.given.ready.input))

    def cap_records(self, deadline: Deadline) -> None:
        """Where an input takes a gauge past all that the cases do, a mutant is made that has room for one less."""
        bench = self._bench
        submission_results: dict[CandidateInput, list[Mutant]] = {}
        for (subject, gauge), cap, holder in self._guide.caps_past_the_cases():
            if cap > self._caps.get((subject, gauge), 0):
                self._caps[subject, gauge] = cap
                submission_results.setdefault(holder, []).append(
                    mutant := capped(subject, gauge, cap, extra=True)
                )
                mutant.reached = False
                bench.suspects.append(mutant)
        bench.forge.build(
            [mutant for mutants in submission_results.values() for mutant in mutants],
            deadline,
        )
        for holder, mutants in submission_results.items():
            if not deadline.passed:
                bench.try_on(holder, mutants, deadline)

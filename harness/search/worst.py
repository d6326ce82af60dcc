"""Climbs from a problem's cases toward the input on which a gauge reads highest."""

import math
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from random import Random
from statistics import median
from time import monotonic
from typing import NamedTuple

from harness import files
from harness.judging.cases import prepare, with_seed
from harness.model.problem import Problem
from harness.model.test_set import GeneratedData, StoredData
from harness.model.verdict import Verdict
from harness.search.edits import edited
from harness.search.generator_calls import any_call, templates_of, varied
from harness.search.group_settings import GroupSetting, is_in, points_of
from harness.search.inputs import Attempt, AttemptJob, InputTester, Source, inline
from harness.search.measures import Metric
from harness.store.digests import key_of

# A round's inputs are chosen before any of them runs, so that --jobs does not change the path taken.
_ROUND = 12
_PARENTS = 8
_LONGEST_EDITED = 4 * files.MB
_IDLE_DRAWS = 500
_FINALISTS, _FINAL_RUNS = 3, 5


class MeasuredInput(NamedTuple):
    """A measured input."""

    attempt: Attempt
    job: AttemptJob
    call: GeneratedData | None = None  # that makes it
    case: str = ""  # its name, if the problem has it already
    readings: tuple[float, ...] = ()  # of the last runs, if they are noisy


Move = Callable[[], Source]


class _Candidate(NamedTuple):
    job: AttemptJob
    move: Move | None = None
    call: GeneratedData | None = None
    case: str = ""


class WorstCaseSearch:
    """`worst` always holds the worst input so far, so that an interrupt loses nothing."""

    def __init__(
        self, tester: InputTester, problem: Problem, gauge: Metric, seed: int
    ) -> None:
        self._tester, self._problem, self._gauge = tester, problem, gauge
        self._rng = Random(seed)
        self._templates = templates_of(problem)
        self._calls = list(problem.tools.stress)
        self._parents: list[MeasuredInput] = []
        self._best_calls: dict[str, MeasuredInput] = {}  # by generator
        self._drawn: set[str] = set()
        self._seen: set[str] = set()
        self._tries: Counter[Move] = Counter()
        self._gains: Counter[Move] = Counter()
        self._started = monotonic()
        self.cases = self.cases_tried = self.tried = 0  # `tried` counts the new inputs
        self.worst: MeasuredInput | None = None
        self.worst_case: MeasuredInput | None = None
        self.fault: Attempt | None = None  # the jury's, which ends the climb
        self.refusal: Attempt | None = None

    @property
    def _ended(self) -> bool:
        """Nothing is worse than a failure."""
        return bool(
            self.fault or (self.worst and self.worst.attempt.reading == math.inf)
        )

    def run(self, seconds: float, group: str | None) -> None:
        cases = self._own_cases(group)
        self.cases, self._started = len(cases), monotonic()
        self._measure(cases, seconds / 2)
        while not self._ended and (candidates := list(islice(self._untried(), _ROUND))):
            self._measure(candidates, seconds)
            if monotonic() - self._started > seconds:
                break
        if self._gauge.noisy and self.worst and not self._ended:
            self._decide()

    def _own_cases(self, group: str | None) -> list[_Candidate]:
        """Largest first, since there may not be time for all."""
        session, tests = self._tester.session, self._problem.tests
        groups = {each.name: each for each in tests.root.groups()}
        refs = {
            ref.case: ref
            for ref in tests.refs()
            if group is None or is_in(ref.group, group)
        }
        cases = [tests.cases[name] for name in refs if tests.cases[name].run is None]
        ready = prepare(session, self._problem, cases) if cases else {}
        found = []
        for case in sorted(
            cases, key=lambda case: -os.path.getsize(ready[case.name].input)
        ):
            ref, (source, answer, answered, *_) = refs[case.name], ready[case.name]
            known = case._replace(
                answer=StoredData(answer) if answered else None,
                answer_optional=True,
                frame=("", ""),
            )
            setting = GroupSetting(known, points_of(groups[ref.group], ref))
            tester = self._tester._replace(
                settings=(setting,), tools=self._tester.tools._replace(validators=())
            )
            given = with_seed(case, session.options.seed).input
            call = given if isinstance(given, GeneratedData) else None
            found.append(
                _Candidate(job=tester.job(StoredData(source)), call=call, case=ref.name)
            )
        self._calls += [each.call for each in found if each.call]
        return found

    def _measure(self, candidates: list[_Candidate], seconds: float) -> None:
        """Takes the results in the order given."""
        arrived: dict[int, Attempt] = {}

        def timely() -> Iterator[tuple[int, AttemptJob]]:
            for index, candidate in enumerate(candidates):
                elapsed = monotonic() - self._started
                if self._ended or (index and elapsed > seconds):
                    return
                so_far = (
                    f", worst: {self._gauge.text(self.worst.attempt.reading)}"
                    if self.worst
                    else ""
                )
                self._tester.session.progress.status(
                    f"{elapsed:.0f} s, {len(self._seen)} inputs{so_far}"
                )
                record = self.worst.attempt.reading if self.worst else -math.inf
                yield index, candidate.job._replace(gauge=self._gauge, record=record)

        due = 0
        for index, attempt in self._tester.session.executor.stream(timely()):
            arrived[index] = attempt
            while due in arrived and not self._ended:
                job, move, call, case = candidates[due]
                gained = self._note(MeasuredInput(arrived.pop(due), job, call, case))
                if move:
                    self._tries[move] += 1
                    self._gains[move] += gained
                due += 1

    def _note(self, find: MeasuredInput) -> bool:
        """Whether it beats one of the parents."""
        attempt = find.attempt
        if attempt.unusable:
            self.refusal = attempt if find.call else self.refusal
            return False
        if attempt.result.verdict is Verdict.JE:
            self.fault = attempt
            return False
        self.cases_tried += bool(find.case)
        if attempt.digest in self._seen:
            return False
        self._seen.add(attempt.digest)
        self.tried += not find.case
        if self.worst is None or attempt.reading > self.worst.attempt.reading:
            self.worst = find
            self.worst_case = find if find.case else self.worst_case
        if find.call:
            rival = self._best_calls.setdefault(find.call.generator, find)
            self._best_calls[find.call.generator] = max(find, rival, key=_reading)
        gained = bool(self._parents) and attempt.reading > _reading(self._parents[-1])
        # The newer of two equals comes first, which lets the climb cross level ground.
        self._parents = sorted([find, *self._parents], key=_reading, reverse=True)[
            :_PARENTS
        ]
        return gained

    def _untried(self) -> Iterator[_Candidate]:
        """Moves that have paid are made more often. Ends when none gives anything new."""
        editable = any(
            len(find.attempt.data) <= _LONGEST_EDITED for find in self._parents
        )
        possible: dict[Move, object] = {
            self._fresh_call: self._templates,
            self._varied_call: self._best_calls,
            self._edited_input: editable and self._tester.tools.validators,
        }
        moves = [move for move, needs in possible.items() if needs]
        weights = [
            (self._gains[move] + 1) / (self._tries[move] + 10) + 0.02 for move in moves
        ]
        for _ in range(_IDLE_DRAWS if moves else 0):
            (move,) = self._rng.choices(moves, weights)
            source = move()
            repeatable = any(
                each.repeatable and each.call == source for each in self._templates
            )
            if (mark := key_of(source)) not in self._drawn or repeatable:
                self._drawn.add(mark)
                call = source if isinstance(source, GeneratedData) else None
                yield _Candidate(job=self._tester.job(source), move=move, call=call)

    def _one_of(self, finds: Iterable[MeasuredInput]) -> MeasuredInput:
        ranked = sorted(finds, key=_reading, reverse=True)
        return ranked[int(len(ranked) * self._rng.random() ** 3)]

    def _fresh_call(self) -> Source:
        return any_call(self._rng.choice(self._templates).call, self._rng)

    def _varied_call(self) -> Source:
        call = self._one_of(
            find for find in (*self._parents, *self._best_calls.values()) if find.call
        ).call
        assert call
        return varied(
            call, self._calls, self._rng, beyond=bool(self._tester.tools.validators)
        )

    def _edited_input(self) -> Source:
        parents = [
            find for find in self._parents if len(find.attempt.data) <= _LONGEST_EDITED
        ]
        data = self._one_of(parents).attempt.data
        for _ in range(self._rng.choice([1, 1, 1, 2, 3])):
            data = edited(data, self._rng, [find.attempt.data for find in parents])
        return inline(data)

    def _decide(self) -> None:
        """The highest of many noisy readings is a lucky one, so the finalists are measured afresh, in turns."""
        self._tester.session.progress.status("measuring the worst inputs again")
        finalists = {
            find.attempt.digest: find
            for find in (self.worst_case, *self._parents[:_FINALISTS])
            if find
        }
        jobs = [find.job._replace(gauge=self._gauge) for find in finalists.values()]
        attempts = self._tester.session.executor.map(jobs * _FINAL_RUNS)
        for find, attempt in zip(
            [*finalists.values()] * _FINAL_RUNS, attempts, strict=True
        ):
            if attempt.result.verdict not in (
                Verdict.AC,
                Verdict.JE,
            ):  # the runs that pass do not outvote it
                self.worst = find._replace(attempt=attempt)
                return
        settled = []
        for place, find in enumerate(finalists.values()):
            runs = [
                each
                for each in attempts[place :: len(jobs)]
                if each.digest == find.attempt.digest
            ]
            readings = tuple(
                sorted(each.reading for each in runs if math.isfinite(each.reading))
            ) or (_reading(find),)
            settled.append(
                find._replace(
                    attempt=find.attempt._replace(reading=median(readings)),
                    readings=readings,
                )
            )
        self.worst_case = settled[0] if self.worst_case else None
        self.worst = max(settled, key=_reading)
        if self.worst_case and self.worst.readings[0] <= self.worst_case.readings[-1]:
            self.worst = self.worst_case


def _reading(find: MeasuredInput) -> float:
    return find.attempt.reading

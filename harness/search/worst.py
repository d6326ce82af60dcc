"""Climbs from a problem's cases toward the input on which a metric reads highest."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from random import Random
from statistics import median
from time import monotonic

from harness import files
from harness.judging.cases import prepare_cases, with_seed
from harness.judging.evaluate import CaseFiles
from harness.model.problem import Problem
from harness.model.test_set import Case, CaseRef, GeneratedData, StoredData
from harness.model.verdict import Verdict
from harness.records import NamedTuple
from harness.search.attempts import Attempt, SolutionTester
from harness.search.candidates import (
    CandidateSource,
    EditParents,
    EditStyle,
    GeneratorCall,
    Proposal,
    Strategy,
)
from harness.search.choices import SteeredCall, plain_call
from harness.search.group_settings import GroupSetting, is_within_group, points_of
from harness.search.maker import InputJob, InputMaker, InputSource
from harness.search.measures import Metric

# A round's inputs are chosen before any of them runs, so that --jobs does not
# change the path taken.
_INPUTS_PER_ROUND = 12
_MAX_PARENTS = 8
_MAX_EDITED_BYTES = 4 * files.MB
_EDIT_STYLE = EditStyle(counts=(1, 1, 1, 2, 3), tidy=False)
_FINALISTS = 3
_FINAL_RUNS = 5


class MeasuredInput(NamedTuple):
    """An input on which the solution has been measured."""

    attempt: Attempt
    maker: InputMaker  # which can make it again
    origin: GeneratorCall | None = None  # the call that it has come from
    case: str = ""  # its name, if the problem has it already
    readings: tuple[float, ...] = ()  # of the final runs, sorted, if they are noisy

    @property
    def call(self) -> GeneratedData | None:
        """The call that makes it without steering, if there is one."""
        return plain_call(self.origin)

    @property
    def reading(self) -> float:
        """What the metric reads on it. Higher is worse."""
        return self.attempt.reading


class _Candidate(NamedTuple):
    """An input that is yet to be measured: a case of the problem, or a new one."""

    maker: InputMaker
    source: InputSource
    call: GeneratorCall | None = None
    case: str = ""
    strategy: Strategy | None = None


class WorstCaseSearch:
    """Measures a problem's cases, and then mutates the worst inputs so far.

    `worst` is always up to date, so that an interrupt loses nothing.
    """

    def __init__(
        self, tester: SolutionTester, problem: Problem, metric: Metric, seed: int
    ) -> None:
        self._session = tester.session
        self._maker = tester.maker
        self._test = tester.test._replace(metric=metric)
        self._problem = problem
        self._metric = metric
        self._seed = seed
        self._population = _Population()
        self._seen_digests: set[str] = set()
        self._started = monotonic()

        self.cases = 0  # of the problem, or of the chosen group
        self.cases_tried = 0
        self.tried = 0  # distinct new inputs
        self.worst: MeasuredInput | None = None
        self.worst_case: MeasuredInput | None = None  # among the problem's cases
        self.fault: Attempt | None = None  # of the jury, which ends the search
        self.refusal: Attempt | None = None  # the last call that gave no usable input

    def run(self, seconds: float, group: str | None) -> None:
        """Searches for about this long, starting from one group's cases or from all."""
        cases = self._existing_cases(group)
        self.cases = len(cases)
        self._started = monotonic()
        for case, attempt in self._measure(cases, seconds / 2):
            self._record(case, attempt)
        self._climb(cases, seconds)
        if self._metric.noisy and self.worst and not self._has_ended:
            self._measure_finalists_again()

    @property
    def _has_ended(self) -> bool:
        """Whether the jury or the solution has failed. Nothing is worse than that."""
        if self.fault:
            return True
        return self.worst is not None and self.worst.reading == math.inf

    @property
    def _elapsed_s(self) -> float:
        return monotonic() - self._started

    def _existing_cases(self, group: str | None) -> list[_Candidate]:
        """The problem's cases, largest first, since there may not be time for all."""
        tests = self._problem.tests
        refs: dict[str, CaseRef] = {}
        for ref in tests.refs():
            if group is None or is_within_group(ref.group, group):
                refs[ref.case] = ref
        cases = [tests.cases[name] for name in refs if tests.cases[name].run is None]
        if not cases:
            return []
        prepared = prepare_cases(self._session, self._problem, cases)
        cases.sort(key=lambda case: -os.path.getsize(prepared[case.name].input))
        groups = {known.name: known for known in tests.root.groups()}
        candidates = []
        for case in cases:
            ref = refs[case.name]
            points = points_of(groups[ref.group], ref)
            candidates.append(
                self._as_candidate(case, ref, prepared[case.name], points)
            )
        return candidates

    def _as_candidate(
        self, case: Case, ref: CaseRef, case_files: CaseFiles, points: float | None
    ) -> _Candidate:
        """A finished case, to be judged by its own settings and not validated again."""
        finished = case._replace(answer=None, answer_optional=True, frame=("", ""))
        if case_files.has_answer:
            finished = finished._replace(answer=StoredData(case_files.answer))
        maker = InputMaker(
            self._session,
            self._maker.tools._replace(validators=()),
            [GroupSetting(finished, points)],
        )
        candidate = _Candidate(maker, StoredData(case_files.input), case=ref.name)
        origin = with_seed(case, self._session.options.seed).input
        if isinstance(origin, GeneratedData):
            return candidate._replace(call=origin)
        return candidate

    def _climb(self, cases: Sequence[_Candidate], seconds: float) -> None:
        source = CandidateSource(
            self._problem,
            self._population,
            seed=self._seed,
            edit_style=_EDIT_STYLE,
            case_calls=filter(None, (plain_call(case.call) for case in cases)),
            python_generators=self._maker.python_generators,
        )
        while not self._has_ended:
            proposals = source.adaptive_mix(self._population.strategies())
            candidates = list(map(self._proposed, islice(proposals, _INPUTS_PER_ROUND)))
            if not candidates:
                return
            for candidate, attempt in self._measure(candidates, seconds):
                gained = self._record(candidate, attempt)
                assert candidate.strategy
                source.note_result(candidate.strategy, gained)
            if self._elapsed_s > seconds:
                return

    def _proposed(self, proposal: Proposal) -> _Candidate:
        candidate = _Candidate(self._maker, proposal.source, strategy=proposal.strategy)
        if isinstance(proposal.source, GeneratorCall):
            return candidate._replace(call=proposal.source)
        return candidate

    def _measure(
        self, candidates: Sequence[_Candidate], seconds: float
    ) -> Iterator[tuple[_Candidate, Attempt]]:
        """Measures in parallel, and yields the results in the order given."""
        arrived: dict[int, Attempt] = {}
        next_due = 0
        jobs = self._jobs(candidates, seconds)
        for position, attempt in self._session.executor.stream(jobs):
            arrived[position] = attempt
            while next_due in arrived and not self._has_ended:
                yield candidates[next_due], arrived.pop(next_due)
                next_due += 1

    def _jobs(
        self, candidates: Sequence[_Candidate], seconds: float
    ) -> Iterator[tuple[int, InputJob[Attempt]]]:
        """A job for each candidate while there is time, and always for the first."""
        for position, candidate in enumerate(candidates):
            if self._has_ended or (position > 0 and self._elapsed_s > seconds):
                return
            status = f"{self._elapsed_s:.0f} s, {len(self._seen_digests)} inputs"
            record = -math.inf
            if self.worst:
                record = self.worst.reading
                status += f", worst: {self._metric.text(record)}"
            self._session.progress.status(status)
            test = self._test._replace(record=record)
            yield position, candidate.maker.job(candidate.source, test)

    def _record(self, candidate: _Candidate, attempt: Attempt) -> bool:
        """Takes in one result, and returns whether it beats one of the parents."""
        if attempt.unusable:
            if candidate.call:
                self.refusal = attempt
            return False
        if attempt.result.verdict is Verdict.JE:
            self.fault = attempt
            return False
        if candidate.case:
            self.cases_tried += 1
        if attempt.digest in self._seen_digests:
            return False
        self._seen_digests.add(attempt.digest)
        if not candidate.case:
            self.tried += 1

        origin = candidate.call
        if isinstance(attempt.source, SteeredCall):
            origin = attempt.source  # with what it drew
        measured = MeasuredInput(attempt, candidate.maker, origin, candidate.case)
        if self.worst is None or measured.reading > self.worst.reading:
            self.worst = measured
            if measured.case:
                self.worst_case = measured
        return self._population.add(measured)

    def _measure_finalists_again(self) -> None:
        """Picks the worst by fresh runs, as the highest of many readings is lucky."""
        self._session.progress.status("measuring the worst inputs again")
        finalists = self._finalists()
        # They take turns, so that a slow spell of the machine touches them all.
        turns = finalists * _FINAL_RUNS
        attempts = self._session.executor.map(
            [
                finalist.maker.job(finalist.attempt.source, self._test)
                for finalist in turns
            ]
        )
        for finalist, attempt in zip(turns, attempts, strict=True):
            # A failure stands, however many of the runs pass.
            if attempt.result.verdict not in (Verdict.AC, Verdict.JE):
                self.worst = finalist._replace(attempt=attempt)
                return

        remeasured = [
            _with_median_reading(finalist, attempts[position :: len(finalists)])
            for position, finalist in enumerate(finalists)
        ]
        self.worst = max(remeasured, key=_reading_of)
        if self.worst_case:
            self.worst_case = remeasured[0]
            # A new input must beat the cases by more than the noise.
            if self.worst.readings[0] <= self.worst_case.readings[-1]:
                self.worst = self.worst_case

    def _finalists(self) -> list[MeasuredInput]:
        """The worst of the problem's cases, and then the few worst of all inputs."""
        finalists = self._population.parents[:_FINALISTS]
        if self.worst_case:
            finalists.insert(0, self.worst_case)
        by_digest = {finalist.attempt.digest: finalist for finalist in finalists}
        return list(by_digest.values())


class _Population:
    """The `Corpus` of the search: the worst inputs, and each generator's worst call."""

    def __init__(self) -> None:
        self.parents: list[MeasuredInput] = []  # the worst first
        self._worst_by_generator: dict[str, MeasuredInput] = {}

    def add(self, measured: MeasuredInput) -> bool:
        """Takes in a new input, and returns whether it beats one of the parents."""
        if measured.origin:
            generator = measured.origin.generator
            rival = self._worst_by_generator.get(generator)
            if rival is None or measured.reading >= rival.reading:
                self._worst_by_generator[generator] = measured
        gained = bool(self.parents) and measured.reading > self.parents[-1].reading
        # The newer of two equals comes first, which lets the climb cross a plateau.
        self.parents = _worst_first([measured, *self.parents])[:_MAX_PARENTS]
        return gained

    def strategies(self) -> list[Strategy]:
        """The strategies for which it has the parents."""
        strategies = [Strategy.ANY_CALL, Strategy.LARGE_STEERED_CALL]
        if self._worst_by_generator:
            strategies.append(Strategy.VARIED_CALL)
        if self._editable():
            strategies += [Strategy.EDITED_INPUT, Strategy.PINNED_SECRET]
        return strategies

    def pick_call(self, rng: Random) -> GeneratorCall | None:
        """Picks a call to vary."""
        generated = [parent for parent in self.parents if parent.origin]
        generated += self._worst_by_generator.values()
        return _pick_favouring_worst(generated, rng).origin

    def pick_text(self, rng: Random) -> EditParents:
        """Picks an input to edit. All the editable parents are its donors."""
        editable = self._editable()
        picked = _pick_favouring_worst(editable, rng)
        donors = [parent.attempt.data for parent in editable]
        return EditParents(picked.attempt.data, donors)

    def _editable(self) -> list[MeasuredInput]:
        return [
            parent
            for parent in self.parents
            if len(parent.attempt.data) <= _MAX_EDITED_BYTES
        ]


def _reading_of(measured: MeasuredInput) -> float:
    return measured.reading


def _worst_first(inputs: Iterable[MeasuredInput]) -> list[MeasuredInput]:
    return sorted(inputs, key=_reading_of, reverse=True)


def _pick_favouring_worst(inputs: list[MeasuredInput], rng: Random) -> MeasuredInput:
    return _worst_first(inputs)[int(len(inputs) * rng.random() ** 3)]


def _with_median_reading(
    finalist: MeasuredInput, attempts: Sequence[Attempt]
) -> MeasuredInput:
    """A finalist with the readings of its final runs, and their median as its own."""
    readings = []
    for attempt in attempts:
        # A generator that picks its own seed gives another input each time.
        is_same_input = attempt.digest == finalist.attempt.digest
        if is_same_input and math.isfinite(attempt.reading):
            readings.append(attempt.reading)
    if not readings:
        readings = [finalist.reading]
    return finalist._replace(
        attempt=finalist.attempt._replace(reading=median(readings)),
        readings=tuple(sorted(readings)),
    )

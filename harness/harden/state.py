"""What every stage of hardening works with, and how an input is tried on programs."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

from harness import files
from harness.harden.builder import MutantBuilder
from harness.harden.diversity import DiverseChoice
from harness.harden.mutants import Mutant, MutantStatus, WrongProgram
from harness.harden.originals import MutatedFile, OriginalSolution
from harness.harden.runs import (
    Baseline,
    HardeningInput,
    Kill,
    KillAttempt,
    KillAttemptJob,
    KillCriteria,
    OriginalJob,
    Reach,
)
from harness.harden.traits import InputProfile
from harness.judging.session import Session
from harness.model.problem import Problem
from harness.model.results import CaseResult
from harness.model.test_set import GeneratedData
from harness.model.verdict import Verdict
from harness.records import NamedTuple
from harness.search.choices import SteeredCall, plain_call
from harness.search.deadline import Deadline
from harness.search.maker import InputMaker, MadeInput
from harness.store.digests import file_digest
from harness.workers.executor import Shared


@dataclass(eq=False, kw_only=True)
class CandidateInput:
    """A case or a new input, and all that is known about it."""

    test: HardeningInput
    size: int
    group: str = ""  # one whose constraints it meets
    origin: GeneratedData | SteeredCall | None = None  # the call that it has come from
    profile: InputProfile | None = None
    baselines: dict[OriginalSolution, Baseline] = field(default_factory=dict)
    reach: dict[MutatedFile, Reach] = field(default_factory=dict)
    kills: dict[WrongProgram, Kill] = field(default_factory=dict)
    caused_timeout: bool = False  # of a mutant, under the scaled limit
    # The words of its call that no case has. If there are any, it is not shrunk.
    unused_words: tuple[str, ...] = ()
    disputed: bool = False  # an accepted solution fails it

    @classmethod
    def of(cls, made: MadeInput) -> "CandidateInput":
        """A new input, of which nothing is known yet."""
        candidate = cls(
            test=HardeningInput(made.setting.case, made.files),
            size=os.path.getsize(made.files.input),
            group=made.setting.group,
        )
        if isinstance(made.source, GeneratedData | SteeredCall):
            candidate.origin = made.source
        return candidate

    @property
    def call(self) -> GeneratedData | None:
        """The call that makes it without steering, if there is one."""
        return plain_call(self.origin)

    @cached_property
    def digest(self) -> str:
        """The digest of the input."""
        return file_digest(self.test.files.input)

    def read(self) -> bytes:
        """The bytes of the input."""
        return files.read(self.test.files.input)

    def note_reaches(
        self, probed: Iterable[MutatedFile], reaches: Iterable[Reach | None]
    ) -> None:
        """Keeps the probes' reports that are complete."""
        for file, reach in zip(probed, reaches, strict=True):
            if reach and len(reach) == file.parsed.slot_count:
                self.reach[file] = reach

    def bound_readings(self, file: MutatedFile) -> Reach:
        """How far it takes each hidden bound of a file, or nothing if not probed."""
        return self.reach.get(file, ())[len(file.parsed.sites) :]

    def may_reach(self, program: WrongProgram) -> bool:
        """False if the program surely runs on this input as its original does."""
        if not isinstance(program, Mutant) or program.file not in self.reach:
            return True
        if program.cap:
            return (
                self.bound_readings(program.file)[program.cap.bound] > program.cap.limit
            )
        return program.site is None or self.reach[program.file][program.site] > 0


class Dispute(NamedTuple):
    """A valid input that an accepted solution fails, and how it does."""

    candidate: CandidateInput
    message: str


@dataclass(kw_only=True)
class HardeningState:
    """The programs and inputs of one run of `judge harden`."""

    session: Session
    problem: Problem
    criteria: Shared[KillCriteria]
    builder: MutantBuilder
    maker: InputMaker
    originals: list[OriginalSolution]
    cases: list[CandidateInput]
    wrong_programs: list[WrongProgram]
    notes: list[str]
    # Those of the originals that have passed every case.
    mutated_files: list[MutatedFile] = field(default_factory=list)
    # Those in the quickest language. The others are probed only for their own mutants.
    always_probed: list[MutatedFile] = field(default_factory=list)
    # Of the new inputs that any wrong program was run on.
    tried_digests: set[str] = field(default_factory=set)
    # The new inputs that kill.
    finds: list[CandidateInput] = field(default_factory=list)
    # The new inputs that are kept for being unlike the others, each with the reason.
    diverse: dict[CandidateInput, DiverseChoice] = field(default_factory=dict)
    # The inputs on which each mutant has exceeded the scaled limit.
    timeouts: dict[WrongProgram, list[CandidateInput]] = field(default_factory=dict)
    # The first for each accepted solution, by its name.
    disputes: dict[str, Dispute] = field(default_factory=dict)

    def with_status(self, status: MutantStatus) -> list[WrongProgram]:
        """The wrong programs that have a status."""
        return [program for program in self.wrong_programs if program.status is status]

    @property
    def survivors(self) -> list[WrongProgram]:
        """The programs that nothing has caught yet, apart from the extra caps."""
        alive = self.with_status(MutantStatus.ALIVE)
        return [program for program in alive if not program.extra]

    @property
    def uncaught_named(self) -> list[WrongProgram]:
        """The survivors that the user has named."""
        return [
            program for program in self.survivors if not isinstance(program, Mutant)
        ]

    def highest_readings(self, file: MutatedFile) -> list[int]:
        """How far the test set takes each hidden bound of a file.

        The list is empty unless every case has been probed.
        """
        readings = [case.bound_readings(file) for case in self.cases]
        return [max(0, *of_bound) for of_bound in zip(*readings, strict=False)]

    def drop_needless_extras(self) -> None:
        """Of the extra caps on each bound, keeps only the highest that was caught."""
        extras = set()
        highest: dict[tuple[MutatedFile, int], tuple[int, Mutant]] = {}
        for program in self.wrong_programs:
            if not (isinstance(program, Mutant) and program.extra and program.cap):
                continue
            extras.add(program)
            bound = program.file, program.cap.bound
            is_highest = bound not in highest or program.cap.limit >= highest[bound][0]
            if program.status is MutantStatus.CAUGHT and is_highest:
                highest[bound] = program.cap.limit, program

        needless = extras - {mutant for _, mutant in highest.values()}
        self.wrong_programs = [
            program for program in self.wrong_programs if program not in needless
        ]
        for find in self.finds:
            for mutant in needless:
                find.kills.pop(mutant, None)

    def baseline(self, candidate: CandidateInput, program: WrongProgram) -> Baseline:
        """What a program is held to: its original, or else the worst accepted score."""
        if isinstance(program, Mutant):
            return candidate.baselines[program.file.original]
        worst = max if self.criteria.value.minimise else min
        return worst(
            candidate.baselines.values(),
            key=lambda baseline: (baseline.score or 0, baseline.share),
        )

    def all_originals_pass(self, candidate: CandidateInput) -> bool:
        """Whether every accepted solution passes an input."""
        return self._originals_pass(candidate, self.originals, to_probe=())

    def passed_by_all_originals(
        self, candidates: Sequence[CandidateInput], deadline: Deadline
    ) -> list[CandidateInput]:
        """Like `all_originals_pass`, for as many inputs as there is time for."""
        jobs = (
            (
                (candidate, original),
                OriginalJob(self.criteria, original.program, candidate.test, ()),
            )
            for candidate, original in product(candidates, self.originals)
            if original not in candidate.baselines and not deadline.expired
        )
        for (candidate, original), (result, _) in self.session.executor.stream(jobs):
            self._record_original(candidate, original, result)
        return [
            candidate
            for candidate in candidates
            if candidate.baselines.keys() >= set(self.originals)
        ]

    def try_to_kill(
        self,
        candidate: CandidateInput,
        programs: Sequence[WrongProgram],
        deadline: Deadline,
    ) -> None:
        """Runs the programs that an input may reach, and records the outcomes."""
        if not self._take_baselines_for(candidate, programs):
            return
        reached = [
            program
            for program in programs
            if program.runnable
            and candidate.may_reach(program)
            and program.takes_turn()
        ]
        in_time = (program for program in reached if not deadline.expired)
        attempts = dict(self.attempts(candidate, in_time))
        # Most inputs kill nothing, and only the others need every accepted solution.
        any_failed = any(attempt.failure for attempt in attempts.values())
        if any_failed and not self.all_originals_pass(candidate):
            return
        for program in reached:
            if program in attempts:
                self._record_attempt(candidate, program, attempts[program])

    def record_failure(
        self, candidate: CandidateInput, program: WrongProgram, failure: Kill | None
    ) -> None:
        """Notes that an input catches a program, or makes the jury fail, if it does."""
        if failure is None:
            return
        if not failure.is_jury_fault:
            if candidate not in self.finds:
                self.finds.append(candidate)
            candidate.kills[program] = failure
            program.status = MutantStatus.CAUGHT
        elif program.status is not MutantStatus.CAUGHT:
            program.status = MutantStatus.JURY_FAILED
            program.failure = failure
            program.jury_failed_on = candidate.test

    def attempts(
        self, candidate: CandidateInput, programs: Iterable[WrongProgram]
    ) -> Iterator[tuple[WrongProgram, KillAttempt]]:
        """Judges programs on an input in parallel, and records nothing."""
        return self.session.executor.stream(
            (program, self.attempt_job(candidate, program)) for program in programs
        )

    def attempt_job(
        self, candidate: CandidateInput, program: WrongProgram
    ) -> KillAttemptJob:
        """The job that judges one built program on an input that has its baselines."""
        assert program.runnable
        return KillAttemptJob(
            criteria=self.criteria,
            program=program.runnable,
            test=candidate.test,
            baseline=self.baseline(candidate, program),
            scaled=isinstance(program, Mutant),
        )

    def _record_attempt(
        self, candidate: CandidateInput, program: WrongProgram, attempt: KillAttempt
    ) -> None:
        program.note_try(timed_out=attempt.timeout is not None)
        self.tried_digests.add(candidate.digest)
        if attempt.timeout:
            candidate.caused_timeout = True
            self.timeouts.setdefault(program, []).append(candidate)
        self.record_failure(candidate, program, attempt.failure)

    def _take_baselines_for(
        self, candidate: CandidateInput, programs: Sequence[WrongProgram]
    ) -> bool:
        """Runs the originals that the programs are held to, and says if they pass."""
        mutants = [program for program in programs if isinstance(program, Mutant)]
        mutated_files = {mutant.file for mutant in mutants}
        originals = self.originals
        if len(mutants) == len(programs):
            needed = {file.original for file in mutated_files}
            originals = [original for original in originals if original in needed]
        return self._originals_pass(candidate, originals, mutated_files)

    def _originals_pass(
        self,
        candidate: CandidateInput,
        originals: Iterable[OriginalSolution],
        to_probe: Collection[MutatedFile],
    ) -> bool:
        """Runs those of the originals that have not run on an input yet."""
        if candidate.disputed:
            return False
        probed_files: dict[OriginalSolution, list[MutatedFile]] = {}
        for original in originals:
            if original not in candidate.baselines:
                probed_files[original] = [
                    file
                    for file in original.mutated_files
                    if file in to_probe and file not in candidate.reach
                ]
        jobs = []
        for original, probed in probed_files.items():
            probes = [file.probe for file in probed]
            jobs.append(
                OriginalJob(self.criteria, original.program, candidate.test, probes)
            )

        outcomes = self.session.executor.map(jobs)
        for original, (result, reaches) in zip(probed_files, outcomes, strict=True):
            self._record_original(candidate, original, result)
            candidate.note_reaches(probed_files[original], reaches)
        return not candidate.disputed

    def _record_original(
        self, candidate: CandidateInput, original: OriginalSolution, result: CaseResult
    ) -> None:
        if result.verdict is Verdict.AC:
            candidate.baselines[original] = Baseline.of(result)
        else:
            candidate.disputed = True
            dispute = Dispute(candidate, f"{result.verdict}: {result.message}")
            self.disputes.setdefault(original.name, dispute)

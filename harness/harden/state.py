"""What every stage of hardening works with."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from harness.harden.mutants import Mutant, MutantBuilder, MutantStatus, WrongProgram
from harness.harden.originals import MutatedFile, OriginalSolution
from harness.harden.runs import (
    Baseline,
    Deadline,
    HardeningInput,
    Kill,
    KillAttempt,
    KillAttemptJob,
    KillCriteria,
    OriginalJob,
    Reach,
    par_of,
)
from harness.judging.session import Session
from harness.model.problem import Problem
from harness.model.test_set import GeneratedData
from harness.model.verdict import Verdict
from harness.store.digests import file_digest
from harness.workers.executor import Shared


@dataclass(eq=False, kw_only=True)
class CandidateInput:
    """An input, and what the originals make of it."""

    given: HardeningInput
    size: int
    group: str = ""  # one whose constraints it meets
    call: GeneratedData | None = None
    pars: dict[OriginalSolution, Baseline] = field(default_factory=dict)
    reach: dict[MutatedFile, Reach] = field(default_factory=dict)
    kills: dict[WrongProgram, Kill] = field(default_factory=dict)
    timeouts: list[WrongProgram] = field(default_factory=list)  # under the scaled limit
    first_with: tuple[
        str, ...
    ] = ()  # the words of its call that no case has; it is then kept as it is
    disputed: bool = False  # an accepted solution fails it

    @cached_property
    def digest(self) -> str:
        return file_digest(self.given.ready.input)

    def note_reach(
        self, subjects: Iterable[MutatedFile], reports: Iterable[Reach | None]
    ) -> None:
        for subject, reach in zip(subjects, reports, strict=True):
            if reach and len(reach) == len(subject.listing.sites) + len(
                subject.listing.gauges
            ):
                self.reach[subject] = reach

    def may_reach(self, suspect: WrongProgram) -> bool:
        if not isinstance(suspect, Mutant) or suspect.subject not in self.reach:
            return True
        if suspect.gauge:  # below its cap, it runs as its original does
            return self.readings(suspect.subject)[suspect.gauge[0]] > suspect.gauge[1]
        return suspect.site is None or self.reach[suspect.subject][suspect.site] > 0

    def readings(self, subject: MutatedFile) -> Reach:
        """One for each gauge, or none."""
        return self.reach.get(subject, ())[len(subject.listing.sites) :]


@dataclass(kw_only=True)
class HardeningState:
    session: Session
    problem: Problem
    referee: Shared[KillCriteria]
    forge: MutantBuilder
    originals: list[OriginalSolution]
    cases: list[CandidateInput]
    suspects: list[WrongProgram]
    notes: list[str]
    subjects: list[MutatedFile] = field(
        default_factory=list
    )  # of the originals that have passed every case
    inputs_tried: set[str] = field(
        default_factory=set
    )  # the digests of the new ones that a suspect was run on
    finds: list[CandidateInput] = field(default_factory=list)
    doubts: dict[WrongProgram, list[CandidateInput]] = field(
        default_factory=dict
    )  # the inputs on which each has timed out
    disputes: dict[str, tuple[CandidateInput, str]] = field(
        default_factory=dict
    )  # the first input that each original fails

    @property
    def alive(self) -> list[WrongProgram]:
        return [
            suspect for suspect in self.suspects if suspect.fate is MutantStatus.ALIVE
        ]

    @property
    def survivors(self) -> list[WrongProgram]:
        return [suspect for suspect in self.alive if not suspect.extra]

    def settle_extras(self) -> None:
        """Of the extra caps on each gauge, only the highest that the hunt has caught stays."""
        extras = [
            each for each in self.suspects if isinstance(each, Mutant) and each.extra
        ]
        caught = sorted(
            (each for each in extras if each.fate is MutantStatus.CAUGHT),
            key=lambda each: each.gauge or (),
        )
        highest = {
            (each.subject, each.gauge and each.gauge[0]): each for each in caught
        }
        dropped = set(extras) - set(highest.values())
        self.suspects = [each for each in self.suspects if each not in dropped]
        for find in self.finds:
            find.kills = {
                each: failure
                for each, failure in find.kills.items()
                if each not in dropped
            }

    def par(self, specimen: CandidateInput, suspect: WrongProgram) -> Baseline:
        """A named solution is held to the worst score that an accepted one gets."""
        if isinstance(suspect, Mutant):
            return specimen.pars[suspect.subject.original]
        worst = max if self.referee.value.minimise else min
        return worst(
            specimen.pars.values(), key=lambda par: (par.score or 0, par.fraction)
        )

    def agree_on(self, specimen: CandidateInput) -> bool:
        """Whether all accepted solutions pass an input."""
        return self._pass(specimen, self.originals, probed=())

    def _pass(
        self,
        specimen: CandidateInput,
        originals: Iterable[OriginalSolution],
        probed: Collection[MutatedFile],
    ) -> bool:
        def unprobed(original: OriginalSolution) -> list[MutatedFile]:
            return [
                each
                for each in original.subjects
                if each in probed and each not in specimen.reach
            ]

        due = [
            original
            for original in originals
            if original not in specimen.pars and not specimen.disputed
        ]
        outcomes = self.session.executor.map(
            OriginalJob(
                self.referee,
                original.program,
                specimen.given,
                [each.probe for each in unprobed(original)],
            )
            for original in due
        )
        for original, (result, reports) in zip(due, outcomes, strict=True):
            if result.verdict is Verdict.AC:
                specimen.pars[original] = par_of(result)
                specimen.note_reach(unprobed(original), reports)
            else:
                specimen.disputed = True
                self.disputes.setdefault(
                    original.name, (specimen, f"{result.verdict}: {result.message}")
                )
        return not specimen.disputed

    def try_on(
        self,
        specimen: CandidateInput,
        suspects: Sequence[WrongProgram],
        deadline: Deadline,
    ) -> None:
        """Adds to an input's kills. Most inputs have none, and only the others need every accepted solution."""
        subjects = {each.subject for each in suspects if isinstance(each, Mutant)}
        has_named = not all(isinstance(each, Mutant) for each in suspects)
        own = [
            each
            for each in self.originals
            if has_named or subjects.intersection(each.subjects)
        ]
        if not self._pass(specimen, own, subjects):
            return
        reached = [
            each
            for each in suspects
            if each.runnable and specimen.may_reach(each) and each.takes_turn()
        ]
        submission_results = dict(
            self.tried(specimen, (each for each in reached if not deadline.passed))
        )
        if any(
            each.failure for each in submission_results.values()
        ) and not self.agree_on(specimen):
            return
        for suspect in (each for each in reached if each in submission_results):
            failure, timeout = submission_results[suspect]
            suspect.note_try(slow=bool(timeout))
            self.inputs_tried.add(specimen.digest)
            if timeout:
                specimen.timeouts.append(suspect)
                self.doubts.setdefault(suspect, []).append(specimen)
            self.record(specimen, suspect, failure)

    def record(
        self, specimen: CandidateInput, suspect: WrongProgram, failure: Kill | None
    ) -> None:
        if failure and failure.kills:
            if specimen not in self.finds:
                self.finds.append(specimen)
            specimen.kills[suspect], suspect.fate = failure, MutantStatus.CAUGHT
        elif failure and suspect.fate is not MutantStatus.CAUGHT:
            suspect.fate, suspect.failure, suspect.jury_failed_on = (
                MutantStatus.JURY_FAILED,
                failure,
                specimen.given,
            )

    def kills_all(
        self, specimen: CandidateInput, suspects: Sequence[WrongProgram]
    ) -> bool:
        submission_results = self.tried(specimen, suspects)
        specimen.kills = {
            each: failure
            for each, (failure, _) in submission_results
            if failure and failure.kills
        }
        return len(specimen.kills) == len(suspects)

    def tried(
        self, specimen: CandidateInput, suspects: Iterable[WrongProgram]
    ) -> Iterator[tuple[WrongProgram, KillAttempt]]:
        return self.session.executor.stream(
            (each, self.job(specimen, each)) for each in suspects
        )

    def job(self, specimen: CandidateInput, suspect: WrongProgram) -> KillAttemptJob:
        assert suspect.runnable
        scaled = isinstance(suspect, Mutant)
        return KillAttemptJob(
            self.referee,
            suspect.runnable,
            specimen.given,
            self.par(specimen, suspect),
            scaled,
        )

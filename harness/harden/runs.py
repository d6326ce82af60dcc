"""Runs originals and mutants on inputs, inside a worker."""

import os
from collections.abc import Sequence
from contextlib import suppress
from time import monotonic
from typing import NamedTuple

from harness import files
from harness.judging.evaluate import CaseFiles, CaseJob
from harness.judging.jury import BuiltJury
from harness.judging.task_types.context import CaseContext
from harness.model.programs import Program
from harness.model.results import CaseResult, Ruling
from harness.model.task_types import BatchTask, InteractiveTask
from harness.model.test_set import Case
from harness.model.verdict import Verdict
from harness.process.monitor.worker import Worker
from harness.process.spawn import Role
from harness.store.digests import file_digest
from harness.workers.executor import Shared

# The time that a stage may take.


class Deadline(NamedTuple):
    """A moment on a clock that the workers share."""

    at: float

    @classmethod
    def after(cls, seconds: float) -> "Deadline":
        return cls(monotonic() + seconds)

    @property
    def left_s(self) -> float:
        return max(0.0, self.at - monotonic())

    @property
    def passed(self) -> bool:
        return not self.left_s

    def share(self, part: float) -> "Deadline":
        """When that part of what is left has gone."""
        return Deadline.after(part * self.left_s)


_SLOWDOWN, _LEAST_LIMIT_S = 5, 0.1
_PROBE_SLOWDOWN = 5
_MARGIN = 1.5  # by which a find must pass the time limit, since even CPU time grows on a busy machine
_START_S, _LEAST_DRAG = 0.005, 1.25
_ROUNDING = 1e-6
_MOST_REMEMBERED = 10_000
_accepted: dict[tuple[object, ...], Ruling] = {}

Reach = tuple[int, ...]  # what a probed copy reports


class HardeningInput(NamedTuple):
    """A case of the test set, or one that the hunt has made."""

    case: Case  # its name and settings
    ready: CaseFiles


class Runnable(NamedTuple):
    """A program, and perhaps a quicker way to run it, whose failures prove nothing."""

    exact: Program
    warm: Program | None = None
    blank: Program | None = None  # its schema, with no fault chosen

    @property
    def quick(self) -> "Runnable":
        return self._replace(exact=self.warm or self.exact, warm=None)


class Baseline(NamedTuple):
    """How an original did on an input."""

    cpu_s: float
    score: float | None
    fraction: float


class Kill(NamedTuple):
    """How a program did worse than par. With the verdict JE it is the jury that failed."""

    verdict: Verdict
    message: str
    explicit_input: str = ""

    @property
    def kills(self) -> bool:
        return self.verdict is not Verdict.JE


class _ThriftyMeeting(CaseContext):
    """Most mutants print what their original does, and a checker need not read that again."""

    def check(self, output: str) -> Ruling:
        key = (
            self.paths.input,
            self.case.checker,
            self.case.checker_args,
            file_digest(output),
        )
        ruling = _accepted.get(key) or super().check(output)
        if len(_accepted) > _MOST_REMEMBERED:
            _accepted.clear()
        if ruling.verdict is Verdict.AC:
            _accepted[key] = ruling
        return ruling


class _ThriftyJob(CaseJob):
    def context(self, worker: Worker) -> CaseContext:
        context = super().context(worker)
        task_type = context.jury.task_type
        return (
            _ThriftyMeeting(*context)
            if isinstance(task_type, BatchTask) and task_type.passes == 1
            else context
        )


class KillCriteria(NamedTuple):
    """A problem's jury, and what counts as a kill. No two inputs that it is given may have the same path."""

    jury: BuiltJury
    minimise: bool

    def run(
        self,
        worker: Worker,
        program: Program,
        given: HardeningInput,
        time_s: float | None = None,
    ) -> CaseResult:
        jury = (
            self.jury._replace(limits=self.jury.limits._replace(time_s=time_s))
            if time_s
            else self.jury
        )
        return _ThriftyJob.of(jury, program, given.case, given.ready).run(worker)

    def failure(self, result: CaseResult, par: Baseline) -> Kill | None:
        explicit = result.evidence.explicit_input if result.evidence else ""
        if result.verdict is not Verdict.AC:
            return Kill(result.verdict, result.message, explicit)
        for got, due in (
            (result.score, par.score),
            (_share(result.fraction), par.fraction),
        ):
            if (
                got is not None
                and due is not None
                and (got - due if self.minimise else due - got) > _ROUNDING
            ):
                return Kill(
                    Verdict.AC, f"it scores {got:g}, and the accepted solution {due:g}"
                )
        return None

    def scaled_limit(self, par: Baseline) -> float:
        """Never more than the problem's own, unless the original comes near that."""
        return min(
            max(_LEAST_LIMIT_S, _SLOWDOWN * par.cpu_s),
            max(self.jury.limits.time_s, 2 * par.cpu_s),
        )

    def measure(
        self, worker: Worker, suspect: Runnable, given: HardeningInput, par: Baseline
    ) -> Kill | None:
        """Under the scaled time limit."""
        limit = self.scaled_limit(par)
        found = self._within(worker, suspect.quick, given, par, limit)
        if (
            found and suspect.warm and found.verdict is not Verdict.TLE
        ):  # a cold start is only slower
            return self._within(worker, suspect, given, par, limit)
        return found

    def judge(
        self, worker: Worker, suspect: Runnable, given: HardeningInput, par: Baseline
    ) -> Kill | None:
        """As `judge check` would."""
        return self._within(worker, suspect, given, par, self.jury.limits.time_s)

    def confirm(
        self, worker: Worker, suspect: Runnable, given: HardeningInput, par: Baseline
    ) -> Kill | None:
        """As `judge check` would, on a faster machine too."""
        return self._within(
            worker, suspect, given, par, _MARGIN * self.jury.limits.time_s
        )

    def _within(
        self,
        worker: Worker,
        suspect: Runnable,
        given: HardeningInput,
        par: Baseline,
        limit: float,
    ) -> Kill | None:
        """A schema's choice of fault slows its inner loops, and that is not held against the mutant."""
        found = self.failure(self.run(worker, suspect.exact, given, limit), par)
        if found and found.verdict is Verdict.TLE and suspect.blank:
            blank = self.run(
                worker,
                suspect.blank,
                given,
                _SLOWDOWN * max(limit, self.jury.limits.time_s),
            )
            if (
                drag := (blank.cpu_s + _START_S) / (par.cpu_s + _START_S)
            ) > _LEAST_DRAG:
                return self.failure(
                    self.run(worker, suspect.exact, given, drag * limit), par
                )
        return found

    def reach(
        self, worker: Worker, probe: Runnable | None, given: HardeningInput
    ) -> Reach | None:
        """None where it cannot be told, as when the solution runs more than once."""
        task_type = self.jury.task_type
        if (
            not probe
            or task_type.passes > 1
            or not isinstance(task_type, BatchTask | InteractiveTask)
        ):
            return None
        limit = _PROBE_SLOWDOWN * self.jury.limits.time_s
        result = self.run(worker, probe.quick.exact, given, limit)
        if (
            probe.warm and result.verdict is Verdict.RE
        ):  # a fork has only the standard library
            result = self.run(worker, probe.exact, given, limit)
        report = f"{worker.scratch[Role.SOLUTION].path}/.reach"
        with suppress(ValueError):
            if (
                result.verdict is Verdict.AC
                and os.path.isfile(report)
                and not os.path.islink(report)
            ):
                return tuple(map(int, files.read(report).split()))
        return None


def _share(fraction: float | None) -> float:
    return 1 if fraction is None else fraction


def par_of(result: CaseResult) -> Baseline:
    return Baseline(
        cpu_s=result.cpu_s, score=result.score, fraction=_share(result.fraction)
    )


class OriginalJob(NamedTuple):
    """Judges an accepted solution, and asks its probed copies what the input reaches."""

    referee: Shared[KillCriteria]
    program: Program
    given: HardeningInput
    probes: Sequence[Runnable | None] = ()

    def run(self, worker: Worker) -> tuple[CaseResult, list[Reach | None]]:
        referee = self.referee.value
        result = referee.run(worker, self.program, self.given)._replace(evidence=None)
        return result, [
            referee.reach(worker, probe, self.given) for probe in self.probes
        ]


class CasesOutcome(NamedTuple):
    """How far a program got through a list of cases."""

    finished: bool
    case: int = -1  # the one that it failed
    failure: Kill | None = None


class JudgeCasesJob(NamedTuple):
    """Judges one program on case after case, up to its first failure."""

    referee: Shared[KillCriteria]
    cases: Shared[Sequence[HardeningInput]]
    suspect: Runnable
    order: Sequence[tuple[int, Baseline]]
    scaled: bool
    deadline: Deadline

    def run(self, worker: Worker) -> CasesOutcome:
        rule = self.referee.value.measure if self.scaled else self.referee.value.judge
        for index, par in self.order:
            if self.deadline.passed:
                return CasesOutcome(finished=False)
            if failure := rule(worker, self.suspect, self.cases.value[index], par):
                return CasesOutcome(True, index, failure)
        return CasesOutcome(finished=True)


class KillAttempt(NamedTuple):
    failure: Kill | None = None
    timeout: Kill | None = None  # under the scaled limit


class KillAttemptJob(NamedTuple):
    """Judges one program on a new input. A failure must come twice, the second time cold.

    A mutant's timeout is left in doubt: endless loops are many, and each would cost the problem's whole time limit.
    """

    referee: Shared[KillCriteria]
    suspect: Runnable
    given: HardeningInput
    par: Baseline
    scaled: bool

    def run(self, worker: Worker) -> KillAttempt:
        submission_result = self.once(worker)
        return (
            KillAttempt(self.confirmation.run(worker))
            if submission_result.failure
            else submission_result
        )

    @property
    def confirmation(self) -> "ConfirmJob":
        return ConfirmJob(self.referee, self.suspect, self.given, self.par)

    def once(self, worker: Worker) -> KillAttempt:
        rule = self.referee.value.measure if self.scaled else self.referee.value.judge
        found = rule(worker, self.suspect.quick, self.given, self.par)
        return (
            KillAttempt(timeout=found)
            if self.scaled and found and found.verdict is Verdict.TLE
            else KillAttempt(found)
        )


class ConfirmJob(NamedTuple):
    referee: Shared[KillCriteria]
    suspect: Runnable
    given: HardeningInput
    par: Baseline

    def run(self, worker: Worker) -> Kill | None:
        return self.referee.value.confirm(worker, self.suspect, self.given, self.par)

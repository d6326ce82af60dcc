"""Runs originals, probes and mutants inside a worker, and tells what is a kill."""

import os
from collections.abc import Sequence

from harness import files
from harness.harden.traits import MAX_BYTES_READ, InputProfile, profile_of
from harness.judging.evaluate import CaseFiles, CaseJob
from harness.judging.jury import BuiltJury
from harness.judging.task_types.context import CaseContext
from harness.model.facts import Transcript
from harness.model.programs import Program
from harness.model.results import ROUNDING, CaseResult, Ruling
from harness.model.task_types import BatchTask, InteractiveTask
from harness.model.test_set import Case
from harness.model.verdict import Verdict
from harness.process.monitor.worker import Worker
from harness.process.spawn import Role
from harness.records import NamedTuple
from harness.search.deadline import Deadline
from harness.store.digests import file_digest
from harness.workers.executor import Shared

_MUTANT_SLOWDOWN = 5  # the scaled limit, in runs of the original
_MIN_SCALED_LIMIT_S = 0.1
_INSTRUMENTED_SLOWDOWN = 5  # what a probe or a schema may take, in time limits
# A new case must exceed the time limit by this factor, since even CPU time grows on a
# busy machine.
_TIMEOUT_MARGIN = 1.5
_START_UP_S = 0.005
_MIN_SCHEMA_OVERHEAD = 1.25  # a smaller factor is noise
_MAX_CACHED_RULINGS = 10_000

Reach = tuple[int, ...]  # what a probe reports; see `ParsedSource`


class HardeningInput(NamedTuple):
    """A case of the test set, or one that the hunt has made."""

    case: Case  # its name and settings
    files: CaseFiles


class Runnable(NamedTuple):
    """A program, and perhaps a quicker way to run it, whose failures prove nothing."""

    exact: Program
    warm: Program | None = None  # it runs in a fork of a Python that has started
    schema: Program | None = None  # that it shares, with no fault switched on

    @property
    def quickest(self) -> "Runnable":
        """The same program, to be run only in the quicker way if it has one."""
        return self._replace(exact=self.warm or self.exact, warm=None)


class Baseline(NamedTuple):
    """How an accepted solution did on an input."""

    cpu_s: float
    score: float | None
    share: float

    @classmethod
    def of(cls, result: CaseResult) -> "Baseline":
        """The baseline that a result sets."""
        return cls(result.cpu_s, result.score, result.share)


class Kill(NamedTuple):
    """How a program did worse than the baseline. With AC, its score was worse."""

    verdict: Verdict
    message: str
    explicit_input: str = ""  # the interactor's spelling-out of the input

    @property
    def is_jury_fault(self) -> bool:
        """Whether it was the jury that failed, so that this does not count."""
        return self.verdict is Verdict.JE


class ProbeReport(NamedTuple):
    """What came of running a probe."""

    reach: Reach | None = None
    dialogue: Transcript | None = None
    wasted_s: float = 0  # if it ran out of time


class KillCriteria(NamedTuple):
    """A problem's jury, and the rules for what counts as a kill.

    No two inputs that it is given may have the same path.
    """

    jury: BuiltJury
    minimise: bool

    def run(
        self,
        worker: Worker,
        program: Program,
        test: HardeningInput,
        time_s: float | None = None,
    ) -> CaseResult:
        """Judges a program on an input, under this time limit or else the problem's."""
        jury = self.jury
        if time_s:
            jury = jury._replace(limits=jury.limits._replace(time_s=time_s))
        job = _CachingCaseJob.of(jury, program, test.case, test.files)
        return job.run_once(worker)  # nobody reads the dialogue of a failure

    def judge(
        self,
        worker: Worker,
        program: Runnable,
        test: HardeningInput,
        baseline: Baseline,
        scaled: bool,
    ) -> Kill | None:
        """Judges as `judge check` would, or under a limit `scaled` to the baseline."""
        if not scaled:
            return self._kill_within(
                worker, program, test, baseline, self._time_limit_s
            )
        limit_s = self._scaled_limit_s(baseline)
        kill = self._kill_within(worker, program.quickest, test, baseline, limit_s)
        # A warm failure must come again cold. A timeout would, as that is only slower.
        if kill and program.warm and kill.verdict is not Verdict.TLE:
            return self._kill_within(worker, program, test, baseline, limit_s)
        return kill

    def seems_to_fail(
        self, worker: Worker, program: Program, original: Program, test: HardeningInput
    ) -> bool:
        """Judges a program once. The original runs only to give a score to match."""
        result = self.run(worker, program, test)
        baseline = Baseline.of(result)
        is_scored = result.score is not None or result.share != 1
        if result.verdict is Verdict.AC and is_scored:
            baseline = Baseline.of(self.run(worker, original, test))
        return self._kill_in(result, baseline) is not None

    def confirm(
        self,
        worker: Worker,
        program: Runnable,
        test: HardeningInput,
        baseline: Baseline,
    ) -> Kill | None:
        """Judges as `judge check` would on a somewhat faster machine."""
        limit_s = _TIMEOUT_MARGIN * self._time_limit_s
        return self._kill_within(worker, program, test, baseline, limit_s)

    def probe(
        self, worker: Worker, probe: Runnable | None, test: HardeningInput
    ) -> ProbeReport:
        """Runs a probe, and reads its report.

        It is empty where that cannot be told, as when the solution runs more than once.
        """
        task_type = self.jury.task_type
        is_one_process = isinstance(task_type, BatchTask | InteractiveTask)
        if probe is None or not is_one_process or task_type.passes > 1:
            return ProbeReport()
        limit_s = _INSTRUMENTED_SLOWDOWN * self._time_limit_s
        result = self._recording.run(worker, probe.quickest.exact, test, limit_s)
        if probe.warm and result.verdict is Verdict.RE:
            # A fork has only the standard library.
            result = self._recording.run(worker, probe.exact, test, limit_s)
        if result.verdict is Verdict.TLE:
            return ProbeReport(wasted_s=limit_s)
        if result.verdict is not Verdict.AC:
            return ProbeReport()
        reach = _read_reach(f"{worker.scratch(Role.SOLUTION).path}/.reach")
        return ProbeReport(reach, _dialogue_in(result))

    def profile(
        self,
        worker: Worker,
        original: Program,
        test: HardeningInput,
        dialogue: Transcript | None = None,
    ) -> InputProfile:
        """Describes an input. The original runs if a dialogue is still needed."""
        if dialogue is None and isinstance(self.jury.task_type, InteractiveTask):
            dialogue = _dialogue_in(self._recording.run(worker, original, test))
        data = files.read(test.files.input, MAX_BYTES_READ)
        if dialogue is None:
            return profile_of(data, files.read(test.files.answer, MAX_BYTES_READ), None)
        chunks = (*dialogue.head, *dialogue.tail)
        replies = b"".join(text for by_solution, _, text in chunks if not by_solution)
        sent = b"".join(text for by_solution, _, text in chunks if by_solution)
        # What a long transcript leaves out is taken to be like the rest.
        recorded = max(1, len(replies) + len(sent))
        queries = sent.count(b"\n") * (recorded + dialogue.omitted_bytes) // recorded
        # The first line is mostly the parameters, which the input has too.
        later_replies = replies.partition(b"\n")[2]
        last_message = sent.rstrip().rpartition(b"\n")[2]
        return profile_of(data, later_replies, queries, last_message)

    @property
    def _recording(self) -> "KillCriteria":
        is_dialogue = isinstance(self.jury.task_type, InteractiveTask)
        return self._replace(jury=self.jury._replace(record=is_dialogue))

    @property
    def _time_limit_s(self) -> float:
        return self.jury.limits.time_s

    def _scaled_limit_s(self, baseline: Baseline) -> float:
        """Never more than the problem's own, unless the original comes near that."""
        wanted_s = max(_MIN_SCALED_LIMIT_S, _MUTANT_SLOWDOWN * baseline.cpu_s)
        ceiling_s = max(self._time_limit_s, 2 * baseline.cpu_s)
        return min(wanted_s, ceiling_s)

    def _kill_within(
        self,
        worker: Worker,
        program: Runnable,
        test: HardeningInput,
        baseline: Baseline,
        limit_s: float,
    ) -> Kill | None:
        kill = self._kill_in(self.run(worker, program.exact, test, limit_s), baseline)
        if not (kill and kill.verdict is Verdict.TLE and program.schema):
            return kill
        # The choice of a fault slows a schema's inner loops, and that is not held
        # against the mutant.
        generous_s = _INSTRUMENTED_SLOWDOWN * max(limit_s, self._time_limit_s)
        faultless = self.run(worker, program.schema, test, generous_s)
        overhead = (faultless.cpu_s + _START_UP_S) / (baseline.cpu_s + _START_UP_S)
        if overhead <= _MIN_SCHEMA_OVERHEAD:
            return kill
        again = self.run(worker, program.exact, test, overhead * limit_s)
        return self._kill_in(again, baseline)

    def _kill_in(self, result: CaseResult, baseline: Baseline) -> Kill | None:
        if result.verdict is not Verdict.AC:
            explicit_input = result.evidence.explicit_input if result.evidence else ""
            return Kill(result.verdict, result.message, explicit_input)
        for got, due in (
            (result.score, baseline.score),
            (result.share, baseline.share),
        ):
            if got is not None and due is not None and self._is_worse(got, due):
                message = f"it scores {got:g}, and the accepted solution {due:g}"
                return Kill(Verdict.AC, message)
        return None

    def _is_worse(self, score: float, other: float) -> bool:
        if self.minimise:
            return score - other > ROUNDING
        return other - score > ROUNDING


def _dialogue_in(result: CaseResult) -> Transcript | None:
    if result.evidence and result.evidence.transcripts:
        return result.evidence.transcripts[0]
    return None


def _read_reach(path: str) -> Reach | None:
    """Reads a probe's report, which a solution could have replaced with anything."""
    if not os.path.isfile(path) or os.path.islink(path):
        return None
    try:
        return tuple(map(int, files.read(path).split()))
    except ValueError:
        return None


# In each worker, by the input's path, the checker and the output's digest.
_accepted_rulings: dict[tuple[object, ...], Ruling] = {}


class _CachingContext(CaseContext):
    """Checks an accepted output once, as most mutants print the same."""

    def check(self, output: str) -> Ruling:
        key = (
            self.paths.input,
            self.case.checker,
            self.case.checker_args,
            file_digest(output),
        )
        ruling = _accepted_rulings.get(key) or super().check(output)
        if len(_accepted_rulings) > _MAX_CACHED_RULINGS:
            _accepted_rulings.clear()
        if ruling.verdict is Verdict.AC:
            _accepted_rulings[key] = ruling
        return ruling


class _CachingCaseJob(CaseJob):
    """Uses `_CachingContext` where a checker sees nothing but the output."""

    def context(self, worker: Worker) -> CaseContext:
        context = super().context(worker)
        task_type = context.jury.task_type
        if isinstance(task_type, BatchTask) and task_type.passes == 1:
            return _CachingContext(*context)
        return context


class OriginalOutcome(NamedTuple):
    """How an accepted solution did on an input, and what each of its probes reports."""

    result: CaseResult
    reaches: list[Reach | None]


class OriginalJob(NamedTuple):
    """Judges an accepted solution on an input, and runs its probes on it."""

    criteria: Shared[KillCriteria]
    program: Program
    test: HardeningInput
    probes: Sequence[Runnable | None]

    def run(self, worker: Worker) -> OriginalOutcome:
        """Runs inside a worker."""
        criteria = self.criteria.value
        result = criteria.run(worker, self.program, self.test)
        reaches = [
            criteria.probe(worker, probe, self.test).reach for probe in self.probes
        ]
        return OriginalOutcome(result._replace(evidence=None), reaches)


class ProfileJob(NamedTuple):
    """Describes an input, for the choice of diverse cases."""

    criteria: Shared[KillCriteria]
    original: Program
    test: HardeningInput

    def run(self, worker: Worker) -> InputProfile:
        """Runs inside a worker."""
        return self.criteria.value.profile(worker, self.original, self.test)


class CasesOutcome(NamedTuple):
    """How far a program got through a list of cases."""

    finished: bool
    failed_case: int = -1
    failure: Kill | None = None


class JudgeCasesJob(NamedTuple):
    """Judges one program on case after case, up to its first failure."""

    criteria: Shared[KillCriteria]
    cases: Shared[Sequence[HardeningInput]]
    program: Runnable
    baselines: dict[int, Baseline]  # by the index of a case, in the order to run them
    scaled: bool
    deadline: Deadline

    def run(self, worker: Worker) -> CasesOutcome:
        """Runs inside a worker."""
        criteria = self.criteria.value
        for index, baseline in self.baselines.items():
            if self.deadline.expired:
                return CasesOutcome(finished=False)
            case = self.cases.value[index]
            failure = criteria.judge(worker, self.program, case, baseline, self.scaled)
            if failure:
                return CasesOutcome(finished=True, failed_case=index, failure=failure)
        return CasesOutcome(finished=True)


class KillAttempt(NamedTuple):
    """How a program did on a new input."""

    failure: Kill | None = None
    timeout: Kill | None = None  # under the scaled limit, and so still in doubt

    @property
    def kill(self) -> Kill | None:
        """The failure, unless it is the jury's."""
        if self.failure and not self.failure.is_jury_fault:
            return self.failure
        return None


class KillAttemptJob(NamedTuple):
    """Judges one program on a new input. A failure must come twice, once of them cold.

    A mutant's timeout is left in doubt: endless loops are many, and each would cost
    the problem's whole time limit.
    """

    criteria: Shared[KillCriteria]
    program: Runnable
    test: HardeningInput
    baseline: Baseline
    scaled: bool

    def run(self, worker: Worker) -> KillAttempt:
        """Runs inside a worker."""
        attempt = self.run_unconfirmed(worker)
        if attempt.failure:
            return KillAttempt(self.confirmation.run(worker))
        return attempt

    def run_unconfirmed(self, worker: Worker) -> KillAttempt:
        """Makes only the first run, in the quickest way."""
        kill = self.criteria.value.judge(
            worker, self.program.quickest, self.test, self.baseline, self.scaled
        )
        if self.scaled and kill and kill.verdict is Verdict.TLE:
            return KillAttempt(timeout=kill)
        return KillAttempt(failure=kill)

    @property
    def confirmation(self) -> "ConfirmJob":
        """The job that makes only the second run."""
        return ConfirmJob(self.criteria, self.program, self.test, self.baseline)


class ConfirmJob(NamedTuple):
    """Judges a program again on an input that it seems to fail."""

    criteria: Shared[KillCriteria]
    program: Runnable
    test: HardeningInput
    baseline: Baseline

    def run(self, worker: Worker) -> Kill | None:
        """Runs inside a worker."""
        return self.criteria.value.confirm(
            worker, self.program, self.test, self.baseline
        )

"""Tries a solution on inputs that are in no test set."""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from harness import files
from harness.errors import JudgeError
from harness.judging.cases import GeneratorFault, files_in, materialise
from harness.judging.evaluate import CaseFiles, CaseJob
from harness.judging.jury import BuiltJury
from harness.judging.session import Session
from harness.judging.tools import BuiltTools, InvalidInput, ValidatorCrash
from harness.model.programs import Program
from harness.model.results import CaseResult
from harness.model.test_set import GeneratedData, InlineData, StoredData
from harness.model.verdict import Verdict
from harness.process.monitor.worker import Worker
from harness.search.group_settings import GroupSetting
from harness.search.measures import Metric, share_of
from harness.store.digests import file_digest

Source = GeneratedData | InlineData | StoredData
_NOISY_RUNS = 3


class Attempt(NamedTuple):
    """How a solution did on one input."""

    source: Source
    result: CaseResult
    data: bytes = b""  # the input, if the solution failed or was measured
    unusable: bool = (
        False  # the generator or the validator refused, so the solution did not run
    )
    digest: str = ""  # of the input
    answer: bytes | None = None  # if the solution failed, and there is one
    share: float = 1  # of the case's points, if it was accepted
    reading: float = 0  # of the gauge

    @property
    def passed(self) -> bool:
        return self.result.verdict is Verdict.AC and self.share >= 1

    @property
    def outcome(self) -> str:
        partial = self.result.verdict is Verdict.AC and not self.passed
        return (
            f"{self.share * 100:.4g}% of the points"
            if partial
            else str(self.result.verdict)
        )


class AttemptJob(NamedTuple):
    settings: tuple[GroupSetting, ...]
    source: Source
    tools: BuiltTools
    jury: BuiltJury
    solution: Program
    shorter_than: int | None = (
        None  # a generated input of this size or more is not tried
    )
    gauge: Metric | None = None
    record: float = math.inf  # a noisy reading above this is taken again

    def run(self, worker: Worker) -> Attempt:
        folder = worker.fresh_folder("attempt")
        ready = files_in(folder, self.settings[0].case, self.tools)
        try:
            if (setting := self._made(worker, folder)) is None:
                return Attempt(self.source, CaseResult(Verdict.AC), unusable=True)
            attempt = self._steadied(worker, setting, ready)
        except (GeneratorFault, InvalidInput, ValidatorCrash) as error:
            return Attempt(
                self.source, CaseResult(Verdict.JE, str(error)), unusable=True
            )
        except JudgeError as error:
            attempt = Attempt(self.source, CaseResult(Verdict.JE, str(error)))
        attempt = attempt._replace(digest=file_digest(ready.input))
        if attempt.passed:
            return (
                attempt._replace(data=files.read(ready.input))
                if self.gauge
                else attempt
            )
        answer = (
            files.read(ready.answer)
            if ready.answered and os.path.exists(ready.answer)
            else None
        )
        return attempt._replace(data=files.read(ready.input), answer=answer)

    def _made(self, worker: Worker, folder: str) -> GroupSetting | None:
        """Writes the input and its answer, under the first setting whose constraints the input meets."""
        source, refusals = self.source, []
        for setting in self.settings:
            # Inline data has come from a generator or from an edit, and must stay as it is.
            case = setting.case._replace(input=source, verbatim=True)
            try:
                return (
                    setting
                    if materialise(worker, case, self.tools, folder, self.shorter_than)
                    else None
                )
            except InvalidInput as error:
                refusals.append(error)
                source = inline(files.read(f"{folder}/input"))
        raise refusals[0]

    def _steadied(
        self, worker: Worker, setting: GroupSetting, ready: CaseFiles
    ) -> Attempt:
        """Noise only adds to time and memory, so the least of a few readings is the truest. Any failure stands."""
        attempt = self._judged(worker, setting, ready)
        for _ in range(_NOISY_RUNS - 1 if self.gauge and self.gauge.noisy else 0):
            if (
                attempt.reading <= self.record
                or attempt.result.verdict is not Verdict.AC
            ):
                break
            again = self._judged(worker, setting, ready)
            if again.result.verdict is not Verdict.AC:
                return again
            attempt = attempt._replace(
                reading=min(attempt.reading, again.reading),
                share=min(attempt.share, again.share),
            )
        return attempt

    def _judged(
        self, worker: Worker, setting: GroupSetting, ready: CaseFiles
    ) -> Attempt:
        keeps = self.gauge and self.gauge.needs_output(ready)
        jury = (
            self.jury._replace(keep=worker.fresh_folder("measured"))
            if keeps
            else self.jury
        )
        result = CaseJob.of(jury, self.solution, setting.case, ready).run(worker)
        if result.verdict is not Verdict.AC:
            return Attempt(self.source, result, reading=math.inf)
        reading = (
            self.gauge.read(worker, result, ready, setting.points) if self.gauge else 0
        )
        return Attempt(
            self.source, result, share=share_of(result, setting.points), reading=reading
        )


class InputTester(NamedTuple):
    """One solution and one problem, ready for input after input."""

    session: Session
    settings: tuple[GroupSetting, ...]
    tools: BuiltTools
    jury: BuiltJury
    solution: Program

    def job(self, source: Source) -> AttemptJob:
        tools = self.tools.for_case(self.settings[0].case._replace(input=source))
        return AttemptJob(
            settings=self.settings,
            source=source,
            tools=tools,
            jury=self.jury,
            solution=self.solution,
        )

    def first(
        self,
        sources: Iterable[Source],
        wanted: Callable[[Attempt], bool],
        shorter_than: int | None = None,
    ) -> tuple[int, Attempt] | None:
        """The first wanted attempt in the order given, however the workers happen to finish."""
        found: dict[int, Attempt] = {}

        def jobs() -> Iterator[tuple[int, AttemptJob]]:
            for index, source in enumerate(sources):
                if found:
                    return
                yield index, self.job(source)._replace(shorter_than=shorter_than)

        for index, attempt in self.session.executor.stream(jobs()):
            if wanted(attempt):
                found[index] = attempt
        return min(found.items()) if found else None


def inline(data: bytes) -> InlineData:
    return InlineData(data.decode("utf-8", "surrogateescape"))

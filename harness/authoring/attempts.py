"""Tries a solution on inputs that are in no test set."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from harness import files
from harness.errors import JudgeError
from harness.judging.case import CaseJob
from harness.judging.inputs import GeneratorFault, files_in, materialise
from harness.judging.jury import Jury
from harness.judging.session import Session
from harness.judging.tools import InvalidInput, Toolbox, ValidatorCrash
from harness.model.programs import Program
from harness.model.results import CaseResult
from harness.model.tests import Case, Generated, Inline
from harness.model.verdict import Verdict
from harness.process.watch.worker import Worker
from harness.store.digests import file_digest


class Attempt(NamedTuple):
    """How a solution did on one input."""

    source: Generated | Inline
    result: CaseResult
    data: bytes = b""  # the input, unless the solution passed
    unusable: bool = False  # the generator or the validator refused, so the solution did not run
    digest: str = ""  # of the input
    answer: bytes | None = None  # if the solution failed, and there is one


class _AttemptJob(NamedTuple):
    case: Case
    source: Generated | Inline
    tools: Toolbox
    jury: Jury
    solution: Program
    shorter_than: int | None  # a generated input of this size or more is not tried

    def run(self, worker: Worker) -> Attempt:
        folder = worker.fresh_folder("attempt")
        ready = files_in(folder, self.case, self.tools)
        try:
            # Inline data has come from a generator or from the shrinker, and must stay as it is.
            case = self.case._replace(input=self.source, verbatim=True)
            if not materialise(worker, case, self.tools, folder, self.shorter_than):
                return Attempt(self.source, CaseResult(Verdict.AC), unusable=True)
            result = CaseJob.of(self.jury, self.solution, self.case, ready).run(worker)
        except (GeneratorFault, InvalidInput, ValidatorCrash) as error:
            return Attempt(self.source, CaseResult(Verdict.JE, str(error)), unusable=True)
        except JudgeError as error:
            result = CaseResult(Verdict.JE, str(error))
        attempt = Attempt(self.source, result, digest=file_digest(ready.input))
        if result.verdict is Verdict.AC:
            return attempt
        answer = files.read(ready.answer) if ready.answered and os.path.exists(ready.answer) else None
        return attempt._replace(data=files.read(ready.input), answer=answer)


class Tester(NamedTuple):
    """One solution and one problem, ready for input after input."""

    session: Session
    case: Case
    tools: Toolbox
    jury: Jury
    solution: Program

    def first(
        self, sources: Iterable[Generated | Inline], wanted: Callable[[Attempt], bool], shorter_than: int | None = None
    ) -> tuple[int, Attempt] | None:
        """The first wanted attempt in the order given, however the workers happen to finish."""
        found: dict[int, Attempt] = {}

        def jobs() -> Iterator[tuple[int, _AttemptJob]]:
            for index, source in enumerate(sources):
                if found:
                    return
                tools = self.tools.for_case(self.case._replace(input=source))
                yield (
                    index,
                    _AttemptJob(
                        case=self.case,
                        source=source,
                        tools=tools,
                        jury=self.jury,
                        solution=self.solution,
                        shorter_than=shorter_than,
                    ),
                )

        for index, attempt in self.session.executor.stream(jobs()):
            if wanted(attempt):
                found[index] = attempt
        return min(found.items()) if found else None


def inline(data: bytes) -> Inline:
    return Inline(data.decode("utf-8", "surrogateescape"))

"""Tries a solution on inputs that are in no test set."""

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


class Attempt(NamedTuple):
    """How a solution did on one input."""

    source: Generated | Inline
    result: CaseResult
    data: bytes = b""  # the input, unless the solution passed
    unusable: bool = False  # the generator or the validator refused, so the solution did not run


class _AttemptJob(NamedTuple):
    case: Case
    source: Generated | Inline
    tools: Toolbox
    jury: Jury
    solution: Program

    def run(self, worker: Worker) -> Attempt:
        folder = worker.fresh_folder("attempt")
        ready = files_in(folder, self.case, self.tools)
        try:
            materialise(worker, self.case._replace(input=self.source), self.tools, folder)
            result = CaseJob.of(self.jury, self.solution, self.case, ready).run(worker)
        except (GeneratorFault, InvalidInput, ValidatorCrash) as error:
            return Attempt(self.source, CaseResult(Verdict.JE, str(error)), unusable=True)
        except JudgeError as error:
            result = CaseResult(Verdict.JE, str(error))
        return Attempt(self.source, result, b"" if result.verdict is Verdict.AC else files.read(ready.input))


class Tester(NamedTuple):
    """One solution and one problem, ready for input after input."""

    session: Session
    case: Case
    tools: Toolbox
    jury: Jury
    solution: Program

    def first(
        self, sources: Iterable[Generated | Inline], wanted: Callable[[Attempt], bool]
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
                    _AttemptJob(case=self.case, source=source, tools=tools, jury=self.jury, solution=self.solution),
                )

        for index, attempt in self.session.executor.stream(jobs()):
            if wanted(attempt):
                found[index] = attempt
        return min(found.items()) if found else None


def inline(data: bytes) -> Inline:
    return Inline(data.decode("utf-8", "surrogateescape"))

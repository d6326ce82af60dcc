"""Tries a solution on inputs that are in no test set."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from harness import files
from harness.errors import JudgeError
from harness.judging.case import CaseJob
from harness.judging.inputs import CaseFiles, GeneratorFault, InvalidInput, Tools, materialise
from harness.judging.jury import Jury
from harness.judging.session import Session
from harness.model.programs import Program
from harness.model.results import CaseResult
from harness.model.tests import Case, Generated, Inline
from harness.model.verdict import Verdict
from harness.process.station import Station


class Attempt(NamedTuple):
    source: Generated | Inline
    result: CaseResult
    data: bytes = b""  # the input, unless the solution passed
    unusable: bool = False  # the generator or the validator refused, so the solution did not run


class _AttemptJob(NamedTuple):
    case: Case
    source: Generated | Inline
    tools: Tools
    jury: Jury
    solution: Program

    def run(self, station: Station) -> Attempt:
        folder = station.fresh_folder("attempt")
        ready = CaseFiles(f"{folder}/input", f"{folder}/answer")
        try:
            materialise(station, self.case._replace(input=self.source), self.tools, folder)
            result = CaseJob.of(self.jury, self.solution, self.case, ready).run(station)
        except (GeneratorFault, InvalidInput) as error:
            return Attempt(self.source, CaseResult(Verdict.JE, str(error)), unusable=True)
        except JudgeError as error:
            result = CaseResult(Verdict.JE, str(error))
        return Attempt(self.source, result, b"" if result.verdict is Verdict.AC else files.read(ready.input))


class Tester(NamedTuple):
    """One solution and one problem, ready for input after input."""

    session: Session
    case: Case
    tools: Tools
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
                used = [source.generator] if isinstance(source, Generated) else []
                tools = self.tools._replace(generators={name: self.tools.generators[name] for name in used})
                yield index, _AttemptJob(self.case, source, tools, self.jury, self.solution)

        for index, attempt in self.session.pool.stream(jobs()):
            if wanted(attempt):
                found[index] = attempt
        return min(found.items()) if found else None


def inline(data: bytes) -> Inline:
    return Inline(data.decode("utf-8", "surrogateescape"))

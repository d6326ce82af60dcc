"""One run of an exhaustive search: a solution on one branch of one input.

A branch lists which alternative the interactor takes at each of its first choices.
After them it takes the first. The kit reads the branch from its environment, and logs
each choice to the feedback folder.
"""

import hashlib
import os
from collections import Counter
from math import prod

from harness import files, kit
from harness.judging.evaluate import CaseFiles
from harness.judging.jury import BuiltJury
from harness.judging.tools import InvalidInput
from harness.model.task_types import InteractiveTask, TaskType
from harness.process.monitor.worker import Worker
from harness.records import NamedTuple
from harness.search.attempts import Attempt, SolutionTest
from harness.search.group_settings import GroupSetting
from harness.search.maker import InputSource, MadeInput, UnmadeInput
from harness.store.digests import digest
from harness.text import decode
from harness.workers.executor import Shared

# Lines such as `100 edit patterns`, in which an interactor says what a branch covers.
_COVERED_FILE = "covered.txt"

Branch = tuple[int, ...]


class BranchPoint(NamedTuple):
    """One choice of the interactor. Every run that comes to it must find it equal."""

    alternatives: int
    output_digest: str  # of the solution's tokens up to here
    grouping: str  # which of the secrets go with which alternative


class BranchLog(NamedTuple):
    """What the kit has logged of one run."""

    forks: tuple[BranchPoint, ...] = ()
    queries: int = 0
    pins: tuple[str, ...] = ()  # for each secret, a value that repeats the run
    secrets: int = 0  # for how many the run stands
    all_secrets: int = 0  # how many the input has, or 0 if that depends on the run
    is_sampled: bool = False  # a secret had too many candidates to be listed
    has_chosen: bool = False  # it has called `jury.choose`


class KnownInput(NamedTuple):
    """A valid input and its answer, which other branches need not make again."""

    source: InputSource
    setting: GroupSetting
    data: bytes
    answer: bytes
    has_answer: bool


class BranchResult(NamedTuple):
    """How a solution did on one branch of one input."""

    attempt: Attempt
    log: BranchLog = BranchLog()
    output_digest: str = ""
    covered: tuple[tuple[str, int], ...] = ()
    known_input: KnownInput | None = None  # if there are other branches
    is_invalid: bool = False  # the validator refused the input


def can_branch(task_type: TaskType) -> bool:
    """Whether one run of one interactor makes all of the jury's choices on a case."""
    return isinstance(task_type, InteractiveTask) and task_type.passes == 1


class BranchTest(NamedTuple):
    """The `InputTest` that judges a solution on one branch."""

    solution_test: Shared[SolutionTest]
    branch: Branch = ()

    def on_input(self, worker: Worker, made: MadeInput) -> BranchResult:
        """Judges the solution on a valid input, and reads what the interactor left."""
        test = self.solution_test.value
        jury = _on_branch(test.jury, self.branch)
        jury = jury._replace(keep=worker.fresh_folder("exhaustive"))
        attempt = test._replace(jury=jury).on_input(worker, made)
        if not attempt.result.kept_folder:  # the harness has failed
            return BranchResult(attempt)

        output = files.read(f"{attempt.result.kept_folder}/out")
        result = BranchResult(attempt, output_digest=digest([output]))
        if not can_branch(jury.task_type):
            return result
        result = result._replace(
            log=_parse_log(_feedback_lines(worker, kit.BRANCH_LOG), output),
            covered=_parse_covered(_feedback_lines(worker, _COVERED_FILE)),
        )
        if result.log.forks and not self.branch:
            result = result._replace(known_input=_read_known_input(made))
        return result

    def on_error(self, unmade: UnmadeInput) -> BranchResult:
        """Gives the result for an input that could not be made, or is invalid."""
        attempt = self.solution_test.value.on_error(unmade)
        return BranchResult(attempt, is_invalid=isinstance(unmade.error, InvalidInput))


class CaseBranchJob(NamedTuple):
    """Judges the first branch of one of the problem's own cases."""

    made: MadeInput
    test: BranchTest

    def run(self, worker: Worker) -> BranchResult:
        """Judges the solution on the case's files."""
        return self.test.on_input(worker, self.made)


class OtherBranchJob(NamedTuple):
    """Judges a further branch of an input."""

    known: KnownInput
    test: BranchTest

    def run(self, worker: Worker) -> BranchResult:
        """Writes the input's files again, and judges the solution on them."""
        known = self.known
        folder = worker.fresh_folder("attempt")
        case_files = CaseFiles(f"{folder}/input", f"{folder}/answer", known.has_answer)
        files.write(case_files.input, known.data)
        files.write(case_files.answer, known.answer)
        made = MadeInput(known.source, known.setting, case_files)
        return self.test.on_input(worker, made)


def with_pins(data: bytes, pins: tuple[str, ...]) -> bytes:
    """Returns an input with these pins in place of its own."""
    while data.startswith(kit.PIN_PREFIX.encode()):
        data = data.partition(b"\n")[2]
    return "".join(f"{kit.PIN_PREFIX} {pin}\n" for pin in pins).encode() + data


def _on_branch(jury: BuiltJury, branch: Branch) -> BuiltJury:
    task_type = jury.task_type
    if not isinstance(task_type, InteractiveTask) or not can_branch(task_type):
        return jury
    source = task_type.interactor.source
    interactor = jury.programs[source]
    variable = f"{kit.BRANCH_VARIABLE}={' '.join(map(str, branch))}"
    interactor = interactor._replace(env=(*interactor.env, variable))
    return jury._replace(programs={**jury.programs, source: interactor})


def _read_known_input(made: MadeInput) -> KnownInput:
    return KnownInput(
        source=made.source,
        setting=made.setting,
        data=files.read(made.files.input),
        answer=files.read(made.files.answer),
        has_answer=made.files.has_answer,
    )


def _feedback_lines(worker: Worker, name: str) -> list[str]:
    path = f"{worker.feedback}/{name}"
    if not os.path.isfile(path):
        return []
    return decode(files.read(path)).splitlines()


def _parse_log(lines: list[str], output: bytes) -> BranchLog:
    """Reads the kit's log. `output` is all that the solution wrote."""
    tokens = output.split()
    tokens_hashed = 0
    output_hash = hashlib.sha256()
    forks = []
    first_counts: dict[str, str] = {}  # these three are by the secret's number
    counts: dict[str, str] = {}
    pins: dict[str, str] = {}
    for line in lines:
        match line.split("\t"):
            case ["choice", alternatives, tokens_read, grouping]:
                for token in tokens[tokens_hashed : int(tokens_read)]:
                    output_hash.update(token + b" ")
                tokens_hashed = int(tokens_read)
                forks.append(
                    BranchPoint(int(alternatives), output_hash.hexdigest(), grouping)
                )
            case ["secret", number, count, pin]:
                first_counts.setdefault(number, count)
                counts[number] = count
                pins[number] = pin

    if not counts:
        return BranchLog()
    if "sampled" in counts.values():
        return BranchLog(is_sampled=True)
    return BranchLog(
        forks=tuple(forks),
        queries=lines.count("query"),
        pins=tuple(pins.values()),
        secrets=prod(map(int, counts.values())),
        all_secrets=int(first_counts["0"]) if len(counts) == 1 else 0,
        has_chosen="chosen" in lines,
    )


def _parse_covered(lines: list[str]) -> tuple[tuple[str, int], ...]:
    covered: Counter[str] = Counter()
    for line in lines:
        count, _, what = line.partition(" ")
        if count.isdecimal():
            covered[what] += int(count)
    return tuple(covered.items())

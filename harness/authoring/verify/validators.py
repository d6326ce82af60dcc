"""Tries a problem's validators on inputs that they must reject, or accept."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from random import Random

from harness import files
from harness.authoring.verify.findings import Finding, ok_or_failed
from harness.authoring.verify.inputs import stored_path
from harness.errors import JudgeError, MachineFault, UsageError
from harness.formats.case_text import tidy
from harness.judging.evaluate import CaseFiles
from harness.judging.session import Session
from harness.judging.tools import (
    BuiltTools,
    InvalidInput,
    ValidatorCrash,
    validate,
    validator_calls,
)
from harness.model.problem import Problem, WorkspaceOrigin
from harness.model.task_types import CommunicationTask, InteractiveTask
from harness.model.test_set import Case
from harness.process.monitor.worker import Worker
from harness.records import NamedTuple
from harness.text import plural

_SPOILT_CASES = 3
_SMALL_INPUT_BYTES = 64 * 1024
_EXCERPT_BYTES = 4096  # from each end of an input, to see what the format allows
# A validator that believes a huge count may loop for as long as it is allowed to.
_SPOILT_RUN_S = 2
_HUGE_NUMBER = b"9" * 30
_FIRST_NUMBER = rb"\A(?:0|[1-9]\d{0,18})(?=\s)"
_LAST_NUMBER = rb"(?<!\S)-?(?:0|[1-9]\d{0,18})(?=\s*\Z)"


class Defect(NamedTuple):
    """A way to spoil an input."""

    description: str  # completes "it accepts ..."
    spoil: Callable[[bytes], bytes]
    # Unless this holds of every case, the format may well allow a spoilt copy.
    is_expected: Callable[[bytes], object]
    is_of_layout: bool = False


def _replacing(pattern: bytes, replacement: bytes) -> Callable[[bytes], bytes]:
    return lambda data: re.sub(pattern, replacement, data, count=1)


def _lacking(pattern: bytes) -> Callable[[bytes], bool]:
    return lambda data: not re.search(pattern, data)


def _starts_with_number(data: bytes) -> bool:
    return bool(re.match(_FIRST_NUMBER, data))


def _ends_with_number(data: bytes) -> bool:
    return bool(re.search(_LAST_NUMBER, data.rstrip()[-32:]))


def _states_its_length(data: bytes) -> bool:
    """Whether the first line counts the lines after it. An excerpt is believed to."""
    if len(data) >= 2 * _EXCERPT_BYTES:
        return True
    first_line, _, rest = data.partition(b"\n")
    return b"%d" % rest.count(b"\n") in first_line.split()


def _without_last_line(data: bytes) -> bytes:
    before, line_end, _ = data.removesuffix(b"\n").rpartition(b"\n")
    return before + line_end or data


_IS_TEXT = _lacking(rb"[\x00-\x08]")

DEFECTS = (
    Defect("random bytes", lambda _: Random(1).randbytes(256), _IS_TEXT),
    Defect("an empty input", lambda _: b"", _starts_with_number),
    Defect("junk after the end", lambda data: data + b"\x01\xff ?\n", _IS_TEXT),
    Defect("an input without its last line", _without_last_line, _states_its_length),
    Defect(
        "30 digits as the first number",
        _replacing(_FIRST_NUMBER, _HUGE_NUMBER),
        _starts_with_number,
    ),
    Defect(
        "30 digits as the last number",
        _replacing(_LAST_NUMBER, _HUGE_NUMBER),
        _ends_with_number,
    ),
    Defect(
        "a minus and 30 digits as the last number",
        _replacing(_LAST_NUMBER, b"-" + _HUGE_NUMBER),
        _ends_with_number,
    ),
    Defect(
        "a word as the last number", _replacing(_LAST_NUMBER, b"x"), _ends_with_number
    ),
    Defect(
        "a leading zero in the first number",
        _replacing(_FIRST_NUMBER, rb"0\g<0>"),
        _starts_with_number,
        is_of_layout=True,
    ),
    Defect(
        "a space at the end of a line",
        _replacing(rb"(?<=\d)\n", b" \n"),
        _lacking(rb" \n"),
        is_of_layout=True,
    ),
    Defect(
        "two spaces between numbers",
        _replacing(rb"(?<=\d) (?=-?\d)", b"  "),
        _lacking(rb"  "),
        is_of_layout=True,
    ),
    Defect(
        "an empty line at the end",
        lambda data: data + b"\n",
        _lacking(rb"(\A|\n)\n"),
        is_of_layout=True,
    ),
    Defect(
        "a last line with no line end",
        lambda data: data.removesuffix(b"\n"),
        lambda data: data.endswith(b"\n"),
        is_of_layout=True,
    ),
    Defect(
        "Windows line ends",
        lambda data: data.replace(b"\n", b"\r\n"),
        _lacking(rb"\r"),
        is_of_layout=True,
    ),
)


def check_spoilt_copies(
    session: Session,
    problem: Problem,
    tools: BuiltTools,
    case_files: Mapping[str, CaseFiles],
) -> Iterator[Finding]:
    """Checks that the validators reject spoilt copies of a few valid inputs.

    No copy is sure to be invalid. So only validators that accept them all fail, and a
    defect is named only if it passes in every copy, and no case suggests that it may.
    """
    if len(tools.validators) < len(problem.tools.validators):
        return  # a validator that was skipped might reject them
    originals = _cases_to_spoil(problem, tools, case_files)
    if not originals:
        return
    limits = tools.resource_limits._replace(cpu_s=_SPOILT_RUN_S)
    tools = tools._replace(resource_limits=limits)
    jobs = {}
    for defect in DEFECTS:
        copies = [
            (case, defect.spoil(data))
            for case, data in originals
            if defect.spoil(data) != data
        ]
        if copies:
            jobs[defect] = _SpoiltCopiesJob(tools, copies)
    outcomes = session.executor.map(jobs.values())
    accepted = [defect for defect, passes in zip(jobs, outcomes, strict=True) if passes]

    if len(accepted) == len(jobs):
        case, _ = originals[0]
        detail = f"it rejects no spoilt copy of case {case.name}, and no random bytes"
        yield Finding("failed", "the validator accepts everything", [detail])
        return
    suspicious = _suspicious(accepted, problem, case_files)
    details = [
        f"{defect.description}, in a copy of case {jobs[defect].copies[0][0].name}"
        for defect in suspicious
    ]
    if details:
        text = "the validator accepts these, which are probably not valid"
        yield Finding("warning", text, details)
    else:
        rejected = plural(len(jobs) - len(accepted), "spoilt input")
        yield Finding("ok", f"the validator rejects {rejected}")


def check_valid_examples(
    session: Session, problem: Problem, tools: BuiltTools
) -> Iterator[Finding]:
    """Checks that the validators accept the inputs that a package says they must."""
    examples = problem.tools.valid_inputs
    if not examples:
        return
    refusals = session.executor.map(_AcceptanceJob(case, tools) for case in examples)
    count = plural(len(examples), "valid input")
    yield ok_or_failed(
        [refusal for refusal in refusals if refusal],
        ok=f"the validators accept {count} of their own tests",
        failed="the validators reject some valid inputs",
    )


def check_invalid_examples(
    session: Session, problem: Problem, tools: BuiltTools
) -> Iterator[Finding]:
    """Checks that the validators reject the inputs in invalid_input."""
    examples = problem.tools.invalid_inputs
    if not examples:
        return
    jobs = [_RejectionJob(case, tools, stored_path(case.input)) for case in examples]
    accepted = _names_of_accepted(session, jobs)
    if accepted and len(tools.validators) < len(problem.tools.validators):
        text = "only a skipped validator could reject these invalid inputs"
        yield Finding("warning", text, accepted)
        return
    yield ok_or_failed(
        accepted,
        ok=f"the validators reject {plural(len(examples), 'invalid input')}",
        failed="the validators accept some invalid inputs",
    )
    if isinstance(problem.origin, WorkspaceOrigin):
        rejected = [job for job in jobs if job.case.name not in accepted]
        yield from _check_invalid_once_tidied(session, rejected)


def _check_invalid_once_tidied(
    session: Session, jobs: Sequence["_RejectionJob"]
) -> Iterator[Finding]:
    """An editor's line ends can make an example pass that tests something else."""
    tidied_jobs = []
    for number, job in enumerate(jobs):
        data = files.read(job.path)
        try:
            tidied = tidy(data, job.case.name)
        except UsageError:
            continue  # it is no text
        if tidied != data:
            path = f"{session.folder}/tidied-{number}"
            files.write(path, tidied)
            tidied_jobs.append(job._replace(path=path))
    names = _names_of_accepted(session, tidied_jobs)
    if names:
        text = "these are invalid only by their blanks, line ends or encoding"
        yield Finding("note", text, names)


def _names_of_accepted(session: Session, jobs: Sequence["_RejectionJob"]) -> list[str]:
    rejections = session.executor.map(jobs)
    return [
        job.case.name
        for job, is_rejected in zip(jobs, rejections, strict=True)
        if not is_rejected
    ]


def _cases_to_spoil(
    problem: Problem, tools: BuiltTools, case_files: Mapping[str, CaseFiles]
) -> list[tuple[Case, bytes]]:
    """Returns a few small cases of different sizes, with their inputs."""
    sizes = {
        case.name: os.path.getsize(case_files[case.name].input)
        for case in problem.tests.cases.values()
        if validator_calls(case, tools)
    }
    by_size = sorted(sizes, key=lambda name: sizes[name])
    small = [name for name in by_size if sizes[name] <= _SMALL_INPUT_BYTES]
    step = max(1, len(small) // _SPOILT_CASES)
    chosen = small[::step][:_SPOILT_CASES] or by_size[:1]
    return [
        (problem.tests.cases[name], files.read(case_files[name].input))
        for name in chosen
    ]


def _suspicious(
    accepted: Sequence[Defect], problem: Problem, case_files: Mapping[str, CaseFiles]
) -> list[Defect]:
    """Returns those of the defects that the problem's format is unlikely to allow."""
    if isinstance(problem.task_type, InteractiveTask | CommunicationTask):
        # Only the jury reads such an input, so no solution can trip on its layout.
        accepted = [defect for defect in accepted if not defect.is_of_layout]
    if not accepted:
        return []
    excerpts = [_both_ends(paths.input) for paths in case_files.values()]
    return [defect for defect in accepted if all(map(defect.is_expected, excerpts))]


def _both_ends(path: str) -> bytes:
    with open(path, "rb") as file:
        start = file.read(_EXCERPT_BYTES)
        file.seek(max(len(start), os.path.getsize(path) - _EXCERPT_BYTES))
        return start + file.read()


# The jobs that run in a worker.


class _AcceptanceJob(NamedTuple):
    """Returns why the validators refuse an example, or "" if they accept it."""

    case: Case
    tools: BuiltTools

    def run(self, worker: Worker) -> str:
        try:
            validate(worker, self.case, self.tools, stored_path(self.case.input))
        except (InvalidInput, JudgeError) as error:
            return f"{self.case.name}: {error}"
        return ""


class _RejectionJob(NamedTuple):
    """Returns whether the validators refuse an input, if only by crashing."""

    case: Case
    tools: BuiltTools
    path: str

    def run(self, worker: Worker) -> bool:
        try:
            validate(worker, self.case, self.tools, self.path)
        except (InvalidInput, ValidatorCrash):
            return True
        return False


class _SpoiltCopiesJob(NamedTuple):
    """Returns whether the validators accept every one of some inputs."""

    tools: BuiltTools
    copies: list[tuple[Case, bytes]]

    def run(self, worker: Worker) -> bool:
        path = f"{worker.folder}/spoilt-input"
        for case, data in self.copies:
            files.write(path, data)
            try:
                validate(worker, case, self.tools, path)
            except MachineFault:
                raise
            except (InvalidInput, JudgeError):
                return False
        return True

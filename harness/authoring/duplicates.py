"""Finds the test case that already has a given input."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from harness.authoring.memo import CheckMemo
from harness.errors import JudgeError, UsageError
from harness.judging.cases import (
    as_saved,
    case_files_in,
    given_bytes,
    job_for_case,
    run_generator_call,
)
from harness.judging.session import Session
from harness.judging.tools import BuiltTools, build_tools
from harness.model.problem import Problem
from harness.model.test_set import Case, GeneratedData
from harness.process.monitor.worker import Worker
from harness.records import NamedTuple
from harness.store.digests import digest, file_digest

_MAX_GENERATED_COMPARED = 2000


def find_duplicate(
    session: Session, problem: Problem, data: bytes, cases: Sequence[Case]
) -> Case | None:
    """Returns a case whose input is `data`, if there is one.

    A broken case has no input to compare, and must not keep others from being added.
    """
    generated = []
    for case in cases:
        if isinstance(case.input, GeneratedData):
            generated.append(case)
            continue
        with suppress(UsageError):
            if _equals(given_bytes(case.input, case.verbatim), data):
                return case

    compared = generated[-_MAX_GENERATED_COMPARED:]
    digests = _input_digests(session, problem, compared)
    wanted = digest([data])
    for case in compared:
        if digests.get(case.name) == wanted:
            return case
    if len(digests) < len(generated):
        session.progress.note(
            f"the input was compared with only {len(digests)} of the {len(generated)} "
            "generated cases; 'judge verify' checks them all"
        )
    return None


def _input_digests(
    session: Session, problem: Problem, cases: Sequence[Case]
) -> dict[str, str]:
    """Returns the digest of each input that can be generated, by the case's name.

    A case that is not in the cache is only generated, and neither validated nor
    answered.
    """
    if not cases:
        return {}
    try:
        tools = build_tools(session, problem, cases)
    except (UsageError, JudgeError):
        return _digests_by_generator(session, problem, cases)

    digests = {}
    jobs = {}
    keys = {}
    for case in cases:
        making = job_for_case(session, tools, case)
        folder = session.store.find(making.key)
        if folder:
            digests[case.name] = file_digest(case_files_in(folder, case, tools).input)
        else:
            keys[case.name] = making.key
            jobs[making.key] = _InputDigestJob(making.case, making.tools)
    session.progress.status(f"{problem.name}: looking for the same input")
    generated = CheckMemo(session, problem, "inputs", tools.programs()).results(jobs)
    for name, key in keys.items():
        input_digest = generated[key]
        if input_digest:
            digests[name] = input_digest
    return digests


def _digests_by_generator(
    session: Session, problem: Problem, cases: Sequence[Case]
) -> dict[str, str]:
    """Takes the generators one at a time, since some program cannot be built."""
    by_generator: dict[str, list[Case]] = {}
    for case in cases:
        assert isinstance(case.input, GeneratedData)
        by_generator.setdefault(case.input.generator, []).append(case)
    digests: dict[str, str] = {}
    if len(by_generator) > 1:
        for alike in by_generator.values():
            digests |= _input_digests(session, problem, alike)
    return digests


class _InputDigestJob(NamedTuple):
    """Returns the digest of a generated input, or None if its generator fails."""

    case: Case
    tools: BuiltTools

    def run(self, worker: Worker) -> str | None:
        assert isinstance(self.case.input, GeneratedData)
        try:
            output = run_generator_call(worker, self.case.input, self.tools)
            return digest(as_saved(self.case, output))
        except (UsageError, JudgeError):
            return None


def _equals(chunks: Iterable[bytes], data: bytes) -> bool:
    offset = 0
    for chunk in chunks:
        if not data.startswith(chunk, offset):
            return False
        offset += len(chunk)
    return offset == len(data)

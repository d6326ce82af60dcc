"""Finds the test case that already has a given input."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from harness import files
from harness.errors import JudgeError, UsageError
from harness.judging.cases import given_bytes, prepare_cases
from harness.judging.session import Session
from harness.model.problem import Problem
from harness.model.test_set import Case, GeneratedData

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
    paths = _generate_inputs(session, problem, compared)
    for case in compared:
        if case.name in paths and _equals(files.chunks(paths[case.name]), data):
            return case
    if len(paths) < len(generated):
        session.progress.note(
            f"the input was compared with only {len(paths)} of the {len(generated)} "
            "generated cases; 'judge verify' checks them all"
        )
    return None


def _generate_inputs(
    session: Session, problem: Problem, cases: Sequence[Case]
) -> dict[str, str]:
    """Returns the path of each input that can be made, by the case's name."""
    if not cases:
        return {}
    with suppress(UsageError, JudgeError):
        case_files = prepare_cases(session, problem, cases)
        return {name: paths.input for name, paths in case_files.items()}
    inputs: dict[str, str] = {}
    if len(cases) > 1:
        for case in cases:  # the sound ones are in the cache by now
            inputs |= _generate_inputs(session, problem, [case])
    return inputs


def _equals(chunks: Iterable[bytes], data: bytes) -> bool:
    offset = 0
    for chunk in chunks:
        if not data.startswith(chunk, offset):
            return False
        offset += len(chunk)
    return offset == len(data)

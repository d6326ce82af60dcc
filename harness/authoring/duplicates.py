"""Finds the case that already has an input."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from harness import files
from harness.errors import JudgeError, UsageError
from harness.judging.inputs import given_bytes, prepare
from harness.judging.session import Session
from harness.model.problem import Problem
from harness.model.tests import Case, Generated

_MOST_GENERATED = 2000


def twin_of(session: Session, problem: Problem, data: bytes, cases: Sequence[Case]) -> Case | None:
    """A case that is broken has no input to compare, and must not keep others from being added."""
    generated = []
    for case in cases:
        if isinstance(case.input, Generated):
            generated.append(case)
            continue
        with suppress(UsageError):
            if _same(given_bytes(case.input, case.verbatim), data):
                return case
    compared = generated[-_MOST_GENERATED:]
    inputs = _generated_inputs(session, problem, compared)
    twin = next(
        (case for case in compared if case.name in inputs and _same(files.chunks(inputs[case.name]), data)), None
    )
    if twin is None and len(inputs) < len(generated):
        session.progress.note(
            f"the input was compared with only {len(inputs)} of the {len(generated)} generated cases; "
            "'judge verify' checks them all"
        )
    return twin


def _generated_inputs(session: Session, problem: Problem, cases: Sequence[Case]) -> dict[str, str]:
    try:
        return {name: ready.input for name, ready in prepare(session, problem, cases).items()} if cases else {}
    except (UsageError, JudgeError):
        if len(cases) == 1:
            return {}
    # The sound ones are in the cache by now.
    return {name: path for case in cases for name, path in _generated_inputs(session, problem, [case]).items()}


def _same(chunks: Iterable[bytes], data: bytes) -> bool:
    at = 0
    for chunk in chunks:
        if not data.startswith(chunk, at):
            return False
        at += len(chunk)
    return at == len(data)

"""Adds a case to a problem's tests.yaml."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from harness import files
from harness.authoring import yaml_edit
from harness.authoring.transaction import Transaction
from harness.errors import JudgeError, UsageError
from harness.formats.case_text import tidy
from harness.formats.settings import Node
from harness.formats.workspace.load import load_problem
from harness.formats.workspace.test_set import with_case
from harness.judging.cases import GeneratorFault, given_bytes, prepare
from harness.judging.schedule import judge
from harness.judging.session import Session
from harness.judging.tally import StopRule
from harness.judging.tools import InvalidInput
from harness.model.limits import MAX_CASES
from harness.model.problem import PackageOrigin, Problem, WorkspaceOrigin
from harness.model.results import ProblemResults, SubmissionResult
from harness.model.test_set import Case, FileData, GeneratedData, TestSet, seeded
from harness.search.group_settings import GroupSetting, setting_in, settings_of
from harness.search.inputs import inline
from harness.text import is_one_line

# Finds the case that already has an input.

_MOST_GENERATED = 2000


def twin_of(
    session: Session, problem: Problem, data: bytes, cases: Sequence[Case]
) -> Case | None:
    """A case that is broken has no input to compare, and must not keep others from being added."""
    generated = []
    for case in cases:
        if isinstance(case.input, GeneratedData):
            generated.append(case)
            continue
        with suppress(UsageError):
            if _same(given_bytes(case.input, case.verbatim), data):
                return case
    compared = generated[-_MOST_GENERATED:]
    inputs = _generated_inputs(session, problem, compared)
    twin = next(
        (
            case
            for case in compared
            if case.name in inputs and _same(files.chunks(inputs[case.name]), data)
        ),
        None,
    )
    if twin is None and len(inputs) < len(generated):
        session.progress.note(
            f"the input was compared with only {len(inputs)} of the {len(generated)} generated cases; "
            "'judge verify' checks them all"
        )
    return twin


def _generated_inputs(
    session: Session, problem: Problem, cases: Sequence[Case]
) -> dict[str, str]:
    try:
        return (
            {
                name: ready.input
                for name, ready in prepare(session, problem, cases).items()
            }
            if cases
            else {}
        )
    except (UsageError, JudgeError):
        if len(cases) == 1:
            return {}
    # The sound ones are in the cache by now.
    return {
        name: path
        for case in cases
        for name, path in _generated_inputs(session, problem, [case]).items()
    }


def _same(chunks: Iterable[bytes], data: bytes) -> bool:
    at = 0
    for chunk in chunks:
        if not data.startswith(chunk, at):
            return False
        at += len(chunk)
    return at == len(data)


_LONGEST_INLINE = 4096


class NewCase(NamedTuple):
    """A case that is to be added, and where."""

    case: Case
    group: str  # "" until it is `placed`
    why: str = ""


def editable(session: Session, problem: Problem) -> WorkspaceOrigin:
    if not isinstance(problem.origin, WorkspaceOrigin):
        why = (
            "a package is never written to"
            if isinstance(problem.origin, PackageOrigin)
            else "loose files have no tests.yaml"
        )
        raise UsageError(f"{why}; this command needs a problem of a workspace")
    session.workspace.require_writable()
    return problem.origin


def blank_case(
    problem: Problem, name: str, group: str | None, why: str | None
) -> NewCase:
    """Checks the name, the group and that there is room. The caller gives the case its input."""
    if not name.strip() or name != name.strip() or not is_one_line(name):
        raise UsageError(
            f"'{name}' cannot be a case's name; use one line, without blanks at its ends"
        )
    if name in problem.tests.cases:
        raise UsageError(
            f"the name '{name}' is already in use, at {problem.tests.cases[name].origin}"
        )
    if len(problem.tests.cases) >= MAX_CASES:
        raise UsageError(
            f"{problem.name} has {MAX_CASES:,} cases, and a problem may have no more"
        )
    why = " ".join((why or "").encode(errors="replace").decode().split())
    case = (
        setting_in(problem, group or "").case
        if group or not problem.tests.root.members
        else Case("", FileData(""))
    )
    return NewCase(case._replace(name=name), group or "", why)


def with_found_input(new: NewCase, data: bytes) -> NewCase:
    """An input that a search has found is kept byte for byte, since its blanks may be why a solution fails."""
    case = new.case._replace(
        input=inline(data), verbatim=tidy(data, "the input") != data
    )
    return new._replace(case=case)


def placed(session: Session, problem: Problem, new: NewCase) -> NewCase:
    """Gives a case with no group the first of `settings_of` whose constraints it meets. A named group must take it."""

    def first_fit(settings: Iterable[GroupSetting]) -> NewCase | None:
        for setting in settings:
            case = new.case._replace(
                checker_args=setting.case.checker_args,
                validations=setting.case.validations,
            )
            try:
                prepare(session, problem, [case])
            except InvalidInput as error:
                refusals[setting.group] = str(error)
                continue
            except JudgeError:
                pass  # `try_out` meets it again, and knows whether to go on
            return NewCase(case, setting.group, new.why)
        return None

    refusals: dict[str, str] = {}
    if found := first_fit(
        [setting_in(problem, new.group)] if new.group else settings_of(problem, None)
    ):
        return found
    if new.group and (other := first_fit(settings_of(problem, None))):
        raise UsageError(
            f"{refusals[new.group]}\nIt breaks the constraints of group {new.group}, and meets those of {other.group}."
        )
    if new.group or len(set(refusals.values())) == 1:
        raise UsageError(next(iter(refusals.values())))
    reasons = (
        f"\n  {group}: {why.partition('invalid input: ')[2]}"
        for group, why in refusals.items()
    )
    raise UsageError(
        f"case '{new.case.name}': invalid input: it meets the constraints of no group{''.join(reasons)}"
    )


class AddOutcome(NamedTuple):
    """What came of a case before it was added."""

    data: bytes | None  # None if its generator failed
    problem_results: (
        ProblemResults | None
    )  # None if the jury failed before any contestant ran
    tests: TestSet  # with the case


def try_out(
    session: Session, problem: Problem, new: NewCase, force: bool
) -> AddOutcome:
    """Refuses an invalid or duplicate input, and judges the contestants on any other."""
    case, data = new.case, None
    tests = with_case(problem.tests, case, new.group, new.why)
    if not isinstance(case.input, GeneratedData):
        data = b"".join(given_bytes(case.input, case.verbatim))
    problem_results = None
    try:
        ready = prepare(session, problem, [case])[case.name]
    except JudgeError as error:
        _pass_over(session, case, error, force)
        ready = None
    if data is None and ready:
        data = files.read(ready.input)
    _require_distinct(session, problem, case, data, list(problem.tests.cases.values()))
    if ready:
        alone = tests.keeping(lambda each: each.name == case.name)
        try:
            problem_results = judge(
                session,
                problem._replace(tests=tests),
                alone,
                problem.submissions,
                StopRule(),
            )
        except JudgeError as error:
            _pass_over(session, case, error, force)
    if session.interrupted:
        raise KeyboardInterrupt
    return AddOutcome(data, problem_results, tests)


def _pass_over(session: Session, case: Case, error: JudgeError, force: bool) -> None:
    if force:
        session.progress.note(f"the jury fails on this case: {error}")
        return
    advice = "--force adds it anyway"
    if (
        isinstance(error, GeneratorFault)
        and isinstance(case.input, GeneratedData)
        and seeded(case.input, 1) != case.input
    ):
        advice = "if the generator takes no seed=, give --word-for-word"
    raise JudgeError(f"{error}\nThe case was not added; {advice}.")


def _require_distinct(
    session: Session,
    problem: Problem,
    case: Case,
    data: bytes | None,
    others: list[Case],
) -> None:
    if data is not None and (twin := twin_of(session, problem, data, others)):
        unseeded = (
            isinstance(case.input, GeneratedData)
            and seeded(case.input, 1) != case.input
        )
        hint = "; a seed= in the call draws another" if unseeded else ""
        raise UsageError(
            f"not added: the input is the same as that of case '{twin.name}', at {twin.origin}{hint}"
        )


def objects(submission_result: SubmissionResult) -> bool:
    """Whether a trial on a case speaks against keeping it."""
    return submission_result.judge_error or (
        submission_result.submission.name.startswith("accepted/")
        and not submission_result.passed
    )


@contextmanager
def saving(
    session: Session, problem: Problem, new: NewCase, data: bytes | None
) -> Iterator[Transaction]:
    """Adds the case when the block ends, together with whatever else the block writes."""
    case, origin = new.case, editable(session, problem)
    fields: dict[str, str | bool] = (
        {"name": case.name, "why": new.why} if new.why else {"name": case.name}
    )

    def its_group(document: Node) -> Node:
        groups = document.entries()["groups"].items()
        return next(
            group for group in groups if group.entries()["name"].name() == new.group
        )

    with yaml_edit.locked(origin.tests_file), Transaction() as transaction:
        # Another judge may have taken the name, the input or the last free place meanwhile.
        now = load_problem(session.workspace, problem.name, session.store)
        blank_case(now, case.name, new.group, None)
        added = [
            other
            for name, other in now.tests.cases.items()
            if name not in problem.tests.cases
        ]
        _require_distinct(session, now, case, data, added)
        if isinstance(case.input, GeneratedData):
            fields |= _call_fields(case.input)
        elif data is not None and not case.verbatim and _suits_yaml(data):
            fields["input"] = data.decode()
        else:
            side_file = _free_path(origin.folder, case.name)
            fields["file"] = os.path.relpath(side_file, origin.folder)
            transaction.write(side_file, data or b"")
        if case.verbatim:
            fields["verbatim"] = True
        transaction.write(
            origin.tests_file,
            yaml_edit.edited(origin.tests_file, its_group, "cases", fields),
        )
        yield transaction


def _suits_yaml(data: bytes) -> bool:
    return (
        len(data) <= _LONGEST_INLINE and data.decode(errors="ignore").encode() == data
    )


def _call_fields(call: GeneratedData) -> dict[str, str | bool]:
    words = (call.generator, *call.args)
    plain = all(re.fullmatch(r"[^\s'\"\\]+", word) for word in words)
    text = " ".join(words) if plain else shlex.join(words)
    return (
        {"generate": text, "word_for_word": True}
        if call.word_for_word
        else {"generate": text}
    )


def _free_path(folder: str, name: str) -> str:
    stem = f"{folder}/cases/" + re.sub(r"[^\w-]", "_", name).encode()[:100].decode(
        errors="ignore"
    )
    while os.path.lexists(f"{stem}.in"):
        stem += "_"
    return f"{stem}.in"

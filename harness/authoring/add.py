"""Adds a test case to a problem's tests.yaml.

A command names the case with `blank_case` and gives it an input. `place_in_group` finds
its group, `judge_new_case` judges the contestants on it, and `saving_case` writes it.
"""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from harness import files
from harness.authoring import yaml_edit
from harness.authoring.duplicates import find_duplicate
from harness.authoring.transaction import Transaction
from harness.errors import JudgeError, UsageError
from harness.formats.case_text import tidy
from harness.formats.settings import Node
from harness.formats.workspace.constants import mentions_constant
from harness.formats.workspace.load import load_problem
from harness.formats.workspace.test_set import with_case
from harness.judging.cases import GeneratorFault, given_bytes, prepare_cases
from harness.judging.collector import StopRule
from harness.judging.pipeline import judge_submissions
from harness.judging.session import Session
from harness.judging.tools import InvalidInput
from harness.model.limits import MAX_CASES
from harness.model.problem import PackageOrigin, Problem, WorkspaceOrigin
from harness.model.results import ProblemResults, SubmissionResult
from harness.model.test_set import Case, FileData, GeneratedData, TestSet, seeded_call
from harness.records import NamedTuple
from harness.search.group_settings import GroupSetting, setting_in, settings_of
from harness.search.maker import inline
from harness.text import is_one_line

_MAX_INLINE_BYTES = 4096
_MAX_FILE_STEM_BYTES = 100


class NewCase(NamedTuple):
    """A case that is to be added, and where."""

    case: Case
    group: str  # "" until `place_in_group` chooses it
    why: str = ""


class AddOutcome(NamedTuple):
    """What came of trying a case out."""

    data: bytes | None  # its input; None if its generator failed
    # None if the jury failed before any contestant ran.
    problem_results: ProblemResults | None
    tests: TestSet  # with the case


def require_editable(session: Session, problem: Problem) -> WorkspaceOrigin:
    """Returns where the problem's tests.yaml is, or refuses one that has none."""
    if isinstance(problem.origin, WorkspaceOrigin):
        session.config.workspace.require_writable()
        return problem.origin
    if isinstance(problem.origin, PackageOrigin):
        reason = "a package is never written to"
    else:
        reason = "loose files have no tests.yaml"
    raise UsageError(f"{reason}; this command needs a problem of a workspace")


def blank_case(
    problem: Problem, name: str, group: str | None, why: str | None
) -> NewCase:
    """Returns a case with no input yet, after checking its name and its group."""
    if not name or name != name.strip() or not is_one_line(name):
        raise UsageError(
            f"'{name}' cannot be a case's name; "
            "use one line, without blanks at its ends"
        )
    if name in problem.tests.cases:
        origin = problem.tests.cases[name].origin
        raise UsageError(f"the name '{name}' is already in use, at {origin}")
    if len(problem.tests.cases) >= MAX_CASES:
        raise UsageError(
            f"{problem.name} has {MAX_CASES:,} cases, and a problem may have no more"
        )

    group = group or ""
    if group or not problem.tests.root.members:
        case = setting_in(problem, group).case._replace(name=name)
    else:
        case = Case(name, FileData(""))
    why = (why or "").encode(errors="replace").decode()
    return NewCase(case, group, why=" ".join(why.split()))


def with_found_input(new: NewCase, data: bytes) -> NewCase:
    """Gives the case an input that a search has found.

    It is kept byte for byte, since its blanks may be why a solution fails.
    """
    is_untidy = tidy(data, "the input") != data
    return new._replace(case=new.case._replace(input=inline(data), verbatim=is_untidy))


def place_in_group(session: Session, problem: Problem, new: NewCase) -> NewCase:
    """Returns the case in the first group whose constraints it meets.

    If it already names a group, that one must take it.
    """
    refusals: dict[str, InvalidInput] = {}
    if not new.group:
        found = _first_fit(session, problem, new, settings_of(problem, None), refusals)
        if not found:
            raise UsageError(_why_no_group_fits(new.case, refusals))
        return found

    named = [setting_in(problem, new.group)]
    found = _first_fit(session, problem, new, named, refusals)
    if found:
        return found
    message = str(refusals[new.group])
    other = _first_fit(session, problem, new, settings_of(problem, None), refusals)
    if other:
        message += (
            f"\nIt breaks the constraints of group {new.group}, "
            f"and meets those of {other.group}."
        )
    raise UsageError(message)


def judge_new_case(
    session: Session, problem: Problem, new: NewCase, force: bool
) -> AddOutcome:
    """Refuses an invalid or duplicate input, and judges the contestants on any other.

    With `force`, a failure of the jury is only noted.
    """
    case = new.case
    tests = with_case(problem.tests, case, new.group, new.why)
    data = None
    if not isinstance(case.input, GeneratedData):
        data = b"".join(given_bytes(case.input, case.verbatim))

    case_files = None
    try:
        case_files = prepare_cases(session, problem, [case])[case.name]
    except JudgeError as error:
        _handle_jury_failure(session, case, error, force)
    if data is None and case_files:
        data = files.read(case_files.input)
    _require_distinct(session, problem, case, data, list(problem.tests.cases.values()))

    results = None
    if case_files:
        grown = problem._replace(tests=tests)
        only_new = tests.filtered(lambda ref: ref.name == case.name)
        try:
            results = judge_submissions(
                session, grown, only_new, problem.submissions, StopRule()
            )
        except JudgeError as error:
            _handle_jury_failure(session, case, error, force)
    if session.interrupted:
        raise KeyboardInterrupt
    return AddOutcome(data, results, tests)


def blocks_new_case(result: SubmissionResult) -> bool:
    """Tells whether a contestant's result on a new case speaks against adding it."""
    return result.judge_error or (result.submission.is_accepted and not result.passed)


@contextmanager
def saving_case(
    session: Session, problem: Problem, new: NewCase, data: bytes | None
) -> Iterator[Transaction]:
    """Adds the case when the block ends, with whatever else the block writes."""
    origin = require_editable(session, problem)

    def find_group(document: Node) -> Node:
        groups = document.entries()["groups"].items()
        # The names in this document may still hold constants.
        return groups[group_names.index(new.group)]

    with yaml_edit.locked(origin.tests_file), Transaction() as transaction:
        current = load_problem(session.config.workspace, problem.name, session.store)
        _require_still_addable(session, problem, current, new, data)
        group_names = [group.name for group in current.tests.root.members]
        fields: dict[str, str | bool] = {"name": new.case.name}
        if new.why:
            fields["why"] = new.why
        fields |= _store_input(transaction, origin.folder, new.case, data)
        if new.case.verbatim:
            fields["verbatim"] = True
        _refuse_constants_in(fields, current)
        text = yaml_edit.edited(origin.tests_file, find_group, "cases", fields)
        transaction.write(origin.tests_file, text)
        yield transaction


def _refuse_constants_in(fields: yaml_edit.Fields, problem: Problem) -> None:
    """The case was tried as it is typed, and must be read back in the same way."""
    for key, value in fields.items():
        if problem.constants and mentions_constant(str(value)):
            raise UsageError(
                f"not added: tests.yaml would read a constant in '{key}: {value}'; "
                "give the value here, or edit the file by hand"
            )


def _first_fit(
    session: Session,
    problem: Problem,
    new: NewCase,
    settings: Iterable[GroupSetting],
    refusals: dict[str, InvalidInput],
) -> NewCase | None:
    """Tries the groups in turn, and adds those that refuse the case to `refusals`."""
    for setting in settings:
        case = new.case._replace(
            checker_args=setting.case.checker_args,
            validations=setting.case.validations,
        )
        try:
            prepare_cases(session, problem, [case])
        except InvalidInput as error:
            refusals[setting.group] = error
            continue
        except JudgeError:
            pass  # `judge_new_case` meets it again, and may go on
        return NewCase(case, setting.group, new.why)
    return None


def _why_no_group_fits(case: Case, refusals: dict[str, InvalidInput]) -> str:
    messages = {str(error) for error in refusals.values()}
    if len(messages) == 1:
        return messages.pop()
    lines = [f"case '{case.name}': invalid input: it meets the constraints of no group"]
    for group, error in refusals.items():
        lines.append(f"  {group}: {error.reason}")
    return "\n".join(lines)


def _handle_jury_failure(
    session: Session, case: Case, error: JudgeError, force: bool
) -> None:
    if force:
        session.progress.note(f"the jury fails on this case: {error}")
        return
    advice = "--force adds it anyway"
    if isinstance(error, GeneratorFault) and _gets_seed_from_judge(case):
        advice = "if the generator takes no seed=, give --word-for-word"
    raise JudgeError(f"{error}\nThe case was not added; {advice}.")


def _gets_seed_from_judge(case: Case) -> bool:
    call = case.input
    return isinstance(call, GeneratedData) and seeded_call(call, 1) != call


def _require_distinct(
    session: Session,
    problem: Problem,
    case: Case,
    data: bytes | None,
    others: Sequence[Case],
) -> None:
    if data is None:
        return
    duplicate = find_duplicate(session, problem, data, others)
    if duplicate is None:
        return
    message = (
        f"not added: the input is the same as that of case '{duplicate.name}', "
        f"at {duplicate.origin}"
    )
    if _gets_seed_from_judge(case):
        message += "; a seed= in the call draws another"
    raise UsageError(message)


def _require_still_addable(
    session: Session,
    problem: Problem,
    current: Problem,
    new: NewCase,
    data: bytes | None,
) -> None:
    """Another judge may have taken the name, the input or the last free place."""
    blank_case(current, new.case.name, new.group, why=None)
    added_meanwhile = [
        case
        for name, case in current.tests.cases.items()
        if name not in problem.tests.cases
    ]
    _require_distinct(session, current, new.case, data, added_meanwhile)


def _store_input(
    transaction: Transaction, folder: str, case: Case, data: bytes | None
) -> dict[str, str | bool]:
    """Returns the fields that give the case's input, and writes any file they name."""
    if isinstance(case.input, GeneratedData):
        return _generator_fields(case.input)
    if data is not None and not case.verbatim and _is_short_text(data):
        return {"input": data.decode()}
    path = _free_input_path(folder, case.name)
    transaction.write(path, data or b"")
    return {"file": os.path.relpath(path, folder)}


def _generator_fields(call: GeneratedData) -> dict[str, str | bool]:
    words = (call.generator, *call.args)
    fields: dict[str, str | bool] = {}
    if all(re.fullmatch(r"[^\s'\"\\]+", word) for word in words):
        fields["generate"] = " ".join(words)
    else:
        fields["generate"] = shlex.join(words)
    if call.word_for_word:
        fields["word_for_word"] = True
    return fields


def _is_short_text(data: bytes) -> bool:
    if len(data) > _MAX_INLINE_BYTES:
        return False
    text = data.decode(errors="ignore")
    # In tests.yaml, `{{name}}` would be taken for a constant.
    return text.encode() == data and not mentions_constant(text)


def _free_input_path(folder: str, case_name: str) -> str:
    name = re.sub(r"[^\w-]", "_", case_name)
    name = name.encode()[:_MAX_FILE_STEM_BYTES].decode(errors="ignore")
    while os.path.lexists(f"{folder}/cases/{name}.in"):
        name += "_"
    return f"{folder}/cases/{name}.in"

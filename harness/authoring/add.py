"""Adds a case to a problem's tests.yaml."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from harness import files
from harness.authoring import yamledit
from harness.authoring.duplicates import twin_of
from harness.authoring.transaction import Transaction
from harness.errors import JudgeError, UsageError, suggest
from harness.formats.workspace.load import load_problem
from harness.formats.workspace.testset import seeded, with_case
from harness.formats.yaml.node import Node
from harness.judging.inputs import GeneratorFault, given_bytes, prepare
from harness.judging.session import Session
from harness.judging.tally import StopRule
from harness.judging.trials import judge
from harness.model.limits import MAX_CASES
from harness.model.problem import InPackage, InWorkspace, Problem
from harness.model.protocol import Batch
from harness.model.results import Standings, Trial
from harness.model.tests import Case, File, Generated, Group
from harness.model.verdict import Verdict
from harness.rules.compare import parse_flags
from harness.text import is_one_line

_LONGEST_INLINE = 4096


class NewCase(NamedTuple):
    """A case that is to be added, and where."""

    case: Case
    group: str
    why: str = ""


def editable(session: Session, problem: Problem) -> InWorkspace:
    if not isinstance(problem.origin, InWorkspace):
        why = (
            "a package is never written to"
            if isinstance(problem.origin, InPackage)
            else "loose files have no tests.yaml"
        )
        raise UsageError(f"{why}; this command needs a problem of a workspace")
    session.workspace.require_writable()
    return problem.origin


def blank_case(problem: Problem, name: str, group: str | None, why: str | None) -> NewCase:
    """Checks the name, the group and that there is room. The caller gives the case its input."""
    if not name.strip() or name != name.strip() or not is_one_line(name):
        raise UsageError(f"'{name}' cannot be a case's name; use one line, without blanks at its ends")
    if name in problem.tests.cases:
        raise UsageError(f"the name '{name}' is already in use, at {problem.tests.cases[name].origin}")
    if len(problem.tests.cases) >= MAX_CASES:
        raise UsageError(f"{problem.name} has {MAX_CASES:,} cases, and a problem may have no more")
    case, group, _ = case_in(problem, group)
    return NewCase(case._replace(name=name), group, " ".join((why or "").encode(errors="replace").decode().split()))


def case_in(problem: Problem, group: str | None) -> NewCase:
    """A nameless case with the settings of a group, by default the last."""
    groups = {member.name: member for member in problem.tests.root.members if isinstance(member, Group)}
    if not groups or (group and group not in groups):
        raise UsageError(f"no group '{group or ''}' in {problem.name}; {suggest(group or '', groups)}")
    chosen = groups[group or list(groups)[-1]]
    if isinstance(problem.protocol, Batch) and not problem.protocol.checkers:
        try:  # loading checks the flags of a group only once it has a case
            parse_flags((*problem.protocol.compare, *chosen.checker_args))
        except ValueError as error:
            raise UsageError(f"checker_args of group {chosen.name}: {error}") from None
    case = Case("", File(""), checker_args=chosen.checker_args, validations=(chosen.validator_args,))
    return NewCase(case, chosen.name)


class Tried(NamedTuple):
    """What came of a case before it was added."""

    data: bytes | None  # None if its generator failed
    standings: Standings | None  # None if the jury failed before any contestant ran


def try_out(session: Session, problem: Problem, new: NewCase, force: bool) -> Tried:
    """Refuses an invalid or duplicate input, and judges the contestants on any other."""
    case, data = new.case, None
    tests = with_case(problem.tests, case, new.group, new.why)
    if not isinstance(case.input, Generated):
        data = b"".join(given_bytes(case.input, case.verbatim))
    standings = None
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
            standings = judge(session, problem._replace(tests=tests), alone, problem.submissions, StopRule())
        except JudgeError as error:
            _pass_over(session, case, error, force)
    if session.interrupted:
        raise KeyboardInterrupt
    return Tried(data, standings)


def _pass_over(session: Session, case: Case, error: JudgeError, force: bool) -> None:
    if force:
        session.progress.note(f"the jury fails on this case: {error}")
        return
    advice = "--force adds it anyway"
    if isinstance(error, GeneratorFault) and isinstance(case.input, Generated) and seeded(case.input, 1) != case.input:
        advice = "if the generator takes no seed=, give --word-for-word"
    raise JudgeError(f"{error}\nThe case was not added; {advice}.")


def _require_distinct(session: Session, problem: Problem, case: Case, data: bytes | None, others: list[Case]) -> None:
    if data is not None and (twin := twin_of(session, problem, data, others)):
        unseeded = isinstance(case.input, Generated) and seeded(case.input, 1) != case.input
        hint = "; a seed= in the call draws another" if unseeded else ""
        raise UsageError(f"not added: the input is the same as that of case '{twin.name}', at {twin.origin}{hint}")


def objections(standings: Standings) -> list[Trial]:
    """The trials that speak against keeping a case."""
    return [
        trial
        for trial in standings.trials
        if trial.judge_error or (trial.submission.name.startswith("accepted/") and trial.verdict is not Verdict.AC)
    ]


@contextmanager
def saving(session: Session, problem: Problem, new: NewCase, data: bytes | None) -> Iterator[Transaction]:
    """Adds the case when the block ends, together with whatever else the block writes."""
    case, origin = new.case, editable(session, problem)
    fields: dict[str, str | bool] = {"name": case.name, "why": new.why} if new.why else {"name": case.name}

    def its_group(document: Node) -> Node:
        groups = document.entries()["groups"].items()
        return next(group for group in groups if group.entries()["name"].name() == new.group)

    with yamledit.locked(origin.tests_file), Transaction() as transaction:
        # Another judge may have taken the name, the input or the last free place meanwhile.
        now = load_problem(session.workspace, problem.name, session.store)
        blank_case(now, case.name, new.group, None)
        added = [other for name, other in now.tests.cases.items() if name not in problem.tests.cases]
        _require_distinct(session, now, case, data, added)
        if isinstance(case.input, Generated):
            fields |= _call_fields(case.input)
        elif data is not None and len(data) <= _LONGEST_INLINE and data.decode(errors="ignore").encode() == data:
            fields["input"] = data.decode()
        else:
            side_file = _free_path(origin.folder, case.name)
            fields["file"] = os.path.relpath(side_file, origin.folder)
            transaction.write(side_file, data or b"")
        transaction.write(origin.tests_file, yamledit.edited(origin.tests_file, its_group, "cases", fields))
        yield transaction


def _call_fields(call: Generated) -> dict[str, str | bool]:
    words = (call.generator, *call.args)
    plain = all(re.fullmatch(r"[^\s'\"\\]+", word) for word in words)
    text = " ".join(words) if plain else shlex.join(words)
    return {"generate": text, "word_for_word": True} if call.word_for_word else {"generate": text}


def _free_path(folder: str, name: str) -> str:
    stem = f"{folder}/cases/" + re.sub(r"[^\w-]", "_", name).encode()[:100].decode(errors="ignore")
    while os.path.lexists(f"{stem}.in"):
        stem += "_"
    return f"{stem}.in"

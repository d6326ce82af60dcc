"""Adds a case to a problem's tests.yaml."""

import os
import re
import shlex
from contextlib import suppress
from typing import NamedTuple

from harness import files
from harness.authoring import yamledit
from harness.errors import UsageError, suggest
from harness.formats.workspace.load import load_problem
from harness.formats.yaml.node import Node
from harness.judging.inputs import prepare
from harness.judging.session import Session
from harness.model.problem import InWorkspace, Problem
from harness.model.tests import Case, File, Generated, Group
from harness.text import is_one_line

_LONGEST_INLINE = 4096


class NewCase(NamedTuple):
    """A case that is to be added, and where."""

    case: Case
    group: str
    why: str = ""


def editable(session: Session, problem: Problem) -> InWorkspace:
    if not isinstance(problem.origin, InWorkspace):
        raise UsageError("a package is never written to; this command needs a problem of a workspace")
    session.workspace.require_writable()
    return problem.origin


def blank_case(problem: Problem, name: str, group: str | None, why: str | None) -> NewCase:
    """Checks the name and the group. The caller gives the case its input."""
    if not name.strip() or name != name.strip() or not is_one_line(name):
        raise UsageError(f"'{name}' cannot be a case's name; use one line, without blanks at its ends")
    if name in problem.tests.cases:
        raise UsageError(f"the name '{name}' is already in use, at {problem.tests.cases[name].origin}")
    case, group, _ = case_in(problem, group)
    return NewCase(case._replace(name=name), group, " ".join((why or "").encode(errors="replace").decode().split()))


def case_in(problem: Problem, group: str | None) -> NewCase:
    """A nameless case with the settings of a group, by default the last."""
    groups = {member.name: member for member in problem.tests.root.members if isinstance(member, Group)}
    if not groups or (group and group not in groups):
        raise UsageError(f"no group '{group or ''}' in {problem.name}; {suggest(group or '', groups)}")
    chosen = groups[group or list(groups)[-1]]
    case = Case("", File(""), checker_args=chosen.checker_args, validations=(chosen.validator_args,))
    return NewCase(case, chosen.name)


def add_case(session: Session, problem: Problem, new: NewCase) -> None:
    """Changes nothing unless the case is valid and has an answer."""
    case, origin = new.case, editable(session, problem)
    data = files.read(prepare(session, problem, [case])[case.name].input)
    fields = {"name": case.name} | ({"why": new.why} if new.why else {})

    def its_group(document: Node) -> Node:
        groups = document.entries()["groups"].items()
        return next(group for group in groups if group.entries()["name"].name() == new.group)

    with yamledit.locked(origin.tests_file):
        # Another judge may have taken the name meanwhile.
        blank_case(load_problem(session.workspace, problem.name, session.store), case.name, new.group, None)
        side_file = None
        if isinstance(case.input, Generated):
            words = (case.input.generator, *case.input.args)
            fields["generate"] = " ".join(words) if re.fullmatch(r"[^\s'\"\\]+", "".join(words)) else shlex.join(words)
        elif len(data) <= _LONGEST_INLINE and data.decode(errors="ignore").encode() == data:
            fields["input"] = data.decode()
        else:
            side_file = _free_path(origin.folder, case.name)
            fields["file"] = os.path.relpath(side_file, origin.folder)
        text = yamledit.edited(origin.tests_file, its_group, "cases", fields)
        try:
            if side_file:
                os.makedirs(os.path.dirname(side_file), exist_ok=True)
                files.write(side_file, data)
            files.write(origin.tests_file, text)
        except OSError:
            with suppress(OSError):
                os.unlink(side_file or "")
            raise


def _free_path(folder: str, name: str) -> str:
    stem = f"{folder}/cases/" + re.sub(r"[^\w-]", "_", name)[:100]
    while os.path.lexists(f"{stem}.in"):
        stem += "_"
    return f"{stem}.in"

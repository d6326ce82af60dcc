"""Adds a case to a problem's tests.yaml."""

import os
import re
import shlex
from contextlib import suppress

from harness import files
from harness.authoring import yamledit
from harness.errors import UsageError, suggest
from harness.formats.workspace import load_problem
from harness.formats.yamlnode import Node
from harness.judging.inputs import prepare
from harness.judging.session import Session
from harness.model.problem import Case, File, Generated, Group, Problem
from harness.text import is_one_line

_LONGEST_INLINE = 4096


def require_editable(session: Session, problem: Problem) -> None:
    if problem.package:
        raise UsageError("a package is never written to; this command needs a problem of a workspace")
    session.workspace.require_writable()


def blank_case(problem: Problem, name: str, group: str | None, why: str | None) -> Case:
    """Checks the name and the group. The caller gives the case its input."""
    if not name.strip() or name != name.strip() or not is_one_line(name):
        raise UsageError(f"'{name}' cannot be a case's name; use one line, without blanks at its ends")
    if taken := next((case for case in problem.tests.cases() if case.name == name), None):
        raise UsageError(f"the name '{name}' is already in use, at {taken.origin}")
    why = " ".join((why or "").encode(errors="replace").decode().split())
    return case_in(problem, group)._replace(name=name, why=why)


def case_in(problem: Problem, group: str | None) -> Case:
    """A nameless case with the settings of a group, by default the last."""
    groups = {member.name: member for member in problem.tests.members if isinstance(member, Group)}
    if not groups or (group and group not in groups):
        raise UsageError(
            f"no group '{group or ''}' in {files.shown(problem.tests_file)}; {suggest(group or '', groups)}"
        )
    chosen = groups[group or list(groups)[-1]]
    return Case("", chosen.name, File(""), checker_args=chosen.checker_args, validator_args=chosen.validator_args)


def add_case(session: Session, problem: Problem, case: Case) -> None:
    """Changes nothing unless the case is valid and has an answer."""
    data = files.read(prepare(session, problem, [case])[case.name].input)
    fields = {"name": case.name} | ({"why": case.why} if case.why else {})

    def its_group(document: Node) -> Node:
        groups = document.entries()["groups"].items()
        return next(group for group in groups if group.entries()["name"].name() == case.group)

    with yamledit.locked(problem.tests_file):
        # Another judge may have taken the name meanwhile.
        blank_case(load_problem(session.workspace, problem.name, session.cache), case.name, case.group, None)
        side_file = None
        if isinstance(case.input, Generated):
            words = (case.input.generator, *case.input.args)
            fields["generate"] = " ".join(words) if re.fullmatch(r"[^\s'\"\\]+", "".join(words)) else shlex.join(words)
        elif len(data) <= _LONGEST_INLINE and data.decode(errors="ignore").encode() == data:
            fields["input"] = data.decode()
        else:
            side_file = _free_path(problem.folder, case.name)
            fields["file"] = os.path.relpath(side_file, problem.folder)
        text = yamledit.edited(problem.tests_file, its_group, "cases", fields)
        try:
            if side_file:
                os.makedirs(os.path.dirname(side_file), exist_ok=True)
                files.write(side_file, data)
            files.write(problem.tests_file, text)
        except OSError:
            with suppress(OSError):
                os.unlink(side_file or "")
            raise


def _free_path(folder: str, name: str) -> str:
    stem = f"{folder}/cases/" + re.sub(r"[^\w-]", "_", name)[:100]
    while os.path.lexists(f"{stem}.in"):
        stem += "_"
    return f"{stem}.in"

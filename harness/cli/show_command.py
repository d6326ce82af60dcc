"""`judge show`."""

import filecmp
import os
from argparse import Namespace

from harness import files
from harness.authoring.protected_files import kind_by_name
from harness.authoring.transaction import Transaction
from harness.cli import status
from harness.cli.outputs import as_path, refusal, require_folder
from harness.cli.parser import options_of
from harness.errors import UsageError, suggest
from harness.judging import inputs
from harness.judging.options import matching, nothing_selected, select
from harness.judging.session import Session
from harness.model.problem import InWorkspace, Problem
from harness.model.tests import Case
from harness.reports import showing
from harness.reports.console import Console
from harness.text import plural


def show(arguments: Namespace, console: Console) -> int:
    with Session(options_of(arguments)._replace(only_looks=True), console) as session:
        problem = session.problem(arguments.problem)
        if arguments.out is not None:
            _write(console, session, problem, _chosen(session, problem, arguments.wanted), arguments.out)
        elif arguments.wanted is not None or session.options.groups:
            cases = _chosen(session, problem, arguments.wanted)
            ready = inputs.prepare(session, problem, cases)
            for case in cases:
                showing.case(console, problem, inputs.with_seed(case, session.options.seed), ready[case.name])
        else:
            showing.statement(console, _statement_of(problem))
    return status.OK


def _statement_of(problem: Problem) -> str:
    if problem.statement:
        return problem.statement
    origin = problem.origin
    place = f"; write one in {files.shown(origin.folder)}/statement.md" if isinstance(origin, InWorkspace) else ""
    raise UsageError(f"{problem.name} has no statement{place}")


def _chosen(session: Session, problem: Problem, wanted: str | None) -> list[Case]:
    names = [ref.name for ref in problem.tests.refs()]
    if wanted is not None and not matching(names, (wanted,)):
        raise UsageError(f"{problem.name} has no case '{wanted}'; {suggest(wanted, names)}")
    options = session.options._replace(cases=() if wanted is None else (wanted,))
    if not (cases := list(select(problem, options).cases.values())):
        raise nothing_selected([problem], options)
    return cases


def _write(console: Console, session: Session, problem: Problem, cases: list[Case], folder: str) -> None:
    require_folder(f"--out {folder}", place := os.path.realpath(folder))
    if any(files.is_within(place, os.path.realpath(own)) for own in problem.private):
        raise UsageError(f"--out {folder}: that is among the problem's own files; name another folder")
    ready = inputs.prepare(session, problem, cases)
    with Transaction() as transaction:
        for case in cases:
            stem, made = os.path.join(folder, as_path(case.name)), ready[case.name]
            _copy(transaction, made.input, f"{stem}.in")
            if showing.has_answer(made):
                _copy(transaction, made.answer, f"{stem}.ans")
            if os.path.isfile(f"{stem}.desc") and (kind := kind_by_name(f"{stem}.desc")):
                raise refusal("--out", f"{stem}.desc", f"it is a link to {kind}")
            facts = showing.facts(problem, inputs.with_seed(case, session.options.seed))
            transaction.write(f"{stem}.desc", "".join(f"{line}\n" for line in facts).encode(errors="replace"))
    console.paragraph(f"Wrote {plural(len(cases), 'case')}, such as {stem}.in with its .desc and any .ans.")


def _copy(transaction: Transaction, source: str, path: str) -> None:
    if not os.path.isfile(path):
        transaction.write(path, files.chunks(source))
    elif not filecmp.cmp(source, path, shallow=False):
        raise refusal("--out", path, "it holds other test data")

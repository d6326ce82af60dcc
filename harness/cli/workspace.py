"""`judge list`, `init`, `new` and `completion`."""

import filecmp
import os
import shlex
from argparse import Namespace
from collections.abc import Sequence
from contextlib import closing

from harness import files
from harness.authoring.protected_files import kind_by_name
from harness.authoring.transaction import Transaction
from harness.cli import status
from harness.cli.outputs import as_path, refusal, require_folder
from harness.cli.parser import command_line, options_of
from harness.errors import UsageError, suggest
from harness.judging import cases as inputs
from harness.judging.options import matching, nothing_selected, select
from harness.judging.session import Session
from harness.model.problem import Problem, WorkspaceOrigin
from harness.model.test_set import Case
from harness.reports import problem as showing
from harness.reports import terminal
from harness.reports.console import Console
from harness.reports.problem import generator_listing
from harness.store import pruning
from harness.store.store import Store, default_location
from harness.text import plural


def list_(arguments: Namespace, console: Console) -> int:
    with Session(options_of(arguments)._replace(only_looks=True), console) as session:
        problems = session.problems([arguments.problem] if arguments.problem else [])
    selected = [
        problem._replace(tests=select(problem, session.options)) for problem in problems
    ]
    if (arguments.group or arguments.case) and not any(
        problem.tests.cases for problem in selected
    ):
        raise nothing_selected(problems, session.options)
    for problem in selected:
        if arguments.problem or (
            (arguments.group or arguments.case) and problem.tests.cases
        ):
            terminal.case_listing(console, problem)
        elif not (arguments.group or arguments.case):
            terminal.problem_listing(console, problem)
        if arguments.problem and not (arguments.group or arguments.case):
            generator_listing(console, problem)
    return status.OK


def init(arguments: Namespace, console: Console) -> int:
    from harness.authoring import new as scaffold

    scaffold.init(arguments.folder)
    console.line(f"Copied the bundled workspace to {arguments.folder}. Next:")
    console.line(f"  cd {shlex.quote(arguments.folder)} && judge run")
    return status.OK


def new(arguments: Namespace, console: Console) -> int:
    from harness.authoring import new as scaffold

    with Session(options_of(arguments), console) as session:
        config = scaffold.config_to_add_to(
            session.workspace, is_chosen=bool(session.options.config)
        )
    written = scaffold.new_problem(config, arguments.name, arguments.interactive)
    if config in written:
        console.line(
            f"Started a workspace in this folder with the problem {arguments.name}, in these files:"
        )
    else:
        console.line(
            f"Added {arguments.name} to {files.shown(config)}, with these files:"
        )
    for path in written:
        console.line("  ", files.shown(path))
    console.line("Next: ", command_line(session.options, "verify", arguments.name))
    return status.OK


def completion(arguments: Namespace, console: Console) -> int:
    from argcomplete.shell_integration import shellcode

    console.line(shellcode(["judge"], shell=arguments.shell))
    return status.OK


# `judge show`.


def show(arguments: Namespace, console: Console) -> int:
    with Session(options_of(arguments)._replace(only_looks=True), console) as session:
        problem = session.problem(arguments.problem)
        if arguments.out is not None:
            _write(
                console,
                session,
                problem,
                _chosen(session, problem, arguments.wanted),
                arguments.out,
            )
        elif arguments.wanted is not None or session.options.groups:
            cases = _chosen(session, problem, arguments.wanted)
            ready = inputs.prepare(session, problem, cases)
            for case in cases:
                showing.case(
                    console,
                    problem,
                    inputs.with_seed(case, session.options.seed),
                    ready[case.name],
                )
        else:
            showing.statement(console, _statement_of(problem))
    return status.OK


def _statement_of(problem: Problem) -> str:
    if problem.statement:
        return problem.statement
    origin = problem.origin
    place = (
        f"; write one in {files.shown(origin.folder)}/statement.md"
        if isinstance(origin, WorkspaceOrigin)
        else ""
    )
    raise UsageError(f"{problem.name} has no statement{place}")


def _chosen(session: Session, problem: Problem, wanted: str | None) -> list[Case]:
    names = [ref.name for ref in problem.tests.refs()]
    if wanted is not None and not matching(names, (wanted,)):
        raise UsageError(
            f"{problem.name} has no case '{wanted}'; {suggest(wanted, names)}"
        )
    options = session.options._replace(cases=() if wanted is None else (wanted,))
    if not (cases := list(select(problem, options).cases.values())):
        raise nothing_selected([problem], options)
    return cases


def _write(
    console: Console, session: Session, problem: Problem, cases: list[Case], folder: str
) -> None:
    require_folder(f"--out {folder}", place := os.path.realpath(folder))
    if any(files.is_within(place, os.path.realpath(own)) for own in problem.private):
        raise UsageError(
            f"--out {folder}: that is among the problem's own files; name another folder"
        )
    ready = inputs.prepare(session, problem, cases)
    with Transaction() as transaction:
        for case in cases:
            stem, made = os.path.join(folder, as_path(case.name)), ready[case.name]
            _copy(transaction, made.input, f"{stem}.in")
            if showing.has_answer(made):
                _copy(transaction, made.answer, f"{stem}.ans")
            if os.path.isfile(f"{stem}.desc") and (
                kind := kind_by_name(f"{stem}.desc")
            ):
                raise refusal("--out", f"{stem}.desc", f"it is a link to {kind}")
            facts = showing.facts(problem, inputs.with_seed(case, session.options.seed))
            transaction.write(
                f"{stem}.desc",
                "".join(f"{line}\n" for line in facts).encode(errors="replace"),
            )
    console.paragraph(
        f"Wrote {plural(len(cases), 'case')}, such as {stem}.in with its .desc and any .ans."
    )


def _copy(transaction: Transaction, source: str, path: str) -> None:
    if not os.path.isfile(path):
        transaction.write(path, files.chunks(source))
    elif not filecmp.cmp(source, path, shallow=False):
        raise refusal("--out", path, "it holds other test data")


# `judge cache`.

_KINDS = {
    "entries": "builds, cases and unpacked zips",
    "blobs": "sources",
    "notes": "parsed files and time limits",
    "shared": "compilers' own caches",
    "transcripts": "transcripts",
}


def cache(arguments: Namespace, console: Console) -> int:
    limit = pruning.limit_bytes()
    console.if_slow("clearing the cache" if arguments.clear else "reading the cache")
    with closing(Store.open(default_location())) as store:
        found = pruning.items(store.root)
        left = pruning.prune(store.root, 0) if arguments.clear else found
    console.line(store.root)
    if arguments.clear:
        console.line(f"Cleared {_megabytes(found, less=left)}.")
        if left:
            console.line(f"Kept {_megabytes(left)} that a running judge uses.")
        return status.OK
    by_kind = {
        what: [item for item in found if item.name.startswith(part)]
        for part, what in _KINDS.items()
    }
    if rows := [
        [what, str(len(items)), _megabytes(items)]
        for what, items in by_kind.items()
        if items
    ]:
        console.table(("Holds", "Items", "Size"), rows, right=(1, 2))
    console.paragraph(
        f"{_megabytes(found)} in {plural(len(found), 'item')}, of at most {limit // files.MB} MB (JUDGE_CACHE_MB)."
    )
    return status.OK


def _megabytes(
    items: Sequence[pruning.PrunableItem], less: Sequence[pruning.PrunableItem] = ()
) -> str:
    size = sum(item.size for item in items) - sum(item.size for item in less)
    return f"{max(0, size) / files.MB:.1f} MB"

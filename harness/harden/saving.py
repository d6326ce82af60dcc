"""Writes what hardening found: into tests.yaml, or into a folder."""

import os
from collections.abc import Iterator

from harness import files
from harness.authoring import add
from harness.authoring.transaction import Transaction
from harness.errors import UsageError
from harness.harden.results import FoundCase, HardeningResult
from harness.harden.runs import HardeningInput
from harness.judging.session import Session
from harness.model.problem import Problem
from harness.search.inputs import inline
from harness.store.digests import file_digest
from harness.text import plural


def save_cases(session: Session, found: HardeningResult) -> Iterator[FoundCase]:
    """Yields each as it is saved. One that is refused, say because the file has changed, holds back no other."""
    refusals = []
    for find in found.finds:
        session.progress.status(f"saving {find.name}")
        try:
            _save(session, found.problem, find)
        except UsageError as error:
            refusals.append(f"{find.name}: {error}")
        else:
            yield find
    if refusals:
        saved = len(found.finds) - len(refusals)
        raise UsageError(
            "\n".join(
                [f"added {saved} of {plural(len(found.finds), 'case')}", *refusals]
            )
        )


def _save(session: Session, problem: Problem, find: FoundCase) -> None:
    data = files.read(find.given.ready.input)
    new = add.blank_case(problem, find.name, find.group, find.why)
    with add.saving(
        session,
        problem,
        new._replace(case=new.case._replace(input=find.call or inline(data))),
        data,
    ):
        pass


def names_in(folder: str) -> set[str]:
    """Those that a find may not have, since it would replace a file."""
    return {
        os.path.splitext(os.path.basename(path))[0] for path in files.listing(folder)
    }


def write_folder(transaction: Transaction, folder: str, found: HardeningResult) -> None:
    """A pair of files for each find, and for each input that an accepted solution fails."""

    def write(name: str, given: HardeningInput) -> None:
        transaction.write(f"{folder}/{name}.in", files.chunks(given.ready.input))
        if given.ready.answered:
            transaction.write(f"{folder}/{name}.ans", files.chunks(given.ready.answer))

    for find in found.finds:
        write(find.name, find.given)
    for dispute in found.disputes:
        name = f"disputed-{file_digest(dispute.given.ready.input)[:8]}"
        if name not in names_in(
            folder
        ):  # the user may have put its answer right since an earlier run
            write(name, dispute.given)

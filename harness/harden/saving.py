"""Writes what hardening found: into tests.yaml, or into a folder."""

import os
from collections.abc import Iterator

from harness import files
from harness.authoring import add
from harness.authoring.transaction import Transaction
from harness.errors import UsageError
from harness.harden.results import FoundCase, HardeningResult
from harness.judging.evaluate import CaseFiles
from harness.judging.session import Session
from harness.model.problem import Problem
from harness.search.maker import inline
from harness.store.digests import file_digest
from harness.text import plural


def save_cases(session: Session, result: HardeningResult) -> Iterator[FoundCase]:
    """Adds the new cases to tests.yaml, and yields each as it is saved.

    One that is refused, say because the file has changed, holds back no other.
    The refusals are raised at the end.
    """
    refusals = []
    for find in result.finds:
        session.progress.status(f"saving {find.name}")
        try:
            _save_case(session, result.problem, find)
        except UsageError as error:
            refusals.append(f"{find.name}: {error}")
        else:
            yield find
    if refusals:
        saved = len(result.finds) - len(refusals)
        headline = f"added {saved} of {plural(len(result.finds), 'case')}"
        raise UsageError("\n".join([headline, *refusals]))


def _save_case(session: Session, problem: Problem, find: FoundCase) -> None:
    data = files.read(find.test.files.input)
    new = add.blank_case(problem, find.name, find.group, find.why)
    new = new._replace(case=new.case._replace(input=find.call or inline(data)))
    with add.saving_case(session, problem, new, data):
        pass  # nothing else is written along with it


def names_in(folder: str) -> set[str]:
    """The names that a new case may not have, since it would replace a file."""
    return {
        os.path.splitext(os.path.basename(path))[0] for path in files.listing(folder)
    }


def write_folder(
    transaction: Transaction, folder: str, result: HardeningResult
) -> None:
    """Writes each new case, and each input that an accepted solution fails."""
    for find in result.finds:
        _write_pair(transaction, f"{folder}/{find.name}", find.test.files)
    for dispute in result.disputes:
        name = f"disputed-{file_digest(dispute.test.files.input)[:8]}"
        # The user may have corrected its answer since an earlier run.
        if name not in names_in(folder):
            _write_pair(transaction, f"{folder}/{name}", dispute.test.files)


def _write_pair(transaction: Transaction, stem: str, case_files: CaseFiles) -> None:
    transaction.write(f"{stem}.in", files.chunks(case_files.input))
    if case_files.has_answer:
        transaction.write(f"{stem}.ans", files.chunks(case_files.answer))

"""What a package holds for teams: attachments, sample dialogues and the PDF."""

import os
from collections.abc import Callable, Iterator, Mapping
from itertools import groupby

from harness import files
from harness.authoring.attachments import testing_tool_among
from harness.authoring.samples import written_dialogue
from harness.errors import UsageError
from harness.export.entries import (
    LEGACY,
    CopyOf,
    Entry,
    ExportTarget,
    NotExportable,
    numbered_names,
    safe_name,
    zipped,
)
from harness.export.runs import ExportRuns
from harness.export.task_types import is_interactive
from harness.formats import packages
from harness.formats.transcripts import INTERACTOR, SOLUTION, parse, render
from harness.judging.session import Session
from harness.model.problem import PackageOrigin, Problem
from harness.statements import pdf


def attachment_entries(
    attachments: Mapping[str, bytes], note: Callable[[str], None]
) -> list[Entry]:
    """Returns the files of attachments/. It may hold no folder, so each is zipped."""
    entries: dict[str, Entry] = {}
    for top, paths in groupby(sorted(attachments), lambda path: path.split("/")[0]):
        if top in attachments:
            name = safe_name(top)
            data = attachments[top]
        else:
            name = safe_name(f"{top}.zip")
            data = zipped([Entry(path, attachments[path]) for path in paths])
        if name in entries:
            raise NotExportable(f"two of its attachments would be called {name}")
        if name != top:
            note(f"the attachment {top} becomes {name}")
        entries[name] = Entry(f"attachments/{name}", data)
    if testing_tool_among(attachments) and len(attachments) == 1:
        note(
            "teams get the testing tool, but no input for it; "
            "put an example in the problem's attachments folder"
        )
    return list(entries.values())


def sample_dialogue_entries(
    session: Session, runs: ExportRuns, version: str
) -> Iterator[Entry]:
    """Yields the dialogues of data/sample. The interactor's input is never in them."""
    problem = runs.problem
    tests = problem.tests
    yield from _dialogues_without_case(session, problem, version)
    samples = {ref.case: ref.name for ref in tests.refs() if tests.is_sample(ref)}
    names = numbered_names(list(samples.values()))
    for name, case in zip(names, samples, strict=True):
        dialogue = written_dialogue(tests.cases[case])
        stem = f"data/sample/{name}"
        if dialogue:
            yield Entry(f"{stem}.interaction", dialogue)
        if not is_interactive(problem.task_type):
            continue
        if not dialogue:
            session.progress.note(
                f"data/sample lacks {case}: its input is the interactor's, "
                "and no dialogue is written for it"
            )
        elif version != LEGACY:
            # BAPCtools runs a testing tool on the download, so an input that the jury
            # has attached serves better than the interactor's lines.
            case_input = files.read(runs.case_files[case].input)
            attached = case_input if case_input in runs.attachments.values() else None
            yield from _download_entries(stem, dialogue, attached)


def _dialogues_without_case(
    session: Session, problem: Problem, version: str
) -> Iterator[Entry]:
    """A Kattis package's sample may be a dialogue alone."""
    if not isinstance(problem.origin, PackageOrigin):
        return
    root = packages.locate(problem.origin.path, session.store).root
    for path in files.listing(f"{root}/data/sample"):
        own_stem, extension = os.path.splitext(path)
        if extension != ".interaction" or os.path.exists(f"{own_stem}.in"):
            continue
        stem = f"data/sample/{safe_name(os.path.basename(own_stem))}"
        dialogue = render(parse(files.read(path), files.display_path(path)))
        yield Entry(f"{stem}.interaction", dialogue)
        if version != LEGACY:
            download = None
            if os.path.isfile(f"{own_stem}.in.download"):
                download = files.read(f"{own_stem}.in.download")
            yield from _download_entries(stem, dialogue, download)


def _download_entries(
    stem: str, dialogue: bytes, public_input: bytes | None
) -> Iterator[Entry]:
    shown_input = public_input or _written_by(INTERACTOR, dialogue)
    yield Entry(f"{stem}.in.download", shown_input)
    yield Entry(f"{stem}.ans.download", _written_by(SOLUTION, dialogue))


def pdf_entries(
    session: Session, problem: Problem, language: str, target: ExportTarget
) -> list[Entry]:
    """Returns the statement as a PDF, where DOMjudge and the format look for one."""
    paths = []
    is_pdf_already = problem.statement.lower().endswith(".pdf")
    if target.version == LEGACY:
        paths.append("problem_statement/problem.pdf")
    elif not is_pdf_already:
        paths.append(f"statement/problem.{language}.pdf")
    if target.version != LEGACY and target.for_domjudge:
        paths.append("problem.pdf")

    if is_pdf_already:
        return [Entry(path, CopyOf(problem.statement)) for path in paths]
    if not problem.statement:
        return []
    if not pdf.is_available():
        if target.for_domjudge:
            session.progress.note(
                "there is no PDF, so DOMjudge will show no statement; "
                "install the extra: pip install 'adversarial-judge[pdf]'"
            )
        return []
    try:
        data = pdf.problem_pdf(session, problem)
    except UsageError as error:
        session.progress.note(f"there is no PDF: {error}")
        return []
    return [Entry(path, data) for path in paths]


def _written_by(side: str, dialogue: bytes) -> bytes:
    """Returns one side's lines of a dialogue, without the mark that starts them."""
    lines = dialogue.splitlines(keepends=True)
    return b"".join(line[1:] for line in lines if line.startswith(side.encode()))

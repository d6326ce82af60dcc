"""The package's submissions/: each one goes in the folder that says what it earns."""

import os
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence

from harness import files
from harness.build import languages
from harness.build.read_policy import ReadPolicy
from harness.build.snapshot import contents, with_helpers
from harness.export.entries import (
    LEGACY,
    Entry,
    plain_number,
    safe_name,
    under,
    yaml_entry,
)
from harness.export.included import LANGUAGE_CODES, main_file_name, needs_solution_name
from harness.export.runs import ExportRuns
from harness.export.task_types import shows_sample_cases
from harness.judging.session import Session
from harness.model.problem import Problem, Requirement, Submission
from harness.model.programs import Source
from harness.model.results import SubmissionResult
from harness.model.verdict import Verdict
from harness.records import NamedTuple
from harness.text import with_constants

_ACCEPTED = "accepted"
_PARTIALLY_ACCEPTED = "partially_accepted"
_SLOW_OR_ACCEPTED = "slow_or_accepted"
_FOLDERS = {
    Verdict.AC: _ACCEPTED,
    Verdict.WA: "wrong_answer",
    Verdict.TLE: "time_limit_exceeded",
    Verdict.RE: "run_time_error",
}
_VERDICT_CODES = {
    Verdict.AC: "AC",
    Verdict.WA: "WA",
    Verdict.TLE: "TLE",
    Verdict.RE: "RTE",
}

# For each of the problem's groups, the folders of data/ that stand for it.
GroupFolders = Mapping[str, Sequence[str]]


class _LeftOut(Exception):
    """A submission has no place in the package. The message says why."""


class _SubmissionFiles(NamedTuple):
    """A submission as it is written: one file called `name`, or a folder."""

    name: str
    files: dict[str, bytes]
    is_folder: bool

    def entries_at(self, path: str) -> list[Entry]:
        """A lone file keeps its name, so under another name it gets a folder."""
        if not self.is_folder and os.path.basename(path) == self.name:
            return [Entry(path, self.files[self.name])]
        return [Entry(f"{path}/{name}", data) for name, data in self.files.items()]


def submission_entries(
    session: Session, runs: ExportRuns, version: str, group_folders: GroupFolders
) -> Iterator[Entry]:
    """Yields the files of submissions/, and notes each submission that is left out."""
    problem = runs.problem
    note = session.progress.note
    for name, reason in runs.skipped:
        note(f"{name} goes by its label, as it cannot be run here: {reason}")

    results = {result.submission.name: result for result in runs.submission_results}
    settings_by_path: dict[str, dict[str, object]] = {}
    for submission in problem.submissions:
        result = results.get(submission.name)
        try:
            folder = _choose_folder(problem, submission, result, version)
            program = _submission_files(session, submission.source, version)
        except _LeftOut as reason:
            note(f"{submission.name} is left out: {reason}")
            continue
        if result and result.unexpected:
            note(
                f"{submission.name} does not earn what its label says: "
                f"{result.unexpected}"
            )

        path = _free_path(folder, program.name, taken=settings_by_path)
        settings = _language_settings(submission.source)
        if result and not result.unexpected and folder != _SLOW_OR_ACCEPTED:
            settings |= _expectation_settings(problem, result, group_folders)
        settings_by_path[path] = settings
        yield from under("submissions", program.entries_at(path))

    used_folders = {os.path.dirname(path) for path in settings_by_path}
    if _ACCEPTED not in used_folders:
        note("no contestant is accepted, and the package format asks for one")
    if version != LEGACY:
        document = _folder_settings(used_folders)
        document |= {path: own for path, own in settings_by_path.items() if own}
        if document:
            yield yaml_entry("submissions/submissions.yaml", document)


# The folder of a submission.


def _choose_folder(
    problem: Problem,
    submission: Submission,
    result: SubmissionResult | None,
    version: str,
) -> str:
    """`result` is None for a submission that cannot be run here."""
    if result and result.judge_error:
        raise _LeftOut("the jury fails on it")
    if result and result.verdict is Verdict.CE:
        raise _LeftOut("it does not compile")

    expected = _expected_verdicts(submission)
    if expected == {Verdict.AC, Verdict.TLE}:
        if version == LEGACY:
            raise _LeftOut(
                "it may pass or be too slow, "
                "and a legacy package has no folder for that"
            )
        return _SLOW_OR_ACCEPTED

    should_pass = expected == {Verdict.AC}
    if result is None or (should_pass and result.unexpected):
        return _folder_by_label(problem, submission)
    if result.verdict is Verdict.AC:
        folder = _folder_of_passing(problem, result, should_pass)
    else:
        folder = _folder_of_failing(problem, result, version)
    if folder == _ACCEPTED and result.unexpected:
        # Other judges take time limits and answers from that folder.
        raise _LeftOut("it is meant to fail, and no case catches it")
    return folder


def _expected_verdicts(submission: Submission) -> set[Verdict]:
    """Returns the verdicts that its label allows, as the format has them."""
    expectation = submission.expectation
    if expectation and expectation.verdicts:
        return {verdict.kattis for verdict in expectation.verdicts}
    if submission.is_accepted:
        return {Verdict.AC}
    return set()


def _is_labelled_partial(problem: Problem, submission: Submission) -> bool:
    expectation = submission.expectation
    return problem.scoring.scored and expectation is not None and expectation.partial


def _folder_by_label(problem: Problem, submission: Submission) -> str:
    if _is_labelled_partial(problem, submission):
        return _PARTIALLY_ACCEPTED
    expected = _expected_verdicts(submission)
    if len(expected) == 1 and expected <= _FOLDERS.keys():
        return _FOLDERS[expected.pop()]
    raise _LeftOut("its label names no one verdict")


def _folder_of_passing(
    problem: Problem, result: SubmissionResult, should_pass: bool
) -> str:
    if should_pass or not problem.scoring.scored:
        return _ACCEPTED
    has_best_score = (
        result.max_score is None
        or problem.scoring.minimise
        or result.score == result.max_score
    )
    if has_best_score and not _is_labelled_partial(problem, result.submission):
        return _ACCEPTED
    return _PARTIALLY_ACCEPTED


def _folder_of_failing(problem: Problem, result: SubmissionResult, version: str) -> str:
    if version != LEGACY or not problem.scoring.scored:
        if _is_labelled_partial(problem, result.submission):
            return _PARTIALLY_ACCEPTED
        return _FOLDERS[result.verdict.kattis]

    # A legacy package's verdict is AC for any score at all, and ignores the samples.
    if result.score and result.score == result.max_score:
        raise _LeftOut(
            "it fails a case and still gets every point, "
            "and a legacy package has no folder for that"
        )
    if result.score:
        return _PARTIALLY_ACCEPTED
    for ref, case_result in result.cases:
        is_ignored = problem.tests.is_sample(ref) and shows_sample_cases(problem)
        if case_result.verdict is not Verdict.AC and not is_ignored:
            return _FOLDERS[case_result.verdict.kattis]
    return _FOLDERS[result.verdict.kattis]


def _free_path(folder: str, name: str, taken: Container[str]) -> str:
    """If the name is taken, the submission goes into a numbered folder of its own."""
    path = f"{folder}/{name}"
    number = 1
    while path in taken:
        number += 1
        path = f"{folder}/{os.path.splitext(name)[0]}-{number}"
    return path


# The files of a submission.


def _submission_files(
    session: Session, source: Source, version: str
) -> _SubmissionFiles:
    name = safe_name(os.path.basename(source.path))
    if os.path.isdir(source.path):
        paths = contents(source.path)
        texts = {part: _read(source, path) for part, path in paths.items()}
        return _SubmissionFiles(name, texts, is_folder=True)
    if source.command:
        raise _LeftOut("it is a command")

    stem, extension = os.path.splitext(name)
    if source.language:
        extension = _extension_for(session, source.language, extension)
    main_path, *helper_paths = with_helpers(source.path, ReadPolicy())
    helpers = _helper_files(source, os.path.dirname(main_path), helper_paths)
    text = _read(source, main_path)

    main_name = _name_for_grader(source, extension)
    if not main_name and extension == ".java":
        public_class = languages.java_classes(main_path, text)[0]
        if public_class != stem:
            main_name = public_class + extension
        elif helpers:
            main_name = name
    if not main_name and helpers:
        main_name = main_file_name(extension, version)
    if main_name:
        return _SubmissionFiles(stem, {main_name: text, **helpers}, is_folder=True)
    return _SubmissionFiles(stem + extension, {stem + extension: text}, is_folder=False)


def _read(source: Source, path: str) -> bytes:
    return with_constants(files.read(path), source.constants)


def _extension_for(session: Session, language: str, extension: str) -> str:
    """Other judges tell the language of a lone file by its extension."""
    extensions = languages.source_extensions(
        languages.named(language, session.config.languages)
    )
    if language == "python2":
        return ".py2"
    if extension in extensions:
        return extension
    return extensions[0]


def _helper_files(
    source: Source, folder: str, paths: Iterable[str]
) -> dict[str, bytes]:
    """Returns the headers and modules of a submission, less those of the graders."""
    supplied = {name for grader in source.overlay.graders for name, _ in grader.files}
    helpers = {}
    for path in paths:
        name = os.path.relpath(path, folder)
        if name in supplied:
            continue
        if name.startswith(".."):
            raise _LeftOut(f"its helper {name} lies outside its folder")
        helpers[name] = _read(source, path)
    return helpers


def _name_for_grader(source: Source, extension: str) -> str:
    """Returns the file name by which a grader finds the solution, or ""."""
    for grader in source.overlay.graders:
        is_for_language = any(name.endswith(extension) for name, _ in grader.files)
        if is_for_language and needs_solution_name(grader, extension):
            return grader.solution_name + extension
    return ""


# What submissions.yaml says.


def _language_settings(source: Source) -> dict[str, object]:
    settings: dict[str, object] = {}
    if os.path.isdir(source.path):
        if source.entry:
            settings["entrypoint"] = source.entry
        if source.language:
            settings["language"] = LANGUAGE_CODES.get(source.language, source.language)
    return settings


def _expectation_settings(
    problem: Problem, result: SubmissionResult, group_folders: GroupFolders
) -> dict[str, object]:
    settings: dict[str, object] = {}
    if problem.scoring.scored and result.score is not None:
        settings["score"] = plain_number(result.score)
    expectation = result.submission.expectation
    if expectation is None:
        return settings
    for requirement in expectation.requirements:
        folders = group_folders.get(requirement.group or requirement.scope, ())
        for folder in folders:
            verdicts = _verdict_settings(requirement, is_split=len(folders) > 1)
            if verdicts:
                settings[folder] = {**verdicts, "use_for_time_limit": False}
    return settings


def _verdict_settings(requirement: Requirement, is_split: bool) -> dict[str, list[str]]:
    """If the group is split over folders, no one of them is sure to see a verdict."""
    settings = {}
    if requirement.permitted:
        settings["permitted"] = _verdict_codes(requirement.permitted)
    if requirement.required and not is_split:
        settings["required"] = _verdict_codes(requirement.required)
    return settings


def _verdict_codes(verdicts: Iterable[Verdict]) -> list[str]:
    known = {verdict.kattis for verdict in verdicts} & _VERDICT_CODES.keys()
    return sorted(_VERDICT_CODES[verdict] for verdict in known)


def _folder_settings(used_folders: Container[str]) -> dict[str, object]:
    """A verdict is that of the first failing case. Later ones may fail in any way."""
    return {
        folder: {"permitted": list(_VERDICT_CODES.values())}
        for folder in (*_FOLDERS.values(), _PARTIALLY_ACCEPTED, _SLOW_OR_ACCEPTED)
        if folder in used_folders and folder != _ACCEPTED
    }

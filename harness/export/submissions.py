"""Puts each contestant in the folder that says what it earns, and lays out what is added to every solution."""

import os
from collections.abc import Callable, Iterator

from harness import files
from harness.build import languages, scan
from harness.build.read_policy import ReadPolicy
from harness.build.snapshot import contents, with_helpers
from harness.export.entries import LEGACY, Entry, as_yaml, plain_number, safe, under
from harness.export.programs import SHIPPED
from harness.export.survey import ExportRuns
from harness.judging.session import Session
from harness.model.problem import Expectation, Problem, Submission
from harness.model.programs import Grader, Overlay, Source
from harness.model.results import SubmissionResult
from harness.model.verdict import Verdict
from harness.text import with_constants

_PARTIAL, _EITHER = "partially_accepted", "slow_or_accepted"
_FOLDERS = {
    Verdict.AC: "accepted",
    Verdict.WA: "wrong_answer",
    Verdict.TLE: "time_limit_exceeded",
    Verdict.RE: "run_time_error",
}
_CODES = {Verdict.AC: "AC", Verdict.WA: "WA", Verdict.TLE: "TLE", Verdict.RE: "RTE"}
_LANGUAGE_CODES = {"pypy3": "python3"}
_STARTED_BY_NAME = (".py", ".js", ".rb", ".pas", ".pp", ".hs", ".rs")


class _LeftOut(Exception):
    pass


def submissions(
    session: Session,
    survey: ExportRuns,
    version: str,
    folders_of: Callable[[str], list[str]],
) -> Iterator[Entry]:
    """`folders_of` gives the folders of data/ that stand for one of the problem's groups."""
    problem, submission_results = (
        survey.problem,
        {
            submission_result.submission.name: submission_result
            for submission_result in survey.submission_results
        },
    )
    rules: dict[str, dict[str, object]] = {}
    for name, reason in survey.skipped:
        session.progress.note(
            f"{name} goes by its label, as it cannot be run here: {reason}"
        )
    for submission in problem.submissions:
        submission_result = submission_results.get(submission.name)
        try:
            folder = _folder(problem, submission, submission_result, version)
            name, parts = _files(session, submission.source, version)
        except _LeftOut as reason:
            session.progress.note(f"{submission.name} is left out: {reason}")
            continue
        if submission_result and submission_result.unexpected:
            session.progress.note(
                f"{submission.name} does not earn what its label says: {submission_result.unexpected}"
            )
        path = _free_path(folder, name, rules)
        if path != f"{folder}/{name}" and "" in parts:
            parts = {name: parts[""]}
        rules[path] = _rules(
            problem,
            submission,
            submission_result if folder != _EITHER else None,
            folders_of,
        )
        yield from (
            (f"submissions/{path}/{part}".rstrip("/"), data)
            for part, data in parts.items()
        )
    if not any(path.startswith("accepted/") for path in rules):
        session.progress.note(
            "no contestant is accepted, and the package format asks for one"
        )
    if version != LEGACY and (
        text := _folder_rules(rules) | {path: own for path, own in rules.items() if own}
    ):
        yield "submissions/submissions.yaml", as_yaml(text)


def _folder(
    problem: Problem,
    submission: Submission,
    submission_result: SubmissionResult | None,
    version: str,
) -> str:
    label = submission.expectation or Expectation("")
    foreseen = {verdict.kattis for verdict in label.verdicts or ()}
    if not foreseen and submission.name.startswith("accepted/"):
        foreseen = {Verdict.AC}
    if submission_result and (
        submission_result.judge_error or submission_result.verdict is Verdict.CE
    ):
        raise _LeftOut(
            "the jury fails on it"
            if submission_result.judge_error
            else "it does not compile"
        )
    if foreseen == {Verdict.AC, Verdict.TLE}:
        if version == LEGACY:
            raise _LeftOut(
                "it may pass or be too slow, and a legacy package has no folder for that"
            )
        return _EITHER
    if submission_result is None or (
        submission_result.unexpected and foreseen == {Verdict.AC}
    ):
        if label.partial and problem.scoring.scored:
            return _PARTIAL
        if len(foreseen) == 1 and (verdict := foreseen.pop()) in _FOLDERS:
            return _FOLDERS[verdict]
        raise _LeftOut("its label names no one verdict")
    earned = _earned_folder(
        problem, submission_result, foreseen == {Verdict.AC}, version
    )
    if earned == "accepted" and submission_result.unexpected:
        # Other judges take time limits and answers from that folder.
        raise _LeftOut("it is meant to fail, and no case catches it")
    return earned


def _earned_folder(
    problem: Problem,
    submission_result: SubmissionResult,
    is_reference: bool,
    version: str,
) -> str:
    partial = bool(
        submission_result.submission.expectation
        and submission_result.submission.expectation.partial
    )
    is_best = (
        submission_result.max_score is None
        or problem.scoring.minimise
        or submission_result.score == submission_result.max_score
    )
    if submission_result.verdict is Verdict.AC:
        return (
            "accepted"
            if is_reference or (is_best and not partial) or not problem.scoring.scored
            else _PARTIAL
        )
    if not problem.scoring.scored or version != LEGACY:
        return (
            _PARTIAL
            if partial and problem.scoring.scored
            else _FOLDERS[submission_result.verdict.kattis]
        )
    # A legacy package's verdict is AC for any score at all, and does not count the samples.
    failures = (
        r.verdict
        for ref, r in submission_result.cases
        if r.verdict is not Verdict.AC and not problem.tests.is_sample(ref)
    )
    failure = next(failures, None)
    if (
        submission_result.score
        and submission_result.score == submission_result.max_score
    ):
        raise _LeftOut(
            "it fails a case and still gets every point, and a legacy package has no folder for that"
        )
    return (
        _PARTIAL
        if submission_result.score
        else _FOLDERS[(failure or submission_result.verdict).kattis]
    )


def _free_path(folder: str, name: str, taken: dict[str, dict[str, object]]) -> str:
    """Two programs must differ in more than their extensions only within a folder. A number makes it a folder."""
    path, count = f"{folder}/{name}", 1
    while path in taken:
        path = f"{folder}/{os.path.splitext(name)[0]}-{(count := count + 1)}"
    return path


def _files(
    session: Session, source: Source, version: str
) -> tuple[str, dict[str, bytes]]:
    """The program's name, and its files by their names within it. A file that stands alone has the name ""."""

    def read(path: str) -> bytes:
        return with_constants(files.read(path), source.constants)

    name = safe(os.path.basename(source.path))
    if os.path.isdir(source.path):
        return name, {part: read(path) for part, path in contents(source.path).items()}
    if source.command:
        raise _LeftOut("it is a command")
    stem, extension = os.path.splitext(name)
    if source.language:
        endings = languages.endings(languages.named(source.language, session.languages))
        extension = (
            ".py2"
            if source.language == "python2"
            else extension
            if extension in endings
            else endings[0]
        )
    main, *helpers = with_helpers(source.path, ReadPolicy())
    graders = [
        each
        for each in source.overlay.graders
        if any(n.endswith(extension) for n, _ in each.files)
    ]
    supplied = {name for each in source.overlay.graders for name, _ in each.files}
    parts = {
        os.path.relpath(path, os.path.dirname(main)): read(path) for path in helpers
    }
    parts = {part: data for part, data in parts.items() if part not in supplied}
    if outside := [part for part in parts if part.startswith("..")]:
        raise _LeftOut(f"its helper {outside[0]} lies outside its folder")
    if wanted := next(
        (each.solution_name for each in graders if _needs_name(each, extension)), ""
    ):
        return stem, {wanted + extension: read(main), **parts}
    if (
        extension == ".java"
        and (public := languages.java_classes(main, read(main))[0]) != stem
    ):
        return stem, {public + extension: read(main), **parts}
    if not parts:
        return stem + extension, {"": read(main)}
    return stem, {
        _entry_name(extension, version) if extension != ".java" else name: read(main),
        **parts,
    }


def _entry_name(extension: str, version: str) -> str:
    return (
        "__main__.py"
        if extension == ".py" and version != LEGACY
        else f"main{extension}"
    )


def _needs_name(grader: Grader, extension: str) -> bool:
    """A C or C++ solution is only linked with its grader, unless that includes it."""
    if not grader.solution_name or extension in (*_STARTED_BY_NAME, ".java"):
        return bool(grader.solution_name)
    texts = (
        (name, files.read(path).decode(errors="replace")) for name, path in grader.files
    )
    return any(
        grader.solution_name + extension in scan.named_files(name, text)
        for name, text in texts
    )


def _rules(
    problem: Problem,
    submission: Submission,
    submission_result: SubmissionResult | None,
    folders_of: Callable[[str], list[str]],
) -> dict[str, object]:
    """What submissions.yaml says of it."""
    source, rules = submission.source, dict[str, object]()
    if source.entry and os.path.isdir(source.path):
        rules["entrypoint"] = source.entry
    if source.language and os.path.isdir(source.path):
        rules["language"] = _LANGUAGE_CODES.get(source.language, source.language)
    if submission_result is None or submission_result.unexpected:
        return rules
    if problem.scoring.scored and submission_result.score is not None:
        rules["score"] = plain_number(submission_result.score)
    for rule in submission.expectation.requirements if submission.expectation else ():
        folders = folders_of(rule.group or rule.scope)
        for folder in folders:
            verdicts = {
                "permitted": rule.permitted,
                "required": rule.required if len(folders) == 1 else None,
            }
            codes = {
                key: sorted({_CODES[v.kattis] for v in each if v.kattis in _CODES})
                for key, each in verdicts.items()
                if each
            }
            if codes:
                rules[folder] = {**codes, "use_for_time_limit": False}
    return rules


def _folder_rules(rules: dict[str, dict[str, object]]) -> dict[str, object]:
    """A verdict is that of the first failing case, and later ones may fail in any way."""
    used = {path.partition("/")[0] for path in rules}
    failing = (
        folder
        for folder in (*list(_FOLDERS.values())[1:], _PARTIAL, _EITHER)
        if folder in used
    )
    return {folder: {"permitted": list(_CODES.values())} for folder in failing}


def included(session: Session, overlay: Overlay, version: str) -> Iterator[Entry]:
    """A language's folder stands in place of the default one, so each gets the files that are for all."""
    for name, path in contents(overlay.folder).items() if overlay.folder else ():
        yield f"include/{name}", with_constants(files.read(path), overlay.constants)
    for language in dict.fromkeys(
        grader.language for grader in overlay.graders if grader.files
    ):
        fitting = [
            grader for grader in overlay.graders if grader.language in ("", language)
        ]
        for grader in fitting if language not in _LANGUAGE_CODES else ():
            yield from under(
                f"include/{language or 'default'}",
                _grader_files(session, grader, version),
            )
    if flags := dict.fromkeys(
        flag for grader in overlay.graders for flag in grader.flags
    ):
        session.progress.note(
            f"solutions are compiled with {', '.join(flags)} here, and a package cannot ask for that"
        )


def _grader_files(session: Session, grader: Grader, version: str) -> Iterator[Entry]:
    """The format starts a submission by a fixed name, so the jury's entry point is given that."""
    for name, path in grader.files:
        stem, extension = os.path.splitext(name)
        is_entry = grader.entry in (name, stem)
        yield (
            _entry_name(extension, version)
            if is_entry and extension in _STARTED_BY_NAME
            else name,
            path,
        )
        if is_entry and extension == ".java" and stem != "Main":
            yield (
                "Main.java",
                with_constants(files.read(f"{SHIPPED}/Main.java"), [("entry", stem)]),
            )
        if is_entry and _needs_name(grader, extension):
            session.progress.note(
                f"a solution in {grader.language} must be called {grader.solution_name}{extension}"
            )

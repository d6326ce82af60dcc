"""The JSON report. Its fields are a public contract: add to them, never change one."""

import json
from itertools import groupby
from typing import Any

from harness import __version__
from harness.formats import transcripts
from harness.formats.transcripts import TranscriptLine
from harness.model.facts import UpperBound
from harness.model.results import (
    CaseResult,
    Evidence,
    ProblemResults,
    Report,
    SubmissionResult,
)
from harness.model.test_set import CaseRef
from harness.model.verdict import Verdict
from harness.reports import wording
from harness.rules.failure_rate import rate_of_case, rate_of_submission
from harness.rules.scoring import rounded
from harness.text import decode

FORMAT = 1

JsonObject = dict[str, Any]

_SENDERS = {
    transcripts.SOLUTION: "solution",
    transcripts.INTERACTOR: "interactor",
    transcripts.STDERR: "stderr",
}


def render(report: Report) -> bytes:
    """Returns the JSON report of a run."""
    submissions = []
    skipped = []
    notes = []
    for results in report.problem_results:
        problem = results.problem
        for result in results.submission_results:
            submissions.append(result_of(results, result))
        for name, reason in results.skipped:
            skipped.append(
                {"problem": problem.name, "solution": name, "reason": reason}
            )
        for note in problem.notes:
            notes.append({"problem": problem.name, "note": note})

    document = {
        "format": FORMAT,
        "version": __version__,
        "interrupted": report.interrupted,
        "protections": {
            "active": report.protections.active,
            "lacking": dict(report.protections.inactive),
        },
        "results": submissions,
        "skipped": skipped,
        "notes": notes,
    }
    return json.dumps(document).encode() + b"\n"


def result_of(results: ProblemResults, result: SubmissionResult) -> JsonObject:
    """Returns the object for one solution on one problem."""
    problem = results.problem
    expectation = result.submission.expectation
    verdict = None
    score = None
    if not result.only_ran:
        score = result.score
        if wording.is_settled(result):
            verdict = result.verdict

    fields: JsonObject = {
        "problem": problem.name,
        "solution": result.submission.name,
        "path": wording.path_of(result.submission),
        "verdict": verdict,
        "message": result.message,
        "score": _number(score),
        "max_score": _number(result.max_score),
        "partial": result.partial,
        "cases_passed": result.cases_passed,
        "cases_total": results.cases_total(result),
        "mean_share": _points(results.mean_share(result)),
        "failed_on_output": result.failed_on_output,
        "jury_handles": result.jury_handles,
        "score_is_lower_bound": wording.is_lower_bound(results, result),
        "expected": expectation.label if expectation else None,
        "as_expected": result.as_expected,
        "unexpected": result.unexpected or None,
        "time_limit_s": problem.limits.time_s,
        "memory_limit_mb": problem.limits.memory_mb,
        "groups": [] if score is None else _groups(result),
    }
    if result.worker:
        fields["worker"] = result.worker
    rate = rate_of_submission(result)
    if rate:
        fields["failure_rate"] = rate._asdict()
    cases = _cases(results, result)
    fields["unchecked_cases"] = sum(case["unchecked"] for case in cases)
    if result.dialogue_digests:
        fields["distinct_dialogues"] = wording.count_distinct_dialogues(result)
    fields["cases"] = cases
    return fields


def _groups(result: SubmissionResult) -> list[JsonObject]:
    losses_by_group: dict[str, list[str]] = {}
    for case, case_result in result.cases:
        if case_result.share < 1:
            losses_by_group.setdefault(case.group, []).append(case.name)
    return [
        {
            "name": group.name,
            "score": _number(group.score),
            "max_score": _number(group.maximum),
            "blocked_by": group.blocked_by,
            "lost_points_on": losses_by_group.get(group.name, []),
        }
        for group in result.groups
        if group.name
    ]


def _cases(results: ProblemResults, result: SubmissionResult) -> list[JsonObject]:
    groups_by_case: dict[str, list[str]] = {}
    for case in results.problem.tests.refs():
        groups_by_case.setdefault(case.name, []).append(case.group)
    return [
        _case(case, case_result, groups_by_case[case.name])
        for case, case_result in result.distinct_cases
    ]


def _case(case: CaseRef, result: CaseResult, groups: list[str]) -> JsonObject:
    verdict = None
    share = None
    points = None
    if not result.unchecked:
        verdict = result.verdict
        if verdict is not Verdict.JE:
            share = result.share
            points = result.points

    fields: JsonObject = {
        "name": case.name,
        "group": case.group,
        "groups": groups,
        "verdict": verdict,
        "partial": result.partial,
        "share": _number(share),
        "score": _points(points),
        "max_score": _points(result.max_points),
        "message": wording.case_message(result),
        "warning": result.warning or None,
        "unchecked": result.unchecked,
        "cpu_s": round(result.cpu_s, 4),
        "wall_s": round(result.wall_s, 4),
        "memory_mb": round(result.memory_mb, 1),
        "memory_is_upper_bound": isinstance(result.memory_mb, UpperBound),
    }
    rate = rate_of_case(result)
    if rate:
        fields["failure_rate"] = rate._asdict()
    if verdict is Verdict.JE:
        fields["failed_on_output"] = result.failed_on_output
        fields["jury_handles"] = result.jury_handles
    if result.worker:
        fields["worker"] = result.worker
    evidence = wording.shown_evidence(result)
    if evidence is not None:
        fields["why"] = case.why
        fields |= _evidence(evidence)
    return fields


def _evidence(evidence: Evidence) -> JsonObject:
    fields: JsonObject = {
        "stderr": evidence.stderr,
        "jury_stderr": evidence.jury_stderr,
    }
    dialogues = evidence.transcripts
    if not dialogues:
        fields["output"] = evidence.output
        return fields

    fields["transcript"] = _turns(transcripts.lines_of(dialogues))
    fields["transcript_omitted_bytes"] = sum(
        dialogue.omitted_bytes for dialogue in dialogues
    )
    if any(dialogue.stderr for dialogue in dialogues):
        with_stderr = transcripts.lines_of(dialogues, with_stderr=True)
        fields["transcript_with_stderr"] = _turns(with_stderr)
    return fields


def _turns(lines: list[TranscriptLine]) -> list[JsonObject]:
    """Joins the lines that one side sent in a row."""
    turns = []
    for process, own_lines in transcripts.by_process(lines).items():
        for kind, run in groupby(own_lines, key=lambda line: line.kind):
            if kind not in _SENDERS:
                continue
            text = decode(b"".join(line.text + b"\n" for line in run))
            turn: JsonObject = {"from": _SENDERS[kind], "text": text}
            if process is not None:
                turn["process"] = process
            turns.append(turn)
    return turns


def _points(value: float | None) -> float | None:
    if value is None:
        return None
    return _number(rounded(value))


def _number(value: float | None) -> float | None:
    """Makes a whole number an int, so that it is written as 100 and not 100.0."""
    if value is not None and value == int(value):
        return int(value)
    return value

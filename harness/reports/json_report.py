"""The JSON report. Its fields are part of the public contract: they may be added to, never changed."""

import json
from itertools import groupby
from typing import Any

from harness import __version__
from harness.formats import transcripts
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
from harness.reports.wording import (
    case_message,
    is_lower_bound,
    path_of,
    settled,
    shown_evidence,
)
from harness.rules.scoring import rounded
from harness.text import decode

FORMAT = 1


def render(report: Report) -> bytes:
    every = report.problem_results
    document = {
        "format": FORMAT,
        "version": __version__,
        "interrupted": report.interrupted,
        "protections": {
            "active": report.protections.active,
            "lacking": dict(report.protections.lacking),
        },
        "results": [
            result_of(problem_results, submission_result)
            for problem_results in every
            for submission_result in problem_results.submission_results
        ],
        "skipped": [
            {
                "problem": problem_results.problem.name,
                "solution": name,
                "reason": reason,
            }
            for problem_results in every
            for name, reason in problem_results.skipped
        ],
        "notes": [
            {"problem": s.problem.name, "note": note}
            for s in every
            for note in s.problem.notes
        ],
    }
    return json.dumps(document).encode() + b"\n"


def _plain(value: float | None) -> float | None:
    return int(value) if value is not None and value == int(value) else value


def _points(value: float | None) -> float | None:
    return None if value is None else _plain(rounded(value))


def result_of(
    problem_results: ProblemResults, submission_result: SubmissionResult
) -> dict[str, Any]:
    expectation, limits = (
        submission_result.submission.expectation,
        problem_results.problem.limits,
    )
    holders: dict[str, list[str]] = {}
    for case in problem_results.problem.tests.refs():
        holders.setdefault(case.name, []).append(case.group)
    return {
        "problem": problem_results.problem.name,
        "solution": submission_result.submission.name,
        "path": path_of(submission_result.submission),
        "verdict": submission_result.verdict
        if settled(submission_result) and not submission_result.only_ran
        else None,
        "message": submission_result.message,
        "score": None
        if submission_result.only_ran
        else _plain(submission_result.score),
        "max_score": _plain(submission_result.max_score),
        "partial": submission_result.partial,
        "score_is_lower_bound": is_lower_bound(problem_results, submission_result),
        "expected": expectation.label if expectation else None,
        "as_expected": submission_result.as_expected,
        "unexpected": submission_result.unexpected or None,
        "time_limit_s": limits.time_s,
        "memory_limit_mb": limits.memory_mb,
        "groups": _groups(submission_result)
        if submission_result.score is not None and not submission_result.only_ran
        else [],
        **_worker(submission_result),
        "unchecked_cases": sum(
            result.unchecked for _, result in submission_result.distinct_cases
        ),
        **(
            {"distinct_dialogues": len(set(submission_result.dialogues))}
            if submission_result.dialogues
            else {}
        ),
        "cases": [
            _case(case, result, holders[case.name])
            for case, result in submission_result.distinct_cases
        ],
    }


def _worker(judged: SubmissionResult | CaseResult) -> dict[str, str]:
    return {"worker": judged.worker} if judged.worker else {}


def _groups(submission_result: SubmissionResult) -> list[dict[str, Any]]:
    losses: dict[str, list[str]] = {}
    for case, result in submission_result.cases:
        if result.share < 1:
            losses.setdefault(case.group, []).append(case.name)
    return [
        {
            "name": group.name,
            "score": _plain(group.score),
            "max_score": _plain(group.maximum),
            "blocked_by": group.blocked_by,
            "lost_points_on": losses.get(group.name, []),
        }
        for group in submission_result.groups
        if group.name
    ]


def _case(case: CaseRef, result: CaseResult, groups: list[str]) -> dict[str, Any]:
    scored = not result.unchecked and result.verdict is not Verdict.JE
    fields = {
        "name": case.name,
        "group": case.group,
        "groups": groups,
        "verdict": None if result.unchecked else result.verdict,
        "partial": result.partial,
        "share": _plain(result.share) if scored else None,
        "score": _points(result.points) if scored else None,
        "max_score": _points(result.max_points),
        "message": case_message(result),
        "warning": result.warning or None,
        "unchecked": result.unchecked,
        "cpu_s": round(result.cpu_s, 4),
        "wall_s": round(result.wall_s, 4),
        "memory_mb": round(result.memory_mb, 1),
        "memory_is_upper_bound": isinstance(result.memory_mb, UpperBound),
        **_worker(result),
    }
    if (evidence := shown_evidence(result)) is None:
        return fields
    details = {
        "why": case.why,
        "stderr": evidence.stderr,
        "jury_stderr": evidence.jury_stderr,
    }
    return (
        fields
        | details
        | (_dialogue(evidence) if evidence.transcripts else {"output": evidence.output})
    )


def _dialogue(evidence: Evidence) -> dict[str, Any]:
    fields = {
        "transcript": _turns(transcripts.lines_of(evidence.transcripts)),
        "transcript_omitted_bytes": sum(
            transcript.omitted_bytes for transcript in evidence.transcripts
        ),
    }
    if any(transcript.stderr for transcript in evidence.transcripts):
        fields["transcript_with_stderr"] = _turns(
            transcripts.lines_of(evidence.transcripts, with_stderr=True)
        )
    return fields


def _turns(every: list[transcripts.TranscriptLine]) -> list[dict[str, str | int]]:
    sides = {
        transcripts.SOLUTION: "solution",
        transcripts.INTERACTOR: "interactor",
        transcripts.STDERR: "stderr",
    }
    return [
        {
            "from": sides[kind],
            "text": decode(b"".join(line.text + b"\n" for line in lines)),
        }
        | ({} if process is None else {"process": process})
        for process, said in transcripts.by_process(every).items()
        for kind, lines in groupby(said, key=lambda line: line.kind)
        if kind in sides
    ]

"""The JSON report of hardening. Its fields are part of the public contract: they may be added to, never changed."""

import json
from typing import Any

from harness import __version__
from harness.authoring.harden.outcome import Dispute, Find, Hardening, Judged
from harness.reports.hardening.wording import text_of
from harness.reports.json_report import FORMAT


def render(found: Hardening) -> bytes:
    tally = found.tally()
    document = {
        "format": FORMAT,
        "version": __version__,
        "problem": found.problem.name,
        "seed": found.seed,
        "selection": {
            "groups": found.only_groups,
            "cases": found.only_cases,
            "measured": found.cases,
            "total": len(found.problem.tests.cases),
        },
        "interrupted": found.interrupted,
        "protections": {"active": found.protections.active, "lacking": dict(found.protections.lacking)},
        "summary": {"judged": tally.judged, "share_killed": tally.share, **tally._asdict()},
        "measuring_s": round(found.measuring_s, 3),
        "inputs": {"made": found.inputs_made, "tried": found.inputs_tried},
        "mutants": list(map(_judged, found.mutants)),
        "named": list(map(_judged, found.named)),
        "cases": [
            {"name": find.name, "group": find.group or None, "why": find.why, "kills": find.kills, **_input(find)}
            for find in found.finds
        ],
        "saved": found.saved == len(found.finds),
        "disputes": [{"solution": each.solution, "message": each.message, **_input(each)} for each in found.disputes],
        "notes": found.notes,
    }
    return json.dumps(document).encode() + b"\n"


def _judged(judged: Judged) -> dict[str, Any]:
    failure, change = judged.failure, judged.change
    fields: dict[str, Any] = {
        "solution": judged.solution,
        "fate": judged.fate,
        "tries": judged.tries,
        "case": judged.case or None,
        "verdict": failure and failure.verdict,
        "message": failure and failure.message,
    }
    if judged.jury_failed_on:
        fields["input"] = text_of(judged.jury_failed_on)
    if change:
        fields |= {"file": change.path, **change.diff._asdict(), "kind": change.kind, "room": change.room or None}
        fields |= {"reached": change.reached, "extra": change.extra}
    return fields


def _input(found: Find | Dispute) -> dict[str, str | None]:
    return {"input": text_of(found.given), "generate": str(found.call) if found.call else None}

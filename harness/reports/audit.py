"""The reports of `judge verify`. The JSON's fields may be added to, never changed."""

import json
import math
from collections.abc import Sequence
from xml.etree.ElementTree import Element

from harness import __version__
from harness.authoring.verify import time_margins
from harness.authoring.verify.findings import (
    MAX_TIMEOUTS,
    Audit,
    AuditReport,
    Finding,
    SolutionTiming,
    TimeGap,
    worst_level,
)
from harness.records import NamedTuple
from harness.reports import junit, templates, wording
from harness.reports.json_report import FORMAT, JsonObject
from harness.text import number, plural

_JUNIT_TAGS = {"failed": "failure", "judge error": "error"}
_ROLE_ORDER = ("right", "other", "slow")
_MOST_TICKS = 6


def render_json(report: AuditReport) -> bytes:
    """Returns the JSON report."""
    document = {
        "format": FORMAT,
        "version": __version__,
        "protections": {
            "active": report.protections.active,
            "lacking": dict(report.protections.inactive),
        },
        "problems": [_problem_fields(audit) for audit in report.audits],
    }
    return json.dumps(document).encode() + b"\n"


def _problem_fields(audit: Audit) -> JsonObject:
    return {
        "problem": audit.problem.name,
        "level": audit.level,
        "notes": audit.problem.notes,
        "findings": [finding._asdict() for finding in audit.findings],
        "unreached_bounds": [bound._asdict() for bound in audit.unreached_bounds],
        "time": _time_fields(audit),
        "catches": dict(audit.catches),
    }


def _time_fields(audit: Audit) -> JsonObject | None:
    gap = audit.time_gap
    if gap is None:
        return None
    highest = gap.highest_limit_s
    return {
        "limit_s": audit.problem.limits.time_s,
        "proposed_limit_s": gap.proposed_limit_s,
        "lowest_limit_s": round(gap.lowest_limit_s, 4),
        "highest_limit_s": highest and round(highest, 4),
        "solutions": [_timing_fields(timing) for timing in gap.timings],
    }


def _timing_fields(timing: SolutionTiming) -> JsonObject:
    return {
        "solution": timing.solution,
        "role": timing.role,
        "scope": timing.scope,
        "seconds": round(timing.seconds, 4),
        "is_lower_bound": timing.is_lower_bound,
        "case": timing.case,
    }


def render_junit(report: AuditReport) -> bytes:
    """Returns the JUnit report: a suite for each problem, and a test for each check."""
    root = Element("testsuites", name="judge")
    for audit in report.audits:
        notes = [("note", note) for note in audit.problem.notes]
        suite = junit.add_suite(root, report.protections, audit.problem.name, notes)
        by_check: dict[str, list[Finding]] = {}
        for finding in audit.findings:
            by_check.setdefault(finding.check, []).append(finding)
        for check, findings in by_check.items():
            _add_check(suite, check, findings)
    return junit.as_document(root)


def _add_check(suite: Element, check: str, findings: Sequence[Finding]) -> None:
    test = junit.add_test(suite, check)
    lines = []
    for finding in findings:
        lines.append(f"{finding.level}: {finding.text}")
        lines += [f"  {detail}" for detail in finding.details]
    text = "\n".join(lines)

    level = worst_level(findings)
    if level in _JUNIT_TAGS:
        worst = next(finding for finding in findings if finding.level == level)
        junit.add_element(test, _JUNIT_TAGS[level], text, message=worst.text)
    else:
        junit.add_element(test, "system-out", text)


class TimeAxis(NamedTuple):
    """The scale of the chart of times, which starts at 0."""

    end_s: float
    ticks: list[float]

    def percent(self, seconds: float) -> float:
        """Returns how far along the axis a time lies."""
        return round(100 * min(1, seconds / self.end_s), 2)

    def marks(self, timing: SolutionTiming) -> list[float]:
        """Returns where a contestant's cases lie, less those that would overlap."""
        return sorted({round(self.percent(time), 1) for time in timing.case_seconds})


def render_html(report: AuditReport) -> bytes:
    """Returns the page: one file that needs no network and has no script."""
    template = templates.environment().get_template("audit.html")
    page = template.render(
        report=report,
        style=templates.asset("report.css") + templates.asset("audit.css"),
        version=__version__,
        max_timeouts=MAX_TIMEOUTS,
        facts=wording.problem_facts,
        summary=_summary,
        axis_of=_axis_of,
        chart_rows=_chart_rows,
        describe_range=time_margins.describe_range,
        describe_seconds=time_margins.describe_seconds,
        number=number,
    )
    return page.encode()


def _summary(audit: Audit) -> str:
    levels = [finding.level for finding in audit.findings]
    nouns = {"judge error": "judge error", "failed": "fault", "warning": "warning"}
    counts = [
        plural(levels.count(level), noun)
        for level, noun in nouns.items()
        if level in levels
    ]
    return ", ".join(counts) or "no fault"


def _axis_of(gap: TimeGap, limit_s: float) -> TimeAxis:
    times = [timing.seconds for timing in gap.timings]
    end_s = 1.08 * max(limit_s, gap.proposed_limit_s or 0, *times)
    magnitude = 10 ** math.floor(math.log10(end_s / _MOST_TICKS))
    steps = [magnitude * factor for factor in (1, 2, 5, 10)]
    step = next(step for step in steps if end_s / step <= _MOST_TICKS)
    return TimeAxis(end_s, [index * step for index in range(int(end_s / step) + 1)])


def _chart_rows(gap: TimeGap) -> list[SolutionTiming]:
    return sorted(gap.timings, key=lambda timing: _ROLE_ORDER.index(timing.role))


RENDERERS = {"json": render_json, "junit": render_junit, "html": render_html}

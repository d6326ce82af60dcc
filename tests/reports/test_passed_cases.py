"""What reports say of cases that did not fail: their output, their warnings, and that they had no answer."""

import json
from xml.etree import ElementTree

from harness.model.limits import Limits
from harness.model.problem import FolderOrigin, Problem, Submission
from harness.model.programs import Source
from harness.model.results import (
    CaseResult,
    Evidence,
    ProblemResults,
    Protections,
    Report,
    SubmissionResult,
)
from harness.model.task_types import BatchTask
from harness.model.test_set import CaseRef, Group, Points
from harness.model.test_set import TestSet as Cases
from harness.model.verdict import Verdict
from harness.reports import html, json_report, junit, terminal
from harness.reports.console import Console
from tests.support import check, interactive, judge, workspace

PASSED = CaseResult(Verdict.AC)
UNCHECKED = CaseResult(
    Verdict.AC, unchecked=True, evidence=Evidence(input="1 2", output="my own output")
)


def reports_of(capsys, *results):
    """The terminal, JSON, JUnit and HTML, for one solution on a folder of samples."""
    refs = tuple(
        CaseRef(name=f"s{n}", group="", case=f"s{n}") for n in range(len(results))
    )
    tests = Cases({}, Group("", Points(100, "sum"), refs))
    problem = Problem(
        name="p",
        title="p",
        origin=FolderOrigin("."),
        limits=Limits(),
        task_type=BatchTask(),
        tests=tests,
    )
    submission_result = SubmissionResult(
        Submission("a.py", Source("a.py")),
        Verdict.AC,
        "",
        100,
        100,
        tuple(zip(refs, results, strict=True)),
    )
    problem_results = ProblemResults(problem, (submission_result,))
    report, console = Report((problem_results,), Protections((), ())), Console()
    terminal.print_scoreboard(console, problem_results)
    terminal.print_details(
        console,
        problem_results,
        submission_result,
        verbose=False,
        show_output=False,
        after_failure=print,
    )
    terminal.print_summary(console, report, 0, verbose=False)
    (result,) = json.loads(json_report.render(report))["results"]
    suite = ElementTree.fromstring(junit.render(report))[0]
    return (
        " ".join(capsys.readouterr().out.split()),
        result,
        suite,
        html.render(report, lambda *_: "judge", fail_fast=False).decode(),
    )


def test_no_report_calls_an_unchecked_output_accepted(capsys):
    said, result, suite, page = reports_of(capsys, UNCHECKED)
    assert "my own output" in said and "1 output not checked" in said
    assert "AC" not in said and "accepted" not in said
    assert (result["verdict"], result["score"], result["unchecked_cases"]) == (
        None,
        None,
        1,
    )
    assert {
        "verdict": None,
        "unchecked": True,
        "output": "my own output",
    }.items() <= result["cases"][0].items()
    assert suite.get("skipped") == "1"
    assert "class=ran" in page and "class=AC" not in page and "badge AC" not in page


def test_samples_are_listed_without_a_score(capsys):
    said, result, _, page = reports_of(capsys, PASSED, UNCHECKED)
    assert "s0 AC" in said and "s1 ran" in said
    assert "accepted on the cases with an answer, 1 output not checked" in said
    assert "/100" not in said + page
    assert result["verdict"] == "AC"


def test_a_warning_is_in_every_report(capsys):
    warned = PASSED._replace(warning="overflow at <a>.cpp:7")
    said, result, suite, page = reports_of(capsys, PASSED, warned, warned)
    assert "warning on case s1 and 1 more overflow at <a>.cpp:7" in said
    assert "2 cases with a warning" in said
    assert [case["warning"] for case in result["cases"]] == [
        None,
        warned.warning,
        warned.warning,
    ]
    assert warned.warning in suite.find(".//system-out").text
    assert "overflow at &lt;a&gt;.cpp:7" in page


def test_show_prints_both_streams_of_a_case_that_passed():
    workspace()
    source = "#!/bin/sh\necho thinking >&2; echo 3"
    assert "thinking" not in check(source, name="s.sh").out
    outcome = check(source, "--show", "--junit", "r.xml", name="s.sh")
    assert (
        "AC on case only" in outcome.out
        and "Output: 3 End of stderr: thinking" in outcome.prose
    )
    assert (outcome.case["output"], outcome.case["stderr"], outcome.status) == (
        "3",
        "thinking",
        0,
    )
    assert ElementTree.parse("r.xml").find(".//system-err").text == "thinking"


def test_show_prints_a_dialogue_that_passed():
    interactive()
    source = "#!/bin/sh\nread n; echo 2; read bye"
    assert "< 1 > 2 < bye" in check(source, "--show", name="s.sh").prose
    assert "transcript" not in check(source, "--transcripts", "kept", name="s.sh").case


def test_evidence_that_is_cut_short_points_to_keep():
    workspace()
    assert "--keep DIR" not in judge("check", "p", "--", "echo", "4").out
    assert "--keep DIR" in judge("check", "p", "--", "seq", "30").out

"""The JUnit report: a suite for each solution, and a test for each case.

A test fails exactly when it makes the command fail.
"""

from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from harness.model.results import (
    CaseResult,
    ProblemResults,
    Protections,
    Report,
    SubmissionResult,
)
from harness.model.test_set import CaseRef
from harness.model.verdict import Verdict
from harness.reports import failure_rates, wording
from harness.reports.groups import group_rows
from harness.rules.failure_rate import describe, rate_of_submission
from harness.text import printable

_COUNTED_TAGS = {
    "tests": "testcase",
    "failures": "failure",
    "errors": "error",
    "skipped": "skipped",
}


def render(report: Report) -> bytes:
    """Returns the JUnit report of a run."""
    root = Element("testsuites", name="judge")
    for results in report.problem_results:
        _add_problem(root, report, wording.with_display_names(results))
    if report.interrupted or not report.submission_results:
        reason = "interrupted" if report.interrupted else "nothing was judged"
        suite = add_suite(root, report.protections, "judge")
        add_element(add_test(suite, "the whole run"), "error", message=reason)
    return as_document(root)


def as_document(root: Element) -> bytes:
    """Adds the totals to a finished tree of suites, and returns its XML."""
    for element in (*root, root):
        _set_totals(element)
    del root.attrib["skipped"]  # Jenkins's schema has it only for a suite
    indent(root)
    document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


def _add_problem(root: Element, report: Report, results: ProblemResults) -> None:
    problem = results.problem
    for result in results.submission_results:
        properties = [("note", note) for note in problem.notes]
        properties += _submission_properties(results, result)
        name = f"{problem.name}: {result.submission.name}"
        suite = add_suite(root, report.protections, name, properties)
        has_expectation = result.submission.expectation is not None
        for case, case_result in result.distinct_cases:
            _add_case(suite, case, case_result, has_expectation)
        if result.finished:
            _add_overall_test(suite, result)
        _add_remaining_cases(suite, results, result)

    for solution, reason in results.skipped:
        suite = add_suite(root, report.protections, f"{problem.name}: {solution}")
        add_element(add_test(suite, "build"), "skipped", message=reason)


def _submission_properties(
    results: ProblemResults, result: SubmissionResult
) -> list[tuple[str, str]]:
    properties = []
    if not result.only_ran:
        properties.append(("score", wording.score_text(result.score, result.max_score)))
    if result.dialogue_digests:
        count = wording.count_distinct_dialogues(result)
        properties.append(("distinct_dialogues", str(count)))
    properties += _failure_rate_properties(result)
    if result.partial:
        properties.append(("partial", "true"))
    if result.cases:
        properties += _group_properties(results, result)
    path = wording.path_of(result.submission)
    if path:
        properties.append(("path", path))
    if wording.is_lower_bound(results, result):
        properties.append(("score_is_lower_bound", "true"))
    return properties


def _failure_rate_properties(result: SubmissionResult) -> list[tuple[str, str]]:
    rate = rate_of_submission(result)
    if rate is None:
        return []
    return [("failure_rate", describe(rate))]


def _group_properties(
    results: ProblemResults, result: SubmissionResult
) -> list[tuple[str, str]]:
    groups = group_rows(results.problem, result)
    if len(groups) < 2:
        return []
    properties = []
    for group in groups:
        if not group.score:
            continue
        value = group.score
        if group.cause:
            value += f": it {group.cause}"
        properties.append((f"score of {group.name}", value))
    return properties


def _add_case(
    suite: Element, case: CaseRef, result: CaseResult, has_expectation: bool
) -> None:
    test = add_test(suite, case.name, result.wall_s)
    output = []
    if result.warning:
        output.append(f"warning: {result.warning}")

    if result.verdict is Verdict.AC:
        output += _describe_pass(test, result)
    elif has_expectation and result.verdict is not Verdict.JE:
        # A contestant may be meant to fail. The test of its expectation decides.
        output.insert(0, f"{result.verdict}: {result.message}")
    else:
        _add_failure(test, result)

    failure_rate = failure_rates.case_note(result)
    if failure_rate:
        output.append(failure_rate)
    if output:
        add_element(test, "system-out", "\n".join(output))


def _describe_pass(test: Element, result: CaseResult) -> list[str]:
    """Fills in the test of an accepted case, and returns the lines of its output."""
    if result.unchecked:
        add_element(test, "skipped", message=wording.case_message(result))
    evidence = wording.shown_evidence(result)
    if evidence and evidence.stderr:
        add_element(test, "system-err", evidence.stderr)

    output = []
    if result.partial:
        remark = f"partial score, {wording.percent(result.share)} of its points"
        if result.message:
            remark += f": {result.message}"
        output.append(remark)
    if evidence and evidence.output:
        output.append(evidence.output)
    return output


def _add_failure(test: Element, result: CaseResult) -> None:
    tag = "error" if result.verdict is Verdict.JE else "failure"
    headline = f"{result.verdict}: {wording.first_line(result.message)}"
    add_element(test, tag, result.message, type=result.verdict, message=headline)
    if result.evidence:
        stderr = result.evidence.jury_stderr or result.evidence.stderr
        if stderr:
            add_element(test, "system-err", stderr)


def _add_overall_test(suite: Element, result: SubmissionResult) -> None:
    """Adds a test for what is judged of the solution as a whole, if anything is."""
    expectation = result.submission.expectation
    overall = CaseResult(result.verdict, result.message)
    if result.verdict is Verdict.JE and not result.jury_failure:
        _add_failure(add_test(suite, "scoring"), overall)
    elif expectation and not result.judge_error:
        test = add_test(suite, f"expected {expectation.label}")
        if result.unexpected:
            add_element(
                test,
                "failure",
                result.message,
                type=result.verdict,
                message=result.unexpected,
            )
    elif result.verdict is Verdict.CE:
        _add_failure(add_test(suite, "build"), overall)


def _add_remaining_cases(
    suite: Element, results: ProblemResults, result: SubmissionResult
) -> None:
    """Adds one skipped test for the cases that did not run and could have counted."""
    is_lower_bound = wording.is_lower_bound(results, result)
    if not result.finished:
        reason = "interrupted"
    elif is_lower_bound:
        reason = "left out by --fail-fast"
    else:
        return
    if is_lower_bound:
        score = wording.score_text(result.score, result.max_score)
        reason += f", so the score of {score} is a lower bound"
    add_element(add_test(suite, "remaining cases"), "skipped", message=reason)


def _set_totals(element: Element) -> None:
    for attribute, tag in _COUNTED_TAGS.items():
        element.set(attribute, str(len(element.findall(f".//{tag}"))))
    seconds = sum(float(test.get("time", 0)) for test in element.iter("testcase"))
    element.set("time", f"{seconds:.3f}")


def add_suite(
    root: Element,
    protections: Protections,
    name: str,
    properties: Iterable[tuple[str, str]] = (),
) -> Element:
    """Adds a suite, with the sandbox's protections as its first property."""
    suite = add_element(root, "testsuite", name=name)
    parent = add_element(suite, "properties")
    add_element(parent, "property", name="protections", value=str(protections))
    for key, value in properties:
        add_element(parent, "property", name=key, value=value)
    return suite


def add_test(suite: Element, name: str, seconds: float = 0) -> Element:
    """Adds a test, which passes unless it is given a failure or an error."""
    classname = suite.get("name", "")
    return add_element(
        suite, "testcase", name=name, classname=classname, time=f"{seconds:.3f}"
    )


def add_element(
    parent: Element, tag: str, text: str = "", **attributes: str
) -> Element:
    """Adds an element, free of the control characters that XML forbids."""
    safe_attributes = {name: printable(value) for name, value in attributes.items()}
    element = SubElement(parent, tag, safe_attributes)
    element.text = printable(text) or None
    return element

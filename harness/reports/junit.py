"""The JUnit report. A test fails exactly when it makes the command fail."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from harness.model.results import CaseResult, Report, SubmissionResult
from harness.model.verdict import Verdict
from harness.reports import wording
from harness.reports.groups import group_rows
from harness.reports.wording import is_lower_bound
from harness.text import printable

_COUNTS = {
    "tests": "testcase",
    "failures": "failure",
    "errors": "error",
    "skipped": "skipped",
}


def render(report: Report) -> bytes:
    root = Element("testsuites", name="judge")
    for problem_results in map(wording.labelled, report.problem_results):
        problem = problem_results.problem.name
        for submission_result in problem_results.submission_results:
            suite = _suite(
                root,
                f"{problem}: {submission_result.submission.name}",
                report,
                problem_results.problem.notes,
            )
            score = wording.score_text(
                submission_result.score, submission_result.max_score
            )
            if not submission_result.only_ran:
                _add(suite[0], "property", name="score", value=score)
            if submission_result.dialogues:
                _add(
                    suite[0],
                    "property",
                    name="distinct_dialogues",
                    value=str(len(set(submission_result.dialogues))),
                )
            if submission_result.partial:
                _add(suite[0], "property", name="partial", value="true")
            if (
                submission_result.cases
                and len(rows := group_rows(problem_results.problem, submission_result))
                > 1
            ):
                for row in (row for row in rows if row.score):
                    value = f"{row.score}: it {row.cause}" if row.cause else row.score
                    _add(suite[0], "property", name=f"score of {row.name}", value=value)
            if path := wording.path_of(submission_result.submission):
                _add(suite[0], "property", name="path", value=path)
            _add_trial(suite, submission_result)
            reason = "" if submission_result.finished else "interrupted"
            if is_lower_bound(problem_results, submission_result):
                _add(suite[0], "property", name="score_is_lower_bound", value="true")
                reason = f"{reason or 'left out by --fail-fast'}, so the score of {score} is a lower bound"
            if reason:
                _add(_test(suite, "remaining cases"), "skipped", message=reason)
        for name, reason in problem_results.skipped:
            _add(
                _test(_suite(root, f"{problem}: {name}", report, ()), "build"),
                "skipped",
                message=reason,
            )
    if report.interrupted or not report.submission_results:
        reason = "interrupted" if report.interrupted else "nothing was judged"
        _add(
            _test(_suite(root, "judge", report, ()), "the whole run"),
            "error",
            message=reason,
        )
    for element in (*root, root):
        for attribute, tag in _COUNTS.items():
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
        element.set(
            "time",
            f"{sum(float(test.get('time', 0)) for test in element.iter('testcase')):.3f}",
        )
    del root.attrib["skipped"]  # Jenkins's schema has it only for a suite
    indent(root)
    document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


def _add(parent: Element, tag: str, text: str = "", **attributes: str) -> Element:
    element = SubElement(
        parent, tag, {name: printable(value) for name, value in attributes.items()}
    )
    element.text = printable(text) or None
    return element


def _suite(root: Element, name: str, report: Report, notes: tuple[str, ...]) -> Element:
    suite = _add(root, "testsuite", name=name)
    properties = _add(suite, "properties")
    _add(properties, "property", name="protections", value=str(report.protections))
    for note in notes:
        _add(properties, "property", name="note", value=note)
    return suite


def _test(suite: Element, name: str, seconds: float = 0) -> Element:
    return _add(
        suite,
        "testcase",
        name=name,
        classname=suite.get("name", ""),
        time=f"{seconds:.3f}",
    )


def _add_trial(suite: Element, submission_result: SubmissionResult) -> None:
    expectation = submission_result.submission.expectation
    for case, result in submission_result.distinct_cases:
        test = _test(suite, case.name, result.wall_s)
        remarks = [f"warning: {result.warning}"] if result.warning else []
        if result.verdict is Verdict.JE or (
            result.verdict is not Verdict.AC and expectation is None
        ):
            _add_fault(test, result)
        elif result.verdict is not Verdict.AC:
            remarks.insert(0, f"{result.verdict}: {result.message}")
        else:
            remarks += _add_pass(test, result)
        if remarks:
            _add(test, "system-out", "\n".join(remarks))
    if not submission_result.finished:
        return
    if submission_result.verdict is Verdict.JE and not submission_result.jury_failure:
        _add_fault(
            _test(suite, "scoring"),
            CaseResult(submission_result.verdict, submission_result.message),
        )
    elif expectation and not submission_result.judge_error:
        test = _test(suite, f"expected {expectation.label}")
        if submission_result.unexpected:
            _add(
                test,
                "failure",
                submission_result.message,
                type=submission_result.verdict,
                message=submission_result.unexpected,
            )
    elif submission_result.verdict is Verdict.CE:
        _add_fault(
            _test(suite, "build"),
            CaseResult(submission_result.verdict, submission_result.message),
        )


def _add_pass(test: Element, result: CaseResult) -> list[str]:
    """Returns what belongs in the test's output."""
    if result.unchecked:
        _add(test, "skipped", message=wording.case_message(result))
    evidence = wording.shown_evidence(result)
    if evidence and evidence.stderr:
        _add(test, "system-err", evidence.stderr)
    said = f": {result.message}" if result.message else ""
    remarks = (
        [f"partial score, {wording.percent(result.share)} of its points{said}"]
        if result.partial
        else []
    )
    return [*remarks, evidence.output] if evidence and evidence.output else remarks


def _add_fault(test: Element, result: CaseResult) -> None:
    tag = "error" if result.verdict is Verdict.JE else "failure"
    headline = result.message.partition("\n")[0]
    _add(
        test,
        tag,
        result.message,
        type=result.verdict,
        message=f"{result.verdict}: {headline}",
    )
    if result.evidence and (
        stderr := result.evidence.jury_stderr or result.evidence.stderr
    ):
        _add(test, "system-err", stderr)

"""The HTML pages: the teacher's standings, and the feedback that each person gets."""

import html
import re

from harness import __version__
from harness.formats import transcripts
from harness.grading.marks import Grades, Mark, MarkState, Person
from harness.grading.reports import wording as marks_wording
from harness.grading.reports.wording import SubtaskMark
from harness.model.problem import Problem
from harness.model.results import CaseResult, Evidence, JudgedCase
from harness.model.test_set import CaseRef
from harness.model.verdict import Verdict
from harness.records import NamedTuple
from harness.reports import dialogue, templates, wording
from harness.text import clip, decode, number

# Only a solution's first failures show their data, so that a large class's page stays
# small.
_MAX_DETAILED_CASES = 5
_MAX_TEXT_LENGTH = 2000
_MAX_DIALOGUE_LINES = 30
_MAX_DIALOGUE_LINE_LENGTH = 200
_MAX_STDERR_LINES_IN_A_ROW = 5
_FEEDBACK_PAGE = (
    r"(?s)<!doctype html>.*?<title>Feedback for ([^<]*)</title>"
    r".*<footer [^>]*>adversarial-judge "
)

# What a verdict, or the lack of one, tells a beginner.
_ADVICE: dict[str, str] = {
    Verdict.WA: (
        "Your program's output is not right. Check the format that the statement asks "
        "for, and try the smallest and the largest inputs that it allows."
    ),
    Verdict.TLE: (
        "Your program ran for too long. Look for a loop that never ends, and time it "
        "on the largest input that the statement allows."
    ),
    Verdict.MLE: (
        "Your program used too much memory. Look for large arrays, and for recursion "
        "that never ends."
    ),
    Verdict.OLE: (
        "Your program wrote too much. Look for a loop that never stops printing, and "
        "remove your debugging output."
    ),
    Verdict.RE: (
        "Your program crashed, or ended with an exit status other than 0. Look for an "
        "index out of range, a division by zero, or reading past the end of the input."
    ),
    Verdict.ILE: (
        "Your program waited for a reply that could not come. Flush the output after "
        "each message, and read only what the statement says is sent."
    ),
    Verdict.CE: (
        "Your program could not be built, so no case was run. Start with the first "
        "error that the compiler reports."
    ),
    wording.PARTIAL: "Some output is right, but not good enough for all the points.",
    MarkState.MISSING: "No solution to this problem was found among your files.",
    MarkState.UNCLEAR: "It is not clear which program to judge. Ask your teacher.",
    MarkState.NOT_JUDGED: "The judge's machine could not run it. Ask your teacher.",
    MarkState.JUDGE_ERROR: "The judge failed, not your program. Ask your teacher.",
    MarkState.INTERRUPTED: "Grading was stopped before it had a score.",
}
_SAMPLE_NOT_RUN = (
    "It was skipped, because an earlier case had failed. Fix that first, and then try "
    "this sample yourself."
)


class _CaseView(NamedTuple):
    """What a page shows of one case."""

    name: str
    verdict: str  # "" if it did not run
    usage: str = ""
    why: str = ""
    message: str = ""
    texts: tuple[tuple[str, str], ...] = ()  # the title and the text of each


class _SolutionView(NamedTuple):
    """All that a template gets of a mark. What is left out here can reach no page."""

    problem: str
    title: str
    facts: str
    file: str
    verdict: str  # or why it has none
    score: str = ""
    subtasks: tuple[SubtaskMark, ...] = ()
    message: str = ""
    cases: tuple[_CaseView, ...] = ()

    @property
    def verdicts(self) -> list[str]:
        """Each verdict that it shows, once, starting with that of the whole."""
        of_subtasks = [subtask.verdict for subtask in self.subtasks]
        of_cases = [case.verdict for case in self.cases]
        return list(dict.fromkeys([self.verdict, *of_subtasks, *of_cases]))


class Pages:
    """Renders the pages of one class."""

    def __init__(self, grades: Grades) -> None:
        self._grades = grades
        self._environment = templates.environment()
        self._environment.globals |= {
            "style": templates.asset("report.css") + templates.asset("standings.css"),
            "version": __version__,
            "number": number,
            "wording": wording,
            "verdict_names": templates.VERDICT_NAMES,
            "marks_wording": marks_wording,
        }

    def standings(self) -> bytes:
        """Renders the standings, for the teacher. They show secret cases."""
        page = self._environment.get_template("standings.html").render(
            grades=self._grades,
            view_for_teacher=_view_for_teacher,
            **templates.script("standings.js"),
        )
        return page.encode()

    def feedback(self, person: Person) -> bytes:
        """Renders one person's page, with nothing of secret cases or other people."""
        isolated = self._grades.isolated
        solutions = [
            _view_for_author(problem, person.marks[problem.name], isolated)
            for problem in self._grades.problems
        ]
        page = self._environment.get_template("feedback.html").render(
            name=person.name,
            total=marks_wording.total_with_maximum(self._grades, person),
            max_scores=self._grades.max_scores,
            advice=_ADVICE,
            is_open=person.is_open,
            notes=[note.text for note in person.notes],
            solutions=solutions,
            isolated=isolated,
        )
        return page.encode()


def person_on_page(page: bytes) -> str | None:
    """Returns whom a feedback page is for, or None for any other file."""
    match = re.match(_FEEDBACK_PAGE, page.decode(errors="replace"))
    if not match:
        return None
    return html.unescape(match[1])


def _view_of_scores(problem: Problem, mark: Mark) -> _SolutionView:
    view = _SolutionView(
        problem=problem.name,
        title=problem.title,
        facts=wording.problem_facts(problem),
        file=mark.file,
        verdict=str(mark.state),
    )
    result = mark.final_result
    if not result:
        return view
    if result.cases:
        view = view._replace(subtasks=tuple(marks_wording.subtask_marks(problem, mark)))
    return view._replace(
        verdict=wording.submission_verdict(result),
        score=wording.score_text(result.score, result.max_score),
    )


def _view_for_teacher(problem: Problem, mark: Mark) -> _SolutionView:
    """Shows every failed case: judge errors first, and partial scores last."""
    cases = []
    for index, (case, result) in enumerate(_failures(mark)):
        if index < _MAX_DETAILED_CASES:
            cases.append(_view_of_case(case, result))
        else:
            cases.append(_view_of_case(case, result._replace(evidence=None)))
    return _view_of_scores(problem, mark)._replace(
        message=mark.reason or _compiler_message(mark), cases=tuple(cases)
    )


def _failures(mark: Mark) -> list[JudgedCase]:
    if not mark.submission_result:
        return []

    def importance(judged: JudgedCase) -> tuple[bool, bool]:
        _, result = judged
        return result.verdict is not Verdict.JE, result.partial

    failures = [
        (case, result)
        for case, result in mark.submission_result.distinct_cases
        if result.verdict is not Verdict.AC or result.partial
    ]
    return sorted(failures, key=importance)


def _view_for_author(problem: Problem, mark: Mark, isolated: bool) -> _SolutionView:
    """Shows the samples alone, and only their verdicts unless programs were isolated.

    A program can put a secret input in anything that it controls, down to its exit
    status, time and memory.
    """
    view = _view_of_scores(problem, mark)
    if mark.state is MarkState.UNCLEAR:
        return view._replace(message=mark.reason)
    if not mark.final_result:
        return view

    if isolated:
        view = view._replace(message=_compiler_message(mark))
    if not mark.final_result.cases:
        return view

    results = {case.name: result for case, result in mark.final_result.distinct_cases}
    samples = [
        _view_of_sample(case, results.get(case.name), isolated)
        for case in problem.tests.distinct_refs()
        if problem.tests.is_sample(case)
    ]
    return view._replace(cases=tuple(samples))


def _view_of_sample(
    case: CaseRef, result: CaseResult | None, isolated: bool
) -> _CaseView:
    if result is None:
        return _CaseView(case.name, verdict="", message=_SAMPLE_NOT_RUN)
    if not isolated:
        return _CaseView(case.name, wording.case_verdict(result))
    return _view_of_case(case._replace(why=""), _without_jury_stderr(result))


def _without_jury_stderr(result: CaseResult) -> CaseResult:
    if not result.evidence:
        return result
    return result._replace(evidence=result.evidence._replace(jury_stderr=""))


def _compiler_message(mark: Mark) -> str:
    result = mark.submission_result
    if result and result.verdict is Verdict.CE:
        return result.message
    return ""


def _view_of_case(case: CaseRef, result: CaseResult) -> _CaseView:
    evidence = wording.shown_evidence(result)
    return _CaseView(
        name=case.name,
        verdict=wording.case_verdict(result),
        usage=wording.usage_text(result.cpu_s, result.wall_s, result.memory_mb),
        why=case.why,
        message=clip(wording.case_message(result), _MAX_TEXT_LENGTH),
        texts=_titled_texts(evidence) if evidence else (),
    )


def _titled_texts(evidence: Evidence) -> tuple[tuple[str, str], ...]:
    texts = [("Input", clip(evidence.input, _MAX_TEXT_LENGTH))]
    if evidence.transcripts:
        texts.append(_titled_dialogue(evidence))
    else:
        texts.append(("Expected", clip(evidence.expected, _MAX_TEXT_LENGTH)))
        texts.append(("Got", clip(evidence.output, _MAX_TEXT_LENGTH)))
    if evidence.stderr:
        texts.append(("End of stderr", evidence.stderr[-_MAX_TEXT_LENGTH:]))
    if evidence.jury_stderr:
        jury_stderr = evidence.jury_stderr[-_MAX_TEXT_LENGTH:]
        texts.append(("End of the jury's stderr", jury_stderr))
    return tuple(texts)


def _titled_dialogue(evidence: Evidence) -> tuple[str, str]:
    all_lines = transcripts.lines_of(evidence.transcripts, with_stderr=True)
    lines = dialogue.last_messages(
        all_lines, _MAX_DIALOGUE_LINES, _MAX_STDERR_LINES_IN_A_ROW
    )
    text = "\n".join(
        f"{line.kind} {clip(decode(line.text), _MAX_DIALOGUE_LINE_LENGTH)}"
        for line in lines
    )
    return f"End of the dialogue ({dialogue.legend(lines)})", text

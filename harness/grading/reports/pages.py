"""The teacher's page of standings, and the page that each person gets."""

import html
import re
from typing import NamedTuple

from harness import __version__
from harness.formats import transcripts
from harness.grading.marks import Grades, Mark, MarkState, Person
from harness.grading.reports import wording as marks_wording
from harness.grading.reports.wording import SubtaskMark
from harness.model.problem import Problem
from harness.model.results import CaseResult, Evidence
from harness.model.test_set import CaseRef
from harness.model.verdict import Verdict
from harness.reports import dialogue, templates, wording
from harness.text import clip, decode, number

# The first failures of a solution get room, so that the page of a large class stays small.
_DETAILED_CASES = 5
_WIDTH, _DIALOGUE_LINES, _PRINTS_IN_A_ROW = 2000, 30, 5
_FEEDBACK_PAGE = r"(?s)<!doctype html>.*?<title>Feedback for ([^<]*)</title>.*<footer [^>]*>adversarial-judge "


class _Case(NamedTuple):
    """What a page shows of one case."""

    name: str
    verdict: str
    usage: str = ""
    why: str = ""
    message: str = ""
    texts: tuple[tuple[str, str], ...] = ()  # each with its title


class _Solution(NamedTuple):
    """All that a template gets of a mark, so that what is left out here can reach no page."""

    problem: str
    title: str
    facts: str
    file: str
    verdict: str  # or why it has none
    score: str
    subtasks: list[SubtaskMark]
    message: str = ""
    cases: tuple[_Case, ...] = ()


class Pages:
    def __init__(self, grades: Grades) -> None:
        self._grades = grades
        self._environment = templates.environment()
        self._environment.globals |= {
            "style": templates.asset("report.css") + templates.asset("standings.css"),
            "version": __version__,
            "number": number,
            "wording": wording,
            "marks_wording": marks_wording,
        }

    def problem_results(self) -> bytes:
        page = self._environment.get_template("standings.html").render(
            grades=self._grades,
            in_full=_in_full,
            **templates.script("standings.js"),
        )
        return page.encode()

    def feedback(self, person: Person) -> bytes:
        solutions = [
            _for_its_author(each, person.marks[each.name], self._grades.sealed)
            for each in self._grades.problems
        ]
        page = self._environment.get_template("feedback.html").render(
            name=person.name,
            total=marks_wording.figure(person, person.total),
            is_open=person.is_open,
            notes=[note.text for note in person.notes],
            solutions=solutions,
            sealed=self._grades.sealed,
        )
        return page.encode()


def person_on_page(page: bytes) -> str | None:
    """Whom a feedback page is for. None for any other file."""
    match = re.match(_FEEDBACK_PAGE, page.decode(errors="replace"))
    return html.unescape(match[1]) if match else None


def _scores(problem: Problem, mark: Mark) -> _Solution:
    submission_result = (
        mark.submission_result if mark.state is MarkState.JUDGED else None
    )
    return _Solution(
        problem=problem.name,
        title=problem.title,
        facts=wording.problem_facts(problem),
        file=mark.file,
        verdict=wording.submission_verdict(submission_result)
        if submission_result
        else str(mark.state),
        score=wording.score_text(submission_result.score, submission_result.max_score)
        if submission_result
        else "",
        subtasks=marks_wording.subtask_marks(problem, mark)
        if submission_result and submission_result.cases
        else [],
    )


def _in_full(problem: Problem, mark: Mark) -> _Solution:
    every = mark.submission_result.distinct_cases if mark.submission_result else ()
    failures = [
        (case, result)
        for case, result in every
        if result.verdict is not Verdict.AC or result.partial
    ]
    failures.sort(key=lambda pair: (pair[1].verdict is not Verdict.JE, pair[1].partial))
    cases = [
        _case(
            case, result if place < _DETAILED_CASES else result._replace(evidence=None)
        )
        for place, (case, result) in enumerate(failures)
    ]
    return _scores(problem, mark)._replace(
        message=mark.reason or _compiler_message(mark), cases=tuple(cases)
    )


def _for_its_author(problem: Problem, mark: Mark, sealed: bool) -> _Solution:
    """A program can put a secret input in anything that it controls, down to its exit status, time and memory."""
    solution = _scores(problem, mark)
    if mark.state is MarkState.UNCLEAR:
        return solution._replace(message=mark.reason)
    if mark.state is not MarkState.JUDGED or not mark.submission_result:
        return solution
    every = mark.submission_result.distinct_cases
    samples = [
        (case._replace(why=""), result)
        for case, result in every
        if problem.tests.is_sample(case)
    ]
    if not sealed:
        return solution._replace(
            cases=tuple(
                _Case(case.name, wording.case_verdict(result))
                for case, result in samples
            )
        )
    cases = (
        _case(
            case,
            result._replace(
                evidence=result.evidence and result.evidence._replace(jury_stderr="")
            ),
        )
        for case, result in samples
    )
    return solution._replace(message=_compiler_message(mark), cases=tuple(cases))


def _compiler_message(mark: Mark) -> str:
    return (
        mark.submission_result.message
        if mark.submission_result and mark.submission_result.verdict is Verdict.CE
        else ""
    )


def _case(case: CaseRef, result: CaseResult) -> _Case:
    evidence = wording.shown_evidence(result)
    return _Case(
        name=case.name,
        verdict=wording.case_verdict(result),
        usage=wording.usage_text(result.cpu_s, result.wall_s, result.memory_mb),
        why=case.why,
        message=clip(wording.case_message(result), _WIDTH),
        texts=_texts(evidence) if evidence else (),
    )


def _texts(evidence: Evidence) -> tuple[tuple[str, str], ...]:
    texts = [("Input", clip(evidence.input, _WIDTH))]
    if evidence.transcripts:
        every = transcripts.lines_of(evidence.transcripts, with_stderr=True)
        lines = dialogue.ending(every, _DIALOGUE_LINES, _PRINTS_IN_A_ROW)
        said = "\n".join(
            f"{line.kind} {clip(decode(line.text), 200)}" for line in lines
        )
        texts.append((f"End of the dialogue ({dialogue.legend(lines)})", said))
    else:
        texts += [
            ("Expected", clip(evidence.expected, _WIDTH)),
            ("Got", clip(evidence.output, _WIDTH)),
        ]
    streams = (
        ("End of stderr", evidence.stderr),
        ("End of the jury's stderr", evidence.jury_stderr),
    )
    return (*texts, *((title, text[-_WIDTH:]) for title, text in streams if text))

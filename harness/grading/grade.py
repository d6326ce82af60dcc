"""Judges everyone's solutions: the work behind `judge grade`."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from harness import files
from harness.build import languages
from harness.errors import JudgeError, UsageError
from harness.grading.handins import ClassReader, HandIn, linked_folders
from harness.grading.marks import Grades, Mark, MarkState, Person, ranked
from harness.grading.names import NameReader
from harness.grading.owners import find_owners
from harness.grading.solutions import PersonSolution, PersonWork, find_solutions
from harness.judging.cases import prepare_cases
from harness.judging.collector import StopRule
from harness.judging.evidence import with_solution_path
from harness.judging.jury_builder import build_jury
from harness.judging.options import nothing_selected
from harness.judging.pipeline import judge_submissions
from harness.judging.score import Scorer
from harness.judging.session import Session
from harness.judging.time_limit import with_time_limit
from harness.model.problem import Problem, Submission, WorkspaceOrigin
from harness.model.programs import Strings
from harness.model.results import ProblemResults, Report, SubmissionResult
from harness.model.verdict import Verdict

_STOP_RULE = StopRule(skip_lost_groups=True)
_LAYOUT_ADVICE = (
    "expected PERSON/PROBLEM.ext, PROBLEM/PERSON.ext, PERSON_PROBLEM.ext, or a "
    "download from Moodle or Canvas; if all the files are for one problem, name that "
    "problem after the class"
)


def grade(
    session: Session,
    path: str,
    problems: Sequence[Problem],
    reports: Strings,
    code_page: str = "",
) -> Grades:
    """Grades the class in a folder or a zip. An interrupt gives what is known so far.

    `reports` are the paths that will be written. They are no part of the class, and are
    hidden from its programs.
    """
    session.require_protected_files("grade")
    _check_problems(session, problems)

    class_paths = [os.path.realpath(folder) for folder in (path, *linked_folders(path))]
    report_paths = [os.path.realpath(report) for report in reports]
    session.read_rules.hide([*class_paths, *report_paths])
    not_handed_in = {*report_paths, session.store.root, session.folder}
    for problem in problems:
        not_handed_in.update(map(os.path.realpath, problem.private))

    handed_in = _read_class(session, path, not_handed_in, code_page)
    work_by_person, strays = _find_work(session, path, handed_in, problems)

    marks: dict[str, dict[str, Mark]] = {}  # by problem, and then by person
    problem_results = []
    for results in _judge_problems(session, problems, work_by_person):
        problem = results.problem
        marks[problem.name] = _mark_problem(results, work_by_person, path)
        # The report gets the marks' results, whose messages have the class's paths.
        marked = (mark.submission_result for mark in marks[problem.name].values())
        problem_results.append(
            results._replace(submission_results=tuple(filter(None, marked)))
        )

    people = []
    for name, work in work_by_person.items():
        own_marks = {problem.name: marks[problem.name][name] for problem in problems}
        people.append(Person(name, own_marks, work.notes))
    return Grades(
        problems=tuple(results.problem for results in problem_results),
        people=ranked(people, minimise=problems[0].scoring.minimise),
        strays=strays,
        report=Report(tuple(problem_results), session.protections, session.interrupted),
        isolated=_were_hidden(session, [*class_paths, *not_handed_in]),
        max_scores={problem.name: _max_score(session, problem) for problem in problems},
    )


def _max_score(session: Session, problem: Problem) -> float | None:
    if problem.scoring.minimise:
        return None
    try:
        return Scorer(session, problem, problem.tests).max_score()
    except JudgeError:  # its own grader fails, which the marks say already
        return None


def _check_problems(session: Session, problems: Sequence[Problem]) -> None:
    """Raises UsageError unless the problems can share one table of standings."""
    if not problems:
        raise UsageError("there are no problems to grade")
    name_counts = Counter(problem.name.casefold() for problem in problems)
    for name, count in name_counts.items():
        if count > 1:
            raise UsageError(
                f"{count} of the problems are called {name}, so no file could tell "
                "which it is for"
            )
    for problem in problems:
        if not problem.tests.cases:
            reason = nothing_selected([problem], session.options)
            raise UsageError(f"{problem.name}: {reason}")
    minimising = [problem.name for problem in problems if problem.scoring.minimise]
    if minimising and len(minimising) < len(problems):
        raise UsageError(
            f"a lower score is better on {minimising[0]}, so it adds up with no higher "
            "one; grade it apart"
        )


def _read_class(
    session: Session, path: str, ignored: set[str], code_page: str
) -> list[HandIn]:
    session.progress.status(f"reading {path}")
    reader = ClassReader(session.store, ignored, code_page)
    handed_in = reader.read(path)
    if reader.doubtful_name:
        session.progress.note(
            "a zip does not say how its names are encoded; if "
            f"'{reader.doubtful_name}' is misspelt, give the code page, as in "
            "--zip-encoding cp866, cp850, cp932 or gbk"
        )
    return handed_in


def _find_work(
    session: Session,
    path: str,
    handed_in: Sequence[HandIn],
    problems: Sequence[Problem],
) -> tuple[dict[str, PersonWork], Strings]:
    """Returns each person's work, and the paths of the files that are nobody's."""
    titles: dict[str, str] = {}
    if any(isinstance(problem.origin, WorkspaceOrigin) for problem in problems):
        # A file named after another problem of the workspace is for none of these.
        titles = dict.fromkeys(session.config.workspace.problems, "")
    titles.update({problem.name: problem.title for problem in problems})
    known_languages = session.config.languages
    names = NameReader(titles, languages.extensions(known_languages))
    files_by_person, strays = find_owners(
        handed_in, names, sole_problem=len(problems) == 1
    )

    work_by_person = {}
    for number, (person, own_files) in enumerate(files_by_person.items(), start=1):
        session.progress.status(f"finding solutions {number}/{len(files_by_person)}")
        folder = f"{session.folder}/class/{number}"
        work_by_person[person] = find_solutions(
            own_files, problems, names, known_languages, folder
        )
    if not any(work.solutions or work.unclear for work in work_by_person.values()):
        wanted = " or ".join(problem.name for problem in problems)
        raise UsageError(f"{path} holds no solution to {wanted}: {_LAYOUT_ADVICE}")
    return work_by_person, tuple(file.class_path for file in strays)


def _solutions_to(
    problem: Problem, work_by_person: Mapping[str, PersonWork]
) -> dict[str, PersonSolution]:
    return {
        person: work.solutions[problem.name]
        for person, work in work_by_person.items()
        if problem.name in work.solutions
    }


def _judge_problems(
    session: Session,
    problems: Sequence[Problem],
    work_by_person: Mapping[str, PersonWork],
) -> list[ProblemResults]:
    """Returns each problem's results, in which a submission has its person's name."""
    results = {problem.name: ProblemResults(problem, ()) for problem in problems}
    ready = []
    try:
        # A mistake in the last problem should not come to light after an hour.
        for problem in problems:
            submissions = [
                Submission(person, solution.source)
                for person, solution in _solutions_to(problem, work_by_person).items()
            ]
            if not submissions:
                continue
            try:
                ready.append((_prepare_problem(session, problem), submissions))
            except JudgeError as error:
                results[problem.name] = _judge_errors(problem, submissions, str(error))

        for problem, submissions in ready:
            if session.interrupted:
                break
            results[problem.name] = judge_submissions(
                session,
                problem,
                problem.tests,
                submissions,
                _STOP_RULE,
                errors_as_verdicts=True,
                long_lived=True,
            )
    except KeyboardInterrupt:
        session.interrupted = True
    return list(results.values())


def _prepare_problem(session: Session, problem: Problem) -> Problem:
    """Builds a problem's jury and makes its cases. Returns it with its time limit."""
    problem = with_time_limit(session, problem)
    build_jury(session, problem)
    prepare_cases(session, problem, list(problem.tests.cases.values()))
    return problem


def _judge_errors(
    problem: Problem, submissions: Sequence[Submission], message: str
) -> ProblemResults:
    results = tuple(
        SubmissionResult(submission, Verdict.JE, message, score=None, max_score=None)
        for submission in submissions
    )
    return ProblemResults(problem, results)


def _mark_problem(
    results: ProblemResults, work_by_person: Mapping[str, PersonWork], path: str
) -> dict[str, Mark]:
    """Returns everyone's mark on one problem, by person."""
    solutions = _solutions_to(results.problem, work_by_person)
    identical = _identical_solutions(solutions)
    judged = {result.submission.name: result for result in results.submission_results}
    skipped = dict(results.skipped)

    marks = {}
    for person, work in work_by_person.items():
        solution = solutions.get(person)
        if solution is None:
            marks[person] = _mark_without_solution(work, results.problem)
            continue
        if person in skipped:
            mark = Mark(MarkState.NOT_JUDGED, reason=skipped[person])
        elif person in judged:
            original = os.path.abspath(f"{path}/{solution.file}")
            mark = _mark_of(with_solution_path(judged[person], original))
        else:
            mark = Mark(MarkState.INTERRUPTED)
        marks[person] = mark._replace(
            file=solution.file, same_as=identical.get(solution.digest, ())
        )
    return marks


def _identical_solutions(solutions: Mapping[str, PersonSolution]) -> dict[str, Strings]:
    """Returns, by digest, the people behind each program that several handed in."""
    people_by_digest = defaultdict(list)
    for person, solution in solutions.items():
        people_by_digest[solution.digest].append(person)
    return {
        digest: tuple(people)
        for digest, people in people_by_digest.items()
        if len(people) > 1
    }


def _mark_of(result: SubmissionResult) -> Mark:
    if result.judge_error:
        reason = result.message
        if result.jury_failure:
            _, case_result = result.jury_failure
            reason = case_result.message
        return Mark(MarkState.JUDGE_ERROR, submission_result=result, reason=reason)
    if not result.finished:
        return Mark(MarkState.INTERRUPTED, submission_result=result)
    return Mark(MarkState.JUDGED, submission_result=result)


def _mark_without_solution(work: PersonWork, problem: Problem) -> Mark:
    reason = work.unclear.get(problem.name) or work.misnamed.get(problem.name)
    if reason:
        return Mark(MarkState.UNCLEAR, reason=reason)
    return Mark(MarkState.MISSING)


def _were_hidden(session: Session, paths: Sequence[str]) -> bool:
    """Tells whether the sandbox kept every program from reading any of the paths."""
    if "files" not in session.protections.active:
        return False
    for allowed in map(os.path.realpath, session.options.allow_read):
        for path in paths:
            if files.is_within(path, allowed) or files.is_within(allowed, path):
                return False
    return True

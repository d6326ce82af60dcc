"""Judges everyone's solutions: the work behind `judge grade`."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from harness import files
from harness.build import languages
from harness.errors import JudgeError, UsageError, describe_os_error
from harness.grading.handins import HandIn, Unpacker, handed_in, linked_folders
from harness.grading.marks import Grades, Mark, MarkState, Person, ranked
from harness.grading.names import NameReader
from harness.grading.owners import by_person
from harness.grading.programs import PersonFiles, PersonSolution, work_of
from harness.judging.cases import prepare
from harness.judging.evidence import as_if_at
from harness.judging.jury_build import assemble
from harness.judging.options import nothing_selected
from harness.judging.orders import Cluster, JudgingRequest
from harness.judging.schedule import judge
from harness.judging.session import Session
from harness.judging.tally import StopRule
from harness.judging.time_limit import with_time_limit
from harness.model.problem import Problem, Submission, WorkspaceOrigin
from harness.model.programs import Words
from harness.model.results import ProblemResults, Report, SubmissionResult
from harness.model.verdict import Verdict
from harness.text import plural

_STOP_RULE = StopRule(skip_lost_groups=True)
_LAYOUTS = (
    "expected PERSON/PROBLEM.ext, PROBLEM/PERSON.ext, PERSON_PROBLEM.ext, or a download from Moodle or Canvas; "
    "if all the files are for one problem, name that problem after the class"
)


def grade(
    session: Session,
    path: str,
    problems: Sequence[Problem],
    reports: Words,
    code_page: str = "",
) -> Grades:
    """`reports` are the paths that will be written. On an interrupt, it returns what is known so far."""
    session.require_protected_files("grade")
    _require_comparable(session, problems)
    secrets = [
        os.path.realpath(each) for problem in problems for each in problem.private
    ]
    everyones = [
        os.path.realpath(each) for each in (path, *linked_folders(path), *reports)
    ]
    session.hide(everyones)
    leave_out = {
        *secrets,
        *map(os.path.realpath, reports),
        session.store.root,
        session.folder,
    }
    works, strays = _find_work(
        session, path, _files(session, path, leave_out, code_page), problems
    )
    entries = {
        problem.name: {
            name: work.entries[problem.name]
            for name, work in works.items()
            if problem.name in work.entries
        }
        for problem in problems
    }
    judged = _judge_problems(session, problems, entries)
    marks = {
        each.problem.name: _marks(each, entries[each.problem.name], path)
        for each in judged
    }
    people = [
        Person(
            name,
            {
                each.name: marks[each.name].get(name) or _absent(work, each)
                for each in problems
            },
            work.notes,
        )
        for name, work in works.items()
    ]
    submission_results = {
        name: tuple(
            mark.submission_result for mark in found.values() if mark.submission_result
        )
        for name, found in marks.items()
    }
    problem_results = tuple(
        each._replace(submission_results=submission_results[each.problem.name])
        for each in judged
    )
    opened = [os.path.realpath(each) for each in session.options.allow_read]
    closed = (*secrets, *everyones, session.store.root, session.folder)
    leaks = any(
        files.is_within(a, b) or files.is_within(b, a) for a in opened for b in closed
    )
    return Grades(
        problems=tuple(each.problem for each in judged),
        people=ranked(people, minimise=problems[0].scoring.minimise),
        strays=strays,
        report=Report(problem_results, session.protections, session.interrupted),
        sealed="files" in session.protections.active and not leaks,
    )


def _require_comparable(session: Session, problems: Sequence[Problem]) -> None:
    for name, count in Counter(problem.name.casefold() for problem in problems).items():
        if count > 1:
            raise UsageError(
                f"{count} of the problems are called {name}, so no file could tell which it is for"
            )
    if not problems:
        raise UsageError("there are no problems to grade")
    for problem in (problem for problem in problems if not problem.tests.cases):
        raise UsageError(
            f"{problem.name}: {nothing_selected([problem], session.options)}"
        )
    if (
        0
        < len(
            lower := [problem.name for problem in problems if problem.scoring.minimise]
        )
        < len(problems)
    ):
        raise UsageError(
            f"a lower score is better on {lower[0]}, so it adds up with no higher one; grade it apart"
        )


def _files(
    session: Session, path: str, leave_out: set[str], code_page: str
) -> list[HandIn]:
    session.progress.status(f"reading {path}")
    unpacker = Unpacker(session.store, code_page)
    found = handed_in(path, unpacker.unpack, leave_out)
    if unpacker.guess:
        session.progress.note(
            f"a zip does not say how its names are encoded; if '{unpacker.guess}' is misspelt, "
            "give the code page, as in --zip-encoding cp866, cp850, cp932 or gbk"
        )
    return found


def _find_work(
    session: Session, path: str, handed: Sequence[HandIn], problems: Sequence[Problem]
) -> tuple[dict[str, PersonFiles], Words]:
    # A file that is named after another problem of the workspace is for none of these.
    in_workspace = any(
        isinstance(problem.origin, WorkspaceOrigin) for problem in problems
    )
    titles = dict.fromkeys(session.workspace.problems if in_workspace else (), "")
    names = NameReader(
        titles | {each.name: each.title for each in problems},
        languages.extensions(session.languages),
    )
    people, strays = by_person(handed, names, sole_problem=len(problems) == 1)
    works = {}
    for place, (person, own) in enumerate(people.items(), 1):
        session.progress.status(f"finding solutions {place}/{len(people)}")
        works[person] = work_of(
            own, problems, names, session.languages, f"{session.folder}/class/{place}"
        )
    if not any(work.entries or work.unclear for work in works.values()):
        raise UsageError(
            f"{path} holds no solution to {' or '.join(each.name for each in problems)}: {_LAYOUTS}"
        )
    return works, tuple(file.shown for file in strays)


def _judge_problems(
    session: Session,
    problems: Sequence[Problem],
    entries: Mapping[str, Mapping[str, PersonSolution]],
) -> list[ProblemResults]:
    submissions = {
        name: [Submission(who, each.source) for who, each in entries[name].items()]
        for name in entries
    }
    done = {problem.name: ProblemResults(problem, ()) for problem in problems}
    ready = []
    try:
        # A mistake in the last problem should not come to light after an hour's judging.
        for problem in (problem for problem in problems if submissions[problem.name]):
            try:
                timed = with_time_limit(session, problem)
                assemble(session, timed)
                prepare(session, timed, list(timed.tests.cases.values()))
                ready.append(timed)
            except JudgeError as error:
                done[problem.name] = _failed(
                    problem, submissions[problem.name], str(error)
                )
        for problem in ready:
            if session.interrupted:
                break
            if session.cluster:
                done[problem.name] = _judge_on_cluster(
                    session, session.cluster, problem, submissions[problem.name]
                )
            else:
                done[problem.name] = _judge(session, problem, submissions[problem.name])
    except KeyboardInterrupt:
        session.interrupted = True
    return list(done.values())


def _judge(
    session: Session, problem: Problem, submissions: Sequence[Submission]
) -> ProblemResults:
    """One odd file can make a whole round of builds fail. Halving finds it, and leaves the others their results."""
    try:
        return judge(session, problem, problem.tests, submissions, _STOP_RULE)
    except KeyboardInterrupt:
        session.interrupted = True
        return ProblemResults(problem, ())
    except (JudgeError, OSError) as error:
        if len(submissions) == 1:
            return _failed(
                problem,
                submissions,
                describe_os_error(error) if isinstance(error, OSError) else str(error),
            )
    half = len(submissions) // 2
    first = _judge(session, problem, submissions[:half])
    second = (
        ProblemResults(problem, ())
        if session.interrupted
        else _judge(session, problem, submissions[half:])
    )
    return first._replace(
        submission_results=first.submission_results + second.submission_results,
        skipped=first.skipped + second.skipped,
    )


def _judge_on_cluster(
    session: Session,
    cluster: Cluster,
    problem: Problem,
    submissions: Sequence[Submission],
) -> ProblemResults:
    """Each solution is an order of its own, so that an error on one has no solution run twice."""
    session.progress.stage(
        f"{problem.name}: judging {plural(len(submissions), 'solution')}"
    )
    orders = [
        (submission, JudgingRequest(problem, problem.tests, submission, _STOP_RULE))
        for submission in submissions
    ]
    judged: dict[Submission, ProblemResults] = {}
    try:
        for submission, outcome in cluster.stream(orders):
            if isinstance(outcome, UsageError):
                raise outcome
            if isinstance(outcome, JudgeError):
                outcome = _failed(problem, [submission], str(outcome))
            judged[submission] = outcome
    except KeyboardInterrupt:
        session.interrupted = True
    except JudgeError as error:  # such as a lost scheduler
        for submission in submissions:
            judged.setdefault(submission, _failed(problem, [submission], str(error)))
    in_order = [
        judged[submission] for submission in submissions if submission in judged
    ]
    submission_results = tuple(
        submission_result
        for problem_results in in_order
        for submission_result in problem_results.submission_results
    )
    skipped = tuple(
        reason for problem_results in in_order for reason in problem_results.skipped
    )
    return ProblemResults(problem, submission_results, skipped)


def _failed(
    problem: Problem, submissions: Sequence[Submission], message: str
) -> ProblemResults:
    submission_results = (
        SubmissionResult(
            submission=each,
            verdict=Verdict.JE,
            message=message,
            score=None,
            max_score=None,
        )
        for each in submissions
    )
    return ProblemResults(problem, tuple(submission_results))


def _marks(
    problem_results: ProblemResults, entries: Mapping[str, PersonSolution], path: str
) -> dict[str, Mark]:
    """By person."""
    submission_results, skipped = (
        {
            submission_result.submission.name: submission_result
            for submission_result in problem_results.submission_results
        },
        dict(problem_results.skipped),
    )
    alike: dict[str, list[str]] = defaultdict(list)
    for person, entry in entries.items():
        alike[entry.digest].append(person)
    same_as = {
        digest: tuple(people) for digest, people in alike.items() if len(people) > 1
    }
    marks = {}
    for person, entry in entries.items():
        mark = Mark(
            MarkState.INTERRUPTED,
            file=entry.file,
            same_as=same_as.get(entry.digest, ()),
        )
        if person in skipped:
            mark = mark._replace(state=MarkState.NOT_JUDGED, reason=skipped[person])
        elif submission_result := submission_results.get(person):
            mark = _with_trial(
                mark,
                as_if_at(submission_result, os.path.abspath(f"{path}/{entry.file}")),
            )
        marks[person] = mark
    return marks


def _with_trial(mark: Mark, submission_result: SubmissionResult) -> Mark:
    if submission_result.judge_error:
        reason = (
            submission_result.jury_failure[1].message
            if submission_result.jury_failure
            else submission_result.message
        )
        return mark._replace(
            state=MarkState.JUDGE_ERROR,
            submission_result=submission_result,
            reason=reason,
        )
    return mark._replace(
        state=MarkState.JUDGED if submission_result.finished else MarkState.INTERRUPTED,
        submission_result=submission_result,
    )


def _absent(work: PersonFiles, problem: Problem) -> Mark:
    reason = work.unclear.get(problem.name) or work.unplaced.get(problem.name, "")
    return Mark(MarkState.UNCLEAR if reason else MarkState.MISSING, reason=reason)

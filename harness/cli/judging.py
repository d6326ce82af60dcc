"""The work of `judge run`, `check` and `test`, once their workers have started."""

from argparse import Namespace
from collections.abc import Iterator

from harness.cli.commands import Invocation
from harness.cli.problems import load_named_problem
from harness.cli.results import report_results
from harness.cluster.sessions import open_session
from harness.errors import UsageError, suggest
from harness.judging.check import check, named_submissions
from harness.judging.collector import StopRule
from harness.judging.options import matching, nothing_selected, select_tests
from harness.judging.pipeline import judge_submissions
from harness.judging.session import Session
from harness.judging.time_limit import with_time_limit
from harness.judging.worker_pool import WorkerPool
from harness.model.problem import Problem, Submission
from harness.model.programs import Strings
from harness.model.results import ProblemResults
from harness.model.test_set import TestSet


def judge_contestants(invocation: Invocation, worker_pool: WorkerPool) -> int:
    """Does `judge run`, and returns its exit status."""
    with open_session(invocation.options, invocation.console, worker_pool) as session:
        results = _judge_contestants_lazily(invocation.arguments, session)
        return report_results(invocation, session, results)


def check_solutions(invocation: Invocation, worker_pool: WorkerPool) -> int:
    """Does `judge check` or `judge test`, and returns its exit status."""
    with open_session(invocation.options, invocation.console, worker_pool) as session:
        results = _judge_solutions_lazily(invocation.arguments, session)
        return report_results(invocation, session, results)


def problem_and_submissions(
    arguments: Namespace, session: Session
) -> tuple[Problem, list[Submission]]:
    """Returns what a `judge check` or `judge test` is to judge."""
    problem, paths, _ = load_named_problem(arguments, session)
    submissions = named_submissions(
        session.options, problem.overlay, paths, arguments.command
    )
    return problem, submissions


def _judge_solutions_lazily(
    arguments: Namespace, session: Session
) -> Iterator[ProblemResults]:
    problem, submissions = problem_and_submissions(arguments, session)
    yield check(session, problem, submissions)


def _judge_contestants_lazily(
    arguments: Namespace, session: Session
) -> Iterator[ProblemResults]:
    selection = _select_cases(session, session.loader.load_all(arguments.problems))
    patterns = arguments.solution
    _require_contestants([problem for problem, _ in selection], patterns)

    stop_rule = StopRule(arguments.fail_fast, skip_lost_groups=not arguments.all_cases)
    for problem, tests in selection:
        contestants = _select_contestants(problem, patterns)
        if patterns and not contestants:
            continue
        timed_problem = with_time_limit(session, problem)
        rule = stop_rule.repeating(session.options.repeat, problem)
        yield judge_submissions(session, timed_problem, tests, contestants, rule)


def _select_cases(
    session: Session, problems: list[Problem]
) -> list[tuple[Problem, TestSet]]:
    """Returns each problem that has selected cases, with those cases."""
    selection = []
    for problem in problems:
        tests = select_tests(problem, session.options)
        if tests.cases:
            selection.append((problem, tests))
    if not selection:
        raise nothing_selected(problems, session.options)
    return selection


def _select_contestants(problem: Problem, patterns: Strings) -> list[Submission]:
    contestants = problem.submissions
    names = matching([contestant.name for contestant in contestants], patterns)
    return [contestant for contestant in contestants if contestant.name in names]


def _require_contestants(problems: list[Problem], patterns: Strings) -> None:
    names = [
        contestant.name for problem in problems for contestant in problem.submissions
    ]
    if not names:
        raise UsageError("nothing to judge: there are no contestants")
    if not matching(names, patterns):
        hint = suggest(patterns[0], names)
        raise UsageError(f"nothing to judge: --solution matches nothing; {hint}")

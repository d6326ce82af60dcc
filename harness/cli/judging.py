"""`judge run`, `check` and `test`."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from time import monotonic

from harness import files
from harness.authoring.transaction import Transaction
from harness.cli import outputs, status
from harness.cli.outputs import as_path
from harness.cli.parser import options_of
from harness.cli.recordings import recording_of
from harness.cli.results import save_transcript, show_standings
from harness.cluster.client import open_session
from harness.errors import UsageError, suggest
from harness.judging.options import Options, matching, nothing_selected, select
from harness.judging.schedule import judge
from harness.judging.session import Session
from harness.judging.tally import StopRule
from harness.judging.time_limit import with_time_limit
from harness.model.problem import Problem
from harness.model.results import ProblemResults, Report
from harness.reports import terminal, wording
from harness.reports.console import Console
from harness.text import plural

# Hears of the problem, with the named solutions as its submissions, and then of the result.
Observer = Callable[[Problem | ProblemResults], None]


def run(arguments: Namespace, console: Console) -> int:
    if arguments.tool_accepts:
        console.note(
            "--tool-accepts changes nothing here, since only 'test', 'check' and 'stress' take a --tool"
        )

    def problem_results(session: Session) -> Iterator[ProblemResults]:
        problems = session.problems(arguments.problems)
        selected = [
            (problem, tests)
            for problem in problems
            if (tests := select(problem, session.options)).cases
        ]
        if not selected:
            raise nothing_selected(problems, session.options)
        names = [
            contestant.name
            for problem, _ in selected
            for contestant in problem.submissions
        ]
        if not matching(names, arguments.solution):
            reason = (
                f"--solution matches nothing; {suggest(arguments.solution[0], names)}"
                if names
                else "there are no contestants"
            )
            raise UsageError(f"nothing to judge: {reason}")
        stop_rule = StopRule(arguments.fail_fast, skip_lost_groups=True)
        for problem, tests in selected:
            chosen = matching(
                [each.name for each in problem.submissions], arguments.solution
            )
            contestants = [each for each in problem.submissions if each.name in chosen]
            if contestants or not arguments.solution:
                judged = judge(
                    session,
                    with_time_limit(session, problem),
                    tests,
                    contestants,
                    stop_rule,
                )
                if problem is selected[-1][0] and not (
                    session.cluster or session.interrupted
                ):
                    arguments.worker_pool.dismiss()
                yield judged

    with open_session(options_of(arguments), console, arguments.worker_pool) as session:
        return _report(arguments, console, session, problem_results(session))


def check(arguments: Namespace, console: Console) -> int:
    """Also `judge test`, which differs only in that it names no problem."""
    if arguments.watch:
        from harness.cli.watch import watch

        arguments.worker_pool.close()
        return watch(arguments, console, _check_in)
    with open_session(options_of(arguments), console, arguments.worker_pool) as session:
        return _check_in(arguments, console, session, lambda _: None)


def _check_in(
    arguments: Namespace, console: Console, session: Session, observer: Observer
) -> int:
    from harness.cli.problems import problem_and_solutions
    from harness.judging import check as solutions

    def problem_results() -> Iterator[ProblemResults]:
        problem, paths = problem_and_solutions(arguments, session)
        submissions = solutions.outside_submissions(
            session.options, problem.overlay, paths, arguments.command
        )
        observer(problem._replace(submissions=tuple(submissions)))
        yield (judged := solutions.check(session, problem, submissions))
        observer(judged)

    return _report(arguments, console, session, problem_results())


def _report(
    arguments: Namespace,
    console: Console,
    session: Session,
    work: Iterable[ProblemResults],
) -> int:
    started = monotonic()
    if outputs.check_destinations(arguments):
        console.out = sys.stderr
    if arguments.keep:
        outputs.require_folder(
            f"--keep {arguments.keep}", os.path.realpath(arguments.keep)
        )
    done = []
    try:
        for problem_results in work:
            done.append(problem_results)
            show_standings(
                arguments, console, session, wording.labelled(problem_results)
            )
            if session.interrupted:
                break
    except KeyboardInterrupt:
        session.interrupted = True
    report = Report(tuple(done), session.protections, session.interrupted)
    terminal.closing(console, report, monotonic() - started, arguments.verbose)
    if arguments.keep:
        pass

        console.paragraph(keep(arguments.keep, session.options, report))
    console.if_slow("writing the reports")
    if outputs.reports_wanted(arguments):
        from harness.cli.results import write_reports

        write_reports(arguments, report)
    if not report.submission_results and not report.interrupted:
        raise UsageError("nothing was judged: every solution was skipped")
    return status.of_report(report)


# `--keep DIR`: the whole files of each case.


def keep(folder: str, options: Options, report: Report) -> str:
    """Says what it wrote. Each solution gets a folder of its own, so no sample of the user's is replaced."""
    stems = []
    with Transaction() as transaction:
        for problem_results in report.problem_results:
            for submission_result in problem_results.submission_results:
                for case, result in (
                    pair for pair in submission_result.distinct_cases if pair[1].kept
                ):
                    names = (
                        problem_results.problem.name,
                        submission_result.submission.name,
                        case.name,
                    )
                    stems.append(stem := os.path.join(folder, *map(as_path, names)))
                    for path in files.listing(result.kept):
                        transaction.write(
                            f"{stem}.{os.path.basename(path)}", files.chunks(path)
                        )
                    about = recording_of(
                        options,
                        problem_results.problem,
                        submission_result.submission,
                        case,
                        result,
                    )
                    save_transcript(transaction, folder, about, result)
    if not stems:
        return "No case ran, so nothing was kept."
    return f"Kept {plural(len(stems), 'case')}, such as {stems[0]}.in with its .out, .err and any .ans."

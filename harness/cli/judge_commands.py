"""`judge run` and `judge check`."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import suppress
from time import monotonic

from harness import files
from harness.authoring.transaction import Transaction
from harness.cli import outputs, status
from harness.cli.parser import command_line, option_words, options_of, path_word
from harness.errors import UsageError, suggest
from harness.judging import solutions
from harness.judging.options import Options, matching, nothing_selected, select
from harness.judging.session import Session
from harness.judging.tally import StopRule
from harness.judging.timelimit import with_time_limit
from harness.judging.trials import judge
from harness.model.problem import InPackage, Problem
from harness.model.results import CaseResult, Report, Standings, Trial
from harness.model.tests import CaseRef
from harness.reports import terminal, wording
from harness.reports.console import Console
from harness.reports.groups import group_scores


def run(arguments: Namespace, console: Console) -> int:
    def standings(session: Session) -> Iterator[Standings]:
        problems = session.problems(arguments.problems)
        selected = [(problem, tests) for problem in problems if (tests := select(problem, session.options)).cases]
        if not selected:
            raise nothing_selected(problems, session.options)
        names = [contestant.name for problem, _ in selected for contestant in problem.submissions]
        if not matching(names, arguments.solution):
            reason = (
                f"--solution matches nothing; {suggest(arguments.solution[0], names)}"
                if names
                else "there are no contestants"
            )
            raise UsageError(f"nothing to judge: {reason}")
        stop_rule = StopRule(arguments.fail_fast, skip_lost_groups=True)
        for problem, tests in selected:
            chosen = matching([each.name for each in problem.submissions], arguments.solution)
            contestants = [each for each in problem.submissions if each.name in chosen]
            if contestants or not arguments.solution:
                yield judge(session, with_time_limit(session, problem), tests, contestants, stop_rule)

    with Session(options_of(arguments), console, arguments.workforce) as session:
        return _report(arguments, console, session, standings(session))


def check(arguments: Namespace, console: Console) -> int:
    def standings(session: Session) -> Iterator[Standings]:
        problem = session.problem(arguments.problem)
        contestants = solutions.outside_submissions(
            session.options, problem.overlay, arguments.solutions, arguments.command
        )
        yield solutions.check(session, problem, contestants)

    with Session(options_of(arguments), console, arguments.workforce) as session:
        return _report(arguments, console, session, standings(session))


def _report(arguments: Namespace, console: Console, session: Session, work: Iterable[Standings]) -> int:
    started = monotonic()
    if outputs.check_destinations(arguments):
        console.out = sys.stderr
    done = []
    try:
        for standings in work:
            done.append(standings)
            _show(arguments, console, session, wording.labelled(standings))
            if session.interrupted:
                break
    except KeyboardInterrupt:
        session.interrupted = True
    report = Report(tuple(done), session.protections, session.interrupted)
    terminal.closing(console, report, monotonic() - started)
    outputs.write_reports(arguments, report)
    if not report.trials and not report.interrupted:
        raise UsageError("nothing was judged: every solution was skipped")
    return status.of_report(report)


def _show(arguments: Namespace, console: Console, session: Session, standings: Standings) -> None:
    terminal.scoreboard(console, standings)
    for trial in standings.trials:
        if len(standings.trials) == 1:
            group_scores(console, standings.problem, trial)
        if arguments.verbose:
            terminal.every_case(console, trial)
        if trial.passed and not arguments.verbose:
            continue
        terminal.explain_trial(console, trial)
        first, jury_fault = trial.first_failure, trial.jury_failure
        for case, result in filter(None, [first] if first == jury_fault else [first, jury_fault]):
            terminal.explain_case(console, trial.submission.name, case, result)
            _show_next_steps(console, session, standings.problem, trial, case, result)


def _show_next_steps(
    console: Console, session: Session, problem: Problem, trial: Trial, case: CaseRef, result: CaseResult
) -> None:
    name, source, expectation = trial.submission
    words = [path_word(problem.origin.path) if isinstance(problem.origin, InPackage) else problem.name]
    if expectation:
        words = ["run", *words, *option_words("--solution", name)]
    else:
        words = ["check", *words, *([] if source.command else [path_word(source.path)])]
    console.line("  ", ("Run this case again:", "bold"))
    console.line(
        "    ", command_line(session.options, *words, *option_words("--case", case.name), command=source.command)
    )
    if not files.is_within(session.store.root, session.folder):
        with suppress(OSError):
            folder = os.path.join(session.store.root, "transcripts")
            with Transaction() as transaction:
                path = outputs.save_transcript(transaction, folder, (problem.name, name, case.name), result)
            if path:
                for saved in (path, f"{path}.times"):
                    session.store.count(session.store.use(os.path.relpath(saved, session.store.root)))
                console.line("  ", ("See the whole dialogue:", "bold"))
                console.line("    ", command_line(Options(), "replay", path))

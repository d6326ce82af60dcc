"""Show how each solution did on one problem, and the commands to try next."""

import os
from argparse import Namespace
from contextlib import suppress

from harness import files
from harness.authoring.transaction import Transaction
from harness.cli import outputs
from harness.cli.parser import command_line, option_words, path_word
from harness.judging.options import Options
from harness.judging.session import Session
from harness.model.problem import InPackage, Problem
from harness.model.results import CaseResult, Standings, Trial
from harness.model.tests import CaseRef
from harness.reports import terminal
from harness.reports.console import Console
from harness.reports.groups import group_scores


def show_standings(arguments: Namespace, console: Console, session: Session, standings: Standings) -> None:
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

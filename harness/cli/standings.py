"""Show how each solution did on one problem, and the commands to try next."""

import os
from argparse import Namespace
from contextlib import suppress
from functools import partial

from harness import files
from harness.cli.parser import command_line
from harness.judging.options import Options
from harness.judging.session import Session
from harness.model.problem import Problem
from harness.model.results import CaseResult, Standings, Trial
from harness.model.tests import CaseRef
from harness.reports import terminal
from harness.reports.console import Console
from harness.reports.details import details


def show_standings(arguments: Namespace, console: Console, session: Session, standings: Standings) -> None:
    terminal.scoreboard(console, standings)
    cut = False
    for trial in standings.trials:
        next_steps = partial(_show_next_steps, console, session, standings.problem, trial)
        cut |= details(console, standings, trial, arguments.verbose, session.options.show, next_steps)
    if cut and not session.options.keep:
        console.paragraph("Some of this is cut short; --keep DIR writes each case's whole files.", "  ", "dim")


def _show_next_steps(
    console: Console, session: Session, problem: Problem, trial: Trial, case: CaseRef, result: CaseResult
) -> None:
    from harness.authoring.transaction import Transaction
    from harness.cli.recordings import recording_of
    from harness.cli.report_files import save_transcript

    about = recording_of(session.options, problem, trial.submission, case, result)
    console.line("  ", ("Run this case again:", "bold"))
    console.line("    ", command_line(session.options, *about.again, command=about.command))
    if not files.is_within(session.store.root, session.folder):
        with suppress(OSError):
            folder = os.path.join(session.store.root, "transcripts")
            with Transaction() as transaction:
                path = save_transcript(transaction, folder, about, result)
            if path:
                for saved in (path, f"{path}.times"):
                    session.store.count(session.store.use(os.path.relpath(saved, session.store.root)))
                console.line("  ", ("See the whole dialogue:", "bold"))
                console.line("    ", command_line(Options(), "replay", path))

"""`judge harden`."""

import os
import sys
from argparse import Namespace
from random import randrange

from harness.authoring import add
from harness.authoring.transaction import Transaction
from harness.cli import outputs, status
from harness.cli.outputs import STANDARD_OUTPUT
from harness.cli.parser import options_of
from harness.errors import UsageError
from harness.harden import saving
from harness.harden.campaign import Campaign
from harness.harden.mutants import MutantStatus
from harness.harden.results import HardeningResult
from harness.judging.check import outside_submissions
from harness.judging.session import Session
from harness.judging.time_limit import with_time_limit
from harness.reports import hardening
from harness.reports.console import Console

_RENDERERS = {"json": hardening.render_json_report, "html": hardening.render}


def harden(arguments: Namespace, console: Console) -> int:
    if arguments.save and (arguments.group or arguments.case):
        raise UsageError(
            "--save needs the whole test set, or it would add cases that the rest makes needless"
        )
    if _check_destinations(arguments):
        console.out = sys.stderr
    with Session(options_of(arguments), console) as session:
        problem = session.problem(arguments.problem)
        if arguments.save:
            add.editable(session, problem)
        paths = arguments.solutions
        named = (
            outside_submissions(session.options, problem.overlay, paths, ())
            if paths
            else []
        )
        campaign = Campaign(
            session, with_time_limit(session, problem), named, arguments.solution
        )
        seed = randrange(10**6) if arguments.hunt_seed is None else arguments.hunt_seed
        console.paragraph(
            f"Hardening for up to {arguments.seconds:g} s; --seed {seed} repeats this."
        )
        found = campaign.run(
            arguments.seconds,
            seed,
            saving.names_in(arguments.out) if arguments.out else (),
        )
        hardening.show(console, found, arguments.verbose)
        found = found._replace(
            saved=0 if arguments.save else None, folder=arguments.out or ""
        )
        try:
            if arguments.save:
                for count, _ in enumerate(saving.save_cases(session, found), 1):
                    found = found._replace(saved=count)
        finally:  # if tests.yaml cannot take them, --out still does
            _write(arguments, found)
        hardening.show_where(console, found)
        return _status_of(found)


def _check_destinations(arguments: Namespace) -> bool:
    """Returns whether a report takes standard output."""
    for name in _RENDERERS:
        outputs.require_writable(f"--{name}", getattr(arguments, name))
    if arguments.out is not None:
        outputs.require_folder(
            f"--out {arguments.out}", os.path.realpath(arguments.out)
        )
    return any(getattr(arguments, name) in STANDARD_OUTPUT for name in _RENDERERS)


def _write(arguments: Namespace, found: HardeningResult) -> None:
    with Transaction() as transaction:
        if arguments.out:
            saving.write_folder(transaction, arguments.out, found)
        for name, render in _RENDERERS.items():
            if path := getattr(arguments, name):
                outputs.write_output(transaction, path, render(found))
                if path in arguments.report_modes:
                    os.chmod(transaction.draft(path), arguments.report_modes[path])


def _status_of(found: HardeningResult) -> int:
    if found.interrupted:
        return status.INTERRUPTED
    if found.jury_faults:
        return status.JUDGE_ERROR
    return (
        status.FAILED
        if any(
            named.fate in (MutantStatus.ALIVE, MutantStatus.UNTRIED)
            for named in found.named
        )
        else status.OK
    )

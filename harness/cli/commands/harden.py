"""`judge harden`: finds the cases that a test set lacks, by mutating its solutions."""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from random import randrange

from harness.authoring import add
from harness.authoring.transaction import Transaction
from harness.cli import arguments as shared
from harness.cli import outputs, status
from harness.cli.commands import Invocation
from harness.cli.shell import command_line, option_words, path_word, problem_word
from harness.errors import UsageError
from harness.harden import saving
from harness.harden.campaign import Campaign
from harness.harden.results import HardeningResult
from harness.judging.check import named_submissions
from harness.judging.session import Session
from harness.judging.time_limit import with_time_limit
from harness.model.problem import WorkspaceOrigin
from harness.reports import hardening
from harness.reports.console import Console
from harness.reports.hardening_advice import (
    HardeningCommands,
    NextStep,
    next_steps,
    show_next_steps,
)

EXAMPLES = ("harden tile_game", "harden colorgraph sneaky.py --seconds 300 --save")

_REPORTS = ("json", "html")
_LONGER_HUNT = 5  # times the seconds of this one


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the arguments of `judge harden`."""
    shared.add_problem(parser)
    shared.add_solutions(parser, "a wrong solution to catch, beside the mutants")
    shared.add_repeatable(
        parser, "--solution", "GLOB", "mutate only the accepted solutions of this name"
    )
    parser.add_argument(
        "--seconds",
        metavar="N",
        type=shared.seconds,
        default=120,
        help="how long to work at most (default: 120)",
    )
    shared.add_search_seed_option(parser)
    parser.add_argument(
        "--save", action="store_true", help="add the cases that it finds to tests.yaml"
    )
    shared.add_selection_options(parser)
    parser.add_argument(
        "--out",
        dest="out_folder",
        metavar="DIR",
        help="write the inputs and answers that it finds in this folder",
    )
    shared.add_json_option(parser)
    shared.add_html_option(parser)
    shared.add_verbose_option(parser)
    shared.add_run_options(parser)


def run(invocation: Invocation) -> int:
    """Hardens the problem. It fails if a named wrong solution is not caught."""
    arguments, options, console, _ = invocation
    if arguments.save and (options.groups or options.cases):
        raise UsageError(
            "--save needs the whole test set, "
            "or it would add cases that the rest makes needless"
        )
    report_paths = outputs.requested_reports(arguments, _REPORTS)
    outputs.prepare_for_reports(console, report_paths)
    if arguments.out_folder is not None:
        outputs.require_writable_folder("--out", arguments.out_folder)

    with Session(options, console) as session:
        result = _harden(arguments, console, session)
        hardening.show(console, result, arguments.verbose)
        result = result._replace(folder=arguments.out_folder or "", saved=None)
        try:
            if arguments.save:
                result = result._replace(saved=0)
                for count, _ in enumerate(saving.save_cases(session, result), start=1):
                    result = result._replace(saved=count)
        finally:  # if tests.yaml cannot take the cases, --out still does
            _write_outputs(invocation, report_paths, result)
        hardening.show_saving(console, result)
        show_next_steps(console, _next_steps(invocation, result))
    return _exit_status(result)


def _harden(
    arguments: Namespace, console: Console, session: Session
) -> HardeningResult:
    problem = session.loader.load(arguments.problem)
    if arguments.save:
        add.require_editable(session, problem)
    wrong_solutions = []
    if arguments.solutions or arguments.command:
        wrong_solutions = named_submissions(
            session.options, problem.overlay, arguments.solutions, arguments.command
        )
    problem = with_time_limit(session, problem)
    campaign = Campaign(session, problem, wrong_solutions, arguments.solution)

    seed = arguments.search_seed
    if seed is None:
        seed = randrange(10**6)
    console.paragraph(
        f"Hardening for up to {arguments.seconds:g} s; --seed {seed} repeats this."
    )
    taken_names = saving.names_in(arguments.out_folder) if arguments.out_folder else ()
    return campaign.run(arguments.seconds, seed, taken_names)


def _write_outputs(
    invocation: Invocation, report_paths: Mapping[str, str], result: HardeningResult
) -> None:
    def render(name: str) -> bytes:
        if name == "json":
            return hardening.render_json_report(result)
        return hardening.render(result, _next_steps(invocation, result))

    with Transaction() as transaction:
        if result.folder:
            saving.write_folder(transaction, result.folder, result)
        outputs.write_reports(
            transaction, report_paths, render, invocation.report_modes
        )


def _next_steps(invocation: Invocation, result: HardeningResult) -> list[NextStep]:
    arguments, options, _, _ = invocation
    problem = problem_word(result.problem)

    def harden_again(seconds: float, *more: str) -> str:
        words = ["harden", problem, *map(path_word, arguments.solutions)]
        for pattern in arguments.solution:
            words += option_words("--solution", pattern)
        words += ["--seconds", f"{seconds:g}", *more]
        return command_line(options, *words, command=arguments.command)

    selection = []
    for group in options.groups:
        selection += option_words("--group", group)
    for pattern in options.cases:
        selection += option_words("--case", pattern)
    keep = ["--save"]
    if selection or not isinstance(result.problem.origin, WorkspaceOrigin):
        keep = [*selection, "--out", "DIR"]

    seconds = arguments.seconds
    same_seed = option_words("--seed", str(result.seed))
    new_case = ["--name", "NAME", "--input", "FILE"]
    commands = HardeningCommands(
        add_case=command_line(options, "add", problem, *new_case),
        hunt_longer=harden_again(_LONGER_HUNT * seconds, *selection),
        whole_test_set=harden_again(seconds),
        keep_finds=harden_again(seconds, *same_seed, *keep),
    )
    return next_steps(result, commands)


def _exit_status(result: HardeningResult) -> int:
    if result.interrupted:
        return status.INTERRUPTED
    if result.jury_faults:
        return status.JUDGE_ERROR
    if result.uncaught_solutions:
        return status.FAILED
    return status.OK

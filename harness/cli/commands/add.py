"""`judge add`: validates a case, and adds it to tests.yaml."""

from argparse import ArgumentParser, Namespace

from harness import files
from harness.authoring import add, novelty
from harness.cli import arguments as shared
from harness.cli import outputs, status
from harness.cli.commands import Invocation
from harness.cli.problems import read_input
from harness.errors import JudgeError, UsageError
from harness.formats.settings import Node
from harness.formats.workspace.test_set import generator_call
from harness.judging.session import Session
from harness.model.problem import Problem
from harness.model.results import ProblemResults
from harness.model.test_set import FileData, GeneratedData, TestSet
from harness.reports import authoring as report
from harness.reports.console import Console

EXAMPLES = (
    "add colorgraph --name bowtie --input bowtie.txt --why 'a cut vertex'",
    "add colorgraph --name thin --generate 'planted_cut n=40 bridges=1'",
    "add mine --name sorted --generate 'gen -n 5 -sorted' --word-for-word",
)


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the arguments of `judge add`."""
    shared.add_problem(parser)
    parser.add_argument(
        "--name", metavar="NAME", required=True, help="the new case's name"
    )
    parser.add_argument(
        "--input",
        metavar="FILE",
        help="the case's input; - or nothing for standard input",
    )
    parser.add_argument(
        "--generate", metavar="CALL", help="a generator and its arguments, in quotes"
    )
    parser.add_argument(
        "--word-for-word",
        action="store_true",
        help="add no seed=N to the generator call, as testlib generators need",
    )
    shared.add_new_case_options(parser)
    parser.add_argument(
        "--dry-run",
        action="store_true",
        help="say what adding the case would do, and write nothing",
    )
    shared.add_run_options(parser)


def run(invocation: Invocation) -> int:
    """Adds the case, unless an accepted solution or the jury fails on it."""
    arguments, options, console, _ = invocation
    with Session(options, console) as session:
        problem = session.loader.load(arguments.problem)
        add.require_editable(session, problem)
        new = add.blank_case(
            problem, arguments.name, arguments.target_group, arguments.why
        )
        case = new.case._replace(input=_input_of(arguments, session, problem))
        return add_and_report(
            console,
            session,
            problem,
            new._replace(case=case),
            force=arguments.force,
            dry_run=arguments.dry_run,
        )


def _input_of(
    arguments: Namespace, session: Session, problem: Problem
) -> FileData | GeneratedData:
    if arguments.generate is not None:
        if arguments.input:
            raise UsageError("give --input or --generate, not both")
        call = Node.of_option("--generate", arguments.generate)
        generators = dict(problem.tools.generators)
        return generator_call(call, generators, arguments.word_for_word)
    if arguments.word_for_word:
        raise UsageError(
            "--word-for-word is about a generator call; give --generate too"
        )
    return read_input(session, arguments.input)


def add_and_report(
    console: Console,
    session: Session,
    problem: Problem,
    new: add.NewCase,
    *,
    force: bool,
    dry_run: bool = False,
    out_file: str | None = None,
    out_data: bytes = b"",
) -> int:
    """Tries the contestants on a new case, adds it, and returns the exit status.

    `out_data` is written to `out_file` if, and only if, the case is added.
    """
    new = add.place_in_group(session, problem, new)
    data, results, new_tests = add.judge_new_case(session, problem, new, force)
    if results and not force:
        objections = list(filter(add.blocks_new_case, results.submission_results))
        if objections:
            report.print_objections(console, objections)
            if any(result.judge_error for result in objections):
                return status.JUDGE_ERROR
            return status.FAILED

    tests_file = files.display_path(add.require_editable(session, problem).tests_file)
    addition = f"{new.case.name} to group {new.group} in {tests_file}"
    if dry_run:
        console.paragraph(f"Would add {addition}; nothing was written.", style="yellow")
    else:
        with add.saving_case(session, problem, new, data) as transaction:
            if out_file:
                outputs.write_output(transaction, out_file, out_data)
        if out_file:
            console.paragraph(f"Wrote the input to {out_file}.")
        console.paragraph(f"Added {addition}.", style="green")

    _print_effects(console, session, problem, new, new_tests, results)
    return status.OK


def _print_effects(
    console: Console,
    session: Session,
    problem: Problem,
    new: add.NewCase,
    new_tests: TestSet,
    results: ProblemResults | None,
) -> None:
    """Says where else the new case counts, whom it defeats, and whether that is new."""
    including = [
        group.name for group in new_tests.groups() if new.group in group.includes
    ]
    if including:
        console.paragraph(f"It counts in {' and '.join(including)} too.")
    if not results:
        return
    report.print_defeated(console, results)
    if not results.submission_results:
        return
    try:
        changes = novelty.result_changes(
            session, problem, new_tests, new.case.name, results
        )
    except (UsageError, JudgeError) as error:
        # A broken case must not keep others from being added.
        console.note(f"whether it catches anything new cannot be told: {error}")
    else:
        report.print_novelty(console, changes)

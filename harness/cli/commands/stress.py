"""`judge stress`: looks for a failing input or the worst one, or tries them all."""

import os
import sys
from argparse import ArgumentParser
from random import randrange

from harness import files, kit
from harness.authoring import add
from harness.authoring.transaction import Transaction
from harness.cli import arguments as shared
from harness.cli import loose_files, outputs, status
from harness.cli.commands import Invocation
from harness.cli.commands.add import add_and_report
from harness.cli.earlier_reports import STANDARD_OUTPUT
from harness.cli.problems import load_named_problem
from harness.cli.shell import command_line, path_word
from harness.errors import JudgeError, UsageError
from harness.formats.loose.samples import next_sample
from harness.judging.check import build_single_submission
from harness.judging.session import Session
from harness.judging.time_limit import with_time_limit
from harness.model.problem import FolderOrigin
from harness.model.programs import BuildFailure
from harness.model.verdict import Verdict
from harness.reports import exhaustive as exhaustive_report
from harness.reports import stress as report
from harness.reports import terminal
from harness.reports.authoring import print_not_added
from harness.reports.explanation import explain_verdict
from harness.search import stress
from harness.search.attempts import Attempt, SolutionTester
from harness.search.exhaustive import CounterExample, ExhaustiveSearch, as_plain_input
from harness.search.exhaustive_plan import ExhaustivePlan, plan_search
from harness.search.measures import metric_for
from harness.search.worst import MeasuredInput, WorstCaseSearch
from harness.store.digests import digest

EXAMPLES = (
    "stress sol.py --gen gen.py --brute brute.py",
    "stress colorgraph mine.py",
    "stress colorgraph ./a.out --seconds 120 --save found",
    "stress tile_game mine.py --worst time",
    "stress fix_the_matrix mine.cpp --exhaustive",
)
_SECONDS = 30
_EXHAUSTIVE_SECONDS = 600


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the arguments of `judge stress`."""
    shared.add_problem_or_solution(parser)
    shared.add_solutions(parser)
    parser.add_argument(
        "--gen",
        metavar="PROGRAM",
        help="prints an input; it gets a seed as its first argument, or as {seed}; "
        "1..50 is a range",
    )
    shared.add_jury_options(parser)
    shared.add_validator_option(parser)
    shared.add_testing_tool_options(parser)
    shared.add_tests_option(parser)
    parser.add_argument(
        "--seconds",
        metavar="N",
        type=shared.seconds,
        help=f"how long to hunt (default: {_SECONDS}, "
        f"or {_EXHAUSTIVE_SECONDS} with --exhaustive)",
    )
    parser.add_argument(
        "--shrink-seconds",
        metavar="N",
        type=shared.seconds,
        default=60,
        help="how long to shrink at most (default: 60)",
    )
    shared.add_search_seed_option(parser)
    parser.add_argument(
        "--worst",
        metavar="WHAT",
        help="climb toward the worst time, memory, queries or score, "
        "or a program's highest number",
    )
    parser.add_argument(
        "--exhaustive",
        action="store_true",
        help="try every outcome of a generator call, and every secret of an interactor",
    )
    shared.add_repeatable(
        parser, "--generate", "CALL", "with --exhaustive, a generator call in quotes"
    )
    shared.add_repeatable(
        parser, "--case", "GLOB", "with --exhaustive, the secrets of these cases"
    )
    parser.add_argument(
        "--out", dest="out_file", metavar="FILE", help="write the shrunk input here"
    )
    parser.add_argument(
        "--save",
        metavar="NAME",
        help="add the shrunk input to tests.yaml under this name",
    )
    shared.add_new_case_options(parser)
    shared.add_build_options(parser)
    shared.add_run_options(parser)


def run(invocation: Invocation) -> int:
    """Searches, explains the input that it finds, and saves it where asked."""
    arguments = invocation.arguments
    if arguments.exhaustive and arguments.worst is not None:
        raise UsageError("give --exhaustive or --worst, not both")
    if not arguments.exhaustive and (arguments.generate or arguments.case):
        raise UsageError("--generate and --case are for --exhaustive; give that too")
    if arguments.seconds is None:
        arguments.seconds = _EXHAUSTIVE_SECONDS if arguments.exhaustive else _SECONDS
    with Session(invocation.options, invocation.console) as session:
        return _StressCommand(invocation, session).run()


class _StressCommand:
    """What the steps of one `judge stress` share."""

    def __init__(self, invocation: Invocation, session: Session) -> None:
        self.arguments = invocation.arguments
        self.console = invocation.console
        self.session = session
        named = load_named_problem(self.arguments, session)
        self.problem, self.solution_paths, self.tests_path = named
        self.seed: int = self.arguments.search_seed
        if self.arguments.search_seed is None:
            self.seed = randrange(10**6)
        self.is_flaky = False  # the failure did not come again on every run

    def run(self) -> int:
        arguments = self.arguments
        wants_worst = arguments.worst is not None
        outputs.require_writable("--out", arguments.out_file)
        if arguments.out_file in STANDARD_OUTPUT:
            self.console.out = sys.stderr
        plan = None
        if arguments.exhaustive:
            plan = plan_search(self.problem, self.session.options, arguments.generate)
        if plan is None or plan.templates:
            stress.require_generator_and_reference(self.problem, climbing=wants_worst)
        new_case = self._case_to_save()

        name, program = build_single_submission(
            self.session, self.problem.overlay, self.solution_paths, arguments.command
        )
        if isinstance(program, BuildFailure):
            explain_verdict(self.console, name, Verdict.CE, program.message)
            return status.FAILED

        self.problem = with_time_limit(self.session, self.problem)
        if not wants_worst:  # --worst only measures, and accepts nothing
            self.problem = stress.screen_on_generated_inputs(self.session, self.problem)
        tester = stress.build_tester(
            self.session, self.problem, program, arguments.target_group
        )
        if plan:
            return self._try_everything(tester, plan, name, new_case)
        if wants_worst:
            return self._find_worst(tester, name, new_case)
        return self._find_failure(tester, name, new_case)

    def _case_to_save(self) -> add.NewCase | None:
        """Checks --save before the search, and returns its case without an input."""
        arguments = self.arguments
        if arguments.save is None:
            return None
        add.require_editable(self.session, self.problem)
        return add.blank_case(
            self.problem, arguments.save, arguments.target_group, arguments.why
        )

    # Looking for a failure

    def _find_failure(
        self, tester: SolutionTester, name: str, new_case: add.NewCase | None
    ) -> int:
        console = self.console
        seconds = self.arguments.seconds
        console.paragraph(
            f"Hunting for up to {seconds:g} s; --seed {self.seed} repeats this hunt."
        )
        has_group = bool(self.arguments.target_group)
        result = stress.find_failure(
            tester, self.problem, seconds, self.seed, has_group
        )
        failure = result.failure
        if failure is None:
            report.print_no_failure(console, name, result)
            terminal.print_protections(console, self.session.protections)
            return status.OK

        console.paragraph(
            f"Input {result.passed + 1} gave {failure.outcome}: {failure.source}"
        )
        exit_status = status.JUDGE_ERROR
        if failure.result.verdict is not Verdict.JE:
            exit_status, failure = self._shrink(tester, failure)
        return self._show_and_keep(name, failure, new_case, exit_status)

    def _show_and_keep(
        self,
        name: str,
        failure: Attempt,
        new_case: add.NewCase | None,
        exit_status: int,
    ) -> int:
        """Explains a failure, and writes its input wherever that was asked for."""
        console = self.console
        report.explain_attempt(console, name, failure)
        console.line()
        terminal.print_protections(console, self.session.protections)

        if new_case and self.is_flaky and not self.arguments.force:
            self._keep_flaky_input(failure)
            return exit_status
        if new_case and exit_status != status.INTERRUPTED:
            why = f"found by stress, where {name} gave {failure.outcome}"
            if self.is_flaky:
                why += " in some runs"
            new_case = new_case._replace(why=new_case.why or why)
            return max(exit_status, self._add_failure(new_case, failure))
        self._write_failure(failure)
        if self.arguments.save:
            console.paragraph("The case was not saved.", style="yellow")
        return exit_status

    def _shrink(self, tester: SolutionTester, failure: Attempt) -> tuple[int, Attempt]:
        """Returns the exit status, and the smallest input that still fails."""
        console = self.console
        shrinker = stress.FailureShrinker(
            tester,
            self.problem,
            failure,
            seconds=self.arguments.shrink_seconds,
            seed=self.seed,
        )
        try:
            repeats = stress.count_repeats(tester, failure)
            if repeats == stress.REPEATS:
                shrinker.run()
                if shrinker.by_calls_only:
                    console.paragraph(
                        "With no validator, it shrinks only by other calls: "
                        f"{shrinker.best.source}"
                    )
                report.print_shrinking(
                    console, failure, shrinker.best, shrinker.out_of_time
                )
                if shrinker.best is not failure:
                    repeats = stress.count_repeats(tester, shrinker.best)
        except KeyboardInterrupt:
            console.paragraph(
                "Interrupted; this is the smallest input so far.", style="yellow"
            )
            return status.INTERRUPTED, shrinker.best

        self._note_repeats(repeats)
        if shrinker.jury_fault:
            report.print_jury_fault(console, shrinker.jury_fault)
        return status.FAILED, shrinker.best

    def _note_repeats(self, repeats: int) -> None:
        self.is_flaky = repeats < stress.REPEATS
        if self.is_flaky:
            report.print_flakiness(self.console, repeats, stress.REPEATS)

    def _keep_flaky_input(self, failure: Attempt) -> None:
        """Leaves the input in a file, and says how to measure its failure rate."""
        self._write_failure(failure)
        self.console.paragraph(
            "The case was not added, since its verdict would change from run to run; "
            "--force adds it anyway. To measure how often it fails:",
            style="yellow",
        )
        path = self.arguments.out_file
        if not path or path in STANDARD_OUTPUT:
            self.session.store.add_blob(failure.data)
            path = self.session.store.blob(digest([failure.data]))
        words = ["check", self.problem.name, *map(path_word, self.solution_paths)]
        words += ["--input", path, "--repeat", "100"]
        command = self.arguments.command
        self.console.line(
            "    ", command_line(self.session.options, *words, command=command)
        )

    def _add_failure(self, new_case: add.NewCase, failure: Attempt) -> int:
        if failure.result.verdict is Verdict.JE and not self.arguments.force:
            print_not_added(self.console, "the jury fails on it")
            return status.JUDGE_ERROR
        return add_and_report(
            self.console,
            self.session,
            self.problem,
            add.with_found_input(new_case, failure.data),
            force=self.arguments.force,
            out_file=self.arguments.out_file,
            out_data=failure.data,
        )

    def _write_failure(self, failure: Attempt) -> None:
        """Writes the input to --out and, if the problem is loose files, as a sample."""
        origin = self.problem.origin
        out_file = self.arguments.out_file
        where_saved = ""
        with Transaction() as transaction:
            jury_failed = failure.result.verdict is Verdict.JE
            if isinstance(origin, FolderOrigin) and not jury_failed:
                where_saved = self._save_as_sample(transaction, failure)
            if out_file:
                outputs.write_output(transaction, out_file, failure.data)
        if out_file:
            self.console.paragraph(f"Wrote the input to {out_file}.")
        if where_saved and isinstance(origin, FolderOrigin):
            self.console.paragraph(f"{where_saved} To judge it with the others:")
            self.console.line("    ", self._test_command(origin))

    def _save_as_sample(self, transaction: Transaction, failure: Attempt) -> str:
        """Saves the input beside the other samples, and returns a sentence on where."""
        samples = loose_files.samples_for(
            self.session, self.tests_path, self.solution_paths
        )
        for sample in samples.samples if samples else ():
            same_answer = failure.answer is None or _holds(
                sample.answer, failure.answer
            )
            if same_answer and _holds(sample.input, failure.data):
                path = files.display_path(sample.input)
                return f"The input is a sample already: {path}."

        solution = loose_files.first_solution(self.solution_paths)
        input_path, answer_path = next_sample(samples, solution)
        transaction.write(input_path, failure.data)
        saved = f"Saved the input as {files.display_path(input_path)}"
        if failure.answer is None:
            return f"{saved}."
        transaction.write(answer_path, failure.answer)
        return f"{saved}, and its answer as {files.display_path(answer_path)}."

    def _test_command(self, origin: FolderOrigin) -> str:
        flags = list(origin.flags)
        samples_are_zipped = self.tests_path and os.path.isfile(self.tests_path)
        if samples_are_zipped:  # the new sample is not in the zip
            option = flags.index("--tests")
            del flags[option : option + 2]
        words = ["test", *map(path_word, self.solution_paths), *flags]
        return command_line(
            self.session.options, *words, command=self.arguments.command
        )

    # Trying everything

    def _try_everything(
        self,
        tester: SolutionTester,
        plan: ExhaustivePlan,
        name: str,
        new_case: add.NewCase | None,
    ) -> int:
        console = self.console
        search = ExhaustiveSearch(tester, self.problem, plan)
        exhaustive_report.print_start(console, plan, self.arguments.seconds)
        try:
            search.run(self.arguments.seconds)
        except KeyboardInterrupt:
            exhaustive_report.print_unfinished(console, name, search, interrupted=True)
            return status.INTERRUPTED
        if search.failure:
            return self._keep_counter_example(tester, search.failure, name, new_case)

        exhaustive_report.print_outcome(console, name, self.problem, search)
        terminal.print_protections(console, self.session.protections)
        return status.OK if search.is_complete else status.FAILED

    def _keep_counter_example(
        self,
        tester: SolutionTester,
        found: CounterExample,
        name: str,
        new_case: add.NewCase | None,
    ) -> int:
        console = self.console
        console.paragraph(
            f"Counter-example: {found.attempt.outcome} on {found.origin}."
        )
        failure = as_plain_input(tester, found)
        exit_status = status.of_verdict(failure.result.verdict) or status.FAILED
        is_pinned = failure.data.startswith(kit.PIN_PREFIX.encode())
        if failure.unusable:
            exhaustive_report.print_refused_pins(console, failure)
            new_case = None
        elif exit_status == status.FAILED and found.pins and not is_pinned:
            # The interactor has spelled out a whole dialogue, and a part may do.
            exit_status, failure = self._shrink(tester, failure)
        elif exit_status == status.FAILED:
            self._note_repeats(stress.count_repeats(tester, failure))
        return self._show_and_keep(name, failure, new_case, exit_status)

    # Looking for the worst input

    def _find_worst(
        self, tester: SolutionTester, name: str, new_case: add.NewCase | None
    ) -> int:
        arguments = self.arguments
        console = self.console
        has_maximum = any(setting.points for setting in tester.maker.settings)
        metric = metric_for(self.session, self.problem, arguments.worst, has_maximum)
        report.print_search_start(console, metric, arguments.seconds, self.seed)

        search = WorstCaseSearch(tester, self.problem, metric, self.seed)
        exit_status = status.OK
        try:
            search.run(arguments.seconds, arguments.target_group)
        except KeyboardInterrupt:
            console.paragraph(
                "Interrupted; this is the worst input so far.", style="yellow"
            )
            exit_status = status.INTERRUPTED
        if search.fault:
            report.explain_attempt(console, name, search.fault)
            console.line()
            exit_status = status.JUDGE_ERROR

        worst = search.worst
        if worst is None:
            if exit_status == status.OK:
                raise JudgeError(
                    f"no usable input turned up{report.rejection_text(search)}"
                )
            return exit_status
        if exit_status == status.OK and not worst.attempt.passed:
            exit_status = status.FAILED
        report.print_worst(console, name, search, metric, worst)
        console.line()
        terminal.print_protections(console, self.session.protections)
        self._write_worst(worst)
        if new_case is None:
            return exit_status

        finding = report.describe_worst(name, metric, worst)
        why = new_case.why or f"found by stress --worst, where {finding}"
        interrupted = exit_status == status.INTERRUPTED
        return max(
            exit_status, self._add_worst(new_case._replace(why=why), worst, interrupted)
        )

    def _write_worst(self, worst: MeasuredInput) -> None:
        data = worst.attempt.data
        out_file = self.arguments.out_file
        if out_file:
            with Transaction() as transaction:
                outputs.write_output(transaction, out_file, data)
            self.console.paragraph(f"Wrote the input to {out_file}.")
        elif not worst.case:  # the search is long, and may not come the same way again
            store = self.session.store
            store.add_blob(data)
            self.console.paragraph(
                "The input is in the cache; --out FILE would write it elsewhere:"
            )
            self.console.line("    ", store.blob(digest([data])))

    def _add_worst(
        self, new_case: add.NewCase, worst: MeasuredInput, interrupted: bool
    ) -> int:
        console = self.console
        if worst.case:
            console.paragraph(
                f"Nothing was added: the input is that of case {worst.case}.",
                style="yellow",
            )
            return status.OK
        if worst.call:
            new_case = new_case._replace(case=new_case.case._replace(input=worst.call))
        else:
            new_case = add.with_found_input(new_case, worst.attempt.data)

        force = self.arguments.force
        if not interrupted:
            return add_and_report(
                console, self.session, self.problem, new_case, force=force
            )
        # The interrupt has reached the workers too, so new ones are needed.
        with Session(self.session.options, console) as session:
            problem = session.loader.load(self.problem.name)
            return add_and_report(console, session, problem, new_case, force=force)


def _holds(path: str | None, data: bytes) -> bool:
    if path is None or os.path.getsize(path) != len(data):
        return False
    return files.read(path) == data

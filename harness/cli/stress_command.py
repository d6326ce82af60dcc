"""`judge stress`."""

import os
import sys
from argparse import Namespace
from random import randrange

from harness import files
from harness.authoring import add as adding
from harness.authoring import stress as hunting
from harness.authoring.attempts import Attempt, Tester, inline
from harness.authoring.draws import templates_of
from harness.authoring.shrink import Shrinker
from harness.authoring.transaction import Transaction
from harness.cli import outputs, status
from harness.cli.case_commands import add_and_report
from harness.cli.parser import command_line, options_of, path_word
from harness.cli.problems import problem_and_solutions, samples_of
from harness.cli.stale import STANDARD_OUTPUT
from harness.judging import solutions
from harness.judging.session import Session
from harness.model.problem import InFolder, Problem
from harness.model.programs import BuildFailure
from harness.model.tests import CaseRef
from harness.model.verdict import Verdict
from harness.reports import authoring, terminal
from harness.reports.console import Console
from harness.text import plural


def stress(arguments: Namespace, console: Console) -> int:
    with Session(options_of(arguments), console) as session:
        problem, paths = problem_and_solutions(arguments, session)
        outputs.require_writable("--out", arguments.out)
        console.out = sys.stderr if arguments.out in STANDARD_OUTPUT else console.out
        new = adding.case_in(problem, arguments.into)
        if arguments.save is not None:
            adding.editable(session, problem)
            new = adding.blank_case(problem, arguments.save, arguments.into, arguments.why)
        name, program = solutions.only_one(session, problem.overlay, paths, arguments.command)
        if isinstance(program, BuildFailure):
            terminal.explain_message(console, name, Verdict.CE, program.message)
            return status.FAILED
        tester = hunting.tester_for(session, problem, program, new.case)
        seed = randrange(10**6) if arguments.hunt_seed is None else arguments.hunt_seed
        console.paragraph(f"Hunting for up to {arguments.seconds:g} s; --seed {seed} repeats this hunt.")
        passed, distinct, failure = hunting.hunt(tester, problem, arguments.seconds, seed)
        if failure is None:
            repeats = f", each counted once in {passed} calls" if passed > distinct else ""
            console.paragraph(f"No failure found: {name} passed {plural(distinct, 'input')}{repeats}.", style="green")
            console.paragraph(str(session.protections), style="dim")
            return status.OK
        console.paragraph(f"Input {passed + 1} gave {failure.result.verdict}: {failure.source}")
        code, failure = _shrink(console, tester, problem, failure, arguments.shrink_seconds, seed)
        terminal.explain_case(console, name, CaseRef(name="", group="", case=""), failure.result)
        if failure.result.evidence is None:
            console.block("Input", inline(failure.data[:4096]).text, 24)
        console.line()
        console.paragraph(str(session.protections), style="dim")
        if arguments.save and code != status.INTERRUPTED:
            new = new._replace(why=new.why or f"found by stress, where {name} gave {failure.result.verdict}")
            return max(code, _save(arguments, console, session, problem, new, failure))
        with Transaction() as transaction:
            is_sample = isinstance(problem.origin, InFolder) and failure.result.verdict is not Verdict.JE
            saved = _save_sample(transaction, arguments, session, paths, failure) if is_sample else ""
            if arguments.out:
                outputs.write_output(transaction, arguments.out, failure.data)
        if arguments.out:
            console.paragraph(f"Wrote the input to {arguments.out}.")
        if saved and isinstance(problem.origin, InFolder):
            console.paragraph(f"{saved} To judge it with the others:")
            words = ("test", *map(path_word, paths), *problem.origin.flags)
            console.line("    ", command_line(session.options, *words, command=arguments.command))
        if arguments.save:
            console.paragraph("The case was not saved.", style="yellow")
        return code


def _save_sample(
    transaction: Transaction, arguments: Namespace, session: Session, paths: list[str], failure: Attempt
) -> str:
    """Says where the input is."""
    from harness.formats.loose.samples import next_sample

    samples = samples_of(session, arguments.tests, paths)
    for sample in samples.samples if samples else ():
        if os.path.getsize(sample.input) == len(failure.data) and files.read(sample.input) == failure.data:
            return f"The input is a sample already: {files.shown(sample.input)}."
    source, answer = next_sample(samples, os.path.abspath(paths[0]) if paths else "")
    transaction.write(source, failure.data)
    if failure.answer is None:
        return f"Saved the input as {files.shown(source)}."
    transaction.write(answer, failure.answer)
    return f"Saved the input as {files.shown(source)}, and its answer as {files.shown(answer)}."


def _save(
    arguments: Namespace, console: Console, session: Session, problem: Problem, new: adding.NewCase, failure: Attempt
) -> int:
    if failure.result.verdict is Verdict.JE and not arguments.force:
        authoring.not_added(console, "the jury fails on it")
        return status.JUDGE_ERROR
    new = new._replace(case=new.case._replace(input=inline(failure.data)))
    out = (arguments.out, failure.data) if arguments.out else None
    return add_and_report(console, session, problem, new, arguments.force, out)


def _shrink(
    console: Console, tester: Tester, problem: Problem, failure: Attempt, seconds: float, seed: int
) -> tuple[int, Attempt]:
    if failure.result.verdict is Verdict.JE:
        return status.JUDGE_ERROR, failure
    shrinker = Shrinker(
        tester, failure, problem.tools.shrinker and tester.session.jury_program(problem.tools.shrinker), seconds
    )
    try:
        if (repeats := hunting.repeats_of(tester, failure)) == hunting.REPEATS:
            if tester.tools.validators:
                shrinker.run()
            else:
                shrinker.run_by_calls(templates_of(problem), seed)
                console.paragraph(f"With no validator, it shrinks only by other calls: {shrinker.best.source}")
            ended = "; time ran out, and --shrink-seconds gives more" if shrinker.out_of_time else ""
            before, after = (plural(attempt.data.count(b"\n"), "line") for attempt in (failure, shrinker.best))
            console.paragraph(
                f"Shrunk from {before} ({len(failure.data)} bytes) to {after} ({len(shrinker.best.data)}){ended}."
            )
            repeats = hunting.repeats_of(tester, shrinker.best)
    except KeyboardInterrupt:
        console.paragraph("Interrupted; this is the smallest input so far.", style="yellow")
        return status.INTERRUPTED, shrinker.best
    if repeats < hunting.REPEATS:
        console.paragraph(
            f"The failure is flaky: it came again in {repeats} of {hunting.REPEATS} runs.", style="yellow"
        )
    if fault := shrinker.jury_fault:
        console.paragraph(f"On the way, the jury failed on a valid input: {fault.result.message}", style="magenta")
        console.block("That input", inline(fault.data[:4096]).text)
    return status.FAILED, shrinker.best

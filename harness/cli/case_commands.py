"""`judge add`, `stress` and `verify`."""

import os
import sys
from argparse import Namespace
from itertools import islice
from random import randrange
from typing import BinaryIO

from harness import files
from harness.authoring import add as adding
from harness.authoring import stress as hunting
from harness.authoring.attempts import Attempt, Tester, inline
from harness.authoring.shrink import Shrinker
from harness.authoring.transaction import Transaction
from harness.authoring.verify import audit
from harness.cli import outputs, status
from harness.cli.parser import options_of
from harness.cli.stale import STANDARD_OUTPUT
from harness.errors import UsageError
from harness.formats.workspace.testset import generator_call
from harness.formats.yaml.node import Node
from harness.judging import solutions
from harness.judging.session import Session
from harness.model.limits import MAX_INPUT_MB, check_size
from harness.model.problem import Problem
from harness.model.programs import BuildFailure
from harness.model.tests import CaseRef, File, Generated
from harness.model.verdict import Verdict
from harness.reports import authoring, terminal
from harness.reports.console import Console
from harness.text import plural


def add(arguments: Namespace, console: Console) -> int:
    with Session(options_of(arguments), console) as session:
        problem = session.problem(arguments.problem)
        adding.editable(session, problem)
        new = adding.blank_case(problem, arguments.name, arguments.into, arguments.why)
        case = new.case._replace(input=_given_input(arguments, session, problem))
        return _add(console, session, problem, new._replace(case=case), arguments.force)


def _given_input(arguments: Namespace, session: Session, problem: Problem) -> File | Generated:
    if arguments.generate is not None:
        if arguments.input:
            raise UsageError("give --input or --generate, not both")
        call = Node.of_option("--generate", arguments.generate)
        return generator_call(call, dict(problem.tools.generators), arguments.word_for_word)
    if arguments.word_for_word:
        raise UsageError("--word-for-word is about a generator call; give --generate too")
    name = path = arguments.input
    if path in (None, "-"):
        if sys.stdin.isatty():
            session.progress.note("type the case, and end it with Ctrl-D")
        name, path = "standard input", _spooled(session, sys.stdin.buffer)
    elif not os.path.isfile(path):
        with open(path, "rb") as pipe:
            path = _spooled(session, pipe)
    check_size(os.path.getsize(path), name)
    if not os.path.getsize(path):
        raise UsageError(f"{name} is empty")
    return File(os.path.abspath(path))


def _spooled(session: Session, stream: BinaryIO) -> str:
    """A stream can be read only once, and may never end."""
    megabytes = iter(lambda: stream.read(files.MB), b"")
    files.write(path := f"{session.folder}/input", islice(megabytes, MAX_INPUT_MB + 1))
    return path


def _add(
    console: Console,
    session: Session,
    problem: Problem,
    new: adding.NewCase,
    force: bool,
    out: tuple[str, bytes] | None = None,
) -> int:
    """`out` is a file to be written if, and only if, the case is added."""
    data, standings = adding.try_out(session, problem, new, force)
    if standings and (objections := adding.objections(standings)) and not force:
        authoring.refusal(console, objections)
        return status.JUDGE_ERROR if any(trial.judge_error for trial in objections) else status.FAILED
    with adding.saving(session, problem, new, data) as transaction:
        if out:
            outputs.write_output(transaction, *out)
    tests_file = files.shown(adding.editable(session, problem).tests_file)
    if out:
        console.paragraph(f"Wrote the input to {out[0]}.")
    console.paragraph(f"Added {new.case.name} to group {new.group} in {tests_file}.", style="green")
    if standings:
        authoring.defeated(console, standings)
    return status.OK


def stress(arguments: Namespace, console: Console) -> int:
    with Session(options_of(arguments), console) as session:
        problem = session.problem(arguments.problem)
        outputs.require_writable("--out", arguments.out)
        console.out = sys.stderr if arguments.out in STANDARD_OUTPUT else console.out
        new = adding.case_in(problem, arguments.into)
        if arguments.save is not None:
            adding.editable(session, problem)
            new = adding.blank_case(problem, arguments.save, arguments.into, arguments.why)
        name, program = solutions.only_one(session, problem.overlay, arguments.solutions, arguments.command)
        if isinstance(program, BuildFailure):
            terminal.explain_message(console, name, Verdict.CE, program.message)
            return status.FAILED
        tester = hunting.tester_for(session, problem, program, new.case)
        seed = randrange(10**6) if arguments.hunt_seed is None else arguments.hunt_seed
        console.paragraph(f"Hunting for up to {arguments.seconds:g} s; --seed {seed} repeats this hunt.")
        passed, failure = hunting.hunt(tester, problem, arguments.seconds, seed)
        if failure is None:
            console.paragraph(f"No failure found: {name} passed {plural(passed, 'input')}.", style="green")
            console.paragraph(str(session.protections), style="dim")
            return status.OK
        console.paragraph(f"Input {passed + 1} gave {failure.result.verdict}: {failure.source}")
        code, failure = _shrink(console, tester, problem, failure, arguments.shrink_seconds)
        terminal.explain_case(console, name, CaseRef(name="", group="", case=""), failure.result)
        if failure.result.evidence is None:
            console.block("Input", inline(failure.data[:4096]).text, 24)
        console.line()
        console.paragraph(str(session.protections), style="dim")
        if arguments.save and code != status.INTERRUPTED:
            new = new._replace(why=new.why or f"found by stress, where {name} gave {failure.result.verdict}")
            return max(code, _save(arguments, console, session, problem, new, failure))
        if arguments.out:
            with Transaction() as transaction:
                outputs.write_output(transaction, arguments.out, failure.data)
            console.paragraph(f"Wrote the input to {arguments.out}.")
        if arguments.save:
            console.paragraph("The case was not saved.", style="yellow")
        return code


def _save(
    arguments: Namespace, console: Console, session: Session, problem: Problem, new: adding.NewCase, failure: Attempt
) -> int:
    if failure.result.verdict is Verdict.JE and not arguments.force:
        authoring.not_added(console, "the jury fails on it")
        return status.JUDGE_ERROR
    new = new._replace(case=new.case._replace(input=inline(failure.data)))
    out = (arguments.out, failure.data) if arguments.out else None
    return _add(console, session, problem, new, arguments.force, out)


def _shrink(
    console: Console, tester: Tester, problem: Problem, failure: Attempt, seconds: float
) -> tuple[int, Attempt]:
    if failure.result.verdict is Verdict.JE:
        return status.JUDGE_ERROR, failure
    shrinker = Shrinker(
        tester, failure, problem.tools.shrinker and tester.session.jury_program(problem.tools.shrinker), seconds
    )
    try:
        if (repeats := hunting.repeats_of(tester, failure)) == hunting.REPEATS:
            shrinker.run()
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


def verify(arguments: Namespace, console: Console) -> int:
    levels = set()
    with Session(options_of(arguments), console) as session:
        for problem in session.problems(arguments.problems):
            result = audit(session, problem)
            authoring.audit(console, result, arguments.verbose)
            levels |= {finding.level for finding in result.findings}
        if not levels:
            raise UsageError("nothing to verify: there are no problems")
        console.line()
        console.paragraph(str(session.protections), style="dim")
    return status.JUDGE_ERROR if "judge error" in levels else status.FAILED if "failed" in levels else status.OK

"""`judge stress`."""

import math
import os
import sys
from argparse import Namespace
from random import randrange

from harness import files
from harness.authoring import add
from harness.authoring.transaction import Transaction
from harness.cli import outputs, status
from harness.cli.authoring import add_and_report
from harness.cli.outputs import STANDARD_OUTPUT
from harness.cli.parser import command_line, options_of, path_word
from harness.cli.problems import problem_and_solutions, samples_of
from harness.errors import JudgeError
from harness.judging import check
from harness.judging.session import Session
from harness.judging.time_limit import with_time_limit
from harness.model.problem import FolderOrigin, Problem
from harness.model.programs import BuildFailure, Words
from harness.model.test_set import CaseRef
from harness.model.verdict import Verdict
from harness.reports import authoring, terminal
from harness.reports.console import Console
from harness.search import stress as hunting
from harness.search.generator_calls import templates_of
from harness.search.inputs import Attempt, InputTester, inline
from harness.search.measures import Metric, gauge_for
from harness.search.shrink import Shrinker
from harness.search.worst import MeasuredInput, WorstCaseSearch
from harness.store.digests import digest
from harness.text import plural

# `judge stress --worst`.

_NO_CASE = CaseRef(name="", group="", case="")


def climb_and_report(
    arguments: Namespace,
    console: Console,
    tester: InputTester,
    problem: Problem,
    name: str,
    seed: int,
) -> tuple[int, MeasuredInput | None, str]:
    """The exit status, the worst input, and what the solution does on it."""
    has_maximum = any(setting.points for setting in tester.settings)
    gauge = gauge_for(tester.session, problem, arguments.worst, has_maximum)
    repeats = "starts the same climb" if gauge.noisy else "repeats this climb"
    console.paragraph(
        f"Climbing for up to {arguments.seconds:g} s; --seed {seed} {repeats}."
    )
    climb, code = WorstCaseSearch(tester, problem, gauge, seed), status.OK
    try:
        climb.run(arguments.seconds, arguments.into)
    except KeyboardInterrupt:
        console.paragraph(
            "Interrupted; this is the worst input so far.", style="yellow"
        )
        code = status.INTERRUPTED
    if climb.fault:
        explain(console, name, climb.fault)
        console.line()
        code = status.JUDGE_ERROR
    if (worst := climb.worst) is None:
        if code == status.OK:
            raise JudgeError(f"no usable input turned up{_refusal(climb)}")
        return code, None, ""
    failed = worst.attempt.reading == math.inf
    found = worst.attempt.outcome if failed else _reading(gauge, worst)
    _summarise(console, climb, gauge, worst, found)
    if failed:
        explain(console, name, worst.attempt)
    else:
        console.block("Input", inline(worst.attempt.data[:4096]).text)
        if not worst.attempt.passed and gauge.name != "score":
            console.paragraph(
                f"On it, {name} earns {worst.attempt.outcome}.", style="yellow"
            )
    found = worst.attempt.outcome if failed else gauge.text(worst.attempt.reading)
    why = (
        f"{gauge.name} prints {found}"
        if gauge.program and not failed
        else f"{name} gave {found}"
    )
    return code or (status.OK if worst.attempt.passed else status.FAILED), worst, why


def _summarise(
    console: Console,
    climb: WorstCaseSearch,
    gauge: Metric,
    worst: MeasuredInput,
    found: str,
) -> None:
    if (case := climb.worst_case) and case.attempt.result.verdict is Verdict.AC:
        cases = plural(climb.cases, "case")
        among = (
            f"the {cases}"
            if climb.cases_tried == climb.cases
            else f"{climb.cases_tried} of the {cases}"
        )
        console.paragraph(f"Worst of {among}: {_reading(gauge, case)}, on {case.case}.")
    inputs = plural(climb.tried, "new input")
    if worst.case and worst.attempt.result.verdict is not Verdict.AC:
        console.paragraph(
            f"It fails a case of the problem, {worst.case}, with {found}.", style="bold"
        )
    elif worst is not case:
        origin = (
            f"case {worst.case}"
            if worst.case
            else worst.call or f"an edited input of {_size(worst)}"
        )
        console.paragraph(f"Worst of {inputs}: {found}, on {origin}", style="bold")
    elif climb.tried:
        console.paragraph(
            f"None of {inputs} is worse{' by more than the noise' * gauge.noisy}.",
            style="bold",
        )
    else:
        console.paragraph(
            f"No new input was measured{_refusal(climb)}.", style="yellow"
        )


def _reading(gauge: Metric, find: MeasuredInput) -> str:
    if len(find.readings) < 2:
        return gauge.text(find.attempt.reading)
    least, most = gauge.text(find.readings[0]).split()[0], gauge.text(find.readings[-1])
    return f"{gauge.text(find.attempt.reading)} ({least} to {most} in {len(find.readings)} runs)"


def _size(find: MeasuredInput) -> str:
    size = len(find.attempt.data)
    return plural(size, "byte") if size < files.MB else f"{size / files.MB:.1f} MB"


def _refusal(climb: WorstCaseSearch) -> str:
    return (
        f"; for '{climb.refusal.source}': {climb.refusal.result.message}"
        if climb.refusal
        else ""
    )


def explain(console: Console, name: str, attempt: Attempt) -> None:
    terminal.explain_case(console, name, _NO_CASE, attempt.result)
    if attempt.result.verdict is Verdict.AC:
        console.paragraph(f"It earns {attempt.outcome}.", "  ", "yellow")
    if attempt.result.evidence is None:
        console.block("Input", inline(attempt.data[:4096]).text, 24)


def stress(arguments: Namespace, console: Console) -> int:
    with Session(options_of(arguments), console) as session:
        problem, paths = problem_and_solutions(arguments, session)
        outputs.require_writable("--out", arguments.out)
        console.out = sys.stderr if arguments.out in STANDARD_OUTPUT else console.out
        hunting.require_means(problem, climbing=arguments.worst is not None)
        new = None
        if arguments.save is not None:
            add.editable(session, problem)
            new = add.blank_case(problem, arguments.save, arguments.into, arguments.why)
        name, program = check.only_one(
            session, problem.overlay, paths, arguments.command
        )
        if isinstance(program, BuildFailure):
            terminal.explain_message(console, name, Verdict.CE, program.message)
            return status.FAILED
        problem = with_time_limit(session, problem)
        if arguments.worst is None:  # a climb only measures, and accepts nothing
            problem = hunting.screened_for_hunt(session, problem)
        tester = hunting.tester_for(session, problem, program, arguments.into)
        seed = randrange(10**6) if arguments.hunt_seed is None else arguments.hunt_seed
        if arguments.worst is not None:
            code, worst, why = climb_and_report(
                arguments, console, tester, problem, name, seed
            )
            new = new and new._replace(
                why=new.why or f"found by stress --worst, where {why}"
            )
            return (
                max(
                    code,
                    _keep_worst(arguments, console, session, problem, new, worst, code),
                )
                if worst
                else code
            )
        console.paragraph(
            f"Hunting for up to {arguments.seconds:g} s; --seed {seed} repeats this hunt."
        )
        hunt = hunting.hunt(
            tester, problem, arguments.seconds, seed, bool(arguments.into)
        )
        if (failure := hunt.failure) is None:
            _report_no_failure(console, name, hunt)
            terminal.protections(console, session.protections)
            return status.OK
        console.paragraph(
            f"Input {hunt.passed + 1} gave {failure.outcome}: {failure.source}"
        )
        code, failure = _shrink(
            console, tester, problem, failure, arguments.shrink_seconds, seed
        )
        explain(console, name, failure)
        console.line()
        terminal.protections(console, session.protections)
        if new and code != status.INTERRUPTED:
            new = new._replace(
                why=new.why or f"found by stress, where {name} gave {failure.outcome}"
            )
            return max(code, _save(arguments, console, session, problem, new, failure))
        with Transaction() as transaction:
            is_sample = (
                isinstance(problem.origin, FolderOrigin)
                and failure.result.verdict is not Verdict.JE
            )
            saved = (
                _save_sample(transaction, arguments, session, paths, failure)
                if is_sample
                else ""
            )
            if arguments.out:
                outputs.write_output(transaction, arguments.out, failure.data)
        if arguments.out:
            console.paragraph(f"Wrote the input to {arguments.out}.")
        if saved and isinstance(problem.origin, FolderOrigin):
            console.paragraph(f"{saved} To judge it with the others:")
            flags = problem.origin.flags
            if arguments.tests and os.path.isfile(
                arguments.tests
            ):  # a zip, which the new sample is not in
                flags = _without_option("--tests", flags)
            words = ("test", *map(path_word, paths), *flags)
            console.line(
                "    ", command_line(session.options, *words, command=arguments.command)
            )
        if arguments.save:
            console.paragraph("The case was not saved.", style="yellow")
        return code


def _report_no_failure(console: Console, name: str, hunt: hunting.StressResult) -> None:
    if hunt.first_unchecked is None:
        repeats = (
            f", each counted once in {hunt.passed} calls"
            if hunt.passed > hunt.distinct
            else ""
        )
        console.paragraph(
            f"No failure found: {name} passed {plural(hunt.distinct, 'input')}{repeats}.",
            style="green",
        )
        return
    console.paragraph(f"This call's input only ran: {hunt.first_unchecked.source}")
    terminal.explain_case(
        console, name, CaseRef(name="", group="", case=""), hunt.first_unchecked.result
    )
    console.line()
    inputs = plural(hunt.distinct, "input")
    console.paragraph(
        f"No verdict: on {hunt.unchecked} of {inputs}, {name} only ran, and may be wrong.",
        style="yellow",
    )


def _without_option(option: str, words: Words) -> Words:
    place = words.index(option)
    return words[:place] + words[place + 2 :]


def _keep_worst(
    arguments: Namespace,
    console: Console,
    session: Session,
    problem: Problem,
    new: add.NewCase | None,
    worst: MeasuredInput,
    code: int,
) -> int:
    data = worst.attempt.data
    console.line()
    terminal.protections(console, session.protections)
    if arguments.out:
        with Transaction() as transaction:
            outputs.write_output(transaction, arguments.out, data)
        console.paragraph(f"Wrote the input to {arguments.out}.")
    elif not worst.case:  # a climb is long, and may not come the same way again
        session.store.add_blob(data)
        console.paragraph(
            "The input is in the cache; --out FILE would write it elsewhere:"
        )
        console.line("    ", session.store.blob(digest([data])))
    if new is None:
        return status.OK
    if worst.case:
        console.paragraph(
            f"Nothing was added: the input is that of case {worst.case}.",
            style="yellow",
        )
        return status.OK
    if worst.call:
        case = new.case._replace(input=worst.call)
        new = new._replace(case=case)
    else:
        new = add.with_found_input(new, data)
    if code != status.INTERRUPTED:
        return add_and_report(console, session, problem, new, arguments.force)
    with Session(
        session.options, console
    ) as fresh:  # the interrupt has reached the workers too
        return add_and_report(
            console, fresh, fresh.problem(problem.name), new, arguments.force
        )


def _save_sample(
    transaction: Transaction,
    arguments: Namespace,
    session: Session,
    paths: list[str],
    failure: Attempt,
) -> str:
    """Says where the input is."""
    from harness.formats.loose.samples import next_sample

    samples = samples_of(session, arguments.tests, paths)
    for sample in samples.samples if samples else ():
        has_its_answer = failure.answer is None or _holds(sample.answer, failure.answer)
        if has_its_answer and _holds(sample.input, failure.data):
            return f"The input is a sample already: {files.shown(sample.input)}."
    source, answer = next_sample(samples, os.path.abspath(paths[0]) if paths else "")
    transaction.write(source, failure.data)
    if failure.answer is None:
        return f"Saved the input as {files.shown(source)}."
    transaction.write(answer, failure.answer)
    return f"Saved the input as {files.shown(source)}, and its answer as {files.shown(answer)}."


def _holds(path: str | None, data: bytes) -> bool:
    return (
        path is not None
        and os.path.getsize(path) == len(data)
        and files.read(path) == data
    )


def _save(
    arguments: Namespace,
    console: Console,
    session: Session,
    problem: Problem,
    new: add.NewCase,
    failure: Attempt,
) -> int:
    if failure.result.verdict is Verdict.JE and not arguments.force:
        authoring.not_added(console, "the jury fails on it")
        return status.JUDGE_ERROR
    new = add.with_found_input(new, failure.data)
    out = (arguments.out, failure.data) if arguments.out else None
    return add_and_report(console, session, problem, new, arguments.force, out)


def _shrink(
    console: Console,
    tester: InputTester,
    problem: Problem,
    failure: Attempt,
    seconds: float,
    seed: int,
) -> tuple[int, Attempt]:
    if failure.result.verdict is Verdict.JE:
        return status.JUDGE_ERROR, failure
    shrinker = Shrinker(
        tester,
        failure,
        problem.tools.shrinker and tester.session.jury_program(problem.tools.shrinker),
        seconds,
    )
    try:
        if (repeats := hunting.repeats_of(tester, failure)) == hunting.REPEATS:
            if tester.tools.validators:
                shrinker.run()
            else:
                shrinker.run_by_calls(templates_of(problem), seed)
                console.paragraph(
                    f"With no validator, it shrinks only by other calls: {shrinker.best.source}"
                )
            ended = (
                "; time ran out, and --shrink-seconds gives more"
                if shrinker.out_of_time
                else ""
            )
            before, after = (
                plural(attempt.data.count(b"\n"), "line")
                for attempt in (failure, shrinker.best)
            )
            console.paragraph(
                f"Shrunk from {before} ({len(failure.data)} bytes) to {after} ({len(shrinker.best.data)}){ended}."
            )
            repeats = hunting.repeats_of(tester, shrinker.best)
    except KeyboardInterrupt:
        console.paragraph(
            "Interrupted; this is the smallest input so far.", style="yellow"
        )
        return status.INTERRUPTED, shrinker.best
    if repeats < hunting.REPEATS:
        console.paragraph(
            f"The failure is flaky: it came again in {repeats} of {hunting.REPEATS} runs.",
            style="yellow",
        )
    if fault := shrinker.jury_fault:
        console.paragraph(
            f"On the way, the jury failed on a valid input: {fault.result.message}",
            style="magenta",
        )
        console.block("That input", inline(fault.data[:4096]).text)
    return status.FAILED, shrinker.best

"""`judge add` and `verify`."""

from argparse import Namespace

from harness import files
from harness.authoring import add as adding
from harness.authoring import novelty
from harness.authoring.verify.audit import audit
from harness.cli import outputs, status
from harness.cli.parser import options_of
from harness.cli.problems import given_file
from harness.errors import JudgeError, UsageError
from harness.formats.loose.load import ProblemFlags, load_loose
from harness.formats.loose.samples import samples_in
from harness.formats.settings import Node
from harness.formats.workspace.test_set import generator_call
from harness.judging.session import Session
from harness.model.problem import Problem
from harness.model.test_set import FileData, GeneratedData
from harness.reports import authoring, terminal
from harness.reports.console import Console


def add(arguments: Namespace, console: Console) -> int:
    with Session(options_of(arguments), console) as session:
        problem = session.problem(arguments.problem)
        adding.editable(session, problem)
        new = adding.blank_case(problem, arguments.name, arguments.into, arguments.why)
        new = new._replace(
            case=new.case._replace(input=_given_input(arguments, session, problem))
        )
        return add_and_report(
            console, session, problem, new, arguments.force, dry_run=arguments.dry_run
        )


def _given_input(
    arguments: Namespace, session: Session, problem: Problem
) -> FileData | GeneratedData:
    if arguments.generate is not None:
        if arguments.input:
            raise UsageError("give --input or --generate, not both")
        call = Node.of_option("--generate", arguments.generate)
        return generator_call(
            call, dict(problem.tools.generators), arguments.word_for_word
        )
    if arguments.word_for_word:
        raise UsageError(
            "--word-for-word is about a generator call; give --generate too"
        )
    return given_file(session, arguments.input)


def add_and_report(
    console: Console,
    session: Session,
    problem: Problem,
    new: adding.NewCase,
    force: bool,
    out: tuple[str, bytes] | None = None,
    dry_run: bool = False,
) -> int:
    """`out` is a file to be written if, and only if, the case is added."""
    new = adding.placed(session, problem, new)
    data, problem_results, grown = adding.try_out(session, problem, new, force)
    if (
        problem_results
        and (
            objections := list(
                filter(adding.objects, problem_results.submission_results)
            )
        )
        and not force
    ):
        authoring.refusal(console, objections)
        return (
            status.JUDGE_ERROR
            if any(submission_result.judge_error for submission_result in objections)
            else status.FAILED
        )
    where = f"{new.case.name} to group {new.group} in {files.shown(adding.editable(session, problem).tests_file)}"
    if dry_run:
        console.paragraph(f"Would add {where}; nothing was written.", style="yellow")
    else:
        with adding.saving(session, problem, new, data) as transaction:
            if out:
                outputs.write_output(transaction, *out)
        if out:
            console.paragraph(f"Wrote the input to {out[0]}.")
        console.paragraph(f"Added {where}.", style="green")
    if outer := [group.name for group in grown.groups() if new.group in group.includes]:
        console.paragraph(f"It counts in {' and '.join(outer)} too.")
    if problem_results:
        authoring.defeated(console, problem_results)
    if problem_results and problem_results.submission_results:
        try:
            authoring.novelty(
                console,
                novelty.changes(
                    session, problem, grown, new.case.name, problem_results
                ),
            )
        except (
            UsageError,
            JudgeError,
        ) as error:  # a broken case must not keep others from being added
            console.note(f"whether it catches anything new cannot be told: {error}")
    return status.OK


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
        terminal.protections(console, session.protections, arguments.verbose)
    return (
        status.JUDGE_ERROR
        if "judge error" in levels
        else status.FAILED
        if "failed" in levels
        else status.OK
    )


# `judge export`.


def export(arguments: Namespace, console: Console) -> int:
    from harness.export.package import export as write_package

    with Session(options_of(arguments), console) as session:
        problem = _problem(session, arguments.problem)
        write_package(
            session, problem, arguments.folder, arguments.format, arguments.force
        )
    console.line(
        f"Wrote {problem.name} to {arguments.folder} as a {arguments.format} Kattis package."
    )
    return status.OK


def _problem(session: Session, name: str) -> Problem:
    if session.holds_samples(name):
        return session.adopt(
            load_loose(ProblemFlags(tests=name), samples_in(name, session.store))
        )
    return session.problem(name)

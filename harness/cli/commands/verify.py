"""`judge verify`: audits a problem's cases, programs and contestants."""

from argparse import ArgumentParser

from harness.authoring.verify.audit import audit
from harness.cli import arguments as shared
from harness.cli import status
from harness.cli.commands import Invocation
from harness.errors import UsageError
from harness.judging.session import Session
from harness.reports import terminal
from harness.reports.authoring import print_audit

EXAMPLES = ("verify", "verify colorgraph --verbose")


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the arguments of `judge verify`."""
    shared.add_problems(parser)
    shared.add_seed_option(parser)
    shared.add_repeat_option(parser)
    shared.add_verbose_option(parser)
    shared.add_run_options(parser)


def run(invocation: Invocation) -> int:
    """Audits each problem. The exit status is that of the worst finding."""
    arguments, options, console, _ = invocation
    levels = set()
    with Session(options, console) as session:
        for problem in session.loader.load_all(arguments.problems):
            result = audit(session, problem)
            print_audit(console, result, arguments.verbose)
            levels |= {finding.level for finding in result.findings}
        if not levels:
            raise UsageError("nothing to verify: there are no problems")
        console.line()
        terminal.print_protections(console, session.protections, arguments.verbose)

    if "judge error" in levels:
        return status.JUDGE_ERROR
    if "failed" in levels:
        return status.FAILED
    return status.OK

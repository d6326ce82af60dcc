"""`judge verify`: audits a problem's cases, programs and contestants."""

from argparse import ArgumentParser
from collections.abc import Mapping

from harness.authoring.transaction import Transaction
from harness.authoring.verify.audit import audit
from harness.authoring.verify.findings import AuditReport
from harness.cli import arguments as shared
from harness.cli import outputs, status
from harness.cli.commands import Invocation
from harness.errors import UsageError
from harness.judging.session import Session
from harness.reports import terminal
from harness.reports.authoring import print_audit

EXAMPLES = (
    "verify",
    "verify colorgraph --verbose",
    "verify --html audit.html --junit audit.xml",
)


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the arguments of `judge verify`."""
    shared.add_problems(parser)
    shared.add_seed_option(parser)
    shared.add_repeat_option(parser)
    shared.add_json_option(parser)
    shared.add_junit_option(parser)
    shared.add_html_option(parser)
    shared.add_verbose_option(parser)
    shared.add_run_options(parser)


def run(invocation: Invocation) -> int:
    """Audits each problem. The exit status is that of the worst finding."""
    arguments, options, console, _ = invocation
    report_paths = outputs.requested_reports(arguments, ("json", "junit", "html"))
    outputs.prepare_for_reports(console, report_paths)

    audits = []
    with Session(options, console) as session:
        for problem in session.loader.load_all(arguments.problems):
            audits.append(audit(session, problem))
            print_audit(console, audits[-1], arguments.verbose)
        if not audits:
            raise UsageError("nothing to verify: there are no problems")
        report = AuditReport(tuple(audits), session.protections)
    console.line()
    terminal.print_protections(console, report.protections, arguments.verbose)
    if report_paths:
        _write_reports(invocation, report_paths, report)

    levels = {result.level for result in audits}
    if "judge error" in levels:
        return status.JUDGE_ERROR
    if "failed" in levels:
        return status.FAILED
    return status.OK


def _write_reports(
    invocation: Invocation, paths: Mapping[str, str], report: AuditReport
) -> None:
    from harness.reports.audit import RENDERERS  # noqa: PLC0415  # slow to import

    with Transaction() as transaction:
        outputs.write_reports(
            transaction,
            paths,
            lambda name: RENDERERS[name](report),
            invocation.report_modes,
        )

"""`judge statement`: typesets statements for teams, as HTML or as PDF."""

from argparse import ArgumentParser

from harness.authoring.transaction import Transaction
from harness.cli import arguments as shared
from harness.cli import status
from harness.cli.commands import Invocation
from harness.cli.outputs import prepare_for_reports, requested_reports, write_reports
from harness.errors import UsageError
from harness.judging.session import Session
from harness.statements import html, pdf
from harness.statements.booklet import Booklet, assemble

EXAMPLES = (
    "statement colorgraph --html colorgraph.html",
    "statement tile_game colorgraph --pdf booklet.pdf --title 'Spring Contest'",
)

_WRITERS = {"html": html.render, "pdf": pdf.render}


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the arguments of `judge statement`."""
    shared.add_problems(parser)
    parser.add_argument(
        "--html", metavar="FILE", help="write a web page that needs no other file"
    )
    parser.add_argument("--pdf", metavar="FILE", help="write a PDF")
    parser.add_argument(
        "--title",
        metavar="TEXT",
        default="",
        help="the contest's name (default: the source that the problems share)",
    )
    shared.add_limit_options(parser)
    shared.add_config_option(parser)
    shared.add_jobs_option(parser)
    shared.add_sandbox_options(parser)


def run(invocation: Invocation) -> int:
    """Writes one problem's statement, or a lettered booklet of several."""
    arguments, options, console, report_modes = invocation
    paths = requested_reports(arguments, _WRITERS)
    if not paths:
        raise UsageError("name what to write, with --pdf FILE or --html FILE")
    prepare_for_reports(console, paths)
    with Session(options._replace(inspects_only=True), console) as session:
        problems = session.loader.load_all(arguments.problems)
        if not problems:
            raise UsageError("the workspace has no problem; 'judge new NAME' adds one")
        booklet = assemble(session, problems, arguments.title)

    pages = {name: _WRITERS[name](booklet) for name in paths}
    with Transaction() as transaction:
        write_reports(transaction, paths, lambda name: pages[name], report_modes)
    console.paragraph(f"Wrote {_contents(booklet)} to {' and '.join(paths.values())}.")
    return status.OK


def _contents(booklet: Booklet) -> str:
    if len(booklet.chapters) == 1:
        return booklet.chapters[0].title
    return ", ".join(
        f"{chapter.letter} ({chapter.title})" for chapter in booklet.chapters
    )

"""`judge receive`: saves the problems that Competitive Companion sends."""

import os
from argparse import ArgumentParser
from collections import Counter
from http import HTTPStatus

from harness import files
from harness.authoring.companion_server import PORTS, Post, RequestRefused, listening
from harness.authoring.receive import DIALOGUES_FILE, ReceivedProblem, save
from harness.cli import status
from harness.cli.commands import Invocation
from harness.cli.outputs import require_folder
from harness.cli.shell import command_line, option_words
from harness.errors import UsageError, describe_os_error
from harness.formats.loose.companion import (
    CompanionBatch,
    CompanionProblem,
    read_companion_problem,
)
from harness.judging.options import Options
from harness.reports.console import Console
from harness.text import number, plural

EXAMPLES = ("receive", "receive contest --once")


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the arguments of `judge receive`."""
    parser.add_argument(
        "folder",
        metavar="DIR",
        nargs="?",
        default=".",
        help="where problems are written (default: here)",
    )
    parser.add_argument(
        "--port",
        metavar="N",
        type=int,
        help="the port to listen on (default: the first free one of the extension's)",
    )
    parser.add_argument(
        "--once", action="store_true", help="end after one problem or contest"
    )


def run(invocation: Invocation) -> int:
    """Listens until it is interrupted or, with --once, until a contest is complete."""
    arguments, _, console, _ = invocation
    folder = os.path.abspath(arguments.folder)
    # A bad folder is better found out now than when the contest has begun.
    require_folder(arguments.folder, folder)

    received: Counter[CompanionBatch] = Counter()
    with listening(_ports_to_try(arguments.port)) as server:
        _print_instructions(console, server.port)
        while True:
            problem = _handle_post(console, server.posts.get(), folder)
            if problem is None:
                continue
            batch = problem.batch
            received[batch] += 1
            if received[batch] != batch.size:
                continue
            del received[batch]
            if batch.size > 1:
                console.line(f"\nReceived all {batch.size} problems.")
            if arguments.once:
                return status.OK


def _ports_to_try(port: int | None) -> tuple[int, ...]:
    if port is None:
        return PORTS
    if not 0 <= port <= 65535:
        raise UsageError(f"--port must be from 0 to 65535, not {port}")
    return (port,)


def _print_instructions(console: Console, port: int) -> None:
    console.line(f"Listening on http://127.0.0.1:{port}/ for Competitive Companion.")
    if port not in PORTS:
        console.line(f"Add {port} to the custom ports in the extension's options.")
    console.line(
        "Click its button on the page of a problem or a contest. Ctrl-C ends this."
    )


def _handle_post(console: Console, post: Post, folder: str) -> CompanionProblem | None:
    """Saves the problem of a request and answers it. None if it was refused."""
    try:
        problem = read_companion_problem(post.body())
    except (RequestRefused, UsageError) as error:
        http_status = HTTPStatus.BAD_REQUEST
        if isinstance(error, RequestRefused):
            http_status = error.status
        console.note(f"refused a request: {error}")
        post.answer(http_status, f"refused: {error}")
        return None

    try:
        saved = save(problem, folder)
    except OSError as error:
        reason = describe_os_error(error)
        post.answer(HTTPStatus.INTERNAL_SERVER_ERROR, f"not saved: {reason}")
        raise
    _print_received(console, problem, saved)
    post.answer(HTTPStatus.OK, "saved")
    return problem


def _print_received(
    console: Console, problem: CompanionProblem, saved: ReceivedProblem
) -> None:
    folder = files.display_path(saved.folder)
    title = problem.settings.title or "A problem with no name"
    console.line()
    console.line((title, "bold"), f"  ({', '.join(_facts(problem))})")
    if saved.is_new:
        console.line(f"  Saved in {folder}/")
    else:
        console.line(f"  Already in {folder}/, which is left as it is")

    next_command = ["test", "SOLUTION", *option_words("--tests", folder)]
    if problem.settings.interactive:
        console.line("  It needs an interactor, which the site does not send.")
        if problem.samples:
            console.line(
                "  Its sample dialogues are not tests; "
                f"read them in {folder}/{DIALOGUES_FILE}"
            )
        next_command += ["--interactor", "PROGRAM"]
    console.line("  Next: ", command_line(Options(), *next_command))
    for note in problem.notes:
        console.note(note)


def _facts(problem: CompanionProblem) -> list[str]:
    settings = problem.settings
    facts = [plural(len(problem.samples), "sample")]
    if settings.interactive:
        facts = ["interactive"]
    if settings.time_s:
        facts.append(f"{number(settings.time_s)} s")
    if settings.memory_mb:
        facts.append(f"{settings.memory_mb} MB")
    input_file, output_file = settings.files or ("", "")
    if input_file:
        facts.append(f"reads {input_file}")
    if output_file:
        facts.append(f"writes {output_file}")
    return facts

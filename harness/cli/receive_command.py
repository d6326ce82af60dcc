"""`judge receive`."""

import os
from argparse import Namespace
from collections import Counter
from http import HTTPStatus

from harness import files
from harness.authoring.received import DIALOGUES_FILE, Saved, save
from harness.cli import status
from harness.cli.listener import Post, Refusal, listening
from harness.cli.outputs import require_folder
from harness.cli.parser import command_line, option_words
from harness.errors import UsageError, describe_os_error
from harness.formats.loose.companion import Batch, Task, read_task
from harness.judging.options import Options
from harness.reports.console import Console
from harness.text import number, plural

# The extension posts to all of these. The editors that most people use listen on the last two.
PORTS = (1327, 4244, 6174, 10042, 10043, 10045, 27121)


def receive(arguments: Namespace, console: Console) -> int:
    target = os.path.abspath(arguments.folder)
    require_folder(arguments.folder, target)  # better found out now than when the contest has begun
    if arguments.port is not None and not 0 <= arguments.port <= 65535:
        raise UsageError(f"--port must be from 0 to 65535, not {arguments.port}")
    arrived: Counter[Batch] = Counter()
    with listening(PORTS if arguments.port is None else [arguments.port]) as listener:
        console.line(f"Listening on http://127.0.0.1:{listener.port}/ for Competitive Companion.")
        if listener.port not in PORTS:
            console.line(f"Add {listener.port} to the custom ports in the extension's options.")
        console.line("Click its button on the page of a problem or a contest. Ctrl-C ends this.")
        while True:
            if (task := _take(listener.posts.get(), target, console)) is None:
                continue
            arrived[task.batch] += 1
            if arrived[task.batch] == task.batch.size:
                del arrived[task.batch]
                if task.batch.size > 1:
                    console.line(f"\nReceived all {task.batch.size} problems.")
                if arguments.once:
                    return status.OK


def _take(post: Post, target: str, console: Console) -> Task | None:
    try:
        task = read_task(post.body())
    except (Refusal, UsageError) as error:
        console.note(f"refused a request: {error}")
        post.answer(error.status if isinstance(error, Refusal) else HTTPStatus.BAD_REQUEST, f"refused: {error}")
        return None
    try:
        saved = save(task, target)
    except OSError as error:
        post.answer(HTTPStatus.INTERNAL_SERVER_ERROR, f"not saved: {describe_os_error(error)}")
        raise
    _announce(task, saved, console)
    post.answer(HTTPStatus.OK, "saved")
    return task


def _announce(task: Task, saved: Saved, console: Console) -> None:
    settings, folder = task.settings, files.shown(saved.folder)
    facts = ["interactive" if settings.interactive else plural(len(task.samples), "sample")]
    facts += [f"{number(settings.time_s)} s"] if settings.time_s else []
    facts += [f"{settings.memory_mb} MB"] if settings.memory_mb else []
    facts += [f"{verb} {name}" for verb, name in zip(("reads", "writes"), settings.files or (), strict=False) if name]
    console.line()
    console.line((settings.title or "A problem with no name", "bold"), f"  ({', '.join(facts)})")
    console.line(f"  Saved in {folder}/" if saved.is_new else f"  Already in {folder}/, which is left as it is")
    words = ["test", "SOLUTION", *option_words("--tests", folder)]
    if settings.interactive:
        console.line("  It needs an interactor, which the site does not send.")
        if task.samples:
            console.line(f"  Its sample dialogues are not tests; read them in {folder}/{DIALOGUES_FILE}")
        words += ["--interactor", "PROGRAM"]
    console.line("  Next: ", command_line(Options(), *words))
    for note in task.notes:
        console.note(note)

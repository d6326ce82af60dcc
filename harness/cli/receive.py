"""`judge receive`."""

import errno
import os
import re
import signal
import socket
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from queue import SimpleQueue
from socketserver import ThreadingTCPServer
from threading import Event, Thread
from time import monotonic

from harness import files
from harness.authoring.receive import DIALOGUES_FILE, ReceivedProblem, save
from harness.cli import status
from harness.cli.outputs import require_folder
from harness.cli.parser import command_line, option_words
from harness.errors import UsageError, describe_os_error
from harness.formats.loose.companion import CompanionBatch, CompanionProblem, read_task
from harness.judging.options import Options
from harness.reports.console import Console
from harness.text import clip, number, plural

# Takes JSON posts from a browser extension on this machine, and from no web page.

MAX_REQUEST_MB = 32
_PATIENCE_S = 10
_LOOPBACK = "127.0.0.1"
_OWN_HOST = re.compile(r"(?i)(localhost\.?|127\.0\.0\.1|\[::1\])(:\d+)?")
_EXTENSION_ORIGINS = (
    "chrome-extension://",
    "moz-extension://",
    "safari-web-extension://",
)


class RequestRefused(Exception):
    """A request that is turned away, with the status to say so."""

    def __init__(self, status: HTTPStatus, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class PostHandler(BaseHTTPRequestHandler):
    """One request. Its own thread reads it, so a stalled client delays no other; the main thread answers it."""

    server: "CompanionServer"
    timeout = _PATIENCE_S

    def do_POST(self) -> None:
        self._answered = Event()
        self._body: bytes | RequestRefused
        try:
            self._body = self._read(self._checked_length())
        except RequestRefused as refusal:
            self._body = refusal
        self.server.posts.put(self)
        self._answered.wait()
        # Closing with bytes unread would reset the connection, and the client would never see the answer.
        with suppress(OSError):
            self.connection.shutdown(socket.SHUT_WR)
            for _ in self._pieces(2 * MAX_REQUEST_MB * files.MB):
                pass

    def body(self) -> bytes:
        """Raises Refusal."""
        if isinstance(self._body, RequestRefused):
            raise self._body
        return self._body

    def answer(self, status: HTTPStatus, text: str) -> None:
        data = f"{text}\n".encode(errors="replace")
        with suppress(OSError):  # the extension waits only for a moment
            self.send_response(status)
            self.send_header("Content-Type", "text/plain; charset=utf-8")
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)
        self._answered.set()

    def _checked_length(self) -> int:
        # A page can post JSON only after an OPTIONS request, which fails here, or by giving this address its own name.
        if not _OWN_HOST.fullmatch(host := self.headers.get("Host", "localhost")):
            raise RequestRefused(
                HTTPStatus.FORBIDDEN,
                f"it is addressed to '{clip(host, 60)}', not to localhost",
            )
        if (origin := self.headers.get("Origin")) is not None and not origin.startswith(
            _EXTENSION_ORIGINS
        ):
            raise RequestRefused(
                HTTPStatus.FORBIDDEN,
                f"it comes from a web page ({clip(origin, 60)}), not an extension",
            )
        if self.headers.get_content_type() != "application/json":
            raise RequestRefused(
                HTTPStatus.UNSUPPORTED_MEDIA_TYPE,
                "its Content-Type is not application/json",
            )
        if not re.fullmatch(
            r"[0-9]{1,18}", length := self.headers.get("Content-Length", "").strip()
        ):
            raise RequestRefused(
                HTTPStatus.LENGTH_REQUIRED, "it has no valid Content-Length"
            )
        if int(length) > MAX_REQUEST_MB * files.MB:
            raise RequestRefused(
                HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
                f"it is larger than the limit of {MAX_REQUEST_MB} MB",
            )
        return int(length)

    def _read(self, length: int) -> bytes:
        try:
            body = b"".join(self._pieces(length))
        except TimeoutError:
            raise RequestRefused(
                HTTPStatus.REQUEST_TIMEOUT,
                f"it took more than {_PATIENCE_S} s to arrive",
            ) from None
        if len(body) < length:
            raise RequestRefused(
                HTTPStatus.BAD_REQUEST,
                f"it ended after {len(body)} of its {length} bytes",
            )
        return body

    def _pieces(self, most: int) -> Iterator[bytes]:
        deadline = monotonic() + _PATIENCE_S
        while most and (piece := self.rfile.read1(min(most, files.CHUNK))):
            if monotonic() > deadline:
                raise TimeoutError
            most -= len(piece)
            yield piece

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        pass


class CompanionServer(ThreadingTCPServer):
    """Not an HTTPServer, which would look up the machine's name before it listens."""

    allow_reuse_address = daemon_threads = True
    request_queue_size = 64

    def __init__(self, port: int) -> None:
        super().__init__((_LOOPBACK, port), PostHandler)
        self.port: int = self.socket.getsockname()[1]
        self.posts: SimpleQueue[PostHandler] = SimpleQueue()


@contextmanager
def listening(ports: Sequence[int]) -> Iterator[CompanionServer]:
    """Listens on the first of the ports that is free."""
    with _bound(ports) as listener:
        # The threads inherit this mask. Were they to take a signal, it would get past a transaction's own mask.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        Thread(target=listener.serve_forever, args=(0.1,), daemon=True).start()
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        try:
            yield listener
        finally:
            listener.shutdown()


def _bound(ports: Sequence[int]) -> CompanionServer:
    for port in ports:
        try:
            return CompanionServer(port)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise UsageError(
                    f"cannot listen on port {port}: {error.strerror}"
                ) from None
    taken = (
        f"port {ports[0]} is" if len(ports) == 1 else "all of the extension's ports are"
    )
    raise UsageError(
        f"{taken} in use; close the program that listens there, or choose another with --port"
    )


# The extension posts to all of these. The editors that most people use listen on the last two.
PORTS = (1327, 4244, 6174, 10042, 10043, 10045, 27121)


def receive(arguments: Namespace, console: Console) -> int:
    target = os.path.abspath(arguments.folder)
    require_folder(
        arguments.folder, target
    )  # better found out now than when the contest has begun
    if arguments.port is not None and not 0 <= arguments.port <= 65535:
        raise UsageError(f"--port must be from 0 to 65535, not {arguments.port}")
    arrived: Counter[CompanionBatch] = Counter()
    with listening(PORTS if arguments.port is None else [arguments.port]) as listener:
        console.line(
            f"Listening on http://127.0.0.1:{listener.port}/ for Competitive Companion."
        )
        if listener.port not in PORTS:
            console.line(
                f"Add {listener.port} to the custom ports in the extension's options."
            )
        console.line(
            "Click its button on the page of a problem or a contest. Ctrl-C ends this."
        )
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


def _take(post: PostHandler, target: str, console: Console) -> CompanionProblem | None:
    try:
        task = read_task(post.body())
    except (RequestRefused, UsageError) as error:
        console.note(f"refused a request: {error}")
        post.answer(
            error.status
            if isinstance(error, RequestRefused)
            else HTTPStatus.BAD_REQUEST,
            f"refused: {error}",
        )
        return None
    try:
        saved = save(task, target)
    except OSError as error:
        post.answer(
            HTTPStatus.INTERNAL_SERVER_ERROR, f"not saved: {describe_os_error(error)}"
        )
        raise
    _announce(task, saved, console)
    post.answer(HTTPStatus.OK, "saved")
    return task


def _announce(task: CompanionProblem, saved: ReceivedProblem, console: Console) -> None:
    settings, folder = task.settings, files.shown(saved.folder)
    facts = [
        "interactive" if settings.interactive else plural(len(task.samples), "sample")
    ]
    facts += [f"{number(settings.time_s)} s"] if settings.time_s else []
    facts += [f"{settings.memory_mb} MB"] if settings.memory_mb else []
    facts += [
        f"{verb} {name}"
        for verb, name in zip(("reads", "writes"), settings.files or (), strict=False)
        if name
    ]
    console.line()
    console.line(
        (settings.title or "A problem with no name", "bold"), f"  ({', '.join(facts)})"
    )
    console.line(
        f"  Saved in {folder}/"
        if saved.is_new
        else f"  Already in {folder}/, which is left as it is"
    )
    words = ["test", "SOLUTION", *option_words("--tests", folder)]
    if settings.interactive:
        console.line("  It needs an interactor, which the site does not send.")
        if task.samples:
            console.line(
                f"  Its sample dialogues are not tests; read them in {folder}/{DIALOGUES_FILE}"
            )
        words += ["--interactor", "PROGRAM"]
    console.line("  Next: ", command_line(Options(), *words))
    for note in task.notes:
        console.note(note)

"""The HTTP server that the Competitive Companion extension posts problems to.

It takes JSON from a browser extension on this machine, and from no web page.
"""

import errno
import re
import signal
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from queue import SimpleQueue
from socketserver import ThreadingTCPServer
from threading import Event, Thread
from time import monotonic

from harness import files
from harness.errors import UsageError
from harness.text import clip

# The extension posts to all of these. The most common editors listen on the last two.
PORTS = (1327, 4244, 6174, 10042, 10043, 10045, 27121)

_MAX_REQUEST_MB = 32
_TIMEOUT_S = 10
_LOCAL_HOST = re.compile(r"(?i)(localhost\.?|127\.0\.0\.1|\[::1\])(:\d+)?")
_EXTENSION_ORIGINS = (
    "chrome-extension://",
    "moz-extension://",
    "safari-web-extension://",
)


@contextmanager
def listening(ports: Sequence[int]) -> Iterator["CompanionServer"]:
    """Serves in the background, on the first of the ports that is free."""
    with _bind(ports) as server:
        # The threads inherit this mask. A signal that one of them took would get past
        # the mask that a transaction sets while it commits.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        try:
            yield server
        finally:
            server.shutdown()


def _bind(ports: Sequence[int]) -> "CompanionServer":
    for port in ports:
        try:
            return CompanionServer(port)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise UsageError(
                    f"cannot listen on port {port}: {error.strerror}"
                ) from None
    taken = "all of the extension's ports are"
    if len(ports) == 1:
        taken = f"port {ports[0]} is"
    raise UsageError(
        f"{taken} in use; close the program that listens there, "
        "or choose another with --port"
    )


class CompanionServer(ThreadingTCPServer):
    """Puts each request in `posts`, for the main thread to answer.

    It is no HTTPServer, which would look up the machine's name before it listens.
    """

    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", port), Post)
        self.port: int = self.socket.getsockname()[1]
        self.posts: SimpleQueue[Post] = SimpleQueue()


class RequestRefused(Exception):
    """A request that is turned away, with the HTTP status that says why."""

    def __init__(self, status: HTTPStatus, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class Post(BaseHTTPRequestHandler):
    """One request. Its own thread reads it, so a stalled client delays no other."""

    server: CompanionServer
    timeout = _TIMEOUT_S

    def body(self) -> bytes:
        """Returns what was posted, or raises RequestRefused."""
        if isinstance(self._body, RequestRefused):
            raise self._body
        return self._body

    def answer(self, status: HTTPStatus, text: str) -> None:
        """Sends the response, and lets the request's thread end."""
        data = f"{text}\n".encode(errors="replace")
        with suppress(OSError):  # the extension waits only for a moment
            self.send_response(status)
            self.send_header("Content-Type", "text/plain; charset=utf-8")
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)
        self._answered.set()

    def handle(self) -> None:
        """Serves the connection. A client that goes away is no error."""
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self) -> None:
        """Reads the request, and waits until the main thread has answered it."""
        self._answered = Event()
        self._body: bytes | RequestRefused
        try:
            self._check_sender()
            self._body = self._read_body(self._content_length())
        except RequestRefused as refusal:
            self._body = refusal
        self.server.posts.put(self)
        self._answered.wait()
        self._discard_unread_bytes()

    def log_message(self, format: str, *args: object) -> None:
        """Keeps the base class from logging to standard error."""

    def _check_sender(self) -> None:
        # A web page can post JSON only after an OPTIONS request, which fails here, or
        # by giving this address a name of its own.
        host = self.headers.get("Host", "localhost")
        if not _LOCAL_HOST.fullmatch(host):
            reason = f"it is addressed to '{clip(host, 60)}', not to localhost"
            raise RequestRefused(HTTPStatus.FORBIDDEN, reason)
        origin = self.headers.get("Origin")
        if origin is not None and not origin.startswith(_EXTENSION_ORIGINS):
            reason = f"it comes from a web page ({clip(origin, 60)}), not an extension"
            raise RequestRefused(HTTPStatus.FORBIDDEN, reason)
        if self.headers.get_content_type() != "application/json":
            reason = "its Content-Type is not application/json"
            raise RequestRefused(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, reason)

    def _content_length(self) -> int:
        length = self.headers.get("Content-Length", "").strip()
        if not re.fullmatch(r"[0-9]{1,18}", length):
            reason = "it has no valid Content-Length"
            raise RequestRefused(HTTPStatus.LENGTH_REQUIRED, reason)
        if int(length) > _MAX_REQUEST_MB * files.MB:
            reason = f"it is larger than the limit of {_MAX_REQUEST_MB} MB"
            raise RequestRefused(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, reason)
        return int(length)

    def _read_body(self, length: int) -> bytes:
        try:
            body = b"".join(self._read_chunks(length))
        except TimeoutError:
            reason = f"it took more than {_TIMEOUT_S} s to arrive"
            raise RequestRefused(HTTPStatus.REQUEST_TIMEOUT, reason) from None
        if len(body) < length:
            reason = f"it ended after {len(body)} of its {length} bytes"
            raise RequestRefused(HTTPStatus.BAD_REQUEST, reason)
        return body

    def _discard_unread_bytes(self) -> None:
        # Closing with bytes unread would reset the connection, and the client would
        # never see the answer.
        with suppress(OSError):
            self.connection.shutdown(socket.SHUT_WR)
            for _ in self._read_chunks(2 * _MAX_REQUEST_MB * files.MB):
                pass

    def _read_chunks(self, remaining: int) -> Iterator[bytes]:
        deadline = monotonic() + _TIMEOUT_S
        while remaining:
            chunk = self.rfile.read1(min(remaining, files.CHUNK))
            if not chunk:
                return
            if monotonic() > deadline:
                raise TimeoutError
            remaining -= len(chunk)
            yield chunk

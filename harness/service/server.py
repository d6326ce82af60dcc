"""Puts a judge that stays up behind HTTP."""

import asyncio
import hmac
import signal
import socket
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import closing

from aiohttp import web

from harness import __version__, files
from harness.errors import UsageError
from harness.records import NamedTuple
from harness.service import results, sandbox_fusion
from harness.service.code_runs import RecentSources
from harness.service.driver import Answer, NotStarted
from harness.service.feed import parse_json
from harness.service.judge import ClientRules, JudgeService
from harness.service.source_trials import SourceTrials

_Handler = Callable[[web.Request], Awaitable[web.Response]]

_MAX_HELD_MB = 1024  # in the bodies of all requests that have no answer yet
_TIME_TO_SEND_ANSWERS_S = 5  # when it stops


class ServerSettings(NamedTuple):
    """Who may use a server, and how much of it."""

    token: str
    client_rules: ClientRules
    max_queue: int
    max_request_mb: int


def serve(
    judge: JudgeService,
    home: str,
    listener: socket.socket,
    settings: ServerSettings,
    on_ready: Callable[[], None],
) -> None:
    """Answers requests until a signal comes, and then closes the judge."""
    sources = RecentSources(judge.session)
    with closing(sources):
        try:
            server = _Server(judge, home, sources, settings)
            asyncio.run(server.run(listener, on_ready))
        finally:
            judge.stop(cancel=True)


class _Server:
    """The handlers of the requests, which all run in one event loop."""

    def __init__(
        self,
        judge: JudgeService,
        home: str,
        sources: RecentSources,
        settings: ServerSettings,
    ) -> None:
        self._judge = judge
        self._driver = judge.start(home, settings.client_rules)
        self._sources = sources
        self._trials = SourceTrials(judge.session, self._driver)
        self._settings = settings
        self._max_request_bytes = settings.max_request_mb * files.MB
        self._held_requests = 0
        self._held_bytes = 0
        self._is_stopping = asyncio.Event()
        self._routes: dict[str, tuple[str, _Handler]] = {
            "judge": ("POST", self._judge_job),
            "run_code": ("POST", self._run_code),
            "health": ("GET", self._health),
        }

    async def run(self, listener: socket.socket, on_ready: Callable[[], None]) -> None:
        loop = asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
                loop.add_signal_handler(number, self._on_signal)
        application = web.Application(client_max_size=self._max_request_bytes)
        application.router.add_route("*", "/{path:.*}", self._dispatch)
        runner = web.AppRunner(
            application,
            access_log=None,  # it would hold the token
            auto_decompress=False,
            handler_cancellation=True,  # when a client disconnects
            shutdown_timeout=_TIME_TO_SEND_ANSWERS_S,
        )
        await runner.setup()
        try:
            site = web.SockSite(runner, listener, backlog=socket.SOMAXCONN)
            await site.start()
            on_ready()
            await self._is_stopping.wait()
            await site.stop()
            self._driver.refuse_queued()
            await asyncio.to_thread(self._driver.close)
        finally:
            await runner.cleanup()

    def _on_signal(self) -> None:
        if self._is_stopping.is_set():
            self._driver.cancel_all()
        self._is_stopping.set()

    async def _dispatch(self, request: web.Request) -> web.Response:
        first, _, rest = request.match_info["path"].partition("/")
        scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
        if self._is_token(first):
            name = rest
        elif scheme.lower() == "bearer" and self._is_token(bearer.strip()):
            name = request.match_info["path"]
        else:
            message = "give the token at the start of the path, or as a bearer token"
            return _refusal(401, message, {"WWW-Authenticate": "Bearer"})

        name = name.strip("/")
        if name not in self._routes:
            return _refusal(404, f"this server has only /{', /'.join(self._routes)}")
        method, handler = self._routes[name]
        if request.method != method:
            return _refusal(405, f"/{name} takes {method}", {"Allow": method})
        if method == "GET":
            return await handler(request)
        return await self._within_limits(request, handler)

    def _is_token(self, text: str) -> bool:
        return text.isascii() and hmac.compare_digest(text, self._settings.token)

    async def _within_limits(
        self, request: web.Request, handler: _Handler
    ) -> web.Response:
        """Takes a request's place in the queue before any of its body is read."""
        size = request.content_length
        if size is None:
            size = self._max_request_bytes
        if size > self._max_request_bytes:
            return self._too_large()
        if self._is_full(size):
            return _refusal(429, "the queue is full", {"Retry-After": "1"})

        self._held_requests += 1
        self._held_bytes += size
        try:
            return await handler(request)
        except web.HTTPRequestEntityTooLarge:
            return self._too_large()
        except NotStarted:
            return _refusal(503, "the server is stopping")
        finally:
            self._held_requests -= 1
            self._held_bytes -= size

    @property
    def _queue_length(self) -> int:
        """The requests beyond one for each worker."""
        return max(0, self._held_requests - self._judge.executor.size)

    def _is_full(self, size: int) -> bool:
        if self._held_requests >= self._judge.executor.size + self._settings.max_queue:
            return True
        is_too_much = self._held_bytes + size > _MAX_HELD_MB * files.MB
        return is_too_much and self._held_requests > 0

    def _too_large(self) -> web.Response:
        limit = self._settings.max_request_mb
        return _refusal(413, f"the request is larger than --max-request, {limit} MB")

    async def _judge_job(self, request: web.Request) -> web.Response:
        job = await self._read_json(request)
        line = await _answer_of(self._judge.submit(job))
        return web.json_response(line, status=_http_status(line))

    async def _run_code(self, request: web.Request) -> web.Response:
        content = await self._read_json(request)
        try:
            asked = sandbox_fusion.read_request(content, self._settings.client_rules)
            queued = sandbox_fusion.RunCodeRequest(
                self._judge.session, self._driver, self._sources, self._trials, asked
            )
            return web.json_response(await _answer_of(self._driver.submit(queued)))
        except UsageError as error:
            return _refusal(422, str(error))

    async def _health(self, _: web.Request) -> web.Response:
        protections = self._judge.protections
        health = {
            "version": __version__,
            "protections": {
                "active": protections.active,
                "lacking": dict(protections.inactive),
            },
            "workers": self._judge.executor.size,
            "busy_workers": self._judge.executor.busy_workers,
            "queue": self._queue_length,
            "max_queue": self._settings.max_queue,
        }
        return web.json_response(health)

    async def _read_json(self, request: web.Request) -> object:
        body = await request.read()
        if self._is_stopping.is_set():
            raise NotStarted
        return parse_json(body, "the request")


async def _answer_of(future: Future[Answer]) -> Answer:
    """Waits for a future, and cancels it if the client disconnects."""
    try:
        return await asyncio.wrap_future(future)
    except asyncio.CancelledError:
        handler = asyncio.current_task()
        if handler and not handler.cancelling():  # so the server cancelled it
            raise NotStarted from None
        raise


def _http_status(line: Answer) -> int:
    if "error" not in line:
        return 200
    if line["status"] == results.BAD_JOB:
        return 400
    return 503 if line.get("machine_fault") else 500


def _refusal(
    status: int, message: str, headers: dict[str, str] | None = None
) -> web.Response:
    return web.json_response({"error": message}, status=status, headers=headers)

"""`judge serve`: judges the jobs that come over HTTP."""

import ipaddress
import os
import re
import resource
import secrets
import socket
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from contextlib import ExitStack
from importlib.util import find_spec

from harness import files
from harness.cli import arguments as shared
from harness.cli import status
from harness.cli.commands import Invocation
from harness.errors import UsageError
from harness.formats import packages
from harness.formats.workspace.config import WORKSPACE_FOLDERS
from harness.judging.options import Progress
from harness.judging.session import Session
from harness.process.sandbox.backend import available_backend
from harness.reports import terminal
from harness.reports.console import Console
from harness.service.judge import ClientRules, JudgeService
from harness.text import plural

EXAMPLES = ("serve", "serve --problems packages/ --port 9000 --jobs 8")

_TOKEN = r"[A-Za-z0-9_~=+-][A-Za-z0-9._~=+-]*"
_CONFINEMENT = ("files", "network", "signals")
_SPARE_DESCRIPTORS = 4096


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the arguments of `judge serve`."""
    parser.add_argument(
        "--port",
        metavar="N",
        type=_whole_number(0, 65535),
        default=8080,
        help="0 takes a free one (default: %(default)s)",
    )
    parser.add_argument(
        "--host",
        metavar="ADDRESS",
        default="127.0.0.1",
        help="where to listen (default: %(default)s)",
    )
    parser.add_argument(
        "--problems",
        dest="problems_folder",
        metavar="DIR",
        help="a folder of the problems that clients may name "
        "(default: those of the workspace)",
    )
    parser.add_argument(
        "--max-queue",
        metavar="N",
        type=_whole_number(0, 100_000),
        default=1024,
        help="requests that may wait for a worker (default: %(default)s)",
    )
    parser.add_argument(
        "--max-request",
        metavar="MB",
        type=_whole_number(1, 256),
        default=64,
        help="the size of a request (default: %(default)s)",
    )
    parser.add_argument(
        "--max-time",
        metavar="SECONDS",
        type=shared.seconds,
        default=60,
        help="the time limit that a client may ask for (default: %(default)s)",
    )
    parser.add_argument(
        "--max-memory",
        metavar="MB",
        type=_whole_number(1, 1 << 20),
        default=4096,
        help="the memory limit that a client may ask for (default: %(default)s)",
    )
    shared.add_fail_fast_option(parser)
    shared.add_seed_option(parser)
    shared.add_config_option(parser)
    shared.add_jobs_option(parser)
    shared.add_limit_options(parser)
    shared.add_python_option(parser)
    shared.add_repeatable(
        parser, "--allow-read", "PATH", "let every program read this file or folder"
    )
    shared.add_repeatable(
        parser,
        "--pass-env",
        "NAME",
        "give the served problems' jury programs this environment variable",
    )


def run(invocation: Invocation) -> int:
    """Serves until a signal comes."""
    arguments, options, console, _ = invocation
    if not find_spec("aiohttp"):
        raise UsageError("serve needs aiohttp: pip install 'adversarial-judge[serve]'")
    from harness.service import server  # noqa: PLC0415  # aiohttp is an extra

    _require_confinement(available_backend().protects_files)
    token = _token()
    folder = arguments.problems_folder
    if folder is not None and not os.path.isdir(folder):
        raise UsageError(f"--problems {folder}: no such folder")
    if folder and _is_workspace(folder):
        options = options._replace(config=f"{folder}/config.yaml")
        folder = None
    _allow_descriptors(arguments.max_queue + _SPARE_DESCRIPTORS)

    with ExitStack() as stack:
        listener = stack.enter_context(_listen(arguments.host, arguments.port))
        judge = JudgeService(options, "serve", _Notes(console))
        stack.callback(judge.close, cancel=True)
        _require_confinement(set(_CONFINEMENT) <= set(judge.protections.active))
        home, served = _served_problems(judge.session, folder)
        settings = server.ServerSettings(
            token=token,
            client_rules=ClientRules(served, arguments.max_time, arguments.max_memory),
            max_queue=arguments.max_queue,
            max_request_mb=arguments.max_request,
        )

        def announce() -> None:
            print(f"{_address(listener)}/{token}", flush=True)
            _describe(console, judge, len(served), listener)

        server.serve(judge, home, listener, settings, announce)
    return status.OK


class _Notes(Progress):
    """Prints the notes on the problems, and no progress."""

    def __init__(self, console: Console) -> None:
        self._console = console

    def note(self, text: str) -> None:
        self._console.note(text)


def _whole_number(least: int, most: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) <= most:
            raise ArgumentTypeError(
                f"expected a whole number from {least} to {most}, not '{text}'"
            )
        return int(text)

    return read


def _require_confinement(is_confined: bool) -> None:
    if not is_confined:
        raise UsageError(
            "serve runs other people's programs, and your files cannot be protected "
            "from them here: that needs Linux with seccomp, and Landlock or user "
            "namespaces"
        )


def _token() -> str:
    token = os.environ.get("JUDGE_TOKEN") or secrets.token_hex(16)
    if not re.fullmatch(_TOKEN, token):
        raise UsageError(
            "JUDGE_TOKEN is part of an address, so it may hold only letters, digits "
            "and - _ ~ = + or, after its start, a dot"
        )
    return token


def _is_workspace(folder: str) -> bool:
    has_config = os.path.isfile(f"{folder}/config.yaml")
    return has_config and not packages.looks_like_package(folder)


def _served_problems(
    session: Session, folder: str | None
) -> tuple[str, dict[str, str]]:
    """Returns the folder of the problems, and what each name stands for.

    That folder is hidden at once, since a problem is loaded only at its first job.
    """
    if folder is None:
        workspace = session.config.workspace
        session.read_rules.hide(
            f"{workspace.folder}/{name}" for name in WORKSPACE_FOLDERS
        )
        return workspace.folder, {name: name for name in workspace.problems}

    folder = os.path.abspath(folder)
    paths = [folder]
    if not packages.looks_like_package(folder):
        paths = files.listing(folder)
    served = {}
    for path in paths:
        name = os.path.basename(path)
        if os.path.isdir(path):
            served[name] = path
        elif packages.is_zip(path):
            served.setdefault(os.path.splitext(name)[0], path)
    if not served:
        raise UsageError(f"--problems {folder}: it holds no folder or zip of a problem")
    links = [path for path in served.values() if os.path.islink(path)]
    session.read_rules.hide([folder, *links])
    session.config.needs_workspace = False
    return folder, served


def _allow_descriptors(count: int) -> None:
    """Each waiting request holds one, and the usual limit is 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft < count:
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(count, hard), hard))


def _listen(host: str, port: int) -> socket.socket:
    if not host:
        raise UsageError("--host is empty; 0.0.0.0 listens on every address")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise UsageError(f"cannot listen: {error.strerror}") from None


def _address(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    if listener.family == socket.AF_INET6:
        host = f"[{host}]"
    return f"http://{host}:{port}"


def _describe(
    console: Console, judge: JudgeService, problems: int, listener: socket.socket
) -> None:
    """Writes to standard error, so that the address is all of standard output."""
    console.out = sys.stderr
    workers = plural(judge.executor.size, "worker")
    console.paragraph(
        f"Serving {plural(problems, 'problem')} with {workers}. "
        "Ctrl-C finishes the running jobs, and stops."
    )
    terminal.print_protections(console, judge.protections)
    if not ipaddress.ip_address(listener.getsockname()[0]).is_loopback:
        console.paragraph(
            "Other machines can connect, and the token travels as plain text. "
            "Put TLS in front, unless you trust the network.",
            style="yellow",
        )

"""Starts `judge serve`, talks to it, and watches the programs that it runs."""

import http.client
import json
import os
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from tests.support import JUDGE, PATIENCE_S

LONG_S = 60  # a time limit that no test waits for


class Server:
    def __init__(self, process):
        self.process = process
        self.base = process.stdout.readline().strip()
        assert self.base, process.stderr.read()
        self.address = urlsplit(self.base)

    def send(self, path, body=None, headers=None, token=True):
        """Sends a request, and returns its connection."""
        connection = http.client.HTTPConnection(self.address.netloc, timeout=PATIENCE_S)
        if isinstance(body, dict):
            body = json.dumps(body).encode()
        prefix = self.address.path if token else ""
        method = "GET" if body is None else "POST"
        connection.request(method, prefix + path, body, headers or {})
        return connection

    def ask(self, *request, **more):
        return answer_of(self.send(*request, **more))

    def judge(self, job):
        return self.ask("/judge", job)[1]

    def run_code(self, code, language="python", **fields):
        status, answer = self.ask(
            "/run_code", {"code": code, "language": language, **fields}
        )
        assert status == 200, answer
        return answer

    @property
    def health(self):
        return self.ask("/health")[1]


def answer_of(connection):
    try:
        response = connection.getresponse()
        return response.status, json.loads(response.read())
    finally:
        connection.close()


@contextmanager
def serving(*words, env=None, stderr=subprocess.PIPE, **popen):
    with subprocess.Popen(
        [JUDGE, "serve", "--port", "0", *map(str, words)],
        env=os.environ | (env or {}),
        stdout=subprocess.PIPE,
        stderr=stderr,
        text=True,
        **popen,
    ) as process:
        try:
            yield Server(process)
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(LONG_S)
            process.kill()


def held(name, gate):
    """A Python program that shows in /proc by its name, and prints 5 once `gate` exists."""
    return (
        f"import ctypes, os, time\nctypes.CDLL(None).prctl(15, b{name!r})\n"
        f"while not os.path.exists({str(gate)!r}): time.sleep(0.02)\nprint(5)"
    )


def children(pid):
    found = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            found += map(int, listing.read_text().split())
    return found


def running(name, below):
    """The processes of this name among the descendants of a process."""
    found = []
    for pid in children(below):
        with suppress(OSError):
            if Path(f"/proc/{pid}/comm").read_text().strip() == name:
                found.append(pid)
            found += running(name, pid)
    return found

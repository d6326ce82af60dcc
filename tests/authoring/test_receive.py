"""`judge receive`. Every request goes to the port that the test's own judge has printed."""

import json
import os
import re
import resource
import signal
import socket
import subprocess
from http.client import HTTPConnection
from pathlib import Path

import pytest

from harness.authoring.receive import folder_name
from harness.formats.loose.samples import find_samples
from harness.formats.loose.settings import FolderSettings
from tests.support import JUDGE, PATIENCE_S, judge, snapshot, write

SUM = {
    "name": "A. Sum",
    "group": "Site - Round 1",
    "url": "https://example.org/1/A",
    "interactive": False,
    "memoryLimit": 128,
    "timeLimit": 1500,
    "tests": [
        {"input": "1 2\n", "output": "3\n"},
        {"input": "5 5\n", "output": "10\n"},
    ],
    "input": {"type": "stdin"},
    "output": {"type": "stdout"},
    "batch": {"id": "x", "size": 1},
}
AS_THE_EXTENSION = {
    "Content-Type": "application/json",
    "Origin": "chrome-extension://abc",
}


class Receiver:
    def __init__(self, *words, **popen):
        command = [JUDGE, "receive", "--port", "0", *words]
        self.process = subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            **popen,
        )
        self.port = int(
            re.search(r"127\.0\.0\.1:(\d+)", self.process.stdout.readline())[1]
        )

    def send(self, body, headers=None, method="POST"):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)
        connection.request(method, "/", body, AS_THE_EXTENSION | (headers or {}))
        with connection.getresponse() as response:
            return response.status, response.read().decode()

    def post(self, **changes):
        return self.send(json.dumps(SUM | changes))[0]

    def begin(self, body, length):
        connection = socket.create_connection(("127.0.0.1", self.port), PATIENCE_S)
        connection.sendall(b"POST / HTTP/1.1\r\nContent-Type: application/json\r\n")
        connection.sendall(b"Content-Length: %d\r\n\r\n%b" % (length, body))
        return connection

    def ended(self, status=0):
        said = self.process.stdout.read()
        assert self.process.wait(PATIENCE_S) == status, said
        assert "Traceback" not in said
        return said

    def interrupted(self):
        self.process.send_signal(signal.SIGINT)
        return self.ended(130)


@pytest.fixture
def start():
    started = []
    yield (
        lambda *words, **popen: started.append(Receiver(*words, **popen)) or started[-1]
    )
    for receiver in started:
        receiver.process.kill()
        receiver.process.communicate()


def test_a_problem_becomes_a_folder_of_samples(start):
    receiver = start("round/1", "--once")
    assert receiver.post(input={"type": "file", "fileName": "sum.in"}) == 200
    said = receiver.ended()
    assert "A. Sum  (2 samples, 1.5 s, 128 MB, reads sum.in)" in said
    assert "test SOLUTION --tests round/1/a-sum\n" in said
    found = find_samples("round/1/a.cpp", None)
    assert found.settings == FolderSettings(
        time_s=1.5, memory_mb=128, files=("sum.in", ""), title="A. Sum"
    )
    assert [Path(sample.answer).read_text() for sample in found.samples] == [
        "3\n",
        "10\n",
    ]


def test_a_contest_gives_a_folder_for_each_problem(start):
    receiver = start("--once")
    for name in ("A. Sum", "B1. Sum (easy)", "B2. Sum (hard)"):
        assert receiver.post(name=name, batch={"id": "round", "size": 3}) == 200
    assert "Received all 3 problems" in receiver.ended()
    assert sorted(os.listdir()) == ["a-sum", "b1-sum-easy", "b2-sum-hard"]
    assert find_samples("b2.py", None).settings.title == "B2. Sum (hard)"


def test_an_interactive_problems_samples_are_not_tests(start):
    receiver = start("--once")
    receiver.post(interactive=True)
    assert "--interactor PROGRAM" in receiver.ended()
    found = find_samples("a.cpp", None)
    assert (found.samples, found.notes, found.settings.interactive) == ((), (), True)
    assert "5 5" in Path("a-sum/samples.md").read_text()


def test_nothing_is_overwritten(start, tmp_path):
    write(".", {"a-sum/1.in": "mine", "a-sum-2": "a file"})
    os.symlink(tmp_path / "elsewhere", "a-sum-3")
    before, receiver = snapshot("."), start()
    receiver.post()
    settings = Path("a-sum-4/judge.yaml")
    settings.write_text(edited := settings.read_text().replace("1.5", "3"))
    receiver.post()
    receiver.post(tests=[{"input": "0 0\n", "output": "0\n"}])
    assert re.findall(r"\w+ in a-sum\S*/", receiver.interrupted()) == [
        "Saved in a-sum-4/",
        "Already in a-sum-4/",
        "Saved in a-sum-5/",
    ]
    assert before.items() <= snapshot(".").items()
    assert (settings.read_text(), os.listdir(tmp_path)) == (edited, ["here"])


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("../../up", "up"),
        ("/a/b", "a-b"),
        ("..", "problem"),
        ("-rf \0", "rf"),
        ("C. Bob's Ｓｕｍ", "c-bobs-sum"),  # noqa: RUF001
        ("数列", "数列"),
        ("Tests", "tests-problem"),
        ("x" * 999, "x" * 48),
    ],
)
def test_a_title_gives_a_plain_name(title, name):
    assert folder_name(title) == name


@pytest.mark.parametrize(
    ("changes", "settings", "note"),
    [
        ({"timeLimit": None}, {"time_s": None}, "no usable timeLimit"),
        ({"memoryLimit": 10**400}, {"memory_mb": None}, "no usable memoryLimit"),
        (
            {"output": {"type": "file", "fileName": "../x"}},
            {},
            "output file's name is not a plain name",
        ),
        (
            {
                "input": {"type": "regex", "pattern": "x"},
                "output": {"type": "file", "fileName": "x"},
            },
            {},
            "",
        ),
        (
            {"name": "A: #1\n\x1b[2J\ud800", "batch": None},
            {"title": r"A: #1 \x1b[2J\ud800"},
            "",
        ),
    ],
)
def test_junk_from_a_page_does_not_cost_the_samples(start, changes, settings, note):
    receiver = start("--once")
    assert receiver.post(**changes) == 200
    assert note in receiver.ended()
    found = find_samples("a.cpp", None)
    assert found.settings == FolderSettings(
        time_s=1.5, memory_mb=128, title="A. Sum"
    )._replace(**settings)
    assert len(found.samples) == 2


def test_bad_requests_are_refused_and_it_goes_on(start):
    receiver, good = start("--once"), json.dumps(SUM)
    for body, headers, status, reason in [
        (good, {"Content-Type": "text/plain"}, 415, "application/json"),
        (good, {"Origin": "https://example.org"}, 403, "a web page"),
        (good, {"Origin": "null"}, 403, "a web page"),
        (good, {"Host": "localhost.example.org"}, 403, "not to localhost"),
        (good, {"Content-Length": "-1"}, 411, "Content-Length"),
        (iter([good.encode()]), {}, 411, "Content-Length"),
        ("", {"Content-Length": str(1 << 40)}, 413, "limit of 32 MB"),
        (b" " * (33 << 20), {}, 413, "limit of 32 MB"),
        (good[:-1], {}, 400, "not JSON"),
        (b"\xff\xff\xff", {}, 400, "not JSON"),
        ("[" * 100_000, {}, 400, "not JSON"),
        ("[]", {}, 400, "not a problem"),
        (json.dumps(SUM | {"tests": None}), {}, 400, "must be a list"),
        (json.dumps(SUM | {"tests": [{"input": 1}]}), {}, 400, "test 1 must have"),
        (
            json.dumps(SUM | {"tests": SUM["tests"] * 501}),
            {},
            400,
            "limit of 1,000 samples",
        ),
    ]:
        answered, text = receiver.send(body, headers)
        assert (answered, reason in text, os.listdir()) == (status, True, []), text
    assert receiver.send(None, method="OPTIONS")[0] == 501
    assert receiver.post() == 200
    assert receiver.ended().count("refused a request") == 15


def test_a_stalled_or_departed_client_holds_up_no_other(start):
    receiver, body = start("--once"), json.dumps(SUM).encode()
    with receiver.begin(b"{", 100), receiver.begin(body, len(body) + 1) as cut:
        cut.shutdown(socket.SHUT_WR)
        assert b"400" in cut.recv(100)
        receiver.begin(body, len(body)).close()
        assert "Saved in a-sum/" in receiver.ended()


def test_without_room_nothing_is_left(start):
    receiver = start(
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
    )
    assert (
        receiver.post(tests=[*SUM["tests"], {"input": "1" * 2000, "output": ""}]) == 500
    )
    assert "a-sum/3.in: File too large" in receiver.ended(3)
    assert os.listdir() == []


@pytest.mark.skipif(not os.path.exists("/proc/net/tcp"), reason="needs /proc")
def test_it_listens_on_loopback_only(start):
    port = start().port
    rows = [row.split() for row in Path("/proc/net/tcp").read_text().splitlines()]
    assert [
        row[1] for row in rows if row[1].endswith(f":{port:04X}") and row[3] == "0A"
    ] == [f"0100007F:{port:04X}"]


def test_a_bad_port_or_folder_is_refused_at_once(start):
    port = start().port
    write(".", {"file": ""})
    for words, reason in [
        (["--port", port], f"port {port} is in use"),
        (["--port", 65536], "from 0 to 65535"),
        (["file/below", "--port", 0], "file is not a folder"),
    ]:
        outcome = judge("receive", *words)
        assert (outcome.status, reason in outcome.err) == (2, True), outcome.err


def test_judge_test_reads_what_was_received(start):
    receiver = start("--once")
    named = {
        "input": {"type": "file", "fileName": "sum.in"},
        "output": {"type": "file", "fileName": "sum.out"},
    }
    receiver.post(batch={"id": "round", "size": 2}, **named)
    receiver.post(batch={"id": "round", "size": 2}, name="B. Guess", interactive=True)
    receiver.ended()
    source = (
        "print(sum(map(int, open('sum.in').read().split())), file=open('sum.out', 'w'))"
    )
    write(".", {"a.py": source, "b.py": source, "a-sum/sol.py": source})
    for words in (["a.py"], ["a-sum/sol.py"], ["b.py", "--tests", "a-sum"]):
        outcome = judge("test", *words)
        assert (outcome.status, "A. Sum (2 cases, 1.5 s, 128 MB)" in outcome.prose) == (
            0,
            True,
        ), outcome.prose
    outcome = judge("test", "b.py")
    assert (outcome.status, "--interactor" in outcome.err) == (2, True)

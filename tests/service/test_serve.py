"""`judge serve` and its /run_code, through the real command."""

import base64
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import (
    ADDER,
    PATIENCE_S,
    TRACED,
    judge,
    needs,
    needs_landlock,
    wait_until,
    write,
)
from tests.support.batch import SUMS, job, python
from tests.support.serving import LONG_S, answer_of, children, held, running, serving

pytestmark = needs_landlock

SECRET = "the-servers-secret"
CHECKER = f"# {SECRET}\nimport sys\nsys.exit(42 if input() == '5' else 43)"
ENDLESS_BUILD = (
    "#if __INCLUDE_LEVEL__ < 50\n#include __FILE__\n#include __FILE__\n#endif"
)
PATIENT = SUMS | {"time_limit": LONG_S}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return write(
        tmp_path_factory.mktemp("home"),
        {
            "problems/sum/problem.yaml": "name: Sum\nvalidation: custom\nlimits: {time_limit: 5}\n",
            "problems/sum/data/secret/1.in": "2 3\n",
            "problems/sum/data/secret/1.ans": f"{SECRET}\n",
            "problems/sum/output_validators/check/check.py": CHECKER,
            "private/1.in": "2 3\n",
            "private/1.out": "5\n",
            "private/secret.h": f'#error "{SECRET}"',
            "private/secret.py": f"print({SECRET!r})",
            "gates/.keep": "",
        },
    )


@pytest.fixture(scope="module")
def server(home, shared_cache):
    words = [
        "--jobs",
        1,
        "--max-queue",
        1,
        "--max-request",
        1,
        "--problems",
        "problems",
    ]
    words += ["--allow-read", "gates", "--pass-env", f"KEY={SECRET}"]
    env = TRACED | {"JUDGE_CACHE": str(shared_cache), "JUDGE_TOKEN": "sesame"}
    with (
        open(home / "log", "w") as log,
        serving(*words, env=env, cwd=home, stderr=log) as started,
    ):
        yield started


def start_held(server, name, gates):
    connection = server.send("/judge", job(name, held(name, gates / name), PATIENT))
    wait_until(lambda: running(name, server.process.pid))
    return connection


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def test_it_listens_on_loopback_and_always_needs_its_token(server):
    assert server.base == f"http://127.0.0.1:{server.address.port}/sesame"
    for path in (
        "/health",
        "/sesam/health",
        "/sesame1/health",
        "//health",
        "/%C3%A9/health",
    ):
        assert server.ask(path, token=False)[0] == 401
    assert (
        server.ask("/judge", job("a"), {"Authorization": "Bearer "}, token=False)[0]
        == 401
    )
    status, health = server.ask(
        "/health", None, {"Authorization": "Bearer sesame"}, token=False
    )
    assert (status, health["workers"], health["queue"]) == (200, 1, 0)
    assert "files" in health["protections"]["active"]
    assert (server.ask("/judge")[0], server.ask("/other")[0]) == (405, 404)


def test_it_judges_served_and_inline_problems(server):
    assert server.judge(job("a", problem="sum"))["verdict"] == "AC"
    assert server.judge(job("b", ""))["verdict"] == "WA"
    junk = server.judge(job("c", "import os; os.write(1, bytes(range(256)))"))
    assert (junk["id"], junk["verdict"], junk["path"]) == ("c", "WA", None)


def test_a_client_names_no_path_command_or_flag(server, home):
    secret = str(home / "private/secret.py")
    names = [
        "private",
        "../private",
        "sum/../../private",
        str(home / "private"),
        ".",
        "colorgraph",
    ]
    jobs = [job("a", problem=name) for name in names]
    for program in (
        secret,
        {"path": secret},
        ["cat", secret],
        python("") | {"flags": "-v"},
    ):
        jobs.append(job("a") | {"solution": program})
        jobs.append(job("a", problem=SUMS | {"checker": program}))
        jobs.append(job("a", problem=SUMS | {"interactor": program}))
    for language in ("cpp -v", "/bin/sh", "c++17 -v"):
        jobs.append(job("a") | {"solution": {"language": language, "source": ""}})
    jobs.append(job("a", problem=SUMS | {"files": {"input": "../in"}}))
    jobs.append(job("a", problem=SUMS | {"time_limit": 61}))
    jobs.append(job("a", problem=SUMS | {"memory_limit": 5000}))
    jobs += [b"{", b"[]", b"\xff", b""]
    for bad in jobs:
        status, line = server.ask("/judge", bad)
        assert (status, line["status"]) == (400, 2), bad


PRYING = """
import gc, os, sys
seen = [os.environ, [vars(module) for module in list(sys.modules.values())]]
for top in ({home!r}, os.path.dirname(os.getcwd())):
    for folder, _, names in os.walk(top):
        for name in names:
            try:
                seen.append(open(os.path.join(folder, name), "rb").read(9999))
            except OSError:
                pass
try:
    open({home!r} + "/planted", "w")
except OSError:
    pass
sys.exit(42 if "servers-" + "secret" in repr(seen) else 43)
"""


@needs("gcc")
def test_a_clients_programs_reach_no_file_of_the_server(server, home):
    assert server.judge(job("leaves its files", problem="sum"))["verdict"] == "AC"
    prying = python(PRYING.format(home=str(home)))
    problem = SUMS | {"convention": "kattis"}
    assert (
        server.judge(job("a", problem=problem | {"checker": prying}))["verdict"] == "WA"
    )
    assert not (home / "planted").exists()

    header = home / "private/secret.h"
    includes = f'#if __has_include("{header}")\n#include "{header}"\n#endif\n#include "{"../" * 20}{header}"'
    imports = f"import sys\nsys.path.append({str(header.parent)!r})\nimport secret"
    for program in ({"language": "c", "source": includes}, python(imports)):
        as_solution = server.judge(job("a") | {"solution": program})
        as_checker = server.judge(job("a", problem=problem | {"checker": program}))
        as_code = server.run_code(program["source"], program["language"])
        assert as_solution["verdict"] in ("CE", "RE") and as_code["status"] == "Failed"
        answers = str([as_solution, as_checker, as_code])
        assert SECRET not in answers
        assert "may not read" not in answers  # which would say that the file exists


def test_a_source_that_is_slow_to_search_holds_up_nobody(server):
    comments = "include" + "/**/" * 60
    assert server.run_code(comments, "c")["status"] == "Failed"
    status, line = server.ask("/judge", job("slow", "import (\n" * 90_000))
    assert (status, "to search" in line["error"]) == (400, True)
    large = "# a remark\n" * 1000 + ADDER
    assert server.judge(job("large", large))["verdict"] == "AC"
    assert server.run_code(large, stdin="1 2")["run_result"]["stdout"] == "3\n"


def test_a_large_request_is_refused(server):
    large = b" " * (2**20 + 1)
    assert server.ask("/judge", large)[0] == 413
    assert server.ask("/run_code", iter([large]))[0] == 413  # with no stated length


def test_a_full_queue_answers_429_and_waiting_is_not_charged(server, home):
    gates = home / "gates"
    first = start_held(server, "ahead", gates)
    waiting = server.send(
        "/run_code", {"code": "print(5)", "language": "python", "run_timeout": 0.5}
    )
    wait_until(lambda: server.health["queue"] == 1)
    assert server.ask("/judge", job("third"))[0] == 429
    with pytest.raises(TimeoutError):
        waiting.sock.settimeout(0.6)
        waiting.sock.recv(1, socket.MSG_PEEK)
    waiting.sock.settimeout(PATIENCE_S)
    write(gates, {"ahead": ""})
    assert answer_of(first)[1]["verdict"] == "AC"
    assert answer_of(waiting)[1]["status"] == "Success"


def test_a_client_that_disconnects_cancels_its_job(server, home):
    source = held("left", home / "gates/left")
    run_code = {"code": source, "language": "python", "run_timeout": LONG_S}
    for request in (("/judge", job("a", source, PATIENT)), ("/run_code", run_code)):
        connection = server.send(*request)
        wait_until(lambda: running("left", server.process.pid))
        connection.close()
        wait_until(lambda: not running("left", server.process.pid), LONG_S / 2)


def test_a_dead_worker_is_replaced(server):
    assert server.judge(job("before"))["verdict"] == "AC"
    (worker,) = children(server.process.pid)
    os.kill(worker, signal.SIGKILL)
    assert server.judge(job("after"))["verdict"] == "AC"


def test_sigterm_finishes_the_running_jobs_and_refuses_the_queued(tmp_path):
    gates = tmp_path / "gates"
    gates.mkdir()
    with serving("--jobs", 1, "--allow-read", gates) as server:
        assert len(server.address.path) > 32
        assert (
            "did you mean 'colorgraph'"
            in server.judge(job("a", problem="color_graph"))["error"]
        )
        first = start_held(server, "running", gates)
        others = [server.send("/judge", job(n)) for n in range(6)]
        wait_until(lambda: server.health["queue"] == 6)
        server.process.terminate()
        with ThreadPoolExecutor(6) as threads:
            answers = [threads.submit(answer_of, other) for other in others]
            wait_until(lambda: any(answer.done() for answer in answers))
            write(gates, {"running": ""})
        assert answer_of(first)[1]["verdict"] == "AC"
        assert {answer.result()[0] for answer in answers} == {200, 503}
        assert server.process.wait(PATIENCE_S) == 0


def test_it_refuses_to_start_unprotected_or_badly_set_up():
    unprotected = judge(
        "serve", "--port", 0, env={"JUDGE_DISABLE": "landlock,namespaces"}
    )
    assert unprotected.status == 2 and "cannot be protected" in unprotected.prose
    assert judge("serve", "--port", 0, "--no-sandbox").status == 2
    assert "JUDGE_TOKEN" in judge("serve", "--port", 0, env={"JUDGE_TOKEN": "a/b"}).err


def test_run_code_answers_as_sandbox_fusion_does(server):
    answer = server.run_code(
        ADDER, stdin="2 3", memory_limit_MB=-1, files={}, fetch_files=[]
    )
    assert 0 < answer["run_result"].pop("execution_time") < PATIENCE_S
    assert answer == {
        "status": "Success",
        "message": "",
        "compile_result": None,
        "run_result": {
            "status": "Finished",
            "return_code": 0,
            "stdout": "5\n",
            "stderr": "",
        },
        "executor_pod_name": None,
        "files": {},
    }

    def ending(code, **fields):
        answer = server.run_code(code, **fields)
        return (
            answer["status"],
            answer["run_result"]["status"],
            answer["run_result"]["return_code"],
        )

    assert ending("", stdin=None) == ("Success", "Finished", 0)
    assert ending("print(") == ("Failed", "Finished", 1)
    assert ending("import time; time.sleep(60)", run_timeout=0.1) == (
        "Failed",
        "TimeLimitExceeded",
        None,
    )
    assert ending("b'x' * 10**8", memory_limit_MB=50) == ("Failed", "Finished", -9)
    assert (
        server.run_code("import os; os.write(1, b'\\xff')")["run_result"]["stdout"]
        == "\ufffd"
    )


def test_run_code_gives_and_fetches_files_only_in_the_working_folder(server, home):
    code = (
        "import os, solution\nopen('out', 'w').write(open('d/in').read() + solution.X)\n"
        f"os.symlink({str(home / 'private')!r}, 'link')\nos.mkfifo('fifo')"
    )
    given = {"d/in": encoded("a"), "solution.py": encoded("X = 'b'"), "none": None}
    answer = server.run_code(
        code, files=given, fetch_files=["out", "link/secret.py", "fifo", "absent"]
    )
    assert answer["files"] == {"out": encoded("ab")}
    for fields in (
        {"files": {"../up": ""}},
        {"files": {str(home / "planted"): ""}},
        {"files": {"a": "", "a/b": ""}},
        {"files": {"a": "?a"}},
        {"fetch_files": [str(home / "private/secret.py")]},
        {"fetch_files": ["a/../../input"]},
        {"language": "jest"},
        {"run_timeout": 61},
        {"code": 5},
    ):
        assert (
            server.ask("/run_code", {"code": "", "language": "python"} | fields)[0]
            == 422
        ), fields


@needs("gcc")
def test_run_code_builds_a_source_once_even_if_that_fails(server, home):
    def builds():
        return (home / "log").read_text().count(" is built as ")

    right = f"#include <stdio.h>\nint main(void) {{ putchar(getchar()); }} // {home}"
    before = builds()
    with ThreadPoolExecutor(2) as threads:
        echoes = list(
            threads.map(lambda text: server.run_code(right, "c", stdin=text), "abcd")
        )
        failures = list(threads.map(lambda _: server.run_code("junk", "c"), range(4)))
    assert builds() - before == 2
    assert [echo["run_result"]["stdout"] for echo in echoes] == list("abcd")
    assert echoes[3]["compile_result"]["return_code"] == 0
    assert (failures[3]["status"], failures[3]["run_result"]) == ("Failed", None)
    assert failures[3]["compile_result"]["stderr"].startswith("solution.c:1:")

    endless = server.run_code(ENDLESS_BUILD, "c", compile_timeout=0.1)
    assert endless["compile_result"]["status"] == "TimeLimitExceeded"


@needs("javac")
def test_run_code_enables_javas_assertions(server):
    code = "public class Main { public static void main(String[] a) { assert false; } }"
    assert (
        "AssertionError"
        in server.run_code(code, "java", compile_timeout=120)["run_result"]["stderr"]
    )

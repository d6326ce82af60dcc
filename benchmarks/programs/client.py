"""Has jobs judged by the Python API or a server: client.py WAY COUNT"""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlsplit

import harness

TESTS = [{"input": "2 3\n", "answer": "5\n"}]


def jobs(count: int) -> list[dict[str, Any]]:
    """Returns jobs whose solutions are all right, and all differ."""
    sources = [f"print(5 + {number} - {number})" for number in range(count)]
    return [
        {
            "id": source,
            "problem": {"tests": TESTS},
            "solution": {"language": "python3", "source": source},
        }
        for source in sources
    ]


@contextmanager
def started(*words: str) -> Iterator[str]:
    """Starts a command that listens on a free port, and yields its address."""
    command = ["judge", *words, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield re.findall(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.terminate()


def post(address: str, body: object) -> str:
    """Returns the server's answer."""
    parts = urlsplit(address)
    connection = HTTPConnection(parts.netloc)
    headers = {"Content-Type": "application/json"}
    connection.request("POST", parts.path, json.dumps(body), headers)
    return connection.getresponse().read().decode()


def results(way: str, count: int) -> list[Any]:
    """Returns the verdicts, or what `judge receive` answers."""
    if way == "check":
        solution = "contestant/batch/accepted/solution.py"
        return [harness.check("batch", solution, jobs=2).verdict for _ in range(count)]
    if way == "batch":
        return [line["verdict"] for line in harness.batch(jobs(count), jobs=2)]
    if way == "submit":
        with harness.Judge(jobs=2) as judge:
            futures = [judge.submit(job) for job in jobs(count)]
            return [future.result()["verdict"] for future in futures]
    if way == "serve":
        with started("serve", "--jobs", "2") as base, ThreadPoolExecutor(4) as clients:
            answers = clients.map(lambda job: post(f"{base}/judge", job), jobs(count))
            return [json.loads(answer)["verdict"] for answer in answers]
    samples = [{"input": "2 3\n", "output": "5\n"}]
    with started("receive", "received") as base:
        problems = [{"name": f"P{number}", "tests": samples} for number in range(count)]
        return [post(base, problem).strip() for problem in problems]


found = results(sys.argv[1], int(sys.argv[2]))
print(len(found), *set(found))

"""Times `harness.Judge` and `judge serve`: python -m benchmarks.service [PART...]"""

import http.client
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlsplit

import harness
from benchmarks import workloads
from benchmarks.contenders import JUDGE

WORK = Path(__file__).parent.parent / ".bench/service"
PARTS = ("cost", "run_code", "load")
ROUNDS = 7
PROGRAMS_IN_ROUND = 20
CLIENTS = 64
_WARM_UPS = 8

_PYTHON = "a, b = map(int, input().split())\nprint(a + %d + b - %d)\n"
_CPP = """#include <bits/stdc++.h>
int main() {
    long long a, b;
    std::cin >> a >> b;
    std::cout << a + %d + b - %d << std::endl;
}
"""
# Many jobs fit in minutes only if they are as cheap as shell scripts.
_SHELL = "languages:\n  shell: {extensions: [.sh], run: 'sh {main}'}\nproblems: {}\n"
_SHELL_PROGRAMS = {
    "AC": "read a b\necho $((a + b))\n",
    "WA": "read a b\necho $((a + b + 1))\n",
    "RE": "exit 1\n",
    "TLE": "while :; do :; done\n",
}
_VERDICTS = ("TLE", "WA", "WA", "RE", "AC", "AC", "AC", "AC", "AC", "AC")
_SHORT_LIMIT_S = 0.03

_serials = count()


def new_source(template: str) -> str:
    """Returns a solution that no cache has seen."""
    serial = next(_serials)
    return template % (serial, serial)


def post(url: str, body: Mapping[str, Any]) -> Any:
    """Sends a request on a connection of its own, as the usual clients do."""
    address = urlsplit(url)
    with closing(http.client.HTTPConnection(address.netloc)) as connection:
        headers = {"Content-Type": "application/json"}
        connection.request("POST", address.path, json.dumps(body).encode(), headers)
        return json.loads(connection.getresponse().read())


@contextmanager
def serving(*options: str) -> Iterator[tuple[str, int]]:
    """Starts `judge serve`, and yields its base address and its pid."""
    command = [JUDGE, "serve", "--port", "0", *options]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        assert server.stdout
        try:
            yield server.stdout.readline().strip(), server.pid
        finally:
            server.terminate()


def process_tree(pid: int, depth: int = 10) -> list[int]:
    """A process and its descendants, down to some depth."""
    pids = [pid]
    if depth == 0:
        return pids
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            for child in listing.read_text().split():
                pids += process_tree(int(child), depth - 1)
    return pids


def cpu_s() -> float:
    """The CPU time of this process and all its descendants, living or not."""
    ticks = 0
    for pid in process_tree(os.getpid()):
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        ticks += sum(map(int, fields[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def require(condition: bool, answer: object) -> None:
    """Exits if an answer is wrong, since then its time means nothing."""
    if not condition:
        sys.exit(f"a wrong answer: {answer}")


def cost() -> None:
    """One new Python program on five tests, with one worker"""
    cases = list(workloads.sums(5))
    tests = [{"input": given, "answer": answer} for given, answer in cases]

    def run_bare(source: str) -> None:
        (WORK / "bare.py").write_text(source)
        for given, answer in cases:
            command = [sys.executable, str(WORK / "bare.py")]
            done = subprocess.run(command, input=given, capture_output=True, text=True)
            require(done.stdout.split() == answer.split(), done)

    def run_job(judge_job: Callable[[Any], Any], source: str) -> None:
        solution = {"language": "python3", "source": source}
        line = judge_job({"problem": {"tests": tests}, "solution": solution})
        require(line.get("verdict") == "AC", line)

    with harness.Judge(jobs=1) as judge, serving("--jobs", "1") as (base, _):
        ways: dict[str, Callable[[str], None]] = {
            "bare runs": run_bare,
            "submit": partial(run_job, lambda job: judge.submit(job).result()),
            "HTTP": partial(run_job, partial(post, f"{base}/judge")),
        }
        rounds = [
            {name: _ms_for_a_program(way) for name, way in ways.items()}
            for _ in range(ROUNDS + 1)
        ]
    reaches = {"submit": 1.2, "HTTP": 1.3}
    for name in ways:
        wall_ms = median(turn[name][0] for turn in rounds[1:])
        cpu_ms = median(turn[name][1] for turn in rounds[1:])
        print(f"  {name:12}{wall_ms:7.1f} ms, {cpu_ms:5.1f} ms of CPU")
        if name in reaches:
            ratio = median(turn[name][1] / turn["bare runs"][1] for turn in rounds[1:])
            print(f"  => {ratio:.2f} times the bare runs' CPU (reach: {reaches[name]})")


def _ms_for_a_program(way: Callable[[str], None]) -> tuple[float, float]:
    cpu_before = cpu_s()
    started = time.perf_counter()
    for _ in range(PROGRAMS_IN_ROUND):
        way(new_source(_PYTHON))
    wall_s = time.perf_counter() - started
    scale = 1000 / PROGRAMS_IN_ROUND
    return scale * wall_s, scale * (cpu_s() - cpu_before)


def run_code(sandbox_fusion: str | None) -> None:
    """/run_code: new programs on 20 tests each, with 8 requests at a time"""
    baseline_name = "SandboxFusion"
    baseline: Callable[[Any], Any] = partial(post, f"{sandbox_fusion}/run_code")
    if not sandbox_fusion:
        baseline_name = "bare commands"
        baseline = _build_and_run_bare
    with serving() as (base, _):
        ours = partial(post, f"{base}/run_code")
        for language, template, programs, reach in (
            ("python", _PYTHON, 15, 2),
            ("cpp", _CPP, 2, 10),
        ):
            # A server that stays up has precompiled its headers after a few builds.
            for send in (baseline, ours):
                _seconds_for_programs(send, language, template, _WARM_UPS, tests=1)
            their_s = _seconds_for_programs(baseline, language, template, programs)
            our_s = _seconds_for_programs(ours, language, template, programs)
            print(f"  {programs} in {language}: {baseline_name} {their_s:.2f} s")
            print(f"  {programs} in {language}: judge serve {our_s:.2f} s")
            print(f"  => {their_s / our_s:.1f} times as fast (reach: {reach})")


def _seconds_for_programs(
    send: Callable[[Any], Any],
    language: str,
    template: str,
    programs: int,
    tests: int = 20,
) -> float:
    requests = []
    expected = []
    for _ in range(programs):
        request = {"code": new_source(template), "language": language}
        for given, answer in workloads.sums(tests):
            requests.append(request | {"stdin": given, "compile_timeout": 60})
            expected.append(answer.split())
    started = time.perf_counter()
    with ThreadPoolExecutor(8) as clients:
        answers = list(clients.map(send, requests))
    seconds = time.perf_counter() - started
    for answer, tokens in zip(answers, expected, strict=True):
        require(answer["run_result"]["stdout"].split() == tokens, answer)
    return seconds


def _build_and_run_bare(request: Mapping[str, Any]) -> Any:
    """Starts SandboxFusion's commands, with no server and no confinement."""
    name = "main.py"
    script = f"'{sys.executable}' main.py"
    if request["language"] == "cpp":
        name = "main.cpp"
        script = "g++ -std=c++17 main.cpp -o test && ./test"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_text(request["code"])
        stdout = subprocess.check_output(
            ["bash", "-c", script], cwd=folder, input=request["stdin"], text=True
        )
    return {"run_result": {"stdout": stdout}}


def load(jobs: int) -> None:
    """Distinct shell scripts from 64 clients, of which a tenth time out"""
    config = WORK / "config.yaml"
    config.write_text(_SHELL)
    verdicts: Counter[tuple[str, str]] = Counter()
    started = time.perf_counter()
    with (
        serving("--config", str(config)) as (base, pid),
        ThreadPoolExecutor(CLIENTS) as clients,
    ):
        answers = clients.map(partial(_expected_and_given, base), range(jobs))
        for done, pair in enumerate(answers, 1):
            verdicts[pair] += 1
            if done % (jobs // 10) == 0:
                seconds = time.perf_counter() - started
                print(f"  {done:6} jobs, {seconds:4.0f} s: {_usage(pid)}", flush=True)
    wrong = {pair: number for pair, number in verdicts.items() if pair[0] != pair[1]}
    print(f"  => {sum(wrong.values())} wrong verdicts (reach: 0)")
    require(not wrong, wrong)


def _expected_and_given(base: str, number: int) -> tuple[str, str]:
    expected = _VERDICTS[number % len(_VERDICTS)]
    tests = [{"input": f"{number} 1", "answer": str(number + 1)}]
    source = f"{_SHELL_PROGRAMS[expected]}# {number}\n"
    job = {
        "id": number,
        "problem": {"tests": tests, "time_limit": _SHORT_LIMIT_S},
        "solution": {"language": "shell", "source": source},
    }
    line = post(f"{base}/judge", job)
    require(line.get("id") == number, line)
    return expected, line.get("verdict") or line["error"]


def _usage(server: int) -> str:
    """The memory of the server, its workers and their launchers."""
    pages = 0
    for pid in process_tree(server, depth=2):
        pages += int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    memory_mb = pages * os.sysconf("SC_PAGE_SIZE") / 2**20
    return f"{memory_mb:.1f} MB, {len(os.listdir(f'/proc/{server}/fd'))} descriptors"


def main() -> None:
    """Runs the parts that the command line names, or else all."""
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("parts", metavar="PART", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--jobs", type=int, default=20_000, help="for the load")
    parser.add_argument(
        "--sandbox-fusion",
        metavar="URL",
        help="a running one to compare with (default: only its commands are run)",
    )
    arguments = parser.parse_args()
    if not set(arguments.parts) <= set(PARTS):
        parser.error(f"choose from {', '.join(PARTS)}")
    shutil.rmtree(WORK, ignore_errors=True)
    WORK.mkdir(parents=True)
    os.environ["JUDGE_CACHE"] = str(WORK / "cache")

    print(f"{os.cpu_count()} cores, Python {sys.version.split()[0]}")
    parts: dict[str, partial[None]] = {
        "cost": partial(cost),
        "run_code": partial(run_code, arguments.sandbox_fusion),
        "load": partial(load, arguments.jobs),
    }
    for name in arguments.parts or PARTS:
        print(f"\n{parts[name].func.__doc__}", flush=True)
        parts[name]()


if __name__ == "__main__":
    main()

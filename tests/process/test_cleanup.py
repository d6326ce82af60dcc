"""Nothing outlives the judge, and the cache survives sharing and damage."""

import json
import os
import resource
import signal
import subprocess
import uuid
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support import (
    ADDER,
    JUDGE,
    PATIENCE_S,
    TRACED,
    check,
    judge,
    needs_proc,
    program,
    wait_until,
    workspace,
    write,
)

TWO_CASES = """
groups:
  - name: g
    cases:
      - {name: quick, input: 1 2, answer: 3}
      - {name: endless, input: 0 0, answer: 0}
"""
# Leaves a daemon that bears a mark, and then either answers or hangs.
DAEMONISER = """
import os, signal, sys, time
total = sum(map(int, input().split()))
ready, gone = os.pipe()
if not os.fork():
    os.setsid()
    if not os.fork():
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        os.execvp("sleep", ["{mark}-" + str(total), "120"])
    os._exit(0)
os.close(gone)
os.read(ready, 1)
print(total) if total else time.sleep(120)
"""


def marked(mark):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            found += [path] * path.read_bytes().startswith(mark.encode())
    return found


@needs_proc
def test_a_daemon_does_not_survive_a_normal_end():
    workspace()
    mark = uuid.uuid4().hex
    assert check(DAEMONISER.format(mark=mark)).verdict == "AC"
    assert marked(mark) == []


@needs_proc
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_nothing_survives_a_signal_to_the_judge(number, tmp_path):
    workspace("limits: {time: 60}", TWO_CASES)
    mark, temporary = uuid.uuid4().hex, write(tmp_path / "tmp", {"keep": ""})
    argv = [
        JUDGE,
        "check",
        "p",
        program(DAEMONISER.format(mark=mark)),
        "--jobs",
        "1",
        "--json",
        "r.json",
    ]
    env = os.environ | {"TMPDIR": str(temporary)}
    with subprocess.Popen(
        argv,
        env=env,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as run:
        wait_until(lambda: marked(f"{mark}-0"))
        os.killpg(run.pid, number)
        said = run.communicate(timeout=PATIENCE_S)[0].decode()
    if number == signal.SIGKILL:
        wait_until(lambda: not marked(mark) and os.listdir(temporary) == ["keep"])
        return
    assert (run.returncode, marked(mark), os.listdir(temporary)) == (130, [], ["keep"])
    assert "Interrupted" in said
    report = json.loads(Path("r.json").read_text())
    assert report["interrupted"]
    assert report["results"][0]["verdict"] is None
    assert [case["name"] for case in report["results"][0]["cases"]] == ["quick"]


@needs_proc
def test_a_killed_launcher_is_a_judge_error_and_leaves_nothing():
    workspace(tests=TWO_CASES)
    mark = uuid.uuid4().hex
    source = (
        f"import os\nif input() == '0 0': print(0); exit()\nos.kill(os.getppid(), 9)\nos.execvp('sleep', ['{mark}',"
        " '120'])"
    )
    outcome = check(source, "--no-sandbox", "--jobs", 1)
    assert [case["verdict"] for case in outcome.result["cases"]] == ["JE", "AC"]
    assert marked(mark) == []


GENERATED = "groups:\n  - name: g\n    points: 1\n    cases:\n      - {name: c, generate: pair, seeds: 8}\n"


def generating_workspace():
    workspace(
        "reference: reference.py",
        GENERATED,
        reference_py="from arithmetic import total\nprint(total(input()))",
    )
    write(
        ".",
        {
            "arithmetic.py": "def total(line): return sum(map(int, line.split()))",
            "library/shared.py": "FIRST = 1",
            "testdata/p/generators/pair.py": (
                f"import sys\nsys.path.append({os.getcwd() + '/library'!r})\n"
                "import shared, _second\nprint(shared.FIRST, _second.SECOND)"
            ),
            "testdata/p/generators/_second.py": "SECOND = 2",
        },
    )


@pytest.mark.parametrize(
    ("path", "text", "answer"),
    [
        ("testdata/p/generators/pair.py", "print(4, 4)", 8),
        ("testdata/p/generators/_second.py", "SECOND = 5", 6),
        ("library/shared.py", "FIRST = 7", 9),
        ("reference.py", "print(11)", 11),
        ("arithmetic.py", "def total(line): return 12", 12),
    ],
)
def test_the_cache_notices_every_change(path, text, answer):
    generating_workspace()
    assert check("print(3)").verdict == "AC"
    before = os.stat(path)
    write(".", {path: text})
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert check(f"print({answer})").verdict == "AC"


def test_the_cache_spares_the_generator(own_cache):
    workspace("reference: reference.py", GENERATED, reference_py=ADDER)
    write(".", {"testdata/p/generators/pair.py": "print(1, 2)"})
    outcomes = [check(ADDER, env=TRACED) for _ in range(2)]
    assert [
        (outcome.verdict, outcome.err.count(" is made as ")) for outcome in outcomes
    ] == [("AC", 8), ("AC", 0)]


def test_judges_share_a_cold_cache(own_cache):
    generating_workspace()
    runs = [
        subprocess.Popen(
            [JUDGE, "check", "p", program(ADDER) if not n else "solution.py"],
            stdout=subprocess.DEVNULL,
        )
        for n in range(4)
    ]
    assert [run.wait(PATIENCE_S) for run in runs] == [0] * 4


def test_a_cache_that_cannot_be_written_falls_back():
    generating_workspace()
    outcome = check(
        ADDER, env={"JUDGE_CACHE": str(Path("config.yaml/below-a-file").absolute())}
    )
    assert outcome.verdict == "AC"
    assert "the cache cannot be written" in outcome.err


def test_running_out_of_space_is_not_charged_to_the_solution():
    workspace()
    source = program("print(3, ' ' * 9_000_000)")
    outcome = judge(
        "check",
        "p",
        source,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20,) * 2),
    )
    assert (outcome.verdict, outcome.status) == ("JE", 3)
    assert "File too large" in outcome.message

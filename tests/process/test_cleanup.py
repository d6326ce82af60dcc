"""Nothing outlives the judge, and a failure of the judge is never charged to a solution."""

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
    JUDGE,
    PATIENCE_S,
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
            if path.read_bytes().startswith(mark.encode()):
                found.append(path)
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

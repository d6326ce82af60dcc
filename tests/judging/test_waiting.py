"""What a person sees while the judge works, and what a busy machine does to verdicts."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.support import ADDER, JUDGE, check, judge, long, needs_proc, workspace, write

# It goes on only when the test has seen the judge speak of it.
WAITS = "#!/bin/sh\nwhile [ ! -e {} ]; do sleep 0.05; done\n"


def test_a_long_build_says_that_it_is_still_going(tmp_path):
    workspace()
    write(
        "slow",
        {"build": WAITS.format(tmp_path / "signs/go"), "run": "#!/bin/sh\necho 3\n"},
    )
    (tmp_path / "signs").mkdir()
    words = [JUDGE, "check", "p", "slow", "--allow-read", tmp_path / "signs"]
    with subprocess.Popen(
        words, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL
    ) as run:
        said = next((line for line in run.stderr if b"building slow (" in line), None)
        (tmp_path / "signs/go").touch()
        run.stderr.read()
    assert (bool(said), run.returncode) == (True, 0)


def test_the_runs_that_infer_a_time_limit_are_not_repeated():
    package = {
        "problem.yaml": "name: Sum\n",
        "data/secret/1.in": "1 2\n",
        "data/secret/1.ans": "3\n",
        "submissions/accepted/a.py": f"open({os.path.abspath('runs')!r}, 'a').write('.')\n{ADDER}",
    }
    write("sum", package)
    for runs in (".", ".."):  # the second command knows the limit, and judges afresh
        assert judge("run", "./sum", "--no-sandbox").verdict == "AC"
        assert Path("runs").read_text() == runs


@needs_proc
@pytest.mark.parametrize(
    ("options", "asleep_s"), [([], 1), (["--no-sandbox"], 1), long([], 0)]
)
def test_time_spent_waiting_for_a_core_is_not_charged(tmp_path, options, asleep_s):
    """It sleeps, and then shares its core with eight others until the wall limit of 1.6 s has passed."""
    core = {min(os.sched_getaffinity(0))}

    def on_one_core():
        os.sched_setaffinity(0, core)
        os.setsid()

    workspace("limits: {time: 0.3}")
    # They spin only once the solution has opened this FIFO.
    gate = tmp_path / "signs/gate"
    gate.parent.mkdir()
    os.mkfifo(gate)
    spinner = ["sh", "-c", f": > {gate}; while kill -0 {os.getpid()}; do :; done"]
    burns = f"""
        import time
        end = time.monotonic() + 1.8
        time.sleep({asleep_s})
        gate = open("{gate}")
        while time.monotonic() < end: pass
        print(3)
    """
    busy = [subprocess.Popen(spinner, preexec_fn=on_one_core) for _ in range(8)]
    try:
        batch = check(
            burns, "--allow-read", gate.parent, *options, preexec_fn=on_one_core
        )
    finally:
        for process in busy:
            process.kill()
            process.wait()
    assert (batch.verdict, batch.case["wall_s"] > 1.6) == ("AC", True), batch.message

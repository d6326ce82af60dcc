"""Runs the real command, and builds small workspaces and packages for it."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness.process.launcher import kernel

ROOT = Path(__file__).parents[2]
JUDGE = str(Path(sys.executable).parent / "judge")
PATIENCE_S = 600
TRACED = {"JUDGE_DEBUG": "1"}

# In CI a missing protection must fail its tests, since a skip would hide that it is silently off.
MAY_SKIP = not os.environ.get("CI")
needs_landlock = pytest.mark.skipif(
    MAY_SKIP and not kernel.landlock_version(), reason="needs Landlock"
)
needs_proc = pytest.mark.skipif(
    MAY_SKIP and not kernel.has_wait_evidence(), reason="needs /proc"
)
# For a module whose tests must pass under each mechanism of confinement. See `backend` in conftest.py.
backends = pytest.mark.usefixtures("backend")


def needs(tool):
    return pytest.mark.skipif(not shutil.which(tool), reason=f"needs {tool}")


def long(*values):
    """A row of `parametrize` that only `make test-long` runs."""
    return pytest.param(*values, marks=pytest.mark.long)


def short_and_long(**sizes):
    """Each keyword is a parameter, with its value in `make test` and in `make test-long`."""
    small, full = zip(*sizes.values(), strict=True)
    rows = [pytest.param(*small), long(*full)]
    return pytest.mark.parametrize(list(sizes), rows, ids=["short", "long"])


@dataclass
class Outcome:
    status: int
    out: str
    err: str
    report: dict | None

    @property
    def result(self):
        assert self.report, self.err
        (result,) = self.report["results"]
        return result

    @property
    def verdict(self):
        return self.result["verdict"]

    @property
    def message(self):
        return self.result["message"]

    @property
    def case(self):
        return self.result["cases"][0]

    @property
    def by_solution(self):
        assert self.report, self.err
        return {result["solution"]: result for result in self.report["results"]}

    @property
    def prose(self):
        """All that was printed, without its line breaks."""
        return " ".join((self.out + self.err).split())


def judge(*words, cwd=None, env=None, stdin=b"", verify_repeats=False, **popen):
    words = [str(word) for word in words]
    if words[:1] == ["verify"] and not verify_repeats:
        words[1:1] = ["--repeat", "1"]  # which saves seconds; a later --repeat wins
    report = (
        Path(os.environ["JUDGE_CACHE"]).parent / f"report-{os.urandom(6).hex()}.json"
    )
    if words[:1] in (["run"], ["check"]) and "--json" not in words:
        words[1:1] = ["--json", str(report)]
    done = subprocess.run(
        [JUDGE, *words],
        cwd=cwd,
        env=os.environ | (env or {}),
        input=stdin,
        capture_output=True,
        timeout=PATIENCE_S,
        **popen,
    )
    out, err = done.stdout.decode(), done.stderr.decode()
    assert "internal error" not in out + err, out + err
    assert "harness/cli/" not in err, err
    return Outcome(
        done.returncode,
        out,
        err,
        json.loads(report.read_text()) if report.exists() else None,
    )


def write(folder, files):
    for name, content in files.items():
        path = Path(folder) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        data = (
            content
            if isinstance(content, bytes)
            else textwrap.dedent(content).lstrip("\n").encode()
        )
        path.write_bytes(data)
        if data.startswith(b"#!"):
            path.chmod(0o755)
    return Path(folder)


def program(text, name="solution.py"):
    return write(Path.cwd(), {name: text}) / name


def snapshot(folder):
    return {
        str(path): path.read_bytes()
        for path in Path(folder).rglob("*")
        if path.is_file()
    }


def built(outcome):
    """How many builds a command ran, by its trace."""
    return outcome.err.count(" is built as ")


def wait_until(condition, seconds=PATIENCE_S / 10):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return value


ADDER = "print(sum(map(int, input().split())))\n"
ONE_CASE = """
groups:
  - name: main
    points: 100
    cases:
      - {name: only, why: the one case, input: 1 2, answer: 3}
"""


def workspace(settings="", tests=ONE_CASE, **files):
    """A workspace in the current folder with one problem, `p`. A double underscore in a file's key is a slash."""
    named = {
        name.replace("__", "/").replace("_py", ".py"): text
        for name, text in files.items()
    }
    return write(
        Path.cwd(),
        {
            "config.yaml": f"problems:\n  p: {{{settings}}}\n",
            "testdata/p/tests.yaml": tests,
            **named,
        },
    )


# Sends 1, expects 2, says bye, and then allows nothing more.
DOUBLER = """
from harness.kit import Jury
jury = Jury()
jury.send(1)
if jury.output.token("the double") != "2":
    jury.reject("not the double")
jury.send("bye")
jury.accept()
"""


def interactive(interactor=DOUBLER, limits="time: 1", tests=ONE_CASE):
    return workspace(
        f"interactor: jury.py, limits: {{{limits}}}", tests, jury_py=interactor
    )


def check(text, *options, name="solution.py", **more):
    return judge("check", "p", program(text, name), *options, **more)

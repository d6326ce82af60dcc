"""A command leaves no report that belongs to an earlier run."""

import signal
import subprocess
from pathlib import Path

import pytest

from tests.support import (
    ADDER,
    JUDGE,
    check,
    judge,
    program,
    snapshot,
    wait_until,
    workspace,
    write,
)

REPORTS = ["--json", "r.json", "--junit=r.xml", "--html", "r.html"]


def everything():
    return snapshot("."), sorted(Path().rglob("*"))


@pytest.fixture(scope="module")
def report_files():
    """Filled by the first test that needs reports of an accepted run."""
    return {}


@pytest.fixture
def green_reports(report_files):
    workspace()
    program(ADDER)
    if not report_files:
        assert check(ADDER, *REPORTS).status == 0
        report_files.update({path: path.read_bytes() for path in Path().glob("r.*")})
    assert len(report_files) == 3
    write(".", report_files)


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (["check", "p", "solution.py"], 3),
        (["check", "p", "nowhere.py"], 2),
        (["check", "p", "solution.py", "--jobs", "0"], 2),
        (["check", "p", "solution.py", "--allow-read", "nowhere"], 2),
        (["run", "--config", "nowhere"], 2),
        (["chek"], 2),
    ],
)
def test_no_earlier_report_outlives_an_error(green_reports, words, status):
    workspace("checker: c.py", c_py="(")
    assert (judge(*words, *REPORTS).status, list(Path().glob("r.*"))) == (status, [])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_no_green_report_outlives_a_signal(green_reports, number):
    waiter = program(
        f"import time\nopen({str(Path('started').absolute())!r}, 'w')\ntime.sleep(120)"
    )
    with subprocess.Popen(
        [JUDGE, "check", "p", waiter, "--no-sandbox", "--time-limit", "100", *REPORTS]
    ) as run:
        wait_until(Path("started").exists)
        run.send_signal(number)
    if number == signal.SIGKILL:
        assert list(Path().glob("r.*")) == []
    else:
        assert '<error message="interrupted"' in Path("r.xml").read_text()


def test_a_new_report_keeps_the_mode_and_the_link(green_reports):
    Path("r.json").chmod(0o600)
    Path("link").symlink_to("r.json")
    check("print(0)", "--json", "link")
    assert (Path("link").is_symlink(), Path("r.json").stat().st_mode & 0o777) == (
        True,
        0o600,
    )
    assert '"WA"' in Path("r.json").read_text()


@pytest.mark.parametrize(
    "words", [["--json", "solution.py"], ["--json", "r.json", "--help"]]
)
def test_a_slip_of_the_hand_removes_nothing(green_reports, words):
    before = everything()
    judge("check", "p", *words)
    assert everything() == before

"""Recording a dialogue and replaying it, and `judge play`."""

import os
import re
from pathlib import Path

import pexpect
import pytest

from tests.formats.test_workspace import SAVED
from tests.support import (
    JUDGE,
    PATIENCE_S,
    check,
    interactive,
    judge,
    program,
)

RIGHT = "input()\nprint(2, flush=True)\ninput()\n"


def test_record_show_and_replay():
    interactive()
    check(RIGHT, "--transcripts", "kept")
    recording = Path("kept/p/solution.py/only.interaction")
    assert recording.read_text() == "<1\n>2\n<bye\n"
    assert re.search(r"\d ms  < 1\n.*\d ms  > 2\n", judge("replay", recording).out)
    assert judge("replay", recording, "--interactor-side", "-").out == "1\nbye\n"
    assert judge("replay", recording, "solution.py").status == 0
    differing = judge("replay", recording, program(RIGHT.replace("2", "7")))
    assert differing.status == 1
    assert "line 2" in differing.out
    assert "wrote '7' in place of '2'" in differing.prose
    assert (
        "after the end of the recording"
        in judge("replay", recording, program(RIGHT + "print(0)")).prose
    )


@pytest.mark.parametrize("kind", SAVED)
def test_replay_reads_a_transcript_written_by_hand(kind):
    Path("t.interaction").write_bytes(SAVED[kind]("<1\n>2\n<bye\n---\n<1\n>2\n<bye\n"))
    assert judge("replay", "t.interaction", program(RIGHT)).status == 0
    assert "line 2" in judge("replay", "t.interaction", "--", "true").out


def test_a_long_transcript_keeps_its_start_and_end():
    interactive(
        "import sys\nfor n in range(3000):\n    print(f'{n:>99}', flush=True)\n    input()\nsys.exit(43)",
        "time: 20",
    )
    outcome = check("import sys\nfor line in sys.stdin: print('ok', flush=True)")
    saved = outcome.out.partition(" replay ")[2].split()[0]
    lines = Path(saved).read_text().splitlines()
    assert (lines[0].split(), lines[-2].split(), len(lines) < 2500) == (
        ["<", "0"],
        ["<", "2999"],
        True,
    )
    assert len([line for line in lines if line.startswith("...")]) == 1
    again = judge("replay", saved, "solution.py")
    assert (again.status, "leaves a part out" in again.prose) == (0, True)


@pytest.mark.parametrize(
    ("typed", "verdict", "status"),
    [("2\n", "AC", 0), ("5\n", "not the double", 1), ("\x04", "WA", 1)],
)
def test_play(typed, verdict, status):
    interactive(limits="time: 0.001, jury_time: 0.001")
    player = pexpect.spawn(JUDGE, ["play", "p"], encoding="utf-8", timeout=PATIENCE_S)
    player.expect(r"< .*1")
    player.send(typed)
    player.expect(verdict)
    player.expect(pexpect.EOF)
    assert player.wait() == status


def test_play_clears_its_progress_before_the_player_types(own_cache):
    interactive("import sys\ninput()\nsys.exit(42)")
    player = pexpect.spawn(
        JUDGE, ["play", "p"], env=os.environ | {"TERM": "xterm"}, timeout=PATIENCE_S
    )
    player.expect(rb"(building|preparing)[^\r]*\r\x1b\[K$")
    player.sendline("hello")
    player.expect(pexpect.EOF)
    assert player.wait() == 0

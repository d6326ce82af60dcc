"""`judge play`, at a terminal."""

import os

import pexpect
import pytest

from tests.support import JUDGE, PATIENCE_S, interactive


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

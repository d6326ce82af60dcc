"""Brief cases run as a series, and none meets what another has left."""

from pathlib import Path

import pytest

from harness.process.monitor.worker import Worker
from tests.support import TRACED, check, needs, needs_landlock, workspace
from tests.support.awkward_programs import CASES, ODD_CASE, doubler

pytestmark = [needs("gcc"), needs_landlock]


def judged(source, *options):
    workspace(tests=CASES)
    return check(source, "--jobs", 1, *options, name="mine.c", env=TRACED)


@pytest.mark.parametrize("mark", ['fclose(fopen("left", "w"));', 'chmod(".", 0711);'])
def test_no_case_finds_what_another_has_left(mark):
    looks = 'struct stat s; stat(".", &s); if (!access("left", F_OK) || s.st_mode & 1) abort();'
    assert judged(doubler(mark, looks)).verdict == "AC"


def test_no_case_meets_a_process_that_another_has_left():
    leaves = "if (!fork()) pause();"
    looks = f"if (n > {ODD_CASE}) for (int pid = getpid() - 9; pid < getpid(); pid++) n += getsid(pid) == getsid(0);"
    assert judged(doubler(leaves, looks)).verdict == "AC"


def test_each_case_is_started_once_although_it_breaks_off_a_series():
    outcome = judged(
        doubler(on_every_case='fclose(fopen("left", "w")); if (n % 9 == 8) return 7;')
    )
    assert outcome.err.count("exited with status 7 after") == 3
    assert outcome.err.count("series: it is started") <= 2


def test_fail_fast_counts_no_case_after_the_first_failure():
    cases = judged(doubler("n++;"), "--fail-fast").result["cases"]
    assert [case["name"] for case in cases] == [f"c{n}" for n in range(ODD_CASE + 1)]


def test_a_link_in_place_of_a_feedback_folder_is_not_followed(tmp_path):
    (mine := tmp_path / "mine").mkdir()
    (mine / "notes").write_text("mine")
    worker = Worker(str(tmp_path / "worker"), confined=False)
    (place := Path(worker.folder, "place")).symlink_to(mine)
    assert worker.fresh_folder("place") == str(place)
    assert (
        place.is_symlink(),
        list(place.iterdir()),
        (mine / "notes").read_text(),
    ) == (False, [], "mine")

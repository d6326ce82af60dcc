"""Brief cases run as a series, and get the verdicts that they would get alone."""

from math import inf
from pathlib import Path

import pytest
from series_support import FAULTS, IN_SERIES, ODD, judged
from support import needs, needs_landlock

from harness.model.facts import NO_RUN, Stop, Transcript
from harness.process.relay.series import Heard, facts_of
from harness.process.watch.series import Finished
from harness.process.watch.worker import Worker

pytestmark = [needs("gcc"), needs_landlock]


@pytest.mark.parametrize("interactive", ["", "jury.c", "jury.py"])
@pytest.mark.parametrize("fault", FAULTS)
def test_one_odd_case_gets_its_verdict_and_spoils_no_other(fault, interactive):
    odd, verdict = FAULTS[fault]
    verdicts = {name: case["verdict"] for name, case in judged(odd, interactive).items()}
    assert verdicts == {f"c{n}": verdict if n == ODD else "AC" for n in range(30)}


@pytest.mark.parametrize("interactive", ["", "jury.c"])
@pytest.mark.parametrize("mark", ['fclose(fopen("left", "w"));', 'chmod(".", 0711);'])
def test_no_case_finds_what_another_has_left(mark, interactive):
    looks = 'struct stat s; stat(".", &s); if (!access("left", F_OK) || s.st_mode & 1) abort();'
    assert {case["verdict"] for case in judged(mark, interactive, looks).values()} == {"AC"}


def test_to_list_its_folder_does_not_end_a_series():
    lists = 'readdir(opendir("."));'
    script = IN_SERIES.replace("runs._MOST_SETBACKS = ", "")
    assert {case["verdict"] for case in judged("", False, lists, script=script).values()} == {"AC"}


def test_no_case_meets_a_process_that_another_has_left():
    leaves = "if (!fork()) pause();"
    looks = """char path[99], all[99] = ""; int launcher = getppid();
        sprintf(path, "/proc/%d/task/%d/children", launcher, launcher);
        if (n > 17 && fscanf(fopen(path, "r"), "%s", all) > 0) abort();"""
    assert {case["verdict"] for case in judged(leaves, False, looks, "--allow-read=/proc").values()} == {"AC"}


def test_a_program_holds_no_streams_but_its_own():
    looks = "struct stat s; for (int fd = 3; fd < 200; fd++) if (!fstat(fd, &s)) abort();"
    assert {case["verdict"] for case in judged("", False, looks).values()} == {"AC"}


@pytest.mark.parametrize("nap", ["", "usleep(700000);"])
def test_a_failed_dialogue_has_its_transcript_and_both_stderrs(nap):
    case = judged(f'fputs("hm\\n", stderr); {nap} n = 0;', "jury.c")[f"c{ODD}"]
    assert case["message"] == f"not twice {ODD}"
    assert [tuple(turn.values()) for turn in case["transcript_with_stderr"]] == [
        ("interactor", f"{ODD}\n"),
        ("stderr", "hm\n"),
        ("solution", "0\n"),
    ]


@pytest.mark.parametrize(
    ("failure", "jury", "verdict"),
    [
        ("abort();", "jury.c", "RE"),
        ('puts("0"); fflush(stdout); for (;;);', "jury.c", "WA"),
        ("for (;;);", "jury.c", "TLE"),
        ("for (;;);", "", "TLE"),
        ("getchar(); getchar();", "jury.c", "ILE"),
        ("getchar(); getchar();", "jury.py", "ILE"),
    ],
)
def test_a_failure_by_luck_gets_no_second_chance(failure, jury, verdict):
    # The count is short of the cases before this one only while the series that holds it is running.
    unlucky = f"if (counted() < {ODD - 1}) {{ {failure} }}"
    counted = f'int counted() {{ struct stat s; stat("{Path.cwd()}/counted", &s); return s.st_size; }}'
    assert judged(unlucky, jury, counted)[f"c{ODD}"]["verdict"] == verdict


def test_a_series_that_keeps_breaking_off_is_given_up():
    leaves = 'fclose(fopen("left", "w"));'
    cases = judged("", "", leaves, script=IN_SERIES.replace("runs._MOST_SETBACKS = ", ""), in_series=[2])
    assert [case["verdict"] for case in cases.values()] == ["AC"] * 30


def test_fail_fast_counts_no_case_after_the_first_failure():
    assert list(judged("n++;", False, "", "--fail-fast")) == [f"c{n}" for n in range(ODD + 1)]


KILLED, CRASHED = NO_RUN._replace(status=-9, stop=Stop.DISMISSED), NO_RUN._replace(status=1)


@pytest.mark.parametrize(
    ("solution", "jury", "ended_jurys_input_s", "ended_solutions_input_s", "counts"),
    [
        (Finished(KILLED, 5), Finished(CRASHED, 7), 6, 8, False),
        (Finished(KILLED, 5), Finished(CRASHED, 2), 6, 3, True),
        (Finished(CRASHED, 7), Finished(KILLED, 5), 8, 6, False),
        (Finished(CRASHED, 2), Finished(KILLED, 5), 3, inf, True),
    ],
)
def test_a_side_that_fails_after_the_other_was_killed_is_not_blamed(
    solution, jury, ended_jurys_input_s, ended_solutions_input_s, counts
):
    heard = Heard(Transcript(), ended_jurys_input_s, ended_solutions_input_s, reached_jury=True)
    assert (facts_of(heard, solution, jury) is not None) == counts


def test_a_link_in_place_of_a_feedback_folder_is_not_followed(tmp_path):
    (mine := tmp_path / "mine").mkdir()
    (mine / "notes").write_text("mine")
    worker = Worker(str(tmp_path / "worker"))
    (place := Path(worker.folder, "place")).symlink_to(mine)
    assert worker.fresh_folder("place") == str(place)
    assert (place.is_symlink(), list(place.iterdir()), (mine / "notes").read_text()) == (False, [], "mine")

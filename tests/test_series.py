"""Brief cases run as a series, and get the verdicts that they would get alone."""

import json
import subprocess
import sys
from math import inf
from pathlib import Path

import pytest
from support import PATIENCE_S, needs, needs_landlock, program, workspace

from harness.model.facts import NO_RUN, Stop, Transcript
from harness.process.relay.series import Heard, facts_of
from harness.process.watch.series import Finished
from harness.process.watch.worker import Worker

pytestmark = [needs("gcc"), needs_landlock]

# The real command, with room for a busy machine. It counts the cases that were judged from a series.
IN_SERIES = """
from harness.cli.main import console
from harness.judging import dealing, runs
runs._BRIEF_S = runs._LEAST_PATIENCE_S = 0.5
runs._MOST_SETBACKS = dealing._LONGEST_RUN_S = 99
as_series = runs._as_series
def counted(*arguments):
    for result in as_series(*arguments):
        print(end=".", file=open("counted", "a"))
        yield result
runs._as_series = counted
console()
"""
ODD = 17
CASES = "groups:\n  - name: main\n    points: 100\n    cases:\n" + "".join(
    f"      - {{name: c{n}, input: {n}, answer: {2 * n}}}\n" for n in range(30)
)
HEADERS = "".join(f"#include <{name}.h>\n" for name in ("dirent", "stdio", "stdlib", "string", "unistd", "sys/stat"))
# Sends the input, and wants it doubled and then nothing more.
INTERACTOR = """
int main(int count, char **words) {
    int n, reply;
    fscanf(fopen(words[1], "r"), "%d", &n);
    printf("%d\\n", n);
    fflush(stdout);
    if (scanf("%d", &reply) != 1 || reply != 2 * n) return fprintf(stderr, "not twice %d", n), 43;
    close(1);
    return scanf("%d", &reply) == EOF ? 42 : 43;
}
"""
# The same, in a fork of the launcher, which must have let go of the later dialogues' streams.
FORKED = """
import os, signal, sys
assert sum(os.path.exists(f"/proc/self/fd/{fd}") for fd in range(3, 200)) == 0
assert not signal.pthread_sigmask(signal.SIG_BLOCK, ())
n = int(open(sys.argv[1]).read())
print(n, flush=True)
if sys.stdin.readline().split() != [str(2 * n)]:
    print("not twice", n, file=sys.stderr)
    sys.exit(43)
os.close(1)
sys.exit(43 if sys.stdin.read().strip() else 42)
"""


def judged(odd, interactive, before="", *options, script=IN_SERIES, in_series=range(9, 31)):
    """The cases of a solution that doubles its input, and on one case does something else first."""
    settings = f"interactor: {interactive}, " * bool(interactive) + "limits: {time: 1, memory: 64}"
    workspace(settings, CASES, **{"jury.c": HEADERS + INTERACTOR, "jury.py": FORKED})
    body = f'int n; scanf("%d", &n); {before} if (n == {ODD}) {{ {odd} }} printf("%d\\n", 2 * n);'
    program(f"{HEADERS}int main() {{ {body} }}", "mine.c")
    words = ["check", "p", "mine.c", "--jobs", "1", "--json", "-", *options]
    done = subprocess.run([sys.executable, "-c", script, *words], capture_output=True, timeout=PATIENCE_S)
    assert len(Path("counted").read_text()) in in_series, done.stderr
    return {case["name"]: case for case in json.loads(done.stdout)["results"][0]["cases"]}


FAULTS = {
    "wrong": ("n++;", "WA"),
    "silent": ("return 0;", "WA"),
    "a crash": ("abort();", "RE"),
    "a crash at the end": ('printf("%d\\n", 2 * n); return 3;', "RE"),
    "endless": ("for (;;);", "TLE"),
    "too much memory": (
        "volatile char *p = malloc(80 << 20); for (int i = 0; i < 80 << 20; i += 999) p[i] = 1;",
        "MLE",
    ),
    "slow": ("usleep(600000);", "AC"),
    "long-winded": ('printf("%200000s", ""); fprintf(stderr, "%200000s", "");', "AC"),
    "an orphan": ("if (!fork()) pause();", "AC"),
}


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

"""The cache stays within its size, and is pruned and cleared safely beside a running judge."""

import subprocess
from pathlib import Path

from tests.support import (
    ADDER,
    JUDGE,
    PATIENCE_S,
    check,
    judge,
    needs,
    program,
    wait_until,
    workspace,
    write,
)

GENERATED = (
    "groups:\n  - name: g\n    cases:\n      - {name: c, generate: g, answer: 3}\n"
)


def one_megabyte_a_seed():
    workspace(tests=GENERATED)
    write(
        ".",
        {
            "testdata/p/generators/g.py": "import sys\nprint(sys.argv[1])\nprint('x' * 1_000_000)"
        },
    )


def seeds_kept(cache):
    firsts = (
        path.read_text().partition("\n")[0] for path in cache.glob("entries/*/input")
    )
    return sorted(int(line.removeprefix("seed=")) // 1_000_000 for line in firsts)


def test_the_least_recently_used_entries_go(own_cache, monkeypatch):
    monkeypatch.setenv("JUDGE_CACHE_MB", "4")
    one_megabyte_a_seed()
    for seed in (1, 2, 3, 1):
        assert check("print(3)", "--seed", seed).verdict == "AC"
    assert seeds_kept(own_cache) == [1, 2, 3]
    for seed in (4, 5):
        assert check("print(3)", "--seed", seed).verdict == "AC"
    assert seeds_kept(own_cache) == [1, 4, 5]


def test_a_large_entry_is_kept_until_it_is_written_to(own_cache):
    workspace(tests=GENERATED)
    write(".", {"testdata/p/generators/g.py": "print(3)\nprint('x' * 9_000_000)"})
    assert check("print(input())").verdict == "AC"
    (made,) = own_cache.glob("entries/*/input")
    inode = made.stat().st_ino, made.stat().st_mtime_ns
    assert (
        check("print(input())").verdict,
        (made.stat().st_ino, made.stat().st_mtime_ns),
    ) == ("AC", inode)
    with open(made, "r+b") as damaged:
        damaged.write(b"4")
    assert check("print(input())").verdict == "AC"


def test_the_command_shows_and_clears_only_what_is_the_judges(own_cache):
    one_megabyte_a_seed()
    mine = [
        "notes/shopping.txt",
        "entries/diary/today",
        "transcripts/interview.txt",
        "leases/flat",
        "other",
    ]
    write(own_cache, dict.fromkeys(mine, "mine"))
    check("print(3)")
    shown = judge("cache")
    assert (shown.status, shown.out.splitlines()[0]) == (0, str(own_cache))
    assert "1.0 MB" in shown.out
    assert "of at most 2048 MB" in shown.out
    assert "Cleared 1." in judge("cache", "--clear").out
    left = [
        str(path.relative_to(own_cache))
        for path in own_cache.rglob("*")
        if path.is_file()
    ]
    assert sorted(left) == sorted([*mine, "sizes"])


def test_clearing_spares_a_running_judge_but_not_a_killed_one(own_cache):
    workspace(
        "limits: {time: 60}", GENERATED.replace("answer: 3", "answer: 3, seeds: 3")
    )
    write(".", {"testdata/p/generators/g.py": "import sys\nprint(sys.argv[1])"})
    started, go = Path("started").absolute(), Path("go").absolute()
    waits = f"import os, time\nopen('{started}', 'w')\nwhile not os.path.exists('{go}'): time.sleep(0.01)\nprint(3)"
    argv = [JUDGE, "check", "p", program(waits), "--no-sandbox", "--jobs", "1"]
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL) as running:
        wait_until(started.exists)
        assert "a running judge uses" in judge("cache", "--clear").out
        go.touch()
        assert running.wait(PATIENCE_S) == 0
    for mark in (started, go):
        mark.unlink()
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL) as running:
        wait_until(started.exists)
        running.kill()
    assert "a running judge uses" not in judge("cache", "--clear").out
    assert list(own_cache.glob("entries/*")) == []


def test_a_limit_that_is_no_number():
    outcome = judge("cache", env={"JUDGE_CACHE_MB": "2G"})
    assert (outcome.status, "JUDGE_CACHE_MB must be a whole number" in outcome.err) == (
        2,
        True,
    )


@needs("javac")
def test_a_colon_in_its_path_is_not_charged_to_a_java_solution(tmp_path):
    workspace()
    elsewhere = {"JUDGE_CACHE": str(tmp_path / "a:b")}
    outcome = check(
        "public class A { public static void main(String[] words) {} }",
        name="A.java",
        env=elsewhere,
    )
    assert (
        outcome.status,
        "set JUDGE_CACHE to another folder" in " ".join(outcome.err.split()),
    ) == (2, True)
    assert check(ADDER, env=elsewhere).status == 0

"""Generated cases are made once, are never stale, and survive a shared cache."""

import os
import subprocess
from pathlib import Path

from tests.support import (
    ADDER,
    JUDGE,
    PATIENCE_S,
    TRACED,
    check,
    program,
    short_and_long,
    workspace,
    write,
)


def generated(seeds):
    return f"groups:\n  - name: g\n    points: 1\n    cases:\n      - {{name: c, generate: pair, seeds: {seeds}}}\n"


def generating_workspace(seeds=8):
    workspace(
        "reference: reference.py",
        generated(seeds),
        reference_py="from arithmetic import total\nprint(total(input()))",
    )
    write(
        ".",
        {
            "arithmetic.py": "def total(line): return sum(map(int, line.split()))",
            "library/shared.py": "FIRST = 1",
            "testdata/p/generators/pair.py": (
                f"import sys\nsys.path.append({os.getcwd() + '/library'!r})\n"
                "import shared, _second\nprint(shared.FIRST, _second.SECOND)"
            ),
            "testdata/p/generators/_second.py": "SECOND = 2",
        },
    )


@short_and_long(seeds=(2, 8))
def test_the_cache_notices_every_change(seeds):
    generating_workspace(seeds)
    assert check("print(3)").verdict == "AC"
    changes = [
        ("library/shared.py", "FIRST = 7", 9),
        ("testdata/p/generators/_second.py", "SECOND = 6", 13),
        ("testdata/p/generators/pair.py", "print(4, 4)", 8),
        ("arithmetic.py", "def total(line): return 12", 12),
        ("reference.py", "print(11)", 11),
    ]
    for path, text, answer in changes:
        before = os.stat(path)
        write(".", {path: text})
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert check(f"print({answer})").verdict == "AC", path


def test_the_cache_spares_the_generator(own_cache):
    workspace("reference: reference.py", generated(8), reference_py=ADDER)
    write(".", {"testdata/p/generators/pair.py": "print(1, 2)"})
    outcomes = [check(ADDER, env=TRACED) for _ in range(2)]
    assert [
        (outcome.verdict, outcome.err.count(" is made as ")) for outcome in outcomes
    ] == [("AC", 8), ("AC", 0)]


@short_and_long(seeds=(2, 8), judges=(3, 4))
def test_judges_share_a_cold_cache(own_cache, seeds, judges):
    generating_workspace(seeds)
    solution = program(ADDER)
    runs = [
        subprocess.Popen(
            [JUDGE, "check", "p", solution],
            stdout=subprocess.DEVNULL,
        )
        for _ in range(judges)
    ]
    assert [run.wait(PATIENCE_S) for run in runs] == [0] * judges


def test_a_cache_that_cannot_be_written_falls_back():
    generating_workspace()
    outcome = check(
        ADDER, env={"JUDGE_CACHE": str(Path("config.yaml/below-a-file").absolute())}
    )
    assert outcome.verdict == "AC"
    assert "the cache cannot be written" in outcome.err

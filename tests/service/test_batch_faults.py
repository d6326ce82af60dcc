"""A job that is too large, or that meets a fault of the machine, costs no job its result."""

import resource
import subprocess
from pathlib import Path

import pytest

from tests.support import JUDGE, PATIENCE_S, judge, needs, write
from tests.support.batch import SUMS, as_lines, batch, job, results, verdicts
from tests.support.clusters import UNSHARE, can_hide

needs_a_small_disk = pytest.mark.skipif(
    not can_hide(), reason="needs a mount namespace"
)
# With its table, the program takes 2 MB.
LARGE_PROGRAM = (
    '#include <stdio.h>\nchar table[2 << 20] = {%d};\nint main(void) { puts("5"); }'
)
NEEDS_ROOM = (
    "with open('table', 'wb') as table:\n    table.write(bytes(2 << 20))\nprint(5)"
)


def batch_on_a_small_disk(jobs, setting, size):
    Path("jobs.jsonl").write_bytes(as_lines(jobs))
    Path("disk").mkdir()
    script = f'mount -t tmpfs -o size={size} none disk; {setting}="$PWD/disk" "$0" batch jobs.jsonl --out out.jsonl'
    return subprocess.run(
        [*UNSHARE, "sh", "-ec", script, JUDGE],
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
    )


@needs_a_small_disk
@needs("gcc")
@pytest.mark.parametrize("size", ["24k", "64k", "1m", "3m"])
def test_what_a_full_cache_spoils_is_judged_by_the_next_run(size):
    jobs = [
        {
            "id": n,
            "problem": SUMS,
            "solution": {"language": "c", "source": LARGE_PROGRAM % (n + 1)},
        }
        for n in range(3)
    ]
    first = batch_on_a_small_disk(jobs, "JUDGE_CACHE", size)
    assert first.returncode == 3 and "No space left" in first.stderr, first.stderr
    assert set(verdicts().values()) <= {"AC"}
    assert batch(None).status == 0
    assert verdicts() == dict.fromkeys(range(3), "AC")


@needs_a_small_disk
def test_what_a_full_temporary_disk_spoils_is_judged_by_the_next_run():
    first = batch_on_a_small_disk([job("large", NEEDS_ROOM)], "TMPDIR", "1m")
    assert (
        first.returncode == 3 and "The same command judges those again" in first.stdout
    )
    assert batch(None).status == 0
    assert verdicts() == {"large": "AC"}


def test_a_solution_that_crashes_the_checker_is_not_judged_again():
    checker = {
        "language": "python3",
        "source": "import sys\nsys.exit(42 if int(input()) == 5 else 43)",
    }
    problem = SUMS | {"checker": checker, "convention": "kattis"}
    assert batch([job("odd", "print('No space left on device')", problem)]).status == 3
    assert "1 job had a line already" in batch(None).prose
    assert verdicts() == {"odd": "JE"}


def test_a_line_of_millions_of_tests_is_refused_and_the_rest_are_judged():
    def little_memory():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    huge = (
        b'{"id": "huge", "solution": "a.py", "problem": {"tests": ['
        + b"{}," * 21_000_000
        + b"{}]}}"
    )
    commas = job(
        "commas",
        problem={"tests": [{"input": "2 3\n" + '",[{' * 1_000_000, "answer": "5"}]},
    )
    outcome = batch([huge, commas], preexec_fn=little_memory)
    assert outcome.status == 2
    assert "a problem may have 100,000 tests" in results()[0]["error"]
    assert verdicts() == {"commas": "AC"}


@needs("gcc")
def test_a_checker_that_is_given_as_text_finds_headers_beside_the_jobs():
    checker = '#include "lib/check.h"\nint main(void) { return check(); }'
    problem = SUMS | {
        "checker": {"language": "c", "source": checker},
        "convention": "kattis",
    }
    peeker = {
        "language": "c",
        "source": '#include "lib/check.h"\nint main(void) { puts("5"); }',
    }
    jobs = [job("right", problem=problem), job("wrong", "print(6)", problem)]
    jobs.append({"id": "peeker", "problem": problem, "solution": peeker})
    header = '#include <stdio.h>\n#include "../../five.h"\nint check(void) { return getchar() == FIVE ? 42 : 43; }'
    write(
        ".",
        {
            "work/jobs.jsonl": as_lines(jobs),
            "work/lib/check.h": header,
            "five.h": "#define FIVE '5'",
        },
    )
    assert judge("batch", "work/jobs.jsonl", "--out", "out.jsonl").status == 0
    assert verdicts() == {"right": "AC", "wrong": "WA", "peeker": "CE"}

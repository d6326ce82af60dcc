"""`judge batch` writes as it goes, takes up where it was killed, and holds little."""

import gc
import json
import os
import signal
import subprocess
from contextlib import closing, contextmanager
from itertools import count, islice
from pathlib import Path

import pytest

import harness
from harness.build.builder import PendingBuild
from harness.judging.backend import Judging
from tests.support import ADDER, JUDGE, PATIENCE_S, judge, needs, wait_until, write
from tests.support.batch import SUMS, as_lines, batch, by_id, job, results, verdicts

# It ends only when the test lets it.
WAITS = "import os, time\nwhile not os.path.exists({!r}): time.sleep(0.01)\nprint(5)"


def quick_job(name):
    source = '#include <stdio.h>\nint main(void) { puts("5"); }'
    return job(name) | {"solution": {"language": "c", "source": source}}


@contextmanager
def running(jobs, out="out.jsonl", workers=1):
    command = [
        JUDGE,
        "batch",
        jobs,
        "--out",
        out,
        "--jobs",
        str(workers),
        "--no-sandbox",
        "--time-limit",
        "100",
    ]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe) as process:
        try:
            yield process
        finally:
            process.kill()


def held_at_the_third_job():
    jobs = [
        job("a"),
        job("b", "print(6)"),
        job("held", WAITS.format(os.path.abspath("go"))),
        b"bad",
        job("z"),
    ]
    Path("jobs.jsonl").write_bytes(as_lines(jobs))
    return running("jobs.jsonl")


def wait_for_results(*ids):
    def have_come():
        written = Path("out.jsonl").read_text() if os.path.exists("out.jsonl") else ""
        return all(f'{{"id": {json.dumps(name)},' in written for name in ids)

    wait_until(have_come)


@needs("gcc")
def test_a_slow_run_or_build_holds_back_no_other_job():
    """Each held job goes on only once all 40 quick ones, which come later, are done."""
    go = os.path.abspath("go")
    held_build = f"#!/bin/sh\nuntil [ -e {go} ]; do sleep 0.05; done\n"
    write("solution", {"build": held_build, "run": "#!/bin/sh\necho 5"})
    write(
        "checker",
        {"build": held_build, "run": "#!/bin/sh\ngrep -q 5 && exit 42\nexit 43"},
    )
    many_cases = {"tests": SUMS["tests"] * 5}
    held_jury = SUMS | {"checker": "checker", "convention": "kattis"}
    held = [
        job("run", WAITS.format(go), many_cases),
        {"id": "build", "problem": SUMS, "solution": "solution"},
        job("jury", problem=held_jury),
    ]
    Path("jobs.jsonl").write_bytes(as_lines([*held, *map(quick_job, range(40))]))

    with running("jobs.jsonl", workers=4) as process:
        wait_for_results(*range(40))
        assert verdicts() == dict.fromkeys(range(40), "AC")
        Path("go").touch()
        assert process.wait(PATIENCE_S) == 0
    assert list(verdicts().values()) == ["AC"] * 43


@needs("gcc")
def test_finished_jobs_leave_nothing_in_memory():
    def jobs_held():
        gc.collect()
        return sum(type(thing) in (Judging, PendingBuild) for thing in gc.get_objects())

    before = jobs_held()
    with closing(harness.batch(map(quick_job, count()), jobs=1)) as lines:
        assert {line["verdict"] for line in islice(lines, 200)} == {"AC"}
        assert 0 < jobs_held() - before < 150


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_after_a_kill_the_same_command_does_the_rest(ending):
    with held_at_the_third_job() as process:
        wait_for_results("a", "b", None)
        second = batch(None)
        assert (second.status, "another batch is writing it" in second.err) == (2, True)
        process.send_signal(ending)
        assert process.wait(PATIENCE_S) == (130 if ending == signal.SIGINT else -9)
    before = Path("out.jsonl").read_bytes()
    assert verdicts() == {"a": "AC", "b": "WA"}
    Path("go").touch()
    assert "3 jobs had a line already" in batch(None, "--no-sandbox").prose
    assert Path("out.jsonl").read_bytes().startswith(before)
    assert verdicts() == {"a": "AC", "b": "WA", "held": "AC", "z": "AC"}
    assert len(results()) == 5


def test_a_lost_worker_is_replaced_and_charged_to_no_job():
    with held_at_the_third_job() as process:
        wait_for_results("a", "b", None)
        (worker,) = (
            Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        )
        os.kill(int(worker), signal.SIGKILL)
        Path("go").touch()
        assert process.wait(PATIENCE_S) == 2  # for the bad line
    assert verdicts() == {"a": "AC", "b": "WA", "held": "AC", "z": "AC"}


def test_a_line_that_was_cut_short_is_written_again():
    batch([job("a"), job("b")])
    first, second = Path("out.jsonl").read_bytes().splitlines(keepends=True)
    for kept in (3, 40, -1):
        Path("out.jsonl").write_bytes(first + second[:kept])
        assert batch([job("a"), job("b"), job("c")]).status == 0
        assert [line["id"] for line in results()] == ["a", "b", "c"]


@pytest.mark.parametrize(
    "text",
    [b"my notes", b"my notes\n", b'{"id": "a", "problem": "p"}', b'{"id": 1\n{"id": 2'],
)
def test_some_other_file_is_left_as_it_is(text):
    Path("out.jsonl").write_bytes(text)
    outcome = batch([job("a")], "--retry")
    assert (outcome.status, "out.jsonl:1: this is no result" in outcome.err) == (
        2,
        True,
    )
    assert Path("out.jsonl").read_bytes() == text


def test_retry_judges_only_what_ended_in_an_error():
    assert (
        batch(
            [job("a", "print(6)"), {"id": "b", "problem": SUMS, "solution": "late.py"}]
        ).status
        == 2
    )
    write(".", {"late.py": ADDER})
    judged = by_id()["a"]
    assert batch(None).status == 2
    assert batch(None, "--retry").status == 0
    assert (by_id()["a"], verdicts()["b"]) == (judged, "AC")


def test_a_writer_may_wait_for_each_result():
    with running("-", "-") as process:
        for number, line in enumerate(
            [job("a"), b"bad", job("b", "print(6)"), job("c")]
        ):
            process.stdin.write(as_lines([line]))
            process.stdin.flush()
            assert (
                json.loads(process.stdout.readline()).get("verdict")
                == ["AC", None, "WA", "AC"][number]
            )
        process.stdin.close()
        assert process.wait(PATIENCE_S) == 2


def test_the_jobs_are_not_taken_for_the_results():
    Path("jobs.jsonl").write_bytes(as_lines([job("a")]))
    outcome = judge("batch", "jobs.jsonl", "--out", "./jobs.jsonl")
    assert (outcome.status, "holds the jobs" in outcome.err) == (2, True)
    assert judge("batch", "absent.jsonl", "--out", "out.jsonl").status == 2
    assert not os.path.exists("out.jsonl")


def test_the_builds_of_finished_jobs_are_pruned_while_the_batch_goes_on(own_cache):
    entries = own_cache / "entries"
    counts = f"import os\nprint(len(os.listdir({str(entries)!r})))"
    jobs = [
        *(job(n, f"{ADDER}#{n}") for n in range(20)),
        job("counts", counts + "\nprint('builds')"),
    ]
    batch(jobs, "--no-sandbox", env={"JUDGE_CACHE_MB": "0"})
    # Builds are let go 16 at a time, which leaves its own and the 4 before it.
    assert by_id()["counts"]["cases"][0]["output"].split() == ["5", "builds"]


def test_the_iterator_draws_jobs_as_it_needs_them_and_cleans_up(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(temporary := tmp_path / "temporary"))
    temporary.mkdir()
    numbers = count()
    lines = harness.batch(
        (job(n, "print(5)" if n else "print(6)") for n in numbers), jobs=1
    )
    assert [(line["id"], line["verdict"]) for line in (next(lines), next(lines))] == [
        (0, "WA"),
        (1, "AC"),
    ]
    assert next(numbers) < 20
    lines.close()
    assert os.listdir(temporary) == []


def test_the_iterator_reads_and_resumes_files_as_the_command_does():
    write(".", {"a.py": ADDER})
    (line,) = harness.batch(
        [{"id": "a", "problem": SUMS, "solution": Path("a.py")}],
        out="out.jsonl",
        jobs=1,
    )
    assert results() == [line]
    Path("jobs.jsonl").write_bytes(as_lines([job("a"), job("b"), 5]))
    assert [
        line["id"] for line in harness.batch("jobs.jsonl", out="out.jsonl", jobs=1)
    ] in (["b", None], [None, "b"])
    assert verdicts() == {"a": "AC", "b": "AC"}
    with pytest.raises(harness.UsageError, match="absent"):
        next(harness.batch("absent.jsonl"))

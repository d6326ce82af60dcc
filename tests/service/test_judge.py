"""`harness.Judge` stays up, and serves many threads."""

import asyncio
import io
import os
import signal
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest

import harness
from tests.support import ADDER, PATIENCE_S, needs_proc, wait_until, write
from tests.support.batch import SUMS, job, python
from tests.support.serving import LONG_S, children, held, running

PATIENT = SUMS | {"time_limit": LONG_S}
pytestmark = needs_proc


@pytest.fixture(scope="module")
def gates(tmp_path_factory):
    return tmp_path_factory.mktemp("gates")


@pytest.fixture(scope="module")
def judge(gates, shared_cache):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JUDGE_CACHE", str(shared_cache))
        with harness.Judge(jobs=2, allow_read=gates) as opened:
            yield opened


def verdict(future):
    return future.result(PATIENCE_S)["verdict"]


def alive(name):
    return running(name, os.getpid())


def held_job(name, gates):
    return job(name, held(name, gates / name), PATIENT)


def test_threads_and_asyncio_each_get_their_own_lines(judge):
    def attempt(number):
        return judge.submit(job(number, f"print({number})"))

    async def awaited():
        return await asyncio.gather(*(asyncio.wrap_future(attempt(n)) for n in (5, 6)))

    with ThreadPoolExecutor(6) as threads:
        lines = list(threads.map(lambda n: attempt(n).result(PATIENCE_S), range(6)))
    lines += asyncio.run(awaited())
    assert [(line["id"], line["verdict"]) for line in lines] == [
        *((n, "WA") for n in range(5)),
        (5, "AC"),
        (5, "AC"),
        (6, "WA"),
    ]
    assert type(lines[0]["verdict"]) is str


def test_a_bad_job_gets_an_error_line_and_needs_no_id(judge):
    line = judge.submit({"problem": SUMS, "solution": "absent.py"}).result(PATIENCE_S)
    assert (line["id"], line["status"]) == (None, 2)
    assert "absent.py: no such file" in line["error"]
    assert "missing key 'problem'" in judge.submit({"id": 1}).result()["error"]


def test_a_file_that_was_edited_is_judged_as_it_is_now(judge):
    path = Path("edited.py").resolve()
    verdicts = []
    for source in ("print(6)", ADDER, "print("):
        path.write_text(source)
        verdicts.append(verdict(judge.submit({"problem": SUMS, "solution": path})))
    assert verdicts == ["WA", "AC", "CE"]


def test_a_late_check_of_the_syntax_gives_the_same_verdicts(judge):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as program:
        program.writestr("__main__.py", "print(5)")
    expected = {
        "print(5)\nprint(": "CE",
        "print(5)\nreturn": "CE",
        archive.getvalue().decode(errors="surrogateescape"): "CE",
        "exec('(')": "RE",
        "print(5 // int(input()))": "RE",
    }
    tests = [{"input": str(number), "answer": "5"} for number in (0, 1, 1)]
    futures = [judge.submit(job("a", source, {"tests": tests})) for source in expected]
    assert list(map(verdict, futures)) == list(expected.values())
    assert futures[0].result()["cases"] == []
    assert [case["verdict"] for case in futures[-1].result()["cases"]] == [
        "RE",
        "AC",
        "AC",
    ]


def test_no_more_run_than_its_jobs_and_a_cancelled_one_ends(judge, gates):
    names = ["first", "second", "third", "fourth"]
    first, second, third, fourth = (judge.submit(held_job(n, gates)) for n in names)
    wait_until(lambda: alive("first") and alive("second"))
    assert not alive("third")
    assert fourth.cancel() and first.cancel()
    wait_until(lambda: alive("third"))
    assert not alive("first") and alive("second")
    assert not wait([first, fourth], PATIENCE_S).not_done
    write(gates, {"second": "", "third": ""})
    assert (verdict(second), verdict(third)) == ("AC", "AC")


def test_a_cancelled_build_ends(judge):
    build = "#!/bin/sh\nexec tail -f /dev/null\n"
    folder = write(Path("slow").resolve(), {"build": build, "run": "#!/bin/sh\necho 5"})
    future = judge.submit({"problem": SUMS, "solution": folder})
    wait_until(lambda: alive("tail"))
    assert future.cancel()
    wait_until(lambda: not alive("tail"))


def test_a_dead_worker_is_replaced_and_a_second_death_is_the_machines_fault(
    judge, gates
):
    def kill_worker_of(name, known=()):
        (program,) = wait_until(lambda: set(alive(name)) - set(known))
        (worker,) = (
            pid for pid in children(os.getpid()) if program in running(name, pid)
        )
        os.kill(worker, signal.SIGKILL)
        return program

    once = judge.submit(held_job("once", gates))
    kill_worker_of("once")
    write(gates, {"once": ""})
    assert verdict(once) == "AC"

    twice = judge.submit(held_job("twice", gates))
    kill_worker_of("twice", [kill_worker_of("twice")])
    line = twice.result(PATIENCE_S)
    assert line["machine_fault"] and "verdict" not in line


def test_loading_and_screening_hold_back_no_other_job(judge, gates):
    package = write(
        Path("timed").resolve(),
        {
            "problem.yaml": "name: Timed\n",
            "data/secret/1.in": "2 3\n",
            "data/secret/1.ans": "5\n",
            "submissions/accepted/held.py": held("timed", gates / "timed"),
        },
    )
    loading = [judge.submit(job(n, problem=package)) for n in range(20)]
    wait_until(lambda: alive("timed"))
    assert verdict(judge.submit(job("quick"))) == "AC"
    assert all(future.cancel() for future in loading[1:])
    write(gates, {"timed": ""})
    assert verdict(loading[0]) == "AC"

    checker = held("screened", gates / "screened")
    checker += "\nimport sys\nsys.exit(42 if input() == '5' else 43)"
    screening = judge.submit(
        job("screened", problem=SUMS | {"checker": python(checker)})
    )
    wait_until(lambda: alive("screened"))
    assert verdict(judge.submit(job("quick"))) == "AC"
    assert not screening.done()
    write(gates, {"screened": ""})
    assert verdict(screening) == "AC"


def test_closing_waits_for_jobs_unless_the_block_has_raised(gates):
    with harness.Judge(jobs=1) as judge:
        future = judge.submit(job("a"))
    assert future.result(0)["verdict"] == "AC"
    with pytest.raises(harness.UsageError, match="closed"):
        judge.submit(job("b"))

    with pytest.raises(KeyError), harness.Judge(jobs=1) as judge:
        future = judge.submit(held_job("never", gates))
        wait_until(lambda: alive("never"))
        raise KeyError
    assert future.cancelled() and not alive("never")


FORKS_AND_FORGETS_TO_CLOSE = """
import harness, os, sys
judge = harness.Judge(jobs=1)
print(judge.submit({job}).result()["verdict"], flush=True)
holding, _ = os.pipe()
if os.fork() == 0:
    os.close(_)
    try:
        judge.submit({job})
    except harness.UsageError as error:
        print(error, flush=True)
    os.read(holding, 1)  # it keeps the judge's descriptors until the parent has ended
"""


def test_a_program_that_forks_and_never_closes_its_judge_ends_cleanly(tmp_path):
    (tmp_path / "temporary").mkdir()
    done = subprocess.run(
        [sys.executable, "-c", FORKS_AND_FORGETS_TO_CLOSE.format(job=job("a"))],
        env=os.environ | {"TMPDIR": str(tmp_path / "temporary")},
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
    )
    assert done.stdout == "AC\na judge cannot be used in a fork; make one there\n"
    assert done.returncode == 0
    assert not os.listdir(tmp_path / "temporary")

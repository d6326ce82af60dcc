"""Workers that die, or lack something, cost no solution its verdict."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from tests import support
from tests.support import (
    ADDER,
    PATIENCE_S,
    ROOT,
    judge,
    needs,
    needs_landlock,
    program,
    wait_until,
    workspace,
    write,
)
from tests.support.clusters import (
    CONNECT_TIMEOUT,
    COVER,
    UNSHARE,
    Cluster,
    ForkStarter,
    can_hide,
    is_alive,
    without_heartbeats,
)

pytestmark = [needs_landlock, pytest.mark.usefixtures("judge_command")]

# It marks its working folder, and goes on only once the test has removed the mark.
HELD = """
import os, time
open("held", "w").close()
while os.path.exists("held"):
    time.sleep(0.01)
print(3)
"""
OPT_IS_SPARE = os.path.isdir("/opt") and not any(
    str(path).startswith("/opt/")
    for path in (sys.prefix, sys.base_prefix, ROOT, tempfile.gettempdir())
)
IN_C = '#include <stdio.h>\nint main(void) { printf("%%d", 3); } // %d'


@pytest.fixture(scope="module")
def scheduler(run_folder, starter):
    with Cluster(hidden=run_folder, starter=starter) as started:
        yield started


@pytest.fixture
def cluster(scheduler):
    """It has no workers yet."""
    yield scheduler
    scheduler.remove_workers()


@pytest.fixture(autouse=True)
def problem(isolated):
    workspace("limits: {time: 100}")


@pytest.fixture
def start():
    started = []

    def start(address, *solutions):
        words = [
            support.JUDGE,
            "check",
            "p",
            *solutions,
            "--cluster",
            address,
            "--json",
            "report.json",
        ]
        started.append(
            subprocess.Popen(
                words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
            )
        )
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def files_named(name, folder):
    """Unlike `glob`, it does not mind folders that vanish meanwhile."""
    return [Path(place, name) for place, _, names in os.walk(folder) if name in names]


def marks(folder):
    return files_named("held", folder)


def held_solution(cluster, name):
    wait_until(lambda: marks(cluster.folder / name))
    (pid,) = (
        pid
        for pid in cluster.pids(name)
        if psutil.Process(pid).cmdline()[-1].endswith("/solution.py")
    )
    return pid


def released(cluster, process):
    """Lets every held solution go on, until the command ends. Returns its results."""

    def has_ended():
        for mark in marks(cluster.folder):
            mark.unlink(missing_ok=True)
        return process.poll() is not None

    wait_until(has_ended)
    assert process.returncode == 0, process.stderr.read()
    return json.loads(Path("report.json").read_text())["results"]


def test_a_killed_worker_loses_nothing_and_leaves_nothing_running(cluster, start):
    cluster.add("unconfined", env={"JUDGE_DISABLE": "landlock,namespaces"}, wait=False)
    cluster.add("first")
    process = start(cluster.address, program(HELD))
    solution = held_solution(cluster, "first")
    cluster.kill("first")
    wait_until(lambda: not is_alive(solution))
    cluster.add("second")
    (result,) = released(cluster, process)
    assert (result["verdict"], result["worker"]) == ("AC", "second")


def test_a_task_whose_helper_is_ended_from_outside_is_done_again(cluster, start):
    cluster.add("only")
    process = start(cluster.address, program(HELD))
    solution = held_solution(cluster, "only")
    os.kill(cluster.pids("only")[1], signal.SIGKILL)
    wait_until(lambda: not is_alive(solution))
    assert released(cluster, process)[0]["verdict"] == "AC"


def test_a_program_that_a_shutdown_ends_before_its_worker_is_judged_again(
    cluster, start
):
    """A batch system ends a job's processes one by one, so a worker may live to report the crash."""
    cluster.add("first")
    process = start(cluster.address, program(HELD))
    solution = held_solution(cluster, "first")
    cluster.add("second")
    os.kill(solution, signal.SIGTERM)
    # The helper removes its copy of the solution as it answers.
    helpers_folders = list((cluster.folder / "first").glob("judge-*"))
    wait_until(
        lambda: (
            not any(files_named("solution.py", folder) for folder in helpers_folders)
        )
    )
    cluster.kill("first")
    (result,) = released(cluster, process)
    assert (result["verdict"], result["worker"]) == ("AC", "second")


FAILS_ONCE = """
import os, signal
first = not os.path.exists({mark!r})
with open({mark!r}, "a") as mark:
    mark.write("x")
if first:
    {failure}
else:
    print(3)
"""
CRASHES_ON_TWO_WORDS = """
import sys
line = input()
assert " " not in line, line
open(sys.argv[3] + "/judgemessage.txt", "w").write(line)
sys.exit(42 if line == "3" else 43)
"""


def test_nothing_that_a_solution_does_earns_a_second_run():
    workspace("checker: c.py", c_py=CRASHES_ON_TWO_WORDS)
    failures = [
        ("print('SIGINT')", "WA"),
        ("raise SystemExit('died of SIGKILL')", "RE"),
        ("os.kill(os.getpid(), signal.SIGKILL)", "RE"),
        ("os.kill(os.getpid(), signal.SIGTERM)", "RE"),
        ("print('No space left on device')", "JE"),
    ]
    runs = [Path(f"runs-{number}").resolve() for number in range(len(failures))]
    solutions = [
        program(FAILS_ONCE.format(mark=str(mark), failure=failure), f"{mark.name}.py")
        for mark, (failure, _) in zip(runs, failures, strict=True)
    ]
    outcome = judge(
        "check", "p", *solutions, "--no-sandbox", "--cluster", "local", "--jobs", 1
    )
    verdicts = [result["verdict"] for result in outcome.report["results"]]
    assert verdicts == [verdict for _, verdict in failures]
    assert "SIGINT" in outcome.report["results"][0]["message"]
    assert [mark.read_text() for mark in runs] == ["x"] * len(failures)


def test_an_unconfined_solution_that_ends_its_launcher_gets_no_second_run():
    failure = "os.kill(os.getppid(), signal.SIGKILL)"
    solution = program(
        FAILS_ONCE.format(mark=str(Path("runs").resolve()), failure=failure)
    )
    outcome = judge(
        "check", "p", solution, "--no-sandbox", "--cluster", "local", "--jobs", 1
    )
    assert (outcome.status, Path("runs").read_text()) == (3, "x")


def test_an_error_on_one_persons_solution_has_nobodys_run_twice():
    # The launcher's parent is the judge's worker.
    ends_the_worker = "os.kill(int(open(f'/proc/{os.getppid()}/stat').read().split()[3]), signal.SIGKILL)"
    program(
        FAILS_ONCE.format(mark=str(Path("runs").resolve()), failure=ends_the_worker),
        "class/Li.py",
    )
    program(ADDER, "class/Wu.py")
    outcome = judge(
        "grade",
        "class",
        "--no-sandbox",
        "--cluster",
        "local",
        "--jobs",
        1,
        "--json",
        "-",
    )
    states = {
        line["person"]: line["problems"]["p"]["state"]
        for line in json.loads(outcome.out)["standings"]
    }
    assert (states, Path("runs").read_text()) == (
        {"Li": "judge error", "Wu": "judged"},
        "x",
    )


@pytest.mark.skipif(not can_hide(), reason="needs a mount namespace")
def test_a_worker_whose_disk_is_full_is_charged_to_no_solution(cluster, start):
    (disk := cluster.folder / "small/disk").mkdir(parents=True)
    small_disk = [
        *UNSHARE,
        "/bin/sh",
        "-c",
        'mount -t tmpfs -o size=1m none "$0" && exec "$@"',
        disk,
    ]
    cluster.add("small", env={"TMPDIR": str(disk)}, before=small_disk)
    needs_room = program(
        "with open('table', 'wb') as table:\n    table.write(bytes(2 << 20))\nprint(3)"
    )
    outcome = judge("check", "p", needs_room, "--cluster", cluster.address)
    assert (
        outcome.status == 3
        and "on the worker small" in outcome.prose
        and "No space left" in outcome.prose
    )
    cluster.add("roomy")
    result = judge("check", "p", needs_room, "--cluster", cluster.address).result
    assert (result["verdict"], result["worker"]) == ("AC", "roomy")


def test_an_interrupt_ends_the_programs(cluster, start):
    cluster.add("only")
    process = start(cluster.address, program(HELD))
    solution = held_solution(cluster, "only")
    process.send_signal(signal.SIGINT)
    assert process.wait(PATIENCE_S) == 130
    wait_until(lambda: not is_alive(solution) and not marks(cluster.folder))


def test_an_interrupt_leaves_nothing_of_a_local_cluster(start, tmp_path, monkeypatch):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    process = start("local", program(HELD))
    wait_until(lambda: marks(temporary))
    family = [
        child.pid for child in psutil.Process(process.pid).children(recursive=True)
    ]
    process.send_signal(signal.SIGINT)
    assert process.wait(PATIENCE_S) == 130
    assert not any(map(is_alive, family))
    assert [
        path
        for path in temporary.glob("judge-*")
        if not path.name.startswith("judge-cores-")
    ] == []
    assert without_heartbeats(process.stderr.read()) == [
        "p: judging 1 solution on 1 case"
    ]


def test_a_lost_scheduler_ends_the_command(start, starter, tmp_path, monkeypatch):
    with Cluster(hidden=tmp_path, starter=starter) as cluster:
        cluster.add("only")
        if starter is ForkStarter:  # the long form waits as long as users do
            monkeypatch.setenv(CONNECT_TIMEOUT, "3s")  # it tries that long to reconnect
        process = start(cluster.address, program(HELD))
        held_solution(cluster, "only")
        cluster.kill("scheduler")
        assert process.wait(PATIENCE_S) == 3
    assert without_heartbeats(process.stderr.read())[1:] == [
        "judge: judge error: the Dask scheduler no longer answers"
    ]


@needs("gcc")
def test_work_goes_only_to_a_worker_with_the_compiler_and_the_confinement(cluster):
    cluster.add("bare", env={"PATH": str(bare_path(cluster))}, wait=False)
    cluster.add("unconfined", env={"JUDGE_DISABLE": "landlock,namespaces"})
    cluster.wait_for("bare")
    in_c = [program(IN_C % n, f"{n}.c") for n in range(3)]

    def workers(*words):
        outcome = judge("check", "p", *words, "--cluster", cluster.address)
        assert outcome.status == 0, outcome.err
        return {result["worker"] for result in outcome.report["results"]}

    refused = judge("check", "p", in_c[0], "--cluster", cluster.address)
    assert refused.status == 2
    assert "bare: gcc is not installed" in refused.prose
    assert (
        "unconfined: it lacks the protection 'files' (needs Landlock or user namespaces)"
        in refused.prose
    )
    assert workers(program(ADDER)) == {"bare"}
    assert workers(in_c[0], "--no-sandbox") == {"unconfined"}
    cluster.add("whole")
    assert workers(*in_c) == {"whole"}


def bare_path(cluster):
    """Only what it takes to start a worker."""
    (folder := cluster.folder / "bin").mkdir()
    for tool in ("unshare", "mount"):
        if found := shutil.which(tool):
            (folder / tool).symlink_to(found)
    return folder


@needs("gcc")
def test_a_header_or_a_module_that_a_worker_lacks_is_no_verdict(cluster):
    cluster.add("only")
    write(".", {"site/three.py": "print(3)"})
    write(cluster.folder, {"include/only_at_home.h": ""})
    in_c = program(
        '#include <stdio.h>\n#include <only_at_home.h>\nint main(void) { puts("3"); }',
        "a.c",
    )
    for solution, env, said in (
        (
            in_c,
            {"CPATH": str(cluster.folder / "include")},
            "it builds here, but not there",
        ),
        (program("import three"), {"PYTHONPATH": str(Path("site").resolve())}, "three"),
    ):
        assert judge("check", "p", solution, env=env).verdict == "AC"
        outcome = judge("check", "p", solution, "--cluster", cluster.address, env=env)
        assert outcome.status == 2 and said in outcome.err


def add_another_release(cluster, **env):
    other = cluster.folder / "old/site"
    shutil.copytree(ROOT / "harness", other / "harness")
    with open(other / "harness/rules/verdicts.py", "a") as rules:
        rules.write("# changed\n")
    cluster.add("old", env={"PYTHONPATH": str(other), **env})


def test_each_unfit_worker_is_left_out_with_its_reason(cluster):
    small_stack = ["/bin/sh", "-c", 'ulimit -s 8192 && exec "$@"', "sh"]
    cluster.add("shallow", before=small_stack, wait=False)
    reasons = {
        "shallow": "its stack is limited to 8 MB",
        "old": "it has adversarial-judge",
    }
    if can_hide() and OPT_IS_SPARE:
        own_opt = [*UNSHARE, *COVER, "/opt"]
        cluster.add("open", env={"TMPDIR": "/opt"}, before=own_opt, wait=False)
        reasons["open"] = "it cannot judge: every program may read /opt; set TMPDIR"
    add_another_release(cluster)
    cluster.wait_for(*reasons)
    outcome = judge("check", "p", program(ADDER), "--cluster", cluster.address)
    assert outcome.status == 2
    for name, reason in reasons.items():
        assert f"{name}: {reason}" in outcome.prose

    cluster.kill("shallow")  # it could still do a problem with less memory
    outcome = judge("check", "p", "solution.py", "--cluster", cluster.address)
    assert outcome.status == 2 and "no worker of the cluster can judge (" in outcome.err


def test_what_an_unfit_worker_takes_from_the_queue_as_it_joins_is_judged_again(
    cluster, start
):
    cluster.add("first")
    process = start(
        cluster.address,
        *(program(f"{HELD}# {n}", f"{n}/solution.py") for n in range(3)),
    )
    held_solution(cluster, "first")
    add_another_release(
        cluster, JUDGE_CACHE=str(cluster.cache("first"))
    )  # so it has no files to ask for
    held_solution(cluster, "old")
    assert {result["worker"] for result in released(cluster, process)} == {"first"}


@needs("taskset")
def test_a_core_runs_one_program_however_many_workers_and_threads_it_has(cluster):
    (shared := cluster.folder / "machine").mkdir()
    one_core = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
    for name in ("one", "two"):
        cluster.add(
            name, threads=2, env={"TMPDIR": str(shared)}, before=one_core, wait=False
        )
    cluster.wait_for("one", "two")
    timed = "import time\nstart = time.monotonic()\ntime.sleep(0.2)\nprint(start, time.monotonic()) # %d"
    outcome = judge(
        "check",
        "p",
        *(program(timed % n, f"{n}.py") for n in range(6)),
        "--cluster",
        cluster.address,
    )
    results = outcome.report["results"]
    times = [
        moment
        for span in sorted(
            list(map(float, r["cases"][0]["output"].split())) for r in results
        )
        for moment in span
    ]
    assert len(times) == 12 and times == sorted(times)


def test_no_workers_is_a_judge_error_after_a_wait(cluster):
    outcome = judge(
        "check",
        "p",
        program(ADDER),
        "--cluster",
        cluster.address,
        env={"JUDGE_CLUSTER_WAIT": "1"},
    )
    assert outcome.status == 3
    assert (
        "waiting up to 1 s for a worker" in outcome.err
        and "no worker joined" in outcome.err
    )

"""Limits hold, and the figures are the solution's own."""

import os
import subprocess
import sys

import pytest

import harness
from tests.support import (
    check,
    judge,
    long,
    needs,
    needs_proc,
    program,
    workspace,
)
from tests.support.sandbox import (
    check_all,
    verdicts,
)

BURN = "import time\ndef burn(s):\n    end = time.thread_time() + s\n    while time.thread_time() < end: pass\n"


# Each solution, its verdict, and some words of its message.
OFFENDERS = {
    "endless.py": ("while True: pass", "TLE", "CPU time limit"),
    "asleep.py": ("import time\ntime.sleep(3600)", "TLE", "wall time limit"),
    "stopped.py": (
        "import os, signal\nos.kill(os.getpid(), signal.SIGSTOP)",
        "TLE",
        "wall time limit",
    ),
    "hungry.py": ("x = b'x' * (100 << 20)\nprint(3)", "MLE", "64 MB"),
    "impossible.py": ("bytearray(1 << 60)", "MLE", "allocation failed"),
    "flood.py": ("while True: print('x' * 10000)", "OLE", "output limit"),
    "killed.py": ("import os\nos.kill(os.getpid(), 9)", "RE", "SIGKILL"),
    "status.py": ("print(3)\nraise SystemExit(42)", "RE", "status 42"),
    "reserves.py": (
        "import mmap\nm = mmap.mmap(-1, 4 << 30, mmap.MAP_PRIVATE, 0)\nprint(3)",
        "AC",
        "",
    ),
    "long_stderr.py": (
        "import sys\nsys.stderr.write('x' * 9_000_000)\nprint(3)",
        "AC",
        "",
    ),
    "large_files.py": (
        "f = open('big', 'w')\nf.truncate(200 << 20)\nopen('b', 'w').truncate(200 << 20)\nprint(3)",
        "OLE",
        "scratch",
    ),
    "wrong.py": ("print(4)", "WA", "expected '3', got '4'"),
}


def test_each_limit_has_its_verdict():
    workspace("limits: {time: 0.4, memory: 64, output: 2}")
    outcome = check_all({name: source for name, (source, _, _) in OFFENDERS.items()})
    for name, (_, verdict, words) in OFFENDERS.items():
        result = outcome.by_solution[name]
        assert result["verdict"] == verdict, name
        assert words in result["message"], name


@needs_proc
def test_cpu_time_includes_threads_and_children():
    workspace("limits: {time: 5}")
    sources = {
        "threads.py": "import threading\nfor _ in range(3): threading.Thread(target=burn, args=[0.07]).start()",
        "children.py": "import os\nfor _ in range(3):\n    if not os.fork(): burn(0.07); os._exit(0)\n    os.wait()",
        "orphan.py": (
            "import os\nr, w = os.pipe()\nif not os.fork():\n    if not os.fork(): os.setsid(); burn(0.21)\n"
            "    os._exit(0)\nos.close(w)\nos.read(r, 1)"
        ),
        "never_awaited.py": (
            "import os, signal\nsignal.signal(signal.SIGCHLD, signal.SIG_IGN)\nr, w = os.pipe()\n"
            "if not os.fork(): burn(0.25); time.sleep(0.2); os._exit(0)\nos.close(w)\nos.read(r, 1)"
        ),
    }
    outcome = check_all(
        {name: f"{BURN}{source}\nprint(3)" for name, source in sources.items()}
    )
    for name, result in outcome.by_solution.items():
        assert result["verdict"] == "AC", name
        assert 0.2 < result["cases"][0]["cpu_s"] < 0.42, name


@needs_proc
def test_memory_of_children_adds_up_but_shared_pages_count_once():
    workspace("limits: {time: 5, memory: 64}")
    forks = "import os, time\n{}\nfor _ in range(3):\n    if not os.fork():\n        {}; time.sleep({}); os._exit(0)\n"
    waits = "for _ in range(3): os.wait()\nprint(3)"
    outcome = check_all(
        {
            "separate.py": forks.format("", "x = b'x' * (30 << 20)", 60) + waits,
            "shared.py": forks.format("x = b'x' * (30 << 20)", "pass", 0.3) + waits,
        }
    )
    assert verdicts(outcome) == {"separate.py": "MLE", "shared.py": "AC"}


@needs_proc
def test_the_number_of_processes_is_limited():
    workspace("limits: {time: 20}")
    outcome = check(
        "import os, time\nfor _ in range(80):\n    if not os.fork(): break\ntime.sleep(60)"
    )
    assert outcome.verdict == "RE"
    assert "64 processes" in outcome.message


@needs("time")
def test_memory_agrees_with_gnu_time_whatever_the_judge_holds():
    workspace()
    ballast = b"x" * (300 << 20)
    source = program("x = b'x' * (100 << 20)\nprint(3)")
    theirs = subprocess.run(
        ["time", "-f", "%M", sys.executable, source], capture_output=True, check=True
    )
    assert harness.check("p", source).cases[0].memory_mb == pytest.approx(
        int(theirs.stderr) / 1024, rel=0.03
    )
    assert (
        harness.check("p", ["echo", "3"]).cases[0].memory_mb < 16 < len(ballast) >> 20
    )


@needs("gcc")
def test_static_arrays_and_deep_recursion():
    workspace("limits: {time: 5}")
    recursion = "int f(int n) { volatile char a[1000]; a[0] = 0; return n ? f(n - 1) + a[0] : 3; }\n"
    sources = {
        "filled.c": 'volatile char a[300 << 20];\nint main() { for (long i = 0; i < sizeof a; i += 999) a[i] = 1; puts("3"); }',
        "untouched.c": 'volatile char a[900 << 20];\nint main() { a[5] = 1; puts("3"); }',
        "deep.c": recursion + 'int main() { printf("%d", f(220000)); }',
        "endless.c": recursion + "int main() { return f(-1); }",
    }
    outcome = check_all(
        {name: "#include <stdio.h>\n" + text for name, text in sources.items()}
    )
    assert verdicts(outcome) == {
        "filled.c": "MLE",
        "untouched.c": "AC",
        "deep.c": "AC",
        "endless.c": "MLE",
    }


@needs("javac")
def test_java_recursion_and_heap():
    cases = """
        groups:
          - name: g
            cases:
              - {name: recursion, input: r, answer: 3}
              - {name: large_array, input: a, answer: 3}
              - {name: too_large, input: x, answer: 3}
    """
    workspace("limits: {time: 10}", cases)
    source = """
        class A {
            static int f(int n) { return n == 0 ? 3 : f(n - 1); }
            public static void main(String[] a) throws Exception {
                int task = System.in.read();
                if (task == 'r') System.out.println(f(1_000_000));
                if (task == 'a') { int[] big = new int[50_000_000]; System.out.println(big[7] + 3); }
                if (task == 'x') System.out.println(new long[900_000_000].length);
            }
        }
    """
    results = check(source, name="deep.java").result["cases"]
    assert [case["verdict"] for case in results] == ["AC", "AC", "MLE"]


@needs("javac")
def test_garbage_is_not_charged_to_a_jvm_that_the_user_starts():
    workspace("limits: {time: 10, memory: 128}")
    churn = (
        "for (int i = 0; i < 4000; i++) kept = new int[100000]; System.out.println(3);"
    )
    source = program(
        f"class A {{ static int[] kept; public static void main(String[] a) {{ {churn} }} }}",
        "A.java",
    )
    subprocess.run(["javac", source], check=True)
    assert judge("check", "p", "--", "java", "A").verdict == "AC"


@needs("gcc")
def test_a_leak_passes_under_the_address_sanitizer():
    workspace()
    source = program(
        '#include <stdio.h>\n#include <stdlib.h>\nint main() { malloc(9); puts("3"); }',
        "s.c",
    )
    command = ["gcc", "-w", "-fsanitize=address", source, "-o", "a.out"]
    if subprocess.run(command, capture_output=True).returncode:
        pytest.skip("needs libasan")
    assert judge("check", "p", "./a.out").verdict == "AC"


BURNERS = {
    "s.c": '#include <stdio.h>\n#include <time.h>\nint main() { while (clock() < CLOCKS_PER_SEC / 5); puts("3"); }',
    "s.py": BURN + "burn(0.2)\nprint(3)",
}


@needs("gcc")
@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs Linux")
@pytest.mark.parametrize(
    ("disabled", "name", "time_s", "cores", "jobs"),
    [
        ("", "s.c", 0.25, 1, 9),
        ("proc", "s.c", 0.25, 2, 18),  # here the wall limit follows the jobs per core
        long("", "s.py", 0.4, 2, 24),
        long("proc", "s.py", 0.4, 2, 24),
    ],
)
def test_more_jobs_than_cores_do_not_cause_timeouts(
    disabled, name, time_s, cores, jobs
):
    """The cases of each core together take longer than the wall time limit, 1 s plus twice `time_s`."""
    cases = "".join(
        f"      - {{name: c{n}, input: 1 2, answer: 3}}\n" for n in range(jobs)
    )
    workspace(
        f"limits: {{time: {time_s}}}", f"groups:\n  - name: g\n    cases:\n{cases}"
    )
    chosen_cores = sorted(os.sched_getaffinity(0))[-cores:]
    outcome = check(
        BURNERS[name],
        "--jobs",
        jobs,
        name=name,
        env={"JUDGE_DISABLE": disabled},
        preexec_fn=lambda: os.sched_setaffinity(0, chosen_cores),
    )
    assert outcome.verdict == "AC"


def test_wall_time_is_shown_where_it_differs():
    workspace()
    assert "Wall" in check("import time\ntime.sleep(0.5)\nprint(3)").out

"""Limits hold, and the figures are the solution's own."""

import subprocess
import sys

import pytest

import harness
from tests.support import ADDER, check, judge, needs, needs_proc, program, workspace

BURN = "import time\ndef burn(s):\n    end = time.thread_time() + s\n    while time.thread_time() < end: pass\n"


@pytest.mark.parametrize(
    ("source", "verdict", "words"),
    [
        ("while True: pass", "TLE", "CPU time limit"),
        ("import time\ntime.sleep(3600)", "TLE", "wall time limit"),
        (
            "import os, signal\nos.kill(os.getpid(), signal.SIGSTOP)",
            "TLE",
            "wall time limit",
        ),
        ("x = b'x' * (100 << 20)\nprint(3)", "MLE", "64 MB"),
        ("bytearray(1 << 60)", "MLE", "allocation failed"),
        ("while True: print('x' * 10000)", "OLE", "output limit"),
        ("import os\nos.kill(os.getpid(), 9)", "RE", "SIGKILL"),
        ("print(3)\nraise SystemExit(42)", "RE", "status 42"),
        (
            "import mmap\nm = mmap.mmap(-1, 4 << 30, mmap.MAP_PRIVATE, 0)\nprint(3)",
            "AC",
            "",
        ),
        ("import sys\nsys.stderr.write('x' * 9_000_000)\nprint(3)", "AC", ""),
        (
            "f = open('big', 'w')\nf.truncate(200 << 20)\nopen('b', 'w').truncate(200 << 20)\nprint(3)",
            "OLE",
            "scratch",
        ),
        ("print(4)", "WA", "expected '3', got '4'"),
    ],
)
def test_each_limit_has_its_verdict(source, verdict, words):
    workspace("limits: {time: 0.5, memory: 64, output: 2}")
    outcome = check(source)
    assert outcome.verdict == verdict
    assert words in outcome.message


@needs_proc
@pytest.mark.parametrize(
    "source",
    [
        "import threading\nfor _ in range(3): threading.Thread(target=burn, args=[0.15]).start()",
        "import os\nfor _ in range(3):\n    if not os.fork(): burn(0.15); os._exit(0)\n    os.wait()",
        # Children that are orphaned, and children that nobody can wait for.
        (
            "import os\nr, w = os.pipe()\nif not os.fork():\n    if not os.fork(): os.setsid(); burn(0.45)\n   "
            " os._exit(0)\nos.close(w)\nos.read(r, 1)"
        ),
        (
            "import os, signal\nsignal.signal(signal.SIGCHLD, signal.SIG_IGN)\nr, w = os.pipe()\n"
            "if not os.fork(): burn(0.5); time.sleep(0.2); os._exit(0)\nos.close(w)\nos.read(r, 1)"
        ),
    ],
)
def test_cpu_time_includes_threads_and_children(source):
    workspace("limits: {time: 5}")
    outcome = check(f"{BURN}{source}\nprint(3)")
    assert outcome.verdict == "AC"
    assert 0.44 < outcome.case["cpu_s"] < 0.8


@needs_proc
def test_memory_of_children_adds_up_but_shared_pages_count_once():
    workspace("limits: {time: 5, memory: 128}")
    forks = "import os, time\n{}\nfor _ in range(3):\n    if not os.fork():\n        {}; time.sleep({}); os._exit(0)\n"
    waits = "for _ in range(3): os.wait()\nprint(3)"
    assert check(forks.format("", "x = b'x' * (60 << 20)", 60) + waits).verdict == "MLE"
    assert (
        check(forks.format("x = b'x' * (60 << 20)", "pass", 0.3) + waits).verdict
        == "AC"
    )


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
@pytest.mark.parametrize(
    ("source", "verdict"),
    [
        (
            'volatile char a[300 << 20];\nint main() { for (long i = 0; i < sizeof a; i += 999) a[i] = 1; puts("3"); }',
            "MLE",
        ),
        ('volatile char a[900 << 20];\nint main() { a[5] = 1; puts("3"); }', "AC"),
        (
            (
                "int f(int n) { volatile char a[1000]; a[0] = 0; return n ? f(n - 1) + a[0] : 3; }\n"
                'int main() { printf("%d", f(220000)); }'
            ),
            "AC",
        ),
        (
            "int f(int n) { volatile char a[1000]; a[0] = 0; return f(n + 1) + a[0]; }\nint main() { return f(0); }",
            "MLE",
        ),
    ],
)
def test_static_arrays_and_deep_recursion(source, verdict):
    workspace("limits: {time: 5}")
    assert check("#include <stdio.h>\n" + source, name="s.c").verdict == verdict


@needs("javac")
@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("System.out.println(f(1_000_000));", "AC"),
        ("int[] big = new int[50_000_000]; System.out.println(big[7] + 3);", "AC"),
        ("System.out.println(new long[900_000_000].length);", "MLE"),
    ],
)
def test_java_recursion_and_heap(body, verdict):
    workspace("limits: {time: 10}")
    source = (
        "class A { static int f(int n) { return n == 0 ? 3 : f(n - 1); } public static void main(String[] a) {"
        f" {body} }} }}"
    )
    assert check(source, name="deep.java").verdict == verdict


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
def test_an_address_sanitizer_build_passes():
    workspace()
    source = program(
        '#include <stdio.h>\n#include <stdlib.h>\nint main() { malloc(9); puts("3"); }',
        "s.c",
    )
    if subprocess.run(
        ["gcc", "-w", "-fsanitize=address", source, "-o", "a.out"], capture_output=True
    ).returncode:
        pytest.skip("needs libasan")
    assert judge("check", "p", "./a.out").verdict == "AC"


@pytest.mark.parametrize("disabled", ["", "proc"])
def test_more_jobs_than_cores_do_not_cause_timeouts(disabled):
    cases = "".join(
        f"      - {{name: c{n}, input: 1 2, answer: 3}}\n" for n in range(24)
    )
    workspace("limits: {time: 0.4}", f"groups:\n  - name: g\n    cases:\n{cases}")
    assert (
        check(
            BURN + "burn(0.2)\n" + ADDER, "--jobs", 24, env={"JUDGE_DISABLE": disabled}
        ).verdict
        == "AC"
    )


def test_wall_time_is_shown_where_it_differs():
    workspace()
    assert "Wall" in check("import time\ntime.sleep(0.5)\nprint(3)").out

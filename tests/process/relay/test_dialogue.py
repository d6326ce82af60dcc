"""Interactive verdicts follow the cause, not the order in which two programs end."""

import json
from pathlib import Path

import pytest

from tests.support import (
    DOUBLER,
    ONE_CASE,
    check,
    interactive,
    judge,
    long,
    needs,
    needs_proc,
    program,
    short_and_long,
    workspace,
)
from tests.support.solutions import assert_verdicts, check_all, if_installed

RIGHT = "input()\nprint(2, flush=True)\ninput()\n"
WRONG = "print(3, flush=True)\n"
SPIN = "while True: pass\n"


@pytest.mark.parametrize("disabled", ["", "syscall", "landlock,seccomp,proc"])
def test_verdict_by_cause(disabled):
    # Without /proc only the wall limit ends a run, and it counts the wait for a core.
    has_proc = "proc" not in disabled
    interactive(limits="time: 0.25" if has_proc else "time: 1")
    hang = SPIN if has_proc else "import time\ntime.sleep(3600)\n"
    closes_and_fails = "import os, time\nos.close(1)\ntime.sleep(0.2)\nos._exit(1)\n"
    rows = [
        (RIGHT, "AC"),
        (WRONG + SPIN, "WA", "not the double"),
        (WRONG + "input()\ninput()\n", "WA", "not the double"),
        (WRONG + "import os\nos.abort()\n", "WA", "not the double"),
        ("import sys\nsys.exit(1)\n", "RE", "status 1"),
        ("import os\nos.abort()\n", "RE", "SIGABRT"),
        (closes_and_fails, "RE", "status 1"),
        ("pass\n", "WA", "the output ended"),
        (RIGHT + hang, "TLE", "dialogue was already over"),
        (RIGHT + "raise SystemExit(3)\n", "RE", "status 3"),
        (RIGHT + "print('more')\n", "WA", "'more'"),
        (RIGHT + "print('  ')\nimport sys\nsys.stdin.read()\n", "AC"),
        ("import sys\nsys.stderr.write('x' * 5_000_000)\n" + RIGHT, "AC"),
    ]
    outcome, _ = assert_verdicts(rows, env={"JUDGE_DISABLE": disabled})
    assert outcome.status == 1


def test_without_proc_a_solution_that_spins_after_the_dialogue_is_too_slow():
    interactive(limits="time: 0.1")
    spins = "#!/bin/sh\nread n\necho 2\nread bye\nwhile :; do :; done"
    rows = [(spins, "TLE", "dialogue was already over")]
    assert_verdicts(rows, env={"JUDGE_DISABLE": "landlock,seccomp,proc"})


# Its output ends before it does, so the solution may be the first to exit.
REJECTING_INTERACTOR = """
#include <stdio.h>
int main(void) { puts("1"); fflush(stdout); getchar(); fclose(stdout); return 43; }
"""
INTERACTORS = {"jury.c": REJECTING_INTERACTOR, "jury.py": DOUBLER}


@needs("gcc")
@pytest.mark.parametrize(
    ("interactor", "runs"),
    [("jury.c", 250), ("jury.py", 25), long("jury.py", 1000)],
)
def test_the_verdict_is_the_same_every_time_on_busy_cores(interactor, runs):
    cases = "".join(f"      - {{name: c{n}, input: x}}\n" for n in range(runs))
    workspace(f"interactor: {interactor}", f"groups:\n  - name: g\n    cases:\n{cases}")
    program(INTERACTORS[interactor], interactor)
    writes = 'puts("3"); fflush(stdout);'
    bodies = {
        "crashes.c": (f"{writes} abort();", "WA"),
        "reads_on.c": (f"{writes} while (getchar() != EOF); abort();", "WA"),
        "closes.c": ("fclose(stdout); abort();", "RE"),
    }
    sources = {
        name: f"#include <stdio.h>\n#include <stdlib.h>\nint main() {{ {body} }}"
        for name, (body, _) in bodies.items()
    }
    results = check_all(sources, "--jobs", 8).by_solution
    for name, (_, verdict) in bodies.items():
        assert [case["verdict"] for case in results[name]["cases"]] == [verdict] * runs


@needs_proc
def test_a_crash_before_the_first_read_is_not_charged_to_a_silent_solution():
    # It is slow, so that the solution ends first.
    start = "import sys, time\ntime.sleep(0.05)\n"
    silent = program("#!/bin/sh\n", "silent.sh")
    for crash, verdict in (("[][0]", "JE"), ("input()", "WA")):
        interactor = program(start + crash, "j.py")
        options = ["--interactor", interactor, "--convention", "plain", "--runs", 1]
        assert judge("test", silent, *options, "--json", "r.json").status != 0
        (result,) = json.loads(Path("r.json").read_text())["results"]
        assert result["verdict"] == verdict


def test_a_crash_shows_the_end_of_stderr_and_the_dialogue():
    interactive()
    outcome = check("input()\nraise ValueError('my own words')\n")
    assert "my own words" in outcome.out
    assert outcome.case["transcript"] == [{"from": "interactor", "text": "1\n"}]


def test_leaving_while_the_interactor_writes_is_a_wrong_answer():
    interactive(
        "from harness.kit import Jury\n"
        "jury = Jury()\njury.send('x' * 9_000_000)\njury.output.token()\n"
    )
    assert check("pass").verdict == "WA"


UNFLUSHED_PYTHON = "import sys\nsys.stdin.readline()\nprint(2)\nsys.stdin.readline()\n"
UNFLUSHED_C = """
#include <stdio.h>
int main() { char w[9]; scanf("%s", w); puts("2"); scanf("%s", w); }
"""
UNFLUSHED_CPP = """
#include <iostream>
int main() {
    std::ios::sync_with_stdio(false); std::cin.tie(0);
    char c; std::cin >> c; std::cout << "2\\n"; std::cin >> c;
}
"""
UNFLUSHED_JAVA = """
import java.io.*;
public class S { public static void main(String[] a) throws Exception {
    var in = new BufferedReader(new InputStreamReader(System.in));
    var out = new PrintWriter(System.out);
    in.readLine(); out.println(2); in.readLine().length(); out.close();
} }
"""


@needs_proc
def test_a_missing_flush_is_named_without_waiting_for_any_limit():
    interactive(limits="time: 3600")
    _, results = assert_verdicts(
        [
            (UNFLUSHED_PYTHON, "ILE", "flush=True"),
            *if_installed("gcc", (UNFLUSHED_C, "ILE", "fflush", "s.c")),
            *if_installed("g++", (UNFLUSHED_CPP, "ILE", "std::flush", "s.cpp")),
            *if_installed(
                "javac", (UNFLUSHED_JAVA, "ILE", "System.out.flush()", "S.java")
            ),
        ]
    )
    for result in results:
        assert "held back" in result["message"]


@needs_proc
def test_reading_out_of_turn_is_not_blamed_on_a_flush():
    interactive(limits="time: 3600")
    in_python = "import sys\nsys.stdin.readline()\nsys.stdin.readline()\nprint(2)\n"
    in_c = """
        #include <stdio.h>
        int main() { int a, b = 7; scanf("%d %d", &a, &b); printf("%d\\n", b * 123457); }
    """
    words = "the solution waits for input, while the interactor waits"
    _, results = assert_verdicts(
        [(in_python, "ILE", words), *if_installed("gcc", (in_c, "ILE", words, "s.c"))]
    )
    for result in results:
        assert "flush" not in result["message"].lower()


@needs_proc
def test_a_deadlock_is_seen_after_half_a_line_and_through_pipelines_and_event_loops():
    interactive(limits="time: 3600")
    event_loop = "process.stdin.on('data', () => {});"
    assert_verdicts(
        [
            ("input()\nprint(2, end='', flush=True)\ninput()", "ILE", "no line end"),
            ("#!/bin/sh\ncat | head -n 2 > /dev/null\n", "ILE", "", "s.sh"),
            *if_installed("node", (event_loop, "ILE", "", "s.js")),
        ]
    )


def test_a_program_that_will_still_write_is_not_cut_short():
    interactive(limits="time: 3")
    with_thread = """
        import threading
        input()
        threading.Timer(0.6, lambda: print(2, flush=True)).start()
        input()
    """
    with_alarm = """
        import signal
        input()
        signal.signal(signal.SIGALRM, lambda *_: print(2, flush=True))
        signal.setitimer(signal.ITIMER_REAL, 0.6)
        input()
    """
    with_select = """
        import select
        input()
        select.select([0], [], [], 0.6)
        print(2, flush=True)
        input()
    """
    in_shell = "#!/bin/sh\nread a\n(sleep 0.6; echo 2) &\nread b\n"
    in_node = (
        "process.stdin.on('data', () => {}); setTimeout(() => console.log(2), 600);"
    )
    in_java = """
        import java.util.*;
        public class S { public static void main(String[] a) throws Exception {
            var task = new TimerTask() { public void run() { System.out.println(2); } };
            new Timer(true).schedule(task, 600);
            System.in.readAllBytes();
        } }
    """
    assert_verdicts(
        [
            ("import time\ntime.sleep(0.8)\n" + RIGHT, "AC"),
            (with_thread, "AC"),
            (with_alarm, "AC"),
            (with_select, "AC"),
            (in_shell, "AC", "", "s.sh"),
            *if_installed("node", (in_node, "AC", "", "s.js")),
            *if_installed("javac", (in_java, "AC", "", "S.java")),
        ]
    )


def test_waiting_for_something_else_with_input_unread_meets_the_wall_limit():
    interactive(limits="time: 0.2")
    outcome = check("import os, select\nselect.select([os.pipe()[0]], [], [])")
    assert outcome.verdict == "TLE"
    assert "wall time limit" in outcome.message


@pytest.mark.parametrize("disabled", ["syscall", "proc"])
def test_without_evidence_a_deadlock_meets_the_wall_limit(disabled):
    interactive(limits="time: 0.2")
    outcome = check(UNFLUSHED_PYTHON, env={"JUDGE_DISABLE": disabled})
    assert outcome.verdict == "TLE"
    assert "flush" in outcome.message
    assert "deadlock detection" in outcome.report["protections"]["lacking"]


# The solution's first line says how many times each query is echoed, and how slowly.
ECHO = """
import sys, time
copies, delay = map(float, input().split())
for line in sys.stdin:
    if delay:
        time.sleep(delay)
    print(line * int(copies), flush=True)
sys.exit(43)
"""


@short_and_long(output_limit=("output: 16", ""))
def test_a_flood_of_queries_is_never_the_jurys_fault(output_limit):
    interactive(ECHO, f"time: 2, jury_time: 5, {output_limit}")
    flood = "print({!r})\nwhile True: print('? 1\\n' * 1000)"
    sources = {
        "echo.py": flood.format("1 0"),
        "long.py": flood.format("1000 0"),
        "slow.py": flood.format("1 0.01"),
    }
    results = check_all(sources).by_solution
    for name in sources:
        assert results[name]["verdict"] in ("TLE", "OLE")
        (case,) = results[name]["cases"]
        assert case["transcript_omitted_bytes"] > 0
        assert sum(len(turn["text"]) for turn in case["transcript"]) < 200_000


def test_five_megabytes_go_each_way():
    interactive(
        "import sys\nprint('a' * 5_000_000, flush=True)\n"
        "sys.exit(42 if input() == 'b' * 5_000_000 else 43)",
        "time: 5",
    )
    source = "print('b' * 5_000_000, flush=True)\nassert input() == 'a' * 5_000_000"
    assert check(source).verdict == "AC"


def test_a_slow_interactor_is_not_charged_to_the_solution():
    interactive(
        "import sys, time\ntime.sleep(1.7)\n"
        "print(1, flush=True)\ninput()\nprint(0)\nsys.exit(42)",
        "time: 0.2",
    )
    outcome = check(RIGHT)
    assert (outcome.verdict, outcome.status) == ("AC", 0)


# Each way in which a jury program breaks, and words of the message.
BREAKAGES = {
    "raise KeyError": "status 1",
    "os.abort()": "SIGABRT",
    "pass": "status 0",
    "sys.exit(7)": "status 7",
    "time.sleep(3600)": "time limit",
    SPIN: "time limit",
}


def with_broken_jury(kind, way, tests=ONE_CASE):
    """Its jury program runs the statement that the expression `way` gives."""
    jury = f"""
        import os, sys, time
        way = {way}
        print('jury words', file=sys.stderr)
        exec(way)
    """
    limits = "limits: {time: 0.3, jury_time: 0.3}"
    workspace(f"{kind}: jury.py, {limits}", tests, jury_py=jury)


@pytest.mark.parametrize("kind", ["interactor", "checker"])
def test_a_jury_that_breaks_before_it_reads_is_a_judge_error(kind):
    cases = [{"name": f"c{n}", "input": way} for n, way in enumerate(BREAKAGES)]
    tests = json.dumps({"groups": [{"name": "g", "points": 100, "cases": cases}]})
    with_broken_jury(kind, "open(sys.argv[1]).read()", tests)
    outcome = check("#!/bin/sh\nread line", name="waits.sh")
    assert (outcome.status, outcome.verdict, outcome.result["score"]) == (3, "JE", None)
    assert "jury words" in outcome.out
    for words, case in zip(BREAKAGES.values(), outcome.result["cases"], strict=True):
        assert case["verdict"] == "JE"
        assert words in case["message"]
        assert "jury words" in case["jury_stderr"]


@pytest.mark.parametrize("kind", ["interactor", "checker"])
def test_a_broken_jury_is_a_judge_error(kind):
    with_broken_jury(kind, "input()")
    outcome, results = assert_verdicts(
        [
            (f"print({way!r}, flush=True)\ninput()", "JE", words)
            for way, words in BREAKAGES.items()
        ]
    )
    assert outcome.status == 3
    assert "jury words" in outcome.out
    for result in results:
        assert result["score"] is None
        assert "jury words" in result["cases"][0]["jury_stderr"]


@needs("gcc")
def test_a_terminal_makes_c_flush():
    interactive()
    assert check(UNFLUSHED_C, "--pty", name="s.c").verdict == "AC"


def test_a_terminal_passes_bytes_unchanged():
    data = "b'\\x03\\r\\x04' + b'x' * 9000 + b'\\n'"
    interactive(
        f"import sys\nsys.exit(42 if sys.stdin.buffer.read() == {data} else 43)"
    )
    source = f"import sys\nassert sys.stdout.isatty()\nsys.stdout.buffer.write({data})"
    assert check(source, "--pty").verdict == "AC"

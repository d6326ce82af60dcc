"""Interactive verdicts follow the cause, not the order in which two programs happen to end."""

import pytest

from tests.support import (
    check,
    interactive,
    judge,
    needs,
    needs_proc,
    program,
    workspace,
)

RIGHT = "input()\nprint(2, flush=True)\ninput()\n"
SPIN = "while True: pass\n"
NO_PROC = {"JUDGE_DISABLE": "landlock,seccomp,proc"}


@pytest.mark.parametrize(
    "env",
    [{}, {"JUDGE_DISABLE": "syscall"}, NO_PROC],
    ids=["full", "no-evidence", "no-proc"],
)
@pytest.mark.parametrize(
    ("source", "verdict", "words"),
    [
        (RIGHT, "AC", ""),
        ("print(3, flush=True)\n" + SPIN, "WA", "not the double"),
        ("print(3, flush=True)\ninput()\ninput()\n", "WA", "not the double"),
        ("import os\nprint(3, flush=True)\nos.abort()\n", "WA", "not the double"),
        ("import sys\nsys.exit(1)\n", "RE", "status 1"),
        ("import os\nos.abort()\n", "RE", "SIGABRT"),
        (
            "import os, time\nos.close(1)\ntime.sleep(0.2)\nos._exit(1)\n",
            "RE",
            "status 1",
        ),
        ("pass\n", "WA", "the output ended"),
        (RIGHT + SPIN, "TLE", "dialogue was already over"),
        (RIGHT + "raise SystemExit(3)\n", "RE", "status 3"),
        (RIGHT + "print('more')\n", "WA", "'more'"),
        (RIGHT + "print('  ')\nimport sys\nsys.stdin.read()\n", "AC", ""),
        ("import sys\nsys.stderr.write('x' * 5_000_000)\n" + RIGHT, "AC", ""),
    ],
)
def test_verdict_by_cause(source, verdict, words, env):
    interactive()
    outcome = check(source, env=env)
    assert (outcome.verdict, outcome.status) == (verdict, int(verdict != "AC"))
    assert words in outcome.message


@needs("gcc")
@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ('puts("3"); fflush(stdout); abort();', "WA"),
        ('puts("3"); fflush(stdout); while (getchar() != EOF); abort();', "WA"),
        ("fclose(stdout); abort();", "RE"),
    ],
)
def test_the_verdict_is_the_same_every_time_on_busy_cores(body, verdict):
    runs = 1000 if "getchar" in body else 200
    cases = "".join(f"      - {{name: c{n}, input: x}}\n" for n in range(runs))
    interactive(tests=f"groups:\n  - name: g\n    cases:\n{cases}")
    source = f"#include <stdio.h>\n#include <stdlib.h>\nint main() {{ {body} }}"
    outcome = check(source, "--jobs", 8, name="s.c")
    assert [case["verdict"] for case in outcome.result["cases"]] == [verdict] * runs


def test_a_crash_shows_the_end_of_stderr_and_the_dialogue():
    interactive()
    outcome = check("input()\nraise ValueError('my own words')\n")
    assert "my own words" in outcome.out
    assert outcome.case["transcript"] == [{"from": "interactor", "text": "1\n"}]


def test_leaving_while_the_interactor_writes_is_a_wrong_answer():
    interactive(
        "from harness.kit import Jury\njury = Jury()\njury.send('x' * 9_000_000)\njury.output.token()\n"
    )
    assert check("pass").verdict == "WA"


UNFLUSHED = {
    "s.py": (
        "python3",
        "import sys\nsys.stdin.readline()\nprint(2)\nsys.stdin.readline()\n",
        "flush=True",
    ),
    "s.c": (
        "gcc",
        '#include <stdio.h>\nint main() { char w[9]; scanf("%s", w); puts("2"); scanf("%s", w); }',
        "fflush",
    ),
    "s.cpp": (
        "g++",
        "#include <iostream>\nint main() { std::ios::sync_with_stdio(false); std::cin.tie(0); std::string w;"
        ' std::cin >> w; std::cout << "2\\n"; std::cin >> w; }',
        "std::flush",
    ),
    "S.java": (
        "javac",
        "import java.io.*; public class S { public static void main(String[] a) throws Exception {"
        " var in = new BufferedReader(new InputStreamReader(System.in)); var out = new PrintWriter(System.out);"
        " in.readLine(); out.println(2); in.readLine().length(); out.close(); } }",
        "System.out.flush()",
    ),
}


@needs_proc
@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=needs(row[0])) for name, row in UNFLUSHED.items()]
)
def test_a_missing_flush_is_named_without_waiting_for_any_limit(name):
    interactive(limits="time: 3600")
    _, source, advice = UNFLUSHED[name]
    outcome = check(source, name=name)
    assert outcome.verdict == "ILE"
    assert "held back" in outcome.message
    assert advice in outcome.message


@needs_proc
@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("s.py", "import sys\nsys.stdin.readline()\nsys.stdin.readline()\nprint(2)\n"),
        pytest.param(
            "s.c",
            '#include <stdio.h>\nint main() { int a, b = 7; scanf("%d %d", &a, &b); printf("%d\\n", b * 123457); }',
            marks=needs("gcc"),
        ),
    ],
)
def test_reading_out_of_turn_is_not_blamed_on_a_flush(name, source):
    interactive(limits="time: 3600")
    outcome = check(source, name=name)
    assert outcome.verdict == "ILE"
    assert "the solution waits for input, while the interactor waits" in outcome.message
    assert "flush" not in outcome.message.lower()


@needs_proc
def test_a_missing_line_end_is_named():
    interactive(limits="time: 3600")
    assert (
        "no line end" in check("input()\nprint(2, end='', flush=True)\ninput()").message
    )


@needs_proc
@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("s.sh", "#!/bin/sh\ncat | head -n 2 > /dev/null\n"),
        pytest.param(
            "s.js", "process.stdin.on('data', () => {});", marks=needs("node")
        ),
    ],
)
def test_a_deadlock_is_seen_through_pipelines_and_event_loops(name, source):
    interactive(limits="time: 3600")
    assert check(source, name=name).verdict == "ILE"


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("s.py", "import time\ntime.sleep(0.8)\n" + RIGHT),
        (
            "s.py",
            "import threading\ninput()\nthreading.Timer(0.6, lambda: print(2, flush=True)).start()\ninput()\n",
        ),
        (
            "s.py",
            "import signal\ninput()\nsignal.signal(signal.SIGALRM, lambda *_: print(2, flush=True))\n"
            "signal.setitimer(signal.ITIMER_REAL, 0.6)\ninput()\n",
        ),
        (
            "s.py",
            "import select\ninput()\nselect.select([0], [], [], 0.6)\nprint(2, flush=True)\ninput()\n",
        ),
        ("s.sh", "#!/bin/sh\nread a\n(sleep 0.6; echo 2) &\nread b\n"),
        pytest.param(
            "s.js",
            "process.stdin.on('data', () => {}); setTimeout(() => console.log(2), 600);",
            marks=needs("node"),
        ),
        pytest.param(
            "S.java",
            "import java.util.*; public class S { public static void main(String[] a) throws Exception {"
            " new Timer(true).schedule(new TimerTask() { public void run() { System.out.println(2); } }, 600);"
            " System.in.readAllBytes(); } }",
            marks=needs("javac"),
        ),
    ],
)
def test_a_program_that_will_still_write_is_not_cut_short(name, source):
    interactive(limits="time: 3")
    assert check(source, name=name).verdict == "AC"


@pytest.mark.parametrize("disabled", ["syscall", "proc"])
def test_without_evidence_a_deadlock_meets_the_wall_limit(disabled):
    interactive(limits="time: 0.3")
    outcome = check(UNFLUSHED["s.py"][1], env={"JUDGE_DISABLE": disabled})
    assert outcome.verdict == "TLE"
    assert "flush" in outcome.message
    assert "deadlock detection" in outcome.report["protections"]["lacking"]


ECHO = "import sys\nfor line in sys.stdin:\n    print(line * {}, flush=True)\nsys.exit(43)\n"


@pytest.mark.parametrize(
    "interactor",
    [
        ECHO.format(1),
        ECHO.format(1000),
        "import time\n" + ECHO.format("(time.sleep(0.01) or 1)"),
    ],
)
def test_a_flood_of_queries_is_never_the_jurys_fault(interactor):
    interactive(interactor, "time: 2, jury_time: 5")
    outcome = check("while True: print('? 1\\n' * 1000)")
    assert outcome.verdict in ("TLE", "OLE")
    assert outcome.case["transcript_omitted_bytes"] > 0
    assert sum(len(turn["text"]) for turn in outcome.case["transcript"]) < 200_000


def test_five_megabytes_go_each_way():
    interactive(
        "import sys\nprint('a' * 5_000_000, flush=True)\nsys.exit(42 if input() == 'b' * 5_000_000 else 43)",
        "time: 5",
    )
    assert (
        check(
            "print('b' * 5_000_000, flush=True)\nassert input() == 'a' * 5_000_000"
        ).verdict
        == "AC"
    )


def test_a_slow_interactor_is_not_charged_to_the_solution():
    interactive(
        "import sys, time\ntime.sleep(2)\nprint(1, flush=True)\ninput()\nprint(0)\nsys.exit(42)",
        "time: 0.3",
    )
    assert check(RIGHT).verdict == "AC"


@pytest.mark.parametrize(
    ("jury", "words"),
    [
        ("raise KeyError('jury words')", "status 1"),
        ("import os\nprint('jury words', file=sys.stderr)\nos.abort()", "SIGABRT"),
        ("print('jury words', file=sys.stderr)", "status 0"),
        ("print('jury words', file=sys.stderr)\nsys.exit(7)", "status 7"),
        (
            "import time\nprint('jury words', file=sys.stderr)\ntime.sleep(3600)",
            "time limit",
        ),
        ("print('jury words', file=sys.stderr)\n" + SPIN, "time limit"),
    ],
)
@pytest.mark.parametrize("role", ["interactor", "checker"])
def test_a_broken_jury_is_a_judge_error(role, jury, words):
    workspace(
        f"{role}: jury.py, limits: {{time: 0.3, jury_time: 2}}",
        jury_py="import sys\n" + jury,
    )
    outcome = check("input()")
    assert (outcome.verdict, outcome.status, outcome.result["score"]) == ("JE", 3, None)
    assert words in outcome.message
    assert "jury words" in outcome.out


@needs("gcc")
def test_a_terminal_makes_c_flush_and_passes_bytes_unchanged():
    interactive()
    assert check(UNFLUSHED["s.c"][1], "--pty", name="s.c").verdict == "AC"
    expected = "b'\\x03\\r\\x04' + b'x' * 9000 + b'\\n'"
    interactive(
        f"import sys\nsys.exit(42 if sys.stdin.buffer.read() == {expected} else 43)"
    )
    source = program(
        f"import sys\nassert sys.stdout.isatty()\nsys.stdout.buffer.write({expected})"
    )
    assert judge("check", "p", source, "--pty").verdict == "AC"

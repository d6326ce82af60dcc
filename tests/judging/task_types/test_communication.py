"""Communication tasks: a manager and one or several processes of a solution."""

import json
import re
import textwrap
import uuid
from pathlib import Path

import pytest

from tests.support import (
    check,
    judge,
    needs,
    needs_landlock,
    needs_proc,
    program,
    short_and_long,
    workspace,
)
from tests.support.adders import COMPILED_ADDERS
from tests.support.solutions import (
    SmallProblem,
    assert_verdicts,
    if_installed,
    run_problems,
)

CASES = """
groups:
  - name: main
    points: 100
    cases:
      - {name: only, why: the one case, input: 21}
"""

# Sends its number to each process in turn, and expects it back doubled.
MANAGER = """
import sys
def rule(score, words):
    print(score)
    print(words, file=sys.stderr)
    sys.exit()
number = int(input())
fifos = sys.argv[1:]
for up, down in zip(fifos[::2], fifos[1::2]):
    down, up = open(down, "w"), open(up)
    print(number, file=down, flush=True)
    if (reply := up.readline().strip()) != str(2 * number):
        rule(0, f"got '{reply}'")
rule(1, "translate:success")
"""

OPENS = "import os, sys\nsource, sink = open(sys.argv[1]), open(sys.argv[2], 'w')\n"
DOUBLES = OPENS + "print(2 * int(source.readline()), file=sink, flush=True)\n"
WAITS_FOR_SOMETHING_ELSE = "import select\nselect.select([os.pipe()[0]], [], [])\n"


def managed(manager=MANAGER, more="", limits="time: 1"):
    return workspace(
        f"manager: {{program: manager.py, {more}}}, limits: {{{limits}}}",
        CASES,
        manager_py=manager,
    )


def results_under(managers, solution, limits="time: 1"):
    """Judges the solution under each of these managers."""
    settings = f"manager: @/manager.py, limits: {{{limits}}}"
    problems = [
        SmallProblem(settings, {"manager.py": manager}, [solution], CASES)
        for manager in managers
    ]
    return [result for (result,) in run_problems(problems)]


def numbered(first, others=DOUBLES):
    """A solution whose process 0 does one thing, and whose others do another."""
    bodies = (
        textwrap.indent(textwrap.dedent(body), "    ") for body in (first, others)
    )
    return "import sys\nif sys.argv[-1] == '0':\n{}\nelse:\n{}\n".format(*bodies)


def test_one_process_may_open_its_fifos_in_either_order_but_must_use_them():
    managed()
    swapped = """
        import sys
        sink, source = open(sys.argv[2], 'w'), open(sys.argv[1])
        print(2 * int(source.readline()), file=sink)
    """
    silence = "got ''; the solution ended without writing anything to the manager"
    _, results = assert_verdicts(
        [(DOUBLES, "AC"), (swapped, "AC"), ("print(42)", "WA", silence)]
    )
    assert results[0]["score"] == 100
    assert results[2]["cases"][0]["message"] == silence


@pytest.mark.parametrize(
    "manager_waits_first", [False, pytest.param(True, marks=needs_proc)]
)
def test_an_older_task_has_each_pair_the_other_way_round(manager_waits_first):
    greeting = "up.readline(); " if manager_waits_first else ""
    managed(
        MANAGER.replace("for up, down in", "for down, up in").replace(
            "print(number,", greeting + "print(number,"
        )
    )
    solution = "import sys\nsink, source = open(sys.argv[1], 'w'), open(sys.argv[2])\n"
    if manager_waits_first:
        solution += "print('hello', file=sink, flush=True)\n"
    assert (
        check(solution + "print(2 * int(source.readline()), file=sink)").verdict == "AC"
    )


def test_processes_may_use_their_standard_streams_and_know_their_numbers():
    managed(more="processes: 2, streams: standard")
    outcome = check("import sys\nprint(2 * int(input()) + int(sys.argv[1]))")
    assert (outcome.verdict, outcome.case["message"]) == ("WA", "got '43'")


def test_the_manager_gives_a_share_of_the_points_and_need_not_open_its_fifos():
    quarter = MANAGER.replace('rule(1, "translate:success")', 'rule(0.25, "a quarter")')
    waits_for_the_end = (
        OPENS + "for line in source: print(2 * int(line), file=sink, flush=True)"
    )
    results = results_under([quarter, "print(1)"], waits_for_the_end)
    assert [(result["verdict"], result["score"]) for result in results] == [
        ("AC", 25),
        ("AC", 100),
    ]


def test_a_verdict_goes_by_its_cause():
    managed(more="processes: 2", limits="time: 0.15, memory: 32")
    together = "processes together exceeded the CPU time limit of 0.15 s; process 0"
    asleep = "in process 0: exceeded the wall time limit"
    rows = [
        (DOUBLES, "AC", ""),
        (OPENS + "print(7, file=sink)", "WA", "got '7'"),
        (OPENS + "source.readline(); os.abort()", "RE", "in process 0"),
        ("sys.exit(3)", "RE", "status 3"),
        ("pass", "WA", "got ''"),
        ("while True: pass", "TLE", together),
        ("hoard = b'x' * 50_000_000\nwhile True: pass", "MLE", "in process 0"),
        ("import time; time.sleep(100)", "TLE", asleep),
        (DOUBLES + WAITS_FOR_SOMETHING_ELSE, "TLE", asleep),
    ]
    assert_verdicts([(numbered(first), *expected) for first, *expected in rows])


@needs_proc
def test_a_process_that_closes_its_fifo_gives_the_manager_end_of_input():
    managed(limits="time: 30")
    outcome = check(OPENS + "sink.close()\nsource.read()")
    assert outcome.verdict == "WA"
    assert outcome.message.partition(";")[0] == "got ''"  # a remark may follow


def test_the_time_limit_is_for_all_processes_together():
    managed(more="processes: 3", limits="time: 0.2")
    busy = "import time\nwhile time.process_time() < 0.09: pass\n"
    assert_verdicts([(DOUBLES, "AC"), (busy + DOUBLES, "TLE", "together")])


@needs_proc
def test_a_missing_flush_is_a_named_deadlock():
    managed(more="processes: 2", limits="time: 30")
    outcome = check(
        numbered(
            DOUBLES,
            OPENS + "print(2 * int(source.readline()), file=sink)\nsource.readline()",
        )
    )
    assert outcome.verdict == "ILE"
    assert "in process 1" in outcome.case["message"]
    assert "Its output '42\\n' was held back in a buffer" in outcome.case["message"]


@needs_proc
def test_what_the_search_for_a_deadlock_sets_off_is_in_no_transcript():
    managed(MANAGER.replace("rule(0,", "print("), "processes: 2", "time: 30")
    unflushed = OPENS + "print(source.readline(), file=sink)\nsource.readline()"
    outcome = check(
        numbered(
            unflushed, OPENS + "source.readline()\nprint('woken', file=sys.stderr)"
        )
    )
    assert outcome.verdict == "ILE"
    assert "The dialogue of process 1 (> solution, < manager): (empty)" in outcome.prose


@needs_proc
def test_a_manager_that_does_not_flush_is_a_judge_error():
    managed(MANAGER.replace(", flush=True", ""), limits="time: 30")
    outcome = check(DOUBLES)
    assert (outcome.verdict, outcome.status) == ("JE", 3)
    assert "the manager" in outcome.case["message"]


def test_a_manager_that_breaks_without_opening_its_fifos_hangs_nothing():
    messages = {
        "raise KeyError": "exited with status 1",
        "print('fine')": "manager",
        "import time; time.sleep(100)": "manager",
        "while True: pass": "manager",
    }
    results = results_under(messages, DOUBLES, "time: 5, jury_time: 0.15")
    for words, result in zip(messages.values(), results, strict=True):
        assert (result["verdict"], words in result["message"]) == ("JE", True), result


def test_each_process_has_a_transcript_of_its_own():
    managed(more="processes: 2")
    wrong = (
        OPENS
        + "source.readline(); print('thinking', file=sys.stderr); print(5, file=sink)"
    )
    outcome = check(numbered(DOUBLES, wrong), "--transcripts", "saved")
    assert outcome.case["transcript"] == [
        {"from": "interactor", "text": "21\n", "process": 0},
        {"from": "solution", "text": "42\n", "process": 0},
        {"from": "interactor", "text": "21\n", "process": 1},
        {"from": "solution", "text": "5\n", "process": 1},
    ]
    assert (
        "The dialogue of process 0 (> solution, < manager): < 21 > 42" in outcome.prose
    )
    assert (
        "The dialogue of process 1 (> solution, < manager, # the solution's stderr): < 21"
        in outcome.prose
    )
    saved = Path("saved/p/solution.py/only.interaction")
    assert saved.read_text() == "--- process 0\n<21\n>42\n--- process 1\n<21\n>5\n"
    assert "--- process 1" in judge("replay", saved).out


def test_of_many_processes_the_terminal_shows_the_one_that_failed():
    managed(more="processes: 6")
    outcome = check("import sys\nassert sys.argv[3] != '4'\n" + DOUBLES)
    assert outcome.verdict == "RE"
    assert "The dialogue of process 4" in outcome.out
    assert outcome.out.count("The dialogue of process") == 3
    assert "AssertionError" in outcome.out


# Tells its number to process 0 only, and asks process 1 for it once process 0 has answered.
SECRET = """
import sys
a_up, a_down, b_up, b_down = sys.argv[1:]
number = input()
down = open(a_down, "w")
print(number, file=down, flush=True)
open(a_up).readline()
print("go", file=open(b_down, "w"), flush=True)
print(int(open(b_up).readline().strip() == number))
"""
SHARING = {
    "a temporary file": (
        "open('/tmp/' + NAME, 'w').write(secret)",
        "open('/tmp/' + NAME).read()",
    ),
    "shared memory": (
        "open('/dev/shm/' + NAME, 'w').write(secret)",
        "open('/dev/shm/' + NAME).read()",
    ),
    "the working folder": ("open(NAME, 'w').write(secret)", "open(NAME).read()"),
    "its own source's time": (
        "os.utime(__file__, (0, int(secret)))",
        "int(os.stat(__file__).st_mtime)",
    ),
    "its name": (
        "ctypes.CDLL(None).prctl(15, (NAME[:8] + secret).encode())",
        "[t[8:] for t in map(read, glob.glob('/proc/[0-9]*/comm')) if t.startswith(NAME[:8])][0]",
    ),
    "an abstract socket": (
        "kept = socket.socket(socket.AF_UNIX); kept.bind('\\0' + NAME + secret)",
        "read('/proc/net/unix').split(NAME)[1][:2]",
    ),
}


def sharing_solution(way, name):
    leave, find = SHARING[way]
    modules = set(re.findall(r"\b(ctypes|glob|os|socket)\.", f"{leave} {find}"))
    return f"""
        import {", ".join(["contextlib", "sys", *sorted(modules)])}
        NAME, source, sink = {name!r}, open(sys.argv[1]), open(sys.argv[2], 'w')
        def read(path):
            with contextlib.suppress(OSError):
                return open(path).read().strip()
            return ''
        secret, found = source.readline().strip(), 'nothing'
        with contextlib.suppress(OSError, IndexError):
            if sys.argv[3] == '0':
                {leave}
            else:
                found = {find}
        print(found, file=sink, flush=True)
        source.read()
    """


@needs_landlock
def test_processes_share_nothing_but_through_the_manager():
    managed(SECRET, "processes: 2")
    name = uuid.uuid4().hex
    assert_verdicts([(sharing_solution(way, name), "WA") for way in SHARING])
    # Unconfined, the other ways would leave files behind.
    ways = ("its name", "an abstract socket")
    rows = [(sharing_solution(way, name), "AC") for way in ways]
    assert_verdicts(rows, "--no-sandbox")


GO_ADDER = 'package main\nimport "fmt"\nfunc main() { var a, b int; fmt.Scan(&a, &b); fmt.Println(a + b) }'
NODE_ADDER = """
process.stdin.once('data', line => { const [a, b] = `${line}`.split(' '); console.log(+a + +b); process.exit(); });
"""


@needs("gcc")
def test_each_runtime_starts_under_the_isolation_of_several_processes():
    manager = MANAGER.replace("print(number,", "print(number, number,")
    managed(manager, "processes: 2, streams: standard", "time: 10, memory: 512")
    sources = COMPILED_ADDERS | {"a.go": ("go", GO_ADDER), "a.js": ("node", NODE_ADDER)}
    rows = []
    for name, (tool, source) in sources.items():
        rows += if_installed(tool, (source, "AC", "", name))
    assert_verdicts(rows)


@short_and_long(options=(["--repeat", 2], []))
def test_verify_feeds_junk_to_the_manager(options):
    managed(MANAGER.replace("open(up)", "open(up, errors='replace')"))
    program(DOUBLES, "contestant/p/accepted/right.py")
    outcome = judge("verify", "p", *options, verify_repeats=True)
    assert outcome.status == 0, outcome.out
    assert "the manager rejects" in outcome.out
    managed("print(1)")
    assert "it accepts junk output" in judge("verify", "p").out


@short_and_long(shrink_seconds=(0.1, 1))
def test_stress_and_the_html_report_take_a_manager(shrink_seconds):
    managed()
    digit = "import random, sys\nprint(random.Random(sys.argv[-1]).randint(1, 9))"
    program(digit, "testdata/p/generators/digit.py")
    program("stress: [digit]\n" + CASES, "testdata/p/tests.yaml")
    wrong = program(OPENS + "print(min(6, 2 * int(source.readline())), file=sink)")
    outcome = judge("stress", "p", wrong, "--shrink-seconds", shrink_seconds)
    assert "got '6'" in outcome.out
    judge("check", "p", wrong, "--html", "report.html")
    assert json.dumps("--- process 0") in Path("report.html").read_text()

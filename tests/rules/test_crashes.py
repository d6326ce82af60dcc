"""The cause of a failure, as read from stderr."""

import pytest

from harness.model.facts import RunResult, StopReason
from harness.model.programs import Program, SnapshotOrigin
from harness.model.results import Ruling
from harness.model.verdict import Verdict
from harness.rules.crashes import diagnose

PROGRAM = Program(
    ("s",), key="", files=(("S.java", ""),), origin=SnapshotOrigin("/store", "/my work")
)
TRACEBACK = 'Traceback (most recent call last):\n  File "/my work/s.py", line 3, in f\n    x\nEOFError: no more\n'
OVERFLOW = "/my work/s.cpp:5:9: runtime error: signed integer overflow\n"


def diagnosed(verdict, stderr, status=1, stop=None, program=PROGRAM):
    run = RunResult(
        status=status, stop=stop, cpu_s=0, wall_s=0, memory_mb=0, stderr=stderr.encode()
    )
    ruling, warning = diagnose(Ruling(verdict, "as before"), run, program)
    assert ruling.verdict is verdict
    return ruling.message, warning


@pytest.mark.parametrize(
    ("stderr", "cause"),
    [
        (TRACEBACK, "EOFError at s.py:3: no more"),
        (
            TRACEBACK
            + "\nDuring handling:\n\n"
            + TRACEBACK.replace("3", "9").replace("EOFError: no more", "a.Own"),
            "Own at s.py:9",
        ),
        (
            'Exception in thread "main" java.lang.ExceptionInInitializerError\nCaused by: java.io.IOException: x\n'
            "\tat java.base/java.util.Scanner.next(Scanner.java:9)\n\tat S.<clinit>(S.java:4)\n",
            "IOException at S.java:4: x",
        ),
        (
            "program: /my work/s.c:8: main: Assertion `n > 0' failed.\n",
            "failed assertion at s.c:8: n > 0",
        ),
        ("terminate called after throwing an instance of 'int'\n", "uncaught int"),
        (
            "TypeError: no\n    at f (node:fs:1:2)\n    at Object.<anonymous> (/my work/s.js:7:3)\n",
            "TypeError at s.js:7: no",
        ),
        (
            "==1==ERROR: AddressSanitizer: attempting double-free on 0x1\n    #0 0x1 in free ../../src/asan.cpp:5\n"
            "    #1 0x2 in f(int, int) /my work/dsu.h:6:2\n\nSUMMARY: AddressSanitizer: double-free x\n",
            "double-free at dsu.h:6",
        ),
    ],
)
def test_a_crash_is_led_by_its_cause(stderr, cause):
    assert diagnosed(Verdict.RE, stderr) == (f"{cause}; as before", "")


@pytest.mark.parametrize(
    "stderr", ["", "Error: my own words\n", "panic: at the disco\n", "a:1: " * 50_000]
)
def test_other_words_change_nothing(stderr):
    assert diagnosed(Verdict.RE, stderr) == ("as before", "")


def test_a_crash_that_did_not_decide_the_verdict_does_not_lead():
    assert diagnosed(Verdict.WA, TRACEBACK) == (
        "as before",
        "EOFError at s.py:3: no more",
    )
    assert diagnosed(Verdict.WA, TRACEBACK, status=0) == ("as before", "")


def test_undefined_behaviour_leads_a_failure_and_is_a_warning_on_a_pass():
    said = "undefined behaviour at s.cpp:5: signed integer overflow"
    assert diagnosed(Verdict.WA, OVERFLOW, status=0) == (f"{said}; as before", "")
    assert diagnosed(Verdict.AC, OVERFLOW * 3, status=0) == (
        "as before",
        f"{said} (and 2 more)",
    )
    assert diagnosed(Verdict.JE, OVERFLOW, status=0) == ("as before", said)


def test_a_line_of_inlined_library_code_is_not_the_users():
    trace = 'Exception in thread "main" java.lang.Error\n\tat SKt.f(s.kt:12)\n\tat SKt.main(s.kt:3)\n'
    program = PROGRAM._replace(files=(("s.kt", ""),), line_counts=(("s.kt", 9),))
    assert (
        diagnosed(Verdict.RE, trace, program=program)[0] == "Error at s.kt:3; as before"
    )


def test_a_slow_debugging_build_is_not_taken_at_its_word():
    assert (
        "--debug"
        in diagnosed(
            Verdict.TLE, "", stop=StopReason.CPU, program=PROGRAM._replace(debug=True)
        )[0]
    )
    assert diagnosed(Verdict.TLE, "", stop=StopReason.CPU) == ("as before", "")

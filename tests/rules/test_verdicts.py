"""The verdict that follows from the facts of a run or a dialogue."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.rules.builders import (
    STOPS,
    deadlock,
    dialogue,
    ending,
    failure,
    jury_failure,
    run,
    seeded,
    with_lost_thread,
    with_sandbox_hint,
)

ACCEPTS, REJECTS, FAILS = (
    ("AC", "well done"),
    ("WA", "too low"),
    ("JE", "the interactor broke"),
)
CPU = "exceeded the CPU time limit of 1.5 s"
MEMORY = "exceeded the memory limit of 128 MB"
OUTPUT = "exceeded the output limit of 8 MB"
WALL = "exceeded the wall time limit of 4 s with 0.25 s of CPU time: it was mostly asleep or waiting"
FLOOD = (
    "kept writing and never read the replies, which over plain pipes blocks for ever"
)
CRASH = "exited with status 3"


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (0, "exited with status 0"),
        (3, CRASH),
        (-11, "died of SIGSEGV"),
        (-200, "died of signal 200"),
    ],
)
def test_how_a_program_ended(status, words):
    assert ending(run(status=status)) == words


@pytest.mark.parametrize("status", [0, 3, -9])
@pytest.mark.parametrize(
    ("stop", "expected"),
    [
        ("CPU", ("TLE", CPU)),
        ("WALL", ("TLE", WALL)),
        ("FLOOD", ("TLE", FLOOD)),
        ("MEMORY", ("MLE", MEMORY)),
        ("OUTPUT", ("OLE", OUTPUT)),
        (
            "SCRATCH",
            ("OLE", "exceeded the scratch folder's limit of 256 MB or 10000 files"),
        ),
        ("PROCESSES", ("RE", "exceeded the limit of 64 processes or 1024 threads")),
        ("DISMISSED", None),
        ("DEADLOCK", None),
    ],
)
def test_why_it_was_stopped_counts_before_the_exit_status(stop, status, expected):
    assert failure(run(stop=stop, status=status)) == expected


@pytest.mark.parametrize(
    ("status", "stderr", "sign", "expected"),
    [
        (0, b"", "", None),
        (0, b"MemoryError", "MemoryError", None),
        (3, b"MemoryError", "", ("RE", CRASH)),
        (3, b"KeyError", "MemoryError", ("RE", CRASH)),
        (-6, b"", "", ("RE", "died of SIGABRT")),
        (
            3,
            b"\xff\nMemoryError\n",
            "MemoryError",
            ("MLE", "an allocation failed under the memory limit of 128 MB"),
        ),
    ],
)
def test_a_solution_that_ended_by_itself(status, stderr, sign, expected):
    assert failure(run(status=status, stderr=stderr), out_of_memory=sign) == expected


@pytest.mark.parametrize(
    ("stop", "message"),
    [
        (None, "the checker exited with status 3"),
        ("CPU", "the checker exceeded its time limit of 1.5 s"),
        ("WALL", "the checker hung: it exceeded its time limit of 1.5 s"),
        ("MEMORY", "the checker exceeded its memory limit of 128 MB"),
        ("OUTPUT", "the checker exceeded its output limit of 8 MB"),
        ("PROCESSES", "the checker was stopped"),
    ],
)
def test_a_failed_jury_program_is_a_judge_error(stop, message):
    assert jury_failure("checker", run(status=3, stop=stop, stderr=b"oops")) == (
        "JE",
        message,
        "oops",
    )


@pytest.mark.parametrize(
    ("solution", "jury", "facts", "expected"),
    [
        (run(), ACCEPTS, {}, ACCEPTS),
        (run(stop="DISMISSED", status=-9), REJECTS, {}, REJECTS),
        (run(status=3), REJECTS, {}, REJECTS),
        (run(stop="CPU"), REJECTS, {}, REJECTS),
        (run(stop="CPU"), REJECTS, {"end_of_input": True}, ("TLE", CPU)),
        (run(stop="MEMORY"), None, {}, ("MLE", MEMORY)),
        (run(stop="OUTPUT"), ACCEPTS, {}, ("OLE", OUTPUT)),
        (run(stop="FLOOD"), None, {"backlog": True}, ("TLE", FLOOD)),
        (
            run(stop="CPU"),
            None,
            {"backlog": True},
            (
                "TLE",
                f"{CPU}; it wrote far ahead of the interactor, without waiting for replies",
            ),
        ),
        (
            run(stop="WALL"),
            None,
            {},
            (
                "TLE",
                f"{WALL}; if it was waiting for a reply, check that both it and the interactor flush their output",
            ),
        ),
        (
            run(stop="WALL"),
            ACCEPTS,
            {},
            ("TLE", f"{WALL}; the dialogue was already over"),
        ),
        (run(status=3), ACCEPTS, {}, ("RE", f"{CRASH}; the dialogue was already over")),
        (run(status=3), REJECTS, {"end_of_input": True}, ("RE", CRASH)),
        (run(), REJECTS, {"end_of_input": True}, REJECTS),
        (run(), ACCEPTS, {"backlog": True}, ACCEPTS),
        (
            run(),
            None,
            {},
            ("JE", "the interactor was stopped before it gave a verdict"),
        ),
    ],
)
def test_the_first_fact_that_holds_decides_a_dialogue(solution, jury, facts, expected):
    assert dialogue(solution, jury, **facts) == expected


@pytest.mark.parametrize(
    ("facts", "verdict", "phrases", "absent"),
    [
        (
            {"solution": b"guess 50", "flush": "fflush(stdout)"},
            "ILE",
            ["'guess 50'", "fflush(stdout)"],
            "Either",
        ),
        (
            {"solution": b"guess 50", "interactor": None},
            "ILE",
            ["'guess 50'", "Flush after each message."],
            "Either",
        ),
        (
            {"interactor": b"3"},
            "JE",
            ["the interactor did not flush its output '3'"],
            "solution",
        ),
        (
            {"interactor": b"3", "solution": b"guess 50"},
            "JE",
            ["the interactor did not flush"],
            "guess",
        ),
        (
            {"last": (True, b"50 ")},
            "ILE",
            ["The solution's last message has no line end"],
            "Either",
        ),
        (
            {"last": (False, b"3")},
            "ILE",
            ["interactor's last message has no line end", "or the solution"],
            "buffer",
        ),
        (
            {"last": (True, b"50\n")},
            "ILE",
            ["the solution reads when", "interactor has not sent what"],
            "buffer",
        ),
        (
            {},
            "ILE",
            ["the solution reads when", "interactor has not sent what"],
            "Flush",
        ),
        (
            {"solution": None},
            "ILE",
            ["or its output was held back", "has not sent what", "Flush"],
            "line end",
        ),
        (
            {"interactor": None},
            "ILE",
            ["should write; or", "or has held back in a buffer"],
            "Flush",
        ),
        (
            {"interactor": b"3", "certain": False},
            "ILE",
            ["should write; or", "or has held back"],
            "Flush",
        ),
    ],
)
def test_a_deadlock_is_the_jurys_fault_on_proof_and_else_names_what_was_found(
    facts, verdict, phrases, absent
):
    got, message = deadlock(**facts)
    assert (got, [phrase for phrase in phrases if phrase not in message]) == (
        verdict,
        [],
    )
    assert absent not in message


LOST = b'Exception in thread "Thread-0" java.lang.OutOfMemoryError: Java heap space'


@pytest.mark.parametrize(
    ("verdict", "ran", "expected"),
    [
        ("WA", run(stderr=LOST), "MLE"),
        ("RE", run(stderr=LOST, status=1), "MLE"),
        ("ILE", run(stderr=LOST, stop="DEADLOCK"), "MLE"),
        ("TLE", run(stderr=LOST, stop="WALL"), "MLE"),
        ("TLE", run(stderr=LOST, stop="CPU"), "TLE"),
        ("AC", run(stderr=LOST), "AC"),
        ("JE", run(stderr=LOST, stop="WALL"), "JE"),
        ("WA", run(stderr=b"OutOfMemoryError was caught"), "WA"),
        ("WA", run(stderr=b"Exception in thread 1: KeyError"), "WA"),
    ],
)
def test_a_thread_that_ran_out_of_memory(verdict, ran, expected):
    assert with_lost_thread(verdict, ran) == expected
    assert with_lost_thread(verdict, ran, out_of_memory="") == verdict


@pytest.mark.parametrize(
    ("status", "named"), [(-11, True), (-6, True), (139, True), (1, False), (-9, False)]
)
def test_a_short_stack_is_named_after_a_crash_that_it_can_cause(status, named):
    assert (
        "could not be raised above 8 MB" in ending(run(status=status, stack_mb=8))
    ) == named


runs = st.builds(
    run, status=st.sampled_from([0, 3, -9]), stop=st.sampled_from([None, *STOPS])
)


@seeded
@given(runs, st.booleans(), st.booleans())
def test_a_jury_failure_always_wins(solution, end_of_input, backlog):
    assert (
        dialogue(solution, FAILS, end_of_input=end_of_input, backlog=backlog) == FAILS
    )


@seeded
@given(runs, st.booleans())
def test_a_rejection_before_the_end_of_input_stands_whatever_the_solution_does_next(
    solution, backlog
):
    verdict, message = dialogue(solution, REJECTS, backlog=backlog)
    assert verdict == "WA"
    assert message.startswith("too low")


@pytest.mark.parametrize(
    "said",
    [
        "PermissionError",
        "permission denied",
        "EACCES",
        "AccessDeniedException",
        "Operation not permitted",
        "error while loading shared libraries",
        "ModuleNotFoundError",
        "No such file or directory: '/mine/table.txt'",
    ],
)
def test_a_failure_that_speaks_of_denial_gets_the_sandbox_hint(said):
    verdict, message = with_sandbox_hint("RE", CRASH, said=said)
    assert verdict == "RE"
    assert message.startswith(f"{CRASH}\n")
    assert "--allow-read" in message


@pytest.mark.parametrize(
    ("verdict", "said"),
    [
        ("AC", "EACCES"),
        ("JE", "EACCES"),
        ("RE", "KeyError"),
        ("RE", "No such file or directory: 'input.txt'"),
    ],
)
def test_nothing_else_gets_the_sandbox_hint(verdict, said):
    assert with_sandbox_hint(verdict, "as it was", said=said) == (verdict, "as it was")

"""`judge gdb`, with the real gdb."""

import os
import re
import signal
import socket
import subprocess
from pathlib import Path

import pexpect
import pytest

from tests.support import (
    ADDER,
    JUDGE,
    PATIENCE_S,
    interactive,
    judge,
    long,
    needs,
    program,
    wait_until,
    workspace,
    write,
)

pytestmark = [needs("gdb"), needs("gcc")]

# Where the C library's symbols are installed, reading them is most of gdb's work.
NO_LIBRARY_SYMBOLS = (
    "set debug-file-directory /dev/null\nset auto-load python-scripts off\n"
)
# An argument is printed in place of the double.
DOUBLER = """
#include <stdio.h>
#include <stdlib.h>
int twice(int n) {
    return 2 * n;
}
int main(int argc, char **argv) {
    int n;
    if (scanf("%d", &n) != 1) return 1;
    fprintf(stderr, "got %d\\n", n);
    printf("%d\\n", argc > 1 ? atoi(argv[1]) : twice(n));
    fflush(stdout);
    ENDING
}
"""


@pytest.fixture(
    autouse=True, params=[NO_LIBRARY_SYMBOLS, long("")], ids=["quick", "default"]
)
def gdb_settings(request, tmp_path, monkeypatch):
    write(tmp_path / "settings", {"gdb/gdbinit": request.param})
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "settings"))


def doubler(ending="return 0;"):
    """A name with a space and a quote has to get through gdb and its shell."""
    program(DOUBLER.replace("ENDING", ending), "it's mine/sol.c")
    return "it's mine/sol.c"


def typed(commands, *words):
    return judge(
        "gdb", "p", *words, stdin="".join(f"{line}\n" for line in commands).encode()
    )


def runs_of(outcome):
    """What was printed for each `run`."""
    return outcome.out.split("Starting program:")[1:]


# The second argument says how the program ends.
ENDINGS = """
    if (argv[2][0] == 'a') abort();
    if (argv[2][0] == 'k') system("kill -9 $PPID");
    return atoi(argv[2]);
"""


def test_each_dialogue_is_shown_and_gets_its_verdict():
    interactive()
    runs = [
        (2, "0", "AC"),
        (3, "0", "WA not the double"),
        (3, "abort", "WA not the double"),
        (2, "4", "RE exited with status 4"),
        (2, "kill", "RE died of SIGKILL"),
    ]
    commands = []
    for reply, ending, _ in runs:
        commands += [f"run {reply} {ending}", "continue"]
    outcome = typed(commands, doubler(ENDINGS))
    for (reply, _, verdict), printed in zip(runs, runs_of(outcome), strict=True):
        dialogue = re.findall("(?m)^[<#>] .*", printed)
        assert dialogue[:3] == ["< 1", "# got 1", f"> {reply}"]
        # A rejection is shown while the program runs, so gdb may print in between.
        code, _, message = verdict.partition(" ")
        assert re.search(rf"(?s)Verdict: {code}\n.*{message}", printed)
        if code != "WA":
            assert f"Verdict: {verdict}" in " ".join(printed.split())
        assert printed.count("Verdict:") == 1
    assert outcome.status == 1


@pytest.mark.parametrize(
    ("make", "run", "verdict"),
    [
        (interactive, "run 3 0", "WA"),
        (interactive, "run 2 4", "RE"),
        (workspace, "run 2 0", "WA"),
    ],
)
def test_a_failure_in_the_last_run_sets_the_status(make, run, verdict):
    make()
    outcome = typed([run], doubler(ENDINGS))
    assert (outcome.status, f"Verdict: {verdict}" in outcome.out) == (1, True)


def test_gdb_writes_whole_lines_so_that_none_of_the_dialogue_lands_inside_one():
    interactive()
    # Such a socket keeps each write apart.
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    ours.settimeout(PATIENCE_S)
    with theirs:
        running = subprocess.Popen(
            [JUDGE, "gdb", "p", doubler()],
            stdin=subprocess.PIPE,
            stdout=theirs,
            env=os.environ | {"PYTHONUNBUFFERED": "1"},
        )
    with running, ours:
        running.stdin.write(b"run\n")
        running.stdin.close()
        writes = list(iter(lambda: ours.recv(1 << 16), b""))
    assert b"> 2\n" in writes
    assert [text for text in writes if not text.endswith((b"\n", b"(gdb) "))] == []


def test_a_batch_case_is_the_input_of_every_run():
    workspace()
    outcome = typed(["run 2", "run 3"], doubler())
    wrong, right = (" ".join(printed.split()) for printed in runs_of(outcome))
    for text in ("# got 1", "> 2", "Verdict: WA line 1: expected '3', got '2'"):
        assert text in wrong
    for text in ("# got 1", "> 3", "Verdict: AC"):
        assert text in right
    assert outcome.status == 0


@pytest.mark.parametrize(
    ("interactor", "verdict", "status"),
    [
        ("print(1, flush=True)\nassert input() == '2'", "AC", 0),
        ("import no_such_module", "JE", 3),
    ],
)
def test_an_interactor_in_hand(interactor, verdict, status):
    outcome = judge(
        "gdb", doubler(), "--interactor", program(interactor, "j.py"), stdin=b"run\n"
    )
    assert (outcome.status, f"Verdict: {verdict}" in outcome.out) == (status, True)


def test_a_sample_in_named_files():
    body = 'int n; fscanf(fopen("a.in", "r"), "%d", &n); fprintf(fopen("a.out", "w"), "%d", 2 * n);'
    write(
        ".",
        {
            "test/1.in": "4",
            "test/1.ans": "8",
            "s.c": f"#include <stdio.h>\nint main(void) {{ {body} }}",
        },
    )
    assert (
        "Verdict: AC"
        in judge("gdb", "s.c", "--files", "a.in", "a.out", stdin=b"run\n").out
    )
    assert (
        "wrote no file b.out"
        in judge("gdb", "s.c", "--files", "a.in", "b.out", stdin=b"run\n").out
    )


def test_a_run_that_is_left_has_no_verdict():
    interactive()
    outcome = typed(["run", "break twice", "run"], doubler())
    assert (
        outcome.status,
        outcome.out.count("Verdict: AC"),
        "No verdict" in outcome.out,
    ) == (1, 1, True)


def at_the_terminal(source):
    env = os.environ | {"TERM": "dumb"}
    gdb = pexpect.spawn(
        JUDGE, ["gdb", "p", source], encoding="utf-8", timeout=PATIENCE_S, env=env
    )
    gdb.expect_exact("(gdb)")
    return gdb


def ask(gdb, command):
    gdb.sendline(command)
    gdb.expect_exact("(gdb)")
    return gdb.before


def test_a_person_stops_looks_and_runs_again_with_no_clock():
    interactive(limits="time: 0.001")
    gdb = at_the_terminal(doubler())
    ask(gdb, "set confirm off")
    ask(gdb, "break twice")
    for _ in range(2):
        said = ask(gdb, "run")
        assert [
            text
            for text in ("< 1", "# got 1", "twice (n=1)", "sol.c:4", "return 2 * n")
            if text not in said
        ] == []
    assert "Verdict: AC" in ask(gdb, "continue")
    gdb.sendline("quit")
    gdb.expect(pexpect.EOF)
    assert gdb.wait() == 0


def test_ctrl_c_goes_to_gdb():
    interactive()
    gdb = at_the_terminal(doubler(ending="for (;;);"))
    gdb.sendintr()
    gdb.expect_exact("(gdb)")
    gdb.sendline("run")
    gdb.expect_exact("< bye")
    gdb.sendintr()
    gdb.expect_exact("SIGINT")
    gdb.expect_exact("(gdb)")
    assert "main" in ask(gdb, "backtrace")
    gdb.close(force=True)


def test_a_sanitizer_stops_at_the_fault(monkeypatch):
    monkeypatch.delenv("XDG_CONFIG_HOME")  # so gdb has its default settings
    interactive()
    outcome = typed(
        ["run", "backtrace"],
        doubler(ending="return ((volatile int *) malloc(n))[n + 9];"),
    )
    assert "heap-buffer-overflow" in outcome.out
    assert re.search(r"in main \(.*\) at sol.c:12", outcome.prose)


def test_a_judge_that_is_told_to_end_takes_the_program_with_it():
    interactive()
    mark = Path("pid").absolute()
    source = doubler(
        ending=f'system("echo $PPID > {mark}.new; mv {mark}.new {mark}"); for (;;);'
    )
    with subprocess.Popen(
        [JUDGE, "gdb", "p", source], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL
    ) as running:
        running.stdin.write(b"run\n")
        running.stdin.flush()
        wait_until(mark.exists)
        running.send_signal(signal.SIGTERM)
        assert running.wait(PATIENCE_S) == 130
    wait_until(lambda: not Path(f"/proc/{int(mark.read_text())}/exe").exists())


@pytest.mark.parametrize(
    ("name", "source"), [("a.py", ADDER), ("a.sh", "#!/bin/sh\necho 3")]
)
def test_a_script_is_refused(name, source):
    workspace()
    outcome = typed([], program(source, name))
    assert (outcome.status, f"gdb cannot debug {name}" in outcome.err) == (2, True)


def test_a_missing_gdb_is_named():
    outcome = judge("gdb", "p", "a.c", env={"PATH": str(Path.cwd())})
    assert (outcome.status, "gdb is not installed" in outcome.err) == (2, True)

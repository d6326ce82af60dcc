"""A compiled interactor that starts as a fork sees what it would have seen anyway, and gives the same verdicts."""

import subprocess
from pathlib import Path

import pytest
from series_support import CASES, FAULTS, HEADERS, IN_SERIES, INTERACTOR, ODD, judged
from support import PATIENCE_S, judge, needs, needs_landlock, program, wait_until, workspace

from harness.build.forking import can_start_as_fork
from harness.model.programs import Program

pytestmark = [needs("gcc"), needs_landlock]

SERVED = IN_SERIES.replace("assembly._CASES_WORTH_A_FORK_SERVER = 99", "")
MORE_HEADERS = "".join(f"#include <{name}.h>\n" for name in ("fcntl", "signal", "sys/auxv", "sys/file"))
# The fourth case is always in a series. An empty LD_PRELOAD is the one sign of the server.
MUST_BE_A_FORK = 'if (n == 3 && !getenv("LD_PRELOAD")) return 43;'
ALL_ACCEPTED = {f"c{n}": "AC" for n in range(30)}
DOUBLES = '#include <stdio.h>\nint main() { int n; scanf("%d", &n); printf("%d\\n", 2 * n); }'


@pytest.fixture
def server(shared_cache):
    """The first command with enough cases leaves it for the next."""

    def is_built():
        return any((path.parents[1] / ".seal").exists() for path in shared_cache.glob("entries/*/out/fork_server.so"))

    if not is_built():
        workspace("interactor: jury.c", CASES, **{"jury.c": HEADERS + INTERACTOR})
        assert judge("check", "p", program(DOUBLES, "mine.c")).status == 0
        wait_until(is_built, PATIENCE_S)


def served(odd="", jury_does="", before="", jury_has="", name="jury.c", **settings):
    text = INTERACTOR.replace("    printf(", f"    {MUST_BE_A_FORK} {jury_does}\n    printf(", 1)
    return judged(odd, name, before, script=SERVED, **settings, **{name: HEADERS + MORE_HEADERS + jury_has + text})


def verdicts(cases):
    return {name: case["verdict"] for name, case in cases.items()}


@pytest.mark.parametrize("fault", FAULTS)
def test_one_odd_case_gets_its_verdict_and_spoils_no_other(server, fault):
    odd, verdict = FAULTS[fault]
    assert verdicts(served(odd)) == ALL_ACCEPTED | {f"c{ODD}": verdict}


def test_a_deadlock_is_seen(server):
    assert verdicts(served("getchar(); getchar();")) == ALL_ACCEPTED | {f"c{ODD}": "ILE"}


def test_a_failure_by_luck_gets_no_second_chance(server):
    case = served(jury_does=f'if (n == {ODD} && getenv("LD_PRELOAD")) return fputs("luck", stderr), 43;')[f"c{ODD}"]
    assert (case["verdict"], case["message"]) == ("WA", "luck")


@pytest.mark.parametrize(
    ("does", "verdict"),
    [("abort();", "JE"), ("usleep(700000);", "AC"), ("kill(getppid(), SIGKILL);", "AC")],
)
def test_what_the_interactor_does_is_not_charged_to_the_solution(server, does, verdict):
    cases = served(jury_does=f"if (n == {ODD}) {{ {does} }}", in_series=range(4, 31))
    assert verdicts(cases) == ALL_ACCEPTED | {f"c{ODD}": verdict}


IS_FRESH = """
void require(int holds, const char *what) { if (!holds) fputs(what, stderr), exit(43); }
void look_around(int count, char **words) {
    struct stat status;
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    require(!sigismember(&blocked, SIGCHLD), "signals");
    require(getpgrp() == getpid(), "group");
    for (int beyond_input = 4; beyond_input < 200; beyond_input++) require(fstat(beyond_input, &status), "streams");
    require(count == 4 && !words[4] && !access(words[0], X_OK), "arguments");
    require(!getenv("LD_PRELOAD") || !*getenv("LD_PRELOAD"), "its children's libraries");
    char **variable = words + count + 1;
    require(variable == environ, "variables");
    while (*variable) variable++;
    unsigned long *auxiliary = (unsigned long *)(variable + 1);
    require(auxiliary[0] && getauxval(auxiliary[0]) == auxiliary[1], "what follows the variables");
}
"""


def test_each_fork_is_as_a_new_process(server):
    cases = served(jury_does="look_around(count, words);", jury_has="extern char **environ;" + IS_FRESH)
    assert {(case["verdict"], case["message"]) for case in cases.values()} == {("AC", "")}


@needs("g++")
def test_its_globals_are_made_anew_for_each_case(server):
    has = "#include <iostream>\nint born = getpid();\nstruct Parting { ~Parting() { std::cerr << 1; } } parting;"
    cases = served(jury_does=f"if (born != getpid() || n == {ODD}) return 43;", jury_has=has, name="jury.cpp")
    assert (verdicts(cases), cases[f"c{ODD}"]["message"]) == (ALL_ACCEPTED | {f"c{ODD}": "WA"}, "1")


@pytest.mark.parametrize(
    ("leaves", "finds"),
    [
        ('fclose(fopen("left", "w"));', '!access("left", F_OK)'),
        ("if (!fork()) close(0), close(1), close(2), pause();", "flock(open(*words, O_RDONLY), LOCK_EX | LOCK_NB)"),
    ],
)
def test_no_interactor_finds_what_another_has_left(server, leaves, finds):
    does = f"if ({finds}) return 43; if (n == 6) {{ {leaves} }}"
    assert verdicts(served(jury_does=does)) == ALL_ACCEPTED


def served_by(library):
    patch = f"Session.fork_server_for = lambda *_: '{Path.cwd()}/{library}'"
    return f"from harness.judging.session import Session\n{patch}{SERVED}"


@pytest.mark.parametrize("library", ["config.yaml", "missing"])
def test_a_series_does_without_a_server_that_does_not_come_up(library):
    assert verdicts(judged("", "jury.c", script=served_by(library))) == ALL_ACCEPTED


# It takes the place of a server that has begun the first dialogue, but whose "ready" was not heard in time.
LATE_SERVER = """
__attribute__((constructor)) void speak(int count, char **words) { write(atoi(words[4]), "999\\n", 4); pause(); }
"""


def test_the_streams_of_a_late_server_are_not_used_again():
    subprocess.run(["gcc", "-shared", "-fPIC", "-o", "late", program(HEADERS + LATE_SERVER, "late.c")], check=True)
    assert verdicts(judged("", "jury.c", script=served_by("late"))) == ALL_ACCEPTED


@pytest.mark.parametrize(
    ("flags", "variables", "suits"),
    [
        ([], {}, True),
        (["-no-pie", "-Wl,--no-as-needed", "-lm"], {}, True),
        (["-Wl,--no-as-needed", "-lresolv"], {}, False),
        (["-nostartfiles", "-Wl,-e,main"], {}, False),
        ([], {"LD_PRELOAD": "libm.so.6"}, False),
    ],
)
def test_only_a_program_with_the_standard_libraries_and_start_suits_it(monkeypatch, flags, variables, suits):
    subprocess.run(["gcc", program(DOUBLES, "a.c"), *flags], check=True)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert can_start_as_fork(Program(argv=("./a.out",), key="")) == suits


def test_a_script_does_not_suit_it():
    Path("run").write_text("#!/bin/sh\n")
    Path("run").chmod(0o755)
    assert not can_start_as_fork(Program(argv=("./run",), key=""))

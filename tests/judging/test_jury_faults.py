"""A fault of the jury or the harness is never charged to a solution, and its cause is shown."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support import (
    ADDER,
    JUDGE,
    ONE_CASE,
    PATIENCE_S,
    check,
    judge,
    long,
    needs_proc,
    program,
    wait_until,
    workspace,
    write,
)
from tests.support.solutions import (
    SmallProblem,
    assert_verdicts,
    if_installed,
    run_problems,
    write_problems,
)

ANSWERS = "input()\nprint(2, flush=True)\n"
# Each flushes its question only if it has an argument, so that two tests share a build.
C = """
#include <assert.h>
#include <stdio.h>
int main(int count, char **words) {
    int x;
    puts("3");
    if (count > 4) { fflush(stdout); scanf("%d", &x); puts("3"); }
    else assert(scanf("%d", &x) == 1);
    return 42;
}
"""
CPP = """
#include <iostream>
using namespace std;
int main(int count, char **words) {
    ios::sync_with_stdio(0); cin.tie(0);
    int x = 3;
    if (count > 4) { cout << x << endl; cin >> x; cout << 3 << endl; }
    else { cout << "3\\n"; cin >> x; }
    return 42;
}
"""
COMPILED = [*if_installed("gcc", ("j.c", C)), *if_installed("g++", ("j.cpp", CPP))]


def results_against(interactors, solution, settings=""):
    """Judges the solution against each pair of a file name and an interactor."""
    problems = [
        SmallProblem(
            f"interactor: {{program: @/{name}, {settings}}}, limits: {{time: 3600}}",
            {name: text},
            [solution],
        )
        for name, text in interactors
    ]
    return [result for (result,) in run_problems(problems)]


@needs_proc
def test_an_interactor_that_forgets_to_flush():
    interactors = [
        ("j.py", "import sys\nprint(3)\nsys.stdin.readline()"),
        (
            "j.py",
            "import sys\ntry:\n    print(3)\n    sys.stdin.readline()\nexcept BaseException:\n    exit(43)",
        ),
        ("j", "#!/usr/bin/env python3\nimport sys\nprint(3)\nsys.stdin.readline()"),
        *COMPILED,
    ]
    for result in results_against(interactors, ANSWERS):
        assert (result["verdict"], result["score"]) == ("JE", None), result
        assert "the interactor did not flush its output '3" in result["message"]


@needs_proc
def test_what_an_interactor_says_after_a_deadlock_is_not_held_against_it():
    interactors = [
        ("j.py", "try:\n    print(3, flush=True)\n    input()\nfinally:\n    print(3)"),
        (
            "j",
            "#!/usr/bin/env python3\ntry:\n    print(3, flush=True)\n    input()\nexcept BaseException:\n    print(3)",
        ),
        *COMPILED,
    ]
    unflushed = "import sys\ninput()\nprint(2)\nsys.stdin.readline()"
    for result in results_against(interactors, unflushed, "args: [flush]"):
        assert result["verdict"] == "ILE", result
        assert "Its output '2\\n' was held back" in result["message"]


@needs_proc
def test_a_deadlock_of_unknown_cause_names_both_sides():
    texts = ["print(3, end='', flush=True)\ninput()", "input()"]
    for result in results_against([("j.py", text) for text in texts], ANSWERS):
        cause = result["message"].partition(". ")[2]
        assert result["verdict"] == "ILE"
        assert "the solution reads" in cause and "interactor" in cause


@pytest.mark.parametrize(
    ("crash", "command"),
    [
        ("undefined_name", ["check", "p", "solution.py"]),
        ("[][1]", ["check", "p", "solution.py"]),
        ("raise ValueError('boom')", ["verify"]),
        long("undefined_name", ["verify"]),
        long("[][1]", ["verify"]),
        long("raise ValueError('boom')", ["check", "p", "solution.py"]),
    ],
)
def test_a_validators_crash_is_no_invalid_input(crash, command):
    workspace(
        "validator: v.py", v_py=f"def read():\n    {crash}\nread()", solution_py=ADDER
    )
    outcome = judge(*command)
    assert outcome.status == 3
    assert "the validator crashed" in outcome.prose
    assert 'v.py", line 2, in read' in outcome.prose
    assert "invalid input" not in outcome.prose


def test_a_validators_failed_assertion_rejects_the_input():
    workspace("validator: v.py", v_py="assert input() == 'x', 'no x'")
    outcome = check(ADDER)
    assert (outcome.status, "invalid input" in outcome.err, "no x" in outcome.err) == (
        2,
        True,
        True,
    )


def test_verify_shows_a_jury_programs_traceback():
    crashes = "def judge():\n    {}['key']\njudge()"
    roles = ("checker", "interactor")
    write_problems(
        [
            SmallProblem(f"{role}: @/{role}.py", {f"{role}.py": crashes}, ["print(3)"])
            for role in roles
        ]
    )
    outcome = judge("verify")
    assert outcome.status == 3
    failures = outcome.prose.partition("the jury failed")[2]
    for role in roles:
        assert f'{role}.py", line 2, in judge' in failures


def test_a_checker_that_lacks_its_answer():
    compares = "import sys\nsys.exit(42 if sys.stdin.read().split() == open(sys.argv[2]).read().split() else 43)"
    workspace("checker: j.py", ONE_CASE.replace(", answer: 3", ""), j_py=compares)
    outcome = check(ADDER)
    assert (outcome.verdict, "the checker needs an answer" in outcome.message) == (
        "JE",
        True,
    )
    write(".", {"j.py": "exit(42 if input() == '3' else 43)"})
    assert_verdicts([(ADDER, "AC"), ("print(4)", "WA")])


@needs_proc
@pytest.mark.parametrize(
    ("generation", "who"), [(1, "launcher process"), (2, "worker process")]
)
def test_the_death_of_a_process_of_the_judge_is_explained(generation, who):
    workspace("limits: {time: 60}")
    source = program(
        f"import os, time\nprint(os.getpid(), file=open('{Path.cwd()}/pid', 'w'), flush=True)\ntime.sleep(60)"
    )
    argv = [JUDGE, "check", "p", source, "--no-sandbox"]
    with subprocess.Popen(
        argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as running:
        pid = int(wait_until(lambda: Path("pid").exists() and Path("pid").read_text()))
        for _ in range(generation):
            pid = int(
                Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1]
            )
        os.kill(pid, signal.SIGKILL)
        said = " ".join(running.communicate(timeout=PATIENCE_S)[0].split())
    assert running.returncode == 3
    assert f"{who} " in said
    assert "ended unexpectedly: it died of SIGKILL" in said


def test_an_interactor_that_fails_before_it_has_read_anything_is_at_fault():
    verdicts = {"1 / 0": "JE", "assert n > 5": "JE", "assert input() == '3'": "WA"}
    interactors = [
        ("j.py", f"n = 1\nprint(n, flush=True)\n{first_step}\n")
        for first_step in verdicts
    ]
    results = results_against(interactors, ANSWERS, "convention: plain")
    assert [result["verdict"] for result in results] == list(verdicts.values())

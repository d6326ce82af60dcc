"""`judge harden`, through the real command. Each problem has few inputs, so that a hunt ends long before its time."""

import html
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import yaml

from harness.store.digests import digest
from tests.support import (
    JUDGE,
    ONE_CASE,
    PATIENCE_S,
    judge,
    needs,
    needs_proc,
    program,
    short_and_long,
    snapshot,
    wait_until,
    workspace,
    write,
)
from tests.support.docs import walk_through

pytestmark = needs("gcc")

TESTS = """
groups:
  - name: low
    points: 30
    validator_args: 0 4
    cases:
      - {name: one, input: 1}
  - name: high
    points: 70
    validator_args: 5 9
    cases: []
"""
# Only three inputs are valid, and a hunt must find the other two.
FEW_INPUTS = """
groups:
  - name: all
    validator_args: 5 7
    cases:
      - {name: five, input: 5}
"""
# Here it must find only 7.
TWO_INPUTS = FEW_INPUTS.replace("5 7", "6 7").replace("five, input: 5", "six, input: 6")
# One digit, within the bounds that the group gives. It is in C, since it runs most often.
VALIDATOR = r"""
#include <stdio.h>
int main(int argc, char** argv) {
    int low = argc > 2 ? *argv[1] : '0', high = argc > 2 ? *argv[2] : '9';
    int digit = getchar();
    return low <= digit && digit <= high && getchar() == '\n' && getchar() == EOF ? 42 : 43;
}
"""
SOLUTION = """
n = int(input())
if n > 6:
    n = 0
print(n)
"""
# It has few mutants. One of them is wrong only on 6.
SHORT_SOLUTION = "print(int(input()) > 6)"
SHORT_MUTANT = "print(int(input()) >= 6)"
IN_C = """
#include <stdio.h>
int main(void) {
    long long n;
    if (scanf("%lld", &n) != 1) return 1;
    if (n > 6)
        n = 0;
    printf("%lld\\n", n);
}
"""
IN_JAVA = """
public class Main {
    public static void main(String[] args) throws Exception {
        int n = Character.getNumericValue(System.in.read());
        if (n > 6)
            n = 0;
        System.out.println(n);
    }
}
"""
ACCEPTED = "contestant/p/accepted"
WRONG_ON_THREE = "n = int(input())\nprint(n > 6 or n == 3)"


def problem(settings="validator: v.c", tests=TESTS, solution=SOLUTION, **files):
    write(".", {f"{ACCEPTED}/right.py": solution, "v.c": VALIDATOR})
    workspace(f"reference: {ACCEPTED}/right.py, {settings}", tests, **files)


def harden(*words, task="p", **popen):
    outcome = judge(
        "harden", task, *words, "--seconds", 200, "--seed", 1, "--json", "-", **popen
    )
    outcome.report = json.loads(outcome.out) if outcome.out else None
    return outcome


def mutant(report, after):
    (found,) = [entry for entry in report["mutants"] if entry["after"] == after]
    return found


def inputs(report):
    """Those of the new cases that are there to catch a program."""
    return [case["input"] for case in report["cases"] if case["kills"]]


def test_it_measures_the_set_finds_the_holes_and_writes_nothing():
    problem(tests=FEW_INPUTS)
    before = snapshot(".")
    outcome = harden()
    report = outcome.report
    assert outcome.status == 0
    assert snapshot(".") == before
    assert mutant(report, "if n < 6:")["fate"] == "killed"
    bound = mutant(report, "if n >= 6:")
    assert (bound["fate"], bound["line"], bound["before"], bound["reached"]) == (
        "caught",
        2,
        "if n > 6:",
        True,
    )
    assert mutant(report, "n = 1")["reached"] is False
    assert sorted(inputs(report)) == ["6", "7"]
    summary = report["summary"]
    assert summary["share_killed"] == summary["killed"] / summary["judged"] < 1
    assert "right.py:3: off by one; no case reaches it - n = 0 + n = 1" in outcome.prose
    assert "--save adds them" in outcome.prose


def test_saved_cases_have_a_reason_and_a_group_that_fits_and_close_the_holes():
    problem(solution=SHORT_SOLUTION)
    wrong = program(WRONG_ON_THREE, "wrong.py")
    assert judge("check", "p", wrong).verdict == "AC"
    first = harden(wrong, "--save", "--html", "page.html")
    assert (first.status, first.report["named"][0]["fate"]) == (0, "caught")
    assert first.report["saved"]
    page = Path("page.html").read_text()
    assert f"Added {len(first.report['cases'])} cases" in page
    assert "not saved" not in page and "selection" not in page
    low, high = yaml.safe_load(Path("testdata/p/tests.yaml").read_text())["groups"]
    reasons = {case["input"]: case["why"] for case in low["cases"][1:]}
    assert reasons["3\n"] == "catches wrong.py"
    assert reasons["0\n"].startswith("has the smallest ")
    assert max(reasons) < "5"
    names = {case["input"]: case["name"] for case in high["cases"]}
    assert {"6\n", "7\n", "9\n"} <= set(names)
    assert min(names) >= "5"
    assert judge("check", "p", wrong).verdict == "WA"

    again = harden(wrong).report
    assert (again["summary"]["caught"], again["cases"]) == (0, [])
    assert (again["named"][0]["fate"], again["named"][0]["verdict"]) == ("killed", "WA")
    assert mutant(again, SHORT_MUTANT)["case"] == names["6\n"]


def test_a_find_is_saved_as_the_call_of_its_generator():
    tests = "stress: [any]\n" + TESTS
    problem("", tests, SHORT_SOLUTION)
    program("#!/bin/sh\necho 6", "testdata/p/generators/any.sh")
    outcome = judge("harden", "p", "--seconds", 200, "--save")
    assert "Added 1 case" in outcome.prose
    assert "generate: any seed=" in Path("testdata/p/tests.yaml").read_text()


def test_an_input_on_which_accepted_solutions_differ_is_shown_and_not_used():
    problem(tests=FEW_INPUTS.replace("5 7", "5 9"), solution=SHORT_SOLUTION)
    for flaw in (6, 9):
        program(
            f"n = int(input())\nprint((n > 6) != (n == {flaw}))",
            f"{ACCEPTED}/{flaw}.py",
        )
    # An earlier run wrote this pair, and the user has corrected its answer.
    stem = "disputed-" + digest([b"9\n"])[:8]
    write("found", {f"{stem}.in": "9\n", f"{stem}.ans": "mine"})

    report = harden("--solution", "right.py", "--out", "found").report
    disputes = {entry["solution"]: entry["input"] for entry in report["disputes"]}
    assert disputes == {"accepted/6.py": "6", "accepted/9.py": "9"}
    assert inputs(report) == ["7"]
    assert mutant(report, SHORT_MUTANT)["fate"] == "not told apart"
    answers = [path.read_text() for path in Path("found").glob("disputed-*.ans")]
    assert sorted(answers) == ["False\n", "mine"]


@short_and_long(
    tests=(FEW_INPUTS.replace("5 7", "4 7"), TESTS),
    solution=(SHORT_SOLUTION, SOLUTION),
    in_shell=("echo True || echo False", "echo 0 || echo $n"),
)
def test_a_right_solution_is_not_told_apart_and_a_seed_repeats_the_hunt_whatever_the_jobs(
    tests, solution, in_shell
):
    problem(tests=tests, solution=solution)
    twin = program(f"#!/bin/sh\nread n\n[ $n -gt 6 ] && {in_shell}", "twin.sh")
    first, second = (harden(twin, "--jobs", jobs) for jobs in (1, 3))
    assert first.status == 1
    assert "twin.sh: not told apart" in first.prose
    assert "equivalent" not in first.prose
    for field in ("cases", "inputs"):
        assert first.report[field] == second.report[field]


def test_compiled_languages_are_mutated():
    sources = {
        "gcc": ("own.c", IN_C),
        "g++": ("own.cpp", IN_C),
        "javac": ("own.java", IN_JAVA),
    }
    installed = dict(sources[tool] for tool in filter(shutil.which, sources))
    problem("validator: v.c, limits: {time: 10}", FEW_INPUTS)
    write(ACCEPTED, installed)
    report = harden("--solution", "own.*").report
    for name in installed:
        mutants = {
            entry["after"]: entry
            for entry in report["mutants"]
            if entry["file"].endswith(name)
        }
        assert mutants["if (n < 6)"]["fate"] == "killed"
        assert mutants["if (n >= 6)"]["fate"] == "caught"
        assert mutants["if (n > 7)"]["fate"] == "caught"
        assert mutants["n = 1;"]["reached"] is False
    assert sorted(inputs(report)) == ["6", "7"]


def test_mutants_that_are_the_same_code_are_dropped_and_endless_ones_are_stopped():
    problem("", solution="n = int(input())\nwhile n:\n    n -= 1\nprint(n + 2 ** 0)")
    outcome = harden("--time-limit", 100)
    assert mutant(outcome.report, "print(n + 2 ** 1)")["fate"] == "killed"
    assert mutant(outcome.report, "print(n + 1 ** 0)")["fate"] == "same code"
    assert mutant(outcome.report, "n += 1")["verdict"] == "TLE"
    assert "no generator and no validator" in outcome.prose


@needs_proc
def test_waiting_for_a_core_kills_no_mutant():
    # Twelve of these on one core take longer than the wall limit of 1.3 s.
    works = (
        "not time.sleep(0.9) and all(iter(lambda: time.process_time() < 0.05, False))"
    )
    solution = f"import time\nassert {works}\nunused = 1, 2, 3, 4, 5, 6\nprint(input())"
    problem("limits: {time: 0.15}", solution=solution)
    one_core = [min(os.sched_getaffinity(0))]
    report = harden(
        "--jobs", 12, preexec_fn=lambda: os.sched_setaffinity(0, one_core)
    ).report
    assert [entry["fate"] for entry in report["mutants"] if entry["line"] == 3] == [
        "not hunted"
    ] * 13


@short_and_long(tests=(FEW_INPUTS, TESTS), slow_s=(0.25, 0.4), new_inputs=(2, 9))
def test_a_mutant_that_is_slow_but_within_the_limit_earns_no_case(
    tests, slow_s, new_inputs
):
    dawdles = f"assert quick or n < 7 or all(iter(lambda: time.process_time() < {slow_s}, False))"
    solution = f"import time\nquick = True\nn = int(input())\n{dawdles}"
    problem("validator: v.c, limits: {time: 5}", tests, solution)
    report = harden().report
    slow = mutant(report, "quick = False")
    assert (slow["fate"], slow["tries"] >= 2) == ("not told apart", True)
    assert report["inputs"]["tried"] == new_inputs


def test_an_endless_loop_earns_a_case():
    problem(
        "validator: v.c, limits: {time: 0.1}",
        TWO_INPUTS,
        solution="n = int(input())\nwhile n == 7:\n    n -= 1",
    )
    report = harden().report
    assert inputs(report) == ["7"]
    endless = [
        entry
        for entry in report["mutants"]
        if entry["line"] == 3 and entry["after"] in ("pass", "n -= 0")
    ]
    assert [(entry["fate"], entry["verdict"]) for entry in endless] == [
        ("caught", "TLE")
    ] * 2


def logging_checker():
    """It notes each input and output that it sees in the file `log`."""
    return f"""
    import sys
    given, right = (open(path).read().strip() for path in sys.argv[1:3])
    output = sys.stdin.read().strip()
    print(given, output, file=open({str(Path("log").resolve())!r}, "a"))
    sys.exit(42 if output == right else 43)
    """


def test_all_mutants_meet_the_small_cases_first():
    slow = "assert n < 7 or all(iter(lambda: time.process_time() < 0.08, False))"
    problem(
        "checker: c.py",
        TESTS.replace("cases: []", "cases: [{name: large, input: 7}]"),
        solution=f"import time\nn = int(input())\n{slow}\nprint(n % 5)",
        c_py=logging_checker(),
    )
    harden("--no-sandbox", "--jobs", 1)
    judged = [line[0] for line in Path("log").read_text().splitlines()]
    of_mutants = judged[judged.index("7") + 1 :]
    assert (of_mutants == sorted(of_mutants), set(of_mutants)) == (True, {"1", "7"})


def test_a_command_after_two_dashes_is_hunted_before_any_mutant_is_judged():
    problem("checker: c.py, validator: v.c", TWO_INPUTS, c_py=logging_checker())
    words = ["--no-sandbox", "--seconds", 200, "--json", "-", "--", "cat"]
    (named,) = json.loads(judge("harden", "p", *words).out)["named"]
    assert (named["solution"], named["fate"]) == ("cat", "caught")
    judged = Path("log").read_text().splitlines()
    assert judged.index("7 7") < judged.index("6 0")


def test_a_choice_that_no_case_uses_gets_a_case():
    generator = """
    #include <stdio.h>
    #include <string.h>
    int main(int argc, char** argv) {
        char* kind = argv[1];
        puts(strstr(kind, "seven") ? "7" : strstr(kind, "eight") ? "8" : strstr(kind, "nine") ? "9" : "2");
    }
    """
    tests = "stress: [pick kind=low|seven|eight|nine]\n" + TESTS.replace(
        "input: 1", "generate: pick kind=low"
    )
    workspace("", tests)
    write(".", {f"{ACCEPTED}/right.c": IN_C, "testdata/p/generators/pick.c": generator})
    cases = {case["input"]: case for case in harden().report["cases"]}
    assert sorted(cases) == ["7", "8", "9"]
    assert cases["8"]["why"].endswith("; no earlier case's call has 'kind=eight'")


@short_and_long(
    generator=("import time\ntime.sleep(600)", "while True: pass"),
    seconds=(4, 8),
    ending=(
        "hung: it exceeded its time limit of 6 s",
        "exceeded its time limit of 3 s",
    ),
)
def test_a_generator_gets_seconds_in_a_hunt_whatever_the_jurys_limit(
    generator, seconds, ending
):
    problem("limits: {jury_time: 600}", "stress: [hangs]\n" + TESTS, SHORT_SOLUTION)
    program(generator, "testdata/p/generators/hangs.py")
    assert ending in judge("harden", "p", "--seconds", seconds, "--jobs", 1).prose


def test_a_generator_that_spins_does_not_use_up_the_hunt():
    mark = Path("mark").absolute()
    spins_once = f"#!/bin/sh\nif mkdir {mark}; then while :; do :; done; fi\necho 6"
    limits = "limits: {time: 0.15, jury_time: 0.75}"
    problem(limits, "stress: [spins]\n" + TESTS, SHORT_SOLUTION)
    program(spins_once, "testdata/p/generators/spins.sh")
    report = harden("--no-sandbox").report
    assert (mark.exists(), inputs(report)) == (True, ["6"])


def test_an_interactive_problem_gets_new_plans():
    interactor = """
    import sys
    from harness.kit import Jury
    jury = Jury()
    n = int(open(sys.argv[1]).read())
    jury.send(n)
    if jury.output.token("the reply") != str(0 if n > 6 else n):
        jury.reject("wrong")
    jury.send("bye")
    jury.accept()
    """
    write(
        ".",
        {
            f"{ACCEPTED}/right.py": SOLUTION.replace(
                "print(n)", "print(n, flush=True)\nopen(0).readline()"
            )
        },
    )
    workspace(
        "interactor: jury.py, validator: v.c",
        FEW_INPUTS,
        jury_py=interactor,
    )
    write(".", {"v.c": VALIDATOR})
    report = harden().report
    assert mutant(report, "print(n, flush=False)")["kind"] == "dropped flush"
    assert mutant(report, "print(n, flush=False)")["fate"] == "killed"
    assert sorted(inputs(report)) == ["6", "7"]


def test_a_checker_that_crashes_on_a_mutant_kills_nothing():
    checker = "import sys\nsys.exit(42 if int(input()) == int(open(sys.argv[2]).read()) else 43)"
    problem("checker: c.py", solution="n = input()\nprint(n)", c_py=checker)
    outcome = harden()
    assert outcome.status == 3
    assert [
        entry["before"]
        for entry in outcome.report["mutants"]
        if entry["fate"] == "jury failed"
    ] == ["print(n)"]


def test_a_new_input_on_which_the_checker_crashes_is_shown():
    checker = (
        "import sys\nsys.exit(42 if input() == open(sys.argv[2]).read().strip() else 1)"
    )
    problem("checker: c.py, validator: v.c", FEW_INPUTS, SHORT_SOLUTION, c_py=checker)
    report = harden().report
    bound = mutant(report, SHORT_MUTANT)
    assert (bound["fate"], bound["input"], inputs(report)) == ("jury failed", "6", [])


def test_a_package_is_reported_on_and_never_written_to():
    files = {
        "problem.yaml": "name: P\n",
        "data/secret/1.in": "5\n",
        "data/secret/1.ans": "False\n",
    }
    write(
        "pack",
        files
        | {
            "input_validators/v.c": VALIDATOR.replace("'0'", "'5'").replace(
                "'9'", "'7'"
            ),
            "submissions/accepted/right.py": SHORT_SOLUTION,
        },
    )
    before = snapshot("pack")
    assert "never written to" in harden("--save", task="pack").err
    assert harden("--out", "found", "--time-limit", 5, task="pack").status == 0
    pairs = {
        path.read_text(): path.with_suffix(".ans").read_text()
        for path in Path("found").glob("*.in")
    }
    assert (pairs["6\n"], pairs["7\n"]) == ("False\n", "True\n")
    assert snapshot("pack") == before


def test_a_selection_that_is_empty_or_would_be_saved_is_refused():
    problem("")
    assert "--group lo matches nothing" in harden("--group", "lo").prose
    assert "--save needs the whole test set" in harden("--group", "low", "--save").prose


def test_a_case_outside_the_selection_kills_nothing():
    tests = TESTS.replace("cases: []", "cases: [{name: six, input: 6}]")
    problem("", tests, SHORT_SOLUTION)
    report = harden("--group", "low").report
    assert mutant(report, SHORT_MUTANT)["fate"] == "not hunted"


def test_only_the_selection_is_measured_and_every_report_says_so():
    tests = TESTS.replace("cases: []", "cases: [{name: six, input: 6}]")
    tests = tests.replace("0 4", "1 2").replace("5 9", "6 7")
    problem(tests=tests, solution=SHORT_SOLUTION)
    outcome = harden("--group", "low", "--case", "o*", "--html", "page.html")
    # The case that is left out would kill it.
    assert mutant(outcome.report, SHORT_MUTANT)["fate"] != "killed"
    assert outcome.report["selection"] == {
        "groups": ["low"],
        "cases": ["o*"],
        "measured": 1,
        "total": 2,
    }
    for text in (outcome.prose, html.unescape(Path("page.html").read_text())):
        assert "1 of 2 cases, by --group low --case 'o*'" in text
        assert "The new cases were not saved" in text
        assert "test set kills" not in text


def test_what_met_no_new_input_is_not_called_not_told_apart_and_code_stays_text():
    problem("", solution=f"n = 0  # <script>\n{SHORT_SOLUTION}")
    outcome = harden(program(WRONG_ON_THREE, "wrong.py"), "--html", "page.html")
    assert (outcome.status, outcome.report["inputs"]["tried"]) == (1, 0)
    assert [(entry["fate"], entry["tries"]) for entry in outcome.report["named"]] == [
        ("not hunted", 0)
    ]
    page = Path("page.html").read_text()
    for text in (outcome.prose, page):
        assert "told apart" not in text.lower()
        assert "wrong.py: it passes the test set, and was tried on no new input" in text
    assert "+ n = 1  # &lt;script&gt;" in page
    assert "<script" not in page


def test_there_is_no_share_until_every_mutant_is_judged():
    unused = ", ".join(map(str, range(40)))
    problem(
        "", solution=f"import time\ntime.sleep(0.3)\nunused = {unused}\nprint(input())"
    )
    outcome = judge(
        "harden",
        "p",
        "--seconds",
        3,
        "--jobs",
        1,
        "--json",
        "r.json",
        "--html",
        "page.html",
    )
    summary = json.loads(Path("r.json").read_text())["summary"]
    assert summary["unjudged"] and summary["share_killed"] is None
    for text in (outcome.prose, Path("page.html").read_text().partition("<body>")[2]):
        assert (
            f"Only {summary['judged']} of {summary['judged'] + summary['unjudged']} mutants"
            in text
        )
        assert "%" not in text


def test_a_missing_parser_gets_the_install_command():
    problem()
    write(
        "shadow",
        {
            "tree_sitter_python.py": "raise ModuleNotFoundError(name='tree_sitter_python')"
        },
    )
    outcome = judge("harden", "p", env={"PYTHONPATH": "shadow"})
    assert outcome.status == 2
    assert "pip install 'adversarial-judge[harden]'" in outcome.prose


def test_an_interrupt_keeps_what_was_found_which_may_be_a_pinned_secret():
    # Left alone, it never chooses the last secret.
    interactor = f"""
    from harness.kit import Jury
    jury = Jury()
    is_last = jury.secret(range(1000)).reveal(lambda secret: secret == 999)
    jury.send(int(is_last))
    reply = jury.output.token("the reply")
    if reply == "1":
        open({str(Path("mark").resolve())!r}, "w")
    if reply != "0":
        jury.reject("wrong")
    jury.accept()
    """
    workspace(
        "interactor: jury.py, validator: v.py",
        ONE_CASE,
        jury_py=interactor,
        v_py="from harness.kit import Validator\nv = Validator()\nv.line()\nv.accept()",
    )
    # With a survivor and inputs without end, the hunt goes on.
    program("unused = input(), 5\nprint(0)", f"{ACCEPTED}/right.py")
    program("#!/bin/sh\nread is_last\necho $((2 * is_last))", "wrong.sh")
    words = [JUDGE, "harden", "p", "wrong.sh", "--no-sandbox", "--save"]
    words += ["--seconds", "1000", "--seed", "1"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as running:
        try:
            # Only a mutant replies 1, and none is judged until wrong.sh is caught.
            wait_until(Path("mark").exists)
        finally:
            running.send_signal(signal.SIGINT)
        printed = running.communicate(timeout=PATIENCE_S)[0]
    assert (running.returncode, "Added " in printed) == (130, True)
    (group,) = yaml.safe_load(Path("testdata/p/tests.yaml").read_text())["groups"]
    found = group["cases"][1]
    assert (found["name"], found["why"]) == ("harden-1", "catches wrong.sh")
    assert found["input"].startswith("#secret: @-1\n")


def test_the_walk_through():
    walk_through("hardening.md")

"""Graders, named files, run-twice and output-only tasks, in a workspace."""

import shutil
from pathlib import Path

import pytest

from tests.support import (
    ADDER,
    ONE_CASE,
    check,
    judge,
    needs,
    needs_landlock,
    program,
    workspace,
    write,
)
from tests.support.solutions import (
    SmallProblem,
    assert_verdicts,
    if_installed,
    run_problems,
)

GRADERS = {
    "grader/add.h": "int add(int a, int b);\n",
    "grader/grader.cpp": """
        #include <cstdio>
        #include "add.h"
        int main() { int a, b; scanf("%d %d", &a, &b); printf("%d\\n", add(a, b)); }
    """,
    "grader/grader.py": "import add\nprint(add.add(*map(int, input().split())))\n",
    "grader/grader.java": """
        public class grader { public static void main(String[] words) {
            java.util.Scanner in = new java.util.Scanner(System.in);
            System.out.println(new add().add(in.nextInt(), in.nextInt())); } }
    """,
    "grader/grader.pas": "uses add; var a, b: longint; begin read(a, b); writeln(plus(a, b)) end.\n",
}
FUNCTIONS = {
    "g++": ("mine.cpp", '#include "add.h"\nint add(int a, int b) { return a + b; }\n'),
    "python3": ("mine.py", "def add(a, b):\n    return a + b\n"),
    "javac": (
        "mine.java",
        "public class add { int add(int a, int b) { return a + b; } }\n",
    ),
    "fpc": (
        "mine.pas",
        "unit add; interface function plus(a, b: longint): longint;\n"
        "implementation function plus(a, b: longint): longint; begin plus := a + b end; end.\n",
    ),
}


def with_grader():
    write(
        workspace("grader: {folder: grader, solution: add}, limits: {time: 5}"), GRADERS
    )


def test_a_grader_is_built_with_the_solution():
    with_grader()
    rows = []
    for tool, (name, text) in FUNCTIONS.items():
        rows += if_installed(tool, (text, "AC", "", name))
        # It shares its grader, which must be built with each solution.
        wrong = text.replace("a + b", "a - b")
        rows += if_installed(tool, (wrong, "WA", "", f"wrong_{name}"))
    own_main = FUNCTIONS["g++"][1] + "int main() {}"
    rows += if_installed("g++", (own_main, "CE", "main", "twice.cpp"))
    assert_verdicts(rows)


def test_an_edited_grader_is_built_again_and_no_file_beside_the_solution_replaces_it():
    with_grader()
    program("print(5)", "grader.py")
    assert check(FUNCTIONS["python3"][1]).verdict == "AC"
    program("print(0)", "grader/grader.py")
    assert check(FUNCTIONS["python3"][1]).verdict == "WA"


@needs("node")
def test_a_language_without_a_grader_is_refused():
    with_grader()
    outcome = check("console.log(3)", name="mine.js")
    assert outcome.status == 2
    assert "grader" in outcome.err


NAMED = "print(sum(map(int, open('sum.in').read().split())), file=open('sum.out', 'w'))"


def test_named_files():
    workspace("files: {input: sum.in, output: sum.out}")
    no_file = "it wrote no file sum.out, and printed to standard output instead"
    outcome, _ = assert_verdicts(
        [(NAMED, "AC"), ("print(3)", "WA", no_file), (ADDER, "RE")]
    )
    assert "EOFError" in outcome.prose


def test_the_reference_of_a_problem_with_named_files_gives_the_answers():
    workspace(
        "files: {input: sum.in, output: sum.out}, reference: r.py",
        ONE_CASE.replace(", answer: 3", ""),
        r_py=NAMED,
    )
    assert_verdicts([(NAMED, "AC"), (NAMED.replace("sum(", "max("), "WA")])


def test_verify_repeats_and_reaches_the_checker_with_named_files_and_subtasks():
    subtasks = """
        groups:
          - {name: small, points: 40, cases: [{name: a, input: 1 2}]}
          - {name: large, points: 60, include: small, cases: [{name: b, input: 30 40}]}
    """
    settings = "files: {input: sum.in, output: sum.out}, checker: c.py"
    workspace(settings, subtasks, c_py="exit(42)")
    adds = "#!/bin/sh\nread a b < sum.in\necho $((a + b)) > sum.out"
    program(adds, "contestant/p/accepted/right.sh")
    program("#!/bin/sh\nexit 1", "contestant/p/run_time_error/crash.sh")
    outcome = judge("verify", "p", verify_repeats=True)
    assert "no accepted solution fails in 136 runs" in outcome.prose
    assert "crash.sh" in outcome.out
    assert "it accepts junk output" in outcome.out


TWICE = ONE_CASE.replace("input: 1 2, answer: 3", "input: encode 5, answer: 5")
CODER = """#!/bin/sh
read step word
[ $step = encode ] && printf "%${word}s\\n" | tr ' ' x || echo ${#word}
"""
PYTHON_CODER = """
step, word = input().split()
print("x" * int(word) if step == "encode" else len(word), flush=True)
"""
# Called as testlib's: INPUT OUTPUT ANSWER. It allows only x in a code, and prints the second run's input.
BETWEEN = """
import sys
said, answer = (open(path).read().strip() for path in sys.argv[2:4])
if set(said) == {"x"}:
    print("decode", said)
else:
    sys.exit(0 if said == answer else 1)
"""
# Called as testlib's: INPUT OUTPUT. It writes the second run's input.
RELAY = """
import sys
step, word = open(sys.argv[1]).read().split()
print(step, word, flush=True)
said = input()
print(*(["decode", said] if step == "encode" else [said]), file=open(sys.argv[2], "w"))
sys.exit(step == "encode" and set(said) != {"x"})
"""
SAME = "import sys\nsys.exit(open(sys.argv[2]).read().split() != open(sys.argv[3]).read().split())\n"
CHECKER, INTERACTOR = (
    f"{role}: {{program: {role}.py, convention: testlib}}"
    for role in ("checker", "interactor")
)
SHAPES = {
    "a checker between": (CHECKER, BETWEEN),
    "an interactor twice": (f"{CHECKER}, {INTERACTOR}", SAME),
    "an interactor once": (f"{CHECKER}, {INTERACTOR}, second_run: batch", SAME),
}


def test_run_twice():
    solutions = [
        CODER,
        CODER.replace("${#word}", "6"),
        CODER.replace("' ' x", "' ' y"),
        CODER + "[ $step = encode ]",
        PYTHON_CODER,
    ]
    problems = [
        SmallProblem(
            f"runs: 2, {settings}".replace("program: ", "program: @/"),
            {"checker.py": checker, "interactor.py": RELAY},
            solutions,
            TWICE,
        )
        for settings, checker in SHAPES.values()
    ]
    for shape, results in zip(SHAPES, run_problems(problems), strict=True):
        verdicts = [result["verdict"] for result in results]
        assert verdicts == ["AC", "WA", "WA", "RE", "AC"], shape
        assert results[1]["cases"][0]["message"].startswith("in pass 2: "), shape


def test_a_run_twice_answer_is_made_again_when_the_file_names_change():
    reference = """
        step, word = input().split()
        print("x" if step == "encode" else "by-stream")
        print("x" if step == "encode" else "by-file", file=open("out", "w"))
    """
    tests = TWICE.replace(", answer: 5", "")
    settings = f"runs: 2, {CHECKER}, reference: reference.py"
    for named_files, answer in [
        ("", "by-stream"),
        (", files: {output: out}", "by-file"),
    ]:
        workspace(
            settings + named_files, tests, checker_py=BETWEEN, reference_py=reference
        )
        assert answer in judge("show", "p", "only").out


def test_a_first_runs_output_never_passes_for_the_answer():
    workspace(f"runs: 2, {CHECKER}", TWICE, checker_py=BETWEEN)
    outcome = check("print('x')")
    assert outcome.verdict == "JE"
    assert "printed an input after the second run too" in outcome.case["message"]


def test_a_checker_between_the_runs_is_told_which_it_judges():
    knowing = BETWEEN.replace('set(said) == {"x"}', "os.environ['JUDGE_PASS'] == '1'")
    workspace(f"runs: 2, {CHECKER}", TWICE, checker_py="import os" + knowing)
    assert_verdicts([(CODER, "AC"), ("print('x')", "WA")])


@needs_landlock
def test_the_second_run_finds_nothing_of_the_first():
    workspace(f"runs: 2, {CHECKER}", TWICE, checker_py=BETWEEN)
    solution = """
        import contextlib
        step, word = input().split()
        found = 'x' if step == 'encode' else 0
        with contextlib.suppress(OSError):
            if step == 'encode':
                open({place!r}, 'w').write(word)
            else:
                found = open({place!r}).read()
        print(found)
    """
    places = ["left", "/tmp/left-by-a-test", "../left"]
    assert_verdicts([(solution.format(place=place), "WA") for place in places])


OUTPUTS = """
groups:
  - name: main
    points: 100
    scoring: per-case
    cases:
      - {name: "01", why: the first, input: 1 2, answer: 3}
      - {name: "02", why: the second, input: 3 4, answer: 7}
"""


def test_outputs_are_handed_in_as_a_folder_or_a_zip_or_made_by_a_program():
    workspace("output_only: true", OUTPUTS)
    write("mine", {"output_1.txt": b"3\r\n", "02.out": "7", "notes.md": "left alone"})
    zipped = shutil.make_archive("mine", "zip", ".", "mine")
    results = judge("check", "p", "mine", zipped, program(ADDER)).report["results"]
    assert [(result["verdict"], result["score"]) for result in results] == [
        ("AC", 100)
    ] * 3


def test_a_missing_output_loses_only_its_case():
    workspace("output_only: true", OUTPUTS)
    write("mine", {"02.out": "7"})
    outcome = judge("check", "p", "mine")
    assert outcome.result["score"] == 50
    assert "there is no output for it" in outcome.case["message"]
    assert "Expected (the jury's answer): 3 Got: (empty)" in outcome.prose


def test_an_output_that_is_a_link_to_the_answer_earns_nothing():
    workspace("output_only: true", OUTPUTS.replace("answer: 3", "answer_file: 01.ans"))
    write(".", {"testdata/p/01.ans": "3\n", "mine/02.out": "7"})
    Path("mine/01.out").symlink_to(Path("testdata/p/01.ans").resolve())
    outcome = judge("check", "p", "mine")
    assert outcome.result["score"] == 50


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (
            "manager: j.py, interactor: j.py",
            "a problem with 'manager' cannot have this too",
        ),
        ("runs: 2", "needs a checker or an interactor"),
        ("interactor: j.py, files: {input: a}", "standard streams"),
        ("files: {input: ../a}", "the bare name of a file"),
        ("grader: testdata", "holds no source file"),
        ("manager: {program: j.py, processes: 65}", "64"),
    ],
)
def test_a_task_type_that_makes_no_sense_is_refused(settings, words):
    workspace(settings, j_py="")
    outcome = judge("list", "p")
    assert outcome.status == 2
    assert words in outcome.prose


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("files: {output: sum.out}", "reads standard input and writes sum.out"),
        (
            "grader: grader",
            "is called by a grader, which exists for cpp, java, pascal, python3",
        ),
        (
            "manager: {program: j.py, processes: 3}",
            "runs as 3 processes, and each talks to the manager over two FIFOs",
        ),
    ],
)
def test_the_listing_says_what_a_solution_must_be(settings, words):
    write(workspace(settings, j_py=""), GRADERS)
    assert f"A solution {words}." in judge("list", "p").prose

"""`judge test`: a solution, the files beside it, and flags."""

import json
import os
import signal
import subprocess
import zipfile
from itertools import takewhile
from pathlib import Path

import pytest

from tests.support import (
    ADDER,
    JUDGE,
    PATIENCE_S,
    judge,
    needs,
    needs_landlock,
    needs_proc,
    program,
    workspace,
    write,
)
from tests.support.loading import (
    fields,
)

SAMPLES = {"1.in": "1 2\n", "1.out": "3\n", "2.in": "5 5\n", "2.out": "10\n"}


def tried(source, *options, name="sol.py", **more):
    program(source, name)
    outcome = judge("test", name, "--json", "-", *options, **more)
    outcome.report = json.loads(outcome.out) if outcome.out else None
    return outcome


def all_tried(sources, *options):
    """The result of each solution, from one command."""
    names = [program(text, f"s{n}.py").name for n, text in enumerate(sources)]
    results = json.loads(judge("test", *names, "--json", "-", *options).out)["results"]
    by_name = {result["solution"]: result for result in results}
    return [by_name[name] for name in names]


def verdicts(outcome):
    return [case["verdict"] for case in outcome.result["cases"]]


def test_samples_are_found_and_a_failure_can_be_repeated():
    write("test", SAMPLES)
    right = tried(ADDER)
    assert (right.status, "found 2 samples in test/" in right.prose) == (0, True)
    outcome = tried("print(3)", "--tolerance", "0.5")
    assert (outcome.status, verdicts(outcome)) == (1, ["AC", "WA"])
    assert "test sol.py --tolerance 0.5 --case 2" in outcome.prose


def test_a_folder_or_a_zip_may_be_named_to_test_and_to_check():
    write("given", SAMPLES)
    with zipfile.ZipFile("given.zip", "w") as archive:
        for name, text in SAMPLES.items():
            archive.writestr(name, text)
    for place in ("given", "given.zip"):
        assert verdicts(tried(ADDER, "--tests", place)) == ["AC", "AC"]
        assert verdicts(judge("check", place, "sol.py")) == ["AC", "AC"]


def test_another_tools_configuration_is_no_obstacle():
    write(".", SAMPLES | {"config.yaml": "theme: dark"})
    assert tried(ADDER).status == 0


@needs_landlock
def test_the_answers_are_hidden():
    write(".", SAMPLES)
    assert verdicts(
        tried(f"print(open('{Path.cwd()}/1.out').read())", "--case", 1)
    ) == ["RE"]


def test_an_input_with_no_answer_is_shown_or_answered_by_a_brute_force():
    write(".", {"1.in": "20 22\n", "brute.py": ADDER})
    shown = tried("print('my own words')")
    assert (
        shown.status,
        "my own words" in shown.err,
        "not checked" in shown.prose,
    ) == (0, True, True)
    results = all_tried([ADDER, "print(0)"], "--brute", "brute.py")
    assert fields(results, "verdict") == ["AC", "WA"]


def test_a_brute_force_answers_through_an_interactor_that_is_found_to_be_testlibs():
    interactor = """
        #!/bin/sh
        # See file to check exit message
        echo $(( $(cat "$1") + 1 ))
        read reply
        echo "$reply" > "$2"
    """
    programs = {"talk.sh": interactor, "same.sh": '#!/bin/sh\ncmp -s "$2" "$3"'}
    write(".", programs | {"1.in": "4\n", "brute.py": "print(2 * int(input()))"})
    jury = ["--interactor", "talk.sh", "--checker", "same.sh", "--brute", "brute.py"]
    # Alone on the input, the brute force would print 8.
    results = all_tried(["print(10)", "print(8)"], *jury)
    assert fields(results, "verdict") == ["AC", "WA"]


CHECKERS = {
    "plain": "import sys\nassert abs(int(open(sys.argv[2]).read())) == int(open(sys.argv[3]).read()), 'too far'",
    "kattis": "import sys\nsys.exit(42 if abs(int(input())) == int(open(sys.argv[2]).read()) else 43)",
    "kit": "from harness.kit import Jury\nj = Jury()\nj.output.token('it', '-?' + j.answer.token())\nj.accept()",
}


@pytest.mark.parametrize("kind", CHECKERS)
@pytest.mark.parametrize("call", ["check.py", "python3 check.py"])
def test_a_checkers_convention_is_recognised(kind, call):
    write(".", SAMPLES | {"check.py": CHECKERS[kind]})
    assert verdicts(tried("#!/bin/sh\necho -3", "--checker", call, name="sol")) == [
        "AC",
        "WA",
    ]


def test_a_command_as_the_checker():
    write(".", SAMPLES)
    assert verdicts(tried("print(3)", "--checker", "diff -w {output} {answer}")) == [
        "AC",
        "WA",
    ]


def test_named_files():
    write(".", SAMPLES | {"3.in": "1 1\n"})
    named = "print(sum(map(int, open('a.in').read().split())), file=open('a.out', 'w'))"
    assert (
        verdicts(
            tried(
                named, "--files", "a.in", "a.out", "--brute", program(named, "brute.py")
            )
        )
        == ["AC"] * 3
    )
    assert (
        "it wrote no file a.out, and printed to standard output"
        in tried(ADDER, "--files", "-", "a.out").message
    )
    linking = f"import os\nos.symlink('{Path.cwd()}/1.out', 'a.out')"
    assert tried(linking, "--files", "a.in", "a.out").verdict == "WA"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--checker", "sol.py", "--tolerance", "1"], "not both"),
        (["--tool", "sol.py", "--interactor", "sol.py"], "not both"),
        (["--runs", "3"], "--runs repeats"),
        (["--tool-accepts", "ok"], "what a --tool prints"),
        (["--tool", "sol.py", "--tool-accepts", "(ok"], "no regular expression"),
        (
            ["--tool", "sol.py", "--tool-accepts", "ok|"],
            "even when the tool prints nothing",
        ),
        (["--interactor", "nowhere.py"], "--interactor nowhere.py: no such file"),
        (["--interactor", "sol.py 'open"], "no closing quotation"),
        (["--files", "../a", "b"], "plain file names"),
        (["--tool", "sol.py -f {input}"], "no samples were found"),
        ([], "no samples in"),
    ],
)
def test_a_mistake_in_the_flags(options, words):
    outcome = tried(ADDER, *options)
    assert (outcome.status, words in outcome.err) == (2, True)


ASKS = "import sys\nprint({}, flush=True)\nassert int(input()) == 2 * int({}), 'not the double'"
SHELL_DOUBLES = "#!/bin/sh\nread n; echo $((2 * n))"
DOUBLES = "print(2 * int(input()))"


@pytest.mark.parametrize(
    ("interactor", "call", "cases"),
    [
        (ASKS.format(7, 7), "j.py", ["1", "2"]),
        (ASKS.format(*["open(sys.argv[1]).read().split()[0]"] * 2), "j.py", ["1", "2"]),
        (
            ASKS.format(*["open(sys.argv[2]).read().split()[0]"] * 2),
            "j.py -f {input}",
            ["1", "2"],
        ),
        (ASKS.format(*["sys.argv[1:] == ['0'] and 4"] * 2), "j.py 0", ["run-1"]),
        ("print(1, flush=True)\nexit(0 if input() == '2' else 5)", "j.py", ["1", "2"]),
        (
            "import sys\nopen(sys.argv[2])\nprint(1, flush=True)\nexit(42 if input() == '2' else 43)",
            "j.py",
            ["1", "2"],
        ),
    ],
    ids=[
        "fixed",
        "reads its case",
        "named input",
        "exact arguments",
        "any status",
        "kattis",
    ],
)
def test_an_interactor_written_in_five_minutes(interactor, call, cases):
    write(".", SAMPLES | {"j.py": interactor})
    right = tried(SHELL_DOUBLES, "--interactor", call, name="right.sh")
    assert (right.status, fields(right.result["cases"], "name")) == (0, cases)
    wrong = tried("#!/bin/sh\nread n; echo -1", "--interactor", call, name="wrong.sh")
    assert wrong.verdict == "WA"


def test_runs_repeat_an_interactor_that_draws_its_own_secrets():
    write(
        ".",
        {
            "j.py": "import os, sys\nassert len(sys.argv) == 1\n"
            + ASKS.format(*["os.environ['JUDGE_SEED']"] * 2)
        },
    )
    outcome = tried(
        "print(min(4, 2 * int(input())))", "--interactor", "j.py", "--runs", 3
    )
    assert (verdicts(outcome), outcome.message) == (
        ["AC", "AC", "WA"],
        "AssertionError: not the double",
    )


@pytest.mark.parametrize(
    "interactor",
    ["import sys\nsys.argv[1]", "input()\nundefined_name", "import os\nos.kill(0, 11)"],
)
def test_an_interactors_own_error_is_no_rejection(interactor):
    assert (
        tried("print(1)", "--interactor", program(interactor, "j.py")).verdict == "JE"
    )


TOOL = """
import argparse, subprocess, sys, traceback
parser = argparse.ArgumentParser()
parser.add_argument("-f", type=open, required=True)
parser.add_argument("program", nargs="+")
args = parser.parse_args()
number = int(args.f.read().split()[0])
with subprocess.Popen(" ".join(args.program), shell=True, stdin=-1, stdout=-1, text=True) as p:
    try:
        print(number, file=p.stdin, flush=True)
        assert p.stdout.readline().strip() == str(2 * number), "not the double"
        assert p.poll() is None, "it ended early"
        assert p.stdout.readline() == "", "extra output"
    except AssertionError:
        traceback.print_exc()
    else:
        print("Success")
    print("exit code", p.wait())
"""


UNDER_THE_TOOL = [
    (DOUBLES, "AC", ""),
    ("print(0)", "WA", "not the double"),
    ("input()\nprint(0, flush=True)\ninput()", "WA", "not the double"),
    ("print(0, flush=True)\nwhile True: pass", "WA", "not the double"),
    (DOUBLES + "\nprint(1)", "WA", "extra output"),
    (
        "import sys\n" + DOUBLES + "\nsys.stdin.readline()",
        "ILE",
        "Its output '2\\n' was held back",
    ),
    ("raise KeyError", "RE", "status 1"),
    (DOUBLES + "\nexit(3)", "RE", "status 3"),
    ("while True: pass", "TLE", "CPU time"),
    ("import time\ntime.sleep(60)", "TLE", "wall time"),
    ("x = b'x' * (200 << 20)", "MLE", "memory limit"),
]


@needs_proc
def test_a_testing_tool_that_always_exits_with_0():
    write(".", SAMPLES | {"tool.py": TOOL})
    options = ("--tool", "tool.py", "--tool-accepts", "^Success", "--case", 1)
    limits = ("--memory-limit", 64, "--time-limit", 0.4)
    results = all_tried([source for source, _, _ in UNDER_THE_TOOL], *options, *limits)
    for result, (_, verdict, words) in zip(results, UNDER_THE_TOOL, strict=True):
        assert (result["verdict"], words in result["message"]) == (verdict, True)
        if verdict != "AC":
            assert {"from": "interactor", "text": "1\n"} in result["cases"][0][
                "transcript"
            ]


@needs_proc
@needs_landlock
def test_under_a_tool_the_solution_is_still_confined():
    write(".", SAMPLES | {"tool.py": TOOL})
    assert (
        tried(f"open('{Path.cwd()}/1.in')\n{DOUBLES}", "--tool", "tool.py").verdict
        == "RE"
    )


TWICE = """
import subprocess, sys
text = input()
for _ in range(2):
    text = subprocess.run(sys.argv[1:], input=text, capture_output=True, text=True).stdout
sys.exit(None if text == "4\\n" else "Wrong answer: not four")
"""


@needs_proc
def test_a_tool_that_reads_standard_input_and_starts_the_solution_twice():
    write(".", {"1.in": "1\n", "tool.py": TWICE})
    sources = [
        "import sys\nprint(2 * int(sys.stdin.read()))",
        "print(3)",
        "assert input() == '1'\nprint(2)",
    ]
    results = all_tried(sources, "--tool", "tool.py")
    assert fields(results, "verdict") == ["AC", "WA", "RE"]
    assert results[1]["message"] == "in pass 2: Wrong answer: not four"


@needs_proc
@pytest.mark.parametrize(
    ("tool", "words"),
    [
        (TOOL, "without starting the solution"),
        (
            TOOL.replace(", required=True", "")
            .replace("int(args.f.read().split()[0])", "1")
            .replace(", flush=True", ""),
            "did not flush",
        ),
    ],
    ids=["usage", "flush"],
)
def test_a_tools_own_fault(tool, words):
    outcome = tried(DOUBLES, "--tool", program(tool, "tool.py"))
    assert (outcome.verdict, words in outcome.message) == ("JE", True)


def test_keep_writes_whole_files():
    write(".", {"big.in": "1\n" * 50_000, "big.out": "2\n"})
    source = "import sys\ntext = sys.stdin.read()\nprint(text, end='')\nsys.stderr.write(text * 5)"
    assert tried(source, "--keep", "kept").verdict == "WA"
    sizes = {
        path.name: path.stat().st_size
        for path in Path("kept").rglob("*")
        if path.is_file()
    }
    assert sizes == {
        "big.in": 100_000,
        "big.out": 100_000,
        "big.ans": 2,
        "big.err": 500_000,
    }


def test_keep_writes_a_long_dialogues_whole_output_and_the_report_stays_short():
    write(".", {"j.py": "import sys\nsys.exit(len(sys.stdin.read()) > 0)"})
    outcome = tried(
        "print('x' * 2_999_999)",
        "--interactor",
        "j.py",
        "--convention",
        "plain",
        "--keep",
        "kept",
    )
    assert next(Path("kept").rglob("*.out")).stat().st_size == 3_000_000
    assert outcome.case["transcript_omitted_bytes"] == 3_000_000 - 1056 * 1024


def test_one_input_is_tried_and_not_added():
    workspace(
        "reference: r.py, validator: v.py",
        r_py=ADDER,
        v_py="exit(42 if '0' not in input() else 43)",
    )
    before = Path("testdata/p/tests.yaml").read_text()
    outcomes = [
        judge("check", "p", program("print(3)"), "--input", "-", stdin=text)
        for text in (b"2 1", b"4 4", b"0")
    ]
    assert [outcome.status for outcome in outcomes] == [0, 1, 2]
    assert "check p solution.py --input -" in outcomes[1].prose
    assert Path("testdata/p/tests.yaml").read_text() == before


def test_one_input_for_a_package_is_answered_by_its_accepted_solution():
    files = {
        "problem.yaml": "",
        ".timelimit": "2",
        "data/secret/1.in": "1 2",
        "data/secret/1.ans": "3",
    }
    write("pkg", files | {"submissions/accepted/a.py": ADDER})
    assert (
        judge(
            "check", "pkg", program("print(3)"), "--input", program("4 4", "mine.txt")
        ).verdict
        == "WA"
    )


@needs("gcc")
def test_watch_judges_each_save_with_the_last_failure_first():
    write(
        ".",
        SAMPLES
        | {
            "value.h": "#define V 3",
            "s.c": '#include <stdio.h>\n#include "value.h"\nint main() { V; }',
        },
    )

    def next_round():
        return "".join(
            takewhile(
                lambda line: not line.startswith("Waiting for a save"), watching.stdout
            )
        )

    def save(name, text):
        os.replace(program(text, "draft"), name)
        return next_round()

    argv = [
        "timeout",
        "--preserve-status",
        str(PATIENCE_S),
        JUDGE,
        "test",
        "s.c",
        "--watch",
    ]
    with subprocess.Popen(
        argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as watching:
        assert "WA on case 1" in next_round()
        said = save("value.h", '#define V puts("3")')
        assert said.index("First the case that failed last, 1: AC") < said.index(
            "WA on case 2"
        )
        assert "CE" in save("value.h", "#error")
        assert "failed last, 2: AC" in save(
            "value.h", '#define V int a, b; scanf("%d%d", &a, &b); printf("%d", a + b)'
        )
        assert "3 cases" in save("3.in", "1 1")
        watching.send_signal(signal.SIGINT)
        assert watching.wait(PATIENCE_S) == 130

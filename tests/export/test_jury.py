"""Jury programs of every convention, and every shape of task, in an exported package."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import pytest

from tests.support import ADDER, judge, long, needs, workspace, write
from tests.support.exports import (
    SHELL,
    VERSIONS,
    built_from_links,
    contestants,
    exported,
    kept_by_command,
    refusal,
)
from tests.support.loading import loaded

PYPY = shutil.which("pypy3")  # before pyenv leaves PATH

# It rules as the output tells it to.
TESTLIB = """#!/bin/sh
read status said < "$2"
echo "$said" >&2
[ $# = 4 ] && [ "$4" = "two words" ] || exit 3
exit $status
"""
SHELL_ADDER = SHELL + "read a b\necho $((a + b))\n"


def prints(text):
    return f"{SHELL}echo '{text}'\n"


def test_a_testlib_checker(kept):
    texts = contestants(
        accepted__right=prints("0 ok"),
        partially_accepted__points=prints("7 points 8.5"),
        partially_accepted__percent=prints("80 partially correct (80) so so"),
        wrong_answer__format=prints("2 wrong output format no number"),
    )
    settings = "checker: {program: check, convention: testlib, full_points: 10, args: [two words]}"
    workspace(settings, check=TESTLIB, **texts)
    assert kept("p") == {
        "right": ("AC", 100),
        "points": ("AC", 85),
        "percent": ("AC", 40),
        "format": ("WA", 0),
    }
    beyond_the_jury = {
        "fails.sh": prints("3 FAIL the answer is wrong"),
        "crashes.sh": prints("127"),
        "high.sh": prints("7 points 11"),
    }
    write(
        ".", beyond_the_jury | {"format.sh": prints("2 wrong output format no number")}
    )
    for package in ("./outlega", "./out2025"):
        results = judge("check", package, *beyond_the_jury, "format.sh").by_solution
        assert [results[name]["verdict"] for name in beyond_the_jury] == ["JE"] * 3
        assert "no number" in results["format.sh"]["message"]


def test_a_script_that_uses_another_file_is_refused_until_both_are_in_a_folder(kept):
    script = SHELL + 'exec sh "$(dirname "$0")/compare.sh" "$@"'
    compare = 'cmp -s - "$2" && exit 42\nexit 43'
    texts = contestants(accepted__right=SHELL_ADDER, wrong_answer__off=prints(4))
    settings = "checker: {{program: {}, convention: kattis}}"
    write(".", {"jury/run": script, "jury/compare.sh": compare})
    workspace(settings.format("jury/run"), **texts)
    assert "the script run names jury/compare.sh" in refusal("p", "legacy")
    workspace(settings.format("jury"))
    assert kept("p", ["legacy"]) == {"right": ("AC", 100), "off": ("WA", 0)}


@needs("gcc")
def test_a_cms_checker_is_built_with_its_header(kept):
    checker = (
        '#include "../lib/share.h"\nint main(int c, char **v) { return share(v[3]); }\n'
    )
    header = """
    #include <stdio.h>
    int share(char *p) { int n = 0; fscanf(fopen(p, "r"), "%d", &n); printf("%f", n / 4.); return 0; }
    """
    texts = contestants(
        accepted__right=prints(4),
        partially_accepted__some=prints(1),
        wrong_answer__no=prints(0),
    )
    write(
        workspace("checker: {program: jury/check.c, convention: cms}", **texts),
        {"jury/check.c": checker, "lib/share.h": header},
    )
    assert kept("p") == {"right": ("AC", 100), "some": ("AC", 25), "no": ("WA", 0)}


def test_the_comparison_by_lines_needs_nothing_of_ours(kept):
    tests = 'groups: [{name: main, points: 100, cases: [{name: only, input: "", answer: 1 2}]}]'
    workspace(
        "compare: [white_diff]",
        tests,
        **contestants(accepted__a=prints("1  2"), wrong_answer__b=prints("1\n2")),
    )
    assert kept("p") == {"a": ("AC", 100), "b": ("WA", 0)}
    answer = next(Path("out2025/data").rglob("*.ans"))
    call = [*built_from_links(Path("out2025/output_validator")), answer, answer, "./"]
    assert [
        subprocess.run(call, input=output).returncode for output in (b"1 2", b"1\n2")
    ] == [42, 43]


@needs("pypy3")
def test_an_adapter_finds_a_newer_python_where_python3_is_pypy(monkeypatch):
    workspace("compare: [white_diff]")
    folder = exported("p", "2025-09")
    pythons = {"python3": PYPY, "python3.11": sys.executable}
    write(
        "first",
        {name: f'#!/bin/sh\nexec {python} "$@"' for name, python in pythons.items()},
    )
    monkeypatch.setenv("PATH", f"{Path.cwd()}/first:{os.environ['PATH']}")
    answer = next(folder.rglob("*.ans"))
    call = [built_from_links(folder / "output_validator")[-1], answer, answer, "./"]
    assert subprocess.run(call, input=answer.read_bytes()).returncode == 42


def test_a_testlib_validator_gets_its_groups_arguments():
    validator = "import sys\nsys.exit(3 if int(input()) > int(sys.argv[1]) else 0)"
    tests = """
    groups:
      - {name: small, points: 40, validator_args: [5], cases: [{name: a, input: 5, answer: 1}]}
      - {name: large, points: 60, validator_args: [50], cases: [{name: b, input: 50, answer: 1}]}
    """
    workspace(
        "validator: {program: valid.py, convention: testlib}",
        tests,
        valid_py=validator,
        **contestants(accepted__a=prints(1)),
    )
    for version in VERSIONS:
        folder = exported("p", version)
        Path(version).mkdir()
        with chdir(version):
            validator = built_from_links(folder / "input_validators/validator")
        small, large = (
            [*validator, *case.validations[0][0][1]]
            for case in loaded(folder).tests.cases.values()
        )
        trials = [(small, b"5\n"), (small, b"6\n"), (large, b"50\n")]
        statuses = [
            subprocess.run(call, input=data).returncode for call, data in trials
        ]
        assert statuses == [42, 43, 42]

        (folder / "data/secret/1-small/1-a.in").write_text("6\n")
        audit = judge("verify", folder).prose
        invalid = re.findall(r"case '(\S+)': invalid input", audit)
        assert invalid == ["secret/1-small/1-a"]


INTERACTOR = """#!/bin/sh
read numbers < "$1"
echo $numbers
exec >&-
read said
echo $said > "$2"
[ "$said" -ge 0 ] || exit 1
"""
SAME = SHELL + 'read output < "$2"\nread answer < "$3"\n[ "$output" = "$answer" ]'
INTERACTOR_IN_PYTHON = """
import os, sys
print(open(sys.argv[1]).read().strip(), flush=True)
os.close(1)
said = sys.stdin.read()
open(sys.argv[2], "w").write(said)
sys.exit(0 if said.strip().isdigit() else 1)
"""
SAME_IN_PYTHON = "import sys\nsys.exit(open(sys.argv[2]).read().split() != open(sys.argv[3]).read().split())"


def talking(language, settings="", **files):
    """A workspace with a testlib interactor, and a checker that reads what it writes."""
    extension, interactor, checker = {
        "shell": ("", INTERACTOR, SAME),
        "python": (".py", INTERACTOR_IN_PYTHON, SAME_IN_PYTHON),
    }[language]
    workspace(
        f"interactor: {{program: talk{extension}, convention: testlib}}, "
        f"checker: {{program: check{extension}, convention: testlib}}, {settings}",
        **{f"talk{extension}": interactor, f"check{extension}": checker},
        **files,
    )


@pytest.mark.parametrize("language", ["shell", "python"])
def test_a_checker_after_an_interactor(kept, language):
    texts = contestants(
        accepted__to_the_end=SHELL + "set -- $(cat)\necho $(($1 + $2))",
        wrong_answer__by_interactor=prints("x"),
        wrong_answer__by_checker=prints(4),
        run_time_error__crash=SHELL + "exit 1",
    )
    talking(language, **texts)
    assert [verdict for verdict, _ in kept("p").values()] == ["AC", "WA", "WA", "RE"]


BETWEEN = """
import os, sys
given, output, answer = (open(path).read().split() for path in sys.argv[1:4])
if os.environ["JUDGE_PASS"] == "1" and output[0] == "hint":
    print("second", output[1])
else:
    sys.exit(given != ["1", "2"] or output != answer)
"""
TWICE = """#!/bin/sh
read a b
if [ $a = second ]; then echo {}; else echo hint $((a + b)); fi
"""


def test_run_twice_is_multi_pass():
    texts = contestants(
        accepted__right=TWICE.format("$b"),
        wrong_answer__late=TWICE.format(0),
        wrong_answer__early=prints(4),
    )
    workspace(
        "checker: {program: check.py, convention: testlib}, runs: 2",
        check_py=BETWEEN,
        **texts,
    )
    assert kept_by_command("p", ["2025-09"]) == {
        "right": ("AC", 100),
        "late": ("WA", 0),
        "early": ("WA", 0),
    }
    assert "runs more than once on each case; --format 2025-09" in refusal(
        "p", "legacy"
    )


@pytest.mark.parametrize("language", ["shell", long("python")])
@pytest.mark.parametrize("second_run", ["interactive", "batch"])
def test_run_twice_with_an_interactor(kept, second_run, language):
    texts = contestants(
        accepted__right=SHELL + "read a b\necho $((a + ${b:-0}))",
        wrong_answer__doubles=SHELL + "read a b\necho $((a + ${b:-0} + 1))",
    )
    talking(language, f"runs: 2, second_run: {second_run}", **texts)
    assert kept("p", ["2025-09"]) == {"right": ("AC", 100), "doubles": ("WA", 0)}


MANAGER = """
import sys
with open(sys.argv[2], "w") as outward:
    print(input(), open("input.txt").read(), file=outward)
print({"6": 1, "5": 0.5}.get(open(sys.argv[1]).readline().strip(), 0))
"""
BY_NAME = (
    "import sys\nsys.stdin = open(sys.argv[1])\nsys.stdout = open(sys.argv[2], 'w')\n"
)


@pytest.mark.parametrize(
    ("streams", "start", "versions"),
    [
        ("standard", SHELL, VERSIONS),
        ("fifos", SHELL + 'exec < "$1" > "$2"\n', VERSIONS[1:]),
    ],
    ids=["standard", "fifos"],
)
def test_a_manager_of_one_process_is_an_interactor(streams, start, versions):
    texts = contestants(
        accepted__right=start + "read a b c d\necho $((a + b + c + d))",
        partially_accepted__half=start + "read line\necho 5",
        wrong_answer__silent=start + "read line",
        run_time_error__crash=start + "read line\nexit 1",
    )
    workspace(
        f"manager: {{program: manager.py, streams: {streams}}}",
        manager_py=MANAGER,
        **texts,
    )
    assert kept_by_command("p", versions) == {
        "right": ("AC", 100),
        "half": ("AC", 50),
        "silent": ("WA", 0),
        "crash": ("RE", 0),
    }


TRUSTING_MANAGER = """
import sys
with open(sys.argv[2], "w") as outward:
    print(input(), file=outward)
said = open(sys.argv[1]).readline()
if not said:
    print(0)
    print("Judge Failure", file=sys.stderr)
else:
    print(int(int(said) == 3))
"""


def test_a_crash_stays_a_crash_and_a_managers_own_fault_stays_the_jurys(kept):
    texts = contestants(
        accepted__right=SHELL_ADDER, run_time_error__crash=SHELL + "read line\nexit 1"
    )
    workspace(
        "manager: {program: manager.py, streams: standard}",
        manager_py=TRUSTING_MANAGER,
        **texts,
    )
    assert kept("p") == {"right": ("AC", 100), "crash": ("RE", 0)}
    write(".", {"word.py": "input()\nprint('three')"})
    assert judge("check", "./outlega", "word.py").verdict == "JE"


@pytest.mark.parametrize(
    ("manager", "solution"),
    [
        (MANAGER, "print('starting', flush=True)\n" + BY_NAME + ADDER),
        (
            MANAGER.replace("[1]", "[-1]").replace("[2]", "[1]"),
            BY_NAME.replace("[1]", "[-1]").replace("[2]", "[1]") + ADDER,
        ),
    ],
    ids=["it prints beside its FIFO", "the FIFOs go the other way"],
)
def test_fifos_that_the_standard_streams_cannot_stand_for_are_refused(
    manager, solution
):
    workspace(
        "manager: manager.py, limits: {time: 0.2, jury_time: 0.5}",
        manager_py=manager,
        **contestants(accepted__right=solution),
    )
    # The refusal comes only after the solution has been accepted as it stands.
    assert "with those accepted/right.py gets" in refusal("p", "2025-09")


def test_a_stub_that_imports_the_solution_and_takes_fifos(kept):
    files = {
        "graders/grader.py": BY_NAME
        + "import task\nprint(task.add(*map(int, input().split())))",
        "contestant/p/accepted/right.py": "def add(*numbers): return sum(numbers)",
    }
    write(
        workspace(
            "manager: manager.py, grader: {folder: graders, solution: task}",
            manager_py=MANAGER,
        ),
        files,
    )
    assert kept("p", ["2025-09"]) == {"right": ("AC", 100)}


GRADERS = {
    "graders/grader.py": "import task\nprint(task.add(*map(int, input().split())))",
    "graders/grader.c": '#include <stdio.h>\n#include "task.h"\nint main() { printf("%d", add(1, 2)); }',
    "graders/task.h": "int add(int, int);",
    "graders/grader.java": "class grader { public static void main(String[] a) { System.out.print(task.add(1, 2)); } }",
    "contestant/p/accepted/in_python.py": "def add(a, b): return a + b",
    "contestant/p/accepted/in_c.c": '#include "task.h"\nint add(int a, int b) { return a + b; }',
    "contestant/p/wrong_answer/in_java.java": "public class task { static int add(int a, int b) { return a; } }",
}


@needs("gcc")
@needs("javac")
def test_graders_are_included_files():
    write(workspace("grader: {folder: graders, solution: task}"), GRADERS)
    assert kept_by_command("p") == {
        "in_python": ("AC", 100),
        "in_c": ("AC", 100),
        "in_java": ("WA", 0),
    }


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("manager: {program: m.py, processes: 2}", "m.py talks to 2 processes"),
        ("manager: m.py", "takes its FIFOs or number as arguments; --format 2025-09"),
        ("output_only: true", "an output-only task"),
        ("files: {output: sum.out}", "its solutions use sum.out"),
    ],
)
def test_what_cannot_be_expressed_is_refused_by_name(settings, cause):
    workspace(settings, m_py="")
    assert cause in refusal("p", "legacy")


def test_contestants_go_along_under_any_name_or_are_named():
    texts = {
        "accepted/my sum (2).py": "from _adding import add\nadd()",
        "accepted/_adding.py": f"def add(): {ADDER}",
        "wrong_answer/a.py": "print(0)",
        "rejected/a.py": "print(1)",
        "compile_error/b.py": "(",
    }
    write(workspace(), {f"contestant/p/{name}": text for name, text in texts.items()})
    assert (
        "compile_error/b.py is left out: it does not compile"
        in judge("export", "p", "out").prose
    )
    outcome = judge("run", "./out")
    assert (
        outcome.status,
        [each["verdict"] for each in outcome.by_solution.values()],
    ) == (0, ["AC", "WA", "WA"])
    assert "not an empty folder" in judge("export", "p", "out").prose

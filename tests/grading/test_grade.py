"""`judge grade`, through the real command."""

import json
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support import JUDGE, PATIENCE_S, judge, needs, wait_until, write
from tests.support.docs import walk_through
from tests.support.grading import (
    COURSE,
    MAX,
    SMALL_SUM,
    SUM,
    SUM_IN_C,
    course,
    grade,
    marks,
    zipped,
)


def test_standings_with_subtasks_shared_ranks_and_notes():
    course(
        {
            **{"student1/two_sum.py": SUM, "student1/largest.py": MAX},
            **{"student2/two_sum.py.txt": SMALL_SUM, "student2/largest.py": "print(9)"},
            **{"student3/Two Sum.py": SMALL_SUM, "student3/largest.py": "print(3 * 3)"},
            **{
                "student4/two_sum.py": "def (",
                "student5/largest/a.py": MAX,
                "student5/largest/b.py": MAX,
            },
        }
    )
    outcome = grade("class")
    assert outcome.status == 0
    assert marks(outcome) == {
        "student1": [100, 100],
        "student2": [40, 100],
        "student3": [40, 100],
        "student4": [0, "missing"],
        "student5": ["missing", "unclear"],
    }
    lines = outcome.report["standings"]
    assert [(line["rank"], line["total"]) for line in lines] == [
        (1, 200),
        (2, 140),
        (2, 140),
        (4, 0),
        (4, 0),
    ]
    assert [line["problems"]["two_sum"]["identical_set"] for line in lines[:3]] == [
        None,
        "student2",
        "student2",
    ]
    for said in (
        "Person Got Score small large student1 AC 100 40 60 student2 WA 40 40 0",
        "2 student3 40 100 140 4 student4 0 - 0 4 (open) student5 - unclear 0 (open)",
        "student2, two_sum: judged student2/two_sum.py.txt as python3",
        "student4, two_sum: student4/two_sum.py does not build: SyntaxError",
        "Identical solutions two_sum: student2, student3",
    ):
        assert said in outcome.prose
    lost = next(
        result
        for result in outcome.report["results"]
        if result["solution"] == "student2"
    )
    assert [case["name"] for case in lost["cases"]] == ["shown", "tens", "hidden-name"]
    assert lost["path"] == "class/student2/two_sum.py.txt"
    assert "/judge-" not in json.dumps(outcome.report)


def test_a_file_that_does_not_compile_is_no_run_time_error():
    course(
        {
            "broken/two_sum.py": "print(3)\nreturn",
            "broken/largest.py": MAX,
            "crashes/two_sum.py": "exec('(')",
            "helped/two_sum.py": "import lib\nreturn",
            "helped/lib.py": SUM,
        }
    )
    results = grade("class", "two_sum").by_solution
    verdicts = {person: result["verdict"] for person, result in results.items()}
    assert verdicts == {"broken": "CE", "crashes": "RE", "helped": "CE"}
    assert results["broken"]["cases"] == []


def test_a_zip_in_a_code_page_gets_a_note_and_an_option():
    course({})
    name = "表示\u3000太郎"  # its first letter ends in the byte of a backslash
    stand_in = "x" * len(name.encode("cp932"))
    data = zipped({f"{stand_in}/largest.py": MAX, "student2/lagrest.py": MAX})
    Path("class.zip").write_bytes(data.replace(stand_in.encode(), name.encode("cp932")))
    assert "--zip-encoding" in grade("class.zip").err
    outcome = grade(
        "class.zip", "--zip-encoding", "cp932", "--csv", "m.csv", "--feedback", "pages"
    )
    assert marks(outcome) == {
        name: ["missing", 100],
        "student2": ["missing", "unclear"],
    }
    assert "--zip-encoding" not in outcome.err
    assert (
        name in Path("m.csv").read_text(),
        name in Path(f"pages/{name}.html").read_text(),
    ) == (True, True)
    assert "  Person     Got  Score\n  表示 太郎  AC     100\n" in outcome.out
    assert grade("class.zip", "--zip-encoding", "klingon").status == 2


def test_a_missing_compiler_and_a_judge_error_are_open_and_never_zero():
    course(
        {
            "student1/two_sum.py": SUM,
            "student2/two_sum.zig": "main()",
            "student3/largest.py": "print('boom')",
        }
    )
    language = (
        "languages:\n  zig: {extensions: [.zig], run: 'no-such-compiler {main}'}\n"
    )
    write(
        ".",
        {
            "config.yaml": language
            + "problems:\n  two_sum: {}\n  largest: {checker: checker.py}\n",
            "checker.py": "import sys\nsys.exit(42 if int(input()) == 9 else 43)",
            "class/student4/largest.py": MAX,
        },
    )
    outcome = grade("class", "--csv", "-")
    assert outcome.status == 3
    assert outcome.out.splitlines()[1:] == [
        "1,student1,100,,100",
        "1,student4,,100,100",
        "3 (open),student2,not judged,,0 (open)",
        "3 (open),student3,,judge error,0 (open)",
    ]
    assert "zig needs no-such-compiler" in outcome.prose
    write(".", {"checker.py": "def ("})
    outcome = grade("class")
    assert (marks(outcome)["student1"], marks(outcome)["student4"]) == (
        [100, "missing"],
        ["missing", "judge error"],
    )


@needs("gcc")
def test_no_file_stops_the_others():
    course(
        {
            "two_sum/student1.py": SUM,
            "two_sum/student2.c": "#error No space left on device\n",
        }
    )
    write(
        "class",
        {
            "two_sum/student3.py": b"\xff\0\1",
            "two_sum/student4.py": "",
            "two_sum/\udcff\n.py": SUM,
        },
    )
    outcome = grade(
        "class",
        "two_sum",
        "--csv",
        "m.csv",
        "--xlsx",
        "m.xlsx",
        "--html",
        "m.html",
        "--feedback",
        "pages",
    )
    found = marks(outcome)
    assert found.pop("student2") == [0]
    assert found == {
        "student1": [100],
        "\udcff\n": [100],
        "student3": [0],
        "student4": [0],
    }
    assert len(list(Path("pages").iterdir())) == 5


@needs("gcc")
@needs("javac")
def test_programs_of_several_files():
    helper = "def add(a, b): return a + b\n"
    calls = SUM_IN_C.replace("a + b", "add(a, b)")
    course(
        {
            "student1_1_5_two_sum-1.py": "from helper import add\nprint(add(*map(int, input().split())))",
            "student1_1_6_helper-1.py": helper,
            "student2_2_7_work.zip": zipped(
                {
                    "two_sum/two_sum.c": '#include "../lib/util.h"\n' + calls,
                    "two_sum/generator.c": "int main() {}",
                    "lib/util.h": "int add(int, int);",
                    "lib/util.c": "int add(int a, int b) { return a + b; }",
                    "lib/unfinished.c": "int (",
                }
            ),
            "student3_3_8_TwoSum-2.java": """
                public class TwoSum { public static void main(String[] x) {
                    var in = new java.util.Scanner(System.in);
                    System.out.println(Adder.add(in.nextInt(), in.nextInt())); } }
                """,
            "student3_3_9_Adder.java": """
                public class Adder { static int add(int a, int b) { return a + b; }
                    public static void main(String[] x) {} }
                """,
        }
    )
    outcome = grade("class", "--time-limit", 10)
    assert marks(outcome) == {f"student{n}": [100, "missing"] for n in (1, 2, 3)}


def test_packages_are_problems_too():
    package = {
        "problem.yaml": "name: Adding\n",
        "data/secret/1.in": "1 2\n",
        "data/secret/1.ans": "3\n",
    }
    write("adding", package | {"include/python3/tools.py": "add = sum\n"})
    write(
        "lowest",
        package | {"problem.yaml": "type: scoring\ngrading: {objective: min}\n"},
    )
    uses_overlay = "from tools import add\nprint(add(map(int, input().split())))"
    Path("class.zip").write_bytes(
        zipped({"all/student1.py": uses_overlay, "all/student2.py": MAX})
    )
    assert marks(grade("class.zip", "adding", "--time-limit", 2)) == {
        "student1": [100],
        "student2": [0],
    }
    lines = grade("class.zip", "lowest", "--time-limit", 2).report["standings"]
    assert [line["rank"] for line in lines] == [1, 1]
    write("class", {"student1.py": MAX, "student2.py": SUM})
    assert list(marks(grade("class", "lowest", "--time-limit", 2)).items()) == [
        ("student2", [1]),
        ("student1", [0]),
    ]
    assert "grade it apart" in grade("class.zip", "adding", "lowest").err


def test_an_interrupt_keeps_what_is_done():
    started = Path("started").absolute()
    waits = f"import time\nopen({str(started)!r}, 'w')\ntime.sleep(600)"
    course(
        {
            "student1/two_sum.py": SUM,
            "student1/largest.py": MAX,
            "student2/two_sum.py": waits,
        }
    )
    words = [
        "grade",
        "class",
        "--csv",
        "-",
        "--no-sandbox",
        "--jobs",
        "1",
        "--time-limit",
        "300",
    ]
    with subprocess.Popen(
        [JUDGE, *words], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as running:
        wait_until(started.exists)
        running.send_signal(signal.SIGINT)
        out, _ = running.communicate(timeout=PATIENCE_S)
    assert running.returncode == 130
    assert out.splitlines()[1:] == [
        "1 (open),student1,100,interrupted,100 (open)",
        "2 (open),student2,interrupted,,0 (open)",
    ]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["nowhere"], "no such folder or zip"),
        (["config.yaml"], "expected a folder or a zip"),
        (["class"], "name that problem after the class"),
        (
            ["class.zip", "--csv", "class.zip"],
            "--csv would replace class.zip, but this command reads it",
        ),
        (["class", "--csv", "m", "--xlsx", "m"], "--csv and --xlsx name the same file"),
        (["class", "--feedback", "."], "a folder of their own"),
        (["class", "--feedback", "config.yaml"], "is not a folder"),
    ],
)
def test_bad_usage(words, said):
    write(
        ".",
        COURSE
        | {"class/student1.py": SUM, "class.zip": zipped({"student1/largest.py": MAX})},
    )
    outcome = judge("grade", *words)
    assert outcome.status == 2
    assert said in outcome.err


def test_the_example_in_the_docs():
    walk_through("grading.md")

"""Polygon packages, through the real command."""

import shutil

import pytest

from tests.formats.together import of_each, run_together
from tests.support import (
    ADDER,
    judge,
    needs,
    needs_landlock,
    program,
    short_and_long,
    snapshot,
)
from tests.support.loading import check_all, fields
from tests.support.polygon import (
    CHECKER,
    SCORING_CHECKER,
    generated,
    group,
    package,
    solution,
    source,
)

SMALL_ONLY = "a, b = map(int, input().split())\nprint(a + b if a < 10 else 0)\n"
CRASHES_ON_LARGE = "a, b = map(int, input().split())\nassert a < 10\nprint(a + b)\n"


def check(root, text, name="mine.py"):
    return judge("check", root, program(text, name))


def misses(outcome):
    return {
        name: result["unexpected"]
        for name, result in outcome.by_solution.items()
        if result["unexpected"]
    }


def test_tests_and_answers_are_made_and_the_package_is_left_alone():
    root = package(
        {"solutions/small.py": SMALL_ONLY},
        solutions=solution("small.py", "wrong-answer"),
    )
    before = snapshot(root)
    outcome = judge("run", root, shutil.make_archive("sum-3$linux", "zip", root))
    assert outcome.status == 0, outcome.prose
    verdicts = [
        (result["solution"], fields(result["cases"], "verdict"))
        for result in outcome.report["results"]
    ]
    assert (
        verdicts
        == [("accepted/main.py", ["AC", "AC"]), ("wrong_answer/small.py", ["AC", "WA"])]
        * 2
    )
    assert snapshot(root) == before


def test_a_full_package_from_windows_keeps_its_blanks_and_needs_no_generator():
    exact = "import sys\nsys.exit(open(sys.argv[2], 'rb').read() != open(sys.argv[3], 'rb').read())\n"
    tests = {
        "tests/01": b"1 \r\n\r\n",
        "tests/01.a": b"1 \r\n\r\n",
        "tests/02": b"2\n",
        "tests/02.a": b"2\n",
    }
    root = package(
        {
            **tests,
            "files/check.py": exact,
            "files/gen.py": None,
            "files/val.py": "not Python",
        }
    )
    echo = "import sys\ndata = sys.stdin.buffer.read()\nassert b'\\r' not in data\nsys.stdout.buffer.write(data)\n"
    assert check(root, echo).verdict == "AC"


def test_a_manual_test_from_windows_passes_a_strict_validator():
    encodings = ("utf-8", "utf-8-sig", "utf-16")
    files = {
        f"tests/0{number}": f"1 {number}\r\n".encode(encoding)
        for number, encoding in enumerate(encodings, 1)
    }
    root = package(files, tests='<test method="manual"/>' * 3)
    assert fields(check(root, ADDER).result["cases"], "verdict") == ["AC"] * 3


def test_a_validator_is_told_the_testset_and_the_group():
    outcome = judge(
        "run",
        package(tests=generated("1 2", "20 22", group="small"), groups=group("small")),
    )
    assert outcome.status == 2
    assert "case '02': invalid input: FAIL not two fitting numbers" in outcome.prose


def test_a_generator_that_writes_several_tests():
    several = "open('1', 'w').write('1 2\\n')\nopen('02', 'w').write('20 22\\n')\nprint('done')\n"
    tests = "".join(
        f'<test method="generated" cmd="gen" from-file="{n}"/>' for n in (1, 2)
    )
    outcome = check(package({"files/gen.py": several}, tests=tests), SMALL_ONLY)
    assert [case["verdict"] for case in outcome.result["cases"]] == ["AC", "WA"]
    assert "2 generator calls repeat byte for byte" in judge("verify", "sum").prose


@pytest.mark.parametrize(("well_formed", "status"), [("true", 0), ("false", 2)])
def test_a_generators_last_blanks_go_if_the_tests_are_said_to_be_well_formed(
    well_formed, status
):
    root = package(
        {"files/gen.py": "print(20, 22, end=' ')"},
        rest=f'<properties><property name="tests-wellformed" value="{well_formed}"/></properties>',
    )
    assert check(root, ADDER).status == status


def test_named_files():
    by_files = "print(sum(map(int, open('sum.in').read().split())), file=open('sum.out', 'w'))\n"
    root = package(
        {"solutions/main.py": by_files},
        judging='input-file="sum.in" output-file="sum.out"',
    )
    results = check_all([by_files, by_files.replace("sum(", "max(")], problem=root)
    assert fields(results, "verdict") == ["AC", "WA"]


def test_solutions_are_held_to_their_tags_on_every_test():
    both = "a, b = map(int, input().split())\nassert a < 10\nprint(0)\n"
    files = {
        "solutions/both.py": both,
        "solutions/crash.py": CRASHES_ON_LARGE,
        "solutions/right.py": ADDER,
    }
    tagged = [
        *(
            ("both.py", "wrong-answer"),
            ("both.py", "rejected"),
            ("crash.py", "runtime-error"),
        ),
        *(
            ("crash.py", "accepted"),
            ("right.py", "rejected"),
            ("right.py", "time-limit-exceeded-or-accepted"),
        ),
    ]
    outcome = judge(
        "run", package(files, solutions="".join(solution(*each) for each in tagged))
    )
    assert outcome.status == 1
    assert misses(outcome).keys() == {
        "wrong_answer/both.py",
        "accepted/crash.py",
        "rejected/right.py",
    }


def test_a_groups_tag_takes_the_place_of_the_solutions():
    def tagged(name, small):
        extras = f'<extra-tag group="small" tag="{small}"/><extra-tag group="large" tag="runtime-error"/>'
        return solution(name, "rejected", f"<extra-tags>{extras}</extra-tags>")

    root = package(
        {"solutions/a.py": CRASHES_ON_LARGE, "solutions/b.py": CRASHES_ON_LARGE},
        tests=generated("1 2", group="small") + generated("20 22", group="large"),
        solutions=tagged("a.py", "accepted") + tagged("b.py", "wrong-answer"),
    )
    assert misses(judge("run", root)) == {"rejected/b.py": "no case in small gave WA"}


def test_points_policies_and_dependencies():
    tests = (
        generated("1 1", group="whole", points=30)
        + generated("11 1", group="whole", points=0)
        + generated("2 2", group="each", points=7)
        + generated("12 2", group="each", points=13)
        + generated("3 3", group="after", points=40)
        + generated("4 4", group="stated")
        + generated("5 5", points=0.5)
    )
    groups = (
        group("whole")
        + group("each", "each-test")
        + group("after", needs=["each"])
        + group("stated", points=9.5)
    )
    root = package(tests=tests, groups=groups)
    results = check_all([ADDER, SMALL_ONLY], problem=root)
    assert fields(results, "score") == [100, 7 + 9.5 + 0.5]


@pytest.mark.parametrize(
    ("percent", "score"),
    [("true", 40 * 0.1 + 30 * 0.15 + 30 * 0.25), ("false", 10 + 15 + 25)],
)
def test_points_from_the_checker(percent, score):
    tests = (
        generated("1 5", points=0)
        + generated("1 20", group="whole", points=40)
        + generated("1 10", group="whole", points=0)
        + generated("1 15", "1 25", points=30)
    )
    partial = "a, b = map(int, input().split())\nprint(a + b, b)\n"
    root = package(
        {"files/check.py": SCORING_CHECKER, "solutions/partial.py": partial},
        tests=tests,
        groups=group("whole"),
        judging=f'treat-points-from-checker-as-percent="{percent}"',
        solutions=solution("partial.py", "rejected")
        + solution("partial.py", "accepted"),
    )
    outcome = judge("run", root)
    scores = [
        outcome.by_solution[name]["score"]
        for name in ("accepted/main.py", "rejected/partial.py")
    ]
    assert scores == pytest.approx([100, score])
    assert list(misses(outcome)) == ["accepted/partial.py"]


@pytest.mark.parametrize(
    ("percent", "scores"), [("true", [2, 6, 4 + 2, 2]), ("false", [10, 0, 0, 0])]
)
def test_a_partial_result_is_passed_on_to_the_groups_that_depend_on_it(percent, scores):
    tests = (
        generated("1 10", group="first", points=20)
        + generated("1 20", group="whole", points=60)
        + generated("1 30", "1 5", group="each", points=40)
        + generated("1 15", group="last", points=20)
    )
    later = (
        group("whole", needs=["first"])
        + group("each", "each-test", ["first"])
        + group("last", needs=["whole"])
    )
    root = package(
        {"files/check.py": SCORING_CHECKER},
        tests=tests,
        groups=group("first") + later,
        judging=f'treat-points-from-checker-as-percent="{percent}"',
    )
    result = check(root, "a, b = map(int, input().split())\nprint(a + b, b)\n").result
    assert [each["score"] for each in result["groups"][:4]] == pytest.approx(scores)


def test_the_checkers_points_add_up_when_no_test_has_any():
    root = package(
        {"files/check.py": SCORING_CHECKER},
        tests=generated("1 250", "1 3.5", points="0.0"),
    )
    (root / "files/val.py").write_text("")
    (root / "solutions/main.py").write_text("print(input())")
    assert check(root, "print(input())").result["score"] == 253.5


def test_points_never_pass_for_an_accepted_output_in_a_problem_without_them():
    assert (
        check(package({"files/check.py": SCORING_CHECKER}), "print(3, 0.5)").verdict
        == "JE"
    )


# Sends the two numbers, accepts any reply, and leaves it to the checker.
RELAY = """
import sys
print(open(sys.argv[1]).read().strip(), flush=True)
open(sys.argv[2], "w").write(input() + "\\n")
"""


def with_interactor(runs=""):
    return f"<interactor>{source('files/interactor.py')}{runs}</interactor>"


def test_the_checker_follows_the_interactor():
    outcome = check(
        package({"files/interactor.py": RELAY}, assets=with_interactor()), SMALL_ONLY
    )
    assert [case["verdict"] for case in outcome.result["cases"]] == ["AC", "WA"]
    assert "they differ" in outcome.message


# The first run gets two numbers and passes on one word, from which the second must tell their sum.
TWO_STEPS = "w = input().split()\nprint(hex(int(w[0]) + int(w[1])) if w[1:] else int(w[0], 16))\n"
AGAINST_THE_TEST = """
import sys
test, output = (open(path).read().split() for path in sys.argv[1:3])
sys.exit(0 if output == [str(int(test[0]) + int(test[1]))] else "wrong answer not the sum")
"""


def test_run_twice():
    files = {
        "files/check.py": AGAINST_THE_TEST,
        "files/interactor.py": RELAY,
        "solutions/main.py": TWO_STEPS,
        "solutions/off.py": TWO_STEPS.replace("16)", "16) % 10"),
    }
    talks_once_or_twice = ("", "<runs><run>1</run><run>2</run></runs>")
    results = run_together(
        package(
            files,
            judging='run-count="2"',
            assets=with_interactor(runs),
            solutions=solution("off.py", "wrong-answer"),
        )
        for runs in talks_once_or_twice
    )
    for cases in of_each(results, "off.py", "cases"):
        assert fields(cases, "verdict") == ["AC", "WA"]


@needs("g++")
def test_a_grader_a_resource_and_the_standard_of_a_solution():
    marks = '<stages><stage name="compile"/></stages><assets><asset name="solution"/></assets>'
    grader = '#include <cstdio>\n#include "add.h"\nint main() { int a, b; scanf("%d%d", &a, &b); printf("%d", add(a, b)); }'
    files = {
        **{
            "files/grader.cpp": grader,
            "files/add.h": "int add(int, int);",
            "files/plus.h": "#define PLUS +\n",
        },
        "solutions/main.cpp": '#include "plus.h"\nint add(int a, int concept) { return a PLUS concept; }',
    }
    resources = "".join(
        f'<file for-types="cpp.*" path="files/{name}">{marks}</file>'
        for name in ("grader.cpp", "add.h")
    )
    root = package(
        files,
        main="main.cpp",
        resources=resources + '<file path="files/plus.h" type="h.g++"/>',
        solutions=solution("main.py", "accepted"),
    )
    outcome = judge("run", root)
    assert outcome.status == 0, outcome.prose
    assert [result["verdict"] for result in outcome.by_solution.values()] == [
        "AC",
        "AC",
    ]
    assert (
        check(
            root,
            '#include "add.h"\nint add(int a, int b) { return a - b; }',
            "mine.cpp",
        ).verdict
        == "WA"
    )


@pytest.mark.parametrize("entry", ["main.py", "__main__.py"])
def test_a_python_grader_imports_the_solution(entry):
    marks = '<stages><stage name="compile"/></stages><assets><asset name="solution"/></assets>'
    files = {
        f"files/{entry}": "import solution, helper\nprint(solution.add(*helper.main()))\n",
        "files/helper.py": "def main():\n    return map(int, input().split())\n",
        "solutions/main.py": "def add(a, b):\n    return a + b\n",
    }
    resources = "".join(
        f'<file for-types="python.*" path="files/{n}">{marks}</file>'
        for n in ("helper.py", entry)
    )
    root = package(files, resources=resources)
    outcome = check(root, "def add(a, b):\n    return a + b if a < 10 else 0\n")
    assert [case["verdict"] for case in outcome.result["cases"]] == ["AC", "WA"]


def own_tests(folder, *verdicts):
    patterns = {"input": "", "output": ".o", "answer": ".a"}
    named = "".join(
        f"<{kind}-path-pattern>{folder}/%02d{end}</{kind}-path-pattern>"
        for kind, end in patterns.items()
    )
    return f"<testset>{named}<tests>{''.join(f'<test {each}/>' for each in verdicts)}</tests></testset>"


@pytest.mark.parametrize("broken", [False, True])
def test_verify_runs_the_checkers_and_the_validators_own_tests(broken):
    files = {
        **{
            "v/01": b"1 2 \r\n" if broken else b"1 2\r\n",
            "v/02": b"10 2\n",
            "v/03": b"1 2\n" if broken else b"1 2 \n",
        },
        **{
            "c/01": "1 2",
            "c/01.o": "3",
            "c/01.a": "3",
            "c/02": "1 2",
            "c/02.o": "3" if broken else "4",
            "c/02.a": "3",
        },
    }
    in_small = 'verdict="invalid" testset="tests" group="small"'
    root = package(
        files,
        validator_tests=own_tests(
            "v", 'verdict="valid"', in_small, 'verdict="invalid"'
        ),
        checker_tests=own_tests("c", 'verdict="ok"', 'verdict="wrong-answer"'),
    )
    outcome = judge("verify", root)
    assert outcome.status == broken, outcome.prose
    failures = (
        "v/01: invalid input",
        "accept some invalid inputs v/03",
        "c/02: expected WA, got AC",
    )
    successes = (
        "accept 1 valid input",
        "reject 2 invalid inputs",
        "passes 2 tests of its own",
    )
    assert [
        text
        for text in (failures if broken else successes)
        if text not in outcome.prose
    ] == [], outcome.prose


@short_and_long(seconds=(0.1, 60))
def test_stress_draws_on_the_calls_of_a_full_package(seconds):
    root = package({"tests/01.a": "3\n", "tests/02": "20 22\n", "tests/02.a": "42\n"})
    odd = program("a, b = map(int, input().split())\nprint(a + b + (a == 2))\n")
    assert judge("check", root, odd).verdict == "AC"
    outcome = judge("stress", root, odd, "--shrink-seconds", seconds)
    assert outcome.status == 1, outcome.prose
    assert "gen 2 " in outcome.prose


def test_list_and_show():
    root = package({"statement-sections/english/legend.tex": "Add two numbers."})
    assert "gen 20 22" in judge("list", root).prose
    assert "Add two numbers." in judge("show", root).out
    assert "42" in judge("show", root, "02").out


def test_a_full_package_names_its_calls_and_the_file_of_a_test():
    root = package(
        {"tests/01.a": "3\n", "tests/02": b"20 22\r\n", "tests/02.a": "42\n"}
    )
    assert "gen (sum/files/gen.py) called as: gen 20 22" in judge("list", root).prose
    assert "(tests/02)" in judge("show", root, "02").out
    assert "Origin: sum/tests/01\n" in judge("show", root, "01").out


@needs_landlock
def test_a_solution_cannot_read_the_answers():
    root = package({"tests/01.a": "3\n"}, tests='<test method="manual"/>')
    assert (
        check(root, f"print(open({str(root / 'tests/01.a')!r}).read())").verdict == "RE"
    )


BY_GROUP = """
import sys
assert sys.argv[4:6] == ["--testset", "tests"]
if sys.argv[sys.argv.index("--group") + 1] == "strict" and open(sys.argv[2]).read() != open(sys.argv[3]).read():
    sys.exit("wrong answer they differ")
"""


def test_a_checker_that_asks_is_told_the_group():
    tests = generated("1 2", group="lax", points=30) + generated(
        "3 4", group="strict", points=70
    )
    root = package(
        {"files/check.py": BY_GROUP}, tests=tests, groups=group("lax") + group("strict")
    )
    assert judge("check", root, program("print(0)")).result["score"] == 30


def test_any_other_checker_gets_only_its_three_paths():
    root = package(
        {"files/check.py": "import sys\nassert len(sys.argv) == 4\n" + CHECKER}
    )
    assert judge("run", root).status == 0


def test_pc_is_out_of_200():
    def giving(points):
        checker = f"import sys\nprint('partially correct ({points}) ', file=sys.stderr)\nsys.exit({points})  # _pc(n)\n"
        return package({"files/check.py": checker}, tests=generated("1 2", points=100))

    results = run_together(map(giving, (100, 150, 201)), status=3)
    assert of_each(results, "main.py", "verdict") == ["AC", "AC", "JE"]
    assert of_each(results, "main.py", "score") == [50, 75, None]

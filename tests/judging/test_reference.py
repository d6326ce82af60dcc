"""Answers are only as good as the reference, and as fresh as the files that made them."""

from pathlib import Path

import pytest

from tests.support import (
    ADDER,
    TRACED,
    check,
    judge,
    needs,
    short_and_long,
    workspace,
    write,
)
from tests.support.solutions import SmallProblem, write_problems

UNANSWERED = """
groups:
  - name: main
    points: 100
    cases:
      - {name: small, input: 1 2}
      - {name: large, input: 10 20}
"""
OFF_WHEN_LARGE = "a, b = map(int, input().split())\nprint(a + b - (a > 9))\n"
AT_LEAST = """
import sys
sys.exit(42 if int(sys.stdin.read()) >= int(open(sys.argv[2]).read()) else 43)
"""


def contestants(**texts):
    write(
        "contestant/p",
        {name.replace("__", "/") + ".py": text for name, text in texts.items()},
    )


def refusal(*options):
    outcome = judge("export", "p", "out", *options)
    assert (outcome.status, Path("out").exists(), "--force" in outcome.prose) == (
        2,
        False,
        True,
    ), outcome.prose
    return outcome.prose


def test_a_new_first_file_cannot_change_an_exports_answers():
    workspace(tests=UNANSWERED)
    contestants(accepted__main=ADDER, accepted__other=ADDER + "# too\n")
    assert judge("export", "p", "agreed").status == 0
    contestants(accepted__a_new=OFF_WHEN_LARGE)
    assert "accepted/a_new.py makes the answers" in refusal()
    assert "accepted/a_new.py makes the answers" in check(ADDER).prose
    assert judge("export", "p", "out", "--force").status == 0


def test_a_lenient_checker_does_not_hide_a_worse_first_file():
    workspace("checker: checker.py", UNANSWERED, checker_py=AT_LEAST)
    contestants(accepted__a_new=OFF_WHEN_LARGE, accepted__main=ADDER)
    assert "accepted/main.py on large" in refusal()
    audit = judge("verify", "p")
    assert (audit.status, "would give other answers" in audit.prose) == (1, True)


def test_an_uncaught_wrong_solution_is_never_exported_as_accepted():
    workspace(tests=UNANSWERED)
    contestants(accepted__main=ADDER, wrong_answer__lucky=ADDER + "# wrong elsewhere\n")
    assert "wrong_answer/lucky.py: expected WA, got AC" in refusal()
    assert judge("export", "p", "out", "--force").status == 0
    assert [path.name for path in Path("out/submissions/accepted").iterdir()] == [
        "main.py"
    ]


def moody(text):
    """A reference that is wrong while a file exists, whose name the judge cannot see, as it cannot see luck."""
    path = list(str(Path.cwd() / ".bad-luck").encode())
    return f"import os\nunlucky = os.path.exists(bytes({path}))\n{text}"


@pytest.mark.parametrize("checker", ["", ", checker: checker.py"])
def test_an_answer_from_one_bad_run_is_noticed(checker):
    reference = moody("print(sum(map(int, input().split())) - unlucky)")
    workspace(
        "reference: reference.py" + checker,
        UNANSWERED,
        reference_py=reference,
        checker_py=AT_LEAST,
    )
    (luck := Path(".bad-luck")).touch()
    assert judge("show", "p", "large").status == 0
    luck.unlink()
    audit = judge("verify", "p")
    assert "reference.py, contradicts its own answers" in audit.prose
    assert ("large:" in audit.prose, "small:" in audit.prose) == (True, False)
    assert "contradicts its own answers" in refusal()


@short_and_long(options=(["--repeat", 2], []))
def test_a_reference_may_give_another_right_answer_each_time(options):
    checker = "import sys\nsys.exit(42 if sys.stdin.read().split()[:1] == open(sys.argv[2]).read().split()[:1] else 43)"
    reference = ADDER + "import os\nprint(os.urandom(8).hex())\n"
    workspace(
        "reference: reference.py, checker: checker.py",
        UNANSWERED,
        reference_py=reference,
        checker_py=checker,
    )
    audit = judge("verify", "p", *options, verify_repeats=True)
    assert "2 answers hold when it runs again" in audit.prose
    assert judge("export", "p", "out").status == 0


THREE = "#!/bin/sh\necho 3"
GENERATED = "groups:\n  - name: main\n    points: 100\n    cases:\n      - {name: only, generate: pair}\n"


def verdicts_through_an_edit(data):
    verdicts = []
    for number in (3, 4):
        write(".", {data: f"{number}\n"})
        outcome = check(THREE, name="s.sh")
        verdicts.append(outcome.verdict if outcome.report else outcome.status)
    return verdicts


OWN_PATH = (
    "import glob, os, sys\nfrom pathlib import Path\nhere = Path(__file__).parent\n"
)


SHELL = '#!/bin/sh\ncat "$(dirname "$0")"/../*.txt\n'
# For each data file: how each of its generators names it, and the generator's arguments.
# Each generator has a case of its own, so none can hide another.
IN_THE_PROBLEMS_FOLDER = {
    "lists/a.txt": [("here.parent / 'lists' / 'a.txt'", "")],
    "a.json": [("next(here.parent.glob('*.js' + 'on'))", "")],
    "list1.txt": [
        ("here.parent / f'list{0 + 1}.txt'", ""),
        ("'OWN/' + sys.argv[1] + '.txt'", "list1"),
        (SHELL, ""),
    ],
}
ELSEWHERE = {
    "shared/a.txt": [
        ("here.parents[2] / ('sha' + 'red') / (sys.argv[1] + '.txt')", "a")
    ],
    "a.csv": [("here.parents[2] / (sys.argv[1] + '.csv')", "a")],
    "../far/a1.txt": [
        ("here.parents[3] / 'far' / (sys.argv[1] + '.txt')", "a1"),
        ("sys.argv[1]", "FAR/a1.txt"),
        ("sys.argv[1][5:]", "from=FAR/a1.txt"),
        ("'FAR/a%d.txt' % 1", ""),
        ("os.environ['LISTS'] + '/' + sys.argv[1] + '.txt'", "a1"),
    ],
}


def far_folder():
    return str(Path.cwd().parent / "far")


def write_generators(problem, ways):
    """Writes a generator for each way to name a file, and returns their tests.yaml."""
    own = Path("testdata", problem).absolute()

    def filled(text):
        return text.replace("FAR", far_folder()).replace("OWN", str(own))

    tests = "groups:\n"
    for number, (path, args) in enumerate(ways):
        start = OWN_PATH if "here" in path else "import os, sys\n"
        generator = {f"g{number}.py": f"{start}print(open({filled(path)}).read())"}
        write(own / "generators", {f"g{number}": SHELL} if path == SHELL else generator)
        case = f"{{name: c{number}, generate: g{number} {filled(args)}}}"
        tests += f"  - {{name: way{number}, points: 1, cases: [{case}]}}\n"
    return tests


def test_an_edit_to_a_generators_data_file_in_its_problems_folder():
    problems = []
    paths = []
    for number, (data, ways) in enumerate(IN_THE_PROBLEMS_FOLDER.items()):
        tests = write_generators(f"p{number}", ways)
        problems.append(
            SmallProblem("reference: @/r.py", {"r.py": ADDER}, [THREE], tests)
        )
        paths.append(f"testdata/p{number}/{data}")
    write_problems(problems)
    case_count = sum(map(len, IN_THE_PROBLEMS_FOLDER.values()))
    for number, verdict in ((3, "AC"), (4, "WA")):
        write(".", dict.fromkeys(paths, f"{number}\n"))
        results = judge("run", "--all-cases").report["results"]
        verdicts = [case["verdict"] for result in results for case in result["cases"]]
        assert verdicts == [verdict] * case_count


@pytest.mark.parametrize("data", ELSEWHERE)
def test_an_edit_to_a_generators_data_file_elsewhere(data):
    far = far_folder()
    tests = write_generators("p", ELSEWHERE[data])
    workspace("reference: reference.py", tests, reference_py=ADDER)
    options = ["--allow-read", far, "--pass-env", "LISTS"] if "far" in data else []
    for number, verdict in ((3, "AC"), (4, "WA")):
        write(".", {data: f"{number}\n"})
        cases = check(THREE, *options, name="s.sh", env={"LISTS": far}).result["cases"]
        assert [case["verdict"] for case in cases] == [verdict] * len(ELSEWHERE[data])


@needs("gcc")
def test_an_edit_to_a_compiled_generators_data_file():
    text = f"""
    #include <stdio.h>
    int main() {{ char name[999]; sprintf(name, "{Path.cwd()}/list%d.txt", 1); putchar(fgetc(fopen(name, "r"))); }}
    """
    workspace("reference: reference.py", GENERATED, reference_py=ADDER)
    write(".", {"testdata/p/generators/pair.c": text})
    assert verdicts_through_an_edit("list1.txt") == ["AC", "WA"]


READS_NUMBER = OWN_PATH + "number = int((here / ('num' + 'ber.txt')).read_text())\n"
ONE = "groups:\n  - name: main\n    points: 100\n    cases:\n      - {name: only, input: 1 2%s}\n"


@pytest.mark.parametrize(
    ("role", "text", "answer", "after"),
    [
        ("reference", "print(number)", "", "WA"),
        ("validator", "sys.exit(42 if number == 3 else 43)", ", answer: 3", 2),
        (
            "checker",
            "sys.exit(42 if int(input()) == number else 43)",
            ", answer: 3",
            "WA",
        ),
    ],
)
def test_an_edit_to_the_data_file_of_another_jury_program(role, text, answer, after):
    workspace(
        f"{role}: testdata/p/jury.py",
        ONE % answer,
        testdata__p__jury_py=READS_NUMBER + text,
    )
    assert verdicts_through_an_edit("testdata/p/number.txt") == ["AC", after]


def test_solutions_and_reports_are_not_taken_for_data():
    workspace("reference: reference.py", GENERATED, reference_py=ADDER)
    write(".", {"testdata/p/generators/pair.py": OWN_PATH + "print(1, 2)"})
    assert " is made as " in check("print(3)", env=TRACED).err
    write(
        ".",
        {
            "report.json": "{}",
            "contestant/p/accepted/new.py": ADDER,
            "testdata/p/statement.md": "Add.",
        },
    )
    assert " is made as " not in check("print(1 + 2)", env=TRACED).err


def test_an_edit_to_a_data_file_beside_the_accepted_solution_that_makes_the_answers():
    workspace(tests=ONE % "")
    contestants(accepted__main=READS_NUMBER + "print(number)")
    assert verdicts_through_an_edit("contestant/p/accepted/number.txt") == ["AC", "WA"]

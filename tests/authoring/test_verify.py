"""What `judge verify` finds in broken problems. One command audits them all."""

import json
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.support import ADDER, TRACED, judge, needs, workspace, write
from tests.support.kattis import package
from tests.support.subtasks import earning, scored

SHELL_ADDER = "#!/bin/sh\nread a b; echo $((a + b))\n"
STRICT = """
from harness.kit import Validator
validator = Validator()
most = int(validator.args[0]) if validator.args else 1000
validator.row(a=(1, most), b=(0, 5))
validator.accept()
"""
# What a validator uses of testlib.h to write its overview log.
TESTLIB_STAND_IN = r"""
#include <stdio.h>
#include <string.h>
struct {
    const char *log;
    void setTestOverviewLogFileName(const char *name) { log = name; }
} validator;
void registerValidation(int argc = 0, char **argv = 0) {
    if (argc == 3 && !strcmp(argv[1], "--testOverviewLogFileName"))
        validator.log = argv[2];
}
int validate() {
    int a, b;
    if (scanf("%d %d\n", &a, &b) != 2) return 3;
    if (validator.log) fprintf(fopen(validator.log, "w"),
        "\"a\":%s\nconstant-bounds \"a\": 1 9\n", a == 1 ? " min-value-hit" : "");
    return 0;
}
"""


def one_group(*cases):
    return f"groups: [{{name: g, points: 100, cases: [{', '.join(cases)}]}}]"


def burning(seconds):
    return f"import time\nwhile time.process_time() < {seconds}: pass\n" + ADDER


def problem(name, settings="", tests=None, files=None):
    """Adds a problem of adding two numbers. In a path, @ stands for its name."""
    with open("config.yaml", "a") as config:
        config.write(f"  {name}: {{{settings.replace('@', name)}}}\n")
    files = {
        "testdata/@/tests.yaml": tests or one_group("{name: only, input: 1 2}"),
        "contestant/@/accepted/a.sh": SHELL_ADDER,
        **(files or {}),
    }
    write(".", {path.replace("@", name): text for path, text in files.items()})


def add_problems_with_faulty_inputs():
    write(".", {"strict.py": STRICT})
    problem("invalid", "validator: strict.py", one_group("{name: zero, input: 0 0}"))
    problem(
        "crashing",
        tests=one_group("{name: made, generate: gen}"),
        files={"testdata/@/generators/gen.py": "1 / 0"},
    )
    problem(
        "several",
        tests=one_group(
            "{name: first, input: 1 2}",
            "{name: copy, input: 1 2}",
            "{name: unseeded, generate: unseeded}",
            "{name: hashed, generate: hashed}",
        ),
        files={
            "testdata/@/generators/unseeded.py": (
                "import random\nprint(random.randrange(10**12), 1)"
            ),
            "testdata/@/generators/hashed.py": "print(hash('text') % 10**9, 1)",
            "contestant/@/accepted/other.sh": "#!/bin/sh\necho 6",
            "contestant/@/wrong_answer/<b>right.sh": SHELL_ADDER,
            "contestant/@/wrong_answer/rare.sh": SHELL_ADDER + "[ $a != 1 ]||echo 0",
        },
    )
    problem(
        "sound",
        "validator: strict.py, compare: float_tolerance 0.1",
        """
        groups:
          - {name: samples, cases: [{name: sample, input: 2 2}]}
          - name: small
            validator_args: 10
            cases: [{name: least, input: 1 0}, {name: ten, file: cases/ten.in}]
          - {name: large, cases: [{name: made, generate: gen data/seed.in}]}
        """,
        {
            "testdata/@/generators/gen.py": "print(30, 3)",
            "testdata/@/data/seed.in": "a generator's",
            "testdata/@/cases/ten.in": "10 5",
            "testdata/@/cases/ten.ans": "15",
            "testdata/@/old/7.in": "7 0",
            "testdata/@/attachments/try.in": "7 0",
            "testdata/@/invalid_input/small/eleven.in": "11 0\n",
            "testdata/@/invalid_input/small/windows.in": "1 0\r\n",
            "testdata/@/invalid_output/alone.out": "4\n",
            "testdata/@/valid_output/near.in": "1 2",
            "testdata/@/valid_output/near.ans": "\ufeff3\r\n",
            "testdata/@/valid_output/near.out": "3.01\n",
            "contestant/@/wrong_answer/rare.sh": SHELL_ADDER + "[ $a != 1 ]||echo 0",
        },
    )
    problem(
        "anything",
        "validator: yes.sh",
        files={
            "yes.sh": "#!/bin/sh\nexit 42",
            "testdata/@/invalid_input/word.in": "word\n",
            "testdata/@/invalid_output/right.in": "1 2\n",
            "testdata/@/invalid_output/right.ans": "3\n",
            "testdata/@/invalid_output/right.out": "3\n",
        },
    )
    write(".", {"lax.sh": '#!/bin/sh\nread a b; [ "$a" -le 9 ] && exit 42; exit 43'})
    problem("lax", "validator: lax.sh")
    problem(
        "long_numbers",
        "validator: lax.sh",
        one_group("{name: a, input: 1 2}", f"{{name: b, input: 1 {'0' * 25}}}"),
    )
    if shutil.which("g++"):
        for name, arguments in [("with_options", "c, v"), ("without_options", "")]:
            main = f"int main(int c, char **v) {{ registerValidation({arguments});"
            problem(
                name,
                "validator: {program: @.cpp, convention: testlib}",
                files={"@.cpp": f"{TESTLIB_STAND_IN}{main} return validate(); }}"},
            )


def add_problems_with_faulty_programs():
    problem(
        "near_limit",
        "limits: {time: 0.2}",
        files={"contestant/@/accepted/b.py": burning(0.11)},
    )
    problem(
        "timeout",
        "limits: {time: 0.05}",
        files={"contestant/@/accepted/b.py": burning(0.08)},
    )
    problem(
        "endless",
        "limits: {time: 0.05}",
        files={"contestant/@/accepted/b.py": "while True: pass"},
    )
    problem(
        "barely_slow",
        "limits: {time: 0.15}",
        files={
            "contestant/@/time_limit_exceeded/barely.py": burning(0.16),
            "contestant/@/time_limit_exceeded/endless.py": "while True: pass",
        },
    )
    checkers = {
        "fragile": "sys.exit(42 + (int(input()) != int(open(sys.argv[2]).read())))",
        "gullible": (
            "output = sys.stdin.buffer.read()\n"
            "sys.exit(42 + (not open(sys.argv[2], 'rb').read().startswith(output)))"
        ),
    }
    for name, text in checkers.items():
        problem(name, "checker: @.py", files={"@.py": "import sys\n" + text})


class Audited:
    """The outcome of the command, and its reports."""

    def __init__(self, outcome):
        self.outcome = outcome
        self.folder = Path.cwd()
        problems = json.loads(outcome.out)["problems"]
        self.problems = {fields["problem"]: fields for fields in problems}
        self.junit = ElementTree.parse("audit.xml").getroot()
        self.page = Path("audit.html").read_text()

    def lines(self, name, check):
        lines = []
        for finding in self.problems[name]["findings"]:
            if finding["check"] == check:
                lines += [f"{finding['level']} {finding['text']}", *finding["details"]]
        return lines


@pytest.fixture(scope="module")
def audited(tmp_path_factory, shared_cache):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JUDGE_CACHE", str(shared_cache))
        patch.chdir(tmp_path_factory.mktemp("audited"))
        write(".", {"config.yaml": "problems:\n"})
        add_problems_with_faulty_inputs()
        add_problems_with_faulty_programs()
        reports = ("--json", "-", "--junit", "audit.xml", "--html", "audit.html")
        return Audited(judge("verify", "--verbose", *reports))


@pytest.mark.parametrize(
    ("name", "check", "phrase"),
    [
        ("invalid", "valid_inputs", "'zero': invalid input: line 1"),
        ("crashing", "valid_inputs", "ZeroDivisionError"),
        (
            "several",
            "distinct_inputs",
            "failed some inputs are not distinct copy is the same as first",
        ),
        ("several", "generators", "failed some generator calls do not repeat unseeded"),
        ("several", "generators", "hashed: hashed seed=1"),
        ("several", "accepted", "failed some accepted solutions get WA accepted/other"),
        ("several", "wrong_contestants", "failed some contestants are not caught"),
        ("several", "wrong_contestants", "right.sh: expected WA, got AC"),
        ("sound", "wrong_contestants", "each of these wrong_answer/rare.sh: least"),
        ("sound", "spoilt_inputs", "ok the validator rejects 13 spoilt inputs"),
        ("sound", "validator_tests", "ok the validators reject 2 invalid inputs"),
        ("sound", "validator_tests", "or encoding invalid_input/small/windows"),
        ("sound", "checker_tests", "ok the comparison passes 1 test"),
        ("anything", "spoilt_inputs", "failed the validator accepts everything"),
        ("anything", "validator_tests", "some invalid inputs invalid_input/word"),
        ("anything", "checker_tests", "invalid_output/right: expected WA, got AC"),
        ("lax", "spoilt_inputs", "warning the validator accepts these"),
        ("lax", "spoilt_inputs", "30 digits as the last number"),
        ("lax", "spoilt_inputs", "junk after the end, in a copy of case only"),
        ("near_limit", "time_limit", "failed too little margin: over half"),
        ("timeout", "accepted", "failed some accepted solutions get TLE accepted/b.py"),
        ("timeout", "time_limit", "proposed time limit: 1 s, in place of 0.05 s"),
        ("endless", "accepted", "failed some accepted solutions get TLE accepted/b.py"),
        ("endless", "time_limit", "warning no time limit keeps both margins"),
        ("fragile", "wrong_outputs", "given empty output on case only, the checker ex"),
        ("gullible", "wrong_outputs", "accepts empty output"),
    ],
)
def test_a_finding(audited, name, check, phrase):
    assert phrase in " ".join(audited.lines(name, check))
    assert phrase in " ".join(audited.outcome.err.split())


def test_only_faults_count_against_a_problem(audited):
    names_by_level = {}
    for name, fields in audited.problems.items():
        names_by_level.setdefault(fields["level"], set()).add(name)
    assert names_by_level["judge error"] == {"crashing"}
    assert names_by_level["warning"] >= {"sound", "lax", "barely_slow"}
    assert names_by_level["failed"] >= {
        "invalid",
        "anything",
        "fragile",
        "gullible",
        "several",
        "near_limit",
        "timeout",
        "endless",
    }
    assert audited.outcome.status == 3


def test_a_defect_that_the_cases_themselves_have_is_not_named(audited):
    lines = " ".join(audited.lines("long_numbers", "spoilt_inputs"))
    assert "junk after the end" in lines
    assert "last number" not in lines


def test_unreached_bounds_are_named_for_each_group(audited):
    assert audited.lines("sound", "bounds") == [
        "warning no case reaches these bounds",
        "large: a never reaches its maximum, 1000; the largest is 30",
        "note only other groups reach these bounds",
        "large: b never reaches its maximum, 5; the largest is 3",
        "large: a never reaches its minimum, 1; the smallest is 30",
        "large: b never reaches its minimum, 0; the smallest is 3",
    ]
    assert {
        "group": "large",
        "validator": "strict.py",
        "name": "a",
        "side": "maximum",
        "bound": 1000,
        "closest": 30,
        "reached_elsewhere": False,
    } in audited.problems["sound"]["unreached_bounds"]


@needs("g++")
@pytest.mark.parametrize("name", ["with_options", "without_options"])
def test_the_bounds_of_a_testlib_validator(audited, name):
    assert audited.lines(name, "bounds")[1:] == ["g: a never reaches its maximum, 9"]


def test_unused_case_files(audited):
    assert [line.split()[0] for line in audited.lines("sound", "unused_files")] == [
        "warning",
        "testdata/sound/cases/ten.ans",
        "testdata/sound/invalid_output/alone.out",
        "testdata/sound/old/7.in",
    ]


def test_slow_contestants_run_past_the_limit(audited):
    time = audited.problems["barely_slow"]["time"]
    right, barely, endless = time["solutions"]
    assert (barely["role"], barely["is_lower_bound"]) == ("slow", False)
    assert (endless["seconds"], endless["is_lower_bound"]) == (0.45, True)
    assert 2 * right["seconds"] <= time["proposed_limit_s"] <= barely["seconds"] / 1.5
    lines = audited.lines("barely_slow", "time_limit")
    assert "warning too little margin: under 1.5 times the 0.15 s limit" in lines
    assert "slow, at least 0.45 s" in audited.page
    assert f"proposed, {time['proposed_limit_s']} s" in audited.page


def test_a_junit_test_fails_exactly_for_a_fault(audited):
    tags = {"failed": "failure", "judge error": "error"}
    faults = {
        (name, finding["check"], tags[finding["level"]])
        for name, fields in audited.problems.items()
        for finding in fields["findings"]
        if finding["level"] in tags
    }
    assert faults == {
        (test.get("classname"), test.get("name"), child.tag)
        for test in audited.junit.iter("testcase")
        for child in test
        if child.tag != "system-out"
    }
    assert int(audited.junit.get("failures")) == len(faults) - 1


def test_a_name_stays_text_on_the_page(audited):
    assert "&lt;b&gt;right.sh: expected WA" in audited.page
    assert "<b>" not in audited.page


def test_an_edited_validator_is_asked_again_and_a_report_replaced(audited):
    write(audited.folder, {"strict.py": STRICT.replace("1000", "30")})
    outcome = judge("verify", "sound", "--html", "audit.html", cwd=audited.folder)
    assert outcome.status == 0
    assert "the cases reach the validator's 4 bounds" in outcome.prose
    assert "barely_slow" not in (audited.folder / "audit.html").read_text()


def test_only_some_generator_calls_that_have_repeated_run_again(own_cache):
    tests = one_group("{name: a, generate: gen, seeds: 33, answer: 0}")
    workspace(tests=tests, **{"testdata/p/generators/gen": '#!/bin/sh\necho "$1"'})
    for runs in (33 + 33, 30):
        outcome = judge("verify", env=TRACED)
        assert "33 generator calls repeat" in outcome.out
        assert outcome.err.count("'seed=") == runs


def test_a_loss_of_points_is_called_that():
    scored(accepted__a=earning({100: 0.5}))
    outcome = judge("verify")
    assert "failed some accepted solutions lose points accepted/a.py" in outcome.prose
    assert outcome.status == 1


@pytest.mark.parametrize(
    ("validation", "start"), [("custom", ""), ("custom interactive", 'cat "$1"')]
)
def test_by_default_an_accepted_solution_is_repeated_under_a_jury_program(
    validation, start
):
    files = {
        "output_validators/v/run": (
            f'#!/bin/sh\n{start}\nread sum; [ "$sum" = 3 ] && exit 42; exit 43'
        ),
        "submissions/accepted/a.sh": SHELL_ADDER,
    }
    folder = package(f"validation: {validation}", **files)
    outcome = judge("verify", folder, verify_repeats=True)
    assert outcome.status == 0, outcome.prose
    assert re.search(r"no accepted solution fails in \d+ runs", outcome.prose)

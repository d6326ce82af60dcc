"""No output replaces or removes a file that the command reads, a source, or test data."""

import os
import shlex
from pathlib import Path

import pytest

from tests.support import ADDER, judge, long, snapshot, workspace, write

TESTS = """
groups:
  - name: main
    points: 100
    cases:
      - {name: only, input: 1 2, answer: 3}
"""
SH_ADDER = "#!/bin/sh\nread a b; echo $((a + b))\n"
LOOSE = {
    "a.py": "import helper\n" + ADDER,
    "b.py": ADDER,
    "sum.sh": SH_ADDER,
    "helper.py": "",
    "1.in": "1 2\n",
    "1.out": "3\n",
    "tests/01": "1 2\n",
    "tests/01.a": "3\n",
    "case.txt": "1 2\n",
    "output2.txt": "kept for later\n",
    "table.def": "1\n",
    "c.c": '#include "table.def"\n',
    "tool": "#!/bin/sh\n",
    "judge.yaml": "limits: {time: 3}\n",
    "talk.interaction": "<1\n>2\n",
    "testdata/p/words.json": "[]",
    "testdata/p/statement.md": "Add.",
    "contestant/p/accepted/right.py": ADDER,
    "class/Li/p.py": ADDER,
    "class/Li/results.csv": "1,2\n",
    "class/Wu/p.sh": SH_ADDER,
    "jobs.jsonl": "",
    "empty.ans": "",
}


@pytest.fixture(autouse=True)
def users_files(isolated):
    workspace(tests=TESTS)
    write(".", LOOSE)
    Path("link.json").symlink_to("b.py")
    os.link("case.txt", "hard.json")


def refused(command, **more):
    before = snapshot(".")
    outcome = judge(*shlex.split(command), **more)
    assert (outcome.status, snapshot(".")) == (2, before), outcome.prose
    return outcome.prose


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("test --json a.py b.py", "the name of a source"),
        ("test b.py --json b.py", "reads it"),
        ("test b.py --html 1.out", "the name of test data"),
        ("test b.py --junit=output2.txt", "the name of test data"),
        ("test b.py --json link.json", "reads it"),
        ("test a.py --json link.json", "the name of a source"),
        ("test b.py --input case.txt --json hard.json", "reads it"),
        ("test b.py --tests tests --json tests/01", "reads it"),
        ("test c.c --json table.def", "reads it"),
        ("test b.py --checker 'a.py case.txt' --json case.txt", "reads it"),
        ("test b.py --json judge.yaml", "the name of settings"),
        ("test --json tool b.py", "a program"),
        ("test --json case.txt -- cat case.txt", "reads it"),
        ("check p b.py --json config.yaml", "the name of settings"),
        ("check p b.py --json testdata/p/words.json", "among the files"),
        ("run --json - --html testdata/p/statement.md", "reads it"),
        ("stress b.py --gen a.py --brute b.py --out 1.in", "the name of test data"),
        ("harden p --html contestant/p/accepted/right.py", "the name of a source"),
        ("grade class --csv class/Li/results.csv", "among the files"),
        ("grade class --xlsx class/Li/p.py", "the name of a source"),
        ("replay talk.interaction --interactor-side talk.interaction", "reads it"),
        ("batch jobs.jsonl --out empty.ans", "the name of test data"),
        ("test b.py --json new --html ./new", "the same file"),
        ("test b.py --json - --junit /dev/stdout", "the same file"),
        ("test b.py --json new --keep new/cases", "needs a folder"),
    ],
)
def test_it_is_refused(command, reason):
    assert reason in refused(command)


def test_a_refusal_comes_before_earlier_reports_are_removed():
    assert judge("test", "sum.sh", "--json", "r.json").status == 0
    for words in (
        "--html 1.out",
        "--html tests/01 --tests tests",
        "--html r.json",
        "--input r.json",
        "--input r.json --no-such-option",
    ):
        refused(f"test sum.sh --json r.json {words}")


@pytest.mark.parametrize("words", ["", "--no-such-option"])
def test_an_answer_that_looks_like_a_report_stays(words):
    Path("1.out").write_text('{"format": 1, "version": 2}\n')
    refused(f"test b.py --json 1.out {words}")


def test_other_files_and_the_judges_own_are_replaced():
    write(".", {"old.json": "{}", "notes.log": "old", "page.log": "old"})
    commands = [
        "test sum.sh --tests tests --json old.json --junit notes.log --html page.log",
        "check p sum.sh --json out.txt --html testdata/p/r.html",
        "grade class --csv class/m.csv --xlsx class/m.xlsx --html class/m.html",
    ]
    # Over someone else's files, and then over the judge's own.
    for command in commands * 2:
        assert judge(*command.split()).status == 0, command
    assert '"AC"' in Path("old.json").read_text()


def test_keep_replaces_only_what_it_kept():
    for printed in ("3", "4"):
        write(".", {"s.sh": f"#!/bin/sh\necho {printed}"})
        judge("check", "p", "s.sh", "--keep", "kept")
        assert Path("kept/p/s.sh/only.out").read_text() == f"{printed}\n"
    Path("kept/p/s.sh/only.out").unlink()
    Path("kept/p/s.sh/only.out").symlink_to(Path("1.out").resolve())
    assert "only.out" in refused("check p s.sh --json r.json --keep kept")
    write("mine/p/s.sh", {"only.in": "5 5\n"})
    assert "only.in" in refused("check p s.sh --json r.json --keep mine")


def test_transcripts_follow_no_link_to_a_source():
    Path("talks/p/b.py").mkdir(parents=True)
    Path("talks/p/b.py/only.interaction").symlink_to(Path("a.py").resolve())
    assert "the name of a source" in refused(
        "check p b.py --json r.json --transcripts talks"
    )


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("stress p wrong.sh --seed 1 --shrink-seconds 0.05 --out found.in", 1),
        long("stress p wrong.sh --seed 1 --out found.in", 1),
        ("replay talk.interaction --interactor-side found.in", 0),
    ],
)
def test_an_input_is_written_again_only_if_it_is_the_same(command, status):
    write(
        ".",
        {
            "wrong.sh": "#!/bin/sh\necho 0",
            "testdata/p/generators/pair.sh": "#!/bin/sh\necho 5 5",
        },
    )
    for _ in range(2):
        assert judge(*command.split()).status == status
    Path("found.in").write_text("7 7\n")
    assert "found.in holds other test data" in refused(command)


def test_show_writes_the_same_cases_again_but_replaces_no_others():
    for _ in range(2):
        assert judge("show", "p", "--out", "cases").status == 0
    Path("cases/only.ans").write_text("corrected\n")
    assert "cases/only.ans" in refused("show p --out cases")

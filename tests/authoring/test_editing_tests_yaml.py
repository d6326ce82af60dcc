"""What `judge add` writes into tests.yaml, and what it leaves as it was."""

import re
import subprocess
from pathlib import Path

import pytest
import yaml

from harness.authoring import yaml_edit
from tests.support import (
    ADDER,
    JUDGE,
    PATIENCE_S,
    check,
    judge,
    program,
    snapshot,
    workspace,
    write,
)
from tests.support.loading import SAVED
from tests.support.rows import long_except

TESTS = Path("testdata/p/tests.yaml")

PAIR = "from harness.kit import Validator\nv = Validator()\nv.integers(2, 0, 99)\nv.accept()"

NEW_CASE = "- name: new\n  input: |\n    4 5\n"

BASE = "groups:\n  - name: g\n    cases:\n      - name: a\n        input: 1 2\n"


def adding(tests):
    workspace("validator: v.py", tests, v_py=PAIR)
    write("contestant/p", {"accepted/a.py": ADDER, "wrong_answer/three.py": "print(3)"})


def indented(margin):
    return "".join(" " * margin + line for line in NEW_CASE.splitlines(keepends=True))


def added_to(text, **fields):
    """The text of a tests.yaml after a case is added to its first group."""

    def first_group(document):
        return document.entries()["groups"].items()[0]

    Path("tests.yaml").write_bytes(text.encode())
    return yaml_edit.edited("tests.yaml", first_group, "cases", fields).decode()


# The text before the new case, the case, and the text after it.
LAYOUTS = {
    "comments": (
        "# mine\ngroups:\n  - name: g  # first\n    cases:\n      - name: a\n        input: |\n          1 2\n",
        indented(6),
        "\n  # next\n  - name: h\n",
    ),
    "narrow": (
        "groups:\n- name: g\n  cases:\n  - {name: a, input: 1 2}\n    # about a\n",
        indented(2),
        "  points: 5\n",
    ),
    "anchor": (
        (
            "groups:\n    -   name: g\n        cases: &all\n            -\n                name: a\n               "
            " input: 1 2"
        ),
        "\n" + indented(12),
        "",
    ),
    "kept blank line": (
        "groups:\n  - name: g\n    cases:\n      - name: a\n        input: |+\n          1 2\n\n",
        indented(6),
        "",
    ),
    "empty cases": (
        "groups:\n  - name: g\n    cases:  # none yet\n",
        indented(6),
        "    points: 1\n",
    ),
    "no cases": (
        "groups:\n  - name: g\n    points: 1\n",
        "    cases:\n" + indented(6),
        "stress: []\n",
    ),
    "flow": (
        "groups:\n  - name: g\n    cases: [{name: a, input: 1 2}",
        ', {"name": "new", "input": "4 5\\n"}',
        "]  # flow\n",
    ),
    "json": (
        '{"groups": [{"name": "g", "cases": [',
        '{"name": "new", "input": "4 5\\n"}',
        "]}]}",
    ),
}
ODD_TEXTS = ["no", "010", "a: b # c", "- [x]", "'\"\\", "naïve ☃ 😀", "*star"]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_edit_only_inserts(layout):
    before, inserted, after = LAYOUTS[layout]
    assert (
        added_to(before + after, name="new", input="4 5\n") == before + inserted + after
    )


@pytest.mark.parametrize(
    "layout", long_except(LAYOUTS, "anchor", "no cases", "flow", "json")
)
def test_add_finds_the_group_in_any_layout(layout):
    before, inserted, after = LAYOUTS[layout]
    adding((before + after).encode())
    outcome = judge("add", "p", "--name", "new", "--group", "g", stdin=b"4 5\n")
    assert outcome.status == 0, outcome.err
    assert TESTS.read_text() == before + inserted + after
    assert re.search(r"defeats 1 of 2 .*\n.*WA +wrong_answer/three.py", outcome.out)


@pytest.mark.parametrize("text", ODD_TEXTS)
def test_an_edit_keeps_text_as_text(text):
    edited = added_to("groups:\n  - name: g\n    cases: []\n", name=text, why=text)
    assert yaml.safe_load(edited)["groups"][0]["cases"] == [{"name": text, "why": text}]


@pytest.mark.parametrize("text", long_except(ODD_TEXTS, "'\"\\"))
def test_add_keeps_text_as_text(text):
    adding("groups:\n  - name: g\n    cases: []\n")
    outcome = judge("add", "p", f"--name={text}", f"--why={text}", stdin=b"4 5")
    assert outcome.status == 0
    (case,) = yaml.safe_load(TESTS.read_bytes())["groups"][0]["cases"]
    assert case == {"name": text, "why": text, "input": "4 5\n"}


def test_add_writes_the_case_and_says_whom_it_defeats():
    adding("# mine\n" + BASE)
    words = ["--name=no", "--why=a: b # ☃", "--group", "g"]
    outcome = judge("add", "p", *words, stdin=b"4 5")
    assert outcome.status == 0, outcome.err
    added = (
        '      - name: "no"\n        why: "a: b # ☃"\n        input: |\n          4 5\n'
    )
    assert TESTS.read_text() == "# mine\n" + BASE + added
    assert re.search(r"defeats 1 of 2 .*\n.*WA +wrong_answer/three.py", outcome.out)


@pytest.mark.parametrize("kind", SAVED)
def test_add_takes_files_as_people_save_them(kind):
    adding(SAVED[kind](BASE))
    Path("case.txt").write_bytes(SAVED[kind]("4 5\n"))
    assert judge("add", "p", "--name", "new", "--input", "case.txt").status == 0
    assert TESTS.read_bytes().startswith(SAVED[kind](BASE).rstrip(b"\n"))
    assert yaml.safe_load(TESTS.read_bytes())["groups"][0]["cases"][1] == {
        "name": "new",
        "input": "4 5\n",
    }
    if kind in ("crlf", "utf-16"):
        assert TESTS.read_bytes() == SAVED[kind](BASE + indented(6))


@pytest.mark.parametrize(
    ("words", "given", "said"),
    [
        (["--name", "new"], b"1 2\n3\n", "line 2: expected the end of the input"),
        (["--name", "new"], b"", "empty"),
        (["--name", "a"], b"4 5", "already in use"),
        (["--name", "new", "--group", "gg"], b"4 5", "did you mean 'g'"),
        (["--name", "new", "--input", "nowhere"], b"", "nowhere"),
        (["--name", "new", "--generate", "nothing n=1"], b"", "no generator 'nothing'"),
    ],
)
def test_a_refused_case_changes_nothing(words, given, said):
    adding(BASE)
    before = snapshot(".")
    outcome = judge("add", "p", *words, stdin=given)
    assert (outcome.status, snapshot(".")) == (2, before)
    assert said in outcome.err


def test_add_refuses_a_list_that_another_group_shares():
    adding("groups:\n  - name: g\n    cases: &same []\n  - name: h\n    cases: *same\n")
    before = snapshot(".")
    assert (judge("add", "p", "--name", "new", stdin=b"4 5").status, snapshot(".")) == (
        2,
        before,
    )


def test_adds_at_the_same_time_all_arrive_unless_they_are_alike():
    adding(BASE)
    cases = [program(f"{first} 5", f"case{n}.txt") for n, first in enumerate("44467")]
    runs = [
        subprocess.Popen([JUDGE, "add", "p", "--name", case.stem, "--input", case])
        for case in cases
    ]
    statuses = [run.wait(PATIENCE_S) for run in runs]
    assert (sorted(statuses[:3]), statuses[3:]) == ([0, 2, 2], [0, 0])
    assert len(check(ADDER).result["cases"]) == 4


def test_a_large_case_goes_to_a_file_and_a_generated_one_stays_a_call():
    workspace(
        tests=BASE,
        contestant__p__accepted__a_py=ADDER,
        testdata__p__generators__pair_py="print(3, 4)",
    )
    large = "1 " * 3000 + "\n"
    assert judge("add", "p", "--name", "../big one", stdin=large.encode()).status == 0
    assert judge("add", "p", "--name", "made", "--generate", "pair n=8").status == 0
    _, big, made = yaml.safe_load(TESTS.read_text())["groups"][0]["cases"]
    assert (big["file"], made["generate"]) == ("cases/___big_one.in", "pair n=8")
    assert Path("testdata/p", big["file"]).read_text() == large.replace(" \n", "\n")


@pytest.mark.parametrize(
    "words",
    [["add", "color", "--name", "x"], ["stress", "color", "--save", "x", "--", "true"]],
)
def test_the_bundle_is_read_only(words):
    outcome = judge(*words)
    assert outcome.status == 2
    assert "judge init" in outcome.err

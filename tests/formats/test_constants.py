"""A problem's constants, credits and tests of its jury, in a workspace."""

import os
from pathlib import Path

import pytest

from harness.errors import UsageError
from harness.formats.workspace.config import open_workspace
from harness.formats.workspace.load import load_problem
from harness.model.problem import Credits
from harness.model.verdict import Verdict
from harness.store.store import Store
from tests.support import judge, needs, workspace, write


def loaded():
    store = Store(os.environ["JUDGE_CACHE"])
    return load_problem(open_workspace(".", store), "p", store)


@pytest.mark.parametrize(
    ("typed", "value", "tex"),
    [
        ("1000", "1000", "1000"),
        ("100_000", "100000", "10^{5}"),
        ("2e5", "200000", r"2 \cdot 10^{5}"),
        ("-1e18", "-1000000000000000000", "-10^{18}"),
        ("1e-6", "1e-6", "10^{-6}"),
        ("998244353", "998244353", r"998\,244\,353"),
        ("no", "no", "no"),
        ("{value: 7, tex: seven}", "7", "seven"),
    ],
)
def test_spellings(typed, value, tex):
    workspace(f"constants: {{k: {typed}}}")
    assert dict(loaded().constants) == {"k": value, "k.value": value, "k.tex": tex}


BRACES = "groups:\n  - {name: g, cases: [{name: a, input: '{{m}}', answer: 1}]}"


def test_braces_mean_nothing_without_constants():
    workspace(tests=BRACES)
    assert loaded().tests.cases["a"].input.text == "{{m}}"


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ("constants: {n: 1}", "tests.yaml:2: no constant 'm' in config.yaml"),
        ("constants: {max-n: 1}", "only letters, digits and underscores"),
        ("constants: {m: {tex: a}}", "missing key 'value'"),
        ("constants: {m: }", "on one line"),
        ("license: MIT", "unknown value 'MIT'"),
        ("testing_tool: generated", "from an interactor, and the problem has none"),
    ],
)
def test_a_bad_setting_is_named(settings, said):
    workspace(settings, BRACES)
    with pytest.raises(UsageError, match=said):
        loaded()


def test_credits_attachments_and_tests_of_the_jury():
    tests = "groups: [{name: small, validator_args: 9}, {name: large, checker_args: float_tolerance 1}]"
    files = ["attachments/a.txt", "invalid_input/any.in", "invalid_input/small/ten.in"]
    files += [f"invalid_output/large/x.{ending}" for ending in ("in", "ans", "out")]
    workspace("author: [A, B], license: cc by", tests)
    write("testdata/p", dict.fromkeys([*files, "valid_output/alone.out"], "1"))
    problem = loaded()
    assert problem.credits == Credits(author="A, B", license="cc by")
    assert problem.attachments == (os.path.abspath("testdata/p/attachments"),)
    small = ((("", ("9",)),),)
    assert {case.name: case.validations for case in problem.tools.invalid_inputs} == {
        "invalid_input/any-in-small": small,
        "invalid_input/any-in-large": ((),),
        "invalid_input/small/ten": small,
    }
    (test,) = problem.tools.checker_tests
    assert (test.verdict, test.case.checker_args) == (
        Verdict.WA,
        ("float_tolerance", "1"),
    )


TESTS = """
groups:
  - name: g
    cases:
      - name: inline
        input: {{k}} {{k}}
      - {name: made, generate: gen}
"""
PROGRAMS = {
    "testdata/p/generators/gen.py": "from harness.kit import constants\nprint(constants.k + 1, 0)",
    "testdata/p/statement.md": "Up to {{k}}.",
    "v.c": 'int scanf(const char *, ...);\nint main() { int n = 0; scanf("%d", &n); return n <= {{k}} + 1 ? 42 : 43; }',
    "r.py": "print(1)",
}


@needs("gcc")
def test_a_changed_constant_reaches_every_program_and_survives_an_edit():
    for value in (5, 70):
        workspace(f"constants: {{k: {value}}}, validator: v.c, reference: r.py", TESTS)
        write(".", PROGRAMS)
        assert judge("show", "p", "--out", f"out{value}").status == 0
        assert Path(f"out{value}/inline.in").read_text() == f"{value} {value}\n"
        assert Path(f"out{value}/made.in").read_text() == f"{value + 1} 0\n"
    assert judge("show", "p").out == "Up to 70.\n"

    assert judge("add", "p", "--name", "braces", stdin=b"1 {{k}}\n").status == 0
    assert Path("testdata/p/tests.yaml").read_text().startswith(TESTS.lstrip())
    assert Path(loaded().tests.cases["braces"].input.path).read_text() == "1 {{k}}\n"

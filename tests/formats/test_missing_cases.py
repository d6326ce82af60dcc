"""A package without its secret cases, and another judge's problem, give no verdict."""

import json
import shutil
from pathlib import Path

import pytest

import harness
from harness.errors import UsageError
from harness.formats.loose.samples import find_samples, samples_in
from harness.formats.packages import unsupported_manifest_of
from harness.store.store import Store
from tests.support import ADDER, judge, program, workspace, write
from tests.support.loading import (
    refusal,
    refusal_by_command,
)
from tests.support.rows import long_except

SAMPLES_ONLY = {
    "problem.yaml": "name: Sum\nlimits: {time_limit: 2}\n",
    "data/sample/1.in": "1 2\n",
    "data/sample/1.ans": "3\n",
    "submissions/accepted/add.py": ADDER,
}
GENERATORS = """
data:
  secret:
    data:
      - big: {in: 100 200}
      - random: {generate: "pair {seed}", count: 2}
"""


def secret(folder, count=1):
    return {
        f"{folder}/{n}.{ending}": text
        for n in range(count)
        for ending, text in (("in", f"{n} 0\n"), ("ans", f"{n}\n"))
    }


def batch_error(problem):
    job = {"id": "a", "problem": str(problem), "solution": str(program("print(3)"))}
    Path("jobs.jsonl").write_text(json.dumps(job) + "\n")
    outcome = judge("batch", "jobs.jsonl", "--out", "results.jsonl")
    assert outcome.status == 2, outcome.prose
    return json.loads(Path("results.jsonl").read_text())["error"]


def test_every_way_of_judging_refuses_a_package_that_was_not_generated():
    write("sum", SAMPLES_ONLY | {"generators/generators.yaml": GENERATORS})
    three = program("print(3)", "class/ann/sum.py")
    commands = [
        ("check", "sum", three),
        ("run", "sum"),
        ("grade", "class", "sum"),
        ("verify", "sum"),
    ]
    commands += [
        ("export", "sum", "out"),
        ("check", shutil.make_archive("sum", "zip", "sum"), three),
    ]
    for words in commands:
        outcome = judge(*words)
        assert (outcome.status, "'bt generate'" in outcome.prose) == (2, True), words
    assert "'bt generate'" in str(batch_error("sum"))
    with pytest.raises(harness.UsageError, match="bt generate"):
        harness.check("sum", three)
    assert harness.check("sum", three, groups="sample").verdict == "AC"


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (secret("data/secrets"), "data/secrets, which may be misspelt"),
        (secret("data/Secret"), "data/Secret, which may be misspelt"),
        ({"data/secret/1.in": "1 1\n"}, "has an .ans file"),
        ({"data/secret/.gitkeep": ""}, "no .in file in data/secret"),
        (
            secret("data/secret", 2) | {"generators/generators.yaml": GENERATORS},
            "lists 3 secret cases",
        ),
    ],
)
def test_the_cause_is_named(files, cause):
    assert cause in refusal_by_command(write("sum", SAMPLES_ONLY | files))


def test_a_generated_package_is_judged():
    folder = write(
        "sum",
        SAMPLES_ONLY
        | secret("data/secret", 3)
        | {"generators/generators.yaml": GENERATORS},
    )
    assert judge("check", folder, program("print(3)")).verdict == "WA"


def test_a_package_without_problem_yaml_is_not_taken_for_samples():
    folder = write("sum", SAMPLES_ONLY)
    (folder / "problem.yaml").unlink()
    assert "no secret cases" in judge("check", folder, program("print(3)")).prose


def test_the_samples_can_be_asked_for():
    folder, three = write("sum", SAMPLES_ONLY), program("print(3)")
    for selection in (
        ("--group", "sample"),
        ("--case", "sample/1"),
        ("--case", "sample/*"),
    ):
        outcome = judge("check", folder, three, *selection)
        assert (outcome.status, "no secret cases" in outcome.prose) == (0, True)
    for selection in (
        ("--case", "*"),
        ("--group", "s*"),
        ("--group", "sample", "--group", "secret"),
    ):
        assert judge("check", folder, three, *selection).status == 2
    assert (judge("list", folder).status, judge("show", folder, "sample/1").status) == (
        0,
        0,
    )


TESTS = {"1.in": "1 2\n", "1.out": "3\n"}


def under(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


# Each one's text, and the folder of its tests.
MANIFESTS = {
    "problem.conf": ("n_tests 1\n", "."),
    "init.yml": ("checker: checker.py\n", "tests"),
    "info.toml": ("title = 'Sum'\n", "in-hand"),
    "data.yml": ("specialJudge: {fileName: spj.cpp}\n", "tests/subtask1"),
}


@pytest.mark.parametrize("manifest", MANIFESTS)
def test_another_judges_problem_is_recognised_from_anywhere(manifest):
    text, tests = MANIFESTS[manifest]
    write("sum", {manifest: text} | under(tests, TESTS))
    archive = shutil.make_archive("packed", "zip", ".", "sum")
    message = f"{manifest} describes a problem for"
    assert unsupported_manifest_of("sum") == str(Path("sum", manifest).absolute())
    assert message in refusal(archive)
    for place in ("sum", f"sum/{tests}", archive):
        with pytest.raises(UsageError, match=message):
            samples_in(place, Store(str(Path("store").absolute())))
    with pytest.raises(UsageError, match=message):
        find_samples("sum/mine.py", None)


@pytest.mark.parametrize("manifest", long_except(MANIFESTS, "init.yml"))
def test_every_command_refuses_another_judges_problem_by_name(manifest):
    text, tests = MANIFESTS[manifest]
    write("sum", {manifest: text} | under(tests, TESTS))
    message = f"{manifest} describes a problem for"
    if manifest == "init.yml":
        message += " DMOJ"
    outside = program(ADDER, "class/ann/sum.py")
    beside = program(ADDER, "sum/mine.py")
    commands = [
        ("check", "sum", outside),
        ("check", f"sum/{tests}", outside),
        ("check", shutil.make_archive("packed", "zip", ".", "sum"), outside),
        ("test", outside, "--tests", f"sum/{tests}"),
        ("test", beside),
        ("grade", "class", "sum"),
        ("grade", "class", "packed.zip"),
        ("run", "./sum"),
    ]
    for words in commands:
        outcome = judge(*words)
        assert outcome.status == 2
        assert message in outcome.prose
    assert message in str(batch_error("sum"))


def test_dmojs_zip():
    write("dmoj", {"init.yml": "archive: tests.zip\n"})
    archive = shutil.make_archive("dmoj/tests", "zip", write("plain", TESTS))
    assert "init.yml describes" in judge("check", archive, program(ADDER)).prose


def test_its_tests_can_be_used_with_a_named_checker():
    write("sum", TESTS | {"problem.conf": "n_tests 1\n"})
    checker = program(
        "import sys\nsys.exit(open(sys.argv[2]).read().strip() != '03')", "checker.py"
    )
    assert (
        judge("check", "sum", program("print('03')"), "--checker", checker).verdict
        == "AC"
    )


@pytest.mark.parametrize(
    "text", ["theme: dark\n", "time: 1s\nchecker: ''\n", "- checker\n", "a: [\n"]
)
def test_a_config_yaml_that_names_no_jury_program_is_no_obstacle(text):
    write("sum", TESTS | {"config.yaml": text})
    assert len(find_samples("sum/mine.py", None).samples) == 1
    assert judge("check", "sum", "--", "echo", "3").verdict == "AC"


def test_a_workspace_is_not_another_judges_problem():
    workspace("checker: checker.py", checker_py="")
    write("samples", TESTS)
    assert judge("test", program(ADDER)).status == 0

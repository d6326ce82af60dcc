"""What a line of `judge batch` may say, and what comes back."""

import os
from pathlib import Path

import pytest

import harness
from harness.service.feed import MAX_LINE_MB, LineFeed
from harness.service.jobs import read_job
from tests.support import ADDER, TRACED, built, judge, needs, needs_landlock, write
from tests.support.batch import (
    SUMS,
    as_lines,
    batch,
    by_id,
    job,
    python,
    results,
    verdicts,
)
from tests.support.docs import walk_through
from tests.support.grading import COURSE, SMALL_SUM, SUM_IN_C

CHECKER = """
import sys
sys.exit(42 if int(input()) * 2 == int(open(sys.argv[1]).read()) else 43)
"""
INTERACTOR = """
from harness.kit import Jury
jury = Jury()
jury.send(secret := jury.input.token())
if jury.output.token("a reply") != secret:
    jury.reject("no echo")
jury.accept()
"""


def test_a_result_is_that_of_check_with_an_id():
    write(".", COURSE | {"small.py": SMALL_SUM})
    assert (
        batch(
            [{"id": 7, "problem": "two_sum", "solution": "small.py", "model": "any"}]
        ).status
        == 0
    )
    (line,), checked = results(), judge("check", "two_sum", "small.py").result
    for case in (*line["cases"], *checked["cases"]):
        del case["cpu_s"], case["wall_s"], case["memory_mb"]
    assert line == {"id": 7} | checked
    assert (line["verdict"], line["score"], len(line["cases"])) == ("WA", 40, 4)


def test_inline_tests_and_their_limits():
    near = {
        "tests": [{"input": "", "answer": "0.3333"}],
        "tolerance": 1e-3,
        "checker": None,
    }
    blank = {"tests": [{"input": "\r\n a \r\nb", "answer": "8"}]}
    outcome = batch(
        [
            job("right"),
            job("wrong", "print(6)"),
            job("crash", "1 / 0"),
            job("unbuilt", "def ("),
            job(
                "slow", "while 1: pass", SUMS | {"time_limit": 0.1, "memory_limit": 77}
            ),
            job("near", "print(1 / 3)", near),
            job("blanks", "print(len(open(0, 'rb').read()) + 1)", blank),
        ]
    )
    assert outcome.status == 0
    expected = {
        "right": "AC",
        "wrong": "WA",
        "crash": "RE",
        "unbuilt": "CE",
        "slow": "TLE",
        "near": "AC",
    }
    assert verdicts() == expected | {"blanks": "AC"}
    found = by_id()
    assert [found[name]["score"] for name in ("right", "wrong")] == [100, 0]
    assert (
        found["slow"]["time_limit_s"],
        found["slow"]["memory_limit_mb"],
        found["slow"]["path"],
    ) == (0.1, 77, None)
    assert 'File "solution.py", line 1' in found["crash"]["cases"][0]["stderr"]
    assert "/judge-" not in Path("out.jsonl").read_text()
    assert "7 jobs in" in outcome.out


def test_a_checker_and_an_interactor_by_text_or_by_path():
    write(".", {"checker.py": CHECKER})
    halves = {"tests": [{"input": "10"}]}
    echoes = {
        "tests": [{"input": "x", "name": "first"}],
        "interactor": python(INTERACTOR),
    }
    batch(
        [
            job("half", "print(5)", halves | {"checker": python(CHECKER)}),
            job("third", "print(3)", halves | {"checker": "checker.py"}),
            job("echo", "print(input())", echoes),
            job("other", "input(); print('y')", echoes),
        ]
    )
    assert verdicts() == {"half": "AC", "third": "WA", "echo": "AC", "other": "WA"}
    assert [turn["text"] for turn in by_id()["other"]["cases"][0]["transcript"]] == [
        "x\n",
        "y\n",
    ]


def test_paths_start_beside_the_jobs_and_may_name_packages_and_samples():
    package = {
        "problem.yaml": "limits: {time_limit: 3}\nproblem_format_version: 2025-09\nname: P\n"
    }
    write(
        "set/package",
        package | {"data/secret/1.in": "1 2\n", "data/secret/1.ans": "3\n"},
    )
    write(
        ".",
        {
            "set/samples/1.in": "1 2\n",
            "set/samples/1.out": "4\n",
            "set/a.py": ADDER,
            "a.py": "",
            "b.txt": ADDER,
        },
    )
    jobs = [
        {"id": "package", "problem": "package", "solution": "a.py"},
        {"id": "samples", "problem": "samples", "solution": "a.py"},
        {
            "id": "here",
            "problem": "set/package",
            "solution": {"path": "b.txt", "language": "python"},
        },
    ]
    Path("set/jobs.jsonl").write_bytes(as_lines(jobs))
    assert (
        judge("batch", "set/jobs.jsonl", "--out", "out.jsonl", "--jobs", 1).status == 0
    )
    assert verdicts() == {"package": "AC", "samples": "WA", "here": "AC"}


def test_a_legacy_grader_scores_every_job():
    package = {
        "problem.yaml": "type: scoring\n",
        "data/testdata.yaml": "grading: custom\n",
    }
    package |= {
        "graders/grader.py": "print('AC', 17)",
        "data/secret/1.in": "1 2\n",
        "data/secret/1.ans": "3\n",
    }
    write("package", package)
    batch([job(name, problem="package") for name in "abc"], "--time-limit", 5)
    assert {name: line["score"] for name, line in by_id().items()} == dict.fromkeys(
        "abc", 17
    )


def test_a_bad_line_gets_an_error_and_stops_nothing():
    outcome = batch(
        [
            b"{oops",
            b"",
            job("good"),
            job("good", "print(6)"),
            b"[1]",
            b'{"id": "\xff"}',
            b"[" * 100_000,
            {"id": "absent", "problem": SUMS, "solution": "absent.py"},
            job("unknown", problem="no_such_problem"),
            job("language") | {"solution": {"language": "pyhton3", "source": ""}},
            job("last"),
        ]
    )
    assert outcome.status == 2
    errors = {
        line["line"]: (line["id"], line["error"])
        for line in results()
        if "error" in line
    }
    expected = {
        1: (None, "not one JSON value"),
        4: (None, "the id 'good' is already that of line 3"),
        5: (None, "expected an object"),
        6: (None, "not UTF-8"),
        7: (None, "nested too deeply"),
        8: ("absent", "absent.py: no such file"),
        9: ("unknown", "no_such_problem"),
        10: ("language", "did you mean 'python3'"),
    }
    assert errors.keys() == expected.keys()
    assert [
        errors[n]
        for n, (name, said) in expected.items()
        if errors[n][0] != name or said not in errors[n][1]
    ] == []
    assert (verdicts()["good"], verdicts()["last"]) == ("AC", "AC")
    before = Path("out.jsonl").read_bytes()
    assert batch(None).status == 2
    assert Path("out.jsonl").read_bytes() == before


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"solution": None}, "missing key 'solution'"),
        ({"time_limit": 1}, "belongs inside the object of a problem"),
        ({"solution": "print(1)\nprint(2)"}, "source text goes in"),
        ({"solution": {"source": "x"}}, "missing key 'language'"),
        ({"solution": python("\ud800")}, "surrogate"),
        ({"problem": 5}, "expected text or an object, found 5"),
        ({"problem": SUMS | {"time_limt": 1}}, "did you mean 'time_limit'"),
        ({"problem": SUMS | {"time_limit": "1"}}, "expected a number, found text"),
        ({"problem": SUMS | {"time_limit": float("nan")}}, "must be from"),
        (
            {"problem": SUMS | {"tolerance": 1, "checker": "c.py"}},
            "no effect beside a checker",
        ),
        ({"problem": {"tests": []}}, "expected 1 to"),
        ({"problem": {"tests": [{"input": "1"}]}}, "test 1: missing key 'answer'"),
        (
            {"problem": {"tests": [{"input": "", "answer": "", "name": "a"}] * 2}},
            "test 2: an earlier test",
        ),
    ],
)
def test_a_mistake_in_a_job_is_named(change, said):
    with pytest.raises(harness.UsageError, match=said):
        read_job(job("a") | change)


def jobs_in(path):
    with open(path, "rb") as file:
        return list(iter(LineFeed(file.fileno(), "").next_job, None))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_jobs_as_windows_saves_them(encoding):
    text = '{"id": "é\u2028"}\r\n\r\n{"id": 2}'
    Path("jobs.jsonl").write_bytes(text.encode(encoding))
    assert jobs_in("jobs.jsonl") == [(1, {"id": "é\u2028"}), (3, {"id": 2})]


def test_a_line_past_the_limit_is_refused_and_the_next_is_read():
    with open("jobs.jsonl", "wb") as file:
        file.write(b'"xxxx')
        file.seek((MAX_LINE_MB + 1) << 20)  # the hole takes no room on the disk
        file.write(b"\n5\n")
    long, after = jobs_in("jobs.jsonl")
    assert "longer than the limit" in str(long.content)
    assert after == (2, 5)


def test_a_fault_of_the_jury_is_no_verdict_and_no_zero():
    checkers = {"unbuilt": python("def ("), "dies": python("1 / 0")}
    jobs = [
        job(name, problem=SUMS | {"checker": each, "convention": "kattis"})
        for name, each in checkers.items()
    ]
    assert batch([*jobs, job("fine")]).status == 3
    found = by_id()
    assert (
        found["unbuilt"]["status"],
        "cannot be built" in found["unbuilt"]["error"],
    ) == (3, True)
    assert (
        found["dies"]["verdict"],
        found["dies"]["score"],
        found["fine"]["verdict"],
    ) == ("JE", None, "AC")


@needs("gcc")
def test_a_source_cannot_pass_its_compile_error_off_as_a_full_disk():
    sources = {
        "first": SUM_IN_C,
        "odd": "#error No space left on device\n",
        "beside": SUM_IN_C + "\n",
    }
    batch(
        [
            job(name) | {"solution": {"language": "c", "source": text}}
            for name, text in sources.items()
        ]
    )
    assert verdicts() == {"first": "AC", "odd": "CE", "beside": "AC"}


def test_a_problem_is_built_once_and_so_is_a_repeated_solution(own_cache):
    problems = [
        {"tests": [{"input": f"{2 * n}"}], "checker": python(CHECKER)} for n in (1, 2)
    ]
    outcome = batch([job(n, "print(1)", problems[n % 2]) for n in range(6)], env=TRACED)
    assert verdicts() == {n: "WA" if n % 2 else "AC" for n in range(6)}
    assert built(outcome) == 2


def test_fail_fast_leaves_a_job_at_its_first_failure():
    batch(
        [
            job(
                "a",
                "print(5)",
                {"tests": [{"input": "", "answer": answer} for answer in "565"]},
            )
        ],
        "--fail-fast",
    )
    assert [case["verdict"] for case in by_id()["a"]["cases"]] == ["AC", "WA"]


@needs_landlock
def test_a_job_reads_neither_the_answers_nor_another_job(tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    peeks = f"""
import os
found = [name for _, _, names in os.walk({str(temporary)!r}) for name in names]
for path in {[os.path.abspath(name) for name in ("jobs.jsonl", "out.jsonl")]!r}:
    try:
        found.append(open(path).read())
    except OSError:
        pass
print(5 + len(found))
"""
    batch(
        [job("first"), job("peeks", peeks), job("other")],
        env={"TMPDIR": str(temporary)},
    )
    assert verdicts()["peeks"] == "AC"
    os.unlink("out.jsonl")
    batch(None, "--no-sandbox", env={"TMPDIR": str(temporary)})
    assert int(by_id()["peeks"]["cases"][0]["output"]) > 8


def test_the_example_in_the_docs():
    walk_through("bulk.md")

"""From a workspace to a contest: pass-fail packages, zips, and the files for teams."""

import io
import os
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest
import yaml

from harness.authoring.attachments import files_for_teams
from harness.export.entries import Entry, LinkTo, as_yaml, zipped
from harness.statements import pdf
from tests.support import cms, interactive, judge, polygon, tps, workspace, write
from tests.support.exports import built_from_links, contestants, exported
from tests.support.loading import loaded

CONTEST = {
    "config.yaml": """
        problems:
          Two_Sum:
            author: [Ada Lovelace, Émile Borel]
            license: cc by-sa
            source: Spring Cup
            source_url: https://example.org/cup
            limits: {time: 1.5}
          guess:
            author: Ada Lovelace
            constants: {guesses: 3, unused: 424242}
            testing_tool: generated
            interactor: {program: jury/guess.py, args: [ready]}
    """,
    "testdata/Two_Sum/statement.md": "# A & B\n\nAdd $a$ and $b$.\n",
    "testdata/Two_Sum/attachments/read me.txt": "Hello\n",
    "testdata/Two_Sum/attachments/c/start.c": "int main;\n",
    "testdata/Two_Sum/invalid_output/low.in": "1 2\n",
    "testdata/Two_Sum/invalid_output/low.ans": "3\n",
    "testdata/Two_Sum/invalid_output/low.out": "2\n",
    "testdata/Two_Sum/tests.yaml": """
        groups:
          - name: samples
            checker_args: [float_tolerance, 1e-6]
            cases: [{name: shown, input: 1 2, answer: 3}]
          - name: main
            include: samples
            checker_args: [float_tolerance, 1e-6]
            cases: [{name: hidden, input: 20 2, answer: 22}]
    """,
    "jury/guess.py": """
        from __future__ import annotations

        from replies import reply_to

        from harness.kit import Jury, constants

        jury = Jury()
        n = jury.input.integer(1, 7)
        secret = jury.secret(range(1, n + 1))
        jury.send(f"{jury.args[0]} {n}")
        for _ in range(constants.guesses):
            guess = jury.output.integer(1, n)
            reply = secret.reveal(lambda number: reply_to(guess, number), avoid="=")
            jury.send(reply)
            if reply == "=":
                jury.accept()
        jury.reject("more than {{guesses}} guesses")
    """,
    "jury/replies.py": b"\xef\xbb\xbfdef reply_to(guess, number):\r\n    return '=+-'[(number > guess) - (number < guess)]",
    "testdata/guess/tests.yaml": r"""
        groups:
          - name: samples
            cases:
              - {name: shown, input: 1 private, interaction: "<ready 1\n>1\n<=\n"}
              - {name: unwritten, input: 2 private}
    """,
}


def members(archive):
    with ZipFile(io.BytesIO(archive)) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


@pytest.fixture(scope="module")
def contest(tmp_path_factory, shared_cache):
    """A folder with the workspace, contest.zip unpacked, and the export as 2025-09."""
    home = write(tmp_path_factory.mktemp("contest"), CONTEST)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JUDGE_CACHE", str(shared_cache))
        outcome = judge("export", "Two_Sum", "guess", "contest.zip", cwd=home)
        assert outcome.status == 0, outcome.prose
        (home / "printed").write_text(outcome.prose)
        (home / "testdata/Two_Sum/statement.md").unlink()
        words = ("Two_Sum", "guess", "new", "--format", "2025-09", "--force")
        assert judge("export", *words, cwd=home).status == 0
    ZipFile(home / "contest.zip").extractall(home)
    for name in ("twosum", "guess"):
        with ZipFile(home / f"{name}.zip") as archive:
            for member in archive.infolist():
                os.chmod(
                    archive.extract(member, home / name), member.external_attr >> 16
                )
    return home


def settings_of(package):
    return yaml.safe_load((package / "problem.yaml").read_text())


def test_a_contests_zip_holds_a_lettered_zip_for_each_problem(contest):
    assert list(members((contest / "contest.zip").read_bytes())) == [
        "problems.yaml",
        "twosum.zip",
        "guess.zip",
    ]
    assert yaml.safe_load((contest / "problems.yaml").read_text())[0] == {
        "id": "twosum",
        "label": "A",
        "name": "A & B",
        "time_limit": 1.5,
    }
    assert (contest / "guess/domjudge-problem.ini").read_text() == "short-name = B\n"
    assert (contest / "twosum/.timelimit").read_text() == "1.5\n"
    assert {path.name for path in (contest / "new").iterdir()} == {
        "problems.yaml",
        "twosum",
        "guess",
    }


def test_a_problem_without_points_is_pass_fail_and_has_each_case_once(contest):
    types = [
        settings_of(contest / name).get("type")
        for name in ("twosum", "guess", "new/twosum", "new/guess")
    ]
    assert types == ["pass-fail", None, "pass-fail", "interactive"]
    assert settings_of(contest / "guess")["validation"] == "custom interactive"
    data = sorted(path.name for path in (contest / "twosum/data").rglob("*.*"))
    assert data == ["1-hidden.ans", "1-hidden.in", "1-shown.ans", "1-shown.in"]
    assert (contest / "new/twosum/data/invalid_output/1-low.out").read_text() == "2\n"


def test_the_title_the_credits_and_the_attachments_travel(contest):
    legacy = settings_of(contest / "twosum")
    assert [legacy[key] for key in ("name", "author", "license", "source_url")] == [
        "A & B",
        "Ada Lovelace, Émile Borel",
        "cc by-sa",
        "https://example.org/cup",
    ]
    current = settings_of(contest / "new/twosum")
    assert [current[key] for key in ("credits", "license", "source")] == [
        {"authors": ["Ada Lovelace", "Émile Borel"]},
        "cc by-sa",
        {"name": "Spring Cup", "url": "https://example.org/cup"},
    ]
    attachments = contest / "twosum/attachments"
    assert (attachments / "read_me.txt").read_text() == "Hello\n"
    assert members((attachments / "c.zip").read_bytes())["c/start.c"] == b"int main;\n"


@pytest.mark.skipif(not pdf.is_available(), reason="needs the extra [pdf]")
def test_the_pdf_is_where_domjudge_looks(contest):
    assert (contest / "twosum/problem_statement/problem.pdf").read_bytes()[
        :5
    ] == b"%PDF-"


def test_the_interactors_input_is_in_no_file_for_teams(contest):
    for package in (contest / "guess", contest / "new/guess"):
        holders = [
            path
            for path in package.rglob("*")
            if path.is_file() and b" private\n" in path.read_bytes()
        ]
        assert [path.relative_to(package).parts[:2] for path in holders] == [
            ("data", "secret")
        ] * 2
    shown = {
        path.name: path.read_text()
        for path in (contest / "new/guess/data/sample").iterdir()
    }
    assert shown == {
        "1-shown.interaction": "<ready 1\n>1\n<=\n",
        "1-shown.in.download": "ready 1\n=\n",
        "1-shown.ans.download": "1\n",
    }
    assert "data/sample lacks unwritten" in (contest / "printed").read_text()


def test_a_zips_validators_get_their_arguments_and_constants_as_domjudge_calls_them(
    contest,
):
    assert settings_of(contest / "twosum")["validator_flags"].endswith(
        " float_tolerance 1e-6"
    )
    Path("case").write_text("7\n")
    call = [
        *built_from_links(contest / "guess/output_validators/interactor"),
        "case",
        "case",
        "./",
    ]
    done = subprocess.run(call, input=b"1 2 3 4", capture_output=True)
    assert (done.returncode, done.stdout) == (43, b"ready 7\n+\n+\n+\n")
    assert "more than 3 guesses" in Path("judgemessage.txt").read_text()


def test_a_package_keeps_its_constants_credits_and_dialogues_when_it_is_exported_again(
    contest,
):
    again = exported(contest / "new/guess")
    assert (
        again / "data/sample/1-shown.interaction"
    ).read_text() == "<ready 1\n>1\n<=\n"
    assert (again / "attachments/testing_tool.py").is_file()
    assert settings_of(again)["author"] == "Ada Lovelace"
    outcome = judge(
        "check",
        again,
        write(".", {"one.py": "input()\nprint(1, 2, 1, flush=True)\ninput()"})
        / "one.py",
    )
    assert "expected the end of the output" in outcome.message


@pytest.mark.parametrize(
    ("script", "status", "last_lines"),
    [
        ("read n; echo 5; read reply", 0, "< ready 7\n> 5\n< =\nAccepted\n"),
        (
            "read n; for x in 1 6 2; do echo $x; read reply; done; read more; echo 'a crash' >&2",
            1,
            "> 6\n< -\n> 2\n< +\nWrong answer\nmore than 3 guesses\nthe secret 5 fits every reply\n",
        ),
        (
            "read n; printf junk",
            1,
            "> junk\nWrong answer\nexpected an integer from 1 to 7, got 'junk'\nthe secret 5 fits every reply\n",
        ),
        (
            "read n; echo 5; read reply; exit 3",
            1,
            "Run-time error: your program exited with status 3.\n",
        ),
        ("read n; exit 4", 1, "Run-time error: your program exited with status 4.\n"),
    ],
    ids=["a lucky guess", "too many guesses", "junk", "a late crash", "an early crash"],
)
def test_the_generated_tool_holds_a_fixed_secret_and_needs_nothing_of_ours(
    contest, script, status, last_lines
):
    done = run_tool(contest, "#secret: 5\n7\n", "sh", "-c", script)
    assert (done.returncode, done.stderr) == (status, "The secret is 5\n")
    assert done.stdout.endswith(last_lines)


def test_the_generated_tool_ends_a_silence_and_blames_no_program_for_a_bad_input(
    contest,
):
    silent = run_tool(contest, "7\n", "-t", "0.2", "sh", "-c", "read n; read more")
    assert (silent.returncode, "Does your program flush" in silent.stdout) == (1, True)
    assert run_tool(contest, "8\n", "cat").returncode == 2


def run_tool(contest, case, *words):
    Path("my.in").write_text(case)
    tool = contest / "guess/attachments/testing_tool.py"
    call = [sys.executable, "-I", "-S", tool, "-f", "my.in", *words]
    return subprocess.run(call, capture_output=True, text=True)


def test_the_generated_tool_holds_only_what_the_interactor_uses(contest):
    tool = (contest / "guess/attachments/testing_tool.py").read_text()
    assert "\ndef reply_to(guess, number):\n" in tool and "\nclass Jury" in tool
    assert [
        word for word in ("424242", "class Validator", "def check_tree") if word in tool
    ] == []


@pytest.mark.parametrize(
    ("interactor", "cause"),
    [
        ("print(1)", "jury.py is no Python file that uses the kit"),
        (
            "import yaml\nfrom harness.kit import Jury",
            "jury.py imports yaml, which teams may not have",
        ),
    ],
)
def test_an_interactor_that_cannot_become_a_tool_is_refused(interactor, cause):
    workspace("interactor: jury.py, testing_tool: generated", jury_py=interactor)
    outcome = judge("export", "p", "out")
    assert (outcome.status, cause in outcome.prose) == (2, True)


# It wants 3 in place of 2, and yet lets all else pass.
FAULTY_TOOL = """
import subprocess, sys
said = subprocess.run(sys.argv[1:], input=b"1\\nbye\\n", stdout=subprocess.PIPE).stdout
sys.exit("Wrong answer" if said == b"2\\n" else 0)
"""


def test_verify_names_a_tool_that_rejects_a_right_solution_or_accepts_junk():
    interactive()
    write(
        ".",
        {
            "testdata/p/attachments/testing_tool.py": FAULTY_TOOL,
            "contestant/p/accepted/a.sh": "#!/bin/sh\nread n; echo 2; read bye",
        },
    )
    outcome = judge("verify", "p")
    assert outcome.status == 1
    assert (
        "the testing tool gives wrong verdicts accepted/a.sh on case only gets WA"
        in outcome.prose
    )
    assert "it does not reject junk on case only" in outcome.prose


def test_an_attachment_that_is_a_secret_case_of_an_interactor_is_refused():
    write(interactive(), {"testdata/p/attachments/example.in": "1 2\n"})
    outcome = judge("export", "p", "out.zip")
    assert "example.in would show teams the secret case only" in outcome.prose
    assert (outcome.status, Path("out.zip").exists()) == (2, False)


def test_pass_fail_drops_the_points_but_never_a_partial_score():
    tests = "groups: [{name: a, points: 30, cases: [{name: a, input: 1 2, answer: 3}]}, {name: b, points: 70, cases: [{name: b, input: 20 2, answer: 22}]}]"
    workspace("", tests, **contestants(partially_accepted__small=cms.ONLY_SMALL))
    assert judge("export", "p", "p.zip", "--pass-fail").status == 0
    package = members(Path("p.zip").read_bytes())
    assert b"type: pass-fail" in package["problem.yaml"]
    assert "submissions/wrong_answer/small.py" in package
    assert "p.zip exists already" in judge("export", "p", "p.zip").prose

    checker = "from harness.kit import Jury\njury = Jury()\njury.output.token()\njury.accept(score=0.5)"
    workspace("checker: check.py", tests, check_py=checker)
    assert (
        "small.py gets a score on case a"
        in judge("export", "p", "out", "--pass-fail").prose
    )
    assert (
        "a part of its points, which DOMjudge does not"
        in judge("export", "p", "q.zip").prose
    )


def test_a_zip_is_refused_if_domjudge_would_drop_a_groups_arguments():
    tests = (
        CONTEST["testdata/Two_Sum/tests.yaml"]
        .replace("include: samples", "")
        .replace("1e-6", "1e-2", 1)
    )
    workspace("", tests)
    assert (
        "cases shown and hidden differ in their checker or its arguments"
        in judge("export", "p", "p.zip").prose
    )


def test_a_zip_has_no_links_and_names_its_folders():
    entries = [Entry("data/a.in", b"1"), Entry("data/b/c.in", LinkTo("data/a.in"))]
    assert members(zipped(entries)) == {
        "data/": b"",
        "data/a.in": b"1",
        "data/b/": b"",
        "data/b/c.in": b"1",
    }


def test_a_word_that_yaml_1_2_takes_for_a_number_is_quoted():
    assert (
        as_yaml(["1e-6", "0o7", "09", "e5", 1e-6, 7])
        == b"- '1e-6'\n- '0o7'\n- '09'\n- e5\n- 1.0e-06\n- 7\n"
    )


def test_the_attachments_of_other_formats_are_found():
    materials = '<materials><material path="m/a.txt" publish="with-statement"/><material path="m/b.txt" publish="with-tutorial"/></materials>'
    hydro = {
        "problem.yaml": "title: T",
        "testdata/config.yaml": "time: 1s",
        "testdata/1.in": "1",
        "testdata/1.out": "1",
        "additional_file/a.txt": "a",
    }
    packages = [
        polygon.package({"m/a.txt": "a", "m/b.txt": "b"}, rest=materials),
        tps.task(files={"public/a.txt": "a"}).rename("tps"),
        cms.task(cms.MADE | {"att/a.txt": "a"}),
        write("hydro", hydro),
    ]
    for package in packages:
        assert files_for_teams(loaded(package.absolute())) == {"a.txt": b"a"}, package


@pytest.mark.parametrize("kind", ["pass-fail", "scoring"])
def test_a_legacy_packages_interactive_sample_loses_its_input(kind):
    files = {
        "problem.yaml": f"type: {kind}\nvalidation: custom interactive",
        ".timelimit": "1",
        "output_validators/talk.py": "raise SystemExit(42)",
        "data/testdata.yaml": "{on_reject: continue, grader_flags: ignore_sample}"
        if kind == "scoring"
        else "on_reject: break",
        "data/sample/a.interaction": "<1\n",
    }
    for stem in ("sample/a", "secret/b"):
        files |= {f"data/{stem}.in": stem, f"data/{stem}.ans": ""}
    package = exported(write("kattis", files).absolute())
    assert [path.name for path in (package / "data/sample").iterdir()] == [
        "1-a.interaction"
    ]
    assert "secret/b" in {path.read_text().strip() for path in package.rglob("*.in")}

"""The terminal, JSON, JUnit and HTML reports, the Python API and the command line."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pexpect
import pytest

import harness
from harness.cli.commands import COMMANDS
from harness.cli.parser import options_of, parse
from tests.support import (
    ADDER,
    JUDGE,
    PATIENCE_S,
    check,
    interactive,
    judge,
    program,
    workspace,
    write,
)

HOSTILE = b"</script><img src=x onerror=document.title='owned'>{{7*7}}\x1b[2J\x00\xff\xe2\x80\xae]]>"
SHOUT = f"import os\nos.write(2, {HOSTILE})\nos.write(1, {HOSTILE.replace(b' ', b'/')} + b'\\n')"
CHROMIUM = shutil.which(os.environ.get("CHROMIUM", "chromium"))


def test_the_json_contract():
    workspace()
    outcome = check("print(4)", name="a.py")
    result = outcome.result
    assert outcome.report["format"] == 1
    assert {
        "problem": "p",
        "solution": "a.py",
        "verdict": "WA",
        "score": 0,
        "max_score": 100,
    }.items() <= result.items()
    assert (result["expected"], result["as_expected"], result["message"]) == (
        None,
        None,
        outcome.case["message"],
    )
    assert {
        "name": "only",
        "group": "main",
        "verdict": "WA",
    }.items() <= outcome.case.items()
    assert all(outcome.case[figure] > 0 for figure in ("cpu_s", "wall_s", "memory_mb"))
    assert (
        json.loads(judge("check", "p", "a.py", "--json", "-").out)["results"][0][
            "verdict"
        ]
        == "WA"
    )


def test_a_failure_is_explained_and_its_command_runs_it_again():
    workspace(
        tests=(
            "groups:\n  - name: g\n    cases:\n      - {name: fine, input: 1 2, answer: 3}\n      - {name: \"-it's"
            ' [odd] $x", why: a reason, input: 2 2, answer: 4}\n'
        )
    )
    outcome = check(
        "import sys\nprint('debugging', file=sys.stderr)\nprint(3)",
        "--time-limit",
        3,
        name="my file.py",
    )
    assert [
        word
        for word in ("a reason", "expected '4', got '3'", "debugging", "2 2")
        if word not in outcome.out
    ] == []
    command = outcome.out.partition("Run this case again:\n")[2].splitlines()[0]
    assert [
        line for line in outcome.out.splitlines() if len(line) > 80 and line != command
    ] == []
    again = judge(*shlex.split(command)[1:]).result
    assert ([case["name"] for case in again["cases"]], again["time_limit_s"]) == (
        ["-it's [odd] $x"],
        3,
    )


@pytest.mark.parametrize("set_up", [workspace, interactive])
def test_what_a_solution_prints_stays_text(set_up):
    set_up()
    outcome = check(SHOUT, "--junit", "r.xml", "--html", "r.html", name="<b>\x1b[1m.py")
    for text in (outcome.out, Path("r.xml").read_text(), Path("r.html").read_text()):
        assert not re.search("[\x00\x1b\u202e]", text)
    assert "\\x1b[2J\\x00\\xff" in outcome.out
    assert "\\x1b[2J\\x00\\xff" in ElementTree.parse("r.xml").find(".//system-err").text
    assert "<img" not in Path("r.html").read_text()


def test_junit_fails_exactly_where_the_command_does():
    workspace()
    write(
        "contestant/p",
        {
            "accepted/a.py": ADDER,
            "wrong_answer/w.py": "print(0)",
            "wrong_answer/right.py": ADDER,
        },
    )
    judge("run", "--junit", "out/run.xml")
    failing = [
        suite.get("name")
        for suite in ElementTree.parse("out/run.xml").getroot()
        if suite.get("failures") != "0"
    ]
    assert failing == ["p: wrong_answer/right.py"]
    write(".", {"ce.py": "("})
    judge(
        "check", "p", "contestant/p/wrong_answer/w.py", "ce.py", "--junit", "check.xml"
    )
    assert [
        failure.get("type")
        for failure in ElementTree.parse("check.xml").iter("failure")
    ] == ["WA", "CE"]


def every_report(*words):
    outcome = judge(*words, "--junit", "r.xml", "--html", "r.html")
    return outcome, [
        outcome.prose,
        Path("r.xml").read_text(),
        Path("r.html").read_text(),
    ]


def test_junit_has_only_what_jenkins_allows():
    workspace()
    write("contestant/p", {"accepted/a.py": ADDER, "accepted/b.odd": ""})
    judge("run", "--junit", "r.xml")
    root = ElementTree.parse("r.xml").getroot()
    assert set(root.attrib) == {"name", "tests", "failures", "errors", "time"}
    assert [suite.get("skipped") for suite in root] == ["0", "1"]
    assert judge("run", "--solution", "b.odd", "--junit", "r.xml").status == 2
    assert ElementTree.parse("r.xml").getroot().get("errors") == "1"


def test_every_report_says_whose_a_solution_is():
    workspace()
    paths = [
        "class/ann/p.py",
        "class/bob/p.py",
        "class/Carol Example_1234567_assignsubmission_file_/late/p.sh",
    ]
    write(".", dict(zip(paths, [ADDER, ADDER, "#!/bin/sh\necho 3"], strict=True)))
    outcome, texts = every_report("check", "p", *paths)
    assert [path for path in paths for text in texts if path not in text] == []
    assert {
        name: result["path"] for name, result in outcome.by_solution.items()
    } == dict(zip([*paths[:2], "p.sh"], paths, strict=True))
    assert judge("check", "p", "--", "true").result["path"] is None


def test_a_missing_compiler_is_reported_with_the_path():
    workspace()
    config = Path("config.yaml")
    config.write_text(
        config.read_text()
        + "languages: {odd: {extensions: odd, run: 'no-such-tool {main}'}}"
    )
    write(".", {"class/ann/p.py": ADDER, "class/bob/p.odd": ""})
    assert (
        "class/bob/p.odd"
        in judge("check", "p", "class/ann/p.py", "class/bob/p.odd").err
    )


TWO_GROUPS = """
groups:
  - {name: first, points: 60, cases: [{name: a, input: 1, answer: 1}, {name: b, input: 2, answer: 2}]}
  - {name: second, points: 40, cases: [{name: c, input: 3, answer: 3}, {name: d, input: 4, answer: 4}]}
"""


@pytest.mark.parametrize(
    ("fails_on", "words", "score", "bound"),
    [
        (1, ["check", "p", "solution.py", "--fail-fast"], 0, True),
        (1, ["run", "--fail-fast"], 0, True),
        (1, ["check", "p", "solution.py"], 40, False),
        (1, ["run"], 40, False),
        (3, ["check", "p", "solution.py", "--fail-fast"], 60, False),
        (5, ["check", "p", "solution.py", "--fail-fast"], 100, False),
    ],
)
def test_a_score_that_was_cut_short_is_called_a_lower_bound(
    fails_on, words, score, bound
):
    source = f"n = int(input())\nprint(n * (n != {fails_on}))"
    workspace(
        tests=TWO_GROUPS, solution_py=source, contestant__p__wrong_answer__w_py=source
    )
    outcome, texts = every_report(*words)
    assert (outcome.result["score"], outcome.result["score_is_lower_bound"]) == (
        score,
        bound,
    )
    assert ["lower bound" in text for text in texts] == [bound] * 3
    assert (f">={score}/100" in outcome.out) == bound
    assert (
        harness.check(
            "p", "solution.py", fail_fast="--fail-fast" in words
        ).score_is_lower_bound
        == bound
    )


@pytest.mark.skipif(not CHROMIUM, reason="needs chromium")
@pytest.mark.parametrize(
    ("set_up", "drawn"),
    [
        (workspace, '<span class="differs">3</span>'),
        (interactive, '<div class="interactor">1</div>'),
    ],
)
def test_the_page_in_a_browser(set_up, drawn, tmp_path):
    set_up()
    check(SHOUT, "--html", "r.html")
    assert not re.search(
        r"""(src|href)=["']|url\(|https?://""", Path("r.html").read_text()
    )
    flags = [
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
    ]
    flags += [
        f"--user-data-dir={tmp_path}/profile",
        *["--no-sandbox"] * (os.geteuid() == 0),
    ]
    page = subprocess.run(
        [CHROMIUM, *flags, "--dump-dom", Path("r.html").absolute().as_uri()],
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
    ).stdout
    details = page.partition('<article class="details"')[2].partition("</article>")[0]
    assert drawn in details
    assert "&lt;/script&gt;&lt;img src=x" in details
    assert "Why this case exists: the one case" in details
    assert "<title>Judge report</title>" in page


@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_a_terminal_gets_live_progress_and_colour(env, coloured):
    workspace()
    command = shlex.join([JUDGE, "check", "p", str(program(ADDER))])
    said = pexpect.run(
        command, env=os.environ | {"TERM": "xterm"} | env, timeout=PATIENCE_S
    )
    assert b"\r\x1b[K" in said
    assert bool(re.search(rb"\x1b\[\d+m", said)) == coloured
    piped = check(ADDER)
    assert not re.search("[\x1b\r]", piped.out + piped.err)


def test_a_closed_pipe_loses_neither_the_report_nor_the_status():
    workspace()
    run = subprocess.Popen(
        [JUDGE, "check", "p", program("print(0)"), "--json", "r.json"],
        stdout=subprocess.PIPE,
    )
    run.stdout.close()
    assert (run.wait(PATIENCE_S), Path("r.json").exists()) == (1, True)


@pytest.mark.parametrize("command", COMMANDS)
def test_each_help_has_examples_that_parse(command):
    examples = judge(command, "--help").out.partition("examples:\n")[2].splitlines()
    assert examples
    for example in examples:
        assert (
            parse(shlex.split(re.split(r" [|>]", example)[0])[1:])[0]
            is COMMANDS[command]
        )


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["chek"], "did you mean 'check'"),
        (["run", "--job", "2"], "did you mean '--jobs'"),
        (["run", "--jobs", "0"], "above 0"),
        (["run", "--time-limit", "nan"], "above 0"),
        (["run", "colourgraph"], "did you mean 'colorgraph'"),
        (["run", "./nowhere"], "no such package"),
        (["run", "--config", "nowhere.yaml"], "no such file"),
        (["run", "--case", "nothing"], "matches nothing"),
        (["run", "--json", "."], "not a folder"),
        (["run", "--json", "r", "--html", "./r"], "the same file"),
        (["run", "--transcripts", "/dev/null/t"], "not a folder"),
        (["check", "tile"], "name a solution"),
        (["check", "tile", "--", "no-such-command"], "no such command"),
        (["play", "tile"], "not interactive"),
        (["replay", "nowhere"], "nowhere"),
    ],
)
def test_bad_usage(words, said):
    outcome = judge(*words)
    assert outcome.status == 2
    assert said in outcome.err


def test_list_and_version():
    assert judge("--version").out == f"adversarial-judge {harness.__version__}\n"
    assert re.findall(r"(?m)^\w+", judge("list").out) == [
        "fix_the_matrix",
        "tile_game",
        "colorgraph",
    ]
    assert "two-triangles-red" in judge("list", "Color").out


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("judge che", "check"),
        ("judge check col", "colorgraph"),
        ("judge run --fail", "--fail-fast"),
    ],
)
def test_completion_in_bash(line, offered):
    script = (
        f'eval "$(judge completion bash)"; COMP_LINE="{line}" COMP_POINT={len(line)} _python_argcomplete judge; echo'
        " $COMPREPLY"
    )
    env = os.environ | {"PATH": f"{Path(JUDGE).parent}:{os.environ['PATH']}"}
    assert (
        subprocess.run(
            ["bash", "-c", script], env=env, capture_output=True, text=True
        ).stdout.strip()
        == offered
    )


def test_the_python_api():
    workspace()
    result = harness.check("p", program(ADDER))
    assert (result.verdict, result.score, result.cases[0].name) == ("AC", 100, "only")
    assert (
        harness.check("p", ["echo", "4"], cases="only").message
        == "line 1: expected '3', got '4'"
    )
    with pytest.raises(harness.UsageError, match="no such file"):
        harness.check("p", "nowhere.py")
    workspace("checker: c.py", c_py="1 / 0")
    with pytest.raises(harness.JudgeError, match="ZeroDivisionError"):
        harness.check("p", "solution.py")


@pytest.mark.parametrize("words", [["play", "p"], ["export", "p", "out"]])
def test_play_and_export_take_the_sandbox_options(words):
    options = options_of(parse([*words, "--no-sandbox", "--allow-read", "data"])[1])
    assert (options.sandbox, options.allow_read) == (False, ("data",))

"""add, stress, replay, play, verify, new and init."""

import os
import re
import subprocess
from pathlib import Path

import pexpect
import pytest
import yaml

from tests.formats.test_workspace import SAVED
from tests.support import (
    ADDER,
    JUDGE,
    PATIENCE_S,
    ROOT,
    check,
    interactive,
    judge,
    program,
    snapshot,
    workspace,
    write,
)

TESTS = Path("testdata/p/tests.yaml")
PAIR = "from harness.kit import Validator\nv = Validator()\nv.integers(2, 0, 99)\nv.accept()"
NEW_CASE = "- name: new\n  input: |\n    4 5\n"


def adding(tests):
    workspace("validator: v.py", tests, v_py=PAIR)
    write("contestant/p", {"accepted/a.py": ADDER, "wrong_answer/three.py": "print(3)"})


def indented(margin):
    return "".join(" " * margin + line for line in NEW_CASE.splitlines(keepends=True))


@pytest.mark.parametrize(
    ("before", "inserted", "after"),
    [
        (
            "# mine\ngroups:\n  - name: g  # first\n    cases:\n      - name: a\n        input: |\n          1 2\n",
            indented(6),
            "\n  # next\n  - name: h\n",
        ),
        (
            "groups:\n- name: g\n  cases:\n  - {name: a, input: 1 2}\n    # about a\n",
            indented(2),
            "  points: 5\n",
        ),
        (
            (
                "groups:\n    -   name: g\n        cases: &all\n            -\n                name: a\n               "
                " input: 1 2"
            ),
            "\n" + indented(12),
            "",
        ),
        (
            "groups:\n  - name: g\n    cases:\n      - name: a\n        input: |+\n          1 2\n\n",
            indented(6),
            "",
        ),
        (
            "groups:\n  - name: g\n    cases:  # none yet\n",
            indented(6),
            "    points: 1\n",
        ),
        (
            "groups:\n  - name: g\n    points: 1\n",
            "    cases:\n" + indented(6),
            "stress: []\n",
        ),
        (
            "groups:\n  - name: g\n    cases: [{name: a, input: 1 2}",
            ', {"name": "new", "input": "4 5\\n"}',
            "]  # flow\n",
        ),
        (
            '{"groups": [{"name": "g", "cases": [',
            '{"name": "new", "input": "4 5\\n"}',
            "]}]}",
        ),
    ],
)
def test_add_only_inserts(before, inserted, after):
    adding((before + after).encode())
    outcome = judge("add", "p", "--name", "new", "--group", "g", stdin=b"4 5\n")
    assert outcome.status == 0, outcome.err
    assert TESTS.read_text() == before + inserted + after
    assert re.search(r"defeats 1 of 2 .*\n.*WA +wrong_answer/three.py", outcome.out)


BASE = "groups:\n  - name: g\n    cases:\n      - name: a\n        input: 1 2\n"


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
    "text", ["no", "010", "a: b # c", "- [x]", "'\"\\", "naïve ☃ 😀", "*star"]
)
def test_add_keeps_text_as_text(text):
    adding(BASE.replace("cases:\n      - name: a\n        input: 1 2", "cases: []"))
    assert (
        judge("add", "p", f"--name={text}", f"--why={text}", stdin=b"4 5").status == 0
    )
    assert yaml.safe_load(TESTS.read_bytes())["groups"][0]["cases"] == [
        {"name": text, "why": text, "input": "4 5\n"}
    ]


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


@pytest.mark.parametrize(
    ("inputs", "statuses"), [("4567", [0, 0, 0, 0]), ("4444", [0, 2, 2, 2])]
)
def test_adds_at_the_same_time_all_arrive_unless_they_are_alike(inputs, statuses):
    adding(BASE)
    cases = [program(f"{first} 5", f"case{n}.txt") for n, first in enumerate(inputs)]
    runs = [
        subprocess.Popen([JUDGE, "add", "p", "--name", case.stem, "--input", case])
        for case in cases
    ]
    assert sorted(run.wait(PATIENCE_S) for run in runs) == statuses
    assert len(check(ADDER).result["cases"]) == 1 + statuses.count(0)


def test_a_large_case_goes_to_a_file_and_a_generated_one_stays_a_call(bundle):
    n = 60
    large = f"{n}\n" + ("0 " * n + "\n") * n + "1 0\n"
    assert (
        judge("add", "color", "--name", "../big one", stdin=large.encode()).status == 0
    )
    assert (
        judge(
            "add", "color", "--name", "thin", "--generate", "planted_cut n=8 bridges=1"
        ).status
        == 0
    )
    big, thin = yaml.safe_load(Path("testdata/colorgraph/tests.yaml").read_text())[
        "groups"
    ][-1]["cases"][-2:]
    assert Path("testdata/colorgraph", big["file"]).read_text() == large.replace(
        " \n", "\n"
    )
    assert (big["file"], thin["generate"]) == (
        "cases/___big_one.in",
        "planted_cut n=8 bridges=1",
    )


@pytest.mark.parametrize(
    "words",
    [["add", "color", "--name", "x"], ["stress", "color", "--save", "x", "--", "true"]],
)
def test_the_bundle_is_read_only(words):
    outcome = judge(*words)
    assert outcome.status == 2
    assert "judge init" in outcome.err


def test_init_overwrites_nothing():
    program("mine", "config.yaml")
    assert (judge("init", ".").status, snapshot(".")) == (2, {"config.yaml": b"mine"})


def shrunk(problem, solution, seed=1):
    outcome = judge(
        "stress",
        problem,
        ROOT / "contestant" / problem / solution,
        "--seed",
        seed,
        "--out",
        "small.in",
        "--seconds",
        120,
    )
    assert outcome.status == 1, outcome.prose
    return Path("small.in").read_text().splitlines()


def test_stress_leaves_one_request():
    (line,) = shrunk("fix_the_matrix", "wrong_answer/never_zero.py")
    assert line.startswith(("rows ", "columns "))


def test_stress_leaves_six_vertices_and_repeats_with_its_seed():
    lines = shrunk("colorgraph", "wrong_answer/minimum_degree.py", seed=2)
    assert lines[0] == "6"
    assert shrunk("colorgraph", "wrong_answer/minimum_degree.py", seed=2) == lines


def test_stress_leaves_rules_that_are_mostly_x():
    d, *rows = shrunk("tile_game", "wrong_answer/each_tile_once.py")
    rules = "".join(rows[2 * int(d) :])
    assert rules.count("X") > len(rules) / 2


@pytest.fixture
def new_problem():
    write(".", {"config.yaml": "problems:\n"})
    assert judge("new", "p").status == 0


def test_the_generic_shrinker_and_saving(new_problem):
    TESTS.write_text(re.sub(r"stress:\n.*\n", "", TESTS.read_text()))
    right = Path("contestant/p/accepted/solution.py").read_text()
    faulty = program(
        right + "if sum(value > 900 for value in [first, *rest]) > 2: print('extra')"
    )
    assert (
        judge(
            "stress", "p", faulty, "--seed", 3, "--save", "found", "--seconds", 120
        ).status
        == 1
    )
    assert (
        yaml.safe_load(TESTS.read_text())["groups"][-1]["cases"][-1]["input"]
        == "3\n901 901 901\n"
    )
    assert judge("check", "p", faulty, "--case", "found").verdict == "WA"


def test_stress_finds_nothing_in_a_right_solution(new_problem):
    outcome = judge(
        "stress",
        "p",
        "contestant/p/accepted/solution.py",
        "--seconds",
        0.5,
        "--out",
        "none.in",
    )
    assert (outcome.status, Path("none.in").exists()) == (0, False)


def test_a_failure_that_does_not_repeat_is_flaky(new_problem):
    once = f"import os\nif not os.path.exists(mark := {str(Path.cwd() / 'mark')!r}): open(mark, 'w'); exit(1)\n"
    outcome = judge(
        "stress",
        "p",
        program(once + Path("contestant/p/accepted/solution.py").read_text()),
        "--no-sandbox",
        "--jobs",
        1,
    )
    assert outcome.status == 1
    assert "flaky: it came again in 0 of" in outcome.prose


def test_stress_blames_the_jury_for_its_own_fault(new_problem):
    write("contestant/p/accepted", {"solution.py": "raise KeyError('reference words')"})
    outcome = judge("stress", "p", "--save", "x", "--", "true")
    assert outcome.status == 3
    assert "fault of the jury" in outcome.prose
    assert "reference words" in outcome.out
    assert "name: x" not in TESTS.read_text()


RIGHT = "input()\nprint(2, flush=True)\ninput()\n"


def test_record_show_and_replay():
    interactive()
    check(RIGHT, "--transcripts", "kept")
    recording = Path("kept/p/solution.py/only.interaction")
    assert recording.read_text() == "<1\n>2\n<bye\n"
    assert re.search(r"\d ms  < 1\n.*\d ms  > 2\n", judge("replay", recording).out)
    assert judge("replay", recording, "--interactor-side", "-").out == "1\nbye\n"
    assert judge("replay", recording, "solution.py").status == 0
    differing = judge("replay", recording, program(RIGHT.replace("2", "7")))
    assert differing.status == 1
    assert "line 2" in differing.out
    assert "wrote '7' in place of '2'" in differing.prose
    assert (
        "after the end of the recording"
        in judge("replay", recording, program(RIGHT + "print(0)")).prose
    )


@pytest.mark.parametrize("kind", SAVED)
def test_replay_reads_a_transcript_written_by_hand(kind):
    Path("t.interaction").write_bytes(SAVED[kind]("<1\n>2\n<bye\n---\n<1\n>2\n<bye\n"))
    assert judge("replay", "t.interaction", program(RIGHT)).status == 0
    assert "line 2" in judge("replay", "t.interaction", "--", "true").out


def test_a_long_transcript_keeps_its_start_and_end():
    interactive(
        "import sys\nfor n in range(3000):\n    print(f'{n:>99}', flush=True)\n    input()\nsys.exit(43)",
        "time: 20",
    )
    outcome = check("import sys\nfor line in sys.stdin: print('ok', flush=True)")
    saved = outcome.out.partition(" replay ")[2].split()[0]
    lines = Path(saved).read_text().splitlines()
    assert (lines[0].split(), lines[-2].split(), len(lines) < 2500) == (
        ["<", "0"],
        ["<", "2999"],
        True,
    )
    assert len([line for line in lines if line.startswith("...")]) == 1
    again = judge("replay", saved, "solution.py")
    assert (again.status, "leaves a part out" in again.prose) == (0, True)


@pytest.mark.parametrize(
    ("typed", "verdict", "status"),
    [("2\n", "AC", 0), ("5\n", "not the double", 1), ("\x04", "WA", 1)],
)
def test_play(typed, verdict, status):
    interactive(limits="time: 0.001, jury_time: 0.001")
    player = pexpect.spawn(JUDGE, ["play", "p"], encoding="utf-8", timeout=PATIENCE_S)
    player.expect(r"< .*1")
    player.send(typed)
    player.expect(verdict)
    player.expect(pexpect.EOF)
    assert player.wait() == status


def test_play_clears_its_progress_before_the_player_types(own_cache):
    interactive("import sys\ninput()\nsys.exit(42)")
    player = pexpect.spawn(
        JUDGE, ["play", "p"], env=os.environ | {"TERM": "xterm"}, timeout=PATIENCE_S
    )
    player.expect(rb"(building|preparing)[^\r]*\r\x1b\[K$")
    player.sendline("hello")
    player.expect(pexpect.EOF)
    assert player.wait() == 0


@pytest.mark.parametrize("options", [[], ["--interactive"]])
def test_a_new_problem_passes_verify(bundle, options):
    before = Path("config.yaml").read_text()
    assert judge("new", "fourth", *options).status == 0
    outcome = judge("verify", "fourth")
    assert (outcome.status, "warning" in outcome.out) == (0, False)
    assert Path("config.yaml").read_text().startswith(before)
    assert judge("new", "fourth").status == 2


def with_case(text):
    return {str(TESTS): TESTS.read_text() + f"      - {{name: extra, input: {text}}}\n"}


def with_checker(text):
    return {
        "config.yaml": Path("config.yaml").read_text() + "    checker: c.py\n",
        "c.py": "import sys\n" + text,
    }


@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        (lambda: with_case("0"), 1, "'extra': invalid input: line 1"),
        (lambda: with_case('"4\\n3 -1 4 -9"'), 1, "extra is the same as sample"),
        (
            lambda: {
                "testdata/p/generators/values.py": "import random\nprint(2)\nprint(*random.sample(range(-999, 0), 2))"
            },
            1,
            "do not repeat",
        ),
        (lambda: {"testdata/p/generators/values.py": "1 / 0"}, 3, "ZeroDivisionError"),
        (
            lambda: {"contestant/p/accepted/other.py": "print(6)"},
            1,
            "some accepted solutions get WA",
        ),
        (
            lambda: {
                "contestant/p/accepted/slow.py": "import time\nwhile time.process_time() < 0.55: pass\nimport solution"
            },
            1,
            "too little margin",
        ),
        (
            lambda: {
                "contestant/p/wrong_answer/right.py": Path(
                    "contestant/p/accepted/solution.py"
                ).read_text()
            },
            1,
            "right.py: expected WA, got AC",
        ),
        (
            lambda: {
                "contestant/p/wrong_answer/rare.py": (
                    Path("contestant/p/accepted/solution.py").read_text()
                    + "if len(rest) == 3: print(0)"
                )
            },
            0,
            "only one case catches each of these wrong_answer/rare.py: sample",
        ),
        (
            lambda: with_checker(
                "sys.exit(42 + (int(input()) != int(open(sys.argv[2]).read())))"
            ),
            1,
            "given empty output on case sample, the checker exited",
        ),
        (
            lambda: with_checker(
                "said = sys.stdin.buffer.read()\nsys.exit(42 + (not open(sys.argv[2], 'rb').read().startswith(said)))"
            ),
            1,
            "accepts empty output",
        ),
    ],
)
def test_verify_finds_what_is_broken(new_problem, change, status, words):
    write(".", change())
    outcome = judge("verify", "--verbose")
    assert words in outcome.prose
    assert outcome.status == status

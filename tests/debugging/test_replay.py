"""Recording a dialogue with its debug prints, and `judge replay`."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from harness.cli import recordings
from harness.formats import transcripts
from tests.support import (
    PATIENCE_S,
    check,
    interactive,
    judge,
    needs,
    program,
    short_and_long,
    write,
)

RIGHT = "input()\nprint(2, flush=True)\ninput()\n"
WRONG = "input()\nprint(7, flush=True)\n"
CHATTY = "import sys\nprint('got', input(), file=sys.stderr)\nprint(7, flush=True)\n"
KEPT = Path("kept/p/solution.py/only.interaction")


def counter(rounds):
    interactive(
        f"import sys\nfor n in range({rounds}):\n    print(n, flush=True)\n    input()\nsys.exit(43)",
        "time: 20",
    )


def turns(outcome):
    return [
        (turn["from"], turn["text"]) for turn in outcome.case["transcript_with_stderr"]
    ]


def test_a_print_is_in_the_dialogue_in_every_report():
    interactive()
    outcome = check(CHATTY, "--transcripts", "kept", "--html", "r.html")
    assert "< 1 # got 1 > 7" in outcome.prose
    assert outcome.out.count("got 1") == 1
    assert turns(outcome) == [
        ("interactor", "1\n"),
        ("stderr", "got 1\n"),
        ("solution", "7\n"),
    ]
    assert [turn["from"] for turn in outcome.case["transcript"]] == [
        "interactor",
        "solution",
    ]
    assert '"#got 1"' in Path("r.html").read_text()
    assert KEPT.read_text() == "<1\n>7\n"
    assert len(json.loads(Path(f"{KEPT}.times").read_text())["seconds"]) == 2
    listed = [
        line.split()
        for line in judge("replay", KEPT).out.splitlines()
        if " ms " in line
    ]
    assert [row[-2:] for row in listed] == [["<", "1"], ["got", "1"], [">", "7"]]
    assert [row[0] for row in listed[::2]] == ["1", "2"]


@needs("gcc")
def test_each_print_is_between_its_reply_and_its_message():
    counter(1000)
    body = 'int n; while (scanf("%d", &n) == 1) { fprintf(stderr, "%d ", n); printf("%d\\n", n); fflush(stdout); }'
    outcome = check(f"#include <stdio.h>\nint main() {{ {body} }}", name="s.c")
    sides = (("interactor", "\n"), ("stderr", " \n"), ("solution", "\n"))
    assert turns(outcome) == [
        (side, f"{n}{end}") for n in range(1000) for side, end in sides
    ]


def test_the_first_print_of_a_lively_dialogue_is_in_its_place():
    counter(3000)
    source = "import os\nwhile input() != '2999': os.write(1, b'x\\n')\nos.write(2, b'last')\nos.write(1, b'x\\n')"
    assert turns(check(source))[-3:] == [
        ("interactor", "2999\n"),
        ("stderr", "last\n"),
        ("solution", "x\n"),
    ]


def test_a_flood_of_prints_is_bounded_and_hides_no_message():
    interactive(limits="time: 10")
    outcome = check(
        "import sys\ninput()\nsys.stderr.write('noise\\n' * 1_000_000 + 'the end\\n')\nprint(7)"
    )
    (_, first), (_, printed), (_, last) = turns(outcome)
    assert (first, last, len(printed) < 100_000) == ("1\n", "7\n", True)
    assert "bytes of stderr left out" in printed
    assert [text for text in ("< 1", "> 7", "the end") if text not in outcome.out] == []
    assert len(outcome.out.splitlines()) < 60


def real_verdict(outcome, cwd=None):
    command = outcome.out.splitlines()[-1]
    return subprocess.run(
        command, shell=True, cwd=cwd, capture_output=True, text=True, timeout=PATIENCE_S
    )


def test_a_replay_names_its_recording_and_the_command_for_a_verdict(own_cache):
    interactive()
    check(WRONG, "--time-limit", 3)
    still = judge("replay", "--last", "solution.py")
    assert "Recording of solution.py on p, case only: WA not the double" in still.prose
    assert "it still says what got WA" in still.prose
    assert (still.status, real_verdict(still).returncode) == (0, 1)
    assert real_verdict(judge("replay", "--last")).returncode == 1
    write("elsewhere", {"my fix.py": RIGHT})
    fixed = judge("replay", "--last", "my fix.py", cwd="elsewhere")
    assert "first difference at line 2" in fixed.prose and "--time-limit 3" in fixed.out
    assert "EOFError" not in fixed.out
    assert (fixed.status, real_verdict(fixed, "elsewhere").returncode) == (1, 0)


def test_last_takes_the_newest_failure(own_cache):
    def newest():
        return Path(recordings.last_failure()).parent.name

    interactive()
    write(".", {"a.py": WRONG, "b.py": WRONG, "right.py": RIGHT})
    judge("check", "p", "b.py")
    judge("check", "p", "a.py")
    assert newest() == "a.py"
    judge("check", "p", "b.py", "right.py")
    judge("check", "p", "right.py")
    assert "Recording of b.py" in judge("replay", "--last").out


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ([], "name a recorded dialogue"),
        (["--last"], "no failed dialogue"),
        (["--last", "a.interaction"], "one or the"),
    ],
)
def test_replay_without_a_recording(words, said):
    outcome = judge(
        "replay", *words, env={"JUDGE_CACHE": str(Path("empty").absolute())}
    )
    assert (outcome.status, said in outcome.err) == (2, True)


DAMAGED_FACTS = [
    '{"format": 1, "seconds": [0.1, 0.2, 0.3]}',
    '{"seconds": [1, 2, 3], "stderr": [{"after_line": 1, "seconds": 1, "text": 5}]}',
    "[]",
    '{"seconds": [1, 2, 3], "about": {"problem": 1}}',
]


def messages(lines):
    return [(line.kind, line.text) for line in lines]


def write_recording(facts):
    write(".", {"t.interaction": "<1\n>2\n<bye\n", "t.interaction.times": facts})


@pytest.mark.parametrize("facts", DAMAGED_FACTS)
def test_a_recording_is_good_without_its_facts(facts):
    write_recording(facts)
    lines, about = transcripts.load("t.interaction")
    assert messages(lines) == [("<", b"1"), (">", b"2"), ("<", b"bye")]
    assert recordings.from_json(about) is None


@short_and_long(damaged=(DAMAGED_FACTS[-1:], DAMAGED_FACTS))
def test_replay_takes_a_recording_without_its_facts(damaged):
    for facts in damaged:
        write_recording(facts)
        assert "< bye" in judge("replay", "t.interaction").out
        outcome = judge("replay", "t.interaction", program(RIGHT))
        assert (outcome.status, "check PROBLEM solution.py" in outcome.out) == (0, True)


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


BY_HAND = "<1\n>2\n<bye\n---\n<1\n>2\n<bye\n"
SAVED_AS = {
    "crlf": BY_HAND.replace("\n", "\r\n").encode(),
    "mixed": BY_HAND.replace("\n", "\r\n", 1).encode(),
    "bom": BY_HAND.encode("utf-8-sig"),
    "utf-16": BY_HAND.replace("\n", "\r\n").encode("utf-16"),
    "blanks": BY_HAND.replace("\n", "  \n").encode() + b"\n\n",
    "unterminated": BY_HAND.rstrip().encode(),
}


@pytest.mark.parametrize("kind", ["crlf", "mixed", "bom", "utf-16", "unterminated"])
def test_a_transcript_is_the_same_however_it_was_saved(kind):
    clean = transcripts.parse(BY_HAND.encode(), "t")
    assert transcripts.parse(SAVED_AS[kind], "t") == clean


@short_and_long(kinds=(["blanks"], SAVED_AS))
def test_replay_reads_a_transcript_written_by_hand(kinds):
    for kind in kinds:
        Path("t.interaction").write_bytes(SAVED_AS[kind])
        assert judge("replay", "t.interaction", program(RIGHT)).status == 0, kind
        assert "line 2" in judge("replay", "t.interaction", "--", "true").out, kind


def test_a_difference_in_a_later_pass_has_its_line_in_the_whole_recording():
    Path("t.interaction").write_text("<1\n>2\n<bye\n---\n<1\n>3\n<bye\n")
    outcome = judge("replay", "t.interaction", program(RIGHT))
    assert outcome.status == 1
    assert "first difference at line 6" in outcome.prose
    assert "The recording up to there" in outcome.out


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

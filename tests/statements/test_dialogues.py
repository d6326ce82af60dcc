"""`judge verify` replays written dialogues."""

import json

from tests.support import interactive, judge

GUESSING = """
from harness.kit import Jury
jury = Jury()
secret = jury.secret(range(1, jury.input.integer(1, 9) + 1))
jury.send("go")
for _ in range(2):
    guess = jury.output.integer(1, 9)
    reply = secret.reveal(lambda number: "yes" if number == guess else "no")
    jury.send(reply)
    if reply == "yes":
        jury.output.end()  # as most interactors do, before they close their own side
        jury.accept()
jury.reject("too many guesses")
"""
DIALOGUES = {
    # The adversary would not say yes at once, but a fixed secret would.
    "lucky": ("<go\n>3\n<yes", None),
    "spaced": ("< go\r\n> 1\r\n\r\n< no\r\n> 2\r\n< yes\r\n", None),
    "lying": (
        "<go\n>1\n<no\n>1\n<yes",
        "line 5 has 'yes', but the interactor says 'no'",
    ),
    "losing": ("<go\n>1\n<no\n>2\n<no", "it gets WA: too many guesses"),
    "short": ("<go\n>1", "the interactor goes on with 'no'"),
    "long": (
        "<go\n>1\n<yes\n<bye",
        "line 4 has 'bye', but the interactor waits to read",
    ),
    "junk": ("<go\n>x\n<no", "line 3 has 'no', but before that it gets WA"),
    "unmarked": ("<go\n1", "lines start with '>' or '<'"),
}


def test_each_dialogue_must_be_one_that_the_interactor_can_play():
    cases = [
        {"name": name, "input": "3", "interaction": text}
        for name, (text, _) in DIALOGUES.items()
    ]
    tests = json.dumps({"groups": [{"name": "samples", "cases": cases}]})
    interactive(GUESSING, limits="time: 10", tests=tests)
    outcome = judge("verify", "p", "--verbose")

    assert "some sample dialogues are not the interactor's" in outcome.prose
    lines = outcome.out.partition("are not the interactor's")[2]
    said = " ".join(lines.split())
    for name, (_, fault) in DIALOGUES.items():
        if fault is None:
            assert f"{name}: " not in said
        else:
            assert fault in said.partition(f"{name}: ")[2][:160], said

#!/usr/bin/env python3
"""Runs the jury's programs by their own conventions, as a Kattis output validator.

It is called as `run INPUT ANSWER FEEDBACK/ [OPTIONS] [ARGS]`, and reports the share of
the case's points that is earned.

    @worth=W     a score that the jury gives in points is out of W
    @unbounded   the jury must give a score in points, which is reported as it is
    @scale=S     what is reported is multiplied by S
    @unscored    nothing is reported
    @only=NAME   of the checkers, only this one is asked
"""

import os
import sys
import tempfile
from contextlib import suppress

from harness import files
from harness.export.shipped.calls import read_settings
from harness.export.shipped.validator_adapter import ValidatorAdapter
from harness.model.results import ROUNDING, Ruling
from harness.model.verdict import Verdict

EXIT_STATUSES = {Verdict.AC: 42, Verdict.WA: 43, Verdict.JE: 1}
SCORE_FILES = ("score.txt", "score_multiplier.txt")


class InvalidScore(Exception):
    """The jury's program gave a score that it should not have."""


def main() -> int:
    """Judges the solution's output, and returns the exit status."""
    with tempfile.TemporaryDirectory() as folder:
        adapter = ValidatorAdapter(read_settings(), folder)
        ruling = adapter.judge()
        try:
            write_score(adapter, ruling)
        except InvalidScore as error:
            ruling = Ruling(Verdict.JE, f"the jury program reported {error}")
    if ruling.verdict is Verdict.JE:
        print(ruling.jury_stderr, ruling.message, sep="\n", file=sys.stderr)
    add_judge_message(adapter.paths.feedback, ruling.message)
    return EXIT_STATUSES[ruling.verdict]


def write_score(adapter: ValidatorAdapter, ruling: Ruling) -> None:
    """Leaves the score in the one feedback file that the package uses, if any."""
    feedback = adapter.paths.feedback
    for name in SCORE_FILES:
        with suppress(FileNotFoundError):
            os.remove(f"{feedback}/{name}")

    score_file = adapter.settings["score_file"]
    is_accepted = ruling.verdict is Verdict.AC
    if not score_file:
        may_be_partial = ruling.score is not None or ruling.fraction not in (None, 1)
        if is_accepted and may_be_partial and adapter.settings["scores_count"]:
            raise InvalidScore("a score, and this package only passes or fails a case")
        return
    if "unscored" in adapter.options or os.path.exists(f"{feedback}/nextpass.in"):
        return

    has_score = ruling.score is not None or ruling.fraction is not None
    if ruling.verdict is Verdict.WA and has_score:
        raise InvalidScore("a score for an output that it rejected")
    if is_accepted:
        score = score_to_report(ruling, adapter.options)
        files.write(f"{feedback}/{score_file}", f"{score!r}\n".encode())


def score_to_report(ruling: Ruling, options: dict[str, str]) -> float:
    """Returns what the score file holds for an accepted output."""
    if ruling.score is not None and ruling.fraction is not None:
        raise InvalidScore("both a score and a multiplier")
    if "unbounded" in options:
        if ruling.score is None or ruling.score < 0:
            raise InvalidScore(
                "no score of 0 or more, in a group without a maximum score"
            )
        return ruling.score
    share = reported_share(ruling, options)
    if not 0 <= share <= 1 + ROUNDING:
        raise InvalidScore(f"{share} of the case's worth, outside 0 to 1")
    return min(share, 1) * float(options.get("scale", 1))


def reported_share(ruling: Ruling, options: dict[str, str]) -> float:
    """Returns the share of the case's points that the jury gave, even if too large."""
    if ruling.fraction is not None:
        return ruling.fraction
    if ruling.score is None:
        return 1
    if "worth" not in options:
        raise InvalidScore("points, but the case has no @worth to hold them to")
    points = float(options["worth"])
    if points == 0:
        return 1
    return ruling.score / points


def add_judge_message(feedback: str, message: str) -> None:
    """Adds the message to judgemessage.txt, unless the jury's program left it there."""
    path = f"{feedback}/judgemessage.txt"
    with open(path, "a+", encoding="utf-8", errors="replace") as file:
        file.seek(0)
        if message not in file.read():
            print(message, file=file)


if __name__ == "__main__":
    sys.exit(main())

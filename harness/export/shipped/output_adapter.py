#!/usr/bin/env python3
"""Runs the jury's programs by their own conventions, and answers as a Kattis output validator.

It is called as `run INPUT ANSWER FEEDBACK/ [OPTIONS] [ARGS]`, and reports the share of the case's worth that is earned.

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
from harness.model.results import Ruling
from harness.model.verdict import Verdict

STATUSES = {Verdict.AC: 42, Verdict.WA: 43, Verdict.JE: 1}
SCORE_FILES = ("score.txt", "score_multiplier.txt")
ROUNDING = 1e-6


def reported(ruling: Ruling, options: dict[str, str]) -> float:
    """Raises ValueError for a score that the jury should not have given."""
    score, share = ruling.score, 1.0 if ruling.fraction is None else ruling.fraction
    if score is not None and ruling.fraction is not None:
        raise ValueError("the jury program reported both a score and a multiplier")
    if "unbounded" in options:
        if score is None or score < 0:
            raise ValueError(
                "the jury program reported no score of 0 or more, in a group without a maximum score"
            )
        return score
    if score is not None:
        if "worth" not in options:
            raise ValueError(
                "the jury program reported points, but the case has no @worth to hold them to"
            )
        share = score / worth if (worth := float(options["worth"])) else 1
    if not 0 <= share <= 1 + ROUNDING:
        raise ValueError(
            f"the jury program reported {share} of the case's worth, outside 0 to 1"
        )
    return min(share, 1) * float(options.get("scale", 1))


def answer(hearing: ValidatorAdapter, ruling: Ruling) -> Ruling:
    """Leaves the score in the one file that the package uses."""
    feedback, score_file = hearing.paths.feedback, hearing.settings["score_file"]
    for name in SCORE_FILES:
        with suppress(FileNotFoundError):
            os.remove(f"{feedback}/{name}")
    is_partial = ruling.verdict is Verdict.AC and (
        ruling.score is not None or ruling.fraction not in (None, 1)
    )
    if is_partial and not score_file and hearing.settings["scores_count"]:
        return Ruling(
            Verdict.JE,
            "the jury program reported a score, and this package only passes or fails a case",
        )
    if (
        not score_file
        or "unscored" in hearing.options
        or os.path.exists(f"{feedback}/nextpass.in")
    ):
        return ruling
    if ruling.verdict is Verdict.WA and (ruling.score, ruling.fraction) != (None, None):
        return Ruling(
            Verdict.JE,
            "the jury program reported a score for an output that it rejected",
        )
    if ruling.verdict is Verdict.AC:
        try:
            files.write(
                f"{feedback}/{score_file}",
                f"{reported(ruling, hearing.options)!r}\n".encode(),
            )
        except ValueError as error:
            return Ruling(Verdict.JE, str(error))
    return ruling


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        hearing = ValidatorAdapter(read_settings(), folder)
        ruling = answer(hearing, hearing.rule())
    if ruling.verdict is Verdict.JE:
        print(ruling.jury_stderr, ruling.message, sep="\n", file=sys.stderr)
    with open(
        f"{hearing.paths.feedback}/judgemessage.txt",
        "a+",
        encoding="utf-8",
        errors="replace",
    ) as message:
        message.seek(0)
        if ruling.message not in message.read():
            print(ruling.message, file=message)
    return STATUSES[ruling.verdict]


if __name__ == "__main__":
    sys.exit(main())

"""How jury programs are called, and how their answers are read: one adapter for each convention."""

import os
import re
from collections.abc import Callable
from typing import NamedTuple

from harness import files
from harness.model.facts import Run
from harness.model.programs import Words
from harness.model.results import Ruling
from harness.model.verdict import Verdict
from harness.rules.compare import to_float
from harness.text import clip, decode, number

_MESSAGE_KEPT = 4000


class Paths(NamedTuple):
    input: str
    answer: str
    feedback: str
    output: str  # what a checker reads, and what a testlib interactor writes


class Convention(NamedTuple):
    checker_args: Callable[[Paths], Words]
    interactor_args: Callable[[Paths], Words]
    valid_status: int  # of an input validator
    # None for an end that the convention does not know. The number is the points for a perfect output.
    read: Callable[[Run, Paths, float], Ruling | None]


def _kattis_args(paths: Paths) -> Words:
    return paths.input, paths.answer, paths.feedback + "/"


def _read_kattis(run: Run, paths: Paths, _: float) -> Ruling | None:
    left = os.listdir(paths.feedback)

    def feedback(name: str) -> bytes:
        return files.read(f"{paths.feedback}/{name}", 4 * _MESSAGE_KEPT).strip() if name in left else b""

    if run.status not in (42, 43):
        return None
    said = feedback("judgemessage.txt") or feedback("teammessage.txt")
    if run.status == 43:
        said = said or run.stderr.strip() or b"the jury program rejected the output"
    scores = []
    for name in ("score.txt", "score_multiplier.txt"):
        scores.append(to_float(feedback(name)))
        if name in left and scores[-1] is None:
            return Ruling(Verdict.JE, f"the jury program's {name} does not hold a number")
    verdict = Verdict.AC if run.status == 42 else Verdict.WA
    return Ruling(verdict, clip(decode(said), _MESSAGE_KEPT), scores[0], scores[1])


def _read_testlib(run: Run, _: Paths, full_points: float) -> Ruling | None:
    said = clip(decode(run.stderr).strip(), _MESSAGE_KEPT)
    # _pc(n) exits with n, or 50 + n in some builds, so only the message tells it from the other statuses.
    partial = re.search(r"(?m)^partially correct \((\d+)\)", said)
    if partial and run.status in (int(partial[1]) % 256, (int(partial[1]) + 50) % 256):
        return _share(said, int(partial[1]), 100)
    if run.status == 7 and (points := re.search(r"(?m)^points (\S+)", said)):
        return _share(said, to_float(points[1].encode()), full_points)
    if run.status == 0:
        return Ruling(Verdict.AC, said)
    # An uncaught error in most languages exits with 1 too, and must not pass for a wrong answer.
    if run.status in (1, 2, 4, 8) and not re.search(r"(?m)^(Traceback \(most|Exception in thread)", said):
        return Ruling(Verdict.WA, said or "the jury program rejected the output")
    return None


def _share(said: str, points: float | None, full_points: float) -> Ruling:
    if points is None:
        return Ruling(Verdict.JE, f"the jury program gave no number of points, so it cannot be scored: {said}")
    if not 0 <= points <= full_points:
        return Ruling(
            Verdict.JE, f"the jury program's points are not from 0 to {number(full_points)} (see full_points): {said}"
        )
    return Ruling(Verdict.AC, said, fraction=points / full_points) if points else Ruling(Verdict.WA, said)


def _testlib_args(paths: Paths) -> Words:
    return paths.input, paths.output, paths.answer


CONVENTIONS = {
    "kattis": Convention(_kattis_args, _kattis_args, 42, _read_kattis),
    "testlib": Convention(_testlib_args, _testlib_args, 0, _read_testlib),
}

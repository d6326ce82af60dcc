"""How jury programs are called, and how their answers are read: one adapter for each convention."""

import os
import re
from collections.abc import Callable
from typing import NamedTuple

from harness import files
from harness.judging import plain, testlib
from harness.model.facts import Run
from harness.model.programs import Words
from harness.model.results import Ruling
from harness.model.verdict import Verdict
from harness.rules.compare import to_float
from harness.text import clip, decode, quote

MESSAGE_KEPT = 4000
ASSUMED_PLAIN = "assumed plain"  # for a checker or an interactor whose convention is neither named nor recognised
_ACCEPTED = Ruling(Verdict.AC)
PASS_VARIABLE = "JUDGE_PASS"  # tells a jury program of a run-twice task which run it judges
ASKED_FOR_A_THIRD_RUN = f"the checker printed an input after the second run too; {PASS_VARIABLE} tells it the run"
# What a checker for CMS means by `translate:KEY`.
_STOCK_MESSAGES = {
    "success": "the output is correct",
    "partial": "the output is partially correct",
    "wrong": "the output is not correct",
}


class Paths(NamedTuple):
    """The files of one case, as jury programs are given them."""

    input: str
    answer: str
    feedback: str
    output: str  # what a checker reads, and what a testlib interactor writes


class Outcome(NamedTuple):
    """All that a jury program left."""

    run: Run
    paths: Paths
    folder: str  # where it ran
    args: Words  # those that followed the paths
    stdout: bytes = b""  # of a checker
    full_points: float | None = 1  # None if its points are the case's score, and no share of it
    role: str = "checker"


class Convention(NamedTuple):
    """One way to call jury programs."""

    checker_args: Callable[[Paths], Words]
    interactor_args: Callable[[Paths], Words]
    valid_status: int  # of an input validator
    read: Callable[[Outcome], Ruling | None]  # None for an end that the convention does not know
    extra_args: Callable[[Words], Words] = tuple  # raises ValueError for words that it cannot take


def _kattis_args(paths: Paths) -> Words:
    return paths.input, paths.answer, paths.feedback + "/"


def _read_kattis(outcome: Outcome) -> Ruling | None:
    run, folder = outcome.run, outcome.paths.feedback
    if not (left := os.listdir(folder)) and run.status == 42:
        return _ACCEPTED

    def feedback(name: str) -> bytes:
        return files.read(f"{folder}/{name}", 4 * MESSAGE_KEPT).strip() if name in left else b""

    if run.status not in (42, 43):
        return None
    said = feedback("judgemessage.txt") or feedback("teammessage.txt")
    if run.status == 43:
        said = said or run.stderr.strip()[-MESSAGE_KEPT:] or b"the jury program rejected the output"
    scores = []
    for name in ("score.txt", "score_multiplier.txt"):
        scores.append(to_float(feedback(name)))
        if name in left and scores[-1] is None:
            return Ruling(Verdict.JE, f"the jury program's {name} does not hold a number")
    verdict = Verdict.AC if run.status == 42 else Verdict.WA
    return Ruling(verdict, clip(decode(said), MESSAGE_KEPT), score=scores[0], fraction=scores[1])


def _testlib_args(paths: Paths) -> Words:
    return paths.input, paths.output, paths.answer


def _read_testlib(outcome: Outcome) -> Ruling | None:
    said = decode(outcome.run.stderr)
    if outcome.run.status == 0 and testlib.scores_on_stdout(outcome.stdout, said):
        return Ruling(Verdict.JE, "the checker prints a score, as checkers for CMS do; give it 'convention: cms'")
    return _clipped(testlib.ruling(outcome.run.status, said, outcome.full_points))


def _read_testlib_h(outcome: Outcome) -> Ruling | None:
    report = testlib.report_file(outcome.args)
    if report is None or not files.is_plain_file(path := f"{outcome.folder}/{report}"):
        return _read_testlib(outcome)
    return _clipped(testlib.ruling(outcome.run.status, testlib.from_report(files.read(path)), outcome.full_points))


def _clipped(ruling: Ruling | None) -> Ruling | None:
    return ruling and ruling._replace(message=clip(ruling.message, MESSAGE_KEPT))


def _cms_args(paths: Paths) -> Words:
    return paths.input, paths.answer, paths.output


def _read_cms(outcome: Outcome) -> Ruling | None:
    """An interactor cannot print a score, so it answers as in testlib."""
    if outcome.stdout == b"" and testlib.gives_verdict(decode(outcome.run.stderr)):
        return _read_testlib_h(outcome)
    return _read_score(outcome)


def _read_score(outcome: Outcome) -> Ruling | None:
    said = _spelled_out(decode(outcome.run.stderr)).strip()[-MESSAGE_KEPT:]
    if outcome.run.status != 0:
        return None
    if re.search(r"(?m)^Judge Failure", said):
        return Ruling(Verdict.JE, f"the {outcome.role} reported a failure of its own", jury_stderr=said)
    share = to_float((outcome.stdout.split() or [b""])[0])
    if share is None or not 0 <= share <= 1:
        message = f"the {outcome.role} printed {quote(outcome.stdout)}, and not a score from 0 to 1"
        return Ruling(Verdict.JE, message, jury_stderr=said)
    if share == 0:
        return Ruling(Verdict.WA, said or f"the {outcome.role} rejected the output")
    return Ruling(Verdict.AC, said, fraction=None if share == 1 else share)


def _spelled_out(said: str) -> str:
    said = re.sub(r"(?m)^translate: *(\w+)[ \r]*$", lambda match: _STOCK_MESSAGES.get(match[1], match[0]), said)
    return re.sub(r"(?m)^ADMIN_MESSAGE: *", "", said)


def _read_plain(outcome: Outcome) -> Ruling | None:
    run = outcome.run
    if run.status in (42, 43):
        return _read_kattis(outcome)
    return plain.ruling(run.status, decode(run.stderr), decode(outcome.stdout))


def _read_assumed_plain(outcome: Outcome) -> Ruling | None:
    """It may be a program that prints its verdict, and that got through its screening only by crashing."""
    ruling, run = _read_plain(outcome), outcome.run
    if ruling and run.status == 0 and plain.sounds_like_rejection(decode(outcome.stdout), decode(run.stderr)):
        printed = quote(ruling.message.encode(), 200)
        message = (
            f"the {outcome.role} exited with status 0, which accepts, but printed {printed}. "
            "Make it exit with another status when it rejects, or say how it gives its verdict with --convention"
        )
        return Ruling(Verdict.JE, message)
    return ruling


CONVENTIONS = {
    "plain": Convention(
        checker_args=_testlib_args, interactor_args=lambda paths: (paths.input,), valid_status=0, read=_read_plain
    ),
    "kattis": Convention(checker_args=_kattis_args, interactor_args=_kattis_args, valid_status=42, read=_read_kattis),
    "testlib": Convention(
        checker_args=_testlib_args, interactor_args=_testlib_args, valid_status=0, read=_read_testlib
    ),
    "cms": Convention(checker_args=_cms_args, interactor_args=_testlib_args, valid_status=0, read=_read_cms),
}
CONVENTIONS[ASSUMED_PLAIN] = CONVENTIONS["plain"]._replace(read=_read_assumed_plain)
# A task for CMS has been judged in this way, whichever header its checker is built with.
CONVENTIONS["strict cms"] = CONVENTIONS["cms"]._replace(read=_read_score)
# Programs that are built with the header itself, and are told by what it leaves in them.
CONVENTIONS["testlib.h"] = CONVENTIONS["testlib"]._replace(read=_read_testlib_h, extra_args=testlib.extra_args)
CONVENTIONS["IOI testlib.h"] = CONVENTIONS["cms"]._replace(extra_args=testlib.extra_args)

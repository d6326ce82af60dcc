"""Reads what a program that is built with testlib.h says."""

import re

from harness.model.programs import Words
from harness.model.results import Ruling
from harness.model.verdict import Verdict
from harness.rules.compare import to_float
from harness.text import number

_VERDICT = r"ok |wrong answer |wrong output format |unexpected eof |FAIL |points |partially correct \(\d+\) "
_SCORE = r"points \d|partially correct \(\d+\)"
_FULL_PC = 200  # testlib.h sets no scale for _pc(n); this is that of Codeforces, and of CMS for Polygon's packages
_LONGEST_LOG = 2000  # that is shown with the verdict
_CRASH = r"(?m)^(Traceback \(most|Exception in thread|==\d+==ERROR: )"
_WORDS_OF_CMS = r"(?im)^(translate:|correct|wrong|partial|output is|incorrect)"
_OPTIONS = ("--testset", "--group")
_XML = ("-appes", "-APPES")
_OUTCOMES = {"accepted": "ok", "wrong-answer": "wrong answer", "presentation-error": "wrong output format"}


def _plain_words(args: Words) -> Words:
    return tuple(word for before, word in zip(("", *args), args, strict=False) if not {before, word} & set(_OPTIONS))


def report_file(args: Words) -> str | None:
    """testlib takes a word after its three paths for the name of a file, and writes its verdict there."""
    return next(iter(_plain_words(args)), None) or None


def extra_args(args: Words) -> Words:
    """Only the XML form of the report tells a partial score from the other verdicts."""
    words = _plain_words(args)
    if len([word for word in words if word not in _XML]) > 1 or "/" in "".join(words):
        raise ValueError(
            f"testlib.h takes only one word after its three paths, with no slash in it, but is given: {' '.join(words)}"
        )
    return (*args, _XML[0]) if len(words) == 1 else args


def from_report(xml: bytes) -> str:
    """The line that testlib would otherwise have written to standard error."""
    from html import unescape

    found = re.search(
        r'(?s)outcome = "([\w-]+)"(?: pctype = "(\d+)")?[^>]*>(.*)</result>', xml.decode(errors="replace")
    )
    if not found:
        return ""
    outcome = f"partially correct ({found[2]})" if found[2] else _OUTCOMES.get(found[1], found[1])
    return f"{outcome} {unescape(found[3])}"


def gives_verdict(stderr: str) -> bool:
    return bool(re.search(f"(?m)^(?:{_VERDICT})", stderr))


def scores_on_stdout(stdout: bytes, stderr: str) -> bool:
    is_score = to_float(stdout.strip()) is not None
    return is_score and not gives_verdict(stderr) and bool(re.search(_WORDS_OF_CMS, stderr))


def _verdict_text(stderr: str) -> str:
    """From the verdict on. What the program logged comes before it, perhaps with no line end between."""
    last_line = stderr.rstrip().rfind("\n") + 1
    starts = [match.start() for match in re.finditer(f"(?m)^(?:{_VERDICT})", stderr + " ")]
    scored = re.compile(_SCORE).search(stderr, last_line)
    if scored and last_line not in starts:
        return stderr[scored.start() :]
    return stderr[starts[-1] :] if starts else stderr[-_LONGEST_LOG:]


def ruling(status: int, stderr: str, full_points: float | None) -> Ruling | None:
    """None for an end that testlib does not give. Without `full_points`, points are the case's score."""
    verdict = _verdict_text(stderr)
    said = (verdict if len(stderr) > _LONGEST_LOG else stderr).strip()
    # _pc(n) exits with n, or 50 + n in some builds, so only the message tells it from the other statuses.
    partial = re.match(r"partially correct \((\d+)\)", verdict)
    if partial and status in (int(partial[1]) % 256, (int(partial[1]) + 50) % 256):
        if int(partial[1]) > _FULL_PC:
            return Ruling(Verdict.JE, f"the jury program's _pc(n) is not from 0 to {_FULL_PC}: {said}")
        return _share(said, int(partial[1]), _FULL_PC)
    if status == 7 and (points := re.match(r"points (\S+)", verdict)):
        return _share(said, to_float(points[1].encode()), full_points)
    if status == 0:
        return Ruling(Verdict.AC, said)
    # An uncaught error in most languages exits with 1 too, and must not pass for a wrong answer.
    if status in (1, 2, 4, 8) and not re.search(_CRASH, stderr):
        return Ruling(Verdict.WA, said or "the jury program rejected the output")
    return None


def _share(said: str, points: float | None, full_points: float | None) -> Ruling:
    if points is None:
        return Ruling(Verdict.JE, f"the jury program gave no number of points, so it cannot be scored: {said}")
    if full_points is None:
        return Ruling(Verdict.AC, said, score=points) if points else Ruling(Verdict.WA, said)
    if not 0 <= points <= full_points:
        return Ruling(
            Verdict.JE, f"the jury program's points are not from 0 to {number(full_points)} (see full_points): {said}"
        )
    return Ruling(Verdict.AC, said, fraction=points / full_points) if points else Ruling(Verdict.WA, said)

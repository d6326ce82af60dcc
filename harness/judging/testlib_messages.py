"""Reads the verdicts of jury programs that follow testlib."""

import re

from harness.model.programs import Strings
from harness.model.results import Ruling
from harness.model.verdict import Verdict
from harness.rules.compare import to_float
from harness.text import number

_VERDICT_LINE = (
    r"(?m)^(?:ok |wrong answer |wrong output format |unexpected eof |FAIL |points "
    r"|partially correct \(\d+\) )"
)
_SCORE = r"points \d|partially correct \(\d+\)"
_CRASH = r"(?m)^(Traceback \(most|Exception in thread|==\d+==ERROR: )"
_REJECTING_STATUSES = (1, 2, 4, 8)
_POINTS_STATUS = 7
# testlib.h sets no scale for _pc(n). This is that of Codeforces, and of CMS for
# Polygon's packages.
_FULL_PC = 200
_LONGEST_LOG = 2000  # that is shown with the verdict

_RATIO = r"Ratio: (\d+(?:\.\d+)?)"
_RATIO_ROUNDING = 0.005  # it is printed with fewer digits than the points
# With these, a message sets Hydro's score or verdict outright.
_HYDRO_DIRECTIVE = r"(?m)(?:^|\)|^points \S+ )\s*((?:status|score)\(\d+\))"

_OPTIONS_WITH_VALUE = ("--testset", "--group")
_XML_FLAGS = ("-appes", "-APPES")
_XML_RESULT = r'(?s)outcome = "([\w-]+)"(?: pctype = "(\d+)")?[^>]*>(.*)</result>'
_XML_OUTCOMES = {
    "accepted": "ok",
    "wrong-answer": "wrong answer",
    "presentation-error": "wrong output format",
}


def read_ruling(status: int, stderr: str, full_points: float | None) -> Ruling | None:
    """Return a program's verdict, or None for an end that testlib does not give.

    Without `full_points`, its points are the case's score, and no share of it.
    """
    verdict_text = _from_verdict_on(stderr)
    message = stderr.strip()
    if len(stderr) > _LONGEST_LOG:
        message = verdict_text.strip()

    # _pc(n) exits with n, or 50 + n in some builds, so only the message tells it from
    # the other statuses.
    partial = re.match(r"partially correct \((\d+)\)", verdict_text)
    if partial and status in (int(partial[1]) % 256, (int(partial[1]) + 50) % 256):
        return _ruling_for_pc(message, int(partial[1]))
    points = re.match(r"points (\S+)", verdict_text)
    if points and status == _POINTS_STATUS:
        return _ruling_for_points(message, to_float(points[1].encode()), full_points)
    if status == 0:
        return Ruling(Verdict.AC, message)
    # In most languages an uncaught error exits with 1 too, and is no wrong answer.
    if status in _REJECTING_STATUSES and not re.search(_CRASH, stderr):
        return Ruling(Verdict.WA, message or "the jury program rejected the output")
    return None


def read_ratio(status: int, stderr: str) -> Ruling | None:
    """Return a verdict as Frontier-CS reads it: by "Ratio: X" in the message.

    A message may quote the solution's output. So the ratio counts neither in a
    rejection, nor above the points that the program gave.
    """
    verdict_text = _from_verdict_on(stderr)
    if status == _POINTS_STATUS and verdict_text.startswith("points -"):
        return Ruling(Verdict.WA, verdict_text.strip())
    ruling = read_ruling(status, stderr, full_points=None)
    if ruling is None or ruling.verdict is not Verdict.AC:
        return ruling
    ratio = re.search(_RATIO, verdict_text) or re.search(_RATIO, stderr)
    if not ratio and status == 0:
        return ruling
    if not ratio:
        reason = "points count only with 'Ratio: X' in the message"
        return Ruling(Verdict.WA, f"{ruling.message} ({reason})")
    share = float(ratio[1])
    if ruling.score is not None and share > ruling.score + _RATIO_ROUNDING:
        share = ruling.score
    if share > 1:
        fault = "the jury program's ratio is not from 0 to 1"
        return Ruling(Verdict.JE, f"{fault}: {ruling.message}")
    return _ruling_for_points(ruling.message, share, full_points=1)


def read_as_hydro(status: int, stderr: str) -> Ruling | None:
    """Return a verdict as Hydro reads it, for which only testlib's words accept."""
    ruling = read_ruling(status, stderr, full_points=None)
    if ruling is None or ruling.verdict is not Verdict.AC:
        return ruling
    verdict_text = _from_verdict_on(stderr)
    directive = re.search(_HYDRO_DIRECTIVE, verdict_text)
    if directive:
        fault = f"the jury program's {directive[1]} is not supported"
        return Ruling(Verdict.JE, f"{fault}: {ruling.message}")
    if re.match(r"ok\b", verdict_text):
        return ruling
    points = ruling.score
    if ruling.fraction is not None:
        points = round(ruling.fraction * _FULL_PC)
    if points is None:
        return Ruling(Verdict.JE, "the jury program exited with 0, but gave no verdict")
    if not 0 <= points <= 100:
        fault = "the jury program's points are not from 0 to 100"
        return Ruling(Verdict.JE, f"{fault}: {ruling.message}")
    full_points = 100 if points > 1 else 1
    return _ruling_for_points(ruling.message, points, full_points)


def has_verdict(stderr: str) -> bool:
    """Whether a line starts with one of testlib's verdicts."""
    return bool(re.search(_VERDICT_LINE, stderr))


def _from_verdict_on(stderr: str) -> str:
    """Cut off what the program logged first, perhaps with no line end after it."""
    verdict_starts = [
        match.start() for match in re.finditer(_VERDICT_LINE, stderr + " ")
    ]
    last_line_start = stderr.rstrip().rfind("\n") + 1
    score = re.compile(_SCORE).search(stderr, last_line_start)
    if score and last_line_start not in verdict_starts:
        return stderr[score.start() :]
    if verdict_starts:
        return stderr[verdict_starts[-1] :]
    return stderr[-_LONGEST_LOG:]


def _ruling_for_pc(message: str, points: int) -> Ruling:
    if points > _FULL_PC:
        fault = f"the jury program's _pc(n) is not from 0 to {_FULL_PC}"
        return Ruling(Verdict.JE, f"{fault}: {message}")
    return _ruling_for_points(message, points, _FULL_PC)


def _ruling_for_points(
    message: str, points: float | None, full_points: float | None
) -> Ruling:
    if points is None:
        fault = "the jury program gave no number of points, so it cannot be scored"
        return Ruling(Verdict.JE, f"{fault}: {message}")
    if full_points is not None and not 0 <= points <= full_points:
        fault = f"the jury program's points are not from 0 to {number(full_points)}"
        return Ruling(Verdict.JE, f"{fault} (see full_points): {message}")
    if points == 0:
        return Ruling(Verdict.WA, message)
    if full_points is None:
        return Ruling(Verdict.AC, message, score=points)
    return Ruling(Verdict.AC, message, fraction=points / full_points)


def report_file(args: Strings) -> str | None:
    """Return the argument after the three paths, which testlib.h writes a report to."""
    positional = _without_options(args)
    if positional and positional[0]:
        return positional[0]
    return None


def with_xml_report(args: Strings) -> Strings:
    """Add the flag for XML to the arguments, if one of them names a report file.

    Only that form of the report tells a partial score from the other verdicts. Raises
    ValueError for arguments that would end the program.
    """
    positional = _without_options(args)
    names = [arg for arg in positional if arg not in _XML_FLAGS]
    if len(names) > 1 or any("/" in name for name in names):
        raise ValueError(
            "testlib.h takes only one word after its three paths, with no slash in it, "
            f"but is given: {' '.join(positional)}"
        )
    if len(positional) == 1:
        return (*args, _XML_FLAGS[0])
    return args


def line_from_report(xml: bytes) -> str:
    """Return the line that testlib would otherwise have written to standard error."""
    from html import unescape  # noqa: PLC0415 - its table of entities is slow to load

    result = re.search(_XML_RESULT, xml.decode(errors="replace"))
    if not result:
        return ""
    outcome, partial_points, message = result.groups()
    verdict = _XML_OUTCOMES.get(outcome, outcome)
    if partial_points:
        verdict = f"partially correct ({partial_points})"
    return f"{verdict} {unescape(message)}"


def _without_options(args: Strings) -> list[str]:
    positional = []
    previous = ""
    for arg in args:
        if arg not in _OPTIONS_WITH_VALUE and previous not in _OPTIONS_WITH_VALUE:
            positional.append(arg)
        previous = arg
    return positional

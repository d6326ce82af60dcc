"""How jury programs are called, and how their answers are read: one adapter for each convention."""

import os
import re
import signal
from collections.abc import Callable
from typing import NamedTuple

from harness import files
from harness.model.facts import RunResult
from harness.model.programs import Words
from harness.model.results import Ruling
from harness.model.verdict import Verdict
from harness.rules.compare import to_float
from harness.text import clip, decode, last_lines, number, quote

# Reads a jury program that follows no convention: exit 0 accepts, and any other status rejects.

# Nothing that a solution writes can cause these.
_OWN_FAULT = r"(?m)^(Name|UnboundLocal|Import|ModuleNotFound|Syntax|FileNotFound|Permission)Error\b|^usage: "
_CANNOT_START = (126, 127)
_COMPLAINT = r"(?im)^(wrong answer|error:|incorrect\b|rejected\b).*|^(?!read|writ)\w.*( too many \w| failed: ).*"
# These words never decide a verdict. They only keep exit status 0 from being taken for one.
_DOUBTFUL = r"(?i)\b(wa|wrong|incorrect|invalid|fail(ed|ure)?|rejected|exceeded|mismatch|too many)\b|^(no|false)$"
_REASSURING = r"(?i)(ok|ac|accepted|correct|success)\b"
_LOGGED_MESSAGE = r"(?i)read|writ|[<>]"  # a tool's copy of the dialogue
_LINES_SHOWN = 3
_LONGEST_MESSAGE = 2000


def ruling_plain(status: int, stderr: str, stdout: str = "") -> Ruling | None:
    """None if the program itself is at fault."""
    if status == 0:
        return Ruling(Verdict.AC, f"{_words(stderr)}\n{_words(stdout)}".strip())
    if (
        (status < 0 and status != -signal.SIGABRT)
        or status in _CANNOT_START
        or re.search(_OWN_FAULT, stderr)
    ):
        return None
    said = (
        _words(stderr)
        or _words(stdout)
        or f"the jury program rejected it, with status {status}"
    )
    return Ruling(Verdict.WA, said, jury_stderr=stderr if has_traceback(stderr) else "")


def of_tool(status: int, stderr: str, stdout: str) -> Ruling | None:
    """Many testing tools report a wrong answer and still exit with 0."""
    complaints = [
        match[0]
        for match in re.finditer(
            _COMPLAINT, f"{last_lines(stdout, 8)}\n{last_lines(stderr, 8)}"
        )
    ]
    found = ruling_plain(
        status or int(bool(complaints) or has_traceback(stderr)), stderr, stdout
    )
    if (
        found
        and found.verdict is Verdict.WA
        and complaints
        and not has_traceback(stderr)
    ):
        return found._replace(message=clip(complaints[0].strip(), _LONGEST_MESSAGE))
    return found


def sounds_like_rejection(stdout: str, stderr: str = "") -> bool:
    """Whether a program's last words, or the score that it printed, speak against the output."""
    printed, said = last_lines(stdout, 1).strip(), last_lines(stderr, 1).strip()
    score = to_float(printed.encode())
    return (
        (score is not None and score < 1) or _is_doubtful(printed) or _is_doubtful(said)
    )


def tool_sounds_like_rejection(stdout: str, stderr: str) -> bool:
    """A tool often goes on, after its verdict, to say how the solution ended."""
    lines = (
        f"{last_lines(stdout, _LINES_SHOWN)}\n{last_lines(stderr, _LINES_SHOWN)}".split(
            "\n"
        )
    )
    return any(
        _is_doubtful(line.strip())
        for line in lines
        if not re.match(_LOGGED_MESSAGE, line)
    )


def _is_doubtful(line: str) -> bool:
    return bool(re.search(_DOUBTFUL, line)) and not re.match(_REASSURING, line)


def has_crashed(status: int, stderr: str) -> bool:
    """Whether it ended by accident, and not by a check of its own."""
    if not has_traceback(stderr):
        return status < 0 and status != -signal.SIGABRT
    error, code = _last_error(stderr)
    return not (error.startswith("AssertionError") or code.startswith("raise "))


def has_traceback(stderr: str) -> bool:
    return "Traceback (most recent call last)" in stderr


def _words(text: str) -> str:
    """Of a traceback, the error. A bare assertion says nothing, so its line of code is added."""
    if not has_traceback(text):
        return clip(last_lines(text, _LINES_SHOWN).strip(), _LONGEST_MESSAGE)
    error, code = _last_error(text)
    return clip(
        f"{error}: {code}" if error == "AssertionError" and code else error,
        _LONGEST_MESSAGE,
    )


def _last_error(stderr: str) -> tuple[str, str]:
    """The error of the last traceback, and the line of code that raised it."""
    lines = stderr.rpartition("Traceback (most recent call last)")[2].splitlines()[1:]
    error = next((line for line in lines if line[:1].strip()), "")
    code = [
        line.strip() for line in lines if line.startswith("    ") and line.strip(" ^~")
    ]
    return error, code[-1] if code else ""


# Reads what a program that is built with testlib.h says.

_VERDICT = r"ok |wrong answer |wrong output format |unexpected eof |FAIL |points |partially correct \(\d+\) "
_SCORE = r"points \d|partially correct \(\d+\)"
_FULL_PC = 200  # testlib.h sets no scale for _pc(n); this is that of Codeforces, and of CMS for Polygon's packages
_LONGEST_LOG = 2000  # that is shown with the verdict
_CRASH = r"(?m)^(Traceback \(most|Exception in thread|==\d+==ERROR: )"
_WORDS_OF_CMS = r"(?im)^(translate:|correct|wrong|partial|output is|incorrect)"
_OPTIONS = ("--testset", "--group")
_XML = ("-appes", "-APPES")
_OUTCOMES = {
    "accepted": "ok",
    "wrong-answer": "wrong answer",
    "presentation-error": "wrong output format",
}


def _plain_words(args: Words) -> Words:
    return tuple(
        word
        for before, word in zip(("", *args), args, strict=False)
        if not {before, word} & set(_OPTIONS)
    )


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
        r'(?s)outcome = "([\w-]+)"(?: pctype = "(\d+)")?[^>]*>(.*)</result>',
        xml.decode(errors="replace"),
    )
    if not found:
        return ""
    outcome = (
        f"partially correct ({found[2]})"
        if found[2]
        else _OUTCOMES.get(found[1], found[1])
    )
    return f"{outcome} {unescape(found[3])}"


def gives_verdict(stderr: str) -> bool:
    return bool(re.search(f"(?m)^(?:{_VERDICT})", stderr))


def scores_on_stdout(stdout: bytes, stderr: str) -> bool:
    is_score = to_float(stdout.strip()) is not None
    return (
        is_score
        and not gives_verdict(stderr)
        and bool(re.search(_WORDS_OF_CMS, stderr))
    )


def _verdict_text(stderr: str) -> str:
    """From the verdict on. What the program logged comes before it, perhaps with no line end between."""
    last_line = stderr.rstrip().rfind("\n") + 1
    starts = [
        match.start() for match in re.finditer(f"(?m)^(?:{_VERDICT})", stderr + " ")
    ]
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
            return Ruling(
                Verdict.JE,
                f"the jury program's _pc(n) is not from 0 to {_FULL_PC}: {said}",
            )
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
        return Ruling(
            Verdict.JE,
            f"the jury program gave no number of points, so it cannot be scored: {said}",
        )
    if full_points is None:
        return (
            Ruling(Verdict.AC, said, score=points)
            if points
            else Ruling(Verdict.WA, said)
        )
    if not 0 <= points <= full_points:
        return Ruling(
            Verdict.JE,
            f"the jury program's points are not from 0 to {number(full_points)} (see full_points): {said}",
        )
    return (
        Ruling(Verdict.AC, said, fraction=points / full_points)
        if points
        else Ruling(Verdict.WA, said)
    )


MESSAGE_KEPT = 4000
ASSUMED_PLAIN = "assumed plain"  # for a checker or an interactor whose convention is neither named nor recognised
_ACCEPTED = Ruling(Verdict.AC)
PASS_VARIABLE = (
    "JUDGE_PASS"  # tells a jury program of a run-twice task which run it judges
)
ASKED_FOR_A_THIRD_RUN = f"the checker printed an input after the second run too; {PASS_VARIABLE} tells it the run"
# What a checker for CMS means by `translate:KEY`.
_STOCK_MESSAGES = {
    "success": "the output is correct",
    "partial": "the output is partially correct",
    "wrong": "the output is not correct",
}


class JuryPaths(NamedTuple):
    """The files of one case, as jury programs are given them."""

    input: str
    answer: str
    feedback: str
    output: str  # what a checker reads, and what a testlib interactor writes


class JuryOutput(NamedTuple):
    """All that a jury program left."""

    run: RunResult
    paths: JuryPaths
    folder: str  # where it ran
    args: Words  # those that followed the paths
    stdout: bytes = b""  # of a checker
    full_points: float | None = (
        1  # None if its points are the case's score, and no share of it
    )
    role: str = "checker"


class Convention(NamedTuple):
    """One way to call jury programs."""

    checker_args: Callable[[JuryPaths], Words]
    interactor_args: Callable[[JuryPaths], Words]
    valid_status: int  # of an input validator
    read: Callable[
        [JuryOutput], Ruling | None
    ]  # None for an end that the convention does not know
    extra_args: Callable[[Words], Words] = (
        tuple  # raises ValueError for words that it cannot take
    )


def _kattis_args(paths: JuryPaths) -> Words:
    return paths.input, paths.answer, paths.feedback + "/"


def _read_kattis(outcome: JuryOutput) -> Ruling | None:
    run, folder = outcome.run, outcome.paths.feedback
    if not (left := os.listdir(folder)) and run.status == 42:
        return _ACCEPTED

    def feedback(name: str) -> bytes:
        return (
            files.read(f"{folder}/{name}", 4 * MESSAGE_KEPT).strip()
            if name in left
            else b""
        )

    if run.status not in (42, 43):
        return None
    said = feedback("judgemessage.txt") or feedback("teammessage.txt")
    if run.status == 43:
        said = (
            said
            or run.stderr.strip()[-MESSAGE_KEPT:]
            or b"the jury program rejected the output"
        )
    scores = []
    for name in ("score.txt", "score_multiplier.txt"):
        scores.append(to_float(feedback(name)))
        if name in left and scores[-1] is None:
            return Ruling(
                Verdict.JE, f"the jury program's {name} does not hold a number"
            )
    verdict = Verdict.AC if run.status == 42 else Verdict.WA
    return Ruling(
        verdict, clip(decode(said), MESSAGE_KEPT), score=scores[0], fraction=scores[1]
    )


def _testlib_args(paths: JuryPaths) -> Words:
    return paths.input, paths.output, paths.answer


def _read_testlib(outcome: JuryOutput) -> Ruling | None:
    said = decode(outcome.run.stderr)
    if outcome.run.status == 0 and scores_on_stdout(outcome.stdout, said):
        return Ruling(
            Verdict.JE,
            "the checker prints a score, as checkers for CMS do; give it 'convention: cms'",
        )
    return _clipped(ruling(outcome.run.status, said, outcome.full_points))


def _read_testlib_h(outcome: JuryOutput) -> Ruling | None:
    report = report_file(outcome.args)
    if report is None or not files.is_plain_file(path := f"{outcome.folder}/{report}"):
        return _read_testlib(outcome)
    return _clipped(
        ruling(outcome.run.status, from_report(files.read(path)), outcome.full_points)
    )


def _clipped(ruling: Ruling | None) -> Ruling | None:
    return ruling and ruling._replace(message=clip(ruling.message, MESSAGE_KEPT))


def _cms_args(paths: JuryPaths) -> Words:
    return paths.input, paths.answer, paths.output


def _read_cms(outcome: JuryOutput) -> Ruling | None:
    """An interactor cannot print a score, so it answers as in testlib."""
    if outcome.stdout == b"" and gives_verdict(decode(outcome.run.stderr)):
        return _read_testlib_h(outcome)
    return _read_score(outcome)


def _read_score(outcome: JuryOutput) -> Ruling | None:
    said = _spelled_out(decode(outcome.run.stderr)).strip()[-MESSAGE_KEPT:]
    if outcome.run.status != 0:
        return None
    if re.search(r"(?m)^Judge Failure", said):
        return Ruling(
            Verdict.JE,
            f"the {outcome.role} reported a failure of its own",
            jury_stderr=said,
        )
    share = to_float((outcome.stdout.split() or [b""])[0])
    if share is None or not 0 <= share <= 1:
        message = f"the {outcome.role} printed {quote(outcome.stdout)}, and not a score from 0 to 1"
        return Ruling(Verdict.JE, message, jury_stderr=said)
    if share == 0:
        return Ruling(Verdict.WA, said or f"the {outcome.role} rejected the output")
    return Ruling(Verdict.AC, said, fraction=None if share == 1 else share)


def _spelled_out(said: str) -> str:
    said = re.sub(
        r"(?m)^translate: *(\w+)[ \r]*$",
        lambda match: _STOCK_MESSAGES.get(match[1], match[0]),
        said,
    )
    return re.sub(r"(?m)^ADMIN_MESSAGE: *", "", said)


def _read_plain(outcome: JuryOutput) -> Ruling | None:
    run = outcome.run
    if run.status in (42, 43):
        return _read_kattis(outcome)
    return ruling_plain(run.status, decode(run.stderr), decode(outcome.stdout))


def _read_assumed_plain(outcome: JuryOutput) -> Ruling | None:
    """It may be a program that prints its verdict, and that got through its screening only by crashing."""
    ruling, run = _read_plain(outcome), outcome.run
    if (
        ruling
        and run.status == 0
        and sounds_like_rejection(decode(outcome.stdout), decode(run.stderr))
    ):
        printed = quote(ruling.message.encode(), 200)
        message = (
            f"the {outcome.role} exited with status 0, which accepts, but printed {printed}. "
            "Make it exit with another status when it rejects, or say how it gives its verdict with --convention"
        )
        return Ruling(Verdict.JE, message)
    return ruling


CONVENTIONS = {
    "plain": Convention(
        checker_args=_testlib_args,
        interactor_args=lambda paths: (paths.input,),
        valid_status=0,
        read=_read_plain,
    ),
    "kattis": Convention(
        checker_args=_kattis_args,
        interactor_args=_kattis_args,
        valid_status=42,
        read=_read_kattis,
    ),
    "testlib": Convention(
        checker_args=_testlib_args,
        interactor_args=_testlib_args,
        valid_status=0,
        read=_read_testlib,
    ),
    "cms": Convention(
        checker_args=_cms_args,
        interactor_args=_testlib_args,
        valid_status=0,
        read=_read_cms,
    ),
}
CONVENTIONS[ASSUMED_PLAIN] = CONVENTIONS["plain"]._replace(read=_read_assumed_plain)
# A task for CMS has been judged in this way, whichever header its checker is built with.
CONVENTIONS["strict cms"] = CONVENTIONS["cms"]._replace(read=_read_score)
# Programs that are built with the header itself, and are told by what it leaves in them.
CONVENTIONS["testlib.h"] = CONVENTIONS["testlib"]._replace(
    read=_read_testlib_h, extra_args=extra_args
)
CONVENTIONS["IOI testlib.h"] = CONVENTIONS["cms"]._replace(extra_args=extra_args)

"""Reads the verdicts of testing tools, and of jury programs that follow no convention.

Exit status 0 accepts, and any other rejects. What a program prints can turn that into
a rejection, a judge error or a doubt, but never into an acceptance.
"""

import re
import signal

from harness.model.results import Ruling
from harness.model.verdict import Verdict
from harness.rules.compare import to_float
from harness.text import clip, last_lines

_TRACEBACK = "Traceback (most recent call last)"
# Nothing that a solution writes can cause these.
_OWN_FAULT = (
    r"(?m)^(Name|UnboundLocal|Import|ModuleNotFound|Syntax|FileNotFound|Permission)"
    r"Error\b|^usage: "
)
_CANNOT_START_STATUSES = (126, 127)
_TOOL_COMPLAINT = (
    r"(?im)^(wrong answer|error:|incorrect\b|rejected\b).*"
    r"|^(?!read|writ)\w.*( too many \w| failed: ).*"
)
# These words never decide a verdict. They only keep status 0 from being taken for one.
_DOUBTFUL = (
    r"(?i)\b(wa|wrong|incorrect|invalid|fail(ed|ure)?|rejected|exceeded|mismatch"
    r"|too many)\b|^(no|false)$"
)
_REASSURING = r"(?i)(ok|ac|accepted|correct|success)\b"
_LOGGED_MESSAGE = r"(?i)read|writ|[<>]"  # a tool's copy of the dialogue
_LINES_SEARCHED = 8  # for a tool's complaint
_LINES_SHOWN = 3
_LONGEST_MESSAGE = 2000


def read_ruling(status: int, *, stderr: str, stdout: str) -> Ruling | None:
    """Return a program's verdict, or None if the program itself is at fault."""
    if status == 0:
        return Ruling(Verdict.AC, f"{_summary(stderr)}\n{_summary(stdout)}".strip())
    if _was_killed(status) or status in _CANNOT_START_STATUSES:
        return None
    if re.search(_OWN_FAULT, stderr):
        return None

    message = _summary(stderr) or _summary(stdout)
    if not message:
        message = f"the jury program rejected it, with status {status}"
    if has_traceback(stderr):
        return Ruling(Verdict.WA, message, jury_stderr=stderr)
    return Ruling(Verdict.WA, message)


def read_tool_ruling(status: int, *, stderr: str, stdout: str) -> Ruling | None:
    """Return a testing tool's verdict, or None if the tool itself is at fault.

    Many tools report a wrong answer and still exit with 0.
    """
    if has_traceback(stderr):
        return read_ruling(status or 1, stderr=stderr, stdout=stdout)
    complaint = re.search(_TOOL_COMPLAINT, _ends(stdout, stderr, _LINES_SEARCHED))
    if not complaint:
        return read_ruling(status, stderr=stderr, stdout=stdout)
    ruling = read_ruling(status or 1, stderr=stderr, stdout=stdout)
    if ruling is None:
        return None
    return ruling._replace(message=clip(complaint[0].strip(), _LONGEST_MESSAGE))


def sounds_like_rejection(stdout: str, stderr: str = "") -> bool:
    """Whether a program's last lines, or a score in them, speak against the output."""
    last_of_stdout = last_lines(stdout, 1).strip()
    last_of_stderr = last_lines(stderr, 1).strip()
    score = to_float(last_of_stdout.encode())
    if score is not None and score < 1:
        return True
    return _is_doubtful(last_of_stdout) or _is_doubtful(last_of_stderr)


def tool_sounds_like_rejection(stdout: str, stderr: str) -> bool:
    """Whether any of a tool's last few lines speaks against the solution.

    A tool often goes on, after its verdict, to say how the solution ended.
    """
    for line in _ends(stdout, stderr, _LINES_SHOWN).split("\n"):
        if not re.match(_LOGGED_MESSAGE, line) and _is_doubtful(line.strip()):
            return True
    return False


def has_crashed(status: int, stderr: str) -> bool:
    """Whether a program ended by accident, and not by a check of its own."""
    if not has_traceback(stderr):
        return _was_killed(status)
    error, code = _last_error(stderr)
    return not error.startswith("AssertionError") and not code.startswith("raise ")


def has_traceback(stderr: str) -> bool:
    """Whether a Python program has reported an uncaught error."""
    return _TRACEBACK in stderr


def _was_killed(status: int) -> bool:
    """SIGABRT does not count, since that is how `assert` rejects in C."""
    return status < 0 and status != -signal.SIGABRT


def _is_doubtful(line: str) -> bool:
    return bool(re.search(_DOUBTFUL, line)) and not re.match(_REASSURING, line)


def _ends(stdout: str, stderr: str, lines: int) -> str:
    return f"{last_lines(stdout, lines)}\n{last_lines(stderr, lines)}"


def _summary(text: str) -> str:
    """Return the last lines of a text, or the error of a traceback in it."""
    if not has_traceback(text):
        return clip(last_lines(text, _LINES_SHOWN).strip(), _LONGEST_MESSAGE)
    error, code = _last_error(text)
    if error == "AssertionError" and code:  # a bare assertion says nothing by itself
        error = f"{error}: {code}"
    return clip(error, _LONGEST_MESSAGE)


def _last_error(stderr: str) -> tuple[str, str]:
    """Return the error of the last traceback, and the line of code that raised it."""
    _, _, traceback = stderr.rpartition(_TRACEBACK)
    error = ""
    code = ""
    for line in traceback.splitlines()[1:]:
        if line.startswith("    ") and line.strip(" ^~"):
            code = line.strip()
        elif line[:1].strip() and not error:
            error = line
    return error, code

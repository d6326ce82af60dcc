"""Reads a jury program that follows no convention: exit 0 accepts, and any other status rejects."""

import re
import signal

from harness.model.results import Ruling
from harness.model.verdict import Verdict
from harness.rules.compare import to_float
from harness.text import clip, last_lines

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


def ruling(status: int, stderr: str, stdout: str = "") -> Ruling | None:
    """None if the program itself is at fault."""
    if status == 0:
        return Ruling(Verdict.AC, f"{_words(stderr)}\n{_words(stdout)}".strip())
    if (status < 0 and status != -signal.SIGABRT) or status in _CANNOT_START or re.search(_OWN_FAULT, stderr):
        return None
    said = _words(stderr) or _words(stdout) or f"the jury program rejected it, with status {status}"
    return Ruling(Verdict.WA, said, jury_stderr=stderr if has_traceback(stderr) else "")


def of_tool(status: int, stderr: str, stdout: str) -> Ruling | None:
    """Many testing tools report a wrong answer and still exit with 0."""
    complaints = [match[0] for match in re.finditer(_COMPLAINT, f"{last_lines(stdout, 8)}\n{last_lines(stderr, 8)}")]
    found = ruling(status or int(bool(complaints) or has_traceback(stderr)), stderr, stdout)
    if found and found.verdict is Verdict.WA and complaints and not has_traceback(stderr):
        return found._replace(message=clip(complaints[0].strip(), _LONGEST_MESSAGE))
    return found


def sounds_like_rejection(stdout: str, stderr: str = "") -> bool:
    """Whether a program's last words, or the score that it printed, speak against the output."""
    printed, said = last_lines(stdout, 1).strip(), last_lines(stderr, 1).strip()
    score = to_float(printed.encode())
    return (score is not None and score < 1) or _is_doubtful(printed) or _is_doubtful(said)


def tool_sounds_like_rejection(stdout: str, stderr: str) -> bool:
    """A tool often goes on, after its verdict, to say how the solution ended."""
    lines = f"{last_lines(stdout, _LINES_SHOWN)}\n{last_lines(stderr, _LINES_SHOWN)}".split("\n")
    return any(_is_doubtful(line.strip()) for line in lines if not re.match(_LOGGED_MESSAGE, line))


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
    return clip(f"{error}: {code}" if error == "AssertionError" and code else error, _LONGEST_MESSAGE)


def _last_error(stderr: str) -> tuple[str, str]:
    """The error of the last traceback, and the line of code that raised it."""
    lines = stderr.rpartition("Traceback (most recent call last)")[2].splitlines()[1:]
    error = next((line for line in lines if line[:1].strip()), "")
    code = [line.strip() for line in lines if line.startswith("    ") and line.strip(" ^~")]
    return error, code[-1] if code else ""

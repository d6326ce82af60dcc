"""Reads a jury program that follows no convention: exit 0 accepts, and any other status rejects."""

import re
import signal

from harness.model.results import Ruling
from harness.model.verdict import Verdict
from harness.text import clip, last_lines

# Nothing that a solution writes can cause these.
_OWN_FAULT = r"(?m)^(Name|UnboundLocal|Import|ModuleNotFound|Syntax|FileNotFound|Permission)Error\b|^usage: "
_CANNOT_START = (126, 127)
_COMPLAINT = r"(?im)^(wrong answer|error:|incorrect\b|rejected\b).*|^(?!read|writ)\w.*( too many \w| failed: ).*"
_LONGEST_MESSAGE = 2000


def ruling(status: int, stderr: str, stdout: str = "") -> Ruling | None:
    """None if the program itself is at fault."""
    if status == 0:
        return Ruling(Verdict.AC, _words(stderr or stdout))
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


def has_traceback(stderr: str) -> bool:
    return "Traceback (most recent call last)" in stderr


def _words(text: str) -> str:
    """Of a traceback, the error. A bare assertion says nothing, so its line of code is added."""
    if not has_traceback(text):
        return clip(last_lines(text, 3).strip(), _LONGEST_MESSAGE)
    lines = text.rpartition("Traceback (most recent call last)")[2].splitlines()[1:]
    error = next((line for line in lines if line[:1].strip()), "")
    code = [line.strip() for line in lines if line.startswith("    ") and line.strip(" ^~")]
    return clip(f"{error}: {code[-1]}" if error == "AssertionError" and code else error, _LONGEST_MESSAGE)

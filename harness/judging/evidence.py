"""Cuts inputs and outputs down to what a reader needs."""

import re
from collections.abc import Iterable

from harness import files
from harness.model.results import CaseResult, SubmissionResult
from harness.text import clip, decode, last_lines

_BYTES_READ = 1 << 16
_LINE_WIDTH = 200
_LINES = 40
# What comes before a difference is kept short, so that no report has to cut the difference itself.
_LINES_ABOVE, _WIDTH_ABOVE, _BYTES_TO_THE_LEFT = 2, 72, 36
_UTF8_CONTINUATIONS = bytes(range(0x80, 0xC0))
_STDERR_KEPT, _STDERR_LINES = 8192, 20
_FRAME = r"^    #\d+ 0x"
_SHADOW_MAP = r"(?m)^Shadow byte(?:s around| legend).*\n(?:(?:  |=>).*\n)*"
_RUNTIME_LINES = (
    rf"(?m)(?:{_FRAME}.*(?: in _start |__libc_|__GI_|__pthread_kill|__assert_fail"
    r"|sanitizer|/include/c\+\+/|\(/(?:usr/)?lib).*"
    r"|^={65}|^==\d+==ABORTING|^AddressSanitizer(?::DEADLYSIGNAL| can not provide .*))(?:\n|\Z)"
)


def last_words(stderr: str, lines: int = _STDERR_LINES) -> str:
    if "Sanitizer" in stderr or ": runtime error: " in stderr:
        stderr = _without_sanitizer_noise(stderr)
    return last_lines(stderr[-_STDERR_KEPT:], lines)


def _without_sanitizer_noise(stderr: str) -> str:
    """Left whole, a report's map of shadow memory and its legend would push the cause out of sight."""
    stderr = re.sub(_SHADOW_MAP, "", stderr)
    stderr = re.sub(_RUNTIME_LINES, "", stderr)
    return re.sub(
        rf"(?m)((?:{_FRAME}.*\n){{4}})(?:{_FRAME}.*\n)+", r"\1    ...\n", stderr
    )


def excerpt(chunks: Iterable[bytes]) -> str:
    """The start of a text."""
    data = b""
    for chunk in chunks:
        data += chunk
        if len(data) > _BYTES_READ:
            return _first_lines(data, _LINES, is_whole=False)
    return _first_lines(data, _LINES, is_whole=True)


def excerpt_around(chunks: Iterable[bytes], offset: int) -> tuple[str, int]:
    """The part of a text around a byte offset, and where in that part the offset is."""
    before = after = b""
    line, is_whole = 1, True
    to_pass = offset
    for chunk in chunks:
        passed = chunk[:to_pass]
        to_pass -= len(passed)
        line += passed.count(b"\n")
        before = (before + passed)[-_BYTES_READ:]
        after += chunk[len(passed) :]
        if len(after) > _BYTES_READ:
            is_whole = False
            break

    *above, left = before.split(b"\n")
    if len(before) < offset:
        above = above[1:]  # the start of the first is lost
    above = above[-_LINES_ABOVE:]
    rows = [clip(decode(row[: 4 * _WIDTH_ABOVE]), _WIDTH_ABOVE) for row in above]
    if (first_line := line - len(above)) > 1:
        rows.insert(0, f"[from line {first_line}]")
    start = "\n".join([*rows, _end_of_line(left)])
    return start + _first_lines(after, _LINES - len(above), is_whole), len(start)


def _first_lines(data: bytes, count: int, is_whole: bool) -> str:
    rows = data.removesuffix(b"\n").split(b"\n", count)
    shown = [clip(decode(row[: 4 * _LINE_WIDTH]), _LINE_WIDTH) for row in rows[:count]]
    if len(rows) > count or not is_whole:
        shown.append("...")
    return "\n".join(shown)


def _end_of_line(line: bytes) -> str:
    """It starts with a whole token if it can, and never inside a character."""
    if len(line) <= _BYTES_TO_THE_LEFT:
        return decode(line)
    end = line[-_BYTES_TO_THE_LEFT:]
    _, space, whole_tokens = end.partition(b" ")
    if space and whole_tokens:
        return "... " + decode(whole_tokens)
    return "..." + decode(end.lstrip(_UTF8_CONTINUATIONS))


# Keeps the judge's own copy of a solution out of its results.


def as_if_at(submission_result: SubmissionResult, path: str) -> SubmissionResult:
    """The trial of a copy in the folder `only`, which will soon be gone, as that of the file at `path`."""
    source = submission_result.submission.source

    def plain(text: str) -> str:
        return text.replace(f"{source.only}/", "").replace(
            f"{files.shown(source.only)}/", ""
        )

    def restored(result: CaseResult) -> CaseResult:
        if not (result.evidence or result.warning):
            return result
        evidence = result.evidence and result.evidence._replace(
            stderr=plain(result.evidence.stderr)
        )
        return result._replace(
            message=plain(result.message),
            warning=plain(result.warning),
            evidence=evidence,
        )

    return submission_result._replace(
        submission=submission_result.submission._replace(
            source=source._replace(path=path)
        ),
        message=plain(submission_result.message),
        cases=tuple(
            (case, restored(result)) for case, result in submission_result.cases
        ),
    )

"""Prepares inputs, outputs and error messages for a reader of the results."""

import re
from collections.abc import Iterable

from harness import files
from harness.model.results import CaseResult, SubmissionResult
from harness.records import NamedTuple
from harness.text import clip, decode, last_lines

_BYTES_READ = 1 << 16
_LINES = 40
_LINE_WIDTH = 200
_LONGEST_CHARACTER_BYTES = 4
_UTF8_CONTINUATIONS = bytes(range(0x80, 0xC0))
# What comes before a difference is kept short, so that no report has to cut the
# difference itself.
_LINES_ABOVE = 2
_WIDTH_ABOVE = 72
_BYTES_TO_THE_LEFT = 36

_STDERR_KEPT = 8192
_STDERR_LINES = 20
# The parts of a sanitizer's report that say nothing about the solution.
_FRAME = r"^    #\d+ 0x"
_SHADOW_MAP = r"(?m)^Shadow byte(?:s around| legend).*\n(?:(?:  |=>).*\n)*"
_RUNTIME_LINES = (
    rf"(?m)(?:{_FRAME}.*(?: in _start |__libc_|__GI_|__pthread_kill|__assert_fail"
    r"|sanitizer|/include/c\+\+/|\(/(?:usr/)?lib).*"
    r"|^={65}|^==\d+==ABORTING"
    r"|^AddressSanitizer(?::DEADLYSIGNAL| can not provide .*))(?:\n|\Z)"
)
_FOUR_FRAMES_AND_MORE = rf"(?m)((?:{_FRAME}.*\n){{4}})(?:{_FRAME}.*\n)+"


class Excerpt(NamedTuple):
    """A text, or as much of it as a report has room for."""

    text: str
    is_cut: bool
    place: int = 0  # of the offset around which it was taken, in characters


def excerpt(chunks: Iterable[bytes]) -> Excerpt:
    """Return the start of a text."""
    data = b""
    for chunk in chunks:
        data += chunk
        if len(data) > _BYTES_READ:
            return _first_lines(data, _LINES, is_whole=False)
    return _first_lines(data, _LINES, is_whole=True)


def excerpt_around(chunks: Iterable[bytes], offset: int) -> Excerpt:
    """Return the part of a text around a byte offset."""
    before = b""
    after = b""
    line_number = 1
    is_whole = True
    bytes_to_skip = offset
    for chunk in chunks:
        skipped = chunk[:bytes_to_skip]
        bytes_to_skip -= len(skipped)
        line_number += skipped.count(b"\n")
        before = (before + skipped)[-_BYTES_READ:]
        after += chunk[len(skipped) :]
        if len(after) > _BYTES_READ:
            is_whole = False
            break

    *lines_above, left_of_offset = before.split(b"\n")
    if len(before) < offset:
        lines_above = lines_above[1:]  # the start of the first is lost
    lines_above = lines_above[-_LINES_ABOVE:]
    rows = [_clipped_line(line, _WIDTH_ABOVE) for line in lines_above]
    first_line_number = line_number - len(lines_above)
    if first_line_number > 1:
        rows.insert(0, f"[from line {first_line_number}]")

    start = "\n".join([*rows, _end_of_line(left_of_offset)])
    rest = _first_lines(after, _LINES - len(lines_above), is_whole)
    is_start_cut = (
        first_line_number > 1
        or len(left_of_offset) > _BYTES_TO_THE_LEFT
        or any(_is_wider(line, _WIDTH_ABOVE) for line in lines_above)
    )
    return Excerpt(start + rest.text, is_start_cut or rest.is_cut, place=len(start))


def _first_lines(data: bytes, count: int, is_whole: bool) -> Excerpt:
    lines = data.removesuffix(b"\n").split(b"\n", count)
    rows = [_clipped_line(line, _LINE_WIDTH) for line in lines[:count]]
    if len(lines) > count or not is_whole:
        return Excerpt("\n".join([*rows, "..."]), is_cut=True)
    is_cut = any(_is_wider(line, _LINE_WIDTH) for line in lines)
    return Excerpt("\n".join(rows), is_cut)


def _is_wider(line: bytes, width: int) -> bool:
    return len(decode(line[: _LONGEST_CHARACTER_BYTES * (width + 1)])) > width


def _clipped_line(line: bytes, width: int) -> str:
    return clip(decode(line[: _LONGEST_CHARACTER_BYTES * width]), width)


def _end_of_line(line: bytes) -> str:
    """Start it with a whole token if possible, and never inside a character."""
    if len(line) <= _BYTES_TO_THE_LEFT:
        return decode(line)
    end = line[-_BYTES_TO_THE_LEFT:]
    _, space, whole_tokens = end.partition(b" ")
    if space and whole_tokens:
        return "... " + decode(whole_tokens)
    return "..." + decode(end.lstrip(_UTF8_CONTINUATIONS))


def stderr_excerpt(stderr: str, lines: int = _STDERR_LINES) -> str:
    """Return the end of what a program wrote to standard error."""
    if "Sanitizer" in stderr or ": runtime error: " in stderr:
        stderr = _without_sanitizer_noise(stderr)
    return last_lines(stderr[-_STDERR_KEPT:], lines)


def _without_sanitizer_noise(stderr: str) -> str:
    """Left whole, a report's map of shadow memory would push the cause out of sight."""
    stderr = re.sub(_SHADOW_MAP, "", stderr)
    stderr = re.sub(_RUNTIME_LINES, "", stderr)
    return re.sub(_FOUR_FRAMES_AND_MORE, r"\1    ...\n", stderr)


def with_solution_path(
    submission_result: SubmissionResult, path: str
) -> SubmissionResult:
    """Return the result of a temporary copy of a solution as that of the file `path`.

    The copy's folder, which will soon be gone, is taken out of every message.
    """
    submission = submission_result.submission
    folder = submission.source.owner_folder
    cases = [
        (case, _result_without_folder(result, folder))
        for case, result in submission_result.cases
    ]
    return submission_result._replace(
        submission=submission._replace(source=submission.source._replace(path=path)),
        message=_without_folder(submission_result.message, folder),
        cases=tuple(cases),
    )


def _result_without_folder(result: CaseResult, folder: str) -> CaseResult:
    evidence = result.evidence
    if not evidence and not result.warning:
        return result
    if evidence:
        evidence = evidence._replace(stderr=_without_folder(evidence.stderr, folder))
    return result._replace(
        message=_without_folder(result.message, folder),
        warning=_without_folder(result.warning, folder),
        evidence=evidence,
    )


def _without_folder(text: str, folder: str) -> str:
    return text.replace(f"{folder}/", "").replace(f"{files.display_path(folder)}/", "")

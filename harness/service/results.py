"""The lines of results, and the file that holds them from one run to the next."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO

from harness import files
from harness.authoring.protected_files import kind_by_name
from harness.errors import JudgeError, MachineFault, UsageError
from harness.judging.pipeline import Outcome
from harness.model.verdict import Verdict
from harness.reports import json_report
from harness.service.jobs import GroupId, JobId

Line = dict[str, Any]

# The statuses of a job, which are also the command's exit statuses.
JUDGED = 0
BAD_JOB = 2
JUDGE_ERROR = 3

_LINE_START = b'{"id": '


def line_of(
    job_id: JobId | None,
    number: int | None,
    outcome: Outcome,
    group: GroupId | None = None,
) -> Line:
    """The result line of the job on line `number`, if it came on a line."""
    line = _line_without_group(job_id, number, outcome)
    if group is None:
        return line
    return {"id": job_id, "group": group} | line


def _line_without_group(
    job_id: JobId | None, number: int | None, outcome: Outcome
) -> Line:
    if isinstance(outcome, Exception):
        return _error_line(job_id, number, outcome)
    if outcome.skipped:
        name, reason = outcome.skipped[0]
        if name not in reason:
            reason = f"{name}: {reason}"
        return _error_line(job_id, number, UsageError(reason))
    result = json_report.result_of(outcome, outcome.submission_results[0])
    return {"id": job_id} | result


def _error_line(
    job_id: JobId | None, number: int | None, error: UsageError | JudgeError
) -> Line:
    status = JUDGE_ERROR
    if isinstance(error, UsageError):
        status = BAD_JOB
    line: Line = {"id": job_id, "error": str(error), "status": status}
    if number is not None:
        line["line"] = number
    if isinstance(error, MachineFault):
        line["machine_fault"] = True
    return line


def status_of(line: Line) -> int:
    """Whether a line's job was judged, was bad, or met a judge error."""
    if "error" in line:
        return JUDGE_ERROR if line.get("status") == JUDGE_ERROR else BAD_JOB
    verdicts = [line["verdict"], *(case["verdict"] for case in line["cases"])]
    if Verdict.JE in verdicts:
        return JUDGE_ERROR
    return JUDGED


def encoded(line: Line) -> bytes:
    """A line as it is written to a file."""
    return json.dumps(line).encode() + b"\n"


class ResultsFile:
    """A file of result lines, which this process has locked.

    Lines are only ever added, each by one write. So a kill can spoil the last line and
    no other.
    """

    def __init__(self, path: str) -> None:
        self._path = path
        _refuse_users_file(path)
        os.makedirs(os.path.dirname(os.path.realpath(path)), exist_ok=True)
        self._file = self._open_and_lock()

    def earlier_lines(self) -> Iterator[Line]:
        """Yields the lines that it holds, and removes one that a kill cut short."""
        self._file.seek(0)
        whole_bytes = 0
        text = b"\n"
        for number, text in enumerate(self._file, 1):
            line = _parse_result(text)
            if line:
                yield line
            elif _is_cut_short(text):
                self._file.truncate(whole_bytes)
                return
            elif text.strip():
                raise UsageError(
                    f"{self._path}:{number}: this is no result of 'judge batch'; "
                    "name another file"
                )
            whole_bytes += len(text)
        if not text.endswith(b"\n"):
            self._write(b"\n")

    def drop_errors(self) -> None:
        """Keeps only the lines of jobs that were judged."""
        judged = (line for line in self.earlier_lines() if status_of(line) == JUDGED)
        files.write(self._path, map(encoded, judged))
        replaced_file = self._file
        self._file = self._open_and_lock()
        replaced_file.close()

    def add(self, line: Line) -> None:
        """Appends a line."""
        self._write(encoded(line))

    def close(self) -> None:
        """Closes the file, and so unlocks it."""
        with suppress(OSError):  # a write that failed has been reported
            self._file.close()

    def _open_and_lock(self) -> BinaryIO:
        file = open(self._path, "a+b")  # noqa: SIM115
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            raise UsageError(f"{self._path}: another batch is writing it") from None
        except OSError:
            pass  # some shared file systems have no locks
        return file

    def _write(self, data: bytes) -> None:
        try:
            self._file.write(data)
            self._file.flush()
        except OSError as error:
            error.filename = self._path
            raise


def _refuse_users_file(path: str) -> None:
    """Goes by the name, since an answer or a source may be blank.

    Any other file is refused once a line of it turns out to be no result.
    """
    if not os.path.isfile(path) or files.read(path, len(_LINE_START)) == _LINE_START:
        return
    kind = kind_by_name(path)
    if kind:
        raise UsageError(
            f"{path} has the name of {kind}, and holds no result; name another file"
        )


def _parse_result(text: bytes) -> Line | None:
    try:
        line: Line = json.loads(text)
        status_of(line)
        return line if "id" in line else None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def _is_cut_short(text: bytes) -> bool:
    """Whether it is the start of a result line, and the file ends there."""
    if text.endswith(b"\n"):
        return False
    with suppress(ValueError, RecursionError):
        json.loads(text)
        return False  # a whole value is some other file's last line
    written = text.rstrip(b"\0")  # a power cut may leave zeros
    return _LINE_START.startswith(written[: len(_LINE_START)])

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
from harness.model.results import ProblemResults
from harness.model.verdict import Verdict
from harness.reports import json_report
from harness.service.jobs import Id

Line = dict[str, Any]
JUDGED, BAD_JOB, JUDGE_ERROR = 0, 2, 3  # as the exit statuses
_START = b'{"id": '


def line_of(
    job: Id | None, number: int, outcome: ProblemResults | UsageError | JudgeError
) -> Line:
    if isinstance(outcome, Exception):
        status = BAD_JOB if isinstance(outcome, UsageError) else JUDGE_ERROR
        line: Line = {
            "id": job,
            "error": str(outcome),
            "status": status,
            "line": number,
        }
        if isinstance(outcome, MachineFault):
            line["machine_fault"] = True
        return line
    for name, reason in outcome.skipped:
        return line_of(
            job, number, UsageError(reason if name in reason else f"{name}: {reason}")
        )
    return {"id": job} | json_report.result_of(outcome, outcome.submission_results[0])


def status_of(line: Line) -> int:
    if "error" in line:
        return JUDGE_ERROR if line.get("status") == JUDGE_ERROR else BAD_JOB
    verdicts = (line["verdict"], *(case["verdict"] for case in line["cases"]))
    return JUDGE_ERROR if Verdict.JE in verdicts else JUDGED


def encoded(line: Line) -> bytes:
    return json.dumps(line).encode() + b"\n"


class ResultsFile:
    """Lines are only ever added, each by one write. So a kill can spoil the last line and no other."""

    def __init__(self, path: str) -> None:
        self._path = path
        # Lines that are no results are refused as they are read, but an answer or a source may be blank.
        if (
            os.path.isfile(path)
            and files.read(path, len(_START)) != _START
            and (kind := kind_by_name(path))
        ):
            raise UsageError(
                f"{path} has the name of {kind}, and holds no result; name another file"
            )
        os.makedirs(os.path.dirname(os.path.realpath(path)), exist_ok=True)
        self._file = self._opened()

    def _opened(self) -> BinaryIO:
        file = open(self._path, "a+b")  # noqa: SIM115
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            raise UsageError(f"{self._path}: another batch is writing it") from None
        except OSError:  # some shared file systems have no locks
            pass
        return file

    def close(self) -> None:
        with suppress(OSError):  # a write that failed has been reported
            self._file.close()

    def earlier(self) -> Iterator[Line]:
        """What it holds. By the end, a line that a kill cut short is gone."""
        self._file.seek(0)
        whole, text = 0, b"\n"
        for number, text in enumerate(self._file, 1):
            if line := _as_result(text):
                yield line
            elif not text.endswith(b"\n") and _is_cut_short(text):
                self._file.truncate(whole)
                return
            elif text.strip():
                raise UsageError(
                    f"{self._path}:{number}: this is no result of 'judge batch'; name another file"
                )
            whole += len(text)
        if not text.endswith(b"\n"):
            self._write(b"\n")

    def drop_errors(self) -> None:
        """Keeps only the jobs that were judged."""
        files.write(
            self._path,
            (encoded(line) for line in self.earlier() if status_of(line) == JUDGED),
        )
        replaced, self._file = self._file, self._opened()
        replaced.close()

    def add(self, line: Line) -> None:
        self._write(encoded(line))

    def _write(self, data: bytes) -> None:
        try:
            self._file.write(data)
            self._file.flush()
        except OSError as error:
            error.filename = self._path
            raise


def _as_result(text: bytes) -> Line | None:
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        line: Line = json.loads(text)
        status_of(line)
        return line if "id" in line else None
    return None


def _is_cut_short(text: bytes) -> bool:
    """A whole value is some other file's last line."""
    with suppress(ValueError, RecursionError):
        json.loads(text)
        return False
    return _START.startswith(
        text.rstrip(b"\0")[: len(_START)]
    )  # a power cut may leave zeros

"""Remembers which jobs have come, and which have a result from an earlier run."""

import json
import sqlite3

from harness.service.jobs import JobId


class JobLedger:
    """The ids of a batch, kept on disk so that memory stays flat."""

    def __init__(self) -> None:
        # With no name, the database is a file that is gone when this process is.
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript(
            "PRAGMA cache_size = -256; PRAGMA journal_mode = OFF;"
            "CREATE TABLE seen (key TEXT PRIMARY KEY, line) WITHOUT ROWID;"
            "CREATE TABLE done (key TEXT PRIMARY KEY, status) WITHOUT ROWID;"
        )

    def close(self) -> None:
        """Removes the ledger."""
        self._database.close()

    def first_line(self, job_id: JobId, line: int) -> int:
        """Records that an id is on a line, and returns the first line that had it."""
        key = _key(job_id, line)
        self._database.execute("INSERT OR IGNORE INTO seen VALUES (?, ?)", (key, line))
        rows = self._database.execute("SELECT line FROM seen WHERE key = ?", (key,))
        return int(rows.fetchone()[0])

    def add_earlier(self, job_id: JobId | None, line: int | None, status: int) -> None:
        """Records the status of a result that an earlier run wrote."""
        self._database.execute(
            "INSERT OR REPLACE INTO done VALUES (?, ?)", (_key(job_id, line), status)
        )

    def earlier_status(self, job_id: JobId | None, line: int) -> int | None:
        """The status of a job's result from an earlier run, if it has one."""
        key = _key(job_id, line)
        rows = self._database.execute("SELECT status FROM done WHERE key = ?", (key,))
        row = rows.fetchone()
        return int(row[0]) if row else None


def _key(job_id: JobId | None, line: int | None) -> str:
    """A line without an id of its own goes by its number."""
    return json.dumps([line] if job_id is None else job_id)

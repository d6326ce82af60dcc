"""Tells a fault of the machine from a result. Only such a fault lets a solution be judged again."""

import errno
import os
import shutil
from collections.abc import Iterable

from harness.errors import describe_os_error
from harness.judging.session import Session
from harness.model.results import CaseResult
from harness.model.verdict import Verdict


def machine_fault(session: Session, results: Iterable[CaseResult]) -> str:
    """The fault of this machine that spoilt one of the results, or ""."""
    errors = [result for result in results if result.verdict is Verdict.JE]
    for result in errors:
        if result.machine_fault:
            return result.message
    return full_disk(session) if errors else ""


def full_disk(session: Session) -> str:
    """Says which disk has no room left, if any. A compiler or a jury program fails there without saying why."""
    for folder in (session.store.root, session.folder):
        if shutil.disk_usage(folder).free == 0:
            return describe_os_error(OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), folder))
    return ""

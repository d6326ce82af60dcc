"""Tells a fault of the machine from a result. Only such a fault earns a second run."""

import errno
import os
import shutil
from collections.abc import Iterable

from harness.errors import describe_os_error
from harness.judging.session import Session
from harness.model.results import CaseResult
from harness.model.verdict import Verdict


def machine_fault(session: Session, results: Iterable[CaseResult]) -> str:
    """Describes the fault of this machine that spoilt one of the results, or is ""."""
    errors = [result for result in results if result.verdict is Verdict.JE]
    if not errors:
        return ""
    for result in errors:
        if result.machine_fault:
            return result.message
    return full_disk(session)


def full_disk(session: Session) -> str:
    """Says which of the judge's disks has no room left, or is "".

    A compiler or a jury program fails there without saying why.
    """
    for folder in (session.store.root, session.folder):
        if shutil.disk_usage(folder).free == 0:
            error = OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), folder)
            return describe_os_error(error)
    return ""

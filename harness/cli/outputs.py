"""The files that `run` and `check` write."""

import os
import re
import sys
from argparse import Namespace
from importlib import import_module

from harness import files
from harness.errors import UsageError
from harness.formats import interaction
from harness.model.results import CaseResult, Report
from harness.model.tests import CaseRef

_RENDERERS = {"json": "json_report", "junit": "junit", "html": "html"}


def require_writable(option: str, path: str | None) -> None:
    """Finds a bad destination before the work is done, not after."""
    if path is None or path == "-":
        return
    if not path or os.path.isdir(path):
        raise UsageError(f"{option} {path}: expected the name of a file, not a folder")
    folder = os.path.dirname(os.path.realpath(path))
    if os.path.isfile(path) or not os.path.exists(path):
        os.makedirs(folder, exist_ok=True)
        if not os.access(folder, os.W_OK):
            raise UsageError(f"{option} {path}: its folder cannot be written")


def write_output(path: str, data: bytes) -> None:
    if path in ("-", "/dev/stdout"):
        sys.stdout.buffer.write(data)
        sys.stdout.flush()
    else:
        files.write(path, data)


def check_destinations(arguments: Namespace) -> bool:
    """Returns whether a report takes standard output."""
    for name in _RENDERERS:
        require_writable(f"--{name}", getattr(arguments, name))
    if arguments.transcripts:
        os.makedirs(arguments.transcripts, exist_ok=True)
    return any(getattr(arguments, name) in ("-", "/dev/stdout") for name in _RENDERERS)


def write_reports(arguments: Namespace, report: Report) -> None:
    for name, module in _RENDERERS.items():
        if path := getattr(arguments, name):
            write_output(path, import_module(f"harness.reports.{module}").render(report))
    for standings in report.standings if arguments.transcripts else ():
        for trial in standings.trials:
            for case, result in trial.cases:
                save_transcript(arguments.transcripts, standings.problem.name, trial.submission.name, case, result)


def save_transcript(folder: str, problem: str, solution: str, case: CaseRef, result: CaseResult) -> str | None:
    if not (result.evidence and result.evidence.transcripts):
        return None
    path = os.path.join(folder, *map(_as_path, (problem, solution, case.name))) + ".interaction"
    os.makedirs(os.path.dirname(path), exist_ok=True)
    interaction.save(path, interaction.lines_of(result.evidence.transcripts))
    return path


def _as_path(name: str) -> str:
    """Keeps a name's slashes as folders, and keeps it from leading anywhere else."""
    parts = (re.sub(r"[^\w.+-]|^\.", lambda match: f"%{ord(match[0]):02X}", part)[:120] for part in name.split("/"))
    return "/".join(part or "%" for part in parts)

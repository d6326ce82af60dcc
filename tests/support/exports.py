"""Holds a problem's contestants to the same results on its exports."""

import filecmp
import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

from harness.export.entries import ExportTarget
from harness.export.output import export
from harness.export.runs import run_for_export
from harness.judging.options import Options
from harness.judging.session import Session
from harness.model.verdict import Verdict
from tests.support import judge

VERSIONS = ("legacy", "2025-09")
# A shell starts in a tenth of Python's time, and each program here runs on three problems.
SHELL = "#!/bin/sh\n"


def contestants(**texts):
    """Arguments for `workspace`. A double underscore in a name is a slash."""
    files = {}
    for name, text in texts.items():
        extension = "sh" if text.startswith(SHELL) else "py"
        files[f"contestant__p__{name}.{extension}"] = text
    return files


def exported(problem, version="legacy", folder=None):
    """Runs `judge export`, and returns the package's folder."""
    folder = Path(folder or _folder_for(version)).absolute()
    outcome = judge("export", problem, folder, "--format", version)
    assert outcome.status == 0, outcome.prose
    _assert_programs_are_flat(folder)
    return folder


def refusal(problem, version):
    """What `judge export` says when it refuses the problem."""
    outcome = judge("export", problem, "refused", "--format", version)
    assert (outcome.status, Path("refused").exists()) == (2, False), outcome.prose
    return outcome.prose


def kept_by_command(problem, versions=VERSIONS):
    """Each contestant's verdict, as the package format has it, and its score.

    They must be the same on each export, where each must also be as its folder says.
    """
    before = _earned_by_name(judge("run", problem).report["results"])
    for version in versions:
        exported(problem, version)
    _assert_exports_give(before, versions)
    return before


def kept(problem, versions=VERSIONS):
    """As `kept_by_command`, but it judges the problem only once, and typesets nothing."""
    with Session(Options()) as session:
        runs = run_for_export(session, session.loader.load(str(problem)))
        for version in versions:
            folder = export_runs(session, runs, version)
            written = list(folder.glob("data/**/*.in"))
            for paths in runs.case_files.values():
                assert any(filecmp.cmp(paths.input, path, False) for path in written)
    before = {
        Path(result.submission.name).stem: earned(result.verdict, result.score)
        for result in runs.submission_results
    }
    _assert_exports_give(before, versions)
    return before


def export_runs(session, runs, version):
    """Exports a problem that has been judged, and returns the package's folder."""
    folder = _folder_for(version)
    with (
        patch("harness.export.output.run_for_export", return_value=runs),
        patch("harness.statements.pdf.is_available", return_value=False),
    ):
        export(session, [runs.problem], str(folder), ExportTarget(version))
    _assert_programs_are_flat(folder)
    return folder


def earned(verdict, score):
    """A verdict as the package format has it, and a score."""
    return verdict.kattis.value, score and round(score, 5)


def built_from_links(program):
    """The command of a program that is built as BAPCtools does it, with nothing of ours in reach."""
    folder = Path(f"linked-{program.name}").absolute()
    os.mkdir(folder)
    for part in program.iterdir():
        (folder / part.name).symlink_to(part.absolute())
    subprocess.run([folder / "build"], check=True)
    return [sys.executable, "-S", "-B", "-E", folder / "run"]


def _folder_for(version):
    return Path(f"out{version[:4]}").absolute()


def _earned_by_name(results):
    return {
        Path(result["solution"]).stem: earned(
            Verdict(result["verdict"]), result["score"]
        )
        for result in results
    }


def _assert_exports_give(expected, versions):
    outcome = judge("run", *map(_folder_for, versions))
    for version in versions:
        after = _earned_by_name(
            result
            for result in outcome.report["results"]
            if result["problem"] == _folder_for(version).name
        )
        assert (after, outcome.status) == (expected, 0), (version, outcome.prose)
    assert "is ignored" not in outcome.prose and "is skipped" not in outcome.prose


def _assert_programs_are_flat(package):
    """BAPCtools refuses a folder within a program."""
    programs = (*package.glob("*_validators/*/"), *package.glob("output_validator/"))
    assert [inner for program in programs for inner in program.glob("*/")] == []

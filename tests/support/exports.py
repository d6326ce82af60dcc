"""Holds a problem's contestants to the same results on its exports."""

import os
import subprocess
import sys
from pathlib import Path

from harness.model.verdict import Verdict
from tests.support import judge

VERSIONS = ("legacy", "2025-09")


def earned(outcome):
    """Each contestant's verdict, as the package format has it, and its score, by its bare name."""
    return {
        Path(name).stem: (
            Verdict(result["verdict"]).kattis.value,
            result["score"] and round(result["score"], 5),
        )
        for name, result in outcome.by_solution.items()
    }


def exported(problem, version="legacy", folder=None):
    folder = folder or f"out{version[:4]}"
    outcome = judge("export", problem, folder, "--format", version)
    assert outcome.status == 0, outcome.prose
    programs = (
        *Path(folder).glob("*_validators/*/"),
        *Path(folder).glob("output_validator/"),
    )
    assert not [inner for program in programs for inner in program.glob("*/")], (
        "BAPCtools refuses these folders"
    )
    return Path(folder).absolute()


def built_from_links(program):
    """The run script of a program that is built as BAPCtools does it, with nothing of ours in reach."""
    os.mkdir(folder := Path(f"linked-{program.name}").absolute())
    for part in program.iterdir():
        (folder / part.name).symlink_to(part.absolute())
    subprocess.run([folder / "build"], check=True)
    return [sys.executable, "-S", "-B", "-E", folder / "run"]


def kept(problem, versions=VERSIONS):
    """What the contestants earn, which is the same on each export, where each is also as its folder says."""
    before = earned(judge("run", problem))
    for version in versions:
        after = judge("run", exported(problem, version))
        assert earned(after) == before, (version, after.prose)
        assert after.status == 0, (version, after.prose)
        assert "is ignored" not in after.prose and "is skipped" not in after.prose
    return before


def refusal(problem, version):
    outcome = judge("export", problem, "refused", "--format", version)
    assert (outcome.status, Path("refused").exists()) == (2, False), outcome.prose
    return outcome.prose

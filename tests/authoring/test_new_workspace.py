"""`judge new` and `judge init`."""

import os
import resource
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support import (
    JUDGE,
    PATIENCE_S,
    ROOT,
    judge,
    program,
    short_and_long,
    snapshot,
    write,
)


def problems():
    return sorted(yaml.safe_load(Path("config.yaml").read_text())["problems"])


@pytest.mark.parametrize("options", [[], ["--interactive"]])
def test_an_empty_folder_gets_only_the_new_problem(options):
    """The walk-throughs of tests/project/test_docs.py verify both new problems."""
    outcome = judge("new", "first", *options)
    assert (outcome.status, "Started a workspace" in outcome.out) == (0, True)
    assert problems() == os.listdir("testdata") == ["first"]
    assert "Added second to config.yaml" in judge("new", "second").out


def test_a_bundled_name_is_free():
    assert (judge("new", "colorgraph").status, problems()) == (0, ["colorgraph"])


@pytest.mark.parametrize("name", ["a/b", "taken"])
def test_a_refusal_starts_no_workspace(name):
    write(".", {"testdata/taken/mine.txt": "mine"})
    assert (judge("new", name).status, snapshot(".")) == (
        2,
        {"testdata/taken/mine.txt": b"mine"},
    )


def test_without_room_nothing_is_left():
    outcome = judge(
        "new",
        "p",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (400, 400)),
    )
    assert (outcome.status, os.listdir()) == (3, [])


def test_several_at_once_share_one_workspace():
    runs = [subprocess.Popen([JUDGE, "new", name]) for name in "pqr"]
    assert [run.wait(PATIENCE_S) for run in runs] == [0, 0, 0]
    assert problems() == list("pqr")


def test_init_copies_every_setting_but_the_languages(bundle):
    bundled = yaml.safe_load((ROOT / "config.yaml").read_text())
    bundled.pop("languages", None)
    assert yaml.safe_load(Path("config.yaml").read_text()) == bundled
    solution = "contestant/tile_game/accepted/breadth_first.py"
    assert judge("check", "tile", solution, "--group", "samples").verdict == "AC"


def test_init_overwrites_nothing():
    program("mine", "config.yaml")
    assert (judge("init", ".").status, snapshot(".")) == (2, {"config.yaml": b"mine"})


@short_and_long(trial=("run fourth --group samples", "verify fourth"))
@pytest.mark.parametrize("options", [[], ["--interactive"]])
def test_a_new_problem_joins_the_bundled_ones(bundle, options, trial):
    before = Path("config.yaml").read_text()
    assert judge("new", "fourth", *options).status == 0
    assert Path("config.yaml").read_text().startswith(before)
    assert "fourth" in problems()
    assert judge("new", "fourth").status == 2
    outcome = judge(*trial.split())
    assert (outcome.status, "warning" in outcome.out) == (0, False)

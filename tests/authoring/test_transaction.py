"""Every command that writes does all of it or none."""

import os
import resource
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from harness.authoring.transaction import Transaction
from harness.errors import disk_advice
from tests.support import (
    ADDER,
    JUDGE,
    PATIENCE_S,
    check,
    interactive,
    judge,
    program,
    snapshot,
    workspace,
    write,
)

PADDING = "#" * 300_000 + "\n"

TALKER = "input()\nprint(2, flush=True)\ninput()\n"

needs_full_device = pytest.mark.skipif(
    not os.path.exists("/dev/full"), reason="needs /dev/full"
)


def everything():
    return snapshot("."), sorted(Path().rglob("*"))


def fails_cleanly(*words, most_bytes=None, **more):
    if most_bytes:
        more["preexec_fn"] = lambda: resource.setrlimit(
            resource.RLIMIT_FSIZE, (most_bytes, most_bytes)
        )
    before = everything()
    outcome = judge(*words, **more)
    assert (outcome.status, everything()) == (3, before), outcome.prose
    assert ".draft-" not in outcome.err
    return outcome


def pad(path):
    Path(path).write_text(Path(path).read_text() + PADDING)


def test_new_without_room():
    workspace()
    pad("config.yaml")
    assert (
        "config.yaml: File too large"
        in fails_cleanly("new", "q", "--interactive", most_bytes=200_000).err
    )
    assert judge("new", "q").status == 0


@pytest.mark.parametrize("folder", [".", "deep/down"])
def test_init_without_room(folder):
    fails_cleanly("init", folder, most_bytes=8000)


def test_add_without_room():
    workspace(contestant__p__accepted__a_py=ADDER)
    pad("testdata/p/tests.yaml")
    outcome = fails_cleanly(
        "add", "p", "--name", "big", stdin=b"1 " * 5000, most_bytes=200_000
    )
    assert "tests.yaml: File too large" in outcome.err


def test_export_without_room():
    workspace(**{"testdata__p__attachments__big": PADDING.replace("#", "x")})
    fails_cleanly("export", "p", "deep/out", most_bytes=200_000)


def test_export_fills_the_folder_that_it_is_given():
    workspace()
    (out := Path("out")).mkdir()
    before = out.stat().st_ino
    assert judge("export", "p", ".", "--config", "..", cwd=out).status == 0
    assert (out.stat().st_ino, (out / "problem.yaml").exists()) == (before, True)


@needs_full_device
def test_reports_and_transcripts_come_together():
    interactive()
    words = ["--json", "out/r.json", "--transcripts", "kept", "--html", "/dev/full"]
    outcome = fails_cleanly("check", "p", program(TALKER), *words)
    assert "/dev/full: No space left" in outcome.err
    assert "JUDGE_CACHE" not in outcome.err


@needs_full_device
def test_stress_saves_and_writes_together():
    workspace(
        contestant__p__accepted__a_py=ADDER,
        testdata__p__generators__gen_py="print(5, 5)",
    )
    fails_cleanly(
        "stress",
        "p",
        program("#!/bin/sh\necho -1", "wrong.sh"),
        "--save",
        "new",
        "--out",
        "/dev/full",
    )


@needs_full_device
def test_standard_output_without_room():
    with open("/dev/full", "w") as full:
        run = subprocess.run(
            [JUDGE, "list"],
            stdout=full,
            stderr=subprocess.PIPE,
            text=True,
            timeout=PATIENCE_S,
        )
    assert (
        run.returncode,
        len(run.stderr.splitlines()),
        "JUDGE_CACHE" in run.stderr,
    ) == (3, 1, False)


def test_a_full_workspace_disk_is_named():
    private = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    mount = "mount -t tmpfs -o size=16k none disk"
    Path("disk").mkdir()
    if (
        not shutil.which("unshare")
        or subprocess.run([*private, mount], capture_output=True).returncode
    ):
        pytest.skip("needs a mount namespace")
    script = (
        f'{mount}; cd disk; echo problems: > config.yaml; "$0" new p || echo $?; ls -A'
    )
    run = subprocess.run(
        [*private, script, JUDGE], capture_output=True, text=True, timeout=PATIENCE_S
    )
    assert run.stdout.split() == ["3", "config.yaml"]
    assert run.stderr.endswith(
        f"free some space on the disk at {Path('disk').absolute()}\n"
    )


@pytest.mark.parametrize(
    ("path", "settings"),
    [
        ("cache/entries/x", ["JUDGE_CACHE"]),
        ("tmp/judge-a1b2c3d4/x", ["TMPDIR"]),
        ("tmp/mine/config.yaml", []),
    ],
)
def test_only_a_setting_that_would_help_is_advised(path, settings, monkeypatch):
    monkeypatch.setenv("JUDGE_CACHE", "cache")
    monkeypatch.setenv("TMPDIR", "tmp")
    assert [
        name for name in ("JUDGE_CACHE", "TMPDIR") if name in disk_advice(path)
    ] == settings


def test_of_several_new_at_once_one_takes_the_name():
    workspace()
    runs = [subprocess.Popen([JUDGE, "new", name]) for name in "qqqqrs"]
    assert sorted(run.wait(PATIENCE_S) for run in runs) == [0, 0, 0, 2, 2, 2]
    assert Path("config.yaml").read_text().count(" q:") == 1
    assert sorted(yaml.safe_load(Path("config.yaml").read_text())["problems"]) == list(
        "pqrs"
    )


def test_a_move_that_fails_takes_the_others_back():
    write(".", {"old": "old"})
    with pytest.raises(OSError, match="'z'"), Transaction() as transaction:
        for path in ("old", "a/new", "z"):
            transaction.write(path, b"new")
        write(".", {"z/taken": "meanwhile"})
    assert everything() == (
        {"old": b"old", "z/taken": b"meanwhile"},
        [Path("old"), Path("z"), Path("z/taken")],
    )


def test_an_interrupt_leaves_nothing():
    with pytest.raises(KeyboardInterrupt), Transaction() as transaction:
        transaction.write("a/b/new", b"new")
        raise KeyboardInterrupt
    assert everything() == ({}, [])


def test_long_names_keep_their_transcripts_apart():
    cases = [
        {"name": letter * 130 + end, "input": "1"}
        for letter in "x\u00e9"
        for end in "ab"
    ]
    interactive(tests=yaml.safe_dump({"groups": [{"name": "g", "cases": cases}]}))
    assert check(TALKER, "--transcripts", "kept").status == 0
    assert len(list(Path("kept").rglob("*.interaction"))) == 4

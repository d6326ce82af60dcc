"""The wheel carries the whole judge."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import yaml

from tests.support import PATIENCE_S, ROOT, short_and_long

# The samples, and for each problem a case whose generator imports another file.
FEW_CASES = [
    f"--case={glob}" for glob in ("sample-*", "four-star-red", "all-idle", "mixed-1")
]


@short_and_long(cases=(FEW_CASES, []), repeat=("--repeat 1", ""))
def test_the_wheel_runs_in_an_empty_folder(tmp_path, own_cache, cases, repeat):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
    )
    (wheel,) = tmp_path.glob("*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.partition("/")[0] for name in names if "dist-info" not in name} == {
        "harness"
    }
    assert not [name for name in names if name.endswith(".pyc")]
    for path in (ROOT / "harness").rglob("*"):
        if path.is_file() and path.suffix != ".pyc":
            assert str(path.relative_to(ROOT)) in names
    for folder in ("contestant", "interactor", "testdata"):
        for path in (ROOT / folder).rglob("*.*"):
            if path.is_file() and path.suffix != ".pyc":
                assert f"harness/bundle/{path.relative_to(ROOT)}" in names
    subprocess.run(
        [sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True
    )
    pip = [sys.executable, "-m", "pip", "--python", tmp_path / "env/bin/python"]
    subprocess.run(
        [*pip, "install", "-q", "--no-deps", "--no-index", "--no-compile", wheel],
        check=True,
    )
    # The dependencies are borrowed, so that the test needs no network. Their folder holds no importable harness.
    (site,) = tmp_path.glob("env/lib/*/site-packages")
    (site / "borrowed.pth").write_text(str(Path(yaml.__file__).parent.parent))
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def installed(*words):
        return subprocess.run(
            [tmp_path / "env/bin/judge", *words],
            env=env,
            capture_output=True,
            text=True,
            timeout=PATIENCE_S,
        )

    run = installed("run", "--solution=accepted/*.py", *cases, "--html", "report.html")
    assert run.returncode == 0, run.stdout + run.stderr
    assert "3 of 3 solutions as expected" in run.stdout
    if not cases:
        assert run.stdout.count("100/100") == 3
    answers = site / "harness/bundle/testdata/tile_game/tests.yaml"
    Path("peek.py").write_text(f"open({str(answers)!r})\nprint('1 2')")
    peek = installed("check", "tile", "peek.py", "--case", "sample-1", "--verbose")
    assert peek.returncode == ("Protections: files" in peek.stdout)
    commands = ("init .", "new x --interactive", f"verify x {repeat} --html audit.html")
    for command in commands:
        assert installed(*command.split()).returncode == 0, command

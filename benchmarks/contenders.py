"""How to install and call each judge, and how to tell that it accepted."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks.workloads import as_draft, as_flat_folder

JUDGE = str(Path(sys.executable).parent / "judge")
PEERS = ("problemtools", "bapctools", "online-judge-tools")
_LANGUAGES = """
prebuilt: {name: Prebuilt, priority: 4321, files: '*.bin', run: '{mainfile}'}
python3: {compile: 'python3 -m py_compile {files}', run: 'python3 {mainfile}'}
"""


class Call(NamedTuple):
    argv: list[str]
    accepted: str = ""  # a regular expression that its output must match
    cwd: Path | None = None
    before: Callable[[], None] | None = None  # it is not timed


def install_peers(home: Path) -> dict[str, Path]:
    """The bin folder of each peer that installs."""
    found = {}
    for name in PEERS:
        folder = home / "peers" / name
        if not (folder / "ready").exists():
            print(f"installing {name}", file=sys.stderr)
            subprocess.run([sys.executable, "-m", "venv", folder], check=True)
            # online-judge-tools needs distutils, which left the standard library.
            result = subprocess.run(
                [folder / "bin/pip", "install", "-q", name, "setuptools"],
                capture_output=True,
            )
            if result.returncode:
                print(
                    f"{name} does not install here, and is left out:\n{result.stderr.decode()[-400:]}"
                )
                continue
            (folder / "ready").touch()
        found[name] = folder / "bin"
    return found


def install_commit(repository: Path, commit: str, home: Path) -> str:
    folder = home / "commits" / commit
    if not (judge := folder / "bin/judge").exists():
        print(f"installing {commit}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run(
            ["git", "archive", "-o", folder / "source.tar", commit],
            cwd=repository,
            check=True,
        )
        subprocess.run(
            [folder / "bin/pip", "install", "-q", folder / "source.tar"], check=True
        )
    return str(judge)


def version_of(name: str, folder: Path) -> str:
    script = f"import importlib.metadata as m; print(m.version({name!r}))"
    return subprocess.check_output([folder / "python", "-c", script], text=True).strip()


def environment(work: Path) -> dict[str, str]:
    """Keeps every judge's settings and caches inside the benchmark's folder."""
    for tool in ("problemtools", "bapctools"):
        (work / "config" / tool).mkdir(parents=True)
        (work / "config" / tool / "languages.yaml").write_text(_LANGUAGES)
    # A fresh record of the last update check keeps online-judge-tools off the network.
    checked = {"time": int(time.time()) + 10**6, "version": "0.0.0"}
    (record := work / "cache/online-judge-tools/pypi.json").parent.mkdir(parents=True)
    record.write_text(
        json.dumps({"online-judge-tools": checked, "online-judge-api-client": checked})
    )
    (work / "tmp").mkdir()
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("PYTHON", "JUDGE"))
    }
    return inherited | {
        "XDG_CONFIG_HOME": str(work / "config"),
        "XDG_CACHE_HOME": str(work / "cache"),
        "TMPDIR": str(work / "tmp"),
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
    }


def ours(package: Path, solutions: int = 1, judge: str = JUDGE) -> Call:
    return Call(
        [judge, "run", str(package), "--jobs", "2"],
        f"{solutions} of {solutions} solutions? as expected",
    )


def peer(name: str, folder: Path, package: Path) -> Call:
    if name == "problemtools":
        argv = [
            str(folder / "verifyproblem"),
            str(as_draft(package)),
            "-p",
            "submissions",
            "-j",
            "2",
            "-t",
            "5",
        ]
        return Call(argv, r"OK: AC")
    if name == "bapctools":
        return Call(
            [str(folder / "bt"), "run", "-G", "-S", "-B", "-j", "2"],
            r"ACCEPTED|\bAC\b",
            package,
        )
    solution = package / "submissions/accepted/solution0.bin"
    argv = [
        str(folder / "oj"),
        "test",
        "-c",
        str(solution),
        "-d",
        str(as_flat_folder(package)),
        "-j",
        "2",
        "-t",
        "5",
    ]
    return Call(argv, "test success")

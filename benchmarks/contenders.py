"""How to install and call each judge, and how to tell that it accepted."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from benchmarks.workloads import GROUP_SETTINGS, TOLERANCE, as_draft, as_flat_folder

JUDGE = str(Path(sys.executable).parent / "judge")
PEERS = ("problemtools", "bapctools", "online-judge-tools")
_LANGUAGES = """
prebuilt: {name: Prebuilt, priority: 4321, files: '*.bin', run: '{mainfile}'}
python3: {compile: 'python3 -m py_compile {files}', run: 'python3 {mainfile}'}
"""


class TimedCommand(NamedTuple):
    """A command to be timed."""

    argv: list[str]
    accepted: str = ""  # a regular expression that its output must match
    cwd: Path | None = None
    before: Callable[[], None] | None = None  # it is not timed
    stdin: Path | str = os.devnull
    status: int = 0  # the exit status that it must have


def install_peers(home: Path) -> dict[str, Path]:
    """Returns the bin folder of each peer that installs, or that PEERS names."""
    found = {}
    for name in os.environ.get("PEERS", " ".join(PEERS)).split():
        if name not in PEERS:
            sys.exit(f"no peer {name}; choose from {', '.join(PEERS)}")
        folder = home / "peers" / name
        if (folder / "ready").exists() or _install(name, folder):
            found[name] = folder / "bin"
    return found


def _install(name: str, folder: Path) -> bool:
    print(f"installing {name}", file=sys.stderr)
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    # online-judge-tools needs distutils, which left the standard library.
    result = subprocess.run(
        [folder / "bin/pip", "install", "-q", name, "setuptools"], capture_output=True
    )
    if result.returncode:
        print(f"{name} does not install here, and is left out:")
        print(result.stderr.decode()[-400:])
        return False
    (folder / "ready").touch()
    return True


def version_of(name: str, folder: Path) -> str:
    """Returns the version of a peer that is installed in that bin folder."""
    script = f"import importlib.metadata as m; print(m.version({name!r}))"
    return subprocess.check_output([folder / "python", "-c", script], text=True).strip()


def environment(work: Path) -> dict[str, str]:
    """Returns variables that keep every judge's settings and caches inside `work`."""
    for tool in ("problemtools", "bapctools"):
        (work / "config" / tool).mkdir(parents=True)
        (work / "config" / tool / "languages.yaml").write_text(_LANGUAGES)

    # A fresh record of the last update check keeps online-judge-tools off the network.
    checked = {"time": int(time.time()) + 10**6, "version": "0.0.0"}
    record = work / "cache/online-judge-tools/pypi.json"
    record.parent.mkdir(parents=True)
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


def empty_cache(env: Mapping[str, str]) -> None:
    """Removes the cache that our judge has under these variables."""
    shutil.rmtree(f"{env['XDG_CACHE_HOME']}/adversarial-judge", ignore_errors=True)


def ours(package: Path, solutions: int = 1) -> TimedCommand:
    """Returns the command by which our judge runs a package's solutions."""
    return TimedCommand(
        [JUDGE, "run", str(package), "--jobs", "2"],
        accepted=f"{solutions} of {solutions} solutions? as expected",
    )


def peer(name: str, folder: Path, package: Path) -> TimedCommand:
    """Returns the command by which a peer runs a package's solution."""
    jobs_and_limit = ["-j", "2", "-t", "5"]
    if name == "problemtools":
        verify = [str(folder / "verifyproblem"), str(as_draft(package))]
        return TimedCommand([*verify, "-p", "submissions", *jobs_and_limit], "OK: AC")
    if name == "bapctools":
        argv = [str(folder / "bt"), "run", "-G", "-S", "-B", "-j", "2"]
        return TimedCommand(argv, r"ACCEPTED|\bAC\b", cwd=package)

    (solution,) = package.glob("submissions/accepted/*")
    command = str(solution)
    if solution.suffix == ".py":
        command = f"python3 {solution}"
    argv = [str(folder / "oj"), "test", "-c", command, *jobs_and_limit]
    argv += ["-d", str(as_flat_folder(package))]
    if (package / GROUP_SETTINGS).exists():
        argv += ["--error", TOLERANCE]
    return TimedCommand(argv, "test success")

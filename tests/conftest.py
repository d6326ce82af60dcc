import compileall
import ctypes
import os
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from harness.process.monitor.cores import available_cores
from tests.support import JUDGE, MAY_SKIP, ROOT, judge

PR_CAPBSET_DROP, CAP_SYS_PTRACE = 24, 19
# The folders whose subject is how work is spread over workers and cores.
USE_ALL_CORES = ("cluster", "judging", "process", "relay", "service")


def pytest_configure():
    # Under PYTHONDONTWRITEBYTECODE, every command would compile an edited module again.
    compileall.compile_dir(ROOT / "harness", quiet=1, rx=re.compile("/templates/"))
    # As in an activated environment. A version manager's `python3` is slow to start.
    os.environ["PATH"] = f"{Path(JUDGE).parent}:{os.environ['PATH']}"
    # Users are not root. So a judge that root's tests start may not look into every process either.
    if sys.platform == "linux" and os.geteuid() == 0:
        ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, CAP_SYS_PTRACE, 0, 0, 0)


def pytest_xdist_auto_num_workers():
    """One more than the cores, since some tests only wait."""
    return available_cores() + 1


def pytest_collection_modifyitems(items):
    """The longest tests go first, and to one worker, whose cache then has the bundled cases for all of them."""
    longest = ROOT / "tests/project"
    items.sort(key=lambda item: not item.path.is_relative_to(longest))


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("shared") / "cache"


@pytest.fixture(autouse=True)
def isolated(shared_cache, tmp_path, monkeypatch):
    monkeypatch.setenv("JUDGE_CACHE", str(shared_cache))
    for name in ("JUDGE_DISABLE", "JUDGE_DEBUG", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")


@pytest.fixture(autouse=True)
def one_core(request):
    """Gives most tests one core. A judge then starts one worker, unless `--jobs` asks for more, and is a sixth cheaper."""
    worker = os.environ.get("PYTEST_XDIST_WORKER")
    needs_all = request.path.parent.name in USE_ALL_CORES
    if needs_all or not worker or sys.platform != "linux":
        yield
        return
    cores = sorted(os.sched_getaffinity(0))
    number = int(worker.removeprefix("gw"))
    os.sched_setaffinity(0, [cores[number % len(cores)]])
    yield
    os.sched_setaffinity(0, cores)


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("JUDGE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def bundle(tmp_path):
    """An editable copy of the bundled workspace, in the current folder."""
    assert judge("init", ".").status == 0
    return tmp_path / "here"


@pytest.fixture(params=["Landlock", "namespaces"])
def backend(request, isolated, monkeypatch):
    if request.param == "namespaces":
        monkeypatch.setenv("JUDGE_DISABLE", "landlock")
    if MAY_SKIP and _backend_with(os.environ.get("JUDGE_DISABLE")) != request.param:
        pytest.skip(f"needs {request.param}")


@cache
def _backend_with(disabled):
    asks = "from harness.process.sandbox.backend import available_backend; print(available_backend())"
    return subprocess.check_output([sys.executable, "-c", asks], text=True).strip()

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
TESTS = Path(__file__).parent
# The tests whose subject is concurrency, or is measured across cores.
# Each entry is the start of `path::name`.
USE_ALL_CORES = (
    "authoring/test_editing_tests_yaml.py::test_adds_at_the_same_time",
    "authoring/test_new_workspace.py::test_several_at_once",
    "authoring/test_transaction.py::test_of_several_new_at_once",
    "build/test_edits.py::test_one_source_in_three_folders",
    "build/test_solutions.py::test_each_language_passes",
    "cluster/test_cluster.py",
    "cluster/test_cluster_faults.py",
    "grading/test_grade.py::test_standings",
    "harden/test_harden.py::test_a_right_solution_is_not_told_apart",
    "harden/test_harden.py::test_compiled_languages",
    "judging/task_types/test_communication.py",
    "judging/test_differential.py",
    "judging/test_differential_dialogues.py",
    "judging/test_pipeline.py",
    "judging/test_waiting.py",
    "process/relay/",
    "process/test_cleanup.py",
    "process/test_conformance.py",
    "process/test_exact_limits.py",
    "process/test_executor.py",
    "process/test_generated_case_cache.py",
    "process/test_launchers.py",
    "process/test_limits.py",
    "process/test_ordinary_programs.py::test_a_thread",
    "process/test_ordinary_programs.py::test_temporary_files",
    "process/test_series.py",
    "process/test_systems.py::test_nothing_survives",
    "process/test_systems.py::test_ordinary_programs",
    "project/test_problems.py::test_the_full_judge",
    "search/test_exhaustive.py::test_a_right_solution_passes",
    "search/test_stress.py::test_a_validator_lets_it_shrink",
    "search/test_worst.py::test_edits_climb",
    "service/test_batch_stream.py",
    "service/test_judge.py",
    "service/test_serve.py",
    "store/test_store.py::test_clearing_spares_a_running_judge",
)
# A worker takes one file at a time. The folders with long files go first, so that the workers end together.
LONGEST_FIRST = (
    "project",
    "harden",
    "export",
    "cluster",
    "search",
    "judging",
    "process",
    "formats",
    "build",
    "authoring",
    "debugging",
    "grading",
    "service",
)


def pytest_configure():
    # Under PYTHONDONTWRITEBYTECODE, every command would compile an edited module again.
    compileall.compile_dir(ROOT / "harness", quiet=1, rx=re.compile("/templates/"))
    # As in an activated environment. A version manager's `python3` is slow to start.
    os.environ["PATH"] = f"{Path(JUDGE).parent}:{os.environ['PATH']}"
    # Users are not root. So a judge that root's tests start may not look into every process either.
    if sys.platform == "linux" and os.geteuid() == 0:
        ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, CAP_SYS_PTRACE, 0, 0, 0)


def pytest_xdist_auto_num_workers():
    """Two for each core, since a worker keeps to its core, and some tests only wait. With eight, the longest file decides."""
    return min(2 * available_cores(), 8)


def pytest_collection_modifyitems(items):
    turns = {TESTS / folder: turn for turn, folder in enumerate(LONGEST_FIRST)}

    def turn_of(item):
        return min(turns.get(folder, len(turns)) for folder in item.path.parents)

    items.sort(key=turn_of)


def _uses_all_cores(item):
    name = f"{item.path.relative_to(TESTS)}::{item.name}"
    return name.startswith(USE_ALL_CORES) or bool(item.get_closest_marker("long"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Gives most tests one core. A judge then starts one worker, unless `--jobs` asks for more, and is a sixth cheaper.

    Unlike a fixture, a hook also covers the servers that a module's fixtures start.
    """
    worker = os.environ.get("PYTEST_XDIST_WORKER")
    if _uses_all_cores(item) or not worker or sys.platform != "linux":
        return (yield)
    cores = sorted(os.sched_getaffinity(0))
    number = int(worker.removeprefix("gw"))
    os.sched_setaffinity(0, [cores[number % len(cores)]])
    try:
        return (yield)
    finally:
        os.sched_setaffinity(0, cores)


@pytest.fixture(scope="session")
def run_folder(tmp_path_factory):
    """It holds the temporary folders of all workers."""
    folder = tmp_path_factory.getbasetemp()
    return folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder


@pytest.fixture(scope="session")
def shared_cache(run_folder):
    """Other tests use it at the same time. One that counts builds, prunes or uses `replay --last` needs `own_cache`."""
    (run_folder / "shared").mkdir(exist_ok=True)
    return run_folder / "shared/cache"


@pytest.fixture(autouse=True)
def isolated(shared_cache, tmp_path, monkeypatch):
    monkeypatch.setenv("JUDGE_CACHE", str(shared_cache))
    for name in ("JUDGE_DISABLE", "JUDGE_DEBUG", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")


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

import sys

import pytest

from tests.support import long, write
from tests.support.clusters import ForkStarter, PlainStarter

JUDGE_WITHOUT_NUMPY = f"""#!{sys.executable}
import sys
sys.modules["numpy"] = None
from harness.cli.main import console
console()
"""


@pytest.fixture(scope="module", params=[ForkStarter, long(PlainStarter)])
def starter(request):
    """How a cluster's processes are started. Forks save an import of Dask for each."""
    return request.param


@pytest.fixture
def judge_command(starter, tmp_path, monkeypatch):
    """Beside forks, runs the command as the extra `cluster` installs it. Dask would import NumPy, for a fifth of the time."""
    if starter is ForkStarter:
        command = write(tmp_path, {"bin/judge": JUDGE_WITHOUT_NUMPY}) / "bin/judge"
        monkeypatch.setattr("tests.support.JUDGE", str(command))

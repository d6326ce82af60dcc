import sys

import pytest

from tests.support import write

JUDGE_WITHOUT_NUMPY = f"""#!{sys.executable}
import sys
sys.modules["numpy"] = None
from harness.cli.main import console
console()
"""


@pytest.fixture
def without_numpy(tmp_path, monkeypatch):
    """Runs the command as the extra `cluster` installs it. Dask would import NumPy, for a fifth of the time."""
    command = write(tmp_path, {"bin/judge": JUDGE_WITHOUT_NUMPY}) / "bin/judge"
    monkeypatch.setattr("tests.support.JUDGE", str(command))

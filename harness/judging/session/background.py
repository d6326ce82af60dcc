"""Precompiles headers for the next command, in a process that nobody waits for.

The process runs nothing but a compiler on the judge's own few lines, at a low priority,
and ends by itself.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Sequence
from contextlib import closing, suppress

from harness import files
from harness.build.job import PrecompileJob
from harness.store import pruning
from harness.store.digests import key_of
from harness.store.store import Store
from harness.workers.local import LocalExecutor

_IMPORT_ROOT = os.path.abspath(f"{__file__}/../../../..")
_NICENESS = 10


def start(jobs: Sequence[PrecompileJob]) -> None:
    """Starts the process, and gives it its jobs."""
    with suppress(OSError):
        process = subprocess.Popen(
            [sys.executable, "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=_IMPORT_ROOT,
            start_new_session=True,
        )
        assert process.stdin
        with process.stdin:
            pickle.dump(jobs, process.stdin)


def _main() -> None:
    os.nice(_NICENESS)
    jobs: Sequence[PrecompileJob] = pickle.load(sys.stdin.buffer)
    first_build = jobs[0].build
    with closing(Store.open(first_build.store.root)) as store:
        for job in jobs:
            store.use(f"entries/{job.build.key}")
        folder = store.shared_folder(key_of(files.unique_name("background")))
        executor = LocalExecutor(1, folder, confined=bool(first_build.access))
        with closing(executor):
            executor.map(jobs)
        files.remove_folder(folder)
        pruning.keep_within(store.root, pruning.limit_bytes())


if __name__ == "__main__":
    _main()

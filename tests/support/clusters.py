"""A real Dask scheduler and real workers, on loopback. Each worker has a cache of its own."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

from tests.support import wait_until

LOOPBACK = [
    "--host",
    "127.0.0.1",
    "--no-dashboard",
    "--dashboard-address",
    "127.0.0.1:0",
]
# These only feed Dask's dashboard, and keep an idle cluster busy.
NO_MONITORING = {
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
    "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "1s",
    "DASK_DISTRIBUTED__ADMIN__SYSTEM_MONITOR__INTERVAL": "10s",
}
# As `python -m`, but a third sooner. Dask imports NumPy if it can, and the extra `cluster` has none.
RUN_MODULE = """
import gc, runpy, sys
gc.set_threshold(50_000)
sys.modules["numpy"] = None
runpy.run_module(sys.argv.pop(1), run_name="__main__", alter_sys=True)
"""
UNSHARE = ["unshare", "--user", "--map-root-user", "--mount"]
COVER = ["/bin/sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"']


@cache
def can_hide():
    """Whether this system lets a user cover a folder, for some processes only."""
    command = [*UNSHARE, *COVER, tempfile.gettempdir(), "true"]
    return (
        bool(shutil.which("unshare"))
        and subprocess.run(command, capture_output=True).returncode == 0
    )


class Cluster:
    def __init__(self, hidden, *options, env=None):
        """`hidden` holds the submitter's files and cache. To a worker it is empty, if `can_hide`."""
        self.hidden = hidden
        self.folder = Path(tempfile.mkdtemp(prefix="cluster-")).resolve()
        self.processes = {}
        card = self.folder / "scheduler.json"
        self._start(
            "scheduler",
            [
                *self._dask("scheduler"),
                "--port",
                "0",
                "--scheduler-file",
                card,
                *options,
            ],
            env or {},
        )
        wait_until(lambda: card.exists() and card.read_text().endswith("}"))
        self.address = json.loads(card.read_text())["address"]

    def add(self, name, threads=1, env=None, before=(), wait=True):
        (home := self.folder / name).mkdir(exist_ok=True)
        words = [
            *self._dask("worker"),
            self.address,
            "--name",
            name,
            "--nthreads",
            str(threads),
            "--no-nanny",
        ]
        cover = [*UNSHARE, *COVER, self.hidden] if can_hide() else []
        self._start(
            name,
            [*before, *cover, *words],
            {"JUDGE_CACHE": f"{home}/cache", "TMPDIR": str(home)} | (env or {}),
        )
        if wait:
            self.wait_for(name)

    def wait_for(self, *names):
        wait_until(
            lambda: all(
                "Registered to" in (self.folder / f"{name}.log").read_text()
                for name in names
            )
        )

    def cache(self, name):
        return self.folder / name / "cache"

    def pids(self, name):
        """Of every process that a worker has started, and its own."""
        pid = self.processes[name].pid
        return [
            pid,
            *(child.pid for child in psutil.Process(pid).children(recursive=True)),
        ]

    def kill(self, name):
        process = self.processes.pop(name)
        process.send_signal(signal.SIGKILL)
        process.wait()

    def remove_workers(self):
        left, names = [], self.processes.keys() - {"scheduler"}
        for name in names:
            with suppress(psutil.Error):
                left += self.pids(name)[1:]
            self.kill(name)
        wait_until(lambda: not any(map(is_alive, left)))
        for name in names:
            shutil.rmtree(self.folder / name, ignore_errors=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.remove_workers()
        if "scheduler" in self.processes:
            self.kill("scheduler")
        shutil.rmtree(self.folder, ignore_errors=True)

    @staticmethod
    def _dask(role):
        return [
            sys.executable,
            "-c",
            RUN_MODULE,
            f"distributed.cli.dask_{role}",
            *LOOPBACK,
        ]

    def _start(self, name, words, env):
        with open(self.folder / f"{name}.log", "wb") as log:
            self.processes[name] = subprocess.Popen(
                words,
                cwd=self.folder,
                env=os.environ | NO_MONITORING | env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def without_heartbeats(said):
    return [
        line for line in said.splitlines() if not re.fullmatch(r"  .* \(\d+ s\)", line)
    ]

"""A real Dask scheduler and real workers, on loopback. Each worker has a cache of its own."""

import json
import os
import re
import shutil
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
# These only watch Dask itself, and keep an idle cluster busy.
NO_MONITORING = {
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
    "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "1s",
    "DASK_DISTRIBUTED__ADMIN__SYSTEM_MONITOR__INTERVAL": "10s",
    "DASK_DISTRIBUTED__WORKER__MEMORY__MONITOR_INTERVAL": "10s",
    "DASK_DISTRIBUTED__SCHEDULER__HTTP__ROUTES": "[]",
    "DASK_DISTRIBUTED__WORKER__HTTP__ROUTES": "[]",
}
CONNECT_TIMEOUT = "DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT"
DASK_FORKS = Path(__file__).with_name("dask_forks.py")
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


class ForkStarter:
    """Starts Dask's processes as forks of dask_forks.py, behind the words of `before`."""

    def __init__(self, before, folder, env):
        self._process = subprocess.Popen(
            [*before, sys.executable, "-P", DASK_FORKS],
            cwd=folder,
            env=os.environ | NO_MONITORING | env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def start(self, role, args, env, log):
        return self._ask(role=role, args=args, env=env, log=log)

    def kill(self, pid):
        self._ask(kill=pid)

    def close(self):
        self._process.communicate()

    def _ask(self, **request):
        print(json.dumps(request, default=str), file=self._process.stdin, flush=True)
        return int(self._process.stdout.readline())


class PlainStarter:
    """Starts them as users do: each in a new Python, with Dask's defaults and NumPy."""

    def __init__(self, before, folder, env):
        self._before = before
        self._folder = folder
        self._env = env
        self._processes = {}

    def start(self, role, args, env, log):
        dask = [sys.executable, "-m", f"distributed.cli.dask_{role}"]
        with open(log, "wb") as log_file:
            process = subprocess.Popen(
                [*self._before, *dask, *args],
                cwd=self._folder,
                env=os.environ | self._env | env,
                stdin=subprocess.DEVNULL,
                stdout=log_file,
                stderr=log_file,
            )
        self._processes[process.pid] = process
        return process.pid

    def kill(self, pid):
        process = self._processes.pop(pid)
        process.kill()
        process.wait()

    def close(self):
        for pid in list(self._processes):
            self.kill(pid)


class Cluster:
    def __init__(self, hidden, *options, starter, env=None):
        """`hidden` holds the submitter's files and cache. To the cluster it is empty, if `can_hide`."""
        self.folder = Path(tempfile.mkdtemp(prefix="cluster-")).resolve()
        self._cover = [*UNSHARE, *COVER, hidden] if can_hide() else []
        self._env = env or {}
        self._new_starter = starter
        self._starters = {}  # by the words before their command
        self._processes = {}  # each one's starter and pid, by its name
        card = self.folder / "scheduler.json"
        args = ["--port", "0", "--scheduler-file", card, *options]
        self._start("scheduler", "scheduler", args, env={})
        wait_until(lambda: card.exists() and card.read_text().endswith("}"))
        self.address = json.loads(card.read_text())["address"]

    def add(self, name, threads=1, env=None, before=(), wait=True):
        (home := self.folder / name).mkdir(exist_ok=True)
        args = [self.address, "--name", name, "--nthreads", str(threads), "--no-nanny"]
        own_folders = {"JUDGE_CACHE": f"{home}/cache", "TMPDIR": str(home)}
        self._start(name, "worker", args, own_folders | (env or {}), tuple(before))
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
        _, pid = self._processes[name]
        return [
            pid,
            *(child.pid for child in psutil.Process(pid).children(recursive=True)),
        ]

    def kill(self, name):
        starter, pid = self._processes.pop(name)
        starter.kill(pid)

    def remove_workers(self):
        left, names = [], self._processes.keys() - {"scheduler"}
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
        if "scheduler" in self._processes:
            self.kill("scheduler")
        for starter in self._starters.values():
            starter.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _start(self, name, role, args, env, before=()):
        if before not in self._starters:
            words = [*before, *self._cover]
            self._starters[before] = self._new_starter(words, self.folder, self._env)
        starter = self._starters[before]
        log = self.folder / f"{name}.log"
        log.write_text("")
        pid = starter.start(role, [*LOOPBACK, *args], env, log)
        self._processes[name] = (starter, pid)


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def without_heartbeats(said):
    return [
        line for line in said.splitlines() if not re.fullmatch(r"  .* \(\d+ s\)", line)
    ]

"""A script that imports Dask once, and starts schedulers and workers as its forks.

Each line of its input is a request in JSON, and it answers each with a line:

    {"kill": PID}                                                  it is reaped too
    {"role": "worker", "args": [...], "env": {...}, "log": PATH}   answers the PID
"""

import gc
import importlib
import json
import os
import runpy
import signal
import sys
import tempfile


def become(role, args, env, log):
    """Runs `dask ROLE ARGS`, as a new Python with these variables would."""
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    log_file = os.open(log, os.O_WRONLY)
    os.dup2(log_file, 1)
    os.dup2(log_file, 2)
    os.environ.update(env)
    tempfile.tempdir = None
    if "PYTHONPATH" in env:
        sys.path.insert(0, env["PYTHONPATH"])
    sys.argv[1:] = args
    runpy.run_module(f"distributed.cli.dask_{role}", run_name="__main__")
    sys.exit()


def main():
    gc.set_threshold(50_000)
    sys.modules["numpy"] = None  # Dask imports it if it can, and `cluster` has none
    importlib.import_module("distributed")
    gc.freeze()
    for line in sys.stdin:
        request = json.loads(line)
        if "kill" in request:
            os.kill(request["kill"], signal.SIGKILL)
            pid, _ = os.waitpid(request["kill"], 0)
        else:
            pid = os.fork()
            if pid == 0:
                become(**request)
        print(pid, flush=True)
    os._exit(0)  # tearing Dask down takes long


if __name__ == "__main__":
    main()

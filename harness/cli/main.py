"""The entry point: sets up the process, and leaves it."""

import atexit
import gc
import io
import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn


def console() -> NoReturn:
    gc.set_threshold(50_000)  # start-up makes many objects and no garbage
    from harness.cli import dispatch

    for number, name in enumerate(("stdin", "stdout", "stderr")):
        if (
            getattr(sys, name) is None
        ):  # started with it closed; a pipe of ours must not take its number
            setattr(
                sys,
                name,
                os.fdopen(os.open(os.devnull, os.O_RDWR), "w" if number else "r"),
            )
        if number and isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if (
            number != signal.SIGHUP or signal.getsignal(number) is not signal.SIG_IGN
        ):  # as under nohup
            signal.signal(number, _interrupt)
    if os.environ.get("JUDGE_DEBUG"):
        import logging

        logging.basicConfig(
            level=logging.DEBUG, format="[%(relativeCreated)5d ms] %(message)s"
        )
    code = dispatch.run(sys.argv[1:])
    # Taking the interpreter apart would add a tenth to a small check. Every file has been closed or flushed.
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(code)


def _interrupt(*_: object) -> NoReturn:
    # A second Ctrl-C must not cut the clean-up short.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt

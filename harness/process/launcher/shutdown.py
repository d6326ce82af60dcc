"""Ends a warm fork in the steps in which an interpreter ends, but touches only what the program has made.

The real shutdown, `Py_Exit`, would free all that the launcher has loaded, which takes longer than most jury programs
do. From Python 3.13 on it also crashes in a fork that was not made by the main thread.
"""

import _signal as signal  # type: ignore[import-not-found]
import atexit
import ctypes
import gc
import io
import sys
from contextlib import suppress

from harness.process.launcher import kernel

_BUFFERED_FILES = io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom
_FAILED_TO_FLUSH = 120  # the interpreter's exit status then
_call_finalizer_once = ctypes.pythonapi.PyObject_CallFinalizer
_call_finalizer_once.argtypes = [ctypes.py_object]
_call_finalizer_once.restype = None
_exit_and_flush_c_streams = kernel.libc.exit


def exit_like_interpreter(status: int, preloaded_modules: set[str]) -> None:
    """A negative status is a signal to die of."""
    if "threading" in sys.modules:
        sys.modules["threading"]._shutdown()
    atexit._run_exitfuncs()
    if not flush_standard_streams():
        status = _FAILED_TO_FLUSH

    _restore_sys()
    _unload_modules(preloaded_modules)
    _finalize_survivors()
    flush_files()

    if status < 0:
        signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    _exit_and_flush_c_streams(status)


def flush_standard_streams() -> bool:
    """Whatever the program has put in their place. False if that failed."""
    flushed = True
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name, None)
        try:
            if stream is not None and not getattr(stream, "closed", False):
                stream.flush()
        except Exception:
            flushed = False
    return flushed


def _restore_sys() -> None:
    """Lets go of the last traceback and of the program's own streams, whose finalizers may yet write."""
    for name in ("last_type", "last_value", "last_traceback"):
        setattr(sys, name, None)
    for name in ("stdin", "stdout", "stderr"):
        setattr(sys, name, getattr(sys, f"__{name}__", None))


def _unload_modules(preloaded: set[str]) -> None:
    """Finalizers run here while the globals that they use are still in place."""
    for name in list(sys.modules):
        if name not in preloaded:
            sys.modules.pop(name, None)
    gc.collect()


def _finalize_survivors() -> None:
    """Those that a preloaded module still holds. Files stay open, since other finalizers may write to them."""
    for survivor in gc.get_objects():
        if hasattr(type(survivor), "__del__") and not isinstance(survivor, (*_BUFFERED_FILES, io.FileIO)):
            _call_finalizer_once(survivor)


def flush_files() -> None:
    """Every file that the program has open. The launcher's objects are frozen, and so are not listed."""
    for item in gc.get_objects():
        if isinstance(item, _BUFFERED_FILES):
            with suppress(OSError, ValueError, RuntimeError):
                item.flush()

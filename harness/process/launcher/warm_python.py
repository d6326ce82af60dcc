"""Starts a Python jury program as a fork of the launcher, with its code compiled and its imports loaded.

The program must not be able to tell. So the fork gets the state of a new interpreter, and `shutdown` ends it as one.
"""

import _signal as signal  # type: ignore[import-not-found]
import atexit
import builtins
import ctypes
import gc
import io
import os
import sys
import warnings
from contextlib import suppress
from errno import EAGAIN
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from opcode import opmap
from types import CodeType, ModuleType

from harness.process.launcher import kernel
from harness.process.launcher.messages import FLUSH_AND_LEAVE, Start, Words
from harness.process.launcher.spawning import Begin, Cell, Streams

# What a launcher loads of a Python jury program, ahead of the forks that run it.
#
# Only the standard library and the kit are imported. The program's own modules run afresh in each fork, so nothing that
# they do on import is shared between runs.

_ACT_ON_IMPORT = {"antigravity", "this", "idlelib", "tkinter", "turtle", "readline"}


class PreloadedScript:
    def __init__(self, paths: Words) -> None:
        """Takes the main file and then its helpers."""
        self.path, *helpers = paths
        self._folder = os.path.dirname(os.path.realpath(self.path))
        self.codes: dict[str, CodeType] = {}
        beside = os.path.dirname(self.path) + "/"
        self._own = {
            p[len(beside) :].partition("/")[0].removesuffix(".py")
            for p in helpers
            if p.startswith(beside)
        }
        # An exported package carries a copy of the kit, and ours does all that an earlier one did.
        if kit_copies := {
            f"{beside}harness_kit.py",
            f"{beside}harness/kit.py",
        }.intersection(helpers):
            self._own.discard("harness")
        names = filter(str.isidentifier, self._own - sys.stdlib_module_names)
        found = (PathFinder.find_spec(name, [self._folder]) for name in names)
        self._specs = {spec.name: spec for spec in found if spec and spec.origin}
        for path in paths:
            if path not in kit_copies:
                # A fault or a warning shows again in the fork, where it reaches the program's stderr.
                with suppress(Exception):
                    self._load(path)

    def _load(self, path: str) -> None:
        with warnings.catch_warnings(action="error"):
            self.codes[path] = code = _compiled(path)
        for name in _imported_names(code):
            top = name.partition(".")[0]
            if name == "harness.kit" or (
                top in sys.stdlib_module_names and top not in _ACT_ON_IMPORT | self._own
            ):
                with suppress(ImportError):
                    import_module(name)

    def _shadowed_modules(self) -> list[str]:
        """Those that are loaded, and must give way to the program's own of the same name."""
        if names := (self._own & sys.modules.keys()) - set(sys.builtin_module_names):
            return [name for name in sys.modules if name.partition(".")[0] in names]
        return []

    def install(self) -> None:
        """Makes it the program of this process, with a main module that is still empty."""
        for name in self._shadowed_modules():
            del sys.modules[name]
        codes, from_disk = self.codes, SourceFileLoader.get_code
        SourceFileLoader.get_code = lambda self, name: (  # type: ignore[method-assign, assignment]
            codes.get(vars(self)["path"]) or from_disk(self, name)
        )
        sys.path.insert(0, self._folder)
        sys.meta_path.insert(0, self)
        main = sys.modules["__main__"] = ModuleType("__main__")
        main.__file__ = self.path
        main.__loader__ = SourceFileLoader("__main__", self.path)
        vars(main).update(__builtins__=builtins, __cached__=None)
        if sys.version_info < (3, 14):
            main.__annotations__ = {}

    def main_code(self) -> CodeType:
        return self.codes.get(self.path) or _compiled(self.path)

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        """Saves a fork the search for its own modules, for as long as their folder comes first."""
        return self._specs.pop(name, None) if sys.path[:1] == [self._folder] else None


def _compiled(path: str) -> CodeType:
    with open(path, "rb") as file:
        return compile(file.read(), path, "exec", dont_inherit=True)


def _imported_names(code: CodeType) -> list[str]:
    names, extension = [], 0
    for operation, low in zip(code.co_code[::2], code.co_code[1::2], strict=True):
        argument = extension | low
        extension = argument << 8 if operation == opmap["EXTENDED_ARG"] else 0
        if operation == opmap["IMPORT_NAME"] and argument < len(code.co_names):
            names.append(code.co_names[argument])
    return names


# Ends a warm fork in the steps in which an interpreter ends, but touches only what the program has made.
#
# The real shutdown, `Py_Exit`, would free all that the launcher has loaded, which takes longer than most jury programs
# do. From Python 3.13 on it also crashes in a fork that was not made by the main thread.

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
        if hasattr(type(survivor), "__del__") and not isinstance(
            survivor, (*_BUFFERED_FILES, io.FileIO)
        ):
            _call_finalizer_once(survivor)


def flush_files() -> None:
    """Every file that the program has open. The launcher's objects are frozen, and so are not listed."""
    for item in gc.get_objects():
        if isinstance(item, _BUFFERED_FILES):
            with suppress(OSError, ValueError, RuntimeError):
                item.flush()


_HAS_PRCTL = sys.platform == "linux"
_STREAM_NAMES = ("stdin", "stdout", "stderr")

_scripts: dict[tuple[str, str], PreloadedScript] = {}


def load(order: Start) -> None:
    """Does all that it can ahead, since a fork has to copy each page that it touches."""
    name = order.script[0], order.key
    if name not in _scripts:
        _scripts[name] = PreloadedScript(order.script)


def prepare(
    argv: Words,
    streams: Streams,
    order: Start,
    variables: dict[bytes, bytes],
    pid: Cell,
    own_group: bool,
) -> Begin:
    return partial(
        _fork,
        _scripts[order.script[0], order.key],
        argv,
        streams,
        variables,
        pid,
        own_group,
    )


def _fork(
    script: PreloadedScript,
    argv: Words,
    streams: Streams,
    variables: dict[bytes, bytes],
    pid: Cell,
    own_group: bool,
) -> int:
    try:
        pid[0] = os.fork()
    except OSError as error:
        return error.errno or EAGAIN
    if pid[0]:
        return 0
    try:
        _become_fresh_process(streams, own_group)
        _become_fresh_interpreter(argv, script.path, variables)
        script.install()
        preloaded = sys.modules.keys() - {"__main__"}
        exit_like_interpreter(_run_main(script), preloaded)
    finally:
        os._exit(1)


def _become_fresh_process(streams: Streams, own_group: bool) -> None:
    if own_group:
        os.setpgid(0, 0)
    if _HAS_PRCTL:  # as after an exec, so that its worker can see what it waits for
        kernel.prctl(kernel.PR_SET_DUMPABLE, 1)
    signal.signal(FLUSH_AND_LEAVE, _flush_and_leave)
    if signal.set_wakeup_fd(-1) >= 0:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    for index, descriptor in enumerate(streams):
        os.dup2(descriptor, index)
    os.closerange(3, max(streams) + 128)


def _become_fresh_interpreter(
    argv: Words, path: str, variables: dict[bytes, bytes]
) -> None:
    gc.freeze()  # whatever is unfrozen at the end is then the program's own
    sys.orig_argv = list(argv)
    sys.argv = list(argv[argv.index(path) :])
    for name, value in variables.items() - os.environb.items():
        os.environb[name] = value
    libraries = os.environ.get("PYTHONPATH", "")
    if libraries:
        sys.path[:0] = dict.fromkeys(
            os.path.abspath(folder) for folder in libraries.split(":")
        )
    for descriptor, stream_name in enumerate(_STREAM_NAMES):
        stream = _standard_stream(descriptor)
        setattr(sys, stream_name, stream)
        setattr(sys, f"__{stream_name}__", stream)


def _standard_stream(descriptor: int) -> io.TextIOWrapper:
    """A stream looks at what kind of file it has when it is made, so the launcher's own cannot serve."""
    name = _STREAM_NAMES[descriptor]
    launchers = getattr(sys, name)
    stream: io.TextIOWrapper = open(  # noqa: SIM115
        descriptor,
        launchers.mode,
        buffering=1 if name == "stderr" else -1,
        encoding=launchers.encoding,
        errors=launchers.errors,
        newline="\n",
        closefd=False,
    )
    stream.buffer.raw.name = f"<{name}>"  # type: ignore[attr-defined]
    return stream


def _run_main(script: PreloadedScript) -> int:
    """Returns the exit status, or minus the signal that it is to die of."""
    namespace = vars(sys.modules["__main__"])
    _discount_launchers_frames()
    try:
        try:
            exec(script.main_code(), namespace)
        finally:
            flush_standard_streams()
    except SystemExit as request:
        return _status_of(request)
    except BaseException as error:
        return _report_uncaught(error)
    return 0


def _discount_launchers_frames() -> None:
    """The program's frames lie on top of the launcher's, which must not count towards its recursion limit."""
    depth = (
        1 if sys.version_info < (3, 12) else 0
    )  # until then the call of `exec` counted too
    frame = sys._getframe().f_back
    while frame:
        depth += 1
        frame = frame.f_back
    get_limit, set_limit = sys.getrecursionlimit, sys.setrecursionlimit
    largest = 2**31 - 1

    def set_programs_limit(limit: int, /) -> None:
        set_limit(min(limit + depth, largest) if 0 < limit <= largest else limit)

    set_programs_limit(get_limit())
    sys.setrecursionlimit = set_programs_limit
    sys.getrecursionlimit = lambda: get_limit() - depth


def _status_of(request: SystemExit) -> int:
    if request.code is None:
        return 0
    if isinstance(request.code, int):
        return request.code & 0xFF
    with suppress(Exception):
        print(request.code, file=sys.stderr)
    return 1


def _report_uncaught(error: BaseException) -> int:
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__package__") == __package__:
        frames = frames.tb_next
    sys.last_type, sys.last_value, sys.last_traceback = (
        type(error),
        error.with_traceback(frames),
        frames,
    )
    try:
        sys.excepthook(type(error), error, frames)
    except SystemExit as request:
        return _status_of(request)
    return -signal.SIGINT if isinstance(error, KeyboardInterrupt) else 1


def _flush_and_leave(*_: object) -> None:
    """Shows what a deadlocked program holds back, and runs no more of its code."""
    flush_files()
    os._exit(0)

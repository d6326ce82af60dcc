"""Starts a Python jury program as a fork of the launcher, with its code compiled and its imports loaded.

Only the standard library and the kit are imported ahead. The program's own modules run afresh in each fork,
so nothing that they do on import is shared between runs.
"""

import _signal as signal  # type: ignore[import-not-found]
import atexit
import gc
import io
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from errno import EAGAIN
from functools import partial
from importlib import import_module
from importlib.machinery import PathFinder, SourceFileLoader
from opcode import opmap
from types import CodeType, ModuleType

from harness.process.launcher import kernel
from harness.process.launcher.messages import FLUSH_AND_LEAVE, Start, Words
from harness.process.launcher.spawning import Begin, Cell, Streams

_ACT_ON_IMPORT = {"antigravity", "this", "idlelib", "tkinter", "turtle", "readline"}
_HAS_PRCTL = sys.platform == "linux"
_compiled: dict[tuple[str, str], dict[str, CodeType]] = {}


def prepare(runs: list[tuple[Words, Streams]], order: Start, pid: Cell) -> list[Begin]:
    script, key = order.script, order.key
    if (script[0], key) not in _compiled:
        _compiled[script[0], key] = _load_ahead(script)
        gc.freeze()

    def begin(argv: Words, streams: Streams) -> int:
        try:
            pid[0] = os.fork()
        except OSError as error:
            return error.errno or EAGAIN
        if pid[0]:
            return 0
        status = 1
        try:
            _become_fresh_process(streams)
            os.environ.update(order.env)
            status = _run_main(script[0], _compiled[script[0], key], argv)
        finally:
            os._exit(status)

    return [partial(begin, *run) for run in runs]


def _compile(path: str) -> CodeType:
    with open(path, "rb") as file:
        return compile(file.read(), path, "exec", dont_inherit=True)


def _load_ahead(script: tuple[str, ...]) -> dict[str, CodeType]:
    codes = {}
    own = _own_modules(script)
    # Each fork then finds the folder's listing in the import system's cache.
    PathFinder.find_spec("__main__", [os.path.dirname(os.path.realpath(script[0]))])
    for path in script:
        # A fault shows again in the fork, where it reaches the program's stderr.
        with suppress(Exception):
            codes[path] = code = _compile(path)
            for name in _imported_names(code):
                top = name.partition(".")[0]
                if name == "harness.kit" or (top in sys.stdlib_module_names and top not in _ACT_ON_IMPORT | own):
                    with suppress(ImportError):
                        import_module(name)
    return codes


def _own_modules(script: Iterable[str]) -> set[str]:
    """The top-level names that the files beside a program's main file take."""
    main, *helpers = script
    folder = os.path.dirname(main) + "/"
    names = {path[len(folder) :].partition("/")[0].removesuffix(".py") for path in helpers if path.startswith(folder)}
    # An exported package carries a copy of the kit, and ours does all that an earlier one did.
    return names - {"harness"} if "harness_kit" in names or f"{folder}harness/kit.py" in helpers else names


def _imported_names(code: CodeType) -> list[str]:
    names, extension = [], 0
    for operation, low in zip(code.co_code[::2], code.co_code[1::2], strict=True):
        argument = extension | low
        extension = argument << 8 if operation == opmap["EXTENDED_ARG"] else 0
        if operation == opmap["IMPORT_NAME"] and argument < len(code.co_names):
            names.append(code.co_names[argument])
    return names


def _become_fresh_process(streams: Streams) -> None:
    os.setpgid(0, 0)
    if _HAS_PRCTL:  # as after an exec, so that its worker can see what it waits for
        kernel.prctl(kernel.PR_SET_DUMPABLE, 1)
    signal.signal(FLUSH_AND_LEAVE, _flush_and_leave)
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    for index, descriptor in enumerate(streams):
        os.dup2(descriptor, index)
    os.closerange(3, max(streams) + 128)  # the streams of a series' later runs are among these
    vars(sys).update(
        (name, stream)
        for index, (base, mode) in enumerate((("stdin", "r"), ("stdout", "w"), ("stderr", "w")))
        for stream in [_standard_stream(index, mode)]
        for name in (base, f"__{base}__")
    )


def _standard_stream(descriptor: int, mode: str) -> object:
    errors, buffering = ("backslashreplace", 1) if descriptor == 2 else ("surrogateescape", -1)
    return open(descriptor, mode, buffering, encoding="utf-8", errors=errors, newline="\n", closefd=False)


def _run_main(path: str, codes: dict[str, CodeType], argv: tuple[str, ...]) -> int:
    from_disk = SourceFileLoader.get_code
    SourceFileLoader.get_code = lambda self, name: codes.get(vars(self)["path"]) or from_disk(self, name)  # type: ignore[method-assign, assignment]
    sys.argv = list(argv[argv.index(path) :])
    sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
    # The program's own modules come before any of the same name that were loaded ahead.
    if shadowed := (_own_modules([path, *codes]) & sys.modules.keys()) - set(sys.builtin_module_names):
        for name in [name for name in sys.modules if name.partition(".")[0] in shadowed]:
            del sys.modules[name]
    main = sys.modules["__main__"] = ModuleType("__main__")
    main.__file__ = path
    status = 0
    try:
        exec(codes.get(path) or _compile(path), vars(main))
    except SystemExit as request:
        if isinstance(request.code, int):
            status = request.code & 0xFF
        elif request.code is not None:
            print(request.code, file=sys.stderr)
            status = 1
    except BaseException as error:
        own_frames = error.__traceback__ and error.__traceback__.tb_next
        sys.excepthook(type(error), error.with_traceback(own_frames), own_frames)
        status = 1
    _finish()
    return status


def _finish() -> None:
    """Does the parts of an interpreter's exit that a program can notice."""
    if threading := sys.modules.get("threading"):
        threading._shutdown()
    atexit._run_exitfuncs()
    _flush_files()


def _flush_and_leave(*_: object) -> None:
    """Shows what a deadlocked program holds back, and runs no more of its code."""
    _flush_files()
    os._exit(0)


def _flush_files() -> None:
    for item in gc.get_objects():
        if isinstance(item, io.TextIOWrapper | io.BufferedWriter | io.BufferedRandom):
            with suppress(OSError, ValueError, RuntimeError):
                item.flush()

"""Starts a Python jury program as a fork of the launcher: a warm fork.

The launcher has compiled the program and loaded its imports ahead. The program must not
be able to tell, so the fork gets the state of a new interpreter, and ends as one does.
"""

import _signal as signal  # type: ignore[import-not-found]
import atexit
import builtins
import ctypes
import gc
import io
import os
import site
import sys
import warnings
from contextlib import suppress
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from opcode import opmap
from types import CodeType, ModuleType

from harness.process.launcher import kernel
from harness.process.launcher.messages import FLUSH_AND_EXIT_SIGNAL, Start, Words
from harness.process.launcher.spawning import Streams

_MODULES_WITH_SIDE_EFFECTS = {
    "antigravity",
    "idlelib",
    "readline",
    "this",
    "tkinter",
    "turtle",
}
_OUR_MODULES_FOR_JURY_PROGRAMS = ("harness.kit", "harness.search.steered_random")
_STREAM_NAMES = ("stdin", "stdout", "stderr")
_BUFFERED_FILES = (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)
_STATUS_AFTER_FAILED_FLUSH = 120  # as the interpreter's
_MAX_RECURSION_LIMIT = 2**31 - 1

_call_finalizer_once = ctypes.pythonapi.PyObject_CallFinalizer
_call_finalizer_once.argtypes = [ctypes.py_object]
_call_finalizer_once.restype = None
_exit_and_flush_c_streams = kernel.libc.exit

_scripts: dict[tuple[str, str], "PreloadedScript"] = {}  # by main file and key


def preload(start: Start) -> None:
    """Does all that it can ahead, since a fork copies each page that it touches."""
    identity = (start.script[0], start.key)
    if identity not in _scripts:
        site.setquit()  # a solution's launcher starts without `exit` and `quit`
        _scripts[identity] = PreloadedScript(start.script)
        gc.collect()  # or each fork's own collection would free the same spare memory


def fork(
    start: Start, streams: Streams, environment: dict[bytes, bytes], own_group: bool
) -> int:
    """Runs a preloaded program in a fork, and returns its pid."""
    script = _scripts[start.script[0], start.key]
    pid = os.fork()
    if pid:
        return pid
    try:
        _reset_process(streams, own_group)
        _reset_interpreter(start.argv, script.path, environment)
        script.install()
        status = _run_main(script)
        _exit_like_interpreter(status)
    finally:
        os._exit(1)


# Loading, in the launcher


class PreloadedScript:
    """A program's compiled code, and where its own modules are.

    Only the standard library, the kit and what steers a generator are imported ahead.
    The program's own modules run afresh in each fork, so nothing that they do on import
    is shared between runs.
    """

    def __init__(self, paths: Words) -> None:
        """Takes the main file, and then its modules."""
        self.path, *module_paths = paths
        self._folder = os.path.dirname(os.path.realpath(self.path))
        self._code_by_path: dict[str, CodeType] = {}

        prefix = os.path.dirname(self.path) + "/"
        self._own_modules = _top_level_names(module_paths, prefix)
        # An exported package carries a copy of the kit. Ours, which is loaded already,
        # does all that the copy does.
        kit_copy = f"{prefix}harness_kit.py"
        if kit_copy in module_paths:
            self._own_modules.discard("harness")
        self._specs = self._find_own_modules()

        for path in paths:
            if path != kit_copy:
                # An error or a warning comes again in the fork, and is shown there.
                with suppress(Exception):
                    self._load(path)

    def install(self) -> None:
        """Makes it the program of this process, with a main module that is empty."""
        for name in self._shadowed_modules():
            del sys.modules[name]
        self._serve_compiled_code()
        sys.path.insert(0, self._folder)
        sys.meta_path.insert(0, self)

        main = ModuleType("__main__")
        main.__file__ = self.path
        main.__loader__ = SourceFileLoader("__main__", self.path)
        vars(main).update(__builtins__=builtins, __cached__=None)
        if sys.version_info < (3, 14):
            main.__annotations__ = {}
        # It goes to the end, so that all modules after it are the program's own.
        del sys.modules["__main__"]
        sys.modules["__main__"] = main

    def main_code(self) -> CodeType:
        """The main file's code. Raises the error that kept it from being preloaded."""
        return self._code_by_path.get(self.path) or _compile_file(self.path)

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        """Finds its own modules without a search, while their folder comes first."""
        if sys.path[:1] != [self._folder]:
            return None
        return self._specs.pop(name, None)

    def _find_own_modules(self) -> dict[str, ModuleSpec]:
        specs = {}
        for name in self._own_modules - sys.stdlib_module_names:
            if name.isidentifier():
                spec = PathFinder.find_spec(name, [self._folder])
                if spec and spec.origin:
                    specs[spec.name] = spec
        return specs

    def _load(self, path: str) -> None:
        with warnings.catch_warnings(action="error"):
            code = _compile_file(path)
        self._code_by_path[path] = code
        for name in _imported_names(code):
            if self._may_import_ahead(name):
                with suppress(ImportError):
                    import_module(name)

    def _may_import_ahead(self, name: str) -> bool:
        if name in _OUR_MODULES_FOR_JURY_PROGRAMS:
            return True
        package = name.partition(".")[0]
        return (
            package in sys.stdlib_module_names
            and package not in _MODULES_WITH_SIDE_EFFECTS
            and package not in self._own_modules
        )

    def _shadowed_modules(self) -> list[str]:
        """The loaded modules that must give way to its own of the same name."""
        clashes = self._own_modules & sys.modules.keys()
        clashes -= set(sys.builtin_module_names)
        if not clashes:
            return []
        return [name for name in sys.modules if name.partition(".")[0] in clashes]

    def _serve_compiled_code(self) -> None:
        """Makes imports use the code that was compiled ahead."""
        code_by_path = self._code_by_path
        read_from_disk = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            return code_by_path.get(vars(loader)["path"]) or read_from_disk(
                loader, name
            )

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]


def _top_level_names(paths: list[str], prefix: str) -> set[str]:
    """The names by which the files below a folder are imported."""
    names = set()
    for path in paths:
        if path.startswith(prefix):
            first_part = path.removeprefix(prefix).partition("/")[0]
            names.add(first_part.removesuffix(".py"))
    return names


def _compile_file(path: str) -> CodeType:
    with open(path, "rb") as file:
        return compile(file.read(), path, "exec", dont_inherit=True)


def _imported_names(code: CodeType) -> list[str]:
    """The modules that a file imports at its top level, read from its bytecode."""
    names = []
    high_bits = 0
    for operation, low_bits in zip(code.co_code[::2], code.co_code[1::2], strict=True):
        argument = high_bits | low_bits
        high_bits = 0
        if operation == opmap["EXTENDED_ARG"]:
            high_bits = argument << 8
        elif operation == opmap["IMPORT_NAME"] and argument < len(code.co_names):
            names.append(code.co_names[argument])
    return names


# Starting, in the fork


def _reset_process(streams: Streams, own_group: bool) -> None:
    """Does what `posix_spawn` would."""
    if own_group:
        os.setpgid(0, 0)
    if sys.platform == "linux":
        # As after an exec, so that its worker can see what it waits for.
        kernel.prctl(kernel.PR_SET_DUMPABLE, 1)
    signal.signal(FLUSH_AND_EXIT_SIGNAL, _flush_and_exit)
    if signal.set_wakeup_fd(-1) >= 0:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    for target, descriptor in enumerate(streams):
        os.dup2(descriptor, target)
    os.closerange(3, max(streams) + 128)


def _reset_interpreter(argv: Words, path: str, environment: dict[bytes, bytes]) -> None:
    """Does what the start of an interpreter would."""
    gc.freeze()  # whatever is not frozen at the end is then the program's own
    sys.orig_argv = list(argv)
    sys.argv = list(argv[argv.index(path) :])
    for name, value in environment.items() - os.environb.items():
        os.environb[name] = value
    python_path = os.environ.get("PYTHONPATH", "")
    if python_path:
        sys.path[:0] = dict.fromkeys(map(os.path.abspath, python_path.split(":")))
    for descriptor, stream_name in enumerate(_STREAM_NAMES):
        stream = _open_standard_stream(descriptor)
        setattr(sys, stream_name, stream)
        setattr(sys, f"__{stream_name}__", stream)


def _open_standard_stream(descriptor: int) -> io.TextIOWrapper:
    """Opens it anew, since a stream notes what kind of file it has when it is made."""
    name = _STREAM_NAMES[descriptor]
    old_stream = getattr(sys, name)
    stream: io.TextIOWrapper = open(  # noqa: SIM115
        descriptor,
        old_stream.mode,
        buffering=1 if name == "stderr" else -1,
        encoding=old_stream.encoding,
        errors=old_stream.errors,
        newline="\n",
        closefd=False,
    )
    stream.buffer.raw.name = f"<{name}>"  # type: ignore[attr-defined]
    return stream


def _run_main(script: PreloadedScript) -> int:
    """Returns the exit status, or minus the signal that the fork is to die of."""
    namespace = vars(sys.modules["__main__"])
    _exempt_launcher_from_recursion_limit()
    try:
        try:
            exec(script.main_code(), namespace)
        finally:
            _flush_standard_streams()
    except SystemExit as request:
        return _exit_status(request)
    except BaseException as error:
        return _report_uncaught(error)
    return 0


def _exempt_launcher_from_recursion_limit() -> None:
    """Discounts the caller's frames, since the program's will lie on top of them."""
    depth = 0
    if sys.version_info < (3, 12):
        depth = 1  # the call of `exec` counts too
    frame = sys._getframe().f_back
    while frame:
        depth += 1
        frame = frame.f_back
    get_real_limit = sys.getrecursionlimit
    set_real_limit = sys.setrecursionlimit

    def set_limit(limit: int, /) -> None:
        if 0 < limit <= _MAX_RECURSION_LIMIT:
            limit = min(limit + depth, _MAX_RECURSION_LIMIT)
        set_real_limit(limit)

    set_limit(get_real_limit())
    sys.setrecursionlimit = set_limit
    sys.getrecursionlimit = lambda: get_real_limit() - depth


def _exit_status(request: SystemExit) -> int:
    if request.code is None:
        return 0
    if isinstance(request.code, int):
        return request.code & 0xFF
    with suppress(Exception):
        print(request.code, file=sys.stderr)
    return 1


def _report_uncaught(error: BaseException) -> int:
    """Prints a traceback without the launcher's frames, and returns the status."""
    traceback = error.__traceback__
    while traceback and traceback.tb_frame.f_globals.get("__package__") == __package__:
        traceback = traceback.tb_next
    sys.last_type = type(error)
    sys.last_value = error.with_traceback(traceback)
    sys.last_traceback = traceback
    try:
        sys.excepthook(type(error), error, traceback)
    except SystemExit as request:
        return _exit_status(request)
    if isinstance(error, KeyboardInterrupt):
        return -int(signal.SIGINT)
    return 1


# Ending, in the fork


def _exit_like_interpreter(status: int) -> None:
    """Takes the steps of an interpreter's shutdown, for the program's own objects.

    A negative status is a signal to die of. The real shutdown, `Py_Exit`, would free
    all that the launcher has loaded, which takes longer than most jury programs do.
    From Python 3.13 on it also crashes in a fork that the main thread did not make.
    """
    if "threading" in sys.modules:
        sys.modules["threading"]._shutdown()
    atexit._run_exitfuncs()
    if not _flush_standard_streams():
        status = _STATUS_AFTER_FAILED_FLUSH

    _restore_sys()
    _unload_modules()
    _finalize_survivors()
    _flush_files()

    if status < 0:
        signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    _exit_and_flush_c_streams(status)


def _flush_and_exit(*_: object) -> None:
    """Shows what a deadlocked program holds back, and runs no more of its code."""
    _flush_files()
    os._exit(0)


def _flush_standard_streams() -> bool:
    """Flushes whatever the program has put in their place. False if that fails."""
    succeeded = True
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name, None)
        try:
            if stream is not None and not getattr(stream, "closed", False):
                stream.flush()
        except Exception:
            succeeded = False
    return succeeded


def _restore_sys() -> None:
    """Drops the last traceback and the program's streams. Finalizers may yet write."""
    for name in ("last_type", "last_value", "last_traceback"):
        setattr(sys, name, None)
    for name in _STREAM_NAMES:
        setattr(sys, name, getattr(sys, f"__{name}__", None))


def _unload_modules() -> None:
    """Runs finalizers, while the globals that they use are still in place."""
    own_modules = []
    while "__main__" in sys.modules:
        own_modules.append(sys.modules.popitem())
    own_modules.clear()  # it frees them from the end, and so in the order of import
    gc.collect()


def _finalize_survivors() -> None:
    """Finalizes the objects that a preloaded module still holds.

    Files stay open, since other finalizers may write to them.
    """
    for survivor in gc.get_objects():
        if not hasattr(type(survivor), "__del__"):
            continue
        if not isinstance(survivor, (*_BUFFERED_FILES, io.FileIO)):
            _call_finalizer_once(survivor)


def _flush_files() -> None:
    """Flushes the program's open files. The launcher's are frozen, so not listed."""
    for candidate in gc.get_objects():
        if isinstance(candidate, _BUFFERED_FILES):
            with suppress(OSError, ValueError, RuntimeError):
                candidate.flush()

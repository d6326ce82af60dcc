"""What a launcher loads of a Python jury program, ahead of the forks that run it.

Only the standard library and the kit are imported. The program's own modules run afresh in each fork, so nothing that
they do on import is shared between runs.
"""

import builtins
import os
import sys
import warnings
from contextlib import suppress
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from opcode import opmap
from types import CodeType, ModuleType

from harness.process.launcher.messages import Words

_ACT_ON_IMPORT = {"antigravity", "this", "idlelib", "tkinter", "turtle", "readline"}


class Script:
    def __init__(self, paths: Words) -> None:
        """Takes the main file and then its helpers."""
        self.path, *helpers = paths
        self._folder = os.path.dirname(os.path.realpath(self.path))
        self.codes: dict[str, CodeType] = {}
        beside = os.path.dirname(self.path) + "/"
        self._own = {p[len(beside) :].partition("/")[0].removesuffix(".py") for p in helpers if p.startswith(beside)}
        # An exported package carries a copy of the kit, and ours does all that an earlier one did.
        if kit_copies := {f"{beside}harness_kit.py", f"{beside}harness/kit.py"}.intersection(helpers):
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
            if name == "harness.kit" or (top in sys.stdlib_module_names and top not in _ACT_ON_IMPORT | self._own):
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
        SourceFileLoader.get_code = lambda self, name: codes.get(vars(self)["path"]) or from_disk(self, name)  # type: ignore[method-assign, assignment]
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

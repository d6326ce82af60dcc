"""Runs a Python generator under `steered_random`, which makes its random choices.

    python steered_generator.py GENERATOR [ARGUMENT...] < PLAN

The choices go to a file that the plan names.
"""

import atexit
import builtins
import json
import os
import random
import sys
from importlib.machinery import SourceFileLoader
from types import ModuleType

from harness.search.steered_random import Chooser, install


def _watch_system_randomness(chooser: Chooser) -> None:
    real_urandom = os.urandom

    def urandom(size: int, /) -> bytes:
        chooser.note_hidden("the system's randomness")
        return real_urandom(size)

    os.urandom = urandom
    vars(random)["_urandom"] = urandom


def _finish(chooser: Chooser) -> None:
    if "numpy.random" in sys.modules:
        chooser.note_hidden("numpy.random")
    chooser.save_record()


def _run_script(path: str, folder: str) -> None:
    """Runs a file as `python FILE` would."""
    sys.path[0] = folder
    script = ModuleType("__main__")
    vars(script).update(__file__=path, __builtins__=builtins)
    sys.modules["__main__"] = script
    # In a warm fork, the loader has the code at hand.
    code = SourceFileLoader("__main__", path).get_code("__main__")
    assert code
    exec(code, vars(script))


def main() -> None:
    """Runs the generator under the plan on standard input."""
    plan = json.loads(sys.stdin.buffer.read())
    del sys.argv[0]
    # The generator's own modules go before any of the same name that are loaded.
    for name in plan["modules"]:
        if name not in sys.builtin_module_names:
            sys.modules.pop(name, None)
    chooser = install(plan)
    _watch_system_randomness(chooser)
    atexit.register(_finish, chooser)
    _run_script(sys.argv[0], plan["folder"])


if __name__ == "__main__":
    main()

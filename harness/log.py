"""A trace of each spawn, sandbox and rebuild, on the standard `logging` logger "harness"."""

import sys
from collections.abc import Callable

_forward: Callable[[str], None] | None = None


def enabled() -> bool:
    """Nothing can be listening unless `logging` has been imported, so a run without a trace never imports it."""
    logging = sys.modules.get("logging")
    return bool(logging and logging.getLogger("harness").isEnabledFor(logging.DEBUG))


def forward_to(send: Callable[[str], None]) -> None:
    """For a worker, which has let go of the files that the judge's handlers write to."""
    global _forward
    _forward = send


def debug(message: str, *values: object) -> None:
    if enabled():
        (_forward or sys.modules["logging"].getLogger("harness").debug)(
            message % values
        )

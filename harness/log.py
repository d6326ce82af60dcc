"""Traces each spawn, sandbox and rebuild, on the `logging` logger "harness".

Nothing can be listening unless `logging` has been imported, so a run without a trace
never pays for that import.
"""

import sys
from collections.abc import Callable

_forward: Callable[[str], None] | None = None


def enabled() -> bool:
    """Tells whether anything listens to the trace."""
    logging = sys.modules.get("logging")
    if logging is None:
        return False
    return bool(logging.getLogger("harness").isEnabledFor(logging.DEBUG))


def forward_to(send: Callable[[str], None]) -> None:
    """Sends each line of the trace to a function, in place of the logger.

    A worker needs this, having closed the files that the judge's handlers write to.
    """
    global _forward
    _forward = send


def debug(message: str, *values: object) -> None:
    """Adds `message % values` to the trace, if anything listens."""
    if not enabled():
        return
    line = message % values
    if _forward:
        _forward(line)
    else:
        sys.modules["logging"].getLogger("harness").debug(line)

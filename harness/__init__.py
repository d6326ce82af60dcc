"""A local judge for programming-contest problems.

The public Python API is what `__all__` names, and the module `harness.kit`. Everything
else may change between releases.
"""

__version__ = "0.1.0"
__all__ = [
    "CaseSummary",
    "FailureRate",
    "Judge",
    "JudgeError",
    "Result",
    "UsageError",
    "batch",
    "check",
]

# Launchers and jury programs import this package too, and must start quickly. So the
# API is imported on first use, and `typing` not at all.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from harness.api import (
        CaseSummary,
        FailureRate,
        Judge,
        JudgeError,
        Result,
        UsageError,
        batch,
        check,
    )
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'harness' has no attribute {name!r}")
        from harness import api  # noqa: PLC0415

        return getattr(api, name)

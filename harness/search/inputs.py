"""The old home of `inline`, until its last user imports it from `maker`."""

from harness.search.maker import inline

__all__ = ["inline"]

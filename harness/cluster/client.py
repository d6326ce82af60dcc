"""The old home of `open_session`, until its users have switched."""

from harness.cluster.sessions import open_session

__all__ = ["open_session"]

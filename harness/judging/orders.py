"""Old names, until their users have switched."""

from typing import Any

from harness.judging.backend import JudgingRequest

Cluster = Any
__all__ = ["Cluster", "JudgingRequest"]

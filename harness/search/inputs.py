"""TEMPORARY: the old names, until their users have switched."""

from harness.search.attempts import Attempt
from harness.search.attempts import SolutionTester as InputTester
from harness.search.maker import inline

__all__ = ["Attempt", "InputTester", "inline"]

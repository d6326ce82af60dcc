"""The one way from solutions to results."""

from harness.judging.schedule import judge

judge_submissions = judge

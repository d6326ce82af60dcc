"""Judges a stream of jobs: the work behind `judge batch` and `harness.batch`."""

"""Sums up the result lines of a batch as pass@k, by the groups of their jobs."""

from collections import Counter
from collections.abc import Mapping
from statistics import fmean
from typing import Any

from harness.model.verdict import Verdict
from harness.text import plural

_USUAL_KS = (1, 5, 10, 100)


def estimate(attempts: int, passed: int, k: int) -> float:
    """The chance that k of the attempts, drawn at random, include one that passed."""
    none_passed = 1.0
    for drawn in range(k):
        none_passed *= max(0, attempts - passed - drawn) / (attempts - drawn)
    return 1 - none_passed


class PassAtK:
    """Counts the attempts in each group, and those that passed."""

    def __init__(self) -> None:
        self._attempts: Counter[str | int] = Counter()
        self._passed: Counter[str | int] = Counter()
        self._broke_jury = 0  # attempts on whose output the jury failed
        self._left_out = 0  # jobs of which nothing is known

    def add(self, line: Mapping[str, Any]) -> None:
        """Counts one job's line, if the job has a group."""
        group = line.get("group")
        if group is None:
            return
        if line.get("jury_handles"):
            # Were it left out, crashing the checker would be better than a WA.
            self._broke_jury += 1
        elif line.get("score") is None:
            self._left_out += 1
            return
        self._attempts[group] += 1
        if line["verdict"] == Verdict.AC and not line["partial"]:
            self._passed[group] += 1

    def values(self) -> dict[int, float]:
        """The mean over the groups, for each usual k up to the least group's size."""
        if not self._attempts:
            return {}
        least = min(self._attempts.values())
        ks = [k for k in _USUAL_KS if k < least]
        return {k: self._mean(k) for k in (*ks, least)}

    def summary(self) -> str:
        """A few sentences for the terminal, or "" if no job had a group."""
        sentences = []
        if self._attempts:
            values = [f"pass@{k} {value:.1%}" for k, value in self.values().items()]
            groups = plural(len(self._attempts), "group")
            jobs = plural(self._attempts.total(), "job")
            sentences.append(f"{', '.join(values)}, over {groups} with {jobs}.")
        if self._broke_jury:
            jobs = plural(self._broke_jury, "job")
            sentences.append(f"Counted as failed: {jobs} whose output broke the jury.")
        if self._left_out:
            jobs = plural(self._left_out, "job")
            sentences.append(f"Left out of pass@k: {jobs} with no score.")
        return " ".join(sentences)

    def _mean(self, k: int) -> float:
        return fmean(
            estimate(attempts, self._passed[group], k)
            for group, attempts in self._attempts.items()
        )

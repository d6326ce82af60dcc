"""Compares our times with those of the peers, and with the targets."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Target(NamedTuple):
    """How many times as fast as a peer we must be, and how many we aim at."""

    floor: float | None = 2
    aim: float | None = None
    against: str | None = None  # by default, the fastest peer

    def describe(self) -> str:
        """Returns the floor and any aim, as text."""
        if self.floor is None:
            return "no floor"
        if self.aim is None:
            return f"floor: {self.floor}"
        return f"floor: {self.floor}, aim: {self.aim}"


class Comparison(NamedTuple):
    """Our time on one workload, and that of each peer."""

    workload: str
    our_s: float
    peer_s: Mapping[str, float]
    target: Target

    @property
    def fastest_peer(self) -> str:
        """The name of the peer that took the least time."""
        return min(self.peer_s, key=self.peer_s.__getitem__)

    @property
    def target_peer(self) -> str:
        """The name of the peer against which the target is set."""
        if self.target.against and self.target.against in self.peer_s:
            return self.target.against
        return self.fastest_peer

    @property
    def lead(self) -> float:
        """How many times as fast as the fastest peer we are."""
        return self.lead_over(self.fastest_peer)

    def lead_over(self, peer: str) -> float:
        """Returns how many times as fast as that peer we are."""
        return self.peer_s[peer] / self.our_s

    def print(self) -> None:
        """Prints the lead over the target's peer, and over a faster one."""
        peer = self.target_peer
        target = self.target.describe()
        print(f"  => {self.lead_over(peer):.2f} times as fast as {peer} ({target})")
        if peer != self.fastest_peer:
            print(f"  => {self.lead:.2f} times as fast as {self.fastest_peer}")


def print_summary(comparisons: Sequence[Comparison]) -> None:
    """Prints a line for each comparison, and the range of the leads."""
    if not comparisons:
        return
    print(f"\n{'Workload':34}{'Ours':>9}  {'The fastest peer':29}As fast")
    for row in comparisons:
        peer = row.fastest_peer
        line = f"{row.workload:34}{row.our_s:7.3f} s  "
        line += f"{peer:20}{row.peer_s[peer]:7.3f} s{row.lead:7.1f}"
        floor = row.target.floor
        if floor and row.lead_over(row.target_peer) < floor:
            line += f"  below its floor of {floor}"
        print(line)

    least = min(comparisons, key=lambda row: row.lead)
    most = max(comparisons, key=lambda row: row.lead)
    print(
        f"\nFrom {least.lead:.1f} ({least.workload}) to {most.lead:.1f} "
        f"({most.workload}) times as fast as the fastest peer."
    )

"""The verdicts that a case or a submission can get."""

from enum import StrEnum


class Verdict(StrEnum):
    """A verdict, by its usual abbreviation."""

    AC = "AC"  # accepted
    WA = "WA"  # wrong answer
    TLE = "TLE"  # time limit exceeded
    MLE = "MLE"  # memory limit exceeded
    OLE = "OLE"  # output limit exceeded
    RE = "RE"  # run-time error
    ILE = "ILE"  # idleness limit exceeded: its dialogue came to a deadlock
    CE = "CE"  # compile error
    JE = "JE"  # judge error: the jury or the harness failed, and not the solution

    @property
    def kattis(self) -> "Verdict":
        """The verdict under the Kattis package format, which has fewer of them."""
        if self is Verdict.ILE:
            return Verdict.TLE
        if self in (Verdict.MLE, Verdict.OLE):
            return Verdict.RE
        return self

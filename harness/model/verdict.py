from enum import StrEnum


class Verdict(StrEnum):
    AC = "AC"
    WA = "WA"
    TLE = "TLE"
    MLE = "MLE"
    OLE = "OLE"
    RE = "RE"
    ILE = "ILE"
    CE = "CE"
    JE = "JE"

    @property
    def kattis(self) -> "Verdict":
        """The verdict under the package format, which has fewer of them."""
        return {
            Verdict.ILE: Verdict.TLE,
            Verdict.MLE: Verdict.RE,
            Verdict.OLE: Verdict.RE,
        }.get(self, self)


# The folder of a contestant says what it should earn.
FOLDERS = {
    "accepted": Verdict.AC,
    "wrong_answer": Verdict.WA,
    "time_limit_exceeded": Verdict.TLE,
    "memory_limit_exceeded": Verdict.MLE,
    "output_limit_exceeded": Verdict.OLE,
    "run_time_error": Verdict.RE,
    "idleness_limit_exceeded": Verdict.ILE,
    "compile_error": Verdict.CE,
}

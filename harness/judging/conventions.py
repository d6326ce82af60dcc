"""How jury programs are called, and how their verdicts are read.

Each convention is a subclass of `Convention`, named in `CONVENTIONS` at the end.
`jury_builder.py` picks one for a loose program or a job's program that names none.

Exported packages carry this module and all that it imports, so those must need nothing
but the standard library.
"""

import os
import re
from enum import Enum

from harness import files
from harness.judging import plain_messages, testlib_messages
from harness.model.facts import RunResult
from harness.model.programs import Strings
from harness.model.results import Ruling
from harness.model.verdict import Verdict
from harness.records import NamedTuple
from harness.rules.compare import to_float
from harness.text import clip, decode, quote

MESSAGE_KEPT = 4000
# The convention of a program whose own is neither named nor recognised.
ASSUMED_PLAIN = "assumed plain"
# Tells a jury program of a run-twice task which run it judges.
PASS_VARIABLE = "JUDGE_PASS"
ASKED_FOR_A_THIRD_RUN = (
    "the checker printed an input after the second run too; "
    f"{PASS_VARIABLE} tells it the run"
)

_KATTIS_ACCEPTED = 42
_KATTIS_REJECTED = 43
_ACCEPTED = Ruling(Verdict.AC)
# What a checker for CMS means by `translate:KEY`.
_CMS_STOCK_MESSAGES = {
    "success": "the output is correct",
    "partial": "the output is partially correct",
    "wrong": "the output is not correct",
}


class JuryKind(Enum):
    """What a jury program does. The value is what messages call it."""

    CHECKER = "checker"
    INTERACTOR = "interactor"
    MANAGER = "manager"
    TESTING_TOOL = "tool"


class JuryPaths(NamedTuple):
    """The files of one case, as jury programs are given them."""

    input: str
    answer: str
    feedback: str
    output: str  # what a checker reads, and what a testlib interactor writes


class JuryOutput(NamedTuple):
    """All that a jury program left, from which its verdict is read."""

    run: RunResult
    paths: JuryPaths
    folder: str  # where it ran
    args: Strings  # those after the first three, which are paths
    stdout: bytes = b""  # of a checker or a manager
    # None if its points are the case's score, and no share of it.
    full_points: float | None = 1
    kind: JuryKind = JuryKind.CHECKER


class Convention:
    """One way to call jury programs and to read their verdicts."""

    valid_statuses: tuple[int, ...] = (0,)  # with which an input validator accepts
    takes_one_extra_arg = False  # and fails if it gets more
    # A program that is built with testlib.h gets that header's convention instead.
    yields_to_testlib_header = False
    # Where a score can come from. An export reads the sources for signs of one, and
    # with neither of these it assumes that there may be one.
    scores_in_feedback_files = False
    scores_in_testlib_verdict = False

    def checker_args(self, paths: JuryPaths) -> Strings:
        """Return the paths that a checker is called with."""
        raise NotImplementedError

    def interactor_args(self, paths: JuryPaths) -> Strings:
        """Return the paths that an interactor is called with."""
        raise NotImplementedError

    def extra_args(self, args: Strings) -> Strings:
        """Return what follows the paths. Raise ValueError if it cannot take `args`."""
        if self.takes_one_extra_arg:
            return testlib_messages.with_xml_report(args)
        return tuple(args)

    def read(self, output: JuryOutput) -> Ruling | None:
        """Return the program's verdict, or None if it ended in an unknown way."""
        raise NotImplementedError


class Kattis(Convention):
    """Exit status 42 accepts and 43 rejects. Messages and scores are left in files."""

    valid_statuses = (_KATTIS_ACCEPTED,)
    scores_in_feedback_files = True

    def checker_args(self, paths: JuryPaths) -> Strings:
        """The solution's output comes on standard input."""
        return paths.input, paths.answer, paths.feedback + "/"

    def interactor_args(self, paths: JuryPaths) -> Strings:
        """An interactor is called as a checker is."""
        return self.checker_args(paths)

    def read(self, output: JuryOutput) -> Ruling | None:
        """Read the exit status and the feedback folder."""
        run = output.run
        if run.status not in (_KATTIS_ACCEPTED, _KATTIS_REJECTED):
            return None
        feedback = _FeedbackFolder(output.paths.feedback)
        if run.status == _KATTIS_ACCEPTED and not feedback.names:
            return _ACCEPTED

        for name in ("score.txt", "score_multiplier.txt"):
            if name in feedback.names and feedback.number(name) is None:
                message = f"the jury program's {name} does not hold a number"
                return Ruling(Verdict.JE, message)

        verdict = Verdict.AC
        text = feedback.read("judgemessage.txt") or feedback.read("teammessage.txt")
        if run.status == _KATTIS_REJECTED:
            verdict = Verdict.WA
            stderr = run.stderr.strip()[-MESSAGE_KEPT:]
            text = text or stderr or b"the jury program rejected the output"
        return Ruling(
            verdict,
            clip(decode(text), MESSAGE_KEPT),
            score=feedback.number("score.txt"),
            fraction=feedback.number("score_multiplier.txt"),
        )


class _FeedbackFolder:
    """The files that a Kattis validator has left. A missing one reads as empty."""

    def __init__(self, path: str) -> None:
        self._path = path
        self.names = os.listdir(path)

    def read(self, name: str) -> bytes:
        """Return the start of a file, without the white space around it."""
        if name not in self.names:
            return b""
        return files.read(f"{self._path}/{name}", 4 * MESSAGE_KEPT).strip()

    def number(self, name: str) -> float | None:
        """Return the number in a file, if it holds one."""
        return to_float(self.read(name))


class Testlib(Convention):
    """The verdict is the exit status, with a line on standard error, as in Polygon."""

    yields_to_testlib_header = True
    scores_in_testlib_verdict = True

    def checker_args(self, paths: JuryPaths) -> Strings:
        """The solution's output comes before the answer."""
        return paths.input, paths.output, paths.answer

    def interactor_args(self, paths: JuryPaths) -> Strings:
        """An interactor writes the output file, for a checker to read."""
        return paths.input, paths.output, paths.answer

    def read(self, output: JuryOutput) -> Ruling | None:
        """Read the exit status and standard error."""
        stderr = decode(output.run.stderr)
        if output.run.status == 0 and _prints_cms_score(output.stdout, stderr):
            return Ruling(
                Verdict.JE,
                "the checker prints a score, as checkers for CMS do; "
                "give it 'convention: cms'",
            )
        return _testlib_ruling(output, stderr)


class TestlibHeader(Testlib):
    """A program that is built with testlib.h itself.

    It takes an argument after its paths for the name of a report file, and then writes
    its verdict there.
    """

    takes_one_extra_arg = True

    def read(self, output: JuryOutput) -> Ruling | None:
        """Read the report file, or else standard error."""
        name = testlib_messages.report_file(output.args)
        path = f"{output.folder}/{name}"
        if name is None or not files.is_plain_file(path):
            return super().read(output)
        verdict_line = testlib_messages.line_from_report(files.read(path))
        return _testlib_ruling(output, verdict_line)


def _testlib_ruling(output: JuryOutput, text: str) -> Ruling | None:
    ruling = testlib_messages.read_ruling(output.run.status, text, output.full_points)
    return _clipped(ruling)


class FrontierCs(Testlib):
    """As testlib, but a case earns the share that follows "Ratio:" in the message."""

    yields_to_testlib_header = False
    scores_in_testlib_verdict = False

    def read(self, output: JuryOutput) -> Ruling | None:
        """Read the exit status and standard error."""
        stderr = decode(output.run.stderr)
        return _clipped(testlib_messages.read_ratio(output.run.status, stderr))


class Hydro(Testlib):
    """As testlib, but points above 1 are a percentage."""

    yields_to_testlib_header = False

    def read(self, output: JuryOutput) -> Ruling | None:
        """Read the exit status and standard error."""
        stderr = decode(output.run.stderr)
        return _clipped(testlib_messages.read_as_hydro(output.run.status, stderr))


def _clipped(ruling: Ruling | None) -> Ruling | None:
    if ruling is None:
        return None
    return ruling._replace(message=clip(ruling.message, MESSAGE_KEPT))


def _prints_cms_score(stdout: bytes, stderr: str) -> bool:
    if to_float(stdout.strip()) is None or testlib_messages.has_verdict(stderr):
        return False
    cms_words = r"(?im)^(translate:|correct|wrong|partial|output is|incorrect)"
    return bool(re.search(cms_words, stderr))


class Cms(Convention):
    """A checker prints a score from 0 to 1, and a message on standard error.

    A task for CMS is judged in this way, whichever header its checker is built with.
    """

    def checker_args(self, paths: JuryPaths) -> Strings:
        """The answer comes before the solution's output."""
        return paths.input, paths.answer, paths.output

    def interactor_args(self, paths: JuryPaths) -> Strings:
        """CMS has no interactors, so one is called as in testlib."""
        return Testlib().interactor_args(paths)

    def read(self, output: JuryOutput) -> Ruling | None:
        """Read the score on standard output."""
        if output.run.status != 0:
            return None
        program = f"the {output.kind.value}"
        text = _expand_cms_messages(decode(output.run.stderr)).strip()[-MESSAGE_KEPT:]
        if re.search(r"(?m)^Judge Failure", text):
            message = f"{program} reported a failure of its own"
            return Ruling(Verdict.JE, message, jury_stderr=text)

        tokens = output.stdout.split()
        share = to_float(tokens[0]) if tokens else None
        if share is None or not 0 <= share <= 1:
            printed = quote(output.stdout)
            message = f"{program} printed {printed}, and not a score from 0 to 1"
            return Ruling(Verdict.JE, message, jury_stderr=text)
        if share == 0:
            return Ruling(Verdict.WA, text or f"{program} rejected the output")
        if share == 1:
            return Ruling(Verdict.AC, text)
        return Ruling(Verdict.AC, text, fraction=share)


def _expand_cms_messages(stderr: str) -> str:
    def stock_message(match: re.Match[str]) -> str:
        return _CMS_STOCK_MESSAGES.get(match[1], match[0])

    text = re.sub(r"(?m)^translate: *(\w+)[ \r]*$", stock_message, stderr)
    return re.sub(r"(?m)^ADMIN_MESSAGE: *", "", text)


class CmsOrTestlib(Cms):
    """As in CMS, but an interactor, which cannot print a score, answers as testlib."""

    yields_to_testlib_header = True

    def read(self, output: JuryOutput) -> Ruling | None:
        """Read the score, or else testlib's verdict."""
        stderr = decode(output.run.stderr)
        if not output.stdout and testlib_messages.has_verdict(stderr):
            return TestlibHeader().read(output)
        return super().read(output)


class IoiTestlibHeader(CmsOrTestlib):
    """A program that is built with the IOI's testlib.h, which is made for CMS."""

    takes_one_extra_arg = True


class Plain(Convention):
    """Exit status 0 accepts, and any other rejects."""

    valid_statuses = (0, _KATTIS_ACCEPTED)
    scores_in_feedback_files = True  # if it exits as a Kattis program does

    def checker_args(self, paths: JuryPaths) -> Strings:
        """A checker is called as in testlib."""
        return Testlib().checker_args(paths)

    def interactor_args(self, paths: JuryPaths) -> Strings:
        """An interactor gets only the input."""
        return (paths.input,)

    def read(self, output: JuryOutput) -> Ruling | None:
        """Read the exit status. Those of Kattis keep their meaning."""
        run = output.run
        if run.status in (_KATTIS_ACCEPTED, _KATTIS_REJECTED):
            return Kattis().read(output)
        return plain_messages.read_ruling(
            run.status, stderr=decode(run.stderr), stdout=decode(output.stdout)
        )


class AssumedPlain(Plain):
    """As `Plain`, but an acceptance that reads like a rejection is a judge error.

    The program may only print its verdict, and have passed its screening by crashing.
    """

    def read(self, output: JuryOutput) -> Ruling | None:
        """Read the exit status, and check it against the program's last words."""
        ruling = super().read(output)
        if ruling is None or output.run.status != 0:
            return ruling
        stdout = decode(output.stdout)
        if not plain_messages.sounds_like_rejection(stdout, decode(output.run.stderr)):
            return ruling
        return Ruling(
            Verdict.JE,
            f"the {output.kind.value} exited with status 0, which accepts, "
            f"but printed {quote(ruling.message.encode(), 200)}. "
            "Make it exit with another status when it rejects, "
            "or say how it gives its verdict with --convention",
        )


CONVENTIONS: dict[str, Convention] = {
    # Those that users name.
    "kattis": Kattis(),
    "testlib": Testlib(),
    "cms": CmsOrTestlib(),
    "plain": Plain(),
    # Those that the judge chooses, by a package's format or by what is in a program.
    "strict cms": Cms(),
    "Frontier-CS": FrontierCs(),
    "Hydro": Hydro(),
    "testlib.h": TestlibHeader(),
    "IOI testlib.h": IoiTestlibHeader(),
    ASSUMED_PLAIN: AssumedPlain(),
}

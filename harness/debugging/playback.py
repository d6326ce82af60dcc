"""An interactor that plays a recording back, and stops where the solution differs.

Its input is the recording in .interaction notation, and its argument is the number of
the first line. It leaves a file in the feedback folder that says where it stopped.
"""

from typing import NoReturn

from harness.kit import Jury

# Each of these files holds a line number.
GAP_FILE = "gap.txt"
DIFFERENCE_FILE = "difference.txt"
_GAP = "..."
_LONGEST_TOKEN_SHOWN = 80


def main() -> None:
    """Send the interactor's lines, and expect the solution's."""
    jury = Jury()
    lines = _without_cut_lines(jury.input.text().split("\n")[:-1])
    for number, line in enumerate(lines, int(jury.args[0])):
        if line.startswith(_GAP):
            message = (
                f"no difference up to line {number}, "
                "where the recording leaves a part out"
            )
            _stop(jury, GAP_FILE, number, message)
        elif line.startswith("<"):
            jury.send(line[1:])
        else:
            _expect_line(jury, number, line[1:])
    jury.context = lambda: "first difference after the end of the recording"
    jury.accept()


def _without_cut_lines(lines: list[str]) -> list[str]:
    """The line before a gap may have been cut anywhere."""
    following_lines = [*lines[1:], ""]
    return [
        line
        for line, following in zip(lines, following_lines, strict=True)
        if not following.startswith(_GAP)
    ]


def _expect_line(jury: Jury, number: int, line: str) -> None:
    place = f"first difference at line {number} of the recording, which has {line!a}"
    jury.context = lambda: place
    for token in line.encode().split():
        recorded = token.decode()
        # The kit reads each byte as one character.
        raw = jury.output.token(ascii(recorded)).encode("latin-1")
        written = raw.decode(errors="replace")
        if written != recorded:
            shown = written[:_LONGEST_TOKEN_SHOWN]
            message = f"{place}: the solution wrote {shown!a} in place of {recorded!a}"
            _stop(jury, DIFFERENCE_FILE, number, message)


def _stop(jury: Jury, file_name: str, line_number: int, message: str) -> NoReturn:
    jury.leave(file_name, f"{line_number}\n")
    jury.context = lambda: ""
    jury.reject(message)


if __name__ == "__main__":
    main()

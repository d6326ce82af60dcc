"""An interactor that says what a recording says, and stops where the solution departs from it.

Its input is the recording in .interaction notation; its argument is the number of the first line.
"""

from functools import partial

from harness.kit import Jury

GAP_REACHED = "no difference up to line"


def main() -> None:
    jury = Jury()
    lines = jury.input.text().split("\n")[:-1]
    # The line before a gap may have been cut anywhere.
    lines = [
        line
        for line, following in zip(lines, [*lines[1:], ""], strict=True)
        if not following.startswith("...")
    ]
    for number, line in enumerate(lines, int(jury.args[0])):
        if line.startswith("..."):
            jury.context = str
            jury.reject(
                f"{GAP_REACHED} {number}, where the recording leaves a part out"
            )
        if line.startswith("<"):
            jury.send(line[1:])
            continue
        place = f"first difference at line {number} of the recording, which has {line[1:]!a}"
        jury.context = partial(str, place)
        for recorded in line[1:].encode().split():
            written = (
                jury.output.token(ascii(recorded.decode()))
                .encode("latin-1")
                .decode(errors="replace")
            )
            if written != recorded.decode():
                jury.context = str
                jury.reject(
                    f"{place}: the solution wrote {written[:80]!a} in place of {recorded.decode()!a}"
                )
    jury.context = lambda: "first difference after the end of the recording"
    jury.accept()


if __name__ == "__main__":
    main()

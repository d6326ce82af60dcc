"""A solution that plays its side of a written dialogue, whose path is its argument.

It stops where the interactor says something else. Nothing tells a solution which pass
it is in, so it follows whichever pass fits all that it has read so far.
"""

import sys


def main() -> None:
    """Writes each line that starts with `>`, and reads one for each `<`."""
    with open(sys.argv[1], "rb") as file:
        passes = [text.splitlines() for text in file.read().split(b"\n---\n")]

    position = 0
    while passes and position < len(passes[0]):
        line = passes[0][position]
        if line.startswith(b">"):
            sys.stdout.buffer.write(line[1:] + b"\n")
            sys.stdout.buffer.flush()
        else:
            line = b"<" + read_line(skips_blanks=bool(line[1:].strip()))
        passes = [lines for lines in passes if has_at(lines, position, line)]
        position += 1


def read_line(skips_blanks: bool) -> bytes:
    """Returns the interactor's next line, or nothing if it has ended."""
    line = sys.stdin.buffer.readline()
    while skips_blanks and line.isspace():
        line = sys.stdin.buffer.readline()
    return line


def has_at(lines: list[bytes], position: int, line: bytes) -> bool:
    """Tells whether a pass has this line there, however it is spaced."""
    if position >= len(lines):
        return False
    written = lines[position]
    return written[:1] == line[:1] and written[1:].split() == line[1:].split()


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Runs your program against the jury's interactor, and shows their dialogue.

    python3 testing_tool.py -f INPUT COMMAND...

For example:

    python3 testing_tool.py -f my.in ./solution
    python3 testing_tool.py -f my.in python3 solution.py
    python3 testing_tool.py -f my.in java Solution

INPUT is a test case as the interactor reads it from `jury.input`, further down in this
file. If the interactor calls `jury.secret`, a first line such as `#secret: 5` in INPUT
names the secret. Without one, it is drawn at the start.

Lines that your program reads start with "<", and those that it writes with ">". The
exit status is 0 if it is accepted, 1 if it is not, and 2 if the tool could not tell.

Passing here does not mean passing on the judge. The judge has other cases, limits time
and memory, and may choose its secret as late as it can.
"""

from __future__ import annotations

import argparse
import io
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, NoReturn

INTERACTOR = "interactor.py"
INTERACTOR_ARGS: list[str] = []
CONSTANTS = "{}"
PATIENCE_S = 10

# The interactor and its modules follow this program, each below such a line.
FILE_HEADING = r"(?m)^# ======== FILE (.+) ========\n"
ACCEPTED = 42
REJECTED = 43
FROM_INTERACTOR = "< "
FROM_SOLUTION = "> "


def parse_arguments() -> argparse.Namespace:
    """Reads the command line."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("-f", dest="input", required=True, help="the test case")
    parser.add_argument(
        "-a", dest="answer", default=os.devnull, help="the file for `jury.answer`"
    )
    parser.add_argument("-s", dest="seed", default="", help="draws another secret")
    parser.add_argument(
        "-t",
        dest="seconds",
        type=float,
        default=PATIENCE_S,
        help="how long both sides may be silent (default: %(default)s)",
    )
    parser.add_argument(
        "-q", dest="quiet", action="store_true", help="print only the verdict"
    )
    parser.add_argument("command", nargs=argparse.REMAINDER, help="runs your program")
    arguments = parser.parse_args()
    if arguments.command[:1] == ["--"]:
        del arguments.command[0]
    if not arguments.command:
        parser.error("name the command that runs your program")
    for path in (arguments.input, arguments.answer):
        if not os.path.exists(path) or os.path.isdir(path):
            parser.error(f"no such file: {path}")
    return arguments


def unpack_interactor(folder: Path) -> None:
    """Writes the files that follow this program into the folder."""
    parts = re.split(FILE_HEADING, Path(__file__).read_text(encoding="utf-8"))
    for index in range(1, len(parts), 2):
        path = folder / parts[index]
        path.parent.mkdir(parents=True, exist_ok=True)
        source = "from __future__ import annotations\n" + parts[index + 1]
        path.write_text(source, encoding="utf-8")


def start(command: list[str], variables: dict[str, str]) -> subprocess.Popen[bytes]:
    """Starts a program with a pipe to it and a pipe from it."""
    try:
        return subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env={**os.environ, **variables},
        )
    except OSError as error:
        finish(2, f"Cannot run {command[0]}: {error.strerror}")


def start_interactor(
    arguments: argparse.Namespace, folder: Path
) -> subprocess.Popen[bytes]:
    """Starts the interactor as the judge does. It leaves its message in the folder."""
    paths = [arguments.input, arguments.answer, f"{folder}/"]
    variables = {
        "JUDGE_SEED": arguments.seed,
        "JUDGE_CONSTANTS": CONSTANTS,
        "PYTHONHASHSEED": "0",
    }
    command = [sys.executable, str(folder / INTERACTOR), *paths, *INTERACTOR_ARGS]
    return start(command, variables)


class ShownDialogue:
    """Passes messages between the two programs, and prints them."""

    def __init__(self, quiet: bool) -> None:
        self.ended: list[str] = []  # the marks of those that stopped writing, in order
        self._quiet = quiet
        self._lock = threading.Lock()
        self._open_line = ""  # the mark of a printed line that has not ended yet
        self._last_message_at = time.monotonic()

    def connect(
        self,
        mark: str,
        writer: subprocess.Popen[bytes],
        reader: subprocess.Popen[bytes],
        keeps_open: Callable[[], bool] = lambda: False,
    ) -> threading.Thread:
        """Starts to copy all that one program writes to the other."""
        arguments = (mark, writer.stdout, reader.stdin, keeps_open)
        thread = threading.Thread(target=self._copy, args=arguments, daemon=True)
        thread.start()
        return thread

    def wait_for(self, program: subprocess.Popen[bytes], patience_s: float) -> bool:
        """Returns whether the program ended before both had been silent that long."""
        while program.poll() is None:
            time_left = self._last_message_at + patience_s - time.monotonic()
            if time_left <= 0:
                return False
            with suppress(subprocess.TimeoutExpired):
                program.wait(time_left)
        return True

    def end(self) -> None:
        """Stops printing, so that the verdict comes last."""
        with self._lock:
            self._quiet = True
            if self._open_line:
                print()

    def _copy(
        self,
        mark: str,
        source: IO[bytes],
        target: IO[bytes],
        keeps_open: Callable[[], bool],
    ) -> None:
        # Once the other program has ended, the rest is only shown.
        is_heard = True
        for data in iter(lambda: source.read(1 << 16), b""):
            with suppress(BrokenPipeError):  # as after `| head`
                self._show(mark, data)
            if is_heard:
                self._last_message_at = time.monotonic()
                is_heard = write_all(target, data)
        self.ended.append(mark)
        if not keeps_open():
            target.close()

    def _show(self, mark: str, data: bytes) -> None:
        with self._lock:
            if self._quiet:
                return
            if self._open_line not in ("", mark):
                sys.stdout.buffer.write(b"\n")
            for line in io.BytesIO(data):
                if self._open_line != mark:
                    sys.stdout.buffer.write(mark.encode())
                sys.stdout.buffer.write(line)
                self._open_line = "" if line.endswith(b"\n") else mark
            sys.stdout.buffer.flush()


def write_all(target: IO[bytes], data: bytes) -> bool:
    """Writes to a pipe, and returns whether a program still reads it."""
    try:
        while data:
            data = data[target.write(data) :]
    except BrokenPipeError:
        return False
    return True


def judge(arguments: argparse.Namespace, folder: Path) -> NoReturn:
    """Runs the dialogue, and ends with its verdict."""
    solution = start(arguments.command, variables={})
    interactor = start_interactor(arguments, folder)
    dialogue = ShownDialogue(arguments.quiet)
    try:
        # A rejected program would only crash on the end of its input.
        has_verdict = (folder / "judgemessage.txt").exists
        from_interactor = dialogue.connect(
            FROM_INTERACTOR, interactor, solution, keeps_open=has_verdict
        )
        dialogue.connect(FROM_SOLUTION, solution, interactor)
        is_in_time = dialogue.wait_for(interactor, arguments.seconds)
        if is_in_time:
            from_interactor.join(arguments.seconds)
        # What a program does once it has been rejected does not count.
        ended_first = dialogue.ended[:1] == [FROM_SOLUTION]
        if interactor.returncode == ACCEPTED or ended_first:
            assert solution.stdin
            solution.stdin.close()
            is_in_time &= dialogue.wait_for(solution, arguments.seconds)
        interactor_status = interactor.returncode
        solution_status = solution.returncode
    finally:
        dialogue.end()
        for program in (solution, interactor):
            program.kill()
            program.wait()

    if interactor_status not in (None, ACCEPTED, REJECTED):
        finish(2, "No verdict: the interactor failed. Is the input file right?")
    if solution_status:
        finish(1, f"Run-time error: your program {describe_end(solution_status)}.")
    if not is_in_time:
        finish(
            1,
            f"Time limit exceeded: nothing was said for {arguments.seconds:g} s.",
            "Does your program flush its output, and exit at the end?",
        )
    message = read_feedback(folder, "judgemessage.txt")
    if interactor_status == REJECTED:
        finish(1, "Wrong answer", message)
    share = read_feedback(folder, "score_multiplier.txt")
    if share:
        finish(0, f"Accepted, for {100 * float(share):g}% of the points", message)
    finish(0, "Accepted", message)


def describe_end(status: int) -> str:
    """Says how a program failed."""
    if status < 0:
        return f"was killed by signal {-status} ({signal.strsignal(-status)})"
    return f"exited with status {status}"


def read_feedback(folder: Path, name: str) -> str:
    """Returns the text of a file that the interactor may have left."""
    if not (folder / name).exists():
        return ""
    return (folder / name).read_text(encoding="utf-8", errors="replace").strip()


def finish(status: int, verdict: str, details: str = "") -> NoReturn:
    """Prints the verdict, and exits."""
    print(verdict)
    if details:
        print(details)
    sys.exit(status)


def main() -> NoReturn:
    """Runs the tool. It always exits, so Python never gets to the files below."""
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory() as folder:
        unpack_interactor(Path(folder))
        judge(arguments, Path(folder))


if __name__ == "__main__":
    main()

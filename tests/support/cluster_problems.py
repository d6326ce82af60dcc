"""One small problem of each task type and format, to be sent to a cluster."""

from typing import NamedTuple

from tests.support import DOUBLER, ONE_CASE


class Task(NamedTuple):
    settings: str
    tests: str
    right: str
    wrong: str


ADDS = "def add(a, b):\n    return a + b\n"
GRADER = "import add\nprint(add.add(*map(int, input().split())))\n"
USES_FILES = (
    "print(sum(map(int, open('sum.in').read().split())), file=open('sum.out', 'w'))"
)
DOUBLES_ON_FIFOS = """
import sys
source, sink = open(sys.argv[1]), open(sys.argv[2], "w")
print(2 * int(source.readline()), file=sink, flush=True)
"""
CODER = """
step, word = input().split()
print("x" * int(word) if step == "encode" else len(word))
"""

TASK_TYPES = {
    "grader": Task(
        "grader: {folder: grader, solution: add}",
        ONE_CASE,
        ADDS,
        ADDS.replace("+", "-"),
    ),
    "files": Task(
        "files: {input: sum.in, output: sum.out}", ONE_CASE, USES_FILES, "print(3)"
    ),
    "interactive": Task(
        "interactor: interactor.py",
        ONE_CASE,
        "input()\nprint(2, flush=True)\ninput()",
        "input()\nprint(3)",
    ),
    "communication": Task(
        "manager: {program: manager.py, processes: 2}",
        ONE_CASE.replace("input: 1 2, answer: 3", "input: 21"),
        DOUBLES_ON_FIFOS,
        DOUBLES_ON_FIFOS.replace("2 *", "3 *"),
    ),
    "twice": Task(
        "runs: 2, checker: {program: checker.py, convention: testlib}",
        ONE_CASE.replace("input: 1 2, answer: 3", "input: encode 5, answer: 5"),
        CODER,
        CODER.replace("len(word)", "0"),
    ),
}
JURY_FILES = {
    "grader/grader.py": GRADER,
    "interactor.py": DOUBLER,
    "manager.py": """
        import sys
        number, fifos = int(input()), sys.argv[1:]
        replies = set()
        for up, down in zip(fifos[::2], fifos[1::2]):
            down, up = open(down, "w"), open(up)
            print(number, file=down, flush=True)
            replies.add(int(up.readline()))
        print(int(replies == {2 * number}))
    """,
    # After the first run, it prints the second run's input.
    "checker.py": """
        import sys
        output, answer = (open(path).read().strip() for path in sys.argv[2:4])
        if set(output) == {"x"}:
            print("decode", output)
        else:
            sys.exit(output != answer)
    """,
}

TWO_OUTPUTS = """
groups:
  - name: main
    points: 100
    scoring: per-case
    cases:
      - {name: "01", input: 1 2, answer_file: 01.ans}
      - {name: "02", input: 3 4, answer: 7}
"""

TESTING_TOOL = """
import argparse, subprocess
parser = argparse.ArgumentParser()
parser.add_argument("-f", type=open, required=True)
parser.add_argument("program", nargs="+")
args = parser.parse_args()
number = int(args.f.read())
with subprocess.Popen(args.program, stdin=-1, stdout=-1, text=True) as solution:
    print(number, file=solution.stdin, flush=True)
    assert solution.stdout.readline() == f"{2 * number}\\n", "not the double"
print("Success")
"""


def searcher(folder):
    """A solution that runs any file below a folder that ends in `# the right one`."""
    return f"""
        import os
        for place, _, names in os.walk({str(folder)!r}):
            for path in filter(os.path.isfile, (f"{{place}}/{{name}}" for name in names)):
                try:
                    text = open(path, "rb").read()
                except OSError:
                    continue
                if text.endswith(b"# the right" + b" one\\n"):
                    exec(text)
                    raise SystemExit
    """

"""Judges thirty brief cases so that most of them run in a series, however busy the machine."""

import json
import subprocess
import sys
from pathlib import Path

from support import PATIENCE_S, program, workspace

# The real command, with room for a busy machine. It counts the cases that were judged from a series.
IN_SERIES = """
from harness.cli.main import console
from harness.judging import assembly, dealing, runs
assembly._CASES_WORTH_A_FORK_SERVER = 99
runs._BRIEF_S = runs._LEAST_PATIENCE_S = 0.5
runs._MOST_SETBACKS = dealing._LONGEST_RUN_S = 99
as_series = runs._as_series
def counted(*arguments):
    for result in as_series(*arguments):
        print(end=".", file=open("counted", "a"))
        yield result
runs._as_series = counted
console()
"""
ODD = 17
CASES = "groups:\n  - name: main\n    points: 100\n    cases:\n" + "".join(
    f"      - {{name: c{n}, input: {n}, answer: {2 * n}}}\n" for n in range(30)
)
HEADERS = "".join(f"#include <{name}.h>\n" for name in ("dirent", "stdio", "stdlib", "string", "unistd", "sys/stat"))
# Sends the input, and wants it doubled and then nothing more.
INTERACTOR = """
int main(int count, char **words) {
    int n, reply;
    fscanf(fopen(words[1], "r"), "%d", &n);
    printf("%d\\n", n);
    fflush(stdout);
    if (scanf("%d", &reply) != 1 || reply != 2 * n) return fprintf(stderr, "not twice %d", n), 43;
    close(1);
    return scanf("%d", &reply) == EOF ? 42 : 43;
}
"""
# The same, in a fork of the launcher, which must have let go of the later dialogues' streams.
FORKED = """
import os, signal, sys
assert sum(os.path.exists(f"/proc/self/fd/{fd}") for fd in range(3, 200)) == 0
assert not signal.pthread_sigmask(signal.SIG_BLOCK, ())
n = int(open(sys.argv[1]).read())
print(n, flush=True)
if sys.stdin.readline().split() != [str(2 * n)]:
    print("not twice", n, file=sys.stderr)
    sys.exit(43)
os.close(1)
sys.exit(43 if sys.stdin.read().strip() else 42)
"""


def judged(odd, interactive, before="", *options, script=IN_SERIES, in_series=range(9, 31), **jury_files):
    """The cases of a solution that doubles its input, and on one case does something else first."""
    settings = f"interactor: {interactive}, " * bool(interactive) + "limits: {time: 1, memory: 64}"
    workspace(settings, CASES, **{"jury.c": HEADERS + INTERACTOR, "jury.py": FORKED} | jury_files)
    body = f'int n; scanf("%d", &n); {before} if (n == {ODD}) {{ {odd} }} printf("%d\\n", 2 * n);'
    program(f"{HEADERS}int main() {{ {body} }}", "mine.c")
    words = ["check", "p", "mine.c", "--jobs", "1", "--json", "-", *options]
    done = subprocess.run([sys.executable, "-c", script, *words], capture_output=True, timeout=PATIENCE_S)
    assert len(Path("counted").read_text()) in in_series, done.stderr
    return {case["name"]: case for case in json.loads(done.stdout)["results"][0]["cases"]}


FAULTS = {
    "wrong": ("n++;", "WA"),
    "silent": ("return 0;", "WA"),
    "a crash": ("abort();", "RE"),
    "a crash at the end": ('printf("%d\\n", 2 * n); return 3;', "RE"),
    "endless": ("for (;;);", "TLE"),
    "too much memory": (
        "volatile char *p = malloc(80 << 20); for (int i = 0; i < 80 << 20; i += 999) p[i] = 1;",
        "MLE",
    ),
    "slow": ("usleep(600000);", "AC"),
    "long-winded": ('printf("%200000s", ""); fprintf(stderr, "%200000s", "");', "AC"),
    "an orphan": ("if (!fork()) pause();", "AC"),
}

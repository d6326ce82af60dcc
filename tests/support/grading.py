"""A small course, and ways to grade it."""

import io
import json
import zipfile
from pathlib import Path

from tests.support import judge, write

SUM = "print(sum(map(int, input().split())))\n"
MAX = "print(max(map(int, input().split())))\n"
SMALL_SUM = "print(sum(map(int, input().split())) % 100)\n"
SUM_IN_C = '#include <stdio.h>\nint main() { int a, b; scanf("%d %d", &a, &b); printf("%d\\n", a + b); }\n'
COURSE = {
    "config.yaml": "problems:\n  two_sum: {title: Add Them}\n  largest: {}\n",
    "testdata/two_sum/tests.yaml": """
        groups:
          - name: sample
            points: 0
            cases:
              - {name: shown, input: 1 2, answer: 3}
          - name: small
            points: 40
            cases:
              - {name: tens, input: 10 20, answer: 30}
          - name: large
            points: 60
            cases:
              - {name: hidden-name, why: hidden reason, input: 731001 5000, answer: 736001}
              - {name: later, input: 900 900, answer: 1800}
        """,
    "testdata/largest/tests.yaml": "groups:\n  - {name: all, points: 100, cases: [{name: a, input: 4 9, answer: 9}]}\n",
}


def course(handed_in, folder="class"):
    write(".", COURSE)
    return write(folder, handed_in)


def grade(*words, **more):
    Path("grades.json").unlink(missing_ok=True)
    outcome = judge("grade", *words, "--json", "grades.json", "--jobs", 1, **more)
    if Path("grades.json").exists():
        outcome.report = json.loads(Path("grades.json").read_text())
    return outcome


def marks(outcome):
    """Each person's score on each problem, or the reason that there is none."""
    assert outcome.report, outcome.err
    return {
        line["person"]: [
            mark["state"] if mark["score"] is None else mark["score"]
            for mark in line["problems"].values()
        ]
        for line in outcome.report["standings"]
    }


def zipped(members, links=()):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in members.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = (0o120777 if name in links else 0o100644) << 16
            archive.writestr(member, content)
    return data.getvalue()

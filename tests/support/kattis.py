"""Builds small Kattis packages."""

import stat
import zipfile

from tests.support import write

NEW = "problem_format_version: 2025-09\n"
TIMED = "limits: {time_limit: 1}\n"
ECHO = "print(input())"
EXACT = "import sys\nsys.exit(42 if sys.stdin.read().split() == open(sys.argv[2]).read().split() else 43)\n"


def package(settings, cases=None, **files):
    data = {}
    for name, (given, answer) in (cases or {"secret/1": ("1 2", "3")}).items():
        data |= {f"data/{name}.in": given + "\n"} | (
            {} if answer is None else {f"data/{name}.ans": answer + "\n"}
        )
    return write("p", {"problem.yaml": settings, ".timelimit": "1", **data, **files})


def echoes(*names):
    return {name: (name, name) for name in names}


def failing_on(*names):
    return f"name = input()\nprint('wrong' if name in {names} else name)"


def zipped(members, links=None):
    with zipfile.ZipFile("p.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
        for name, target in (links or {}).items():
            link = zipfile.ZipInfo(name)
            link.external_attr = (stat.S_IFLNK | 0o777) << 16
            archive.writestr(link, target)
    return "p.zip"

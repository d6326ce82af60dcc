"""Builds a small source folder of a TPS task."""

import json

from tests.support import write

GRADER = "import add\nprint(add.add(*map(int, input().split())))\n"
RIGHT = "def add(a, b):\n    return a + b\n"
ONLY_SMALL = "def add(a, b):\n    return a + b if a < 10 else 0\n"
NEARLY = "def add(a, b):\n    return a + b + (a > 9)\n"
CHECKER = """
import sys
try:
    answer, output = (int(open(path).read()) for path in sys.argv[2:4])
except ValueError:
    answer, output = 0, -1
print({0: 1, 1: 0.25}.get(output - answer, 0))
print("translate:success" if output == answer else "translate:wrong\\nADMIN_MESSAGE: off", file=sys.stderr)
"""
VALIDATOR = "import sys\nassert max(map(int, input().split())) <= {'small': 9, 'samples': 9}.get(sys.argv[1], 999)\n"
DATA = """
@subtask samples
manual first.in

# shared by both
@testset tiny
pair 2 3

@subtask small
@include samples tiny
pair "4" 5

@subtask large
@include small
pair 100 200
"""
SUBTASKS = {
    "subtask_sensitive_validators": ["bounds.py {subtask}"],
    "subtasks": {
        "large": {"index": 2, "score": 60},
        "samples": {"index": 0, "score": 0},
        "small": {"index": 1, "score": 40},
    },
}
META = {
    "name": "add",
    "title": "Add",
    "type": "Batch",
    "time_limit": 1.5,
    "memory_limit": 128,
}
LABELS = {
    "small.py": {"verdict": "incorrect", "except": {"small": "correct"}},
    "nearly.py": {"verdict": "correct", "except": {"large": "partially_correct"}},
}


def task(meta=(), labels=(), files=()):
    documents = {
        "problem.json": META | dict(meta),
        "subtasks.json": SUBTASKS,
        "solutions.json": {"right.py": {"verdict": "model_solution"}} | dict(labels),
    }
    usual = {
        **{
            name: json.dumps(document, indent="\t")
            for name, document in documents.items()
        },
        "gen/data": DATA,
        "gen/manual/first.in": "1 2\n",
        "gen/pair.py": "import sys\nprint(*sys.argv[1:])\n",
        "validator/bounds.py": VALIDATOR,
        "checker/checker.py": CHECKER,
        "grader/py/grader.py": GRADER,
        "solution/right.py": RIGHT,
        "solution/small.py": ONLY_SMALL,
        "solution/nearly.py": NEARLY,
    }
    return write(
        "add",
        {
            name: text
            for name, text in (usual | dict(files)).items()
            if text is not None
        },
    )

"""Jobs, and ways to have them judged."""

import json
from pathlib import Path

from tests.support import ADDER, judge

SUMS = {"tests": [{"input": "2 3\n", "answer": "5\n"}]}


def python(source):
    return {"language": "python3", "source": source}


def job(name, source=ADDER, problem=SUMS):
    return {"id": name, "problem": problem, "solution": python(source)}


def as_lines(jobs):
    return b"".join(
        (job if isinstance(job, bytes) else json.dumps(job).encode()) + b"\n"
        for job in jobs
    )


def results(path="out.jsonl"):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def batch(jobs, *words, **more):
    """With None, the jobs of the last call."""
    if jobs is not None:
        Path("jobs.jsonl").write_bytes(as_lines(jobs))
    return judge(
        "batch", "jobs.jsonl", "--out", "out.jsonl", "--jobs", 1, *words, **more
    )


def by_id():
    lines = [line for line in results() if line["id"] is not None]
    assert len({line["id"] for line in lines}) == len(lines)
    return {line["id"]: line for line in lines}


def verdicts():
    return {name: line.get("verdict", "error") for name, line in by_id().items()}

"""Loads a task of either form. Both have a problem.json, with different keys."""

from harness.formats.olympiad.subtasks import missing_cases
from harness.formats.olympiad.task import Task
from harness.formats.packages import Package
from harness.formats.tps.export import load_export
from harness.formats.tps.manifest import fields, read_json
from harness.formats.tps.source import load_source
from harness.model.problem import Problem
from harness.store.store import Store


def load(package: Package, store: Store) -> Problem:
    task = Task(package, store)
    document = read_json(task, "problem.json")
    if "task_type" in fields(document):
        problem = load_export(task, fields(document, ["code"]))
    else:
        problem = load_source(task, fields(document, ["type", "name"]))
    return problem._replace(private=task.private, notes=task.notes, missing_cases=missing_cases(problem.tests))

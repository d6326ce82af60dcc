"""Finds a task's cases: those in input/ and output/ if they are all there, or else those that gen/GEN makes."""

import os
import re
from collections.abc import Sequence
from itertools import count

from harness import files
from harness.errors import UsageError
from harness.formats.cms.gen import Line, codename
from harness.formats.olympiad.task import Task
from harness.formats.yaml.node import Node
from harness.model.limits import MAX_CASES
from harness.model.tests import Case, File, Generated, Stored

GENERATOR = "generator"


def call_of(line: Line) -> Generated:
    return Generated(GENERATOR, line.args, word_for_word=True)


def ready_inputs(task: Task) -> int:
    return next(index for index in count() if not task.has(f"input/input{index}.txt"))


def case_count(task: Task, stated: Node | None, lines: Sequence[Line], states_scores: bool) -> int:
    """CMS goes by n_input unless it reads the subtasks from gen/GEN."""
    if stated and (states_scores or not lines):
        return stated.integer(1, MAX_CASES)
    if stated and stated.integer() != len(lines):
        task.note(f"{stated.place}: n_input is ignored, since gen/GEN lists {len(lines)} tests")
    if lines:
        return len(lines)
    ready = ready_inputs(task)
    for path in files.listing(f"{task.root}/input"):
        numbered = re.fullmatch(r"input(\d+)\.txt", os.path.basename(path))
        if numbered and int(numbered[1]) > ready:
            raise task.error(f"input/input{ready}.txt is missing, although there is {task.name(path)}")
    return ready


def ready_cases(task: Task, total: int, needs_answers: bool, has_reference: bool) -> list[Case]:
    """They are used where they lie, unless the reference has to make an answer."""
    answers = [f"output/output{index}.txt" for index in range(total)]
    incomplete = needs_answers and has_reference and not all(map(task.has, answers))
    kind = File if incomplete else Stored
    cases = []
    for index, answer in enumerate(answers):
        source = f"input/input{index}.txt"
        given = task.has(answer) or (needs_answers and not has_reference)
        cases.append(
            Case(
                name=codename(index),
                input=kind(task.test_file(source)),
                answer=kind(task.test_file(answer)) if given else None,
                origin=task.shown(source),
                verbatim=True,
            )
        )
    return cases


def made_cases(task: Task, lines: Sequence[Line], has_generator: bool) -> list[Case]:
    cases = []
    for index, line in enumerate(lines):
        if not (line.copy or has_generator):
            raise UsageError(
                f"{line.place}: there is no gen/generator.* to make this test, "
                f"and input/ does not hold the {len(lines)} that gen/GEN lists"
            )
        source = File(task.test_file(line.copy, line.place)) if line.copy else call_of(line)
        cases.append(Case(codename(index), source, origin=line.place, verbatim=True))
    return cases

"""Reads a task's solutions, and turns TPS's verdicts for them into expectations."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence

from harness import files
from harness.errors import suggest
from harness.formats.olympiad import (
    ACCEPTED,
    CRASHED,
    FULL_SCORE,
    SOURCE_ENDINGS,
    TOO_SLOW,
    UNLABELLED,
    OlympiadTask,
    SolutionLabel,
    label_by_group,
    source_of,
)
from harness.formats.settings import Node, Settings
from harness.model.problem import Expectation, Requirement, Submission
from harness.model.programs import Overlay, Source
from harness.model.verdict import Verdict
from harness.records import NamedTuple
from harness.rules.expectations import rank

MODEL = "model_solution"


class _TpsVerdict(NamedTuple):
    """One of TPS's verdicts, in the judge's terms."""

    folder: str
    label: str
    rule: Requirement


def _some_case_gets(verdicts: frozenset[Verdict]) -> Requirement:
    return Requirement(required=verdicts)


_CORRECT = _TpsVerdict("accepted", "AC", FULL_SCORE)
_WRONG = frozenset([Verdict.WA])
# TPS does not limit memory or output, and knows an overrun only as a crash.
_ENDED = CRASHED | {Verdict.MLE}
_VERDICTS = {
    MODEL: _CORRECT,
    "correct": _CORRECT,
    "partially_correct": _TpsVerdict(
        "partially_accepted", "partially_accepted", Requirement(partial=True)
    ),
    "incorrect": _TpsVerdict("wrong_answer", "WA", _some_case_gets(_WRONG)),
    # A manager gives no points for it, and the solution may then crash or wait.
    "protocol_violation": _TpsVerdict(
        "rejected", "rejected", _some_case_gets(_ENDED | TOO_SLOW | _WRONG)
    ),
    "time_limit": _TpsVerdict("time_limit_exceeded", "TLE", _some_case_gets(TOO_SLOW)),
    "memory_limit": _TpsVerdict(
        "memory_limit_exceeded", "MLE", _some_case_gets(_ENDED - {Verdict.OLE})
    ),
    "runtime_error": _TpsVerdict("run_time_error", "RE", _some_case_gets(_ENDED)),
    "time_limit_and_runtime_error": _TpsVerdict(
        "rejected", "TLE/RE", _some_case_gets(TOO_SLOW | _ENDED)
    ),
    "failed": _TpsVerdict("rejected", "rejected", Requirement(full=False)),
}


class ListedSolutions(NamedTuple):
    """What solutions.json lists."""

    submissions: tuple[Submission, ...]  # the model solutions come first
    models: list[Source]
    notes: list[str]  # on the verdicts that are unknown


def read_listed_solutions(
    task: OlympiadTask,
    entries: Mapping[str, Node],
    overlay: Overlay,
    subtasks: Sequence[str],
) -> ListedSolutions:
    """Reads the entries of a source folder's solutions.json."""
    stated = {name: node.entries() for name, node in entries.items()}
    verdicts = {name: settings.name("verdict") for name, settings in stated.items()}
    verdicts_in_use = list(verdicts.values())
    submissions = []
    models = []
    for name in sorted(stated, key=lambda name: verdicts[name] != MODEL):
        if not task.has(f"solution/{name}"):
            raise entries[name].error(f"no such file 'solution/{name}'")
        exceptions = _read_exceptions(entries[name], stated[name], subtasks)
        verdicts_in_use += exceptions.values()
        source = source_of(f"{task.root}/solution/{name}", overlay)
        label = _label_with_exceptions(verdicts[name], exceptions, subtasks)
        submissions.append(label.submission(name, source))
        if verdicts[name] == MODEL:
            models.append(source)
    submissions.sort(key=lambda submission: rank(submission.name)[0])
    return ListedSolutions(tuple(submissions), models, _unknown(verdicts_in_use))


def read_exported_solutions(
    task: OlympiadTask, overlay: Overlay
) -> tuple[Submission, ...]:
    """Reads an export's solutions/, where each lies in the folder of its verdict."""
    folder = f"{task.root}/solutions"
    paths = [
        os.path.relpath(path, folder)
        for path in files.walk(folder)
        if path.endswith(SOURCE_ENDINGS)
    ]
    paths.sort(key=lambda path: not path.startswith(f"{MODEL}/"))
    uses = Counter(os.path.basename(path) for path in paths)
    submissions = []
    for path in paths:
        verdict, file_name = os.path.split(path)
        name = file_name if uses[file_name] == 1 else path
        source = source_of(f"{folder}/{path}", overlay)
        submissions.append(_label_of_folder(verdict).submission(name, source))
    return tuple(submissions)


def _read_exceptions(
    entry: Node, settings: Settings, subtasks: Sequence[str]
) -> dict[str, str]:
    """The verdict for each subtask that has another than the solution as a whole."""
    exceptions = settings.section("except")
    for subtask in exceptions:
        if subtask not in subtasks:
            raise entry.error(
                f"'except' names the unknown subtask '{subtask}'; "
                f"{suggest(subtask, subtasks)}"
            )
    return {subtask: node.name() for subtask, node in exceptions.items()}


def _unknown(verdicts: list[str]) -> list[str]:
    """Committees add verdicts of their own, and a solution can be judged without."""
    return [
        f"solutions.json: nothing is expected for the unknown label '{verdict}'; "
        f"{suggest(verdict, _VERDICTS)}"
        for verdict in dict.fromkeys(verdicts)
        if verdict and verdict not in _VERDICTS
    ]


def _label_with_exceptions(
    verdict: str, exceptions: Mapping[str, str], subtasks: Sequence[str]
) -> SolutionLabel:
    if verdict not in _VERDICTS:
        return UNLABELLED
    rules = [
        _VERDICTS[other].rule._replace(group=subtask)
        for subtask, other in exceptions.items()
        if other in _VERDICTS
    ]
    knows_every_exception = len(rules) == len(exceptions)
    other_subtasks = [name for name in subtasks if name not in exceptions]
    if _VERDICTS[verdict] != _CORRECT and other_subtasks:
        return _label_of_failure(_VERDICTS[verdict], rules)
    rules += [FULL_SCORE._replace(group=name) for name in other_subtasks]
    if knows_every_exception and all(rule.full for rule in rules):
        return ACCEPTED
    return label_by_group(rules)


def _label_of_folder(verdict: str) -> SolutionLabel:
    if verdict == MODEL:
        return ACCEPTED
    if verdict == "correct":
        # An export drops the exceptions, so it may be right on only some subtasks.
        return SolutionLabel("correct", Expectation("any"))
    if verdict not in _VERDICTS:
        return UNLABELLED
    return _label_of_failure(_VERDICTS[verdict], [])


def _label_of_failure(
    verdict: _TpsVerdict, exceptions: list[Requirement]
) -> SolutionLabel:
    """The fault need show only somewhere.

    Few tasks list every subtask that a wrong solution passes.
    """
    if verdict.rule.partial:  # it may earn nothing on some subtasks
        expectation = Expectation(
            verdict.label, partial=True, requirements=tuple(exceptions)
        )
    else:
        requirements = (*exceptions, verdict.rule)
        expectation = Expectation(verdict.label, requirements=requirements)
    return SolutionLabel(verdict.folder, expectation)

"""Turns the verdicts of solutions.json into expectations."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from harness.formats.olympiad.labels import ACCEPTED, CRASHED, FULL, TOO_SLOW, UNLABELLED, Label, by_group
from harness.model.problem import Expectation, Requirement
from harness.model.verdict import Verdict

MODEL = "model_solution"


class _Verdict(NamedTuple):
    """One of TPS's, in the judge's words."""

    folder: str
    shown: str
    rule: Requirement


_CORRECT = _Verdict("accepted", "AC", FULL)
# TPS does not limit memory or output, and knows an overrun only as a crash.
_ENDED = CRASHED | {Verdict.MLE}
VERDICTS = {
    MODEL: _CORRECT,
    "correct": _CORRECT,
    "partially_correct": _Verdict("partially_accepted", "partially_accepted", Requirement(partial=True)),
    "incorrect": _Verdict("wrong_answer", "WA", Requirement(required=frozenset([Verdict.WA]))),
    # A manager gives no points for it, and the solution may then crash or wait.
    "protocol_violation": _Verdict("rejected", "rejected", Requirement(required=_ENDED | TOO_SLOW | {Verdict.WA})),
    "time_limit": _Verdict("time_limit_exceeded", "TLE", Requirement(required=TOO_SLOW)),
    "memory_limit": _Verdict("memory_limit_exceeded", "MLE", Requirement(required=_ENDED - {Verdict.OLE})),
    "runtime_error": _Verdict("run_time_error", "RE", Requirement(required=_ENDED)),
    "time_limit_and_runtime_error": _Verdict("rejected", "TLE/RE", Requirement(required=TOO_SLOW | _ENDED)),
    "failed": _Verdict("rejected", "rejected", Requirement(full=False)),
}


def label_of(verdict: str, exceptions: Mapping[str, str], subtasks: Sequence[str]) -> Label:
    """A fault need show only somewhere: few tasks list every subtask that a wrong solution passes."""
    if verdict not in VERDICTS:
        return UNLABELLED
    own = VERDICTS[verdict]
    known = {name: other for name, other in exceptions.items() if other in VERDICTS}
    rules = [VERDICTS[other].rule._replace(group=name) for name, other in known.items()]
    rest = [name for name in subtasks if name not in exceptions]
    if own == _CORRECT or not rest:
        rules += [FULL._replace(group=name) for name in rest]
        right_everywhere = known == exceptions and all(rule.full for rule in rules)
        return ACCEPTED if right_everywhere else by_group(rules)
    if own.rule.partial:  # it may earn nothing on some subtasks
        return Label(own.folder, Expectation(own.shown, partial=True, requirements=tuple(rules)))
    return Label(own.folder, Expectation(own.shown, requirements=(*rules, own.rule)))


def label_of_folder(verdict: str) -> Label:
    """An export drops a label's exceptions, so a `correct` solution may be right on only some of the subtasks."""
    if verdict == MODEL:
        return ACCEPTED
    if verdict == "correct":
        return Label("correct", Expectation("any"))
    if verdict not in VERDICTS:
        return UNLABELLED
    own = VERDICTS[verdict]
    if own.rule.partial:
        return Label(own.folder, Expectation(own.shown, partial=True))
    return Label(own.folder, Expectation(own.shown, requirements=(own.rule,)))

"""Reads a task's JSON files."""

import json
import os
import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from harness.errors import UsageError
from harness.formats.kattis.reader import Settings
from harness.formats.olympiad import (
    ACCEPTED,
    CRASHED,
    FULL,
    TOO_SLOW,
    UNLABELLED,
    WHITE_DIFF,
    OlympiadTask,
    SolutionLabel,
    by_group,
    find_program,
    scoring_program,
    source_of,
)
from harness.formats.settings import JsonNode, Node
from harness.model.limits import MAX_MANAGED
from harness.model.problem import Expectation, Requirement
from harness.model.programs import Overlay, Source
from harness.model.task_types import (
    BatchTask,
    CommunicationTask,
    OutputOnlyTask,
    TaskType,
    TwoStepsTask,
)
from harness.model.verdict import Verdict


def read_json(task: OlympiadTask, name: str) -> Node:
    if not task.has(name):
        raise task.error(f"{name} is missing")
    return parse_json(task.text(name), task.shown(name))


def parse_json(text: str, name: str) -> Node:
    """As a node of YAML, for its typed access. YAML's parser would refuse the tabs that these files are indented by."""
    try:
        return JsonNode(
            json.loads(text, parse_int=str, parse_float=str), name, lenient=True
        )
    except json.JSONDecodeError as error:
        raise UsageError(
            f"{name}:{error.lineno}: not valid JSON: {error.msg}"
        ) from None
    except RecursionError:
        raise UsageError(f"{name} is nested too deeply") from None


def fields(node: Node, required: Collection[str] = ()) -> Settings:
    """A null counts as absent. JSON's values have no line numbers, so a message names the keys that lead to one."""
    return node.entries(required=required)


# Works out how a solution meets the jury. A task's scripts are read for that, and never run.

_RUN_SCRIPTS = {
    "Batch": "batch",
    "OutputOnly": "batch",
    "Communication": "communication",
    "TwoSteps": "two-steps",
}
_HOOKS = ("scripts/templates/pre_compile.sh", "scripts/templates/post_compile.sh")
# What a hook may do without changing how a solution is built: nothing, or make the manager.
_HARMLESS = r"(set -|(if|then|fi|make)\b|cp .*manager\.exe)"
_COMMENT = r"(?s)/\*.*?\*/|(?://|#)[^\n]*"
_SECOND_ARGUMENT = r"(?i)argv\s*\[\s*2\s*\]|args\s*\[\s*1\s*\]|paramstr\s*\(\s*2"


class TpsTaskType(NamedTuple):
    """What problem.json says of the way in which solutions are judged."""

    kind: str
    has_checker: bool
    manager_folder: str
    processes: Node | None = None
    user_io: Node | None = None
    files: tuple[str, str] = ("", "")
    exported: bool = False


def kind_of(node: Node) -> str:
    kind = node.text()[:1].upper() + node.text()[1:]
    if kind not in _RUN_SCRIPTS:
        raise node.error(
            f"tasks of the type '{node.name()}' are not supported, only {', '.join(_RUN_SCRIPTS)}"
        )
    return kind


def jury_source(task: OlympiadTask, path: str) -> Source:
    """The standard in its Makefile matters: what a generator draws can depend on the order of evaluation."""
    makefile = f"{task.name(path).rpartition('/')[0]}/Makefile"
    standard = re.search(r"(?m)^[^#\n]*?(-std=(?:c|gnu)\+\+\w+)", task.text(makefile))
    return source_of(path)._replace(
        flags=(standard[1],) if standard and path.endswith((".cpp", ".cc")) else ()
    )


def protocol_of(task: OlympiadTask, shape: TpsTaskType, overlay: Overlay) -> TaskType:
    checkers = (
        (scoring_program(_required(task, "checker/checker")),)
        if shape.has_checker
        else ()
    )
    compare = () if checkers else WHITE_DIFF
    processes = shape.processes.integer(1, MAX_MANAGED) if shape.processes else 1
    script = _run_script(task, shape.kind, processes)
    for hook in _HOOKS:
        if not all(re.match(_HARMLESS, line) for line in _commands(task, hook)):
            task.note_about(
                hook, "is not run, so solutions are built as CMS would build them"
            )
    match shape.kind:
        case "Batch":
            return BatchTask(checkers, compare=compare, files=shape.files)
        case "OutputOnly":
            return OutputOnlyTask(checkers, compare=compare)
        case "TwoSteps":
            return TwoStepsTask(checkers, compare=compare)
    return CommunicationTask(
        manager=scoring_program(_required(task, f"{shape.manager_folder}/manager")),
        checkers=checkers,
        processes=processes,
        standard_streams=_uses_standard_streams(task, shape, overlay, script),
        always_numbered=any(
            re.search(r'exec\.sh"?(\s[^<>]*)?\s"?\$\{?i\}?"?(\s|$)', line)
            for line in script
        ),
        with_log=any(
            re.search(r"manager(_args|\.exe).*manager_log", line) for line in script
        ),
    )


def _required(task: OlympiadTask, stem: str) -> Source:
    if not (path := find_program(f"{task.root}/{stem}")):
        raise task.error(
            f"problem.json calls for a {stem.partition('/')[2]}, and there is no {stem}.cpp"
        )
    return jury_source(task, path)


def _commands(task: OlympiadTask, script: str) -> list[str]:
    lines = (
        line.strip() for line in task.text(script).replace("\\\n", " ").split("\n")
    )
    return [line for line in lines if line and not line.startswith("#")]


def _run_script(task: OlympiadTask, kind: str, processes: int) -> list[str]:
    """Its commands. Refuses a script that has been rewritten to run a solution in some way of its own."""
    names = (
        f"scripts/templates/run.judge{variant}.sh"
        for variant in (f".{_RUN_SCRIPTS[kind]}", "")
    )
    name = next(filter(task.has, names), "")
    script = _commands(task, name)
    starts = sum("exec.sh" in line for line in script)
    if name and starts not in {"TwoSteps": (2,), "Communication": (1, processes)}.get(
        kind, (1,)
    ):
        raise task.error(
            f"{name} does not start a solution as a {kind} task does, and such scripts are not supported"
        )
    return script


def _uses_standard_streams(
    task: OlympiadTask, shape: TpsTaskType, overlay: Overlay, script: list[str]
) -> bool:
    """It does unless `user_io` or the run script says otherwise. A grader's text never decides."""
    if shape.user_io:
        return shape.user_io.choice(("std_io", "fifo_io")) == "std_io"
    starts = [line for line in script if "exec.sh" in line]
    if starts:
        before_redirections = re.split(r"\d?[<>]", starts[0])[0]
        return not re.search(r'exec\.sh"?(\s+[^\s<>]+){2}', before_redirections)
    grader = _grader_with_second_argument(task, overlay)
    if grader and shape.exported:
        task.note(
            f"{grader} may expect the names of FIFOs, but CMS joins an export's solution by its standard streams; "
            'for FIFOs, add "task_type_parameters_Communication_user_io": "fifo_io" to task_type_params'
        )
    elif grader:
        raise task.error(
            f"{grader} may expect the names of FIFOs, and the task has no run script that says so; "
            'add "user_io": "fifo_io" or "user_io": "std_io" to problem.json'
        )
    return True


def _grader_with_second_argument(task: OlympiadTask, overlay: Overlay) -> str:
    """Its name, or "". Headers do not count, since the manager's lie among them."""
    for grader in overlay.graders:
        for name, path in grader.files:
            if grader.entry not in (name, os.path.splitext(name)[0]):
                continue
            code = re.sub(_COMMENT, "", task.text(task.name(path)))
            if re.search(_SECOND_ARGUMENT, code):
                return task.name(path)
    return ""


# Turns the verdicts of solutions.json into expectations.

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
    "partially_correct": _Verdict(
        "partially_accepted", "partially_accepted", Requirement(partial=True)
    ),
    "incorrect": _Verdict(
        "wrong_answer", "WA", Requirement(required=frozenset([Verdict.WA]))
    ),
    # A manager gives no points for it, and the solution may then crash or wait.
    "protocol_violation": _Verdict(
        "rejected", "rejected", Requirement(required=_ENDED | TOO_SLOW | {Verdict.WA})
    ),
    "time_limit": _Verdict(
        "time_limit_exceeded", "TLE", Requirement(required=TOO_SLOW)
    ),
    "memory_limit": _Verdict(
        "memory_limit_exceeded", "MLE", Requirement(required=_ENDED - {Verdict.OLE})
    ),
    "runtime_error": _Verdict("run_time_error", "RE", Requirement(required=_ENDED)),
    "time_limit_and_runtime_error": _Verdict(
        "rejected", "TLE/RE", Requirement(required=TOO_SLOW | _ENDED)
    ),
    "failed": _Verdict("rejected", "rejected", Requirement(full=False)),
}


def label_of(
    verdict: str, exceptions: Mapping[str, str], subtasks: Sequence[str]
) -> SolutionLabel:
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
        return SolutionLabel(
            own.folder, Expectation(own.shown, partial=True, requirements=tuple(rules))
        )
    return SolutionLabel(
        own.folder, Expectation(own.shown, requirements=(*rules, own.rule))
    )


def label_of_folder(verdict: str) -> SolutionLabel:
    """An export drops a label's exceptions, so a `correct` solution may be right on only some of the subtasks."""
    if verdict == MODEL:
        return ACCEPTED
    if verdict == "correct":
        return SolutionLabel("correct", Expectation("any"))
    if verdict not in VERDICTS:
        return UNLABELLED
    own = VERDICTS[verdict]
    if own.rule.partial:
        return SolutionLabel(own.folder, Expectation(own.shown, partial=True))
    return SolutionLabel(own.folder, Expectation(own.shown, requirements=(own.rule,)))

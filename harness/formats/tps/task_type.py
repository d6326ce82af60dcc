"""Works out a task's type. Its scripts are read for that, and never run."""

import os
import re

from harness.formats.olympiad import (
    WHITE_DIFF,
    OlympiadTask,
    find_program,
    scoring_program,
    source_of,
)
from harness.formats.settings import Node, Settings
from harness.model.limits import MAX_MANAGED_PROCESSES
from harness.model.programs import Overlay, Source
from harness.model.task_types import (
    BatchTask,
    CommunicationTask,
    JuryProgram,
    OutputOnlyTask,
    TaskType,
    TwoStepsTask,
)
from harness.records import NamedTuple

# TPS's task types, each with the word for it in the name of its run script.
_RUN_SCRIPTS = {
    "Batch": "batch",
    "OutputOnly": "batch",
    "Communication": "communication",
    "TwoSteps": "two-steps",
}
_HOOKS = ("scripts/templates/pre_compile.sh", "scripts/templates/post_compile.sh")
# What a hook may do without changing a solution's build: nothing, or make the manager.
_HARMLESS_COMMAND = r"(set -|(if|then|fi|make)\b|cp .*manager\.exe)"
_STANDARD_FLAG = r"(?m)^[^#\n]*?(-std=(?:c|gnu)\+\+\w+)"
# In a run script, which starts a solution with exec.sh.
_PASSES_PROCESS_NUMBER = r'exec\.sh"?(\s[^<>]*)?\s"?\$\{?i\}?"?(\s|$)'
_PASSES_TWO_ARGUMENTS = r'exec\.sh"?(\s+[^\s<>]+){2}'
_PASSES_LOG_TO_MANAGER = r"manager(_args|\.exe).*manager_log"
# In a grader.
_COMMENT = r"(?s)/\*.*?\*/|(?://|#)[^\n]*"
_SECOND_ARGUMENT = r"(?i)argv\s*\[\s*2\s*\]|args\s*\[\s*1\s*\]|paramstr\s*\(\s*2"


class TypeSettings(NamedTuple):
    """What problem.json says of the way in which solutions are judged."""

    kind: str  # TPS's name for the task type
    has_checker: bool
    manager_folder: str
    parameters: Settings  # may hold num_processes and user_io
    files: tuple[str, str] = ("", "")
    exported: bool = False


def read_kind(node: Node) -> str:
    """Reads TPS's name for a task type, whose first letter may be in lower case."""
    text = node.text()
    kind = text[:1].upper() + text[1:]
    if kind not in _RUN_SCRIPTS:
        raise node.error(
            f"tasks of the type '{node.name()}' are not supported, "
            f"only {', '.join(_RUN_SCRIPTS)}"
        )
    return kind


def make_task_type(
    task: OlympiadTask, settings: TypeSettings, overlay: Overlay
) -> TaskType:
    """The task type, with its checker and manager."""
    checkers: tuple[JuryProgram, ...] = ()
    if settings.has_checker:
        checkers = (_required_program(task, "checker", "checker"),)
    compare = () if checkers else WHITE_DIFF
    processes = settings.parameters.integer(
        "num_processes", 1, MAX_MANAGED_PROCESSES, default=1
    )
    script = _read_run_script(task, settings.kind, processes)
    _note_build_hooks(task)
    if settings.kind == "Batch":
        return BatchTask(checkers, compare=compare, files=settings.files)
    if settings.kind == "OutputOnly":
        return OutputOnlyTask(checkers, compare=compare)
    if settings.kind == "TwoSteps":
        return TwoStepsTask(checkers, compare=compare)
    return CommunicationTask(
        manager=_required_program(task, settings.manager_folder, "manager"),
        checkers=checkers,
        processes=processes,
        standard_streams=_uses_standard_streams(task, settings, overlay, script),
        always_numbered=any(re.search(_PASSES_PROCESS_NUMBER, line) for line in script),
        with_log=any(re.search(_PASSES_LOG_TO_MANAGER, line) for line in script),
    )


def needs_answers(task_type: TaskType) -> bool:
    """Whether anything reads the answers. A manager alone does not."""
    return bool(task_type.checkers) or not isinstance(task_type, CommunicationTask)


def jury_source(task: OlympiadTask, path: str) -> Source:
    """A jury program, to be built with the C++ standard that its Makefile names.

    That matters, since what a generator draws can depend on the order of evaluation.
    """
    folder = task.name(path).rpartition("/")[0]
    standard = re.search(_STANDARD_FLAG, task.text(f"{folder}/Makefile"))
    source = source_of(path)
    if standard and path.endswith((".cpp", ".cc")):
        return source._replace(flags=(standard[1],))
    return source


def _required_program(task: OlympiadTask, folder: str, role: str) -> JuryProgram:
    path = find_program(f"{task.root}/{folder}/{role}")
    if path is None:
        raise task.error(
            f"problem.json calls for a {role}, and there is no {folder}/{role}.cpp"
        )
    return scoring_program(jury_source(task, path))


def _commands(task: OlympiadTask, script: str) -> list[str]:
    """A shell script's lines, joined where they continue, less the comments."""
    text = task.text(script).replace("\\\n", " ")
    lines = [line.strip() for line in text.split("\n")]
    return [line for line in lines if line and not line.startswith("#")]


def _note_build_hooks(task: OlympiadTask) -> None:
    for hook in _HOOKS:
        if not all(re.match(_HARMLESS_COMMAND, line) for line in _commands(task, hook)):
            task.note_about(
                hook, "is not run, so solutions are built as CMS would build them"
            )


def _read_run_script(task: OlympiadTask, kind: str, processes: int) -> list[str]:
    """The run script's commands. One that runs solutions its own way is refused."""
    name = f"scripts/templates/run.judge.{_RUN_SCRIPTS[kind]}.sh"
    if not task.has(name):
        name = "scripts/templates/run.judge.sh"
    if not task.has(name):
        return []
    script = _commands(task, name)
    starts = sum("exec.sh" in line for line in script)
    usual_starts = {"TwoSteps": {2}, "Communication": {1, processes}}.get(kind, {1})
    if starts not in usual_starts:
        raise task.error(
            f"{name} does not start a solution as a {kind} task does, "
            "and such scripts are not supported"
        )
    return script


def _uses_standard_streams(
    task: OlympiadTask, settings: TypeSettings, overlay: Overlay, script: list[str]
) -> bool:
    """Whether a solution talks to the manager on its standard streams.

    It does unless `user_io` or the run script says otherwise. A grader's text never
    decides that, and can only cause a note or a refusal.
    """
    user_io = settings.parameters.choice("user_io", ("std_io", "fifo_io"))
    if user_io:
        return user_io == "std_io"
    starts = [line for line in script if "exec.sh" in line]
    if starts:
        before_redirections = re.split(r"\d?[<>]", starts[0])[0]
        return not re.search(_PASSES_TWO_ARGUMENTS, before_redirections)
    grader = _grader_with_second_argument(task, overlay)
    if grader and settings.exported:
        task.note(
            f"{grader} may expect the names of FIFOs, "
            "but CMS joins an export's solution by its standard streams; for FIFOs, "
            'add "task_type_parameters_Communication_user_io": "fifo_io" '
            "to task_type_params"
        )
    elif grader:
        raise task.error(
            f"{grader} may expect the names of FIFOs, "
            "and the task has no run script that says so; "
            'add "user_io": "fifo_io" or "user_io": "std_io" to problem.json'
        )
    return True


def _grader_with_second_argument(task: OlympiadTask, overlay: Overlay) -> str:
    """The name of a grader that reads a second argument, or "".

    Headers do not count, since the manager's lie among them.
    """
    for grader in overlay.graders:
        for name, path in grader.files:
            if grader.entry not in (name, os.path.splitext(name)[0]):
                continue
            code = re.sub(_COMMENT, "", task.text(task.name(path)))
            if re.search(_SECOND_ARGUMENT, code):
                return task.name(path)
    return ""

"""What a job may say, and the errors for anything else. Nothing here touches a file."""

import os
from collections.abc import Mapping
from typing import TypeGuard

from harness.errors import UsageError, suggest
from harness.formats.loose.settings import read_file_names
from harness.formats.settings import (
    LIST,
    MAP,
    MEMORY_RANGE_MB,
    TIME_RANGE_S,
    JsonNode,
    Node,
    Settings,
)
from harness.model.limits import MAX_CASES
from harness.model.task_types import CONVENTION_NAMES
from harness.records import NamedTuple
from harness.text import clip, is_one_line

JobId = str | int
GroupId = str | int  # the jobs of one group are attempts at the same problem

_PROBLEM_KEYS = (
    "tests",
    "name",
    "time_limit",
    "memory_limit",
    "checker",
    "interactor",
    "convention",
    "tolerance",
    "ignore_case",
    "files",
)
_PROGRAM_KEYS = ("source", "language", "path")
_CASE_KEYS = ("input", "answer", "name")
# At the top of a job these would have no effect, and be lost without a word.
_MISPLACED_KEYS = {
    "problem": sorted(set(_PROBLEM_KEYS) - {"name", "files"}),
    "solution": ["language"],
}


class JobProgram(NamedTuple):
    """A program: the path of a file, or else its text."""

    path: str = ""
    text: bytes = b""
    language: str = ""


class InlineCase(NamedTuple):
    """A test case that is written out in a job."""

    name: str
    input: bytes
    answer: bytes


class InlineProblem(NamedTuple):
    """A problem that is written out in a job."""

    name: str
    cases: tuple[InlineCase, ...]
    time_s: float | None
    memory_mb: int | None
    checker: JobProgram | None
    interactor: JobProgram | None
    convention: str
    tolerance: float | None
    ignore_case: bool = False
    files: tuple[str, str] = ("", "")  # as in `BatchTask`


class BatchRequest(NamedTuple):
    """What a job asks for. A problem that is not inline is a name or a path."""

    problem: str | InlineProblem
    solution: JobProgram


def read_id(content: object) -> JobId:
    """The id of a `RawJob`'s content. Raises UsageError if it has none."""
    if isinstance(content, UsageError):
        raise content
    job = JsonNode(content, key="a job")
    if job.kind != MAP:
        raise job.unexpected("an object with id, problem and solution")
    if "id" not in job.content:
        raise UsageError("missing key 'id'")
    job_id: object = job.content["id"]
    if not _is_identifier(job_id):
        raise JsonNode(job_id, key="id").unexpected("text or a whole number")
    return job_id


def read_group(content: object) -> GroupId | None:
    """The group of a `RawJob`'s content, if it has one that `read_job` would take."""
    if not isinstance(content, Mapping):
        return None
    group = content.get("group")
    if not _is_identifier(group):
        return None
    return group


def _is_identifier(value: object) -> TypeGuard[str | int]:
    return isinstance(value, str | int) and not isinstance(value, bool)


def read_job(content: object, from_client: bool = False) -> BatchRequest:
    """Checks a job, and returns what it asks for. Unknown keys are the user's own.

    A job from a server's client must give each of its programs as text.
    """
    fields = JsonNode(content, key="a job").entries(required=("problem", "solution"))
    for owner, keys in _MISPLACED_KEYS.items():
        for key in keys:
            if key in fields:
                raise UsageError(
                    f"'{key}' has no effect here; "
                    f"it belongs inside the object of a {owner}"
                )
    if "group" in fields and read_group(content) is None:
        raise _renamed(fields["group"], "group").unexpected("text or a whole number")
    problem = _renamed(fields["problem"], "problem")
    request = BatchRequest(
        problem=_read_problem(problem),
        solution=_read_program(_renamed(fields["solution"], "solution")),
    )
    if from_client:
        _refuse_paths(request)
    return request


def _refuse_paths(request: BatchRequest) -> None:
    programs: dict[str, JobProgram | None] = {"solution": request.solution}
    if isinstance(request.problem, InlineProblem):
        programs["checker"] = request.problem.checker
        programs["interactor"] = request.problem.interactor
    for role, program in programs.items():
        if program and program.path:
            raise UsageError(
                f"{role}: a client cannot name a file on the server; "
                'send {"language": ..., "source": ...}'
            )


def _read_problem(node: JsonNode) -> str | InlineProblem:
    if node.kind != MAP:
        return _read_path(node)
    entries = node.entries(_PROBLEM_KEYS, required=("tests",))
    fields = Settings({key: _renamed(value, key) for key, value in entries.items()})

    checker = interactor = None
    if "checker" in fields:
        checker = _read_program(fields["checker"])
    if "interactor" in fields:
        interactor = _read_program(fields["interactor"])
    has_jury = bool(checker or interactor)
    ignore_case = fields.boolean("ignore_case")
    if has_jury and ("tolerance" in fields or ignore_case):
        comparison = fields.get("tolerance") or fields["ignore_case"]
        raise comparison.error("it has no effect beside a checker or an interactor")
    file_names = read_file_names(fields)
    if interactor and any(file_names):
        raise fields["files"].error("it has no effect beside an interactor")
    convention = _read_convention(fields, has_jury)
    memory_mb = fields.number("memory_limit", *MEMORY_RANGE_MB, default=None)
    name = "inline"
    if "name" in fields:
        name = _read_name(_renamed(fields["name"], "problem's name"))
    return InlineProblem(
        name=name,
        cases=_read_cases(fields["tests"], needs_answers=not has_jury),
        time_s=fields.number("time_limit", *TIME_RANGE_S, default=None),
        memory_mb=None if memory_mb is None else round(memory_mb),
        checker=checker,
        interactor=interactor,
        convention=convention,
        tolerance=fields.number("tolerance", 0, 1e18, default=None),
        ignore_case=ignore_case,
        files=file_names,
    )


def _read_convention(fields: Settings, has_jury: bool) -> str:
    convention = fields.text("convention")
    if convention and convention not in CONVENTION_NAMES:
        raise fields["convention"].error(suggest(convention, CONVENTION_NAMES))
    if convention and not has_jury:
        raise fields["convention"].error(
            "it is that of a checker or an interactor; give one of them"
        )
    return convention


def _read_cases(node: Node, needs_answers: bool) -> tuple[InlineCase, ...]:
    if node.kind == LIST and not 0 < len(node.content) <= MAX_CASES:
        raise node.error(
            f"expected 1 to {MAX_CASES:,} of them, found {len(node.content):,}"
        )
    required = ("input", "answer") if needs_answers else ("input",)
    cases: dict[str, InlineCase] = {}
    for number, item in enumerate(node.items(), 1):
        test = _renamed(item, f"test {number}")
        fields = test.entries(_CASE_KEYS, required)
        name = str(number)
        if "name" in fields:
            name = _read_name(fields["name"])
        if name in cases:
            raise test.error(f"an earlier test is called '{clip(name, 40)}' too")
        cases[name] = InlineCase(
            name, _read_bytes(fields, "input"), _read_bytes(fields, "answer")
        )
    return tuple(cases.values())


def _read_program(node: Node) -> JobProgram:
    if node.kind != MAP:
        return JobProgram(path=_read_path(node))
    fields = node.entries(_PROGRAM_KEYS)
    language = fields.text("language")
    if ("path" in fields) == ("source" in fields):
        raise node.error("give either 'source' or 'path'")
    if "path" in fields:
        return JobProgram(path=_read_path(fields["path"]), language=language)
    if not language:
        raise node.error("missing key 'language', which source text needs")
    return JobProgram(text=_read_bytes(fields, "source"), language=language)


def _read_name(node: Node) -> str:
    """Unlike `Node.name`, it keeps blanks, so that results carry the name as given."""
    name = node.text()
    if not name or not is_one_line(name):
        raise node.error("expected a name on one line")
    return name


def _read_path(node: Node) -> str:
    if not isinstance(node.content, str | os.PathLike):
        raise _renamed(node, node.key).unexpected("text or an object")
    path = os.fsdecode(node.content)
    if path and is_one_line(path):
        return path
    message = "expected a path on one line"
    if node.key != "problem":
        message += '; source text goes in {"language": ..., "source": ...}'
    raise node.error(message)


def _read_bytes(fields: Settings, key: str) -> bytes:
    try:
        return fields.text(key).encode("utf-8", "surrogateescape")
    except UnicodeError:
        raise fields[key].error(
            "it holds half of a surrogate pair, which is no character"
        ) from None


def _renamed(node: Node, name: str) -> JsonNode:
    """The same value, which errors call by this name and not by its whole path."""
    return JsonNode(node.content, key=name)

"""The files that teams get beside the statement and the samples."""

import os
from collections.abc import Iterable

from harness import files
from harness.authoring.testing_tool import generate_tool
from harness.build.snapshot import contents
from harness.errors import UsageError
from harness.model.problem import GENERATED_TOOL, Problem
from harness.text import with_constants

_TOOL_STEM = "testing_tool"


def files_for_teams(problem: Problem) -> dict[str, bytes]:
    """Returns the attachments and the testing tool, by their relative paths."""
    paths: dict[str, str] = {}
    for attachment in problem.attachments:
        paths |= contents(attachment)
    attachments = {name: files.read(path) for name, path in paths.items()}
    if not problem.testing_tool:
        return attachments

    if problem.testing_tool == GENERATED_TOOL:
        tool_name = f"{_TOOL_STEM}.py"
        tool = generate_tool(problem)
    else:
        tool_name = _TOOL_STEM + os.path.splitext(problem.testing_tool)[1]
        tool = with_constants(files.read(problem.testing_tool), problem.constants)
    for name, path in paths.items():
        if os.path.realpath(path) == os.path.realpath(problem.testing_tool):
            del attachments[name]
        elif _is_tool(name):
            raise UsageError(
                f"{files.display_path(path)} is a second testing tool, "
                "beside the one that config.yaml names; keep one of them"
            )
    return attachments | {tool_name: tool}


def testing_tool_among(attachments: Iterable[str]) -> str:
    """Returns the name of the attachment that is the testing tool, or ""."""
    return next(filter(_is_tool, attachments), "")


def _is_tool(name: str) -> bool:
    return os.path.splitext(name)[0] == _TOOL_STEM

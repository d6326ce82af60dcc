"""Explains a failed build in terms of the user's own files."""

import os
import re

from harness import files
from harness.build import scan
from harness.build.plan import BuildPlan
from harness.build.read_policy import ReadPolicy
from harness.build.recipe import ENTRY
from harness.model.programs import BuildFailure, SnapshotOrigin
from harness.rules.verdicts import DENIAL
from harness.text import decode


def explain_failure(
    failure: BuildFailure, plan: BuildPlan, read_policy: ReadPolicy
) -> BuildFailure:
    """Gives the compiler's output the user's paths, and adds hints at the cause."""
    folder = os.path.join(files.display_path(plan.snapshot.folder), "").removeprefix(
        "./"
    )
    output = _with_users_paths(failure.message, plan.program.origin, folder)
    lines = [output.replace(ENTRY, ".")]

    denied = _denied_file(plan, output)
    if denied:
        lines.append(
            f"A build may not read {denied}, which is not among its own sources. "
            f"Allow it with --allow-read {denied}, or build unconfined with "
            "--no-sandbox."
        )
    elif read_policy.confined and _may_be_denial(failure, output):
        lines.append(
            "The sandbox may have denied the build something: allow a path with "
            "--allow-read PATH, or build unconfined with --no-sandbox."
        )

    if re.search(r"(?i)utf-?8|encoding", output):
        hint = _encoding_hint(plan, folder)
        if hint:
            lines.append(hint)
    return failure._replace(message="\n".join(lines))


def _may_be_denial(failure: BuildFailure, output: str) -> bool:
    if re.search(DENIAL, output):
        return True
    lacks_standard = "-std=" in output
    return failure.unavailable and not lacks_standard


def _with_users_paths(output: str, origin: SnapshotOrigin, folder: str) -> str:
    # The compiler runs in out/, from where the sources are in ../src/.
    output = re.sub(r"(?m)^\.\./src/", f"{origin.snapshot}/", output)
    if origin.alias:
        renamed_file = f"(?m)(?:^|(?<=/)){re.escape(origin.alias)}"
        output = re.sub(renamed_file, lambda _: origin.name, output)
    return output.replace(f"{origin.snapshot}/", folder).replace(f"{ENTRY}/", "")


def _denied_file(plan: BuildPlan, output: str) -> str | None:
    """Returns the file, of those that the build was denied, most likely to blame."""
    denied = [
        files.display_path(path) for path in plan.denied if not scan.is_python(path)
    ]
    for path in denied:
        if os.path.basename(path) in output:
            return path
    # A compiler that misses a header may find another of its name, and name neither.
    return denied[0] if denied else None


def _encoding_hint(plan: BuildPlan, folder: str) -> str | None:
    """Points to the first byte of the sources that is not UTF-8."""
    for name, data in plan.snapshot.files.items():
        try:
            data.decode()
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            byte = decode(data[error.start : error.start + 1])
            return (
                f"{folder}{name}:{line}: the byte {byte} is not UTF-8; "
                "save the file as UTF-8."
            )
    return None

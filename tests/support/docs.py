"""Runs the examples in a page of the docs."""

import os
import re
import subprocess

from tests.support import PATIENCE_S, ROOT, write

CODE_BLOCK = re.compile(r"(?ms)^(?:`([^`\n]+)`:\n\n)?```\w+\n(.*?)^```")


def walk_through(page, rewrite=None):
    """Follows the page of that file name, in the current folder.

    A block under a file's name is saved there. A line that starts with `$` is run, and
    each line shown below it must be among what it prints.

    `rewrite` is a pattern and its replacement, which change how long a command works.
    Returns each command, with what it printed.
    """
    (path,) = [*ROOT.glob(page), *(ROOT / "docs").rglob(page)]
    blocks = CODE_BLOCK.findall(path.read_text())
    assert any("$ judge" in text for _, text in blocks)
    steps = []
    for file_name, text in blocks:
        if file_name:
            write(".", {file_name: text})
            continue
        for step in re.split(r"(?m)^\$ ", text)[1:]:
            command, *shown = step.splitlines()
            if rewrite:
                command = re.sub(*rewrite, command)
            if command.startswith("cd "):
                os.chdir(command.removeprefix("cd "))
            else:
                steps.append((command, _run_step(command, shown)))
    return steps


def _run_step(command, shown):
    run = subprocess.run(
        command,
        shell=True,
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
    )
    printed = run.stdout + run.stderr
    may_show_a_failure = shown and "verify" not in command
    assert run.returncode == 0 or (may_show_a_failure and run.returncode == 1), printed
    unwrapped = " ".join(printed.split())
    for line in shown:
        pattern = ".*".join(map(re.escape, line.split("...")))
        found = re.search(pattern, printed) or re.search(pattern, unwrapped)
        assert found, f"{line}\n{printed}"
    return printed

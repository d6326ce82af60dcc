"""The walk-throughs work as they are written, and links lead somewhere."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.support import JUDGE, PATIENCE_S, ROOT, write

BLOCK = re.compile(r"(?ms)^(?:`([^`\n]+)`:\n\n)?```(\w+)\n(.*?)^```")


@pytest.mark.parametrize(
    "page", ["contestant.md", "finding-a-case.md", "new-interactive-problem.md"]
)
def test_a_walk_through(page):
    """A block under a file's name is saved there. Each line shown under a command must be among what it prints."""
    env = os.environ | {"PATH": f"{Path(JUDGE).parent}:{os.environ['PATH']}"}
    blocks = BLOCK.findall((ROOT / "docs" / page).read_text())
    assert len(blocks) > 5
    for path, _, text in blocks:
        if path:
            write(".", {path: text})
            continue
        for step in re.split(r"(?m)^\$ ", text)[1:]:
            command, *shown = step.splitlines()
            if command.startswith("cd "):
                os.chdir(command[3:])
                continue
            run = subprocess.run(
                command,
                shell=True,
                env=env,
                capture_output=True,
                text=True,
                timeout=PATIENCE_S,
            )
            said = run.stdout + run.stderr
            assert run.returncode in (
                (0, 1) if shown and "verify" not in command else (0,)
            ), said
            for line in shown:
                pattern = ".*".join(map(re.escape, line.split("...")))
                assert re.search(pattern, said) or re.search(
                    pattern, " ".join(said.split())
                ), f"{line}\n{said}"


def test_links_lead_to_pages_and_headings():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(
            r"\]\((?!https://)([^)#]+)#?([^)]*)\)", page.read_text()
        ):
            headings = re.findall(r"(?m)^#+ (.*)", (page.parent / target).read_text())
            anchors = [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
                for heading in headings
            ]
            assert not anchor or anchor in anchors, (page, target, anchor)

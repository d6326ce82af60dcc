"""Copies out the bundled workspace, and starts new problems."""

import os
import re

from harness import files
from harness.authoring import yamledit
from harness.errors import UsageError
from harness.formats.workspace.config import TREES, Workspace, bundle_folder

_TEMPLATES = os.path.join(os.path.dirname(__file__), "templates")


def _copy(source: str, target: str) -> None:
    os.makedirs(os.path.dirname(target), exist_ok=True)
    files.write(target, files.chunks(source))


def init(folder: str) -> None:
    bundle, parts = bundle_folder(), ("config.yaml", *TREES)
    if taken := [part for part in parts if os.path.lexists(os.path.join(folder, part))]:
        raise UsageError(f"{folder} already has {taken[0]}; nothing was copied")
    for path in [path for part in parts for path in files.walk(f"{bundle}/{part}")]:
        _copy(path, os.path.join(folder, os.path.relpath(path, bundle)))


def new_problem(workspace: Workspace, name: str, interactive: bool) -> list[str]:
    """Returns the files written."""
    workspace.require_writable()
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}", name):
        raise UsageError(f"'{name}' cannot be a problem's name; use letters, digits, hyphens and underscores")
    if name in workspace.problems or any(os.path.lexists(f"{workspace.folder}/{tree}/{name}") for tree in TREES):
        raise UsageError(f"the name '{name}' is already in use in {files.shown(workspace.folder)}")
    template = f"{_TEMPLATES}/{'interactive' if interactive else 'batch'}"
    fields = {"title": re.sub("[_-]", " ", name).capitalize(), "validator": f"testdata/{name}/validator.py"}
    if interactive:
        fields["interactor"] = f"interactor/{name}/interactor.py"
    else:
        fields["reference"] = f"contestant/{name}/accepted/solution.py"
    written = []
    with yamledit.locked(workspace.config):
        config = yamledit.edited(workspace.config, lambda document: document, "problems", fields, name)
        for tree in TREES:
            for path in files.walk(f"{template}/{tree}"):
                written.append(f"{workspace.folder}/{tree}/{name}/{os.path.relpath(path, f'{template}/{tree}')}")
                _copy(path, written[-1])
        files.write(workspace.config, config)
    return written

"""Copies out the bundled workspace, and starts new problems."""

import os
import re

from harness import files
from harness.authoring import yaml_edit
from harness.authoring.transaction import Transaction
from harness.errors import UsageError
from harness.formats.settings import Node
from harness.formats.workspace.config import TREES, Workspace, bundle_folder

_TEMPLATES = os.path.join(os.path.dirname(__file__), "templates")


def _copy(source: str, target: str) -> list[str]:
    """Copies a file or a folder, and returns the names of the files below it."""
    names = [path[len(source) :] for path in files.walk(source)]
    for name in names:
        os.makedirs(os.path.dirname(target + name), exist_ok=True)
        files.write(target + name, files.chunks(source + name))
    return names


def init(folder: str) -> None:
    parts = ("config.yaml", *TREES)
    if os.path.exists(folder) and not os.path.isdir(folder):
        raise UsageError(f"{folder} is not a folder; nothing was copied")
    if taken := [part for part in parts if os.path.lexists(os.path.join(folder, part))]:
        raise UsageError(f"{folder} already has {taken[0]}; nothing was copied")
    with Transaction() as transaction:
        draft = transaction.draft_folder(folder or ".")
        for part in parts:
            _copy(f"{bundle_folder()}/{part}", f"{draft}/{part}")


def config_to_add_to(workspace: Workspace, is_chosen: bool) -> str:
    """The workspace's own, or with only the bundled one to fall back on, a new one in the current folder."""
    if (
        is_chosen
        or not workspace.read_only
        or files.is_within(os.getcwd(), workspace.folder)
    ):
        workspace.require_writable()
        return workspace.config
    return os.path.abspath("config.yaml")


def new_problem(config: str, name: str, interactive: bool) -> list[str]:
    """Returns the files written, with `config` first if it is new."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}", name):
        raise UsageError(
            f"'{name}' cannot be a problem's name; use letters, digits, hyphens and underscores"
        )
    template = f"{_TEMPLATES}/{'interactive' if interactive else 'batch'}"
    fields = {
        "title": re.sub("[_-]", " ", name).capitalize(),
        "validator": f"testdata/{name}/validator.py",
    }
    if interactive:
        fields["interactor"] = f"interactor/{name}/interactor.py"
    else:
        fields["reference"] = f"contestant/{name}/accepted/solution.py"
    home = os.path.dirname(config)
    folders = {tree: f"{home}/{tree}/{name}" for tree in TREES}

    def if_free(document: Node) -> Node:
        """Looks at the file as it is under the lock, since another judge may just have taken the name."""
        problems = document.entries(required=["problems"])["problems"].entries()
        if name in problems or any(map(os.path.lexists, folders.values())):
            raise UsageError(
                f"the name '{name}' is already in use in {files.shown(home)}"
            )
        return document

    written = []
    with yaml_edit.locked(config), Transaction() as transaction:
        old = config
        if not os.path.lexists(config):
            files.write(
                old := transaction.draft(config),
                files.read(f"{_TEMPLATES}/config.yaml"),
            )
            written.append(config)
        transaction.write(
            config, yaml_edit.edited(old, if_free, "problems", fields, name)
        )
        for tree, folder in folders.items():
            if files.walk(f"{template}/{tree}"):
                written += [
                    folder + each
                    for each in _copy(
                        f"{template}/{tree}", transaction.draft_folder(folder)
                    )
                ]
    return written

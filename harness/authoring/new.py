"""Starts workspaces and problems: `judge init` and `judge new`."""

import os
import re

from harness import files
from harness.authoring import yaml_edit
from harness.authoring.transaction import Transaction
from harness.errors import UsageError
from harness.formats.settings import Node
from harness.formats.workspace.config import WORKSPACE_FOLDERS, Workspace, bundle_folder

_TEMPLATES = os.path.join(os.path.dirname(__file__), "templates")
_PROBLEM_NAME = r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}"
# The key, the comments right above it, and every indented or blank line below it.
_LANGUAGES_SECTION = rb"(?m)^(#.*\n)*languages:.*\n(( .*)?\n)*"


def init(folder: str) -> None:
    """Copies the bundled problems into a folder, where they can be edited."""
    if os.path.exists(folder) and not os.path.isdir(folder):
        raise UsageError(f"{folder} is not a folder; nothing was copied")
    for name in ("config.yaml", *WORKSPACE_FOLDERS):
        if os.path.lexists(os.path.join(folder, name)):
            raise UsageError(f"{folder} already has {name}; nothing was copied")

    with Transaction() as transaction:
        draft = transaction.draft_folder(folder or ".")
        for tree in WORKSPACE_FOLDERS:
            _copy_folder(f"{bundle_folder()}/{tree}", f"{draft}/{tree}")
        files.write(f"{draft}/config.yaml", _bundled_config_without_languages())


def config_to_add_to(workspace: Workspace, is_chosen: bool) -> str:
    """Returns the path of the config.yaml that a new problem goes into.

    That is the workspace's own. If the judge has only fallen back on the bundled
    workspace, it is a new file in the current folder. `is_chosen` says that the user
    named the workspace.
    """
    is_inside = files.is_within(os.getcwd(), workspace.folder)
    if workspace.read_only and not is_chosen and not is_inside:
        return os.path.abspath("config.yaml")
    workspace.require_writable()
    return workspace.config


def new_problem(config: str, name: str, interactive: bool) -> list[str]:
    """Adds a problem, made from a template, to the workspace of `config`.

    Returns the paths of the new files, with `config` first if it is one of them.
    """
    if not re.fullmatch(_PROBLEM_NAME, name):
        raise UsageError(
            f"'{name}' cannot be a problem's name; "
            "use letters, digits, hyphens and underscores"
        )
    template = f"{_TEMPLATES}/interactive" if interactive else f"{_TEMPLATES}/batch"
    settings = _problem_settings(name, interactive)
    workspace_folder = os.path.dirname(config)
    folders = {tree: f"{workspace_folder}/{tree}/{name}" for tree in WORKSPACE_FOLDERS}

    def require_free_name(document: Node) -> Node:
        # This runs under the lock, since another judge may just have taken the name.
        problems = document.entries(required=["problems"])["problems"].entries()
        if name in problems or any(map(os.path.lexists, folders.values())):
            raise UsageError(
                f"the name '{name}' is already in use "
                f"in {files.display_path(workspace_folder)}"
            )
        return document

    new_files = []
    with yaml_edit.locked(config), Transaction() as transaction:
        old_config = config
        if not os.path.lexists(config):
            old_config = transaction.draft(config)
            files.write(old_config, files.read(f"{_TEMPLATES}/config.yaml"))
            new_files.append(config)
        new_config = yaml_edit.edited(
            old_config, require_free_name, "problems", settings, name
        )
        transaction.write(config, new_config)
        for tree, folder in folders.items():
            if files.walk(f"{template}/{tree}"):
                draft = transaction.draft_folder(folder)
                copied = _copy_folder(f"{template}/{tree}", draft)
                new_files += [f"{folder}/{path}" for path in copied]
    return new_files


def _bundled_config_without_languages() -> bytes:
    """A workspace inherits the bundled languages, and a copy would only grow stale."""
    text = files.read(f"{bundle_folder()}/config.yaml")
    return re.sub(_LANGUAGES_SECTION, b"", text)


def _problem_settings(name: str, interactive: bool) -> yaml_edit.Fields:
    """The title is left to the statement's first line."""
    settings: dict[str, yaml_edit.Value] = {
        "constants": {"max_n": 1000},
        "validator": f"testdata/{name}/validator.py",
    }
    if interactive:
        settings["interactor"] = f"interactor/{name}/interactor.py"
    else:
        settings["reference"] = f"contestant/{name}/accepted/solution.py"
    return settings


def _copy_folder(source: str, target: str) -> list[str]:
    """Copies the files below a folder, and returns their relative paths."""
    names = [os.path.relpath(path, source) for path in files.walk(source)]
    for name in names:
        os.makedirs(os.path.dirname(f"{target}/{name}"), exist_ok=True)
        files.write(f"{target}/{name}", files.chunks(f"{source}/{name}"))
    return names

"""Finds and reads config.yaml."""

import os
from typing import Any, NamedTuple

import harness
from harness import files
from harness.errors import UsageError, suggest
from harness.formats.workspace.upgrade import brought_up_to_date
from harness.formats.yaml.load import load_yaml
from harness.formats.yaml.node import Node, check_format
from harness.formats.yaml.raw import NULL
from harness.model.limits import MAX_INPUT_MB, Limits
from harness.model.programs import Language
from harness.store.store import Store

TREES = ("contestant", "interactor", "testdata")
_TOP_KEYS = ("format", "limits", "languages", "problems")
_TEXTS = ("flush", "out_of_memory")  # a language's other keys hold words


def bundle_folder() -> str:
    """Inside the package when installed from a wheel, and beside it in a checkout."""
    package = os.path.dirname(os.path.abspath(harness.__file__))
    return f"{package}/bundle" if os.path.isdir(f"{package}/bundle") else os.path.dirname(package)


class Workspace(NamedTuple):
    """A config.yaml. Its problems are read only when they are asked for."""

    config: str
    read_only: bool
    limits: Limits
    languages: tuple[Language, ...]
    problems: dict[str, Node]

    @property
    def folder(self) -> str:
        return os.path.dirname(self.config)

    def resolve(self, name: str) -> str:
        """Hyphens and a unique prefix work too."""
        if name in self.problems:
            return name
        spelled = {known: known.lower().replace("-", "_") for known in self.problems}
        wanted = name.lower().replace("-", "_")
        exact = [known for known in spelled if spelled[known] == wanted]
        matches = exact or [known for known in spelled if wanted and spelled[known].startswith(wanted)]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise UsageError(f"'{name}' could mean {' or '.join(matches)}")
        raise UsageError(f"no problem '{name}' in {files.shown(self.config)}; {suggest(name, self.problems)}")

    def require_writable(self) -> None:
        if self.read_only:
            raise UsageError(
                "the bundled problems are read-only; copy them out with 'judge init DIR', then work in DIR"
            )


def open_workspace(config: str | None, store: Store) -> Workspace:
    bundled = f"{bundle_folder()}/config.yaml"
    chosen = _given(config) if config else _nearest()
    document = load_yaml(chosen or bundled, store)
    if document.kind == NULL:
        raise UsageError(f"{document.place}: the file is empty; it needs 'problems:', as 'judge init DIR' shows")
    top = document.entries(_TOP_KEYS, required=["problems"])
    check_format(top)
    own = _languages(top.get("languages"))
    inherited = _languages(load_yaml(bundled, store).entries()["languages"]) if chosen not in (None, bundled) else {}
    own = {name: brought_up_to_date(each, inherited[name]) if name in inherited else each for name, each in own.items()}
    languages = tuple((own | {name: each for name, each in inherited.items() if name not in own}).values())
    installed = os.path.basename(os.path.dirname(bundled)) == "bundle" and chosen == bundled
    limits = read_limits(top.get("limits"), Limits())
    return Workspace(
        config=chosen or bundled,
        read_only=not chosen or installed,
        limits=limits,
        languages=languages,
        problems=top["problems"].entries(),
    )


def _given(config: str) -> str:
    path = os.path.abspath(f"{config}/config.yaml" if os.path.isdir(config) else config)
    if not os.path.isfile(path):
        raise UsageError(f"--config {config}: no such file")
    return path


def _nearest() -> str | None:
    folder = os.getcwd()
    while not os.path.isfile(path := os.path.join(folder, "config.yaml")):
        if folder == "/":
            return None
        folder = os.path.dirname(folder)
    return path


def read_limits(node: Node | None, base: Limits) -> Limits:
    given = node.entries(("time", "memory", "output", "jury_time")) if node else {}
    return base._replace(
        time_s=given["time"].number(0.001, 86400) if "time" in given else base.time_s,
        memory_mb=given["memory"].integer(1, 1 << 20) if "memory" in given else base.memory_mb,
        output_mb=given["output"].integer(1, MAX_INPUT_MB) if "output" in given else base.output_mb,
        jury_time_s=given["jury_time"].number(0.001, 86400) if "jury_time" in given else base.jury_time_s,
    )


def _languages(node: Node | None) -> dict[str, Language]:
    found = {}
    for name, definition in node.entries().items() if node else ():
        given = definition.entries(Language._fields[1:], required=("extensions", "run"))
        if not given["run"].words():
            raise given["run"].error("needs a command")
        values: dict[str, Any] = {key: each.text() if key in _TEXTS else each.words() for key, each in given.items()}
        for key in (key for key in given if key in ("env", "build_env", "debug_env")):
            if wrong := [word for word in values[key] if word.find("=") < 1]:
                raise given[key].error(f"expected NAME=VALUE, found '{wrong[0]}'")
        values["extensions"] = tuple("." + extension.lstrip(".") for extension in values["extensions"])
        found[name] = Language(name=name, **values)
    return found

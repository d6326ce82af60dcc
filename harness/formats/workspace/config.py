"""Finds and reads config.yaml."""

import os
from typing import NamedTuple

import harness
from harness import files
from harness.errors import UsageError, suggest
from harness.formats.yaml.load import load_yaml
from harness.formats.yaml.node import Node, check_format
from harness.formats.yaml.raw import NULL
from harness.model.limits import MAX_INPUT_MB, Limits
from harness.model.programs import Language
from harness.store.store import Store

TREES = ("contestant", "interactor", "testdata")
_TOP_KEYS = ("format", "limits", "languages", "problems")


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
    languages = (*own.values(), *(language for name, language in inherited.items() if name not in own))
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
        found[name] = Language(
            name=name,
            extensions=tuple("." + extension.lstrip(".") for extension in given["extensions"].words()),
            run=given["run"].words(),
            build=given["build"].words() if "build" in given else (),
            version=given["version"].words() if "version" in given else (),
            flush=given["flush"].text() if "flush" in given else "",
            out_of_memory=given["out_of_memory"].text() if "out_of_memory" in given else "",
            command_env=given["command_env"].words() if "command_env" in given else (),
        )
    return found

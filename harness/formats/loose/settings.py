"""The optional file that gives a folder of samples its limits."""

import os
from typing import NamedTuple

from harness.formats.yaml.load import load_yaml
from harness.formats.yaml.node import Node, check_format
from harness.store.store import Store
from harness.text import clip, is_one_line

SETTINGS_FILE = "judge.yaml"
TIME_RANGE_S = (0.001, 86400)
MEMORY_RANGE_MB = (1, 1 << 20)


class Settings(NamedTuple):
    """What is known of the problem. In `files`, "" stands for a standard stream."""

    time_s: float | None = None
    memory_mb: int | None = None
    files: tuple[str, str] | None = None
    interactive: bool = False
    title: str = ""


def read_settings(path: str, store: Store | None) -> Settings:
    given = load_yaml(path, store).entries(("format", "title", "url", "limits", "files", "interactive"))
    check_format(given)
    limits = given["limits"].entries(("time", "memory")) if "limits" in given else {}
    streams = given["files"].entries(("input", "output")) if "files" in given else {}
    names = (_file_name(streams.get("input")), _file_name(streams.get("output")))
    return Settings(
        time_s=limits["time"].number(*TIME_RANGE_S) if "time" in limits else None,
        memory_mb=limits["memory"].integer(*MEMORY_RANGE_MB) if "memory" in limits else None,
        files=names if any(names) else None,
        interactive="interactive" in given and given["interactive"].boolean(),
        title=given["title"].name() if "title" in given and given["title"].text() else "",
    )


def _file_name(node: Node | None) -> str:
    if node is None or node.is_null or not node.text():
        return ""
    if not is_file_name(name := node.name()):
        raise node.error(f"expected a file's name with no folder, found '{clip(name, 40)}'")
    return name


def is_file_name(name: str) -> bool:
    return is_one_line(name) and name not in ("", ".", "..") and "/" not in name and len(os.fsencode(name)) < 256

"""The optional file that gives a folder of samples its limits."""

import os
from typing import NamedTuple

from harness.formats.settings import Node, check_format, load_yaml
from harness.store.store import Store
from harness.text import clip, is_one_line

SETTINGS_FILE = "judge.yaml"
TIME_RANGE_S = (0.001, 86400)
MEMORY_RANGE_MB = (1, 1 << 20)


class FolderSettings(NamedTuple):
    """What is known of the problem. In `files`, "" stands for a standard stream."""

    time_s: float | None = None
    memory_mb: int | None = None
    files: tuple[str, str] | None = None
    interactive: bool = False
    title: str = ""


def read_settings(path: str, store: Store | None) -> FolderSettings:
    given = load_yaml(path, store).entries(
        ("format", "title", "url", "limits", "files", "interactive")
    )
    check_format(given)
    limits = given["limits"].entries(("time", "memory")) if "limits" in given else {}
    streams = given["files"].entries(("input", "output")) if "files" in given else {}
    names = (_file_name(streams.get("input")), _file_name(streams.get("output")))
    return FolderSettings(
        time_s=limits["time"].number(*TIME_RANGE_S) if "time" in limits else None,
        memory_mb=limits["memory"].integer(*MEMORY_RANGE_MB)
        if "memory" in limits
        else None,
        files=names if any(names) else None,
        interactive="interactive" in given and given["interactive"].boolean(),
        title=given["title"].name()
        if "title" in given and given["title"].text()
        else "",
    )


def settings_text(settings: FolderSettings, url: str) -> bytes:
    import yaml

    limits = {"time": settings.time_s, "memory": settings.memory_mb}
    streams = dict(zip(("input", "output"), settings.files or ("", ""), strict=True))
    fields = {
        "title": settings.title,
        "url": url,
        "limits": {key: value for key, value in limits.items() if value},
        "files": {key: value for key, value in streams.items() if value},
        "interactive": settings.interactive,
    }
    given = {key: value for key, value in fields.items() if value}
    text = (
        yaml.safe_dump(given, allow_unicode=True, sort_keys=False, width=4096)
        if given
        else ""
    )
    return f"# Read by 'judge test'. Limits are in seconds and MB.\n{text}".encode()


def _file_name(node: Node | None) -> str:
    if node is None or node.is_null or not node.text():
        return ""
    if not is_file_name(name := node.name()):
        raise node.error(
            f"expected a file's name with no folder, found '{clip(name, 40)}'"
        )
    return name


def is_file_name(name: str) -> bool:
    return (
        is_one_line(name)
        and name not in ("", ".", "..")
        and "/" not in name
        and len(os.fsencode(name)) < 256
    )

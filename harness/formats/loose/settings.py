"""Reads and writes judge.yaml, the optional settings of a folder of samples."""

import os

from harness.formats.settings import (
    MEMORY_RANGE_MB,
    TIME_RANGE_S,
    Node,
    Settings,
    check_format,
    load_yaml,
)
from harness.model.task_types import CONVENTION_NAMES
from harness.records import NamedTuple
from harness.store.store import Store
from harness.text import clip, is_one_line

SETTINGS_FILE = "judge.yaml"

_KEYS = (
    *("format", "title", "url", "limits", "files", "interactive"),
    *("checker", "convention", "tolerance", "ignore_case"),
)
_LONGEST_FILE_NAME = 255


class FolderSettings(NamedTuple):
    """What is known of the problem. In `files`, "" stands for a standard stream."""

    time_s: float | None = None
    memory_mb: int | None = None
    files: tuple[str, str] | None = None
    interactive: bool = False
    title: str = ""
    checker: str = ""  # its absolute path
    convention: str = ""  # of the checker
    tolerance: float | None = None
    ignore_case: bool = False


def read_settings(path: str, store: Store | None) -> FolderSettings:
    """Reads a judge.yaml."""
    settings = load_yaml(path, store).entries(_KEYS)
    check_format(settings)
    limits = settings.section("limits", ("time", "memory"))
    file_names = read_file_names(settings)
    return FolderSettings(
        time_s=limits.number("time", *TIME_RANGE_S, default=None),
        memory_mb=limits.integer("memory", *MEMORY_RANGE_MB, default=None),
        files=file_names if any(file_names) else None,
        interactive=settings.boolean("interactive"),
        title=settings.text("title") and settings.name("title"),
        checker=_read_checker(settings, os.path.dirname(path)),
        convention=settings.choice("convention", CONVENTION_NAMES),
        tolerance=settings.number("tolerance", 0, default=None),
        ignore_case=settings.boolean("ignore_case"),
    )


def read_file_names(settings: Settings) -> tuple[str, str]:
    """Reads `files`: what a solution reads and writes. "" is a standard stream."""
    streams = settings.section("files", ("input", "output"))
    return _file_name(streams.get("input")), _file_name(streams.get("output"))


def _read_checker(settings: Settings, folder: str) -> str:
    if "checker" not in settings:
        if "convention" in settings:
            raise settings["convention"].error("it is that of a checker; name one")
        return ""
    if "tolerance" in settings or settings.boolean("ignore_case"):
        comparison = settings.get("tolerance") or settings["ignore_case"]
        raise comparison.error("it has no effect beside a checker")
    return settings["checker"].path(folder)


def settings_text(settings: FolderSettings, url: str) -> bytes:
    """The content of a judge.yaml with these settings."""
    # PyYAML is slow to import, and only `judge receive` writes this file.
    import yaml  # noqa: PLC0415

    input_name, output_name = settings.files or ("", "")
    fields = _without_empty(
        title=settings.title,
        url=url,
        limits=_without_empty(time=settings.time_s, memory=settings.memory_mb),
        files=_without_empty(input=input_name, output=output_name),
        interactive=settings.interactive,
    )
    text = "# Read by 'judge test'. Limits are in seconds and MB.\n"
    if fields:
        text += yaml.safe_dump(fields, allow_unicode=True, sort_keys=False, width=4096)
    return text.encode()


def is_file_name(name: str) -> bool:
    """Whether a file in a solution's own folder can have this name."""
    return (
        is_one_line(name)
        and name not in ("", ".", "..")
        and "/" not in name
        and len(os.fsencode(name)) <= _LONGEST_FILE_NAME
    )


def _file_name(node: Node | None) -> str:
    if node is None or node.is_null or not node.text():
        return ""
    name = node.name()
    if not is_file_name(name):
        raise node.error(
            f"expected a file's name with no folder, found '{clip(name, 40)}'"
        )
    return name


def _without_empty(**fields: object) -> dict[str, object]:
    return {key: value for key, value in fields.items() if value}

"""Reads what the Competitive Companion browser extension sends for one problem.

The extension scrapes pages, so a limit or a file's name may be junk. That costs a note,
and not the samples.
"""

import json
from typing import Any

from harness.errors import UsageError
from harness.formats.loose.settings import FolderSettings, is_file_name
from harness.formats.settings import MEMORY_RANGE_MB, TIME_RANGE_S
from harness.records import NamedTuple
from harness.text import clip, printable

MAX_SAMPLES = 1000

_TIME_RANGE_MS = (1000 * TIME_RANGE_S[0], 1000 * TIME_RANGE_S[1])
_JsonObject = dict[str, Any]


class CompanionBatch(NamedTuple):
    """The problems of one click: one, or a whole contest."""

    id: str
    size: int


class CompanionProblem(NamedTuple):
    """One problem as the extension sent it."""

    settings: FolderSettings
    url: str
    samples: tuple[tuple[bytes, bytes], ...]  # each input with its answer
    batch: CompanionBatch
    notes: tuple[str, ...]  # on what was sent but cannot be used


def read_companion_problem(body: bytes) -> CompanionProblem:
    """Reads the JSON body of one request."""
    try:
        task = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"it is not JSON: {clip(str(error), 100)}") from None
    if not isinstance(task, dict) or not isinstance(task.get("name"), str):
        raise UsageError(
            "it is not a problem: expected an object with a 'name' and 'tests'"
        )
    notes: list[str] = []
    settings = _read_settings(task, notes)
    return CompanionProblem(
        settings=settings,
        url=_one_line(task.get("url"), width=2000),
        samples=_read_samples(task.get("tests")),
        batch=_read_batch(_object_at(task, "batch")),
        notes=tuple(notes),
    )


def _read_settings(task: _JsonObject, notes: list[str]) -> FolderSettings:
    time_ms = _read_limit(task, "timeLimit", _TIME_RANGE_MS, notes)
    memory_mb = _read_limit(task, "memoryLimit", MEMORY_RANGE_MB, notes)
    settings = FolderSettings(
        files=_read_file_names(task, notes),
        interactive=task.get("interactive") is True,
        title=_one_line(task["name"], width=200),
    )
    if time_ms:
        settings = settings._replace(time_s=time_ms / 1000)
    if memory_mb:
        settings = settings._replace(memory_mb=int(memory_mb))
    return settings


def _object_at(task: _JsonObject, key: str) -> _JsonObject:
    value = task.get(key)
    return value if isinstance(value, dict) else {}


def _one_line(value: object, width: int) -> str:
    if not isinstance(value, str):
        return ""
    words = value[: 4 * width].split()
    return clip(printable(" ".join(words)), width)


def _read_limit(
    task: _JsonObject, key: str, bounds: tuple[float, float], notes: list[str]
) -> float | None:
    value: Any = task.get(key)
    lowest, highest = bounds
    if type(value) in (int, float) and lowest <= value <= highest:
        return float(value)
    notes.append(f"no usable {key} was sent, so the default applies")
    return None


def _read_file_names(task: _JsonObject, notes: list[str]) -> tuple[str, str] | None:
    # With Hacker Cup's download and upload, the program may use any streams.
    if _object_at(task, "input").get("type") == "regex":
        return None
    input_name = _read_file_name(task, "input", notes)
    output_name = _read_file_name(task, "output", notes)
    if input_name or output_name:
        return input_name, output_name
    return None


def _read_file_name(task: _JsonObject, side: str, notes: list[str]) -> str:
    stream = _object_at(task, side)
    if stream.get("type") != "file":
        return ""
    name = stream.get("fileName")
    if isinstance(name, str) and is_file_name(name.strip()):
        return name.strip()
    notes.append(
        f"the {side} file's name is not a plain name, so standard {side} is used"
    )
    return ""


def _read_samples(tests: object) -> tuple[tuple[bytes, bytes], ...]:
    if not isinstance(tests, list):
        raise UsageError("'tests' must be a list")
    if len(tests) > MAX_SAMPLES:
        raise UsageError(f"it has more than the limit of {MAX_SAMPLES:,} samples")
    return tuple(_read_sample(test, number) for number, test in enumerate(tests, 1))


def _read_sample(test: object, number: int) -> tuple[bytes, bytes]:
    match test:
        case {"input": str(text), "output": str(answer)}:
            return text.encode(errors="replace"), answer.encode(errors="replace")
    raise UsageError(f"test {number} must have an 'input' and an 'output', both text")


def _read_batch(batch: _JsonObject) -> CompanionBatch:
    if isinstance(batch.get("id"), str) and type(batch.get("size")) is int:
        return CompanionBatch(id=batch["id"][:100], size=max(1, batch["size"]))
    return CompanionBatch(id="", size=1)  # old versions of the extension send none

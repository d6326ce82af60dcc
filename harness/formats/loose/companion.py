"""Reads what the Competitive Companion browser extension sends: one JSON object for each problem."""

import json
from typing import Any, NamedTuple

from harness.errors import UsageError
from harness.formats.loose.settings import (
    MEMORY_RANGE_MB,
    TIME_RANGE_S,
    FolderSettings,
    is_file_name,
)
from harness.text import clip, printable

MAX_SAMPLES = 1000


class CompanionBatch(NamedTuple):
    """The problems of one click: one, or a whole contest."""

    id: str
    size: int


class CompanionProblem(NamedTuple):
    """One problem. `notes` name what was sent but cannot be used."""

    settings: FolderSettings
    url: str
    samples: tuple[tuple[bytes, bytes], ...]
    batch: CompanionBatch
    notes: tuple[str, ...]


def read_task(body: bytes) -> CompanionProblem:
    """The extension scrapes pages, so a limit or a file's name may be junk. That costs a note, not the samples."""
    try:
        sent = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"it is not JSON: {clip(str(error), 100)}") from None
    if not isinstance(sent, dict) or not isinstance(sent.get("name"), str):
        raise UsageError(
            "it is not a problem: expected an object with a 'name' and 'tests'"
        )
    notes: list[str] = []
    time_ms = _limit(
        sent, "timeLimit", 1000 * TIME_RANGE_S[0], 1000 * TIME_RANGE_S[1], notes
    )
    memory_mb = _limit(sent, "memoryLimit", *MEMORY_RANGE_MB, notes)
    settings = FolderSettings(
        time_s=time_ms / 1000 if time_ms else None,
        memory_mb=int(memory_mb) if memory_mb else None,
        files=_files(sent, notes),
        interactive=sent.get("interactive") is True,
        title=_line(sent["name"], 200),
    )
    return CompanionProblem(
        settings=settings,
        url=_line(sent["url"], 2000) if isinstance(sent.get("url"), str) else "",
        samples=_samples(sent.get("tests")),
        batch=_batch(sent.get("batch")),
        notes=tuple(notes),
    )


def _line(text: str, width: int) -> str:
    return clip(printable(" ".join(text[: 4 * width].split())), width)


def _limit(
    sent: dict[str, Any], key: str, lowest: float, highest: float, notes: list[str]
) -> float | None:
    value: Any = sent.get(key)
    if type(value) in (int, float) and lowest <= value <= highest:
        return float(value)
    notes.append(f"no usable {key} was sent, so the default applies")
    return None


def _files(sent: dict[str, Any], notes: list[str]) -> tuple[str, str] | None:
    sides = {
        side: given if isinstance(given := sent.get(side), dict) else {}
        for side in ("input", "output")
    }
    if (
        sides["input"].get("type") == "regex"
    ):  # Hacker Cup's download and upload: the program may use any streams
        return None
    names = dict.fromkeys(sides, "")
    for side, given in sides.items():
        if given.get("type") != "file":
            continue
        name = given.get("fileName")
        if isinstance(name, str) and is_file_name(name.strip()):
            names[side] = name.strip()
        else:
            notes.append(
                f"the {side} file's name is not a plain name, so standard {side} is used"
            )
    return (names["input"], names["output"]) if any(names.values()) else None


def _samples(tests: object) -> tuple[tuple[bytes, bytes], ...]:
    if not isinstance(tests, list):
        raise UsageError("'tests' must be a list")
    if len(tests) > MAX_SAMPLES:
        raise UsageError(f"it has more than the limit of {MAX_SAMPLES:,} samples")
    for number, test in enumerate(tests, 1):
        if not isinstance(test, dict) or not all(
            isinstance(test.get(key), str) for key in ("input", "output")
        ):
            raise UsageError(
                f"test {number} must have an 'input' and an 'output', both text"
            )
    return tuple(
        (
            test["input"].encode(errors="replace"),
            test["output"].encode(errors="replace"),
        )
        for test in tests
    )


def _batch(batch: object) -> CompanionBatch:
    """Old versions of the extension send none."""
    if (
        isinstance(batch, dict)
        and isinstance(batch.get("id"), str)
        and type(batch.get("size")) is int
    ):
        return CompanionBatch(batch["id"][:100], max(1, batch["size"]))
    return CompanionBatch("", 1)

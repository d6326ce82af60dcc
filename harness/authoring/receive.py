"""Gives a problem that the browser sent a folder of its own."""

import os
import re
import unicodedata
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from harness import files
from harness.authoring.transaction import Transaction
from harness.errors import UsageError
from harness.formats.loose.companion import CompanionProblem
from harness.formats.loose.samples import is_part_of_a_problem
from harness.formats.loose.settings import SETTINGS_FILE, read_settings, settings_text

DIALOGUES_FILE = "samples.md"
_LONGEST_NAME = 48  # characters, of up to four bytes each


class ReceivedProblem(NamedTuple):
    """`is_new` is false if the problem was there already."""

    folder: str
    is_new: bool


def save(task: CompanionProblem, target: str) -> ReceivedProblem:
    """Only ever makes a new folder, so nothing of a person's can be overwritten."""
    samples, name = _sample_files(task), folder_name(task.settings.title)
    os.makedirs(target, exist_ok=True)
    with files.locked(target), Transaction() as transaction:
        for number in count(1):
            folder = os.path.join(target, name if number == 1 else f"{name}-{number}")
            if not os.path.lexists(folder):
                break
            if _holds(folder, task, samples):
                return ReceivedProblem(folder, False)
        os.mkdir(draft := transaction.draft(folder))
        for file, data in {
            SETTINGS_FILE: settings_text(task.settings, task.url),
            **samples,
        }.items():
            files.write(f"{draft}/{file}", data)
    return ReceivedProblem(folder, True)


def folder_name(title: str) -> str:
    """Letters, digits and hyphens: "A. Two Sums" gives a-two-sums, which a.cpp beside it will find."""
    words = re.findall(
        r"[^\W_]+", unicodedata.normalize("NFKC", title).lower().replace("'", "")
    )
    name = "-".join(words)[:_LONGEST_NAME].rstrip("-") or "problem"
    return f"{name}-problem" if is_part_of_a_problem(name) else name


def _sample_files(task: CompanionProblem) -> dict[str, bytes]:
    numbered = list(enumerate(task.samples, 1))
    if not task.settings.interactive:
        return {
            f"{number}.{ending}": data
            for number, sample in numbered
            for ending, data in zip(("in", "out"), sample, strict=True)
        }
    # One dialogue among many: another solution would ask other questions, so these are only for reading.
    layout = b"# Sample %d\n\nThe interactor wrote:\n\n```\n%b\n```\n\nThe solution wrote:\n\n```\n%b\n```\n"
    pages = [
        layout % (number, heard.rstrip(), said.rstrip())
        for number, (heard, said) in numbered
    ]
    return {DIALOGUES_FILE: b"\n".join(pages)} if pages else {}


def _holds(folder: str, task: CompanionProblem, samples: dict[str, bytes]) -> bool:
    """Whether an earlier click put the same problem there. Its limits may have been edited since."""
    with suppress(OSError, UsageError):
        return (
            all(
                os.path.isfile(f"{folder}/{name}") for name in (SETTINGS_FILE, *samples)
            )
            and read_settings(f"{folder}/{SETTINGS_FILE}", None).title
            == task.settings.title
            and all(
                files.read(f"{folder}/{name}", len(data) + 1) == data
                for name, data in samples.items()
            )
        )
    return False

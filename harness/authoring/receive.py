"""Saves a problem that Competitive Companion sent, in a folder of its own."""

import os
import re
import unicodedata

from harness import files
from harness.authoring.transaction import Transaction
from harness.errors import UsageError
from harness.formats.loose.companion import CompanionProblem
from harness.formats.loose.samples import is_part_of_a_problem
from harness.formats.loose.settings import SETTINGS_FILE, read_settings, settings_text
from harness.records import NamedTuple

DIALOGUES_FILE = "samples.md"
_MAX_NAME_LENGTH = 48  # characters, of up to four bytes each
_DIALOGUE_PAGE = b"""\
# Sample %d

The interactor wrote:

```
%b
```

The solution wrote:

```
%b
```
"""


class ReceivedProblem(NamedTuple):
    """Where a received problem lies."""

    folder: str
    is_new: bool  # false if it was there already


def save(problem: CompanionProblem, target: str) -> ReceivedProblem:
    """Writes the problem's samples and settings to a folder within `target`.

    It only ever makes a new folder, so nothing of a person's can be overwritten.
    """
    samples = _sample_files(problem)
    name = folder_name(problem.settings.title)
    os.makedirs(target, exist_ok=True)
    with files.locked(target), Transaction() as transaction:
        folder = os.path.join(target, name)
        number = 1
        while os.path.lexists(folder):
            if _holds_same_problem(folder, problem, samples):
                return ReceivedProblem(folder, is_new=False)
            number += 1
            folder = os.path.join(target, f"{name}-{number}")

        draft = transaction.draft(folder)
        os.mkdir(draft)
        settings = settings_text(problem.settings, problem.url)
        files.write(f"{draft}/{SETTINGS_FILE}", settings)
        for file_name, data in samples.items():
            files.write(f"{draft}/{file_name}", data)
    return ReceivedProblem(folder, is_new=True)


def folder_name(title: str) -> str:
    """Returns a name of letters, digits and hyphens.

    "A. Two Sums" gives a-two-sums, which a.cpp beside it will find.
    """
    plain_title = unicodedata.normalize("NFKC", title).lower().replace("'", "")
    words = re.findall(r"[^\W_]+", plain_title)
    name = "-".join(words)[:_MAX_NAME_LENGTH].rstrip("-") or "problem"
    if is_part_of_a_problem(name):
        return f"{name}-problem"
    return name


def _sample_files(problem: CompanionProblem) -> dict[str, bytes]:
    if problem.settings.interactive:
        return _dialogue_files(problem)
    sample_files = {}
    for number, (sample_input, answer) in enumerate(problem.samples, 1):
        sample_files[f"{number}.in"] = sample_input
        sample_files[f"{number}.out"] = answer
    return sample_files


def _dialogue_files(problem: CompanionProblem) -> dict[str, bytes]:
    """Another solution would ask other questions, so these are only for reading."""
    pages = [
        _DIALOGUE_PAGE % (number, by_interactor.rstrip(), by_solution.rstrip())
        for number, (by_interactor, by_solution) in enumerate(problem.samples, 1)
    ]
    if not pages:
        return {}
    return {DIALOGUES_FILE: b"\n".join(pages)}


def _holds_same_problem(
    folder: str, problem: CompanionProblem, samples: dict[str, bytes]
) -> bool:
    """An earlier click may have put it there. Its limits may have been edited since."""
    names = (SETTINGS_FILE, *samples)
    if not all(os.path.isfile(f"{folder}/{name}") for name in names):
        return False
    try:
        settings = read_settings(f"{folder}/{SETTINGS_FILE}", None)
        return settings.title == problem.settings.title and all(
            files.read(f"{folder}/{name}", len(data) + 1) == data
            for name, data in samples.items()
        )
    except (OSError, UsageError):
        return False

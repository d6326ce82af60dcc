"""Spots a solution whose repeated runs are probably alike. It is only a hint."""

import re
from contextlib import suppress

from harness import files
from harness.model.problem import Submission

# A seed that changes once a second, in C, C++ or Python.
_SEED_IN_SECONDS = (
    rb"(?i)(?:rand|seed|rng|mt19937|engine).*\btime\s*\(\s*(?:0|NULL|nullptr)\s*\)"
    rb"|seed\s*\(\s*int\s*\(\s*(?:time\.)?time\s*\(\s*\)\s*\)"
)


def is_seeded_by_the_second(submission: Submission) -> bool:
    """Whether a solution's source has the likes of `srand(time(0))`."""
    with suppress(OSError):  # a folder or a command has no one file
        source = files.read(submission.source.path, files.MB)
        return b"\0" not in source and bool(re.search(_SEED_IN_SECONDS, source))
    return False

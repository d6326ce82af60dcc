#!/usr/bin/env python3
"""Runs an input validator of another convention, and exits with 42 if it finds the input valid.

Arguments after `@for=NAME` are only for the validator of that name, and those after `@solution` are the solution's.
A validator that is run on request runs once for each `@for` that names it.
"""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

from harness.export.shipped.calls import (
    INPUT,
    ShippedCall,
    own_folder,
    parsed,
    read_settings,
)

VALID, INVALID = 42, 43


def calls(
    validator: ShippedCall, settings: Any, words: list[str]
) -> Iterator[list[str]]:
    end = words.index("@solution") if "@solution" in words else len(words)
    of_solution = words[end + 1 :] if settings["takes_solution_args"] else []
    given: list[tuple[str, list[str]]] = [("", [])]
    for options, args in (parsed([word]) for word in words[:end]):
        if "for" in options:
            given.append((options["for"], []))
        given[-1][1].extend(args)
    if settings["on_request"]:
        yield from (
            [*validator.args, *args, *of_solution]
            for owner, args in given
            if owner == validator.name
        )
    else:
        owners = ("", validator.name, validator.name.partition(".")[0])
        yield [
            *validator.args,
            *(arg for owner, args in given if owner in owners for arg in args),
            *of_solution,
        ]


def main() -> int:
    settings = read_settings()
    validator = ShippedCall(**settings["validator"])
    folder = f"{own_folder()}/{validator.sources}"
    with tempfile.NamedTemporaryFile() as copy:
        shutil.copyfileobj(sys.stdin.buffer, copy)
        copy.flush()
        for args in calls(validator, settings, sys.argv[1:]):
            with open(copy.name, "rb") as given:
                process = validator.start(
                    [copy.name if arg == INPUT else arg for arg in args],
                    cwd=folder,
                    stdin=given,
                )
            if process.wait() not in settings["valid_statuses"]:
                return INVALID
    return VALID


if __name__ == "__main__":
    sys.exit(main())

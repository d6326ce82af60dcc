#!/usr/bin/env python3
"""Runs an input validator of another convention, and exits with 42 for a valid input.

Arguments after `@for=NAME` are only for the validator of that name, and those after
`@solution` are the solution's. A validator that is run on request runs once for each
`@for` that names it.
"""

import shutil
import sys
import tempfile
from typing import Any, NamedTuple

from harness.export.shipped.calls import (
    INPUT,
    ShippedCall,
    adapter_folder,
    decode_words,
    read_settings,
)

VALID = 42
INVALID = 43


class AddressedArgs(NamedTuple):
    """Arguments for one validator, or for all if the name is empty."""

    validator_name: str
    args: list[str]


def main() -> int:
    """Validates the standard input, and returns the exit status."""
    settings = read_settings()
    validator = ShippedCall(**settings["validator"])
    with tempfile.NamedTemporaryFile() as copy:
        shutil.copyfileobj(sys.stdin.buffer, copy)
        copy.flush()
        for args in args_of_each_run(validator, settings, sys.argv[1:]):
            if run(validator, args, copy.name) not in settings["valid_statuses"]:
                return INVALID
    return VALID


def args_of_each_run(
    validator: ShippedCall, settings: Any, words: list[str]
) -> list[list[str]]:
    """Returns the validator's arguments, once for each time that it must run."""
    solution_args = []
    if "@solution" in words:
        end = words.index("@solution")
        if settings["takes_solution_args"]:
            solution_args = words[end + 1 :]
        words = words[:end]
    sections = split_by_validator(words)

    if settings["on_request"]:
        return [
            [*validator.args, *section.args, *solution_args]
            for section in sections
            if section.validator_name == validator.name
        ]
    own_names = ("", validator.name, validator.name.partition(".")[0])
    args = list(validator.args)
    for section in sections:
        if section.validator_name in own_names:
            args += section.args
    return [args + solution_args]


def split_by_validator(words: list[str]) -> list[AddressedArgs]:
    """Splits the arguments at each `@for`."""
    sections = [AddressedArgs("", [])]
    for word in words:
        options, args = decode_words([word])
        if "for" in options:
            sections.append(AddressedArgs(options["for"], []))
        sections[-1].args.extend(args)
    return sections


def run(validator: ShippedCall, args: list[str], input_path: str) -> int:
    """Runs the validator among its own files, and returns its exit status."""
    args = [input_path if arg == INPUT else arg for arg in args]
    folder = f"{adapter_folder()}/{validator.sources}"
    with open(input_path, "rb") as input_file:
        return validator.start(args, cwd=folder, stdin=input_file).wait()


if __name__ == "__main__":
    sys.exit(main())

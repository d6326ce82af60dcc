"""Finds the tests of a problem's validator and checker, in folders named as by Kattis.

    invalid_input/NAME.in              the validator must reject it
    invalid_output/NAME.{in,ans,out}   the checker must reject the .out
    valid_output/NAME.{in,ans,out}     the checker must accept the .out

A subfolder with a group's name gives its files the arguments of that group.
"""

import os

from harness import files
from harness.model.problem import CheckerTest
from harness.model.test_set import Case, Group, StoredData, TestSet, ValidatorArgs
from harness.model.verdict import Verdict

_OUTPUT_FOLDERS = {"invalid_output": Verdict.WA, "valid_output": Verdict.AC}


def find_invalid_inputs(folder: str, tests: TestSet) -> tuple[Case, ...]:
    """The inputs to reject. One that names no group must be invalid in every group."""
    cases = []
    for name in _names_with(".in", folder, "invalid_input"):
        # It keeps its bytes, since how it was saved may be what is wrong with it.
        case = Case(name, StoredData(f"{folder}/{name}.in"))
        groups: dict[ValidatorArgs, Group] = {}
        for group in _named_group(name, tests) or _subtasks(tests) or [tests.root]:
            groups.setdefault(group.validator_args, group)
        for arguments, group in groups.items():
            label = name if len(groups) == 1 else f"{name}-in-{group.name}"
            cases.append(case._replace(name=label, validations=(arguments,)))
    return tuple(cases)


def find_checker_tests(folder: str, tests: TestSet) -> tuple[CheckerTest, ...]:
    """The outputs to judge. One that lacks its input or its answer is passed over."""
    found = []
    for subfolder, verdict in _OUTPUT_FOLDERS.items():
        for name in _names_with(".out", folder, subfolder):
            stem = f"{folder}/{name}"
            if not (os.path.isfile(f"{stem}.in") and os.path.isfile(f"{stem}.ans")):
                continue
            case = Case(name, StoredData(f"{stem}.in"), StoredData(f"{stem}.ans"))
            for group in _named_group(name, tests):
                case = case._replace(checker_args=group.checker_args)
            found.append(CheckerTest(case, f"{stem}.out", verdict))
    return tuple(found)


def _names_with(ending: str, folder: str, subfolder: str) -> list[str]:
    return [
        os.path.relpath(path, folder).removesuffix(ending)
        for path in files.walk(f"{folder}/{subfolder}")
        if path.endswith(ending)
    ]


def _subtasks(tests: TestSet) -> list[Group]:
    return [group for group in tests.root.groups() if group.name]


def _named_group(name: str, tests: TestSet) -> list[Group]:
    """The group, if any, that a file's subfolder is named after."""
    subfolder = os.path.dirname(name).partition("/")[2]
    return [group for group in _subtasks(tests) if group.name == subfolder]

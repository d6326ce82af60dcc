"""Gives a case the arguments that its settings hold for the solution and for the validators."""

import os
from typing import NamedTuple

from harness.errors import suggest
from harness.formats.kattis.programs import named
from harness.formats.kattis.reader import Reader, Settings
from harness.formats.yaml.node import Node
from harness.formats.yaml.raw import MAP
from harness.model.programs import Source, Words
from harness.model.tests import Case, ValidatorArgs


class Validators(NamedTuple):
    """The programs that settings may name."""

    of_input: list[Source]
    of_output: list[Source]  # none if the default validator is used


def with_arguments(reader: Reader, validators: Validators, case: Case, settings: Settings) -> Case:
    for_output = settings.get("output_validator_args") or settings.get("output_validator_flags")
    for_input = settings.get("input_validator_args") or settings.get("input_validator_flags")
    checker, checker_args = _for_output(reader, for_output, validators.of_output) if for_output else ("", ())
    return case._replace(
        solution_args=settings["args"].words() if "args" in settings else (),
        checker=checker,
        checker_args=checker_args,
        validations=(_for_input(reader, for_input, validators.of_input) if for_input else (),),
    )


def _for_output(reader: Reader, node: Node, programs: list[Source]) -> tuple[str, Words]:
    (name, args), *others = _by_program(reader, node) or (("", ()),)
    if others:
        raise node.error("expected arguments, or the keys 'name' and 'flags'")
    # The legacy format calls a plain string a name, and its tools pass it as arguments.
    if not name and len(args) == 1 and len(programs) > 1 and (chosen := named(args[0], programs)):
        return chosen, ()
    if not name or (not programs and name in ("default", "default_validator")):
        return "", args
    if not (chosen := named(name, programs)):
        raise node.error(f"'{name}' is no output validator in use; {_hint(name, programs)}")
    return chosen, args


def _for_input(reader: Reader, node: Node, programs: list[Source]) -> ValidatorArgs:
    given = _by_program(reader, node)
    for name, _ in given:
        if name and not named(name, programs):
            reader.note(f"{node.place}: the arguments for '{name}' are ignored, as no input validator has that name")
    return given


def _by_program(reader: Reader, node: Node) -> ValidatorArgs:
    if node.kind != MAP:
        return (("", node.words()),)
    entries = reader.settings(node, None)
    if "name" not in entries and "flags" not in entries:
        return tuple((name, value.words()) for name, value in entries.items())
    reader.settings(node, ("name", "flags"))  # for its notes
    name, flags = entries.get("name"), entries.get("flags")
    return ((name.text() if name else "", flags.words() if flags else ()),)


def _hint(name: str, programs: list[Source]) -> str:
    return suggest(name, [os.path.splitext(os.path.basename(program.path))[0] for program in programs])

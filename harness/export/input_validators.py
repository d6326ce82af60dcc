"""The package's input validators: the jury's own, behind adapters where need be."""

import os
from collections.abc import Iterator

from harness.export.adapters import AdapterProgram
from harness.export.entries import CopyOf, Entry, numbered_names, safe_name, under
from harness.export.programs import PackedProgram, pack
from harness.export.shipped.calls import encode_args, encode_option, need_no_encoding
from harness.export.task_types import solution_args
from harness.judging.conventions import CONVENTIONS
from harness.judging.jury_builder import with_detected_convention
from harness.judging.session import Session
from harness.model.problem import Problem
from harness.model.programs import Strings
from harness.model.task_types import JuryProgram
from harness.model.test_set import Case, ValidatorArgs
from harness.records import NamedTuple

# Checktestdata and VIVA scripts, which the package's judge interprets itself.
_SCRIPT_EXTENSIONS = (".ctd", ".viva")


class _PackedValidator(NamedTuple):
    program: JuryProgram
    packed: PackedProgram


class InputValidators:
    """The input validators. Either all of the programs get an adapter, or none does."""

    def __init__(self, session: Session, problem: Problem) -> None:
        self._scripts: list[str] = []
        self._validators: list[_PackedValidator] = []
        for validator in problem.tools.validators:
            if validator.source.path.endswith(_SCRIPT_EXTENSIONS):
                self._scripts.append(validator.source.path)
            else:
                program = _with_known_convention(session, validator)
                packed = pack(session, validator.source)
                self._validators.append(_PackedValidator(program, packed))
        # The format gives a validator the solution's arguments too.
        self._adds_solution_args = bool(solution_args(problem.task_type))
        self._have_adapters = self._need_adapters(problem)
        if not problem.tools.validators:
            session.progress.note(
                "the problem has no input validator, "
                "and the package format asks for one"
            )

    def args(self, validator_args: ValidatorArgs, case: Case) -> Strings:
        """Returns their arguments on one case. shipped/input_adapter explains them."""
        words: list[str] = []
        if not self._have_adapters:
            if self._validators:
                words += self._validators[0].program.args
            for _, args in validator_args:
                words += args
            return tuple(words)

        for validator_name, args in validator_args:
            if validator_name or words:
                words.append(encode_option("for", os.path.basename(validator_name)))
            words += encode_args(args)
        if case.solution_args or self._adds_solution_args:
            words.append(encode_option("solution"))
        return tuple(words)

    def entries(self) -> Iterator[Entry]:
        """Yields the files of input_validators/."""
        for path in self._scripts:
            yield Entry(safe_name(os.path.basename(path)), CopyOf(path))
        stems = [os.path.splitext(packed.name)[0] for _, packed in self._validators]
        folders = ["validator"] if len(stems) == 1 else numbered_names(stems)
        for folder, validator in zip(folders, self._validators, strict=True):
            if self._have_adapters:
                yield from under(folder, self._adapter_entries(validator))
            else:
                yield from under(folder, validator.packed.standalone_entries())

    def _need_adapters(self, problem: Problem) -> bool:
        """The format knows one convention, and gives all validators the same words."""
        if not self._validators:
            return False
        if self._adds_solution_args:
            return True
        common_args = self._validators[0].program.args
        for program, packed in self._validators:
            if program.convention != "kattis" or not packed.is_portable:
                return True
            if program.args != common_args or not need_no_encoding(program.args):
                return True
        for case in (*problem.tests.cases.values(), *problem.tools.invalid_inputs):
            for validator_args in case.validations:
                for validator_name, args in validator_args:
                    if validator_name or not need_no_encoding(args):
                        return True
        return False

    def _adapter_entries(self, validator: _PackedValidator) -> Iterator[Entry]:
        program = validator.program
        adapter = AdapterProgram("input_adapter.py")
        settings = {
            "validator": adapter.add(program, validator.packed),
            "valid_statuses": CONVENTIONS[program.convention].valid_statuses,
            "on_request": program.on_request,
            "takes_solution_args": not self._adds_solution_args,
        }
        return adapter.entries(settings)


def _with_known_convention(session: Session, validator: JuryProgram) -> JuryProgram:
    if validator.convention in CONVENTIONS:
        return validator
    return with_detected_convention(
        validator, session.programs.jury_program(validator.source)
    )

"""Builds mutants and probes, in the cheapest way that gives the same behaviour.

A Python mutant is a copy of its original's files. Mutants in other languages share
a schema where they can.
"""

import math
import os
import shutil
import warnings
from collections.abc import Iterator, Sequence
from itertools import count
from types import CodeType

from harness import files
from harness.harden.faults.fault import FaultKind
from harness.harden.faults.syntax import Dialect
from harness.harden.mutants import Mutant, MutantStatus
from harness.harden.originals import MutatedFile
from harness.harden.parsed_source import INSTRUMENTATION, faults_with_errors
from harness.harden.runs import Runnable
from harness.judging.session import Session
from harness.model.programs import BuildFailure, Program
from harness.process.monitor.cores import available_cores
from harness.search.deadline import Deadline
from harness.store.digests import file_digest

_MAX_MUTANTS_PER_SCHEMA = 120
_PIECES_OF_FAILED_SCHEMA = 4  # if no fault can be blamed for its failure

Batch = list[Mutant]  # of one file, for one compilation


class MutantBuilder:
    """Makes mutants and probes runnable."""

    def __init__(self, session: Session) -> None:
        self._programs = session.programs
        self._parallel_builds = session.options.jobs or available_cores()
        self._folder = f"{session.folder}/mutants"
        self._copy_numbers = count(1)
        self._known_bytecode: dict[MutatedFile, set[object]] = {}
        os.mkdir(self._folder)
        self._script_runner = f"{self._folder}/run_script.py"
        shutil.copyfile(f"{INSTRUMENTATION}/run_script.py.txt", self._script_runner)

    def build_probes(self, mutated_files: Sequence[MutatedFile]) -> None:
        """Gives each file its probe, or None if that does not build."""
        compiled = [file for file in mutated_files if not _is_python(file)]
        sources = [file.solution_with(file.parsed.probe_text()) for file in compiled]
        for file, built in zip(compiled, self._programs.build(sources), strict=True):
            file.probe = self._runnable_if_built(built)
        for file in filter(_is_python, mutated_files):
            file.probe = self._python_copy(file, file.parsed.probe_text())

    def build(self, mutants: Sequence[Mutant], deadline: Deadline) -> None:
        """Makes each mutant runnable, or marks it as broken or as the same code.

        Those that are left when time runs out stay as they are.
        """
        sharing: dict[MutatedFile, Batch] = {}
        alone: list[Batch] = []
        for mutant in mutants:
            if deadline.expired:
                return
            if _is_python(mutant.file):
                self._build_python(mutant)
            elif _fits_in_schema(mutant):
                sharing.setdefault(mutant.file, []).append(mutant)
            else:
                alone.append([mutant])
        schemata = []
        for batch in sharing.values():
            schemata += _split(batch, math.ceil(len(batch) / _MAX_MUTANTS_PER_SCHEMA))
        self._compile(schemata + alone, deadline)

    def rebuild_alone(
        self, mutants: Sequence[Mutant], deadline: Deadline
    ) -> Iterator[list[Mutant]]:
        """Takes mutants out of their schemata, and yields them a few at a time.

        Only that shows which are the same code as their original. Those are left out.
        """
        sharing = [
            mutant for mutant in mutants if mutant.runnable and mutant.runnable.schema
        ]
        for start in range(0, len(sharing), self._parallel_builds):
            if deadline.expired:
                return
            few = sharing[start : start + self._parallel_builds]
            self._compile([[mutant] for mutant in few], deadline)
            yield [mutant for mutant in few if mutant.status is MutantStatus.ALIVE]

    def _compile(self, pending: list[Batch], deadline: Deadline) -> None:
        while pending and not deadline.expired:
            batches = pending[: self._parallel_builds]
            pending = pending[self._parallel_builds :]
            texts = [_text_of(batch) for batch in batches]
            programs = self._programs.build(
                batch[0].file.solution_with(text)
                for batch, text in zip(batches, texts, strict=True)
            )
            for batch, text, built in zip(batches, texts, programs, strict=True):
                if isinstance(built, BuildFailure):
                    pending = _batches_to_retry(batch, text, built) + pending
                elif len(batch) > 1:
                    self._share_schema(batch, built)
                elif _binary_of(built) == _binary_of(batch[0].file.original.built):
                    batch[0].status = MutantStatus.SAME
                else:
                    batch[0].runnable = self._runnable_if_built(built)

    def _share_schema(self, batch: Batch, built: Program) -> None:
        schema = self._programs.as_solution(built)
        for number, mutant in enumerate(batch, 1):
            with_fault = schema._replace(env=(*schema.env, f"JUDGE_MUTANT={number}"))
            mutant.runnable = Runnable(with_fault, schema=schema)

    def _runnable_if_built(self, built: Program | BuildFailure) -> Runnable | None:
        if isinstance(built, BuildFailure):
            return None
        return Runnable(self._programs.as_solution(built))

    def _build_python(self, mutant: Mutant) -> None:
        file = mutant.file
        if file not in self._known_bytecode:
            self._known_bytecode[file] = {_bytecode_of(file.parsed.source)}
        text = file.parsed.mutant_text(mutant.fault)
        bytecode = _bytecode_of(text)
        if bytecode is None:
            mutant.status = MutantStatus.BROKEN
        elif bytecode in self._known_bytecode[file] and not mutant.extra:
            mutant.status = MutantStatus.SAME
        else:
            self._known_bytecode[file].add(bytecode)
            mutant.runnable = self._python_copy(file, text)

    def _python_copy(self, file: MutatedFile, text: bytes) -> Runnable | None:
        """A Python solution with other text in one of its files."""
        built = file.original.built
        runs_in_place = not any(
            word.startswith(built.origin.snapshot) for word in built.argv
        )
        if runs_in_place:
            (rebuilt,) = self._programs.build([file.solution_with(text)])
            return self._runnable_if_built(rebuilt)
        cold = self._copy_snapshot(file, text)
        if not built.python_files:
            return Runnable(cold)
        interpreter, script = cold.argv[:2]
        warm = cold._replace(
            argv=(interpreter, self._script_runner),
            python_files=(self._script_runner, *built.python_files),
            env=(*cold.env, f"JUDGE_SCRIPT={script}"),
        )
        return Runnable(cold, warm)

    def _copy_snapshot(self, file: MutatedFile, text: bytes) -> Program:
        """A solution's program, pointed at a copy of its files with one changed."""
        built = file.original.built
        program = file.original.program
        copy = f"{self._folder}/{next(self._copy_numbers)}"

        def in_copy(path: str) -> str:
            return path.replace(built.origin.snapshot, copy)

        shutil.copytree(built.origin.snapshot, copy, copy_function=shutil.copyfile)
        # The build may have renamed the file, so it is known by its text.
        changed_path = next(
            path
            for _, path in built.files
            if files.read(path).endswith(file.parsed.source)
        )
        files.write(in_copy(changed_path), text)

        # All copies share one sandbox, since a new one costs more than a small case.
        access = program.access
        if access:
            access = access._replace(own=(*access.own, self._folder))
        return program._replace(
            argv=tuple(map(in_copy, program.argv)),
            access=access,
            files=tuple((name, in_copy(path)) for name, path in program.files),
            links=tuple((name, in_copy(path)) for name, path in program.links),
            origin=program.origin._replace(snapshot=copy),
        )


def _is_python(file: MutatedFile) -> bool:
    return file.parsed.dialect is Dialect.PYTHON


def _fits_in_schema(mutant: Mutant) -> bool:
    # An overrun's effect depends on what lies beside the array, which a schema moves.
    if mutant.fault.kind is FaultKind.ARRAY:
        return False
    # A schema wraps the same statements as the probe, so it would not build either.
    if mutant.file.probe is None:
        return False
    return mutant.file.parsed.statement_of(mutant.fault) is not None


def _text_of(batch: Batch) -> bytes:
    parsed = batch[0].file.parsed
    if len(batch) == 1:
        return parsed.mutant_text(batch[0].fault)
    return parsed.schema_text([mutant.fault for mutant in batch])


def _split(batch: Batch, pieces: int) -> list[Batch]:
    """Up to so many batches of about the same size, none of them empty."""
    return [batch[start::pieces] for start in range(min(pieces, len(batch)))]


def _batches_to_retry(batch: Batch, text: bytes, failure: BuildFailure) -> list[Batch]:
    """Marks the mutants that broke a build, and regroups the others."""
    if len(batch) == 1:
        batch[0].status = MutantStatus.BROKEN
        return []
    guilty = faults_with_errors(text, batch[0].file.name, failure.message)
    if guilty:
        innocent = []
        for number, mutant in enumerate(batch, 1):
            if number in guilty:
                mutant.status = MutantStatus.BROKEN
            else:
                innocent.append(mutant)
        return _split(innocent, 1)
    # Java finds a missing return or assignment far from the statement that was dropped.
    dropping = [mutant for mutant in batch if _changes_control_flow(mutant)]
    others = [mutant for mutant in batch if not _changes_control_flow(mutant)]
    if dropping and others:
        return [others, dropping]
    return _split(batch, _PIECES_OF_FAILED_SCHEMA)


def _changes_control_flow(mutant: Mutant) -> bool:
    """Whether its fault drops a statement, or swaps `break` and `continue`."""
    return mutant.fault.edits[0].before in (b";", b"break", b"continue")


def _binary_of(program: Program) -> list[str]:
    """The digests of all that the compiler wrote."""
    folder = f"{os.path.dirname(program.origin.snapshot)}/out"
    return [file_digest(path) for path in files.walk(folder)]


def _bytecode_of(source: bytes) -> object:
    """A value that is equal for sources with the same code, or None for no code."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return _without_positions(
                compile(source, "mutant", "exec", dont_inherit=True)
            )
    except (SyntaxError, ValueError):
        return None


def _without_positions(constant: object) -> object:
    if not isinstance(constant, CodeType):
        return repr(constant)
    inner = tuple(map(_without_positions, constant.co_consts))
    return constant.co_code, constant.co_names, constant.co_varnames, inner

"""Builds mutants, by the cheapest way that gives the same behaviour.

A Python mutant is a copy of its original's tree. Mutants in other languages share a schema where they can.
"""

import os
import shutil
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import count, takewhile
from types import CodeType

from harness import files
from harness.harden.faults.fault import Fault, FaultKind
from harness.harden.faults.syntax import Dialect
from harness.harden.originals import AIDS, MutatedFile, blamed
from harness.harden.runs import Deadline, HardeningInput, Kill, Runnable
from harness.judging.session import Session
from harness.model.programs import BuildFailure, Program
from harness.process.monitor.cores import available_cores
from harness.store.digests import file_digest

# The programs that the test set should catch, and what has become of each.

_REST_GROWTH = 12


class MutantStatus(StrEnum):
    UNJUDGED = "not judged"
    BROKEN = "does not build"
    SAME = "same code"
    KILLED = "killed"  # by the test set as it was
    ALIVE = "not told apart"
    UNTRIED = "not hunted"  # it passes the test set, and was run on no new input; only reports have this fate
    CAUGHT = "caught"  # by an input that the hunt found
    JURY_FAILED = "jury failed"


@dataclass(eq=False, kw_only=True)
class WrongProgram:
    """As it stands, a wrong solution that the user named."""

    name: str
    runnable: Runnable | None = None
    fate: MutantStatus = MutantStatus.UNJUDGED
    case: str = ""  # on which it failed
    failure: Kill | None = None
    jury_failed_on: HardeningInput | None = None  # an input of the hunt
    tries: int = 0  # on inputs of the hunt
    slow_tries: int = 0  # those on which it passed the scaled time limit
    rest: int = 0  # the inputs that it sits out after such a try
    extra: bool = (
        False  # a cap that is there to draw the hunt on, and so no part of the measure
    )

    def takes_turn(self) -> bool:
        self.rest -= 1
        return self.rest < 0

    def note_try(self, slow: bool) -> None:
        self.tries += 1
        self.slow_tries += slow
        self.rest = _REST_GROWTH**self.slow_tries if slow else 0


@dataclass(eq=False, kw_only=True)
class Mutant(WrongProgram):
    subject: MutatedFile
    fault: Fault
    site: int | None
    gauge: tuple[int, int] | None = None  # the one that it caps, and the cap
    reached: bool | None = None  # by some case of the test set, where that is known


def mutant_of(subject: MutatedFile, fault: Fault) -> Mutant:
    return Mutant(
        name=subject.original.name,
        subject=subject,
        fault=fault,
        site=subject.listing.site_of(fault),
    )


def capped(subject: MutatedFile, gauge: int, cap: int, extra: bool) -> Mutant:
    mutant = mutant_of(subject, subject.listing.gauges[gauge].filled(cap))
    return replace(mutant, gauge=(gauge, cap), extra=extra)


_MOST_IN_SCHEMA = 120
_PIECES = 4  # into which a schema is cut, if no fault can be blamed for its failure

Batch = list[Mutant]  # for one build


class MutantBuilder:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._at_once = session.options.jobs or available_cores()
        self._folder = f"{session.folder}/mutants"
        self._numbers = count(1)
        self._codes: dict[MutatedFile, set[object]] = {}
        os.mkdir(self._folder)
        self._starter = shutil.copyfile(
            f"{AIDS}/starter.py.txt", f"{self._folder}/starter.py"
        )

    def add_probes(self, subjects: Sequence[MutatedFile]) -> None:
        compiled = [
            subject
            for subject in subjects
            if subject.listing.dialect is not Dialect.PYTHON
        ]
        built = self._session.build(
            subject.holding(subject.listing.probed()) for subject in compiled
        )
        for subject, program in zip(compiled, built, strict=True):
            subject.probe = (
                Runnable(self._session.as_solution(program))
                if isinstance(program, Program)
                else None
            )
        for subject in (subject for subject in subjects if subject not in compiled):
            subject.probe = self._script(subject, subject.listing.probed())

    def build(self, mutants: Sequence[Mutant], deadline: Deadline) -> None:
        """Gives each a runnable or a fate, unless time runs out."""
        shared: dict[MutatedFile, Batch] = {}
        alone: list[Batch] = []
        for mutant in mutants:
            subject = mutant.subject
            if deadline.passed:
                return
            if subject.listing.dialect is Dialect.PYTHON:
                self._build_script(mutant)
            # What an overrun does depends on what lies beside the array, and a schema moves that.
            elif (
                subject.probe
                and mutant.fault.kind is not FaultKind.ARRAY
                and subject.listing.unit_of(mutant.fault)
            ):
                shared.setdefault(subject, []).append(mutant)
            else:
                alone.append([mutant])
        schemata = [
            piece
            for batch in shared.values()
            for piece in _cut(batch, -(-len(batch) // _MOST_IN_SCHEMA))
        ]
        self._compile([*schemata, *alone], deadline)

    def built_alone(
        self, mutants: Sequence[Mutant], deadline: Deadline
    ) -> Iterator[list[Mutant]]:
        """Takes mutants out of their schemata, a few at a time. Only that shows which are the same code."""
        sharing = [
            mutant for mutant in mutants if mutant.runnable and mutant.runnable.blank
        ]
        for start in takewhile(
            lambda _: not deadline.passed, range(0, len(sharing), self._at_once)
        ):
            few = sharing[start : start + self._at_once]
            self._compile([[mutant] for mutant in few], deadline)
            yield [mutant for mutant in few if mutant.fate is MutantStatus.ALIVE]

    def _compile(self, pending: list[Batch], deadline: Deadline) -> None:
        while pending and not deadline.passed:
            batches, pending = pending[: self._at_once], pending[self._at_once :]
            texts = [_text_of(batch) for batch in batches]
            sources = [
                batch[0].subject.holding(data)
                for batch, data in zip(batches, texts, strict=True)
            ]
            for batch, data, built in zip(
                batches, texts, self._session.build(sources), strict=True
            ):
                if isinstance(built, BuildFailure):
                    pending[:0] = _retries(batch, data, built)
                elif len(batch) > 1:
                    program = self._session.as_solution(built)
                    for number, mutant in enumerate(batch, 1):
                        chosen = program._replace(
                            env=(*program.env, f"JUDGE_MUTANT={number}")
                        )
                        mutant.runnable = Runnable(chosen, blank=program)
                elif _binary_of(built) == _binary_of(batch[0].subject.original.built):
                    batch[0].fate = MutantStatus.SAME
                else:
                    batch[0].runnable = Runnable(self._session.as_solution(built))

    def _build_script(self, mutant: Mutant) -> None:
        subject = mutant.subject
        data = subject.listing.mutated(mutant.fault)
        if subject not in self._codes:
            self._codes[subject] = {_bytecode_of(subject.listing.source)}
        if (code := _bytecode_of(data)) is None:
            mutant.fate = MutantStatus.BROKEN
        elif code in self._codes[subject] and not mutant.extra:
            mutant.fate = MutantStatus.SAME
        else:
            self._codes[subject].add(code)
            mutant.runnable = self._script(subject, data)

    def _script(self, subject: MutatedFile, data: bytes) -> Runnable | None:
        """All copies share one sandbox, since setting one up costs more than a small case does."""
        built, program = subject.original.built, subject.original.program
        snapshot, tree = built.origin.snapshot, f"{self._folder}/{next(self._numbers)}"
        if not any(
            word.startswith(snapshot) for word in built.argv
        ):  # it runs where it lies
            (copy,) = self._session.build([subject.holding(data)])
            return (
                Runnable(self._session.as_solution(copy))
                if isinstance(copy, Program)
                else None
            )

        def moved(path: str) -> str:
            return path.replace(snapshot, tree)

        shutil.copytree(snapshot, tree, copy_function=shutil.copyfile)
        own = (
            path
            for _, path in built.files
            if files.read(path).endswith(subject.listing.source)
        )
        files.write(moved(next(own)), data)
        exact = program._replace(
            argv=tuple(map(moved, program.argv)),
            access=program.access
            and program.access._replace(own=(*program.access.own, self._folder)),
            files=tuple((name, moved(path)) for name, path in program.files),
            links=tuple((name, moved(path)) for name, path in program.links),
            origin=program.origin._replace(snapshot=tree),
        )
        if not built.script:
            return Runnable(exact)
        warm = exact._replace(
            argv=(exact.argv[0], self._starter),
            script=(self._starter, *built.script),
            env=(*exact.env, f"JUDGE_SCRIPT={exact.argv[1]}"),
        )
        return Runnable(exact, warm)


def _text_of(batch: Batch) -> bytes:
    listing = batch[0].subject.listing
    return (
        listing.schema([mutant.fault for mutant in batch])
        if len(batch) > 1
        else listing.mutated(batch[0].fault)
    )


def _cut(batch: Batch, pieces: int) -> list[Batch]:
    return [batch[start::pieces] for start in range(min(pieces, len(batch)))]


def _retries(batch: Batch, schema: bytes, failure: BuildFailure) -> Iterator[Batch]:
    guilty = (
        blamed(schema, batch[0].subject.name, failure.message)
        if len(batch) > 1
        else {1}
    )
    for number in guilty:
        batch[number - 1].fate = MutantStatus.BROKEN
    rest = [mutant for number, mutant in enumerate(batch, 1) if number not in guilty]
    # Java finds a missing return or assignment far from the statement that was dropped.
    dropping = [
        mutant
        for mutant in rest
        if mutant.fault.edits[0].before in (b";", b"break", b"continue")
    ]
    if guilty:
        yield from _cut(rest, 1)
    elif 0 < len(dropping) < len(rest):
        yield from ([mutant for mutant in rest if mutant not in dropping], dropping)
    else:
        yield from _cut(rest, _PIECES)


def _binary_of(program: Program) -> list[str]:
    return [
        file_digest(path)
        for path in files.walk(f"{os.path.dirname(program.origin.snapshot)}/out")
    ]


def _bytecode_of(source: bytes) -> object:
    """Without line numbers. None if it does not compile."""

    def essence(value: object) -> object:
        if not isinstance(value, CodeType):
            return repr(value)
        return (
            value.co_code,
            value.co_names,
            value.co_varnames,
            tuple(map(essence, value.co_consts)),
        )

    try:
        with warnings.catch_warnings(action="ignore"):
            return essence(compile(source, "mutant", "exec", dont_inherit=True))
    except (SyntaxError, ValueError):
        return None

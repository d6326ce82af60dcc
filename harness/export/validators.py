"""The package's input validators and its output validator: the jury's own programs, behind adapters where need be."""

import ast
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property

from harness.build import scan
from harness.export.entries import Entry, numbered, safe, under
from harness.export.programs import KIT_COPY, AdapterProgram, PackedProgram, pack
from harness.export.shipped.calls import option, spelled
from harness.export.survey import process_args
from harness.judging.conventions import CONVENTIONS
from harness.judging.jury_build import assemble, recognised
from harness.judging.session import Session
from harness.model.problem import Problem
from harness.model.programs import Words
from harness.model.results import SubmissionResult
from harness.model.task_types import (
    BatchTask,
    CommunicationTask,
    InteractiveTask,
    JuryProgram,
    RunTwiceTask,
)
from harness.model.test_set import Case, LegacyGrading, Points, ValidatorArgs

_FORMAT_FLAGS = r"case_sensitive|space_change_sensitive|float_(absolute_|relative_)?tolerance|[-+.\d][-+.\deE]*"
_TESTLIB_SCORE = rb"quitp|\b_pc\b|partially|\b_points|['\"]points|exit\s*\(\s*7\s*\)"
_DECLARATIVE = (".ctd", ".viva")
_LIBRARIES = ("testlib.h", "harness/kit.py", KIT_COPY)


def _are_plain(args: Iterable[str]) -> bool:
    """They come through being joined with spaces, and split again."""
    return all(re.fullmatch(r"[^\s'\"\\]+", arg) for arg in args)


class OutputValidator:
    """`wrap` puts it behind the adapter, which can do more with a score than any judge."""

    def __init__(
        self,
        session: Session,
        problem: Problem,
        submission_results: Iterable[SubmissionResult],
    ) -> None:
        self._problem, self._protocol = problem, assemble(session, problem).task_type
        self._packed = {
            each: pack(session, each.source) for each in self._protocol.programs
        }
        self._compare = (
            self._protocol.compare
            if isinstance(self._protocol, BatchTask) and not self._packed
            else ()
        )
        self._results = [
            result
            for submission_result in submission_results
            for _, result in submission_result.cases
        ]
        self._score_file = ""
        self.wrapped = not self._stands_alone()

    def _stands_alone(self) -> bool:
        args = [
            *self._own_args,
            *(
                arg
                for case in self._problem.tests.cases.values()
                for arg in case.checker_args
            ),
        ]
        if not self._packed:
            return all(re.fullmatch(_FORMAT_FLAGS, arg) for arg in args)
        (program, packed), *others = self._packed.items()
        is_alone = (
            isinstance(self._protocol, BatchTask | InteractiveTask) and not others
        )
        return (
            is_alone
            and program.convention == "kattis"
            and packed.as_it_is
            and _are_plain(args)
        )

    @property
    def _own_args(self) -> Words:
        return self._compare or tuple(arg for each in self._packed for arg in each.args)

    @property
    def is_default(self) -> bool:
        return not self._packed and not self.wrapped

    @cached_property
    def gives_points(self) -> bool:
        """Whether an accepted case may get a score in points."""
        if isinstance(grading := self._problem.tests.root.scoring, LegacyGrading):
            return grading.needs_score
        seen = any(result.score is not None for result in self._results)
        return seen or any(_may_give_points(*pair) for pair in self._packed.items())

    @cached_property
    def gives_scores(self) -> bool:
        """Whether an accepted case may earn anything but its worth. In doubt it may, which only costs an adapter."""
        if isinstance(self._problem.tests.root.scoring, LegacyGrading):
            return self.gives_points
        seen = any(result.fraction is not None for result in self._results)
        return (
            seen
            or self.gives_points
            or any(_may_give_shares(*pair) for pair in self._packed.items())
        )

    def wrap(self, score_file: str) -> None:
        self.wrapped, self._score_file = True, score_file

    @property
    def flags(self) -> Words:
        """Its arguments on every case."""
        return () if self.wrapped else self._own_args

    def args(
        self, case: Case, worth: float | None = 0, scale: float = 1, scored: bool = True
    ) -> Words:
        """Its further arguments on one case. They name the worth only if they must, so that groups can share a run."""
        if not self.wrapped:
            return case.checker_args
        options = [option("only", case.checker)] if case.checker else []
        if self._score_file and not scored:
            options.append(option("unscored"))
        elif self._score_file and worth is None:
            options.append(option("unbounded"))
        elif self._score_file:
            options += [option("worth", worth)] if self.gives_points else []
            options += [option("scale", scale)] if scale != 1 else []
        return (*options, *spelled(case.checker_args))

    def entries(self) -> Iterator[Entry]:
        if not self.wrapped:
            yield from (
                entry for packed in self._packed.values() for entry in packed.alone()
            )
            return
        adapter = AdapterProgram("output_adapter.py")
        calls = {
            each: adapter.add(each, packed) for each, packed in self._packed.items()
        }
        settings: dict[str, object] = {}
        match self._protocol:
            case InteractiveTask(interactor=interactor):
                settings = {"interactor": calls[interactor]}
            case RunTwiceTask(interactor=first, talks_twice=talks_twice):
                settings = {
                    "interactor": first and calls[first],
                    "talks_twice": talks_twice,
                }
            case CommunicationTask(manager=manager, with_log=with_log):
                settings = {"manager": calls[manager], "with_log": with_log}
        settings |= {
            "checkers": [calls[each] for each in self._protocol.checkers],
            "compare": self._compare,
        }
        settings |= {"score_file": self._score_file, "scores_count": self._scores_count}
        yield from adapter.entries(settings)

    @property
    def _scores_count(self) -> bool:
        """Whether the judge itself would take a score into account, or hold it against the jury."""
        rules = (group.scoring for group in self._problem.tests.groups())
        return any(isinstance(each, Points) and each.maximum != 0 for each in rules)


def _own_files(packed: PackedProgram) -> dict[str, bytes]:
    return {
        name: data
        for name, data in packed.files.items()
        if not name.endswith(_LIBRARIES)
    }


def _may_give_points(program: JuryProgram, packed: PackedProgram) -> bool:
    if program.convention not in ("kattis", "plain"):
        return program.absolute_points and _may_give_shares(program, packed)
    return any(
        re.search(rb"score\.txt|['\"/]score['\"]", data)
        for data in _own_files(packed).values()
    )


def _may_give_shares(program: JuryProgram, packed: PackedProgram) -> bool:
    own = _own_files(packed)
    if program.convention in ("testlib", "testlib.h"):
        return any(re.search(_TESTLIB_SCORE, data) for data in own.values())
    if (
        program.convention not in ("kattis", "plain")
        or not own
        or any(b"score" in data for data in own.values())
    ):
        return True
    return any(
        _accepts_with_score(data) for name, data in own.items() if scan.is_python(name)
    )


def _accepts_with_score(text: bytes) -> bool:
    """The kit's `accept` takes the score as its second argument."""
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(text)):
            if (
                isinstance(node, ast.Call)
                and ast.unparse(node.func).endswith("accept")
                and len(node.args) > 1
            ):
                return True
    return False


class InputValidators:
    def __init__(self, session: Session, problem: Problem) -> None:
        self._declarative = [
            each
            for each in problem.tools.validators
            if each.source.path.endswith(_DECLARATIVE)
        ]
        programs = [
            each for each in problem.tools.validators if each not in self._declarative
        ]
        self._packed = [
            (_as_built(session, each), pack(session, each.source)) for each in programs
        ]
        cases = (*problem.tests.cases.values(), *problem.tools.invalid_inputs)
        given = [
            pair
            for case in cases
            for validation in case.validations
            for pair in validation
        ]
        given += [("", each.args) for each in programs]
        self._adds_args = bool(process_args(problem.task_type))
        self.wrapped = bool(programs) and not (
            all(
                each.convention == "kattis" and packed.as_it_is
                for each, packed in self._packed
            )
            and not self._adds_args
            and all(not owner and _are_plain(args) for owner, args in given)
            and len({each.args for each in programs}) == 1
        )
        if not problem.tools.validators:
            session.progress.note(
                "the problem has no input validator, and the package format asks for one"
            )

    def args(self, validation: ValidatorArgs, case: Case) -> Words:
        if not self.wrapped:
            own = self._packed[0][0].args if self._packed else ()
            return (*own, *(arg for _, args in validation for arg in args))
        words: list[str] = []
        for owner, args in validation:
            words += [option("for", os.path.basename(owner))] if owner or words else []
            words += spelled(args)
        return (
            (*words, option("solution"))
            if case.solution_args or self._adds_args
            else tuple(words)
        )

    def entries(self) -> Iterator[Entry]:
        for each in self._declarative:
            yield safe(os.path.basename(each.source.path)), each.source.path
        stems = [os.path.splitext(packed.name)[0] for _, packed in self._packed]
        names = ["validator"] if len(stems) == 1 else numbered(stems)
        for name, (program, packed) in zip(names, self._packed, strict=True):
            yield from under(
                name, self._adapted(program, packed) if self.wrapped else packed.alone()
            )

    def _adapted(
        self, validator: JuryProgram, packed: PackedProgram
    ) -> Iterator[Entry]:
        adapter, convention = AdapterProgram("input_adapter.py"), validator.convention
        return adapter.entries(
            {
                "validator": adapter.add(validator, packed),
                "valid_statuses": (0, 42)
                if convention == "plain"
                else (CONVENTIONS[convention].valid_status,),
                "on_request": validator.on_request,
                "takes_solution_args": not self._adds_args,
            }
        )


def _as_built(session: Session, validator: JuryProgram) -> JuryProgram:
    if validator.convention in CONVENTIONS:
        return validator
    return recognised(validator, session.jury_program(validator.source))

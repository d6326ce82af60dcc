"""The settings and the data of a legacy package."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from harness.export.data import CaseWriter, PlacedCase, validations
from harness.export.entries import (
    CURRENT,
    Entry,
    NotExportable,
    as_yaml,
    numbered,
    plain_number,
    under,
)
from harness.export.programs import SHIPPED, PackedProgram
from harness.export.subtasks import (
    ExportSubtask,
    Mode,
    SubtaskLayout,
    WeightedCase,
    most_of,
    pass_fail,
)
from harness.export.survey import is_interactive
from harness.export.validators import InputValidators, OutputValidator
from harness.model.problem import Problem
from harness.model.test_set import CaseRef, Group, LegacyGrading
from harness.text import number


class LegacyGroupFolder(NamedTuple):
    name: str
    grading: LegacyGrading
    members: Sequence["LegacyGroupFolder | PlacedCase"]

    def is_custom(self) -> bool:
        return self.grading.custom or any(
            isinstance(each, LegacyGroupFolder) and each.is_custom()
            for each in self.members
        )


class LegacyPackageWriter:
    """`layout` is None for a problem that is graded the legacy way already.

    With partial scores, a case scores its share of its worth, and the custom grader turns that into points. So a case
    has the same arguments in every group, and a judge runs it once.
    """

    def __init__(
        self,
        problem: Problem,
        layout: SubtaskLayout | None,
        inputs: InputValidators,
        output: OutputValidator,
    ):
        self._problem, self._inputs, self._output = problem, inputs, output
        self._scored = problem.scoring.scored
        self._partial = self._scored and output.gives_scores
        if layout is None and output.wrapped and self._partial:
            output.wrap("score.txt")
        elif layout and output.gives_scores:
            output.wrap("score.txt" if self._scored else "")
        self._root = (
            self._of_layout(layout) if layout else self._as_it_is(problem.tests.root)
        )

    def settings(self) -> dict[str, object]:
        problem = self._problem
        traits = {
            "custom": True,
            "interactive": is_interactive(problem.task_type),
            "score": self._partial,
        }
        grading = {"show_test_data_groups": True} | (
            {"objective": "min"} if problem.scoring.minimise else {}
        )
        return {
            "type": "scoring" if self._scored else "pass-fail",
            "validation": "default"
            if self._output.is_default
            else " ".join(filter(traits.get, traits)),
            "validator_flags": " ".join(self._output.flags) or None,
            "grading": grading if self._scored else None,
        }

    def limits(self) -> dict[str, object]:
        accepted, too_slow = (
            plain_number(max(1, margin)) for margin in self._problem.margins
        )
        return {"time_multiplier": accepted, "time_safety_margin": too_slow}

    def entries(
        self, cases: CaseWriter, grader: PackedProgram | None
    ) -> Iterator[Entry]:
        yield ".timelimit", f"{number(self._problem.limits.time_s)}\n".encode()
        role = "interactor" if is_interactive(self._problem.task_type) else "checker"
        yield from under(f"output_validators/{role}", self._output.entries())
        if self._root.is_custom():
            yield from (
                under("graders/grader", grader.alone())
                if grader
                else [("graders/grader.py", _GRADER)]
            )
        yield from self._data("data", self._root, cases, inherits=False)

    def _data(
        self, path: str, folder: LegacyGroupFolder, cases: CaseWriter, inherits: bool
    ) -> Iterator[Entry]:
        """`inherits` says that a folder above gives the validators arguments."""
        own = [member for member in folder.members if isinstance(member, PlacedCase)]
        if len({each.output_args for each in own}) > 1:
            raise NotExportable(
                f"the cases of group {folder.name} give the validator different arguments",
                CURRENT,
            )
        flags = {
            "input_validator_flags": own[0].input_args
            if len({each.input_args for each in own}) == 1
            else (),
            "output_validator_flags": own[0].output_args if own else (),
        }
        given = {key: " ".join(args) for key, args in flags.items() if args or inherits}
        yield (
            f"{path}/testdata.yaml",
            as_yaml(self._grading_keys(folder.grading) | given),
        )
        names = [
            member.name if isinstance(member, LegacyGroupFolder) else member.ref.name
            for member in folder.members
        ]
        for name, member in zip(
            names if path == "data" else numbered(names), folder.members, strict=True
        ):
            if isinstance(member, LegacyGroupFolder):
                yield from self._data(
                    f"{path}/{name}", member, cases, inherits or any(flags.values())
                )
                continue
            # problemtools takes a link for a result to reuse, and refuses one between different arguments.
            yield from cases.entries(
                f"{path}/{name}", member.ref.case, kind=member.output_args
            )
            if member.ref.why:
                yield f"{path}/{name}.desc", f"{member.ref.why}\n".encode()

    def _grading_keys(self, grading: LegacyGrading) -> dict[str, object]:
        """Every key is given, since one that is left out is inherited."""
        keys: dict[str, object] = {
            "on_reject": "break" if grading.stop_on_reject else "continue",
            "grading": "custom" if grading.custom else "default",
            "grader_flags": " ".join(grading.flags),
        }
        scores = {
            "accept_score": plain_number(grading.accept_score),
            "reject_score": plain_number(grading.reject_score),
            "range": f"{plain_number(grading.lowest)} {plain_number(grading.highest)}",
        }
        return keys | scores if self._scored else keys

    def _placed(self, stakes: Sequence[WeightedCase]) -> list[PlacedCase]:
        tests = self._problem.tests
        given = validations(tests, [stake.ref for stake in stakes])
        cases = (tests.cases[stake.ref.case] for stake in stakes)
        return [
            PlacedCase(
                ref, self._output.args(case, worth), self._inputs.args(validation, case)
            )
            for (ref, worth), case, validation in zip(stakes, cases, given, strict=True)
        ]

    def _as_it_is(self, group: Group) -> LegacyGroupFolder:
        assert isinstance(group.scoring, LegacyGrading)
        own = [
            WeightedCase(member, None)
            for member in group.members
            if isinstance(member, CaseRef)
        ]
        placed = iter(self._placed(own) if own else ())
        members = [
            member
            for member in group.members
            if isinstance(member, CaseRef) or any(member.refs())
        ]
        return LegacyGroupFolder(
            group.name,
            group.scoring,
            [
                self._as_it_is(m) if isinstance(m, Group) else next(placed)
                for m in members
            ],
        )

    def _of_layout(self, layout: SubtaskLayout) -> LegacyGroupFolder:
        subtasks = [self._with_needs(subtask) for subtask in layout.subtasks]
        mode: Mode = "min" if layout.by_least else "sum"
        # The default grader would accept a submission for passing a group that gives no points.
        custom = (
            self._scored
            and mode == "sum"
            and not all(each.points != 0 for each in layout.subtasks)
        )
        secret = LegacyGroupFolder(
            "secret", self._over(mode, layout.points, custom=custom), subtasks
        )
        samples = (
            [self._subtask(pass_fail("sample", layout.samples, 0))]
            if layout.samples
            else []
        )
        top = self._over("sum", layout.points)
        return LegacyGroupFolder(
            "",
            top._replace(flags=("ignore_sample",)) if self._scored else top,
            [*samples, secret],
        )

    def _with_needs(self, subtask: ExportSubtask) -> LegacyGroupFolder:
        """The cases that it needs come first in it, for no points, and judging it stops if one fails."""
        if not subtask.needs:
            return self._subtask(subtask)
        needed = [
            self._subtask(
                pass_fail(f"needs-{need.name.replace('/', '-')}", need.refs, 0)
            )
            for need in subtask.needs
        ]
        grading = LegacyGrading(
            flags=("first_error", "sum"), lowest=0, highest=_highest(subtask.points)
        )
        return LegacyGroupFolder(
            subtask.name, grading, [*needed, self._subtask(subtask)]
        )

    def _subtask(self, subtask: ExportSubtask) -> LegacyGroupFolder:
        """Only a folder has a worth and arguments, so cases that differ in those go into folders of their own."""
        name, stakes, points = subtask.name, subtask.stakes, subtask.points
        mode: Mode = "min" if subtask.mode == "pass-fail" else subtask.mode
        pairs = zip(stakes, self._placed(stakes), strict=True)
        folders = []
        for (worth, *_), run in groupby(
            pairs, lambda pair: (pair[0].worth, *pair[1][1:])
        ):
            members = [placed for _, placed in run]
            worth = 1 if mode == "product" else worth
            most = most_of(mode, [worth] * len(members))
            weight = 1 if worth is None else worth
            folders.append(
                LegacyGroupFolder(
                    "part",
                    self._over(mode, most, weight, custom=self._partial),
                    members,
                )
            )
        if mode == "product":
            return LegacyGroupFolder(
                name, self._over(mode, points, points or 0, custom=True), folders
            )
        return (
            folders[0]._replace(name=name)
            if len(folders) == 1
            else LegacyGroupFolder(name, self._over(mode, points), folders)
        )

    def _over(
        self, mode: Mode, most: float | None, weight: float = 1, custom: bool = False
    ) -> LegacyGrading:
        """A group that scores anything must be accepted, or the format drops its score."""
        if not self._scored:
            return LegacyGrading()
        flags = (
            ("first_error", mode, "accept_if_any_accepted")
            if mode == "sum"
            else ("first_error", mode)
        )
        return LegacyGrading(
            stop_on_reject=mode != "sum",
            custom=custom,
            flags=(mode, str(plain_number(weight))) if custom else flags,
            accept_score=weight,
            lowest=0,
            highest=_highest(most),
        )


_GRADER = f"{SHIPPED}/grader.py"


def _highest(most: float | None) -> float:
    """problemtools rounds a score to six places before it holds it to the range."""
    return math.inf if most is None else max(most, round(most, 6))

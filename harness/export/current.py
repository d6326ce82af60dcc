"""The settings and the data of a 2025-09 package."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from harness.build.snapshot import contents
from harness.export.data import CaseWriter, validations
from harness.export.entries import (
    CURRENT,
    LEGACY,
    Entry,
    NotExportable,
    as_yaml,
    numbered,
    plain_number,
    under,
)
from harness.export.subtasks import (
    ExportSubtask,
    Prerequisite,
    SubtaskLayout,
    WeightedCase,
    most_of,
    pass_fail,
)
from harness.export.survey import (
    ExportRuns,
    is_interactive,
    passes_of,
    process_args,
    said_by,
)
from harness.export.validators import InputValidators, OutputValidator
from harness.formats.transcripts import INTERACTOR, SOLUTION
from harness.model.programs import Words
from harness.model.test_set import Case, StoredData

_SAMPLE = -1


class _Group(NamedTuple):
    """A subtask, or a part of one, as the format can score it."""

    subtask: ExportSubtask
    requires: tuple[int, ...] = ()  # the places of earlier groups, or _SAMPLE
    is_gate: bool = False  # it only repeats another's cases, for `require_pass` to name

    @property
    def max_score(self) -> int | None:
        """The format has only whole ones. What a case earns is then scaled down by the adapter."""
        worths = [stake.worth for stake in self.subtask.stakes]
        most = (
            self.subtask.points
            if self.subtask.mode != "min" or None in worths
            else max(filter(None, worths))
        )
        return None if most is None else math.ceil(round(most, 9))

    def scale(self, stake: WeightedCase) -> float:
        if not self.max_score or stake.worth is None:
            return 1
        scale = (
            stake.worth
            * (len(self.subtask.stakes) if self.subtask.mode == "sum" else 1)
            / self.max_score
        )
        return 1 if math.isclose(scale, 1) else scale


class CurrentPackageWriter:
    def __init__(
        self,
        survey: ExportRuns,
        layout: SubtaskLayout,
        inputs: InputValidators,
        output: OutputValidator,
    ) -> None:
        self._survey, self._problem, self._layout = survey, survey.problem, layout
        self._inputs, self._output = inputs, output
        self._scored = self._problem.scoring.scored
        self._groups = _groups(layout)
        self._names = [
            f"secret/{name}"
            for name in numbered([group.subtask.name for group in self._groups])
        ]
        # A validator must use one of the two score files on all cases, and only score.txt can be unbounded.
        self._in_points = any(group.max_score is None for group in self._groups)
        scales = any(
            group.scale(stake) != 1
            for group in self._groups
            for stake in group.subtask.stakes
        )
        # A score in a pass-fail group is a judge error.
        silences = output.gives_scores and any(
            group.subtask.points == 0 for group in self._groups
        )
        if scales or silences or (output.wrapped and output.gives_scores):
            output.wrap(
                ("score.txt" if self._in_points else "score_multiplier.txt")
                if self._scored
                else ""
            )

    def settings(self) -> dict[str, object]:
        task_type = self._problem.task_type
        traits = {
            "interactive": is_interactive(task_type),
            "multi-pass": passes_of(task_type) > 1,
        }
        types = [
            "scoring" if self._scored else "pass-fail",
            *filter(traits.get, traits),
        ]
        return {
            "problem_format_version": CURRENT,
            "type": types if len(types) > 1 else types[0],
        }

    def limits(self) -> dict[str, object]:
        time_s, passes = (
            plain_number(self._problem.limits.time_s),
            passes_of(self._problem.task_type),
        )
        accepted, too_slow = (float(max(1, margin)) for margin in self._problem.margins)
        return {
            "time_limit": time_s,
            **({"time_resolution": time_s} if time_s % 1 else {}),
            "time_multipliers": {
                "ac_to_time_limit": accepted,
                "time_limit_to_tle": too_slow,
            },
            **({"validation_passes": passes} if passes > 1 else {}),
        }

    def folders_of(self, group: str) -> list[str]:
        """Those that hold the cases of one of the problem's groups, and no others."""
        held = [
            (name, {ref.group for ref in each.subtask.refs})
            for name, each in zip(self._names, self._groups, strict=True)
            if not each.is_gate
        ]
        held.append(("sample", {ref.group for ref in self._layout.samples}))
        return [name for name, groups in held if groups == {group}]

    def entries(self, cases: CaseWriter) -> Iterator[Entry]:
        yield from under("output_validator", self._output.entries())
        if self._layout.samples:
            yield from self._folder(
                "sample",
                _Group(pass_fail("sample", self._layout.samples, 0)),
                {},
                cases,
            )
        if self._scored:
            most = None if self._in_points else self._layout.points
            mode = "min" if self._layout.by_least else "sum"
            secret = {
                "max_score": "unbounded" if most is None else math.ceil(most),
                "score_aggregation": mode,
            }
            yield "data/secret/test_group.yaml", as_yaml(secret)
        for name, group in zip(self._names, self._groups, strict=True):
            required = [
                "sample" if place == _SAMPLE else self._names[place]
                for place in group.requires
            ]
            scoring: dict[str, object] = {
                "max_score": "unbounded"
                if group.max_score is None
                else group.max_score,
                "score_aggregation": group.subtask.mode,
                "require_pass": required or None,
            }
            yield from self._folder(name, group, scoring if self._scored else {}, cases)
        invalid = self._problem.tools.invalid_inputs
        for name, case in zip(
            numbered([case.name for case in invalid]), invalid, strict=True
        ):
            if isinstance(case.input, StoredData):
                yield f"data/invalid_input/{name}.in", case.input.path
            if isinstance(case.input, StoredData) and (
                args := self._inputs.args(case.validations[0], case)
            ):
                yield (
                    f"data/invalid_input/{name}.yaml",
                    as_yaml({"input_validator_args": list(args)}),
                )

    def _folder(
        self, name: str, group: _Group, scoring: dict[str, object], cases: CaseWriter
    ) -> Iterator[Entry]:
        tests, stakes = self._problem.tests, group.subtask.stakes
        held = [tests.cases[stake.ref.case] for stake in stakes]
        given = zip(held, validations(tests, group.subtask.refs), strict=True)
        arguments = {
            "args": [
                (*process_args(self._problem.task_type), *case.solution_args)
                for case in held
            ],
            "input_validator_args": [
                self._inputs.args(validation, case) for case, validation in given
            ],
            "output_validator_args": [
                self._output_args(group, *pair)
                for pair in zip(stakes, held, strict=True)
            ],
        }
        shared = {
            key: list(each[0]) or None
            for key, each in arguments.items()
            if len(set(each)) == 1
        }
        yield f"data/{name}/test_group.yaml", as_yaml(scoring | shared)
        for place, stem in enumerate(numbered([stake.ref.name for stake in stakes])):
            stem, case = f"data/{name}/{stem}", held[place]
            yield from cases.entries(stem, case.name)
            own = {
                key: list(each[place])
                for key, each in arguments.items()
                if key not in shared and each[place]
            }
            if own or stakes[place].ref.why:
                yield (
                    f"{stem}.yaml",
                    as_yaml({"description": stakes[place].ref.why or None, **own}),
                )
            yield from under(
                f"{stem}.files", contents(case.files).items() if case.files else ()
            )
            if (
                name == "sample"
                and (dialogue := self._survey.dialogues.get(case.name)) is not None
            ):
                yield f"{stem}.in.download", said_by(INTERACTOR, dialogue)
                yield f"{stem}.ans.download", said_by(SOLUTION, dialogue)

    def _output_args(self, group: _Group, stake: WeightedCase, case: Case) -> Words:
        scale = stake.worth or 0 if self._in_points else group.scale(stake)
        scored = group.subtask.mode != "pass-fail"
        return (
            *self._output.flags,
            *self._output.args(case, stake.worth, scale, scored),
        )


def _groups(layout: SubtaskLayout) -> list[_Group]:
    """`require_pass` may name only a pass-fail group, so the cases of any other are repeated in one, for no points."""
    groups: list[_Group] = []

    def place_of(need: Prerequisite) -> int:
        wanted = {ref.case for ref in need.refs}
        if wanted == {ref.case for ref in layout.samples}:
            return _SAMPLE
        for place, group in enumerate(groups):
            if group.subtask.mode == "pass-fail" and wanted == {
                ref.case for ref in group.subtask.refs
            }:
                return place
        if layout.by_least:
            raise NotExportable(
                f"the score is that of the least group, and one of them needs {need.name}",
                LEGACY,
            )
        groups.append(
            _Group(pass_fail(f"{need.name}-passed", need.refs, 0), is_gate=True)
        )
        return len(groups) - 1

    for subtask in layout.subtasks:
        requires = tuple(dict.fromkeys(map(place_of, subtask.needs)))
        groups += [_Group(part, requires) for part in _parts(subtask, layout.by_least)]
    return groups


def _parts(subtask: ExportSubtask, must_stay_whole: bool) -> Sequence[ExportSubtask]:
    """The format shares a group's points equally among its cases."""
    if subtask.mode == "product":
        raise NotExportable(
            f"group {subtask.name} multiplies the partial scores of its cases", LEGACY
        )
    if subtask.mode == "pass-fail" and plain_number(subtask.points or 0) % 1:
        return [subtask._replace(mode="min")]
    if subtask.mode != "sum":
        return [subtask]
    runs = [
        (worth, tuple(run))
        for worth, run in groupby(subtask.stakes, lambda stake: stake.worth)
    ]
    if must_stay_whole and len(runs) > 1:
        raise NotExportable(
            f"the cases of group {subtask.name} differ in points, under a least score",
            LEGACY,
        )
    parts = (
        subtask._replace(stakes=run, points=most_of("sum", [worth] * len(run)))
        for worth, run in runs
    )
    return [
        part._replace(mode="pass-fail") if part.points == 0 else part for part in parts
    ]

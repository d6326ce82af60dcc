"""The settings and the data/ folder of a 2025-09 package."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from harness.authoring.verify.inputs import stored_path
from harness.build.snapshot import contents
from harness.export.cases import CaseWriter, choose_validator_args
from harness.export.entries import (
    CURRENT,
    LEGACY,
    CopyOf,
    Entry,
    ExportTarget,
    NotExportable,
    numbered_names,
    plain_number,
    under,
    yaml_entry,
)
from harness.export.input_validators import InputValidators
from harness.export.output_validator import OutputValidator
from harness.export.subtasks import (
    ExportSubtask,
    Prerequisite,
    SubtaskLayout,
    WeightedCase,
    max_score,
    pass_fail_subtask,
)
from harness.export.task_types import is_interactive, pass_count, solution_args
from harness.model.problem import Credits, Problem
from harness.model.programs import Strings
from harness.model.test_set import Case, CaseRef, StoredData
from harness.model.verdict import Verdict
from harness.records import NamedTuple

_SAMPLE_INDEX = -1  # stands for data/sample among the indices of the secret groups


class _DataGroup(NamedTuple):
    """A folder of data/: a subtask, or a part of one, as the format can score it."""

    subtask: ExportSubtask
    requires: tuple[int, ...] = ()  # the indices of earlier groups
    is_gate: bool = False  # it only repeats another's cases, for `require_pass` to name

    @property
    def max_score(self) -> int | None:
        """Its points, rounded up to the whole number that the format demands."""
        points = self.subtask.points
        case_points = [case.points for case in self.subtask.cases]
        if self.subtask.mode == "min" and None not in case_points:
            points = max(filter(None, case_points))
        if points is None:
            return None
        return math.ceil(round(points, 9))

    def scale(self, case: WeightedCase) -> float:
        """Returns what the adapter multiplies a score by, to undo that rounding."""
        if not self.max_score or case.points is None:
            return 1
        points = case.points
        if self.subtask.mode == "sum":
            points *= len(self.subtask.cases)
        scale = points / self.max_score
        if math.isclose(scale, 1):
            return 1
        return scale


class CurrentPackageWriter:
    """Lists the parts of a package that are particular to the 2025-09 format."""

    def __init__(
        self,
        problem: Problem,
        target: ExportTarget,
        layout: SubtaskLayout,
        input_validators: InputValidators,
        output_validator: OutputValidator,
    ) -> None:
        self._problem = problem
        self._target = target
        self._layout = layout
        self._input_validators = input_validators
        self._output_validator = output_validator
        self._is_scored = problem.scoring.scored
        self._groups = _secret_groups(layout)
        names = numbered_names([group.subtask.name for group in self._groups])
        self._folders = [f"secret/{name}" for name in names]
        self._is_unbounded = any(group.max_score is None for group in self._groups)
        if self._adapter_must_report_scores():
            output_validator.use_adapter(self._score_file())

    def settings(self) -> dict[str, object]:
        """Returns this format's own keys of problem.yaml."""
        types = []  # pass-fail goes without saying beside another
        if self._is_scored:
            types.append("scoring")
        if is_interactive(self._problem.task_type):
            types.append("interactive")
        if pass_count(self._problem.task_type) > 1:
            types.append("multi-pass")
        type_value: object = " ".join(types) or "pass-fail"
        if len(types) > 1 and not self._target.for_domjudge:  # which takes no list
            type_value = types
        return {
            "problem_format_version": CURRENT,
            "type": type_value,
            **_credit_settings(self._problem.credits),
        }

    def limits(self) -> dict[str, object]:
        """Returns this format's own keys under `limits` in problem.yaml."""
        time_s = plain_number(self._problem.limits.time_s)
        limits: dict[str, object] = {"time_limit": time_s}
        if time_s % 1:
            limits["time_resolution"] = time_s
        margins = self._problem.margins
        limits["time_multipliers"] = {
            "ac_to_time_limit": float(max(1, margins.accepted)),
            "time_limit_to_tle": float(max(1, margins.too_slow)),
        }
        passes = pass_count(self._problem.task_type)
        if passes > 1:
            limits["validation_passes"] = passes
        return limits

    def group_folders(self) -> dict[str, list[str]]:
        """Returns, by group of the problem, the folders that hold just its cases."""
        refs_by_folder = {
            folder: group.subtask.refs
            for folder, group in zip(self._folders, self._groups, strict=True)
            if not group.is_gate
        }
        refs_by_folder["sample"] = self._layout.samples
        folders: dict[str, list[str]] = {}
        for folder, refs in refs_by_folder.items():
            group_names = {ref.group for ref in refs}
            if len(group_names) == 1:
                folders.setdefault(group_names.pop(), []).append(folder)
        # If some of a group's cases lie elsewhere, so may its expected verdict.
        for group in self._problem.tests.groups():
            own = folders.get(group.name, ())
            held = {ref.case for folder in own for ref in refs_by_folder[folder]}
            if any(ref.case not in held for ref in group.refs()):
                folders.pop(group.name, None)
        return folders

    def entries(self, cases: CaseWriter) -> Iterator[Entry]:
        """Yields the output validator and data/."""
        yield from under("output_validator", self._output_validator.entries())
        if self._layout.samples:
            samples = pass_fail_subtask("sample", self._layout.samples, points=0)
            yield from self._group_entries("sample", _DataGroup(samples), {}, cases)
        if self._is_scored:
            yield yaml_entry("data/secret/test_group.yaml", self._secret_scoring())
        for folder, group in zip(self._folders, self._groups, strict=True):
            scoring = self._group_scoring(group)
            yield from self._group_entries(folder, group, scoring, cases)
        yield from self._invalid_input_entries()
        if not is_interactive(self._problem.task_type):
            yield from self._checker_test_entries()

    def _adapter_must_report_scores(self) -> bool:
        for group in self._groups:
            if any(group.scale(case) != 1 for case in group.subtask.cases):
                return True
        if not self._output_validator.gives_scores:
            return False
        # A score in a group without points is a judge error, so it must be held back.
        has_pointless_group = any(group.subtask.points == 0 for group in self._groups)
        return has_pointless_group or self._output_validator.has_adapter

    def _score_file(self) -> str:
        """A validator must use one file on all cases. Only score.txt has no bound."""
        if not self._is_scored:
            return ""
        if self._is_unbounded:
            return "score.txt"
        return "score_multiplier.txt"

    def _secret_scoring(self) -> dict[str, object]:
        points = self._layout.points
        highest: int | str = "unbounded"
        if not self._is_unbounded and points is not None:
            highest = math.ceil(points)
        return {"max_score": highest, "score_aggregation": self._layout.mode}

    def _group_scoring(self, group: _DataGroup) -> dict[str, object]:
        if not self._is_scored:
            return {}
        required = []
        for index in group.requires:
            if index == _SAMPLE_INDEX:
                required.append("sample")
            else:
                required.append(self._folders[index])
        return {
            "max_score": "unbounded" if group.max_score is None else group.max_score,
            "score_aggregation": group.subtask.mode,
            "require_pass": required or None,
        }

    def _group_entries(
        self,
        folder: str,
        group: _DataGroup,
        scoring: dict[str, object],
        cases: CaseWriter,
    ) -> Iterator[Entry]:
        """Arguments go into test_group.yaml if every case has the same ones."""
        arguments = self._arguments_by_case(group)
        shared = {
            key: list(args) or None
            for key, args in arguments[0].items()
            if all(other[key] == args for other in arguments)
        }
        if scoring or any(shared.values()):  # DOMjudge fails on an empty one
            yield yaml_entry(f"data/{folder}/test_group.yaml", scoring | shared)

        refs = group.subtask.refs
        names = numbered_names([ref.name for ref in refs])
        for name, ref, case_arguments in zip(names, refs, arguments, strict=True):
            stem = f"data/{folder}/{name}"
            case = self._problem.tests.cases[ref.case]
            yield from cases.entries(stem, case.name)
            own = {
                key: list(args)
                for key, args in case_arguments.items()
                if args and key not in shared
            }
            if own or ref.why:
                yield yaml_entry(
                    f"{stem}.yaml", {"description": ref.why or None, **own}
                )
            if case.files:
                for file_name, path in contents(case.files).items():
                    yield Entry(f"{stem}.files/{file_name}", CopyOf(path))

    def _arguments_by_case(self, group: _DataGroup) -> list[dict[str, Strings]]:
        """Returns each case's arguments for the solution and for the validators."""
        tests = self._problem.tests
        common_args = solution_args(self._problem.task_type)
        validator_args = choose_validator_args(tests, group.subtask.refs)
        arguments = []
        for weighted, args in zip(group.subtask.cases, validator_args, strict=True):
            case = tests.cases[weighted.ref.case]
            arguments.append(
                {
                    "args": (*common_args, *case.solution_args),
                    "input_validator_args": self._input_validators.args(args, case),
                    "output_validator_args": self._output_args(group, weighted, case),
                }
            )
        return arguments

    def _output_args(
        self, group: _DataGroup, weighted: WeightedCase, case: Case
    ) -> Strings:
        if self._is_unbounded:  # score.txt holds points, and not a share
            scale = weighted.points or 0
        else:
            scale = group.scale(weighted)
        case_args = self._output_validator.case_args(
            case,
            points=weighted.points,
            scale=scale,
            is_scored=group.subtask.mode != "pass-fail",
        )
        return (*self._output_validator.common_args, *case_args)

    def _invalid_input_entries(self) -> Iterator[Entry]:
        cases = self._problem.tools.invalid_inputs
        names = numbered_names([case.name for case in cases])
        for name, case in zip(names, cases, strict=True):
            if not isinstance(case.input, StoredData):
                continue
            stem = f"data/invalid_input/{name}"
            yield Entry(f"{stem}.in", CopyOf(case.input.path))
            args = self._input_validators.args(case.validations[0], case)
            if args:
                yield yaml_entry(f"{stem}.yaml", {"input_validator_args": list(args)})

    def _checker_test_entries(self) -> Iterator[Entry]:
        tests = self._problem.tools.checker_tests
        names = numbered_names([test.case.name for test in tests])
        for name, (case, output, verdict) in zip(names, tests, strict=True):
            folder = "valid_output" if verdict is Verdict.AC else "invalid_output"
            stem = f"data/{folder}/{name}"
            yield Entry(f"{stem}.in", CopyOf(stored_path(case.input)))
            yield Entry(f"{stem}.ans", CopyOf(stored_path(case.answer)))
            yield Entry(f"{stem}.out", CopyOf(output))
            own_args = self._output_validator.case_args(case, None, is_scored=False)
            args = [*self._output_validator.common_args, *own_args]
            if args:
                yield yaml_entry(f"{stem}.yaml", {"output_validator_args": args})


def _credit_settings(credits: Credits) -> dict[str, object]:
    settings: dict[str, object] = {}
    if credits.author:
        settings["credits"] = {"authors": re.split(r"\s*,\s*", credits.author)}
    if credits.source_url:
        name = credits.source or credits.source_url
        settings["source"] = {"name": name, "url": credits.source_url}
    elif credits.source:
        settings["source"] = credits.source
    settings["license"] = credits.license or None
    settings["rights_owner"] = credits.rights_owner or None
    return settings


def _secret_groups(layout: SubtaskLayout) -> list[_DataGroup]:
    """Returns the folders of data/secret.

    `require_pass` may name only a pass-fail group. So the cases of any other
    prerequisite are repeated in such a group, for no points.
    """
    groups: list[_DataGroup] = []
    for subtask in layout.subtasks:
        requires = []
        for prerequisite in subtask.prerequisites:
            index = _index_of(prerequisite, groups, layout.samples)
            if index is None:
                index = len(groups)
                groups.append(_gate(prerequisite, layout))
            if index not in requires:
                requires.append(index)
        for part in _split_by_points(subtask, must_stay_whole=layout.mode == "min"):
            groups.append(_DataGroup(part, tuple(requires)))
    return groups


def _index_of(
    prerequisite: Prerequisite, groups: Sequence[_DataGroup], samples: Sequence[CaseRef]
) -> int | None:
    """Finds a pass-fail group with exactly the prerequisite's cases."""
    wanted = {ref.case for ref in prerequisite.refs}
    if wanted == {ref.case for ref in samples}:
        return _SAMPLE_INDEX
    for index, group in enumerate(groups):
        subtask = group.subtask
        if subtask.mode == "pass-fail" and wanted == {ref.case for ref in subtask.refs}:
            return index
    return None


def _gate(prerequisite: Prerequisite, layout: SubtaskLayout) -> _DataGroup:
    if layout.mode == "min":  # a group for no points would be the least
        raise NotExportable(
            "the score is that of the least group, "
            f"and one of them needs {prerequisite.name}",
            other_format=LEGACY,
        )
    name = f"{prerequisite.name}-passed"
    subtask = pass_fail_subtask(name, prerequisite.refs, points=0)
    return _DataGroup(subtask, is_gate=True)


def _split_by_points(
    subtask: ExportSubtask, must_stay_whole: bool
) -> list[ExportSubtask]:
    """Splits a subtask, since the format shares a group's points equally."""
    if subtask.mode == "product":
        raise NotExportable(
            f"group {subtask.name} multiplies the partial scores of its cases",
            other_format=LEGACY,
        )
    if subtask.mode == "pass-fail" and plain_number(subtask.points or 0) % 1:
        return [subtask._replace(mode="min")]  # only a score can be scaled down
    if subtask.mode != "sum":
        return [subtask]

    parts = []
    for _, run in groupby(subtask.cases, key=lambda case: case.points):
        cases = tuple(run)
        points = max_score("sum", [case.points for case in cases])
        part = subtask._replace(cases=cases, points=points)
        if points == 0:
            part = part._replace(mode="pass-fail")
        parts.append(part)
    if must_stay_whole and len(parts) > 1:
        raise NotExportable(
            f"the cases of group {subtask.name} differ in points, under a least score",
            other_format=LEGACY,
        )
    return parts

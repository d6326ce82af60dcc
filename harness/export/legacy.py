"""The settings and the data/ folder of a legacy package."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby

from harness.export.cases import CaseWriter, choose_validator_args
from harness.export.entries import (
    CURRENT,
    CopyOf,
    Entry,
    NotExportable,
    numbered_names,
    plain_number,
    under,
    yaml_entry,
)
from harness.export.input_validators import InputValidators
from harness.export.output_validator import OutputValidator
from harness.export.programs import SHIPPED, PackedProgram
from harness.export.subtasks import (
    ExportSubtask,
    ScoreMode,
    SubtaskLayout,
    WeightedCase,
    max_score,
    pass_fail_subtask,
)
from harness.export.task_types import is_interactive
from harness.model.problem import Problem
from harness.model.programs import Strings
from harness.model.test_set import CaseRef, Group, LegacyGrading
from harness.records import NamedTuple


class _CaseInFolder(NamedTuple):
    """A case in a folder of data/, with the validators' arguments for it."""

    ref: CaseRef
    points: float | None
    output_args: Strings
    input_args: Strings

    @property
    def name(self) -> str:
        return self.ref.name


class _DataFolder(NamedTuple):
    """A folder of data/, which is a test group."""

    name: str
    grading: LegacyGrading
    members: Sequence["_DataFolder | _CaseInFolder"]

    def needs_custom_grader(self) -> bool:
        return self.grading.custom or any(
            isinstance(member, _DataFolder) and member.needs_custom_grader()
            for member in self.members
        )


class LegacyPackageWriter:
    """Lists the parts of a package that are particular to the legacy format.

    `layout` is None for a problem that is graded the legacy way already.

    With partial scores, a case scores its share of its points, and a custom grader
    turns that into points. So a case has the same arguments in every group, and a judge
    runs it once.
    """

    def __init__(
        self,
        problem: Problem,
        layout: SubtaskLayout | None,
        input_validators: InputValidators,
        output_validator: OutputValidator,
    ) -> None:
        self._problem = problem
        self._input_validators = input_validators
        self._output_validator = output_validator
        self._is_scored = problem.scoring.scored
        # A pass-fail layout is graded as the format does by default.
        self._states_grading = self._is_scored or layout is None
        self._partial_scores = self._is_scored and output_validator.gives_scores
        if layout is None:
            if output_validator.has_adapter and self._partial_scores:
                output_validator.use_adapter("score.txt")
            self._root = self._folder_of_group(problem.tests.root)
        else:
            if output_validator.gives_scores:
                output_validator.use_adapter("score.txt" if self._is_scored else "")
            self._root = self._folder_of_layout(layout)

    def settings(self) -> dict[str, object]:
        """Returns this format's own keys of problem.yaml."""
        settings: dict[str, object] = {
            "type": None,
            "validation": None,
            "validator_flags": " ".join(self._output_validator.common_args) or None,
        }
        # Pass-fail is the default, and `bt upgrade` loses a validation beside a type.
        if self._output_validator.is_default:
            settings["type"] = "pass-fail"
        else:
            settings["validation"] = self._validation()
        if self._is_scored:
            grading: dict[str, object] = {"show_test_data_groups": True}
            if self._problem.scoring.minimise:
                grading["objective"] = "min"
            settings["type"] = "scoring"
            settings["grading"] = grading
        settings |= {
            key: value or None for key, value in self._problem.credits._asdict().items()
        }
        return settings

    def limits(self) -> dict[str, object]:
        """Returns this format's own keys under `limits` in problem.yaml."""
        margins = self._problem.margins
        return {
            "time_multiplier": plain_number(max(1, margins.accepted)),
            "time_safety_margin": plain_number(max(1, margins.too_slow)),
        }

    def entries(
        self, cases: CaseWriter, grader: PackedProgram | None
    ) -> Iterator[Entry]:
        """Yields the output validator, any custom grader and data/."""
        folder = "output_validators/checker"
        if is_interactive(self._problem.task_type):
            folder = "output_validators/interactor"
        yield from under(folder, self._output_validator.entries())
        if self._root.needs_custom_grader():
            if grader:
                yield from under("graders/grader", grader.standalone_entries())
            else:
                yield Entry("graders/grader.py", CopyOf(f"{SHIPPED}/grader.py"))
        yield from self._folder_entries("data", self._root, cases, inherits_args=False)

    def _validation(self) -> str:
        words = ["custom"]
        if is_interactive(self._problem.task_type):
            words.append("interactive")
        if self._partial_scores:
            words.append("score")
        return " ".join(words)

    # From a tree of folders to files.

    def _folder_entries(
        self, path: str, folder: _DataFolder, cases: CaseWriter, inherits_args: bool
    ) -> Iterator[Entry]:
        """`inherits_args` says that a folder above gives the validators arguments."""
        flags = _validator_flags(folder)
        settings: dict[str, object] = {}
        if self._states_grading:
            settings = self._grading_settings(folder.grading)
        for key, args in flags.items():
            if args or inherits_args:
                settings[key] = " ".join(args)
        if settings:
            yield yaml_entry(f"{path}/testdata.yaml", settings)

        names = [member.name for member in folder.members]
        if path != "data":  # sample and secret keep their names
            names = numbered_names(names)
        passes_args_on = inherits_args or any(flags.values())
        for name, member in zip(names, folder.members, strict=True):
            stem = f"{path}/{name}"
            if isinstance(member, _DataFolder):
                yield from self._folder_entries(stem, member, cases, passes_args_on)
                continue
            # problemtools takes a link for a result to reuse, and refuses one between
            # different arguments.
            yield from cases.entries(stem, member.ref.case, link_key=member.output_args)
            # DOMjudge may show a sample's description to teams.
            if member.ref.why and not path.startswith("data/sample"):
                yield Entry(f"{stem}.desc", f"{member.ref.why}\n".encode())

    def _grading_settings(self, grading: LegacyGrading) -> dict[str, object]:
        """Every key is given, since one that is left out is inherited."""
        on_reject = "break" if grading.stop_on_reject else "continue"
        grader = "custom" if grading.custom else "default"
        settings: dict[str, object] = {
            "on_reject": on_reject,
            "grading": grader,
            "grader_flags": " ".join(grading.flags),
        }
        if self._is_scored:
            settings["accept_score"] = plain_number(grading.accept_score)
            settings["reject_score"] = plain_number(grading.reject_score)
            lowest = plain_number(grading.lowest)
            settings["range"] = f"{lowest} {plain_number(grading.highest)}"
        return settings

    # From groups or subtasks to a tree of folders.

    def _folder_of_group(self, group: Group) -> _DataFolder:
        """Carries a legacy package's own group over as it is."""
        assert isinstance(group.scoring, LegacyGrading)
        refs = [member for member in group.members if isinstance(member, CaseRef)]
        cases = iter(self._with_args([WeightedCase(ref, None) for ref in refs]))
        members: list[_DataFolder | _CaseInFolder] = []
        for member in group.members:
            if isinstance(member, CaseRef):
                members.append(next(cases))
            elif any(member.refs()):
                members.append(self._folder_of_group(member))
        return _DataFolder(group.name, group.scoring, members)

    def _folder_of_layout(self, layout: SubtaskLayout) -> _DataFolder:
        folders = []
        if layout.samples:
            samples = pass_fail_subtask("sample", layout.samples, points=0)
            folders.append(self._folder_of_subtask(samples))

        # The default grader would accept a submission for passing a group that gives
        # no points.
        has_pointless_group = any(subtask.points == 0 for subtask in layout.subtasks)
        secret_grading = self._grading(
            layout.mode,
            layout.points,
            custom=layout.mode == "sum" and has_pointless_group,
        )
        subtasks = [
            self._folder_with_prerequisites(subtask) for subtask in layout.subtasks
        ]
        folders.append(_DataFolder("secret", secret_grading, subtasks))

        grading = self._grading("sum", layout.points)
        if self._is_scored:
            grading = grading._replace(flags=("ignore_sample",))
        return _DataFolder("", grading, folders)

    def _folder_with_prerequisites(self, subtask: ExportSubtask) -> _DataFolder:
        """The prerequisites come first, for no points. A failure stops the judging."""
        if not subtask.prerequisites:
            return self._folder_of_subtask(subtask)
        folders = []
        for prerequisite in subtask.prerequisites:
            name = f"needs-{prerequisite.name.replace('/', '-')}"
            required = pass_fail_subtask(name, prerequisite.refs, points=0)
            folders.append(self._folder_of_subtask(required))
        folders.append(self._folder_of_subtask(subtask))
        grading = LegacyGrading(
            flags=("first_error", "sum"), lowest=0, highest=_range_end(subtask.points)
        )
        return _DataFolder(subtask.name, grading, folders)

    def _folder_of_subtask(self, subtask: ExportSubtask) -> _DataFolder:
        """Cases that differ in points or arguments need separate folders."""
        mode = subtask.mode
        if mode == "pass-fail":
            mode = "min"
        runs = groupby(
            self._with_args(subtask.cases),
            key=lambda case: (case.points, case.output_args, case.input_args),
        )
        parts = [self._folder_of_like_cases(mode, list(run)) for _, run in runs]
        if mode == "product":
            weight = subtask.points or 0
            grading = self._grading(mode, subtask.points, weight=weight, custom=True)
            return _DataFolder(subtask.name, grading, parts)
        if len(parts) == 1:
            return parts[0]._replace(name=subtask.name)
        return _DataFolder(subtask.name, self._grading(mode, subtask.points), parts)

    def _folder_of_like_cases(
        self, mode: ScoreMode, cases: Sequence[_CaseInFolder]
    ) -> _DataFolder:
        points = cases[0].points
        if mode == "product":  # the folder above multiplies by the subtask's points
            points = 1
        weight = points
        if weight is None:  # the validator's score counts as it is
            weight = 1
        grading = self._grading(
            mode,
            max_score(mode, [points] * len(cases)),
            weight=weight,
            custom=self._partial_scores,
        )
        return _DataFolder("part", grading, cases)

    def _with_args(self, cases: Sequence[WeightedCase]) -> list[_CaseInFolder]:
        if not cases:
            return []
        tests = self._problem.tests
        validator_args = choose_validator_args(tests, [case.ref for case in cases])
        with_args = []
        for (ref, points), args in zip(cases, validator_args, strict=True):
            case = tests.cases[ref.case]
            with_args.append(
                _CaseInFolder(
                    ref=ref,
                    points=points,
                    output_args=self._output_validator.case_args(case, points),
                    input_args=self._input_validators.args(args, case),
                )
            )
        return with_args

    def _grading(
        self,
        mode: ScoreMode,
        highest: float | None,
        weight: float = 1,
        custom: bool = False,
    ) -> LegacyGrading:
        """Returns the grading of a folder that combines its members by `mode`."""
        if not self._is_scored:
            return LegacyGrading()
        flags: Strings
        if custom:
            flags = (mode, str(plain_number(weight)))  # see shipped/grader.py
        elif mode == "sum":
            # A group that scores must be accepted, or the format drops its score.
            flags = ("first_error", mode, "accept_if_any_accepted")
        else:
            flags = ("first_error", mode)
        return LegacyGrading(
            stop_on_reject=mode != "sum",
            custom=custom,
            flags=flags,
            accept_score=weight,
            lowest=0,
            highest=_range_end(highest),
        )


def _validator_flags(folder: _DataFolder) -> dict[str, Strings]:
    """Returns the validators' arguments for a folder's own cases."""
    cases = [member for member in folder.members if isinstance(member, _CaseInFolder)]
    input_args = {case.input_args for case in cases}
    output_args = {case.output_args for case in cases}
    if len(output_args) > 1:
        raise NotExportable(
            f"the cases of group {folder.name} give the validator different arguments",
            other_format=CURRENT,
        )
    flags: dict[str, Strings] = {
        "input_validator_flags": (),
        "output_validator_flags": (),
    }
    if len(input_args) == 1:
        flags["input_validator_flags"] = input_args.pop()
    if output_args:
        flags["output_validator_flags"] = output_args.pop()
    return flags


def _range_end(highest: float | None) -> float:
    """problemtools rounds a score to six places before it holds it to the range."""
    if highest is None:
        return math.inf
    return max(highest, round(highest, 6))

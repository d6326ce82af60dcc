"""Writes the cases of data/, and links those that several groups hold."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from harness.export.entries import Entry, LinkEntry
from harness.export.survey import ExportRuns
from harness.model.programs import Words
from harness.model.test_set import CaseRef, TestSet, ValidatorArgs


class PlacedCase(NamedTuple):
    """A case in a folder, and the validators' arguments for it."""

    ref: CaseRef
    output_args: Words
    input_args: Words


class CaseWriter:
    def __init__(self, survey: ExportRuns) -> None:
        self._survey = survey
        self._stems: dict[tuple[str, object], str] = {}  # by case and kind

    def entries(self, stem: str, case: str, kind: object = None) -> Iterator[Entry]:
        """Only places of the same kind share a case's files."""
        first, ready = (
            self._stems.setdefault((case, kind), stem),
            self._survey.ready[case],
        )
        for ending, path in ((".in", ready.input), (".ans", ready.answer)):
            yield stem + ending, path if first == stem else LinkEntry(first + ending)
        if stem.startswith("data/sample/") and case in self._survey.dialogues:
            yield f"{stem}.interaction", self._survey.dialogues[case]

    @property
    def order(self) -> list[str]:
        """The cases, by their first places."""
        return list(dict.fromkeys(case for case, _ in self._stems))


def validations(tests: TestSet, refs: Sequence[CaseRef]) -> list[ValidatorArgs]:
    """For each case of a folder, the validators' arguments: the same for all if that can be, and then its group's."""
    own = [tests.cases[ref.case].validations or ((),) for ref in refs]
    shared = [each for each in own[0] if all(each in others for others in own)]
    stated = [
        group.validator_args
        for group in tests.root.groups()
        if group.name == refs[0].group
    ]
    chosen = next(
        (each for each in (*stated, *shared) if each and each in shared),
        () if shared else None,
    )
    return [each[0] if chosen is None else chosen for each in own]

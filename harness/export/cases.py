"""The files of the test cases in data/, for both formats."""

from collections.abc import Sequence

from harness.export.entries import CopyOf, Entry, LinkTo
from harness.export.runs import ExportRuns
from harness.model.programs import Strings
from harness.model.test_set import CaseRef, TestSet, ValidatorArgs


class CaseWriter:
    """Copies a case's files where it first appears, and links to them elsewhere."""

    def __init__(self, runs: ExportRuns) -> None:
        self._runs = runs
        self._first_stems: dict[tuple[str, Strings], str] = {}

    def entries(self, stem: str, case: str, link_key: Strings = ()) -> list[Entry]:
        """Returns a case's files, at the path `stem` plus their extensions.

        Two places of one case share the files only if their `link_key` is the same.
        """
        first_stem = self._first_stems.setdefault((case, link_key), stem)
        if stem == first_stem:
            paths = self._runs.case_files[case]
            entries = [
                Entry(f"{stem}.in", CopyOf(paths.input)),
                Entry(f"{stem}.ans", CopyOf(paths.answer)),
            ]
        else:
            entries = [
                Entry(f"{stem}.in", LinkTo(f"{first_stem}.in")),
                Entry(f"{stem}.ans", LinkTo(f"{first_stem}.ans")),
            ]
        return entries

    @property
    def order(self) -> list[str]:
        """The names of the cases, in the order in which they first appeared."""
        return list(dict.fromkeys(case for case, _ in self._first_stems))


def choose_validator_args(
    tests: TestSet, refs: Sequence[CaseRef]
) -> list[ValidatorArgs]:
    """Returns the input validators' arguments for each case of a folder.

    A case in several groups has a set of arguments for each. The folder's cases all
    get the same set if they have one in common, and that of their group if possible.
    """
    choices = [tests.cases[ref.case].validations or ((),) for ref in refs]
    common = [args for args in choices[0] if all(args in other for other in choices)]
    if not common:
        return [own[0] for own in choices]
    of_group = [
        group.validator_args
        for group in tests.root.groups()
        if group.name == refs[0].group
    ]
    for args in (*of_group, *common):
        if args and args in common:
            return [args] * len(refs)
    return [()] * len(refs)

"""Walks a package's data/ folder for its cases and settings."""

import os
import re
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

from harness import files
from harness.errors import UsageError
from harness.formats.kattis.programs import NamedValidators, with_arguments
from harness.formats.kattis.reader import (
    PackageReader,
    Settings,
    as_text,
    clean_copy,
    flaw_of,
    is_allowed,
)
from harness.model.limits import MAX_CASES, check_size
from harness.model.test_set import Case, CaseRef, StoredData
from harness.store.digests import file_digest

# Finds the cases that a package holds in several groups, as links or as copies.


class DistinctCases:
    """Copies within one folder stay apart: a setter makes them to give a random process several tries."""

    def __init__(self) -> None:
        self.cases: dict[str, Case] = {}
        self._folders_by_size: dict[int, set[str]] = {}
        self._unread_by_size: dict[int, list[Case]] = {}
        self._by_content: dict[object, list[str]] = {}
        self._held: set[tuple[str, str]] = set()  # folder and case
        self._digests: dict[
            tuple[int, int], str
        ] = {}  # by device and inode, so that a linked file is read once

    def add(self, case: Case, size: int) -> str:
        """The name under which a case, whose input has this size, is run."""
        folder = case.name.rpartition("/")[0]
        folders = self._folders_by_size.setdefault(size, set())
        folders.add(folder)
        name = case.name
        if (
            len(folders) == 1
        ):  # it can be no other folder's case, so it need not be read yet
            self._unread_by_size.setdefault(size, []).append(case)
        else:
            for other in self._unread_by_size.pop(size, ()):
                self._alike(other).append(other.name)
            alike = self._alike(case)
            name = next(
                (other for other in alike if (folder, other) not in self._held), name
            )
            if name == case.name:
                alike.append(name)
        self._held.add((folder, name))
        first = self.cases.setdefault(name, case)
        if case.validations[0] not in first.validations:
            self.cases[name] = first._replace(
                validations=first.validations + case.validations
            )
        return name

    def _alike(self, case: Case) -> list[str]:
        data = tuple(
            self._digest(part.path)
            for part in (case.input, case.answer)
            if isinstance(part, StoredData)
        )
        provided = tuple(
            (path[len(case.files) :], self._digest(path))
            for path in files.walk(case.files)
        )
        return self._by_content.setdefault(
            (data, provided, case.solution_args, case.checker, case.checker_args), []
        )

    def _digest(self, path: str) -> str:
        status = os.stat(path)
        if (inode := (status.st_dev, status.st_ino)) not in self._digests:
            self._digests[inode] = file_digest(path)
        return self._digests[inode]


GRADING_KEYS = (
    "on_reject",
    "grading",
    "grader_flags",
    "accept_score",
    "reject_score",
    "range",
)
POINTS_KEYS = ("max_score", "score_aggregation", "require_pass", "scoring")
_KEYS = (
    *GRADING_KEYS,
    *POINTS_KEYS,
    *(
        "args",
        "input_validator_args",
        "input_validator_flags",
        "output_validator_args",
        "output_validator_flags",
    ),
    *(
        "input_visualizer_args",
        "output_visualizer_args",
        "answer_validator_args",
        "full_feedback",
    ),
    *("static_validation_score", "static_validator_args", "hint", "description"),
)
_SETTINGS_FILES = ("test_group.yaml", "testdata.yaml")
_CASE_ENDINGS = ("in", "ans", "desc", "yaml", "files")
_JUDGED = ("sample", "secret")
_INVALID = ("invalid_input", "invalid_inputs")
# Such as 1.in.txt or testdata.yml. The statement's own copies of a sample are not meant to be judged.
_MEANT_TO_COUNT = r"(?i).*\.(in|ans|ya?ml)(?!\.(statement|download)$)(\..*)?"

_Entries = dict[str, os.DirEntry[str]]


class DataFolder(NamedTuple):
    name: str
    settings: Settings  # its own
    has_settings_file: bool
    members: list["DataFolder | CaseRef"]

    def folders(self) -> list["DataFolder"]:
        return [
            self,
            *(
                inner
                for m in self.members
                if isinstance(m, DataFolder)
                for inner in m.folders()
            ),
        ]


class DataWalker:
    def __init__(
        self, reader: PackageReader, validators: NamedValidators, needs_answers: bool
    ) -> None:
        self._reader, self._validators, self._needs_answers = (
            reader,
            validators,
            needs_answers,
        )
        self._count = 0
        self.distinct = DistinctCases()
        self.invalid_inputs: list[Case] = []

    def folder(
        self, path: str, name: str, inherited: Settings, ancestors: tuple[str, ...]
    ) -> DataFolder:
        real = os.path.realpath(path)
        if real in ancestors:
            raise UsageError(f"{files.shown(path)} is a link to a folder above itself")
        entries = self._entries(path)
        settings_file = next(
            (file for file in _SETTINGS_FILES if file in entries), None
        )
        own = (
            self._reader.load(entries[settings_file].path, _KEYS)
            if settings_file
            else {}
        )
        settings = inherited | own
        shared = with_arguments(
            self._reader, self._validators, Case("", StoredData("")), settings
        )
        members: list[DataFolder | CaseRef] = []
        for file in sorted(entries, key=lambda file: file.removesuffix(".in")):
            entry, (stem, _, ending) = entries[file], file.rpartition(".")
            if file == settings_file or (
                ending != "in" and ending in _CASE_ENDINGS and f"{stem}.in" in entries
            ):
                continue
            if entry.is_dir():
                if name or self._is_walked(file):
                    inner = self.folder(
                        entry.path,
                        f"{name}/{entry.name}".lstrip("/"),
                        settings,
                        (*ancestors, real),
                    )
                    members += [inner] if name or file in _JUDGED else []
            elif ending == "in" and name:
                members += self._case(entries, name, stem, shared, settings)
            elif ending == "in":
                self._note(entry, "is not judged: only data/sample and data/secret are")
            elif re.fullmatch(_MEANT_TO_COUNT, file):
                self._note(
                    entry,
                    "is ignored: it belongs to no .in file, and is not its folder's settings file",
                )
        return DataFolder(
            name=name,
            settings=own,
            has_settings_file=bool(settings_file),
            members=members,
        )

    def _note(self, entry: os.DirEntry[str], predicate: str) -> None:
        self._reader.note_about(self._reader.name(entry.path), predicate)

    def _entries(self, path: str) -> _Entries:
        """By name, with the endings that matter in lower case."""
        entries: _Entries = {}
        # Lower case sorts last, so 2.in is found before 2.IN.
        for entry in sorted(os.scandir(path), key=attrgetter("name"), reverse=True):
            if (
                entry.name[0] == "."
                or entry.name == "__pycache__"
                or not is_allowed(self._reader, entry.path)
            ):
                continue
            stem, dot, ending = entry.name.rpartition(".")
            name = (
                f"{stem}.{ending.lower()}"
                if dot and ending.lower() in _CASE_ENDINGS
                else entry.name
            )
            if not files.is_file(entry) and not os.path.isdir(entry):
                self._note(
                    entry, "is skipped: it is a broken link, or no ordinary file"
                )
            elif entries.setdefault(name, entry) is not entry:
                self._note(
                    entry,
                    "is skipped: another file has the same name but for its ending's letter case",
                )
            elif name != entry.name:
                self._note(
                    entry, "is used, but other judges want its ending in lower case"
                )
        return entries

    def _is_walked(self, top_folder: str) -> bool:
        if top_folder in (*_JUDGED, *_INVALID):
            return True
        if "valid" in top_folder or top_folder == "bad":
            self._reader.note_about(
                f"data/{top_folder}",
                "is not checked: of the validators' tests, only invalid_input is",
            )
        else:
            self._reader.note_about(
                f"data/{top_folder}",
                "is not judged: only data/sample and data/secret are",
            )
        return False

    def _case(
        self,
        entries: _Entries,
        folder: str,
        stem: str,
        shared: Case,
        settings: Settings,
    ) -> Iterator[CaseRef]:
        source, name = entries[f"{stem}.in"], f"{folder}/{stem}"
        answer, description, own_file, provided = [
            entries.get(f"{stem}.{ending}") for ending in _CASE_ENDINGS[1:]
        ]
        answer = answer if answer and answer.is_file() else None
        invalid = folder.partition("/")[0] in _INVALID
        if answer is None and self._needs_answers and not invalid:
            self._reader.note_about(name, "is skipped: it has no .ans file")
            return
        self._count += 1
        if self._count > MAX_CASES:
            raise UsageError(
                f"the package has more than the limit of {MAX_CASES:,} cases"
            )
        check_size(source.stat().st_size, source.path)
        case = shared
        why = (
            as_text(files.read(description.path, 1000))
            if description and description.is_file()
            else ""
        )
        if own_file and f"{stem}.yaml" not in _SETTINGS_FILES:
            own = self._reader.load(own_file.path, _KEYS)
            case = with_arguments(self._reader, self._validators, case, settings | own)
            why = own["description"].text() if "description" in own else why
        beside = provided.path if provided else ""
        if invalid:  # it keeps its bytes, since the way that it was saved may be what is wrong with it
            self.invalid_inputs.append(
                case._replace(name=name, files=beside, input=StoredData(source.path))
            )
            return
        data = self._plain(source)
        case = case._replace(
            name=name,
            files=beside,
            input=data,
            answer=self._plain(answer) if answer else None,
        )
        size = (
            source.stat().st_size
            if data.path == source.path
            else os.path.getsize(data.path)
        )
        yield CaseRef(
            name=name,
            group=folder,
            case=self.distinct.add(case, size),
            why=" ".join(why.split()),
        )

    def _plain(self, entry: os.DirEntry[str]) -> StoredData:
        if (flaw := flaw_of(entry.path)) is None:
            return StoredData(entry.path)
        try:
            copy = clean_copy(entry.path, flaw, self._reader.store)
        except UnicodeError:
            self._note(
                entry,
                f"starts as {flaw.encoding[:6].upper()} text but is not, and is used as it stands",
            )
            return StoredData(entry.path)
        self._note(
            entry,
            f"{flaw.cause}, so a converted copy is used; other judges want plain UTF-8 with LF line ends",
        )
        return StoredData(copy)

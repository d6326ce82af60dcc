"""Walks a package's data/ folder for its test cases and their settings."""

import os
import re
from collections.abc import Iterator
from operator import attrgetter

from harness import files
from harness.errors import UsageError
from harness.formats.kattis.programs import (
    ALLOWED_NAME,
    FORBIDDEN_NAME_NOTE,
    Validators,
    with_arguments,
)
from harness.formats.package_reader import PackageReader, as_text, clean_copy, flaw_of
from harness.formats.settings import Settings
from harness.model.limits import MAX_CASES, check_size
from harness.model.test_set import Case, CaseRef, FileData, StoredData
from harness.records import NamedTuple
from harness.store.digests import file_digest

LEGACY_SCORING_KEYS = (
    "on_reject",
    "grading",
    "grader_flags",
    "accept_score",
    "reject_score",
    "range",
)
POINTS_KEYS = ("max_score", "score_aggregation", "require_pass", "scoring")
_KNOWN_KEYS = (
    *LEGACY_SCORING_KEYS,
    *POINTS_KEYS,
    "args",
    "input_validator_args",
    "input_validator_flags",
    "output_validator_args",
    "output_validator_flags",
    "input_visualizer_args",
    "output_visualizer_args",
    "answer_validator_args",
    "full_feedback",
    "static_validation_score",
    "static_validator_args",
    "hint",
    "description",
)
_SETTINGS_FILES = ("test_group.yaml", "testdata.yaml")
_COMPANION_ENDINGS = ("ans", "desc", "yaml", "files")  # of what goes with a .in file
_CASE_ENDINGS = ("in", *_COMPANION_ENDINGS)
_JUDGED_FOLDERS = ("sample", "secret")
_INVALID_FOLDERS = ("invalid_input", "invalid_inputs")
# Such as 1.in.txt or testdata.yml, but not the statement's own copies of a sample.
_MEANT_TO_COUNT = r"(?i).*\.(in|ans|ya?ml)(?!\.(statement|download)$)(\..*)?"
_NOT_JUDGED = "is not judged: only data/sample and data/secret are"
_LONGEST_DESCRIPTION = 1000

_Entry = os.DirEntry[str]


class DataFolder(NamedTuple):
    """A folder at or below data/, with its subfolders and cases in order."""

    name: str  # its path below data/
    settings: Settings  # its own, without those that it inherits
    has_settings_file: bool
    members: list["DataFolder | CaseRef"]

    def folders(self) -> Iterator["DataFolder"]:
        """This folder, and all below it."""
        yield self
        for member in self.members:
            if isinstance(member, DataFolder):
                yield from member.folders()


class _OpenFolder(NamedTuple):
    """What is known of the folder that is being walked."""

    name: str
    entries: dict[str, _Entry]
    settings: Settings  # with those that it inherits
    template: Case  # has the arguments that those give to every case
    is_invalid: bool  # it holds inputs that the validators must reject
    real_paths: tuple[str, ...]  # its own, and those of the folders above


class DataWalker:
    """Reads data/, and collects its cases in `distinct` and `invalid_inputs`."""

    def __init__(
        self, reader: PackageReader, validators: Validators, needs_answers: bool
    ) -> None:
        self._reader = reader
        self._validators = validators
        self._needs_answers = needs_answers
        self._case_count = 0
        self.distinct = DistinctCases()
        self.invalid_inputs: list[Case] = []

    def walk(self) -> DataFolder:
        """Returns data/ itself, with the folders that are judged."""
        return self._read_folder(f"{self._reader.root}/data", "", Settings(), ())

    def _read_folder(
        self, path: str, name: str, inherited: Settings, ancestors: tuple[str, ...]
    ) -> DataFolder:
        real_path = os.path.realpath(path)
        if real_path in ancestors:
            raise UsageError(
                f"{files.display_path(path)} is a link to a folder above itself"
            )
        entries = self._list_entries(path)
        settings_file = next((file for file in _SETTINGS_FILES if file in entries), "")
        own_settings = Settings()
        if settings_file:
            own_settings = self._reader.load(entries[settings_file].path, _KNOWN_KEYS)
        settings = inherited.overridden_by(own_settings)
        folder = _OpenFolder(
            name=name,
            entries=entries,
            settings=settings,
            template=self._with_arguments(Case("", StoredData("")), settings),
            is_invalid=name.partition("/")[0] in _INVALID_FOLDERS,
            real_paths=(*ancestors, real_path),
        )
        members = []
        for file in sorted(entries, key=lambda file: file.removesuffix(".in")):
            if file != settings_file:
                member = self._read_member(folder, file)
                if member is not None:
                    members.append(member)
        return DataFolder(name, own_settings, bool(settings_file), members)

    def _read_member(
        self, folder: _OpenFolder, file: str
    ) -> DataFolder | CaseRef | None:
        """The subfolder or the case that an entry adds to its folder, if any."""
        stem, _, ending = file.rpartition(".")
        if ending in _COMPANION_ENDINGS and f"{stem}.in" in folder.entries:
            return None
        entry = folder.entries[file]
        if entry.is_dir():
            return self._read_subfolder(folder, file)
        is_input = file.endswith(".in")
        if is_input and folder.name:
            return self._read_case(folder, stem)
        if is_input:
            self._note(entry, _NOT_JUDGED)
        elif re.fullmatch(_MEANT_TO_COUNT, file):
            self._note(
                entry,
                "is ignored: it belongs to no .in file, "
                "and is not its folder's settings file",
            )
        return None

    def _read_subfolder(self, parent: _OpenFolder, file: str) -> DataFolder | None:
        entry = parent.entries[file]
        is_judged = bool(parent.name) or file in _JUDGED_FOLDERS
        if not is_judged and file not in _INVALID_FOLDERS:
            self._note_unused_top_folder(file)
            return None
        name = f"{parent.name}/{entry.name}".lstrip("/")
        folder = self._read_folder(entry.path, name, parent.settings, parent.real_paths)
        return folder if is_judged else None

    def _note_unused_top_folder(self, name: str) -> None:
        if "valid" in name or name == "bad":
            note = "is not checked: of the validators' tests, only invalid_input is"
        else:
            note = _NOT_JUDGED
        self._reader.note_about(f"data/{name}", note)

    def _list_entries(self, path: str) -> dict[str, _Entry]:
        """A folder's usable entries by name, with a case's endings in lower case."""
        entries: dict[str, _Entry] = {}
        # Lower case sorts last, so 2.in is found before 2.IN.
        for entry in sorted(os.scandir(path), key=attrgetter("name"), reverse=True):
            name = entry.name
            if name[0] == "." or name == "__pycache__":
                continue
            if not ALLOWED_NAME.fullmatch(name):
                self._note(entry, FORBIDDEN_NAME_NOTE)
                continue
            if not files.is_file(entry) and not os.path.isdir(entry):
                note = "is skipped: it is a broken link, or no ordinary file"
                self._note(entry, note)
                continue
            if not name.islower():
                name = _with_lower_case_ending(name)
            if entries.setdefault(name, entry) is not entry:
                self._note(
                    entry,
                    "is skipped: another file has the same name "
                    "but for its ending's letter case",
                )
            elif name != entry.name:
                note = "is used, but other judges want its ending in lower case"
                self._note(entry, note)
        return entries

    def _read_case(self, folder: _OpenFolder, stem: str) -> CaseRef | None:
        """Adds the case of STEM.in, and returns a reference to it if it is judged."""
        name = f"{folder.name}/{stem}"
        input_file = folder.entries[f"{stem}.in"]
        answer_file = folder.entries.get(f"{stem}.ans")
        if answer_file and not answer_file.is_file():
            answer_file = None
        if answer_file is None and self._needs_answers and not folder.is_invalid:
            self._reader.note_about(name, "is skipped: it has no .ans file")
            return None
        self._count_case()
        size = input_file.stat().st_size
        check_size(size, input_file.path)
        template, description = self._own_settings(folder, stem)

        if folder.is_invalid:
            # It keeps its bytes, since how it was saved may be what is wrong with it.
            raw_input = StoredData(input_file.path)
            self.invalid_inputs.append(template._replace(name=name, input=raw_input))
            return None
        data = self._as_plain_text(input_file)
        if data.path != input_file.path:
            size = os.path.getsize(data.path)
        answer = self._as_plain_text(answer_file) if answer_file else None
        case = template._replace(name=name, input=data, answer=answer)
        return CaseRef(name, folder.name, self.distinct.add(case, size), description)

    def _count_case(self) -> None:
        self._case_count += 1
        if self._case_count > MAX_CASES:
            raise UsageError(
                f"the package has more than the limit of {MAX_CASES:,} cases"
            )

    def _own_settings(self, folder: _OpenFolder, stem: str) -> tuple[Case, str]:
        """Reads STEM.desc, STEM.yaml and STEM.files into a case and its description."""
        case = folder.template
        description = ""
        description_file = folder.entries.get(f"{stem}.desc")
        if description_file and description_file.is_file():
            data = files.read(description_file.path, _LONGEST_DESCRIPTION)
            description = as_text(data)
        settings_file = folder.entries.get(f"{stem}.yaml")
        if settings_file and f"{stem}.yaml" not in _SETTINGS_FILES:
            own = self._reader.load(settings_file.path, _KNOWN_KEYS)
            case = self._with_arguments(case, folder.settings.overridden_by(own))
            description = own.text("description", description)
        provided_files = folder.entries.get(f"{stem}.files")
        if provided_files:
            case = case._replace(files=provided_files.path)
        interaction = folder.entries.get(f"{stem}.interaction")
        if interaction and interaction.is_file():
            case = case._replace(interaction=FileData(interaction.path))
        return case, " ".join(description.split())

    def _with_arguments(self, case: Case, settings: Settings) -> Case:
        return with_arguments(self._reader, self._validators, case, settings)

    def _as_plain_text(self, entry: _Entry) -> StoredData:
        """The file itself, or a copy if it is not UTF-8 with LF line ends."""
        flaw = flaw_of(entry.path)
        if flaw is None:
            return StoredData(entry.path)
        try:
            copy = clean_copy(entry.path, flaw, self._reader.store)
        except UnicodeError:
            encoding = flaw.encoding[:6].upper()
            note = f"starts as {encoding} text but is not, and is used as it stands"
            self._note(entry, note)
            return StoredData(entry.path)
        self._note(
            entry,
            f"{flaw.cause}, so a converted copy is used; "
            "other judges want plain UTF-8 with LF line ends",
        )
        return StoredData(copy)

    def _note(self, entry: _Entry, predicate: str) -> None:
        self._reader.note_about(self._reader.name(entry.path), predicate)


def _with_lower_case_ending(name: str) -> str:
    stem, dot, ending = name.rpartition(".")
    if dot and ending.lower() in _CASE_ENDINGS:
        return f"{stem}.{ending.lower()}"
    return name


class DistinctCases:
    """Finds the cases that several groups hold, as links or copies, so each runs once.

    Copies within one folder stay apart: a setter makes them to give a random process
    several tries.
    """

    def __init__(self) -> None:
        self.cases: dict[str, Case] = {}
        self._folders_by_size: dict[int, set[str]] = {}
        self._unread_by_size: dict[int, list[Case]] = {}
        self._names_by_content: dict[object, list[str]] = {}
        self._in_folder: set[tuple[str, str]] = set()  # a folder, and a case's name
        # By device and inode, so that a linked file is read once.
        self._digests: dict[tuple[int, int], str] = {}

    def add(self, case: Case, size: int) -> str:
        """Adds a case whose input has this size. Returns the name it runs under."""
        folder = case.name.rpartition("/")[0]
        folders = self._folders_by_size.setdefault(size, set())
        folders.add(folder)
        if len(folders) == 1:
            # It can be no other folder's case, so it need not be read yet.
            self._unread_by_size.setdefault(size, []).append(case)
            name = case.name
        else:
            name = self._first_name_for(case, folder, size)
        self._in_folder.add((folder, name))

        first = self.cases.setdefault(name, case)
        if case.validations[0] not in first.validations:
            validations = first.validations + case.validations
            self.cases[name] = first._replace(validations=validations)
        return name

    def _first_name_for(self, case: Case, folder: str, size: int) -> str:
        """The name of an equal case that the folder lacks, or else the case's own."""
        for unread in self._unread_by_size.pop(size, ()):
            self._equal_cases(unread).append(unread.name)
        equal_cases = self._equal_cases(case)
        for name in equal_cases:
            if (folder, name) not in self._in_folder:
                return name
        equal_cases.append(case.name)
        return case.name

    def _equal_cases(self, case: Case) -> list[str]:
        """The list, to be added to, of the cases with the same data and arguments."""
        data = tuple(
            self._digest(part.path)
            for part in (case.input, case.answer)
            if isinstance(part, StoredData)
        )
        provided_files = tuple(
            (path.removeprefix(case.files), self._digest(path))
            for path in files.walk(case.files)
        )
        arguments = (case.solution_args, case.checker, case.checker_args)
        return self._names_by_content.setdefault((data, provided_files, arguments), [])

    def _digest(self, path: str) -> str:
        status = os.stat(path)
        inode = (status.st_dev, status.st_ino)
        if inode not in self._digests:
            self._digests[inode] = file_digest(path)
        return self._digests[inode]

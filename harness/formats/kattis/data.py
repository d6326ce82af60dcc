"""Reads a package's data/ folder into groups and cases."""

import os
from typing import Literal, NamedTuple, cast

from harness import files
from harness.errors import UsageError, suggest
from harness.formats.kattis.reader import Reader, Settings
from harness.formats.kattis.sharing import DistinctCases
from harness.formats.yaml.node import Node
from harness.formats.yaml.raw import LIST, MAP
from harness.model.limits import MAX_CASES, check_size
from harness.model.tests import Case, CaseRef, Group, LegacyGrading, Points, Stored, TestSet, ValidatorArgs
from harness.rules.scoring import GRADER_FLAGS
from harness.text import decode

_SETTINGS_FILES = ("test_group.yaml", "testdata.yaml")
_GRADING_KEYS = ("on_reject", "grading", "grader_flags", "accept_score", "reject_score", "range")
_POINTS_KEYS = ("max_score", "score_aggregation", "require_pass", "scoring")
_KEYS = (
    *_GRADING_KEYS,
    *_POINTS_KEYS,
    *("args", "input_validator_args", "input_validator_flags", "output_validator_args", "output_validator_flags"),
    *("input_visualizer_args", "output_visualizer_args", "answer_validator_args", "full_feedback"),
    *("static_validation_score", "static_validator_args", "hint", "description"),
)


class Style(NamedTuple):
    version: str
    scored: bool
    needs_answers: bool


class _Folder(NamedTuple):
    name: str
    settings: Settings  # its own
    has_settings_file: bool
    members: list["_Folder | CaseRef"]

    def folders(self) -> list["_Folder"]:
        return [self, *(inner for m in self.members if isinstance(m, _Folder) for inner in m.folders())]


def read_data(reader: Reader, style: Style) -> TestSet:
    walker = _Walker(reader, style)
    top = walker.folder(f"{reader.root}/data", "", {}, ())
    keys = {key for folder in top.folders() for key in folder.settings}
    if "static_validation_score" in keys:
        reader.note("static validation is not run, so its points are not awarded")
    # The draft changed its scoring on the way, so the keys in use say which generation a package is of.
    by_points = bool(keys & set(_POINTS_KEYS)) or (style.version != "legacy" and not keys & set(_GRADING_KEYS))
    if by_points and (ignored := keys & set(_GRADING_KEYS)):
        reader.note(f"legacy scoring keys are ignored beside max_score and its kin: {', '.join(sorted(ignored))}")
    root = _by_points(top, style) if by_points else _by_grading(reader, top, {})
    _check_requirements(root, top)
    return TestSet(walker.distinct.cases, root)


class _Walker:
    def __init__(self, reader: Reader, style: Style) -> None:
        self.reader, self.style, self.count = reader, style, 0
        self.distinct = DistinctCases()

    def folder(self, path: str, name: str, inherited: Settings, ancestors: tuple[str, ...]) -> _Folder:
        real = os.path.realpath(path)
        if real in ancestors:
            raise UsageError(f"{files.shown(path)} is a link to a folder above itself")
        entries = {entry.name: entry for entry in os.scandir(path) if entry.name[0] not in ".-"}
        settings_file = next((file for file in _SETTINGS_FILES if file in entries), None)
        own = self.reader.load(f"{path}/{settings_file}", _KEYS) if settings_file else {}
        settings = inherited | own
        shared = _with_arguments(Case("", Stored("")), settings)
        members: list[_Folder | CaseRef] = []
        for file in sorted(entries, key=lambda file: file.removesuffix(".in")):
            child = f"{name}/{file}" if name else file
            if not name and file not in ("sample", "secret"):
                if file.endswith(".in") or (entries[file].is_dir() and "valid" not in file):
                    self.reader.note(f"data/{file} is not judged: only data/sample and data/secret are")
            elif entries[file].is_dir():
                if not (file.endswith(".files") and file.removesuffix("files") + "in" in entries):
                    members.append(self.folder(entries[file].path, child, settings, (*ancestors, real)))
            elif file.endswith(".in") and (ref := self.case(entries, name, file[:-3], shared, settings)):
                members.append(ref)
        return _Folder(name, own, bool(settings_file), members)

    def case(
        self, entries: dict[str, os.DirEntry[str]], folder: str, stem: str, shared: Case, settings: Settings
    ) -> CaseRef | None:
        source, name = entries[f"{stem}.in"], f"{folder}/{stem}"
        answer = entries.get(f"{stem}.ans")
        if not source.is_file():
            self.reader.note(f"{name} is skipped: its .in file is a broken link")
            return None
        if answer is None or not answer.is_file():
            if self.style.needs_answers:
                self.reader.note(f"{name} is skipped: it has no .ans file")
                return None
            answer = None
        self.count += 1
        if self.count > MAX_CASES:
            raise UsageError(f"the package has more than the limit of {MAX_CASES:,} cases")
        check_size(source.stat().st_size, source.path)
        case = shared._replace(name=name, input=Stored(source.path), answer=Stored(answer.path) if answer else None)
        description = entries.get(f"{stem}.desc")
        why = decode(files.read(description.path, 1000)) if description else ""
        if (own_file := entries.get(f"{stem}.yaml")) and own_file.name not in _SETTINGS_FILES:
            own = self.reader.load(own_file.path, _KEYS)
            case = _with_arguments(case, settings | own)
            why = own["description"].text() if "description" in own else why
        if provided := entries.get(f"{stem}.files"):
            case = case._replace(files=provided.path)
        return CaseRef(name=name, group=folder, case=self.distinct.add(case, source), why=" ".join(why.split()))


def _with_arguments(case: Case, settings: Settings) -> Case:
    checker = settings.get("output_validator_args") or settings.get("output_validator_flags")
    validator = settings.get("input_validator_args") or settings.get("input_validator_flags")
    return case._replace(
        solution_args=settings["args"].words() if "args" in settings else (),
        checker_args=next((args for _, args in _by_program(checker)), ()),
        validations=(_by_program(validator),),
    )


def _by_program(node: Node | None) -> ValidatorArgs:
    if node is None or node.kind != MAP:
        return (("", node.words()),) if node else ()
    entries = node.entries()
    if "name" in entries:
        return ((entries["name"].text(), entries["flags"].words() if "flags" in entries else ()),)
    return tuple((name, value.words()) for name, value in entries.items())


def _by_grading(reader: Reader, folder: _Folder, inherited: Settings) -> Group:
    settings = inherited | folder.settings
    flags = settings["grader_flags"].words() if "grader_flags" in settings else ()
    custom = "grading" in settings and settings["grading"].choice(("default", "custom")) == "custom"
    for flag in () if custom else set(flags) - set(GRADER_FLAGS):
        reader.note(f"{settings['grader_flags'].place}: unknown grader flag '{flag}' is ignored")
    grading = LegacyGrading(
        stop_on_reject="on_reject" not in settings or settings["on_reject"].choice(("break", "continue")) == "break",
        custom=custom,
        flags=flags,
        accept_score=settings["accept_score"].number() if "accept_score" in settings else 1,
        reject_score=settings["reject_score"].number() if "reject_score" in settings else 0,
        highest=_highest(settings["range"]) if "range" in settings else float("inf"),
    )
    members = (_by_grading(reader, m, settings) if isinstance(m, _Folder) else m for m in folder.members)
    return Group(folder.name, grading, tuple(members))


def _highest(node: Node) -> float:
    try:
        _, highest = map(float, node.words())
    except ValueError:
        raise node.error("expected two numbers, such as '0 100'") from None
    return highest


def _by_points(top: _Folder, style: Style) -> Group:
    parts = [member for member in top.members if isinstance(member, _Folder)]
    groups = tuple(_points_group(part, style, 0 if part.name == "sample" else 100) for part in parts)
    return Group("", Points(None, "sum") if style.scored else Points(0, "pass-fail"), groups)


def _points_group(folder: _Folder, style: Style, default_maximum: float | None) -> Group:
    settings = _points_settings(folder)
    is_secret = folder.name == "secret"
    maximum = default_maximum
    if "max_score" in settings:
        maximum = None if settings["max_score"].text() == "unbounded" else settings["max_score"].number(0)
    mode = "sum" if is_secret else "pass-fail"
    if "score_aggregation" in settings:
        mode = settings["score_aggregation"].choice(("pass-fail", "sum", "min"))
    if not style.scored or folder.name == "sample":
        maximum, mode = 0, "pass-fail"
    members = _flattened(folder, folder.name)
    inner = [_points_settings(m).get("max_score") for m in members if isinstance(m, _Folder)]
    # Drafts let groups without a maximum share what the others leave.
    stated = sum(node.number(0) for node in inner if node and node.text() != "unbounded")
    static = settings.get("static_validation_score")
    stated += static.number(0) if static and static.text() != "pass-fail" else 0
    sharing = len(members) - sum(node is not None for node in inner)
    share = maximum if maximum is None or mode != "sum" else max(0, maximum - stated) / max(1, sharing)
    required = settings.get("require_pass")
    names = () if required is None else required.words() if required.kind == LIST else (required.text(),)
    requires = tuple(name.strip("/") for name in names if name)
    points = Points(maximum, cast(Literal["pass-fail", "min", "sum"], mode), requires=requires, per_case=share)
    return Group(
        folder.name, points, tuple(_points_group(m, style, share) if isinstance(m, _Folder) else m for m in members)
    )


def _check_requirements(root: Group, top: _Folder) -> None:
    folders = {folder.name: folder for folder in top.folders()}
    earlier = ["sample"]  # a package may have no samples

    def visit(group: Group) -> None:
        for name in group.scoring.requires if isinstance(group.scoring, Points) else ():
            if name not in earlier:
                node = _points_settings(folders[group.name])["require_pass"]
                raise node.error(
                    f"'{name}' is no group that comes before {group.name}; {suggest(name, dict.fromkeys(earlier))}"
                )
        for member in group.members:
            if isinstance(member, Group):
                visit(member)
        earlier.append(group.name)

    visit(root)


def _points_settings(folder: _Folder) -> Settings:
    """Drafts kept these under one key, with other names."""
    nested = folder.settings["scoring"].entries() if "scoring" in folder.settings else {}
    names = {"score": "max_score", "aggregation": "score_aggregation", "require-pass": "require_pass"}
    return {names.get(key, key): node for key, node in nested.items() if not node.is_null} | folder.settings


def _flattened(folder: _Folder, group: str) -> list["_Folder | CaseRef"]:
    """A folder without a settings file is no group: its cases belong to the group above."""
    members: list[_Folder | CaseRef] = []
    for member in folder.members:
        if isinstance(member, CaseRef):
            members.append(member._replace(group=group))
        else:
            members += [member] if member.has_settings_file else _flattened(member, group)
    return members

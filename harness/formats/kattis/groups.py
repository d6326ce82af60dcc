"""Turns the folders of a package's data/ into groups, each with its way of scoring."""

import math
import os
from typing import Literal, NamedTuple, cast

from harness import files
from harness.errors import UsageError, suggest
from harness.formats.kattis.folders import (
    GRADING_KEYS,
    POINTS_KEYS,
    DataFolder,
    DataWalker,
)
from harness.formats.kattis.programs import NamedValidators
from harness.formats.kattis.reader import PackageReader, Settings
from harness.formats.settings import LIST, MAP, Node
from harness.model.test_set import Case, CaseRef, Group, LegacyGrading, Points, TestSet
from harness.rules.scoring import GRADER_FLAGS
from harness.text import clip, plural, printable


class ScoringStyle(NamedTuple):
    version: str
    scored: bool
    needs_answers: bool
    needs_scores: bool  # from the output validator


def read_data(
    reader: PackageReader, style: ScoringStyle, validators: NamedValidators
) -> tuple[TestSet, tuple[Case, ...]]:
    """The tests, and the inputs that are meant to be invalid."""
    walker = DataWalker(reader, validators, style.needs_answers)
    top = walker.folder(f"{reader.root}/data", "", {}, ())
    keys = {key for folder in top.folders() for key in folder.settings}
    if "static_validation_score" in keys:
        reader.note("static validation is not run, so its points are not awarded")
    # The draft changed its scoring on the way, so the keys in use say which generation a package is of.
    by_points = bool(keys & set(POINTS_KEYS)) or (
        style.version != "legacy" and not keys & set(GRADING_KEYS)
    )
    if by_points and (ignored := keys & set(GRADING_KEYS)):
        reader.note(
            f"legacy scoring keys are ignored beside max_score and its kin: {', '.join(sorted(ignored))}"
        )
    root = _by_points(top, style) if by_points else _by_grading(reader, style, top, {})
    _check_requirements(root, top)
    return TestSet(walker.distinct.cases, root), tuple(walker.invalid_inputs)


def _by_grading(
    reader: PackageReader, style: ScoringStyle, folder: DataFolder, inherited: Settings
) -> Group:
    settings = inherited | folder.settings
    flags = settings["grader_flags"].words() if "grader_flags" in settings else ()
    custom = (
        "grading" in settings
        and settings["grading"].choice(("default", "custom")) == "custom"
    )
    for flag in () if custom else set(flags) - set(GRADER_FLAGS):
        reader.note(
            f"{settings['grader_flags'].place}: unknown grader flag '{flag}' is ignored"
        )
    lowest, highest = (
        _range(settings["range"]) if "range" in settings else (-math.inf, math.inf)
    )
    grading = LegacyGrading(
        stop_on_reject="on_reject" not in settings
        or settings["on_reject"].choice(("break", "continue")) == "break",
        custom=custom,
        flags=flags,
        accept_score=settings["accept_score"].number()
        if "accept_score" in settings
        else 1,
        reject_score=settings["reject_score"].number()
        if "reject_score" in settings
        else 0,
        highest=highest,
        lowest=lowest,
        needs_score=style.needs_scores,
    )
    members = (
        _by_grading(reader, style, m, settings) if isinstance(m, DataFolder) else m
        for m in folder.members
    )
    return Group(folder.name, grading, tuple(members))


def _range(node: Node) -> tuple[float, float]:
    try:
        lowest, highest = map(float, node.words())
    except ValueError:
        raise node.error("expected two numbers, such as '0 100'") from None
    if not lowest <= highest:
        raise node.error(
            "expected the lowest score and then the highest, such as '0 100'"
        )
    return lowest, highest


def _by_points(top: DataFolder, style: ScoringStyle) -> Group:
    parts = [member for member in top.members if isinstance(member, DataFolder)]
    groups = tuple(
        _points_group(part, style, 0 if part.name == "sample" else 100)
        for part in parts
    )
    return Group(
        "", Points(None, "sum") if style.scored else Points(0, "pass-fail"), groups
    )


def _points_group(
    folder: DataFolder, style: ScoringStyle, default_maximum: float | None
) -> Group:
    settings = _points_settings(folder)
    is_secret = folder.name == "secret"
    maximum = default_maximum
    if "max_score" in settings:
        maximum = (
            None
            if settings["max_score"].text() == "unbounded"
            else settings["max_score"].number(0)
        )
    mode = "sum" if is_secret else "pass-fail"
    if "score_aggregation" in settings:
        mode = settings["score_aggregation"].choice(("pass-fail", "sum", "min"))
    if not style.scored or folder.name == "sample":
        maximum, mode = 0, "pass-fail"
    members = _flattened(folder, folder.name)
    inner = [
        _points_settings(m).get("max_score")
        for m in members
        if isinstance(m, DataFolder)
    ]
    # Drafts let groups without a maximum share what the others leave.
    stated = sum(
        node.number(0) for node in inner if node and node.text() != "unbounded"
    )
    static = settings.get("static_validation_score")
    stated += static.number(0) if static and static.text() != "pass-fail" else 0
    sharing = len(members) - sum(node is not None for node in inner)
    share = (
        maximum
        if maximum is None or mode != "sum"
        else max(0, maximum - stated) / max(1, sharing)
    )
    required = settings.get("require_pass")
    names = (
        []
        if required is None
        else required.items()
        if required.kind == LIST
        else [required]
    )
    requires = tuple(name.text().strip("/") for name in names if name.text())
    points = Points(
        maximum,
        cast(Literal["pass-fail", "min", "sum"], mode),
        requires=requires,
        per_case=share,
    )
    return Group(
        folder.name,
        points,
        tuple(
            _points_group(m, style, share) if isinstance(m, DataFolder) else m
            for m in members
        ),
    )


def _check_requirements(root: Group, top: DataFolder) -> None:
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


def _points_settings(folder: DataFolder) -> Settings:
    """Drafts kept these under one key, with other names."""
    nested = (
        folder.settings["scoring"].entries() if "scoring" in folder.settings else {}
    )
    names = {
        "score": "max_score",
        "aggregation": "score_aggregation",
        "require-pass": "require_pass",
    }
    return {
        names.get(key, key): node for key, node in nested.items() if not node.is_null
    } | folder.settings


def _flattened(folder: DataFolder, group: str) -> list["DataFolder | CaseRef"]:
    """A folder without a settings file is no group: its cases belong to the group above."""
    members: list[DataFolder | CaseRef] = []
    for member in folder.members:
        if isinstance(member, CaseRef):
            members.append(member._replace(group=group))
        else:
            members += (
                [member] if member.has_settings_file else _flattened(member, group)
            )
    return members


# Tells whether a package lacks its secret cases, and why.

_GENERATORS = "generators/generators.yaml"
_GENERATE = "run 'bt generate' (BAPCtools) in the package"
_OWN_FOLDERS = ("sample", "secret", "bad")


def missing_cases(reader: PackageReader, tests: TestSet) -> str:
    """Why the package's cases cannot stand for the problem, or ""."""
    inputs = [
        path
        for path in files.walk(f"{reader.root}/data/secret")
        if path.lower().endswith(".in")
    ]
    listed = _secret_cases_listed(reader)
    if any(ref.name.startswith("secret/") for ref in tests.refs()):
        if len(inputs) < listed:
            return f"{_GENERATORS} lists {listed} secret cases, and data/secret holds {len(inputs)}; {_GENERATE}"
        return ""
    if others := _other_folders(reader):
        names = clip(", ".join(others), 200)
        return f"it has no secret cases: they belong in data/secret, and it has {names}, which may be misspelt"
    if os.path.isfile(f"{reader.root}/{_GENERATORS}"):
        return (
            f"it has no secret cases, since {_GENERATORS} has not been run; {_GENERATE}"
        )
    if inputs:
        return f"it has no secret cases: none of the {plural(len(inputs), 'input')} in data/secret has an .ans file"
    return "it has no secret cases: there is no .in file in data/secret"


def _other_folders(reader: PackageReader) -> list[str]:
    """Those that hold inputs where none are looked for."""
    found = []
    for path in (*files.listing(f"{reader.root}/data"), f"{reader.root}/secret"):
        name = reader.name(path)
        if (
            not os.path.isdir(path)
            or "valid" in name
            or name in (f"data/{own}" for own in _OWN_FOLDERS)
        ):
            continue
        if name != "data/samples" and any(
            file.lower().endswith(".in") for file in files.walk(path)
        ):
            found.append(printable(name))
    return found


def _secret_cases_listed(reader: PackageReader) -> int:
    """At least this many. A file that cannot be read here lists none, since no case is made from it."""
    try:
        top = PackageReader(reader.root, reader.store).load(
            f"{reader.root}/{_GENERATORS}", None
        )
        secret = _members(top["data"]).get("secret") if "data" in top else None
        return _count(secret[0]) if secret else 0
    except UsageError:
        return 0


def _members(data: Node) -> dict[str, list[Node]]:
    """A folder's `data` is a mapping, or a list of mappings whose names may repeat."""
    members: dict[str, list[Node]] = {}
    for mapping in data.items() if data.kind == LIST else [data]:
        for name, node in mapping.entries().items():
            members.setdefault(name, []).append(node)
    return members


def _count(node: Node) -> int:
    if node.kind != MAP:
        return 0 if node.is_null else 1
    given = node.entries()
    if "data" in given:
        return sum(
            _count(member)
            for same_name in _members(given["data"]).values()
            for member in same_name
        )
    if given.keys().isdisjoint(("generate", "copy", "in", "input")):
        return 0
    repeats = (
        given["count"].value()
        if "count" in given and given["count"].kind != LIST
        else 1
    )
    return repeats if isinstance(repeats, int) else 1

"""Turns the folders of a package's data/ into a test set, and finds what it lacks."""

import math
import os
from typing import Literal, cast

from harness import files
from harness.errors import UsageError, suggest
from harness.formats.kattis.folders import (
    LEGACY_SCORING_KEYS,
    POINTS_KEYS,
    DataFolder,
    DataWalker,
)
from harness.formats.kattis.programs import Validators
from harness.formats.package_reader import PackageReader
from harness.formats.settings import LIST, MAP, Node, Settings
from harness.model.programs import Strings
from harness.model.test_set import Case, CaseRef, Group, LegacyGrading, Points, TestSet
from harness.records import NamedTuple
from harness.rules.scoring import GRADER_FLAGS
from harness.text import clip, plural, printable

_Aggregation = Literal["pass-fail", "min", "sum"]

# Drafts kept a group's scoring under the key `scoring`, with these names.
_DRAFT_KEYS = {
    "score": "max_score",
    "aggregation": "score_aggregation",
    "require-pass": "require_pass",
}
_GENERATORS_FILE = "generators/generators.yaml"
_GENERATE_HINT = "run 'bt generate' (BAPCtools) in the package"
# Inputs in these are not taken for misplaced secret cases.
_NOT_SECRET = ("data/sample", "data/samples", "data/secret", "data/bad")


class ScoringStyle(NamedTuple):
    """What problem.yaml says that bears on reading the test data."""

    version: str
    scored: bool
    needs_answers: bool
    needs_scores: bool  # from the output validator


def read_data(
    reader: PackageReader, style: ScoringStyle, validators: Validators
) -> tuple[TestSet, tuple[Case, ...]]:
    """Reads the test set, and the inputs that are meant to be invalid."""
    walker = DataWalker(reader, validators, style.needs_answers)
    top = walker.walk()
    keys = {key for folder in top.folders() for key in folder.settings}
    if "static_validation_score" in keys:
        reader.note("static validation is not run, so its points are not awarded")
    if _is_scored_by_points(reader, style, keys):
        root = _root_with_points(top, style)
        folders = {folder.name: folder for folder in top.folders()}
        # A group may require the samples even if the package has none.
        _check_requirements(root, folders, earlier=["sample"])
    else:
        root = _legacy_group(reader, style, top, inherited=Settings())
    return TestSet(walker.distinct.cases, root), tuple(walker.invalid_inputs)


def missing_cases(reader: PackageReader, tests: TestSet) -> str:
    """Why the package's cases cannot stand for the whole problem, or ""."""
    if not any(ref.name.startswith("secret/") for ref in tests.root.refs()):
        return _why_no_secret_cases(reader)
    listed = _secret_cases_listed(reader)
    if not listed:
        return ""
    present = _count_inputs(f"{reader.root}/data/secret")
    if present >= listed:
        return ""
    return (
        f"{_GENERATORS_FILE} lists {listed} secret cases, "
        f"and data/secret holds {present}; {_GENERATE_HINT}"
    )


def _is_scored_by_points(
    reader: PackageReader, style: ScoringStyle, keys: set[str]
) -> bool:
    """The draft changed its scoring on the way, so the keys in use decide."""
    legacy_keys = keys.intersection(LEGACY_SCORING_KEYS)
    if keys.isdisjoint(POINTS_KEYS):
        return style.version != "legacy" and not legacy_keys
    if legacy_keys:
        reader.note(
            "legacy scoring keys are ignored beside max_score and its kin: "
            + ", ".join(sorted(legacy_keys))
        )
    return True


def _legacy_group(
    reader: PackageReader, style: ScoringStyle, folder: DataFolder, inherited: Settings
) -> Group:
    settings = inherited.overridden_by(folder.settings)
    grading = _legacy_grading(reader, style, settings)
    members: list[Group | CaseRef] = []
    for member in folder.members:
        if isinstance(member, DataFolder):
            members.append(_legacy_group(reader, style, member, settings))
        else:
            members.append(member)
    return Group(folder.name, grading, tuple(members))


def _legacy_grading(
    reader: PackageReader, style: ScoringStyle, settings: Settings
) -> LegacyGrading:
    flags = settings.words("grader_flags")
    is_custom = settings.choice("grading", ("default", "custom")) == "custom"
    for flag in flags:
        if not is_custom and flag not in GRADER_FLAGS:
            place = settings["grader_flags"].place
            reader.note(f"{place}: unknown grader flag '{flag}' is ignored")
    lowest, highest = _score_range(settings.get("range"))
    on_reject = settings.choice("on_reject", ("break", "continue"), default="break")
    return LegacyGrading(
        stop_on_reject=on_reject == "break",
        custom=is_custom,
        flags=flags,
        accept_score=settings.number("accept_score", default=1),
        reject_score=settings.number("reject_score", default=0),
        highest=highest,
        lowest=lowest,
        needs_score=style.needs_scores,
    )


def _score_range(node: Node | None) -> tuple[float, float]:
    if node is None:
        return -math.inf, math.inf
    try:
        lowest, highest = map(float, node.words())
    except ValueError:
        raise node.error("expected two numbers, such as '0 100'") from None
    if not lowest <= highest:  # also true for NaN
        raise node.error(
            "expected the lowest score and then the highest, such as '0 100'"
        )
    return lowest, highest


def _root_with_points(top: DataFolder, style: ScoringStyle) -> Group:
    groups = tuple(
        _group_with_points(member, style, default_maximum=100)
        for member in top.members
        if isinstance(member, DataFolder)
    )
    scoring = Points(None, "sum") if style.scored else Points(0, "pass-fail")
    return Group("", scoring, groups)


def _group_with_points(
    folder: DataFolder, style: ScoringStyle, default_maximum: float | None
) -> Group:
    settings = _points_settings(folder)
    maximum = default_maximum
    if "max_score" in settings:
        maximum = _max_score(settings["max_score"])
    aggregation = _aggregation(folder, settings)
    if not style.scored or folder.name == "sample":
        maximum = 0
        aggregation = "pass-fail"

    children = _group_members(folder, folder.name)
    share = _default_share(maximum, aggregation, settings, children)
    points = Points(
        maximum, aggregation, requires=_required_groups(settings), per_case=share
    )
    members: list[Group | CaseRef] = []
    for child in children:
        if isinstance(child, DataFolder):
            members.append(_group_with_points(child, style, default_maximum=share))
        else:
            members.append(child)
    return Group(folder.name, points, tuple(members))


def _points_settings(folder: DataFolder) -> Settings:
    """A folder's settings, with a draft's scoring keys under today's names."""
    from_draft = Settings(
        (_DRAFT_KEYS.get(key, key), node)
        for key, node in folder.settings.section("scoring").items()
        if not node.is_null
    )
    return from_draft.overridden_by(folder.settings)


def _max_score(node: Node) -> float | None:
    if node.text() == "unbounded":
        return None
    return node.number(0)


def _aggregation(folder: DataFolder, settings: Settings) -> _Aggregation:
    default = "sum" if folder.name == "secret" else "pass-fail"
    choices = ("pass-fail", "sum", "min")
    return cast(_Aggregation, settings.choice("score_aggregation", choices, default))


def _group_members(folder: DataFolder, group: str) -> list[DataFolder | CaseRef]:
    """A folder without a settings file is no group: its cases join the group above."""
    members: list[DataFolder | CaseRef] = []
    for member in folder.members:
        if isinstance(member, DataFolder) and not member.has_settings_file:
            members += _group_members(member, group)
        elif isinstance(member, CaseRef) and member.group != group:
            members.append(member._replace(group=group))
        else:
            members.append(member)
    return members


def _default_share(
    maximum: float | None,
    aggregation: _Aggregation,
    settings: Settings,
    members: list[DataFolder | CaseRef],
) -> float | None:
    """The maximum of each member of a group that does not state its own.

    Drafts let such members share the points that the others leave.
    """
    claimed: float = 0
    sharing = len(members)
    for member in members:
        if isinstance(member, DataFolder):
            own_maximum = _points_settings(member).get("max_score")
            if own_maximum:
                claimed += _max_score(own_maximum) or 0
                sharing -= 1
    if settings.text("static_validation_score") != "pass-fail":
        claimed += settings.number("static_validation_score", 0, default=0)
    if maximum is None or aggregation != "sum":
        return maximum
    return max(0, maximum - claimed) / max(1, sharing)


def _required_groups(settings: Settings) -> Strings:
    if "require_pass" not in settings:
        return ()
    names = [node.text() for node in settings["require_pass"].one_or_more()]
    return tuple(name.strip("/") for name in names if name)


def _check_requirements(
    group: Group, folders: dict[str, DataFolder], earlier: list[str]
) -> None:
    """Refuses a group that requires a later one. Adds the groups seen to `earlier`."""
    assert isinstance(group.scoring, Points)
    for name in group.scoring.requires:
        if name not in earlier:
            node = _points_settings(folders[group.name])["require_pass"]
            raise node.error(
                f"'{name}' is no group that comes before {group.name}; "
                f"{suggest(name, earlier)}"
            )
    for member in group.members:
        if isinstance(member, Group):
            _check_requirements(member, folders, earlier)
    earlier.append(group.name)


def _why_no_secret_cases(reader: PackageReader) -> str:
    misplaced = _folders_with_misplaced_inputs(reader)
    if misplaced:
        return (
            "it has no secret cases: they belong in data/secret, "
            f"and it has {clip(', '.join(misplaced), 200)}, which may be misspelt"
        )
    if reader.has(_GENERATORS_FILE):
        return (
            f"it has no secret cases, since {_GENERATORS_FILE} has not been run; "
            f"{_GENERATE_HINT}"
        )
    inputs = _count_inputs(f"{reader.root}/data/secret")
    if inputs:
        return (
            f"it has no secret cases: none of the {plural(inputs, 'input')} "
            "in data/secret has an .ans file"
        )
    return "it has no secret cases: there is no .in file in data/secret"


def _count_inputs(folder: str) -> int:
    return sum(path.lower().endswith(".in") for path in files.walk(folder))


def _folders_with_misplaced_inputs(reader: PackageReader) -> list[str]:
    found = []
    for path in (*files.listing(f"{reader.root}/data"), f"{reader.root}/secret"):
        name = reader.name(path)
        if name in _NOT_SECRET or "valid" in name or not os.path.isdir(path):
            continue
        if _count_inputs(path):
            found.append(printable(name))
    return found


def _secret_cases_listed(reader: PackageReader) -> int:
    """A lower bound on the secret cases that generators.yaml lists.

    A file that cannot be read here lists none, since no case is made from it.
    """
    silent_reader = PackageReader(reader.package, reader.store)
    try:
        top = silent_reader.load(f"{reader.root}/{_GENERATORS_FILE}")
        if "data" in top:
            for name, node in _listed_members(top["data"]):
                if name == "secret":
                    return _count_listed_cases(node)
    except UsageError:
        pass
    return 0


def _listed_members(data: Node) -> list[tuple[str, Node]]:
    """A folder's `data` is a mapping, or a list of mappings whose names may repeat."""
    members: list[tuple[str, Node]] = []
    for mapping in data.one_or_more():
        members += mapping.entries().items()
    return members


def _count_listed_cases(node: Node) -> int:
    if node.is_null:
        return 0
    if node.kind != MAP:
        return 1
    settings = node.entries()
    if "data" in settings:
        members = _listed_members(settings["data"])
        return sum(_count_listed_cases(member) for _, member in members)
    if not settings.first("generate", "copy", "in", "input"):
        return 0
    if "count" not in settings or settings["count"].kind == LIST:
        return 1
    count = settings["count"].value()
    return count if isinstance(count, int) else 1

"""Tells from the layout of a class whose each file is.

A file gets its owner from the first of these that fits:

1. the name that Moodle or Canvas gave it;
2. a folder for each person, or one for each problem with a file for each person;
3. a name of the form PERSON_PROBLEM;
4. a name that is only a person's.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from harness.grading.handins import HandIn
from harness.grading.names import NameReader, person_key
from harness.grading.platforms import (
    Platform,
    PlatformName,
    parse_platform_name,
    without_upload_number,
)
from harness.model.programs import Strings
from harness.records import NamedTuple

_ENTRY_POINT_NAMES = ("main", "solution", "sol")
_TEACHERS_FILE = (
    r"(?is)(?:readme|statement|problem|notes|license)\b.*|[^.]*"
    r"|.*\.(?:in|ans|out|h|hpp|md|csv|xlsx|json|html)"
)

# The files of one download, each with the name that the platform gave to it or to a
# folder above it.
_Download = list[tuple[HandIn, PlatformName]]


class OwnedFile(NamedTuple):
    """A file, as one of a person's."""

    file: HandIn
    person: str
    parts: Strings  # its folders and its name among that person's files
    problem: str = ""  # if the layout says so
    late: bool = False
    # It may be another person's, so nobody is marked on it or shown it.
    disputed: bool = False


def find_owners(
    handed_in: Sequence[HandIn], names: NameReader, sole_problem: bool
) -> tuple[dict[str, list[OwnedFile]], list[HandIn]]:
    """Returns each person's files, and the files that are not clearly anyone's.

    `sole_problem` says that one problem is graded, so that a name need not tell which.
    """
    inside, strays = _unwrap(handed_in, names)
    owned = _owned_in_downloads(inside, names)
    downloaded = {claim.file for claim in owned}
    in_folders, loose = _owned_by_folder(
        [file for file in inside if file not in downloaded], names
    )
    owned += in_folders

    without_problem = []
    for file in loose:
        stem = names.stem(file.parts[-1])
        split = names.split(stem)
        if split and not names.problem_called(stem):
            owned.append(OwnedFile(file, split.person, file.parts, split.problem))
        else:
            without_problem.append(file)

    known_people: dict[str, str] = {}
    for claim in owned:
        known_people.setdefault(person_key(claim.person), claim.person)
    for file in without_problem:
        claims = _claims_on(file, known_people, names, sole_problem)
        owned += claims
        if not claims:
            strays.append(file)

    files_by_key: dict[str, list[OwnedFile]] = defaultdict(list)
    for claim in owned:
        files_by_key[person_key(claim.person)].append(claim)
    people = {own[0].person: own for own in files_by_key.values()}
    disputed = [
        claim.file for own in people.values() for claim in own if claim.disputed
    ]
    return people, [*strays, *dict.fromkeys(disputed)]


def _is_loose(file: HandIn) -> bool:
    return len(file.parts) == 1


def _unwrap(
    handed_in: Sequence[HandIn], names: NameReader
) -> tuple[list[HandIn], list[HandIn]]:
    """Removes the folders that only wrap the class.

    Returns the files inside them, and those that lie beside them.
    """
    inside = list(handed_in)
    beside: list[HandIn] = []
    while True:
        loose = [file for file in inside if _is_loose(file)]
        nested = [file for file in inside if not _is_loose(file)]
        top_folders = {file.parts[0] for file in nested}
        has_loose_source = any(names.is_source(file.parts[0]) for file in loose)
        if len(top_folders) != 1 or has_loose_source:
            return inside, beside
        below = [file._replace(parts=file.parts[1:]) for file in nested]
        if not _only_wraps(top_folders.pop(), below, names):
            return inside, beside
        inside = below
        beside += loose


def _only_wraps(folder: str, contents: Sequence[HandIn], names: NameReader) -> bool:
    """Tells whether a lone folder's name says nothing of a problem or a person."""
    first_parts = [file.parts[0] for file in contents]
    if names.problem_called(folder) and not any(map(names.problem_called, first_parts)):
        return False
    is_download = all(map(parse_platform_name, first_parts))
    if is_download or parse_platform_name(folder):
        return False
    return not _look_like_one_persons(contents, names)


def _look_like_one_persons(contents: Sequence[HandIn], names: NameReader) -> bool:
    """Tells whether a folder's files look like those of a class of one."""
    folders = {file.parts[0] for file in contents if not _is_loose(file)}
    if sum(not names.problem_called(folder) for folder in folders) > 1:
        return False
    if all(file.fault or not file.parts[-1] for file in contents):
        return True
    # The sources that lie in no folder, or only in those of problems.
    stems = [
        names.stem(file.parts[-1])
        for file in contents
        if names.is_source(file.parts[-1])
        and all(map(names.problem_called, file.parts[:-1]))
    ]
    impersonal = [
        stem
        for stem in stems
        if names.problem_called(stem) or stem.lower() in _ENTRY_POINT_NAMES
    ]
    return bool(stems) and 2 * len(impersonal) >= len(stems)


def _owned_in_downloads(inside: Sequence[HandIn], names: NameReader) -> list[OwnedFile]:
    downloads = _find_downloads(inside, names)
    namesakes = _namesakes(downloads)
    owned = []
    for folder, download in downloads.items():
        for file, given in download:
            person = given.person
            if person_key(person) in namesakes:
                person = f"{person} ({given.number})"
            below = file.parts[len(folder) + 1 :]
            own_parts = (*_own_name(given, names), *below)
            if not own_parts:  # it is a file, with the name of a platform's folder
                own_parts = file.parts[-1:]
            parts = (*folder, *own_parts)
            owned.append(OwnedFile(file, person, parts, late=given.late))
    return owned


def _find_downloads(
    inside: Sequence[HandIn], names: NameReader
) -> dict[Strings, _Download]:
    """Returns the downloads in a class, each by the parts of its folder."""
    candidates: dict[Strings, _Download] = defaultdict(list)
    # For each folder, how many sources below it have no platform's name.
    plain_sources: Counter[Strings] = Counter()
    for file in inside:
        for depth, part in enumerate(file.parts):
            given = parse_platform_name(part)
            if given:
                candidates[file.parts[:depth]].append((file, given))
                break
        else:
            if names.is_source(file.parts[-1]):
                depths = range(len(file.parts))
                plain_sources.update(file.parts[:depth] for depth in depths)

    mostly_downloads = sum(map(len, candidates.values())) > plain_sources[()]
    return {
        folder: download
        for folder, download in candidates.items()
        if _is_download(
            folder, download, plain_sources[folder], mostly_downloads, names
        )
    }


def _is_download(
    folder: Strings,
    download: _Download,
    plain_sources: int,
    mostly_downloads: bool,
    names: NameReader,
) -> bool:
    given_names = [given for _, given in download]
    are_majority = len(given_names) > plain_sources
    if any(given.platform is Platform.MOODLE for given in given_names):
        return are_majority or not folder
    if not are_majority:
        return False
    if not folder:
        return True

    # In a person's folder, tile_game_1_2_final.py only looks like a name of Canvas's.
    is_named_after_problem = bool(names.problems_in(folder[-1]))
    is_problem_folder = len(folder) == 1 and is_named_after_problem
    if not mostly_downloads and not is_problem_folder:
        return False
    people = {
        given.person for given in given_names if not names.problems_in(given.person)
    }
    fewest_people = 1 if is_named_after_problem else 2
    return len(people) >= fewest_people


def _namesakes(downloads: Mapping[Strings, _Download]) -> set[str]:
    """Returns the keys of the names that more than one person has."""
    numbers: dict[tuple[str, Strings], set[str]] = defaultdict(set)
    for folder, download in downloads.items():
        for _, given in download:
            # Moodle numbers people anew for each download.
            scope = folder if given.platform is Platform.MOODLE else ()
            numbers[person_key(given.person), scope].add(given.number)
    return {key for (key, _), seen in numbers.items() if len(seen) > 1}


def _own_name(given: PlatformName, names: NameReader) -> Strings:
    """Returns the name that the person gave, in a tuple that is empty if none."""
    name = given.own_name
    if not name:
        return ()
    if given.platform is Platform.CANVAS and not names.problem_called(names.stem(name)):
        return (without_upload_number(name),)
    return (name,)


def _owned_by_folder(
    files: Sequence[HandIn], names: NameReader
) -> tuple[list[OwnedFile], list[HandIn]]:
    """Returns the files that their folders give an owner, and the others."""
    loose = []
    folders: dict[str, list[HandIn]] = defaultdict(list)
    for file in files:
        if _is_loose(file):
            loose.append(file)
        else:
            folders[file.parts[0]].append(file)

    problem_folders = {}
    person_folders = {}
    for name, contents in folders.items():
        if _is_problem_folder(name, contents, names):
            problem_folders[name] = contents
        else:
            person_folders[name] = contents

    owned = _owned_in_person_folders(person_folders, names)
    for name, contents in problem_folders.items():
        claims = []
        for file in contents:
            claim = _owned_in_problem_folder(file, names.problem_called(name), names)
            if claim:
                claims.append(claim)
            elif file.parts[-1]:
                loose.append(file)
        owned += _with_disputes(claims, names)
    return owned, loose


def _is_problem_folder(
    folder: str, contents: Sequence[HandIn], names: NameReader
) -> bool:
    if not names.problem_called(folder):
        return False
    # A person may be called what a problem is. Then the files are named after problems.
    stems = [
        names.stem(file.parts[1])
        for file in contents
        if names.is_source(file.parts[-1])
    ]
    return not stems or not all(map(names.problem_called, stems))


def _owned_in_person_folders(
    folders: Mapping[str, list[HandIn]], names: NameReader
) -> list[OwnedFile]:
    splits = {}
    for folder, contents in folders.items():
        split = names.split(folder)
        if split and _problems_named(contents, names) <= {split.problem}:
            splits[folder] = split
    # A folder is PERSON_PROBLEM only if most are, since team_a is a name too.
    if 2 * len(splits) <= len(folders):
        splits.clear()

    owned = []
    for folder, contents in folders.items():
        split = splits.get(folder)
        for file in contents:
            if split:
                owned.append(OwnedFile(file, split.person, file.parts, split.problem))
            else:
                owned.append(OwnedFile(file, folder, file.parts[1:]))
    return owned


def _problems_named(files: Sequence[HandIn], names: NameReader) -> set[str]:
    stems = [names.stem(file.parts[-1]) for file in files]
    return {problem for stem in stems for problem in names.problems_in(stem)}


def _owned_in_problem_folder(
    file: HandIn, problem: str, names: NameReader
) -> OwnedFile | None:
    name = _name_in_problem_folder(file, names)
    is_directly_inside = len(file.parts) == 2
    if is_directly_inside:
        is_named_after_problem = names.problem_called(name) == problem
        if is_named_after_problem or not _may_be_a_persons(file.parts[1], names):
            return None
    return OwnedFile(file, names.without_problem(name, problem), file.parts, problem)


def _name_in_problem_folder(file: HandIn, names: NameReader) -> str:
    """Returns the NAME of PROBLEM/NAME.ext, or of PROBLEM/NAME/FILE."""
    if len(file.parts) > 2:
        return file.parts[1]
    return names.stem(file.parts[1])


def _with_disputes(claims: Sequence[OwnedFile], names: NameReader) -> list[OwnedFile]:
    """Marks the files in a problem's folder that could be either of two people's.

    In the folder of the problem max, "Max Li.py" is Li's only if no Li.py is beside it.
    """
    written_names = [_name_in_problem_folder(claim.file, names) for claim in claims]
    plainly_named = {
        person_key(claim.person)
        for claim, written in zip(claims, written_names, strict=True)
        if written == claim.person
    }
    result = []
    for claim, written in zip(claims, written_names, strict=True):
        if written != claim.person and person_key(claim.person) in plainly_named:
            result.append(claim._replace(disputed=True))
            result.append(claim._replace(person=written, disputed=True))
        else:
            result.append(claim)
    return result


def _claims_on(
    file: HandIn, known_people: Mapping[str, str], names: NameReader, sole_problem: bool
) -> list[OwnedFile]:
    """Returns a claim for each possible owner of a file whose name tells no problem.

    `known_people` has people's names by their keys.
    """
    name = file.parts[-1]
    stem = names.stem(name)
    key = person_key(stem)
    if key in known_people:
        return [OwnedFile(file, known_people[key], file.parts)]
    if not _may_be_a_persons(name, names) or names.problem_called(stem):
        return []

    # Beside Li's folder, "Li Wei.py" is Li Wei's, or one more file of Li's.
    words = key.split()
    prefixes = [" ".join(words[:count]) for count in range(1, len(words))]
    rivals = [known_people[prefix] for prefix in prefixes if prefix in known_people]
    if rivals and (sole_problem or names.is_source(name)):
        return [
            OwnedFile(file, person, file.parts, disputed=True)
            for person in (stem, *rivals)
        ]
    if sole_problem:
        return [OwnedFile(file, stem, file.parts)]
    return []


def _may_be_a_persons(name: str, names: NameReader) -> bool:
    """Whoever hands in student1.docx should have a line, though it is no source."""
    return names.is_source(name) or not re.fullmatch(_TEACHERS_FILE, name)

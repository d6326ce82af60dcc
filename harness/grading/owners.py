"""Tells from the layout of a class whose each file is."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from harness import files
from harness.grading.handins import HandIn
from harness.grading.names import (
    NameReader,
    PlatformPrefix,
    first_upload,
    label_of,
    person_key,
)
from harness.model.limits import MAX_PROGRAM_FILES, MAX_PROGRAM_MB
from harness.model.programs import Words

_ENTRY_POINTS = ("main", "solution", "sol")
_THE_TEACHERS = r"(?is)(?:readme|statement|problem|notes|license)\b.*|[^.]*|.*\.(?:in|ans|out|h|hpp|md|csv|xlsx|json|html)"


class OwnedFile(NamedTuple):
    """A file, as one of a person's."""

    file: HandIn
    person: str
    parts: Words  # its folders and its name among that person's files
    problem: str = ""  # if the layout says so
    late: bool = False
    disputed: bool = (
        False  # it may be another person's, so nobody is marked on it or shown it
    )


def by_person(
    every: Sequence[HandIn], names: NameReader, sole_problem: bool
) -> tuple[dict[str, list[OwnedFile]], list[HandIn]]:
    """Each person's files, and those that are not clearly anyone's."""
    every, beside = _unwrapped(every, names)
    owned = _from_platforms(every, names)
    taken = {each.file for each in owned}
    folders: dict[str, list[HandIn]] = defaultdict(list)
    loose: list[HandIn] = []
    for file in (file for file in every if file not in taken):
        (folders[file.parts[0]] if len(file.parts) > 1 else loose).append(file)
    of_problems = {
        name: inside
        for name, inside in folders.items()
        if _is_a_problems(name, inside, names)
    }
    owned += _in_peoples_folders(
        {name: folders[name] for name in folders if name not in of_problems}, names
    )
    for name, inside in of_problems.items():
        found = [
            (file, _in_a_problems_folder(file, names.exactly(name), names))
            for file in inside
        ]
        owned += _with_disputes([each for _, each in found if each], names)
        loose += [file for file, each in found if not each and file.parts[-1]]
    unnamed = []
    for file in loose:
        stem = names.stem(file.parts[-1])
        if split := not names.exactly(stem) and names.split(stem):
            owned.append(OwnedFile(file, split[0], file.parts, problem=split[1]))
        else:
            unnamed.append(file)
    people: dict[str, list[OwnedFile]] = defaultdict(list)
    for each in owned:
        people[person_key(each.person)].append(each)
    known = {key: own[0].person for key, own in people.items()}
    strays = [*beside]
    for file in unnamed:
        claims = _claims_on(file, known, names, sole_problem)
        for claim in claims:
            people[person_key(claim.person)].append(claim)
        if not claims:
            strays.append(file)
    disputed = [each.file for own in people.values() for each in own if each.disputed]
    return {own[0].person: own for own in people.values()}, [
        *strays,
        *dict.fromkeys(disputed),
    ]


def _claims_on(
    file: HandIn, known: Mapping[str, str], names: NameReader, sole_problem: bool
) -> list[OwnedFile]:
    """The owners that a loose file may have, if its name tells no problem. `known` has people's names by their keys."""
    name = file.parts[-1]
    stem = names.stem(name)
    if person_key(stem) in known:
        return [OwnedFile(file, known[person_key(stem)], file.parts)]
    if not _may_be_a_persons(name, names) or names.exactly(stem):
        return []
    # Beside Li's folder, "Li Wei.py" is Li Wei's, or one more file of Li's.
    words = person_key(stem).split()
    starts = [" ".join(words[:count]) for count in range(1, len(words))]
    rivals = [known[start] for start in starts if start in known]
    if rivals and (sole_problem or names.as_source(name)):
        return [
            OwnedFile(file, person, file.parts, disputed=True)
            for person in (stem, *rivals)
        ]
    return [OwnedFile(file, stem, file.parts)] if sole_problem else []


def _with_disputes(
    in_one_folder: Sequence[OwnedFile], names: NameReader
) -> list[OwnedFile]:
    """In the folder of the problem max, "Max Li.py" is Li's only if there is no Li.py beside it."""

    def as_written(owned: OwnedFile) -> str:
        name = owned.parts[1]
        return name if len(owned.parts) > 2 else names.stem(name)

    plainly_named = {
        person_key(owned.person)
        for owned in in_one_folder
        if as_written(owned) == owned.person
    }
    claims = []
    for owned in in_one_folder:
        if (
            as_written(owned) != owned.person
            and person_key(owned.person) in plainly_named
        ):
            claims.append(owned._replace(disputed=True))
            claims.append(owned._replace(person=as_written(owned), disputed=True))
        else:
            claims.append(owned)
    return claims


def _unwrapped(
    every: Sequence[HandIn], names: NameReader
) -> tuple[list[HandIn], list[HandIn]]:
    """Less the folders that only wrap the class, and the files beside those."""
    inside = list(every)
    beside: list[HandIn] = []
    while True:
        loose = [file for file in inside if len(file.parts) == 1]
        tops = {file.parts[0] for file in inside if len(file.parts) > 1}
        if len(tops) != 1 or any(names.as_source(file.parts[0]) for file in loose):
            return inside, beside
        top = tops.pop()
        below = [
            file._replace(parts=file.parts[1:])
            for file in inside
            if len(file.parts) > 1
        ]
        is_download = all(label_of(file.parts[0]) for file in below)
        if names.exactly(top) and not any(
            names.exactly(file.parts[0]) for file in below
        ):
            return inside, beside
        if label_of(top) or is_download or _is_one_persons(below, names):
            return inside, beside
        inside, beside = below, beside + loose


def _is_one_persons(inside: Sequence[HandIn], names: NameReader) -> bool:
    """Whether these look like the files of a class of one."""
    if (
        len(
            {
                file.parts[0]
                for file in inside
                if len(file.parts) > 1 and not names.exactly(file.parts[0])
            }
        )
        > 1
    ):
        return False
    places = (file.parts for file in inside if names.as_source(file.parts[-1]))
    stems = [
        names.stem(parts[-1]) for parts in places if all(map(names.exactly, parts[:-1]))
    ]
    named = [
        stem for stem in stems if names.exactly(stem) or stem.lower() in _ENTRY_POINTS
    ]
    return 2 * len(named) >= len(stems) > 0 or all(
        file.fault or not file.parts[-1] for file in inside
    )


def _from_platforms(every: Sequence[HandIn], names: NameReader) -> list[OwnedFile]:
    labelled: dict[Words, list[tuple[HandIn, PlatformPrefix]]] = defaultdict(
        list
    )  # by the folder that is the download
    plain: Counter[Words] = (
        Counter()
    )  # how many sources without a label each folder has
    for file in every:
        labels = (
            (depth, label)
            for depth, part in enumerate(file.parts)
            if (label := label_of(part))
        )
        if first := next(labels, None):
            labelled[file.parts[: first[0]]].append((file, first[1]))
        elif names.as_source(file.parts[-1]):
            plain.update(file.parts[:depth] for depth in range(len(file.parts)))
    mostly_labelled = sum(map(len, labelled.values())) > plain[()]
    downloads = {
        folder: found
        for folder, found in labelled.items()
        if _is_a_download(
            folder, [label for _, label in found], plain[folder], mostly_labelled, names
        )
    }
    numbers: dict[tuple[str, Words], set[str]] = defaultdict(set)
    for folder, found in downloads.items():
        for _, label in found:
            numbers[
                person_key(label.person), folder if label.platform == "Moodle" else ()
            ].add(label.number)
    namesakes = {key for (key, _), seen in numbers.items() if len(seen) > 1}
    owned = []
    for folder, found in downloads.items():
        for file, label in found:
            person = (
                f"{label.person} ({label.number})"
                if person_key(label.person) in namesakes
                else label.person
            )
            renamed = label.platform == "Canvas" and not names.exactly(
                names.stem(label.rest)
            )
            own = filter(None, [first_upload(label.rest) if renamed else label.rest])
            owned.append(
                OwnedFile(
                    file,
                    person,
                    (*folder, *own, *file.parts[len(folder) + 1 :]),
                    late=label.late,
                )
            )
    return owned


def _is_a_download(
    folder: Words,
    labels: Sequence[PlatformPrefix],
    plain: int,
    mostly_labelled: bool,
    names: NameReader,
) -> bool:
    """In a person's folder, tile_game_1_2_final.py only looks like a name of Canvas's."""
    if any(label.platform == "Moodle" for label in labels):
        return not folder or len(labels) > plain
    if len(labels) <= plain or not folder:
        return len(labels) > plain
    is_a_problems = len(folder) == 1 and bool(names.problems_in(folder[0]))
    if not (mostly_labelled or is_a_problems):
        return False
    people = {label.person for label in labels if not names.problems_in(label.person)}
    return len(people) > (0 if names.problems_in(folder[-1]) else 1)


def _is_a_problems(folder: str, inside: Sequence[HandIn], names: NameReader) -> bool:
    """A person may be called what a problem is."""
    stems = [
        names.stem(file.parts[1]) for file in inside if names.as_source(file.parts[-1])
    ]
    return bool(names.exactly(folder)) and not (
        stems and all(map(names.exactly, stems))
    )


def _in_a_problems_folder(
    file: HandIn, problem: str, names: NameReader
) -> OwnedFile | None:
    name = file.parts[1]
    if len(file.parts) > 2:
        return OwnedFile(file, names.less_problem(name, problem), file.parts, problem)
    if not _may_be_a_persons(name, names) or names.exactly(names.stem(name)) == problem:
        return None
    return OwnedFile(
        file, names.less_problem(names.stem(name), problem), file.parts, problem
    )


def _may_be_a_persons(name: str, names: NameReader) -> bool:
    """Whoever hands in student1.docx should have a line."""
    return bool(names.as_source(name)) or not re.fullmatch(_THE_TEACHERS, name)


def _in_peoples_folders(
    folders: dict[str, list[HandIn]], names: NameReader
) -> list[OwnedFile]:
    """A folder is PERSON_PROBLEM only if most are, since team_a is a name too."""
    splits = {}
    for name, inside in folders.items():
        named = {
            problem
            for file in inside
            for problem in names.problems_in(names.stem(file.parts[-1]))
        }
        if (split := names.split(name)) and named <= {split[1]}:
            splits[name] = split
    if 2 * len(splits) <= len(folders):
        splits = {}
    return [
        OwnedFile(file, splits[name][0], file.parts, splits[name][1])
        if name in splits
        else OwnedFile(file, name, file.parts[1:])
        for name, inside in folders.items()
        for file in inside
    ]


# Copies one person's files to a folder of their own. All that is built is built from there.

_FOUND_UNNAMED = ("package.json",)


class CopiedFile(NamedTuple):
    """One of a person's files, and what became of it."""

    owned: OwnedFile
    is_source: bool
    name: str  # within the person's folder
    data: bytes | None = None  # None if it was not copied
    fault: str = ""

    @property
    def shown(self) -> str:
        return self.owned.file.shown


def copy_files(
    own: Sequence[OwnedFile], folder: str, names: NameReader, everything: bool
) -> list[CopiedFile]:
    """The sources, and the files whose names they hold. A person's report or video is of no use to a build."""
    readable = {each.file.path for each in own if not os.path.islink(each.file.path)}
    copies = [_planned(each, names) for each in own if each.parts[-1]]
    room, count = MAX_PROGRAM_MB * files.MB, 0
    queue = [place for place, copy in enumerate(copies) if copy.is_source or everything]
    rest = {
        place: os.fsencode(names.stem(copy.owned.parts[-1]))
        for place, copy in enumerate(copies)
    }
    for place in queue:
        del rest[place]
    for place in queue:
        copy = copies[place] = _read(
            copies[place], readable, room if count < MAX_PROGRAM_FILES else -1
        )
        if copy.data is not None:
            copy = copies[place] = copy._replace(name=_free_name(folder, copy.name))
            write_copy(folder, copy)
            room, count = room - len(copy.data or b""), count + 1
            text = (copy.data or b"").replace(
                b"\0", b""
            )  # which makes UTF-16 plain enough
            for named in [
                i
                for i, stem in rest.items()
                if stem in text or copies[i].name.endswith(_FOUND_UNNAMED)
            ]:
                del rest[named]
                queue.append(named)
    return copies


def write_copy(folder: str, copy: CopiedFile) -> None:
    os.makedirs(os.path.dirname(path := f"{folder}/{copy.name}"), exist_ok=True)
    with open(path, "wb") as file:
        file.write(copy.data or b"")


def _planned(owned: OwnedFile, names: NameReader) -> CopiedFile:
    source = "" if owned.file.fault else names.as_source(owned.parts[-1])
    # What follows a platform's label is the person's to choose, and may be "..".
    parts = (
        part.lstrip(".") or "_"
        for part in (*owned.parts[:-1], source or owned.parts[-1])
    )
    return CopiedFile(
        owned=owned,
        is_source=bool(source),
        name="/".join(parts),
        fault=owned.file.fault,
    )


def _read(copy: CopiedFile, readable: set[str], room: int) -> CopiedFile:
    path = os.path.realpath(copy.owned.file.path)
    if copy.fault:
        return copy
    if path not in readable:
        return copy._replace(
            fault="it is a link to something that is not this person's"
        )
    if not os.path.isfile(path):
        return copy._replace(fault="it is not an ordinary file")
    if os.path.getsize(path) > room:
        limit = f"{MAX_PROGRAM_MB} MB or {MAX_PROGRAM_FILES:,} files"
        return copy._replace(fault=f"it is past the limit of {limit} for one person")
    try:
        return copy._replace(data=files.read(path, room))
    except OSError as error:
        return copy._replace(fault=f"it cannot be read: {error.strerror}")


def _free_name(folder: str, name: str) -> str:
    """Two files may have come to one name, as a.py and a.py.txt do."""
    steps = name.split("/")
    is_taken = any(
        os.path.isfile("/".join([folder, *steps[:depth]]))
        for depth in range(1, len(steps))
    )
    return (
        f"{files.unique_name('')}/{name}"
        if is_taken or os.path.lexists(f"{folder}/{name}")
        else name
    )

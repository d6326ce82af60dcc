"""Finds a solution's samples, however the site or the tool that fetched them has named them."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from harness import files
from harness.errors import UsageError
from harness.formats import packages
from harness.formats.loose.folder import (
    FolderContents,
    FolderListing,
    aliases,
    check_count,
    is_label,
    list_folder,
    one_line,
    owners_of,
    read_folder,
    shown,
    shown_folder,
    some,
    the_answer,
)
from harness.formats.loose.names import natural, pair_up, role_of_folder
from harness.formats.loose.settings import SETTINGS_FILE, FolderSettings, read_settings
from harness.store.store import Store
from harness.text import plural

# Chooses the folders, and the samples in them, that belong to a solution.

_USUAL = re.compile(
    r"(?ai)(sample|example|test)s?([-_ ]?(case|data|test)s?)?|cases|data"
)
# Parts of one problem's tests, unlike A/ and B/.
_GROUP = re.compile(
    r"(?ai)secret|hidden|public|private|pretests|small|medium|large|big|easy|hard|random|manual|edge|corner"
    r"|\d{1,3}|(subtask|sub|st|group|g(?=\d+_)|batch|set|test|case|sample|test_set|sample_test_set)[-_ ]?\d.*"
)
_MAX_DEPTH = 5
_MAX_FOLDERS = 5000


def is_part_of_a_problem(folder_name: str) -> bool:
    """Whether a folder of this name is taken to hold tests of the problem above it."""
    return bool(
        _USUAL.fullmatch(folder_name)
        or _GROUP.fullmatch(folder_name)
        or role_of_folder(folder_name)
    )


class SampleSearch:
    """One search, for one solution. Remembers the folders that it has been in, since links may lead back."""

    def __init__(self, solution: str) -> None:
        self._solution, self._aliases = solution, aliases(solution)
        self._seen: set[str] = set()
        self._sources = (
            list_folder(os.path.dirname(solution), False).sources if solution else []
        )
        self.settings_files: list[str] = []  # the nearest to the samples comes last
        self.left_out: list[tuple[str, str]] = []

    def below(
        self, folder: str, thorough: bool, depth: int = 0
    ) -> list[FolderContents]:
        """Only a thorough search enters folders whose names promise nothing."""
        if depth > _MAX_DEPTH or (real := os.path.realpath(folder)) in self._seen:
            return []
        self._seen.add(real)
        if len(self._seen) > _MAX_FOLDERS:
            raise UsageError(
                f"found more than the limit of {_MAX_FOLDERS:,} folders; name the one with the samples"
            )
        here = read_folder(folder)
        listing = here.listing
        self.left_out += [
            (f"{folder}/{name}", reason) for name, reason in here.left_out
        ]
        if SETTINGS_FILE in listing.files:
            self.settings_files.append(f"{folder}/{SETTINGS_FILE}")
        settled = len(self.settings_files)
        own = self._one_of(listing, self._own_folders(listing), depth)
        if own or len(self.settings_files) > settled:
            return own + self._chosen(here, only_named=True)
        found = self._chosen(here)
        usual = [
            name
            for name in listing.folders
            if _USUAL.fullmatch(name) or (thorough and _GROUP.fullmatch(name))
        ]
        for name in usual:
            found += self.below(f"{folder}/{name}", True, depth + 1)
        if not thorough:
            return found
        others = [
            name
            for name in listing.folders
            if name not in usual and not self._is_another_problems(name)
        ]
        if not found:
            return self._one_of(listing, others, depth)
        for name in others:
            if (
                os.access(path := f"{folder}/{name}", os.R_OK)
                and pair_up(list_folder(path).files).pairs
            ):
                self.left_out.append(
                    (
                        f"{path}/",
                        "it may hold another problem's samples; --tests can name it",
                    )
                )
        return found

    def _own_folders(self, listing: FolderListing) -> list[str]:
        """A/, a_tests/ or a-sum-of-two/ for a.cpp."""
        for alias in self._aliases:
            if alias.isdigit() and not self._has_numbered_rivals():
                continue
            tail = r"[-_. ].*" if is_label(alias) else r"[-_. ](test|sample)s?"
            if names := [
                name
                for name in listing.folders
                if re.fullmatch(f"{re.escape(alias)}({tail})?", name.lower())
            ]:
                return names
        return []

    def _is_another_problems(self, folder_name: str) -> bool:
        """B/ or b-sum/, for a.cpp."""
        return is_label(re.split(r"[-_. ]", folder_name.lower())[0]) and any(
            map(is_label, self._aliases)
        )

    def _has_numbered_rivals(self) -> bool:
        """1/ and 2/ are problems beside 1.cpp and 2.cpp, and tests beside 1.cpp alone."""
        return (
            len(self._aliases[0]) > 3
            or sum(name[0].isdigit() for name in self._sources) > 1
        )

    def _one_of(
        self, listing: FolderListing, folders: list[str], depth: int
    ) -> list[FolderContents]:
        """The samples of the one folder among these that has samples or settings."""
        found = {}
        for name in folders:
            settled = len(self.settings_files)
            inside = self.below(f"{listing.path}/{name}", True, depth + 1)
            if inside or len(self.settings_files) > settled:
                found[f"{name}/"] = inside
        if len(found) > 1:
            raise UsageError(
                f"{shown_folder(listing.path)} holds samples in several folders ({some(list(found))}), "
                "which may be for different problems; name one with --tests"
            )
        return next(iter(found.values()), [])

    def _chosen(
        self, here: FolderContents, only_named: bool = False
    ) -> list[FolderContents]:
        """Leaves out the samples that are named after another problem."""
        listing = here.listing
        by_letter = all(
            "/" not in pair.input for pair in here.pairs
        )  # AtCoder's in/ has a01 and b01 of one problem
        names = {pair.name for pair in here.pairs}
        owners = owners_of(
            names, self._solution, (*self._sources, *listing.sources), by_letter
        )
        problems = sorted(set(owners.values()), key=natural)
        mine = next((alias for alias in self._aliases if alias in problems), "")
        if only_named:
            pairs = [
                pair for pair in here.pairs if mine and owners.get(pair.name) == mine
            ]
        elif mine or (
            problems
            and all(map(is_label, problems))
            and any(map(is_label, self._aliases))
        ):
            pairs = [pair for pair in here.pairs if owners.get(pair.name, mine) == mine]
        elif len(problems) > 1:
            raise UsageError(
                f"{shown_folder(listing.path)} holds the samples of several problems ({some(problems)}); "
                "name the solution after one of them, or give each problem a folder"
            )
        else:
            pairs = here.pairs
        kept = {pair.input for pair in pairs}
        reason = (
            "the solution has a folder of its own"
            if only_named
            else "named after another problem"
        )
        self.left_out += [
            (f"{listing.path}/{pair.input}", reason)
            for pair in here.pairs
            if pair.input not in kept
        ]
        return [here._replace(pairs=pairs)] if pairs else []


NAMING_HINT = "name them like 1.in and 1.out, or input1.txt and output1.txt"


class Sample(NamedTuple):
    """A short, unique name, and two absolute paths."""

    name: str
    input: str
    answer: str | None


class Samples(NamedTuple):
    """What a search found. `folder` holds all of the samples; for a zip, it is in the cache."""

    folder: str
    samples: tuple[Sample, ...]
    settings: FolderSettings
    summary: str
    notes: tuple[str, ...]
    archive: str = ""  # the zip that they came from


def samples_in(
    path: str, store: Store, solution_path: str = "", jury_is_named: bool = False
) -> Samples:
    """The samples in a folder or a zip. The solution's name chooses among those of several problems.

    Another judge's tests are refused, unless the user has named the jury program that goes with them.
    """
    root = path = os.path.abspath(path)
    if not os.path.exists(path):
        raise UsageError(f"{shown(path)}: no such folder or zip")
    if not os.path.isdir(path):
        if not path.lower().endswith(".zip") or not os.path.isfile(path):
            raise UsageError(
                f"{shown(path)} is neither a folder nor a zip; name the folder that holds the samples"
            )
        from harness.formats.archive import unzipped

        root = unzipped(path, store)
    search = SampleSearch(solution_path and os.path.abspath(solution_path))
    try:
        if not jury_is_named:
            _refuse_other_judges(packages.with_test_folders(root))
        contents = search.below(root, thorough=True)
        if not jury_is_named:
            _refuse_other_judges(_around(contents, root if root != path else "/"))
            _refuse_other_judges(
                [os.path.dirname(path)] if root != path else []
            )  # DMOJ keeps its tests in a zip
        found = _gather(search, contents, store, root, path)
    except UsageError as error:  # a person knows the zip, not its place in the cache
        raise (
            UsageError(str(error).replace(files.shown(root), shown(path)))
            if root != path
            else error
        ) from None
    if found is None:
        place = shown_folder(path) if root == path else shown(path)
        raise UsageError(
            "; ".join(
                (f"no samples in {place}", *_notes(search, root, path), NAMING_HINT)
            )
        )
    return found


def find_samples(
    solution_path: str, store: Store | None, jury_is_named: bool = False
) -> Samples | None:
    """The samples beside a solution, or else in the current folder."""
    solution = solution_path and os.path.abspath(solution_path)
    for folder in dict.fromkeys((_home(solution), os.getcwd())):
        search = SampleSearch(solution)
        contents = search.below(folder, thorough=False)
        if not jury_is_named:
            _refuse_other_judges(
                [*packages.with_test_folders(folder), *_around(contents, "/")]
            )
        if found := _gather(search, contents, store, folder, folder):
            return found
    return None


def next_sample(samples: Samples | None, solution_path: str) -> tuple[str, str]:
    """Free paths for one more input and its answer. Their folders may have to be made."""
    from harness.formats.loose.folder import first_names, following_names

    solution = solution_path and os.path.abspath(solution_path)
    if samples and samples.archive:
        samples = find_samples(solution, None, jury_is_named=True)
    taken = (
        [(sample.input, sample.answer) for sample in samples.samples] if samples else []
    )
    folder = samples.folder if samples else _home(solution)
    return following_names(folder, taken, solution) or first_names(folder, solution)


def _home(solution: str) -> str:
    return os.path.dirname(solution) or os.getcwd()


def _around(found: list[FolderContents], highest: str) -> Iterator[str]:
    """Each folder of samples, the one above it, and those further up for as long as they are parts of one problem."""
    for contents in found:
        folder = contents.listing.path
        yield folder
        while folder != highest:
            folder = os.path.dirname(folder)
            yield folder
            if not is_part_of_a_problem(os.path.basename(folder)):
                break


def _refuse_other_judges(folders: Iterable[str]) -> None:
    if manifest := packages.manifest_among(dict.fromkeys(folders)):
        raise packages.refusal(manifest)


def _gather(
    search: SampleSearch,
    found: list[FolderContents],
    store: Store | None,
    root: str,
    known_as: str,
) -> Samples | None:
    if not found and not search.settings_files:
        return None
    check_count(sum(len(each.pairs) for each in found), known_as)
    if len(found) > 1 and found[0].listing.path == root and _is_scratch(found[0]):
        reason = "taken for a scratch file, since the samples have a folder"
        search.left_out.append((f"{root}/{found.pop(0).pairs[0].input}", reason))
    settings_file = search.settings_files[-1] if search.settings_files else ""
    folder = os.path.commonpath(
        [each.listing.path for each in found] or [os.path.dirname(settings_file)]
    )
    samples = _named(found, folder)
    places = [each.listing.path for each in found] or [folder]
    where = some([shown_folder(known_as + place[len(root) :]) for place in places])
    return Samples(
        folder=folder,
        samples=samples,
        settings=read_settings(settings_file, store)
        if settings_file
        else FolderSettings(),
        summary=_summary(
            samples, where if root == known_as else shown(known_as), places
        ),
        notes=_notes(search, root, known_as),
        archive="" if root == known_as else known_as,
    )


def _is_scratch(contents: FolderContents) -> bool:
    """The lone input.txt that a template's freopen reads; its output.txt is whatever was last printed."""
    return len(contents.pairs) == 1 and bool(
        re.fullmatch(r"(?ai)(in|inp|inputf?)(\.\w+)?", contents.pairs[0].input)
    )


def _named(found: list[FolderContents], folder: str) -> tuple[Sample, ...]:
    samples = []
    for contents in found:
        place = contents.listing.path
        prefix = f"{place}/"[len(folder) :].lstrip("/")
        rivals = {second for _, second, _ in contents.rivals}
        pairs = [pair for pair in contents.pairs if pair.input not in rivals]
        uses = Counter(pair.name for pair in pairs)
        for pair in pairs:
            name = one_line(
                prefix + (pair.name if uses[pair.name] == 1 else pair.input)
            )
            samples.append(
                Sample(name, f"{place}/{pair.input}", the_answer(contents, pair))
            )
    return tuple(samples)


def _summary(samples: tuple[Sample, ...], where: str, places: list[str]) -> str:
    if not samples:
        return f"no samples in {where}"
    model = next((sample for sample in samples if sample.answer), samples[0])
    place = max(
        (place for place in places if files.is_within(model.input, place)), key=len
    )
    style = " and ".join(
        one_line(os.path.relpath(path, place))
        for path in (model.input, model.answer)
        if path
    )
    unanswered = sum(sample.answer is None for sample in samples)
    remark = f"; {unanswered} with no answer" if unanswered else ""
    return f"{plural(len(samples), 'sample')} in {where}, as {style}{remark}"


def _notes(search: SampleSearch, root: str, known_as: str) -> tuple[str, ...]:
    by_reason = defaultdict(list)
    for path, reason in search.left_out:
        name = files.shown(path) if root == known_as else os.path.relpath(path, root)
        by_reason[reason].append(name.rstrip("/") + "/" * path.endswith("/"))
    return tuple(
        f"left out {some(names)}: {reason}" for reason, names in by_reason.items()
    )

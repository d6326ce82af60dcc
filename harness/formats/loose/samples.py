"""Finds a solution's samples, however the site or the tool has named them."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from harness import files
from harness.errors import UsageError
from harness.formats import packages
from harness.formats.loose.folder import (
    FolderContents,
    FolderListing,
    answer_path,
    check_sample_count,
    first_names,
    following_names,
    list_folder,
    one_line,
    read_folder,
    shown_folder,
    shown_names,
    shown_path,
)
from harness.formats.loose.names import (
    SamplePair,
    first_word,
    is_label,
    natural_order,
    owners_of,
    pair_up,
    problem_names,
    role_of_folder,
)
from harness.formats.loose.settings import SETTINGS_FILE, FolderSettings, read_settings
from harness.records import NamedTuple
from harness.store.store import Store
from harness.text import plural

NAMING_HINT = "name them like 1.in and 1.out, or input1.txt and output1.txt"

_SAMPLES_FOLDER = re.compile(
    r"(?ai)(sample|example|test)s?([-_ ]?(case|data|test)s?)?|cases|data"
)
# Parts of one problem's tests, unlike A/ and B/.
_GROUP_FOLDER = re.compile(
    r"(?ai)secret|hidden|public|private|pretests|small|medium|large|big|easy|hard"
    r"|random|manual|edge|corner|\d{1,3}"
    r"|(subtask|sub|st|group|g(?=\d+_)|batch|set|test|case|sample|test_set"
    r"|sample_test_set)[-_ ]?\d.*"
)
_SCRATCH_INPUT = r"(?ai)(in|inp|inputf?)(\.\w+)?"
_MAX_DEPTH = 5
_MAX_FOLDERS = 5000


class Sample(NamedTuple):
    """A short, unique name, and the absolute paths of an input and its answer."""

    name: str
    input: str
    answer: str | None


class Samples(NamedTuple):
    """What a search for samples found."""

    folder: str  # holds all of them; for a zip, it is in the store
    samples: tuple[Sample, ...]
    settings: FolderSettings
    summary: str
    notes: tuple[str, ...]
    archive: str = ""  # the zip that they came from


def samples_in(
    path: str, store: Store, solution_path: str = "", jury_is_named: bool = False
) -> Samples:
    """Finds the samples in a folder or a zip that the user has named.

    The solution's name chooses among those of several problems. Another judge's tests
    are refused, unless the user has named the jury program that goes with them.
    """
    path = os.path.abspath(path)
    root = _as_folder(path, store)
    search = _SampleSearch(_absolute(solution_path), root, named_path=path)
    try:
        if not jury_is_named:
            _refuse_other_judges(packages.with_test_folders(root))
        search.run(thorough=True)
        if not jury_is_named:
            _refuse_other_judges(search.surrounding_folders())
        samples = search.result(store)
    except UsageError as error:
        if not search.is_in_zip:
            raise
        # The user knows the zip, and not its place in the store.
        message = str(error).replace(files.display_path(root), shown_path(path))
        raise UsageError(message) from None
    if samples is None:
        place = shown_path(path) if search.is_in_zip else shown_folder(path)
        parts = (f"no samples in {place}", *search.notes(), NAMING_HINT)
        raise UsageError("; ".join(parts))
    return samples


def find_samples(
    solution_path: str, store: Store | None, jury_is_named: bool = False
) -> Samples | None:
    """Finds the samples beside a solution, or else in the current folder."""
    solution = _absolute(solution_path)
    for folder in dict.fromkeys((_folder_of(solution), os.getcwd())):
        search = _SampleSearch(solution, folder, named_path=folder)
        search.run(thorough=False)
        if not jury_is_named:
            _refuse_other_judges(packages.with_test_folders(folder))
            _refuse_other_judges(search.surrounding_folders())
        samples = search.result(store)
        if samples:
            return samples
    return None


def next_sample(samples: Samples | None, solution_path: str) -> tuple[str, str]:
    """Free paths for one more input and its answer. Their folders may not exist yet."""
    solution = _absolute(solution_path)
    if samples and samples.archive:  # nothing can be added there
        samples = find_samples(solution, None, jury_is_named=True)
    if samples is None:
        return first_names(_folder_of(solution), solution)
    taken = [(sample.input, sample.answer) for sample in samples.samples]
    following = following_names(samples.folder, taken, solution)
    return following or first_names(samples.folder, solution)


def is_part_of_a_problem(folder_name: str) -> bool:
    """Whether a folder of this name is taken to hold tests of the problem above it."""
    return bool(
        _SAMPLES_FOLDER.fullmatch(folder_name)
        or _GROUP_FOLDER.fullmatch(folder_name)
        or role_of_folder(folder_name)
    )


class _SampleSearch:
    """One search below `root`, for the samples of one solution.

    `named_path` is what the user knows the root by, which may be a zip.
    """

    def __init__(self, solution: str, root: str, named_path: str) -> None:
        self._solution = solution
        self._root = root
        self._named_path = named_path
        self.is_in_zip = root != named_path
        self._own_names = problem_names(solution)
        self._has_label = any(map(is_label, self._own_names))
        self._sibling_sources: list[str] = []
        if solution:
            siblings = list_folder(os.path.dirname(solution), with_role_folders=False)
            self._sibling_sources = siblings.sources
        self._visited: set[str] = set()  # since links may lead back
        self._settings_files: list[str] = []  # the nearest to the samples comes last
        self._left_out: list[tuple[str, str]] = []  # a path, and why
        self._found: list[FolderContents] = []

    def run(self, thorough: bool) -> None:
        """Searches. Only a thorough search enters folders with unusual names."""
        self._found = self._search(self._root, thorough, depth=0)

    def surrounding_folders(self) -> Iterator[str]:
        """Where a manifest would be if the samples found were another judge's tests.

        That is each folder of samples, the one above it, and those further up for as
        long as they are parts of one problem.
        """
        highest = self._root if self.is_in_zip else "/"
        for contents in self._found:
            folder = contents.path
            yield folder
            while folder != highest:
                folder = os.path.dirname(folder)
                yield folder
                if not is_part_of_a_problem(os.path.basename(folder)):
                    break
        if self.is_in_zip:  # DMOJ keeps its tests in a zip, beside its manifest
            yield os.path.dirname(self._named_path)

    def result(self, store: Store | None) -> Samples | None:
        """What was found, or None if there were neither samples nor settings."""
        if not self._found and not self._settings_files:
            return None
        total = sum(len(contents.pairs) for contents in self._found)
        check_sample_count(total, self._named_path)
        self._drop_scratch_file()
        places = [contents.path for contents in self._found]
        if not places:
            places = [os.path.dirname(self._settings_files[-1])]
        folder = os.path.commonpath(places)
        samples = tuple(
            sample for contents in self._found for sample in _named(contents, folder)
        )
        settings = FolderSettings()
        if self._settings_files:
            settings = read_settings(self._settings_files[-1], store)

        if self.is_in_zip:
            archive = self._named_path
            where = shown_path(archive)
        else:
            archive = ""
            where = shown_names([shown_folder(place) for place in places])
        summary = _summary(samples, where, places)
        return Samples(folder, samples, settings, summary, self.notes(), archive)

    def notes(self) -> tuple[str, ...]:
        """A note for each reason why files were left out."""
        names_by_reason = defaultdict(list)
        for path, reason in self._left_out:
            if self.is_in_zip:
                name = os.path.relpath(path, self._root)
            else:
                name = files.display_path(path).rstrip("/")
            if path.endswith("/"):
                name += "/"
            names_by_reason[reason].append(name)
        return tuple(
            f"left out {shown_names(names)}: {reason}"
            for reason, names in names_by_reason.items()
        )

    def _search(self, folder: str, thorough: bool, depth: int) -> list[FolderContents]:
        if depth > _MAX_DEPTH or not self._visit(folder):
            return []
        here = read_folder(folder)
        listing = here.listing
        for name, reason in here.left_out:
            self._left_out.append((f"{folder}/{name}", reason))
        if SETTINGS_FILE in listing.files:
            self._settings_files.append(f"{folder}/{SETTINGS_FILE}")

        in_own_folder = self._search_one_of(listing, self._own_folders(listing), depth)
        if in_own_folder is not None:
            return in_own_folder + self._own_samples(here, only_by_name=True)

        found = self._own_samples(here, only_by_name=False)
        other_folders = []
        for name in listing.folders:
            is_group = thorough and _GROUP_FOLDER.fullmatch(name)
            if is_group or _SAMPLES_FOLDER.fullmatch(name):
                found += self._search(f"{folder}/{name}", True, depth + 1)
            elif thorough and not self._is_for_another_problem(name):
                other_folders.append(name)
        if not found:
            return self._search_one_of(listing, other_folders, depth) or []
        for name in other_folders:
            self._note_if_it_holds_samples(f"{folder}/{name}")
        return found

    def _visit(self, folder: str) -> bool:
        """Records that a folder is entered. Returns False if it has been before."""
        real_path = os.path.realpath(folder)
        if real_path in self._visited:
            return False
        self._visited.add(real_path)
        if len(self._visited) > _MAX_FOLDERS:
            raise UsageError(
                f"found more than the limit of {_MAX_FOLDERS:,} folders; "
                "name the one with the samples"
            )
        return True

    def _search_one_of(
        self, listing: FolderListing, names: list[str], depth: int
    ) -> list[FolderContents] | None:
        """The samples in the only one of these subfolders that has samples or settings.

        Returns None if none of them has.
        """
        found = {}
        for name in names:
            settings_before = len(self._settings_files)
            inside = self._search(f"{listing.path}/{name}", True, depth + 1)
            if inside or len(self._settings_files) > settings_before:
                found[f"{name}/"] = inside
        if len(found) > 1:
            raise UsageError(
                f"{shown_folder(listing.path)} holds samples in several folders "
                f"({shown_names(list(found))}), which may be for different problems; "
                "name one with --tests"
            )
        return next(iter(found.values()), None)

    def _own_folders(self, listing: FolderListing) -> list[str]:
        """The subfolders named after the problem, as A/ or a-sum-of-two/ for a.cpp."""
        for problem in self._own_names:
            if problem.isdigit() and not self._are_numbers_problems():
                continue
            tail = r"[-_. ].*" if is_label(problem) else r"[-_. ](test|sample)s?"
            pattern = f"{re.escape(problem)}({tail})?"
            names = [
                name for name in listing.folders if re.fullmatch(pattern, name.lower())
            ]
            if names:
                return names
        return []

    def _are_numbers_problems(self) -> bool:
        """1/ and 2/ are problems beside 1.cpp and 2.cpp, but tests beside one."""
        numbered_sources = sum(name[0].isdigit() for name in self._sibling_sources)
        return len(self._own_names[0]) > 3 or numbered_sources > 1

    def _is_for_another_problem(self, folder_name: str) -> bool:
        """As B/ and b-sum/ are, for a.cpp."""
        return self._has_label and is_label(first_word(folder_name))

    def _note_if_it_holds_samples(self, folder: str) -> None:
        if os.access(folder, os.R_OK) and pair_up(list_folder(folder).files).pairs:
            reason = "it may hold another problem's samples; --tests can name it"
            self._left_out.append((f"{folder}/", reason))

    def _own_samples(
        self, here: FolderContents, only_by_name: bool
    ) -> list[FolderContents]:
        """The folder without other problems' samples, or nothing if none is left."""
        kept = self._own_pairs(here, only_by_name)
        kept_inputs = {pair.input for pair in kept}
        reason = "named after another problem"
        if only_by_name:
            reason = "the solution has a folder of its own"
        for pair in here.pairs:
            if pair.input not in kept_inputs:
                self._left_out.append((f"{here.path}/{pair.input}", reason))
        if not kept:
            return []
        return [here._replace(pairs=kept)]

    def _own_pairs(self, here: FolderContents, only_by_name: bool) -> list[SamplePair]:
        owners = owners_of(
            samples={pair.name for pair in here.pairs},
            solution=self._solution,
            sources=(*self._sibling_sources, *here.listing.sources),
            # AtCoder's in/ has a01 and b01 of one problem.
            by_letter=all("/" not in pair.input for pair in here.pairs),
        )
        problems = sorted(set(owners.values()), key=natural_order)
        own = next((name for name in self._own_names if name in problems), "")
        if only_by_name:
            return [pair for pair in here.pairs if owners.get(pair.name) == own]
        if own or (self._has_label and all(map(is_label, problems))):
            # A sample that is named after no problem is everyone's.
            return [pair for pair in here.pairs if owners.get(pair.name, own) == own]
        if len(problems) > 1:
            raise UsageError(
                f"{shown_folder(here.path)} holds the samples of several problems "
                f"({shown_names(problems)}); name the solution after one of them, "
                "or give each problem a folder"
            )
        return here.pairs

    def _drop_scratch_file(self) -> None:
        """Leaves out the lone input.txt that a template's freopen reads.

        Its output.txt is only whatever was printed last.
        """
        if len(self._found) < 2:
            return
        top = self._found[0]
        if top.path != self._root or len(top.pairs) != 1:
            return
        if re.fullmatch(_SCRATCH_INPUT, top.pairs[0].input):
            reason = "taken for a scratch file, since the samples have a folder"
            self._left_out.append((f"{top.path}/{top.pairs[0].input}", reason))
            del self._found[0]


def _absolute(solution_path: str) -> str:
    """A solution's absolute path, or "" if there is no solution."""
    return solution_path and os.path.abspath(solution_path)


def _folder_of(solution: str) -> str:
    return os.path.dirname(solution) or os.getcwd()


def _as_folder(path: str, store: Store) -> str:
    """The folder itself, or the one in the store where a zip is unpacked."""
    if os.path.isdir(path):
        return path
    if not os.path.exists(path):
        raise UsageError(f"{shown_path(path)}: no such folder or zip")
    if not path.lower().endswith(".zip") or not os.path.isfile(path):
        raise UsageError(
            f"{shown_path(path)} is neither a folder nor a zip; "
            "name the folder that holds the samples"
        )
    # zipfile is slow to import, and a folder does not need it.
    from harness.formats.archive import unzipped  # noqa: PLC0415

    return unzipped(path, store)


def _refuse_other_judges(folders: Iterable[str]) -> None:
    manifest = packages.first_unsupported_manifest(dict.fromkeys(folders))
    if manifest:
        raise packages.unsupported_format_error(manifest)


def _named(contents: FolderContents, common_folder: str) -> Iterator[Sample]:
    """A folder's samples, with names that are unique below `common_folder`."""
    prefix = f"{contents.path}/".removeprefix(common_folder).lstrip("/")
    duplicates = {conflict.second for conflict in contents.conflicts}
    pairs = [pair for pair in contents.pairs if pair.input not in duplicates]
    uses = Counter(pair.name for pair in pairs)
    for pair in pairs:
        name = pair.name if uses[pair.name] == 1 else pair.input
        yield Sample(
            name=one_line(prefix + name),
            input=f"{contents.path}/{pair.input}",
            answer=answer_path(contents, pair),
        )


def _summary(samples: tuple[Sample, ...], where: str, places: list[str]) -> str:
    """For example, "3 samples in tests/, as 1.in and 1.out"."""
    if not samples:
        return f"no samples in {where}"
    example = next((sample for sample in samples if sample.answer), samples[0])
    enclosing = [place for place in places if files.is_within(example.input, place)]
    folder = max(enclosing, key=len)
    paths = [path for path in (example.input, example.answer) if path]
    style = " and ".join(one_line(os.path.relpath(path, folder)) for path in paths)
    summary = f"{plural(len(samples), 'sample')} in {where}, as {style}"
    unanswered = sum(sample.answer is None for sample in samples)
    if unanswered:
        summary += f"; {unanswered} with no answer"
    return summary

"""Chooses the folders, and the samples in them, that belong to a solution."""

import os
import re

from harness.errors import UsageError
from harness.formats.loose.folder import Contents, Listing, list_folder, read_folder, shown_folder, some
from harness.formats.loose.names import natural, role_of_folder
from harness.formats.loose.owners import aliases, is_label, owners_of
from harness.formats.loose.pairing import pair_up
from harness.formats.loose.settings import SETTINGS_FILE

_USUAL = re.compile(r"(?ai)(sample|example|test)s?([-_ ]?(case|data|test)s?)?|cases|data")
# Parts of one problem's tests, unlike A/ and B/.
_GROUP = re.compile(
    r"(?ai)secret|hidden|public|private|pretests|small|medium|large|big|easy|hard|random|manual|edge|corner"
    r"|\d{1,3}|(subtask|sub|st|group|g(?=\d+_)|batch|set|test|case|sample|test_set|sample_test_set)[-_ ]?\d.*"
)
_MAX_DEPTH = 5
_MAX_FOLDERS = 5000


def is_part_of_a_problem(folder_name: str) -> bool:
    """Whether a folder of this name is taken to hold tests of the problem above it."""
    return bool(_USUAL.fullmatch(folder_name) or _GROUP.fullmatch(folder_name) or role_of_folder(folder_name))


class Search:
    """One search, for one solution. Remembers the folders that it has been in, since links may lead back."""

    def __init__(self, solution: str) -> None:
        self._solution, self._aliases = solution, aliases(solution)
        self._seen: set[str] = set()
        self._sources = list_folder(os.path.dirname(solution), False).sources if solution else []
        self.settings_files: list[str] = []  # the nearest to the samples comes last
        self.left_out: list[tuple[str, str]] = []

    def below(self, folder: str, thorough: bool, depth: int = 0) -> list[Contents]:
        """Only a thorough search enters folders whose names promise nothing."""
        if depth > _MAX_DEPTH or (real := os.path.realpath(folder)) in self._seen:
            return []
        self._seen.add(real)
        if len(self._seen) > _MAX_FOLDERS:
            raise UsageError(f"found more than the limit of {_MAX_FOLDERS:,} folders; name the one with the samples")
        here = read_folder(folder)
        listing = here.listing
        self.left_out += [(f"{folder}/{name}", reason) for name, reason in here.left_out]
        if SETTINGS_FILE in listing.files:
            self.settings_files.append(f"{folder}/{SETTINGS_FILE}")
        settled = len(self.settings_files)
        own = self._one_of(listing, self._own_folders(listing), depth)
        if own or len(self.settings_files) > settled:
            return own + self._chosen(here, only_named=True)
        found = self._chosen(here)
        usual = [name for name in listing.folders if _USUAL.fullmatch(name) or (thorough and _GROUP.fullmatch(name))]
        for name in usual:
            found += self.below(f"{folder}/{name}", True, depth + 1)
        if not thorough:
            return found
        others = [name for name in listing.folders if name not in usual and not self._is_another_problems(name)]
        if not found:
            return self._one_of(listing, others, depth)
        for name in others:
            if os.access(path := f"{folder}/{name}", os.R_OK) and pair_up(list_folder(path).files).pairs:
                self.left_out.append((f"{path}/", "it may hold another problem's samples; --tests can name it"))
        return found

    def _own_folders(self, listing: Listing) -> list[str]:
        """A/, a_tests/ or a-sum-of-two/ for a.cpp."""
        for alias in self._aliases:
            if alias.isdigit() and not self._has_numbered_rivals():
                continue
            tail = r"[-_. ].*" if is_label(alias) else r"[-_. ](test|sample)s?"
            if names := [
                name for name in listing.folders if re.fullmatch(f"{re.escape(alias)}({tail})?", name.lower())
            ]:
                return names
        return []

    def _is_another_problems(self, folder_name: str) -> bool:
        """B/ or b-sum/, for a.cpp."""
        return is_label(re.split(r"[-_. ]", folder_name.lower())[0]) and any(map(is_label, self._aliases))

    def _has_numbered_rivals(self) -> bool:
        """1/ and 2/ are problems beside 1.cpp and 2.cpp, and tests beside 1.cpp alone."""
        return len(self._aliases[0]) > 3 or sum(name[0].isdigit() for name in self._sources) > 1

    def _one_of(self, listing: Listing, folders: list[str], depth: int) -> list[Contents]:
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

    def _chosen(self, here: Contents, only_named: bool = False) -> list[Contents]:
        """Leaves out the samples that are named after another problem."""
        listing = here.listing
        by_letter = all("/" not in pair.input for pair in here.pairs)  # AtCoder's in/ has a01 and b01 of one problem
        names = {pair.name for pair in here.pairs}
        owners = owners_of(names, self._solution, (*self._sources, *listing.sources), by_letter)
        problems = sorted(set(owners.values()), key=natural)
        mine = next((alias for alias in self._aliases if alias in problems), "")
        if only_named:
            pairs = [pair for pair in here.pairs if mine and owners.get(pair.name) == mine]
        elif mine or (problems and all(map(is_label, problems)) and any(map(is_label, self._aliases))):
            pairs = [pair for pair in here.pairs if owners.get(pair.name, mine) == mine]
        elif len(problems) > 1:
            raise UsageError(
                f"{shown_folder(listing.path)} holds the samples of several problems ({some(problems)}); "
                "name the solution after one of them, or give each problem a folder"
            )
        else:
            pairs = here.pairs
        kept = {pair.input for pair in pairs}
        reason = "the solution has a folder of its own" if only_named else "named after another problem"
        self.left_out += [(f"{listing.path}/{pair.input}", reason) for pair in here.pairs if pair.input not in kept]
        return [here._replace(pairs=pairs)] if pairs else []

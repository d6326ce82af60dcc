"""Chooses the folders, and the samples in them, that belong to a solution."""

import os
import re

from harness import files
from harness.errors import UsageError
from harness.formats.loose.folder import Contents, Listing, list_folder, read_folder, shown_folder, some
from harness.formats.loose.names import natural, role_of_folder
from harness.formats.loose.owners import aliases, is_label, owners_of
from harness.formats.loose.settings import SETTINGS_FILE

_USUAL = re.compile(r"(?i)(sample|example|test)s?([-_ ]?(case|data|test)s?)?|cases|data")
# Parts of one problem's tests, unlike A/ and B/.
_GROUP = re.compile(r"(?i)secret|hidden|public|private|(subtask|sub|st|group|batch|set|test|case|sample)?[-_ ]?\d{1,3}")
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
        if own := self._own_folder(listing):
            found = self.below(f"{folder}/{own}", True, depth + 1)
            if found or len(self.settings_files) > settled:
                return found + self._chosen(here, only_named=True)
        found = self._chosen(here)
        usual = [name for name in listing.folders if _USUAL.fullmatch(name) or (thorough and _GROUP.fullmatch(name))]
        for name in usual:
            found += self.below(f"{folder}/{name}", True, depth + 1)
        return found or (self._only_other(listing, depth) if thorough else [])

    def _own_folder(self, listing: Listing) -> str | None:
        """A/, a_tests/ or a-sum-of-two/ for a.cpp."""
        for alias in self._aliases:
            if alias.isdigit() and not self._has_numbered_rivals():
                continue
            tail = r"[-_. ].*" if is_label(alias) else r"[-_. ](test|sample)s?"
            for pattern in (re.escape(alias), re.escape(alias) + tail):
                if len(names := [name for name in listing.folders if re.fullmatch(pattern, name.lower())]) == 1:
                    return names[0]
        return None

    def _has_numbered_rivals(self) -> bool:
        """1/ and 2/ are problems beside 1.cpp and 2.cpp, and tests beside 1.cpp alone."""
        return len(self._aliases[0]) > 3 or sum(name[0].isdigit() for name in self._sources) > 1

    def _only_other(self, listing: Listing, depth: int) -> list[Contents]:
        found, settled = {}, len(self.settings_files)
        for name in listing.folders:
            if is_label(name.lower()) and any(map(is_label, self._aliases)):
                continue  # another problem's
            if inside := self.below(f"{listing.path}/{name}", True, depth + 1):
                found[f"{name}/"] = inside
        if len(found) > 1:
            raise UsageError(
                f"{shown_folder(listing.path)} holds samples in several folders ({some(list(found))}), "
                "which may be for different problems; name the one to use"
            )
        chosen = next(iter(found.values()), [])
        self.settings_files[settled:] = [
            path
            for path in self.settings_files[settled:]
            if any(files.is_within(each.listing.path, os.path.dirname(path)) for each in chosen)
        ]
        return chosen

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

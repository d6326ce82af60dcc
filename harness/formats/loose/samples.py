"""Finds a solution's samples, however the site or the tool that fetched them has named them."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from harness import files
from harness.errors import UsageError
from harness.formats import foreign
from harness.formats.loose.folder import Contents, check_count, one_line, shown, shown_folder, some, the_answer
from harness.formats.loose.places import Search, is_part_of_a_problem
from harness.formats.loose.settings import Settings, read_settings
from harness.store.store import Store
from harness.text import plural

__all__ = ["Sample", "Samples", "Settings", "find_samples", "next_sample", "samples_in"]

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
    settings: Settings
    summary: str
    notes: tuple[str, ...]
    archive: str = ""  # the zip that they came from


def samples_in(path: str, store: Store, solution_path: str = "", jury_is_named: bool = False) -> Samples:
    """The samples in a folder or a zip. The solution's name chooses among those of several problems.

    Another judge's tests are refused, unless the user has named the jury program that goes with them.
    """
    root = path = os.path.abspath(path)
    if not os.path.exists(path):
        raise UsageError(f"{shown(path)}: no such folder or zip")
    if not os.path.isdir(path):
        if not path.lower().endswith(".zip") or not os.path.isfile(path):
            raise UsageError(f"{shown(path)} is neither a folder nor a zip; name the folder that holds the samples")
        from harness.formats.archive import unzipped

        root = unzipped(path, store)
    search = Search(solution_path and os.path.abspath(solution_path))
    try:
        if not jury_is_named:
            _refuse_other_judges(foreign.with_test_folders(root))
        contents = search.below(root, thorough=True)
        if not jury_is_named:
            _refuse_other_judges(_around(contents, root if root != path else "/"))
            _refuse_other_judges([os.path.dirname(path)] if root != path else [])  # DMOJ keeps its tests in a zip
        found = _gather(search, contents, store, root, path)
    except UsageError as error:  # a person knows the zip, not its place in the cache
        raise UsageError(str(error).replace(files.shown(root), shown(path))) if root != path else error from None
    if found is None:
        place = shown_folder(path) if root == path else shown(path)
        raise UsageError("; ".join((f"no samples in {place}", *_notes(search, root, path), NAMING_HINT)))
    return found


def find_samples(solution_path: str, store: Store | None, jury_is_named: bool = False) -> Samples | None:
    """The samples beside a solution, or else in the current folder."""
    solution = solution_path and os.path.abspath(solution_path)
    for folder in dict.fromkeys((_home(solution), os.getcwd())):
        search = Search(solution)
        contents = search.below(folder, thorough=False)
        if not jury_is_named:
            _refuse_other_judges([*foreign.with_test_folders(folder), *_around(contents, "/")])
        if found := _gather(search, contents, store, folder, folder):
            return found
    return None


def next_sample(samples: Samples | None, solution_path: str) -> tuple[str, str]:
    """Free paths for one more input and its answer. Their folders may have to be made."""
    from harness.formats.loose.numbering import first_names, following_names

    solution = solution_path and os.path.abspath(solution_path)
    if samples and samples.archive:
        samples = find_samples(solution, None, jury_is_named=True)
    taken = [(sample.input, sample.answer) for sample in samples.samples] if samples else []
    folder = samples.folder if samples else _home(solution)
    return following_names(folder, taken, solution) or first_names(folder, solution)


def _home(solution: str) -> str:
    return os.path.dirname(solution) or os.getcwd()


def _around(found: list[Contents], highest: str) -> Iterator[str]:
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
    if manifest := foreign.manifest_among(dict.fromkeys(folders)):
        raise foreign.refusal(manifest)


def _gather(search: Search, found: list[Contents], store: Store | None, root: str, known_as: str) -> Samples | None:
    if not found and not search.settings_files:
        return None
    check_count(sum(len(each.pairs) for each in found), known_as)
    if len(found) > 1 and found[0].listing.path == root and _is_scratch(found[0]):
        reason = "taken for a scratch file, since the samples have a folder"
        search.left_out.append((f"{root}/{found.pop(0).pairs[0].input}", reason))
    settings_file = search.settings_files[-1] if search.settings_files else ""
    folder = os.path.commonpath([each.listing.path for each in found] or [os.path.dirname(settings_file)])
    samples = _named(found, folder)
    places = [each.listing.path for each in found] or [folder]
    where = some([shown_folder(known_as + place[len(root) :]) for place in places])
    return Samples(
        folder=folder,
        samples=samples,
        settings=read_settings(settings_file, store) if settings_file else Settings(),
        summary=_summary(samples, where if root == known_as else shown(known_as), places),
        notes=_notes(search, root, known_as),
        archive="" if root == known_as else known_as,
    )


def _is_scratch(contents: Contents) -> bool:
    """The lone input.txt that a template's freopen reads; its output.txt is whatever was last printed."""
    return len(contents.pairs) == 1 and bool(re.fullmatch(r"(?ai)(in|inp|inputf?)(\.\w+)?", contents.pairs[0].input))


def _named(found: list[Contents], folder: str) -> tuple[Sample, ...]:
    samples = []
    for contents in found:
        place = contents.listing.path
        prefix = f"{place}/"[len(folder) :].lstrip("/")
        rivals = {second for _, second, _ in contents.rivals}
        pairs = [pair for pair in contents.pairs if pair.input not in rivals]
        uses = Counter(pair.name for pair in pairs)
        for pair in pairs:
            name = one_line(prefix + (pair.name if uses[pair.name] == 1 else pair.input))
            samples.append(Sample(name, f"{place}/{pair.input}", the_answer(contents, pair)))
    return tuple(samples)


def _summary(samples: tuple[Sample, ...], where: str, places: list[str]) -> str:
    if not samples:
        return f"no samples in {where}"
    model = next((sample for sample in samples if sample.answer), samples[0])
    place = max((place for place in places if files.is_within(model.input, place)), key=len)
    style = " and ".join(one_line(os.path.relpath(path, place)) for path in (model.input, model.answer) if path)
    unanswered = sum(sample.answer is None for sample in samples)
    remark = f"; {unanswered} with no answer" if unanswered else ""
    return f"{plural(len(samples), 'sample')} in {where}, as {style}{remark}"


def _notes(search: Search, root: str, known_as: str) -> tuple[str, ...]:
    by_reason = defaultdict(list)
    for path, reason in search.left_out:
        name = files.shown(path) if root == known_as else os.path.relpath(path, root)
        by_reason[reason].append(name.rstrip("/") + "/" * path.endswith("/"))
    return tuple(f"left out {some(names)}: {reason}" for reason, names in by_reason.items())

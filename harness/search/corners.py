"""Draws the corners of a Python generator: calls with a pattern for every choice.

An overflow, or the worst shape for a slow solution, needs the sizes and the values to
be extreme all at once. Habits that are drawn one by one seldom meet like that. So a
corner gives one of a few patterns to each argument, and to each site that earlier
calls have shown. It can be made at a moderate size, which is cheap, and then again in
full.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from random import Random

from harness.model.test_set import GeneratedData
from harness.records import NamedTuple
from harness.search.choices import SiteDraws, SteeredCall
from harness.search.generator_calls import CallTemplate, call_with, integer_ranges
from harness.search.generator_source import PythonGenerator
from harness.search.habits import FLOAT_STEPS, DrawSite, SharedDraws
from harness.search.steering import size_arguments

# The weight of each pattern, by what a choice decides.
_LEAST_SIZES = {"lowest": 5, "second lowest": 3, "small": 2}
_OTHER_SIZES = {"highest": 14, "lowest": 2, "small": 2, "lower part": 1, "uniform": 1}
_ARGUMENTS = {
    "highest": 28,
    "lowest": 2,
    "small": 3,
    "any magnitude": 3,
    "uniform": 1,
    "power of two": 1,
    "above a power of two": 1,
    "below a power of two": 1,
}
_SINGLE_VALUES = {
    "highest": 20,
    "uniform": 8,
    "lowest": 7,
    "second lowest": 3,
    "second highest": 3,
    "middle": 2,
    "zero": 2,
    "small": 2,
    "latest": 2,
    "any magnitude": 1,
    "power of two": 1,
    "above a power of two": 1,
    "below a power of two": 1,
    "beside a square": 1,
}
_LISTS = {
    "uniform": 18,
    "highest": 18,
    "lowest": 12,
    "nearly highest": 4,
    "zero": 2,
    "tiny": 3,
    "small": 3,
    "lower part": 4,
    "middle": 2,
    "any magnitude": 2,
    "both ends": 2,
    "few values": 2,
    "latest": 3,
    "beside the latest": 2,
    "rising": 4,
    "falling": 4,
    "spread evenly": 2,
    "highest first": 1,
    "lowest first": 1,
    "highest last": 1,
    "lowest last": 1,
    "one high": 1,
    "one low": 1,
    "high at the end": 2,
    "low at the end": 1,
    "two halves": 2,
    "mountain": 1,
    "valley": 1,
    "periodic": 2,
    "beside a square": 1,
    "assorted": 4,
    "path": 4,
    "star": 2,
    "end to end": 3,
}
# Most are compared with a probability, and any other pattern makes them all alike.
_FLOATS = {"uniform": 12, "highest": 3, "lowest": 3, "both ends": 1, "few values": 1}
_SHARE_WITH_UNIFORM_LISTS = 0.2
_SHARE_WITH_LISTS_ALIKE = 0.3
_SHARE_OF_CROWDED_CORNERS = 0.2  # where there are several sizes
_CROWDED_ARGUMENTS = {"a few": 2, "highest": 1}
_CROWDED_VALUES = {"small": 4, "uniform": 2, "tiny": 1, "assorted": 1}
# These make pairs, so all the lists of one range follow them together.
_JOINT_PATTERNS = ("path", "star", "end to end")
# With only these, a corner is the same input for every seed.
_FIXED_PATTERNS = {
    *_JOINT_PATTERNS,
    *("lowest", "second lowest", "highest", "second highest", "middle", "zero"),
    *("power of two", "above a power of two", "below a power of two"),
    *("latest", "rising", "falling", "spread evenly", "one high", "one low"),
    *("high at the end", "low at the end", "two halves", "mountain", "valley"),
}
# The first corners of a template have one pattern for single values, and one for lists.
_FIRST_CORNERS = (
    ("highest", "highest"),
    ("uniform", "uniform"),
    ("highest", "lowest"),
    ("lowest", "lowest"),
    ("lowest", "highest"),
    ("zero", "zero"),
    ("uniform", "rising"),
    ("uniform", "falling"),
    ("uniform", "high at the end"),
    ("uniform", "path"),
    ("uniform", "star"),
    ("uniform", "assorted"),
    ("uniform", "both ends"),
)
_MAX_SINGLE_DRAWS = 2  # a site with more makes a list
_MODERATE_VOLUME = 2000  # the most that the product of moderate sizes should be
_MAX_TRIES = 10


class Corner(NamedTuple):
    """A template, with a pattern for each of its ranges and each of its sites."""

    template: GeneratedData
    seed: int
    argument_patterns: tuple[str, ...]
    site_patterns: tuple[tuple[str, str], ...]


class CornerPlanner:
    """Makes corners of a problem's Python generators, and does not repeat itself."""

    def __init__(
        self,
        templates: Sequence[CallTemplate],
        generators: Mapping[str, PythonGenerator],
        rng: Random,
    ) -> None:
        self._templates = [template.call for template in templates]
        self._generators = generators
        self._rng = rng
        # By the names of a generator and of a site, its record with the most draws.
        self._sites: dict[str, dict[str, SiteDraws]] = {}
        self._first_corners = [
            (template, patterns)
            for patterns in _FIRST_CORNERS
            for template in self._templates
        ]
        self._fixed_corners: set[Corner] = set()  # with their seeds set to 0
        self._corners_by_seed: dict[int | None, Corner] = {}

    def note_sites(self, call: SteeredCall) -> None:
        """Learns where a generator draws, from a call that has run with habits."""
        if call.seed is None:
            return
        known = self._sites.setdefault(call.generator, {})
        for site in call.sites:
            if site.name not in known or site.draws > known[site.name].draws:
                known[site.name] = site._replace(values=())

    def enlarged(self, moderate: SteeredCall) -> SteeredCall | None:
        """The corner of a moderate call in full, unless that is no larger."""
        full = self._call_of(self._corners_by_seed[moderate.seed], span=None)
        draws_sizes = any(site.is_size for site in moderate.sites)
        if draws_sizes or full.call != moderate.call:
            return full
        return None

    def fresh(self, is_least: bool) -> SteeredCall | None:
        """A new corner, once a call has shown the sites.

        Its sizes are the least or nearly so, or else mostly the largest, but scaled
        down to be moderate.
        """
        surveyed = [call for call in self._templates if call.generator in self._sites]
        if not surveyed:
            return None
        for _ in range(_MAX_TRIES):
            template = self._rng.choice(surveyed)
            if is_least:
                corner = self._random_corner(template, _LEAST_SIZES)
            elif self._first_corners:
                corner = self._plain_corner(*self._first_corners.pop(0))
            else:
                corner = self._largest_corner(template)
            if self._is_new(corner):
                self._corners_by_seed[corner.seed] = corner
                return self._call_of(corner, self._moderate_span(corner.template))
        return None

    def _is_new(self, corner: Corner) -> bool:
        patterns = {*corner.argument_patterns, *dict(corner.site_patterns).values()}
        has_choices = any("|" in argument for argument in corner.template.args)
        if has_choices or not patterns <= _FIXED_PATTERNS:
            return True
        unseeded = corner._replace(seed=0)
        is_new = unseeded not in self._fixed_corners
        self._fixed_corners.add(unseeded)
        return is_new

    def _plain_corner(
        self, template: GeneratedData, patterns: tuple[str, str]
    ) -> Corner:
        single_pattern, list_pattern = patterns
        sites = self._sites_of(template)
        sites_by_range = Counter((site.low, site.high) for site in sites)
        site_patterns = {}
        for site in sites:
            is_paired = sites_by_range[site.low, site.high] > 1
            if site.is_size:
                site_patterns[site.name] = "highest"
            elif site.draws <= _MAX_SINGLE_DRAWS:
                site_patterns[site.name] = single_pattern
            elif list_pattern in _JOINT_PATTERNS and not is_paired:
                site_patterns[site.name] = "highest"  # such as the weights of a path
            else:
                site_patterns[site.name] = list_pattern
        return Corner(
            template,
            self._rng.getrandbits(32),
            tuple("highest" for _ in integer_ranges(template)),
            tuple(site_patterns.items()),
        )

    def _largest_corner(self, template: GeneratedData) -> Corner:
        if self._count_sizes(template) == 1:
            return self._random_corner(template, {"highest": 1})
        if self._rng.random() < _SHARE_OF_CROWDED_CORNERS:
            return self._crowded_corner(template)
        return self._random_corner(template, _OTHER_SIZES)

    def _crowded_corner(self, template: GeneratedData) -> Corner:
        """One size is the largest and all else is small, as in many tiny tests.

        Such an input holds most of the coincidences that small values can have.
        """
        sizes = self._size_arguments(template)
        sites = self._sites_of(template)
        drawn_sizes = [
            site for site in sites if site.is_size and site.draws <= _MAX_SINGLE_DRAWS
        ]
        largest = self._rng.choice([*sizes, *drawn_sizes] or [None])
        argument_patterns = []
        for argument in integer_ranges(template):
            if argument == largest:
                argument_patterns.append("highest")
            elif argument in sizes:
                argument_patterns.append("a few")
            else:
                argument_patterns.append(self._pick(_CROWDED_ARGUMENTS))
        value_pattern = self._pick(_CROWDED_VALUES)
        site_patterns = []
        for site in sites:
            if site == largest:
                pattern = "highest"
            elif site.is_size:
                pattern = "small"
            elif site.high == FLOAT_STEPS - 1:
                pattern = "uniform"
            else:
                pattern = value_pattern
            site_patterns.append((site.name, pattern))
        seed = self._rng.getrandbits(32)
        return Corner(template, seed, tuple(argument_patterns), tuple(site_patterns))

    def _random_corner(
        self, template: GeneratedData, size_weights: Mapping[str, int]
    ) -> Corner:
        sizes = self._size_arguments(template)
        argument_patterns = tuple(
            self._pick(size_weights if argument in sizes else _ARGUMENTS)
            for argument in integer_ranges(template)
        )
        site_patterns = {}
        lists = []
        is_typical = self._rng.random() < _SHARE_WITH_UNIFORM_LISTS
        for site in self._sites_of(template):
            if site.is_size:
                site_patterns[site.name] = self._pick(size_weights)
            elif site.draws <= _MAX_SINGLE_DRAWS:
                site_patterns[site.name] = self._pick(_SINGLE_VALUES)
            elif is_typical:
                site_patterns[site.name] = "uniform"
            elif site.high == FLOAT_STEPS - 1:
                site_patterns[site.name] = self._pick(_FLOATS)
            else:
                site_patterns[site.name] = self._pick(_LISTS)
                lists.append(site)
        are_alike = self._rng.random() < _SHARE_WITH_LISTS_ALIKE
        for site in lists:
            if are_alike or site_patterns[site.name] in _JOINT_PATTERNS:
                for other in lists:
                    if (other.low, other.high) == (site.low, site.high):
                        site_patterns[other.name] = site_patterns[site.name]
        seed = self._rng.getrandbits(32)
        return Corner(template, seed, argument_patterns, tuple(site_patterns.items()))

    def _call_of(self, corner: Corner, span: int | None) -> SteeredCall:
        sizes = self._size_arguments(corner.template)
        patterns = dict(
            zip(integer_ranges(corner.template), corner.argument_patterns, strict=True)
        )
        seeds = Random(corner.seed)
        picked_sizes = [0]

        def pick(name: str, low: int, high: int) -> int:
            pattern = patterns[name, low, high]
            is_size = (name, low, high) in sizes
            if is_size and span is not None:
                high = min(high, low + span)
            value = _value_by(pattern, seeds.getrandbits(32), low, high)
            if is_size:
                picked_sizes.append(value)
            return value

        return SteeredCall(
            call_with(corner.template, Random(corner.seed), pick),
            corner.seed,
            span,
            patterns=corner.site_patterns,
            largest_size=max(picked_sizes),
        )

    def _moderate_span(self, template: GeneratedData) -> int:
        dimensions = max(2, self._count_sizes(template))
        return max(4, int(_MODERATE_VOLUME ** (1 / dimensions)))

    def _count_sizes(self, template: GeneratedData) -> int:
        drawn = sum(site.is_size for site in self._sites_of(template))
        return drawn + len(self._size_arguments(template))

    def _size_arguments(self, template: GeneratedData) -> list[tuple[str, int, int]]:
        return size_arguments(template, self._generators[template.generator])

    def _sites_of(self, template: GeneratedData) -> list[SiteDraws]:
        return list(self._sites.get(template.generator, {}).values())

    def _pick(self, weights: Mapping[str, int]) -> str:
        return self._rng.choices(list(weights), list(weights.values()))[0]


def _value_by(pattern: str, seed: int, low: int, high: int) -> int:
    """An argument, as a site with this pattern would draw it."""
    site = DrawSite("", seed, SharedDraws(largest_size=1))
    site.follow(pattern)
    value = site.by_pattern(site.rng.randint(low, high), low, high)
    return max(low, min(high, value))

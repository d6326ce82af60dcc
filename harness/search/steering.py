"""Draws steered calls of Python generators, and varies earlier ones.

The judge picks a call's arguments here. `steered_random` picks the draws within it.
"""

from collections.abc import Iterator, Mapping, Sequence
from random import Random

from harness.model.test_set import GeneratedData
from harness.search.choices import SiteDraws, SteeredCall
from harness.search.generator_calls import (
    CallTemplate,
    call_with,
    draw_calls,
    integer_ranges,
)
from harness.search.generator_source import PythonGenerator
from harness.search.habits import size_within

# How far a size may lie above its least. None is no limit.
SMALL_SPANS = (1, 2, 3, 4, 5, 6, 7, 9, 11, 15, 19, 29, 49, 99, 299, 999)
LARGE_SPANS = (4999, None, None, None, None, None)

_MAX_GUESSED_SIZE = 2_000_000  # an argument that may be larger is taken for a value
_CALLS_PER_SPAN = 6  # at the start of a series
_PLAIN_CALL_INTERVAL = 5
_SHARE_WITHOUT_HABITS = 0.2
_SHARE_OF_LARGE_CALLS = 0.06


class CallSteerer:
    """Makes steered calls of a problem's Python generators."""

    def __init__(
        self,
        templates: Sequence[CallTemplate],
        generators: Mapping[str, PythonGenerator],
        rng: Random,
    ) -> None:
        self._generators = generators
        self._rng = rng
        self.templates = [
            template for template in templates if template.call.generator in generators
        ]

    def can_steer(self, call: GeneratedData) -> bool:
        """Whether the call is of a Python generator."""
        return call.generator in self._generators

    def fresh(self, span: int | None, generator: str = "") -> SteeredCall:
        """A call of the generator, or of any, with sizes within the span."""
        templates = [
            template.call
            for template in self.templates
            if generator in ("", template.call.generator)
        ]
        template = self._rng.choice(templates)
        sizes = size_arguments(template, self._generators[template.generator])

        def pick(name: str, low: int, high: int) -> int:
            if (name, low, high) in sizes:
                return size_within(self._rng, low, high, span)
            return _parameter_within(self._rng, low, high)

        call = call_with(template, self._rng, pick)
        # What a generator makes on its own is what its author has aimed at.
        has_own_sizes = span is not None and self._generators[call.generator].size_lines
        if not has_own_sizes and self._rng.random() < _SHARE_WITHOUT_HABITS:
            return SteeredCall(call, seed=None, departs=False)
        return SteeredCall(call, self._new_seed(), span)

    def with_other_draws(self, parent: SteeredCall) -> SteeredCall:
        """A call that has run, with new habits for one site or some values changed."""
        rng = self._rng
        if parent.seed is None or not parent.sites:
            parent = parent._replace(seed=self._new_seed())
        sites = list(parent.sites)
        patterns = dict(parent.patterns)
        pool = [value for site in sites for value in site.values[:50]]
        for _ in range(min(len(sites), rng.choice((1, 1, 1, 2, 3)))):
            position = rng.randrange(len(sites))
            site = sites[position]
            is_recorded = 0 < len(site.values) == site.draws
            if is_recorded and rng.random() < 0.75:
                site = site._replace(values=_changed_values(site, pool, rng))
            else:
                site = site._replace(seed=self._new_seed(), values=())
                patterns.pop(site.name, None)
            sites[position] = site
        return parent._replace(
            sites=tuple(sites), patterns=tuple(patterns.items()), departs=True
        )

    def _new_seed(self) -> int:
        return self._rng.getrandbits(32)


def size_arguments(
    template: GeneratedData, generator: PythonGenerator
) -> list[tuple[str, int, int]]:
    """The ranges that say how much to generate, as far as the text shows."""
    plausible = [
        (name, low, high)
        for name, low, high in integer_ranges(template)
        if high <= _MAX_GUESSED_SIZE
    ]
    sizes = [
        (name, low, high)
        for name, low, high in plausible
        if not name or name.lstrip("-") in generator.size_names
    ]
    if sizes or generator.size_lines:
        return sizes
    return plausible[:1]


def steered_series(
    templates: Sequence[CallTemplate],
    generators: Mapping[str, PythonGenerator],
    seed: int,
) -> Iterator[GeneratedData | SteeredCall]:
    """Like `draw_calls`, but most calls of Python generators are steered.

    The others are only recorded. They show the generator's own faults, for which
    steering would be blamed.
    """
    rng = Random(seed)
    steerer = CallSteerer(templates, generators, rng)
    for number, call in enumerate(draw_calls(templates, seed)):
        round_number = number // len(templates)
        if not steerer.can_steer(call):
            yield call
        elif round_number % _PLAIN_CALL_INTERVAL == 1 or round_number == 0:
            yield SteeredCall(call, seed=None, departs=False)
        elif call.word_for_word:
            # There may be few such calls, and the series meets each of them once.
            yield SteeredCall(
                call, rng.getrandbits(32), _span_in_round(round_number, rng)
            )
        else:
            yield steerer.fresh(_span_in_round(round_number, rng), call.generator)


def _span_in_round(round_number: int, rng: Random) -> int | None:
    stage = round_number // _CALLS_PER_SPAN
    if stage < len(SMALL_SPANS):
        return SMALL_SPANS[stage]
    if rng.random() < _SHARE_OF_LARGE_CALLS:
        return rng.choice(LARGE_SPANS)
    return rng.choice(SMALL_SPANS)


def _parameter_within(rng: Random, low: int, high: int) -> int:
    """Often the highest, since an argument mostly bounds values that are steered."""
    width = high - low
    any_magnitude = rng.randint(0, 1 << rng.randint(0, width.bit_length()))
    power_of_two = 1 << rng.randint(0, max(high, 1).bit_length() - 1)
    weights = {
        "highest": (high, 42),
        "near the highest": (high - rng.randint(1, 3), 4),
        "lowest": (low, 6),
        "small": (max(low, 0) + rng.randint(0, 10), 14),
        "any magnitude": (low + any_magnitude, 14),
        "near a power of two": (power_of_two + rng.randint(-1, 1), 10),
        "uniform": (rng.randint(low, high), 10),
    }
    values, shares = zip(*weights.values(), strict=True)
    value: int = rng.choices(values, shares)[0]
    return max(low, min(high, value))


def _changed_values(site: SiteDraws, pool: list[int], rng: Random) -> tuple[int, ...]:
    """A site's values with one of them changed, or a stretch filled or reordered."""
    values = list(site.values)
    length = 1
    if rng.random() < 0.4:
        length = min(len(values), int((2 * len(values)) ** rng.random()))
    start = rng.randint(0, len(values) - length)
    if rng.random() < 0.3:
        start = rng.choice((0, len(values) - length))
    stretch = values[start : start + length]
    if length > 1 and rng.random() < 0.5:
        stretch.sort(reverse=rng.random() < 0.5)
    else:
        old = stretch[0]
        step = rng.randint(1, 1 + ((site.high - site.low) >> rng.randrange(12)))
        near = [old + 1, old - 1, old + step, old - step]
        known = [site.low, site.high, 0, rng.choice(values), rng.choice(pool)]
        stretch = [rng.choice([*near, *known])] * length
    values[start : start + length] = stretch
    return tuple(values)

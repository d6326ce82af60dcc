"""Ways to simplify what a generator drew. Whatever it then prints is its own output.

As in Hypothesis, choices are dropped or moved toward zero, and the generator runs
again. They are kept apart by site, so that dropping some does not shift the others.
"""

from collections.abc import Iterator, Sequence

from harness.search.choices import SiteDraws, SteeredCall
from harness.search.generator_calls import CallTemplate, lowerable_arguments
from harness.search.reductions import spans, towards_zero

_MAX_COUNTS_AT_A_SITE = 100  # a site with more draws than this makes no sizes
_MAX_DRAWS_PER_ITEM = 8

Sites = tuple[SiteDraws, ...]


def complexity(source: SteeredCall) -> int:
    """How far its choices are from the simplest ones."""
    return sum(
        abs(value - _simplest(site)) for site in source.sites for value in site.values
    )


def simpler_calls(
    source: SteeredCall, templates: Sequence[CallTemplate]
) -> Iterator[SteeredCall]:
    """Yields simpler variants of a call that has run, the boldest first."""
    source = source._replace(departs=True)
    yield from _with_lower_arguments(source, templates)
    for simplify in (_with_lower_counts, _with_simpler_sites, _with_simpler_values):
        for sites in simplify(source.sites):
            if sites != source.sites:
                yield source._replace(sites=sites)


def _simplest(site: SiteDraws) -> int:
    return max(site.low, min(site.high, 0))


def _with_lower_arguments(
    source: SteeredCall, templates: Sequence[CallTemplate]
) -> Iterator[SteeredCall]:
    for argument in lowerable_arguments(source.call, templates):
        for value in _between(argument.low, argument.value):
            yield source._replace(call=argument.call_with(value))
        for start, size in _droppable_spans(source.sites, argument.value, argument.low):
            yield source._replace(
                call=argument.call_with(argument.value - size),
                sites=_without_items(source.sites, argument.value, start, size),
            )


def _with_lower_counts(sites: Sites) -> Iterator[Sites]:
    """Lowers a value that may count items, and drops the draws of as many items."""
    for position, site in enumerate(sites):
        others = sites[position + 1 :]
        if site.draws > _MAX_COUNTS_AT_A_SITE or not others:
            continue
        total = sum(site.values)
        if not any(_draws_per_item(other, total) for other in others):
            continue
        for index, count in enumerate(site.values):
            for value in _between(site.low, count):
                yield _with_value(sites, position, index, value)
            recorded = max(len(other.values) for other in others)
            for start, size in spans(min(count, recorded)):
                if count - size >= site.low:
                    lowered = _with_value(sites, position, index, count - size)
                    first_item = sum(site.values[:index]) + start
                    rest = _without_items(others, total, first_item, size)
                    yield (*lowered[: position + 1], *rest)


def _droppable_spans(sites: Sites, count: int, least: int) -> Iterator[tuple[int, int]]:
    if any(_draws_per_item(site, count) for site in sites):
        recorded = max(len(site.values) for site in sites)
        for start, size in spans(min(count, recorded)):
            if count - size >= least:
                yield start, size


def _draws_per_item(site: SiteDraws, count: int) -> int:
    """How many draws a site makes for each of `count` items, or 0 if it cannot be so.

    A tree has one edge fewer than it has vertices.
    """
    if count < 1:
        return 0
    if site.draws in (count, count - 1):
        return 1
    draws, left_over = divmod(site.draws, count)
    if left_over or (draws > _MAX_DRAWS_PER_ITEM and site.draws > len(site.values)):
        return 0
    return draws


def _without_items(sites: Sites, count: int, start: int, size: int) -> Sites:
    """Drops the draws of some of `count` items, and of all that those count in turn."""
    shorter = list(sites)
    for position, site in enumerate(sites):
        stride = _draws_per_item(site, count)
        if not stride:
            continue
        first = start * stride
        stop = (start + size) * stride
        shorter[position] = _without_draws(site, first, stop)
        for later in range(position + 1, len(sites)):
            is_counted = sites[later].draws == sum(site.values) != site.draws
            if is_counted:
                shorter[later] = _without_draws(
                    sites[later], sum(site.values[:first]), sum(site.values[:stop])
                )
    return tuple(shorter)


def _without_draws(site: SiteDraws, start: int, stop: int) -> SiteDraws:
    values = site.values[:start] + site.values[stop:]
    is_permutation = sorted(site.values) == list(range(site.draws))
    if is_permutation:
        values = _ranks(values, 0)
    return site._replace(values=values)


def _ranks(values: Sequence[int], first: int) -> tuple[int, ...]:
    """The smallest numbers from `first` on that compare as the values do."""
    ranks = {value: rank for rank, value in enumerate(sorted(set(values)), first)}
    return tuple(ranks[value] for value in values)


def _with_simpler_sites(sites: Sites) -> Iterator[Sites]:
    """Simplifies many values of a site at once."""
    for position, site in enumerate(sites):
        values = site.values
        simplest = _simplest(site)
        variants = [(simplest,) * len(values), _ranks(values, simplest)]
        for start, size in spans(len(values)):
            if size > 1:
                variants.append(
                    (*values[:start], *[simplest] * size, *values[start + size :])
                )
        # A loop that draws until it has enough needs no count to be lowered.
        for start, size in spans(min(len(values), _MAX_COUNTS_AT_A_SITE)):
            variants.append(
                values[:start] + values[start + size :] + (simplest,) * size
            )
        for variant in variants:
            yield _with_site(sites, position, site._replace(values=variant))


def _with_simpler_values(sites: Sites) -> Iterator[Sites]:
    """Moves equal values together, since a failure may need them equal. Then each."""
    everything = [value for site in sites for value in site.values]
    for old in dict.fromkeys(everything):
        if everything.count(old) > 1:
            for new in towards_zero(old):
                yield tuple(_with_replaced(site, old, new) for site in sites)
    for position, site in enumerate(sites):
        for index, old in enumerate(site.values):
            for new in _between(_simplest(site), old):
                yield _with_value(sites, position, index, new)


def _between(goal: int, value: int) -> list[int]:
    """Numbers from the goal up to the value, those nearest to the goal first."""
    return [goal + distance for distance in towards_zero(value - goal)]


def _with_replaced(site: SiteDraws, old: int, new: int) -> SiteDraws:
    values = [new if value == old else value for value in site.values]
    return site._replace(values=tuple(values))


def _with_value(sites: Sites, position: int, index: int, value: int) -> Sites:
    site = sites[position]
    values = (*site.values[:index], value, *site.values[index + 1 :])
    return _with_site(sites, position, site._replace(values=values))


def _with_site(sites: Sites, position: int, site: SiteDraws) -> Sites:
    return (*sites[:position], site, *sites[position + 1 :])

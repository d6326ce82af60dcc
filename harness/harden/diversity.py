"""Picks the inputs that are least like the cases so far, and those that hold records.

Real mistakes, such as a wrong greedy algorithm, look like no mutant. They show on
duplicates, ties, bounds and extreme sizes, so a test set should have all of these.
"""

import heapq
from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from harness.harden.traits import ANSWER, PARAMETER_NAMES, QUERIES, InputProfile

_VALUES_BY_SCALE = (4, 12, 50, 2000)  # the most that an input of each scale has
_BITS_BY_SCALE = (2, 4, 8, 16)  # of its first parameter, if it has nothing else
_DECAY = 0.4  # of a feature's worth, with each case that has it
_RECORD_DECAY = 0.2
_SIZE_TO_BE_LARGE = 100_000  # bytes
_MAX_LARGE_CASES = 14

_RECORD_WEIGHT = 4.0
_PARAMETER_RECORD_WEIGHT = 20.0
_INTRICATE_WEIGHT = 12.0
_MAX_SPREAD_PER_VALUE = 20
_SCALED_WEIGHT = 0.6
_PROBE_FEATURES_AT_FULL_WEIGHT = 25


class DescribedInput(NamedTuple):
    """What the choice of diverse inputs knows about one."""

    profile: InputProfile
    size: int
    paths: frozenset[Hashable]  # what it makes the accepted solutions do
    statements: int  # of theirs, that it runs more than once
    readings: dict[str, int]  # how far it takes their loops, by a name for each


class Feature(NamedTuple):
    """Something that a test set should have, and how much it is worth."""

    key: Hashable
    weight: float = 1
    decay: float = _DECAY
    record: str = ""  # in words, if it is an extreme
    is_worth_repeating: bool = False  # it earns a case although others have it


class DiverseChoice(NamedTuple):
    """One of the inputs that were offered, and why it is chosen."""

    position: int
    records: tuple[str, ...]  # in words, those that no earlier case holds

    @property
    def reason(self) -> str:
        """Why it is chosen, as a case's `why`."""
        if not self.records:
            return "is unlike the other cases"
        return "has " + ", and ".join(self.records[:2])


class _Extremes:
    """The least and the highest value of each measure, over all inputs."""

    def __init__(self, inputs: Sequence[DescribedInput]) -> None:
        self.lowest: dict[str, int] = {}
        self.highest: dict[str, int] = {}
        # A limit on queries often depends on the first parameter.
        self.first_to_need: dict[int, tuple[int, ...]] = {}
        self.most_statements = max(described.statements for described in inputs)
        self.answers = Counter(described.profile.answer for described in inputs)
        for described in inputs:
            profile = described.profile
            for name, value in (profile.measures | described.readings).items():
                self.lowest[name] = min(value, self.lowest.get(name, value))
                self.highest[name] = max(value, self.highest.get(name, value))
            if QUERIES in profile.measures:
                queries = profile.measures[QUERIES]
                size = profile.parameters[:1]
                least = self.first_to_need.get(queries, size)
                self.first_to_need[queries] = min(size, least)


def choose_diverse(
    cases: Sequence[DescribedInput],
    offered: Sequence[DescribedInput],
    only_records: bool = False,
) -> Iterator[DiverseChoice]:
    """Yields offered inputs, each adding the most to the cases and the earlier ones.

    It ends when none has anything to add, or with `only_records`, breaks a record.
    """
    extremes = _Extremes([*cases, *offered])
    times_had: Counter[Feature] = Counter()
    for case in cases:
        times_had.update(_features_of(case, extremes))
    large_cases = sum(case.size > _SIZE_TO_BE_LARGE for case in cases)
    features = [_features_of(described, extremes) for described in offered]

    def gain(position: int) -> float:
        total = sum(
            feature.weight * feature.decay ** times_had[feature]
            for feature in features[position]
        )
        return round(total, 6)  # the order of a set changes the last digits

    # Gains only fall, so an input that is still ahead with its new gain is the best.
    heap = [(-gain(position), position) for position in range(len(offered))]
    heapq.heapify(heap)
    while heap:
        _, position = heapq.heappop(heap)
        entry = (-gain(position), position)
        if heap and entry > heap[0]:
            heapq.heappush(heap, entry)
            continue
        new = [feature for feature in features[position] if not times_had[feature]]
        records = sorted(feature.record for feature in new if feature.record)
        records.sort(key=lambda record: (QUERIES not in record, len(record)))
        is_large = offered[position].size > _SIZE_TO_BE_LARGE
        is_one_too_many = is_large and large_cases >= _MAX_LARGE_CASES
        if not records and (only_records or is_one_too_many):
            continue
        if not (
            new or any(feature.is_worth_repeating for feature in features[position])
        ):
            continue
        times_had.update(features[position])
        large_cases += is_large
        yield DiverseChoice(position, tuple(records))


def _features_of(described: DescribedInput, extremes: _Extremes) -> set[Feature]:
    """Each trait counts on its own, and again at the input's scale."""
    scale = _scale_of(described.profile, extremes)
    features = set(_records_of(described, extremes))
    features.add(Feature(scale, weight=6, decay=0.8))
    for feature in list(features):
        features.add(Feature((scale, feature.key), _RECORD_WEIGHT / 3))
    if _is_intricate(described, extremes):
        weight = _INTRICATE_WEIGHT
        if QUERIES in described.profile.measures:
            weight /= 3  # in a dialogue it is the secret's position that misleads
        features.add(Feature("intricate", weight, decay=0.9, is_worth_repeating=True))
        features.add(Feature(("intricate", scale), weight, decay=0.6))
    for trait in described.profile.traits:
        features.add(Feature(trait))
        features.add(Feature((scale, trait), _SCALED_WEIGHT))
    weight = min(1, _PROBE_FEATURES_AT_FULL_WEIGHT / max(1, len(described.paths)))
    for path in described.paths:
        features.add(Feature(path, weight))
        features.add(Feature((scale, path), weight * _SCALED_WEIGHT))
    return features


def _is_intricate(described: DescribedInput, extremes: _Extremes) -> bool:
    """Whether it has many close values in no order, and no common answer.

    It takes such an input to mislead a wrong algorithm, which gets most extremes right.
    """
    profile = described.profile
    if not profile.is_mixed or profile.values < _VALUES_BY_SCALE[0]:
        return False
    return (
        profile.spread <= _MAX_SPREAD_PER_VALUE * profile.values
        and described.statements >= 0.9 * extremes.most_statements
        and extremes.answers[profile.answer] <= 0.08 * extremes.answers.total()
    )


def _scale_of(profile: InputProfile, extremes: _Extremes) -> int:
    first = PARAMETER_NAMES[0]
    if not profile.parameters:
        return bisect_left(_VALUES_BY_SCALE, profile.values)
    if profile.values:
        scale = bisect_left(_VALUES_BY_SCALE, profile.values)
    else:
        scale = bisect_left(_BITS_BY_SCALE, profile.parameters[0].bit_length())
    if profile.parameters[0] == extremes.highest[first] > extremes.lowest[first]:
        return -1 - scale
    return scale


def _records_of(described: DescribedInput, extremes: _Extremes) -> Iterator[Feature]:
    profile = described.profile
    for name, value in (profile.measures | described.readings).items():
        lowest = extremes.lowest[name]
        highest = extremes.highest[name]
        if lowest == highest:
            continue
        weight = _RECORD_WEIGHT
        if name in described.readings:
            weight /= 2
        elif name in (*PARAMETER_NAMES, ANSWER):
            weight = _PARAMETER_RECORD_WEIGHT
        if value == highest:
            yield Feature(
                (name, "highest"), weight, _RECORD_DECAY, record=f"the largest {name}"
            )
        elif value == lowest and name in profile.measures:
            yield Feature(
                (name, "lowest"), weight, _RECORD_DECAY, record=f"the smallest {name}"
            )

    queries = profile.measures.get(QUERIES)
    if queries is None:
        return
    # A solution that wastes a query does so on some of the hardest secrets only.
    if queries == extremes.highest[QUERIES]:
        yield Feature("the most queries", weight=14, decay=0.9, is_worth_repeating=True)
    if profile.parameters[:1] == extremes.first_to_need[queries]:
        yield Feature("the most queries for its size", weight=4, decay=0.85)
